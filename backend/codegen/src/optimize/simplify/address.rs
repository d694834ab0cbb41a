//! Moves the constant part of an address to its last step. There a load or store takes it in for nothing, and
//! addresses that differ only in it share the rest.
//!
//! A constant of more than 32 bits is the first step instead. No access can take it in, and for sm_120 ptxas 12.9 crashes
//! on an atomic operation in a loop whose address ends with one.

use warpsmith_ir::{BinaryOp, CastOp, Flags, Op, Type, Value};

use super::Simplifier;
use crate::optimize::fold::{sign_extend, word_bits};

/// How many instructions of an index are looked through.
const DEPTH: u32 = 5;

pub(super) const STEP: Op = Op::GetElementPtr { source: Type::I8 };

impl Simplifier<'_, '_, '_> {
    /// The pointer and the bytes of the [`STEP`] that makes `pointer`, if one does.
    pub(super) fn as_step(&self, pointer: Value) -> Option<(Value, Value)> {
        let data = self.function.body.definition(pointer).filter(|data| matches!(data.op, STEP))?;
        Some((data.operands[0], data.operands[1]))
    }

    pub(super) fn address_rules(&mut self, pointer: Value, index: Value) -> Option<Value> {
        let (ty, index_type) = (self.type_of(pointer), self.type_of(index));
        let is_far = |offset: u64| index_type == Type::I64 && i32::try_from(offset.cast_signed()).is_err();
        let earlier = self.as_step(pointer);
        let inner = earlier.and_then(|(base, offset)| Some((base, self.number(offset)?)));
        if let Some(step) = self.number(index) {
            if let Some((base, offset)) = inner {
                let sum = self.int(index_type, offset.wrapping_add(step));
                return Some(self.make(STEP, ty, &[base, sum]));
            }
            let (base, variable) = earlier.filter(|_| is_far(step))?;
            let moved = self.make(STEP, ty, &[base, index]);
            return Some(self.make(STEP, ty, &[moved, variable]));
        }
        if self.depth == 1
            && let stepped @ Some(_) = self.step_from_neighbour(pointer, index)
        {
            return stepped;
        }
        let inner = inner.filter(|&(_, offset)| !is_far(offset));
        let (base, offset) = inner.unwrap_or((pointer, 0));
        let split = self.split_index(index, index_type, None, DEPTH);
        let (variable, step) = split.or(inner.map(|_| (index, 0)))?;
        let (moved, sum) = (self.make(STEP, ty, &[base, variable]), self.int(index_type, offset.wrapping_add(step)));
        Some(self.make(STEP, ty, &[moved, sum]))
    }

    /// `value`, widened to `ty` by `extension`, as the sum of another value and a constant, if it has one in it.
    fn split_index(&mut self, value: Value, ty: Type, extension: Option<CastOp>, depth: u32) -> Option<(Value, u64)> {
        use BinaryOp::*;
        let data = self.function.body.definition(value).filter(|_| depth > 0)?;
        let (op, flags, left, right) = (data.op, data.flags, *data.operands.first()?, data.operands.get(1).copied());
        let bits = word_bits(self.cx(), data.ty)?;
        let op = match (op, extension) {
            (Op::Binary(op), _) => op,
            (Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt)), None) => {
                let as_signed = (cast == CastOp::ZExt && flags.contains(Flags::NNEG)).then_some(CastOp::SExt);
                let mut casts = [cast].into_iter().chain(as_signed);
                return casts.find_map(|cast| self.split_index(left, ty, Some(cast), depth - 1));
            }
            _ => return None,
        };
        let right = right?;
        let (left_bits, right_bits) = (self.possible(left, bits), self.possible(right, bits));
        let is_disjoint = op == Or && (flags.contains(Flags::DISJOINT) || left_bits & right_bits == 0);
        // An extension passes through an operation only where that does not wrap.
        let is_small = op == Add && left_bits.checked_add(right_bits).is_some_and(|most| most >> (bits - 1) == 0);
        let no_wrap = extension.map(|cast| if cast == CastOp::SExt { Flags::NSW } else { Flags::NUW });
        if !(is_disjoint || is_small || no_wrap.is_none_or(|flag| flags.contains(flag))) {
            return None;
        }
        let widen = |this: &mut Self, value| this.resize(extension.unwrap_or(CastOp::ZExt), value, ty);
        let constant = self.number(right).map(|number| match extension {
            Some(CastOp::ZExt) => number,
            _ => sign_extend(number, bits).cast_unsigned(),
        });
        match (if is_disjoint { Add } else { op }, constant) {
            (Add, Some(step)) => {
                let (rest, more) =
                    self.split_index(left, ty, extension, depth - 1).unwrap_or_else(|| (widen(self, left), 0));
                Some((rest, step.wrapping_add(more)))
            }
            (Shl | Mul, Some(factor)) if op == Mul || factor < bits.into() => {
                let (rest, step) = self.split_index(left, ty, extension, depth - 1)?;
                Some((
                    self.binary_int(op, rest, factor),
                    if op == Shl { step << factor } else { step.wrapping_mul(factor) },
                ))
            }
            (Add, None) => {
                let parts = [left, right].map(|operand| self.split_index(operand, ty, extension, depth - 1));
                parts[0].or(parts[1])?;
                let (first, step) = parts[0].unwrap_or_else(|| (widen(self, left), 0));
                let (second, more) = parts[1].unwrap_or_else(|| (widen(self, right), 0));
                Some((self.binary(Add, first, second), step.wrapping_add(more)))
            }
            _ => None,
        }
    }
}
