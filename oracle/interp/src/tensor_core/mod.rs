//! The `tcgen05` operations, as they are decoded (PTX ISA 9.7.16).
//!
//! Tensor memory has 128 lanes of 512 cells, and each warp of a warpgroup reaches one *quarter* of the lanes.

mod descriptors;

use warpsmith_machine::Allocation;

pub(crate) use self::descriptors::{Instruction, MmaKind, Packing, SharedMatrix, ZeroColumns};
use crate::code::{Item, Items, Place};

/// What the next lane adds to an address in tensor memory.
pub(crate) const LANE: u32 = 1 << 16;
/// In lanes.
pub(crate) const QUARTER: u32 = 32;
/// In bytes.
pub(crate) const CELL: usize = 4;

#[derive(Clone, Debug)]
pub(crate) enum TensorCore {
    Allocate { slot: Place, columns: Item, kind: Allocation, blocks: Blocks },
    Free { start: Item, columns: Item, kind: Allocation, blocks: Blocks },
    Relinquish,
    Move(Move),
    WaitForLoads,
    WaitForStores,
    Copy(CellCopy),
    Shift { start: Item, blocks: Blocks },
    Mma(Mma),
}

/// Whose tensor memory an operation works on: `cta_group`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blocks {
    Own,
    Pair,
}

/// `tcgen05.ld` or `tcgen05.st`.
#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub is_store: bool,
    pub shape: MoveShape,
    /// Whether a register is the low halves of two cells.
    pub is_packed: bool,
    pub start: Item,
    pub registers: Items,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum MoveShape {
    /// `32x32b`
    Lanes,
    /// `16x32bx2`, with how far the cells of the upper half of the warp are from those of the lower.
    Halves(u32),
    /// `16x64b`
    TwoCells,
    /// `16x128b`
    FourCells,
    /// `16x256b`
    EightCells,
}

impl Move {
    /// How far from the start the first cell of a `register` of a `thread` lies (ISA 9.7.16.2.3.1).
    pub(crate) fn distance(&self, thread: u32, register: u32) -> u32 {
        let (quad, in_quad) = (thread / 4, thread % 4);
        let (lane, column, further) = match self.shape {
            MoveShape::Lanes => (thread, register, 0),
            MoveShape::Halves(split) => (thread % 16, register, if thread < 16 { 0 } else { split }),
            MoveShape::TwoCells => (quad + 8 * (in_quad & 1), 2 * register + in_quad / 2, 0),
            MoveShape::FourCells => (quad + 8 * (register & 1), 4 * (register / 2) + in_quad, 0),
            MoveShape::EightCells => (quad + 4 * (register & 2), 8 * (register / 4) + 2 * in_quad + (register & 1), 0),
        };
        (lane * LANE + (column << u32::from(self.is_packed))).wrapping_add(further)
    }
}

/// `tcgen05.cp`
#[derive(Clone, Debug)]
pub(crate) struct CellCopy {
    pub start: Item,
    pub descriptor: Item,
    /// Of each row.
    pub chunks: usize,
    /// Each lane that is written, with the row of the source that it gets.
    pub rows: Vec<(u32, usize)>,
    /// Of elements that are spread out to a byte each.
    pub packing: Option<Packing>,
    pub blocks: Blocks,
}

/// `tcgen05.mma`
#[derive(Clone, Debug)]
pub(crate) struct Mma {
    pub kind: MmaKind,
    pub blocks: Blocks,
    pub result: Item,
    pub left: Left,
    pub right: Item,
    pub instruction: Item,
    pub accumulates: Item,
    /// The accumulator is first divided by 2 to this power.
    pub addend_shift: u32,
    pub metadata: Option<Item>,
    /// Where those of A and of B are, and how many each line has.
    pub scales: Option<([Item; 2], usize)>,
    /// A bit for each lane that keeps its cells.
    pub disabled_lanes: Items,
    /// `.ws`
    pub is_weight_stationary: bool,
    pub zero_columns: Option<Item>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Left {
    Descriptor(Item),
    /// With `.ashift` it `is_shifted` after the product.
    Cells {
        start: Item,
        is_shifted: bool,
    },
}
