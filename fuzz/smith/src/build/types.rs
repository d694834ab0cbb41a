//! Draws types, from those that the case's features allow.

use super::Smith;
use crate::Feature;
use crate::number::Ty;

/// No vector is longer than this many bits, which keeps cases small.
const MOST_VECTOR_BITS: u32 = 512;
/// The most that one load or store moves.
pub(crate) const ACCESS_BITS: u32 = 128;

impl Smith<'_> {
    /// An integer of at most 128 bits.
    pub(crate) fn int_scalar(&mut self) -> Ty {
        let (odd, wide) = (self.weight(Feature::OddIntegers, 3), self.weight(Feature::WideIntegers, 1));
        let widths = [
            (8, 32..=32),
            (5, 64..=64),
            (3, 16..=16),
            (3, 8..=8),
            (self.weight(Feature::Booleans, 9), 1..=1),
            (odd, 2..=7),
            (odd, 2..=63),
            (odd / 2, 4..=4),
            (odd, 24..=24),
            (odd / 2, 48..=48),
            (wide * 7, 128..=128),
            (wide * 2, 65..=127),
            (wide, 96..=96),
        ];
        let range = self.draw.weighted(&widths.map(|(weight, range)| (weight, range.into_inner())));
        Ty::int(self.draw.between(range.0, range.1))
    }

    pub(crate) fn float_scalar(&mut self) -> Ty {
        let (half, bfloat) = (self.weight(Feature::Half, 7), self.weight(Feature::BFloat, 7));
        self.draw.weighted(&[(5, Ty::F32), (3, Ty::F64), (half, Ty::F16), (bfloat, Ty::BF16)])
    }

    pub(crate) fn any_scalar(&mut self) -> Ty {
        let likes_floats = [Feature::Floats, Feature::Half, Feature::BFloat].into_iter().any(|it| self.has(it));
        if self.draw.percent(if likes_floats { 40 } else { 15 }) { self.float_scalar() } else { self.int_scalar() }
    }

    /// A vector of `element`, often one that just fills a register or an access.
    pub(crate) fn vector_of(&mut self, element: Ty) -> Ty {
        let (packed, full) = ((32 / element.bits()).clamp(2, 4), (ACCESS_BITS / element.bits()).clamp(2, 16));
        let odd = self.draw.between(5, 7);
        let lengths = [(6, packed), (2, full), (3, 2), (4, 4), (3, 3), (1, 8), (1, 1), (1, 16), (1, odd)];
        element.vector(self.draw.weighted(&lengths).min(MOST_VECTOR_BITS / element.bits()))
    }

    /// `element`, or at times a vector of it.
    pub(crate) fn shaped(&mut self, element: Ty) -> Ty {
        if self.has(Feature::Vectors) && self.draw.percent(50) { self.vector_of(element) } else { element }
    }

    /// A 16-bit float, or more often than not a pair of them, which has instructions of its own.
    pub(crate) fn single_or_pair(&mut self, element: Ty) -> Ty {
        if self.has(Feature::Vectors) && self.draw.percent(70) { element.vector(2) } else { element }
    }

    /// A type that owes nothing to earlier steps.
    pub(crate) fn fresh_type(&mut self) -> Ty {
        let element = self.any_scalar();
        self.shaped(element)
    }

    /// Often the type of a value that nothing has used yet, so that steps form chains.
    fn chained(&mut self, wanted: fn(Ty) -> bool, fresh: fn(&mut Self) -> Ty) -> Ty {
        let mut waiting = self.frame.pool.iter().rev().take(4).filter(|entry| !entry.used).map(|entry| entry.val.ty);
        match waiting.find(|&ty| wanted(ty) && (ty.bits() > 1 || self.has(Feature::Booleans))) {
            Some(ty) if self.draw.percent(60) => ty,
            _ => {
                let element = fresh(self);
                self.shaped(element)
            }
        }
    }

    pub(crate) fn int_type(&mut self) -> Ty {
        self.chained(|ty| !ty.is_float(), Self::int_scalar)
    }

    pub(crate) fn float_type(&mut self) -> Ty {
        self.chained(Ty::is_float, Self::float_scalar)
    }

    pub(crate) fn any_type(&mut self) -> Ty {
        self.chained(|_| true, Self::any_scalar)
    }
}
