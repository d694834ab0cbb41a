//! Poison and undef that a right compiler keeps away from every output, and hints that change nothing.

use warpsmith_ir::{BinaryOp, Flags, IntPredicate, Op, Type};

use crate::build::{Smith, Val};
use crate::number::{Ty, int};

impl Smith<'_> {
    pub(super) fn harmless_poison(&mut self) {
        let result = match self.draw.below(5) {
            0 => self.frozen(),
            1 => self.poison_not_chosen(),
            2 => self.hinted(),
            _ => self.overflow_not_chosen(),
        };
        self.keep(result);
    }

    fn frozen(&mut self) -> Val {
        let ty = self.any_type();
        let (operand, interned) = (self.operand(ty), self.ty(ty));
        operand.moved(self.emit(Op::Freeze, interned, &[operand.value]))
    }

    fn poison_not_chosen(&mut self) -> Val {
        let ty = self.any_type();
        let (operand, always, interned) = (self.operand(ty), self.input_with(Ty::I1, &mut |_, _| 1), self.ty(ty));
        let cx = &mut self.module.cx;
        let other = self.draw.pick(&[cx.poison(interned), cx.undef(interned)]).into();
        self.select(&always, &operand, &operand.moved(other))
    }

    /// An operation whose flag fails in some threads, which then choose another value.
    fn overflow_not_chosen(&mut self) -> Val {
        let (ty, op) = (self.int_type(), self.draw.pick(&[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul]));
        let (flag, interned) = (self.draw.pick(&[Flags::NSW, Flags::NUW]), self.ty(ty));
        let [left, right] = [(); 2].map(|()| self.operand_where(ty, &|_, _| true));
        let holds = self.lanewise(&[&left, &right], &|[a, b, _]| Some(int::holds(op, flag, ty.bits(), a, b).into()));
        let holds = self.input(ty.with_bits(1), holds.expect("both operands are known"));
        let known = self.lanewise(&[&left, &right], &|[a, b, _]| int::binary(op, ty.bits(), a, b));
        let mut value = self.emit_with(Op::Binary(op), flag, interned, &[left.value, right.value]);
        if self.draw.coin() {
            value = self.emit(Op::Freeze, interned, &[value]);
        }
        let other = self.operand_or_constant(ty);
        self.select(&holds, &Val::exact(value, ty, known), &other)
    }

    fn hinted(&mut self) -> Val {
        let ty = self.int_scalar();
        let (bound, interned) = (self.constant_where(ty, &|_| true), self.ty(ty));
        let limit = bound.of_thread(0).map_or(0, |lanes| lanes[0]);
        let operand = self.operand_where(ty, &|_, bits| bits <= limit);
        let within = self.icmp(IntPredicate::Ule, &operand, &bound);
        self.intrinsic("assume", Type::VOID, &[within.value]);
        operand.moved(self.intrinsic(&format!("expect.{ty}"), interned, &[operand.value, bound.value]))
    }
}
