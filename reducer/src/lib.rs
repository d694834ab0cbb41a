//! Shrinks LLVM IR or PTX, and its launch, while a failure lasts.
//!
//! [`reduce`] takes any [`Predicate`], such as a closure:
//!
//! ```
//! use warpsmith_reducer::{Candidate, Options, reduce};
//!
//! let text = "define i32 @f(i32 %x) {\n  %a = add i32 %x, 1\n  %b = udiv i32 %a, 3\n  ret i32 %b\n}\n";
//! let divides = |candidate: &Candidate| candidate.text().contains("udiv");
//! let reduced = reduce(Candidate::new(warpsmith_ir::parse(text)?), &divides, &Options::default())?;
//! assert_eq!(reduced.best.instructions(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`reduce_finding`] keeps what a compiler does to a case, be it a crash, a hang, invalid PTX or a miscompile.
//! [`CompilerFault`], [`AssemblerFault`] and [`Command`] are the predicates behind the `reduce` program.
//!
//! The predicate sees only valid IR in the spelling of the input. Where there is a launch, it sees only candidates
//! that run to their end with no undefined behaviour and no race. The result does not depend on the number of jobs.
//!
//! `engine` searches, for any kind of case. `ir` and `ptx` say what a case of each kind is, and hold its passes.

mod command;
mod engine;
mod ir;
mod launch;
mod ptx;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::time::Duration;

use warpsmith_launch::{FaultKind, Launch, ThreadId};

pub use command::Command;
pub use ir::{BeforePass, Candidate, CompilerFault, InputFault, Narrowed, reduce_finding};
pub use ptx::{AssemblerFault, PtxCandidate};

/// Shrinks `start` until no pass gains any more, keeping `predicate` true.
pub fn reduce<C: Reducible>(start: C, predicate: &dyn Predicate<C>, options: &Options) -> Result<Reduced<C>, Error> {
    start.reduce_with_progress(predicate, options, &mut |_| true)
}

/// A case that can be reduced: a [`Candidate`] for IR, or a [`PtxCandidate`].
pub trait Reducible: Sized {
    /// How the name of its file ends, without the dot.
    const EXTENSION: &'static str;

    /// What its file holds.
    fn text(&self) -> &str;

    fn launch(&self) -> Option<&Launch>;

    /// How many instructions it has.
    fn instructions(&self) -> usize;

    /// As [`reduce`], and tells `report` of each new best, the input first, and now and then of the work between.
    /// Where `report` gives `false`, the reduction ends with the best so far.
    fn reduce_with_progress(
        self,
        predicate: &dyn Predicate<Self>,
        options: &Options,
        report: &mut dyn FnMut(&Progress<Self>) -> bool,
    ) -> Result<Reduced<Self>, Error>;
}

/// Says whether a candidate still shows the failure. It must give the same answer for the same candidate.
pub trait Predicate<C = Candidate>: Sync {
    /// `Some` if `candidate` shows the failure. An error ends the reduction.
    fn test(&self, candidate: &C) -> Result<Option<Clues>, Error>;

    /// How many candidates [`test_all`](Self::test_all) should get at a time. More than one suits a test that is slow to
    /// start. The result of a reduction is the same for any number.
    fn batch_size(&self) -> usize {
        1
    }

    /// [`test`](Self::test) for each of `candidates`, in order.
    fn test_all(&self, candidates: &[&C]) -> Result<Vec<Option<Clues>>, Error> {
        candidates.iter().map(|candidate| self.test(candidate)).collect()
    }
}

impl<C, F: Fn(&C) -> bool + Sync> Predicate<C> for F {
    fn test(&self, candidate: &C) -> Result<Option<Clues>, Error> {
        Ok(self(candidate).then(Clues::default))
    }
}

fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// What a failure tells of its cause. Clues only save tests; the default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Clues {
    /// What the compiler said, which may name the function that it failed on.
    pub log: String,
    /// The thread that went wrong. Without it, a few are tried.
    pub thread: Option<ThreadId>,
    /// Whether ptxas has made code of the candidate, so that nobody need ask whether it is valid.
    is_assembled: bool,
}

/// Start from `Options::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How many candidates are tested at once. Default: 1.
    pub jobs: usize,
    /// When to stop with the best so far. Default: at the fixed point.
    pub time_limit: Option<Duration>,
    /// How often the input must fail before the work starts. Default: 1.
    pub confirmations: u32,
    /// How candidates with a launch are run. PTX takes only the limits and the seed, in `run`.
    pub interpreter: warpsmith_interp::Options,
    /// The fault that the run of an IR candidate may end in. Default: none.
    pub kept_fault: Option<FaultKind>,
    /// Whether to run only the passes that isolate one wrong value of IR.
    only_isolates: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            jobs: 1,
            time_limit: None,
            confirmations: 1,
            interpreter: warpsmith_interp::Options::default(),
            kept_fault: None,
            only_isolates: false,
        }
    }
}

/// Where a reduction stands.
#[derive(Debug)]
#[non_exhaustive]
pub struct Progress<'a, C = Candidate> {
    pub best: &'a C,
    /// Whether `best` has not been reported before.
    pub is_new: bool,
    /// What is being tried.
    pub pass: &'static str,
    /// How often the predicate has run.
    pub tests: u64,
}

/// The end of a reduction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduced<C = Candidate> {
    pub best: C,
    /// How often the predicate ran. More jobs run it more often, on candidates that turn out not to be needed.
    pub tests: u64,
    /// Whether no pass gains any more; if not, the time ran out.
    pub is_minimal: bool,
}

/// What keeps a case from being reduced.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the input is not valid IR: {0}")]
    Invalid(String),
    #[error("the input is not valid PTX: {0}")]
    InvalidPtx(#[from] warpsmith_ptx::ParseError),
    /// With what happens instead.
    #[error("the input does not fail: {0}")]
    DoesNotFail(String),
    #[error("the input fails only now and then: in {failures} of {runs} runs")]
    Flaky { failures: u32, runs: u32 },
    #[error("an empty module fails too, so the failure does not come from the input")]
    FailsOnAnything,
    /// A run finds undefined behaviour in the input, or cannot run it to its end.
    #[error("the input does not run cleanly: {0}")]
    NotDefined(String),
    /// No second opinion supports a miscompile.
    #[error("no other compiler agrees with the interpreter on the input: {0}")]
    NoReference(String),
    #[error(transparent)]
    Check(#[from] warpsmith_diff::Error),
    #[error("cannot write a candidate")]
    Io(#[from] std::io::Error),
}

impl From<warpsmith_process::Error> for Error {
    fn from(error: warpsmith_process::Error) -> Self {
        Error::Check(error.into())
    }
}
