//! Integer arithmetic that reports overflow, saturates, or has a fixed point.

use warpsmith_ir::{BinaryOp, Type};

use super::term::Term;

impl<'l> Term<'l> {
    /// The wrapped sum, difference, product or left shift, and whether it overflowed.
    pub(super) fn overflowing(self, op: BinaryOp, signed: bool, right: Term<'l>) -> [Term<'l>; 2] {
        if op == BinaryOp::Mul {
            let [left, right] = [self, right].map(|factor| factor.with_bits(2 * self.bits(), signed));
            let exact = left * right;
            let wrapped = exact.zext(self.ty);
            let high = (exact >> self.bits()).zext(self.ty);
            return [wrapped, if signed { high.ne(wrapped.ashr(self.bits() - 1)) } else { high.ne(0) }];
        }
        let result = self.binary(op, right);
        let overflow = match (op, signed) {
            (BinaryOp::Add, true) => ((result ^ self) & (result ^ right)).is_negative(),
            (BinaryOp::Add, false) => result.ult(self),
            (BinaryOp::Sub, true) => ((result ^ self) & (self ^ right)).is_negative(),
            (BinaryOp::Sub, false) => self.ult(right),
            (_, true) => result.ashr(right).ne(self),
            (_, false) => (result >> right).ne(self),
        };
        [result, overflow]
    }

    /// The sum, difference or left shift, held to the range of the type.
    pub(super) fn saturating(self, op: BinaryOp, signed: bool, right: Term<'l>) -> Term<'l> {
        match (op, signed) {
            (BinaryOp::Add, false) => self.umin(!right) + right,
            (BinaryOp::Sub, false) => self - self.umin(right),
            (BinaryOp::Add | BinaryOp::Sub, true) if self.bits() < 32 => {
                self.sext(Type::I32).binary(op, right.sext(Type::I32)).clamped_to(self.ty, true)
            }
            _ => {
                let [result, overflow] = self.overflowing(op, signed, right);
                let limit = if signed { self.ashr(self.bits() - 1) ^ !self.sign_bit() } else { self.number(-1) };
                overflow.select(limit, result)
            }
        }
    }

    /// This number, held to the range of the narrower `ty` and cut to it.
    pub(super) fn clamped_to(self, ty: Type, signed: bool) -> Term<'l> {
        let bits = self.lowering.bits(ty);
        if bits >= self.bits() {
            return self;
        }
        let greatest = self.bit(bits - u32::from(signed)) - 1;
        (if signed { self.smin(greatest).smax(!greatest) } else { self.umin(greatest) }).zext(ty)
    }

    /// The product or quotient of numbers with `scale` bits after the point, rounded down, and twice as wide.
    pub(super) fn fixed_point(self, op: BinaryOp, signed: bool, right: Term<'l>, scale: u32) -> Term<'l> {
        let [left, right] = [self, right].map(|operand| operand.with_bits(2 * self.bits() + u32::from(signed), signed));
        match (op, signed) {
            (BinaryOp::Mul, true) => (left * right).ashr(scale),
            (BinaryOp::Mul, false) => (left * right) >> scale,
            (_, false) => (left << scale).binary(BinaryOp::UDiv, right),
            (_, true) => {
                let dividend = left << scale;
                let quotient = dividend.binary(BinaryOp::SDiv, right);
                quotient - ((left ^ right).is_negative() & (quotient * right).ne(dividend))
            }
        }
    }

    /// -1, 0 or 1 of type `ty`, as this is below, at or above `right`.
    pub(super) fn three_way(self, signed: bool, right: Term<'l>, ty: Type) -> Term<'l> {
        let (above, below) =
            if signed { (self.sgt(right), self.slt(right)) } else { (self.ugt(right), self.ult(right)) };
        below.select(self.lowering.int(ty, -1), above.zext(ty))
    }
}
