//! Float arithmetic: PTX's instruction where the target has one, else in `float` where that rounds the same, else in
//! integers.
//!
//! `float` has more than twice the precision of `half` and `bfloat`, so their sums, products, quotients and square
//! roots round the same through it. A fused multiply-add does not.

use warpsmith_ir::{BinaryOp, Flags, FloatPredicate, Op, Type};

use super::STRICT;
use super::lowering::Lowering;
use super::soft::Rounding;
use super::term::{Term, Terms};
use crate::builtin::Builtin;

impl<'l> Term<'l> {
    pub(super) fn fcmp(self, predicate: FloatPredicate, right: Term<'l>) -> Term<'l> {
        self.lowering.float_compare(predicate, STRICT, self, right)
    }

    pub(super) fn is_nan(self) -> Term<'l> {
        self.fcmp(FloatPredicate::Uno, self)
    }

    /// `op`, rounded on its own.
    pub(super) fn float_op(self, op: BinaryOp, right: Term<'l>) -> Term<'l> {
        self.lowering.float_binary(op, STRICT, self, right)
    }

    /// The bits of this float, without its sign.
    pub(super) fn magnitude(self) -> Term<'l> {
        let bits = self.to_bits();
        bits & !bits.sign_bit()
    }

    pub(super) fn with_sign_of(self, other: Term<'l>) -> Term<'l> {
        let sign = other.to_bits();
        (self.magnitude() | (sign & sign.sign_bit())).bitcast(self.ty)
    }
}

impl<'l> Lowering<'l> {
    /// Whether the target adds, multiplies and compares `ty`.
    pub(super) fn has_arithmetic(&self, ty: Type) -> bool {
        match ty {
            Type::FLOAT | Type::DOUBLE => true,
            Type::HALF => self.target.has(53, 42) && !self.options.no_f16_math,
            Type::BFLOAT => self.target.has(90, 78),
            _ => false,
        }
    }

    /// Whether selection takes `builtin` on the float type `ty` as it is.
    pub(super) fn has_float_builtin(&self, builtin: Builtin, ty: Type) -> bool {
        use Builtin::*;
        let is_ampere = self.target.has(80, 70);
        match (builtin, ty) {
            (Fma, Type::FLOAT) => self.target.has(20, 20),
            (Fma | FMulAdd, _) if self.has_arithmetic(ty) => true,
            (Fma, Type::BFLOAT) => is_ampere,
            (MinNum | MaxNum | Sqrt, Type::FLOAT | Type::DOUBLE) => true,
            (MinNum | MaxNum | Minimum | Maximum, Type::FLOAT | Type::BFLOAT) => is_ampere,
            (MinNum | MaxNum | Minimum | Maximum, Type::HALF) => is_ampere && !self.options.no_f16_math,
            (Floor | Ceil | Trunc | RoundEven, Type::HALF | Type::FLOAT | Type::DOUBLE) => true,
            _ => false,
        }
    }

    /// `value` as an instruction with `flags` sees it, for one that is computed in integers and so would not flush.
    pub(super) fn flushed(&'l self, flags: Flags, value: Term<'l>) -> Term<'l> {
        if self.flushes && value.ty == Type::FLOAT && !flags.contains(STRICT) {
            return self.float_binary(BinaryOp::FMul, Flags::empty(), value, value.power_of_two(0));
        }
        value
    }

