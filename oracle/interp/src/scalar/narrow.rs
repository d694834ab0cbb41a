//! The floats of 8 bits and fewer, which IR has no types for (PTX ISA 5.2.3), and conversions to them (ISA 9.7.9.21).

use super::format::{Fields, Format, Rounding};
use super::ones;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Narrow {
    E4m3,
    E5m2,
    E3m2,
    E2m3,
    E2m1,
    Ue4m3,
    /// A power of two.
    Ue8m0,
    Ue5m3,
}

/// In the order of the variants.
const NAMES: [(&str, Narrow); 8] = [
    ("e4m3", Narrow::E4m3),
    ("e5m2", Narrow::E5m2),
    ("e3m2", Narrow::E3m2),
    ("e2m3", Narrow::E2m3),
    ("e2m1", Narrow::E2m1),
    ("ue4m3", Narrow::Ue4m3),
    ("ue8m0", Narrow::Ue8m0),
    ("ue5m3", Narrow::Ue5m3),
];

impl Narrow {
    pub(crate) fn named(word: &str) -> Option<Self> {
        NAMES.iter().find(|(name, _)| *name == word).map(|&(_, format)| format)
    }

    fn numbered(number: u64) -> Self {
        NAMES[number as usize % NAMES.len()].1
    }

    /// Its fields, and the bits of its largest number.
    fn layout(self) -> (Fields, u64) {
        let (exponent, fraction, largest) = match self {
            Self::E4m3 | Self::Ue4m3 => (4, 3, 0x7e),
            Self::E5m2 => (5, 2, 0x7b),
            Self::E3m2 => (3, 2, 0x1f),
            Self::E2m3 => (2, 3, 0x1f),
            Self::E2m1 => (2, 1, 0x7),
            Self::Ue8m0 => (8, 0, 0xfe),
            Self::Ue5m3 => (5, 3, 0xfe),
        };
        (Fields { exponent, fraction }, largest)
    }

    fn magnitude_width(self) -> u32 {
        let (fields, _) = self.layout();
        fields.exponent + fields.fraction
    }

    pub(crate) fn width(self) -> u32 {
        self.magnitude_width() + u32::from(!matches!(self, Self::Ue4m3 | Self::Ue8m0 | Self::Ue5m3))
    }

    /// The bits of its largest number as a `float`.
    pub(crate) fn largest_single(self) -> u64 {
        to_single([self.layout().1, self as u64, 0])
    }

    pub(crate) fn widen(self, bits: u64) -> f64 {
        let (fields, largest) = self.layout();
        let bits = bits & ones(self.width());
        match self {
            Self::E5m2 => Format::Half.widen(bits << 8),
            _ if bits & ones(self.magnitude_width()) > largest => f64::NAN,
            // It has no subnormals, and no zero.
            Self::Ue8m0 => libm::scalbn(1.0, bits as i32 - 127),
            _ => fields.decode(bits).to_f64(),
        }
    }
}

/// A `float` in a [`Narrow`] format, saturated to the finite values. That and the [`Rounding`] go by position.
pub(crate) fn from_single([bits, format, rounding]: [u64; 3]) -> u64 {
    let format = Narrow::numbered(format);
    // That is a NaN in the formats that have one, and else the largest number.
    if Format::Single.is_nan(bits) {
        return ones(format.magnitude_width());
    }
    let (fields, largest) = format.layout();
    let real = Format::Single.fields().decode(bits);
    let magnitude = fields.round_magnitude(real, Rounding::numbered(rounding)).min(largest.into());
    (magnitude as u64 | u64::from(real.negative) << format.magnitude_width()) & ones(format.width())
}

/// The magnitude of a `float` as a `ue8m0`. The other operands say whether it is rounded up, and whether it saturates.
pub(crate) fn scale_from_single([bits, rounds_up, is_finite]: [u64; 3]) -> u64 {
    let single = Format::Single;
    if single.is_nan(bits) {
        return 0xff;
    }
    let below = single.magnitude(bits) >> single.fields().fraction;
    let is_beyond = single.widen(bits).abs() > Narrow::Ue8m0.widen(below);
    (below + u64::from(rounds_up != 0 && is_beyond)).min(0xff - is_finite)
}

/// A value of the [`Narrow`] format at this position, as a `float`.
pub(crate) fn to_single([bits, format, _]: [u64; 3]) -> u64 {
    Format::Single.narrow(Narrow::numbered(format).widen(bits), Rounding::NearestEven)
}

/// A number of `s2f6` is a signed byte, in units of one in so many (ISA 5.2.4).
const FIXED_ONE: f64 = 64.0;

/// A `float` that is divided by a `ue8m0`, as an `s2f6`. The last operand is how many units it may lie below zero.
pub(crate) fn fixed_from_single([bits, factor, depth]: [u64; 3]) -> u64 {
    let units = (Format::Single.widen(bits) / Narrow::Ue8m0.widen(factor) * FIXED_ONE).round_ties_even();
    // A NaN becomes the largest number.
    (units.min(i8::MAX.into()).max(-(depth as f64)) as i8).cast_unsigned().into()
}

pub(crate) fn fixed_to_single([bits, ..]: [u64; 3]) -> u64 {
    Format::Single.narrow(f64::from(bits as i8) / FIXED_ONE, Rounding::NearestEven)
}
