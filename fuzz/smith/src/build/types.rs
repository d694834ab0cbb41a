//! Draws types, from those that the case's features allow.

use warpsmith_ir::FloatKind;

use super::Smith;
use crate::Feature;
use crate::number::Ty;

/// No vector is longer than this many bits, which keeps cases small.
const MOST_VECTOR_BITS: u32 = 512;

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
        let kinds = [
            (5, FloatKind::Float),
            (3, FloatKind::Double),
            (self.weight(Feature::Half, 7), FloatKind::Half),
            (self.weight(Feature::BFloat, 7), FloatKind::BFloat),
        ];
        Ty::float(self.draw.weighted(&kinds))
    }

    pub(crate) fn any_scalar(&mut self) -> Ty {
        let likes_floats = [Feature::Floats, Feature::Half, Feature::BFloat].into_iter().any(|it| self.has(it));
        if self.draw.percent(if likes_floats { 40 } else { 15 }) { self.float_scalar() } else { self.int_scalar() }
    }

    /// A vector of `element`, often one that just fills a register.
    pub(crate) fn vector_of(&mut self, element: Ty) -> Ty {
        let packed = (32 / element.bits()).clamp(2, 4);
        let lengths = [(6, packed), (3, 2), (5, 4), (3, 3), (2, 8), (1, 1), (1, 16), (1, self.draw.between(5, 7))];
        element.vector(self.draw.weighted(&lengths).min(MOST_VECTOR_BITS / element.bits()))
    }

    /// `element`, or at times a vector of it.
    pub(crate) fn shaped(&mut self, element: Ty) -> Ty {
        if self.has(Feature::Vectors) && self.draw.percent(50) { self.vector_of(element) } else { element }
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
