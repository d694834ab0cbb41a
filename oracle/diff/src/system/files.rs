//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// A hidden file beside `path` that holds `text`, to be renamed to it. Dropping it removes it.
pub fn draft_of(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    // Unlike tempfile's own, a file that is made so gets the usual permissions.
    let mut draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    draft.as_file_mut().write_all(text.as_bytes())?;
    Ok(draft)
}

/// Makes `path` hold `text`. Where that fails, it holds what it did before.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    draft_of(path, text)?.persist(path)?;
    Ok(())
}
