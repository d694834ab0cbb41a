//! The types of the elements of a matrix.

use crate::code::Kind;
use crate::scalar::format::{Format, TENSOR_FLOAT_IGNORES};
use crate::scalar::narrow::Narrow;
use crate::scalar::signed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    Signed(u32),
    Unsigned(u32),
    Float(Format),
    /// A `float` whose low bits are not read.
    TensorFloat,
    Narrow(Narrow),
}

impl Element {
    /// By its word in the name of an intrinsic.
    pub(crate) fn named(word: &str) -> Option<Self> {
        Some(match word {
            "f16" => Self::Float(Format::Half),
            "bf16" => Self::Float(Format::BFloat),
            "f32" => Self::Float(Format::Single),
            "f64" => Self::Float(Format::Double),
            "tf32" => Self::TensorFloat,
            "s32" => Self::Signed(32),
            "s8" => Self::Signed(8),
            "u8" => Self::Unsigned(8),
            "s4" => Self::Signed(4),
            "u4" => Self::Unsigned(4),
            "b1" => Self::Unsigned(1),
            _ => Self::Narrow(Narrow::named(word)?),
        })
    }

    /// Of an accumulator whose registers have this type.
    pub(crate) fn of_sums(kind: Kind) -> Self {
        kind.format().map_or(Self::Signed(32), Self::Float)
    }

    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Signed(width) | Self::Unsigned(width) => width,
            Self::Float(format) => format.width(),
            Self::TensorFloat => 32,
            Self::Narrow(format) => format.width(),
        }
    }

    /// The bit at which it starts in a `slot` of so many. In a byte of its own, an `e2m1` lies in the middle.
    pub(crate) fn start_in(self, slot: u32) -> u32 {
        if self == Self::Narrow(Narrow::E2m1) && slot == 8 { 2 } else { 0 }
    }

    /// The format in which an interval of it is known, if there is one.
    pub(crate) fn format(self) -> Option<Format> {
        match self {
            Self::Float(format) => Some(format),
            Self::TensorFloat => Some(Format::Single),
            _ => None,
        }
    }

    /// A `double` holds each value exactly.
    pub(crate) fn widen(self, bits: u64) -> f64 {
        match self {
            Self::Signed(width) => signed(bits, width) as f64,
            Self::Unsigned(_) => bits as f64,
            Self::Float(format) => format.widen(bits),
            Self::TensorFloat => Format::Single.widen(bits & !TENSOR_FLOAT_IGNORES),
            Self::Narrow(format) => format.widen(bits),
        }
    }
}