    /// `operation` on the operands as `wider`, rounded back to their type.
    fn through(
        &'l self,
        wider: Type,
        operands: &[Term<'l>],
        operation: impl FnOnce(&[Term<'l>]) -> Term<'l>,
    ) -> Term<'l> {
        let widened: Terms<'l> = operands.iter().map(|&operand| self.convert_float(STRICT, operand, wider)).collect();
        self.convert_float(STRICT, operation(&widened), operands[0].ty)
    }

    pub(super) fn float_binary(&'l self, op: BinaryOp, flags: Flags, left: Term<'l>, right: Term<'l>) -> Term<'l> {
        use BinaryOp::*;
        let is_short = left.bits() == 16;
        match op {
            FAdd | FSub | FMul | FDiv if self.has_arithmetic(left.ty) && !(is_short && op == FDiv) => {
                self.emit(Op::Binary(op), flags, left.ty, &[left.value(), right.value()])
            }
            _ if is_short => self
                .through(Type::FLOAT, &[left, right], |wide| self.float_binary(op, flags | STRICT, wide[0], wide[1])),
            FAdd => left.soft_add(right),
            FSub => left.soft_add(self.float_negate(flags, right)),
            FMul => left.soft_multiply(right, None),
            FDiv => left.soft_divide(right),
            _ => self.flushed(flags, self.flushed(flags, left).soft_remainder(self.flushed(flags, right))),
        }
    }

    /// `fneg`. PTX's `neg` may change a NaN, so it is used only under `nnan`.
    pub(super) fn float_negate(&'l self, flags: Flags, value: Term<'l>) -> Term<'l> {
        if flags.contains(Flags::NNAN) && self.has_arithmetic(value.ty) {
            return self.emit(Op::FNeg, flags, value.ty, &[value.value()]);
        }
        let bits = self.with_one_sign(value).to_bits();
        (bits ^ bits.sign_bit()).bitcast(value.ty)
    }

    fn with_one_sign(&'l self, value: Term<'l>) -> Term<'l> {
        if self.float_kind(value.ty) == Some(warpsmith_ir::FloatKind::PpcFp128) {
            return self.refuse(value.ty, "`ppc_fp128` can only be moved and stored on this target".to_owned());
        }
        value
    }

    pub(super) fn float_compare(
        &'l self,
        predicate: FloatPredicate,
        flags: Flags,
        left: Term<'l>,
        right: Term<'l>,
    ) -> Term<'l> {
        match predicate {
            FloatPredicate::True | FloatPredicate::False => self.truth(predicate == FloatPredicate::True),
            _ if self.has_arithmetic(left.ty) => {
                self.emit(Op::FCmp(predicate), flags, Type::I1, &[left.value(), right.value()])
            }
            _ if left.bits() == 16 => {
                let [left, right] = [left, right].map(|operand| self.convert_float(STRICT, operand, Type::FLOAT));
                left.fcmp(predicate, right)
            }
            _ => left.soft_compare(predicate, right),
        }
    }

