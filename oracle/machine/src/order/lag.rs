//! Lets a strong access lag behind the latest store, where ISA 8.10.1 and 8.10.6 allow that.
//!
//! Strong accesses never race with each other, so a lost ordering between them shows only in the values that they give.
//! For each location this keeps the last few values, each with the threads that have stored or read it. An access may
//! take effect before a store unless one of those threads' accesses happens before it.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use warpsmith_launch::{AtomicAccess, Atomics, Lag, Reach};

use super::Event;
use super::sync::{Clocks, Word};
use crate::device::Spot;
use crate::{Access, Fence, Machine, Mask, Scope, Semantics, Site, Space};

/// The first so many accesses of a run are logged.
const LOG_LENGTH: usize = 1 << 17;
const VALUES_KEPT: usize = 5;
/// No access lags behind a value that more threads than this know.
const KNOWERS_KEPT: usize = 32;

/// Once the searches of happens-before for one instruction have visited so many events, none of its accesses lags.
const EVENTS_PER_SITE: u64 = 1 << 13;

/// A value that a location has held.
#[derive(Debug, Default)]
struct Version {
    value: u128,
    /// The threads that have stored or read it, each with the time of its first such access.
    knowers: Vec<(u32, Event)>,
    /// A read-modify-write stored it, so no store can come between it and the value before.
    is_update: bool,
    /// Once it is overwritten, and unless it had tags: all that was released with it.
    released: Option<Event>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ThreadState {
    accesses: u32,
    fence: Option<Reach>,
}

#[derive(Debug, Default)]
pub(crate) struct AtomicLog {
    lags: [Option<Lag>; 2],
    /// By the block whose own memory it is, the word, the offset in that, and the size.
    cell_numbers: FxHashMap<(Option<u32>, u64, u64, usize), usize>,
    /// The values of each, the latest first.
    cells: Vec<VecDeque<Version>>,
    threads: FxHashMap<u32, ThreadState>,
    visited: FxHashMap<Site, u64>,
    pub(crate) accesses: Vec<AtomicAccess>,
}

/// A strong access that is about to be made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    entry: AtomicAccess,
    word: Word,
    has_tags: bool,
    /// By how many stores it lags.
    lag: usize,
    /// What the location holds.
    pub(crate) latest: u128,
    /// What it held before those stores, if the access lags.
    pub(crate) stale: Option<u128>,
}

/// What an access does to its location.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Effect {
    Reads,
    Stores(u128),
    Updates(u128),
}

/// The number that up to 16 `bytes` spell.
pub(crate) fn value_of(bytes: &[u8]) -> u128 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u128::from(byte))
}

fn reach_of(scope: Scope) -> Option<Reach> {
    match scope {
        Scope::Thread => None,
        Scope::Block => Some(Reach::Block),
        Scope::Cluster => Some(Reach::Cluster),
        Scope::Gpu | Scope::System => Some(Reach::Device),
    }
}

/// See [`AtomicAccess::slack`] and [`AtomicAccess::bound`].
struct Room {
    slack: u8,
    bound: Option<u8>,
}

impl Room {
    /// For the next access of `thread` to a location with these `versions`.
    fn of(versions: &VecDeque<Version>, thread: u32, clocks: &mut Clocks) -> Self {
        let is_known = |Version { knowers, .. }: &Version| {
            knowers.iter().any(|&(other, _)| other == thread)
                || knowers.iter().rev().any(|&(other, time)| clocks.comes_before(other, time, thread))
        };
        let stores = versions.len() - 1;
        let bound = versions.iter().take(stores).position(is_known);
        let can_pass =
            |&lag: &usize| versions[lag].knowers.len() < KNOWERS_KEPT && versions[lag + 1].released.is_some();
        let slack = (0..bound.unwrap_or(stores)).take_while(can_pass).count();
        Self { slack: slack as u8, bound: bound.map(|bound| bound as u8) }
    }
}

impl AtomicLog {
    pub(crate) fn new(atomics: Atomics) -> Option<Box<Self>> {
        match atomics {
            Atomics::Latest => None,
            Atomics::Logged => Some(Box::default()),
            Atomics::Lagging(lags) => Some(Box::new(Self { lags, ..Self::default() })),
        }
    }

    pub(super) fn note_fence(&mut self, thread: u32, fence: Fence) {
        if let Some(scope) = fence.sequential_scope().filter(|_| self.accesses.len() < LOG_LENGTH) {
            let state = self.threads.entry(thread).or_default();
            state.fence = state.fence.max(reach_of(scope));
        }
    }

    /// The number of the location, whose latest value is now `value`.
    fn cell(&mut self, key: (Option<u32>, u64, u64, usize), value: u128) -> usize {
        let number = *self.cell_numbers.entry(key).or_insert(self.cells.len());
        self.cells.resize_with(self.cells.len().max(number + 1), VecDeque::new);
        let versions = &mut self.cells[number];
        // A weak store, or one of another size, has come between. Nothing lags behind that.
        if versions.front().is_none_or(|latest| latest.value != value) {
            *versions = [Version { value, ..Version::default() }].into();
        }
        number
    }
}

