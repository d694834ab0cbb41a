//! Which two of four elements `spcompress` keeps (PTX ISA 9.4, 9.7.10.30).

use std::cmp::Ordering;

use super::format::Format;
use super::narrow::Narrow;
use super::{ones, signed};

/// How many descriptors there are for elements of `width` bits: four ways to choose, for each type.
pub(crate) fn descriptors(width: u32) -> u64 {
    4 * if width == 8 { 6 } else { 2 }
}

fn value(bits: u64, width: u32, ty: u64) -> f64 {
    match (width, ty) {
        (16, 0) => Format::Half.widen(bits),
        (16, _) => Format::BFloat.widen(bits),
        (_, 0) => bits as f64,
        (_, 1) => signed(bits, 8) as f64,
        (_, 2) => Narrow::E5m2.widen(bits),
        (_, 3) => Narrow::E4m3.widen(bits),
        (_, 4) => Narrow::E3m2.widen(bits),
        _ => Narrow::E2m3.widen(bits),
    }
}

/// Set in the result of [`choose`] where the second and the third element are as good as each other.
pub(crate) const TIE_BIT: u32 = 4;

/// The two indices, in two bits each and the lesser one first. The last operand is the width of an element.
pub(crate) fn choose([group, descriptor, width]: [u64; 3]) -> u64 {
    let width = width as u32;
    let by_magnitude = descriptor & 1 == 1;
    let wants_least = descriptor & 2 == 2;
    let element = |index: u32| value(group >> (index * width) & ones(width), width, descriptor >> 2);
    let better_first = |&first: &u32, &second: &u32| {
        let [a, b] = [first, second].map(element).map(|it| if by_magnitude { it.abs() } else { it });
        match () {
            () if a.is_nan() || b.is_nan() => b.is_nan().cmp(&a.is_nan()),
            () if wants_least => a.total_cmp(&b),
            () => b.total_cmp(&a),
        }
    };
    let mut order = [0, 1, 2, 3];
    order.sort_by(better_first);
    let is_tie = better_first(&order[1], &order[2]) == Ordering::Equal;
    (order[0].min(order[1]) | order[0].max(order[1]) << 2 | u32::from(is_tie) << TIE_BIT).into()
}
