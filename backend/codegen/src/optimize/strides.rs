//! Strength reduction: an address that follows a loop's 32-bit counter becomes a pointer that the loop steps itself.
//!
//! ptxas unrolls loops, but cannot know that the counter does not wrap, and so widens it afresh for each copy of the
//! body. From a pointer, the copies are constant offsets. It works on legal IR, after `simplify`.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use warpsmith_ir::address_space::{GENERIC, GLOBAL};
use warpsmith_ir::{
    BinaryOp, Block, Builder, CastOp, Dominators, Flags, Inst, InstData, Op, Replacements, Type, Value,
};

use crate::error::Result;
use crate::loops::forbids_unrolling;
use crate::pass::Function;

/// `phi [start, before], [phi + step, latch]`
#[derive(Clone, Copy)]
struct Counter {
    header: Block,
    before: Block,
    latch: Block,
    start: Value,
    step: i64,
    /// Those of the addition.
    flags: Flags,
}

/// `base + scale * (extension(counter) + extension(shift))`
struct Stride {
    address: Inst,
    base: Value,
    scale: i64,
    extension: CastOp,
    counter: Counter,
    shift: Option<Value>,
}

struct Survey<'f, 'u, 'a> {
    function: &'f Function<'u, 'a>,
    dominators: &'f Dominators,
    homes: SecondaryMap<Inst, PackedOption<Block>>,
}

pub(crate) fn step_pointers(function: &mut Function) -> Result {
    let body = &function.body;
    let mut phis = body.order.iter().flat_map(|&block| body.phis(block));
    if !phis.any(|&phi| increment(function, phi).is_some()) {
        return Ok(());
    }
    let mut homes = body.per_inst();
    for &block in &body.order {
        body[block].insts.iter().for_each(|&inst| homes[inst] = block.into());
    }
    let cfg = function.edges.of(body);
    let survey = Survey { function, dominators: cfg.dominators(body), homes };
    let mut strides = Vec::new();
    body.all_insts().for_each(|inst| strides.extend(survey.stride(inst)));
    let mut replacements = Replacements::default();
    let mut new_phis = Vec::new();
    for stride in &strides {
        let pointer = stepped_pointer(function, stride);
        replacements.insert(stride.address, pointer.into());
        new_phis.push((stride.counter.header, pointer));
    }
    new_phis.sort_unstable();
    for own in new_phis.chunk_by(|one, next| one.0 == next.0) {
        function.body[own[0].0].insts.splice(0..0, own.iter().map(|&(_, phi)| phi));
    }
    replacements.apply(&mut function.body);
    Ok(())
}

/// Which of the two entries of `phi` adds a constant to it, with that constant and the flags of the addition.
fn increment(function: &Function, phi: Inst) -> Option<(usize, i64, Flags)> {
    let data = Some(&function.body[phi]).filter(|data| data.ty == Type::I32 && data.operands.len() == 2)?;
    (0..2).find_map(|entry| {
        let next = function.body.definition(data.operands[entry])?;
        let adds = next.op == Op::Binary(BinaryOp::Add) && next.operands[0] == phi.into();
        let step = function.unit.module.cx.as_sint(*next.operands.get(1).filter(|_| adds)?)?;
        Some((entry, step as i64, next.flags))
    })
}

