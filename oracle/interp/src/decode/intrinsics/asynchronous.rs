//! The intrinsics of mbarriers, bulk copies and clusters, and the waits of the tensor cores.
//!
//! They compute nothing: each moves bytes or changes state that the machine keeps, and that inline PTX shares. LLVM's
//! NVPTX guide defines each by the instruction that it stands for, so that is how it is run.

use warpsmith_machine::{Fence, Ordering, Scope, Semantics, Space};

use super::{Emitter, Invocation, Lowered, NVVM, Row, effect, malformed, need, nothing, one, require};
use crate::code::{Item, Items, Kind, Memory, Op};

pub(super) const ROWS: &[Row] = &[
    (NVVM, "elect.sync", |emit, call| emit.ptx("elect.sync $0|$1, $2;", &[32, 1], &[call.sized(0, 32)?])),
    (NVVM, "fence.proxy", proxy_fence),
    (NVVM, "fence.acquire.sync_restrict", |emit, _| cluster_fence(emit, Semantics::Acquire)),
    (NVVM, "fence.release.sync_restrict", |emit, _| cluster_fence(emit, Semantics::Release)),
    (NVVM, "fence.mbarrier_init tcgen05.fence.before", |emit, _| cluster_fence(emit, Semantics::Release)),
    (NVVM, "tcgen05.fence.after", |emit, _| cluster_fence(emit, Semantics::Acquire)),
    (NVVM, "cp.async.bulk.prefetch cp.async.bulk.tensor.prefetch", nothing),
    (NVVM, "tcgen05.wait.ld", |emit, _| emit.ptx("tcgen05.wait::ld.sync.aligned;", &[], &[])),
    (NVVM, "tcgen05.wait.st", |emit, _| emit.ptx("tcgen05.wait::st.sync.aligned;", &[], &[])),
    (NVVM, "wgmma.fence wgmma.commit_group wgmma.wait_group barrier.cluster.arrive barrier.cluster.wait", as_named),
    (NVVM, "cp.async.bulk.commit.group cp.async.bulk.wait.group", as_named),
    (NVVM, "is_explicit_cluster", |emit, _| {
        let is_explicit = emit.machine.ids().has_explicit_clusters();
        one(emit.literal(1, is_explicit.into()))
    }),
    (NVVM, "mapa getctarank", locate),
    (NVVM, "mbarrier", mbarrier),
    (NVVM, "cp.async.mbarrier.arrive", arrive_after_copies),
    (NVVM, "cp.async.bulk.global.to.shared cp.async.bulk.shared.cta.to", bulk_copy),
    (
        NVVM,
        "cp.async.bulk.tensor.g2s.tile cp.async.bulk.tensor.g2s.cta.tile cp.async.bulk.tensor.s2g.tile",
        tensor_copy,
    ),
];

const TELLS_MBARRIER: &str = "mbarrier::complete_tx::bytes";

fn proxy_fence(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    if call.suffix.contains("tensormap") && call.has("release") {
        return emit.ptx("fence.proxy.tensormap::generic.release.gpu;", &[], &[]);
    }
    if call.suffix.contains("tensormap") {
        return emit.ptx("fence.proxy.tensormap::generic.acquire.gpu [$0], 128;", &[], &[call.pointer(0)?]);
    }
    if call.has("shared_cluster") {
        cluster_fence(emit, Semantics::Release)?;
    }
    let fence = if call.has("async") && !call.has("global") { Fence::AsyncProxy } else { Fence::Proxy };
    effect(emit, Op::Memory(Memory::Fence(fence)))
}

fn cluster_fence(emit: &mut Emitter<'_>, semantics: Semantics) -> Lowered<Items> {
    effect(emit, Op::Memory(Memory::Fence(Fence::Ordered(Ordering { semantics, scope: Scope::Cluster }))))
}

/// The name is the opcode, and an argument is a literal.
fn as_named(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let name = call.name.trim_start_matches(NVVM).replace(".group", "_group");
    let opcode = [name.as_str(), call.suffix].join(".");
    let literal = if call.args.is_empty() { String::new() } else { need(emit.known(call.scalar(0)?))?.to_string() };
    emit.ptx(&format!("{} {literal};", opcode.trim_end_matches('.')), &[], &[])
}

fn space(pointer: Item) -> &'static str {
    if pointer.kind == Kind::Pointer(Space::Shared) { ".shared" } else { "" }
}

