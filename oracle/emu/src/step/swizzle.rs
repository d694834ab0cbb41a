//! How tiles and matrices lie in shared memory (ISA 5.5.7, 9.7.15.5.1.2 and 9.7.16.3).

use crate::matrix::CHUNK;

/// Exchanges the chunks within each row of `span` bytes, by the number of the line of 128 bytes that they are in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Swizzle {
    pub(super) span: u64,
    /// So many bytes stay together.
    atom: u64,
    /// The number of the line at which the pattern starts.
    first_line: u64,
}

impl Swizzle {
    pub(super) const NONE: Self = Self::of(CHUNK as u64);

    pub(super) const fn of(span: u64) -> Self {
        Self { span, atom: CHUNK as u64, first_line: 0 }
    }

    pub(super) fn with_atoms(atom: u64) -> Self {
        Self { atom, ..Self::of(128) }
    }

    /// Where the byte for `address` really lies. This is its own inverse.
    pub(super) fn apply(self, address: u64) -> u64 {
        address ^ (address >> 7).wrapping_sub(self.first_line).wrapping_mul(self.atom) & (self.span - 1)
    }

    /// After so many rows the pattern repeats.
    fn rows(self) -> u64 {
        128 >> self.atom.ilog2()
    }
}

/// What a matrix descriptor says.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    start: u64,
    leading: u64,
    stride: u64,
    swizzle: Swizzle,
    /// Whether `leading` is the address at which a line goes on past 128 bytes (ISA 9.7.16.3.1.2).
    pub(super) is_absolute: bool,
}

impl Layout {
    fn new(descriptor: u64, swizzle: Swizzle) -> Self {
        let field = |shift: u32| (descriptor >> shift & 0x3fff) << 4;
        let first_line = if swizzle == Swizzle::NONE { 0 } else { descriptor >> 49 & 7 };
        Self {
            start: field(0),
            leading: field(16),
            stride: field(32),
            swizzle: Swizzle { first_line, ..swizzle },
            is_absolute: false,
        }
    }

    pub(super) fn of_wgmma(descriptor: u64) -> Self {
        Self::new(descriptor, Swizzle::of([16, 128, 64, 32][(descriptor >> 62) as usize]))
    }

    /// The error names what is not modelled.
    pub(super) fn of_tensor_core(descriptor: u64) -> Result<Self, &'static str> {
        let swizzle = match descriptor >> 61 {
            0 => Swizzle::NONE,
            1 => Swizzle::with_atoms(32),
            2 => Swizzle::of(128),
            4 => Swizzle::of(64),
            6 => Swizzle::of(32),
            _ => return Err("a matrix descriptor with an unknown swizzle"),
        };
        let layout = Self { is_absolute: descriptor >> 52 & 1 == 1, ..Self::new(descriptor, swizzle) };
        if layout.is_absolute && layout.swizzle != Swizzle::of(128) {
            return Err("an absolute leading dimension with another swizzle than that of 128 bytes");
        }
        Ok(layout)
    }

    /// In a K-major matrix, the shared address of a `chunk` of a row of A or a column of B.
    pub(super) fn along_depth(self, line: u64, chunk: u64) -> u64 {
        let step = if self.swizzle == Swizzle::NONE { self.leading } else { CHUNK as u64 };
        let mut first = self.start + chunk * step;
        if self.is_absolute && first / 128 != self.start / 128 {
            first = self.leading + first % 128;
        }
        self.swizzle.apply(first + line % 8 * self.swizzle.span + line / 8 * self.stride)
    }

    /// In an M-major or N-major matrix, the shared address of a `chunk` of the elements at depth `k`.
    pub(super) fn across_depth(self, k: u64, chunk: u64) -> u64 {
        let Self { start, leading, stride, swizzle, .. } = self;
        let (next_rows, next_span) = if swizzle == Swizzle::NONE { (leading, stride) } else { (stride, leading) };
        let byte = chunk * CHUNK as u64;
        let of_depth = (k & (swizzle.rows() - 1)) * swizzle.span + (k >> swizzle.rows().ilog2()) * next_rows;
        swizzle.apply(start + of_depth + (byte & (swizzle.span - 1)) + (byte >> swizzle.span.ilog2()) * next_span)
    }
}
