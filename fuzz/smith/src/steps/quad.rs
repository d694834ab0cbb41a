//! Arithmetic on `fp128`, whose values the generator does not follow.

use warpsmith_ir::BinaryOp::{FAdd, FDiv, FMul, FSub};
use warpsmith_ir::{CastOp, FloatPredicate, Op, Type, Value};

use crate::build::{Smith, Val};
use crate::number::Ty;

impl Smith<'_> {
    pub(super) fn quad_arithmetic(&mut self) {
        // No release of llc can compile it.
        if self.target.is_for_llc {
            return self.arithmetic();
        }
        let (quad, left, right) = (self.ty(Ty::F128), self.quad_operand(), self.quad_operand());
        let op = Op::Binary(self.draw.pick(&[FAdd, FSub, FMul, FDiv]));
        let result = self.emit(op, quad, &[left, right]);
        let shown = match self.draw.below(4) {
            0 => {
                let compare = Op::FCmp(self.draw.pick(FloatPredicate::ALL));
                Val::unknown(self.emit(compare, Type::I1, &[result, left]), Ty::I1)
            }
            1 => {
                let ty = self.draw.pick(&[Ty::F32, Ty::F64]);
                let narrow = self.ty(ty);
                Val::unknown(self.emit(Op::Cast(CastOp::FpTrunc), narrow, &[result]), ty)
            }
            _ => Val::unknown(result, Ty::F128),
        };
        self.keep(shown);
    }

    /// Any bits, or more often a narrower number, so that two operands are of like size.
    fn quad_operand(&mut self) -> Value {
        if self.draw.percent(25) {
            return self.input_with(Ty::F128, &mut |draw, _| draw.bits()).value;
        }
        let sources = [(CastOp::FpExt, Ty::F64), (CastOp::FpExt, Ty::F32), (CastOp::SiToFp, Ty::I64)];
        let (op, from) = self.draw.pick(&sources);
        let (operand, quad) = (self.operand(from), self.ty(Ty::F128));
        self.emit(Op::Cast(op), quad, &[operand.value])
    }
}
