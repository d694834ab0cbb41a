//! What a seed stands for. Each choice of an order of blocks, warps or lanes is made here.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::Slice;
use crate::{LANES, Mask};

/// How many blocks a preemptive schedule runs side by side, at least.
const INTERLEAVED_BLOCKS: usize = 4;
/// The most accesses that a warp makes in one slice of such a schedule.
const ACCESSES_PER_SLICE: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Policy {
    /// Seed 0.
    InOrder,
    /// Seed 1.
    Reversed,
    /// Any other odd seed. A warp runs until it waits or polls.
    Shuffled,
    /// Any other even seed. Warps and blocks also change between any two accesses.
    Preemptive,
}

impl Policy {
    pub(super) fn of(seed: u64) -> Self {
        match seed {
            0 => Self::InOrder,
            1 => Self::Reversed,
            _ if seed % 2 == 1 => Self::Shuffled,
            _ => Self::Preemptive,
        }
    }
}

/// Lanes take turns in the order of their numbers, with these bits flipped.
#[derive(Clone, Copy, Debug)]
pub(super) struct LaneOrder {
    flip: usize,
}

impl LaneOrder {
    #[inline]
    pub(super) fn of(self, mask: Mask) -> impl Iterator<Item = usize> {
        let Self { flip } = self;
        let flipped = if flip == 0 { mask } else { Mask::from_fn(|lane| mask.has(lane ^ flip)) };
        flipped.lanes().map(move |lane| lane ^ flip)
    }
}

pub(crate) struct Plan {
    policy: Policy,
    random: Pcg32,
    lanes: LaneOrder,
}

impl Plan {
    pub(crate) fn new(seed: u64) -> Self {
        let lanes = LaneOrder { flip: (seed as usize).wrapping_mul(LANES - 1) % LANES };
        Self { policy: Policy::of(seed), random: Pcg32::seed_from_u64(seed), lanes }
    }

    fn is_random(&self) -> bool {
        matches!(self.policy, Policy::Shuffled | Policy::Preemptive)
    }

    /// The order in which `count` blocks start: backwards for an odd seed, and from a random one on if it is random.
    pub(super) fn blocks(&mut self, count: u64) -> impl Iterator<Item = u64> + use<> {
        let first = if self.is_random() { self.random.random_range(0..count.max(1)) } else { 0 };
        let is_backwards = matches!(self.policy, Policy::Reversed | Policy::Shuffled);
        (0..count).map(move |started| (first + if is_backwards { count - 1 - started } else { started }) % count)
    }

    /// How many blocks run side by side even if none polls.
    pub(super) fn resident_blocks(&self) -> usize {
        if self.policy == Policy::Preemptive { INTERLEAVED_BLOCKS } else { 1 }
    }

    pub(super) fn order_warps(&mut self, warps: &mut [usize]) {
        match self.policy {
            Policy::InOrder => {}
            Policy::Reversed => warps.reverse(),
            Policy::Shuffled | Policy::Preemptive => warps.shuffle(&mut self.random),
        }
    }

    pub(super) fn lane_order(&self) -> LaneOrder {
        self.lanes
    }

    /// The order in which the lanes of one instruction store.
    #[inline]
    pub(crate) fn lanes(&self, mask: Mask) -> impl Iterator<Item = usize> + use<> {
        self.lanes.of(mask)
    }

    pub(crate) fn slice(&mut self) -> Slice {
        // Some slices end at their first poll. That keeps a preemptive schedule fair, whose slices never see a spin.
        let polls =
            if self.is_random() { 1 << self.random.random_range(0..=Slice::POLLS.ilog2()) } else { Slice::POLLS };
        let accesses = (self.policy == Policy::Preemptive).then(|| self.random.random_range(1..=ACCESSES_PER_SLICE));
        Slice::new(polls, accesses)
    }
}
