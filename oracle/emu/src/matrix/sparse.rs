//! A sparse A (ISA 9.7.14.6.1). A row is cut into groups of four units, of which two are stored, and four bits of
//! metadata say which. A unit is 16 bits of wide elements, and else a byte.
//!
//! The ISA shows the layouts of metadata only in figures. These are the ones that CUTLASS uses.

use super::Packing;

const UNITS_PER_GROUP: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sparsity {
    /// Whether the elements have 16 bits or more.
    pub(crate) is_wide: bool,
    /// Of one element.
    bits: usize,
    /// In each row.
    pub(crate) groups: usize,
}

impl Sparsity {
    /// Of rows of which `length` elements are stored.
    pub(crate) fn new(packing: Packing, length: usize) -> Self {
        let bits = 8 * super::CHUNK / packing.per_chunk;
        let is_wide = bits >= 16;
        Self { is_wide, bits, groups: length * bits / if is_wide { 32 } else { 16 } }
    }

    /// How many choices there are of the lanes that give the metadata of `mma` or `wgmma`.
    pub(crate) fn selectors(self) -> usize {
        16 / self.groups
    }

    /// The lane and the shift of the metadata of a group in one of a warp's 16 rows.
    pub(crate) fn in_warp(self, selector: usize, row: usize, group: usize) -> (usize, usize) {
        let first = row % 8 * 4 + selector * self.groups / 4;
        if self.is_wide {
            (first + group / 4, row / 8 * 16 + group % 4 * 4)
        } else {
            (first + group / 8 * 2 + row / 8, group % 8 * 4)
        }
    }

    /// For each stored element of `rows` rows, its place in its row. `metadata(row, group)` gives four bits, and others
    /// above them. The error is the row of some that mean nothing.
    pub(crate) fn places(self, rows: usize, metadata: impl Fn(usize, usize) -> u32) -> Result<Vec<usize>, usize> {
        let mut places = Vec::new();
        for (row, group) in (0..rows).flat_map(|row| (0..self.groups).map(move |group| (row, group))) {
            let indices = metadata(row, group) as usize;
            let units = [indices & 3, indices >> 2 & 3].map(|index| group * UNITS_PER_GROUP + index);
            match self.bits {
                32 if units[0] % 2 == 0 && units[1] == units[0] + 1 => places.push(units[0] / 2),
                32 => return Err(row),
                _ if units[0] == units[1] => return Err(row),
                4 => places.extend(units.into_iter().flat_map(|unit| [2 * unit, 2 * unit + 1])),
                _ => places.extend(units),
            }
        }
        Ok(places)
    }
}
