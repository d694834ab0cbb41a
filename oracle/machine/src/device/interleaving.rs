//! A fingerprint of the order in which threads make their atomic and volatile accesses.
//!
//! In a program with no race, those are all that a schedule can change. So two runs with the same fingerprint must
//! leave the same results, even where other schedules leave others.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::locate::{Spot, Verb};
use super::{Access, Role};
use crate::{Machine, Mask, Space};

impl Machine<'_> {
    /// Names a place outside the stack alike in every executor. Only a buffer of the launch has the same address in each.
    #[inline]
    pub(crate) fn portable_address(&self, spot: &Spot) -> u64 {
        let is_buffer = self.memory.objects(spot.space)[spot.index].role == Role::Buffer;
        if is_buffer { spot.generic } else { spot.offset as u64 }
    }

    /// Adds one lane's load or store to the fingerprint, if it is strong.
    #[inline]
    pub(super) fn note_interleaving(&mut self, access: &Access, verb: Verb, lane: usize, spot: &Spot) {
        if access.ordering.is_weak() || spot.space == Space::Local {
            return;
        }
        let location = self.portable_address(spot);
        let mut hasher = FxHasher::default();
        (self.interleaving, self.thread(lane), verb == Verb::Load, location, spot.size).hash(&mut hasher);
        self.interleaving = Some(hasher.finish());
    }

    /// Adds a test of an mbarrier, which these lanes have passed.
    pub(crate) fn note_test(&mut self, passed: Mask) {
        let mut hasher = FxHasher::default();
        (self.interleaving, self.thread(0), passed).hash(&mut hasher);
        self.interleaving = Some(hasher.finish());
    }
}
