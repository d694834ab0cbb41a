//! Looks for a cycle that the total order of sequentially consistent operations forbids (LangRef, "Atomic Memory
//! Ordering Constraints"; ISA 8.10.2).
//!
//! As in Shasha and Snir's critical cycles, it goes by turns along a location and along a thread. Along a location it
//! goes from a store to every later access, and from a load to the first store that the load has missed. Along a thread
//! it goes from an access to a later one, if both are sequentially consistent or such a fence lies between them. The run
//! that was logged has no cycle, since each access came after the latest store. A lag turns one step round.

use std::collections::{HashSet, VecDeque};

use warpsmith_launch::Reach;

use super::{Log, Twin};

/// One search gives up after so many steps. It meets the shortest cycles first.
const MOST_STEPS: usize = 1 << 9;

/// An access of the log, and by how many stores it lags.
pub(super) type Lagging = (usize, u8);

/// How a path has come to an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Along {
    Location,
    /// From an earlier access of its thread that is not sequentially consistent, and past no fence yet.
    Thread,
    /// The same, from one that is.
    Sequence,
    /// From an earlier access of its thread, past a fence.
    Fence,
}

struct Search<'a> {
    log: &'a Log<'a>,
    twins: &'a [Option<Twin>],
    /// The access that lags, where the cycle ends.
    last: usize,
    /// The scope that holds all threads of the cycle.
    reach: Reach,
    allows_second_lag: bool,
}

/// By how many stores the access at `last` must lag to close a cycle, and which other access must lag too, if any.
/// The cycle lies within one of `scopes`.
pub(super) fn closed_by(
    log: &Log<'_>,
    twins: &[Option<Twin>],
    last: usize,
    scopes: &[Reach],
    steps_left: &mut usize,
) -> Option<(u8, Option<Lagging>)> {
    let slack = twins[last]?.slack;
    [false, true].into_iter().find_map(|allows_second_lag| {
        (1..=slack).zip(log.stores_before(last)).find_map(|(stores, missed)| {
            let search = |&reach| Search { log, twins, last, reach, allows_second_lag }.from(missed, steps_left);
            Some((stores, scopes.iter().find_map(search)?))
        })
    })
}

impl Search<'_> {
    /// `Some` if a path leads from the store `missed` to the last access, with the other lag that it needs.
    fn from(&self, missed: usize, steps_left: &mut usize) -> Option<Option<Lagging>> {
        let mut queue = VecDeque::from([(missed, Along::Location, None::<Lagging>)]);
        let mut seen = HashSet::new();
        while let Some((index, along, second)) = queue.pop_front().filter(|_| seen.len() < MOST_STEPS) {
            if !seen.insert((index, along, second.is_some())) {
                continue;
            }
            *steps_left = steps_left.checked_sub(1)?;
            let (access, links) = (&self.log.accesses[index], self.log.links[index]);
            let is_sequential = access.sequential >= Some(self.reach);
            let mut go = |next: Option<usize>, along, second| queue.extend(next.map(|next| (next, along, second)));
            if along == Along::Location {
                go(links.next_of_cell, along, second);
                let lags = index == self.last || second.is_some_and(|(lagging, _)| lagging == index);
                if !lags && access.reaches(&self.log.accesses[self.last], self.reach) {
                    go(links.next_of_thread, if is_sequential { Along::Sequence } else { Along::Thread }, second);
                }
                continue;
            }
            let along = if access.fence >= Some(self.reach) { Along::Fence } else { along };
            let is_ordered = along == Along::Fence || along == Along::Sequence && is_sequential;
            go(links.next_of_thread, along, second);
            if !is_ordered {
                continue;
            }
            if index == self.last {
                return Some(second);
            }
            go(if access.changes { links.next_of_cell } else { links.next_store }, Along::Location, second);
            if let Some(twin) = self.twins[index].filter(|_| self.allows_second_lag && second.is_none()) {
                for (stores, store) in (1..=twin.slack).zip(self.log.stores_before(index)) {
                    go(Some(store), Along::Location, Some((index, stores)));
                }
            }
        }
        None
    }
}
