//! Where results go. A file appears whole or not at all, and a closed pipe is not an error.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use warpsmith_launch::{Launch, Saved};
use warpsmith_process::{Draft, without_interruption};

use crate::overwrite;

/// `text` with each control character spelt out, but for line ends and tabs. It quotes files, names and compilers, and
/// none of those may steer the terminal.
pub(crate) fn harmless(text: impl Display) -> String {
    let mut shown = String::new();
    for character in text.to_string().replace("\r\n", "\n").chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// `path` for a command that is printed. No program then takes it for an option, or for a file of options.
pub(crate) fn as_argument(path: &Path) -> String {
    let text = path.display().to_string();
    if text != "-" && text.starts_with(['-', '@']) { format!("./{text}") } else { text }
}

/// Writes `text` for a person to standard output.
pub(crate) fn print(text: impl Display) -> anyhow::Result<()> {
    print_exactly(harmless(text))
}

/// Writes `text` for a program to standard output.
pub(crate) fn print_exactly(text: impl Display) -> anyhow::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write!(out, "{text}").and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Writes the one object of `--json` to standard output.
pub(crate) fn print_json(value: &serde_json::Value) -> anyhow::Result<()> {
    print_exactly(format_args!("{value}\n"))
}

/// Writes a line of progress or advice to standard error.
pub(crate) fn note(text: impl Display) {
    // A message that cannot be shown is no reason to stop the work.
    let _ = writeln!(io::stderr(), "{}", harmless(text));
}

/// Writes `text` to `path`, or to standard output for `-`.
pub(crate) fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    if path == Path::new("-") {
        return print_exactly(text);
    }
    let written = match replaceable(path) {
        Some(file) => without_interruption(|| Draft::new(&file, text)?.put_in_place()),
        None => fs::write(path, text),
    };
    written.with_context(|| cannot_write(path))
}

/// Writes `bytes` to the plain file `path`.
pub(crate) fn write_data(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    without_interruption(|| Draft::new(path, bytes)?.put_in_place()).with_context(|| cannot_write(path))
}

/// `launch` as it is written to `path`. A stream has no folder for other files, so it gets all as text.
pub(crate) fn saved_launch(path: &Path, launch: &Launch) -> Saved {
    match path.file_stem().filter(|_| replaceable(path).is_some()) {
        Some(stem) => launch.saved_as(&stem.to_string_lossy()),
        None => Saved { text: launch.to_string(), files: Vec::new() },
    }
}

/// Writes `launch` to `path`, and its `.npy` files beside it.
pub(crate) fn write_launch(path: &Path, launch: &Launch) -> anyhow::Result<()> {
    write_with_launch(None, (path, launch)).map(drop)
}

/// Writes IR and its launch, each with its path, and gives the paths of the launch's `.npy` files. Nothing changes
/// unless there is room for all. A kill that cannot be put off may leave the IR with no launch, but never with that of
/// other IR.
pub(crate) fn write_case(ir: (&Path, &str), launch: (&Path, &Launch)) -> anyhow::Result<Vec<PathBuf>> {
    write_with_launch(Some(ir), launch)
}

fn write_with_launch(ir: Option<(&Path, &str)>, (path, launch): (&Path, &Launch)) -> anyhow::Result<Vec<PathBuf>> {
    let saved = saved_launch(path, launch);
    let data: Vec<PathBuf> = saved.files.iter().map(|(name, _)| path.with_file_name(name)).collect();
    overwrite::refuse(&data, &launch.files)?;
    let mut files: Vec<(&Path, &[u8])> = data.iter().zip(&saved.files).map(|(path, it)| (&**path, &*it.1)).collect();
    files.push((path, saved.text.as_bytes()));
    let is_there = |(path, bytes): &(&Path, &[u8])| path.is_file() && fs::read(path).is_ok_and(|old| old == *bytes);
    if files.iter().all(is_there) {
        files.clear();
    }
    let old_launch = replaceable(path).filter(|file| file.exists() && files.len() + usize::from(ir.is_some()) > 1);
    // A stream may wait for its reader, so it is written where a signal can end that.
    let streams = without_interruption(|| {
        let mut drafts = Vec::new();
        let mut streams = Vec::new();
        for (path, bytes) in ir.map(|(path, text)| (path, text.as_bytes())).into_iter().chain(files) {
            match replaceable(path) {
                Some(file) => drafts.push((path, Draft::new(&file, bytes).with_context(|| cannot_write(path))?)),
                None => streams.push((path, bytes)),
            }
        }
        if let Some(file) = old_launch {
            fs::remove_file(file).with_context(|| cannot_write(path))?;
        }
        drafts.into_iter().try_for_each(|(path, draft)| draft.put_in_place().with_context(|| cannot_write(path)))?;
        anyhow::Ok(streams)
    })?;
    streams.into_iter().try_for_each(|(path, bytes)| write(path, &String::from_utf8_lossy(bytes)))?;
    Ok(data)
}

/// As [`write_case`], for a case with no launch: the one at `launch_path` is removed.
pub(crate) fn write_without_launch((path, text): (&Path, &str), launch_path: &Path) -> anyhow::Result<()> {
    without_interruption(|| {
        let draft =
            replaceable(path).map(|file| Draft::new(&file, text)).transpose().with_context(|| cannot_write(path))?;
        fs::remove_file(launch_path).with_context(|| format!("cannot remove {}", launch_path.display()))?;
        draft.map_or_else(|| fs::write(path, text), Draft::put_in_place).with_context(|| cannot_write(path))
    })
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// The plain file, perhaps yet to be made, that `path` is or links to. `None` for a device, a pipe or an open stream
/// such as `/dev/stdout`, which must be written in place.
fn replaceable(path: &Path) -> Option<PathBuf> {
    let is_stream = path.starts_with("/dev") || path.starts_with("/proc");
    match fs::symlink_metadata(path) {
        _ if path == Path::new("-") => None,
        Ok(found) if found.is_symlink() && !is_stream => fs::canonicalize(path).ok().filter(|target| target.is_file()),
        Ok(found) if !found.is_file() => None,
        _ => Some(path.to_owned()),
    }
}
