//! The order of the passes, and the way to the fixed point.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use warpsmith_ir::Module;

use crate::cost::{Cost, cost};
use crate::passes::{self, Pass};
use crate::search::{Best, Judge, Search, lock, on_all_jobs, reread};
use crate::{Candidate, Clues, Error, Options, Predicate, Progress, Reduced, run};

/// A pass gives way to the others after so many misses in a row. Each round that gains nothing raises it.
const FIRST_PATIENCE: usize = 10;
/// With no more than these, polishing need not wait.
const FEW_INSTRUCTIONS: u64 = 5;
/// A candidate may run so many times as long as the input, and so many steps more. Beyond that it is taken to hang.
const STEP_FACTOR: u64 = 4;
const STEP_MARGIN: u64 = 10_000;

/// Shrinks `start` until no pass gains any more, keeping `predicate` true.
pub fn reduce(start: Candidate, predicate: &dyn Predicate, options: &Options) -> Result<Reduced, Error> {
    reduce_with_progress(start, predicate, options, &mut |_| true)
}

/// As [`reduce`], and tells `report` of each new best, the input first, and now and then of the work between.
/// Where `report` gives `false`, the reduction ends with the best so far.
pub fn reduce_with_progress(
    start: Candidate,
    predicate: &dyn Predicate,
    options: &Options,
    report: &mut dyn FnMut(&Progress) -> bool,
) -> Result<Reduced, Error> {
    let mut judge = Judge::new(predicate, options);
    let best = admit(start, &mut judge)?;
    let mut search = Search::new(judge, best, report);
    let [mut ladder, mut polish] =
        [passes::LADDER, passes::POLISH].map(|passes| passes.iter().map(Rung::new).collect::<Vec<_>>());
    search.patience = FIRST_PATIENCE;
    while !search.judge.is_late() && ladder.iter().chain(&polish).any(|rung| rung.done_at != Some(search.best.cost)) {
        let before = search.best.cost;
        ladder.iter_mut().try_for_each(|rung| rung.climb(&mut search))?;
        ladder.sort_by_key(|rung| std::cmp::Reverse(rung.gain));
        if search.best.cost.instructions == before.instructions || search.best.cost.instructions <= FEW_INSTRUCTIONS {
            polish.iter_mut().try_for_each(|rung| rung.climb(&mut search))?;
        }
        if search.best.cost == before {
            search.patience = search.patience.saturating_mul(8);
        }
    }
    search.patience = usize::MAX;
    passes::FINISH.iter().try_for_each(|pass| run_pass(pass, &mut search))?;
    Ok(Reduced {
        tests: search.judge.tests.load(Relaxed),
        is_minimal: !search.judge.is_late(),
        best: search.best.candidate,
    })
}

struct Rung {
    pass: &'static Pass,
    /// The cost of the best case on which the pass has tried all and gained nothing.
    done_at: Option<Cost>,
    /// The instructions that it last gained in a thousand tests.
    gain: u64,
}

impl Rung {
    fn new(pass: &'static Pass) -> Self {
        Rung { pass, done_at: None, gain: 0 }
    }

    fn climb(&mut self, search: &mut Search) -> Result<(), Error> {
        let (before, effort) = (search.best.cost, search.effort);
        if self.done_at == Some(before) {
            return Ok(());
        }
        run_pass(self.pass, search)?;
        self.done_at = (search.best.cost == before && !search.has_given_up()).then_some(before);
        self.gain =
            1000 * before.instructions.saturating_sub(search.best.cost.instructions) / (search.effort - effort).max(1);
        Ok(())
    }
}

fn run_pass(pass: &Pass, search: &mut Search) -> Result<(), Error> {
    let before = search.best.cost;
    (search.pass, search.misses) = (pass.name, 0);
    if !search.judge.is_late() && pass.applies(search.draft()) {
        (pass.run)(search)?;
    }
    if search.best.cost != before
        && let Some(fresh) = reread(&search.best.candidate)
    {
        (search.best.cost, search.best.candidate) = (cost(&fresh.draft), fresh);
    }
    Ok(())
}

/// Checks that the input is valid, is defined, fails every time, and is what makes the predicate true.
fn admit(start: Candidate, judge: &mut Judge) -> Result<Best, Error> {
    warpsmith_ir::verify(start.module()).map_err(|error| Error::Invalid(error.to_string()))?;
    let candidate = reread(&start).unwrap_or(start);
    if let Some(launch) = candidate.launch() {
        let steps = run::steps(candidate.module(), launch, &judge.options.interpreter).map_err(Error::NotDefined)?;
        let limit = &mut judge.options.interpreter.run.limits.steps;
        *limit = steps.saturating_mul(STEP_FACTOR).saturating_add(STEP_MARGIN).min(*limit);
    }
    let clues = confirm(&candidate, judge)?;
    if candidate.launch().is_none() && !candidate.module().order.is_empty() {
        let mut empty = Module::default();
        empty.triple = candidate.module().triple.map(|triple| empty.cx.symbol(candidate.module().cx.text(triple)));
        if judge.test(&Candidate::new(empty).with_flags(candidate.flags().to_vec()))?.is_some() {
            return Err(Error::FailsOnAnything);
        }
    }
    Ok(Best { cost: cost(&candidate.draft), candidate, clues })
}

fn confirm(candidate: &Candidate, judge: &Judge) -> Result<Clues, Error> {
    let runs = judge.options.confirmations.max(1);
    let (started, answers) = (AtomicU32::new(0), Mutex::new(Vec::new()));
    on_all_jobs(judge.options.jobs.min(runs as usize), || {
        while started.fetch_add(1, Relaxed) < runs {
            let answer = judge.test(candidate);
            lock(&answers).push(answer);
        }
    });
    let answers: Vec<Option<Clues>> = answers.into_inner().unwrap_or_default().into_iter().collect::<Result<_, _>>()?;
    let failures = answers.iter().flatten().count() as u32;
    match answers.into_iter().flatten().next() {
        Some(clues) if failures == runs => Ok(clues),
        Some(_) => Err(Error::Flaky { failures, runs }),
        None => Err(Error::DoesNotFail("the test finds it uninteresting".into())),
    }
}
