//! Where the accesses of the running warp come into the memory model.

use std::ops::Range;

use warpsmith_launch::Threads;

use super::Order;
use super::history::Stored;
use super::plane::{Bytes, PAGE, bytes_in, differences, pages_of};
use super::races::Watched;
use super::record::{Agent, Cutter, Piece, Record, cut_load};
use super::report::Conflict;
use super::sync::Word;
use crate::device::{Object, Spot};
use crate::{Access, AsyncCopy, Lanes, Machine, Mask, Ordering, Proxy, Space};

const WORD_SIZE: u64 = 4;
/// Of the number of a word at any generic address.
const WORD_NUMBER_BITS: u32 = 45;

/// The kinds of store that the model tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Store {
    Plain,
    /// The second half of a read-modify-write.
    Modify,
    /// That of an asynchronous copy, as it is issued.
    Pending,
}

/// Tells the store of one asynchronous copy from the others of its thread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket(u32);

/// The lanes of one load that race, as they are found.
struct RacyLanes {
    first_thread: u32,
    found: Vec<(usize, Range<usize>, Conflict)>,
}

impl RacyLanes {
    fn check(&mut self, order: &mut Order, object: &mut Watched<'_>, load: &Piece) {
        order.check_load(object, load, &mut |thread, bytes, conflict| {
            self.found.push(((thread - self.first_thread) as usize, bytes, conflict));
        });
    }
}

impl Order {
    /// One thread replaces the `old` bytes at `offset`. Says whether that changes any.
    #[inline]
    fn store_range(
        &mut self,
        object: &mut Watched<'_>,
        record: Record,
        offset: usize,
        [old, new]: [&[u8]; 2],
        kind: Store,
    ) -> bool {
        let mut changes = false;
        for (page, within) in pages_of(offset..offset + old.len()) {
            let part = page * PAGE + within.start - offset..page * PAGE + within.end - offset;
            let changed = differences(&old[part.clone()], &new[part]) << within.start;
            changes |= changed != 0;
            self.store(object, &Piece { page, bytes: bytes_in(within), record }, changed, kind == Store::Modify);
        }
        changes
    }
}

