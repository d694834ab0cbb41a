//! The `tcgen05` intrinsics. Their flags for the collector only let a GPU reuse what it has read, and change nothing.

use warpsmith_machine::{Allocation, Mbarrier};

use super::asynchronous::arrive_later;
use super::{Emitter, Invocation, Lowered, Row, effect, look_up, malformed, need, require};
use crate::asynchronous::Async;
use crate::code::{Item, Items, Kind, Op};
use crate::matrix::Element;
use crate::scalar::float::{FloatFn, FloatOp, NanRule};
use crate::scalar::format::Format;
use crate::scalar::int::IntOp;
use crate::scalar::narrow::Narrow;
use crate::tensor_core::{Blocks, CellCopy, Left, Mma, MmaKind, Move, MoveShape, Packing, TensorCore};

const TCGEN05: &str = "llvm.nvvm.tcgen05.";

pub(super) const ROWS: &[Row] = &[
    (TCGEN05, "alloc", |emit, call| {
        let kind = allocation(emit, call)?;
        let slot = emit.plain_place(call.pointer(0)?, 4)?.part(0, 4);
        as_warp(emit, TensorCore::Allocate { slot, columns: call.sized(1, 32)?, kind, blocks: named_blocks(call) })
    }),
    (TCGEN05, "dealloc", |emit, call| {
        let kind = allocation(emit, call)?;
        as_warp(
            emit,
            TensorCore::Free { start: call.scalar(0)?, columns: call.sized(1, 32)?, kind, blocks: named_blocks(call) },
        )
    }),
    (TCGEN05, "relinq.alloc.permit", |emit, _| as_warp(emit, TensorCore::Relinquish)),
    (TCGEN05, "wait.ld", |emit, _| as_warp(emit, TensorCore::WaitForLoads)),
    (TCGEN05, "wait.st", |emit, _| as_warp(emit, TensorCore::WaitForStores)),
    (TCGEN05, "commit", |emit, call| commit(emit, call, Mbarrier::AfterTensorCore)),
    (TCGEN05, "commit.smem.a.read", |emit, call| commit(emit, call, Mbarrier::AfterLeftFactors)),
    (TCGEN05, "shift.down", |emit, call| {
        as_thread(emit, TensorCore::Shift { start: call.scalar(0)?, blocks: named_blocks(call) })
    }),
    (TCGEN05, "ld st", transfer),
    (TCGEN05, "ld.red", reducing_load),
    (TCGEN05, "cp", copy),
    (TCGEN05, "mma", mma),
];

fn as_thread(emit: &mut Emitter<'_>, op: TensorCore) -> Lowered<Items> {
    effect(emit, Op::TensorCore(Box::new(op)))
}

fn as_warp(emit: &mut Emitter<'_>, op: TensorCore) -> Lowered<Items> {
    emit.converge();
    as_thread(emit, op)
}

fn named_blocks(call: Invocation<'_>) -> Blocks {
    if call.has("cg2") { Blocks::Pair } else { Blocks::Own }
}

fn allocation(emit: &Emitter<'_>, call: Invocation<'_>) -> Lowered<Allocation> {
    call.option(emit, 2, &[Allocation::Ordinary, Allocation::Exclusive])
}

fn commit(emit: &mut Emitter<'_>, call: Invocation<'_>, action: Mbarrier) -> Lowered<Items> {
    if !call.has("mc") {
        return arrive_later(emit, call.pointer(0)?, action);
    }
    let at = emit.told_mbarrier(call.pointer(0)?)?;
    let operand = emit.literal(32, 0);
    emit.asynchronous(Async::Mbarriers { action, at, operand, blocks: call.scalar(1)? })
}

fn move_shape(emit: &Emitter<'_>, call: Invocation<'_>) -> Lowered<MoveShape> {
    Ok(match need(call.words().next())? {
        "32x32b" => MoveShape::Lanes,
        "16x32bx2" => MoveShape::Halves(need(emit.known(call.scalar(1)?))? as u32),
        "16x64b" => MoveShape::TwoCells,
        "16x128b" => MoveShape::FourCells,
        "16x256b" => MoveShape::EightCells,
        _ => return malformed(),
    })
}

/// The values, and then their least or greatest. That of `float`s may be of their magnitudes, and may keep a NaN.
fn reducing_load(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let shape = move_shape(emit, call)?;
    let first_flag = if matches!(shape, MoveShape::Halves(_)) { 2 } else { 1 };
    let flag = |index: usize| call.scalar(first_flag + index).is_ok_and(|item| emit.known(item) == Some(1));
    let [max, takes_magnitudes, keeps_nan] = [0, 1, 2].map(flag);
    let mut results = emit.fresh_value(call.ty)?;
    require((3..=129).contains(&results.len()) && results.iter().all(|item| item.width == 32))?;
    results.pop();
    let load = Move { is_store: false, shape, is_packed: false, start: call.scalar(0)?, registers: results.clone() };
    as_warp(emit, TensorCore::Move(load))?;
    let nan = if keeps_nan { NanRule::Propagate } else { NanRule::Ignore };
    let float = |op| FloatFn::new(op, Format::Single);
    let mut values = results.clone();
    if takes_magnitudes {
        values.iter_mut().for_each(|value| *value = emit.exact_float(float(FloatOp::Abs), &[*value]));
    }
    let extreme = values.into_iter().reduce(|a, b| match a.kind {
        Kind::Int => emit.int(if max { IntOp::UMax } else { IntOp::UMin }, &[a, b]),
        _ => emit.exact_float(float(FloatOp::Extreme { max, nan }), &[a, b]),
    });
    results.extend(extreme);
    Ok(results)
}

