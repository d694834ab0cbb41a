//! LLVM's intrinsics on memory and the stack, its hints, and the functions that the driver provides.

use warpsmith_ir::{Flags, IntPredicate};
use warpsmith_machine::{Ordering, Space};

use super::{Emitter, Invocation, Lowered, Row, effect, first_argument, malformed, need, nothing, one};
use crate::code::{Item, Items, Kind, Memory, Op, Place, Pure, Reg};
use crate::scalar::int::IntOp;

pub(super) const ROWS: &[Row] = &[
    ("llvm.", "memcpy memmove memset", bulk),
    ("llvm.", "experimental.memset.pattern", pattern),
    ("llvm.", "lifetime.start lifetime.end", lifetime),
    ("llvm.", "stacksave stackrestore", stack),
    ("llvm.", "va_start va_copy", variadic),
    ("llvm.", "masked.load masked.gather masked.expandload", masked_load),
    ("llvm.", "masked.store masked.scatter masked.compressstore", masked_store),
    ("llvm.", "ptrmask", pointer_mask),
    ("llvm.", "assume", |emit, call| {
        effect(emit, Op::Require { condition: call.sized(0, 1)?.reg, what: "`llvm.assume` of false" })
    }),
    ("llvm.", "trap ubsantrap", |emit, _| effect(emit, Op::Trap)),
    ("llvm.", "va_end donothing sideeffect prefetch var.annotation invariant.end fake.use pseudoprobe", nothing),
    ("llvm.", "codeview.annotation", nothing),
    ("llvm.", "experimental.noalias.scope.decl experimental.convergence invariant.start", no_value),
    ("llvm.", "expect ssa.copy annotation ptr.annotation arithmetic.fence threadlocal.address", first_argument),
    ("llvm.", "launder.invariant.group strip.invariant.group", first_argument),
    ("llvm.", "is.constant objectsize returnaddress frameaddress", unspecified),
    ("llvm.", "allow.runtime.check allow.ubsan.check experimental.widenable.condition", unspecified),
    ("", "vprintf malloc free __assertfail", driver),
];

/// A token, or a handle that nothing may look into.
fn no_value(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    Ok(call.leaves.iter().map(|leaf| emit.literal(leaf.width, 0)).collect())
}

pub(super) fn unspecified(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    Ok(call.leaves.iter().map(|leaf| emit.unspecified(leaf.width)).collect())
}

fn stated_alignment(emit: &Emitter<'_>, call: Invocation<'_>, position: usize) -> Option<u64> {
    Some(emit.cx.attribute_align(call.signature.param(position), "align")?.bytes())
}

/// Before LLVM 7 the alignment was the fourth of five arguments.
fn bulk(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let known = |position: usize| emit.known(call.scalar(position).ok()?);
    let old_align = known(3).filter(|align| call.args.len() == 5 && align.is_power_of_two());
    let ordering =
        if known(call.args.len().saturating_sub(1)) == Some(0) { Ordering::WEAK } else { Ordering::VOLATILE };
    // An alignment beyond the length is only a promise, as it is for a load.
    let most_needed = known(2).and_then(u64::checked_next_power_of_two).unwrap_or(u64::MAX);
    let place = |position| {
        let claimed = stated_alignment(emit, call, position).or(old_align).unwrap_or(1);
        emit.place(call.pointer(position)?, claimed.min(most_needed), ordering)
    };
    let to = place(0)?;
    let size = call.scalar(2)?;
    if call.word() == "memset" {
        return effect(emit, Op::Memory(Memory::Fill { to, byte: call.sized(1, 8)?.reg, size }));
    }
    emit.copy_memory(to, place(1)?, size, call.word() == "memmove");
    Ok(Items::new())
}

fn pattern(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let value = call.arg(1)?;
    let count = call.scalar(2)?;
    let ordering = if emit.known(call.sized(3, 1)?) == Some(0) { Ordering::WEAK } else { Ordering::VOLATILE };
    let to = emit.place(call.pointer(0)?, stated_alignment(emit, call, 0).unwrap_or(1), ordering)?;
    let unit = emit.scope.layouts.size(emit.cx, value.ty);
    let has_any = emit.compare(IntPredicate::Ne, count, 0);
    let mut stored = Ok(());
    emit.guard(has_any, |emit| {
        stored = emit.store(value, to);
        let size = emit.scope.layouts.store_size(emit.cx, value.ty);
        emit.push(Op::Memory(Memory::Repeat { place: to, size, unit, count }));
    });
    stored.map(|()| Items::new())
}

