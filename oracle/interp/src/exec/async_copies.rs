//! `cp.async`, whose bytes are undef until the thread has waited for them.

use warpsmith_machine::{Access, Tag};

use super::turn::Turn;
use crate::code::Place;
use crate::shadow::UNDEF;

/// A warp that has more pending copies than this never gets the bytes of the later ones.
const MOST_PENDING_COPIES: usize = 1 << 12;

/// In bytes.
const WIDEST_COPY: usize = 16;

/// An asynchronous copy. Its bytes are in place, and get their tags once the thread has waited for them.
pub(super) struct PendingCopy {
    lane: usize,
    access: Access,
    address: u64,
    tags: [Tag; WIDEST_COPY],
    /// How many groups the thread has closed since.
    commits: u64,
}

impl Turn<'_, '_, '_> {
    pub(super) fn withhold(&mut self, Place { address, access }: Place) {
        let size = access.size as usize;
        for lane in self.mask.lanes() {
            let mut copy =
                PendingCopy { lane, access, address: self.row(address)[lane], tags: [0; WIDEST_COPY], commits: 0 };
            self.machine.tags(&access, lane, copy.address, &mut copy.tags[..size]);
            self.machine.set_tags(&access, lane, copy.address, &[UNDEF; WIDEST_COPY][..size]);
            self.copies.extend((self.copies.len() < MOST_PENDING_COPIES).then_some(copy));
        }
    }

    pub(super) fn commit_copies(&mut self) {
        self.copies.iter_mut().filter(|copy| self.mask.has(copy.lane)).for_each(|copy| copy.commits += 1);
    }

    /// Completes all but the last so many `groups`; with `None`, also the copies that are in no group yet.
    pub(super) fn await_copies(&mut self, groups: Option<u64>) {
        let is_due = |copy: &mut PendingCopy| self.mask.has(copy.lane) && groups.is_none_or(|kept| copy.commits > kept);
        for PendingCopy { lane, access, address, tags, .. } in self.copies.extract_if(.., is_due) {
            self.machine.set_tags(&access, lane, address, &tags[..access.size as usize]);
        }
    }
}
