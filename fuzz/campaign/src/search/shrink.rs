//! Reduces a failing case to one that fails in the same way on every run.

use std::time::{Duration, Instant};

use warpsmith_diff::{Case, Compiler, Diagnosis, Evidence, Report, Settings, Verdict, blame_pass, check, run_ir};
use warpsmith_launch::Launch;
use warpsmith_reducer::{Candidate, CompilerFault, Error as ReduceError, reduce};

use super::expose::expose;
use super::{Search, Source};
use crate::Error;
use crate::finding::Reproducer;

/// A compiler that spoils its own memory fails in another way from run to run, which misleads a reduction. So many are
/// tried before a flaky result is kept.
const ATTEMPTS: usize = 8;
/// A result is reproducible if it fails alike in so many more runs.
const REPEATS: usize = 12;
/// A check that takes longer, as a hang does, is not repeated.
const QUICK: Duration = Duration::from_secs(2);

/// How one reduction ended.
enum Attempt<'a> {
    Reproducible(Reproducer<'a>),
    Flaky(Reproducer<'a>),
    /// The case did not fail when it was last checked, for this reason.
    Passed(String),
    /// With no second opinion, the oracle itself may be at fault.
    Unconfirmed(String),
    /// The case is outside what the compiler takes, which the quick look does not ask.
    Rejected(String),
}

impl Search<'_> {
    /// The smallest case that fails as `original` does, or why that failure is no finding.
    pub(super) fn reduce<'s>(
        &self,
        source: &'s Source,
        original: &Case,
        launch: &Launch,
    ) -> Result<Result<Reproducer<'s>, (Verdict, String)>, Error> {
        let mut flaky = Vec::new();
        let mut why = String::new();
        for _ in 0..ATTEMPTS {
            match self.attempt(source, original.clone(), launch.clone())? {
                Attempt::Reproducible(reproducer) => return Ok(Ok(reproducer)),
                Attempt::Flaky(reproducer) => flaky.push(reproducer),
                Attempt::Passed(reason) => why = reason,
                Attempt::Unconfirmed(reason) => return Ok(Err((Verdict::Inconclusive, reason))),
                Attempt::Rejected(reason) => return Ok(Err((Verdict::Rejected, reason))),
            }
        }
        let Some(mut smallest) = flaky.into_iter().min_by_key(|reproducer| reproducer.case.text().len()) else {
            return Ok(Err((Verdict::Inconclusive, why)));
        };
        smallest.is_reproducible = self.is_reproducible(&smallest)?;
        Ok(Ok(smallest))
    }

    fn attempt<'s>(&self, source: &'s Source, case: Case, mut launch: Launch) -> Result<Attempt<'s>, Error> {
        let compiler = &source.compiler;
        let settings = self.settings(&[]);
        launch.clear_expects();
        let mut options = warpsmith_reducer::Options::default();
        options.jobs = self.budget.jobs;
        options.time_limit = self.deadline.time_to_stop();
        let reduced = CompilerFault::find(&case, Some(&launch), compiler, &settings).and_then(|mut fault| {
            match fault.require_reference() {
                // The own back end is the usual second opinion, and no other compiler need take the case at all.
                Err(ReduceError::NoReference(_)) if source.is_own() => {}
                found => _ = found?,
            }
            let mut reduced = fault.reduce(&options, &mut |input, fault, options| reduce(input, fault, options))?;
            let smallest = reduced.best.module().clone();
            fault.strengthen(&mut reduced)?;
            let narrowed = if reduced.is_minimal { fault.narrow(&reduced.best)? } else { None };
            let narrowed = narrowed.map(|narrowed| narrowed.compiler()).transpose()?;
            Ok((reduced, smallest, kind_of(fault.report()), narrowed))
        });
        let is_flaky = match reduced {
            // Half a reduction would give the bug a wrong signature, so the case stays pending.
            Ok((reduced, ..)) if !reduced.is_minimal => return Err(warpsmith_diff::Error::Interrupted.into()),
            Ok((reduced, smallest, kind, narrowed)) => {
                let best = &reduced.best;
                let mut reproducer = examine(Case::parse(best.text())?, launch_of(best), compiler, &settings)?;
                reproducer.smallest = smallest;
                reproducer.narrowed = narrowed;
                if reproducer.report.verdict.is_compiler_fault() {
                    let is_reproducible = kind_of(&reproducer.report) == kind && self.is_reproducible(&reproducer)?;
                    return Ok(if is_reproducible {
                        Attempt::Reproducible(reproducer)
                    } else {
                        Attempt::Flaky(reproducer)
                    });
                }
                true
            }
            Err(ReduceError::Check(error)) => return Err(error.into()),
            Err(ReduceError::Io(source)) => return Err(Error::io("write to", &std::env::temp_dir())(source)),
            Err(why @ ReduceError::NoReference(_)) => return Ok(Attempt::Unconfirmed(why.to_string())),
            Err(error) => matches!(error, ReduceError::DoesNotFail(_) | ReduceError::Flaky { .. }),
        };
        // What cannot be reduced may still be a finding as it is.
        let reproducer = examine(case, launch, compiler, &settings)?;
        Ok(match reproducer.report.verdict {
            verdict if verdict.is_compiler_fault() && is_flaky => Attempt::Flaky(reproducer),
            verdict if verdict.is_compiler_fault() => Attempt::Reproducible(reproducer),
            Verdict::Agree => Attempt::Passed("it failed once, and not again by itself".into()),
            Verdict::Rejected => Attempt::Rejected(reproducer.report.message),
            _ => Attempt::Passed(reproducer.report.message),
        })
    }

    fn is_reproducible(
        &self,
        Reproducer { case, launch, report, compiler, .. }: &Reproducer<'_>,
    ) -> Result<bool, Error> {
        let settings = self.settings(&[]).for_launch(launch);
        let fails_alike = |_| {
            let again = check(case, given(launch), compiler, &settings)?;
            Ok::<_, Error>(kind_of(&again) == kind_of(report))
        };
        let start = Instant::now();
        let first = fails_alike(0)?;
        if !first || start.elapsed() > QUICK {
            return Ok(first);
        }
        self.workers.map(1..REPEATS, fails_alike).into_iter().try_fold(true, |all, alike| Ok(all & alike?))
    }
}

