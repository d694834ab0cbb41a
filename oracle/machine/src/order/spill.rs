//! The accesses that a history has no room for. It has room for one store and two loads of each byte.
//!
//! Most never matter, since no store follows or a barrier comes first. So a run starts by keeping only a summary of them.
//! If an access cannot be cleared by that, the run starts again and keeps all of them for that object.

use rustc_hash::FxHashMap;
use warpsmith_launch::Threads;

use super::graph::Event;
use super::plane::Bytes;
use super::record::{Agent, Piece, Record};
use crate::{Proxy, Scope};

/// The accesses of one page in full. Those with one key are alike but for their time, so one stands for all.
pub(super) type Kept = FxHashMap<(Threads, Bytes, bool), Record>;

/// What is known of some loads of one page.
#[derive(Clone, Debug)]
pub(super) struct Loads {
    pub(super) bytes: Bytes,
    /// The first thread of the one block that made them all, and the time of the last, if a barrier can order them.
    pub(super) by_block: Option<(u32, Event)>,
    /// The narrowest. That of a weak load is the thread.
    pub(super) scope: Scope,
    pub(super) kept: Kept,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Spill {
    /// By page, and by whether they are weak. Polls must not keep a barrier from clearing the others.
    loads: FxHashMap<(usize, bool), Loads>,
    /// By page, the bytes that one store has changed and another has stored again. A load races with those stores only if
    /// none of them comes before it.
    echoes: FxHashMap<usize, (Bytes, Kept)>,
    /// The most bytes of the host's memory that this has taken.
    footprint: usize,
    kept: usize,
}

impl Spill {
    #[inline]
    pub(super) fn footprint(&self) -> usize {
        self.footprint
    }

    fn measure(&mut self) {
        // A table is half empty on average.
        let size = self.loads.capacity() * size_of::<((usize, bool), Loads)>()
            + self.echoes.capacity() * size_of::<(usize, (Bytes, Kept))>()
            + 2 * self.kept * size_of::<((Threads, Bytes, bool), Record)>();
        self.footprint = self.footprint.max(size);
    }

    /// `block` is the first thread of the load's block.
    pub(super) fn add_load(&mut self, &Piece { page, bytes, record }: &Piece, block: u32, keeps_all: bool) {
        let is_coherent = record.agent == Agent::Thread(Proxy::Generic);
        let by_block = is_coherent.then_some((block, record.time));
        let scope = if record.ordering.is_weak() { Scope::Thread } else { record.ordering.scope };
        let fresh = || Loads { bytes, by_block, scope, kept: Kept::default() };
        let loads = self.loads.entry((page, record.ordering.is_weak())).or_insert_with(fresh);
        loads.bytes |= bytes;
        loads.scope = loads.scope.min(scope);
        loads.by_block = loads.by_block.zip(by_block).filter(|(a, b)| a.0 == b.0).map(|(a, b)| a.max(b));
        if keeps_all {
            let kept = loads.kept.entry((record.threads, bytes, is_coherent)).or_insert_with(|| {
                self.kept += 1;
                record
            });
            if kept.time <= record.time {
                *kept = record;
            }
        }
        self.measure();
    }

    /// Calls `check` with each set of loads that has any of these bytes. It may take out those that it is done with.
    #[inline]
    pub(super) fn check_loads(&mut self, page: usize, bytes: Bytes, mut check: impl FnMut(&mut Loads)) {
        if self.loads.is_empty() {
            return;
        }
        for is_weak in [true, false] {
            if let Some(loads) = self.loads.get_mut(&(page, is_weak)).filter(|loads| loads.bytes & bytes != 0) {
                self.kept -= loads.kept.len();
                check(loads);
                self.kept += loads.kept.len();
            }
        }
    }

    #[inline]
    pub(super) fn echoed(&self, page: usize) -> Bytes {
        if self.echoes.is_empty() { 0 } else { self.echoes.get(&page).map_or(0, |echoes| echoes.0) }
    }

    /// Whether `threads` themselves are known to have stored just these bytes as they are now.
    pub(super) fn is_own_echo(&self, page: usize, bytes: Bytes, threads: Threads) -> bool {
        self.echoes.get(&page).is_some_and(|echoes| echoes.1.contains_key(&(threads, bytes, true)))
    }

    /// The earlier stores that have left any of `bytes` as they are now.
    pub(super) fn echoes(&self, page: usize, bytes: Bytes) -> impl Iterator<Item = (Bytes, &Record)> {
        let kept = self.echoes.get(&page).into_iter().flat_map(|echoes| &echoes.1);
        kept.map(move |(key, store)| (key.1 & bytes, store)).filter(|&(bytes, _)| bytes != 0)
    }

    /// Another store has left these bytes as `store` did.
    pub(super) fn add_echo(&mut self, &Piece { page, bytes, record }: &Piece, keeps_all: bool) {
        let (echoed, kept) = self.echoes.entry(page).or_default();
        *echoed |= bytes;
        if keeps_all {
            kept.entry((record.threads, bytes, true)).or_insert_with(|| {
                self.kept += 1;
                record
            });
        }
        self.measure();
    }

    /// No load can race with the earlier stores of these bytes any more.
    pub(super) fn end_echoes(&mut self, page: usize, ended: Bytes) {
        let Some((echoed, kept)) = self.echoes.get_mut(&page) else { return };
        *echoed &= !ended;
        self.kept -= kept.len();
        let touched: Vec<_> = kept.extract_if(|key, _| key.1 & ended != 0).collect();
        for ((threads, bytes, _), store) in touched.into_iter().filter(|(key, _)| key.1 & !ended != 0) {
            let first = kept.entry((threads, bytes & !ended, true)).or_insert(store);
            if store.time < first.time {
                *first = store;
            }
        }
        self.kept += kept.len();
    }
}
