//! Floats of any format, computed exactly in integers and rounded once (IEEE 754, sections 4.3 and 6).

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// It has no infinity, and its one NaN is all ones.
    E4m3,
    E5m2,
    F16,
    Bf16,
    /// The upper 19 bits of an `F32`.
    Tf32,
    F32,
    /// The upper word of an `F64`.
    F64High,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

/// How a result is made to fit its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode {
    pub(crate) rounding: Rounding,
    /// `.FTZ`: subnormal numbers are zeros. Cards are reported to round first, as if the exponent had no lower bound.
    pub(crate) flushes: bool,
    /// `.SAT`: into 0 to 1, and a NaN is 0.
    pub(crate) saturates: bool,
    /// `.RELU`: a negative number is 0.
    pub(crate) rectifies: bool,
    /// `.SATFINITE`: an infinity is the largest number.
    pub(crate) stays_finite: bool,
}

impl Mode {
    pub(crate) const NEAREST: Self =
        Self { rounding: Rounding::Nearest, flushes: false, saturates: false, rectifies: false, stays_finite: false };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    pub(crate) is_negative: bool,
    pub(crate) magnitude: Magnitude,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Magnitude {
    /// `digits × 2^exponent`
    Finite {
        digits: u128,
        exponent: i32,
    },
    Infinite,
    Nan,
}

impl Format {
    /// The widths of the exponent and of the fraction.
    #[inline(always)]
    const fn fields(self) -> (u32, u32) {
        match self {
            Self::E4m3 => (4, 3),
            Self::E5m2 => (5, 2),
            Self::F16 => (5, 10),
            Self::Bf16 => (8, 7),
            Self::Tf32 => (8, 10),
            Self::F32 => (8, 23),
            Self::F64High => (11, 20),
            Self::F64 => (11, 52),
        }
    }

    #[inline(always)]
    pub(crate) const fn bits(self) -> u32 {
        1 + self.fields().0 + self.fraction_bits()
    }

    #[inline(always)]
    pub(crate) const fn fraction_bits(self) -> u32 {
        self.fields().1
    }

    #[inline(always)]
    pub(crate) const fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    #[inline(always)]
    pub(crate) const fn mask(self) -> u64 {
        self.sign() | self.nan()
    }

    /// The one that arithmetic gives.
    #[inline(always)]
    pub(crate) const fn nan(self) -> u64 {
        self.sign() - 1
    }

    const fn bias(self) -> i32 {
        (1 << (self.fields().0 - 1)) - 1
    }

    pub(crate) const fn one(self) -> u64 {
        (self.bias() as u64) << self.fraction_bits()
    }

    /// The bits of the largest finite number.
    #[inline(always)]
    const fn largest(self) -> u64 {
        match self {
            Self::E4m3 => self.nan() - 1,
            _ => self.nan() - (1 << self.fraction_bits()),
        }
    }

    /// Of the last digit of a subnormal number.
    const fn least_exponent(self) -> i32 {
        1 - self.bias() - self.fraction_bits() as i32
    }

    #[inline(always)]
    pub(crate) const fn is_nan(self, bits: u64) -> bool {
        bits & self.nan() > self.largest() + !matches!(self, Self::E4m3) as u64
    }

    /// `bits` with nothing above the format, and a zero for a subnormal number if it `flushes`.
    #[inline(always)]
    pub(crate) const fn flushed(self, bits: u64, flushes: bool) -> u64 {
        let is_subnormal = (bits & self.nan()) >> self.fraction_bits() == 0;
        bits & if flushes && is_subnormal { self.sign() } else { self.mask() }
    }

    /// An integer that is in the order of the numbers, with -0 below +0.
    #[inline(always)]
    pub(crate) const fn rank(self, bits: u64) -> i64 {
        let magnitude = (bits & self.nan()) as i64;
        if bits & self.sign() == 0 { magnitude } else { !magnitude }
    }

    /// `None` if either is a NaN.
    #[inline(always)]
    pub(crate) fn compare(self, a: u64, b: u64) -> Option<Ordering> {
        let are_zeros = (a | b) & self.nan() == 0;
        let order = if are_zeros { Ordering::Equal } else { self.rank(a).cmp(&self.rank(b)) };
        (!self.is_nan(a) && !self.is_nan(b)).then_some(order)
    }

    /// The lesser or the greater. One NaN is passed over unless it `keeps_nan`.
    #[inline(always)]
    pub(crate) fn extreme(self, a: u64, b: u64, is_minimum: bool, keeps_nan: bool) -> u64 {
        match (self.is_nan(a), self.is_nan(b)) {
            (false, false) if (self.rank(a) < self.rank(b)) == is_minimum => a,
            (false, false) => b,
            (false, true) if !keeps_nan => a,
            (true, false) if !keeps_nan => b,
            _ => self.nan(),
        }
    }

