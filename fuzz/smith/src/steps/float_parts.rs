//! The intrinsics that scale a float, take it apart or tell its class.

use warpsmith_ir::Type;

use super::float::{is_signalling, kind_of};
use crate::build::{Smith, Val};
use crate::number::float::{self, infinity, is_nan, magnitude};
use crate::number::{Ty, int, sample};

// The bits of `llvm.is.fpclass`: two for the NaNs, and then the classes from minus to plus infinity.
const NAN: u128 = 0b00_0000_0011;
const INFINITE: u128 = 0b10_0000_0100;
const NORMAL: u128 = 0b01_0000_1000;
const SUBNORMAL: u128 = 0b00_1001_0000;
const ZERO: u128 = 0b00_0110_0000;
const NEGATIVE: u128 = 0b00_0011_1100;
const FINITE: u128 = NORMAL | SUBNORMAL | ZERO;
const ALL: u128 = NAN | INFINITE | FINITE;

/// The tests that compilers have shorter code for.
const COMMON_CLASSES: [u128; 9] =
    [NAN, INFINITE, NAN | INFINITE, FINITE, ZERO, SUBNORMAL, NORMAL, ZERO | SUBNORMAL, NEGATIVE];

impl Smith<'_> {
    pub(super) fn float_parts(&mut self) {
        let ty = self.float_type();
        match self.draw.below(4) {
            0 if self.target.llvm >= 17 => self.scale(ty),
            1 if self.target.llvm >= 17 => self.split(ty),
            _ if self.target.llvm >= 15 => self.classify(ty),
            _ => self.float_sign(ty),
        }
    }

    fn scale(&mut self, ty: Ty) {
        let (operand, powers, result) = (self.operand(ty), ty.with_bits(32), self.ty(ty));
        let reach = 3 * float::bias(kind_of(ty)).cast_unsigned();
        let power = self.input_with(powers, &mut |draw, _| {
            let limit = draw.pick(&[4, 30, reach]);
            if draw.percent(10) {
                sample::int(draw, 32)
            } else {
                u128::from(draw.between(0, 2 * limit)).wrapping_sub(limit.into())
            }
        });
        let value = self.intrinsic(&format!("ldexp.{ty}.{powers}"), result, &[operand.value, power.value]);
        let scaled = self.computed(value, ty, None, &[&operand]);
        self.keep(scaled);
    }

    fn split(&mut self, ty: Ty) {
        let (kind, powers) = (kind_of(ty), ty.with_bits(32));
        let operand = self.operand_where(ty, &|_, bits| magnitude(kind, bits) < infinity(kind));
        let pair = self.pair_type(ty, powers);
        let pair = self.intrinsic(&format!("frexp.{ty}.{powers}"), pair, &[operand.value]);
        self.keep_pair(pair, [Val::exact(pair, ty, None), Val::exact(pair, powers, None)]);
    }

    fn classify(&mut self, ty: Ty) {
        let (kind, result) = (kind_of(ty), ty.with_bits(1));
        let common = self.draw.pick(&COMMON_CLASSES);
        let classes = if self.draw.coin() { common } else { self.draw.bits() & ALL };
        let operand = self.exact_operand(ty);
        let class = |bits: u128| {
            let rank = match magnitude(kind, bits) {
                _ if is_nan(kind, bits) => return u32::from(!is_signalling(kind, bits)),
                0 => 0,
                _ if float::is_subnormal(kind, bits) => 1,
                size => 2 + u32::from(size == infinity(kind)),
            };
            if int::signed(ty.bits(), bits) < 0 { 5 - rank } else { 6 + rank }
        };
        let known = self.lanewise(&[&operand], &|[bits, ..]| Some(classes >> class(bits) & 1));
        let (interned, classes) = (self.ty(result), self.int(Type::I32, classes.cast_signed()));
        let value = self.intrinsic(&format!("is.fpclass.{ty}"), interned, &[operand.value, classes]);
        self.keep(Val::exact(value, result, known));
    }
}
