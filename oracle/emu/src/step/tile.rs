//! From a tensor map and the coordinates of a copy to the bytes that it moves (ISA 5.5).
//!
//! In every mode a box is a list of rows, each of which is a stretch of the tensor's innermost axis.

use std::ops::{Range, RangeInclusive};

use warpsmith_launch::{MapField, TensorMap};

use super::swizzle::Swizzle;
use crate::alu::{Format, Int, OUT_OF_BOUNDS, Ty};
use crate::asynchronous::WideMode;
use crate::matrix::CHUNK;

const LARGEST_BOX: u64 = 256;
const MOST_PIXELS: u64 = 1024;
const LARGEST_ELEMENT_STRIDE: u64 = 8;
/// Of `im2col::w::128`, in pixels.
const QUARTER: usize = 32;

/// Why a map cannot be used.
pub(super) enum Unusable {
    Invalid(&'static str),
    NotModelled(&'static str),
}

/// Bytes of a box, packed as in the tensor, that are neighbours there too.
pub(super) struct Run {
    pub(super) within: Range<usize>,
    pub(super) address: u64,
}

/// The operands of a copy that say which rows it takes.
pub(super) enum Selection {
    Tile {
        corner: Vec<i64>,
    },
    /// `gather4` or `scatter4`
    Rows {
        column: i64,
        rows: Vec<i64>,
    },
    /// `im2col`, with an offset for each axis of the image, or with none.
    Pixels {
        start: Vec<i64>,
        offsets: Vec<i64>,
    },
    /// `im2col::w`, which walks along the first axis of the image alone.
    Line {
        start: Vec<i64>,
        mode: WideMode,
        halo: usize,
        offset: i64,
    },
}

/// How the rows of a box lie in shared memory. The sizes are in bytes.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub(super) swizzle: Swizzle,
    /// Whether the halves of each chunk change places in the odd lines of 128 bytes.
    pub(super) flips: bool,
    pub(super) row: usize,
    /// From one row to the next. A row has the whole width of its swizzle, and leaves the rest alone (CUDA programming
    /// guide, "The Swizzle Modes").
    pub(super) pitch: usize,
}

impl Placement {
    pub(super) const PLAIN: Self = Self { swizzle: Swizzle::NONE, flips: false, row: CHUNK, pitch: CHUNK };

    /// ISA 5.5.7.
    fn new(map: &TensorMap, row: usize) -> Result<Self, &'static str> {
        let atomicity = map.get(MapField::SwizzleAtomicity);
        let (swizzle, pitch) = match (map.get(MapField::Swizzle), atomicity) {
            (0, _) => return Ok(Self::PLAIN),
            (mode @ 1..=3, 0) => (Swizzle::of((CHUNK as u64) << mode), CHUNK << mode),
            (3, 1 | 2) => (Swizzle::with_atoms(32), 128),
            (3, 3) => (Swizzle::with_atoms(64), 128),
            (4, 0) => (Swizzle::of(32), 96),
            _ => return Err("an unknown swizzle"),
        };
        if row > pitch {
            return Err("a box that is wider than its swizzle");
        }
        Ok(Self { swizzle, flips: atomicity == 2, row, pitch })
    }

    pub(super) fn has_gaps(self) -> bool {
        self.row < self.pitch
    }

    /// The shared address of the byte at `offset` in a box that lies at `start`.
    pub(super) fn address(self, start: u64, offset: usize) -> u64 {
        let spread = if self.has_gaps() { offset / self.row * self.pitch + offset % self.row } else { offset };
        self.swizzle.apply(start + spread as u64)
    }
}

/// ISA table 33.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Elements {
    Whole(Ty),
    /// Of 32 bits. `format` is what a load rounds them to.
    Singles {
        format: Format,
        flushes: bool,
    },
    /// Two to a byte, in shared memory too.
    Nibbles,
    /// Of so many bits. Sixteen take a chunk of shared memory.
    Padded(usize),
}

impl Elements {
    fn of(number: u64) -> Option<Self> {
        let singles = |format, flushes| Self::Singles { format, flushes };
        Some(match number {
            0 => Self::Whole(Ty::Int(Int::unsigned(8))),
            1 => Self::Whole(Ty::Int(Int::unsigned(16))),
            2 => Self::Whole(Ty::U32),
            3 => Self::Whole(Ty::Int(Int::S32)),
            4 => Self::Whole(Ty::U64),
            5 => Self::Whole(Ty::Int(Int::S64)),
            6 => Self::Whole(Ty::Float(Format::F16)),
            7 | 8 => singles(Format::F32, number == 8),
            9 => Self::Whole(Ty::Float(Format::F64)),
            10 => Self::Whole(Ty::Float(Format::Bf16)),
            11 | 12 => singles(Format::Tf32, number == 12),
            13 => Self::Nibbles,
            14 => Self::Padded(4),
            15 => Self::Padded(6),
            _ => return None,
        })
    }

