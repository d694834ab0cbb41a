//! Values at which lowerings tend to break: limits, single bits, masks, and ties of every rounding.

use warpsmith_ir::FloatKind;

use super::float::{bias, encode, fraction_bits, infinity, quiet_bit};
use super::int::{mask, sign_bit, signed, wrap};
use super::{Scalar, Ty};
use crate::choices::Draw;

/// The significant bits of each float format.
const PRECISIONS: [u32; 4] = [8, 11, 24, 53];

pub(crate) fn number(draw: &mut Draw, ty: Ty) -> u128 {
    match ty.scalar {
        Scalar::Int(bits) => int(draw, bits.min(128)),
        Scalar::Float(FloatKind::Fp128) => draw.bits(),
        Scalar::Float(kind) => float(draw, kind),
    }
}

/// A bit position below `bits`, often at the edge of the number or of one of its parts.
pub(crate) fn position(draw: &mut Draw, bits: u32) -> u32 {
    match draw.below(8) {
        0 | 1 => bits - 1,
        2 => draw.pick(&[0, 1, 1, bits / 2, bits.saturating_sub(2)]) % bits,
        3 | 4 => (draw.pick(&[8, 8, 16, 16, 24, 32, 32, 64]) - draw.pick(&[0, 0, 0, 1])) % bits,
        _ => draw.between(0, bits - 1),
    }
}

pub(crate) fn int(draw: &mut Draw, bits: u32) -> u128 {
    let value = match draw.below(16) {
        0 => draw.pick(&[0, 1, u128::MAX]),
        1 => nudge(draw, sign_bit(bits)),
        2 | 3 => (draw.below(24) as u128).wrapping_sub(8),
        4 => {
            let power = 1 << position(draw, bits);
            nudge(draw, power)
        }
        5 => u128::MAX << position(draw, bits),
        6 => mask(position(draw, bits) + 1) << position(draw, bits),
        7 => {
            let width = draw.between(1, bits);
            let magnitude = tie(draw, width);
            if draw.coin() { magnitude.wrapping_neg() } else { magnitude }
        }
        8 => draw.bits() & mask(draw.between(1, bits)),
        9 => signed(draw.between(1, bits), draw.bits()).cast_unsigned(),
        10 => u128::from_le_bytes(draw.bits().to_le_bytes().map(|byte| [0, 0xff, 0x80, 0x7f][usize::from(byte & 3)])),
        _ => draw.bits(),
    };
    value & mask(bits)
}

fn nudge(draw: &mut Draw, value: u128) -> u128 {
    value.wrapping_add_signed(draw.pick(&[-1, 0, 1]))
}

/// A number of exactly `width` bits that is at or beside a tie when it is rounded to some float format.
fn tie(draw: &mut Draw, width: u32) -> u128 {
    let value = draw.bits() & mask(width) | sign_bit(width);
    let Some(precision) = draw.pick_where(&PRECISIONS, |&precision| precision < width) else { return value };
    let dropped = width - precision;
    nudge(draw, value & !mask(dropped) | sign_bit(dropped))
}

pub(crate) fn float(draw: &mut Draw, kind: FloatKind) -> u128 {
    let (fraction, infinite) = (fraction_bits(kind), infinity(kind));
    let scaled = |exponent: i32, bits: u128| {
        ((exponent + bias(kind)).clamp(0, 2 * bias(kind)) as u128) << fraction | bits & mask(fraction)
    };
    let magnitude = match draw.below(20) {
        0 => 0,
        1 => draw.pick(&[infinite, infinite, infinite - 1, 1 << fraction]),
        2 if draw.coin() => infinite | quiet_bit(kind),
        2 => infinite | (draw.bits() & mask(fraction)).max(1),
        3 | 4 => int(draw, fraction + 1),
        5 | 6 => encode(kind, draw.below(12) as f64 / 2.0),
        7 => {
            let half_way = encode(kind, draw.below(4) as f64 + 0.5);
            nudge(draw, half_way)
        }
        8 | 9 => {
            let power = scaled(draw.pick(&[0, 0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64]), 0);
            nudge(draw, power)
        }
        10 | 11 => scaled(draw.between(0, 12).cast_signed() - 4, tie(draw, fraction + 1)),
        // Where a narrower format runs out, at either end.
        12 => scaled(draw.pick(&[-150, -149, -133, -127, -126, -25, -24, -15, -14, 15, 127]), int(draw, fraction)),
        13 => draw.bits(),
        14 | 15 => scaled(draw.between(0, 66).cast_signed(), draw.bits()),
        _ => scaled(draw.between(0, 12).cast_signed() - 4, draw.bits()),
    };
    magnitude & mask(kind.bits() - 1) | if draw.percent(40) { sign_bit(kind.bits()) } else { 0 }
}

/// A value that a compare with `other` must look at closely.
pub(crate) fn near(draw: &mut Draw, ty: Ty, other: u128) -> u128 {
    let bits = ty.bits();
    let value = match draw.below(10) {
        0 | 1 => other,
        2 | 3 => nudge(draw, other),
        4 => other ^ sign_bit(bits),
        5 => other ^ 1 << position(draw, bits),
        6 if let Some(kind) = ty.float_kind()
            && draw.coin() =>
        {
            infinity(kind) | quiet_bit(kind)
        }
        _ => number(draw, ty),
    };
    value & mask(bits)
}

/// A value that `allowed` accepts. A first draw that it refuses often leads to the last value before the refusals start.
pub(crate) fn satisfying(draw: &mut Draw, ty: Ty, allowed: impl Fn(u128) -> bool) -> Option<u128> {
    let bits = ty.bits();
    let mut refused = 0;
    for _ in 0..3 {
        refused = number(draw, ty);
        if allowed(refused) {
            return Some(refused);
        }
        if draw.percent(30) {
            break;
        }
    }
    let negative = if ty.is_float() { sign_bit(bits) } else { mask(bits) };
    let starts = if refused & sign_bit(bits) == 0 { [0, 1, negative] } else { [negative, 0, 1] };
    let mut accepted = starts.into_iter().find(|&start| allowed(start))?;
    if draw.percent(40) {
        let count = draw.between(1, bits);
        let shrunk = [refused & mask(count), wrap(bits, signed(count, refused)), refused & !mask(count)];
        if let Some(found) = shrunk.into_iter().find(|&value| allowed(value)) {
            return Some(found);
        }
    }
    while accepted.abs_diff(refused) > 1 {
        let middle = accepted.midpoint(refused);
        *(if allowed(middle) { &mut accepted } else { &mut refused }) = middle;
    }
    Some(accepted)
}
