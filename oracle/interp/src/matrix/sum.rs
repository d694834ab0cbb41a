//! One element of D, with all that it may be.
//!
//! PTX fixes neither the order of the additions, nor their rounding, nor what happens to subnormals (ISA 9.7.14.5.14).
//! Each of `n` additions is off by less than a unit in the last place of `M`, the sum with every term made positive.
//! Where each element `x` may itself move by `r`, a term `a × b` moves by at most `ra × (|b| + rb) + |a| × rb`. If all
//! terms are multiples of one power of two, and `M` fits the format in such units, no order rounds, and the sum is exact.

use super::Element;
use crate::scalar::float::{FloatFn, FloatOp};
use crate::scalar::format::{Format, Rounding};
use crate::scalar::ones;
use crate::taint::{Cause, Interval, Taint, Unknown, Val};

/// In units of roundoff: two for an addition that cuts short, and one for the result that is shown.
const ERROR_PER_TERM: f64 = 3.0;

/// An element of A, B or C.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    value: f64,
    /// How far from that it may be.
    radius: f64,
    /// The greatest power of two that divides it.
    grain: f64,
    /// Set if no radius bounds it.
    unknown: Unknown,
}

impl Term {
    pub(crate) const ZERO: Self = Self {
        value: 0.0,
        radius: 0.0,
        grain: f64::INFINITY,
        unknown: Unknown { mask: 0, undef: 0, cause: Cause::Padding },
    };

    pub(crate) fn exact(value: f64) -> Self {
        if value == 0.0 {
            return Self { value, ..Self::ZERO };
        }
        let real = Format::Double.fields().decode(value.to_bits());
        let grain = libm::scalbn(1.0, real.exponent + real.mantissa.trailing_zeros().cast_signed());
        Self { value, grain, ..Self::ZERO }
    }

    pub(crate) fn of(val: &Val, element: Element) -> Self {
        let shown = Self::exact(element.widen(val.bits));
        if val.is_certain() {
            return shown;
        }
        match element.format().map(|format| val.interval(format)) {
            // No result has the payload of a NaN.
            Some(Ok(interval)) if interval.is_empty() => shown,
            Some(Ok(interval)) if !interval.nan => {
                let [low, high] =
                    [interval.low, interval.high].map(|rank| element.widen(interval.format.at_rank(rank)));
                Self { radius: (high - shown.value).max(shown.value - low), ..shown }
            }
            _ => shown.depending_on(val.unknown(element.width())),
        }
    }

    pub(crate) fn depending_on(self, unknown: Unknown) -> Self {
        Self { unknown: self.unknown.merge(unknown), ..self }
    }

    /// Times a `factor` that has no radius.
    pub(crate) fn scaled(self, factor: Self) -> Self {
        let scaled = Self {
            value: self.value * factor.value,
            radius: if self.radius == 0.0 { 0.0 } else { self.radius * factor.value.abs() },
            grain: self.grain * factor.grain,
            unknown: self.unknown,
        };
        scaled.depending_on(factor.unknown)
    }
}

/// How the terms of a sum are made and added.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Summation {
    pub result: Element,
    /// For single bits, whether their `xor` stands for their product.
    pub is_xor: bool,
    /// For integers.
    pub saturates: bool,
    /// For `double`.
    pub rounding: Rounding,
    /// Whether to work out the other results that are allowed.
    pub has_bounds: bool,
}

impl Summation {
    pub(crate) fn new(result: Element, has_bounds: bool) -> Self {
        Self { result, is_xor: false, saturates: false, rounding: Rounding::NearestEven, has_bounds }
    }

    /// An element, which may be flushed if it is subnormal in the format of the sum.
    pub(crate) fn term(self, val: &Val, element: Element) -> Term {
        let term = Term::of(val, element);
        let is_subnormal = |format: Format| term.value.abs() - term.radius < format.widen(format.least_normal());
        if self.result.format().is_some_and(is_subnormal) {
            Term { radius: term.radius.max(term.value.abs()), ..term }
        } else {
            term
        }
    }

    /// `start`, plus the product of each element of `row` with that of `column` at its place. Only a sparse row has `places`.
    pub(crate) fn sum(self, start: Term, row: &[Term], places: Option<&[usize]>, column: &[Term]) -> Val {
        let pairs = row.iter().enumerate().map(|(k, a)| (a, &column[places.map_or(k, |places| places[k])]));
        let bits = self.shown(start.value, pairs.clone().map(|(a, b)| (a.value, b.value)));
        let unknown = pairs.clone().fold(start.unknown, |all, (a, b)| all.merge(a.unknown).merge(b.unknown));
        let taint = match self.result {
            _ if unknown.mask != 0 => unknown.spread(self.result.width()).into(),
            Element::Float(format) if self.has_bounds => bound(format, bits, start, pairs),
            Element::Float(format) => Interval::of(format, bits).into(),
            _ => Taint::None,
        };
        Val { bits, taint }
    }

    fn shown(self, start: f64, pairs: impl Iterator<Item = (f64, f64)>) -> u64 {
        if self.result == Element::Float(Format::Double) {
            let fused = FloatFn { rounding: self.rounding, ..FloatFn::new(FloatOp::Fma, Format::Double) };
            return pairs.fold(start.to_bits(), |sum, (a, b)| fused.apply([a.to_bits(), b.to_bits(), sum]));
        }
        let sum = pairs.fold(start, |sum, (a, b)| sum + if self.is_xor { f64::from(a != b) } else { a * b });
        match self.result {
            Element::Float(format) => format.narrow(sum, Rounding::NearestEven),
            _ if self.saturates => (sum as i32).cast_unsigned().into(),
            _ => (sum as i64).cast_unsigned() & ones(32),
        }
    }
}

fn bound<'a>(format: Format, bits: u64, start: Term, pairs: impl Iterator<Item = (&'a Term, &'a Term)>) -> Taint {
    let mut magnitude = start.value.abs();
    let mut drift = start.radius;
    let mut grain = start.grain;
    let mut is_exact = start.radius == 0.0;
    let mut terms = 1.0;
    for (a, b) in pairs {
        magnitude += (a.value * b.value).abs();
        if a.radius != 0.0 || b.radius != 0.0 {
            drift += a.radius * (b.value.abs() + b.radius) + a.value.abs() * b.radius;
            is_exact = false;
        }
        grain = grain.min(a.grain * b.grain);
        terms += 1.0;
    }
    let shown = Interval::of(format, bits);
    let tiny = format.widen(format.least_normal());
    let magnitude = magnitude + drift;
    let slack = drift + terms * (ERROR_PER_TERM * format.unit_roundoff() * magnitude + 2.0 * tiny);
    let stays_finite = magnitude + slack < format.widen(format.infinity() - 1);
    if is_exact && format.is_nan(bits) {
        shown.into()
    } else if !stays_finite {
        Taint::open(format.width(), Cause::Rounding)
    } else if drift == 0.0 && grain >= tiny && magnitude * format.unit_roundoff() < grain {
        shown.with_both_zeros().into()
    } else {
        shown.widened_by(slack).into()
    }
}
