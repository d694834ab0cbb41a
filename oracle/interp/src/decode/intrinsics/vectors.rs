//! LLVM's intrinsics that make, count and rearrange the elements of vectors.

use warpsmith_ir::IntPredicate;

use super::{Emitter, Invocation, Lowered, Row, malformed, need, one, require};
use crate::code::{Item, Items};
use crate::scalar::int::{Arithmetic, IntOp};
use crate::scalar::signed;

pub(super) const ROWS: &[Row] = &[
    ("llvm.vector.", REARRANGEMENTS, rearrange),
    ("llvm.experimental.vector.", REARRANGEMENTS, rearrange),
    ("llvm.", "stepvector experimental.stepvector", |emit, call| {
        Ok((0..).zip(call.leaves).map(|(index, leaf)| emit.literal(leaf.width, index)).collect())
    }),
    ("llvm.", "get.active.lane.mask", active_lanes),
    ("llvm.", "experimental.cttz.elts", trailing_zeros),
    ("llvm.", "experimental.vector.compress", compress),
];

const REARRANGEMENTS: &str = "reverse extract insert splice splice.left splice.right \
    interleave2 interleave3 interleave4 deinterleave2 deinterleave3 deinterleave4";

fn rearrange(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let mut items = call.arg(0)?.items.clone();
    let length = items.len();
    let number = |position| {
        let item = call.scalar(position)?;
        Ok(signed(need(emit.known(item))?, item.width) as isize)
    };
    let start = |position| number(position).map(isize::cast_unsigned);
    match call.word() {
        "reverse" => items.reverse(),
        "extract" => items = items.iter().copied().skip(start(1)?).take(call.leaves.len()).collect(),
        "insert" => items.iter_mut().skip(start(2)?).zip(&call.arg(1)?.items).for_each(|(old, &new)| *old = new),
        word @ ("splice" | "left" | "right") => {
            let skipped = match number(2)? {
                by if word == "right" => length.checked_sub(by.cast_unsigned()),
                by @ ..0 => length.checked_add_signed(by),
                by => Some(by.cast_unsigned()),
            };
            items = items.iter().chain(&call.arg(1)?.items).copied().skip(need(skipped)?).take(length).collect();
        }
        word => {
            let ways = need(word[word.len() - 1..].parse::<usize>().ok())?;
            let all: Items = call.args.iter().flat_map(|arg| arg.items.iter().copied()).collect();
            // Either way, a table is written row by row and read column by column.
            let row = if word.starts_with("de") { ways } else { length };
            items = (0..row).flat_map(|column| all.iter().skip(column).step_by(row)).copied().collect();
        }
    }
    Ok(items)
}

fn active_lanes(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    call.alike(2)?;
    let [base, end] = [call.scalar(0)?, call.scalar(1)?];
    let left = emit.int(IntOp::Saturating { op: Arithmetic::Sub, signed: false }, &[end, base]);
    let left = emit.resize(left, 64, false);
    Ok((0..call.leaves.len() as u64).map(|index| emit.compare(IntPredicate::Ugt, left, index)).collect())
}

fn trailing_zeros(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let items = &call.arg(0)?.items;
    let leaf = need(call.leaves.first())?;
    let mut count = match need(emit.known(call.sized(1, 1)?))? {
        0 => emit.literal(leaf.width, items.len() as u64),
        _ => emit.unknown(leaf.kind, leaf.width, true),
    };
    for (index, &item) in items.iter().enumerate().rev() {
        let is_zero = emit.compare(IntPredicate::Eq, item, 0);
        let here = emit.literal(leaf.width, index as u64);
        count = emit.select(is_zero, count, here);
    }
    one(count)
}

fn compress(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let [values, mask, others] = call.args else { return malformed() };
    require(values.items.len() == mask.items.len() && values.items.len() == others.items.len())?;
    let mut items = others.items.clone();
    let mut taken: Item = emit.literal(32, 0);
    for (index, (&value, &is_kept)) in values.items.iter().zip(&mask.items).enumerate() {
        emit.check_size()?;
        for (place, item) in (0..).zip(&mut items[..=index]) {
            let is_next = emit.compare(IntPredicate::Eq, taken, place);
            let lands = emit.int(IntOp::And, &[is_next, is_kept]);
            *item = emit.select(lands, value, *item);
        }
        let step = emit.resize(is_kept, 32, false);
        taken = emit.int(IntOp::Add, &[taken, step]);
    }
    Ok(items)
}
