//! How tiles and matrices are spread over the banks of shared memory (PTX ISA 5.5.7).

use super::Staged;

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

    /// From the order of a tensor to that of shared memory from `start` on, or back. `tile` has whole spans.
    pub(crate) fn rearrange(self, tile: Staged, start: u64) -> Staged {
        if self == Self::NONE {
            return tile;
        }
        let mut rearranged = Staged::default();
        for offset in (0..tile.bytes.len() as u64).step_by(CHUNK) {
            let source = (self.place(start + offset, 0) - start) as usize;
            rearranged.extend_from(&tile, source..source + CHUNK);
        }
        rearranged
    }
}
