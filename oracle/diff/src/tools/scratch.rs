//! A folder for the files of one outside program, removed when it is dropped.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Error, IoContext};

/// The folders that exist, for a process that ends by a signal and so drops nothing.
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Scratch(tempfile::TempDir);

impl Drop for Scratch {
    fn drop(&mut self) {
        folders().retain(|folder| folder != self.folder());
    }
}

impl Scratch {
    pub(crate) fn new() -> Result<Self, Error> {
        let folder = tempfile::TempDir::with_prefix("warpsmith-").doing(|| "make a temporary folder".into())?;
        folders().push(folder.path().to_owned());
        Ok(Self(folder))
    }

    pub(super) fn remove_all() {
        for folder in folders().drain(..) {
            // Its owner may have removed it first.
            let _ = fs::remove_dir_all(folder);
        }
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
