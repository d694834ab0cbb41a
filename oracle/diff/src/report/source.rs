//! From a line of IR or PTX to the lines that its author wrote, by the debug locations.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use warpsmith_compilers::CudaSource;
use warpsmith_ir::Module;
use warpsmith_ir::debug::{MOST_NESTING, Node};
use warpsmith_ptx::{Item, Loc, Statement};

use super::slice::instruction_at;

/// A module may name any file, and a report may be made public. So only files of these kinds are quoted.
const QUOTED_EXTENSIONS: [&str; 15] =
    ["c", "cc", "cl", "cpp", "cu", "cuh", "cxx", "h", "hpp", "inl", "jl", "mlir", "mojo", "py", "rs"];
/// A line further into a file than this is not quoted.
const MOST_READ_BYTES: u64 = 16 << 20;
/// Parts of the paths of code that is installed, and not the user's own.
const LIBRARY_FOLDERS: [&str; 7] =
    ["/site-packages/", "/dist-packages/", "/rustc/", "/rustlib/", "/.julia/packages/", "/lib/clang/", "/usr/"];

/// A line of the user's source.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct SourceLine {
    pub(crate) file: String,
    pub(crate) line: u32,
    /// From 1; 0 if it is not known.
    pub(crate) column: u32,
    /// Without its indentation. `None` if the file cannot be read.
    pub(crate) text: Option<String>,
}

impl SourceLine {
    /// Such as `softmax.cu:12`.
    pub(crate) fn place(&self) -> String {
        format!("{}:{}", warpsmith_process::file_name(self.file.as_ref()), self.line)
    }
}

/// A program whose lines may have debug locations.
#[derive(Clone, Copy)]
pub(crate) enum Code<'a> {
    Ir(&'a Module),
    Ptx(&'a str),
    Other,
}

impl Code<'_> {
    /// The source of the instruction on `line`, and then each call that it was inlined through. Libraries are left out,
    /// unless the kernel itself is in one. `cuda` is what the program was compiled from.
    pub(crate) fn source(self, line: u32, cuda: Option<&CudaSource>) -> Vec<SourceLine> {
        let mut frames = match self {
            Self::Ir(module) => frames_in_ir(module, line),
            Self::Ptx(text) => frames_in_ptx(text, line),
            Self::Other => None,
        }
        .unwrap_or_default();
        frames.retain(|frame| frame.line != 0);
        let own_path = |frame: &SourceLine| match cuda {
            Some(cuda) => cuda.real_path(&frame.file),
            None if LIBRARY_FOLDERS.iter().any(|folder| frame.file.contains(folder)) => None,
            None => Some(PathBuf::from(&frame.file)),
        };
        let with_path = |frame: &SourceLine, path: &Path| SourceLine {
            file: path.strip_prefix(".").unwrap_or(path).display().to_string(),
            text: quote(path, frame.line),
            ..*frame
        };
        let mut own: Vec<_> = frames.iter().filter_map(|frame| Some(with_path(frame, &own_path(frame)?))).collect();
        if own.is_empty() {
            own.extend(frames.last().map(|frame| with_path(frame, frame.file.as_ref())));
        }
        own.dedup_by(|a, b| a.file == b.file && a.line == b.line);
        own
    }
}

fn frames_in_ir(module: &Module, line: u32) -> Option<Vec<SourceLine>> {
    let (_, body, inst) = instruction_at(module, line)?;
    let innermost = Node::new(module, body[inst].debug_location?).position();
    let positions = std::iter::successors(innermost, |position| position.inlined_at?.position()).take(MOST_NESTING);
    positions
        .map(|it| Some(SourceLine { file: it.scope.file()?, line: it.line, column: it.column, text: None }))
        .collect()
}

/// After "Debugging Directives: .loc" in the PTX ISA. `inlined_at` repeats an earlier `.loc`, which may itself be inlined.
fn frames_in_ptx(text: &str, line: u32) -> Option<Vec<SourceLine>> {
    let module = warpsmith_ptx::parse(text.contains(".loc").then_some(text)?).ok()?;
    let innermost_in = |statements: &[Statement]| {
        let mut callers = HashMap::<Loc, Loc>::new();
        let mut current = None;
        for statement in statements {
            match *statement {
                Statement::Loc(loc) => {
                    callers.remove(&loc);
                    current = Some(loc);
                }
                Statement::InlinedLoc { loc, inlined_at, .. } => {
                    callers.insert(loc, inlined_at);
                    current = Some(loc);
                }
                Statement::Instruction(instruction) if instruction.line == line => return Some((current, callers)),
                _ => {}
            }
        }
        None
    };
    let (innermost, callers) = module.functions().find_map(|it| innermost_in(&it.body.as_ref()?.statements))?;
    let file = |number| {
        module.items.iter().find_map(|item| match item {
            Item::File(file) if file.index == number => Some(file.path.clone()),
            _ => None,
        })
    };
    let locs = std::iter::successors(innermost, |loc| callers.get(loc).copied()).take(MOST_NESTING);
    locs.map(|loc| Some(SourceLine { file: file(loc.file)?, line: loc.line, column: loc.column, text: None })).collect()
}

fn quote(path: &Path, line: u32) -> Option<String> {
    // Behind its links. A device or a pipe might never end.
    let path = path.canonicalize().ok().filter(|path| path.is_file())?;
    path.extension().filter(|found| QUOTED_EXTENSIONS.iter().any(|it| found.eq_ignore_ascii_case(it)))?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MOST_READ_BYTES).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some(text.trim_start_matches('\u{feff}').lines().nth(line as usize - 1)?.trim().to_owned())
}
