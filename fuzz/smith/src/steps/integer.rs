//! Integer arithmetic, compares and selects.

use warpsmith_ir::BinaryOp::{self, *};
use warpsmith_ir::{CastOp, Flags, IntPredicate, Op, Value};

use crate::Feature;
use crate::build::{Certainty, Smith, Val};
use crate::choices::Draw;
use crate::number::int::{self, mask, sign_bit};
use crate::number::{Ty, sample};

/// Divisors that compilers turn into shifts or into multiplications of each kind.
const DIVISORS: [i128; 14] = [2, 3, 4, 5, 6, 7, 7, 10, 14, 255, 641, -2, -3, -7];

pub(super) fn divisor(draw: &mut Draw, bits: u32) -> u128 {
    let drawn = if draw.coin() { int::wrap(bits, draw.pick(&DIVISORS)) } else { sample::int(draw, bits) };
    drawn.max(1)
}

impl Smith<'_> {
    /// The operation, with most of the flags that are known to hold.
    pub(crate) fn binary(&mut self, op: BinaryOp, left: &Val, right: &Val) -> Val {
        let (bits, ty) = (left.ty.bits(), self.ty(left.ty));
        let known = self.lanewise(&[left, right], &|[a, b, _]| int::binary(op, bits, a, b));
        let holds = |&flag: &Flags| self.always(&[left, right], &|[a, b, _]| int::holds(op, flag, bits, a, b));
        let flags = self.flags_for(op).iter().filter(holds).collect();
        let flags = if self.draw.percent(85) { flags } else { Flags::empty() };
        let value = self.emit_with(Op::Binary(op), flags, ty, &[left.value, right.value]);
        self.computed(value, left.ty, known, &[left, right])
    }

    fn flags_for(&self, op: BinaryOp) -> Flags {
        let allowed = self.has(Feature::Flags) && (op != Or || self.target.llvm >= 18);
        if allowed { int::flags_of(op) } else { Flags::empty() }
    }

    pub(super) fn arithmetic(&mut self) {
        let ty = self.int_type();
        let op =
            self.draw.pick(&[Add, Add, Sub, Sub, Mul, Mul, UDiv, SDiv, URem, SRem, Shl, Shl, LShr, AShr, And, Or, Xor]);
        let is_constant = self.draw.percent(45);
        let right = match op {
            Shl | LShr | AShr => self.shift_amount(ty, is_constant),
            UDiv | SDiv | URem | SRem if is_constant => self.constant_with(ty, &|draw| divisor(draw, ty.bits())),
            UDiv | SDiv | URem | SRem => self.operand_where(ty, &|_, bits| bits != 0),
            _ if is_constant => self.constant_where(ty, &|_| true),
            _ => self.operand(ty),
        };
        let left = self.left_operand(op, &right);
        let result = self.binary(op, &left, &right);
        self.keep(result);
    }

    /// A product that is twice as wide as its factors, which PTX makes in one instruction.
    pub(super) fn wide_product(&mut self) {
        let ty = self.draw.pick(&[Ty::I16, Ty::I32]);
        let wide = ty.with_bits(2 * ty.bits());
        let (extension, no_wrap) = self.draw.pick(&[(CastOp::SExt, Flags::NSW), (CastOp::ZExt, Flags::NUW)]);
        let product = if self.has(Feature::Flags) {
            let right = self.operand_where(ty, &|_, _| true);
            let known = right.known.clone().unwrap_or_default();
            let left = self.operand_where(ty, &|at, left| int::holds(Mul, no_wrap, ty.bits(), left, known[at]));
            let narrow = self.binary(Mul, &left, &right);
            self.cast(extension, &narrow, wide)
        } else {
            let factors = [self.operand(ty), self.operand_or_constant(ty)];
            let [left, right] = factors.map(|factor| self.cast(extension, &factor, wide));
            self.binary(Mul, &left, &right)
        };
        self.keep(product);
    }

    pub(super) fn shift_amount(&mut self, ty: Ty, is_constant: bool) -> Val {
        let bits = ty.bits();
        if is_constant {
            return self.constant_with(ty, &|draw| sample::position(draw, bits).into());
        }
        let in_range = |smith: &Self, val: &Val| val.ty == ty && smith.always(&[val], &|[n, ..]| n < bits.into());
        self.earlier(&in_range)
            .unwrap_or_else(|| self.input_with(ty, &mut |draw, _| sample::position(draw, bits).into()))
    }

    /// A left operand with which the operation is defined, and often one for which some flags only just hold.
    pub(super) fn left_operand(&mut self, op: BinaryOp, right: &Val) -> Val {
        let (ty, bits) = (right.ty, right.ty.bits());
        let wanted = self.flags_for(op) & self.draw.pick(&[Flags::empty(), Flags::all(), !Flags::NUW, !Flags::NSW]);
        let may_overflow = matches!(op, SDiv | SRem) && !self.always(&[right], &|[b, ..]| b != mask(bits));
        match right.known.clone() {
            Some(known) if wanted == Flags::EXACT => self.input_with(ty, &mut |draw, at| {
                let any = sample::int(draw, bits);
                let quotient = int::binary(op, bits, any, known[at]).unwrap_or(0);
                int::binary(if matches!(op, UDiv | SDiv) { Mul } else { Shl }, bits, quotient, known[at]).unwrap_or(0)
            }),
            Some(known) if wanted == Flags::DISJOINT => self.input_with(ty, &mut |draw, at| draw.bits() & !known[at]),
            Some(known) if may_overflow || !wanted.is_empty() => {
                self.operand_where(ty, &|at, left| int::holds(op, wanted, bits, left, known[at]))
            }
            _ if right.value.as_const().is_none() && self.draw.percent(15) => self.constant_where(ty, &|_| true),
            _ => self.operand(ty),
        }
    }

    pub(crate) fn icmp(&mut self, predicate: IntPredicate, left: &Val, right: &Val) -> Val {
        let (bits, result) = (left.ty.bits(), left.ty.with_bits(1));
        let known = self.lanewise(&[left, right], &|[a, b, _]| Some(int::compare(predicate, bits, a, b).into()));
        let ty = self.ty(result);
        let value = self.emit(Op::ICmp(predicate), ty, &[left.value, right.value]);
        let may_flag = self.has(Feature::Flags) && self.target.llvm >= 20;
        if may_flag && self.always(&[left, right], &|[a, b, _]| (a ^ b) & sign_bit(bits) == 0) {
            self.flag(value, Flags::SAMESIGN);
        }
        self.computed(value, result, known, &[left, right])
    }

    pub(super) fn int_compare(&mut self) {
        let ty = self.int_type();
        let condition = self.some_compare(ty);
        self.use_condition(condition);
    }

    /// Leaves a compare to later steps, or branches on it at once.
    pub(super) fn use_condition(&mut self, condition: Val) {
        let may_branch = condition.ty.len.is_none() && condition.certainty == Certainty::Exact;
        if may_branch && self.has(Feature::Branches) && self.depth == 0 && self.draw.percent(35) {
            self.branch_on(&condition);
        } else {
            self.keep(condition);
        }
    }

    /// What `select` gives. The condition may be one bit for a whole vector.
    pub(super) fn selected(&self, value: Value, condition: &Val, arms: [&Val; 2]) -> Val {
        let ty = arms[0].ty;
        let known = self.tabulate(ty, &mut |thread, lane| {
            let chosen = condition.of_thread(thread)?[lane % condition.ty.lanes()];
            Some(arms[usize::from(chosen == 0)].of_thread(thread)?[lane])
        });
        Self::gathered(value, ty, known, &[condition, arms[0], arms[1]])
    }

    pub(super) fn select(&mut self, condition: &Val, if_true: &Val, if_false: &Val) -> Val {
        let ty = self.ty(if_true.ty);
        let value = self.emit(Op::Select, ty, &[condition.value, if_true.value, if_false.value]);
        self.selected(value, condition, [if_true, if_false])
    }

    pub(super) fn choice(&mut self) {
        let ty = self.any_type();
        let shape = if self.draw.percent(70) { ty } else { Ty::I1 };
        let (if_true, if_false) = (self.operand_or_constant(ty), self.operand_or_constant(ty));
        let condition = self.condition(shape);
        let result = self.select(&condition, &if_true, &if_false);
        self.keep(result);
    }
}
