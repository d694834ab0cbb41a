//! Distributed shared memory. While a block runs, it holds the shared objects of the rest of its cluster too, each in
//! its slot, so every access finds them as it finds the block's own.

use super::Memory;
use crate::Space;
use crate::cluster::{OWN_SLOT, peer_at, slot_of};

impl Memory {
    /// The first shared address past all objects.
    pub(crate) fn shared_end(&self) -> u64 {
        let window = self.profile.addressing.window(Space::Shared);
        self.block.shared.last().map_or(0, |last| last.base + last.size() - window)
    }

    /// Gives the running block the objects of the parked block at `index`. Call it by rising slot.
    pub(crate) fn borrow_peer(&mut self, rank: u32, index: usize) {
        let objects = &mut self.parked[index].shared;
        objects.iter_mut().for_each(|object| object.base += slot_of(rank) - OWN_SLOT);
        self.block.shared.append(objects);
    }

    /// Undoes [`borrow_peer`](Self::borrow_peer).
    pub(crate) fn return_peer(&mut self, rank: u32, index: usize) {
        for mut object in self.block.shared.extract_if(.., |object| peer_at(object.base) == Some(rank)) {
            object.base -= slot_of(rank) - OWN_SLOT;
            self.parked[index].shared.push(object);
        }
    }
}
