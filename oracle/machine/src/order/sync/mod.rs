//! What synchronises two threads (ISA 8.9.4): a barrier, a meeting of a warp, and a release pattern whose write an
//! acquire pattern reads (ISA 8.8).
//!
//! A strong store publishes the thread's latest release at its word, and a read-modify-write adds to what is there,
//! which makes a release sequence. A strong load observes what is published, and an acquire takes that in. The release
//! and the acquire must each have the other's thread in its scope. That the write and the read do is checked as a race
//! on the word itself.
//!
//! CUDA's `__threadfence` is older than that model, and code relies on what it was said to do: it makes the thread's
//! stores visible throughout its scope. So whoever learns that such a fence has run, from a strong load or at a barrier,
//! needs no fence to see those stores, nor to tell others of them.

mod proxy;
mod signals;

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_launch::{Atomics, FenceRules, RunOptions};

use self::proxy::ProxyFences;
use super::graph::{Event, Graph, Party};
use crate::{Fence, LANES, Mask, Ordering, Scope, Semantics};

/// Releases, by who can acquire them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Releases {
    /// An acquire of any scope in the same block.
    block: Event,
    /// An acquire in the same cluster, whose scope is that or wider.
    cluster: Event,
    /// An acquire whose scope is the device.
    device: Event,
}

/// The state of one thread.
#[derive(Clone, Copy, Debug, Default)]
struct Clock {
    /// The latest event that comes before its next step.
    latest: Event,
    /// Its latest release fences.
    fenced: Releases,
    /// Whether it has run or learnt of a `membar`, which is then among them.
    has_membar: bool,
    /// What its strong loads have read and it has not acquired, and the word of the last of them.
    observed: Releases,
    observed_word: u64,
}

/// What the threads that have arrived at a barrier bring to those that wait there.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Arrivals {
    event: Event,
    /// The `membar`s that they have run or learnt of.
    membars: Releases,
}

/// The release sequence of one word.
#[derive(Clone, Copy, Debug, Default)]
struct Sequence {
    /// Grows when a store ends the sequence.
    generation: u32,
    /// The releases whose scope is the device.
    device: Event,
    last_releaser: u32,
    /// It holds a `membar`, so a load acquires it with no fence.
    has_membar: bool,
}

/// What the threads of one block have added to a [`Sequence`].
#[derive(Clone, Copy, Debug, Default)]
struct Contribution {
    generation: u32,
    /// The releases whose scope is the block.
    narrow: Event,
    /// The others, which the sequence has too.
    wide: Event,
}

/// A 32-bit word of memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    /// Its generic address, divided by 4.
    pub(crate) number: u64,
    pub(crate) is_shared: bool,
}

/// The state of one block.
#[derive(Debug, Default)]
pub(crate) struct BlockClocks {
    first_thread: u32,
    /// The number of its cluster, if that has other blocks.
    cluster: Option<u32>,
    /// The latest barrier of the whole block.
    barrier: Event,
    /// By thread. Empty while only such barriers have ordered anything.
    clocks: Vec<Clock>,
    /// The latest `fence.sc` of the block.
    sc_fence: Event,
    shared: FxHashMap<u64, Sequence>,
    contributions: FxHashMap<u64, Contribution>,
    has_acquired: bool,
    /// Those that cover shared memory.
    proxy_fences: ProxyFences,
    /// Operations, each with a thread that is known to come after its end. It saves searches.
    ended: FxHashSet<(Event, u32)>,
    /// Some operations that end before the latest barrier of the block, each in a place that its number picks.
    ended_for_all: [Event; 31],
}

impl BlockClocks {
    pub(crate) fn new(first_thread: u32, cluster: Option<u32>) -> Self {
        Self { first_thread, cluster, ..Self::default() }
    }
}

/// Happens-before. Threads go by their number in the grid, and one that acts is of the running block.
#[derive(Debug)]
pub(crate) struct Clocks {
    pub(super) graph: Graph,
    rules: FenceRules,
    block_threads: u32,
    pub(crate) block: BlockClocks,
    global: FxHashMap<u64, Sequence>,
    /// By cluster and word, the generation of its sequence and the releases that reach the whole cluster.
    of_clusters: FxHashMap<(u32, u64), (u32, Event)>,
    /// The latest `fence.sc` whose scope is the device, and by cluster the latest whose scope is at least that.
    sc_fence: Event,
    cluster_sc_fences: FxHashMap<u32, Event>,
    /// By the first thread of their block, those that cover global memory.
    global_proxy_fences: FxHashMap<u32, ProxyFences>,
    /// Whether sequentially consistent fences of every kind synchronise in the order in which they run.
    pub(super) orders_all_sc_fences: bool,
    pub(crate) saw_membar: bool,
}

