//! Float operations whose flags allow several results.

use warpsmith_ir::BinaryOp::{FAdd, FDiv, FMul, FSub};
use warpsmith_ir::{Flags, Op};

use super::float::kind_of;
use crate::build::{Smith, Val};
use crate::number::Ty;
use crate::number::float::decode;

/// The sizes at which no product overflows, in any format, and approximations keep to their stated error.
const ORDINARY: std::ops::Range<f64> = 0.01..100.0;

impl Smith<'_> {
    /// Zero, or a number of an ordinary size.
    pub(super) fn ordinary_operand(&mut self, ty: Ty) -> Val {
        self.operand_where(ty, &|_, bits| bits == 0 || ORDINARY.contains(&decode(kind_of(ty), bits).abs()))
    }

    pub(super) fn fast_math(&mut self) {
        let ty = self.float_type();
        let (result, [a, b, c]) = (self.ty(ty), [(); 3].map(|()| self.ordinary_operand(ty).value));
        let value = match self.draw.below(6) {
            0 => self.intrinsic(&format!("fmuladd.{ty}"), result, &[a, b, c]),
            1 => {
                let op = Op::Binary(self.draw.pick(&[FAdd, FSub, FMul]));
                self.emit_with(op, Flags::NSZ | Flags::NNAN, result, &[a, b])
            }
            2 => {
                let flag = self.draw.pick(&[Flags::ARCP, Flags::AFN]);
                self.emit_with(Op::Binary(FDiv), flag, result, &[a, b])
            }
            3 => {
                let root = self.intrinsic(&format!("sqrt.{ty}"), result, &[a]);
                self.flag(root, Flags::AFN);
                root
            }
            _ => {
                let product = self.emit_with(Op::Binary(FMul), Flags::CONTRACT, result, &[a, b]);
                let operands = self.draw.pick(&[[product, c], [c, product]]);
                let op = Op::Binary(self.draw.pick(&[FAdd, FSub]));
                self.emit_with(op, Flags::CONTRACT, result, &operands)
            }
        };
        self.keep(Val::loose(value, ty));
    }
}
