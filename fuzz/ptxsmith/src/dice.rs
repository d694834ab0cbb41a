//! Random choices, and numbers at which compilers go wrong.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// As bits: 1, -1, 0.5, 2, the least normal, infinity and two NaNs.
const FLOATS: [u64; 8] =
    [0x3f80_0000, 0xbf80_0000, 0x3f00_0000, 0x4000_0000, 0x0080_0000, 0x7f80_0000, 0x7fc0_0000, 0x7fed_cba9];

pub(crate) struct Dice(Pcg64Mcg);

/// The lowest `bits` bits, of which there is at least one.
pub(crate) fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Dice(Pcg64Mcg::seed_from_u64(seed))
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub(crate) fn below(&mut self, limit: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(limit)) >> 64) as u64
    }

    /// Both ends are included.
    pub(crate) fn between(&mut self, low: u64, high: u64) -> u64 {
        low + self.below(high - low + 1)
    }

    pub(crate) fn percent(&mut self, chance: u64) -> bool {
        self.below(100) < chance
    }

    pub(crate) fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u64) as usize]
    }

    /// An option, by the weight before it. There must be one.
    pub(crate) fn weighted<T: Copy>(&mut self, options: &[(u64, T)]) -> T {
        options.choose_weighted(&mut self.0, |option| option.0).unwrap_or(&options[0]).1
    }

    /// A number of `bits` bits, which is mostly small, or near a power of two or the limit of some type.
    pub(crate) fn number(&mut self, bits: u32) -> u64 {
        let power = 1u64 << self.below(bits.into());
        let sign = 1u64 << (self.pick(&[8, 16, bits, bits]) - 1);
        let number = match self.below(20) {
            0..2 => 0,
            2..4 => 1,
            4..6 => u64::MAX,
            6..10 => self.below(40),
            10 => self.below(40).wrapping_neg(),
            11 => power,
            12 => power - 1,
            13 => power.wrapping_neg(),
            14 => sign,
            15 => self.pick(&[sign - 1, sign + 1, sign | (sign - 1)]),
            16 if bits == 32 => self.pick(&FLOATS),
            16 | 17 => self.bits() >> self.below(64),
            _ => self.bits(),
        };
        number & mask(bits)
    }

    /// A float that is no NaN.
    pub(crate) fn real(&mut self) -> f64 {
        let size = match self.below(4) {
            0 => self.pick(&[0.0, 1.0, 0.5, 2.0, 255.0, 65536.0, 2_147_483_648.0]),
            1 => self.below(40) as f64,
            _ => self.below(1 << 16) as f64 / 256.0,
        };
        if self.percent(30) { -size } else { size }
    }
}
