//! Operands: all pairs of boundary values, and then random ones of every size.

use num_bigint::BigUint;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::Ty;

const BOUNDARIES: usize = 12;
pub(super) const THREADS: usize = 256;

fn bit(position: u32) -> BigUint {
    BigUint::from(1u8) << position
}

fn ones(count: u32) -> BigUint {
    bit(count) - 1u8
}

fn random_bits(random: &mut Pcg32, count: u32) -> BigUint {
    BigUint::new((0..count.div_ceil(32)).map(|_| random.random()).collect()) & ones(count)
}

fn integer(bits: u32, boundary: Option<usize>, random: &mut Pcg32) -> BigUint {
    let value = match boundary {
        Some(small @ 0..3) => small.into(),
        Some(3) => ones(bits),
        Some(4) => ones(bits) - 1u8,
        Some(5) => bit(bits - 1),
        Some(6) => ones(bits - 1),
        Some(7) => bit(bits - 1) + 1u8,
        Some(8) => bit(bits / 2),
        Some(9) => ones(bits / 2),
        Some(10) => (bits - 1).into(),
        // Just above a tie, where rounding twice on the way to `bfloat` would show.
        Some(_) => (bit(bits + 8) + bit(bits)) >> 10 | bit(0),
        None => {
            let count = random.random_range(0..=bits);
            random_bits(random, count) ^ if random.random() { ones(bits) } else { BigUint::ZERO }
        }
    };
    value & ones(bits)
}

fn float(bits: u32, fraction: u32, boundary: Option<usize>, random: &mut Pcg32) -> BigUint {
    let bias = (1i32 << (bits - fraction - 2)) - 1;
    let power = |exponent: i32| BigUint::from((bias + exponent).clamp(0, 2 * bias + 1).cast_unsigned()) << fraction;
    let magnitude = match boundary {
        Some(small @ 0..2) => small.into(),
        Some(2) => ones(fraction),
        Some(3) => bit(fraction),
        Some(4) => power(-1) - 1u8,
        Some(5) => power(-1),
        Some(6) => power(0),
        Some(7) => power(0) + bit(fraction - 1),
        Some(8) => power(1) + bit(fraction - 2),
        Some(9) => power(bias + 1) - 1u8,
        Some(10) => power(bias + 1),
        Some(_) => power(bias + 1) + bit(fraction - 1) + 5u8,
        None => {
            let (reach, kept) = ([2, 9, 140][random.random_range(0..3)].min(bias), random.random_range(0..=fraction));
            power(random.random_range(-reach..=reach))
                | random_bits(random, kept) << (fraction - kept)
                | random_bits(random, 1)
        }
    };
    magnitude | random_bits(random, 1) << (bits - 1)
}

/// The buffers of `%a`, `%b` and `%c`.
pub(super) fn operand_bytes(ty: Ty) -> [Vec<u8>; 3] {
    let (mut random, bits) = (Pcg32::seed_from_u64(ty.bits().into()), ty.element_bits());
    let fraction = [("half", 10), ("bfloat", 7), ("float", 23), ("double", 52), ("fp128", 112)]
        .into_iter()
        .find(|&(name, _)| name == ty.element);
    [0, 1, 2].map(|operand| {
        let mut value = |case: usize| {
            let boundary = [case % BOUNDARIES, case / BOUNDARIES, case * 5 % (2 * BOUNDARIES - 1)][operand];
            let boundary = Some(boundary).filter(|&boundary| case < BOUNDARIES * BOUNDARIES && boundary < BOUNDARIES);
            match fraction {
                Some((_, fraction)) => float(bits, fraction, boundary, &mut random),
                None => integer(bits, boundary, &mut random),
            }
        };
        let of_thread = |thread: usize| {
            let lanes =
                (0..ty.lanes.unwrap_or(1)).map(|lane| value((thread + 37 * lane as usize) % THREADS) << (lane * bits));
            let mut bytes = lanes.sum::<BigUint>().to_bytes_le();
            bytes.resize(ty.stride(), 0);
            bytes
        };
        (0..THREADS).flat_map(of_thread).collect()
    })
}