impl Clocks {
    pub(super) fn new(block_threads: u32, options: &RunOptions) -> Self {
        Self {
            graph: Graph::new(block_threads),
            rules: options.fences,
            block_threads,
            block: BlockClocks::default(),
            global: FxHashMap::default(),
            of_clusters: FxHashMap::default(),
            sc_fence: 0,
            cluster_sc_fences: FxHashMap::default(),
            global_proxy_fences: FxHashMap::default(),
            orders_all_sc_fences: matches!(options.atomics, Atomics::Lagging(_)),
            saw_membar: false,
        }
    }

    pub(super) fn footprint(&self) -> usize {
        self.graph.footprint()
            + self.global.capacity() * size_of::<(u64, Sequence)>()
            + self.of_clusters.capacity() * size_of::<((u32, u64), (u32, Event))>()
            + self.global_proxy_fences.len() * ProxyFences::footprint(self.block_threads)
            + self.block.contributions.capacity() * size_of::<(u64, Contribution)>()
    }

    #[inline]
    pub(super) fn block_start(&self) -> u32 {
        self.block.first_thread
    }

    #[inline]
    pub(super) fn is_in_block(&self, thread: u32) -> bool {
        thread.wrapping_sub(self.block.first_thread) < self.block_threads
    }

    /// Whether the running block has passed a barrier since `time`.
    #[inline]
    pub(super) fn has_passed_barrier(&self, time: Event) -> bool {
        time <= self.block.barrier
    }

    /// Whether a thread of the running block has taken in a release, as one that holds a lock has.
    pub(super) fn has_acquired(&self) -> bool {
        self.block.has_acquired
    }

    /// Whether what `other` did at `time` happens before the next step of `thread`.
    pub(super) fn comes_before(&mut self, other: u32, time: Event, thread: u32) -> bool {
        self.graph.precedes(other, time, self.latest(thread))
    }

    #[inline]
    fn peek(&self, thread: u32) -> Clock {
        let clock = self.block.clocks.get((thread - self.block.first_thread) as usize);
        clock.copied().unwrap_or(Clock { latest: self.block.barrier, ..Clock::default() })
    }

    fn latest(&self, thread: u32) -> Event {
        self.peek(thread).latest
    }

    fn clock(&mut self, thread: u32) -> &mut Clock {
        let block = &mut self.block;
        if block.clocks.is_empty() {
            block.clocks.resize(self.block_threads as usize, Clock { latest: block.barrier, ..Clock::default() });
        }
        &mut block.clocks[(thread - block.first_thread) as usize]
    }

    fn sequences(&mut self, word: Word) -> &mut FxHashMap<u64, Sequence> {
        if word.is_shared { &mut self.block.shared } else { &mut self.global }
    }

    fn contribution(&self, word: Word, generation: u32) -> Contribution {
        let known = self.block.contributions.get(&word.number).filter(|known| known.generation == generation);
        known.copied().unwrap_or(Contribution { generation, ..Contribution::default() })
    }

    fn cluster_contribution(&self, word: Word, generation: u32) -> Event {
        let known = self.block.cluster.and_then(|cluster| self.of_clusters.get(&(cluster, word.number)));
        known.filter(|known| known.0 == generation).map_or(0, |known| known.1)
    }

    /// An event after every release that a thread of the running block could acquire at `word`.
    pub(super) fn published(&mut self, word: Word) -> Event {
        let Some(&Sequence { generation, device, .. }) = self.sequences(word).get(&word.number) else { return 0 };
        let near =
            self.graph.join(self.contribution(word, generation).narrow, self.cluster_contribution(word, generation));
        self.graph.join(near, device)
    }

    /// An event after all that `thread` has done or acquired, and after `also`.
    fn release(&mut self, thread: u32, also: Event) -> Event {
        let lane = (thread - self.block.first_thread) as usize % LANES;
        let party = Party::Lanes(thread - lane as u32, Mask::only(lane));
        let event = self.graph.add(party, [self.latest(thread), also]);
        self.clock(thread).latest = event;
        event
    }

