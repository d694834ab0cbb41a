//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use tempfile::NamedTempFile;

/// The new contents of a file, in a hidden file beside it. Dropping it removes that, and leaves the file as it was.
#[derive(Debug)]
pub struct Draft {
    hidden: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    /// A file that is already at `path` passes its mode on, and is an error if it is read-only: a rename would get
    /// round that.
    pub fn new(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<Self> {
        let old_mode = fs::metadata(path).ok().map(|old| old.permissions());
        if old_mode.as_ref().is_some_and(|mode| mode.readonly() || rustix::fs::access(path, Access::WRITE_OK).is_err())
        {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        // Unlike tempfile's own, a file that is made so gets the usual permissions.
        let mut hidden = tempfile::Builder::new().make_in(folder_of(path), |name| File::create_new(name))?;
        if let Some(mode) = old_mode {
            hidden.as_file().set_permissions(mode)?;
        }
        hidden.as_file_mut().write_all(contents.as_ref())?;
        Ok(Self { hidden, path: path.to_owned() })
    }

    /// Replaces the file without waiting for the disk, as suits a result that can be made again.
    pub fn put_in_place(self) -> io::Result<()> {
        // Renaming over a file makes ext4 write the new one to the disk at once. After a swap, dropping removes the old
        // one.
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            if self.path.is_file()
                && renameat_with(CWD, self.hidden.path(), CWD, &self.path, RenameFlags::EXCHANGE).is_ok()
            {
                return Ok(());
            }
        }
        self.hidden.persist(&self.path)?;
        Ok(())
    }
}

/// Makes `path` hold `contents`. After a failure or a power cut, it holds all of that or all that it held before.
pub fn replace_file(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let draft = Draft::new(path, contents)?;
    draft.hidden.as_file().sync_all()?;
    draft.hidden.persist(path)?;
    sync_folder(folder_of(path))
}

/// Waits until the names in `folder` are on the disk, so that a rename there outlasts a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    match File::open(folder)?.sync_all() {
        // Some network file systems have no such operation, and need none.
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The last part of `path`, for a message.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_replaced_file_keeps_its_mode_and_a_read_only_one_its_text() {
        let quickly: fn(&Path, &str) -> io::Result<()> = |path, text| Draft::new(path, text)?.put_in_place();
        for replace in [quickly, |path, text| replace_file(path, text)] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("file");
            replace(&path, "first").unwrap();
            fs::set_permissions(&path, PermissionsExt::from_mode(0o700)).unwrap();
            replace(&path, "second").unwrap();
            assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o700);
            fs::set_permissions(&path, PermissionsExt::from_mode(0o444)).unwrap();
            assert_eq!(replace(&path, "third").unwrap_err().kind(), io::ErrorKind::PermissionDenied);
            assert_eq!(fs::read_to_string(&path).unwrap(), "second");
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }
}
