//! One case of a corpus, and its `entry.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use warpsmith_diff::{Case, Compiler, Family, Settings, Verdict};
use warpsmith_launch::Launch;
use warpsmith_smith::Traits;

use crate::store::{self, Versioned};
use crate::{Error, finding};

pub(super) const ENTRY: &str = "entry.toml";
/// Deeper than this, a folder is taken for a cycle of links.
const MAX_DEPTH: usize = 32;

/// A case and what is expected of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Entry {
    version: u32,
    /// Its path within the corpus.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub folder: PathBuf,
    pub summary: String,
    /// Where it comes from: a link to a report, or words.
    pub origin: String,
    /// The IR or CUDA source, whose launch file has the same stem.
    #[serde(default = "default_program")]
    pub program: PathBuf,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub link: Vec<PathBuf>,
    /// llc's flags, after those of the launch file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// Of the finding that it was made from.
    pub signature: Option<String>,
    /// What a campaign with this corpus as its baseline avoids.
    #[serde(default, skip_serializing_if = "Traits::is_empty")]
    pub(crate) avoid: Traits,
    /// Compilers on which the case says nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skip: Vec<String>,
    /// By compiler: `own`, `llc-22`, `nvvm`, `nvcc`, a command, or `default`.
    #[serde(default)]
    pub verdicts: BTreeMap<String, Verdict>,
}

fn default_program() -> PathBuf {
    finding::IR.into()
}

/// The name under which the verdicts of `compiler` are kept. A path to llc would hold on one machine only.
pub(super) fn key(compiler: &Compiler) -> String {
    match (compiler.family(), compiler.release()) {
        (Family::Llc, Some(release)) => format!("llc-{release}"),
        _ => compiler.name().to_owned(),
    }
}

impl Entry {
    pub(super) fn new(program: PathBuf, summary: String, origin: String) -> Entry {
        Entry {
            version: store::VERSION,
            name: String::new(),
            folder: PathBuf::new(),
            summary,
            origin,
            program,
            link: Vec::new(),
            flags: Vec::new(),
            signature: None,
            avoid: Traits::new(),
            skip: Vec::new(),
            verdicts: BTreeMap::new(),
        }
    }

    /// The verdict that `compiler` is known to get, or `None` if the case says nothing of it.
    ///
    /// A release of llc that is not listed takes after the nearest older one that is, if there is one. Any other
    /// compiler that is not listed gets the `default`, which is `agree`.
    pub fn expected(&self, compiler: &Compiler) -> Option<Verdict> {
        let listed = self.verdicts.keys().chain(&self.skip);
        let releases: Vec<u32> = listed.filter_map(|name| name.strip_prefix("llc-")?.parse().ok()).collect();
        let name = match compiler.release().filter(|_| compiler.family() == Family::Llc && !releases.is_empty()) {
            Some(release) => format!("llc-{}", releases.into_iter().filter(|&listed| listed <= release).max()?),
            None => key(compiler),
        };
        let verdict = self.verdicts.get(&name).or(self.verdicts.get("default")).copied().unwrap_or(Verdict::Agree);
        (!self.skip.contains(&name)).then_some(verdict)
    }

    pub(super) fn is_cuda(&self) -> bool {
        self.program.extension().is_some_and(|extension| extension == "cu")
    }

    pub(super) fn launch(&self) -> Result<Option<Launch>, Error> {
        let path = self.folder.join(&self.program).with_extension("toml");
        path.exists().then(|| read_launch(&path)).transpose()
    }

    fn open(folder: &Path) -> Result<Entry, Error> {
        let path = folder.join(ENTRY);
        let text = store::read(&path)?;
        toml::from_str::<Versioned>(&text).map_err(|error| Error::format(&path, error))?.check(&path)?;
        toml::from_str(&text).map_err(|error| Error::format(&path, error))
    }
}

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
            entries.push(Entry { name: name_of(&folder), folder: folder.clone(), ..Entry::open(&folder)? });
            continue;
        }
        for file in fs::read_dir(&folder).map_err(Error::io("list", &folder))? {
            let file = file.map_err(Error::io("list", &folder))?;
            if file.path().extension().is_some_and(|extension| extension == "ll" || extension == "cu") {
                let entry = Entry::new(file.file_name().into(), String::new(), String::new());
                entries.push(Entry { name: name_of(&file.path()), folder: folder.clone(), ..entry });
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