    /// Of one, in the tensor and in shared memory.
    fn bits(self) -> [u64; 2] {
        match self {
            Self::Whole(ty) => [ty.bits().into(); 2],
            Self::Singles { .. } => [32; 2],
            Self::Nibbles => [4; 2],
            Self::Padded(bits) => [bits as u64, 8],
        }
    }
}

pub(super) struct Tile {
    map: TensorMap,
    selection: Selection,
    pub(super) elements: Elements,
    pub(super) placement: Placement,
}

impl Tile {
    pub(super) fn new(map: TensorMap, selection: Selection) -> Result<Self, Unusable> {
        let Some(elements) = Elements::of(map.get(MapField::ElementType)) else {
            return Err(Unusable::Invalid("an unknown type of element"));
        };
        if map.get(MapField::Interleave) != 0 {
            return Err(Unusable::NotModelled("an interleaved layout"));
        }
        let row = map.get(MapField::BoxSize(0)) * elements.bits()[1] / 8;
        let placement = Placement::new(&map, row as usize).map_err(Unusable::Invalid)?;
        let tile = Self { map, selection, elements, placement };
        tile.check_box().map_err(Unusable::Invalid)?;
        Ok(tile)
    }

    fn check_box(&self) -> Result<(), &'static str> {
        let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
        let (axes, boxed_axes) = match &self.selection {
            Selection::Tile { corner } => (corner.len(), corner.len()),
            Selection::Rows { .. } => (2, 2),
            Selection::Pixels { start, .. } | Selection::Line { start, .. } => (start.len(), 1),
        };
        let is_im2col = matches!(self.selection, Selection::Pixels { .. } | Selection::Line { .. });
        require(self.map.is_im2col() == is_im2col, "another mode than the copy")?;
        require(self.map.get(MapField::Rank) + 1 == axes as u64, "another number of axes than the copy")?;
        let are_within = |field: fn(u8) -> MapField, axes: usize, most: u64| {
            (0..axes as u8).all(|axis| (1..=most).contains(&self.map.get(field(axis))))
        };
        let fits = are_within(MapField::BoxSize, boxed_axes, LARGEST_BOX)
            && are_within(MapField::ElementStride, axes, LARGEST_ELEMENT_STRIDE)
            && (!is_im2col || (1..=MOST_PIXELS).contains(&self.pixels()));
        require(fits, "a box or an element stride that is out of range")?;
        let [bits, shared_bits] = self.elements.bits();
        let strides = (1..axes as u8).map(|axis| self.map.get(MapField::Stride(axis - 1)));
        let is_aligned = strides.chain([self.map.get(MapField::Address)]).all(|it| it.is_multiple_of(CHUNK as u64))
            && (self.width() * shared_bits).is_multiple_of(8 * CHUNK as u64);
        require(is_aligned, "an address, a stride or a row of its box that is no multiple of 16 bytes")?;
        let ends = [self.column(), self.size(0)];
        require(ends.iter().all(|end| end * bits as i64 % 8 == 0), "rows that the copy cuts within a byte")?;
        match &self.selection {
            Selection::Tile { .. } => Ok(()),
            Selection::Rows { .. } => require(self.map.get(MapField::BoxSize(1)) == 1, "a box of more than one row"),
            Selection::Pixels { start, .. } => require(
                (1..axes - 1).all(|axis| self.filter_bases(axis).contains(&start[axis])),
                "a bounding box that the copy starts outside of",
            ),
            &Selection::Line { ref start, mode, halo, offset } => {
                let longest_halo = if mode == WideMode::Quarters { 31 } else { 511 };
                require(halo <= longest_halo && offset < 32, "a copy whose halo or offset is out of range")?;
                if mode == WideMode::Stored {
                    // So no pixel that is within the tensor follows one that is not.
                    let [lower, upper] = self.map.corners(1);
                    require(lower >= 0 && upper <= 0, "a bounding box that is larger than the tensor of a store")?;
                    require(start.iter().all(|&at| at >= 0), "a tensor that a store starts in front of")?;
                }
                // It may start to the left.
                require(start[1] <= *self.filter_bases(1).end(), "a bounding box that the copy starts outside of")
            }
        }
    }

    fn size(&self, axis: usize) -> i64 {
        self.map.get(MapField::Size(axis as u8)) as i64
    }

    fn step(&self, axis: usize) -> i64 {
        self.map.get(MapField::ElementStride(axis as u8)) as i64
    }

    /// Of a row, in elements. With no interleaving, the innermost axis has no stride.
    fn width(&self) -> u64 {
        self.map.get(MapField::BoxSize(0))
    }

    /// Where each row starts.
    fn column(&self) -> i64 {
        match self.selection {
            Selection::Tile { corner: ref start }
            | Selection::Pixels { ref start, .. }
            | Selection::Line { ref start, .. } => start[0],
            Selection::Rows { column, .. } => column,
        }
    }

    /// How many elements a tile takes along an outer axis.
    fn count(&self, axis: usize) -> u64 {
        self.map.get(MapField::BoxSize(axis as u8)).div_ceil(self.step(axis) as u64)
    }

    /// The bounding box of `im2col`, along an axis of the image.
    fn filter_bases(&self, axis: usize) -> RangeInclusive<i64> {
        let [lower, upper] = self.map.corners(axis as u8).map(i64::from);
        lower..=self.size(axis) - 1 + upper
    }

    /// Of `im2col`, with no halo.
    fn pixels(&self) -> u64 {
        match self.selection {
            Selection::Line { mode: WideMode::Quarters, .. } => 4 * QUARTER as u64,
            _ => self.map.get(MapField::BoxSize(1)),
        }
    }

    fn rows(&self) -> u64 {
        match &self.selection {
            Selection::Tile { corner } => (1..corner.len()).map(|axis| self.count(axis)).product(),
            Selection::Rows { rows, .. } => rows.len() as u64,
            Selection::Pixels { .. } => self.pixels(),
            Selection::Line { mode: WideMode::Column | WideMode::Stored, halo, .. } => self.pixels() + *halo as u64,
            Selection::Line { mode: WideMode::Quarters, halo, .. } => self.pixels() + 4 * *halo as u64,
        }
    }

    /// Of the box, in bytes: as the tensor packs it, and in shared memory without the gaps between rows.
    pub(super) fn sizes(&self) -> [u64; 2] {
        self.elements.bits().map(|bits| self.rows() * self.width() * bits / 8)
    }

    /// Two bytes of what lies outside the tensor.
    pub(super) fn fill(&self) -> [u8; 2] {
        if self.map.get(MapField::Fill) == 0 { [0; 2] } else { OUT_OF_BOUNDS.to_le_bytes() }
    }

    /// The address of the tensor's row with these coordinates along the outer axes, if it has that.
    fn row_at(&self, coordinates: impl Iterator<Item = i64>) -> Option<u64> {
        coordinates.zip(1..).try_fold(self.map.get(MapField::Address), |address, (at, axis)| {
            let stride = self.map.get(MapField::Stride(axis as u8 - 1));
            (0..self.size(axis)).contains(&at).then(|| address.wrapping_add((at as u64).wrapping_mul(stride)))
        })
    }

    /// For each row of the box.
    fn addresses(&self) -> Vec<Option<u64>> {
        match &self.selection {
            Selection::Tile { corner } => {
                let of_row = |mut rest: u64| {
                    self.row_at((1..corner.len()).map(|axis| {
                        let index = rest % self.count(axis);
                        rest /= self.count(axis);
                        corner[axis] + index as i64 * self.step(axis)
                    }))
                };
                (0..self.rows()).map(of_row).collect()
            }
            Selection::Rows { rows, .. } => rows.iter().map(|&row| self.row_at([row].into_iter())).collect(),
            Selection::Pixels { start, offsets } => self.walk(start, start.len() - 2, offsets, self.pixels()),
            &Selection::Line { ref start, mode, halo, offset } => {
                let mut rows = self.walk(start, 1, &[offset], self.pixels() + halo as u64);
                if mode == WideMode::Quarters {
                    // The halos come last: the first pixel of each, then the second, as `tcgen05.cp.4x256b` takes them.
                    let halos: Vec<_> = (0..4 * halo).map(|row| rows[(row % 4 + 1) * QUARTER + row / 4]).collect();
                    rows.splice(4 * QUARTER.., halos);
                }
                rows
            }
        }
    }

    /// The addresses of `count` pixels, at `offsets` from a filter's base that walks along so many `axes` of the image.
    fn walk(&self, start: &[i64], axes: usize, offsets: &[i64], count: u64) -> Vec<Option<u64>> {
        let mut base = start.to_vec();
        let next = |_| {
            let offsets = offsets.iter().chain(std::iter::repeat(&0));
            let address = self.row_at(base[1..].iter().zip(offsets).map(|(at, offset)| at + offset));
            self.next_pixel(&mut base, axes);
            address
        };
        (0..count).map(next).collect()
    }

    /// Moves the base of the filter on through its bounding box, and from the end of that to the next image.
    fn next_pixel(&self, base: &mut [i64], axes: usize) {
        let images = base.len() - 1;
        for (axis, at) in base.iter_mut().enumerate().skip(1).take(axes) {
            let bases = self.filter_bases(axis);
            *at += self.step(axis);
            if *at <= *bases.end() {
                return;
            }
            *at = *bases.start();
        }
        base[images] += 1;
    }

    /// The parts of its rows that lie within the tensor.
    pub(super) fn runs(&self) -> Vec<Run> {
        let bytes = |elements: i64| elements * self.elements.bits()[0] as i64 / 8;
        let (left, width) = (self.column(), self.width() as i64);
        let (first, end) = (left.max(0), (left + width).min(self.size(0)));
        let run = |(row, address): (i64, Option<u64>)| {
            let offset = |column: i64| bytes(row * width + column - left) as usize;
            let address = address.filter(|_| first < end)?.wrapping_add(bytes(first) as u64);
            Some(Run { within: offset(first)..offset(end), address })
        };
        (0..).zip(self.addresses()).filter_map(run).collect()
    }
}
