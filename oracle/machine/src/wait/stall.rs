//! Lanes that find that they must wait give up their turn. A cluster hangs if it does nothing else, and each of its warps
//! comes back to a state that it has been in. A loop that counts its attempts never does, since it may yet give up.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use warpsmith_launch::{Fault, FaultKind};

use crate::device::Columns;
use crate::{Machine, Mask, Site, Stop};

/// From so many idle rounds on, and again at each power of two, the state of each warp is noted.
const FIRST_NOTE: u32 = 128;
/// It is looked for in so many rounds after that.
const LONGEST_CYCLE: u32 = 64;
/// How far a clock goes on between two reads.
const TICKS_PER_READ: u64 = 1000;
/// In these idle rounds each read takes twice as long as the last, which comes to weeks. Then time stands still.
const HASTE: std::ops::Range<u32> = 64..104;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Awaited {
    /// The current phase of the mbarrier at this generic address.
    Phase(u64),
    Cluster,
    Warpgroup,
    /// So many free columns of tensor memory.
    Columns(u32),
}

/// Why a turn has ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stall {
    pub(crate) lanes: Mask,
    site: Site,
    awaited: Awaited,
}

/// How long the threads of a cluster have done nothing but wait.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Idleness {
    pub(crate) rounds: u32,
    pub(crate) is_hang: bool,
}

/// What is known of a warp whose cluster is idle.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spin {
    noted: Option<u64>,
    repeats: bool,
}

impl Spin {
    /// Whether the warp, whose turn has just ended in `stall`, is known to go round for ever unless another helps it.
    pub(crate) fn repeats(&mut self, machine: &Machine<'_>, stall: Stall, registers: impl Fn() -> Option<u64>) -> bool {
        let rounds = machine.cluster.idleness.rounds;
        if rounds < FIRST_NOTE {
            return false;
        }
        let state = || {
            let mut hasher = FxHasher::default();
            // Any other wait is one instruction, and no loop.
            if let Awaited::Phase(_) = stall.awaited {
                registers()?.hash(&mut hasher);
                machine.hash_stacks(stall.lanes, &mut hasher);
            }
            (stall.lanes, stall.site).hash(&mut hasher);
            Some(hasher.finish())
        };
        match rounds - (1 << rounds.ilog2()) {
            0 => *self = Self { noted: state(), repeats: false },
            1..LONGEST_CYCLE if !self.repeats && self.noted.is_some() => self.repeats = state() == self.noted,
            _ => {}
        }
        self.repeats
    }
}

impl Machine<'_> {
    /// How far a clock has gone on since the running warp last read it. While its cluster is idle, any time limit
    /// passes, and then the clock stops, so that a loop which only watches it is seen to hang.
    pub fn ticks(&self) -> u64 {
        match self.cluster.idleness.rounds {
            rounds if rounds < HASTE.start => TICKS_PER_READ,
            rounds if rounds < HASTE.end => TICKS_PER_READ << (rounds - HASTE.start),
            _ => 0,
        }
    }

    pub(crate) fn stall(&mut self, lanes: Mask, site: Site, awaited: Awaited) {
        self.slice.stall(Stall { lanes, site, awaited });
    }

    /// Call after a turn that ended in `stall`.
    pub(crate) fn check_hang(&self, Stall { lanes, site, awaited }: Stall) -> Result<(), Stop> {
        if !self.cluster.idleness.is_hang {
            return Ok(());
        }
        let mut other = None;
        let what = match awaited {
            Awaited::Cluster => "the rest of its cluster to arrive".into(),
            Awaited::Warpgroup => "the rest of its warpgroup to commit a group of `wgmma`".into(),
            Awaited::Columns(count) => {
                other = self.cluster.columns.get(self.cluster.rank as usize).and_then(Columns::first_allocation);
                format!("{count} columns of tensor memory to be freed")
            }
            Awaited::Phase(generic) => {
                let Some(state) = self.cluster.mbarriers.get(&self.home(generic)) else { return Ok(()) };
                other = Some(state.last_change);
                format!("the mbarrier at {}, {state}", self.map().describe_address(0, generic))
            }
        };
        let at = self.place(lanes.first().unwrap_or(0), site);
        let mut fault = Fault::new(FaultKind::Deadlock, at, format!("deadlock: the thread waits for {what}"));
        fault.other = other;
        Err(fault.into())
    }
}
