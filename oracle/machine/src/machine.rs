//! The state of one run, as an executor sees it. Each call speaks of the warp whose turn it is.

use std::cell::Cell;

use warpsmith_launch::{End, Fault, FaultKind, Launch, Limits, Place, Print, RunOptions, Simd, ThreadId};

use crate::cluster::{ClusterState, Clusters};
use crate::device::{Memory, Touch};
use crate::order::{Event, Order, Replay};
use crate::schedule::{BlockState, Expiry, Plan, Slice};
use crate::{Addressing, Device, Group, LANES, Lanes, Mask, Profile, Site, Stop, ThreadIds, Warp};

const MAX_TRACE_STEPS: usize = 100_000;

/// Memory, steps and thread numbers of one run.
pub struct Machine<'a> {
    pub(crate) launch: &'a Launch,
    pub(crate) options: RunOptions,
    pub(crate) profile: Profile,
    pub(crate) memory: Memory,
    pub(crate) order: Order,
    /// See [`Outcome::interleaving`](warpsmith_launch::Outcome::interleaving).
    pub(crate) interleaving: Option<u64>,
    pub(crate) current: BlockState,
    pub(crate) clusters: Clusters,
    /// The running block's.
    pub(crate) cluster: ClusterState,
    pub(crate) uses_fragments: Cell<bool>,
    /// The numbers of the clusters that have yet to start, in their order.
    pub(crate) unstarted: Box<dyn Iterator<Item = u32>>,
    /// The latest fence that released stores to the proxy of tensor maps.
    pub(crate) maps_released: Event,
    pub(crate) touches: Option<Vec<Touch>>,
    pub(crate) printed: Vec<u8>,
    pub(crate) prints: Vec<Print>,
    pub(crate) prints_are_cut: bool,
    pub(crate) trace: Vec<(Site, String)>,
    pub(crate) plan: Plan,
    pub(crate) slice: Slice,
    pub(crate) steps_left: u64,
    pub(crate) out_of_steps: bool,
    /// The version of memory at the start of the last turn, and the steps left when a turn first started with it.
    last_change: (u64, u64),
    /// The running block's number in the grid.
    pub(crate) block: u32,
    /// The number in its block of the running warp's lane 0.
    pub(crate) first_thread: u32,
    pub(crate) block_threads: u32,
    traced: Option<u64>,
}

impl<'a> Machine<'a> {
    /// The launch has been admitted by the limits.
    pub(crate) fn new(
        device: &Device,
        launch: &'a Launch,
        options: &RunOptions,
        profile: Profile,
        replay: Replay,
    ) -> Self {
        let block_threads = launch.threads_per_block() as u32;
        let number = |id: ThreadId| {
            Some(linear(id.block, launch.grid)? * u64::from(block_threads) + linear(id.thread, launch.block)?)
        };
        let clusters = Clusters::new(launch, profile);
        Self {
            launch,
            options: *options,
            profile,
            memory: Memory::new(device, profile, options.limits),
            order: Order::new(profile.checks.races, launch, clusters, options, replay),
            uses_fragments: Cell::new(false),
            interleaving: None,
            current: BlockState::default(),
            clusters,
            cluster: ClusterState::default(),
            unstarted: Box::new(std::iter::empty()),
            maps_released: 0,
            touches: None,
            printed: Vec::new(),
            prints: Vec::new(),
            prints_are_cut: false,
            trace: Vec::new(),
            plan: Plan::new(options.seed),
            slice: Slice::default(),
            steps_left: options.limits.steps,
            out_of_steps: false,
            last_change: (0, options.limits.steps),
            block: 0,
            first_thread: 0,
            block_threads,
            traced: options.trace.and_then(number),
        }
    }

