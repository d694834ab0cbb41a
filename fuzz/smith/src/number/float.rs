//! Floats of at most 64 bits. Each is exactly an `f64`, which is wide enough that rounding one sum, product, quotient or
//! root a second time does no harm.

use warpsmith_ir::{BinaryOp, FloatKind, FloatPredicate};

use super::int::{mask, sign_bit};

/// The stored bits of the significand.
pub(crate) fn fraction_bits(kind: FloatKind) -> u32 {
    match kind {
        FloatKind::Half => 10,
        FloatKind::BFloat => 7,
        FloatKind::Float => 23,
        FloatKind::Double => 52,
        _ => 112,
    }
}

pub(crate) fn bias(kind: FloatKind) -> i32 {
    (1 << (kind.bits() - fraction_bits(kind) - 2)) - 1
}

pub(crate) fn infinity(kind: FloatKind) -> u128 {
    mask(kind.bits() - 1) & !mask(fraction_bits(kind))
}

pub(crate) fn quiet_bit(kind: FloatKind) -> u128 {
    sign_bit(fraction_bits(kind))
}

pub(crate) fn magnitude(kind: FloatKind, bits: u128) -> u128 {
    bits & mask(kind.bits() - 1)
}

pub(crate) fn is_nan(kind: FloatKind, bits: u128) -> bool {
    magnitude(kind, bits) > infinity(kind)
}

pub(crate) fn is_subnormal(kind: FloatKind, bits: u128) -> bool {
    (1..=mask(fraction_bits(kind))).contains(&magnitude(kind, bits))
}

pub(crate) fn decode(kind: FloatKind, bits: u128) -> f64 {
    match kind {
        FloatKind::Half => half::f16::from_bits(bits as u16).to_f64(),
        FloatKind::BFloat => f32::from_bits((bits as u32) << 16).into(),
        FloatKind::Float => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}

/// The nearest number of the format.
pub(crate) fn encode(kind: FloatKind, number: f64) -> u128 {
    let bits = u128::from(number.abs().to_bits());
    let sign = if number.is_sign_negative() { sign_bit(kind.bits()) } else { 0 };
    match (bits >> 52) as i32 {
        _ if number.is_nan() => infinity(kind) | quiet_bit(kind),
        0x7ff => sign | infinity(kind),
        0 => sign | round(kind, bits, -1074),
        exponent => sign | round(kind, bits & mask(52) | 1 << 52, exponent - 1075),
    }
}

/// The number nearest to `significand` times two to the `exponent`, with ties to even.
pub(crate) fn round(kind: FloatKind, significand: u128, exponent: i32) -> u128 {
    let Some(top) = significand.checked_ilog2() else { return 0 };
    let biased = (top.cast_signed() + exponent + bias(kind)).max(1);
    let dropped = biased - bias(kind) - fraction_bits(kind).cast_signed() - exponent;
    let kept = match dropped {
        ..=0 => significand << -dropped,
        1..=127 => {
            let (kept, rest, half) = (significand >> dropped, significand & mask(dropped as u32), 1 << (dropped - 1));
            kept + u128::from(rest > half || (rest == half && kept & 1 == 1))
        }
        _ => 0,
    };
    // The leading one adds itself to the exponent, and so does a carry out of the fraction.
    ((((biased - 1) as u128) << fraction_bits(kind)) + kept).min(infinity(kind))
}

pub(crate) fn binary(op: BinaryOp, left: f64, right: f64) -> f64 {
    match op {
        BinaryOp::FAdd => left + right,
        BinaryOp::FSub => left - right,
        BinaryOp::FMul => left * right,
        BinaryOp::FDiv => left / right,
        _ => left % right,
    }
}

pub(crate) fn compare(predicate: FloatPredicate, left: f64, right: f64) -> bool {
    // The predicates are numbered so that each of four bits stands for one outcome.
    let outcome = match left.partial_cmp(&right) {
        Some(std::cmp::Ordering::Equal) => 1,
        Some(std::cmp::Ordering::Greater) => 2,
        Some(std::cmp::Ordering::Less) => 4,
        None => 8,
    };
    predicate as u8 & outcome != 0
}

/// The bits of `whole` as an integer of this width, if it fits.
pub(crate) fn to_int(whole: f64, bits: u32, is_signed: bool) -> Option<u128> {
    let limit = 2f64.powi(bits.cast_signed() - i32::from(is_signed));
    let fits = whole < limit && whole >= if is_signed { -limit } else { 0.0 };
    fits.then(|| if is_signed { super::int::wrap(bits, whole as i128) } else { whole as u128 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::choices::Draw;
    use crate::number::sample;

    #[test]
    fn rounding_agrees_with_the_host() {
        let mut draw = Draw::new(&[], 0);
        for _ in 0..20_000 {
            let wide = decode(FloatKind::Double, sample::float(&mut draw, FloatKind::Double));
            if !wide.is_nan() {
                assert_eq!(encode(FloatKind::Float, wide), (wide as f32).to_bits().into(), "{wide:e}");
                assert_eq!(encode(FloatKind::Double, wide), wide.to_bits().into(), "{wide:e}");
            }
            let whole = sample::int(&mut draw, 128);
            assert_eq!(round(FloatKind::Float, whole, 0), (whole as f32).to_bits().into(), "{whole}");
        }
    }
}