/// Gives a case the whole check, which every finding must pass, whatever its batch and the reducer made of it.
fn examine<'a>(
    case: Case,
    mut launch: Launch,
    compiler: &'a Compiler,
    settings: &Settings,
) -> Result<Reproducer<'a>, Error> {
    let settings = settings.for_launch(&launch);
    let mut report = check(&case, given(&launch), compiler, &settings)?;
    if let Evidence::Value(mismatch) = &report.evidence
        && report.launch.is_none()
    {
        let outcome = run_ir(&case, &launch, &settings)?;
        if expose(&mut launch, mismatch, &outcome).is_some() {
            report = check(&case, Some(&launch), compiler, &settings)?;
        }
    }
    report.pass = blame_pass(&case, given(&launch), compiler, &settings, &report)?;
    let diagnosis = match report.verdict.is_compiler_fault() {
        true => Diagnosis::of(&case, given(&launch), compiler, &settings, &report)?,
        false => Diagnosis::default(),
    };
    let smallest = case.module().clone();
    Ok(Reproducer { case, smallest, launch, report, diagnosis, compiler, narrowed: None, is_reproducible: true })
}

fn kind_of(report: &Report) -> (Verdict, String) {
    (report.verdict, report.signature())
}

/// A crash that needs no flags has an empty launch, which fits no kernel.
fn given(launch: &Launch) -> Option<&Launch> {
    Some(launch).filter(|&launch| *launch != Launch::default())
}

/// A crash needs no more of a launch than its flags.
fn launch_of(reduced: &Candidate) -> Launch {
    let mut launch = reduced.launch().cloned().unwrap_or_default();
    launch.flags = reduced.flags().to_vec();
    launch
}
