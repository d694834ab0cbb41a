//! Integers of more than 128 bits, whose values the generator does not follow.

use warpsmith_ir::BinaryOp::*;
use warpsmith_ir::{CastOp, IntPredicate};

use crate::build::{Smith, Val};
use crate::number::{Ty, int, sample};

impl Smith<'_> {
    pub(super) fn very_wide(&mut self) {
        let any = self.draw.between(129, 255);
        let ty = Ty::int(self.draw.pick(&[256, 256, 192, 160, 129, any]));
        let op = self.draw.pick(&[Add, Add, Sub, Sub, Mul, And, Xor, Shl, LShr, AShr, UDiv, SDiv, URem, SRem]);
        let left = self.wide_operand(ty);
        let right = match op {
            Shl | LShr | AShr if self.draw.coin() => {
                self.constant_with(ty, &|draw| sample::position(draw, ty.bits()).into())
            }
            Shl | LShr | AShr => {
                let amount = self.input_with(Ty::I32, &mut |draw, _| sample::position(draw, ty.bits()).into());
                self.cast(CastOp::ZExt, &amount, ty)
            }
            _ => self.wide_operand(ty),
        };
        let mut result = self.binary(op, &left, &right);
        match self.draw.below(6) {
            0 => {
                let predicate = self.draw.pick(IntPredicate::ALL);
                result = self.icmp(predicate, &result, &left);
            }
            1 => result = self.cast(CastOp::Trunc, &result, Ty::I64),
            _ => {}
        }
        self.keep(result);
    }

    /// Neither 0 nor -1, so that it may divide.
    fn wide_operand(&mut self, ty: Ty) -> Val {
        let may_divide = |_: usize, bits: u128| bits != 0 && bits != int::mask(64);
        if self.draw.percent(30) {
            let (short, op) = (self.operand_where(Ty::I64, &may_divide), self.draw.pick(&[CastOp::ZExt, CastOp::SExt]));
            return self.cast(op, &short, ty);
        }
        let words = self.input_where(Ty::I64.vector(4), &|at, bits| at % 4 != 0 || may_divide(at, bits));
        let whole = self.cast(CastOp::BitCast, &words, Ty::int(256));
        self.cast(CastOp::Trunc, &whole, ty)
    }
}
