//! The three descriptors of `tcgen05` (PTX ISA 9.7.16.4). An error names what is invalid or not modelled.

use super::{Blocks, Mma, QUARTER};
use crate::asynchronous::{CHUNK, Swizzle, Unusable};
use crate::matrix::Element;
use crate::scalar::format::Format;
use crate::scalar::narrow::Narrow;
use crate::scalar::ones;

fn field(bits: u64, start: u32, width: u32) -> u64 {
    bits >> start & ones(width)
}

/// A shared memory descriptor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SharedMatrix {
    start: u64,
    leading: u64,
    stride: u64,
    /// The line at which the pattern of the swizzle starts.
    base: u64,
    /// Whether `leading` is an address: that of the span in which the lines go on (ISA 9.7.16.3.1.2).
    pub is_absolute: bool,
    swizzle: Swizzle,
}

impl SharedMatrix {
    pub(crate) fn new(bits: u64) -> Result<Self, Unusable> {
        let is_absolute = field(bits, 52, 1) == 1;
        let base = field(bits, 49, 3);
        let swizzle = match field(bits, 61, 3) {
            mode if is_absolute && (mode, base) != (2, 0) => {
                return Err(Unusable::Invalid("an absolute leading dimension, and a swizzle that does not allow one"));
            }
            0 => Swizzle::NONE,
            1 => Swizzle { span: 128, atom: 32 },
            mode @ (2 | 4 | 6) => Swizzle { span: 256 >> (mode / 2), atom: 16 },
            _ => return Err(Unusable::Invalid("an unknown swizzle")),
        };
        let [start, leading, stride] = [0, 16, 32].map(|start| field(bits, start, 14) << 4);
        Ok(Self { start, leading, stride, base, is_absolute, swizzle })
    }

    /// The address of a `chunk` of a `line`, where the elements of a line are neighbours (ISA 9.7.16.3.3).
    pub(crate) fn along(self, line: u64, chunk: u64) -> u64 {
        let per_span = self.swizzle.span / CHUNK as u64;
        let of_line = line / 8 * self.stride + line % 8 * self.swizzle.span;
        let beyond = (self.start % self.swizzle.span + chunk * CHUNK as u64).checked_sub(self.swizzle.span);
        if let Some(offset) = beyond.filter(|_| self.is_absolute) {
            return Self { start: self.leading, ..self }.place(of_line + offset);
        }
        self.place(of_line + chunk / per_span * self.leading + chunk % per_span * CHUNK as u64)
    }

    /// The address of a `chunk` of the elements that all lines have at the depth `k`, where those are neighbours.
    pub(crate) fn across(self, k: u64, chunk: u64) -> u64 {
        let Swizzle { span, atom } = self.swizzle;
        if self.swizzle == Swizzle::NONE {
            return self.place(k / 8 * self.leading + k % 8 * span + chunk * self.stride);
        }
        let depths = if atom == 32 { 4 } else { 8 };
        let per_span = span / CHUNK as u64;
        let of_depth = k / depths * self.stride + k % depths * span;
        self.place(of_depth + chunk / per_span * self.leading + chunk % per_span * CHUNK as u64)
    }

    fn place(self, offset: u64) -> u64 {
        self.swizzle.place(self.start + offset, self.base)
    }
}

/// The families of types that `tcgen05.mma` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MmaKind {
    Halves,
    TensorFloats,
    /// `f8f6f4` and `mxf8f6f4`.
    Narrow,
    Integers,
    /// `mxf4` and `mxf4nvf4`.
    Packed,
}

/// How elements fill memory. In shared memory they lie end to end, and any padding is at the end of a chunk. In tensor
/// memory each has a slot of its own (ISA 9.7.16.10.4).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packing {
    pub element: Element,
    /// In bits.
    pub slot: u32,
}

impl Packing {
    pub(crate) fn per_chunk(self) -> usize {
        8 * CHUNK / self.slot as usize
    }
}

impl MmaKind {
    fn packing(self, number: u64) -> Option<Packing> {
        let (element, slot) = match (self, number) {
            (Self::Halves, 0) => (Element::Float(Format::Half), 16),
            (Self::Halves, 1) => (Element::Float(Format::BFloat), 16),
            (Self::TensorFloats, 2) => (Element::TensorFloat, 32),
            (Self::Integers, 0) => (Element::Unsigned(8), 8),
            (Self::Integers, 1) => (Element::Signed(8), 8),
            (Self::Narrow, 0) => (Element::Narrow(Narrow::E4m3), 8),
            (Self::Narrow, 1) => (Element::Narrow(Narrow::E5m2), 8),
            (Self::Narrow, 3) => (Element::Narrow(Narrow::E2m3), 8),
            (Self::Narrow, 4) => (Element::Narrow(Narrow::E3m2), 8),
            (Self::Narrow, 5) => (Element::Narrow(Narrow::E2m1), 8),
            (Self::Packed, 1) => (Element::Narrow(Narrow::E2m1), 4),
            _ => return None,
        };
        Some(Packing { element, slot })
    }
}