/// Before LLVM 22 the size stood before the pointer.
fn lifetime(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let place = emit.plain_place(call.pointer(call.args.len().saturating_sub(1))?, 1)?;
    let size = emit.known(call.scalar(0)?).filter(|_| call.args.len() == 2);
    effect(emit, Op::Memory(Memory::Lifetime { place, size, starts: call.word() == "start" }))
}

fn stack(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let Some(leaf) = call.leaves.first() else {
        return effect(emit, Op::Memory(Memory::RestoreStack(call.scalar(0)?.reg)));
    };
    let mark = emit.fresh(leaf.kind, leaf.width);
    emit.push(Op::Memory(Memory::SaveStack(mark)));
    one(mark)
}

fn variadic(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let cursor = match call.word() {
        "va_start" => Item { reg: Reg::VARIADIC, width: emit.generic_width(), kind: Kind::Pointer(Space::Generic) },
        _ => emit.list_cursor(call.pointer(1)?)?,
    };
    emit.store_item(cursor, emit.plain_place(call.pointer(0)?, 1)?, 0);
    Ok(Items::new())
}

/// Where each element of a masked operation goes, with its bit of the mask. The pointer is argument `position`; before
/// LLVM 22 the alignment followed it.
fn masked_places(
    emit: &mut Emitter<'_>,
    call: Invocation<'_>,
    position: usize,
    width: u32,
) -> Lowered<Vec<(Place, Item)>> {
    let is_load = !call.leaves.is_empty();
    let mask = &call.arg(call.args.len().saturating_sub(1 + usize::from(is_load)))?.items;
    let old_align = call.scalar(position + 1).ok().filter(|_| call.args.len() == 4).and_then(|align| emit.known(align));
    let align =
        stated_alignment(emit, call, position).or(old_align).filter(|align| align.is_power_of_two()).unwrap_or(1);
    let pointers = &call.arg(position)?.items;
    let size = need(width.is_multiple_of(8).then_some(u64::from(width / 8)))?;
    let mut places = Vec::new();
    let mut next = pointers[0];
    for (index, &bit) in mask.iter().enumerate() {
        let place = match call.word() {
            "gather" | "scatter" => emit.plain_place(*need(pointers.get(index))?, align)?,
            "load" | "store" => emit.plain_place(next, align)?.part(index as u64 * size, 0),
            _ => {
                let place = emit.plain_place(next, 1)?;
                let step = emit.resize(bit, 8, false);
                next = emit.offset(next, step, size, Flags::empty());
                place
            }
        };
        places.push((place, bit));
    }
    Ok(places)
}

fn masked_load(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let others = &call.arg(call.args.len().saturating_sub(1))?.items;
    let mut items = Items::new();
    for ((place, bit), &other) in masked_places(emit, call, 0, others[0].width)?.into_iter().zip(others) {
        let dst = emit.each_word(other, |dst, src| Pure::Copy { dst, src: src.reg });
        emit.guard(bit, |emit| emit.load_into(dst, place, 0));
        items.push(dst);
    }
    Ok(items)
}

fn masked_store(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let values = &call.arg(0)?.items;
    for ((place, bit), &value) in masked_places(emit, call, 1, values[0].width)?.into_iter().zip(values) {
        emit.guard(bit, |emit| emit.store_item(value, place, 0));
    }
    Ok(Items::new())
}

fn pointer_mask(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    emit.elementwise(call.leaves, call.args, |emit, _, args| {
        let &[pointer, mask] = args else { return malformed() };
        let mask = emit.resize(mask, pointer.width, false);
        Ok(emit.int(IntOp::And, &[pointer, mask]))
    })
}

fn driver(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let results = emit.fresh_value(call.ty)?;
    let op = match (call.name, call.suffix, &call.scalars()?[..], &results[..]) {
        ("vprintf", "", &[format, arguments], &[dst]) if dst.width == 32 => {
            Memory::Print { dst: dst.reg, format: format.reg, arguments: arguments.reg }
        }
        ("malloc", "", &[size], &[dst]) if dst.width == emit.generic_width() => Memory::Malloc { dst: dst.reg, size },
        ("free", "", &[pointer], []) => Memory::Free(pointer),
        ("__assertfail", "", &[message, file, line, ..], []) => {
            Memory::AssertFail { message: message.reg, file: file.reg, line: line.reg }
        }
        _ => return malformed(),
    };
    emit.push(Op::Memory(op));
    Ok(results)
}
