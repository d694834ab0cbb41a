//! Sparse matrices (PTX ISA 9.7.14.6.1). A row is cut into groups, and keeps half the elements of each. Four bits of
//! metadata say which two quarters of the group those are.

use super::Term;
use crate::taint::Val;

/// The first half of a group.
const FIRST_HALF: u64 = 0b0100;
const SECOND_HALF: u64 = 0b1110;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sparsity {
    /// The elements of one group, with its zeros.
    pub span: usize,
    /// Whether the two quarters must be named in rising order.
    is_ordered: bool,
}

impl Sparsity {
    /// For elements that take a `slot` of so many bits.
    pub(crate) fn new(slot: u32, is_ordered: bool) -> Self {
        let span = match slot {
            32 => 2,
            4 => 8,
            _ => 4,
        };
        Self { span, is_ordered }
    }

    /// Where along the depth each element of `row` stands. `metadata` gives the four bits of a group. `None` if some of
    /// them have no meaning.
    pub(crate) fn places(self, row: &mut [Term], metadata: impl Fn(usize) -> Val) -> Option<Vec<usize>> {
        let mut places = Vec::new();
        for (group, kept) in row.chunks_mut(self.span / 2).enumerate() {
            let given = metadata(group);
            kept[0] = kept[0].depending_on(given.unknown(4));
            let bits = if given.is_certain() { given.bits } else { FIRST_HALF };
            let quarters = [bits as usize & 3, bits as usize >> 2];
            let is_valid = match self.span {
                2 => [FIRST_HALF, SECOND_HALF].contains(&bits),
                _ if self.is_ordered => quarters[0] < quarters[1],
                _ => quarters[0] != quarters[1],
            };
            if !is_valid {
                return None;
            }
            let run = kept.len().div_ceil(2);
            let place = |index: usize| group * self.span + quarters[index / run] * self.span / 4 + index % run;
            places.extend((0..kept.len()).map(place));
        }
        Some(places)
    }
}