impl Machine<'_> {
    /// Whether the model hears of loads in this object.
    #[inline(always)]
    pub(crate) fn watches_loads(&self, space: Space, object: &Object) -> bool {
        !object.history.is_input() && self.order.finds_races && matches!(space, Space::Global | Space::Shared)
    }

    pub(super) fn words(&self, spot: &Spot) -> impl Iterator<Item = Word> + use<> {
        let mut is_shared = spot.space == Space::Shared;
        let mut start = spot.generic;
        let mut owner = 0;
        if is_shared && self.clusters.have_peers() {
            // Several blocks reach it, so it needs a number that is its own throughout the grid.
            let (rank, at_home) = self.home(start);
            owner = u64::from(self.cluster.number * self.clusters.size + rank + 1) << WORD_NUMBER_BITS;
            (is_shared, start) = (false, at_home);
        }
        let numbers = start / WORD_SIZE..(start + spot.size as u64).div_ceil(WORD_SIZE);
        numbers.map(move |number| Word { number: owner | number, is_shared })
    }

    pub(super) fn record(&self, access: &Access, lane: usize, size: usize) -> Record {
        let (agent, time) = match self.order.acting {
            Some(operation) => (Agent::Operation(operation.unit), operation.end),
            None => (Agent::Thread(Proxy::Generic), self.order.clocks.graph.now()),
        };
        Record {
            threads: Threads::one(self.thread(lane)),
            site: access.site,
            time,
            order: self.order.stores,
            ordering: access.ordering,
            agent,
            size: u8::try_from(size).unwrap_or(u8::MAX),
            observed: false,
        }
    }

    fn load_record(&self, access: &Access, space: Space, lane: usize, size: usize) -> Record {
        let mut record = self.record(access, lane, size);
        if space == Space::Global && access.proxy == Proxy::ReadOnly {
            record.agent = Agent::Thread(Proxy::ReadOnly);
        } else if access.ordering.is_weak() && self.order.replay.is_guess(access.site) {
            record.ordering = Ordering::VOLATILE;
        }
        record
    }

    /// Runs `action` on the history of an object, and pays for the memory and the time that it takes.
    #[inline]
    pub(super) fn watch(
        &mut self,
        space: Space,
        index: usize,
        action: impl FnOnce(&mut Order, &mut Watched<'_>, &mut [u8]),
    ) {
        let Object { history, base, cells, .. } = &mut self.memory.objects_mut(space)[index];
        let before = history.footprint();
        let base = if space == Space::Shared { self.clusters.at_home(*base) } else { *base };
        action(&mut self.order, &mut Watched { history, base, is_shared: space == Space::Shared }, &mut cells.bytes);
        self.memory.shadow += (history.footprint() - before) as u64;
        let steps = self.order.take_search_steps();
        self.spend(steps);
        self.slice.note_access();
        if self.order.must_restart {
            self.slice.interrupt();
        }
        self.check_footprint();
    }

    fn racy_lanes(&self) -> RacyLanes {
        RacyLanes { first_thread: self.thread(0), found: Vec::new() }
    }

    /// `start_of` gives the offset at which the access of a lane starts.
    fn note_racy(&mut self, access: &Access, racy: RacyLanes, start_of: impl Fn(usize) -> usize) -> Mask {
        let mut lanes = Mask::NONE;
        for (lane, bytes, conflict) in racy.found {
            let start = start_of(lane);
            self.order.note_racy(lane, bytes.start - start..bytes.end - start, conflict, !lanes.has(lane));
            lanes.set(lane, true);
        }
        if !lanes.is_empty() {
            self.order.racy_sites.insert(access.site);
        }
        lanes
    }

    /// A weak load by the lanes of `mask`, at these offsets in one object, all within `extent`. Returns the lanes that
    /// race.
    #[inline(never)]
    pub(crate) fn watch_loads(
        &mut self,
        access: &Access,
        (space, index): (Space, usize),
        mask: Mask,
        offsets: &Lanes<u32>,
        extent: &Range<usize>,
    ) -> Mask {
        let record = self.load_record(access, space, 0, access.size as usize);
        let mut racy = self.racy_lanes();
        self.watch(space, index, |order, object, _| {
            if order.may_race(object.history, &record) {
                cut_load(record, mask, offsets, &mut |piece| racy.check(order, object, piece));
            }
            order.log(object).push_warp(record, mask, offsets, extent);
        });
        self.note_racy(access, racy, |lane| offsets[lane] as usize)
    }

    /// A weak store by `lanes`, in that order. `write` stores one lane into the object's bytes, and gives a bit for
    /// each byte that it changed.
    #[inline(always)]
    pub(crate) fn watch_stores(
        &mut self,
        access: &Access,
        (space, index): (Space, usize),
        mask: Mask,
        offsets: &Lanes<u32>,
        mut write: impl FnMut(&mut [u8], usize) -> u8,
    ) {
        let mut cutter = Cutter::new(self.record(access, 0, access.size as usize), mask, offsets);
        let lanes = self.plan.lanes(mask);
        let mut changes = false;
        self.watch(space, index, |order, object, bytes| {
            let mut emit = |piece: &Piece, changed: Bytes| {
                changes |= changed != 0;
                order.store(object, piece, changed, false);
            };
            lanes.for_each(|lane| cutter.add(lane, offsets[lane] as usize, write(bytes, lane), &mut emit));
            cutter.finish(&mut emit);
        });
        self.memory.version += u64::from(changes);
    }

    fn is_watched(&self, spot: &Spot) -> bool {
        spot.space != Space::Local && self.watches_loads(spot.space, &self.memory.objects(spot.space)[spot.index])
    }

    /// Whether the load of one lane races. It is not remembered yet.
    pub(crate) fn check_load(&mut self, access: &Access, lane: usize, spot: &Spot) -> bool {
        if !self.is_watched(spot) {
            return false;
        }
        let record = self.load_record(access, spot.space, lane, spot.size);
        if !self.order.may_race(&self.memory.objects(spot.space)[spot.index].history, &record) {
            return false;
        }
        let mut racy = self.racy_lanes();
        self.watch(spot.space, spot.index, |order, object, _| {
            record.pieces(spot.bytes()).for_each(|piece| racy.check(order, object, &piece));
        });
        self.note_racy(access, racy, |_| spot.offset).has(lane)
    }

    /// Remembers the load of one lane, for the stores to come.
    pub(crate) fn log_load(&mut self, access: &Access, lane: usize, spot: &Spot) {
        if self.is_watched(spot) {
            let record = self.load_record(access, spot.space, lane, spot.size);
            self.watch(spot.space, spot.index, |order, object, _| {
                record.pieces(spot.bytes()).for_each(|piece| match record.agent {
                    // A plane for each thread would be too much for global memory, which every block reads.
                    Agent::Operation(_) if object.is_shared => object.history.note_operation_load(&piece),
                    _ => order.log(object).push_piece(&piece),
                });
            });
        }
    }

    /// Checks and remembers the loads of the acting operation from these `ranges` of the shared object at `spot`. Says
    /// whether any races.
    pub(crate) fn watch_operation_loads(
        &mut self,
        access: &Access,
        lane: usize,
        spot: &Spot,
        ranges: impl Iterator<Item = Range<usize>>,
    ) -> bool {
        if !self.is_watched(spot) {
            return false;
        }
        let record = self.record(access, lane, spot.size);
        let mut pieces: Vec<Piece> = Vec::new();
        for (page, within) in ranges.flat_map(pages_of) {
            // A matrix with no swizzle goes to and fro between a few pages.
            match pieces.iter_mut().rev().take(4).find(|piece| piece.page == page) {
                Some(piece) => piece.bytes |= bytes_in(within),
                None => pieces.push(Piece { page, bytes: bytes_in(within), record }),
            }
        }
        let mut races = false;
        self.watch(spot.space, spot.index, |order, object, _| {
            for piece in &pieces {
                order.check_load(object, piece, &mut |_, _, _| races = true);
                object.history.note_operation_load(piece);
            }
        });
        races
    }

    /// Call before the compare-and-swap of one lane.
    pub(crate) fn note_swap(&mut self, access: &Access, lane: usize, spot: &Spot) {
        if self.is_watched(spot) {
            let record = self.record(access, lane, spot.size);
            self.watch(spot.space, spot.index, |order, object, _| {
                record.pieces(spot.bytes()).for_each(|piece| order.note_guesses(object, &piece));
            });
        }
    }

    /// What a load does to happens-before.
    pub(crate) fn observe(&mut self, access: &Access, lane: usize, spot: &Spot) {
        if !access.ordering.is_weak() && matches!(spot.space, Space::Global | Space::Shared) {
            self.order.note_strong(access);
            let thread = self.thread(lane);
            self.words(spot).for_each(|word| self.order.clocks.observe(thread, word, access.ordering));
        }
    }

    /// Call before one lane stores `new` outside its stack.
    pub(crate) fn watch_store(&mut self, access: &Access, lane: usize, spot: &Spot, new: &[u8], kind: Store) {
        let mut record = self.record(access, lane, spot.size);
        if kind == Store::Pending {
            record.agent = Agent::Pending;
        }
        let mut changes = false;
        self.watch(spot.space, spot.index, |order, object, old| {
            object.history.has_operation_stores |= order.acting.is_some();
            object.history.pending += u32::from(kind == Store::Pending);
            changes = order.store_range(object, record, spot.offset, [&old[spot.bytes()], new], kind);
        });
        self.memory.version += u64::from(changes);
        if !access.ordering.is_weak() {
            self.order.note_strong(access);
            // A store to part of a word must not end the sequence of the rest.
            let continues = kind == Store::Modify || (spot.size as u64) < WORD_SIZE;
            self.words(spot)
                .for_each(|word| self.order.clocks.publish(record.thread(), word, record.ordering, continues));
        }
    }

    /// Issues the stores of a `cp.async` of `bytes` to these `offsets` in a shared object.
    pub(crate) fn watch_copies(
        &mut self,
        access: &Access,
        index: usize,
        mask: Mask,
        offsets: &Lanes<u32>,
        bytes: &Lanes<[u8; AsyncCopy::WIDEST]>,
    ) {
        let size = access.size as usize;
        let first = Record { agent: Agent::Pending, ..self.record(access, 0, size) };
        let lanes = self.plan.lanes(mask);
        let mut changes = false;
        self.watch(Space::Shared, index, |order, object, held| {
            object.history.pending += mask.count();
            for lane in lanes {
                let record = Record { threads: Threads::one(first.thread() + lane as u32), ..first };
                let offset = offsets[lane] as usize;
                let (old, new) = (&mut held[offset..][..size], &bytes[lane][..size]);
                changes |= order.store_range(object, record, offset, [old, new], Store::Pending);
                old.copy_from_slice(new);
            }
        });
        self.memory.version += u64::from(changes);
    }

    /// That of the asynchronous copies of the running instruction.
    pub(crate) fn ticket(&self) -> Ticket {
        Ticket(self.order.stores)
    }

    /// Makes the bytes of an asynchronous copy at `target` depend on the last race of `lane`, which is of its source.
    pub(crate) fn spoil_copy(&mut self, lane: usize, target: &Spot) {
        if let Some((conflict, _)) = self.order.latest[lane] {
            self.spoil(target, conflict.second);
        }
    }

    fn spoil(&mut self, target: &Spot, rival: Record) {
        self.watch(target.space, target.index, |_, object, _| {
            for piece in rival.pieces(target.bytes()) {
                object.history.rivals.set(piece.page, piece.bytes, rival, |other| *other == rival);
            }
        });
    }

    /// The copy may have read its source at any time until now, so a store there since its issue spoils it.
    pub(crate) fn finish_copy_source(
        &mut self,
        access: &Access,
        lane: usize,
        ticket: Ticket,
        [source, target]: [&Spot; 2],
    ) {
        let history = &self.memory.objects(source.space)[source.index].history;
        let mut pieces = self.record(access, lane, source.size).pieces(source.bytes());
        let since = pieces.find_map(|Piece { page, bytes, .. }| {
            let mut stores = history.stores.get(page, bytes & history.changed(page));
            stores.find(|(_, store)| store.order > ticket.0).map(|(bytes, store)| store.narrowed(page, bytes))
        });
        if let Some(store) = since {
            self.spoil(target, store);
        } else if self.check_load(access, lane, source) {
            self.spoil_copy(lane, target);
        }
        self.log_load(access, lane, source);
    }

    /// From now on, the store of an asynchronous copy counts as one that the thread has just made itself.
    pub(crate) fn finish_copy_target(&mut self, access: &Access, lane: usize, ticket: Ticket, target: &Spot) {
        let finished = Record { order: ticket.0, ..self.record(access, lane, target.size) };
        self.slice.note_access();
        let history = &mut self.memory.objects_mut(target.space)[target.index].history;
        history.pending -= 1;
        history.stored = Stored::ByBlock(self.order.clocks.block_start(), finished.time);
        let is_own = |store: &&mut Record| {
            store.agent == Agent::Pending && store.threads == finished.threads && store.order == ticket.0
        };
        for Piece { page, bytes, .. } in finished.pieces(target.bytes()) {
            history.stores.values_mut(page, bytes).filter(is_own).for_each(|store| *store = finished);
        }
    }
}
