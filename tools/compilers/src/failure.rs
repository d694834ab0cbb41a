//! Tells a crash from an orderly refusal.

use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;
use warpsmith_ir::{Limits, is_bitcode};
use warpsmith_process::{Exit, Finished, Scratch};

use crate::llvm_program::passes_in;
use crate::{Compiled, Error, Translation, bitcode_text, signature_of};

const MAX_MESSAGE: usize = 400;
const MAX_LOG: usize = 16 << 10;
/// From this exit code up, a shell says that a signal ended its child.
const KILLED_CHILD: i32 = 128;
const UNKNOWN_PROCESSOR: &str = "not a recognized processor";

/// A compiler or ptxas gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    pub kind: FailureKind,
    /// The line that says what went wrong.
    pub message: String,
    /// The message with no address, number, type, name or path: equal for two cases that show the same fault.
    pub signature: String,
    /// The start of all that the tool said.
    pub log: String,
    /// The line of PTX that ptxas refused.
    pub ptx_line: Option<u32>,
    /// The pass in which the compiler died.
    pub pass: Option<String>,
}

/// The way in which a tool gave no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// It died, hung or gave up.
    Crash,
    /// It said in an orderly way that it does not take this input or target.
    Rejected,
    /// ptxas refused the PTX.
    InvalidPtx,
}

pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the built-in patterns are valid")
}

static GAVE_UP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "LLVM ERROR|no libcall|Cannot select|Assertion .* failed|UNREACHABLE executed|panicked|[Ii]nternal (compiler )?error",
    )
});
static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\.(ll|cu|cuh|h|hpp|inl)(:\d+:\d+|\(\d+\)): (catastrophic |fatal )?error",
        r"|<stdin>:\d+:\d+: error|cannot be verified|Unknown command line argument",
        r"|not a recognized processor|unable to get target|\): parse |unsupported option|Unsupported gpu architecture",
        r"|error: .*(PTX ISA version|requires (at least )?(PTX|sm_)|not supported|unsupported|[Uu]nsupported)",
    ))
});
static DIAGNOSIS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\berror\b|\bfatal\b|Assertion|UNREACHABLE|panicked|: parse "));

impl Failure {
    pub fn new(kind: FailureKind, message: impl AsRef<str>) -> Self {
        let message = clip(message.as_ref().trim().lines().next().unwrap_or_default(), MAX_MESSAGE);
        Self { kind, signature: signature_of(&message), log: message.clone(), message, ptx_line: None, pass: None }
    }

    /// Classifies any compiler's run that did not succeed.
    pub fn of(run: &Finished) -> Self {
        let log = &run.stderr[..run.stderr.floor_char_boundary(MAX_LOG)];
        let line = |pattern: &Regex| log.lines().find(|line| pattern.is_match(line));
        let gave_up = line(&GAVE_UP);
        let failure = match (run.exit, line(&REFUSED)) {
            (Exit::TimedOut(_), _) => {
                Self { signature: "hang".into(), ..Self::new(FailureKind::Crash, run.exit.to_string()) }
            }
            (Exit::Flooded, _) => Self::new(FailureKind::Crash, run.exit.to_string()),
            (_, Some(refusal)) if refusal.contains(UNKNOWN_PROCESSOR) => Self::new(FailureKind::Rejected, refusal),
            // The verifier's fatal error outside any pass is about the input. Its first line says why.
            _ if log.contains("Broken module found") && !log.contains("Running pass") => {
                Self::new(FailureKind::Rejected, format!("its verifier refuses the input: {}", log.trim_start()))
            }
            (Exit::Code(..KILLED_CHILD), Some(refusal)) if gave_up.is_none() => {
                Self::new(FailureKind::Rejected, refusal)
            }
            _ => match gave_up.or(line(&DIAGNOSIS)) {
                Some(diagnosis) => Self::new(FailureKind::Crash, diagnosis),
                None => Self::unexplained(run.exit, log),
            },
        };
        let pass = match running_pass(&run.stderr) {
            Some("cgscc") if let Some(last) = passes_in(&run.stderr).pop() => Some(last),
            named => named.map(str::to_owned),
        };
        Self { log: log.to_owned(), pass, ..failure }
    }

    fn unexplained(exit: Exit, log: &str) -> Self {
        let pass = running_pass(log);
        let said =
            log.lines().find(|line| !line.trim().is_empty()).filter(|_| matches!(exit, Exit::Code(..KILLED_CHILD)));
        match (pass, said) {
            (Some(pass), _) => Self::new(FailureKind::Crash, format!("{exit} in pass {pass}")),
            (None, Some(said)) => Self::new(FailureKind::Crash, format!("{exit}: {said}")),
            (None, None) => Self::new(FailureKind::Crash, exit.to_string()),
        }
    }
}

/// The innermost of those that LLVM's stack dump names, with no parameters and no passes inside it.
fn running_pass(log: &str) -> Option<&str> {
    let (_, rest) = log.rsplit_once("Running pass ")?;
    match rest.strip_prefix('"') {
        Some(of_opt) => of_opt.split(['"', '<', '(']).next(),
        None => rest.split('\'').nth(1),
    }
}

pub(crate) fn clip(text: &str, most: usize) -> String {
    if text.len() <= most { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(most)]) }
}

/// A full disk is no fault of the program that ran into it.
pub(crate) fn check_disk(run: &Finished) -> Result<(), Error> {
    if run.stderr.contains("No space left on device") || run.stderr.contains("Disk quota exceeded") {
        return Err(Error::Io {
            action: "write the compiler's output".into(),
            source: io::ErrorKind::StorageFull.into(),
        });
    }
    Ok(())
}

/// The PTX of a finished compiler, or its failure.
pub(crate) fn outcome(run: &Finished, ptx: &[u8]) -> Result<Result<String, Failure>, Error> {
    check_disk(run)?;
    if !run.succeeded() || run.stderr.contains(UNKNOWN_PROCESSOR) {
        return Ok(Err(Failure::of(run)));
    }
    let ptx = String::from_utf8_lossy(ptx);
    Ok(match unknown_intrinsic(&ptx) {
        _ if ptx.trim().is_empty() => Err(Failure::new(FailureKind::Crash, "it succeeded, and wrote no PTX")),
        Some(name) => {
            Err(Failure::new(FailureKind::Rejected, format!("it does not know {name}, and left it as a call")))
        }
        None => Ok(ptx.into_owned()),
    })
}

/// As [`outcome`], for a compiler that writes PTX or IR to the file `output` in `scratch`.
pub(crate) fn outcome_in_file(run: &Finished, scratch: &Scratch, output: &Path) -> Result<Compiled, Error> {
    scratch.require_room()?;
    // Opening a pipe would block, and a device may never end.
    let ptx = if run.succeeded() && output.is_file() { fs::read(output).unwrap_or_default() } else { Vec::new() };
    if is_bitcode(&ptx) {
        let unread = |error| Failure::new(FailureKind::Crash, format!("it wrote bitcode that is not valid: {error}"));
        return Ok(bitcode_text(&ptx, Limits::default()).map(Translation::direct).map_err(unread));
    }
    Ok(outcome(run, &ptx)?.map(Translation::direct))
}

/// LLVM takes an intrinsic of another release for an ordinary function.
fn unknown_intrinsic(ptx: &str) -> Option<&str> {
    let declarations = ptx.match_indices(".extern .func").filter_map(|(at, _)| ptx[at..].lines().next());
    declarations.flat_map(|line| line.split([' ', '\t', '(', ')'])).find(|word| word.starts_with("llvm."))
}
