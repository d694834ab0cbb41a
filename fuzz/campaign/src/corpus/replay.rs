//! Checks each case under each compiler, and holds the verdict against the one on record.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use warpsmith_diff::{Case, Compiler, Family, Ptxas, Settings, Verdict, check};

use super::{Entry, read_case};
use crate::{Budget, Error, parallel, store, templates};

/// How a verdict stands to the one on record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Standing {
    /// It is worse than the record, or fails in another way.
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
        ["new", "fixed", "known", "passed", "skipped"][self as usize]
    }

    /// `is_on_record` says whether `expected` was written down for this compiler, and not just assumed.
    fn of(expected: Verdict, got: Verdict, is_on_record: bool) -> Standing {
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
    pub compiler: String,
    pub standing: Standing,
    pub expected: Option<Verdict>,
    /// `None` if it was not run.
    pub verdict: Option<Verdict>,
    /// What went wrong, or why it was skipped, line by line.
    pub explanation: Vec<String>,
    pub seconds: f64,
}

/// The results of a whole corpus, by case and then by compiler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replay {
    version: u32,
    pub results: Vec<CaseResult>,
}

/// How to replay. Start from `Options::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Default: those that are installed, and those that the corpus has on record, which are skipped if missing.
    pub compilers: Vec<Compiler>,
    /// Default: one for each core.
    pub jobs: usize,
    /// Its flags override those of each case.
    pub settings: Settings,
}

impl Default for Options {
    fn default() -> Self {
        Options { compilers: Vec::new(), jobs: Budget::default().jobs, settings: Settings::default() }
    }
}

impl Replay {
    /// Reads results that were saved as JSON.
    pub fn open(path: &Path) -> Result<Replay, Error> {
        store::read_json(path)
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

/// A compiler, or the name of one that is missing and what to do about that.
type Wanted = Result<Compiler, (String, String)>;

/// Replays `entries` side by side. `done` is called after each.
pub fn replay(entries: &[Entry], options: &Options, done: &(dyn Fn(&Entry) + Sync)) -> Result<Replay, Error> {
    let compilers = match options.compilers.is_empty() {
        true => default_compilers(entries),
        false => options.compilers.iter().cloned().map(Ok).collect(),
    };
    let replay_one = |entry: &Entry| replay_entry(entry, &compilers, &options.settings).inspect(|_| done(entry));
    let results = parallel::map(entries, options.jobs, &|| false, &replay_one);
    let results = results.into_iter().collect::<Result<Vec<_>, _>>()?;
    Ok(Replay { version: store::VERSION, results: results.into_iter().flatten().collect() })
}

fn default_compilers(entries: &[Entry]) -> Vec<Wanted> {
    // A command on record is never run unasked: a corpus is data, and may come from anyone.
    let is_plain =
        |name: &&str| *name == "nvvm" || name.strip_prefix("llc-").is_some_and(|it| it.parse::<u32>().is_ok());
    let on_record = entries.iter().flat_map(|entry| entry.verdicts.keys().map(String::as_str)).filter(is_plain);
    let installed = Compiler::installed();
    let mut others: Vec<&str> = on_record.chain(["nvcc"]).collect();
    others.sort_unstable();
    others.dedup();
    others.retain(|&name| installed.iter().all(|compiler| compiler.name() != name));
    let found =
        others.into_iter().map(|name| Compiler::find(name).map_err(|error| (name.to_owned(), error.to_string())));
    installed.iter().cloned().map(Ok).chain(found).collect()
}

fn replay_entry(entry: &Entry, compilers: &[Wanted], given: &Settings) -> Result<Vec<CaseResult>, Error> {
    let launch = entry.launch()?;
    let mut settings = given.clone();
    settings.flags = [&entry.flags[..], &given.flags].concat();
    let libraries: Vec<_> = entry.link.iter().map(|library| entry.folder.join(library)).collect();
    let target = launch.as_ref().map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
    let case = match read_case(&entry.folder.join(&entry.program), &libraries, &target) {
        Err(Error::Check(missing @ warpsmith_diff::Error::MissingTool { .. })) => Err(missing.to_string()),
        case => Ok(case?),
    };
    let mut results = Vec::new();
    for wanted in compilers {
        let name = wanted.as_ref().map_or_else(|(name, _)| name.as_str(), Compiler::name);
        if name == "nvcc" && !entry.is_cuda() {
            continue;
        }
        let start = Instant::now();
        let mut result = CaseResult {
            case: entry.name.clone(),
            compiler: name.to_owned(),
            standing: Standing::Skipped,
            expected: wanted.as_ref().ok().and_then(|compiler| entry.expected(compiler)),
            verdict: None,
            explanation: Vec::new(),
            seconds: 0.0,
        };
        match runnable(&case, wanted, result.expected) {
            Err(reason) => result.explanation.push(reason),
            Ok((case, compiler, expected)) => {
                let report = check(case, launch.as_ref(), compiler, &settings)?;
                let is_on_record =
                    compiler.family() == Family::Own || entry.verdicts.contains_key(&super::entry::key(compiler));
                result.standing = Standing::of(expected, report.verdict, is_on_record);
                result.verdict = Some(report.verdict);
                result.explanation = report.explain(case, &entry.program.display().to_string());
            }
        }
        results.push(CaseResult { seconds: start.elapsed().as_secs_f64(), ..result });
    }
    Ok(results)
}

/// What to run, or why not.
fn runnable<'a>(
    case: &'a Result<Case, String>,
    wanted: &'a Wanted,
    expected: Option<Verdict>,
) -> Result<(&'a Case, &'a Compiler, Verdict), String> {
    let compiler = wanted.as_ref().map_err(|(_, advice)| advice.clone())?;
    let expected = expected.ok_or("the case says nothing of this compiler")?;
    if expected == Verdict::InvalidPtx && Ptxas::find().is_none() {
        return Err("only ptxas can tell, and it was not found".into());
    }
    Ok((case.as_ref().map_err(String::clone)?, compiler, expected))
}
