//! The folder in which a compiler runs. nvcc hands its paths and macros to a shell, so all that a compiler is told has
//! a fixed name: the user's folders are behind links, and the macros in a file.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use warpsmith_process::{IoContext, Scratch};

use super::{CudaSource, Define, File};
use crate::Error;
use crate::failure::pattern;

pub(crate) const SOURCE: &str = "warpsmith-input.cu";
const MACROS: &str = "warpsmith-macros.h";
const PRELUDE: &str = "warpsmith-prelude.h";
/// A tree that has each copied header under its whole path.
const COPIES: &str = "warpsmith-copies";

/// The source, or the link to one of the user's folders.
static STAGED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\./)?warpsmith-(?:input\.cu|(?:copies|folder)-(?<folder>\d+)/)"));

/// The links for the folder at `position`: to its copied headers, which come first, and to itself.
fn links(position: usize) -> [String; 2] {
    ["copies", "folder"].map(|kind| format!("warpsmith-{kind}-{position}"))
}

/// A scratch folder that holds a source under the fixed names.
pub(crate) struct Stage<'a> {
    pub(super) source: &'a CudaSource,
    pub(crate) scratch: Scratch,
    /// Where the compiler is to run. Canonical.
    pub(crate) folder: PathBuf,
}

impl<'a> Stage<'a> {
    /// The compiler is to read `prelude` before the source.
    pub(crate) fn new(source: &'a CudaSource, prelude: &str) -> Result<Self, Error> {
        let scratch = Scratch::new()?;
        let folder = Self::fill(scratch.folder(), source, prelude);
        Ok(Self { source, folder: folder.doing(|| format!("write in {}", scratch.folder().display()))?, scratch })
    }

    fn fill(scratch: &Path, source: &CudaSource, prelude: &str) -> io::Result<PathBuf> {
        // `#include "../x.h"` is first looked for from the copy. With that as deep as the source, it is not found there.
        let mut folder = scratch.canonicalize()?;
        folder.extend(source.folders[0].canonical.components().map(|_| "d"));
        let copy_of = |path: &Path| folder.join(COPIES).join(path.strip_prefix("/").unwrap_or(path));
        for (position, given) in source.folders.iter().enumerate() {
            let [to_copies, to_folder] = links(position);
            fs::create_dir_all(copy_of(&given.canonical))?;
            symlink(copy_of(&given.canonical), folder.join(to_copies))?;
            symlink(&given.canonical, folder.join(to_folder))?;
        }
        for (file, text) in &source.texts {
            let path = if let File::Header(path) = file { copy_of(path) } else { folder.join(SOURCE) };
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, text)?;
        }
        fs::write(folder.join(MACROS), source.options.defines.iter().map(Define::directive).collect::<String>())?;
        fs::write(folder.join(PRELUDE), prelude)?;
        Ok(folder)
    }

    /// The options that clang and nvcc spell alike.
    pub(crate) fn common_arguments(&self) -> Vec<String> {
        let includes = (1..self.source.folders.len()).flat_map(links).map(|link| format!("-I{link}"));
        let others = [format!("-std={}", self.source.options.standard), "-include".into(), PRELUDE.into()];
        includes.chain(others).collect()
    }

    /// Those that nvcc must hand on to its preprocessor. The macros then come before every header, as those of `-D` do.
    pub(crate) fn preprocessor_arguments() -> impl Iterator<Item = String> {
        links(0).map(|link| format!("-iquote{link}")).into_iter().chain([format!("-imacros{MACROS}")])
    }

    /// A compiler's `text`, with no trace of where this folder is.
    pub(crate) fn without_folder(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.folder.display()), "").replace(&format!("{COPIES}/"), "/")
    }

    /// A compiler's `message`, with the user's names for the files.
    pub(crate) fn with_real_names(&self, message: &str) -> String {
        let name = |found: &Captures<'_>| self.source.behind(found).display().to_string();
        STAGED.replace_all(&self.without_folder(message), name).into_owned()
    }
}

impl CudaSource {
    /// The user's own name for the file that a compiler, or a debug location, calls `name`. `None` for a system header.
    pub fn real_path(&self, name: &str) -> Option<PathBuf> {
        let found = STAGED.captures(name)?;
        let mut path = self.behind(&found).into_os_string();
        path.push(&name[found.get_match().end()..]);
        Some(path.into())
    }

    /// As [`real_path`](Self::real_path), for the copy of that file.
    pub(super) fn file(&self, name: &str) -> Option<File> {
        let path = self.real_path(name)?;
        if path == self.path { Some(File::Source) } else { path.canonicalize().ok().map(File::Header) }
    }

    /// What a match of [`STAGED`] stands for. A folder ends in a slash, unless it is the working one.
    fn behind(&self, found: &Captures<'_>) -> PathBuf {
        let folder = found.name("folder").and_then(|number| self.folders.get(number.as_str().parse::<usize>().ok()?));
        folder.map_or_else(|| self.path.clone(), |folder| folder.given.join(""))
    }
}
