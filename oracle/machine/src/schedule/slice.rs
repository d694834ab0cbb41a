//! The time slice of the running warp. It ends when the warp keeps polling memory, so that the thread which it waits for
//! can run, and under some schedules after a few accesses of any kind.

use crate::wait::Stall;
use crate::{Mask, Site};

/// Why a slice is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expiry {
    /// The lanes that poll must wait until the others of their warp have run.
    Polling,
    /// The warp goes on later as if nothing had happened.
    Preempted,
}

#[derive(Debug, Default)]
pub(crate) struct Slice {
    pub(crate) expiry: Option<Expiry>,
    /// Set if it is over because lanes must wait for their own cluster.
    pub(super) stalled: Option<Stall>,
    polls_left: u32,
    /// `None` if accesses do not end the slice.
    accesses_left: Option<u32>,
    /// The last poll: its instruction and lanes, and the version of memory that it saw.
    site: Option<Site>,
    lanes: Mask,
    version: u64,
}

impl Slice {
    /// What a slice starts with, at most. A strong load costs 1.
    pub(super) const POLLS: u32 = 512;
    /// The cost of going round a loop in which memory did not change.
    const SPIN: u32 = 128;

    pub(super) fn new(polls: u32, accesses: Option<u32>) -> Self {
        Self { polls_left: polls, accesses_left: accesses, ..Self::default() }
    }

    /// The lanes that polled last.
    pub(super) fn pollers(&self) -> Mask {
        self.lanes
    }

    /// Whether it has had a strong load.
    pub(super) fn has_polled(&self) -> bool {
        self.site.is_some()
    }

    #[inline(always)]
    pub(crate) fn is_over(&self) -> bool {
        self.expiry.is_some()
    }

    pub(crate) fn stall(&mut self, stall: Stall) {
        self.expiry = Some(Expiry::Polling);
        self.lanes = stall.lanes;
        self.stalled = Some(stall);
    }

    pub(crate) fn interrupt(&mut self) {
        self.expiry.get_or_insert(Expiry::Preempted);
    }

    /// Notes an access to memory that other threads can change or see.
    #[inline]
    pub(crate) fn note_access(&mut self) {
        match &mut self.accesses_left {
            Some(0 | 1) => self.interrupt(),
            Some(left) => *left -= 1,
            None => {}
        }
    }

    /// Notes one lane's strong load. The lanes of one instruction count once.
    pub(crate) fn poll(&mut self, site: Site, lane: usize, version: u64) {
        if self.site != Some(site) || self.lanes.has(lane) {
            let spins = Some(site) <= self.site && version == self.version;
            self.polls_left = self.polls_left.saturating_sub(if spins { Self::SPIN } else { 1 });
            self.site = Some(site);
            self.lanes = Mask::NONE;
            self.version = version;
        }
        self.lanes |= Mask::only(lane);
        if self.polls_left == 0 {
            self.expiry = Some(Expiry::Polling);
        }
    }
}
