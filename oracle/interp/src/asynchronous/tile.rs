//! Which bytes of a tensor a copy moves (PTX ISA 5.5).
//!
//! In every mode a tile is a list of rows. Each is one stretch of the innermost axis, and the mode says at which
//! coordinates of the other axes.

use std::ops::Range;

use smallvec::SmallVec;
use warpsmith_launch::{MapField, TensorMap};

use super::{Arrangement, CHUNK, Swizzle};
use crate::matrix::Element;
use crate::scalar::format::Format;

const LARGEST_BOX: u64 = 256;
const MOST_PIXELS: u64 = 1024;
const LARGEST_STEP: u64 = 8;
/// No GPU has so much shared memory.
const LARGEST_TILE: u64 = 1 << 21;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Tile,
    /// `gather4` and `scatter4`.
    FourRows,
    Im2col,
    /// `im2col::w`, or with no offsets `im2col_no_offs::w`.
    Im2colWide,
    /// `im2col::w::128`
    Im2col128,
}

/// Why a map cannot be used.
pub(crate) enum Unusable {
    Invalid(&'static str),
    NotModelled(&'static str),
}

/// Bytes that are neighbours both in a tile, before it is swizzled, and at the other end.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub within: Range<usize>,
    pub address: u64,
}

/// What a copy into shared memory leaves where no span is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fill {
    Zeros,
    Nan(Format),
    /// Zeros, but each chunk is unset from this byte on.
    Padded(usize),
    Unset,
}

#[derive(Debug)]
pub(crate) struct Tile {
    /// In shared memory, without the gaps between rows.
    pub size: usize,
    pub spans: Vec<Span>,
    pub arrangement: Arrangement,
    pub fill: Fill,
    /// `None` for bytes with no type, and for elements of less than one.
    pub element: Option<Element>,
    /// Whether its type is one with `ftz`.
    pub flushes: bool,
}

/// The fewest elements that fill whole bytes, and how many those are at each end (ISA 5.5.1.1).
#[derive(Clone, Copy)]
struct Group {
    elements: i64,
    in_global: usize,
    in_shared: usize,
}

/// The coordinates of a row, by axis. The first is not used.
type Point = SmallVec<[i64; TensorMap::AXES as usize]>;

/// The numbers are those of `llvm.nvvm.tensormap.replace.elemtype`.
fn elements(map: &TensorMap) -> Result<(Option<Element>, Group), Unusable> {
    let packed = |elements, in_global, in_shared| Ok((None, Group { elements, in_global, in_shared }));
    let element = match map.get(MapField::ElementType) {
        0 => Element::Unsigned(8),
        1 => Element::Unsigned(16),
        2 => Element::Unsigned(32),
        3 => Element::Signed(32),
        4 => Element::Unsigned(64),
        5 => Element::Signed(64),
        6 => Element::Float(Format::Half),
        7 | 8 => Element::Float(Format::Single),
        9 => Element::Float(Format::Double),
        10 => Element::Float(Format::BFloat),
        11 | 12 => Element::TensorFloat,
        13 => return packed(2, 1, 1),
        14 => return packed(16, 8, CHUNK),
        15 => return packed(16, 12, CHUNK),
        _ => return Err(Unusable::Invalid("an unknown type of elements")),
    };
    let size = element.width() as usize / 8;
    Ok((Some(element), Group { elements: 1, in_global: size, in_shared: size }))
}

fn arrangement(map: &TensorMap, row_size: usize) -> Result<Arrangement, Unusable> {
    let (pitch, span, atom, flips) = match (map.get(MapField::Swizzle), map.get(MapField::SwizzleAtomicity)) {
        (0, _) => return Ok(Arrangement::DENSE),
        (1, 0) => (32, 32, 16, false),
        (2, 0) => (64, 64, 16, false),
        (3, 0) => (128, 128, 16, false),
        (3, 1) => (128, 128, 32, false),
        (3, 2) => (128, 128, 32, true),
        (3, 3) => (128, 128, 64, false),
        (4, 0) => (96, 32, 16, false),
        _ => return Err(Unusable::Invalid("an unknown swizzle")),
    };
    if row_size > pitch {
        return Err(Unusable::Invalid("a box that is wider than its swizzle"));
    }
    Ok(Arrangement { swizzle: Swizzle { span, atom }, row_size, pitch, flips })
}