    /// For its kernel, shape and names. A result must not come from its `expect`.
    pub fn launch(&self) -> &'a Launch {
        self.launch
    }

    pub fn limits(&self) -> &Limits {
        &self.options.limits
    }

    #[inline(always)]
    pub fn addressing(&self) -> Addressing {
        self.profile.addressing
    }

    /// For [`vectorised`](crate::vectorised).
    #[inline(always)]
    pub fn simd(&self) -> Simd {
        self.options.simd
    }

    /// Call this at the start of each basic block, which includes the places after a call and at the start of a turn,
    /// with the number of instructions ahead. If it gives `true`, those steps are paid for and the group runs on. If
    /// `false`, the group has been given back to the warp, so that other lanes can catch up with it: return.
    #[inline(always)]
    pub fn enter(&mut self, warp: &mut Warp, group: Group, steps: u32) -> bool {
        let (steps_left, short) = self.steps_left.overflowing_sub(steps.max(1).into());
        if short || !warp.leads(group.at) || self.slice.is_over() {
            self.give_back(warp, group, short);
            return false;
        }
        self.steps_left = steps_left;
        true
    }

    #[inline(never)]
    fn give_back(&mut self, warp: &mut Warp, group: Group, out_of_steps: bool) {
        self.out_of_steps = out_of_steps;
        let has_polled = self.slice.expiry == Some(Expiry::Polling);
        if has_polled && !out_of_steps { warp.defer(group) } else { warp.resume(group.at, group.mask) }
    }

    /// Call this before an instruction that touches memory. If it gives
    /// `true`, the lanes have been given back to the warp so that other threads can run in between: return. `unspent` steps
    /// are paid back, for an executor that pays for them again.
    #[inline(always)]
    pub fn preempt(&mut self, warp: &mut Warp, group: Group, unspent: u32) -> bool {
        let is_preempted = self.slice.expiry == Some(Expiry::Preempted);
        if is_preempted {
            self.steps_left = self.steps_left.saturating_add(unspent.into());
            warp.resume(group.at, group.mask);
        }
        is_preempted
    }

    pub(crate) fn start_turn(&mut self) {
        self.slice = self.plan.slice();
        if self.last_change.0 != self.memory.version {
            self.last_change = (self.memory.version, self.steps_left);
        }
    }

    /// For a run that is out of steps: whether most went into one turn, or into turns that changed nothing.
    pub(crate) fn seems_to_spin(&self) -> bool {
        self.last_change.1 > self.options.limits.steps / 2
    }

    /// Pays for work that one instruction hides, such as a long copy. The next [`Self::enter`] notices the limit.
    pub fn spend(&mut self, steps: u64) {
        self.steps_left = self.steps_left.saturating_sub(steps);
    }

    /// The number in the grid of the thread in `lane`.
    #[inline]
    pub(crate) fn thread(&self, lane: usize) -> u32 {
        self.block * self.block_threads + self.first_thread + lane as u32
    }

    fn thread_id(&self, thread: u32) -> ThreadId {
        ThreadId::numbered(thread, self.launch.grid, self.launch.block)
    }

    /// The thread with this number in the grid, at `site`.
    pub fn place_of(&self, thread: u32, site: Site) -> Place {
        Place { thread: self.thread_id(thread), site, line: 0 }
    }

    pub fn place(&self, lane: usize, site: Site) -> Place {
        self.place_of(self.thread(lane), site)
    }

    /// A fault of the first lane of `lanes`.
    #[cold]
    pub fn fault(&self, kind: FaultKind, lanes: Mask, site: Site, message: impl Into<String>) -> Stop {
        Fault::new(kind, self.place(lanes.first().unwrap_or(0), site), message).into()
    }

    /// Refuses a call that would leave `depth` calls open, if that is beyond the limit.
    #[inline]
    pub fn check_call_depth(&self, depth: u32, lanes: Mask, site: Site) -> Result<(), Stop> {
        let limit = self.options.limits.call_depth;
        if depth <= limit {
            return Ok(());
        }
        Err(self.beyond_limit(
            lanes,
            site,
            format!("calls nest deeper than {limit} (--max-call-depth raises the limit)"),
        ))
    }

    #[cold]
    pub(crate) fn beyond_limit(&self, lanes: Mask, site: Site, message: String) -> Stop {
        End::BeyondLimit { at: self.place(lanes.first().unwrap_or(0), site), message }.into()
    }

    /// The lane of the thread that is being traced, if it is in this warp.
    #[inline]
    pub fn traced(&self) -> Mask {
        let lane = self.traced.map(|thread| thread.wrapping_sub(self.thread(0).into()));
        let in_warp = u64::from(self.block_threads - self.first_thread).min(LANES as u64);
        lane.filter(|&lane| lane < in_warp).map_or(Mask::NONE, |lane| Mask::only(lane as usize))
    }

    /// Adds a step of the traced thread to the outcome. The first 100,000 are kept.
    pub fn trace(&mut self, site: Site, result: String) {
        if self.trace.len() < MAX_TRACE_STEPS {
            self.trace.push((site, result));
        }
    }
}

fn linear(at: [u32; 3], sizes: [u32; 3]) -> Option<u64> {
    at.iter()
        .zip(sizes)
        .rev()
        .try_fold(0, |number, (&at, size)| (at < size).then(|| number * u64::from(size) + u64::from(at)))
}

impl ThreadIds<'_, '_> {
    /// `threadIdx` along `axis` 0, 1 or 2, for each lane.
    pub fn thread_index(&self, axis: usize) -> Lanes<u32> {
        match (self.launch.block, axis) {
            ([_, 1, 1], 0) => Lanes::from_fn(|lane| self.first_thread + lane as u32),
            ([_, 1, 1], _) => Lanes::splat(0),
            _ => Lanes::from_fn(|lane| self.thread_id(self.first_thread + lane as u32).thread[axis]),
        }
    }

    /// `blockIdx`.
    pub fn block_index(&self) -> [u32; 3] {
        self.thread_id(self.thread(0)).block
    }

    /// The running warp's number in its block.
    pub fn warp_index(&self) -> u32 {
        self.first_thread / LANES as u32
    }

    /// The number in the grid of the thread in `lane`.
    #[inline]
    pub fn thread_number(&self, lane: usize) -> u32 {
        self.thread(lane)
    }
}
