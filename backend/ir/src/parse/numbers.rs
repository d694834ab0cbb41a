//! The values of number literals.

use num_bigint::BigUint;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert};

use crate::FloatKind;

/// An integer literal in two's complement, to at least `bits` bits.
pub(super) fn integer(text: &str, bits: u32) -> Option<BigUint> {
    let modulus = BigUint::from(1u8) << bits;
    let digits = |digits: &str, radix| {
        // LLVM cuts a literal to its type, and digits further up than `bits` cannot reach the bits that stay.
        let low = digits.get(digits.len().saturating_sub(bits as usize)..)?;
        digits.chars().all(|digit| digit.is_digit(radix)).then(|| BigUint::parse_bytes(low.as_bytes(), radix))?
    };
    if let Some(hex) = text.strip_prefix("u0x") {
        digits(hex, 16)
    } else if let Some(hex) = text.strip_prefix("s0x") {
        // The highest bit that is set is the sign.
        let value = digits(hex, 16)?;
        let width = value.bits();
        Some(if width == 0 || width >= bits.into() { value } else { modulus + value - (BigUint::from(1u8) << width) })
    } else if let Some(magnitude) = text.strip_prefix('-') {
        Some(&modulus - digits(magnitude, 10)? % &modulus)
    } else {
        digits(text, 10)
    }
}

/// The bits of a float, and whether only LLVM 23 and later read its literal.
pub(super) struct FloatLiteral {
    pub(super) bits: u128,
    pub(super) is_new: bool,
}

fn hex(digits: &str, most_bits: u32) -> Option<u128> {
    let value = u128::from_str_radix(digits, 16).ok()?;
    (128 - value.leading_zeros() <= most_bits).then_some(value)
}

/// Reads `text` as a float of `kind`. `payload` is what stood in brackets after `nan` or `snan`.
pub(super) fn float(text: &str, payload: Option<u128>, kind: FloatKind) -> Option<FloatLiteral> {
    let old = |bits| FloatLiteral { bits, is_new: false };
    let new = |bits| FloatLiteral { bits, is_new: true };
    if let Some(digits) = text.strip_prefix("f0x") {
        return hex(digits, kind.bits()).map(new);
    }
    if let Some(digits) = text.strip_prefix("0x").filter(|digits| !digits.contains(['.', 'p', 'P'])) {
        return hexadecimal(digits, kind).map(old);
    }
    let exact = text.contains('.').then(|| from_double(text.parse::<f64>().ok()?.to_bits(), kind)).flatten();
    let rounded = match kind {
        FloatKind::Half => rounded::<Half>,
        FloatKind::BFloat => rounded::<BFloat>,
        FloatKind::Float => rounded::<Single>,
        FloatKind::Double => rounded::<Double>,
        FloatKind::Fp128 => rounded::<Quad>,
        FloatKind::X86Fp80 => rounded::<X87DoubleExtended>,
        FloatKind::PpcFp128 => rounded::<DoubleDouble>,
    };
    exact.map(old).or_else(|| rounded(text, payload).map(new))
}

fn hexadecimal(digits: &str, kind: FloatKind) -> Option<u128> {
    match (digits.split_at_checked(1)?, kind) {
        (("H", rest), FloatKind::Half) | (("R", rest), FloatKind::BFloat) | (("K", rest), FloatKind::X86Fp80) => {
            hex(rest, kind.bits())
        }
        // These two put the low word first.
        (("L", rest), FloatKind::Fp128) | (("M", rest), FloatKind::PpcFp128) => {
            let (low, high) = rest.split_at_checked(16).unwrap_or(("0", rest));
            Some(hex(low, 64)? | if high.is_empty() { 0 } else { hex(high, 64)? << 64 })
        }
        _ => from_double(hex(digits, 64)? as u64, kind),
    }
}

/// The value of a double in a format no wider, if it is exact there.
fn from_double(double: u64, kind: FloatKind) -> Option<u128> {
    match kind {
        FloatKind::Double => Some(double.into()),
        FloatKind::Float if f64::from(f64::from_bits(double) as f32) == f64::from_bits(double) => {
            Some((f64::from_bits(double) as f32).to_bits().into())
        }
        FloatKind::Float => narrow::<Single>(double),
        FloatKind::Half => narrow::<Half>(double),
        FloatKind::BFloat => narrow::<BFloat>(double),
        _ => None,
    }
}

fn narrow<F: Float>(double: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    if f64::from_bits(double).is_nan() {
        // A conversion would make a signalling NaN quiet.
        let (fraction, dropped) = (double & ((1 << 52) - 1), 53 - F::PRECISION as u32);
        let sign = u128::from(double >> 63) << (F::BITS - 1);
        let bits = sign | F::INFINITY.to_bits() | u128::from(fraction >> dropped);
        return (fraction.trailing_zeros() >= dropped).then_some(bits);
    }
    let mut inexact = false;
    let value: F = Double::from_bits(double.into()).convert(&mut inexact).value;
    (!inexact).then(|| value.to_bits())
}

fn rounded<F: Float>(text: &str, payload: Option<u128>) -> Option<u128> {
    let magnitude = match text.strip_prefix(['+', '-']).unwrap_or(text) {
        "inf" => F::INFINITY,
        "qnan" => F::NAN,
        "nan" => F::qnan(payload),
        "snan" => F::snan(payload),
        digits if digits.contains('.') && digits.len() < 20_000 => {
            digits.parse().ok().filter(|value: &F| value.is_finite())?
        }
        _ => return None,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude }.to_bits())
}
