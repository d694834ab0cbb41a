//! IEEE arithmetic in integers, for any binary format: all of `fp128`, and what PTX lacks for the others.
//!
//! A float is taken apart into a [`Number`], worked on exactly or with a sticky last bit, and rounded once.

use warpsmith_ir::{FloatKind, FloatPredicate, Type};

use super::lowering::Lowering;
use super::term::Term;

/// The exponent of zero, below that of any product.
const ZERO_EXPONENT: i32 = -(1 << 24);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    NearestEven,
    NearestAway,
    Zero,
    Up,
    Down,
}

impl Rounding {
    /// Whether a magnitude rounds up. `lost` holds the bits that are dropped, from its top, and has its last bit clear.
    fn rounds_up<'l>(self, is_negative: Term<'l>, is_odd: Term<'l>, lost: Term<'l>) -> Term<'l> {
        match self {
            Rounding::NearestEven => (lost | is_odd).ugt(lost.sign_bit()),
            Rounding::NearestAway => lost.is_negative(),
            Rounding::Zero => is_odd.number(0),
            Rounding::Up => !is_negative & lost.ne(0),
            Rounding::Down => is_negative & lost.ne(0),
        }
    }
}

#[derive(Clone, Copy)]
struct Format<'l> {
    ty: Type,
    /// Zero, in the integer type of the same width.
    zero: Term<'l>,
    fraction_bits: u32,
    bias: i32,
}

impl<'l> Format<'l> {
    fn of(lowering: &'l Lowering<'l>, ty: Type) -> Self {
        let (fraction_bits, bias) = match lowering.float_kind(ty) {
            Some(FloatKind::Half) => (10, 15),
            Some(FloatKind::BFloat) => (7, 127),
            Some(FloatKind::Float) => (23, 127),
            Some(FloatKind::Double) => (52, 1023),
            Some(FloatKind::Fp128) => (112, 16383),
            _ => {
                lowering
                    .refuse(ty, "`x86_fp80` and `ppc_fp128` can only be moved and stored on this target".to_owned());
                (7, 127)
            }
        };
        Format { ty, zero: lowering.int(lowering.int_type(lowering.bits(ty)), 0), fraction_bits, bias }
    }

    /// The bits of 2 to the power of `exponent`; one past the greatest gives infinity.
    fn power(self, exponent: i32) -> Term<'l> {
        self.zero.number((exponent + self.bias).into()) << self.fraction_bits
    }

    fn infinity(self) -> Term<'l> {
        self.power(self.bias + 1)
    }

    fn quiet_nan(self) -> Term<'l> {
        self.infinity() | self.zero.bit(self.fraction_bits - 1)
    }

    /// A width with room for `factors` significands multiplied, and for the bits that rounding needs.
    fn working_bits(self, factors: u32) -> u32 {
        (factors * (self.fraction_bits + 1) + 4).next_power_of_two().max(32)
    }
}

/// `significand × 2^(exponent - width + 1)`, where the significand is zero or has its top bit set.
#[derive(Clone, Copy)]
struct Number<'l> {
    is_negative: Term<'l>,
    exponent: Term<'l>,
    significand: Term<'l>,
    is_infinite: Term<'l>,
    /// This overrides all the rest.
    is_nan: Term<'l>,
}

/// `value >> amount`, with the last bit set if any that was lost was set.
fn shift_sticky<'l>(value: Term<'l>, amount: Term<'l>) -> Term<'l> {
    let amount = amount.umin(value.bits() - 1);
    let shifted = value >> amount;
    shifted | (shifted << amount).ne(value)
}

impl<'l> Number<'l> {
    fn unpack(float: Term<'l>, width: u32) -> Self {
        let format = Format::of(float.lowering, float.ty);
        let magnitude = float.magnitude();
        let biased = (magnitude >> format.fraction_bits).zext(Type::I32);
        let hidden = magnitude.bit(format.fraction_bits);
        let significand = (magnitude & (hidden - 1)) | biased.ne(0).select(hidden, 0);
        let number = Number {
            is_negative: float.to_bits().is_negative(),
            exponent: biased.smax(1) + (width - 1 - format.fraction_bits) - format.bias,
            significand: significand.with_bits(width, false),
            is_infinite: magnitude.eq(format.infinity()),
            is_nan: magnitude.ugt(format.infinity()),
        };
        number.normalized()
    }

