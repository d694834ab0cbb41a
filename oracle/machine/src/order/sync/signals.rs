//! Synchronisation through an object that the machine keeps itself: an mbarrier, the barrier of a cluster, or a group of
//! asynchronous operations. Such an object holds an event, to which some threads add and which others take in.
//!
//! An asynchronous operation ends at an event of its own. Nothing comes after that until a thread waits for it.

use super::{Arrivals, BlockClocks, Clocks, Releases};
use crate::order::graph::{Event, Party};
use crate::{Mask, Semantics};

/// So many answers of [`Clocks::has_ended`] are kept.
const MOST_REMEMBERED: usize = 1 << 14;

impl Clocks {
    pub(crate) fn join(&mut self, one: Event, other: Event) -> Event {
        self.graph.join(one, other)
    }

    /// An event after `earlier`, and after what these lanes of the warp at `first` release.
    pub(crate) fn signal(&mut self, first: u32, lanes: Mask, semantics: Semantics, earlier: Event) -> Event {
        if semantics.releases() {
            return self.arrive(first, lanes, Arrivals { event: earlier, ..Arrivals::default() }).event;
        }
        lanes.lanes().fold(earlier, |event, lane| {
            let fenced = self.peek(first + lane as u32).fenced.block;
            self.graph.join(event, fenced)
        })
    }

    /// Puts these lanes after `event`: at once if they acquire, and else from their next fence on.
    pub(crate) fn receive(&mut self, first: u32, lanes: Mask, semantics: Semantics, event: Event) {
        // Neighbours that were at one event stay so, and then share their searches.
        let mut previous = None;
        for thread in lanes.lanes().map(|lane| first + lane as u32) {
            let clock = self.peek(thread);
            if semantics.acquires() {
                let known = previous.filter(|&(before, _)| before == clock.latest);
                let after = known.map_or_else(|| self.graph.join(clock.latest, event), |(_, after)| after);
                previous = Some((clock.latest, after));
                self.clock(thread).latest = after;
            } else {
                let observed = self.join_releases(clock.observed, Releases { block: event, ..Releases::default() });
                self.clock(thread).observed = observed;
            }
        }
    }

    /// The end of an operation that these lanes issue now.
    pub(crate) fn issue(&mut self, first: u32, lanes: Mask) -> Event {
        let issued = self.signal(first, lanes, Semantics::Release, 0);
        self.graph.add(Party::Operation, [issued, 0])
    }

    /// Whether what the thread `earlier` did at `time` comes before the next step of `thread`.
    pub(crate) fn is_after(&mut self, earlier: u32, time: Event, thread: u32) -> bool {
        earlier == thread || self.graph.precedes(earlier, time, self.latest(thread))
    }

    /// Whether a search has shown that `operation` ends before the next step of every thread of the running block.
    #[inline]
    pub(in crate::order) fn is_known_to_have_ended(&self, operation: Event) -> bool {
        let known = &self.block.ended_for_all;
        known[operation as usize % known.len()] == operation
    }

    /// Whether `operation` ends before the next step of `thread`.
    pub(in crate::order) fn has_ended(&mut self, operation: Event, thread: u32) -> bool {
        if !self.block.ended.contains(&(operation, thread)) {
            if !self.graph.has_ended(operation, self.latest(thread)) {
                return false;
            }
            if self.block.ended.len() >= MOST_REMEMBERED {
                self.block.ended.clear();
            }
            self.block.ended.insert((operation, thread));
        }
        if self.latest(thread) == self.block.barrier {
            let known = &mut self.block.ended_for_all;
            known[operation as usize % known.len()] = operation;
        }
        true
    }

    /// Whether each of the `operations` ends before the last step of some thread of these `blocks`.
    pub(crate) fn have_awaited<'b>(
        &mut self,
        blocks: impl Iterator<Item = &'b BlockClocks>,
        mut operations: impl Iterator<Item = Event>,
    ) -> bool {
        let last_events = blocks.flat_map(|block| block.clocks.iter().map(|clock| clock.latest).chain([block.barrier]));
        let exit = last_events.fold(0, |all, event| self.graph.join(all, event));
        operations.all(|operation| self.graph.has_ended(operation, exit))
    }
}
