//! Integer arithmetic, comparison and resizing at every width.

use warpsmith_ir::{BinaryOp, CastOp, Flags, IntPredicate, Op, Type};

use super::lowering::{Lowering, Shape, register_for};
use super::term::Term;
use crate::builtin::Builtin;
use crate::optimize::is_signed;

impl<'l> Lowering<'l> {
    pub(super) fn int_binary(&'l self, op: BinaryOp, flags: Flags, left: Term<'l>, right: Term<'l>) -> Term<'l> {
        use BinaryOp::*;
        match (left.shape(), op) {
            (Shape::Wide(_), _) => self.wide_binary(op, left, right),
            (Shape::Narrow(_), _) => {
                let (first, second) = match op {
                    Shl => (left.register(), right.extended(false)),
                    LShr | UDiv | URem => (left.extended(false), right.extended(false)),
                    AShr => (left.extended(true), right.extended(false)),
                    SDiv | SRem => (left.extended(true), right.extended(true)),
                    _ => (left.register(), right.register()),
                };
                first.binary(op, second).retyped(left.ty)
            }
            (_, Add | Sub) if left.ty == Type::I1 => left ^ right,
            (_, Mul) if left.ty == Type::I1 => left & right,
            // The only amount with a defined result is 0, and the only such divisor is 1.
            (_, Shl | LShr | AShr | UDiv | SDiv) if left.ty == Type::I1 => left,
            (_, URem | SRem) if left.ty == Type::I1 => self.truth(false),
            _ => self.emit(Op::Binary(op), flags, left.ty, &[left.value(), right.value()]),
        }
    }
}

impl<'l> Term<'l> {
    /// The register of a narrow integer, with its spare bits filled; any other term as it is.
    pub(super) fn extended(self, signed: bool) -> Term<'l> {
        let Shape::Narrow(bits) = self.shape() else { return self };
        let register = self.register();
        if signed {
            register.emit_cast(CastOp::Trunc, Flags::empty(), self.ty).emit_cast(
                CastOp::SExt,
                Flags::empty(),
                register.ty,
            )
        } else {
            register & ((1u64 << bits) - 1)
        }
    }

    /// This integer, extended or cut to `ty`.
    pub(super) fn resize(self, ty: Type, signed: bool) -> Term<'l> {
        if self.ty == ty {
            return self;
        }
        let lowering = self.lowering;
        let grows = lowering.bits(ty) > self.bits();
        let register = match (self.shape(), lowering.shape(ty)) {
            (_, Shape::Wide(bits)) => {
                let mut limbs = if grows { self.limbs(signed) } else { self.parts().collect() };
                let fill = if signed && grows { limbs[limbs.len() - 1].ashr(63) } else { limbs[0].number(0) };
                limbs.resize(bits.div_ceil(64) as usize, fill);
                return lowering.join(ty, limbs);
            }
            (Shape::Wide(_), _) => return self.part(0).zext(ty),
            (_, Shape::Narrow(bits)) => register_for(bits),
            _ => ty,
        };
        let source = if grows { self.extended(signed) } else { self.register() };
        let op = match (lowering.bits(register) < source.bits(), signed) {
            (true, _) => CastOp::Trunc,
            (false, true) => CastOp::SExt,
            (false, false) => CastOp::ZExt,
        };
        source.emit_cast(op, Flags::empty(), register).retyped(ty)
    }

    pub(super) fn icmp(self, predicate: IntPredicate, right: Term<'l>) -> Term<'l> {
        let signed = is_signed(predicate);
        match (self.shape(), predicate) {
            (Shape::Wide(_), _) => self.lowering.wide_compare(predicate, self, right),
            (_, IntPredicate::Eq) if self.ty == Type::I1 => !(self ^ right),
            (_, IntPredicate::Ne) if self.ty == Type::I1 => self ^ right,
            _ if self.ty == Type::I1 => self.resize(Type::I32, signed).icmp(predicate, right.resize(Type::I32, signed)),
            _ => {
                let operands = [self.extended(signed).value(), right.extended(signed).value()];
                self.lowering.emit(Op::ICmp(predicate), Flags::empty(), Type::I1, &operands)
            }
        }
    }

    /// `smin`, `smax`, `umin` or `umax`.
    pub(super) fn extreme(self, builtin: Builtin, other: Term<'l>) -> Term<'l> {
        let predicate = match builtin {
            Builtin::SMin => IntPredicate::Slt,
            Builtin::SMax => IntPredicate::Sgt,
            Builtin::UMin => IntPredicate::Ult,
            _ => IntPredicate::Ugt,
        };
        let folds = self.as_constant().is_some() && other.as_constant().is_some();
        if folds || self.ty == Type::I1 || matches!(self.shape(), Shape::Wide(_)) {
            return self.icmp(predicate, other).select(self, other);
        }
        let operands = [self, other].map(|operand| operand.extended(is_signed(predicate)));
        self.lowering.emit_builtin(builtin, Flags::empty(), &operands).retyped(self.ty)
    }

    /// The absolute value, which wraps for the least number.
    pub(super) fn abs(self) -> Term<'l> {
        if self.ty == Type::I1 || matches!(self.shape(), Shape::Wide(_)) {
            return self.negated_if(self.is_negative());
        }
        let is_never_least = matches!(self.shape(), Shape::Narrow(_));
        let operands = [self.extended(true), self.lowering.truth(is_never_least)];
        self.lowering.emit_builtin(Builtin::Abs, Flags::empty(), &operands).retyped(self.ty)
    }

    pub(super) fn negated_if(self, condition: Term<'l>) -> Term<'l> {
        condition.select(-self, self)
    }

    /// The least signed number of this type.
    pub(super) fn sign_bit(self) -> Term<'l> {
        self.bit(self.bits() - 1)
    }
}
