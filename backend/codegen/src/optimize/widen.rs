//! Joins loads, or stores, of adjacent scalars into one of two or four elements, where the alignment allows.
//!
//! It works on legal IR, in runs of a block that have no barrier or call. Loads rise to the first of their group and
//! stores sink to the last, past a bounded number of other accesses that cannot overlap them.

use smallvec::SmallVec;
use warpsmith_ir::address_space::{CONSTANT, GENERIC, GLOBAL, LOCAL, SHARED};
use warpsmith_ir::{Align, Block, CastOp, Inst, InstData, Op, Type, Value};

use super::aliases::{parameter_behind, parameter_has};
use super::effects::Effect;
use crate::error::Result;
use crate::legalize::{WIDEST_ACCESS, access_attachments};
use crate::pass::Function;

/// How many accesses a group may be spread over.
const WIDEST_SPAN: usize = 64;

#[derive(Clone, Copy)]
struct Access {
    inst: Inst,
    /// The access in whose place this one now happens.
    position: usize,
    writes: bool,
    is_invariant: bool,
    space: u32,
    base: Value,
    offset: i64,
    size: u64,
    align: Align,
    is_scalar: bool,
}

/// The instructions of a group, by address, and the alignment of the first.
type Group = (SmallVec<[Access; 4]>, Align);

pub(crate) fn widen_accesses(function: &mut Function) -> Result {
    let (mut run, mut groups) = (Vec::new(), Vec::new());
    for position in 0..function.body.order.len() {
        let block = function.body.order[position];
        for &inst in &function.body[block].insts {
            let (unit, data) = (&*function.unit, &function.body[inst]);
            let effect = Effect::of(&unit.module.cx, &unit.callees, data);
            if matches!(effect, Effect::Reads | Effect::Stores)
                && let Some(access) = access(function, inst, run.len())
            {
                run.push(access);
            } else if matches!(effect, Effect::Reads | Effect::Any) || data.op.is_terminator() {
                find_groups(function, &mut run, &mut groups);
                run.clear();
            }
        }
        if !groups.is_empty() {
            rewrite(function, block, &mut groups);
        }
    }
    Ok(())
}

fn access(function: &Function, inst: Inst, position: usize) -> Option<Access> {
    let (cx, data) = (&function.unit.module.cx, &function.body[inst]);
    let (pointer, ty, align) = match data.op {
        Op::Load { align, .. } => (data.operands[0], data.ty, align?),
        Op::Store { align, .. } => (data.operands[1], function.type_of(data.operands[0]), align?),
        _ => return None,
    };
    let step = function.body.definition(pointer).filter(|step| matches!(step.op, Op::GetElementPtr { .. }));
    let (base, offset) =
        step.and_then(|step| Some((step.operands[0], cx.as_sint(step.operands[1])? as i64))).unwrap_or((pointer, 0));
    let (space, size) = (cx.pointer_space(function.type_of(pointer))?, function.unit.layouts.store_size(cx, ty));
    let is_invariant = space == CONSTANT || cx.attachment(data.attachments, "invariant.load").is_some();
    let is_scalar = matches!(space, GENERIC | GLOBAL | SHARED | CONSTANT | LOCAL) && cx.as_vector(ty).is_none();
    Some(Access {
        inst,
        position,
        writes: data.ty == Type::VOID,
        is_invariant,
        space,
        base,
        offset,
        size,
        align,
        is_scalar,
    })
}

fn may_conflict(function: &Function, first: &Access, second: &Access) -> bool {
    if !(first.writes || second.writes) || first.is_invariant || second.is_invariant {
        return false;
    }
    if first.base == second.base {
        let distance = second.offset.wrapping_sub(first.offset);
        return -(second.size as i64) < distance && distance < first.size as i64;
    }
    let is_apart = |space| matches!(space, GLOBAL | SHARED | LOCAL);
    if first.space != second.space && is_apart(first.space) && is_apart(second.space) {
        return false;
    }
    let is_unaliased = |index| parameter_has(function, index, "noalias");
    match (parameter_behind(function, first.base), parameter_behind(function, second.base)) {
        (Some(one), Some(other)) => one == other || !(is_unaliased(one) || is_unaliased(other)),
        _ => true,
    }
}