    fn acquire(&mut self, thread: u32, releases: Releases, scope: Scope) {
        let mut taken = if scope >= Scope::Block { releases.block } else { 0 };
        if scope >= Scope::Cluster {
            taken = self.graph.join(taken, releases.cluster);
        }
        if scope >= Scope::Gpu {
            taken = self.graph.join(taken, releases.device);
        }
        if taken != 0 {
            self.block.has_acquired = true;
            self.clock(thread).latest = self.graph.join(self.latest(thread), taken);
        }
    }

    fn join_releases(&mut self, one: Releases, other: Releases) -> Releases {
        let device = self.graph.join(one.device, other.device);
        let mut join = |pair: (Event, Event)| {
            if pair == (one.device, other.device) { device } else { self.graph.join(pair.0, pair.1) }
        };
        Releases { block: join((one.block, other.block)), cluster: join((one.cluster, other.cluster)), device }
    }

    fn learn_of_membars(&mut self, thread: u32, membars: Releases) {
        let known = self.clock(thread).fenced;
        let fenced = self.join_releases(known, membars);
        let clock = self.clock(thread);
        clock.fenced = fenced;
        clock.has_membar = true;
    }

    /// A strong load of `word`.
    pub(crate) fn observe(&mut self, thread: u32, word: Word, ordering: Ordering) {
        let Some(&sequence) = self.sequences(word).get(&word.number) else { return };
        let Contribution { narrow, wide, .. } = self.contribution(word, sequence.generation);
        let scope = match ordering.semantics.acquires() {
            _ if sequence.has_membar => Scope::Gpu,
            true => ordering.scope,
            false => Scope::Thread,
        };
        let block = if scope >= Scope::Gpu { narrow } else { self.graph.join(narrow, wide) };
        let cluster = self.cluster_contribution(word, sequence.generation);
        let read = Releases { block, cluster, device: sequence.device };
        self.acquire(thread, read, scope);
        if sequence.has_membar {
            let cluster = self.graph.join(read.cluster, read.device);
            let block = self.graph.join(read.block, cluster);
            self.learn_of_membars(thread, Releases { block, cluster, ..read });
        }
        let Clock { observed, observed_word, .. } = *self.clock(thread);
        if observed_word == word.number {
            // A strong load and a later acquire of the same word are a pattern too.
            self.acquire(thread, observed, scope);
        }
        if scope < Scope::Gpu {
            let observed = self.join_releases(observed, read);
            let clock = self.clock(thread);
            clock.observed = observed;
            clock.observed_word = word.number;
        }
    }

    /// A strong store to `word`. One that `continues` the release sequence keeps what others have published there.
    pub(crate) fn publish(&mut self, thread: u32, word: Word, ordering: Ordering, continues: bool) {
        let clock = self.peek(thread);
        let mut releases = clock.fenced;
        if ordering.semantics.releases() && ordering.scope >= Scope::Block {
            releases = releases.renewed(self.release(thread, 0), ordering.scope);
        }
        let mut sequence = match self.sequences(word).get(&word.number) {
            None if releases.block == 0 => return,
            None => Sequence::default(),
            Some(&sequence) if continues || sequence.last_releaser == thread => sequence,
            Some(ended) => Sequence { generation: ended.generation.wrapping_add(1), ..Sequence::default() },
        };
        if releases.block != 0 {
            let mut contribution = self.contribution(word, sequence.generation);
            if releases.block != releases.device {
                contribution.narrow = self.graph.join(contribution.narrow, releases.block);
            }
            contribution.wide = self.graph.join(contribution.wide, releases.device);
            self.block.contributions.insert(word.number, contribution);
            if let Some(cluster) = self.block.cluster {
                let joined = self.graph.join(self.cluster_contribution(word, sequence.generation), releases.cluster);
                self.of_clusters.insert((cluster, word.number), (sequence.generation, joined));
            }
            sequence.device = self.graph.join(sequence.device, releases.device);
            sequence.last_releaser = thread;
            sequence.has_membar |= clock.has_membar;
        }
        self.sequences(word).insert(word.number, sequence);
    }

