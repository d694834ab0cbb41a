//! Finds the cases of a corpus, and reads their files.

use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_diff::{Case, Settings};
use warpsmith_launch::Launch;

use super::entry::{ENTRY, Entry};
use crate::{Error, store};

/// Deeper than this, a folder is taken for a cycle of links.
const MAX_DEPTH: usize = 32;

/// Every case under `root`, sorted by name.
pub fn read(root: &Path) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    let mut folders = vec![(root.to_owned(), 0)];
    let name_of = |path: &Path| {
        let within = path.strip_prefix(root).ok().filter(|within| !within.as_os_str().is_empty());
        within.unwrap_or(path).display().to_string()
    };
    while let Some((folder, depth)) = folders.pop() {
        if depth > MAX_DEPTH {
            return Err(Error::format(&folder, format!("folders nest more than {MAX_DEPTH} deep")));
        } else if folder.join(ENTRY).exists() {
            entries.push(Entry::open(&folder)?.placed(name_of(&folder), &folder));
            continue;
        }
        for file in fs::read_dir(&folder).map_err(Error::io("list", &folder))? {
            let file = file.map_err(Error::io("list", &folder))?;
            if file.path().extension().is_some_and(|extension| extension == "ll" || extension == "cu") {
                let entry = Entry::new(file.file_name().into(), String::new(), String::new());
                entries.push(entry.placed(name_of(&file.path()), &folder));
            }
        }
        folders.extend(store::folders_in(&folder)?.into_iter().map(|inner| (inner, depth + 1)));
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

pub(crate) fn read_launch(path: &Path) -> Result<Launch, Error> {
    Launch::parse(&store::read(path)?).map_err(|error| Error::format(path, error))
}

pub(crate) fn read_case(path: &Path, libraries: &[PathBuf], settings: &Settings) -> Result<Case, Error> {
    let linked = Case::read(path, settings).and_then(|mut case| case.link(libraries).map(|()| case));
    linked.map_err(|error| match error {
        warpsmith_diff::Error::InvalidIr { .. } => Error::format(path, error),
        other => other.into(),
    })
}
