//! The bytes of a tensor map. CUDA keeps its layout secret, so this one is made up. Launch files that were written out
//! hold it, so it must not change.

use std::ops::Range;

use crate::{Arg, Element, Launch, Value};

/// What `tensormap.replace` can set (PTX ISA 9.7.9.28), with the numbers that it uses. Axis 0 is the innermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapField {
    Address,
    /// One less than the number of axes.
    Rank,
    /// In bytes, of the axis after this one.
    Stride(u8),
    Size(u8),
    BoxSize(u8),
    ElementStride(u8),
    ElementType,
    Interleave,
    Swizzle,
    SwizzleAtomicity,
    Fill,
}

impl MapField {
    /// Where it lies in a map. `None` for an axis that no map has.
    pub fn bytes(self) -> Option<Range<usize>> {
        let of_axis = |first: usize, size: usize, axis: u8, axes: u8| {
            (axis < axes).then_some((first + size * usize::from(axis), size))
        };
        let (start, size) = match self {
            Self::Address => (0, 8),
            Self::Stride(axis) => of_axis(8, 8, axis, TensorMap::AXES - 1)?,
            Self::Size(axis) => of_axis(40, 4, axis, TensorMap::AXES)?,
            Self::BoxSize(axis) => of_axis(60, 4, axis, TensorMap::AXES)?,
            Self::ElementStride(axis) => of_axis(80, 4, axis, TensorMap::AXES)?,
            Self::Rank => (100, 4),
            Self::ElementType => (104, 4),
            Self::Interleave => (108, 4),
            Self::Swizzle => (112, 4),
            Self::SwizzleAtomicity => (116, 4),
            Self::Fill => (120, 4),
        };
        Some(start..start + size)
    }
}

/// Describes a tensor in global memory, and the box that one copy moves.
#[derive(Clone, Copy, Debug)]
pub struct TensorMap(pub [u8; Self::SIZE]);

impl TensorMap {
    pub const SIZE: usize = 128;
    /// The most that a tensor has.
    pub const AXES: u8 = 5;
    /// The last bytes of a map that a launch file describes.
    pub(crate) const MARK: [u8; 4] = *b"tmap";
    /// The same, for `im2col`. The first two sizes of such a map's box count channels and pixels, and in place of the
    /// others it has its [corners](Self::corners).
    pub(crate) const IM2COL_MARK: [u8; 4] = *b"imap";

    pub fn is_im2col(&self) -> bool {
        self.0.ends_with(&Self::IM2COL_MARK)
    }

    /// For `im2col`, the lower and the upper corner of the bounding box along `axis` 1, 2 or 3.
    pub fn corners(&self, axis: u8) -> [i16; 2] {
        let both = self.get(MapField::BoxSize(axis + 1));
        [both as i16, (both >> 16) as i16]
    }

    pub(crate) fn set_corners(&mut self, axis: u8, corners: [i16; 2]) {
        let [lower, upper] = corners.map(|corner| u64::from(corner.cast_unsigned()));
        self.set(MapField::BoxSize(axis + 1), upper << 16 | lower);
    }

    pub fn get(&self, field: MapField) -> u64 {
        self.0[field.bytes().unwrap_or(0..0)].iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    /// Keeps the low bytes of `value` that the field has room for.
    pub fn set(&mut self, field: MapField, value: u64) {
        let bytes = &mut self.0[field.bytes().unwrap_or(0..0)];
        bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
    }
}

impl Value {
    /// Whether it is a tensor map in this layout.
    pub fn is_tensor_map(&self) -> bool {
        let marks = [TensorMap::MARK, TensorMap::IM2COL_MARK];
        let is_marked = |last: &Element| matches!(last, Element::Bits(word) if marks.iter().any(|mark| word.to_le_bytes().ends_with(mark)));
        self.elements.len() == TensorMap::SIZE / 8 && self.elements.last().is_some_and(is_marked)
    }
}

impl Launch {
    /// Whether an argument is a tensor map in this layout, which no card reads.
    pub fn has_tensor_map(&self) -> bool {
        self.args.iter().any(|arg| matches!(arg, Arg::Value(value) if value.is_tensor_map()))
    }
}