impl Survey<'_, '_, '_> {
    fn counter(&self, value: Value) -> Option<Counter> {
        let phi = value.as_inst().filter(|&phi| self.function.body[phi].op.is_phi())?;
        let (entry, step, flags) = increment(self.function, phi)?;
        let data = &self.function.body[phi];
        let header = self.homes[phi].expand()?;
        let (before, latch) = (data.blocks[1 - entry], data.blocks[entry]);
        let is_loop = self.dominators.dominates(header, latch) && !self.dominators.dominates(header, before);
        is_loop.then_some(Counter { header, before, latch, start: data.operands[1 - entry], step, flags })
    }

    fn is_made_before(&self, value: Value, header: Block) -> bool {
        value.as_inst().is_none_or(|inst| {
            self.homes[inst].expand().is_some_and(|home| home != header && self.dominators.dominates(home, header))
        })
    }

    /// `address`, if it is computed in every round of a loop, and only its counter changes it.
    fn stride(&self, address: Inst) -> Option<Stride> {
        let (cx, body) = (&self.function.unit.module.cx, &self.function.body);
        let data = Some(&body[address]).filter(|data| matches!(data.op, Op::GetElementPtr { .. }))?;
        // ptxas computes the addresses of other spaces in 32 bits, where wrapping does no harm.
        cx.pointer_space(data.ty).filter(|space| matches!(*space, GENERIC | GLOBAL))?;
        let (base, index) = (data.operands[0], body.definition(data.operands[1])?);
        let (widened, scale) = match index.op {
            Op::Binary(op @ (BinaryOp::Shl | BinaryOp::Mul)) => {
                let factor = i64::try_from(cx.as_sint(index.operands[1])?).ok()?;
                let scale = if op == BinaryOp::Mul { factor } else { 1i64.checked_shl(factor.try_into().ok()?)? };
                (body.definition(index.operands[0])?, scale)
            }
            _ => (index, 1),
        };
        let narrow = *widened.operands.first().filter(|_| widened.ty == Type::I64)?;
        let (counter, shift, flags) = match self.counter(narrow) {
            Some(counter) => (counter, None, counter.flags),
            None => {
                let sum = body.definition(narrow).filter(|sum| sum.op == Op::Binary(BinaryOp::Add))?;
                (0..2).find_map(|side| {
                    let counter = self.counter(sum.operands[side])?;
                    let shift = Some(sum.operands[1 - side]).filter(|&it| self.is_made_before(it, counter.header))?;
                    Some((counter, Some(shift), counter.flags & sum.flags))
                })?
            }
        };
        let extension = match widened.op {
            Op::Cast(CastOp::ZExt) if flags.contains(Flags::NUW) && counter.step > 0 => CastOp::ZExt,
            Op::Cast(CastOp::ZExt) if flags.contains(Flags::NSW) && widened.flags.contains(Flags::NNEG) => CastOp::SExt,
            Op::Cast(CastOp::SExt) if flags.contains(Flags::NSW) => CastOp::SExt,
            _ => return None,
        };
        let home = self.homes[address].expand()?;
        let is_rolled = forbids_unrolling(&self.function.unit.module, &body[body.terminator(counter.latch)?]);
        (!is_rolled && self.dominators.dominates(home, counter.latch) && self.is_made_before(base, counter.header))
            .then_some(Stride { address, base, scale, extension, counter, shift })
    }
}

/// A phi, in no block yet, that has the value of the stride's address in each round.
fn stepped_pointer(function: &mut Function, stride: &Stride) -> Inst {
    let Counter { before, latch, start, step, .. } = stride.counter;
    let first = before_branch(function, before, stride.address, |builder| {
        let mut index = builder.cast(stride.extension, start, Type::I64);
        if let Some(shift) = stride.shift {
            let shift = builder.cast(stride.extension, shift, Type::I64);
            index = builder.binary(BinaryOp::Add, index, shift);
        }
        let bytes = builder.binary_int(BinaryOp::Mul, index, stride.scale.into());
        builder.offset(stride.base, bytes)
    });
    let ty = function.body[stride.address].ty;
    let phi = function.body.insts.push(InstData::new(Op::Phi, ty, &[first]).with_blocks(&[before, latch]));
    let next = before_branch(function, latch, stride.address, |builder| {
        let bytes = builder.int(Type::I64, step.wrapping_mul(stride.scale).into());
        builder.offset(phi.into(), bytes)
    });
    function.body[phi].operands.push(next);
    phi
}

/// Builds code that stands in for `original` at the end of `block`, before its branch.
fn before_branch(
    function: &mut Function,
    block: Block,
    original: Inst,
    build: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    let branch = function.body[block].insts.pop();
    let mut builder = function.builder(block);
    builder.stand_in_for(original);
    let value = build(&mut builder);
    function.body[block].insts.extend(branch);
    value
}