    /// An intrinsic on scalar floats, if `builtin` is one.
    pub(super) fn float_builtin(
        &'l self,
        builtin: Builtin,
        flags: Flags,
        ty: Type,
        arguments: &[Term<'l>],
    ) -> Option<Term<'l>> {
        use Builtin::*;
        let first = *arguments.first()?;
        if self.has_float_builtin(builtin, ty) {
            return Some(self.emit_builtin(builtin, flags, arguments));
        }
        let again = |builtin, flags, arguments: &[Term<'l>]| self.builtin(builtin, flags, arguments[0].ty, arguments);
        let in_float = |flags| self.through(Type::FLOAT, arguments, |wide| again(builtin, flags, wide));
        Some(match (builtin, arguments) {
            (Fabs, [_]) if flags.contains(Flags::NNAN) && matches!(ty, Type::FLOAT | Type::DOUBLE) => {
                self.emit_builtin(Fabs, flags, arguments)
            }
            (Fabs, [_]) => self.with_one_sign(first).magnitude().bitcast(ty),
            (CopySign, &[_, sign]) => self.with_one_sign(first).with_sign_of(sign),
            (Canonicalize, [_]) => self.float_binary(BinaryOp::FMul, Flags::empty(), first, first.power_of_two(0)),
            (Rint | NearbyInt, [_]) => again(RoundEven, flags, arguments),
            (LRint | LlRint | LRound | LlRound, [_]) => {
                let whole = again(if matches!(builtin, LRint | LlRint) { RoundEven } else { Round }, flags, arguments);
                self.cast(warpsmith_ir::CastOp::FpToSi, flags, whole, ty)
            }
            (MinimumNum, [_, _]) => again(MinNum, flags, arguments),
            (MaximumNum, [_, _]) => again(MaxNum, flags, arguments),
            (FMulAdd, &[_, factor, addend]) => self.float_binary(
                BinaryOp::FAdd,
                flags,
                self.float_binary(BinaryOp::FMul, flags, first, factor),
                addend,
            ),
            // A `double` holds the sum exactly wherever its last bits could decide a tie.
            (Fma, [_, _, _]) if ty == Type::HALF && self.target.has(20, 20) => {
                self.through(Type::DOUBLE, arguments, |wide| again(Fma, flags, wide))
            }
            (Fma, &[_, factor, addend]) => {
                let [first, factor, addend] = [first, factor, addend].map(|operand| self.flushed(flags, operand));
                self.flushed(flags, first.soft_multiply(factor, Some(addend)))
            }
            (Sqrt | MinNum | MaxNum | Minimum | Maximum | Floor | Ceil | Trunc | RoundEven | Round, _)
                if first.bits() == 16 =>
            {
                in_float(flags | STRICT)
            }
            (Sin | Cos | Tanh | Exp2 | Log2, [_]) if first.bits() == 16 => in_float(flags | STRICT),
            (Sin | Cos | Tanh | Exp2 | Log2, [_]) if ty == Type::FLOAT => self.emit_builtin(builtin, flags, arguments),
            (Sqrt, [_]) => first.soft_square_root(),
            (Minimum | Maximum, &[_, other]) => {
                let number = again(if builtin == Minimum { MinNum } else { MaxNum }, flags, arguments);
                first.fcmp(FloatPredicate::Uno, other).select(first.quiet_nan(), number)
            }
            (MinNum | MaxNum, &[_, other]) => first.soft_extreme(builtin == MaxNum, other),
            (Round, [_]) if first.bits() <= 64 => {
                // The greatest number below one half: adding a half itself would round 0.49999997 up.
                let nearly_half = (first.power_of_two(-1).to_bits() - 1).bitcast(ty);
                again(Trunc, flags, &[first.float_op(BinaryOp::FAdd, nearly_half.with_sign_of(first))])
            }
            (Floor, [_]) => first.soft_round(Rounding::Down),
            (Ceil, [_]) => first.soft_round(Rounding::Up),
            (Trunc, [_]) => first.soft_round(Rounding::Zero),
            (RoundEven, [_]) => first.soft_round(Rounding::NearestEven),
            (Round, [_]) => first.soft_round(Rounding::NearestAway),
            (Ldexp, &[_, exponent]) => self.flushed(flags, self.flushed(flags, first).soft_scale(exponent)),
            (Frexp, [_]) => {
                let [fraction, exponent] = self.flushed(flags, first).soft_split();
                self.join(ty, [fraction, exponent.sext(*self.member_types(ty).get(1)?)])
            }
            (Modf, [_]) => {
                let first = self.flushed(flags, first);
                let whole = again(Trunc, flags | STRICT, &[first]);
                let is_whole = first.fcmp(FloatPredicate::Oeq, whole);
                let fraction = is_whole.select(self.zero(first.ty), first.float_op(BinaryOp::FSub, whole));
                self.join(ty, [fraction.with_sign_of(first), whole])
            }
            (Powi, &[_, exponent]) => self.integer_power(flags, first, exponent),
            (IsFpClass, &[_, classes]) => first.is_in_classes(classes.as_index()),
            (FpToSiSat | FpToUiSat, [_]) => self.float_to_int_saturating(builtin, first, ty),
            (ConvertToFp16, [_]) => self.convert_float(flags, first, Type::HALF).bitcast(ty),
            (ConvertFromFp16, [_]) => self.convert_float(flags, first.bitcast(Type::HALF), ty),
            _ => return None,
        })
    }

    /// `powi`, by repeated squaring.
    fn integer_power(&'l self, flags: Flags, base: Term<'l>, exponent: Term<'l>) -> Term<'l> {
        let one = base.power_of_two(0);
        let times = |left, right| self.float_binary(BinaryOp::FMul, flags, left, right);
        let count = exponent.with_bits(exponent.bits().max(32), true).abs();
        let [power, ..] = self.repeat([one, base, count], |[power, square, count]| {
            let next = [count.zext(Type::I1).select(times(power, square), power), times(square, square), count >> 1];
            (next, count.ugt(1))
        });
        self.when(exponent.is_negative(), power, || self.float_binary(BinaryOp::FDiv, flags, one, power))
    }
}
