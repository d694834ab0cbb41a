//! The float formats of at most 64 bits: their fields, and rounding into them.

use warpsmith_ir::FloatKind;
use warpsmith_launch::ElementType;

use super::ones;

/// The bits of a `float` that TensorFloat lacks.
pub(crate) const TENSOR_FLOAT_IGNORES: u64 = 0x1fff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Half,
    BFloat,
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    NearestEven,
    NearestAway,
    Zero,
    Down,
    Up,
}

impl Rounding {
    /// By its position.
    pub(crate) fn numbered(number: u64) -> Self {
        [Self::NearestEven, Self::NearestAway, Self::Zero, Self::Down, Self::Up][number as usize % 5]
    }
}

/// An IEEE-like layout, which also describes the 8-bit floats and TensorFloat.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fields {
    pub exponent: u32,
    pub fraction: u32,
}

/// The real number `±mantissa × 2^exponent`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Real {
    pub negative: bool,
    pub mantissa: u64,
    pub exponent: i32,
}

impl Fields {
    fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - 1
    }

    /// The exponent of the least subnormal.
    pub(crate) fn least_exponent(self) -> i32 {
        1 - self.bias() - self.fraction.cast_signed()
    }

    /// What `bits` stands for, if the largest exponent had no special meaning.
    pub(crate) fn decode(self, bits: u64) -> Real {
        let biased = bits >> self.fraction & ones(self.exponent);
        let fraction = bits & ones(self.fraction);
        Real {
            negative: bits >> (self.fraction + self.exponent) & 1 == 1,
            mantissa: fraction | u64::from(biased != 0) << self.fraction,
            exponent: self.least_exponent() + biased.saturating_sub(1) as i32,
        }
    }

    /// The bits of the rounded magnitude, with an exponent that goes on past its field.
    pub(crate) fn round_magnitude(self, real: Real, rounding: Rounding) -> u128 {
        if real.mantissa == 0 {
            return 0;
        }
        let top = real.exponent + real.mantissa.ilog2().cast_signed();
        let unit = (top - self.fraction.cast_signed()).max(self.least_exponent());
        let mantissa = u128::from(real.mantissa);
        let units = match u32::try_from(unit - real.exponent) {
            Ok(dropped @ 1..) => {
                let dropped = dropped.min(100);
                let kept = mantissa >> dropped;
                let rest = mantissa % (1 << dropped);
                let half = 1 << (dropped - 1);
                let up = match rounding {
                    Rounding::NearestEven => rest > half || rest == half && kept & 1 == 1,
                    Rounding::NearestAway => rest >= half,
                    Rounding::Zero => false,
                    Rounding::Down => rest != 0 && real.negative,
                    Rounding::Up => rest != 0 && !real.negative,
                };
                kept + u128::from(up)
            }
            _ => mantissa << (real.exponent - unit),
        };
        // The hidden bit, and a carry out of the fraction, each add one to the exponent.
        (u128::from((unit - self.least_exponent()).cast_unsigned()) << self.fraction) + units
    }

    pub(crate) fn round(self, real: Real, rounding: Rounding) -> u64 {
        let infinity = ones(self.exponent) << self.fraction;
        let stays_finite = match rounding {
            Rounding::NearestEven | Rounding::NearestAway => false,
            Rounding::Zero => true,
            Rounding::Down => !real.negative,
            Rounding::Up => real.negative,
        };
        let magnitude = self.round_magnitude(real, rounding).min((infinity - u64::from(stays_finite)).into());
        magnitude as u64 | u64::from(real.negative) << (self.fraction + self.exponent)
    }
}

impl Real {
    pub(crate) fn to_f64(self) -> f64 {
        f64::from_bits(Format::Double.fields().round(self, Rounding::NearestEven))
    }
}

impl Format {
    pub(crate) fn of(kind: FloatKind) -> Option<Self> {
        match kind {
            FloatKind::Half => Some(Self::Half),
            FloatKind::BFloat => Some(Self::BFloat),
            FloatKind::Float => Some(Self::Single),
            FloatKind::Double => Some(Self::Double),
            _ => None,
        }
    }

