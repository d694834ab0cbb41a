//! Finds data races (ISA 8.7.1): two accesses to one byte, one of them a store, that are neither ordered by
//! happens-before nor morally strong.
//!
//! It departs from the ISA where real code has races that do no harm:
//!
//! - A store that leaves a byte as it was races with nothing that came before it, and with no load.
//! - A weak load whose word the same warp then gives to a compare-and-swap is only a first guess, and counts as strong.
//! - An access that is in order with the last store is not held against earlier ones, which it can no longer see.
//! - A strong access to a word does not race with a narrower one. That is how an atomic byte is compiled.

use std::ops::Range;

use super::Order;
use super::history::{History, Stored};
use super::plane::{Bytes, PAGE};
use super::record::{Agent, Piece, Record, by_thread, first_offset};
use super::replay::LoadKey;
use super::report::Conflict;
use super::sync::Clocks;
use crate::device::is_tensor_memory;
use crate::pending::STRONG_UNIT;
use crate::{LANES, Ordering, Proxy, Scope};

const WORD_SIZE: u8 = 4;

/// An object, as the detector sees it.
pub(crate) struct Watched<'a> {
    pub(crate) history: &'a mut History,
    /// Its generic address.
    pub(crate) base: u64,
    pub(crate) is_shared: bool,
}

/// Takes each race of a load: the thread, its bytes that race, and the two accesses.
pub(crate) type Found<'a> = dyn FnMut(u32, Range<usize>, Conflict) + 'a;

pub(super) fn is_in_scope(ordering: Ordering, distance: Scope) -> bool {
    !ordering.is_weak() && ordering.scope >= distance
}

fn is_word_round(wide: &Record, narrow: &Record) -> bool {
    !wide.ordering.is_weak() && wide.size == WORD_SIZE && narrow.size < WORD_SIZE
}

/// Whether program order and synchronisation apply between the two at all.
#[inline]
fn can_be_ordered(past: &Record, now: &Record) -> bool {
    past.agent == Agent::Thread(Proxy::Generic) && now.agent != Agent::Thread(Proxy::ReadOnly)
}

impl Order {
    /// The narrowest scope of the running block that holds `thread`.
    fn distance(&self, thread: u32) -> Scope {
        let block = |thread| thread / self.block_threads;
        if self.clocks.is_in_block(thread) {
            Scope::Block
        } else if self.clusters.have_peers()
            && self.clusters.joins(self.grid, block(thread), block(self.clocks.block_start()))
        {
            Scope::Cluster
        } else {
            Scope::Gpu
        }
    }

    /// Whether only the running block can reach it. What lies before its barrier then races with nothing to come.
    pub(super) fn is_private(&self, object: &Watched<'_>) -> bool {
        object.is_shared && !self.clusters.have_peers()
    }

    /// Whether program order or a barrier puts all of `past` before `now`. A record's threads are of one block.
    #[inline(always)]
    pub(super) fn is_plainly_before(&self, page: usize, bytes: Bytes, past: &Record, now: &Record) -> bool {
        if let Agent::Operation(unit) = past.agent {
            let is_next =
                past.threads == now.threads && matches!(now.agent, Agent::Operation(it) if it.follows(unit, true));
            return past.ordering.is_weak() && (is_next || self.clocks.is_known_to_have_ended(past.time));
        }
        let is_behind_barrier = || {
            self.clocks.has_passed_barrier(past.time)
                && self.clocks.is_in_block(past.threads.at(first_offset(page, bytes)))
        };
        can_be_ordered(past, now) && (past.threads == now.threads || is_behind_barrier())
    }

    /// Whether two accesses, each by one thread, would race were one of them a store.
    fn conflict(&mut self, past: &Record, now: &Record) -> bool {
        if let Agent::Operation(unit) = past.agent {
            let is_same = now.agent == past.agent && now.time == past.time;
            let are_atomic = !past.ordering.is_weak()
                && past.ordering.scope.min(now.ordering.scope) >= self.distance(past.thread())
                && !now.ordering.is_weak();
            self.order_dependent |= are_atomic;
            let is_same_thread = past.thread() == now.thread();
            let is_pipelined = matches!(now.agent, Agent::Operation(next) if next.follows(unit, is_same_thread))
                && self.clocks.is_after(past.thread(), past.time, now.thread());
            return !(is_same || are_atomic || is_pipelined || self.clocks.has_ended(past.time, now.thread()));
        }
        if !can_be_ordered(past, now) {
            return past.agent != Agent::Mbarrier;
        }
        if past.thread() == now.thread() || is_word_round(past, now) || is_word_round(now, past) {
            self.order_dependent |=
                past.thread() != now.thread() && !past.ordering.is_weak() && !now.ordering.is_weak();
            return false;
        }
        let distance = self.distance(past.thread());
        let is_morally_strong = is_in_scope(past.ordering, distance) && is_in_scope(now.ordering, distance);
        if is_morally_strong || past.observed && now.ordering.is_weak() {
            self.order_dependent = true;
            return false;
        }
        let is_ordered = self.clocks.comes_before(past.thread(), past.time, now.thread());
        // A lock orders its holders, but the schedule picks that order.
        self.order_dependent |= is_ordered && self.clocks.has_acquired();
        !is_ordered
    }