    fn is_zero(self) -> Term<'l> {
        !self.significand.is_negative()
    }

    /// The same value with the significand moved to the top.
    fn normalized(self) -> Self {
        let zeros = self.significand.leading_zeros();
        let exponent = self.significand.ne(0).select(self.exponent - zeros, ZERO_EXPONENT);
        Number { exponent, significand: self.significand << zeros, ..self }
    }

    /// The same value in a significand of `width` bits, with a sticky last bit if that is fewer.
    fn with_width(self, width: u32) -> Self {
        let old = self.significand.bits();
        let significand = if width >= old {
            self.significand.with_bits(width, false) << (width - old)
        } else {
            (self.significand >> (old - width)).with_bits(width, false)
                | self.significand.with_bits(old - width, false).ne(0)
        };
        Number { significand, ..self }
    }

    fn pack(self, ty: Type, rounding: Rounding) -> Term<'l> {
        let format = Format::of(self.exponent.lowering, ty);
        let (width, precision) = (format.working_bits(1), format.fraction_bits + 1);
        let field = self.exponent + (format.bias - 1);
        let significand = shift_sticky(self.with_width(width).significand, (-field).smax(0));
        let kept = significand >> (width - precision);
        let up = rounding.rounds_up(self.is_negative, kept.zext(Type::I1), significand << precision);
        // The hidden bit adds the last 1 to the exponent's field, and so does a carry out of the fraction.
        let finite = (field.smax(0).zext(format.zero.ty) << format.fraction_bits) + (kept + up).zext(format.zero.ty);
        let to_infinity = rounding.rounds_up(self.is_negative, up.number(1), significand.number(-2));
        let rounded = self.exponent.sgt(format.bias).select(format.infinity() - !to_infinity, finite);
        let signed =
            self.is_infinite.select(format.infinity(), rounded) | self.is_negative.select(rounded.sign_bit(), 0);
        self.is_nan.select(format.quiet_nan(), signed).bitcast(format.ty)
    }

    /// The sum. Both significands have their last three bits clear.
    fn plus(self, other: Self) -> Self {
        let is_tie = self.exponent.eq(other.exponent) & self.significand.uge(other.significand);
        let leads = self.is_infinite | (!other.is_infinite & (self.exponent.sgt(other.exponent) | is_tie));
        let (large, small) =
            (leads.select(self.significand, other.significand), leads.select(other.significand, self.significand));
        let small = shift_sticky(small, (self.exponent - other.exponent).abs() + 1);
        let subtracts = self.is_negative ^ other.is_negative;
        let (significand, is_infinite) =
            ((large >> 1) + small.negated_if(subtracts), self.is_infinite | other.is_infinite);
        let cancels = significand.eq(0) & !is_infinite;
        let sum = Number {
            is_negative: cancels
                .select(self.is_negative & other.is_negative, leads.select(self.is_negative, other.is_negative)),
            exponent: self.exponent.smax(other.exponent) + 1,
            significand,
            is_infinite,
            is_nan: self.is_nan | other.is_nan | (self.is_infinite & other.is_infinite & subtracts),
        };
        sum.normalized()
    }
}

