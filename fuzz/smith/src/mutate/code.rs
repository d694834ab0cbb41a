//! Edits of one instruction that keep every type as it is.

use warpsmith_ir::{
    BinaryOp, Block, Body, Builder, CastOp, Context, Flags, FloatPredicate, Global, Inst, InstData, IntPredicate,
    Module, Op, Type, Value,
};

use crate::choices::Draw;
use crate::number::{Ty, int, sample};

/// An instruction, and where it stands.
struct Site<'a> {
    cx: &'a mut Context,
    body: &'a mut Body,
    block: Block,
    position: usize,
    inst: Inst,
}

fn is_editable(inst: &InstData) -> bool {
    matches!(
        inst.op,
        Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Cast(_) | Op::Select | Op::FNeg | Op::Store { .. }
    )
}

/// Changes one instruction of `module`, unless the edit that was drawn does not fit it.
pub(super) fn edit(module: &mut Module, draw: &mut Draw, llvm: Option<u32>) -> Option<()> {
    let in_function = |(function, body): (Global, &'_ Body)| -> Vec<(Global, Block, usize)> {
        let places =
            body.order.iter().flat_map(|&block| (0..body[block].insts.len()).map(move |at| (function, block, at)));
        places.filter(|&(_, block, at)| is_editable(&body[body[block].insts[at]])).collect()
    };
    let places: Vec<_> = module.definitions().flat_map(in_function).collect();
    let &(function, block, position) = places.get(draw.below(places.len()))?;
    let body = module.bodies[function].as_mut()?;
    let mut site = Site { cx: &mut module.cx, inst: body[block].insts[position], body, block, position };
    match draw.below(7) {
        0 | 1 => site.change_operation(draw),
        2 => site.change_flags(draw, llvm),
        3 => site.change_operand(draw, Site::constant),
        4 => site.change_operand(draw, Site::earlier),
        _ => site.change_operand(draw, Site::detour),
    }
}

impl Site<'_> {
    fn change_operation(&mut self, draw: &mut Draw) -> Option<()> {
        use CastOp::*;
        let data = &mut self.body[self.inst];
        let op = match data.op {
            Op::Binary(old) => {
                Op::Binary(draw.pick_where(BinaryOp::ALL, |op| *op != old && op.is_float() == old.is_float())?)
            }
            Op::ICmp(old) => Op::ICmp(draw.pick_where(IntPredicate::ALL, |&other| other != old)?),
            Op::FCmp(old) => Op::FCmp(draw.pick_where(FloatPredicate::ALL, |&other| other != old)?),
            Op::Cast(old) => {
                let pair =
                    [[ZExt, SExt], [UiToFp, SiToFp], [FpToUi, FpToSi]].into_iter().find(|pair| pair.contains(&old))?;
                Op::Cast(pair[usize::from(pair[0] == old)])
            }
            _ => return None,
        };
        (data.op, data.flags) = (op, data.flags & Flags::FAST);
        Some(())
    }

    fn change_flags(&mut self, draw: &mut Draw, llvm: Option<u32>) -> Option<()> {
        let data = &mut self.body[self.inst];
        let Op::Binary(op) = data.op else { return None };
        let readable = if llvm.is_some_and(|release| release < 18) { !Flags::DISJOINT } else { Flags::all() };
        let flags: Vec<Flags> = (int::flags_of(op) & readable).iter().collect();
        data.flags.toggle(draw.pick_where(&flags, |_| true)?);
        Some(())
    }

    /// Replaces an operand that is a number with what `make` gives for it.
    fn change_operand(
        &mut self,
        draw: &mut Draw,
        make: fn(&mut Self, &mut Draw, Value, Ty) -> Option<Value>,
    ) -> Option<()> {
        let index = draw.below(self.body[self.inst].operands.len());
        let old = self.body[self.inst].operands[index];
        let element = self.cx.scalar_type(self.body.type_of(self.cx, old));
        let float = self.cx.float_kind(element).filter(|kind| kind.bits() <= 64).map(Ty::float);
        let element = float.or(self.cx.int_bits(element).filter(|&bits| bits <= 128).map(Ty::int))?;
        self.body[self.inst].operands[index] = make(self, draw, old, element).filter(|&new| new != old)?;
        Some(())
    }

    fn constant(&mut self, draw: &mut Draw, old: Value, element: Ty) -> Option<Value> {
        let ty = self.body.type_of(self.cx, old);
        let bits = match self.cx.as_uint(old) {
            Some(bits) => sample::near(draw, element, bits),
            None => sample::number(draw, element),
        };
        Some(if element.is_float() { self.cx.float(ty, bits) } else { self.cx.int(ty, bits.cast_signed()) }.into())
    }

    /// Another value of the same type from further up the block.
    fn earlier(&mut self, draw: &mut Draw, old: Value, _: Ty) -> Option<Value> {
        let ty = self.body.type_of(self.cx, old);
        draw.pick_where(&self.body[self.block].insts[..self.position], |&inst| self.body[inst].ty == ty)
            .map(Value::from)
    }

    /// `old` by way of another type, which brings in the types that the kernel's author never used.
    fn detour(&mut self, draw: &mut Draw, old: Value, element: Ty) -> Option<Value> {
        let ty = self.body.type_of(self.cx, old);
        let other = if element.is_float() {
            draw.pick(&[Ty::F16, Ty::F32, Ty::F64])
        } else {
            Ty::int(draw.pick(&[1, 8, 16, 24, 31, 33, 48, 64, 96, 128]))
        };
        let (narrow, widen) = match element.is_float() {
            true => (CastOp::FpTrunc, CastOp::FpExt),
            false => (CastOp::Trunc, draw.pick(&[CastOp::ZExt, CastOp::SExt])),
        };
        let (there, back) = match other.bits().cmp(&element.bits()) {
            std::cmp::Ordering::Less => (narrow, widen),
            std::cmp::Ordering::Greater => (widen, narrow),
            std::cmp::Ordering::Equal => return None,
        };
        let rest = self.body[self.block].insts.split_off(self.position);
        let other: Type = other.intern(self.cx);
        let other = self.cx.with_element(ty, other);
        let mut builder = Builder::new(self.cx, self.body, self.block);
        builder.stand_in_for(self.inst);
        let mut converted = builder.cast(there, old, other);
        if there == widen {
            // Else the two casts would cancel.
            let op = if element.is_float() { BinaryOp::FMul } else { draw.pick(&[BinaryOp::Mul, BinaryOp::Add]) };
            converted = builder.binary(op, converted, converted);
        }
        let new = builder.cast(back, converted, ty);
        self.body[self.block].insts.extend(rest);
        Some(new)
    }
}
