//! Clusters (PTX ISA 2.2.2): their registers and barrier, and data that goes to the shared memory of the next block.
//!
//! A block's memory is there only while it runs. So the cluster meets before the first access to a peer, and no block
//! goes on to its exit until the last one is over.

use warpsmith_ir::{Align, Atomicity, BinaryOp, CastOp, Op, Ordering, RmwOp, Type, Value, address_space};

use super::HOPPER;
use super::bulk::{CHUNK, WORD};
use super::mbarrier::{Mbarrier, Phase, Users};
use crate::build::{Cells, Smith, Val};
use crate::number::{Ty, int};

/// How the blocks of a grid, by their numbers, form clusters.
#[derive(Clone, Copy)]
struct Clusters {
    grid: [usize; 3],
    shape: [usize; 3],
    block_threads: usize,
}

impl Clusters {
    fn size(self) -> usize {
        self.shape.iter().product()
    }

    fn blocks(self) -> usize {
        self.grid.iter().product()
    }

    fn place(self, block: usize, axis: usize) -> usize {
        block / self.grid[..axis].iter().product::<usize>() % self.grid[axis]
    }

    fn cluster(self, block: usize) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.place(block, axis) / self.shape[axis])
    }

    fn rank(self, block: usize) -> usize {
        (0..3).rfold(0, |rank, axis| rank * self.shape[axis] + self.place(block, axis) % self.shape[axis])
    }

    /// The block of the same cluster that has this rank, which wraps round.
    fn peer(self, block: usize, rank: usize) -> usize {
        let is_peer =
            |&other: &usize| self.cluster(other) == self.cluster(block) && self.rank(other) == rank % self.size();
        (0..self.blocks()).find(is_peer).unwrap_or(block)
    }

    fn next_rank(self, thread: usize) -> usize {
        (self.rank(thread / self.block_threads) + 1) % self.size()
    }

    /// The thread in the same place of the block that is so many ranks further on.
    fn twin(self, thread: usize, ranks: usize) -> usize {
        let block = thread / self.block_threads;
        self.peer(block, self.rank(block) + ranks) * self.block_threads + thread % self.block_threads
    }

    /// The twin in the block whose next one is that of `thread`.
    fn previous_twin(self, thread: usize) -> usize {
        self.twin(thread, self.size() - 1)
    }
}

/// What a thread needs to pass a value between its block and the next.
struct Exchange {
    sent: Val,
    cells: Cells,
    /// The index of its cell.
    own: Value,
    /// Of the next block.
    rank: Value,
    theirs: Cells,
}