impl<'l> Term<'l> {
    fn format(self) -> Format<'l> {
        Format::of(self.lowering, self.ty)
    }

    fn unpacked(self) -> Number<'l> {
        Number::unpack(self, self.format().working_bits(1))
    }

    /// The float of this type that is 2 to the power of `exponent`.
    pub(super) fn power_of_two(self, exponent: i32) -> Term<'l> {
        self.format().power(exponent).bitcast(self.ty)
    }

    /// A NaN of this type.
    pub(super) fn quiet_nan(self) -> Term<'l> {
        self.format().quiet_nan().bitcast(self.ty)
    }

    pub(super) fn soft_convert(self, ty: Type, rounding: Rounding) -> Term<'l> {
        self.unpacked().pack(ty, rounding)
    }

    pub(super) fn soft_from_int(self, ty: Type, signed: bool) -> Term<'l> {
        let no = self.lowering.truth(false);
        let (is_negative, magnitude) = if signed { (self.is_negative(), self.abs()) } else { (no, self) };
        let significand = magnitude.with_bits(self.bits().next_multiple_of(32), false);
        let exponent = self.lowering.int(Type::I32, (significand.bits() - 1).into());
        let number = Number { is_negative, exponent, significand, is_infinite: no, is_nan: no };
        number.normalized().pack(ty, Rounding::NearestEven)
    }

    pub(super) fn soft_to_int(self, ty: Type, signed: bool, saturates: bool) -> Term<'l> {
        let (number, bits) = (self.unpacked(), self.lowering.bits(ty));
        let significand = number.with_width(bits.max(number.significand.bits())).significand;
        let whole = (significand >> (-number.exponent + (significand.bits() - 1))).zext(ty);
        let magnitude = number.exponent.sge(0).select(whole, 0);
        let result = if signed { magnitude.negated_if(number.is_negative) } else { magnitude };
        if !saturates {
            return result;
        }
        let overflows = number.is_infinite | number.exponent.sge(bits - u32::from(signed));
        let (limit, is_zero) = if signed {
            (number.is_negative.select(result.sign_bit(), !result.sign_bit()), number.is_nan)
        } else {
            (result.number(-1), number.is_nan | number.is_negative)
        };
        is_zero.select(result.number(0), overflows.select(limit, result))
    }

    pub(super) fn soft_add(self, other: Term<'l>) -> Term<'l> {
        self.unpacked().plus(other.unpacked()).pack(self.ty, Rounding::NearestEven)
    }

    /// The product, plus `addend` with no rounding between.
    pub(super) fn soft_multiply(self, other: Term<'l>, addend: Option<Term<'l>>) -> Term<'l> {
        let (left, right, width) = (self.unpacked(), other.unpacked(), self.format().working_bits(2));
        let [first, second] = [left, right].map(|factor| factor.with_width(width).significand >> (width / 2));
        let product = Number {
            is_negative: left.is_negative ^ right.is_negative,
            exponent: left.exponent + right.exponent + 1,
            significand: first * second,
            is_infinite: left.is_infinite | right.is_infinite,
            is_nan: left.is_nan
                | right.is_nan
                | (left.is_infinite & right.is_zero())
                | (right.is_infinite & left.is_zero()),
        };
        let product = product.normalized();
        let sum = addend.map_or(product, |addend| product.plus(addend.unpacked().with_width(width)));
        sum.pack(self.ty, Rounding::NearestEven)
    }

    pub(super) fn soft_divide(self, other: Term<'l>) -> Term<'l> {
        let (left, right) = (self.unpacked(), other.unpacked());
        let width = left.significand.bits();
        let [dividend, divisor] = [left, right].map(|number| number.significand.with_bits(2 * width, false));
        let [quotient, remainder] = (dividend << (width - 1)).divide(divisor);
        let significand = quotient.zext(left.significand.ty) | remainder.ne(0);
        let number = Number {
            is_negative: left.is_negative ^ right.is_negative,
            exponent: left.exponent - right.exponent,
            significand: (!right.is_infinite).select(significand, 0),
            is_infinite: left.is_infinite | right.is_zero(),
            is_nan: left.is_nan
                | right.is_nan
                | (left.is_infinite & right.is_infinite)
                | (left.is_zero() & right.is_zero()),
        };
        number.normalized().pack(self.ty, Rounding::NearestEven)
    }

    /// `frem`, which is exact: long division, keeping only the remainder.
    pub(super) fn soft_remainder(self, other: Term<'l>) -> Term<'l> {
        let (left, right) = (self.unpacked(), other.unpacked());
        let is_nan = left.is_nan | right.is_nan | left.is_infinite | right.is_zero();
        let distance = left.exponent - right.exponent;
        let is_unchanged = distance.is_negative() & !is_nan;
        let divisor = right.significand >> 1;
        let start = [left.significand >> 1, (!is_nan).select(distance, 0)];
        let [doubled, _] = self.lowering.repeat(start, |[rest, steps]| {
            ([(rest - rest.uge(divisor).select(divisor, 0)) << 1, steps - 1], steps.sgt(0))
        });
        let rest = Number { exponent: right.exponent, significand: doubled, is_nan, ..left };
        is_unchanged.select(self, rest.normalized().pack(self.ty, Rounding::NearestEven))
    }

    /// The square root, a bit at a time.
    pub(super) fn soft_square_root(self) -> Term<'l> {
        let number = self.unpacked();
        let width = number.significand.bits();
        let radicand = number.with_width(2 * width).significand >> (!number.exponent & 1);
        let start = [radicand, radicand.number(0), radicand.bit(2 * width - 2)];
        let [rest, root, _] = self.lowering.repeat(start, |[rest, root, bit]| {
            let (trial, next_bit) = (root | bit, bit >> 2);
            let fits = rest.uge(trial);
            ([rest - fits.select(trial, 0), (root >> 1) | fits.select(bit, 0), next_bit], next_bit.ne(0))
        });
        let significand = root.zext(number.significand.ty) | rest.ne(0);
        let is_nan = number.is_nan | (number.is_negative & !number.is_zero());
        Number { exponent: number.exponent.ashr(1), significand, is_nan, ..number }.pack(self.ty, Rounding::NearestEven)
    }

    /// An integer that orders as this float does, with -0 below +0.
    fn rank(self) -> Term<'l> {
        self.magnitude() ^ self.to_bits().ashr(self.bits() - 1)
    }

    fn soft_is_nan(self) -> Term<'l> {
        self.magnitude().ugt(self.format().infinity())
    }

    pub(super) fn soft_compare(self, predicate: FloatPredicate, other: Term<'l>) -> Term<'l> {
        use FloatPredicate::*;
        let [left, right] = [self, other].map(|float| float.magnitude().negated_if(float.to_bits().is_negative()));
        let holds = match predicate {
            Oeq | Ueq => left.eq(right),
            One | Une => left.ne(right),
            Ogt | Ugt => left.sgt(right),
            Oge | Uge => left.sge(right),
            Olt | Ult => left.slt(right),
            Ole | Ule => right.sge(left),
            Ord | Uno | True | False => self.lowering.truth(matches!(predicate, Ord | True)),
        };
        let is_unordered = self.soft_is_nan() | other.soft_is_nan();
        if predicate >= Uno { holds | is_unordered } else { holds & !is_unordered }
    }

    /// `minnum` or `maxnum`.
    pub(super) fn soft_extreme(self, is_maximum: bool, other: Term<'l>) -> Term<'l> {
        let wins = if is_maximum { self.rank().sgt(other.rank()) } else { self.rank().slt(other.rank()) };
        (other.soft_is_nan() | (wins & !self.soft_is_nan())).select(self, other)
    }

    /// The whole number that this float rounds to.
    pub(super) fn soft_round(self, rounding: Rounding) -> Term<'l> {
        let (format, magnitude) = (self.format(), self.magnitude());
        let exponent = (magnitude >> format.fraction_bits).zext(Type::I32) - format.bias;
        let dropped = -exponent + format.fraction_bits;
        let is_small = exponent.is_negative();
        let unit = is_small.select(format.power(0), magnitude.number(1) << dropped);
        let kept = (!is_small).select(magnitude & -unit, 0);
        // Below 1, all that matters is how the number stands to one half.
        let half = format.power(-1);
        let upper = magnitude.uge(half).select(magnitude.sign_bit(), 0);
        let lost_of_small = upper | (magnitude.ne(half) & magnitude.ne(0)).select(magnitude.number(2), 0);
        let lost = is_small.select(lost_of_small, magnitude << (-dropped + self.bits()));
        let up = rounding.rounds_up(self.to_bits().is_negative(), (kept & unit).ne(0), lost);
        let rounded = (kept + up.select(unit, 0)).bitcast(self.ty).with_sign_of(self);
        dropped.sgt(0).select(rounded, self)
    }

    /// `ldexp`
    pub(super) fn soft_scale(self, exponent: Term<'l>) -> Term<'l> {
        let number = self.unpacked();
        let step = exponent.clamped_to(self.lowering.int_type(20), true).sext(Type::I32);
        Number { exponent: number.exponent + step, ..number }.pack(self.ty, Rounding::NearestEven)
    }

    /// `frexp`
    pub(super) fn soft_split(self) -> [Term<'l>; 2] {
        let number = self.unpacked();
        let fraction = Number { exponent: number.exponent.number(-1), ..number }.pack(self.ty, Rounding::NearestEven);
        let is_ordinary = !(number.is_zero() | number.is_infinite | number.is_nan);
        [is_ordinary.select(fraction, self), is_ordinary.select(number.exponent + 1, 0)]
    }

    /// `is.fpclass`
    pub(super) fn is_in_classes(self, classes: usize) -> Term<'l> {
        let (format, magnitude) = (self.format(), self.magnitude());
        let (one, infinity) = (magnitude.number(1), format.infinity());
        // Where each class starts, the bit that asks for it when positive, and the bit that asks for it when negative.
        let starts = [
            (format.zero, 6, 5),
            (one, 7, 4),
            (format.power(1 - format.bias), 8, 3),
            (infinity, 9, 2),
            (infinity + 1, 0, 0),
            (format.quiet_nan(), 1, 1),
        ];
        let is_negative = self.to_bits().is_negative();
        let asked = |bit: u32| self.lowering.truth(classes >> bit & 1 == 1);
        starts.into_iter().fold(self.lowering.truth(false), |below, (start, positive, negative)| {
            magnitude.uge(start).select(is_negative.select(asked(negative), asked(positive)), below)
        })
    }
}