fn locate(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let pointer = call.pointer(0)?;
    let form = format!("{}.u{}", space(pointer), pointer.width);
    if call.word() == "getctarank" {
        return emit.ptx(&format!("getctarank{form} $0, $1;"), &[32], &[pointer]);
    }
    let mapped = emit.ptx(&format!("mapa{form} $0, $1, $2;"), &[pointer.width], &[pointer, call.sized(1, 32)?])?[0];
    let mapped = emit.resize(mapped, need(call.leaves.first())?.width, false);
    Ok(emit.unpack_pointers(mapped, call.leaves))
}

fn mbarrier(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    if call.has("pending") {
        return emit.ptx("mbarrier.pending_count.b64 $0, $1;", &[32], &[call.sized(0, 64)?]);
    }
    let action = call.suffix.split(".scope").next().unwrap_or_default();
    let words: Vec<&str> = action.split('.').filter(|word| !["shared", "tl"].contains(word)).collect();
    let opcode = words.join(".").replace(".wait", "_wait").replace(".tx", "_tx").replace(".drop", "_drop");
    let inputs = call.scalars()?;
    let widths: Vec<u32> = call.leaves.iter().map(|leaf| leaf.width).collect();
    let result = match widths[..] {
        [_] => "$0, ",
        _ if call.has("arrive") => "_, ",
        _ => "",
    };
    let rest: String = (1..inputs.len()).map(|position| format!(", ${}", widths.len() + position)).collect();
    let template = format!("mbarrier.{opcode}{}.b64 {result}[${}]{rest};", space(call.pointer(0)?), widths.len());
    emit.ptx(&template, &widths, &inputs)
}

fn arrive_after_copies(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (pointer, counts) = (call.pointer(0)?, if call.has("noinc") { ".noinc" } else { "" });
    emit.ptx(&format!("cp.async.mbarrier.arrive{counts}{}.b64 [$0];", space(pointer)), &[], &[pointer])
}

/// The modifier and the operand of a multicast, if the flag that stands two places after the `mask` asks for one.
fn multicast(emit: &Emitter<'_>, call: Invocation<'_>, mask: usize) -> Lowered<(&'static str, String)> {
    let is_wanted = need(emit.known(call.sized(mask + 2, 1)?))? == 1;
    Ok(if is_wanted { (".multicast::cluster", format!(", ${mask}")) } else { ("", String::new()) })
}

fn bulk_copy(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (template, count) = match (call.word(), call.suffix) {
        ("shared", "cta") => (format!("shared::cta.global.{TELLS_MBARRIER} [$0], [$2], $3, [$1]"), 4),
        ("shared", "cluster") => {
            let (modifier, operand) = multicast(emit, call, 4)?;
            (format!("shared::cluster.global.{TELLS_MBARRIER}{modifier} [$0], [$2], $3, [$1]{operand}"), 5)
        }
        ("to", "cluster") => (format!("shared::cluster.shared::cta.{TELLS_MBARRIER} [$0], [$2], $3, [$1]"), 4),
        ("to", "global") => ("global.shared::cta.bulk_group [$0], [$1], $2".into(), 3),
        _ => return malformed(),
    };
    emit.ptx(&format!("cp.async.bulk.{template};"), &[], need(call.scalars()?.get(..count))?)
}

fn tensor_copy(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let axes = 1 + need(["1d", "2d", "3d", "4d", "5d"].iter().position(|&name| name == call.suffix))?;
    let is_store = call.name.contains("s2g");
    let map = if is_store { 1 } else { 2 };
    let corner: Vec<String> = (1..=axes).map(|axis| format!("${}", map + axis)).collect();
    let tile = format!("[${map}, {{{}}}]", corner.join(", "));
    let mut count = map + 1 + axes;
    let template = if is_store {
        format!("global.shared::cta.bulk_group {tile}, [$0]")
    } else if call.name.contains(".cta.") {
        format!("shared::cta.global.{TELLS_MBARRIER} [$0], {tile}, [$1]")
    } else {
        let (modifier, operand) = multicast(emit, call, count)?;
        // A last argument of 2 tells the mbarrier of a pair of blocks.
        require(call.scalar(count + 4).ok().is_none_or(|group| matches!(emit.known(group), Some(0 | 1))))?;
        count += 1;
        format!("shared::cluster.global.{TELLS_MBARRIER}{modifier} [$0], {tile}, [$1]{operand}")
    };
    emit.ptx(&format!("cp.async.bulk.tensor.{axes}d.{template};"), &[], need(call.scalars()?.get(..count))?)
}
