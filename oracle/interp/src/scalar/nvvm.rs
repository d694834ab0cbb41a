//! The NVVM intrinsics that are functions of a few words, with no counterpart among LLVM's own operations.

use super::format::{Fields, Format, Rounding};
use super::{ones, signed};

/// A function of at most three words, of which nothing is known but its results.
pub(crate) type Opaque = fn([u64; 3]) -> u64;

/// The function of 32-bit integers that `llvm.nvvm.NAME` is.
pub(crate) fn word_function(name: &str) -> Option<Opaque> {
    Some(match name {
        "mul24.i" => |[a, b, _]| (signed(a, 24) * signed(b, 24)).cast_unsigned(),
        "mul24.ui" => |[a, b, _]| (a & ones(24)) * (b & ones(24)),
        "prmt" => |[a, b, selectors]| permute(a, b, selectors),
        "prmt.f4e" => |[a, b, mode]| permute(a, b, [0x3210, 0x4321, 0x5432, 0x6543][mode as usize & 3]),
        "prmt.b4e" => |[a, b, mode]| permute(a, b, [0x5670, 0x6701, 0x7012, 0x0123][mode as usize & 3]),
        "prmt.rc8" => |[a, mode, _]| permute(a, 0, 0x1111 * (mode & 3)),
        "prmt.ecl" => |[a, mode, _]| permute(a, 0, [0x3210, 0x3211, 0x3222, 0x3333][mode as usize & 3]),
        "prmt.ecr" => |[a, mode, _]| permute(a, 0, [0x0000, 0x1110, 0x2210, 0x3210][mode as usize & 3]),
        "prmt.rc16" => |[a, mode, _]| permute(a, 0, [0x1010, 0x3232][mode as usize & 1]),
        "fshl.clamp" | "fshl.clamp.i32" => |[high, low, by]| (high << 32 | low) << by.min(32) >> 32,
        "fshr.clamp" | "fshr.clamp.i32" => |[high, low, by]| (high << 32 | low) >> by.min(32),
        "bmsk.clamp" => |[at, count, _]| ones(count.min(32) as u32) << at.min(32),
        "bmsk.wrap" => |[at, count, _]| ones(count as u32 & 31) << (at & 31),
        "zext.clamp" => |[a, count, _]| a & ones(count.min(32) as u32),
        "zext.wrap" => |[a, count, _]| a & ones(count as u32 & 31),
        "sext.clamp" => |[a, count, _]| sign_extend(a, count.min(32)),
        "sext.wrap" => |[a, count, _]| sign_extend(a, count & 31),
        "flo.u.i32" => |[a, as_shift, _]| leading_one(a, 32, as_shift),
        "flo.u.i64" => |[a, as_shift, _]| leading_one(a, 64, as_shift),
        "flo.s.i32" => |[a, as_shift, _]| leading_one(without_sign(a, 32), 32, as_shift),
        "flo.s.i64" => |[a, as_shift, _]| leading_one(without_sign(a, 64), 64, as_shift),
        "fns" => |[mask, base, offset]| nth_set_bit(mask, base & 31, signed(offset, 32)),
        "idp4a.s.s" => dot::<8, true, true>,
        "idp4a.s.u" => dot::<8, true, false>,
        "idp4a.u.s" => dot::<8, false, true>,
        "idp4a.u.u" => dot::<8, false, false>,
        // The decoder has already moved the chosen half of the second operand down.
        "idp2a.s.s" => dot::<16, true, true>,
        "idp2a.s.u" => dot::<16, true, false>,
        "idp2a.u.s" => dot::<16, false, true>,
        "idp2a.u.u" => dot::<16, false, false>,
        _ => return None,
    })
}

fn permute(low: u64, high: u64, selectors: u64) -> u64 {
    (0..4).fold(0, |result, position| {
        let selector = selectors >> (4 * position);
        let byte = (high << 32 | low) >> (8 * (selector & 7)) & 0xff;
        result | if selector & 8 == 0 { byte } else { (byte >> 7) * 0xff } << (8 * position)
    })
}

fn sign_extend(bits: u64, width: u64) -> u64 {
    if width == 0 { 0 } else { signed(bits, width as u32).cast_unsigned() }
}

fn without_sign(bits: u64, width: u32) -> u64 {
    if signed(bits, width) < 0 { !bits & ones(width) } else { bits }
}

fn leading_one(bits: u64, width: u32, as_shift: u64) -> u64 {
    bits.checked_ilog2().map_or(u64::MAX, |at| if as_shift == 0 { at } else { width - 1 - at }.into())
}

fn nth_set_bit(mask: u64, base: u64, offset: i64) -> u64 {
    let set = |bit: &u64| mask >> bit & 1 == 1;
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        0 => Some(base).filter(set),
        1.. => (base..32).filter(set).nth(skipped),
        _ => (0..=base).rev().filter(set).nth(skipped),
    };
    found.unwrap_or(u64::MAX)
}

/// Adds the products of the `WIDTH`-bit fields of `a` with the bytes of `b`.
fn dot<const WIDTH: u32, const A_SIGNED: bool, const B_SIGNED: bool>([a, b, sum]: [u64; 3]) -> u64 {
    let field = |bits: u64, width, is_signed| if is_signed { signed(bits, width) } else { (bits & ones(width)) as i64 };
    let products =
        (0..32 / WIDTH).map(|at| field(a >> (at * WIDTH), WIDTH, A_SIGNED) * field(b >> (at * 8), 8, B_SIGNED));
    sum.wrapping_add_signed(products.sum())
}

/// A `float` rounded to TensorFloat's ten bits of fraction, in the layout of a `float`. The second operand is a
/// [`Rounding`] by its position, and the third is set where the result must be finite.
pub(crate) fn to_tf32([bits, rounding, finite]: [u64; 3]) -> u64 {
    let single = Format::Single;
    let rounding = Rounding::numbered(rounding);
    let rounded = match bits {
        _ if single.is_nan(bits) => return single.nan(),
        _ if single.is_finite(bits) => {
            Fields { exponent: 8, fraction: 10 }.round(single.fields().decode(bits), rounding)
        }
        _ => bits >> 13,
    };
    (rounded - u64::from(finite != 0 && !single.is_finite(rounded << 13))) << 13
}