    /// Calls `found` with each set of `bytes` at which `past` conflicts with `piece`, and with the two accesses there.
    #[inline(always)]
    pub(super) fn conflicts(
        &mut self,
        bytes: Bytes,
        past: &Record,
        piece: &Piece,
        mut found: impl FnMut(&mut Self, Bytes, Record, Record),
    ) {
        if !self.is_plainly_before(piece.page, bytes, past, &piece.record) {
            self.conflicts_by_thread(bytes, past, piece, &mut found);
        }
    }

    #[inline(never)]
    fn conflicts_by_thread(
        &mut self,
        bytes: Bytes,
        past: &Record,
        piece: &Piece,
        found: &mut dyn FnMut(&mut Self, Bytes, Record, Record),
    ) {
        for bytes in by_thread(bytes, past, &piece.record) {
            let past = past.narrowed(piece.page, bytes);
            let now = piece.record.narrowed(piece.page, bytes);
            if self.conflict(&past, &now) {
                found(self, bytes, past, now);
            }
        }
    }

    /// Whether any load with this record can race. If not, it need only be [logged](Self::log).
    #[inline]
    pub(crate) fn may_race(&self, history: &History, load: &Record) -> bool {
        let is_settled = match history.stored {
            Stored::Never => true,
            Stored::ByBlock(block, time) => {
                block == self.clocks.block_start()
                    && self.clocks.has_passed_barrier(time)
                    && load.agent == Agent::Thread(Proxy::Generic)
            }
            Stored::ByBlocks => false,
        };
        !is_settled
            || history.pending != 0
            || history.has_operation_stores
            || !history.rivals.is_unused()
            || self.is_replaying
    }

    /// Reports the races of a load: with the last store, with a store to come, and among the stores that it reads.
    pub(crate) fn check_load(&mut self, object: &mut Watched<'_>, load: &Piece, found: &mut Found<'_>) {
        let Piece { page, bytes, ref record } = *load;
        let history = &*object.history;
        let mut report = |bytes: Bytes, first: Record, second: Record, both_store: bool| {
            let start = first_offset(page, bytes);
            let end = (page + 1) * PAGE - bytes.leading_zeros() as usize;
            let conflict = Conflict { first, second, both_store, generic: object.base + start as u64 };
            found(record.threads.at(start), start..end, conflict);
        };
        for (bytes, store) in history.stores.get(page, bytes) {
            if store.agent == Agent::Mbarrier {
                by_thread(bytes, store, record)
                    .for_each(|bytes| report(bytes, record.narrowed(page, bytes), *store, false));
            }
            self.conflicts(bytes, store, load, |order, bytes, store, load| {
                let racy = match bytes & history.changed(page) {
                    0 => order.racy_echoes(object, &Piece { page, bytes, record: load }),
                    changed => changed,
                };
                if racy != 0 {
                    report(racy, load, store, false);
                }
            });
            if let (Agent::Operation(unit), Agent::Thread(_)) = (record.agent, store.agent)
                && (record.ordering.is_weak() || store.ordering.is_weak() && usize::from(record.size) == STRONG_UNIT)
                && !(object.is_shared && is_tensor_memory(object.base))
            {
                for bytes in by_thread(bytes & history.changed(page), store, record) {
                    let store = store.narrowed(page, bytes);
                    let is_fenced =
                        if object.is_shared { Clocks::is_fenced_in_shared } else { Clocks::is_fenced_in_global };
                    if !is_fenced(&mut self.clocks, &store) {
                        report(bytes, Record { agent: Agent::Unfenced(unit), ..*record }, store, false);
                    }
                }
            }
            for (bytes, rival) in history.rivals.get(page, bytes) {
                by_thread(bytes, store, record)
                    .for_each(|bytes| report(bytes, store.narrowed(page, bytes), *rival, true));
            }
        }
        if self.is_replaying && !self.replay.is_guess(record.site) {
            let key = self.key(object.base, page, &record.narrowed(page, bytes));
            for later in self.replay.overtaken(&key) {
                let own = by_thread(later.bytes & bytes, record, record);
                for bytes in own.filter(|&bytes| record.narrowed(page, bytes).thread() == later.thread) {
                    report(bytes, record.narrowed(page, bytes), later.store, false);
                }
            }
        }
        if !record.ordering.is_weak() {
            let stores = object.history.stores.values_mut(page, bytes);
            stores.filter(|store| !store.ordering.is_weak()).for_each(|store| store.observed = true);
        }
    }

