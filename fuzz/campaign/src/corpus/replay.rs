//! Checks each case under each compiler, and holds the verdict against the one on record.

use std::time::Instant;

use warpsmith_diff::{Case, Compiler, Family, Ptxas, Report, Settings, Verdict, check, check_ptx};
use warpsmith_launch::Launch;
use warpsmith_process::{Workers, cores};

use super::entry::key;
use super::{CaseResult, Entry, Replay, Standing, Unreadable, lit, read_case};
use crate::{Error, store};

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
        Options { compilers: Vec::new(), jobs: cores(), settings: Settings::default() }
    }
}

/// A compiler that is on record and not installed.
struct Missing {
    name: String,
    advice: String,
}

type Wanted = Result<Compiler, Missing>;

/// Replays `cases` side by side. `done` is called after each. One that cannot be read fails, and the rest still run.
pub fn replay(
    cases: &[Result<Entry, Unreadable>],
    options: &Options,
    done: &(dyn Fn() + Sync),
) -> Result<Replay, Error> {
    let compilers = match &options.compilers[..] {
        [] => default_compilers(cases.iter().flatten()),
        given => given.iter().cloned().map(Ok).collect(),
    };
    let replay_one = |case: &Result<Entry, Unreadable>| {
        let results = match case {
            Ok(entry) => replay_entry(entry, &compilers, options),
            Err(bad) => Ok(vec![CaseResult::of_bad_input(&bad.name, "", &bad.error)]),
        };
        done();
        results
    };
    let results = Workers::new(options.jobs.min(cases.len()))?.map(cases.iter(), replay_one);
    let mut results = results.into_iter().collect::<Result<Vec<_>, _>>()?;
    lit::count_failures_once(cases, &mut results);
    Ok(Replay::new(results.into_iter().flatten().collect()))
}

fn default_compilers<'a>(entries: impl Iterator<Item = &'a Entry> + Clone) -> Vec<Wanted> {
    // A command on record is never run unasked: a corpus is data, and may come from anyone.
    let is_plain =
        |name: &&str| *name == "nvvm" || name.strip_prefix("llc-").is_some_and(|it| it.parse::<u32>().is_ok());
    let ptxas = entries.clone().any(Entry::is_ptx).then_some("ptxas");
    let on_record = entries.flat_map(|entry| entry.verdicts.keys().map(String::as_str)).filter(is_plain);
    let installed = Compiler::installed();
    let mut others: Vec<&str> = on_record.chain(["nvcc"]).chain(ptxas).collect();
    others.sort_unstable();
    others.dedup();
    others.retain(|&name| installed.iter().all(|compiler| compiler.name() != name));
    let found = others
        .into_iter()
        .map(|name| Compiler::find(name).map_err(|error| Missing { name: name.to_owned(), advice: error.to_string() }));
    installed.iter().cloned().map(Ok).chain(found).collect()
}

enum Input {
    Ir(Box<Case>),
    Ptx(String),
}

/// An entry's files, read once for all compilers.
struct Loaded<'a> {
    entry: &'a Entry,
    /// Or the advice on a missing tool that reading it takes.
    case: Result<Input, String>,
    launch: Option<Launch>,
    settings: Settings,
}

fn replay_entry(entry: &Entry, compilers: &[Wanted], options: &Options) -> Result<Vec<CaseResult>, Error> {
    if entry.lit.is_some_and(|audience| !compilers.iter().any(|wanted| audience.includes(name_of(wanted)))) {
        return Ok(Vec::new());
    }
    let loaded = match Loaded::new(entry, &options.settings) {
        Ok(loaded) => loaded,
        Err(error) if error.is_interruption() => return Err(error),
        Err(error) => return Ok(vec![CaseResult::of_unfit(entry, "", &error)]),
    };
    let replay = |wanted: &Wanted| match loaded.replay(wanted) {
        // These are troubles of the machine, which the next case would have too.
        Err(error @ Error::Check(warpsmith_diff::Error::Interrupted | warpsmith_diff::Error::Io { .. })) => Err(error),
        Err(error) => Ok(CaseResult::of_unfit(entry, name_of(wanted), &error)),
        Ok(result) => Ok(result),
    };
    let is_suited = |wanted: &&Wanted| match name_of(wanted) {
        "nvcc" => entry.is_cuda(),
        name if entry.lit.is_some_and(|audience| !audience.includes(name)) => false,
        // Unasked, ptxas gets only PTX, and no other compiler does.
        name if options.compilers.is_empty() => (name == "ptxas") == entry.is_ptx(),
        _ => true,
    };
    compilers.iter().filter(is_suited).map(replay).collect()
}

