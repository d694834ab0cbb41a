//! How tiles and matrices are spread over the banks of shared memory (PTX ISA 5.5.7).

use super::{Span, Staged};

/// The unit of bulk copies and of every layout, in bytes.
pub(crate) const CHUNK: usize = 16;
/// The pattern changes from each line of so many bytes to the next.
const LINE: u64 = 128;

/// Within each `span` of bytes, the number of an `atom` is combined by `xor` with that of its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Swizzle {
    pub span: u64,
    pub atom: u64,
}

impl Swizzle {
    pub(crate) const NONE: Self = Self { span: CHUNK as u64, atom: CHUNK as u64 };

    /// Where the byte for `address` lies, in a pattern that starts at the line `base`.
    pub(crate) fn place(self, address: u64, base: u64) -> u64 {
        address ^ ((address / LINE).wrapping_sub(base) % (self.span / self.atom) * self.atom)
    }
}

/// How the rows of a tile are laid out. The sizes are in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrangement {
    pub swizzle: Swizzle,
    pub row_size: usize,
    /// From one row to the next, which a swizzle fixes whatever their size.
    pub pitch: usize,
    /// Whether every other line has the halves of its chunks exchanged.
    pub flips: bool,
}

impl Arrangement {
    pub(crate) const DENSE: Self = Self { swizzle: Swizzle::NONE, row_size: CHUNK, pitch: CHUNK, flips: false };

    /// The most bytes that stay together.
    fn unit(self) -> usize {
        if self.flips { CHUNK / 2 } else { CHUNK }
    }

    /// Where the byte at `offset` lies, of a tile that is put at `start`.
    fn place(self, start: u64, offset: usize) -> u64 {
        let plain = start + (offset / self.row_size * self.pitch + offset % self.row_size) as u64;
        self.swizzle.place(plain, 0) ^ if self.flips { plain / LINE % 2 * self.unit() as u64 } else { 0 }
    }

    /// From the order of a tensor to that of the [spans](Self::spans) from `start` on, or back.
    pub(crate) fn rearrange(self, tile: Staged, start: u64) -> Staged {
        if self.swizzle == Swizzle::NONE || self.row_size < self.pitch {
            return tile;
        }
        let mut rearranged = Staged::default();
        for offset in (0..tile.bytes.len()).step_by(self.unit()) {
            let source = (self.place(start, offset) - start) as usize;
            rearranged.extend_from(&tile, source..source + self.unit());
        }
        rearranged
    }

    /// Where the `size` bytes of a tile lie if it is put at `start`. They are one span unless its rows leave gaps.
    pub(crate) fn spans(self, start: u64, size: usize) -> Vec<Span> {
        if self.row_size == self.pitch {
            return vec![Span { within: 0..size, address: start }];
        }
        let span = |offset| Span { within: offset..offset + self.unit(), address: self.place(start, offset) };
        (0..size).step_by(self.unit()).map(span).collect()
    }
}