fn within(map: &TensorMap, field: MapField, most: u64) -> Result<u64, Unusable> {
    let value = Some(map.get(field)).filter(|value| (1..=most).contains(value));
    value.ok_or(Unusable::Invalid("a box or an element stride that is out of range"))
}

fn step(map: &TensorMap, axis: usize) -> Result<i64, Unusable> {
    Ok(within(map, MapField::ElementStride(axis as u8), LARGEST_STEP)?.cast_signed())
}

fn extent(map: &TensorMap, axis: usize) -> i64 {
    map.get(MapField::Size(axis as u8)).cast_signed()
}

/// ISA 5.5.3.
fn rows_of_box(map: &TensorMap, corner: &[i64]) -> Result<Vec<Point>, Unusable> {
    let mut rows = vec![Point::from(corner)];
    for axis in 1..corner.len() {
        let size = within(map, MapField::BoxSize(axis as u8), LARGEST_BOX)?.cast_signed();
        let layer = std::mem::take(&mut rows);
        for distance in (0..size).step_by(step(map, axis)? as usize) {
            rows.extend(layer.iter().cloned().map(|mut point| {
                point[axis] += distance;
                point
            }));
            if (rows.len() * CHUNK) as u64 > LARGEST_TILE {
                return Err(Unusable::Invalid("a box that is larger than shared memory"));
            }
        }
    }
    Ok(rows)
}

fn bounding_box(map: &TensorMap, axis: usize) -> Range<i64> {
    let [lower, upper] = map.corners(axis as u8).map(i64::from);
    lower..extent(map, axis) + upper
}

/// ISA 5.5.4 and 5.5.5. A filter's base walks through the bounding box, which spans the `walked` axes after the first,
/// and then on to the next image. Each pixel lies at `offsets` from it.
fn pixels(map: &TensorMap, corner: &[i64], walked: usize, offsets: &[i64], count: u64) -> Result<Vec<Point>, Unusable> {
    let mut bounds = Vec::new();
    for axis in 1..=walked {
        bounds.push((bounding_box(map, axis), step(map, axis)?));
    }
    let mut base = Point::from(corner);
    let mut rows = Vec::new();
    for _ in 0..count {
        let offset = |axis: usize| axis.checked_sub(1).and_then(|index| offsets.get(index)).copied().unwrap_or(0);
        rows.push(base.iter().enumerate().map(|(axis, at)| at + offset(axis)).collect());
        let wraps = (1..).zip(&bounds).all(|(axis, (range, step))| {
            base[axis] += step;
            let wraps = base[axis] >= range.end;
            if wraps {
                base[axis] = range.start;
            }
            wraps
        });
        base[corner.len() - 1] += i64::from(wraps);
    }
    Ok(rows)
}

fn rows(map: &TensorMap, mode: Mode, corner: &[i64], offsets: &[i64]) -> Result<Vec<Point>, Unusable> {
    let axes = if mode == Mode::FourRows { 2 } else { corner.len() };
    if map.get(MapField::Rank) + 1 != axes as u64 {
        return Err(Unusable::Invalid("another number of axes than the copy"));
    } else if map.is_im2col() != matches!(mode, Mode::Im2col | Mode::Im2colWide | Mode::Im2col128) {
        return Err(Unusable::Invalid("another mode than the copy"));
    }
    let count = || within(map, MapField::BoxSize(1), MOST_PIXELS);
    match (mode, offsets) {
        (Mode::Tile, _) => rows_of_box(map, corner),
        (Mode::FourRows, _) if map.get(MapField::BoxSize(1)) != 1 => Err(Unusable::Invalid("a box of several rows")),
        (Mode::FourRows, _) => Ok(corner[1..].iter().map(|&row| [0, row][..].into()).collect()),
        (Mode::Im2col, _) if !(1..axes - 1).all(|axis| bounding_box(map, axis).contains(&corner[axis])) => {
            Err(Unusable::Invalid("a bounding box that the copy starts outside of"))
        }
        (Mode::Im2col, _) => pixels(map, corner, axes - 2, offsets, count()?),
        _ if corner[1] >= bounding_box(map, 1).end => {
            Err(Unusable::Invalid("a bounding box that the copy starts outside of"))
        }
        // With these limits, all the pixels after one that is outside the tensor are outside too.
        (Mode::Im2colWide, []) if bounding_box(map, 1).start < 0 || bounding_box(map, 1).end > extent(map, 1) => {
            Err(Unusable::Invalid("a bounding box that reaches out of the tensor that is stored to"))
        }
        (Mode::Im2colWide, []) if corner.iter().any(|&at| at < 0) => {
            Err(Unusable::Invalid("a tensor that is stored to at a negative coordinate"))
        }
        (Mode::Im2colWide, []) => pixels(map, corner, 1, &[], count()?),
        (Mode::Im2colWide, &[halo @ ..512, offset @ ..32]) => pixels(map, corner, 1, &[offset], count()? + halo as u64),
        (Mode::Im2col128, &[halo @ ..32, offset @ ..32]) => {
            // Each 32 pixels have the next few for their halo. Those follow all 128, and the four take turns.
            let walked = pixels(map, corner, 1, &[offset], 128 + halo as u64)?;
            let halos = (0..halo as usize).flat_map(|index| [32, 64, 96, 128].map(|first| first + index));
            Ok((0..128).chain(halos).map(|index| walked[index].clone()).collect())
        }
        _ => Err(Unusable::Invalid("a copy whose halo or offset is out of range")),
    }
}

