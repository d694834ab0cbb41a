//! What is known of the bits of an integer: which are always clear, and how many at the top only repeat its sign.

use warpsmith_ir::{BinaryOp, CastOp, Op, Value};

use super::Simplifier;
use crate::builtin::{Builtin, Callee};
use crate::optimize::fold::{mask, sign_extend, word_bits};

/// The first three operands of an instruction. Those of a call start with its callee.
type Operands = (Value, Option<Value>, Option<Value>);

impl Simplifier<'_, '_, '_> {
    /// The bits of an integer that are always clear.
    pub(super) fn zeros(&self, value: Value) -> u64 {
        match value {
            Value::Inst(inst) => self.facts[inst].zeros,
            _ => self.cx().as_uint(value).map_or(0, |number| !(number as u64)),
        }
    }

    /// The bits of an integer of `bits` bits that may be set.
    pub(super) fn possible(&self, value: Value, bits: u32) -> u64 {
        !self.zeros(value) & mask(bits)
    }

    /// The bits of the result that may be set.
    pub(super) fn possible_result(&self, op: Op, bits: u32, (first, second, third): Operands) -> u64 {
        use BinaryOp::*;
        let of = |value: Option<Value>| value.map_or(u64::MAX, |value| self.possible(value, bits));
        let up_to =
            |greatest: Option<u64>| greatest.map_or(u64::MAX, |most| u64::MAX.unbounded_shr(most.leading_zeros()));
        let from = |zeros: u32| u64::MAX.unbounded_shl(zeros);
        match op {
            Op::Binary(op) => {
                let (left, right) = (of(Some(first)), of(second));
                let amount = second.and_then(|amount| self.number(amount)).map(|amount| amount.min(64) as u32);
                match (op, amount) {
                    (And, _) => left & right,
                    (Or | Xor, _) => left | right,
                    (Add, _) => up_to(left.checked_add(right)) & from((left | right).trailing_zeros()),
                    (Mul, _) => up_to(left.checked_mul(right)) & from(left.trailing_zeros() + right.trailing_zeros()),
                    (Shl, Some(amount)) => left.unbounded_shl(amount),
                    (LShr, Some(amount)) => left.unbounded_shr(amount),
                    (LShr | UDiv, _) => up_to(Some(left)),
                    (URem, _) => up_to(Some(left.min(right))),
                    _ => u64::MAX,
                }
            }
            Op::Cast(CastOp::ZExt | CastOp::Trunc) => {
                word_bits(self.cx(), self.type_of(first)).map_or(u64::MAX, |source| self.possible(first, source))
            }
            Op::Select => of(second) | of(third),
            Op::Call { .. } => match self.builtin_named(first) {
                Some(Builtin::UMin) => up_to(Some(of(second).min(of(third)))),
                Some(Builtin::UMax | Builtin::SMin | Builtin::SMax) => of(second) | of(third),
                Some(Builtin::Ctpop | Builtin::Ctlz | Builtin::Cttz) => up_to(Some(bits.into())),
                _ => u64::MAX,
            },
            _ => u64::MAX,
        }
    }

    /// How many low bits hold all of an integer of `bits` bits, as a signed number.
    pub(super) fn significant(&self, value: Value, bits: u32) -> u32 {
        let sign_copies = match value {
            Value::Inst(inst) => self.facts[inst].sign_copies.into(),
            _ => self.cx().as_uint(value).map_or(0, |number| {
                let number = sign_extend(number as u64, bits);
                number.leading_zeros().max(number.leading_ones()) - (64 - bits) - 1
            }),
        };
        (bits - sign_copies).min(65 - self.possible(value, bits).leading_zeros())
    }

    /// As [`Simplifier::significant`], for a result.
    pub(super) fn significant_result(&self, op: Op, bits: u32, (first, second, third): Operands) -> u32 {
        use BinaryOp::*;
        let of = |value: Option<Value>| value.map_or(bits, |value| self.significant(value, bits));
        let picks_one = |builtin| matches!(builtin, Builtin::UMin | Builtin::UMax | Builtin::SMin | Builtin::SMax);
        match op {
            Op::Binary(And | Or | Xor) => of(Some(first)).max(of(second)),
            Op::Binary(AShr) => {
                let amount = second.and_then(|amount| self.number(amount)).map_or(0, |amount| amount.min(64) as u32);
                of(Some(first)).saturating_sub(amount).max(1)
            }
            Op::Cast(CastOp::SExt | CastOp::Trunc) => word_bits(self.cx(), self.type_of(first))
                .map_or(bits, |source| self.significant(first, source).min(bits)),
            Op::Select => of(second).max(of(third)),
            Op::Call { .. } if self.builtin_named(first).is_some_and(picks_one) => of(second).max(of(third)),
            _ => bits,
        }
    }

    fn builtin_named(&self, callee: Value) -> Option<Builtin> {
        match self.function.unit.callees.of_global(self.cx().as_global(callee)?) {
            Callee::Builtin(builtin) => Some(builtin),
            _ => None,
        }
    }
}
