//! The memory model, after chapter 8 of the PTX ISA. LLVM's orderings and syncscopes map onto it.
//!
//! Memory itself is coherent, unless a run asks that an atomic access [`lag`]. Lost synchronisation shows as a data race, by happens-before and not by the luck
//! of a schedule. A race is no fault by itself: a load that races is reported to the executor, which taints the value.
//! Stores of different values that race taint the byte, for later loads and for the outcome. That a load races with a
//! *later* store is known only once that store runs, so the run then repeats with that knowledge.

mod graph;
mod history;
mod lag;
mod loads;
mod log;
mod mbarriers;
mod ordering;
mod plane;
mod races;
mod record;
mod replay;
mod report;
mod spill;
mod sync;
mod tensor_maps;
mod watch;

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_launch::{Launch, RunOptions, SynchroniserKind};

pub(crate) use self::graph::Event;
pub(crate) use self::history::History;
use self::lag::AtomicLog;
pub(crate) use self::lag::{Effect, value_of};
pub use self::ordering::{Fence, Ordering, Proxy, Rmw, Scope, Semantics, Unit};
pub(crate) use self::replay::Replay;
use self::report::Conflict;
pub use self::report::{Race, RaceId};
use self::sync::Clocks;
pub(crate) use self::sync::{Arrivals, BlockClocks};
pub(crate) use self::watch::{Store, Ticket};
use crate::cluster::Clusters;
use crate::{Access, LANES, Machine, Mask, Operation, Site};

/// A search of the graph costs a step for so many events, so that the limit on steps still bounds the time.
const EVENTS_PER_STEP: u64 = 8;

pub(crate) struct Order {
    finds_races: bool,
    block_threads: u32,
    grid: [u32; 3],
    clusters: Clusters,
    pub(crate) atomics: Option<Box<AtomicLog>>,
    /// Set while it is an asynchronous operation that accesses memory, and not its thread.
    pub(crate) acting: Option<Operation>,
    pub(crate) clocks: Clocks,
    pub(crate) replay: Replay,
    /// Whether this attempt knows the loads that later stores overtake.
    is_replaying: bool,
    /// Something was learnt that this attempt needed to know from its start.
    pub(crate) must_restart: bool,
    /// The loads that were reported as racy.
    racy_sites: FxHashSet<Site>,
    /// By lane, the race of the last racy load, and its bytes.
    latest: [Option<(Conflict, u32)>; LANES],
    /// By [`RaceId`].
    named: Vec<Conflict>,
    /// How many store instructions have run.
    stores: u32,
    /// See [`Outcome::order_dependent`](warpsmith_launch::Outcome::order_dependent).
    pub(crate) order_dependent: bool,
    pub(crate) leaves_copies_running: bool,
    /// See [`Outcome::synchronisers`](warpsmith_launch::Outcome::synchronisers).
    pub(crate) synchronisers: FxHashMap<Site, SynchroniserKind>,
}

impl Order {
    pub(crate) fn new(
        finds_races: bool,
        launch: &Launch,
        clusters: Clusters,
        options: &RunOptions,
        replay: Replay,
    ) -> Self {
        let block_threads = launch.threads_per_block() as u32;
        Self {
            finds_races,
            block_threads,
            grid: launch.grid,
            clusters,
            atomics: AtomicLog::new(options.atomics),
            acting: None,
            clocks: Clocks::new(block_threads, options),
            replay,
            is_replaying: false,
            must_restart: false,
            racy_sites: FxHashSet::default(),
            latest: [None; LANES],
            named: Vec::new(),
            stores: 0,
            order_dependent: false,
            leaves_copies_running: false,
            synchronisers: FxHashMap::default(),
        }
    }

    /// From now on, loads are looked up among those that an earlier attempt saw overtaken.
    pub(crate) fn start_replay(&mut self) {
        self.is_replaying = true;
    }

    /// The bytes of the host's memory that this takes, without the histories of objects.
    pub(crate) fn footprint(&self) -> u64 {
        self.clocks.footprint() as u64
    }

    #[inline(always)]
    pub(crate) fn count_store(&mut self) {
        self.stores = self.stores.saturating_add(1);
    }

    /// Notes that a strong access runs.
    #[inline]
    fn note_strong(&mut self, access: &Access) {
        let semantics = access.ordering.semantics;
        let kind = match (semantics.acquires(), semantics.releases()) {
            (true, true) => SynchroniserKind::AcquireRelease,
            (true, false) => SynchroniserKind::Acquire,
            (false, true) => SynchroniserKind::Release,
            (false, false) => SynchroniserKind::Relaxed,
        };
        self.synchronisers.insert(access.site, kind);
    }

    /// The steps that searches have cost since the last call.
    fn take_search_steps(&mut self) -> u64 {
        let steps = self.clocks.graph.visited / EVENTS_PER_STEP;
        self.clocks.graph.visited %= EVENTS_PER_STEP;
        steps
    }
}

impl Machine<'_> {
    /// A memory fence by each lane of `mask`.
    pub fn fence(&mut self, mask: Mask, fence: Fence, site: Site) {
        self.order.synchronisers.insert(site, SynchroniserKind::Fence);
        match fence {
            Fence::Ordered(_) | Fence::Total(_) | Fence::Membar(_) => {}
            Fence::Proxy => return,
            Fence::AsyncProxy(space) => {
                let first = self.thread(0);
                return self.order.clocks.fence_async_proxy(first, mask, space);
            }
        }
        for lane in mask.lanes() {
            let thread = self.thread(lane);
            self.order.clocks.fence(thread, fence);
            if let Some(log) = &mut self.order.atomics {
                log.note_fence(thread, fence);
            }
        }
        self.check_footprint();
    }

    /// Orders all that these lanes have done before all that they will do, as `bar.warp.sync` does once they have
    /// [met](crate::Warp::meet).
    pub fn order_lanes(&mut self, mask: Mask, site: Site) {
        self.order.synchronisers.insert(site, SynchroniserKind::WarpBarrier);
        let first = self.thread(0);
        let arrivals = self.order.clocks.arrive(first, mask, Arrivals::default());
        self.order.clocks.depart(first, mask, arrivals);
        self.check_footprint();
    }
}
