//! Remembers loads, and finds those that a later store races with.

use super::Order;
use super::history::{History, Stored};
use super::log::Log;
use super::plane::Bytes;
use super::races::{Watched, is_in_scope};
use super::record::{Agent, Piece, Record, by_thread, first_offset};
use super::replay::Overtaken;
use super::spill::Loads;
use crate::{Proxy, Scope};

/// A log of so many loads is emptied: into the planes, or, if the object has had no store, for good.
const LOG_LENGTH: usize = 1 << 11;

impl Order {
    /// The log of `object`, with room for another load.
    #[inline]
    pub(super) fn log<'a>(&mut self, object: &'a mut Watched<'_>) -> &'a mut Log {
        if object.history.log.len() >= LOG_LENGTH {
            object.history.is_input = object.history.stored == Stored::Never
                && !object.is_shared
                && !self.replay.false_inputs.has(object.base);
            self.flush_log(object);
        }
        &mut object.history.log
    }

    #[inline(never)]
    fn flush_log(&mut self, object: &mut Watched<'_>) {
        let is_private = self.is_private(object);
        let keeps_all = self.replay.needs_all_loads.has(object.base);
        let History { log, loads: [latest, older], spill, is_input, .. } = &mut *object.history;
        let mut spill_load = |load: Piece| {
            let thread = load.record.threads.at(first_offset(load.page, load.bytes));
            spill.add_load(&load, thread - thread % self.block_threads, keeps_all);
        };
        let is_done = |load: &Record| *is_input || is_private && self.clocks.has_passed_barrier(load.time);
        log.drain(keeps_all, is_done, |piece, stands_for_more| {
            let Piece { page, bytes, ref record } = *piece;
            if stands_for_more {
                spill_load(*piece);
            }
            for (bytes, past) in latest.get(page, bytes) {
                let kept = self.not_superseded(page, bytes, past, record);
                for (bytes, oldest) in older.get(page, kept) {
                    let bytes = self.not_superseded(page, bytes, oldest, record);
                    if bytes != 0 {
                        spill_load(Piece { page, bytes, record: *oldest });
                    }
                }
                older.set(page, kept, *past, |other| other.is_like(past));
            }
            latest.set(page, bytes, *record, |other| other.is_like(record));
        });
    }

    /// The `bytes` at which a store could race with the load `past` and not with the later load `next`.
    fn not_superseded(&self, page: usize, bytes: Bytes, past: &Record, next: &Record) -> Bytes {
        let is_less_safe = past.agent != next.agent && past.agent == Agent::Thread(Proxy::ReadOnly)
            || !next.ordering.is_weak() && (past.ordering.is_weak() || past.ordering.scope < next.ordering.scope);
        if is_less_safe {
            return bytes;
        }
        if past.threads == next.threads {
            return 0;
        }
        let thread = |record: &Record, bytes: Bytes| record.threads.at(first_offset(page, bytes));
        let is_behind_barrier = self.clocks.has_passed_barrier(past.time)
            && !self.clocks.has_passed_barrier(next.time)
            && [past, next].iter().all(|record| self.clocks.is_in_block(thread(record, bytes)));
        if is_behind_barrier {
            return 0;
        }
        by_thread(bytes, past, next).filter(|&bytes| thread(past, bytes) != thread(next, bytes)).sum()
    }

    #[inline]
    fn flush_log_at(&mut self, object: &mut Watched<'_>, page: usize) {
        if object.history.log.may_touch(page) {
            self.flush_log(object);
        }
    }

    /// Before a compare-and-swap: the weak loads of its bytes by the same warp were guesses.
    pub(crate) fn note_guesses(&mut self, object: &mut Watched<'_>, swap: &Piece) {
        self.flush_log_at(object, swap.page);
        let warp = self.key(0, 0, &swap.record).warp;
        for (bytes, load) in object.history.loads.iter().flat_map(|loads| loads.get(swap.page, swap.bytes)) {
            let is_guess = load.ordering.is_weak()
                && load.agent == Agent::Thread(Proxy::Generic)
                && self.key(0, 0, &load.narrowed(swap.page, bytes)).warp == warp;
            if is_guess && self.replay.guesses.insert(load.site) {
                self.must_restart |= self.racy_sites.contains(&load.site);
            }
        }
    }

    /// Notes the loads that race with `store`. They have already given their values, so the run must repeat.
    pub(super) fn overtake_loads(&mut self, object: &mut Watched<'_>, store: &Piece, changed: Bytes) {
        self.flush_log_at(object, store.page);
        let base = object.base;
        let History { loads, operation_loads, spill, .. } = &mut *object.history;
        for plane in loads.iter().chain(operation_loads.iter().map(|(_, plane)| plane)) {
            for (bytes, load) in plane.get(store.page, changed) {
                if !self.is_plainly_before(store.page, bytes, load, &store.record) {
                    self.overtake(base, bytes, load, store, changed);
                }
            }
        }
        if self.is_replaying || self.replay.has_lost_races() {
            return;
        }
        spill.check_loads(store.page, changed, |loads| {
            if self.clears(loads, &store.record) {
                return;
            }
            if !self.replay.needs_all_loads.has(base) {
                self.replay.needs_all_loads.add(base);
                self.must_restart = true;
            }
            self.clocks.graph.visited += loads.kept.len() as u64;
            loads.kept.retain(|&(_, bytes, _), load| {
                let unordered = self.overtake(base, bytes & store.bytes, load, store, changed);
                // A later store that races with the load then races with this one too.
                let is_passed_on = unordered == 0 && store.record.ordering.is_weak();
                bytes & !store.bytes != 0 || !is_passed_on && unordered & changed == 0
            });
        });
    }

    /// Whether the summary of `loads` shows that none races with `store`.
    fn clears(&self, loads: &Loads, store: &Record) -> bool {
        let own_time = loads.by_block.filter(|&(block, _)| block == self.clocks.block_start()).map(|(_, time)| time);
        let distance = if own_time.is_some() { Scope::Block } else { Scope::Gpu };
        own_time.is_some_and(|time| self.clocks.has_passed_barrier(time))
            || loads.scope >= distance && is_in_scope(store.ordering, distance)
    }

    /// Returns those of `bytes` at which `load` conflicts with `store`. It is overtaken at those that are `changed`.
    #[inline]
    fn overtake(&mut self, base: u64, bytes: Bytes, load: &Record, store: &Piece, changed: Bytes) -> Bytes {
        let mut unordered = 0;
        if bytes == 0 || load.ordering.is_weak() && self.replay.is_guess(load.site) {
            return unordered;
        }
        self.conflicts(bytes, load, store, |order, bytes, load, later| {
            unordered |= bytes;
            if !order.is_replaying && bytes & changed != 0 {
                let overtaken = Overtaken { thread: load.thread(), bytes: bytes & changed, store: later };
                order.replay.note_overtaken(order.key(base, store.page, &load), overtaken);
            }
        });
        unordered
    }
}
