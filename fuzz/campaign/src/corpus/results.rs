//! The results of a replay, and how each stands to the record.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use warpsmith_diff::Verdict;

use super::Entry;
use crate::{Error, store, templates};

/// How a verdict stands to the one on record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Standing {
    /// It is worse than the record, fails in another way, or cannot be read.
    New,
    /// The record has a failure, and now the compiler agrees.
    Fixed,
    /// It fails as on record.
    Known,
    /// As on record, and no fault of the compiler.
    Passed,
    /// A tool is missing, the compiler does not take the case, or the case says nothing of it.
    Skipped,
}

impl Standing {
    /// As it is printed and stored.
    pub fn name(self) -> &'static str {
        match self {
            Standing::New => "new",
            Standing::Fixed => "fixed",
            Standing::Known => "known",
            Standing::Passed => "passed",
            Standing::Skipped => "skipped",
        }
    }

    /// `is_on_record` says whether `expected` was written down for this compiler, and not just assumed.
    pub(super) fn of(expected: Verdict, got: Verdict, is_on_record: bool) -> Standing {
        match got {
            _ if got == expected && got.is_compiler_fault() => Standing::Known,
            _ if got == expected => Standing::Passed,
            Verdict::Agree if expected != Verdict::UndefinedBehaviour => Standing::Fixed,
            Verdict::Rejected | Verdict::Inconclusive if !is_on_record => Standing::Skipped,
            _ => Standing::New,
        }
    }
}

/// One case under one compiler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CaseResult {
    pub case: String,
    /// Empty if the case cannot be read.
    pub compiler: String,
    pub standing: Standing,
    pub expected: Option<Verdict>,
    /// `None` if it was not run.
    pub verdict: Option<Verdict>,
    /// What went wrong, or why it was skipped, line by line.
    pub explanation: Vec<String>,
    /// With no launch file, the functions that show a fault of the compiler.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) failing: Vec<String>,
    /// For a fault of the compiler, the command that reduces it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    pub(super) seconds: f64,
}

impl CaseResult {
    /// As [`of_bad_input`](Self::of_bad_input), but a test for lit is skipped: it may be meant for another target, or to
    /// be refused.
    pub(super) fn of_unfit(entry: &Entry, compiler: &str, error: &Error) -> Self {
        let result = Self::of_bad_input(&entry.name, compiler, error);
        if entry.lit.is_some() { Self { standing: Standing::Skipped, ..result } } else { result }
    }

    /// The result of a case whose own files keep it from being checked.
    pub(super) fn of_bad_input(case: &str, compiler: &str, error: &Error) -> Self {
        CaseResult {
            case: case.to_owned(),
            compiler: compiler.to_owned(),
            standing: Standing::New,
            expected: None,
            verdict: None,
            explanation: error.with_causes().lines().map(str::to_owned).collect(),
            failing: Vec::new(),
            next: None,
            seconds: 0.0,
        }
    }
}

/// The results of a whole corpus, by case and then by compiler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replay {
    version: u32,
    pub results: Vec<CaseResult>,
}

impl Replay {
    pub(super) fn new(results: Vec<CaseResult>) -> Replay {
        Replay { version: store::VERSION, results }
    }

    /// Reads results that were saved as JSON.
    pub fn open(path: &Path) -> Result<Replay, Error> {
        store::read_json(path, store::VERSION)
    }

    /// How many results have each standing.
    pub fn counts(&self) -> BTreeMap<Standing, usize> {
        let standings = [Standing::New, Standing::Fixed, Standing::Known, Standing::Passed, Standing::Skipped];
        standings.map(|standing| (standing, self.results.iter().filter(|it| it.standing == standing).count())).into()
    }

    /// The results as JUnit XML, in which only a new failure fails.
    pub fn junit(&self) -> Result<String, Error> {
        templates::JUNIT.render(&serde_json::json!({ "results": self.results, "counts": self.counts() }))
    }
}
