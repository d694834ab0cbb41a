//! Float arithmetic.
//!
//! A format narrower than `f64` is computed in `f64` with no error that its own rounding could see, and rounded once.
//! `f64` uses the host for round-to-nearest and a soft-float library for the rest. An approximate instruction gives
//! the nearest result, which lies within every bound that the ISA states.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float as _, Round};

use super::format::power_of_two;
use super::{Clamp, Format, Rounding, in_halves, low_bits};

/// What `f64` arithmetic gives for an invalid operation.
const INVALID: u64 = 0xfff8 << 48;

/// What fills a box outside its tensor in place of zeros. The ISA leaves the bits open; these are a NaN of each type.
pub(crate) const OUT_OF_BOUNDS: u16 = 0x7ff7;

/// The functions that exist only in an approximate form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Rsqrt,
    Sin,
    Cos,
    Lg2,
    Ex2,
    Tanh,
}

/// What `testp` asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    Finite,
    Infinite,
    Number,
    NotANumber,
    Normal,
    Subnormal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    Fma,
    /// `fma.oob`, which gives zero if a source is the NaN of a tensor's fill.
    MaskedFma,
    /// `mad.f32` of sm_1x, which cuts the product short before it adds.
    TruncatedMad,
    Div,
    /// `div.approx`, whose reciprocal is zero for a very large divisor.
    FastDiv,
    Rcp,
    Sqrt,
    Function(Function),
    /// `rcp.approx.ftz.f64` and `rsqrt.approx.ftz.f64`, which read and write only the upper word.
    Coarse {
        root: bool,
    },
    Abs,
    Neg,
    CopySign,
    /// `min` and `max`, of two sources or of three.
    Extreme {
        max: bool,
        keep_nan: bool,
        abs: bool,
        xor_sign: bool,
        three: bool,
    },
    Test(Test),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Float {
    pub(crate) op: FloatOp,
    pub(crate) format: Format,
    /// Whether each register holds two numbers.
    pub(crate) pair: bool,
    pub(crate) rounding: Rounding,
    pub(crate) clamp: Clamp,
    /// `.approx` or `.full`
    pub(crate) approximate: bool,
    /// Whether it is a sum or a product that names no rounding.
    pub(crate) fusible: bool,
}

impl FloatOp {
    /// `min` or `max` with no modifiers.
    pub(crate) const fn extreme(max: bool) -> Self {
        Self::Extreme { max, keep_nan: false, abs: false, xor_sign: false, three: false }
    }
}

impl Float {
    /// On single numbers, rounded to nearest, with no other modifier.
    pub(crate) fn plain(op: FloatOp, format: Format) -> Self {
        Self {
            op,
            format,
            pair: false,
            rounding: Rounding::Nearest,
            clamp: Clamp::default(),
            approximate: false,
            fusible: false,
        }
    }

    pub(super) fn eval(self, sources: [u64; 4]) -> u64 {
        if self.pair { in_halves(self.format.bits(), sources, |half| self.scalar(half)) } else { self.scalar(sources) }
    }

    fn scalar(self, sources: [u64; 4]) -> u64 {
        let Self { format, rounding, .. } = self;
        let [a, b, c] = [0, 1, 2].map(|i| format.read(sources[i], self.clamp.flush));
        let (result, used): (f64, &[f64]) = match self.op {
            FloatOp::Add => (self.fma(a, 1.0, b), &[a, b]),
            FloatOp::Sub => (self.fma(a, 1.0, -b), &[a, b]),
            FloatOp::Mul => (self.soft(|mode| soft(a).mul_r(soft(b), mode).value).unwrap_or(a * b), &[a, b]),
            FloatOp::MaskedFma if sources[..3].iter().any(|&source| source as u16 == OUT_OF_BOUNDS) => return 0,
            FloatOp::Fma | FloatOp::MaskedFma => (self.fma(a, b, c), &[a, b, c]),
            FloatOp::TruncatedMad if c == 0.0 => {
                (self.fma(format.read(format.round(a * b, rounding), true), 1.0, c), &[])
            }
            FloatOp::TruncatedMad => (
                self.fma(
                    f64::from_bits((a * b).to_bits() & !low_bits(f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)),
                    1.0,
                    c,
                ),
                &[],
            ),
            FloatOp::FastDiv if b.abs() > 1.0 / f64::from(f32::MIN_POSITIVE) => (a * 0f64.copysign(b), &[]),
            FloatOp::Div | FloatOp::FastDiv => (self.divide(a, b), &[a, b]),
            FloatOp::Rcp => (self.divide(1.0, a), &[a]),
            FloatOp::Sqrt if format == Format::F64 => (root(a, rounding), &[a]),
            FloatOp::Sqrt => (a.sqrt(), &[]),
            FloatOp::Function(function) => (function.eval(a), &[a]),
            FloatOp::Coarse { root } => return coarse(sources[0], root),
            FloatOp::Abs if a.is_nan() && format == Format::F64 => return sources[0],
            FloatOp::Abs | FloatOp::Neg if a.is_nan() => return format.nan(),
            FloatOp::Abs => (a.abs(), &[]),
            FloatOp::Neg => (-a, &[]),
            FloatOp::CopySign => return sources[0] & format.sign() | sources[1] & (format.sign() - 1),
            FloatOp::Extreme { max, keep_nan, abs, xor_sign, three } => {
                let [x, y, z] = [a, b, c].map(|value| if abs { value.abs() } else { value });
                let result = extreme(max, keep_nan, x, y);
                let result = if three { extreme(max, keep_nan, result, z) } else { result };
                let flip = xor_sign && (sources[0] ^ sources[1]) & format.sign() != 0;
                (if flip { -result } else { result }, &[a, b])
            }
            FloatOp::Test(test) => return test.holds(a, format.is_subnormal(sources[0])).into(),
        };
        // Which NaN the host gives depends on the host.
        let first_nan = || used.iter().copied().find(|source| source.is_nan()).unwrap_or(f64::from_bits(INVALID));
        format.clamp(format.round(if result.is_nan() { first_nan() } else { result }, rounding), self.clamp)
    }

