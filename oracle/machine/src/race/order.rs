//! Happens-before, as a graph of synchronisation events that is searched only when two accesses conflict. Kernels that
//! use atomics as counters pay for a node each, and never for a search.
//!
//! An event's number is its time. An access has the time of the next event, and is ordered before a thread if that
//! thread's latest event leads back to one, no older than the access, in which the access's thread took part.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::Mask;

/// Event 0 is the start of the launch, and stands for "none".
pub(crate) type Event = u32;

/// Past either limit, accesses count as ordered: a missed race costs less than a false one.
const MAX_EVENTS: usize = 1 << 23;
const MAX_SEARCH: usize = 1 << 16;

#[derive(Clone, Debug)]
pub(super) enum Party {
    Nobody,
    /// The lanes of the warp that starts at this thread.
    Lanes(u32, Mask),
    Threads(Range<u32>),
}

impl Party {
    fn has(&self, thread: u32) -> bool {
        match self {
            Self::Nobody => false,
            Self::Lanes(first, mask) => {
                mask.0.checked_shr(thread.wrapping_sub(*first)).is_some_and(|bits| bits & 1 == 1)
            }
            Self::Threads(threads) => threads.contains(&thread),
        }
    }
}

#[derive(Debug)]
pub(super) struct Order {
    events: Vec<(Party, [Event; 2])>,
    seen: FxHashSet<Event>,
    pending: Vec<Event>,
}

impl Order {
    pub(super) fn new() -> Self {
        Self { events: vec![(Party::Nobody, [0; 2])], seen: FxHashSet::default(), pending: Vec::new() }
    }

    pub(super) fn now(&self) -> Event {
        self.events.len() as Event
    }

    /// An event that comes after `earlier`, and after all that `party` has done so far.
    pub(super) fn add(&mut self, party: Party, earlier: [Event; 2]) -> Event {
        if self.events.len() < MAX_EVENTS {
            self.events.push((party, earlier));
        }
        self.now() - 1
    }

    /// An event that comes after both.
    pub(super) fn join(&mut self, a: Event, b: Event) -> Event {
        let (older, newer) = (a.min(b), a.max(b));
        if older == 0 || older == newer || self.events[newer as usize].1.contains(&older) {
            return newer;
        }
        self.add(Party::Nobody, [a, b])
    }

    /// Whether what `thread` did at `time` comes before `event`.
    pub(super) fn precedes(&mut self, thread: u32, time: Event, event: Event) -> bool {
        if self.events.len() == MAX_EVENTS {
            return true;
        }
        if event < time {
            return false;
        }
        self.seen.clear();
        self.pending.clear();
        self.pending.push(event);
        while let Some(event) = self.pending.pop() {
            let (party, earlier) = &self.events[event as usize];
            if party.has(thread) || self.seen.len() > MAX_SEARCH {
                return true;
            }
            self.pending.extend(earlier.iter().filter(|&&event| event >= time && self.seen.insert(event)));
        }
        false
    }
}