    pub(crate) fn fence(&mut self, thread: u32, fence: Fence) {
        let Ordering { semantics, scope } = match fence {
            Fence::Ordered(ordering) => ordering,
            Fence::Total(scope) => Ordering { semantics: Semantics::AcqRel, scope },
            Fence::Membar(scope) => Ordering { semantics: Semantics::SeqCst, scope },
            Fence::Proxy | Fence::AsyncProxy(_) => return,
        };
        if semantics.acquires() {
            let observed = self.clock(thread).observed;
            self.acquire(thread, observed, scope);
        }
        if !semantics.releases() || scope < Scope::Block {
            return;
        }
        let is_sc = semantics == Semantics::SeqCst;
        let is_membar = match self.rules {
            FenceRules::Isa => matches!(fence, Fence::Membar(_)),
            FenceRules::Cuda => is_sc,
            FenceRules::Patterns => false,
        };
        self.saw_membar |= is_membar;
        let synchronises =
            is_sc && self.rules == FenceRules::Isa || self.orders_all_sc_fences && fence.sequential_scope().is_some();
        let event = if synchronises { self.sc_fence(thread, scope) } else { self.release(thread, 0) };
        let clock = self.clock(thread);
        clock.fenced = clock.fenced.renewed(event, scope);
        clock.has_membar |= is_membar;
    }

    /// Each `fence.sc` synchronises with those before it that are morally strong with it (ISA 8.9.3).
    fn sc_fence(&mut self, thread: u32, scope: Scope) -> Event {
        let of_device = if scope >= Scope::Gpu { self.sc_fence } else { 0 };
        let cluster = self.block.cluster.filter(|_| scope >= Scope::Cluster);
        let of_cluster = cluster.and_then(|cluster| self.cluster_sc_fences.get(&cluster)).copied().unwrap_or(0);
        let wider = self.graph.join(of_cluster, of_device);
        let earlier = self.graph.join(self.block.sc_fence, wider);
        let event = self.release(thread, earlier);
        self.cluster_sc_fences.extend(cluster.map(|cluster| (cluster, event)));
        self.block.sc_fence = event;
        if scope >= Scope::Gpu {
            self.sc_fence = event;
        }
        event
    }

    /// Joins what `threads` bring to a barrier. Neighbours often bring the same.
    fn gather(&mut self, threads: impl Iterator<Item = u32>, mut membars: Releases) -> Arrivals {
        let mut event = 0;
        let mut previous = Clock::default();
        for thread in threads {
            let clock = self.peek(thread);
            if clock.latest != previous.latest {
                event = self.graph.join(event, clock.latest);
            }
            if clock.has_membar && !(previous.has_membar && previous.fenced == clock.fenced) {
                membars = self.join_releases(membars, clock.fenced);
            }
            previous = clock;
        }
        Arrivals { event, membars }
    }

    /// Adds these lanes of the warp at `first` to those that arrived `earlier`.
    pub(crate) fn arrive(&mut self, first: u32, lanes: Mask, earlier: Arrivals) -> Arrivals {
        let Arrivals { event, membars } = self.gather(lanes.lanes().map(|lane| first + lane as u32), earlier.membars);
        Arrivals { event: self.graph.add(Party::Lanes(first, lanes), [event, earlier.event]), membars }
    }

    /// Puts the next steps of these lanes after all that have [arrived](Self::arrive), as they themselves have.
    pub(crate) fn depart(&mut self, first: u32, lanes: Mask, arrivals: Arrivals) {
        lanes.lanes().for_each(|lane| self.leave(first + lane as u32, arrivals));
    }

    fn leave(&mut self, thread: u32, Arrivals { event, membars }: Arrivals) {
        let clock = self.clock(thread);
        clock.latest = event;
        if clock.has_membar {
            // It has brought its own fences.
            clock.fenced = membars;
        } else if membars.block != 0 {
            self.learn_of_membars(thread, membars);
        }
    }

    /// A barrier of the whole block. It also comes after the threads that have exited.
    pub(crate) fn pass_barrier(&mut self) {
        let first = self.block.first_thread;
        let threads = first..first + self.block.clocks.len() as u32;
        let Arrivals { event, membars } = self.gather(threads.clone(), Releases::default());
        let event = self.graph.add(Party::Block(first), [event, self.block.barrier]);
        self.block.barrier = event;
        threads.for_each(|thread| self.leave(thread, Arrivals { event, membars }));
    }
}

impl Releases {
    /// With a later release by the same thread.
    fn renewed(self, event: Event, scope: Scope) -> Self {
        let within = |least, older| if scope >= least { event } else { older };
        Self { block: event, cluster: within(Scope::Cluster, self.cluster), device: within(Scope::Gpu, self.device) }
    }
}