    pub(crate) fn kind(self) -> FloatKind {
        [FloatKind::Half, FloatKind::BFloat, FloatKind::Float, FloatKind::Double][self as usize]
    }

    pub(crate) fn element_type(self) -> ElementType {
        [ElementType::F16, ElementType::Bf16, ElementType::F32, ElementType::F64][self as usize]
    }

    /// The greatest relative error of rounding to nearest.
    pub(crate) fn unit_roundoff(self) -> f64 {
        libm::scalbn(1.0, -1 - self.fields().fraction.cast_signed())
    }

    #[inline(always)]
    pub(crate) fn fields(self) -> Fields {
        let (exponent, fraction) = match self {
            Self::Half => (5, 10),
            Self::BFloat => (8, 7),
            Self::Single => (8, 23),
            Self::Double => (11, 52),
        };
        Fields { exponent, fraction }
    }

    #[inline(always)]
    pub(crate) fn width(self) -> u32 {
        1 + self.fields().exponent + self.fields().fraction
    }

    #[inline(always)]
    pub(crate) fn sign(self) -> u64 {
        1 << (self.width() - 1)
    }

    #[inline(always)]
    pub(crate) fn infinity(self) -> u64 {
        ones(self.fields().exponent) << self.fields().fraction
    }

    /// The NaN that every operation here gives.
    #[inline(always)]
    pub(crate) fn nan(self) -> u64 {
        self.infinity() | self.quiet_bit()
    }

    #[inline(always)]
    pub(crate) fn quiet_bit(self) -> u64 {
        self.least_normal() >> 1
    }

    #[inline(always)]
    pub(crate) fn least_normal(self) -> u64 {
        1 << self.fields().fraction
    }

    #[inline(always)]
    pub(crate) fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign() - 1)
    }

    #[inline(always)]
    pub(crate) fn is_nan(self, bits: u64) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    pub(crate) fn is_finite(self, bits: u64) -> bool {
        self.magnitude(bits) < self.infinity()
    }

    pub(crate) fn is_signalling(self, bits: u64) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    pub(crate) fn one(self) -> u64 {
        ones(self.fields().exponent - 1) << self.fields().fraction
    }

    /// A subnormal becomes the zero of its sign.
    pub(crate) fn flush(self, bits: u64) -> u64 {
        if self.magnitude(bits) < self.least_normal() { bits & self.sign() } else { bits }
    }

    /// Counts the values that are not NaNs in their order, with -0 at -1 and +0 at 0.
    pub(crate) fn rank(self, bits: u64) -> i64 {
        let magnitude = self.magnitude(bits).cast_signed();
        if bits & self.sign() == 0 { magnitude } else { !magnitude }
    }

    pub(crate) fn at_rank(self, rank: i64) -> u64 {
        if rank >= 0 { rank.cast_unsigned() } else { (!rank).cast_unsigned() | self.sign() }
    }

    /// Exact, but for the payload of a NaN.
    #[inline(always)]
    pub(crate) fn widen(self, bits: u64) -> f64 {
        match self {
            Self::Double => f64::from_bits(bits),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::BFloat => f32::from_bits((bits as u32) << 16).into(),
            Self::Half if self.is_nan(bits) => f64::NAN,
            Self::Half => {
                let real = self.fields().decode(bits);
                let unit = f64::from_bits(((1023 + real.exponent) as u64) << 52);
                let magnitude = if self.is_finite(bits) { real.mantissa as f64 * unit } else { f64::INFINITY };
                if real.negative { -magnitude } else { magnitude }
            }
        }
    }

    /// `value`, rounded once.
    #[inline(always)]
    pub(crate) fn narrow(self, value: f64, rounding: Rounding) -> u64 {
        match self {
            _ if value.is_nan() => self.nan(),
            Self::Double => value.to_bits(),
            Self::Single if rounding == Rounding::NearestEven => (value as f32).to_bits().into(),
            _ if value.is_infinite() => self.infinity() | if value < 0.0 { self.sign() } else { 0 },
            _ => self.fields().round(Self::Double.fields().decode(value.to_bits()), rounding),
        }
    }
}