    /// The soft-float result, where the host's would be rounded the wrong way.
    fn soft(self, operation: impl FnOnce(Round) -> Double) -> Option<f64> {
        let mode = match self.rounding {
            _ if self.format != Format::F64 => return None,
            Rounding::Nearest | Rounding::Away => return None,
            Rounding::Zero => Round::TowardZero,
            Rounding::Down => Round::TowardNegative,
            Rounding::Up => Round::TowardPositive,
        };
        Some(f64::from_bits(operation(mode).to_bits() as u64))
    }

    /// A quotient or a root of narrow numbers is never so near a narrow number that `f64` would round onto it.
    fn divide(self, a: f64, b: f64) -> f64 {
        self.soft(|mode| soft(a).div_r(soft(b), mode).value).unwrap_or(a / b)
    }

    fn fma(self, a: f64, b: f64, c: f64) -> f64 {
        if self.format == Format::F64 {
            return self
                .soft(|mode| soft(a).mul_add_r(soft(b), soft(c), mode).value)
                .unwrap_or_else(|| a.mul_add(b, c));
        }
        // An exact zero is negative when rounding down, unless both terms are positive.
        if self.rounding == Rounding::Down { -sum_to_odd(-(a * b), -c) } else { sum_to_odd(a * b, c) }
    }
}

fn soft(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

/// The sum, or of the two `f64` around it the odd one, which rounds to any narrower format as the exact sum would.
fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b);
    match () {
        _ if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 => sum,
        _ if error > 0.0 => sum.next_up(),
        _ => sum.next_down(),
    }
}

fn root(value: f64, rounding: Rounding) -> f64 {
    // Scaled so that the residual below cannot underflow.
    let scale = if value < 1.0 { power_of_two(200) } else { 1.0 };
    let scaled = value * scale * scale;
    let nearest = scaled.sqrt();
    let excess = nearest.mul_add(nearest, -scaled);
    let rounded = match rounding {
        Rounding::Zero | Rounding::Down if excess > 0.0 => nearest.next_down(),
        Rounding::Up if excess < 0.0 => nearest.next_up(),
        _ => nearest,
    };
    rounded / scale
}

fn coarse(source: u64, root: bool) -> u64 {
    let upper = !low_bits(32);
    let value = Format::F64.read(source & upper, true);
    let result = 1.0 / if root { value.sqrt() } else { value };
    let bits = if result.is_nan() { Format::F64.nan() } else { result.to_bits() };
    Format::F64.clamp(bits & upper, Clamp { flush: true, ..Clamp::default() })
}

/// Negative zero counts as less than positive zero.
fn extreme(max: bool, keep_nan: bool, a: f64, b: f64) -> f64 {
    match (a.is_nan(), b.is_nan()) {
        (false, false) if a.total_cmp(&b).is_gt() == max => a,
        (false, true) if !keep_nan => a,
        (true, false) if keep_nan => a,
        _ => b,
    }
}

impl Function {
    fn eval(self, value: f64) -> f64 {
        match self {
            Self::Rsqrt => 1.0 / value.sqrt(),
            Self::Sin => libm::sin(value),
            Self::Cos => libm::cos(value),
            Self::Lg2 => libm::log2(value),
            Self::Ex2 => libm::exp2(value),
            Self::Tanh => libm::tanh(value),
        }
    }
}

impl Test {
    fn holds(self, value: f64, subnormal: bool) -> bool {
        match self {
            Self::Finite => value.is_finite(),
            Self::Infinite => value.is_infinite(),
            Self::Number => !value.is_nan(),
            Self::NotANumber => value.is_nan(),
            // The ISA counts zero as normal.
            Self::Normal => value.is_finite() && !subnormal,
            Self::Subnormal => subnormal,
        }
    }
}