impl Smith<'_> {
    fn clusters(&self) -> Clusters {
        let [grid, shape] = [self.launch.grid, self.launch.cluster.unwrap_or([1; 3])].map(|it| it.map(|n| n as usize));
        Clusters { grid, shape, block_threads: self.block_threads() }
    }

    /// The clusters, if all their threads come here, once.
    fn whole_clusters(&self) -> Option<Clusters> {
        (self.blocks_may_cooperate() && self.active().count() == self.threads).then(|| self.clusters())
    }

    pub(in crate::steps) fn cluster_register(&mut self) {
        let clusters = self.clusters();
        let axis = self.draw.below(3);
        let on_axis = |name: &str| format!("{name}.{}", ["x", "y", "z"][axis]);
        let (name, of_block): (String, &dyn Fn(usize) -> usize) = match self.draw.below(6) {
            0 => (on_axis("clusterid"), &|block| clusters.cluster(block)[axis]),
            1 => (on_axis("nclusterid"), &|_| clusters.grid[axis] / clusters.shape[axis]),
            2 => (on_axis("cluster.ctaid"), &|block| clusters.place(block, axis) % clusters.shape[axis]),
            3 => (on_axis("cluster.nctaid"), &|_| clusters.shape[axis]),
            4 => ("cluster.ctarank".to_owned(), &|block| clusters.rank(block)),
            _ => ("cluster.nctarank".to_owned(), &|_| clusters.size()),
        };
        self.read_register(&name, &|thread| of_block(thread / clusters.block_threads) as u32);
    }

    pub(super) fn meet_in_cluster(&mut self) {
        let aligned = self.draw.pick(&["", ".aligned"]);
        self.act(&format!("barrier.cluster.arrive{aligned}"), &[]);
        self.act(&format!("barrier.cluster.wait{aligned}"), &[]);
    }

    /// A meeting that orders no memory, and only shows that all blocks run.
    fn await_peers(&mut self) {
        let aligned = self.draw.pick(&["", ".aligned"]);
        self.act(&format!("barrier.cluster.arrive.relaxed{aligned}"), &[]);
        self.act(&format!("barrier.cluster.wait{aligned}"), &[]);
    }

    fn next_rank(&mut self, clusters: Clusters) -> Value {
        if self.draw.coin() {
            return self.thread_input(&|thread| clusters.next_rank(thread));
        }
        let rank = self.intrinsic("nvvm.read.ptx.sreg.cluster.ctarank", Type::I32, &[]);
        let size = self.intrinsic("nvvm.read.ptx.sreg.cluster.nctarank", Type::I32, &[]);
        let one = self.int(Type::I32, 1);
        let next = self.plain(BinaryOp::Add, rank, one);
        self.plain(BinaryOp::URem, next, size)
    }

    /// The same shared `address` in the block of this `rank`, in the cluster's address space.
    fn in_cluster_space(&mut self, address: Value, rank: Value) -> Value {
        let ty = self.module.cx.pointer_type(address_space::SHARED_CLUSTER);
        self.intrinsic("nvvm.mapa.shared.cluster", ty, &[address, rank])
    }

    /// The same cells in the block of this `rank`.
    fn remote(&mut self, cells: Cells, rank: Value) -> Cells {
        let start = if self.target.meets(HOPPER) && self.draw.coin() {
            let mapped = self.in_cluster_space(cells.start, rank);
            if self.draw.percent(25) { self.cast_pointer(mapped, address_space::GENERIC) } else { mapped }
        } else {
            let generic = self.cast_pointer(cells.start, address_space::GENERIC);
            self.intrinsic("nvvm.mapa", Type::PTR, &[generic, rank])
        };
        Cells { start, ..cells }
    }

    /// A value for each thread to send, a cell for it in every block, and which is the next block.
    fn prepare_exchange(&mut self, clusters: Clusters) -> Exchange {
        let sent = self.cargo();
        let cells = self.shared_cells(sent.ty);
        let own = self.block_index();
        let rank = self.next_rank(clusters);
        Exchange { sent, cells, own, rank, theirs: self.remote(cells, rank) }
    }

    /// Each thread stores a value at home, and loads that of its twin in the next block.
    pub(in crate::steps) fn remote_load(&mut self) {
        let Some(clusters) = self.whole_clusters() else { return self.cluster_register() };
        let Exchange { sent, cells, own, theirs, .. } = self.prepare_exchange(clusters);
        self.store_cell(&cells, own, sent.value);
        self.meet_in_cluster();
        let value = self.load_cell(&theirs, own);
        self.meet_in_cluster();
        self.keep_received(value, &sent, &|thread| clusters.twin(thread, 1));
        if self.draw.percent(30) {
            let generic = self.cast_pointer(theirs.start, address_space::GENERIC);
            let value = self.intrinsic("nvvm.getctarank", Type::I32, &[generic]);
            let known = self.tabulate(Ty::I32, &mut |thread, _| Some(clusters.next_rank(thread) as u128));
            self.keep(Val::exact(value, Ty::I32, known));
        }
    }

    /// Each thread stores a value in the next block. The cluster's barrier hands it over, or an mbarrier there.
    pub(in crate::steps) fn remote_store(&mut self) {
        let Some(clusters) = self.whole_clusters() else { return self.cluster_register() };
        let Exchange { sent, cells, own, rank, theirs } = self.prepare_exchange(clusters);
        if self.target.meets(HOPPER) && self.draw.coin() {
            let leader = self.leader();
            let mbarrier = self.mbarrier(leader, clusters.block_threads, Users::Cluster);
            self.store_cell(&theirs, own, sent.value);
            let arguments = [self.in_cluster_space(mbarrier.address, rank), self.uniform(1)];
            self.act("mbarrier.arrive.scope.cluster.space.cluster", &arguments);
            self.wait_for_phase(mbarrier, Phase::Number(0));
        } else {
            self.await_peers();
            self.store_cell(&theirs, own, sent.value);
            self.meet_in_cluster();
        }
        let value = self.load_cell(&cells, own);
        self.keep_received(value, &sent, &|thread| clusters.previous_twin(thread));
    }

    /// Each thread adds to its own cell and to that of its twin in the next block.
    pub(in crate::steps) fn remote_sum(&mut self) {
        let Some(clusters) = self.whole_clusters() else { return self.cluster_register() };
        let ty = self.draw.pick(&[Ty::I32, Ty::I32, Ty::I64]);
        let [first, near, far] = [(); 3].map(|()| self.operand(ty));
        let cells = self.shared_cells(ty);
        let own = self.block_index();
        let rank = self.next_rank(clusters);
        let theirs = self.remote(cells, rank);
        self.store_cell(&cells, own, first.value);
        self.meet_in_cluster();
        for (cells, added) in [(cells, &near), (theirs, &far)] {
            let scope = if self.target.llvm >= 22 { self.draw.pick(&["", "cluster", "device"]) } else { "" };
            let atomic = Atomicity { ordering: Ordering::Monotonic, scope: self.module.cx.symbol(scope) };
            let op = Op::AtomicRmw { op: RmwOp::Add, atomic, align: Align::new(ty.bytes() as u64) };
            let cell = self.cell(&cells, own);
            self.emit(op, self.type_of(added.value), &[cell, added.value]);
        }
        self.meet_in_cluster();
        let value = self.load_cell(&cells, own);
        let known = self.tabulate(ty, &mut |thread, _| {
            let terms = [(&first, thread), (&near, thread), (&far, clusters.previous_twin(thread))];
            let sum: Option<u128> = terms.into_iter().map(|(term, thread)| Some(term.of_thread(thread)?[0])).sum();
            Some(sum? & int::mask(ty.bits()))
        });
        self.keep(Val::exact(value, ty, known));
    }

    /// Each block copies its stage to that of the next.
    pub(in crate::steps) fn remote_copy(&mut self) {
        let clusters = self.whole_clusters().filter(|it| self.target.meets(HOPPER) && it.block_threads >= CHUNK);
        let Some(clusters) = clusters else { return self.remote_store() };
        let count = CHUNK * (1 + self.draw.below(clusters.block_threads / CHUNK));
        let (source, stored) = self.fill_stage();
        let rank = self.next_rank(clusters);
        let issue = &mut |smith: &mut Self, stage: Value, mbarrier: Mbarrier| {
            let [to, signal] = [stage, mbarrier.address].map(|address| smith.in_cluster_space(address, rank));
            // The intrinsic takes its mbarrier in the block's address space, though that must be the receiver's.
            let integer = smith.ty(smith.address_type(address_space::SHARED));
            let signal = smith.emit(Op::Cast(CastOp::PtrToInt), integer, &[signal]);
            let signal = smith.emit(Op::Cast(CastOp::IntToPtr), smith.type_of(stage), &[signal]);
            let bytes = smith.uniform(count * WORD);
            smith.act("cp.async.bulk.shared.cta.to.cluster", &[to, signal, source.start, bytes]);
        };
        let word_at = |block: usize, word: usize| {
            let sender = clusters.previous_twin(block * clusters.block_threads + word);
            stored.of_thread(sender).expect("a stage holds known words")[0] as u64
        };
        self.load_stage(count, Users::Cluster, issue, &word_at);
        self.meet_in_cluster();
    }

    /// Each block loads one chunk, for all blocks of its cluster.
    pub(in crate::steps) fn multicast(&mut self) {
        let Some(clusters) = self.whole_clusters().filter(|_| self.target.meets(HOPPER)) else {
            return self.remote_load();
        };
        let (source, words) = self.random_words(CHUNK * clusters.blocks());
        let number = self.thread_input(&|thread| thread / clusters.block_threads);
        let source = self.row(source, CHUNK * WORD, number);
        let rank = self.intrinsic("nvvm.read.ptx.sreg.cluster.ctarank", Type::I32, &[]);
        let issue = &mut |smith: &mut Self, stage: Value, mbarrier: Mbarrier| {
            let to = smith.row(stage, CHUNK * WORD, rank);
            let to = smith.cast_pointer(to, address_space::SHARED_CLUSTER);
            let bytes = smith.uniform(CHUNK * WORD);
            let blocks = smith.int(Type::I16, (1 << clusters.size()) - 1);
            let is_multicast = smith.int(Type::I1, 1);
            let [policy, has_policy] = smith.cache_hint();
            let arguments = [to, mbarrier.address, source, bytes, blocks, policy, is_multicast, has_policy];
            smith.act("cp.async.bulk.global.to.shared.cluster", &arguments);
        };
        let word_at = |block, word: usize| words[clusters.peer(block, word / CHUNK) * CHUNK + word % CHUNK];
        self.load_stage(CHUNK * clusters.size(), Users::Cluster, issue, &word_at);
        self.meet_in_cluster();
    }
}
