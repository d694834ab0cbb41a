//! `ldmatrix`, `stmatrix` and `movmatrix` (PTX ISA 9.7.14.5.15 to 17). Each lane fetches the addresses that it needs from
//! the registers of the others, and the rest is plain loads and stores.
//!
//! A matrix has rows of 16 bytes in memory, and one lane after the other gives the address of each.

use warpsmith_ir::{Flags, IntPredicate};

use super::{Emitter, Invocation, Lowered, NVVM, Row, malformed, need, one};
use crate::code::{Item, Items, Kind, Op, Special};
use crate::scalar::int::IntOp;

pub(super) const ROWS: &[Row] = &[
    (NVVM, "ldmatrix.sync.aligned stmatrix.sync.aligned", transfer),
    (NVVM, "movmatrix.sync.aligned.m8n8.trans.b16", transpose),
];

const ROW_SIZE: u64 = 16;

/// A number that differs by lane: `factor` times the lane's quad or its number in that, plus an offset.
#[derive(Clone, Copy)]
enum Index {
    Quad(u64),
    InQuad { factor: u64, offset: u64 },
}

impl Index {
    fn emit(self, emit: &mut Emitter<'_>, lane: Item) -> Item {
        let (scaled, offset) = match self {
            Self::Quad(offset) => (emit.int_with(IntOp::LShr, lane, 2), offset),
            Self::InQuad { factor, offset } => {
                let number = emit.int_with(IntOp::And, lane, 3);
                (emit.int_with(IntOp::Mul, number, factor), offset)
            }
        };
        emit.int_with(IntOp::Add, scaled, offset)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    M8n8,
    M8n8Transposed,
    M8n16,
    M16n8Transposed,
    M16n16Transposed,
}

impl Shape {
    /// The lane that gives the row, and the place in that row, of element `index` of a `register`.
    fn place(self, register: u64, index: u64) -> [Index; 2] {
        let in_quad = |factor, offset| Index::InQuad { factor, offset };
        match self {
            Self::M8n8 => [Index::Quad(8 * register), in_quad(2, index)],
            Self::M8n8Transposed => [in_quad(2, 8 * register + index), Index::Quad(0)],
            Self::M8n16 => [Index::Quad(8 * register), in_quad(4, index)],
            Self::M16n8Transposed => [in_quad(2, 8 * register + index % 2), Index::Quad(index / 2 * 8)],
            Self::M16n16Transposed => [in_quad(4, register / 2 * 16 + index), Index::Quad(register % 2 * 8)],
        }
    }
}

fn transfer(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let shape = match (call.words().next(), call.has("trans")) {
        (Some("m8n8"), false) => Shape::M8n8,
        (Some("m8n8"), true) => Shape::M8n8Transposed,
        (Some("m8n16"), false) => Shape::M8n16,
        (Some("m16n8"), true) => Shape::M16n8Transposed,
        (Some("m16n16"), true) => Shape::M16n16Transposed,
        _ => return malformed(),
    };
    let matrices = need([1, 2, 4].into_iter().find(|count| call.has(&format!("x{count}"))))?;
    let registers: u64 = if shape == Shape::M16n16Transposed { 2 * matrices } else { matrices };
    let widths = [("b16", 16), ("b8", 8), ("b6x16_p32", 6), ("b4x16_p64", 4), ("s4", 4)];
    let width: u32 = need(widths.iter().find(|(name, _)| call.has(name)))?.1;
    let slot = width.max(8);
    let pointer = call.pointer(0)?;
    emit.converge();
    let lane = emit.special(Special::Lane);
    // A row of `s4` has no padding.
    check_rows(emit, pointer, lane, 8 * registers, if call.has("s4") { ROW_SIZE / 2 } else { ROW_SIZE });
    let mut items = Items::new();
    for register in 0..registers {
        let stored = if call.leaves.is_empty() { Some(call.sized(register as usize + 1, 32)?) } else { None };
        let mut elements = Items::new();
        for index in 0..32 / slot {
            let [giver, column] = shape.place(register, index.into()).map(|it| it.emit(emit, lane));
            let row = emit.fresh(pointer.kind, pointer.width);
            emit.push(Op::Permute { dst: row.reg, src: pointer.reg, lane: giver.reg });
            if width < slot {
                let element = load_narrow(emit, row, column, width)?;
                elements.push(emit.resize(element, slot, call.has("s4")));
                continue;
            }
            let address = emit.offset(row, column, (width / 8).into(), Flags::empty());
            let place = emit.plain_place(address, 1)?;
            match stored {
                Some(whole) => {
                    let value = emit.field(whole, index * slot, Kind::Int, slot);
                    emit.store_item(value, place, 0);
                }
                None => elements.push(emit.load_item(Kind::Int, slot, place, 0)),
            }
        }
        items.extend(stored.is_none().then(|| emit.pack(&elements)));
    }
    Ok(items)
}

/// Each quad holds a row, and each of its lanes two neighbours in that.
fn transpose(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let source = call.sized(0, 32)?;
    emit.converge();
    let lane = emit.special(Special::Lane);
    let in_quad = emit.int_with(IntOp::LShr, lane, 3);
    let column_bit = emit.int_with(IntOp::And, lane, 4);
    let is_low = emit.compare(IntPredicate::Eq, column_bit, 0);
    let elements = [0, 4].map(|offset| {
        let quad = Index::InQuad { factor: 8, offset }.emit(emit, lane);
        let giver = emit.int(IntOp::Add, &[quad, in_quad]);
        let pair = emit.fresh(Kind::Int, 32);
        emit.push(Op::Permute { dst: pair.reg, src: source.reg, lane: giver.reg });
        let [low, high] = [0, 16].map(|start| emit.field(pair, start, Kind::Int, 16));
        emit.select(is_low, low, high)
    });
    one(emit.pack(&elements))
}

fn check_rows(emit: &mut Emitter<'_>, pointer: Item, lane: Item, rows: u64, row_size: u64) {
    let low_bits = emit.int_with(IntOp::And, pointer, row_size - 1);
    let is_aligned = emit.compare(IntPredicate::Eq, low_bits, 0);
    let is_shared = emit.is_shared(pointer);
    let is_right = emit.int(IntOp::And, &[is_aligned, is_shared]);
    let is_unused = emit.compare(IntPredicate::Uge, lane, rows);
    let yes = emit.literal(1, 1);
    let condition = emit.select(is_unused, yes, is_right).reg;
    emit.push(Op::Require { condition, what: "a row of a matrix is not in shared memory, or not aligned to its size" });
}

/// Element `column` of those of 4 or 6 bits that are packed at the start of `row`.
fn load_narrow(emit: &mut Emitter<'_>, row: Item, column: Item, width: u32) -> Lowered<Item> {
    let start = emit.int_with(IntOp::Mul, column, width.into());
    let byte = emit.int_with(IntOp::LShr, start, 3);
    let address = emit.offset(row, byte, 1, Flags::empty());
    let place = emit.plain_place(address, 1)?;
    let bytes = emit.load_item(Kind::Int, if width == 4 { 8 } else { 16 }, place, 0);
    let shift = emit.int_with(IntOp::And, start, 7);
    let shift = emit.resize(shift, bytes.width, false);
    let shifted = emit.int(IntOp::LShr, &[bytes, shift]);
    Ok(emit.field(shifted, 0, Kind::Int, width))
}
