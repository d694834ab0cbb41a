//! The order of the passes, and the way to the fixed point.

use crate::cost::{Cost, cost};
use crate::judge::Judge;
use crate::passes::{self, Pass};
use crate::search::Search;
use crate::{Candidate, Error, Options, Predicate, Progress, Reduced};

/// A pass gives way to the others after so many misses in a row. Each round that gains nothing multiplies it.
const FIRST_PATIENCE: usize = 10;
const PATIENCE_FACTOR: usize = 8;
/// With no more than these, polishing need not wait.
const FEW_INSTRUCTIONS: u64 = 5;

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
    let mut judge = Judge::new(predicate, options)?;
    let best = judge.admit(start)?;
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
            search.patience = search.patience.saturating_mul(PATIENCE_FACTOR);
        }
    }
    search.patience = usize::MAX;
    passes::FINISH.iter().try_for_each(|pass| run_pass(pass, &mut search))?;
    Ok(Reduced { tests: search.judge.tests(), is_minimal: !search.judge.is_late(), best: search.best.candidate })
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
        && let Some(fresh) = search.best.candidate.reread()
    {
        (search.best.cost, search.best.candidate) = (cost(&fresh.draft), fresh);
    }
    Ok(())
}