/// Of the start of the innermost axis at `point`, if that is within the tensor.
fn row_address(map: &TensorMap, point: &[i64]) -> Option<u64> {
    (1..point.len()).try_fold(map.get(MapField::Address), |address, axis| {
        let at = (0..extent(map, axis)).contains(&point[axis]).then_some(point[axis].cast_unsigned())?;
        Some(address.wrapping_add(at.wrapping_mul(map.get(MapField::Stride(axis as u8 - 1)))))
    })
}

impl Tile {
    /// The first `left` and the last `right` bytes are not copied.
    pub(crate) fn of_bytes(address: u64, size: usize, [left, right]: [usize; 2]) -> Self {
        let left = left.min(size);
        let within = left..size.saturating_sub(right).max(left);
        let fill = if within.len() == size { Fill::Zeros } else { Fill::Unset };
        let spans = vec![Span { within, address: address.wrapping_add(left as u64) }];
        Self { size, spans, arrangement: Arrangement::DENSE, fill, element: None, flushes: false }
    }

    pub(crate) fn of_tensor(map: &TensorMap, mode: Mode, corner: &[i64], offsets: &[i64]) -> Result<Self, Unusable> {
        if map.get(MapField::Interleave) != 0 {
            return Err(Unusable::NotModelled("an interleaved layout"));
        }
        let rows = rows(map, mode, corner, offsets)?;
        let (element, group) = elements(map)?;
        let width = within(map, MapField::BoxSize(0), LARGEST_BOX)?.cast_signed();
        if width % group.elements != 0 || corner[0] % group.elements != 0 {
            return Err(Unusable::Invalid("a box that starts or ends within a group of packed elements"));
        }
        let groups = corner[0] / group.elements..(corner[0] + width) / group.elements;
        let row_size = (width / group.elements) as usize * group.in_shared;
        let strides = (0..map.get(MapField::Rank)).map(|axis| map.get(MapField::Stride(axis as u8)));
        if !strides.chain([row_size as u64, map.get(MapField::Address)]).all(|it| it.is_multiple_of(CHUNK as u64)) {
            return Err(Unusable::Invalid("an address, a stride or a row of its box that is no multiple of 16 bytes"));
        }
        let fill = match (map.get(MapField::Fill), element.and_then(Element::format)) {
            (0, _) if group.in_global < group.in_shared => Fill::Padded(group.in_global),
            (0, _) => Fill::Zeros,
            (1, Some(format)) => Fill::Nan(format),
            _ => return Err(Unusable::Invalid("a fill that its elements cannot have")),
        };

        let inside = groups.start.max(0)..groups.end.min(extent(map, 0) / group.elements);
        // Padding parts each group from the next.
        let run = if group.in_global < group.in_shared { 1 } else { (inside.end - inside.start).max(1) as usize };
        let mut spans = Vec::new();
        for (row, address) in rows.iter().enumerate().filter_map(|(row, point)| Some((row, row_address(map, point)?))) {
            spans.extend(inside.clone().step_by(run).map(|first| {
                let start = row * row_size + (first - groups.start) as usize * group.in_shared;
                let address = address.wrapping_add(first.cast_unsigned() * group.in_global as u64);
                Span { within: start..start + run * group.in_global, address }
            }));
        }
        let arrangement = arrangement(map, row_size)?;
        let flushes = matches!(map.get(MapField::ElementType), 8 | 12);
        Ok(Self { size: rows.len() * row_size, spans, arrangement, fill, element, flushes })
    }
}