    /// The bytes at which one thread's `load` conflicts with each of several stores that left the same new value.
    fn racy_echoes(&mut self, object: &Watched<'_>, load: &Piece) -> Bytes {
        let (spill, page) = (&object.history.spill, load.page);
        let mut racy = load.bytes & spill.echoed(page);
        if racy == 0 || spill.is_own_echo(page, racy, load.record.threads) {
            return 0;
        }
        if !self.replay.needs_all_stores.has(object.base) {
            self.replay.needs_all_stores.add(object.base);
            self.must_restart = true;
        }
        let mut stores = spill.echoes(page, racy);
        while racy != 0
            && let Some((bytes, store)) = stores.next()
        {
            let mut unordered = 0;
            self.conflicts(bytes, store, load, |_, bytes, _, _| unordered |= bytes);
            racy &= !bytes | unordered;
            self.clocks.graph.visited += 1;
        }
        racy
    }

    pub(super) fn key(&self, base: u64, page: usize, load: &Record) -> LoadKey {
        let thread = load.thread();
        let warp = thread - thread % self.block_threads % LANES as u32;
        LoadKey { warp, site: load.site, time: load.time, page_address: base + (page * PAGE) as u64 }
    }

    /// Checks and remembers a store, which changes the bytes `changed`.
    pub(crate) fn store(&mut self, object: &mut Watched<'_>, store: &Piece, changed: Bytes, modifies: bool) {
        let Piece { page, mut bytes, record } = *store;
        if object.history.is_input {
            self.replay.false_inputs.add(object.base);
            self.must_restart = true;
        } else if self.finds_races {
            if changed != 0 {
                self.overtake_loads(object, store, changed);
            }
            bytes &= !self.check_store(object, store, changed, modifies);
        }
        let block = self.clocks.block_start();
        object.history.stored = match object.history.stored {
            Stored::ByBlock(other, _) if other != block => Stored::ByBlocks,
            Stored::ByBlocks => Stored::ByBlocks,
            _ => Stored::ByBlock(block, record.time),
        };
        object
            .history
            .stores
            .set(page, bytes, record, |other| record.agent != Agent::Pending && other.is_like(&record));
    }

    /// Call before `store` is remembered. It has left the bytes `same` as they were, and not by repeating its own store.
    fn note_echoes(&mut self, object: &mut Watched<'_>, store: &Piece, changed: Bytes, same: Bytes) {
        let page = store.page;
        let is_private = self.is_private(object);
        let keeps_all = self.replay.needs_all_stores.has(object.base);
        let echoed = object.history.spill.echoed(page);
        let same = same & (echoed | object.history.changed(page));
        let History { stores, spill, .. } = &mut *object.history;
        let mut ended = changed;
        for (bytes, &record) in stores.get(page, same) {
            if record.agent == Agent::Pending || is_private && self.clocks.has_passed_barrier(record.time) {
                ended |= bytes;
            } else {
                spill.add_echo(&Piece { page, bytes, record }, keeps_all);
            }
        }
        if ended & echoed != 0 {
            spill.end_echoes(page, ended);
        }
    }

    /// Updates which bytes are changed and which are up to a race. Returns those that must keep their last store, since
    /// it is a party to that race.
    fn check_store(&mut self, object: &mut Watched<'_>, store: &Piece, changed: Bytes, modifies: bool) -> Bytes {
        let Piece { page, bytes, ref record } = *store;
        let mut unordered = 0;
        // A thread that repeats its own store has not made it any safer to load.
        let mut repeated = 0;
        let History { stores, rivals, .. } = &mut *object.history;
        for (bytes, past) in stores.get(page, bytes) {
            self.conflicts(bytes, past, store, |_, bytes, past, _| {
                unordered |= bytes;
                rivals.set(page, bytes & changed, past, |other| *other == past);
            });
            if bytes & !changed != 0 && !self.clocks.has_passed_barrier(past.time) {
                let is_own =
                    |&bytes: &Bytes| past.narrowed(page, bytes).threads == record.narrowed(page, bytes).threads;
                repeated |= if past.threads == record.threads {
                    bytes
                } else {
                    by_thread(bytes, past, record).filter(is_own).sum()
                };
            }
        }
        let mut contested = 0;
        if !rivals.is_unused() {
            // A store that comes after both parties, and does not build on their value, settles it.
            let mut settled = if modifies { 0 } else { bytes & !unordered };
            for (bytes, rival) in rivals.get(page, settled) {
                // A copy that was pending then need not be so now.
                let rival = Record { agent: Agent::Thread(Proxy::Generic), ..*rival };
                self.conflicts(bytes, &rival, store, |_, bytes, _, _| settled &= !bytes);
            }
            rivals.clear(page, settled);
            contested = rivals.get(page, bytes).map(|(bytes, _)| bytes).sum();
        }
        let repeated = repeated & object.history.changed(page);
        self.note_echoes(object, store, changed, bytes & !changed & !repeated);
        object.history.set_changed(page, bytes, changed | repeated);
        contested & !changed
    }
}
