//! Finds the cases of a corpus, and reads their files.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_diff::{Case, Settings};
use warpsmith_launch::{Launch, RunOptions};

use super::entry::{ENTRY, Entry};
use super::lit;
use crate::{Error, store};

/// A case whose record, or a folder whose list of files, cannot be read.
#[derive(Debug)]
pub struct Unreadable {
    pub(super) name: String,
    pub(super) error: Error,
}

/// Every case under `root`, sorted by name.
pub fn find(root: &Path) -> Result<Vec<Result<Entry, Unreadable>>, Error> {
    fs::read_dir(root).map_err(Error::io("list", root))?;
    let mut walk = Walk { root, found: Vec::new(), folders: [root.to_owned()].into(), seen: BTreeSet::new() };
    while let Some(folder) = walk.folders.pop_front() {
        if let Err(error) = walk.visit(&folder) {
            walk.found.push(Err(Unreadable { name: walk.name_of(&folder), error }));
        }
    }
    walk.found.sort_by_cached_key(|case| case.as_ref().map_or_else(|bad| &bad.name, |entry| &entry.name).clone());
    Ok(walk.found)
}

/// As [`find`], but every record must be readable.
pub fn read(root: &Path) -> Result<Vec<Entry>, Error> {
    find(root)?.into_iter().map(|case| case.map_err(|bad| bad.error)).collect()
}

struct Walk<'a> {
    root: &'a Path,
    found: Vec<Result<Entry, Unreadable>>,
    folders: VecDeque<PathBuf>,
    /// Links may lead to a folder again, or round in a cycle.
    seen: BTreeSet<PathBuf>,
}

impl Walk<'_> {
    fn name_of(&self, path: &Path) -> String {
        let within = path.strip_prefix(self.root).ok().filter(|within| !within.as_os_str().is_empty());
        within.unwrap_or(path).display().to_string()
    }

    fn visit(&mut self, folder: &Path) -> Result<(), Error> {
        if !self.seen.insert(fs::canonicalize(folder).map_err(Error::io("list", folder))?) {
            return Ok(());
        } else if folder.join(ENTRY).exists() {
            self.found.push(Ok(Entry::open(folder)?.placed(self.name_of(folder), folder)));
            return Ok(());
        }
        for file in fs::read_dir(folder).map_err(Error::io("list", folder))? {
            let path = file.map_err(Error::io("list", folder))?.path();
            if let Some(name) = path.file_name()
                && path.extension().is_some_and(|extension| extension == "ll" || extension == "cu")
                && !path.is_dir()
            {
                let entry = Entry::new(name.into(), String::new(), String::new());
                let entry = entry.placed(self.name_of(&path), folder);
                // A file that cannot be read is reported when it is replayed.
                match store::read(&path).ok().and_then(|text| lit::runs(&text)) {
                    Some(runs) => {
                        self.found.extend(runs.into_iter().map(|(whom, flags)| Ok(entry.as_lit_test(whom, flags))))
                    }
                    None => self.found.push(Ok(entry)),
                }
            }
        }
        self.folders.extend(store::folders_in(folder)?);
        Ok(())
    }
}

pub(crate) fn read_launch(path: &Path) -> Result<Launch, Error> {
    Launch::parse_file(&store::read(path)?, path, &RunOptions::default()).map_err(|error| Error::format(path, error))
}

pub(crate) fn read_case(path: &Path, libraries: &[PathBuf], settings: &Settings) -> Result<Case, Error> {
    store::require_file(path)?;
    libraries.iter().try_for_each(|library| store::require_file(library))?;
    let linked = Case::read(path, settings).and_then(|mut case| case.link(libraries).map(|()| case));
    linked.map_err(|error| match error {
        warpsmith_diff::Error::InvalidIr { .. } => Error::format(path, error),
        other => other.into(),
    })
}
