//! The choice that `spcompress` makes in each group (ISA 9.4, 9.7.10.30).

use super::{Format, Int, low_bits};

/// Of four elements of so many bits, in the first two sources, by the descriptor in the third. The result has the lower
/// index in its low byte, and the higher one in the next. Of equal elements, the earlier is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BestTwo(pub(crate) u8);

impl BestTwo {
    /// By the number that a descriptor gives them. `None` is an integer, which is signed if its number is odd.
    fn formats(self) -> &'static [Option<Format>] {
        use Format::{Bf16, E2m3, E3m2, E4m3, E5m2, F16};
        if self.0 == 16 {
            &[Some(F16), Some(Bf16)]
        } else {
            &[None, None, Some(E5m2), Some(E4m3), Some(E3m2), Some(E2m3)]
        }
    }

    /// The least number that is no descriptor for such elements.
    pub(crate) fn descriptor_limit(self) -> u64 {
        (self.formats().len() as u64) << 2
    }

    /// The greater, the sooner `element` is kept.
    fn merit(self, element: u64, descriptor: u32) -> i64 {
        let ty = descriptor as usize >> 2;
        let value = match self.formats().get(ty).copied().flatten() {
            Some(format) => format.read(element, false),
            None => Int { bits: self.0, signed: ty % 2 == 1 }.value(element) as f64,
        };
        let magnitude = value.abs().to_bits().cast_signed();
        let rank = if value.is_sign_negative() && descriptor & 1 == 0 { !magnitude } else { magnitude };
        match () {
            _ if value.is_nan() => i64::MAX,
            _ if descriptor & 2 == 0 => rank,
            _ => -rank,
        }
    }

    pub(super) fn eval(self, [low, high, descriptor, _]: [u64; 4]) -> u64 {
        let group = high << 32 | low & low_bits(32);
        let merits = [0, 1, 2, 3].map(|index| self.merit(group >> (index * self.0), descriptor as u32));
        let beats = |other: usize, index: usize| (merits[other], index) > (merits[index], other);
        let kept = (0..4).filter(|&index| (0..4).filter(|&other| beats(other, index)).count() < 2);
        kept.rev().fold(0, |indices, index| indices << 8 | index as u64)
    }
}