/// An instruction descriptor. The arrays are for A and B.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    /// Those of D that one block has.
    pub rows: usize,
    pub columns: usize,
    /// Into how many parts the columns of D are cut, each with lanes of its own (ISA 9.7.16.10.5).
    pub parts: usize,
    /// The bytes of a row of A.
    pub row_size: usize,
    pub result: Element,
    pub factors: [Packing; 2],
    pub is_transposed: [bool; 2],
    pub is_negated: bool,
    pub saturates: bool,
    /// Which column has the metadata.
    pub selector: u32,
    pub scale: Element,
    /// The first byte of its cell that the scale factors of a line take.
    pub scale_bytes: [usize; 2],
}

impl Instruction {
    pub(crate) fn new(bits: u64, mma: &Mma) -> Result<Self, Unusable> {
        let has = |bit: u32| field(bits, bit, 1) == 1;
        let is_scaled = mma.scales.is_some();
        // Further depths, and other layouts of scale factors and of metadata (ISA 9.4, 9.7.18.4.2.1).
        let of_sm_107: &[u32] = match mma.kind {
            _ if !is_scaled => &[29],
            MmaKind::Packed => &[3, 12, 24, 26],
            _ => &[26, 31],
        };
        if of_sm_107.iter().any(|&bit| has(bit)) {
            return Err(Unusable::NotModelled("a bit that only sm_107 gives a meaning"));
        }
        let result = match (mma.kind, field(bits, 4, 2)) {
            _ if is_scaled => Some(Element::Float(Format::Single)),
            (MmaKind::Halves | MmaKind::Narrow, 0) => Some(Element::Float(Format::Half)),
            (MmaKind::Halves | MmaKind::Narrow | MmaKind::TensorFloats, 1) => Some(Element::Float(Format::Single)),
            (MmaKind::Integers, 2) => Some(Element::Signed(32)),
            _ => None,
        };
        let (Some(result), [Some(left), Some(right)]) =
            (result, [7, 10].map(|at| mma.kind.packing(field(bits, at, 3))))
        else {
            return Err(Unusable::Invalid("types that its kind does not have"));
        };
        if has(2) != mma.metadata.is_some() {
            return Err(Unusable::Invalid("another sparsity than the call"));
        }
        let columns = 8 * field(bits, 17, 6) as usize;
        let (rows, parts) = match (mma.blocks, 16 * field(bits, 24, 5) as usize) {
            (Blocks::Own, rows @ (32 | 64 | 128)) if mma.is_weight_stationary => (rows, 128 / rows),
            (Blocks::Own, rows @ (64 | 128)) => (rows, 1),
            (Blocks::Pair, 128) => (64, if has(2) { 1 } else { 2 }),
            (Blocks::Pair, 256) => (128, 1),
            _ => return Err(Unusable::Invalid("a number of rows that the call cannot have")),
        };
        let is_deep = is_scaled && has(31);
        if is_deep && (rows != 128 || has(2)) {
            return Err(Unusable::Invalid("a depth of 96, which the call cannot have"));
        }
        let unit = match mma.blocks {
            _ if mma.is_weight_stationary => 64,
            Blocks::Own => 8,
            Blocks::Pair => 16,
        };
        if !(1..=256).contains(&columns) || !columns.is_multiple_of(unit) {
            return Err(Unusable::Invalid("a number of columns that the call cannot have"));
        }
        Ok(Self {
            rows,
            columns,
            parts,
            row_size: if is_deep { 3 * CHUNK } else { 2 * CHUNK },
            result,
            factors: [left, right],
            is_transposed: [has(15), has(16)],
            is_negated: has(13) != has(14),
            saturates: has(3),
            selector: if is_scaled { 0 } else { field(bits, 0, 2) as u32 },
            scale: Element::Narrow(if has(23) { Narrow::Ue8m0 } else { Narrow::Ue4m3 }),
            scale_bytes: [29, 4].map(|at| field(bits, at, 2) as usize),
        })
    }

    /// The rows of D that lie in a `quarter` of the lanes, from its first lane on, and which part of their columns.
    pub(crate) fn share(&self, quarter: usize) -> (std::ops::Range<usize>, usize) {
        let quarters_per_part = 4 / self.parts;
        let count = (self.rows / quarters_per_part).min(QUARTER as usize);
        let first = quarter % quarters_per_part * count;
        (first..first + count, quarter / quarters_per_part)
    }
}

/// A zero-column mask descriptor.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ZeroColumns(pub u64);

impl ZeroColumns {
    /// The first column of B that is read.
    pub(crate) fn shift(self) -> usize {
        field(self.0, 56, 6) as usize
    }

    /// Whether zeros stand for a `column` of a `part`. Stretches that are left out and stretches that are used take turns.
    pub(crate) fn leaves_out(self, part: usize, column: usize) -> bool {
        let part = part as u32;
        let [left_out, used] = [40, 48].map(|at| field(self.0, at, 8) + 1);
        let position = (column as u64 + field(self.0, 8 * part, 8)) % (left_out + used);
        let starts_left_out = field(self.0, 32 + part, 1) == 1;
        field(self.0, 39, 1) == 1 && if starts_left_out { position < left_out } else { position >= used }
    }
}
