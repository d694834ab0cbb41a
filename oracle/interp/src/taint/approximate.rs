//! The error that an approximate float operation may have. LangRef gives `afn` no bound, so those of the
//! instructions that it becomes are taken: `div`, `rcp`, `sqrt`, `rsqrt`, `sin`, `cos`, `lg2`, `ex2` and `tanh` in PTX
//! ISA
//! 9.7.3.

use warpsmith_ir::Flags;

use super::float::open;
use super::{Cause, Interval, Unknown};
use crate::scalar::float::{FloatFn, FloatOp, Math};
use crate::scalar::format::Format;
use crate::scalar::signed;

/// How far an approximate result may be from the correctly rounded one: in units of the last place, and beyond that as
/// a distance. For `afn` these are the bounds that PTX gives its instructions, with a unit for the rounding here.
pub(super) fn error(function: FloatFn, [a, b, _]: &[Interval; 3], power: u64) -> Result<Option<(i64, f64)>, Unknown> {
    let FloatFn { op, format, flags, .. } = function;
    let approximate = flags.contains(Flags::AFN);
    let size = if a.is_empty() { 0.0 } else { Interval { nan: false, ..*a }.magnitude() };
    let two_to = |exponent| libm::scalbn(1.0, exponent);
    // The error of a relative 2^exponent.
    let relative = |exponent: i32| 1 + (2i64 << (format.fields().fraction.cast_signed() + exponent).max(0));
    let in_double = |ulps| if format == Format::Double { relative(-20) } else { ulps };
    // An exponent that was computed, as `x + y` in `exp(x + y)` is, has its rounding error magnified.
    let of_exponential = 8 * size.min(2000.0) as i64;
    let of_power = || {
        let logarithm = libm::log2(size).abs().max(libm::log2(a.least_magnitude()).abs()).min(1100.0);
        (8.0 * (1.0 + b.magnitude()) * (1.0 + logarithm)) as i64
    };
    let regroups = flags.contains(Flags::REASSOC);
    Ok(Some(match op {
        FloatOp::Math(Math::Exp | Math::Exp2 | Math::Exp10)
            if regroups && !(approximate && format == Format::Double) =>
        {
            (8 + of_exponential, 0.0)
        }
        FloatOp::Math(Math::Pow) if regroups && !approximate => (of_power(), 0.0),
        FloatOp::PowInt(width) => (4 + 2 * signed(power, width.into()).unsigned_abs().min(1 << 40).cast_signed(), 0.0),
        FloatOp::Div if flags.contains(Flags::ARCP) && !approximate => (2, 0.0),
        FloatOp::Math(_) if !approximate => (8, 0.0),
        _ if !approximate => return Ok(None),
        // PTX has no such instruction to take a bound from.
        FloatOp::Math(math) if format == Format::Double && math != Math::Rsqrt => return Err(open(Cause::Rounding)),
        FloatOp::Div => (3, 0.0),
        FloatOp::Reciprocal | FloatOp::Sqrt | FloatOp::Math(Math::Rsqrt) => (in_double(4), 0.0),
        FloatOp::Math(Math::Exp2) => (3, 0.0),
        FloatOp::Math(Math::Exp | Math::Exp10) => (4 + of_exponential, 0.0),
        FloatOp::Math(Math::Log | Math::Log2 | Math::Log10) => (6, two_to(-21)),
        FloatOp::Math(Math::Tanh) => (relative(-11), if format.width() == 16 { two_to(-8) } else { 0.0 }),
        FloatOp::Math(Math::Sin | Math::Cos) if size <= std::f64::consts::TAU => (1, two_to(-20)),
        FloatOp::Math(Math::Sin | Math::Cos) if size <= 100.0 * std::f64::consts::PI => (1, two_to(-14)),
        FloatOp::Math(Math::Pow) if a.low > 0 && b.magnitude() < 1024.0 => (of_power(), 0.0),
        FloatOp::Math(_) | FloatOp::Rem => return Err(open(Cause::Rounding)),
        _ => return Ok(None),
    }))
}
