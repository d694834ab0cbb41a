//! Which lane and register hold each word of a matrix (ISA 9.7.14.5, 9.7.14.6.2 and 9.7.15.5.1.1).

use warpsmith_machine::{FragmentRole, LANES};
use warpsmith_ptx::Operand;

use super::{Decoded, Decoder, Refusal};
use crate::alu::Ty;
use crate::matrix::{Grouping, Packing};
use crate::operands::Role;
use crate::tensor::{Fragment, FragmentOrder};

#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// A or B. Four lanes take turns along a line, a register at a time, and eight lines share a register.
    Factor,
    /// C or D, in which each of those lanes holds two neighbours at a time.
    Sums,
    /// A or B of Volta's one shape, in which each of four groups of eight lanes makes a product of its own.
    GroupFactor {
        is_along_lines: bool,
    },
    GroupSums,
    /// Lane after lane. A lane may have more registers than it needs, which repeat the first.
    Opaque {
        role: FragmentRole,
        registers: usize,
    },
}

impl Layout {
    /// The number of the register and the lane of one `unit` of a line. A unit is what a register holds.
    fn place(self, packing: Packing, lines: usize, line: usize, unit: usize) -> (usize, usize) {
        let in_group = |member: usize| member & 3 | (member & 4) << 2;
        match self {
            Self::Sums if packing.pitch >= 32 => (unit / 8 * 4 + line / 8 * 2 + unit % 2, line % 8 * 4 + unit / 2 % 4),
            // Singles are laid out as halves are, but with bit 1 of row and column exchanged.
            Self::GroupSums if packing.pitch == 32 => (unit & 5 | line & 2, in_group(line & 5 | unit & 2)),
            Self::GroupSums | Self::GroupFactor { is_along_lines: true } => (unit, in_group(line)),
            // Here two such lines make up the eight elements at one depth.
            Self::GroupFactor { .. } => (unit, in_group(line % 2 * 4 + line / 2)),
            _ => (unit / 4 * (lines / 8) + line / 8, line % 8 * 4 + unit % 4),
        }
    }

    /// The register and the lane of each unit of a matrix.
    fn places(self, packing: Packing, lines: usize, units: usize) -> Vec<(usize, usize)> {
        let all = (0..lines * units).map(|unit| self.place(packing, lines, unit / units, unit % units));
        match self {
            Self::Factor | Self::Sums => all.collect(),
            Self::GroupFactor { .. } | Self::GroupSums => {
                (0..4).flat_map(|group| all.clone().map(move |(register, lane)| (register, lane + 4 * group))).collect()
            }
            Self::Opaque { .. } => {
                let per_lane = lines * units / LANES;
                (0..lines * units).map(|unit| (unit % per_lane, unit / per_lane)).collect()
            }
        }
    }
}

impl Decoder<'_> {
    /// A matrix of `lines` lines of `length` elements, which is read or written as `role` says.
    pub(super) fn fragment(
        &mut self,
        operand: Operand,
        role: Role,
        layout: Layout,
        packing: Packing,
        [lines, length]: [usize; 2],
    ) -> Decoded<Fragment> {
        let bits = packing.pitch.max(32);
        let units = length * packing.pitch / bits;
        let (unit_of_lines, order) = match layout {
            Layout::Factor | Layout::Sums => (4, FragmentOrder::AlongLines),
            Layout::GroupFactor { is_along_lines: false } => (1, FragmentOrder::AcrossLines),
            Layout::GroupFactor { .. } | Layout::GroupSums => (1, FragmentOrder::AlongLines),
            Layout::Opaque { role, .. } => (LANES / lines, FragmentOrder::Opaque(role)),
        };
        if units == 0 || units * bits != length * packing.pitch || !units.is_multiple_of(unit_of_lines) {
            return Err(Refusal::Form);
        }
        let places = layout.places(packing, lines, units);
        let needed = places.len() / LANES;
        let count = if let Layout::Opaque { registers, .. } = layout { registers.max(needed) } else { needed };
        let resolve = if role == Role::Result { Self::dest_list } else { Self::source_list };
        let registers = resolve(self, operand, if bits == 64 { Ty::U64 } else { Ty::U32 }, count)?.to_vec();
        let words = |(register, lane): (usize, usize)| {
            let first = registers[register].row();
            (first..first + bits / 32).map(move |row| (row * LANES + lane) as u32)
        };
        let places: Vec<u32> = places.into_iter().flat_map(words).collect();
        Ok(Fragment { packing, registers, grouping: Grouping::of(&places), places, order })
    }
}
