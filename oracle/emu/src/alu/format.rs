//! PTX's float formats: each widens exactly to `f64`, and one routine rounds to any of them.

use warpsmith_ptx::isa::DataType;

use super::low_bits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    F64,
    F32,
    /// The top 19 bits of an `f32`.
    Tf32,
    F16,
    Bf16,
    E5m2,
    E4m3,
    E3m2,
    E2m3,
    E2m1,
    /// A power of two, with no sign and no zero.
    Ue8m0,
    /// With no sign.
    Ue5m3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    /// To nearest, with ties away from zero.
    Away,
    Zero,
    Down,
    Up,
}

/// What is done to a result after rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Clamp {
    /// `.ftz`
    pub(crate) flush: bool,
    /// `.sat`
    pub(crate) unit: bool,
    /// `.relu`
    pub(crate) relu: bool,
    /// `.satfinite`
    pub(crate) finite: bool,
    /// `.pzo`
    pub(crate) positive_zero: bool,
}

impl Rounding {
    /// Whether a directed rounding makes an inexact number of this sign larger in size.
    fn grows(self, negative: bool) -> bool {
        self == if negative { Self::Down } else { Self::Up }
    }

    pub(super) fn to_integer(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Away => value.round(),
            Self::Zero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }
}

pub(super) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Format {
    pub(crate) fn of(ty: DataType) -> Option<Self> {
        Some(match ty {
            DataType::F32 => Self::F32,
            DataType::F64 => Self::F64,
            DataType::F16 => Self::F16,
            DataType::Bf16 => Self::Bf16,
            DataType::Tf32 => Self::Tf32,
            DataType::E5m2 => Self::E5m2,
            DataType::E4m3 => Self::E4m3,
            DataType::E3m2 => Self::E3m2,
            DataType::E2m3 => Self::E2m3,
            DataType::E2m1 => Self::E2m1,
            DataType::Ue8m0 => Self::Ue8m0,
            _ => return None,
        })
    }

    /// The room that a number takes in a register.
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::F64 => 64,
            Self::F32 | Self::Tf32 => 32,
            Self::F16 | Self::Bf16 => 16,
            Self::E2m1 => 4,
            _ => 8,
        }
    }

    /// The widths of exponent and fraction, and the unused bits below them.
    fn fields(self) -> (u32, u32, u32) {
        match self {
            Self::F64 => (11, 52, 0),
            Self::F32 => (8, 23, 0),
            Self::Tf32 => (8, 10, 13),
            Self::F16 => (5, 10, 0),
            Self::Bf16 => (8, 7, 0),
            Self::E5m2 => (5, 2, 0),
            Self::E4m3 => (4, 3, 0),
            Self::E3m2 => (3, 2, 0),
            Self::E2m3 => (2, 3, 0),
            Self::E2m1 => (2, 1, 0),
            Self::Ue8m0 => (8, 0, 0),
            Self::Ue5m3 => (5, 3, 0),
        }
    }

    fn bias(self) -> i32 {
        (1 << (self.fields().0 - 1)) - 1
    }

    pub(crate) fn sign(self) -> u64 {
        let (exponent, fraction, unused) = self.fields();
        1 << (exponent + fraction + unused)
    }

    /// The canonical NaN. The formats that have no NaN give their largest number for one, which has these bits too.
    pub(crate) fn nan(self) -> u64 {
        (self.sign() - 1) & u64::MAX << self.fields().2
    }

    fn infinity(self) -> Option<u64> {
        let (exponent, fraction, unused) = self.fields();
        (exponent >= 5 && !matches!(self, Self::Ue8m0 | Self::Ue5m3)).then(|| low_bits(exponent) << (fraction + unused))
    }

    fn largest(self) -> u64 {
        match (self, self.infinity()) {
            (_, Some(infinity)) => infinity - (1 << self.fields().2),
            (Self::E4m3 | Self::Ue8m0 | Self::Ue5m3, _) => self.nan() - 1,
            _ => self.nan(),
        }
    }

    pub(crate) fn one(self) -> u64 {
        let (_, fraction, unused) = self.fields();
        (self.bias() as u64) << (fraction + unused)
    }

    /// The distance between the numbers of this format round `magnitude`.
    pub(super) fn spacing(self, magnitude: f64) -> f64 {
        let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(1 - self.bias());
        power_of_two(exponent - self.fields().1 as i32)
    }

    pub(super) fn is_subnormal(self, bits: u64) -> bool {
        let (_, fraction, unused) = self.fields();
        (1..1 << (fraction + unused)).contains(&(bits & (self.sign() - 1)))
    }

    /// The number in the low bits of `source`; with `flush`, a subnormal one reads as zero of its sign.
    pub(crate) fn read(self, source: u64, flush: bool) -> f64 {
        let bits = if flush && self.is_subnormal(source) { source & self.sign() } else { source };
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::Ue8m0 if bits as u8 == u8::MAX => f64::NAN,
            Self::Ue8m0 => power_of_two(i32::from(bits as u8) - self.bias()),
            _ if bits & self.sign() == 0 || self == Self::Ue5m3 => self.magnitude(bits & self.nan()),
            _ => -self.magnitude(bits & self.nan()),
        }
    }

    fn magnitude(self, bits: u64) -> f64 {
        if bits > self.largest() {
            return if Some(bits) == self.infinity() { f64::INFINITY } else { f64::NAN };
        }
        let (_, fraction, unused) = self.fields();
        let exponent = (bits >> (fraction + unused)) as i32;
        let significand = bits >> unused & low_bits(fraction) | u64::from(exponent != 0) << fraction;
        significand as f64 * power_of_two(exponent.max(1) - self.bias() - fraction as i32)
    }

    /// Rounds `value` to the format. A NaN keeps its payload only in `f64`.
    pub(crate) fn round(self, value: f64, rounding: Rounding) -> u64 {
        let (bits, negative) = (value.to_bits(), value.is_sign_negative());
        match self {
            Self::F64 if value.is_nan() => bits | 1 << 51,
            Self::F64 => bits,
            _ if value.is_nan() => self.nan(),
            Self::F32 if rounding == Rounding::Nearest => (value as f32).to_bits().into(),
            Self::Ue8m0 => round_to_power(value.abs(), rounding),
            Self::Ue5m3 if negative => self.round(-value, rounding),
            _ if value.is_infinite() => self.overflow(negative, Rounding::Nearest),
            _ => {
                let exponent = (bits >> 52 & 0x7ff) as i32;
                let significand = bits & low_bits(52) | u64::from(exponent != 0) << 52;
                self.round_scaled(negative, significand, exponent.max(1) - 1075, rounding)
            }
        }
    }

    /// Rounds `significand` times two to the power `scale`.
    pub(super) fn round_scaled(self, negative: bool, significand: u64, scale: i32, rounding: Rounding) -> u64 {
        let sign = if negative { self.sign() } else { 0 };
        let Some(top) = significand.checked_ilog2() else { return sign };
        let (_, fraction, unused) = self.fields();
        let exponent = (scale + top as i32).max(1 - self.bias());
        // A fixed-point number with the last place of the result at bit 64; what falls off the end stays as a trace.
        let shift = 64 + scale - (exponent - fraction as i32);
        let fixed = match u32::try_from(shift) {
            Ok(left) => u128::from(significand) << left,
            Err(_) => u128::from(significand.unbounded_shr(shift.unsigned_abs())) | 1,
        };
        let (kept, rest) = ((fixed >> 64) as u64, fixed as u64);
        let up = match rounding {
            Rounding::Nearest => rest > 1 << 63 || (rest == 1 << 63 && kept & 1 == 1),
            Rounding::Away => rest >= 1 << 63,
            directed => rest != 0 && directed.grows(negative),
        };
        let magnitude = ((((exponent + self.bias() - 1) as u64) << fraction) + kept + u64::from(up)) << unused;
        if magnitude > self.largest() { self.overflow(negative, rounding) } else { sign | magnitude }
    }

    /// The formats with no infinity are only ever written with `.satfinite`.
    fn overflow(self, negative: bool, rounding: Rounding) -> u64 {
        let to_infinity = matches!(rounding, Rounding::Nearest | Rounding::Away) || rounding.grows(negative);
        self.infinity().filter(|_| to_infinity).unwrap_or(self.largest()) | if negative { self.sign() } else { 0 }
    }

    pub(super) fn clamp(self, bits: u64, clamp: Clamp) -> u64 {
        let (sign, magnitude) = (bits & self.sign(), bits & (self.sign() - 1));
        let is_nan = magnitude > self.infinity().unwrap_or(self.largest());
        match () {
            _ if is_nan && clamp.unit => 0,
            _ if is_nan => bits,
            _ if sign != 0 && (clamp.unit || clamp.relu) => 0,
            _ if clamp.positive_zero && magnitude == 0 => 0,
            _ if clamp.flush && self.is_subnormal(bits) => sign,
            _ if clamp.unit => magnitude.min(self.one()),
            _ if clamp.finite => sign | magnitude.min(self.largest()),
            _ => bits,
        }
    }
}

/// All that is too large becomes the NaN of `ue8m0`.
fn round_to_power(magnitude: f64, rounding: Rounding) -> u64 {
    let bits = magnitude.to_bits();
    let exponent = (bits >> 52) as i64 - 1023 + i64::from(rounding == Rounding::Up && bits & low_bits(52) != 0);
    (exponent + 127).clamp(0, 255) as u64
}