fn name_of(wanted: &Wanted) -> &str {
    wanted.as_ref().map_or_else(|missing| missing.name.as_str(), Compiler::name)
}

impl<'a> Loaded<'a> {
    fn new(entry: &'a Entry, given: &Settings) -> Result<Self, Error> {
        let launch = entry.launch()?;
        let mut settings = given.clone();
        settings.flags = [&entry.flags[..], &given.flags].concat();
        if !entry.verdicts.is_empty() {
            settings.min_compared = Entry::MIN_COMPARED;
        }
        if entry.is_ptx() {
            let case = Ok(Input::Ptx(store::read(&entry.folder.join(&entry.program))?));
            return Ok(Loaded { entry, case, launch, settings });
        }
        let libraries: Vec<_> = entry.link.iter().map(|library| entry.folder.join(library)).collect();
        let target = launch.as_ref().map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
        let case = match read_case(&entry.folder.join(&entry.program), &libraries, &target) {
            Err(Error::Check(missing @ warpsmith_diff::Error::MissingTool { .. })) => Err(missing.to_string()),
            case => Ok(Input::Ir(Box::new(case?))),
        };
        Ok(Loaded { entry, case, launch, settings })
    }

    fn check(&self, input: &Input, compiler: &Compiler) -> Result<(Report, Vec<String>), Error> {
        let file = self.entry.program.display().to_string();
        Ok(match input {
            Input::Ir(case) => {
                let report = check(case, self.launch.as_ref(), compiler, &self.settings)?;
                let explanation = report.explain(case, &file);
                (report, explanation)
            }
            Input::Ptx(ptx) => {
                let report = check_ptx(ptx, self.launch.as_ref(), compiler, &self.settings)?;
                let explanation = report.explain_ptx(Some(&file));
                (report, explanation)
            }
        })
    }

    fn replay(&self, wanted: &Wanted) -> Result<CaseResult, Error> {
        let entry = self.entry;
        let start = Instant::now();
        let expected = wanted.as_ref().ok().and_then(|compiler| entry.expected(compiler));
        let (mut failing, mut next) = (Vec::new(), None);
        let (standing, verdict, explanation) = match runnable(&self.case, wanted, expected) {
            Err(reason) => (Standing::Skipped, None, vec![reason]),
            Ok((case, compiler, expected)) => {
                let (report, explanation) = self.check(case, compiler)?;
                let is_on_record = (compiler.family() == Family::Own && entry.lit.is_none())
                    || entry.verdicts.contains_key(&key(compiler));
                let at_fault = report.functions.iter().filter(|function| function.verdict.is_compiler_fault());
                failing.extend(at_fault.map(|function| function.name.clone()));
                next =
                    report.verdict.is_compiler_fault().then(|| entry.reduction(compiler.name(), &self.settings.flags));
                // A test for lit has no record, so the list of known deviations stands for one.
                let expected = if entry.lit.is_some() && report.is_all_known() { report.verdict } else { expected };
                (Standing::of(expected, report.verdict, is_on_record), Some(report.verdict), explanation)
            }
        };
        let case = entry.name.clone();
        let compiler = name_of(wanted).to_owned();
        let seconds = start.elapsed().as_secs_f64();
        Ok(CaseResult { case, compiler, standing, expected, verdict, explanation, failing, next, seconds })
    }
}

/// What to run, or why not.
fn runnable<'a>(
    case: &'a Result<Input, String>,
    wanted: &'a Wanted,
    expected: Option<Verdict>,
) -> Result<(&'a Input, &'a Compiler, Verdict), String> {
    let compiler = wanted.as_ref().map_err(|missing| missing.advice.clone())?;
    let expected = expected.ok_or("the case says nothing of this compiler")?;
    if expected == Verdict::InvalidPtx && Ptxas::find().is_none() {
        return Err("only ptxas can tell, and it was not found".into());
    }
    Ok((case.as_ref().map_err(String::clone)?, compiler, expected))
}
