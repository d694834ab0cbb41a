//! The intrinsics of bulk and tensor copies, and those that make a tensor map. A hint about caches changes nothing.

use warpsmith_ir::{IntPredicate, RmwOp};
use warpsmith_launch::MapField;
use warpsmith_machine::{Completion, Space};

use super::{Emitter, Invocation, Lowered, NVVM, Row, effect, look_up, malformed, need, nothing, require};
use crate::asynchronous::{Async, BulkCopy, CHUNK, Extent, Mode, Multicast, Way};
use crate::code::{Item, Items, Kind, Memory, Op, Reg};
use crate::scalar::int::IntOp;

pub(super) const ROWS: &[Row] = &[
    ("llvm.nvvm.cp.async.bulk.", "global.to.shared shared.cta.to", bytes),
    ("llvm.nvvm.cp.async.bulk.", "tensor.g2s tensor.s2g tensor.reduce", tensor),
    ("llvm.nvvm.cp.async.bulk.", "prefetch tensor.prefetch", nothing),
    (NVVM, "cp.async.bulk.commit.group", |emit, _| emit.asynchronous(Async::CommitCopies)),
    (NVVM, "cp.async.bulk.wait.group", |emit, call| {
        let kept = need(emit.known(call.scalar(0)?))? as usize;
        let completion = if call.has("read") { Completion::Read } else { Completion::Whole };
        emit.asynchronous(Async::WaitForCopies { kept, completion })
    }),
    (NVVM, "tensormap.replace", replace),
    (NVVM, "st.bulk", clear),
];

/// Of a tile in shared memory.
const TILE_ALIGN: u64 = 128;

/// In the order in which an argument numbers them, where the name does not say.
const REDUCTIONS: [(&str, RmwOp); 8] = [
    ("add", RmwOp::Add),
    ("min", RmwOp::Min),
    ("max", RmwOp::Max),
    ("inc", RmwOp::UIncWrap),
    ("dec", RmwOp::UDecWrap),
    ("and", RmwOp::And),
    ("or", RmwOp::Or),
    ("xor", RmwOp::Xor),
];

/// The mask at `position` counts if the flag two places on is set. Two places after that may stand the `cta_group`.
fn multicast(emit: &Emitter<'_>, call: Invocation<'_>, position: usize) -> Lowered<Option<Multicast>> {
    if need(emit.known(call.sized(position + 2, 1)?))? == 0 {
        return Ok(None);
    }
    let tells_pair = call.scalar(position + 4).is_ok_and(|group| emit.known(group) == Some(2));
    Ok(Some(Multicast { blocks: call.sized(position, 16)?, tells_pair }))
}

fn bytes(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let place = |position| emit.plain_place(call.pointer(position)?, CHUNK as u64);
    let (shared, far, size, way) = match (call.word(), call.suffix) {
        ("to", "global") => (1, 0, 2, Way::Out { byte_mask: None }),
        ("to", "global.bytemask") => (1, 0, 2, Way::Out { byte_mask: Some(call.sized(5, 16)?) }),
        (word, "cta" | "cluster" | "cluster.i16" | "cluster.i32") => {
            call.without_options(emit, 8)?;
            let multicast = if word == "shared" && call.has("cluster") { multicast(emit, call, 4)? } else { None };
            (0, 2, 3, Way::In { mbarrier: emit.told_mbarrier(call.pointer(1)?)?, multicast })
        }
        _ => return malformed(),
    };
    let extent = Extent::Bytes { start: place(far)?, size: call.sized(size, 32)? };
    let copy = BulkCopy { shared: place(shared)?, extent, way };
    emit.asynchronous(Async::Copy(copy))
}

