//! The floats of eight bits (PTX ISA 5.2.3). Every one of them is also an `f16`, or one that is scaled.

use half::f16;

const SIGN: u8 = 0x80;
/// In both formats.
const NAN: u8 = 0x7f;
const E5M2_INFINITY: u8 = 0x7c;

/// It has no infinity, so only one mantissa of its highest exponent is NaN.
pub(crate) fn e4m3_value(bits: u8) -> f64 {
    if bits & !SIGN == NAN { f64::NAN.copysign(sign(bits)) } else { e4m3_finite(bits & !SIGN) * sign(bits) }
}

pub(crate) fn e5m2_value(bits: u8) -> f64 {
    f16::from_bits(u16::from(bits) << 8).to_f64()
}

/// `None` for a number that rounds beyond the largest.
pub(crate) fn e4m3_bits(number: f64) -> Option<u8> {
    Some(nearest(number, NAN, e4m3_finite)).filter(|bits| number.is_nan() || bits & !SIGN != NAN)
}

pub(crate) fn e5m2_bits(number: f64) -> u8 {
    nearest(number, E5M2_INFINITY, |bits| e5m2_value(bits).min(65536.0))
}

fn sign(bits: u8) -> f64 {
    if bits & SIGN == 0 { 1.0 } else { -1.0 }
}

/// Its bias is 8 less than that of an `f16`.
fn e4m3_finite(magnitude: u8) -> f64 {
    f16::from_bits(u16::from(magnitude) << 7).to_f64() * 256.0
}

/// Ties go to even. `value` rises with the bits up to `beyond`, which it takes for one more finite number.
fn nearest(number: f64, beyond: u8, value: impl Fn(u8) -> f64) -> u8 {
    let is_past = |bits: u8| {
        let middle = (value(bits) + value(bits + 1)) / 2.0;
        number.abs() > middle || (number.abs() == middle && bits % 2 == 1)
    };
    let magnitude = if number.is_nan() { NAN } else { (0..beyond).find(|&bits| !is_past(bits)).unwrap_or(beyond) };
    if number.is_sign_negative() { magnitude | SIGN } else { magnitude }
}