impl Machine<'_> {
    /// Call before one lane's access, and give the result to [`log_sighting`](Self::log_sighting).
    #[inline]
    pub(crate) fn sight(&mut self, access: &Access, lane: usize, spot: &Spot) -> Option<Sighting> {
        let has_room = self.order.atomics.as_ref()?.accesses.len() < LOG_LENGTH;
        let is_strong = !access.ordering.is_weak() && matches!(spot.space, Space::Global | Space::Shared);
        if has_room && is_strong && spot.size <= size_of::<u128>() {
            self.sight_strong(access, lane, spot)
        } else {
            None
        }
    }

    #[inline(never)]
    fn sight_strong(&mut self, access: &Access, lane: usize, spot: &Spot) -> Option<Sighting> {
        let thread = self.thread(lane);
        let word = self.words(spot).next()?;
        let (bytes, has_tags) = self.held_at(spot);
        let latest = value_of(bytes);
        let place = self.place(lane, access.site);
        let address = self.portable_address(spot);
        let sequential = (access.ordering.semantics == Semantics::SeqCst).then_some(access.ordering.scope);
        let clocks = &mut self.order.clocks;
        if let Some(scope) = sequential.filter(|_| clocks.orders_all_sc_fences) {
            // As the ISA maps such an access.
            clocks.fence(thread, Fence::Total(scope));
        }
        let log = self.order.atomics.as_mut()?;
        let cell = log.cell((word.is_shared.then_some(self.block), word.number, spot.generic % 4, spot.size), latest);
        let state = log.threads.entry(thread).or_default();
        let ordinal = state.accesses;
        state.accesses += 1;
        let fence = state.fence.take();
        let asked = log.lags.iter().flatten().find(|lag| (lag.thread, lag.ordinal) == (thread, ordinal));
        let versions = &log.cells[cell];
        let is_allowed = |lag: &&Lag| !has_tags && lag.stores <= Room::of(versions, thread, clocks).slack;
        let lag = asked.filter(is_allowed).map_or(0, |lag| usize::from(lag.stores));
        let entry = AtomicAccess {
            place,
            thread,
            cluster: self.cluster.number,
            ordinal,
            cell,
            address,
            changes: false,
            sequential: sequential.and_then(reach_of),
            fence,
            slack: 0,
            bound: None,
            has_lagged: lag != 0,
        };
        Some(Sighting { entry, word, has_tags, lag, latest, stale: (lag != 0).then(|| versions[lag].value) })
    }

    /// Call before the access stores anything.
    pub(crate) fn log_sighting(&mut self, sighting: Sighting, lane: usize, effect: Effect) {
        let Sighting { mut entry, word, has_tags, lag, latest, .. } = sighting;
        let first = self.thread(0);
        let clocks = &mut self.order.clocks;
        let Some(log) = &mut self.order.atomics else { return };
        let versions = &mut log.cells[entry.cell];
        let knower = (entry.thread, clocks.graph.now());
        // To move an update, or to put a store just before one, would change what that update has read.
        let most = match effect {
            Effect::Updates(value) if value != latest => 0,
            Effect::Stores(value) => u8::from(value != latest && !versions[0].is_update),
            Effect::Reads | Effect::Updates(_) => u8::MAX,
        };
        let visited = log.visited.entry(entry.place.site).or_default();
        if most != 0 && log.lags == [None; 2] && *visited < EVENTS_PER_SITE {
            let before = clocks.graph.visited;
            let Room { slack, bound } = Room::of(versions, entry.thread, clocks);
            *visited += clocks.graph.visited - before;
            entry.slack = if has_tags { 0 } else { slack.min(most) };
            entry.bound = bound;
        }
        match effect {
            Effect::Stores(value) | Effect::Updates(value) if lag == 0 && value != latest => {
                let is_update = matches!(effect, Effect::Updates(_));
                entry.changes = true;
                versions[0].released = (!has_tags).then(|| clocks.published(word));
                versions.truncate(VALUES_KEPT - 1);
                versions.push_front(Version { value, knowers: vec![knower], is_update, released: None });
            }
            Effect::Stores(_) => versions[0].learn(knower),
            Effect::Reads | Effect::Updates(_) => {
                versions[lag].learn(knower);
                // To acquire more than the access may is safe: it can only hide a race.
                if let Some(released) = versions[lag].released {
                    clocks.receive(first, Mask::only(lane), Semantics::Acquire, released);
                }
            }
        }
        log.accesses.push(entry);
    }
}

impl Version {
    fn learn(&mut self, (thread, time): (u32, Event)) {
        if self.knowers.len() < KNOWERS_KEPT && self.knowers.iter().all(|&(other, _)| other != thread) {
            self.knowers.push((thread, time));
        }
    }
}
