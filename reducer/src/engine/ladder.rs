//! The order of the passes, and the way to the fixed point.
//!
//! Each round runs every pass, those first that last gained most for their tests. A pass gives way to the others after
//! a run of misses, since they may remove what it would go on to try. That limit grows when a whole round gains nothing,
//! so in the end each pass has tried all its edits on the result.

use std::cmp::Reverse;

use super::tester::Tester;
use super::{Kind, Outcome, Pass, Search};
use crate::{Error, Options, Predicate, Progress, Reduced};

const FIRST_MISS_LIMIT: usize = 10;
const MISS_LIMIT_FACTOR: usize = 8;
/// Up to this size, polishing need not wait.
const SMALL: u64 = 5;

/// Shrinks `start` until no pass gains any more, the time is up, or `report` gives `false`.
pub(crate) fn reduce<K: Kind>(
    kind: K,
    start: K::Candidate,
    predicate: &dyn Predicate<K::Candidate>,
    options: &Options,
    report: &mut dyn FnMut(&Progress<K::Candidate>) -> bool,
) -> Result<Reduced<K::Candidate>, Error> {
    let ladder = kind.ladder();
    let mut tester = Tester::new(kind, predicate, options)?;
    let best = tester.admit(start, options.confirmations)?;
    let mut search = Search::new(tester, best, report);
    let mut shrink: Vec<_> = ladder.shrink.iter().map(Rung::new).collect();
    let mut polish: Vec<_> = ladder.polish.iter().map(Rung::new).collect();
    search.miss_limit = FIRST_MISS_LIMIT;
    while !search.tester.is_late() && shrink.iter().chain(&polish).any(|rung| rung.done_at != Some(search.best.cost)) {
        let before = search.best.cost;
        shrink.iter_mut().try_for_each(|rung| rung.climb(&mut search))?;
        shrink.sort_by_key(|rung| Reverse(rung.gain));
        if search.size() == K::size(before) || search.size() <= SMALL {
            polish.iter_mut().try_for_each(|rung| rung.climb(&mut search))?;
        }
        if search.best.cost == before {
            search.miss_limit = search.miss_limit.saturating_mul(MISS_LIMIT_FACTOR);
        }
    }
    search.miss_limit = usize::MAX;
    ladder.finish.iter().try_for_each(|pass| run_pass(pass, &mut search))?;
    Ok(Reduced { tests: search.tester.tests(), is_minimal: !search.tester.is_late(), best: search.best.candidate })
}

/// A pass, and how it has fared.
struct Rung<K: Kind> {
    pass: &'static Pass<K>,
    /// The cost of the best case on which the pass has tried all and gained nothing.
    done_at: Option<K::Cost>,
    /// What it last took off the size, in a thousand tests.
    gain: u64,
}

impl<K: Kind> Rung<K> {
    fn new(pass: &'static Pass<K>) -> Self {
        Rung { pass, done_at: None, gain: 0 }
    }

    fn climb(&mut self, search: &mut Search<K>) -> Outcome {
        let before = search.best.cost;
        if self.done_at == Some(before) {
            return Ok(());
        }
        let earlier_tests = search.serial_tests;
        run_pass(self.pass, search)?;
        let tests = search.serial_tests - earlier_tests;
        self.done_at = (search.best.cost == before && !search.has_given_up()).then_some(before);
        self.gain = 1000 * K::size(before).saturating_sub(search.size()) / tests.max(1);
        Ok(())
    }
}

fn run_pass<K: Kind>(pass: &Pass<K>, search: &mut Search<K>) -> Outcome {
    let before = search.best.cost;
    search.pass = pass.name;
    search.misses = 0;
    if !search.tester.is_late() && (pass.applies)(search.draft()) {
        (pass.run)(search)?;
    }
    if search.best.cost != before
        && let Some(compact) = K::compact(&search.best.candidate)
    {
        search.best.cost = K::cost(&compact);
        search.best.candidate = compact;
    }
    Ok(())
}
