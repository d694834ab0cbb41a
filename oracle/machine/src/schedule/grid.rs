//! Takes the warps of the grid through their turns.
//!
//! A warp runs until it waits, exits, or its [`Slice`](super::Slice) is over. Slices never depend on a count of
//! instructions, so the IR and its PTX meet at their atomics in the same order wherever they can. Few blocks run at a
//! time; another joins them only when their threads keep polling.

use std::mem;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_launch::{Convergence, End, Fault, FaultKind};

use super::{Expiry, InstructionSet, Warp};
use crate::cluster::{ClusterState, slot_of};
use crate::device::Columns;
use crate::order::{BlockClocks, Event};
use crate::pending::{Groups, Pending};
use crate::wait::{Barriers, CallPaths, Idleness, Skips, Spin};
use crate::{LANES, Machine, Mask, Site, Stop};

/// About as many threads as a large GPU holds at once.
const MAX_RESIDENT_THREADS: usize = 1 << 18;
/// While threads poll, another block starts after so many rounds even if memory keeps changing.
const POLLING_ROUNDS_PER_BLOCK: u32 = 256;

/// What the machine keeps for a block, beside its memory and its clocks.
#[derive(Debug, Default)]
pub(crate) struct BlockState {
    pub(crate) pending: Pending,
    pub(crate) groups: Groups,
    /// What its threads would have acquired from mbarriers, had the scopes been wide enough.
    pub(crate) out_of_scope: Event,
    /// By the generic address of a tensor map, the latest fence that acquired it.
    pub(crate) maps_acquired: FxHashMap<u64, Event>,
    pub(crate) paths: CallPaths,
    pub(crate) skips: Skips,
}

struct Block<R> {
    number: u32,
    /// Its index in the machine's parked memories.
    memory: usize,
    clocks: BlockClocks,
    state: BlockState,
    warps: Vec<Warp>,
    /// `None` before a warp's first turn and after its last.
    registers: Vec<Option<R>>,
    barriers: Barriers,
    /// By warp. Empty until one stalls.
    spins: Vec<Spin>,
}

/// Blocks that start and end together. Most launches have one in each.
struct Cluster<R> {
    /// By rank.
    blocks: Vec<Block<R>>,
    state: ClusterState,
}

/// How the turns of one round ended.
#[derive(Clone, Copy, Default)]
struct Round {
    /// A warp polled memory until its slice was over.
    polled: bool,
    /// A warp did not [stall](crate::wait::Stall).
    moved: bool,
    /// A warp stalled, and is not known to do so for ever.
    may_give_up: bool,
}

pub(super) fn run_grid<E: InstructionSet>(executor: &mut E, machine: &mut Machine<'_>) -> Result<(), Stop> {
    machine.check_clusters()?;
    let size = machine.clusters.size;
    let [lowest, end] = machine.options.blocks.map_or([0, u64::MAX], |range| range.map(u64::from));
    let clusters = machine.launch.blocks() / u64::from(size);
    let order = machine.plan.blocks(clusters.min(end).saturating_sub(lowest));
    machine.unstarted = Box::new(order.map(move |number| (lowest + number) as u32));
    let mut resident: Vec<Cluster<E::Registers>> = Vec::new();
    let mut is_stalled = false;
    let mut polling_rounds = 0;
    loop {
        let has_room = resident.len() * ((size * machine.block_threads) as usize) < MAX_RESIDENT_THREADS;
        let wanted = machine.plan.resident_blocks().max(resident.len() + usize::from(is_stalled && has_room));
        while resident.len() < wanted
            && let Some(number) = machine.unstarted.next()
        {
            resident.push(Cluster::new(machine, number)?);
            polling_rounds = 0;
        }
        if resident.is_empty() {
            return Ok(());
        }
        let version = machine.memory.version;
        let mut polled = false;
        for cluster in &mut resident {
            polled |= cluster.round(executor, machine)?.polled;
        }
        let ended = resident.extract_if(.., |cluster| cluster.blocks.iter().all(Block::has_exited));
        for cluster in ended {
            cluster.state.columns.iter().try_for_each(Columns::check_freed)?;
            machine.check_copies_ended(&cluster.state.copy_ends, cluster.blocks.iter().map(|block| &block.clocks));
            for block in cluster.blocks {
                machine.memory.drop_block(block.memory, machine.block_threads);
                machine.memory.refund(block.state.pending.reserved());
            }
        }
        polling_rounds += u32::from(polled);
        is_stalled = polled && (machine.memory.version == version || polling_rounds >= POLLING_ROUNDS_PER_BLOCK);
    }
}

