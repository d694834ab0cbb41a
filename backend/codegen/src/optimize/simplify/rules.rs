//! Local rules for integers, mostly to clear up after legalisation.

use warpsmith_ir::{BinaryOp, CastOp, Inst, IntPredicate, Op, Type, Value};

use super::Simplifier;
use crate::optimize::fold::{is_commutative, is_undefined, mask, word_bits};

impl Simplifier<'_, '_, '_> {
    /// What `inst`, which has no effect, is better computed as.
    pub(super) fn apply_rules(&mut self, inst: Inst) -> Option<Value> {
        let data = &mut self.function.body[inst];
        let (op, ty) = (data.op, data.ty);
        if matches!(op, Op::Binary(op) if is_commutative(op)) && data.operands[0] > data.operands[1] {
            data.operands.swap(0, 1);
        }
        let operand = |index: usize| data.operands.get(index).copied();
        let (first, second, third) = (operand(0)?, operand(1), operand(2));
        let bits = word_bits(self.cx(), ty);
        if let Some(bits) = bits {
            let possible = self.possible_result(op, bits, (first, second, third)) & mask(bits);
            self.facts[inst].zeros = !possible;
            self.facts[inst].sign_copies = (bits - self.significant_result(op, bits, (first, second, third))) as u8;
            if possible == 0 {
                return Some(self.int(ty, 0));
            }
        }
        match op {
            Op::Binary(op) => self.binary_rules(op, bits?, first, second?),
            Op::Cast(op) => self.cast_rules(op, ty, first),
            Op::ICmp(predicate) => self.compare_rules(predicate, first, second?),
            Op::Select if ty == Type::I1 => self.select_rules(first, second?, third?),
            Op::GetElementPtr { .. } => self.address_rules(first, second?),
            _ => None,
        }
    }

    fn binary_rules(&mut self, op: BinaryOp, bits: u32, left: Value, right: Value) -> Option<Value> {
        use BinaryOp::*;
        if matches!(op, UDiv | SDiv | URem | SRem) {
            return self.division_rules(op, bits, left, right);
        }
        if let narrowed @ Some(_) = self.in_32_bits(op, bits, left, right) {
            return narrowed;
        }
        let (constant, possible) = (self.number(right)?, self.possible(left, bits));
        match op {
            And if possible & !constant == 0 => return Some(left),
            Sub => return Some(self.binary_int(Add, left, constant.wrapping_neg())),
            Mul if constant == mask(bits) => {
                let zero = self.int(self.type_of(left), 0);
                return Some(self.binary(Sub, zero, left));
            }
            Mul if constant.is_power_of_two() => return Some(self.binary_int(Shl, left, constant.ilog2().into())),
            AShr if possible >> (bits - 1) == 0 => return Some(self.binary(LShr, left, right)),
            _ => {}
        }
        if let Some(part) = self.only_part_in(left, bits, wanted_bits(op, bits, constant)) {
            return Some(self.binary(op, part, right));
        }
        let (inner, value, first, _) = self.with_constant(left)?;
        let is_in_range = constant < bits.into() && first < bits.into();
        Some(match (inner, op) {
            (And, And) | (Or, Or) | (Xor, Xor) => {
                let first = self.int(self.type_of(left), first);
                let both = self.binary(op, first, right);
                self.binary(op, value, both)
            }
            (Shl, Shl) | (LShr, LShr) if is_in_range => self.binary_int(op, value, first + constant),
            (Shl, AShr)
                if is_in_range && first == constant && self.significant(value, bits) <= bits - constant as u32 =>
            {
                value
            }
            (AShr, LShr) if constant + 1 == bits.into() => self.binary(op, value, right),
            (Shl, LShr) if is_in_range && first == constant => self.binary_int(And, value, mask(bits) >> constant),
            _ => return None,
        })
    }

    /// An operation on `i64` as one on `i32`, where operands and result all fit. One that may scale an index is left.
    fn in_32_bits(&mut self, op: BinaryOp, bits: u32, left: Value, right: Value) -> Option<Value> {
        use BinaryOp::*;
        let fits = |value| match self.as_cast(value) {
            Some((cast, word)) => cast == CastOp::ZExt && self.type_of(word) == Type::I32,
            None => self.number(value).is_some_and(|number| number >> 32 == 0),
        };
        let is_wanted = bits == 64 && matches!(op, Add | Mul | LShr | And | Or | Xor) && fits(left) && fits(right);
        if !is_wanted || self.possible_result(Op::Binary(op), bits, (left, Some(right), None)) >> 32 != 0 {
            return None;
        }
        let [left, right] = [left, right].map(|operand| self.resize(CastOp::ZExt, operand, Type::I32));
        let result = self.binary(op, left, right);
        Some(self.resize(CastOp::ZExt, result, Type::I64))
    }

    /// A simpler value that has the same `wanted` bits as `value`.
    fn only_part_in(&self, value: Value, bits: u32, wanted: u64) -> Option<Value> {
        let data = self.function.body.definition(value).filter(|_| wanted != mask(bits))?;
        let &[left, right] = &data.operands[..] else { return None };
        match data.op {
            Op::Binary(BinaryOp::Or) if self.possible(right, bits) & wanted == 0 => Some(left),
            Op::Binary(BinaryOp::Or) if self.possible(left, bits) & wanted == 0 => Some(right),
            Op::Binary(BinaryOp::And) => (self.number(right)? & wanted == wanted).then_some(left),
            _ => None,
        }
    }

    fn cast_rules(&mut self, op: CastOp, ty: Type, value: Value) -> Option<Value> {
        use CastOp::*;
        let inner = self.as_cast(value);
        match (inner, op) {
            (Some((PtrToInt, original)), IntToPtr) | (Some((IntToPtr, original)), PtrToInt) => {
                return (self.type_of(original) == ty).then_some(original);
            }
            (_, Trunc | ZExt | SExt) => {}
            _ => return None,
        }
        let (bits, source_bits) = (word_bits(self.cx(), ty)?, word_bits(self.cx(), self.type_of(value))?);
        if op == Trunc
            && let Some(part) = self.only_part_in(value, source_bits, mask(bits))
        {
            return Some(self.make(Op::Cast(op), ty, &[part]));
        }
        // In two steps, the second can be part of a widening product.
        if bits == 64 && (2..32).contains(&source_bits) {
            let word = self.make(Op::Cast(op), Type::I32, &[value]);
            return Some(self.make(Op::Cast(op), ty, &[word]));
        }
        let (first, original) = inner?;
        let original_bits = word_bits(self.cx(), self.type_of(original))?;
        // Narrow integers are only made by `trunc` and only read by an extension.
        let is_register = |bits: u32| matches!(bits, 1 | 16 | 32 | 64);
        match (first, op) {
            (ZExt | SExt, ZExt | SExt) if bits == 64 && original_bits > 1 => None,
            (ZExt, ZExt | SExt) | (SExt, SExt) | (Trunc, Trunc) => Some(self.resize(first, original, ty)),
            (ZExt | SExt, Trunc) if is_register(original_bits.max(bits)) => Some(self.resize(first, original, ty)),
            (Trunc, ZExt | SExt) if is_register(original_bits) => {
                let lost = self.possible(original, original_bits) >> (source_bits - u32::from(op == SExt));
                if lost == 0 {
                    return Some(self.resize(ZExt, original, ty));
                }
                let fits = op == SExt && self.significant(original, original_bits) <= source_bits;
                fits.then(|| self.resize(SExt, original, ty))
            }
            _ => None,
        }
    }

    fn compare_rules(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        let (IntPredicate::Eq | IntPredicate::Ne, Some(0), Some((CastOp::ZExt | CastOp::SExt, flag))) =
            (predicate, self.number(right), self.as_cast(left))
        else {
            return None;
        };
        (self.type_of(flag) == Type::I1)
            .then(|| self.binary_int(BinaryOp::Xor, flag, (predicate == IntPredicate::Eq).into()))
    }

    fn select_rules(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let known = |value: Value| self.number(value).filter(|_| !is_undefined(self.cx(), value));
        let (op, negates, other) = match (known(if_true), known(if_false)) {
            (Some(1), _) => (BinaryOp::Or, false, if_false),
            (Some(_), _) => (BinaryOp::And, true, if_false),
            (_, Some(1)) => (BinaryOp::Or, true, if_true),
            (_, Some(_)) => (BinaryOp::And, false, if_true),
            _ => return None,
        };
        let condition = self.binary_int(BinaryOp::Xor, condition, negates.into());
        Some(self.binary(op, condition, other))
    }
}

/// The bits of the first operand that the result of `op` with `constant` depends on.
fn wanted_bits(op: BinaryOp, bits: u32, constant: u64) -> u64 {
    let amount = constant.min(64) as u32;
    match op {
        BinaryOp::And => constant,
        BinaryOp::Shl => mask(bits).unbounded_shr(amount),
        BinaryOp::LShr => mask(bits).unbounded_shl(amount) & mask(bits),
        _ => mask(bits),
    }
}
