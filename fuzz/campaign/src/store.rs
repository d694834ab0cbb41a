//! Files and folders that appear whole or not at all, even if the power fails, and formats that carry a version.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use warpsmith_process::{replace_file, sync_folder};

use crate::Error;

/// Of `finding.json`, `entry.toml` and the saved results of a corpus.
pub(crate) const VERSION: u32 = 1;

/// All that is read of a file before its version is known.
#[derive(Deserialize)]
pub(crate) struct Versioned {
    version: u32,
}

impl Versioned {
    pub(crate) fn check(&self, path: &Path, newest: u32) -> Result<(), Error> {
        match self.version {
            0 => Err(Error::format(path, "no format has version 0")),
            found if found > newest => Err(Error::Version { path: path.to_owned(), found, newest }),
            _ => Ok(()),
        }
    }
}

/// An error for a pipe or a device, which a read might never come back from.
pub(crate) fn require_file(path: &Path) -> Result<(), Error> {
    let is_file = fs::metadata(path).map_err(Error::io("read", path))?.is_file();
    if is_file { Ok(()) } else { Err(Error::format(path, "it is not a plain file")) }
}

pub(crate) fn read(path: &Path) -> Result<String, Error> {
    require_file(path)?;
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    let text = String::from_utf8(bytes).map_err(|error| Error::format(path, error))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Reads a format whose versions go up to `newest`.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<T, Error> {
    let text = read(path)?;
    serde_json::from_str::<Versioned>(&text).map_err(|error| Error::format(path, error))?.check(path, newest)?;
    serde_json::from_str(&text).map_err(|error| Error::format(path, error))
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("the stored types have only strings for keys") + "\n"
}

pub(crate) fn write(folder: &Path, name: &str, text: &str) -> Result<(), Error> {
    let path = folder.join(name);
    replace_file(&path, text).map_err(Error::io("write", &path))
}

/// Makes the new folder `parent/name` with these files in it.
pub(crate) fn write_folder(
    parent: &Path,
    name: &str,
    files: &[(&str, String)],
    data: &[(String, Vec<u8>)],
) -> Result<PathBuf, Error> {
    let folder = parent.join(name);
    create_folder(parent)?;
    let create = || {
        let scratch = tempfile::tempdir_in(parent)?;
        let draft = scratch.path().join(name);
        fs::create_dir(&draft)?;
        files.iter().try_for_each(|(file, text)| replace_file(&draft.join(file), text))?;
        data.iter().try_for_each(|(file, bytes)| replace_file(&draft.join(file), bytes))?;
        fs::rename(draft, &folder)?;
        sync_folder(parent)
    };
    create().map_err(Error::io("write", &folder))?;
    Ok(folder)
}

pub(crate) fn create_folder(folder: &Path) -> Result<(), Error> {
    if folder.is_dir() {
        return Ok(());
    }
    let create = || {
        fs::create_dir_all(folder)?;
        sync_folder(&folder.join(".."))
    };
    create().map_err(Error::io("create", folder))
}

/// Renames a damaged file, so that it is kept for whoever wants to mend it.
pub(crate) fn set_aside(path: &Path) -> Result<(), Error> {
    fs::rename(path, path.with_added_extension("damaged")).map_err(Error::io("rename", path))
}

/// The folders in `parent`, sorted. A hidden one may be a draft that a killed run left, and is passed over.
pub(crate) fn folders_in(parent: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(parent).map_err(Error::io("list", parent))? {
        let entry = entry.map_err(Error::io("list", parent))?;
        if entry.path().is_dir() && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            folders.push(entry.path());
        }
    }
    folders.sort();
    Ok(folders)
}

/// Makes `folder`, and keeps other runs out of it until the file is dropped or the process ends.
pub(crate) fn lock(folder: &Path) -> Result<File, Error> {
    create_folder(folder)?;
    let path = folder.join(".lock");
    let file = File::create(&path).map_err(Error::io("create", &path))?;
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Err(Error::Usage(format!("another run is using {}", folder.display()))),
        // Some cluster file systems have no locks, and shards never share a folder there.
        _ => Ok(file),
    }
}

/// A name for a new folder in `parent`, from the first words of `text`.
pub(crate) fn free_name(parent: &Path, text: &str) -> String {
    const MAX_WORDS: usize = 9;
    const MAX_LENGTH: usize = 64;
    let words = text.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut stem = words.take(MAX_WORDS).collect::<Vec<_>>().join("-").to_ascii_lowercase();
    stem.truncate(MAX_LENGTH);
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    std::iter::once(stem.clone()).chain(numbered).find(|name| !parent.join(name).exists()).unwrap_or_default()
}