impl<R> Cluster<R> {
    fn new(machine: &mut Machine<'_>, number: u32) -> Result<Self, Stop> {
        let (clusters, grid) = (machine.clusters, machine.launch.grid);
        let blocks = (0..clusters.size).map(|rank| Block::new(machine, number, clusters.block(grid, number, rank)));
        Ok(Self {
            blocks: blocks.collect::<Result<_, _>>()?,
            state: ClusterState { number, ..ClusterState::default() },
        })
    }

    /// Gives a round to each block that has not exited.
    fn round<E: InstructionSet<Registers = R>>(
        &mut self,
        executor: &mut E,
        machine: &mut Machine<'_>,
    ) -> Result<Round, Stop> {
        let version = machine.memory.version;
        let mut round = Round::default();
        let mut order: SmallVec<[usize; 16]> = self.live_ranks().collect();
        machine.plan.order_warps(&mut order);
        mem::swap(&mut machine.cluster, &mut self.state);
        for rank in order {
            let others = self.live_ranks().filter(|&other| other != rank);
            let mut peers: SmallVec<[(u32, usize); 16]> =
                others.map(|it| (it as u32, self.blocks[it].memory)).collect();
            peers.sort_unstable_by_key(|&(rank, _)| slot_of(rank));
            let block = &mut self.blocks[rank];
            machine.cluster.rank = rank as u32;
            block.exchange(machine);
            peers.iter().for_each(|&(rank, memory)| machine.memory.borrow_peer(rank, memory));
            block.round(executor, machine, &mut round)?;
            peers.iter().for_each(|&(rank, memory)| machine.memory.return_peer(rank, memory));
            block.exchange(machine);
        }
        mem::swap(&mut machine.cluster, &mut self.state);
        let threads = machine.block_threads;
        let warps = self
            .blocks
            .iter()
            .flat_map(|block| (block.number * threads..).step_by(LANES).zip(block.warps.iter().map(Warp::live)));
        machine.memory.version += u64::from(self.state.barrier.update(warps));
        let is_idle = !round.moved && machine.memory.version == version;
        let rounds = if is_idle { self.state.idleness.rounds.saturating_add(1) } else { 0 };
        self.state.idleness = Idleness { rounds, is_hang: is_idle && !round.may_give_up };
        Ok(round)
    }

    fn live_ranks(&self) -> impl Iterator<Item = usize> {
        (0..self.blocks.len()).filter(|&rank| !self.blocks[rank].has_exited())
    }
}

impl<R> Block<R> {
    fn new(machine: &mut Machine<'_>, cluster: u32, number: u32) -> Result<Self, Stop> {
        machine.block = number;
        machine.first_thread = 0;
        let threads = machine.block_threads as usize;
        let solo = (machine.options.convergence == Convergence::Apart).then(|| machine.plan.lane_order());
        let warps: Vec<Warp> =
            (0..threads).step_by(LANES).map(|first| Warp::new(Mask::below(threads - first), solo)).collect();
        Ok(Self {
            number,
            memory: machine
                .memory
                .new_block(machine.block_threads)
                .ok_or_else(|| machine.out_of_memory(Mask::ALL, Site::NONE))?,
            clocks: BlockClocks::new(number * machine.block_threads, machine.clusters.have_peers().then_some(cluster)),
            state: BlockState::default(),
            registers: warps.iter().map(|_| None).collect(),
            warps,
            barriers: Barriers::default(),
            spins: Vec::new(),
        })
    }

