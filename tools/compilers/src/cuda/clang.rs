//! One run of clang on CUDA source.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use warpsmith_ir::Module;
use warpsmith_process::{Exit, Finished};

use super::{CudaSource, File, SOURCE, Stage, ir};
use crate::failure::{check_disk, pattern};
use crate::{Error, Invocation, LlvmTool, Toolkit};

/// Where clang lists the headers that it read.
const HEADERS: &str = "warpsmith-headers";
/// From this release on, clang mangles templates in a way of its own unless it is told not to.
const FIRST_WITH_NEW_MANGLING: u32 = 18;

static HEADLINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^(?<file>\S.*?):(?<line>\d+):(?<column>\d+): (?<kind>note|error|fatal error): (?<message>.*)")
});

#[derive(Clone, Copy)]
pub(super) enum Level {
    Optimised,
    Unoptimised,
}

pub(super) struct Output {
    pub(super) module: Result<Module, Vec<Diagnostic>>,
    /// The user's headers that were read.
    pub(super) headers: Vec<PathBuf>,
}

/// An error, with its notes.
#[derive(Clone, Debug)]
pub(super) struct Diagnostic {
    /// With the user's names for the files.
    pub(super) text: String,
    /// The user's code that is wrong, or that asked for the library's template that is.
    pub(super) place: Option<Place>,
}

#[derive(Clone, Debug)]
pub(super) struct Place {
    pub(super) file: File,
    pub(super) line: usize,
    /// In bytes, from 1.
    pub(super) column: usize,
}

/// All that a source includes.
pub(super) struct Dependencies {
    pub(super) headers: Vec<PathBuf>,
    /// As `#include` spells them.
    pub(super) missing: BTreeSet<String>,
}

pub(super) fn compile(source: &CudaSource, level: Level, invocation: &Invocation) -> Result<Output, Error> {
    let level = match level {
        Level::Optimised => "-O2",
        Level::Unoptimised => "-O0",
    };
    // Two front ends need not fuse the same operations, so neither fuses any.
    let job = ["-S", "-emit-llvm", level, "-ffp-contract=off", "-gline-directives-only", "-fdebug-compilation-dir=."];
    let (stage, run) = run(source, &job, invocation)?;
    let module = if run.succeeded() {
        Ok(ir::read(&String::from_utf8_lossy(&run.stdout), source)?)
    } else {
        Err(diagnostics(&run, &stage)?)
    };
    Ok(Output { module, headers: headers(&stage) })
}

/// Only preprocesses, and goes on past a header that is missing.
pub(super) fn dependencies(source: &CudaSource, invocation: &Invocation) -> Result<Dependencies, Error> {
    let (stage, run) = run(source, &["-MM", "-MG"], invocation)?;
    let rule = String::from_utf8_lossy(&run.stdout);
    let missing = rule.split_whitespace().filter(|name| !stage.folder.join(name).exists());
    Ok(Dependencies { headers: headers(&stage), missing: missing.map(String::from).collect() })
}

fn run<'a>(source: &'a CudaSource, job: &[&str], invocation: &Invocation) -> Result<(Stage<'a>, Finished), Error> {
    let toolkit = Toolkit::require("the CUDA toolkit", |toolkit| Some(toolkit.root().to_owned()))?;
    let clang = LlvmTool::newest("clang")?;
    let stage = Stage::new(source, include_str!("clang.h"))?;
    let run = invocation
        .deadline
        .job(clang.path)
        .folder(&stage.folder)
        .args(["-x", "cuda", "--cuda-device-only", "-w", "-ferror-limit=0", "-fno-spell-checking"])
        // nvcc only warns of these.
        .args(["-Wno-c++11-narrowing", "-Wno-register", "-Wno-reserved-user-defined-literal"])
        .args((clang.release >= FIRST_WITH_NEW_MANGLING).then_some("-fclang-abi-compat=17"))
        .arg(format!("--cuda-gpu-arch={}", invocation.target(&Module::default())?.cpu))
        .arg(format!("--cuda-path={}", toolkit.display()))
        .args(stage.common_arguments())
        .args(Stage::preprocessor_arguments())
        .args(["-Xclang", "-header-include-file", "-Xclang", HEADERS])
        .args(job)
        .args([SOURCE, "-o", "-"])
        .run()?;
    check_disk(&run)?;
    Ok((stage, run))
}

fn headers(stage: &Stage<'_>) -> Vec<PathBuf> {
    let listed = fs::read(stage.folder.join(HEADERS)).unwrap_or_default();
    let header = |name| match stage.source.file(name)? {
        File::Header(path) => Some(path),
        File::Source => None,
    };
    String::from_utf8_lossy(&listed).lines().filter_map(header).collect()
}

/// The error is for a run that failed for another reason than the source.
fn diagnostics(run: &Finished, stage: &Stage<'_>) -> Result<Vec<Diagnostic>, Error> {
    let log = run.stderr.as_str();
    let errors = HEADLINE.captures_iter(log).filter(|headline| &headline["kind"] != "note");
    let starts: Vec<usize> = errors.map(|headline| headline.get_match().start()).chain([log.len()]).collect();
    if starts.len() == 1 || run.exit != Exit::Code(1) {
        let message = if log.trim().is_empty() { run.exit.to_string() } else { stage.with_real_names(log.trim()) };
        return Err(Error::Tool { tool: "clang".into(), message });
    }
    let diagnostic = |text: &str| {
        let is_cause = |headline: &regex::Captures<'_>| {
            &headline["kind"] != "note" || headline["message"].ends_with("requested here")
        };
        let place = HEADLINE.captures_iter(text).filter(is_cause).find_map(|headline| {
            let number = |name: &str| headline[name].parse().ok();
            Some(Place {
                file: stage.source.file(&headline["file"])?,
                line: number("line")?,
                column: number("column")?,
            })
        });
        Diagnostic { text: stage.with_real_names(text.trim_end()), place }
    };
    Ok(starts.windows(2).map(|bounds| diagnostic(&log[bounds[0]..bounds[1]])).collect())
}
