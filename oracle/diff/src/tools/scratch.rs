//! A folder for the files of one outside program, removed when it is dropped.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, IoContext};

pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    pub(crate) fn new() -> Result<Self, Error> {
        tempfile::TempDir::with_prefix("warpsmith-").map(Self).doing(|| "make a temporary folder".into())
    }

    pub(crate) fn folder(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.folder().join(name);
        fs::write(&path, text).doing(|| format!("write {}", path.display()))?;
        Ok(path)
    }
}