    /// Makes this the machine's running block, or undoes that.
    fn exchange(&mut self, machine: &mut Machine<'_>) {
        machine.block = self.number;
        machine.memory.exchange_block(self.memory);
        mem::swap(&mut machine.order.clocks.block, &mut self.clocks);
        mem::swap(&mut machine.current, &mut self.state);
    }

    fn has_exited(&self) -> bool {
        self.warps.iter().all(|warp| warp.live().is_empty())
    }

    fn can_run(&self, index: usize) -> bool {
        let warp = &self.warps[index];
        warp.can_run() || (self.registers[index].is_none() && !warp.live().is_empty())
    }

    /// Gives a turn to each warp that can run now.
    fn round<E: InstructionSet<Registers = R>>(
        &mut self,
        executor: &mut E,
        machine: &mut Machine<'_>,
        round: &mut Round,
    ) -> Result<(), Stop> {
        let mut order: SmallVec<[usize; 32]> = (0..self.warps.len()).filter(|&index| self.can_run(index)).collect();
        if order.is_empty() {
            return Err(self.deadlock(executor, machine));
        }
        machine.plan.order_warps(&mut order);
        for index in order {
            machine.first_thread = (index * LANES) as u32;
            self.turn(executor, machine, index)?;
            match machine.slice.stalled {
                // A loop that also polls memory may be waiting for another cluster.
                Some(stall) if !machine.slice.has_polled() => {
                    machine.check_hang(stall)?;
                    self.spins.resize(self.warps.len(), Spin::default());
                    let registers = || executor.fingerprint(machine, self.registers[index].as_ref()?);
                    round.may_give_up |= !self.spins[index].repeats(machine, stall, registers);
                }
                _ => {
                    round.moved = true;
                    round.polled |= machine.slice.expiry == Some(Expiry::Polling);
                }
            }
            self.barriers.update(machine, &mut self.warps, index)?;
        }
        Ok(())
    }

    fn turn<E: InstructionSet<Registers = R>>(
        &mut self,
        executor: &mut E,
        machine: &mut Machine<'_>,
        index: usize,
    ) -> Result<(), Stop> {
        machine.start_turn();
        let warp = &mut self.warps[index];
        let registers = match &mut self.registers[index] {
            Some(registers) => registers,
            unstarted => {
                let (registers, entry) = executor.start(machine, warp)?;
                warp.resume(entry, warp.live());
                unstarted.insert(registers)
            }
        };
        while !machine.slice.is_over()
            && let Some(group) = warp.next_group()
        {
            executor.run(machine, warp, registers, group)?;
            if machine.out_of_steps {
                let group = warp.next_group().unwrap_or(group);
                let at = machine.place(group.mask.first().unwrap_or(0), executor.site(group.at));
                return Err(End::OutOfSteps { at, limit: machine.options.limits.steps }.into());
            }
            // The end of an attempt that must start again is not looked at.
            if machine.order.must_restart || machine.is_shadow_too_large() {
                return Err(machine.out_of_memory(group.mask, executor.site(group.at)));
            }
        }
        if machine.slice.expiry == Some(Expiry::Polling) {
            warp.defer_lanes(machine.slice.pollers());
        }
        if let Some(registers) = self.registers[index].take_if(|_| warp.live().is_empty()) {
            executor.retire(machine, registers);
        }
        Ok(())
    }

    fn deadlock<E: InstructionSet>(&self, executor: &E, machine: &Machine<'_>) -> Stop {
        let first_thread = self.number * machine.block_threads;
        let mut places = self.warps.iter().enumerate().flat_map(|(index, warp)| {
            warp.waiting().map(move |group| {
                let thread = first_thread + (index * LANES + group.mask.first().unwrap_or(0)) as u32;
                machine.place_of(thread, executor.site(group.at))
            })
        });
        let at = places.next().unwrap_or_else(|| machine.place_of(first_thread, Site::NONE));
        let mut fault =
            Fault::new(FaultKind::Deadlock, at, "deadlock: each thread of the block waits for one that will not come");
        fault.other = places.reduce(|best, next| if best.site == at.site { next } else { best });
        fault.into()
    }
}