fn tensor(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let axes = 1 + need(["1d", "2d", "3d", "4d", "5d"].into_iter().position(|word| call.has(word)))?;
    let goes_in = call.word() == "g2s";
    require(!call.has("override") && (goes_in || !call.has("w")))?;
    let (mode, coordinates, offsets) = match () {
        () if call.has("gather4") || call.has("scatter4") => (Mode::FourRows, 5, 0),
        () if call.has("tile") => (Mode::Tile, axes, 0),
        () if !call.has("im2col") || axes < 3 => return malformed(),
        () if call.has("128") => (Mode::Im2col128, axes, 2),
        () if call.has("w") => (Mode::Im2colWide, axes, 2),
        () => (Mode::Im2col, axes, if goes_in { axes - 2 } else { 0 }),
    };
    let map = if goes_in { 2 } else { 1 };
    let numbers = |first: usize, count: usize, width: u32| -> Lowered<Items> {
        (first..first + count).map(|position| call.sized(position, width)).collect()
    };
    let corner = numbers(map + 1, coordinates, 32)?;
    let offsets = numbers(map + 1 + coordinates, offsets, 16)?;
    let rest = map + 1 + coordinates + offsets.len();
    let way = match call.word() {
        "s2g" => Way::Out { byte_mask: None },
        "reduce" if call.args.len() > rest + 2 => {
            let number = need(emit.known(call.sized(rest + 1, 32)?))?;
            Way::Reduce(need(REDUCTIONS.get(number as usize))?.1)
        }
        "reduce" => Way::Reduce(look_up(&REDUCTIONS, need(call.words().next())?)?),
        _ => {
            call.without_options(emit, rest + if call.has("cta") { 2 } else { 5 })?;
            let multicast = if call.has("cta") { None } else { multicast(emit, call, rest)? };
            Way::In { mbarrier: emit.told_mbarrier(call.pointer(1)?)?, multicast }
        }
    };
    let extent = Extent::Tensor { map: emit.plain_place(call.pointer(map)?, 1)?, mode, corner, offsets };
    let shared = emit.plain_place(call.pointer(0)?, TILE_ALIGN)?;
    emit.asynchronous(Async::Copy(BulkCopy { shared, extent, way }))
}

fn replace(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let axis = match call.args.len() {
        3 => need(emit.known(call.scalar(1)?).and_then(|axis| u8::try_from(axis).ok()))?,
        _ => 0,
    };
    let fields = [
        ("global.address", MapField::Address),
        ("rank", MapField::Rank),
        ("global.stride", MapField::Stride(axis)),
        ("global.dim", MapField::Size(axis)),
        ("box.dim", MapField::BoxSize(axis)),
        ("element.stride", MapField::ElementStride(axis)),
        ("elemtype", MapField::ElementType),
        ("interleave.layout", MapField::Interleave),
        ("swizzle.mode", MapField::Swizzle),
        ("swizzle.atomicity", MapField::SwizzleAtomicity),
        ("fill.mode", MapField::Fill),
    ];
    let (_, field) = need(fields.into_iter().find(|(name, _)| call.suffix.starts_with(name)))?;
    let bytes = need(field.bytes())?;
    let width = 8 * bytes.len() as u32;
    let value = call.sized(call.args.len().saturating_sub(1), width)?;
    // The address of a tensor is a pointer, though it is given as a number.
    let value = Item { kind: Kind::Int, ..emit.as_pointer(value, Kind::Pointer(Space::Global), width) };
    let place = emit.plain_place(call.pointer(0)?, bytes.len() as u64)?;
    emit.store_item(value, place, bytes.start as u64);
    Ok(Items::new())
}

fn clear(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let pointer = call.pointer(0)?;
    let size = call.scalar(1)?;
    require(emit.known(call.scalar(2)?) == Some(0))?;
    let rest = emit.int_with(IntOp::And, size, 7);
    let is_whole = emit.compare(IntPredicate::Eq, rest, 0);
    emit.push(Op::Require { condition: is_whole.reg, what: "`st.bulk` of a size that is no multiple of 8" });
    let is_shared = emit.is_shared(pointer);
    emit.push(Op::Require { condition: is_shared.reg, what: "`st.bulk` outside shared memory" });
    let to = emit.plain_place(pointer, 1)?;
    effect(emit, Op::Memory(Memory::Fill { to, byte: Reg::ZERO, size }))
}
