//! Integer arithmetic, compares, selects, and LLVM's integer intrinsics.

use warpsmith_ir::BinaryOp::{self, *};
use warpsmith_ir::{CastOp, Flags, IntPredicate, Op, Type, Value};

use crate::Feature;
use crate::build::{Certainty, Smith, Val};
use crate::choices::Draw;
use crate::number::int::{self, funnel, mask, saturating, sign_bit, signed};
use crate::number::{Ty, sample};

/// The operands of an intrinsic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Unary,
    /// With a flag that makes the result poison for one input, which the function gives.
    Flagged(Poisonous),
    Binary,
    Shift,
    Funnel,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Poisonous {
    Zero,
    SignBit,
}

pub(super) struct Intrinsic {
    pub(super) name: &'static str,
    pub(super) form: Form,
    pub(super) compute: fn(u32, [u128; 3]) -> Option<u128>,
}

const fn entry(name: &'static str, form: Form, compute: fn(u32, [u128; 3]) -> Option<u128>) -> Intrinsic {
    Intrinsic { name, form, compute }
}

pub(super) const INTRINSICS: &[Intrinsic] = &[
    entry("smin", Form::Binary, |bits, [a, b, _]| Some(if signed(bits, a) < signed(bits, b) { a } else { b })),
    entry("smax", Form::Binary, |bits, [a, b, _]| Some(if signed(bits, a) > signed(bits, b) { a } else { b })),
    entry("umin", Form::Binary, |_, [a, b, _]| Some(a.min(b))),
    entry("umax", Form::Binary, |_, [a, b, _]| Some(a.max(b))),
    entry("abs", Form::Flagged(Poisonous::SignBit), |bits, [a, ..]| Some(signed(bits, a).unsigned_abs())),
    entry("ctpop", Form::Unary, |_, [a, ..]| Some(a.count_ones().into())),
    entry("ctlz", Form::Flagged(Poisonous::Zero), |bits, [a, ..]| Some((a.leading_zeros() + bits - 128).into())),
    entry("cttz", Form::Flagged(Poisonous::Zero), |bits, [a, ..]| Some(a.trailing_zeros().min(bits).into())),
    entry("bswap", Form::Unary, |bits, [a, ..]| Some(a.swap_bytes() >> (128 - bits))),
    entry("bitreverse", Form::Unary, |bits, [a, ..]| Some(a.reverse_bits() >> (128 - bits))),
    entry("fshl", Form::Funnel, |bits, [a, b, n]| Some(funnel(bits, a, b, (n % u128::from(bits)) as u32))),
    entry("fshr", Form::Funnel, |bits, [a, b, n]| Some(funnel(bits, a, b, bits - (n % u128::from(bits)) as u32))),
    entry("sadd.sat", Form::Binary, |bits, [a, b, _]| saturating(Add, Flags::NSW, bits, a, b)),
    entry("uadd.sat", Form::Binary, |bits, [a, b, _]| saturating(Add, Flags::NUW, bits, a, b)),
    entry("ssub.sat", Form::Binary, |bits, [a, b, _]| saturating(Sub, Flags::NSW, bits, a, b)),
    entry("usub.sat", Form::Binary, |bits, [a, b, _]| saturating(Sub, Flags::NUW, bits, a, b)),
    entry("sshl.sat", Form::Shift, |bits, [a, b, _]| saturating(Shl, Flags::NSW, bits, a, b)),
    entry("ushl.sat", Form::Shift, |bits, [a, b, _]| saturating(Shl, Flags::NUW, bits, a, b)),
];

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

    /// A call of `intrinsic`. Its flag, if it has one, is set at times where the operand allows that.
    pub(super) fn apply(&mut self, intrinsic: &Intrinsic, operands: &[&Val]) -> Val {
        let (ty, bits) = (operands[0].ty, operands[0].ty.bits());
        let mut arguments: Vec<_> = operands.iter().map(|operand| operand.value).collect();
        if let Form::Flagged(poisonous) = intrinsic.form {
            let is_safe = self.always(operands, &|[a, ..]| a != poisonous.bits(bits));
            arguments.push(self.int(Type::I1, is_safe.into()));
        }
        let known = self.lanewise(operands, &|numbers| (intrinsic.compute)(bits, numbers));
        let result = self.ty(ty);
        let value = self.intrinsic(&format!("{}.{ty}", intrinsic.name), result, &arguments);
        self.computed(value, ty, known, operands)
    }

    pub(super) fn int_intrinsic(&mut self) {
        let (ty, index) = (self.int_type(), self.draw.below(INTRINSICS.len() + 1));
        let fits = |intrinsic: &&Intrinsic| intrinsic.name != "bswap" || ty.bits().is_multiple_of(16);
        let Some(intrinsic) = INTRINSICS.get(index).filter(fits) else { return self.three_way_compare(ty) };
        let is_constant = self.draw.percent(35);
        let operands = match intrinsic.form {
            Form::Flagged(poisonous) if self.draw.percent(35) => {
                vec![self.operand_where(ty, &|_, bits| bits != poisonous.bits(ty.bits()))]
            }
            Form::Unary | Form::Flagged(_) => vec![self.operand(ty)],
            Form::Binary => {
                let right = self.operand_or_constant(ty);
                vec![self.operand_near(&right), right]
            }
            Form::Shift => vec![self.operand(ty), self.shift_amount(ty, is_constant)],
            Form::Funnel => {
                let high = self.operand(ty);
                let low = if self.draw.coin() { high.clone() } else { self.operand_or_constant(ty) };
                let amount =
                    if self.draw.coin() { self.operand_or_constant(ty) } else { self.shift_amount(ty, is_constant) };
                vec![high, low, amount]
            }
        };
        let result = self.apply(intrinsic, &operands.iter().collect::<Vec<_>>());
        self.keep(result);
    }

    fn three_way_compare(&mut self, ty: Ty) {
        if self.target.llvm < 19 {
            return self.int_compare();
        }
        let (result, bits) = (ty.with_bits(self.int_scalar().bits().max(2)), ty.bits());
        let (name, flip) = self.draw.pick(&[("scmp", sign_bit(bits)), ("ucmp", 0)]);
        let right = self.operand_or_constant(ty);
        let left = self.operand_near(&right);
        let order = |[a, b, _]: [u128; 3]| Some(int::wrap(result.bits(), (a ^ flip).cmp(&(b ^ flip)) as i128));
        let (known, interned) = (self.lanewise(&[&left, &right], &order), self.ty(result));
        let value = self.intrinsic(&format!("{name}.{result}.{ty}"), interned, &[left.value, right.value]);
        self.keep(Val::exact(value, result, known));
    }

    /// An operation that also says whether it overflowed, on operands at the brink.
    pub(super) fn overflow(&mut self) {
        let (ty, op) = (self.int_type(), self.draw.pick(&[Add, Sub, Mul]));
        let ((sign, flag), bits) = (self.draw.pick(&[('s', Flags::NSW), ('u', Flags::NUW)]), ty.bits());
        let right = self.operand_or_constant(ty);
        let left = match right.known.clone() {
            Some(known) => self.input_with(ty, &mut |draw, at| {
                let brink = sample::satisfying(draw, ty, |left| int::holds(op, flag, bits, left, known[at]));
                sample::near(draw, ty, brink.unwrap_or(0))
            }),
            None => self.operand(ty),
        };
        let wrapped = self.lanewise(&[&left, &right], &|[a, b, _]| int::binary(op, bits, a, b));
        let overflowed = self.lanewise(&[&left, &right], &|[a, b, _]| Some((!int::holds(op, flag, bits, a, b)).into()));
        let parts = [(ty, wrapped), (ty.with_bits(1), overflowed)];
        let name = format!("{sign}{}.with.overflow.{ty}", op.name());
        let pair = self.pair_type(parts[0].0, parts[1].0);
        let pair = self.intrinsic(&name, pair, &[left.value, right.value]);
        self.keep_pair(pair, parts.map(|(ty, known)| Val::exact(pair, ty, known)));
    }

    pub(super) fn pair_type(&mut self, first: Ty, second: Ty) -> Type {
        let fields = [self.ty(first), self.ty(second)];
        self.module.cx.struct_type(&fields, false)
    }

    /// Offers one or both members of a pair to later steps.
    pub(super) fn keep_pair(&mut self, pair: Value, parts: [Val; 2]) {
        let dropped = self.draw.below(8) as u32;
        for (part, index) in parts.iter().zip(0..).filter(|&(_, index)| index != dropped) {
            let (operands, ty) = (self.path_operands(&[pair], &[index]), self.ty(part.ty));
            let value = self.emit(Op::ExtractValue, ty, &operands);
            self.keep(part.moved(value));
        }
    }

    /// Offers a value that came from memory or through a call, often widened at once, since compilers merge the two.
    pub(crate) fn keep_widened(&mut self, val: Val) {
        let wider = self.draw.pick_where(&[16, 32, 32, 32, 64], |&bits| bits > val.ty.bits());
        let widened = match wider.filter(|_| self.draw.percent(if val.ty.is_float() { 15 } else { 40 })) {
            Some(_) if !self.survives_flushing(&val) => val,
            Some(bits) if val.ty.is_float() => {
                self.cast(CastOp::FpExt, &val, val.ty.of(if bits == 64 { Ty::F64 } else { Ty::F32 }))
            }
            Some(bits) => {
                let op = self.draw.pick(&[CastOp::SExt, CastOp::SExt, CastOp::ZExt]);
                self.cast(op, &val, val.ty.with_bits(bits))
            }
            None => val,
        };
        self.keep(widened);
    }
}

impl Poisonous {
    fn bits(self, width: u32) -> u128 {
        if self == Poisonous::Zero { 0 } else { sign_bit(width) }
    }
}