    /// The NaN `bits` of the format `from`, made quiet, with its sign and as much of its payload as fits.
    pub(crate) fn quiet_nan(self, from: Self, bits: u64) -> u64 {
        let payload = bits << (u64::BITS - from.fraction_bits()) | 1 << 63;
        let sign = if bits & from.sign() == 0 { 0 } else { self.sign() };
        sign | (self.largest() + 1) | payload >> (u64::BITS - self.fraction_bits())
    }

    pub(crate) fn read(self, bits: u64, flushes: bool) -> Number {
        let bits = self.flushed(bits, flushes);
        let unsigned = bits & self.nan();
        let magnitude = if self.is_nan(bits) {
            Magnitude::Nan
        } else if unsigned > self.largest() {
            Magnitude::Infinite
        } else {
            // A normal number's first digit is the lowest bit of its exponent field, once that is lowered to 1.
            let steps = (unsigned >> self.fraction_bits()).saturating_sub(1);
            let digits = unsigned - (steps << self.fraction_bits());
            Magnitude::Finite { digits: digits.into(), exponent: self.least_exponent() + steps as i32 }
        };
        Number { is_negative: bits & self.sign() != 0, magnitude }
    }

    pub(crate) fn write(self, number: Number, mode: Mode) -> u64 {
        let mut unsigned = match number.magnitude {
            Magnitude::Nan => return if mode.saturates { 0 } else { self.nan() },
            Magnitude::Infinite => self.largest() + 1,
            Magnitude::Finite { digits: 0, .. } => 0,
            Magnitude::Finite { digits, exponent } => self.round(digits, exponent, number.is_negative, mode),
        };
        if mode.stays_finite {
            unsigned = unsigned.min(self.largest());
        }
        match number.is_negative {
            true if mode.saturates || mode.rectifies => 0,
            true => self.sign() | unsigned,
            false if mode.saturates => unsigned.min(self.one()),
            false => unsigned,
        }
    }

    /// The bits of a magnitude that is not zero.
    fn round(self, digits: u128, exponent: i32, is_negative: bool, mode: Mode) -> u64 {
        let fraction = self.fraction_bits();
        let unbounded = exponent + digits.ilog2() as i32 - fraction as i32;
        let mut last = if mode.flushes { unbounded } else { unbounded.max(self.least_exponent()) };
        let mut kept = mode.rounding.shift(digits, last - exponent, is_negative);
        if kept >> (fraction + 1) != 0 {
            kept >>= 1;
            last += 1;
        }
        let Ok(steps) = u128::try_from(last - self.least_exponent()) else { return 0 };
        let overflow = self.largest() + u64::from(mode.rounding.goes_outwards(is_negative));
        ((steps << fraction) + kept).min(overflow.into()) as u64
    }
}

impl Rounding {
    /// Whether it ever raises a magnitude of this sign.
    fn goes_outwards(self, is_negative: bool) -> bool {
        match self {
            Self::Nearest => true,
            Self::Zero => false,
            Self::Down => is_negative,
            Self::Up => !is_negative,
        }
    }

    /// `digits / 2^count`, rounded. `digits` has its top bit clear, and room for a negative `count`.
    fn shift(self, digits: u128, count: i32, is_negative: bool) -> u128 {
        if count <= 0 {
            return digits << -count;
        }
        let count = count.unsigned_abs().min(u128::BITS);
        let kept = digits.unbounded_shr(count);
        let lost = digits << (u128::BITS - count);
        let goes_up = match self {
            Self::Nearest => lost | kept & 1 > 1 << 127,
            _ => lost != 0 && self.goes_outwards(is_negative),
        };
        kept + u128::from(goes_up)
    }
}

impl Number {
    const NAN: Self = Self { is_negative: false, magnitude: Magnitude::Nan };

    pub(crate) fn integer(value: i128) -> Self {
        Self { is_negative: value < 0, magnitude: Magnitude::Finite { digits: value.unsigned_abs(), exponent: 0 } }
    }

    pub(crate) fn from_host(value: f64) -> Self {
        Format::F64.read(value.to_bits(), false)
    }

    pub(crate) fn to_host(self) -> f64 {
        f64::from_bits(Format::F64.write(self, Mode::NEAREST))
    }

    /// Times a power of two.
    pub(crate) fn scaled(mut self, power: i32) -> Self {
        if let Magnitude::Finite { exponent, .. } = &mut self.magnitude {
            *exponent += power;
        }
        self
    }

