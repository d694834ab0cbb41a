//! The past accesses to one object.

use super::graph::Event;
use super::log::Log;
use super::plane::{Bytes, Plane};
use super::record::{Agent, Piece, Record};
use super::spill::Spill;
use crate::Unit;

/// For each byte the last store and two loads, and a [`Spill`] of the other accesses that can still matter.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    pub(super) stores: Plane<Record>,
    /// By page, the bytes that their last store changed. A store that leaves a byte as it was races with no load.
    changed: Vec<Bytes>,
    /// Where the value of a byte is up to a race, the access that its last store raced with.
    pub(super) rivals: Plane<Record>,
    /// The latest load, and an older one that the latest does not stand for.
    pub(super) loads: [Plane<Record>; 2],
    pub(super) spill: Spill,
    /// The loads that are not in those planes yet.
    pub(super) log: Log,
    /// The latest loads of asynchronous operations, by the thread that issued them and by whether they are of a product's A.
    /// Such a load may end before earlier ones, so it cannot stand for them.
    pub(super) operation_loads: Vec<((u32, bool), Plane<Record>)>,
    /// Whether such an operation has stored here or an mbarrier lies here, which no barrier settles.
    pub(super) has_operation_stores: bool,
    pub(super) stored: Stored,
    /// How many asynchronous stores nobody has waited for.
    pub(super) pending: u32,
    /// It has had many loads and no store, and its loads are no longer recorded.
    pub(super) is_input: bool,
}

/// A summary of the stores, which clears most loads at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stored {
    #[default]
    Never,
    /// By the block that starts at this thread, and last at this time.
    ByBlock(u32, Event),
    ByBlocks,
}

impl History {
    #[inline(always)]
    pub(crate) fn is_input(&self) -> bool {
        self.is_input
    }

    /// The bytes of the host's memory that this takes.
    #[inline]
    pub(crate) fn footprint(&self) -> usize {
        let planes = [&self.stores, &self.rivals, &self.loads[0], &self.loads[1]];
        planes.iter().map(|plane| plane.footprint()).sum::<usize>()
            + self.changed.capacity() * size_of::<Bytes>()
            + self.log.footprint()
            + self.spill.footprint()
            + self.operation_loads.iter().map(|(_, plane)| plane.footprint()).sum::<usize>()
    }

    #[inline]
    pub(super) fn note_operation_load(&mut self, &Piece { page, bytes, record }: &Piece) {
        let planes = &mut self.operation_loads;
        let key = (record.thread(), record.agent == Agent::Operation(Unit::LeftFactor));
        let index = planes.iter().position(|&(other, _)| other == key).unwrap_or(planes.len());
        if index == planes.len() {
            planes.push((key, Plane::default()));
        }
        planes[index].1.set(page, bytes, record, |other| other.is_like(&record));
    }

    /// The page, the bytes and the record of each last store, by rising page.
    pub(crate) fn into_stores(self) -> impl Iterator<Item = (usize, Bytes, Record)> {
        self.stores.into_entries()
    }

    #[inline]
    pub(super) fn changed(&self, page: usize) -> Bytes {
        self.changed.get(page).copied().unwrap_or(0)
    }

    /// Of `bytes`, exactly those in `changed` now count as changed.
    #[inline]
    pub(super) fn set_changed(&mut self, page: usize, bytes: Bytes, changed: Bytes) {
        if self.changed.len() <= page {
            self.changed.resize(page + 1, 0);
        }
        self.changed[page] = self.changed[page] & !bytes | changed;
    }
}
