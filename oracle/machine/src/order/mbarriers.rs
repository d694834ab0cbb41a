//! Ordinary accesses to the bytes of an mbarrier, which are undefined (ISA 9.7.13.15).
//!
//! `mbarrier.init` stays the last store of those bytes. A load that finds it there counts as a race, so it is reported if
//! its value has an effect. A store takes its place, and is reported if the mbarrier is used again. Kernels often reuse the
//! memory of one that they are done with and have not invalidated, which does no harm.

use warpsmith_launch::{Fault, FaultKind};

use super::record::{Agent, Piece, Record};
use crate::device::Spot;
use crate::{Access, Machine, Stop};

impl Machine<'_> {
    pub(crate) fn claim_for_mbarrier(&mut self, access: &Access, lane: usize, spot: &Spot) {
        let record = Record { agent: Agent::Mbarrier, ..self.record(access, lane, spot.size) };
        self.watch(spot.space, spot.index, |_, object, _| {
            object.history.has_operation_stores = true;
            for Piece { page, bytes, .. } in record.pieces(spot.bytes()) {
                object.history.stores.set(page, bytes, record, |_| false);
                object.history.rivals.clear(page, bytes);
            }
        });
    }

    pub(crate) fn release_from_mbarrier(&mut self, access: &Access, lane: usize, spot: &Spot) {
        let pieces = self.record(access, lane, spot.size).pieces(spot.bytes());
        let stores = &mut self.memory.objects_mut(spot.space)[spot.index].history.stores;
        pieces.for_each(|piece| stores.clear(piece.page, piece.bytes));
    }

    /// For an mbarrier that has been initialised.
    pub(crate) fn check_mbarrier_intact(&self, access: &Access, lane: usize, spot: &Spot) -> Result<(), Stop> {
        let stores = &self.memory.objects(spot.space)[spot.index].history.stores;
        for Piece { page, bytes, .. } in self.record(access, lane, spot.size).pieces(spot.bytes()) {
            if let Some((bytes, store)) = stores.get(page, bytes).find(|(_, store)| store.agent != Agent::Mbarrier) {
                let address = self.map().describe_address(lane, spot.generic);
                let message = format!("an ordinary store has overwritten the mbarrier at {address}");
                let fault = Fault::new(FaultKind::Undefined, self.place(lane, access.site), message);
                return Err(fault.with_other(self.place_of(store.narrowed(page, bytes).thread(), store.site)).into());
            }
        }
        Ok(())
    }
}