fn transfer(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let shape = move_shape(emit, call)?;
    let last = call.args.len().saturating_sub(1);
    let is_packed = need(emit.known(call.scalar(last)?))? == 1;
    let is_store = call.word() == "st";
    let registers = if is_store { call.arg(last.saturating_sub(1))?.items.clone() } else { emit.fresh_value(call.ty)? };
    require(registers.len() <= 128 && registers.iter().all(|item| item.width == 32))?;
    let results = if is_store { Items::new() } else { registers.clone() };
    as_warp(emit, TensorCore::Move(Move { is_store, shape, is_packed, start: call.scalar(0)?, registers }))?;
    Ok(results)
}

fn copy(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    // The chunks of a row, and the row that a lane gets, if any.
    type Shape = (usize, fn(usize) -> Option<usize>);
    let shapes: [(&str, Shape); 6] = [
        ("128x256b", (2, Some)),
        ("128x128b", (1, Some)),
        ("4x256b", (2, |lane| (lane % 32 == 0).then_some(lane / 32))),
        ("64x128b_warpx2_02_13", (1, |lane| Some(lane % 64))),
        ("64x128b_warpx2_01_23", (1, |lane| Some(lane / 64 * 32 + lane % 32))),
        ("32x128b_warpx4", (1, |lane| Some(lane % 32))),
    ];
    let (chunks, row_of) = look_up(&shapes, need(call.words().next())?)?;
    let rows = (0..128).filter_map(|lane| Some((lane as u32, row_of(lane)?))).collect();
    let packed =
        [("b6x16_p32", Narrow::E3m2), ("b4x16_p64", Narrow::E2m1)].into_iter().find(|(word, _)| call.has(word));
    let packing = packed.map(|(_, format)| Packing { element: Element::Narrow(format), slot: 8 });
    let (start, descriptor) = (call.scalar(0)?, call.sized(1, 64)?);
    as_thread(emit, TensorCore::Copy(CellCopy { start, descriptor, chunks, rows, packing, blocks: named_blocks(call) }))
}

/// After the five arguments that all have come those that the name asks for, and then the flags.
fn mma(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    require(!call.has("decompress_b"))?;
    let mut position = 4;
    let mut next = || {
        position += 1;
        call.arg(position)
    };
    let constant = |item: Item| need(emit.known(item));
    let is_weight_stationary = call.has("ws");
    let metadata = if call.has("sp") { Some(next()?.items[0]) } else { None };
    let addend_shift = if call.has("scale_d") { constant(next()?.items[0])? } else { 0 };
    let zero_columns = if call.has("zero_col_mask") { Some(next()?.items[0]) } else { None };
    let disabled_lanes = if call.has("disable_output_lane") { next()?.items.clone() } else { Items::new() };
    let (kind, scales) = if call.has("block_scale") {
        let starts = [next()?.items[0], next()?.items[0]];
        match () {
            () if call.has("mxf8f6f4") => (MmaKind::Narrow, Some((starts, 1))),
            () => (MmaKind::Packed, Some((starts, if call.has("block16") { 4 } else { 2 }))),
        }
    } else {
        let kinds = [MmaKind::Halves, MmaKind::TensorFloats, MmaKind::Narrow, MmaKind::Integers];
        (*need(kinds.get(constant(next()?.items[0])? as usize))?, None)
    };
    let blocks = match () {
        () if is_weight_stationary || !disabled_lanes.is_empty() => named_blocks(call),
        () => *need([Blocks::Own, Blocks::Pair].get((constant(next()?.items[0])? as usize).wrapping_sub(1)))?,
    };
    require(addend_shift < 16)?;
    let left = match call.has("tensor") {
        true => Left::Cells { start: call.scalar(1)?, is_shifted: call.has("ashift") },
        false => Left::Descriptor(call.sized(1, 64)?),
    };
    let mma = Mma {
        kind,
        blocks,
        result: call.scalar(0)?,
        left,
        right: call.sized(2, 64)?,
        instruction: call.sized(3, 32)?,
        accumulates: call.sized(4, 1)?,
        addend_shift: addend_shift as u32,
        metadata,
        scales,
        disabled_lanes,
        is_weight_stationary,
        zero_columns,
    };
    as_thread(emit, TensorCore::Mma(mma))
}
