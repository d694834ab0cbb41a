//! Where results go. A file appears whole or not at all, and a closed pipe is not an error.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;

/// Writes `text` to standard output as it is.
pub(crate) fn print(text: impl Display) -> anyhow::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write!(out, "{text}").and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Writes the one object of `--json` to standard output.
pub(crate) fn print_json(value: &serde_json::Value) -> anyhow::Result<()> {
    print(format_args!("{value}\n"))
}

/// Writes a line of progress or advice to standard error.
pub(crate) fn note(text: impl Display) {
    // A message that cannot be shown is no reason to stop the work.
    let _ = writeln!(io::stderr(), "{text}");
}

/// Writes `text` to `path`, or to standard output for `-`.
pub(crate) fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    if path == Path::new("-") {
        return print(text);
    }
    write_together([(path, text)])
}

/// Writes all the files in full before any takes its place, so that they belong together.
pub(crate) fn write_together<const N: usize>(files: [(&Path, &str); N]) -> anyhow::Result<()> {
    let failure = |path: &Path| format!("cannot write {}", path.display());
    let mut staged = Vec::new();
    for (path, text) in files {
        staged.extend(stage(path, text).with_context(|| failure(path))?.map(|file| (path, file)));
    }
    staged.into_iter().try_for_each(|(path, file)| put_in_place(file, path).with_context(|| failure(path)))
}

fn put_in_place(file: tempfile::NamedTempFile, path: &Path) -> io::Result<()> {
    // Renaming over a file makes ext4 write the new one to the disk at once. After a swap, dropping removes the old one.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, file.path(), CWD, path, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    file.persist(path)?;
    Ok(())
}

fn stage(path: &Path, text: &str) -> io::Result<Option<tempfile::NamedTempFile>> {
    // Renaming over a device, a pipe or a link would put a plain file in its place.
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, text).map(|()| None);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.as_file_mut().write_all(text.as_bytes())?;
    Ok(Some(file))
}
