//! The bound on an expression that may be regrouped: by `reassoc`, by the order of atomic additions, or inside a matrix
//! instruction.
//!
//! However sums and products are grouped or distributed, `n` roundings leave the result within `n × u × M` of the true
//! one, where `u` is the unit roundoff and `M` is the expression with every term made positive.

use super::Span;
use super::float::hull;
use crate::scalar::float::{FloatFn, FloatOp, Flush};
use crate::scalar::format::Format;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expression {
    /// The results in the order in which it is written.
    written: Span,
    magnitude: f64,
    /// No product of some of its factors, in any grouping, is greater.
    gain: f64,
    roundings: f64,
    /// Every term is a multiple of this power of two; 0 where that is not known.
    grain: f64,
}

impl Expression {
    pub(super) fn leaf(span: Span) -> Self {
        let real = span.format.fields().decode(span.format.at_rank(span.low));
        let grain = match real.mantissa {
            _ if !span.is_single() => 0.0,
            0 => f64::INFINITY,
            mantissa => libm::scalbn(1.0, real.exponent + mantissa.trailing_zeros().cast_signed()),
        };
        Self { written: span, magnitude: span.magnitude(), gain: span.magnitude().max(1.0), roundings: 0.0, grain }
    }

    /// A term that has been rounded once.
    pub(super) fn rounded(span: Span) -> Self {
        Self { roundings: 1.0, grain: 0.0, ..Self::leaf(span) }
    }

    pub(super) fn negated(self) -> Self {
        Self { written: self.written.negated(), ..self }
    }

    /// `divisor` has all that `b` may be. `None` for an operation that is not regrouped.
    pub(super) fn of(function: FloatFn, [a, b, c]: [Self; 3], divisor: Span) -> Option<Self> {
        let mut written = [a.written, b.written, c.written];
        let combined = match function.op {
            FloatOp::Add | FloatOp::Sub => a.plus(b),
            FloatOp::Mul => a.times(b),
            FloatOp::Fma | FloatOp::MulAdd => a.times(b).plus(c),
            FloatOp::Div => {
                written[1] = divisor;
                let magnitude = 1.0 / divisor.least_magnitude();
                // A quotient may be an approximate reciprocal and a product.
                a.times(Self { magnitude, gain: b.gain.max(magnitude), roundings: b.roundings + 4.0, grain: 0.0, ..b })
            }
            _ => return None,
        };
        Some(Self { written: hull(function, &written), ..combined })
    }

    pub(super) fn is_leaf(self) -> bool {
        self.roundings == 0.0
    }

    fn plus(self, other: Self) -> Self {
        let (magnitude, roundings) = (self.magnitude + other.magnitude, self.roundings + other.roundings + 1.0);
        Self {
            magnitude,
            gain: self.gain.max(other.gain).max(magnitude),
            roundings,
            grain: self.grain.min(other.grain),
            ..self
        }
    }

    fn times(self, other: Self) -> Self {
        let (magnitude, roundings) = (self.magnitude * other.magnitude, self.roundings + other.roundings + 1.0);
        Self { magnitude, gain: self.gain * other.gain, roundings, grain: self.grain * other.grain, ..self }
    }

    /// The results in any grouping, unless one of them may overflow.
    pub(super) fn span(self, flush: Flush) -> Option<Span> {
        let format: Format = self.written.format;
        let unit = libm::scalbn(1.0, -1 - format.fields().fraction.cast_signed());
        let tiny = format.widen(if flush == Flush::Never { 1 } else { format.least_normal() });
        let error = self.roundings * unit;
        if error > 0.25 || self.gain.is_nan() || 2.0 * self.gain > format.widen(format.infinity() - 1) {
            return None;
        }
        if self.grain >= tiny && self.magnitude * unit <= self.grain {
            return Some(self.written);
        }
        // Once for the written order and once for the other, which in a matrix instruction may round toward zero.
        let slack = 3.0 * error / (1.0 - 2.0 * error) * self.magnitude + 2.0 * self.roundings * tiny * self.gain;
        Some(self.written.widened_by(slack))
    }
}
