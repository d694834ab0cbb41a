//! The intrinsics of mbarriers and clusters, and the fences of asynchronous operations.

use warpsmith_ir::IntPredicate;
use warpsmith_machine::{Fence, Mbarrier, MbarrierLayout, Ordering, Scope, Semantics, Space};

use super::{Emitter, Invocation, Lowered, NVVM, Row, effect, look_up, malformed, need, one, require};
use crate::asynchronous::Async;
use crate::code::{Item, Items, Kind, Memory, Op, Place};

pub(super) const ROWS: &[Row] = &[
    (NVVM, "mbarrier", mbarrier),
    (NVVM, "mbarrier.pending.count", |emit, call| one(emit.field(call.sized(0, 64)?, 32, Kind::Int, 32))),
    (NVVM, "cp.async.mbarrier.arrive", |emit, call| {
        arrive_later(emit, call.pointer(0)?, Mbarrier::AfterCopies { counts: call.has("noinc") })
    }),
    (NVVM, "fence.proxy", proxy_fence),
    (NVVM, "fence.proxy.tensormap_generic.release", |emit, _| emit.asynchronous(Async::ReleaseMaps)),
    (NVVM, "fence.proxy.tensormap_generic.acquire", |emit, call| {
        let map = emit.plain_place(call.pointer(0)?, 1)?;
        emit.asynchronous(Async::AcquireMap(map))
    }),
    (NVVM, "fence.acquire.sync_restrict tcgen05.fence.after", |emit, _| cluster_fence(emit, Semantics::Acquire)),
    (NVVM, "fence.release.sync_restrict fence.mbarrier_init tcgen05.fence.before", |emit, _| {
        cluster_fence(emit, Semantics::Release)
    }),
    (NVVM, "wgmma.fence wgmma.commit_group wgmma.wait_group", order_products),
    (NVVM, "barrier.cluster.arrive barrier.cluster.wait cluster.barrier", cluster_barrier),
    (NVVM, "is_explicit_cluster", |emit, _| {
        let is_explicit = emit.machine.ids().has_explicit_clusters();
        one(emit.literal(1, is_explicit.into()))
    }),
    (NVVM, "mapa getctarank", locate),
    (NVVM, "st.async.i32 st.async.i64 st.async.i128", |emit, call| {
        let value = need(call.arg(1)?.items.first().copied().filter(|it| matches!(it.width, 32 | 64 | 128)))?;
        let target = emit.plain_place(call.pointer(0)?, (value.width / 8).into())?.part(0, value.width / 8);
        let mbarrier = emit.told_mbarrier(call.pointer(2)?)?;
        emit.asynchronous(Async::Store { target, value, mbarrier })
    }),
    (NVVM, "st.async.gpu st.async.sys st.async.mmio.sys", store_to_global),
    (NVVM, "clusterlaunchcontrol.try_cancel", cancel_cluster),
    (NVVM, "clusterlaunchcontrol.query_cancel", query_cancel),
];

/// In bytes.
const MBARRIER_SIZE: u32 = 8;
const RESPONSE_SIZE: u32 = 16;

impl Emitter<'_> {
    /// Emits `op`, after which the warp's turn may be over.
    pub(super) fn asynchronous(&mut self, op: Async) -> Lowered<Items> {
        self.push(Op::Async(Box::new(op)));
        effect(self, Op::Enter { steps: 1 })
    }

    pub(super) fn mbarrier_at(&self, pointer: Item, semantics: Semantics, scope: Scope) -> Lowered<Place> {
        Ok(self.place(pointer, MBARRIER_SIZE.into(), Ordering { semantics, scope })?.part(0, MBARRIER_SIZE))
    }

    /// The one that an asynchronous operation tells of its end.
    pub(super) fn told_mbarrier(&self, pointer: Item) -> Lowered<Place> {
        self.mbarrier_at(pointer, Semantics::Release, Scope::Cluster)
    }
}

fn layout(emit: &Emitter<'_>, call: Invocation<'_>, position: usize) -> Lowered<MbarrierLayout> {
    call.option(emit, position, &[MbarrierLayout::V0, MbarrierLayout::V1])
}

fn mbarrier(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (action, semantics) = match call.words().next() {
        Some("init") => (Mbarrier::Init(layout(emit, call, 2)?), Semantics::Relaxed),
        Some("check_layout") => (Mbarrier::HasLayout(layout(emit, call, 1)?), Semantics::Relaxed),
        Some("inval") => (Mbarrier::Invalidate, Semantics::Relaxed),
        Some("expect") => (Mbarrier::ExpectBytes, Semantics::Relaxed),
        Some("complete") => (Mbarrier::CompleteBytes, Semantics::Relaxed),
        Some("arrive") => {
            let [drops, expects_bytes, stays_open] = ["drop", "expect", "noComplete"].map(|word| call.has(word));
            (Mbarrier::Arrive { drops, expects_bytes, may_complete: !stays_open }, Semantics::Release)
        }
        Some("test" | "try") if call.has("parity") => (Mbarrier::TestParity, Semantics::Acquire),
        Some("test" | "try") => (Mbarrier::TestState, Semantics::Acquire),
        _ => return malformed(),
    };
    let semantics = if call.has("relaxed") { Semantics::Relaxed } else { semantics };
    let scope = if call.suffix.contains("scope.cluster") { Scope::Cluster } else { Scope::Block };
    let at = emit.mbarrier_at(call.pointer(0)?, semantics, scope)?;
    let operand = if call.args.len() > 1 { call.scalar(1)? } else { emit.literal(32, 1) };
    // One in another block may have a mask, which counts only if the flag after it is set.
    if call.args.len() > 3 && need(emit.known(call.sized(3, 1)?))? == 1 {
        return emit.asynchronous(Async::Mbarriers { action, at, operand, blocks: call.sized(2, 32)? });
    }
    let result = match (action, call.leaves) {
        (Mbarrier::HasLayout(_) | Mbarrier::TestParity | Mbarrier::TestState, _) => Some(emit.fresh(Kind::Int, 1)),
        (Mbarrier::Arrive { .. }, [_]) => Some(emit.fresh(Kind::Int, 64)),
        _ => None,
    };
    emit.asynchronous(Async::Mbarrier { action, at, operand, result })?;
    Ok(result.into_iter().collect())
}

