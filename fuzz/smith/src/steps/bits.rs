//! LLVM's integer intrinsics: bit counts, funnel shifts, saturation, overflow, minimum and maximum.

use warpsmith_ir::BinaryOp::{Add, Mul, Shl, Sub};
use warpsmith_ir::{Flags, Type};

use crate::build::{Smith, Val};
use crate::number::int::{self, funnel, saturating, sign_bit, signed};
use crate::number::{Ty, sample};

/// The operands of an intrinsic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Unary,
    /// With a flag that makes the result poison for one input.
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

impl Poisonous {
    fn bits(self, width: u32) -> u128 {
        if self == Poisonous::Zero { 0 } else { sign_bit(width) }
    }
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

impl Smith<'_> {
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
}
