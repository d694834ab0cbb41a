//! Between the elements of an image and the 32 bits that an intrinsic has for a channel.

use warpsmith_launch::ElementType;
use warpsmith_machine::Texels;

use crate::scalar::format::{Format, Rounding};
use crate::scalar::{ones, signed};

fn width(ty: ElementType) -> u32 {
    8 * ty.size() as u32
}

/// The least and the greatest number of an integer type.
fn range(ty: ElementType) -> (i128, i128) {
    let count = 1i128 << width(ty);
    if ty.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

pub(crate) fn holds_floats(texels: &Texels) -> bool {
    texels.image.normalized_values || texels.ty.is_float()
}

/// What a fetch gives for `element`.
pub(crate) fn promote(texels: &Texels, element: u64) -> u64 {
    let ty = texels.ty;
    let number = if ty.is_signed() { signed(element, width(ty)) } else { element.cast_signed() };
    let single = |value: f64| Format::Single.narrow(value, Rounding::NearestEven);
    if ty == ElementType::F16 {
        single(Format::Half.widen(element))
    } else if texels.image.normalized_values {
        let greatest = range(ty).1 as i64;
        single(number.max(-greatest) as f64 / greatest as f64)
    } else {
        number.cast_unsigned() & ones(32)
    }
}

/// The element that a formatted store makes of `bits`, by the rules of OpenCL: it rounds to the nearest, and saturates.
pub(crate) fn demote(texels: &Texels, bits: u64) -> u64 {
    let ty = texels.ty;
    let (least, greatest) = range(ty);
    let number = match ty {
        ElementType::F32 => return bits,
        ElementType::F16 => return Format::Half.narrow(Format::Single.widen(bits), Rounding::NearestEven),
        _ if texels.image.normalized_values => {
            ((Format::Single.widen(bits) * greatest as f64).round_ties_even() as i128).max(-greatest)
        }
        _ if ty.is_signed() => signed(bits, 32).into(),
        _ => bits.into(),
    };
    number.clamp(least, greatest) as u64 & ones(width(ty))
}