/// An arrival that comes once the thread's earlier operations are done.
pub(super) fn arrive_later(emit: &mut Emitter<'_>, pointer: Item, action: Mbarrier) -> Lowered<Items> {
    let at = emit.told_mbarrier(pointer)?;
    let operand = emit.literal(32, 0);
    emit.asynchronous(Async::Mbarrier { action, at, operand, result: None })
}

/// Nothing can wait for it but by reading what it stores, so it counts as a release that is done at once.
fn store_to_global(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let value = call.without_options(emit, 2)?.scalar(1)?;
    let scope = if call.word() == "gpu" { Scope::Gpu } else { Scope::System };
    let place =
        emit.place(call.pointer(0)?, (value.width / 8).into(), Ordering { semantics: Semantics::Release, scope })?;
    emit.store_item(value, place, 0);
    Ok(Items::new())
}

fn proxy_fence(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    // Triton follows this one with a relaxed arrival, and then has the other block of a pair read the stores.
    if call.suffix == "async.shared_cluster" {
        cluster_fence(emit, Semantics::Release)?;
    }
    let fence = match call.words().next() {
        Some("async") if call.has("global") => Fence::AsyncProxy(Some(Space::Global)),
        Some("async") if call.suffix == "async" => Fence::AsyncProxy(None),
        Some("async" | "async_generic") => Fence::AsyncProxy(Some(Space::Shared)),
        Some("alias") => Fence::Proxy,
        _ => return malformed(),
    };
    effect(emit, Op::Memory(Memory::Fence(fence)))
}

fn cluster_fence(emit: &mut Emitter<'_>, semantics: Semantics) -> Lowered<Items> {
    effect(emit, Op::Memory(Memory::Fence(Fence::Ordered(Ordering { semantics, scope: Scope::Cluster }))))
}

/// No intrinsic starts a `wgmma`. These order the ones of inline PTX, which the emulator keeps, so they go there too.
fn order_products(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    require(call.suffix == "sync.aligned")?;
    let kept = if call.args.is_empty() { String::new() } else { need(emit.known(call.scalar(0)?))?.to_string() };
    emit.fixed_assembly(&format!("wgmma.{}.sync.aligned {kept};", call.word()))
}

/// LLVM says in the name what is done, and NVVM IR in an argument.
fn cluster_barrier(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let flags = call.scalar(0).ok().and_then(|flags| emit.known(flags));
    let op = match (call.word(), flags) {
        ("arrive", _) if call.has("relaxed") => Async::ArriveAtCluster(Semantics::Relaxed),
        (_, Some(16)) => Async::ArriveAtCluster(Semantics::Relaxed),
        ("arrive", _) | (_, Some(0)) => Async::ArriveAtCluster(Semantics::Release),
        ("wait", _) | (_, Some(1)) => Async::WaitForCluster,
        _ => return malformed(),
    };
    emit.asynchronous(op)
}

fn locate(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let pointer = call.pointer(0)?;
    let rank = (call.word() == "mapa").then(|| call.sized(1, 32)).transpose()?;
    let leaf = need(call.leaves.first().filter(|leaf| (32..=64).contains(&leaf.width)))?;
    let dst = emit.fresh(leaf.kind, leaf.width);
    emit.asynchronous(Async::Locate { dst, pointer, rank })?;
    one(dst)
}

fn cancel_cluster(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let response = emit.plain_place(call.pointer(0)?, RESPONSE_SIZE.into())?.part(0, RESPONSE_SIZE);
    let mbarrier = emit.told_mbarrier(call.pointer(1)?)?;
    emit.asynchronous(Async::CancelCluster { response, mbarrier, tells_all: call.has("multicast") })
}

/// The machine's response has the coordinates of the first block, and then whether there is one.
fn query_cancel(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let response = need(call.arg(0)?.items.first().copied().filter(|item| item.width == 8 * RESPONSE_SIZE))?;
    let last = emit.field(response, 96, Kind::Int, 32);
    let is_cancelled = emit.compare(IntPredicate::Ne, last, 0);
    if call.suffix == "is_canceled" {
        return one(is_cancelled);
    }
    let axes = [("get_first_ctaid.x", 0), ("get_first_ctaid.y", 32), ("get_first_ctaid.z", 64)];
    let coordinate = emit.field(response, look_up(&axes, call.suffix)?, Kind::Int, 32);
    // The guide calls the question undefined after a failure, but the intrinsic is one that LLVM may speculate.
    one(emit.provided(is_cancelled, coordinate))
}
