//! Division by a constant as a multiplication, after Granlund and Montgomery, and narrower division where it will do.

use warpsmith_ir::{BinaryOp, CastOp, IntPredicate, Op, TailCall, Type, Value};

use super::Simplifier;
use crate::optimize::fold::{mask, sign_extend};

/// The NVVM intrinsic for the upper half of a product of `i32` or `i64`.
pub(crate) fn high_product(ty: Type, signed: bool) -> &'static str {
    match (ty, signed) {
        (Type::I32, true) => "nvvm.mulhi.i",
        (Type::I32, false) => "nvvm.mulhi.ui",
        (_, true) => "nvvm.mulhi.ll",
        (_, false) => "nvvm.mulhi.ull",
    }
}

/// The least `shift` and its `factor` such that `n * factor >> (bits + shift)` is `n / divisor` for every `n` of at
/// most `precision` bits. The factor has at most one bit more than `bits`.
fn reciprocal(divisor: u64, bits: u32, precision: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let candidate = |shift: u32| {
        let factor = (1u128 << (bits + shift)) / divisor + 1;
        let error = factor * divisor - (1 << (bits + shift));
        (error <= 1 << (bits + shift - precision)).then_some((factor, shift))
    };
    // The error is at most the divisor, so a shift of its width always does.
    (0..=divisor.ilog2() + 1).find_map(candidate).unwrap_or_default()
}

impl Simplifier<'_, '_, '_> {
    pub(super) fn division_rules(&mut self, op: BinaryOp, bits: u32, left: Value, right: Value) -> Option<Value> {
        use BinaryOp::*;
        let (ty, possible) = (self.type_of(left), self.possible(left, bits) | self.possible(right, bits));
        let (signed, is_remainder) = (matches!(op, SDiv | SRem), matches!(op, URem | SRem));
        if signed && possible >> (bits - 1) == 0 {
            return Some(self.binary(if is_remainder { URem } else { UDiv }, left, right));
        }
        let divisor = self.number(right).filter(|&divisor| divisor != 0);
        if let Some(divisor) = divisor.filter(|divisor| !signed && divisor.is_power_of_two()) {
            let (op, constant) = if is_remainder { (And, divisor - 1) } else { (LShr, divisor.ilog2().into()) };
            return Some(self.binary_int(op, left, constant));
        }
        if (bits == 64 && possible >> 32 == 0) || (bits == 16 && divisor.is_some()) {
            let extension = if signed { CastOp::SExt } else { CastOp::ZExt };
            let [left, right] = [left, right].map(|operand| self.resize(extension, operand, Type::I32));
            let result = self.binary(op, left, right);
            return Some(self.resize(extension, result, ty));
        }
        if bits == 64 && !signed && divisor.is_none() && self.possible(left, bits) >> 32 == 0 {
            return Some(self.divide_word(is_remainder, left, right));
        }
        let quotient = match divisor {
            Some(divisor) if signed => self.signed_quotient(bits, left, sign_extend(divisor, bits)),
            Some(divisor) => self.unsigned_quotient(bits, left, divisor),
            None if is_remainder => self.existing(Op::Binary(if signed { SDiv } else { UDiv }), ty, &[left, right])?,
            None => return None,
        };
        if !is_remainder {
            return Some(quotient);
        }
        let multiple = self.binary(Mul, quotient, right);
        Some(self.binary(Sub, left, multiple))
    }

    /// Divides an `i64` that fits 32 bits, such as a thread's number, by any other. A larger divisor leaves it whole.
    fn divide_word(&mut self, is_remainder: bool, dividend: Value, divisor: Value) -> Value {
        use BinaryOp::*;
        let high = self.binary_int(LShr, divisor, 32);
        let [dividend, low, high] = [dividend, divisor, high].map(|wide| self.resize(CastOp::ZExt, wide, Type::I32));
        let [zero, one] = [0, 1].map(|number| self.int(Type::I32, number));
        let fits = self.make(Op::ICmp(IntPredicate::Eq), Type::I1, &[high, zero]);
        // The low half of a larger divisor may be zero.
        let safe = self.make(Op::Select, Type::I32, &[fits, low, one]);
        let quotient = self.binary(UDiv, dividend, safe);
        let mut result = self.make(Op::Select, Type::I32, &[fits, quotient, zero]);
        if is_remainder {
            let multiple = self.binary(Mul, result, low);
            result = self.binary(Sub, dividend, multiple);
        }
        self.resize(CastOp::ZExt, result, Type::I64)
    }

    fn multiply_high(&mut self, signed: bool, value: Value, factor: u128) -> Value {
        let ty = self.type_of(value);
        let (signature, callee) = self.function.unit.declare(high_product(ty, signed), ty, &[ty, ty]);
        let factor = self.int(ty, factor as u64);
        self.make(Op::Call { signature, tail: TailCall::None }, ty, &[callee.into(), value, factor])
    }

    fn unsigned_quotient(&mut self, bits: u32, dividend: Value, divisor: u64) -> Value {
        use BinaryOp::*;
        let ty = self.type_of(dividend);
        if divisor >> (bits - 1) == 1 {
            let divisor = self.int(ty, divisor);
            let reaches = self.make(Op::ICmp(IntPredicate::Uge), Type::I1, &[dividend, divisor]);
            return self.resize(CastOp::ZExt, reaches, ty);
        }
        let (factor, shift) = reciprocal(divisor, bits, 64 - self.possible(dividend, bits).leading_zeros());
        if factor <= mask(bits).into() {
            let high = self.multiply_high(false, dividend, factor);
            return self.binary_int(LShr, high, shift.into());
        }
        if divisor.is_multiple_of(2) {
            let halved = self.binary_int(LShr, dividend, divisor.trailing_zeros().into());
            return self.unsigned_quotient(bits, halved, divisor >> divisor.trailing_zeros());
        }
        // The factor's top bit stands for one more dividend, which is added in halves so as not to overflow.
        let high = self.multiply_high(false, dividend, factor);
        let gap = self.binary(Sub, dividend, high);
        let half_gap = self.binary_int(LShr, gap, 1);
        let mean = self.binary(Add, half_gap, high);
        self.binary_int(LShr, mean, (shift - 1).into())
    }

    fn signed_quotient(&mut self, bits: u32, dividend: Value, divisor: i64) -> Value {
        use BinaryOp::*;
        let magnitude = divisor.unsigned_abs();
        let quotient = if magnitude.is_power_of_two() {
            let sign = self.binary_int(AShr, dividend, (bits - 1).into());
            let bias = self.binary_int(LShr, sign, (bits - magnitude.ilog2()).into());
            let biased = self.binary(Add, dividend, bias);
            self.binary_int(AShr, biased, magnitude.ilog2().into())
        } else {
            let (factor, shift) = reciprocal(magnitude, bits, bits - 1);
            let mut high = self.multiply_high(true, dividend, factor);
            if factor >> (bits - 1) == 1 {
                high = self.binary(Add, high, dividend);
            }
            let (floor, is_negative) =
                (self.binary_int(AShr, high, shift.into()), self.binary_int(LShr, high, (bits - 1).into()));
            self.binary(Add, floor, is_negative)
        };
        let zero = self.int(self.type_of(dividend), 0);
        if divisor < 0 { self.binary(Sub, zero, quotient) } else { quotient }
    }
}