    /// Exact, for numbers that were read from a format.
    pub(crate) fn times(self, other: Self) -> Self {
        use Magnitude::{Finite, Infinite, Nan};
        let magnitude = match (self.magnitude, other.magnitude) {
            (Nan, _) | (_, Nan) | (Infinite, Finite { digits: 0, .. }) | (Finite { digits: 0, .. }, Infinite) => Nan,
            (Infinite, _) | (_, Infinite) => Infinite,
            (Finite { digits: a, exponent: x }, Finite { digits: b, exponent: y }) => {
                Finite { digits: a * b, exponent: x + y }
            }
        };
        Self { is_negative: self.is_negative != other.is_negative, magnitude }
    }

    /// A number that rounds as the exact sum does. Only the sign of a zero depends on `rounding`.
    pub(crate) fn plus(self, other: Self, rounding: Rounding) -> Self {
        use Magnitude::{Finite, Infinite, Nan};
        let are_opposite = self.is_negative != other.is_negative;
        let terms = match (self.magnitude, other.magnitude) {
            (Nan, _) | (_, Nan) => return Self::NAN,
            (Infinite, Infinite) if are_opposite => return Self::NAN,
            (Infinite, _) => return self,
            (_, Infinite) => return other,
            (Finite { digits: a, exponent: x }, Finite { digits: b, exponent: y }) => [(a, x), (b, y)],
        };
        // The larger term is moved to the top. What then falls off the smaller one is so far below the last digit of
        // any result that one sticky bit stands for it.
        const TOP: i32 = 124;
        let tops = terms.iter().filter_map(|&(digits, exponent)| Some(exponent + digits.checked_ilog2()? as i32));
        let exponent = tops.max().unwrap_or(0) - TOP;
        let aligned = |(digits, own): (u128, i32), is_negative: bool| {
            let distance = own.abs_diff(exponent);
            let kept = if own >= exponent { digits.unbounded_shl(distance) } else { digits.unbounded_shr(distance) };
            let is_sticky = own < exponent && kept.unbounded_shl(distance) != digits;
            let magnitude = (kept | u128::from(is_sticky)) as i128;
            if is_negative { -magnitude } else { magnitude }
        };
        let sum = aligned(terms[0], self.is_negative) + aligned(terms[1], other.is_negative);
        let is_negative = match sum {
            0 if are_opposite => rounding == Rounding::Down,
            0 => self.is_negative,
            _ => sum < 0,
        };
        Self { is_negative, magnitude: Finite { digits: sum.unsigned_abs(), exponent } }
    }

    /// Rounded to a whole number, with the sign kept.
    pub(crate) fn whole(mut self, rounding: Rounding) -> Self {
        if let Magnitude::Finite { digits, exponent: exponent @ ..0 } = self.magnitude {
            let digits = rounding.shift(digits, -exponent, self.is_negative);
            self.magnitude = Magnitude::Finite { digits, exponent: 0 };
        }
        self
    }

    /// Exact within 64 bits, and else beyond them. `None` for a NaN.
    pub(crate) fn to_integer(self, rounding: Rounding) -> Option<i128> {
        let magnitude = match self.whole(rounding).magnitude {
            Magnitude::Nan => return None,
            Magnitude::Infinite => i128::MAX,
            Magnitude::Finite { digits, exponent } => (digits << exponent.min(65)) as i128,
        };
        Some(if self.is_negative { -magnitude } else { magnitude })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDGES: [f64; 12] =
        [0.0, 5e-324, 1e-310, 1.4e-45, 1.1754943e-38, 0.1, 0.5, 1.0, 1.0000000000000002, 3.4e38, 1e300, f64::INFINITY];

    fn edges() -> impl Iterator<Item = f64> {
        EDGES.into_iter().flat_map(|edge| [edge, -edge])
    }

    #[test]
    fn a_fused_sum_to_nearest_is_the_hosts() {
        for (a, b, c) in edges().flat_map(|a| edges().flat_map(move |b| edges().map(move |c| (a, b, c)))) {
            let [x, y, z] = [a, b, c].map(Number::from_host);
            let (got, wanted) = (x.times(y).plus(z, Rounding::Nearest).to_host(), a.mul_add(b, c));
            assert!(
                got.to_bits() == wanted.to_bits() || got.is_nan() && wanted.is_nan(),
                "{a} × {b} + {c} is not {got}"
            );
        }
    }

    #[test]
    fn directed_roundings_lie_next_to_the_number() {
        for edge in edges() {
            let narrowed = |rounding| {
                f32::from_bits(Format::F32.write(Number::from_host(edge), Mode { rounding, ..Mode::NEAREST }) as u32)
            };
            let (low, high) = (narrowed(Rounding::Down), narrowed(Rounding::Up));
            assert_eq!(narrowed(Rounding::Nearest).to_bits(), (edge as f32).to_bits());
            assert!(f64::from(low) <= edge && edge <= f64::from(high) && high <= low.next_up(), "{edge}");
            assert_eq!(narrowed(Rounding::Zero), if edge < 0.0 { high } else { low });
        }
    }
}
