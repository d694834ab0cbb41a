//! The search for a smaller case that still fails. It knows nothing of IR or PTX: a [`Kind`] says what a case is, which
//! cases are valid, which of two is simpler, and which passes propose edits.
//!
//! - [`search`] tries a pass's edits, in the manner of delta debugging.
//! - [`tester`] sorts out the candidates that need no test, and runs the predicate on the rest.
//! - [`ladder`] orders the passes and repeats them to a fixed point.

mod ladder;
mod search;
mod tester;
#[cfg(test)]
mod tests;

pub(crate) use ladder::reduce;
pub(crate) use search::Search;

use crate::Error;

/// A kind of case. A value of it holds what all candidates are held to, which it may learn from the input.
pub(crate) trait Kind: Sized + Sync + 'static {
    /// A case as the passes change it.
    type Draft: Clone + Sync;
    /// A case as the predicate sees it.
    type Candidate: Send + Sync;
    /// Only a candidate that costs less than the best is tested. There is no endless descent, so every reduction ends.
    type Cost: Copy + Ord + Send + Sync;

    const LADDER: Ladder<Self>;

    /// The passes for this reduction.
    fn ladder(&self) -> Ladder<Self> {
        Self::LADDER
    }

    fn draft(candidate: &Self::Candidate) -> &Self::Draft;

    fn cost(candidate: &Self::Candidate) -> Self::Cost;

    /// The weightiest part of the cost, such as the number of instructions. Passes are ranked by what they take off it.
    fn size(cost: Self::Cost) -> u64;

    /// Equal for candidates that the predicate cannot tell apart.
    fn fingerprint(candidate: &Self::Candidate) -> u64;

    /// Checks that the input is fit to be reduced.
    fn admit(&mut self, input: Self::Candidate) -> Result<Self::Candidate, Error>;

    /// A case with nothing in it, which must not fail. `None` where there is no such case, or `input` is one.
    fn empty(input: &Self::Candidate) -> Option<Self::Candidate>;

    /// The candidate that an edit made, with its cost, if it is valid and costs less than `to_beat`.
    fn vet(&self, draft: Self::Draft, to_beat: Self::Cost) -> Option<(Self::Candidate, Self::Cost)>;

    /// The same case with no trace of what was removed from it. It is asked for only between passes, so that the places
    /// which a pass has found stay put while it runs.
    fn compact(candidate: &Self::Candidate) -> Option<Self::Candidate>;
}

/// The passes of a kind of case.
pub(crate) struct Ladder<K: Kind> {
    /// Those that lower the size, in the order of the first round.
    pub shrink: &'static [Pass<K>],
    /// Those that only simplify. They wait while the size still falls, since there is less to try after that.
    pub polish: &'static [Pass<K>],
    /// Those that run once at the fixed point, in this order.
    pub finish: &'static [Pass<K>],
}

/// Proposes edits of one sort.
pub(crate) struct Pass<K: Kind> {
    name: &'static str,
    run: fn(&mut Search<'_, K>) -> Outcome,
    applies: fn(&K::Draft) -> bool,
}

pub(crate) type Outcome = Result<(), Error>;

impl<K: Kind> Pass<K> {
    pub(crate) const fn new(name: &'static str, run: fn(&mut Search<'_, K>) -> Outcome) -> Self {
        Pass { name, run, applies: |_| true }
    }

    /// The pass, only for the cases that `applies` takes.
    pub(crate) const fn when(self, applies: fn(&K::Draft) -> bool) -> Self {
        Pass { name: self.name, run: self.run, applies }
    }
}
