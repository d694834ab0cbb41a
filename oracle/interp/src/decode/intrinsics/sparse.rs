//! `spcompress` and `spdecompress` (PTX ISA 9.4, 9.7.10.30 and 31). The indices lie end to end from the lowest bit on.

use warpsmith_ir::IntPredicate;

use super::{Emitter, Invocation, Lowered, NVVM, Row, need, require};
use crate::code::{Item, Items, Kind, Op};
use crate::scalar::int::IntOp;
use crate::scalar::sparse::{self, TIE_BIT};

pub(super) const ROWS: &[Row] = &[(NVVM, "spcompress", compress), (NVVM, "spdecompress", decompress)];

/// The bits of an index, and the dense elements of a group.
fn shape(emit: &Emitter<'_>, call: Invocation<'_>) -> Lowered<(u32, usize)> {
    let index_width = need(emit.known(call.sized(2, 32)?).filter(|width| matches!(width, 2 | 4)))?;
    let group = need(emit.known(call.sized(3, 32)?).filter(|group| (2..=1 << index_width).contains(group)))?;
    Ok((index_width as u32, group as usize))
}

/// Of the triples of an index, a number and a value, the value of the last whose index is its number, or else `otherwise`.
fn pick(emit: &mut Emitter<'_>, triples: impl Iterator<Item = (Item, u64, Item)>, otherwise: Item) -> Item {
    triples.fold(otherwise, |so_far, (index, wanted, value)| {
        let is_it = emit.compare(IntPredicate::Eq, index, wanted);
        emit.select(is_it, value, so_far)
    })
}

fn compress(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (index_width, group) = shape(emit, call)?;
    let dense = &call.arg(0)?.items;
    let width = dense[0].width;
    require(group == 4 && dense.len().is_multiple_of(group) && matches!(width, 8 | 16))?;
    let descriptor = call.sized(1, 32)?;
    let is_valid = emit.compare(IntPredicate::Ult, descriptor, sparse::descriptors(width));
    emit.push(Op::Require {
        condition: is_valid.reg,
        what: "the descriptor of `spcompress` does not fit its elements",
    });
    let mut indices = Items::new();
    let mut kept = Items::new();
    for four in dense.chunks(group) {
        let operands = [emit.pack(four), descriptor, emit.literal(32, width.into())];
        let choice = emit.opaque(sparse::choose, TIE_BIT + 1, &operands);
        let is_tie = emit.field(choice, TIE_BIT, Kind::Int, 1);
        for start in [0, 2] {
            let [any, best] = [emit.unspecified(2), emit.field(choice, start, Kind::Int, 2)];
            let index = emit.select(is_tie, any, best);
            indices.push(emit.resize(index, index_width, false));
            kept.push(pick(emit, (1..).zip(&four[1..]).map(|(place, &value)| (index, place, value)), four[0]));
        }
    }
    let words = (indices.len() * index_width as usize).div_ceil(32);
    let mut results = emit.repack(&indices, vec![(Kind::Int, 32); words]);
    results.extend(kept);
    Ok(results)
}

fn decompress(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (index_width, group) = shape(emit, call)?;
    let (metadata, kept) = (&call.arg(0)?.items, &call.arg(1)?.items);
    let width = kept[0].width;
    let groups = call.leaves.len() / group;
    require(groups > 0 && kept.len().is_multiple_of(groups) && matches!(width, 8 | 16))?;
    let indices = emit.repack(metadata, vec![(Kind::Int, index_width); kept.len()]);
    // An index that is past its group leaves the whole result to the GPU.
    let mut are_within = emit.literal(1, 1);
    for &index in indices.iter().filter(|_| group < 1 << index_width) {
        let is_within = emit.compare(IntPredicate::Ult, index, group as u64);
        are_within = emit.int(IntOp::And, &[are_within, is_within]);
    }
    let [zero, any] = [emit.literal(width, 0), emit.unspecified(width)];
    let mut dense = Items::new();
    for (indices, values) in indices.chunks(kept.len() / groups).zip(kept.chunks(kept.len() / groups)) {
        for place in 0..group as u64 {
            let element = pick(emit, indices.iter().zip(values).map(|(&index, &value)| (index, place, value)), zero);
            dense.push(emit.select(are_within, element, any));
        }
    }
    Ok(dense)
}