/// Adds the groups of `run`, each with the instruction that it takes the place of. Loads come first.
fn find_groups(function: &Function, run: &mut [Access], groups: &mut Vec<(Inst, Group)>) {
    if run.len() < 2 || run.iter().all(|access| access.align.bytes() <= access.size) {
        return;
    }
    let kind = |access: &Access| (access.writes, access.base, access.size, access.is_invariant);
    let mut sorted: Vec<Access> = run.iter().copied().filter(|access| access.is_scalar).collect();
    sorted.sort_unstable_by_key(|access| (kind(access), access.offset, access.position));
    for mut rest in sorted.chunk_by(|first, second| kind(first) == kind(second)) {
        // The alignment of any one tells that of the others.
        let Some(&best) = rest.iter().max_by_key(|access| access.align) else { continue };
        while let Some(first) = rest.first() {
            let align = best.align.at_offset(first.offset.wrapping_sub(best.offset).cast_unsigned()).max(first.align);
            // Three bytes are loaded with the fourth of their aligned word, which cannot fault.
            let counts: &[usize] = if first.size == 1 && !first.writes { &[4, 3, 2] } else { &[4, 2] };
            let found = counts.iter().filter_map(|&count| rest.get(..count)).find_map(|members| {
                let bytes = first.size * members.len().next_power_of_two() as u64;
                let is_adjacent = members
                    .windows(2)
                    .all(|pair| pair[0].offset.checked_add_unsigned(first.size) == Some(pair[1].offset));
                Some((
                    members,
                    (is_adjacent && bytes <= align.bytes().min(WIDEST_ACCESS))
                        .then(|| meeting_place(function, run, members))??,
                ))
            });
            rest = &rest[found.map_or(1, |(members, _)| members.len())..];
            if let Some((members, place)) = found {
                members.iter().for_each(|member| run[member.position].position = place);
                groups.push((run[place].inst, (members.into(), align)));
            }
        }
    }
}

/// The position that all of `members` can move to.
fn meeting_place(function: &Function, run: &[Access], members: &[Access]) -> Option<usize> {
    let positions = members.iter().map(|member| member.position);
    let (first, last) = (positions.clone().min()?, positions.max()?);
    let place = if members[0].writes { last } else { first };
    // Others may have moved in from as far away as this group could.
    let near = &run[first.saturating_sub(WIDEST_SPAN)..run.len().min(last + WIDEST_SPAN)];
    let can_move = |member: &Access| {
        let passed = member.position.min(place)..=member.position.max(place);
        !near.iter().any(|other| {
            other.inst != member.inst && passed.contains(&other.position) && may_conflict(function, member, other)
        })
    };
    (last - first < WIDEST_SPAN && members.iter().all(can_move)).then_some(place)
}

fn rewrite(function: &mut Function, block: Block, groups: &mut Vec<(Inst, Group)>) {
    let mut moved: Vec<Inst> = groups.iter().flat_map(|(_, (members, _))| members).map(|member| member.inst).collect();
    moved.sort_unstable();
    groups.sort_unstable_by_key(|&(place, _)| place);
    for inst in std::mem::take(&mut function.body[block].insts) {
        if let Ok(index) = groups.binary_search_by_key(&inst, |&(place, _)| place) {
            join(function, block, inst, &groups[index].1);
        } else if moved.binary_search(&inst).is_err() {
            function.body[block].insts.push(inst);
        }
    }
    groups.clear();
}

/// Appends the one access that does the work of `members`, in the place of `inst`.
fn join(function: &mut Function, block: Block, inst: Inst, (members, align): &Group) {
    let first = members[0];
    let pointer_bits = function.unit.layouts.rules().pointer_bits(first.space);
    let mut builder = function.builder(block);
    builder.stand_in_for(inst);
    let (index_type, element) = (builder.cx.int_type(pointer_bits), builder.cx.int_type(8 * first.size as u32));
    let (ty, offset) = (
        builder.cx.vector_type(element, members.len().next_power_of_two() as u32),
        builder.int(index_type, first.offset.into()),
    );
    let pointer = builder.offset(first.base, offset);
    if first.writes {
        let empty = builder.cx.undef(ty).into();
        let whole = (0..).zip(members).fold(empty, |whole, (index, member)| {
            let value = builder.body[member.inst].operands[0];
            let is_pointer = builder.cx.pointer_space(builder.type_of(value)).is_some();
            let bits = builder.cast(if is_pointer { CastOp::PtrToInt } else { CastOp::BitCast }, value, element);
            builder.insert(whole, bits, index)
        });
        builder.store(whole, pointer, *align);
        return;
    }
    let load = InstData::new(Op::Load { align: Some(*align), atomic: None }, ty, &[pointer]);
    let attachments = access_attachments(builder.cx, builder.body[first.inst].attachments);
    let whole = builder.push(InstData { attachments, ..load });
    for (index, member) in (0..).zip(members) {
        let (bits, ty) = (builder.extract(whole.into(), index), builder.body[member.inst].ty);
        let op = if builder.cx.pointer_space(ty).is_some() { CastOp::IntToPtr } else { CastOp::BitCast };
        builder.cast(op, bits, ty);
        // The last step takes over the name of the load, so that no use has to change.
        if let Some(last) = builder.body[block].insts.last_mut().map(|last| std::mem::replace(last, member.inst)) {
            builder.body[member.inst] = builder.body[last].clone();
        }
    }
}
