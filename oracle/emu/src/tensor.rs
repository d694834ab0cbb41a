//! The operations of `mma`, `wmma`, `wgmma` and `tcgen05`, as they are run.

use warpsmith_machine::Allocation;
use warpsmith_machine::FragmentRole;

use crate::code::{Address, Reg};
use crate::matrix::{Grouping, Packing, ScaleFormat, Summation};
use crate::operands::Role;

#[derive(Clone, Debug)]
pub(crate) enum Tensor {
    InRegisters(RegisterMma),
    Fragment(FragmentMove),
    Wgmma(Wgmma),
    FenceProducts,
    CommitProducts,
    WaitForProducts { kept: usize },
    Allocate { slot: Address, columns: Reg, kind: Allocation, blocks: Blocks },
    Free { address: Reg, columns: Reg, kind: Allocation },
    Relinquish,
    Move(TensorMove),
    WaitForLoads,
    WaitForStores,
    Copy(TensorCopy),
    Shift { start: Cell, blocks: Blocks },
    Mma(TensorMma),
}

/// A matrix in the registers of a warp.
#[derive(Clone, Debug)]
pub(crate) struct Fragment {
    pub(crate) packing: Packing,
    pub(crate) registers: Vec<Reg>,
    /// Of its words, as in [`Source::Registers`](crate::matrix::Source::Registers).
    pub(crate) places: Vec<u32>,
    pub(crate) grouping: Grouping,
    pub(crate) order: FragmentOrder,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum FragmentOrder {
    AlongLines,
    AcrossLines,
    /// Of `wmma`, for which the machine chooses.
    Opaque(FragmentRole),
}

/// Of a sparse A, in registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Metadata {
    pub(crate) register: Reg,
    pub(crate) selector: usize,
}

/// The factors by which the blocks of each line of A and of B are scaled (ISA 9.7.14.3).
#[derive(Clone, Copy, Debug)]
pub(crate) struct RegisterScales {
    /// Each with the factors, the first byte, and the choice of lanes.
    pub(crate) operands: [[Reg; 3]; 2],
    pub(crate) per_line: usize,
    pub(crate) format: ScaleFormat,
}

/// `mma` or `wmma.mma`.
#[derive(Clone, Debug)]
pub(crate) struct RegisterMma {
    /// M, N and K.
    pub(crate) shape: [usize; 3],
    /// How many products the warp makes. Their places follow one another.
    pub(crate) count: usize,
    pub(crate) summation: Summation,
    /// D, A, B and C.
    pub(crate) fragments: [Fragment; 4],
    pub(crate) metadata: Option<Metadata>,
    pub(crate) scales: Option<RegisterScales>,
}

/// `wmma.load` or `wmma.store`. Elements of less than a byte are moved as bytes.
#[derive(Clone, Debug)]
pub(crate) struct FragmentMove {
    pub(crate) is_store: bool,
    pub(crate) role: FragmentRole,
    /// Of an element of the matrix.
    pub(crate) bits: usize,
    pub(crate) lines: usize,
    pub(crate) length: usize,
    /// Whether the elements of a line are neighbours in memory.
    pub(crate) is_along_lines: bool,
    pub(crate) start: Address,
    pub(crate) stride: Reg,
    pub(crate) values: Vec<Reg>,
}

#[derive(Clone, Debug)]
pub(crate) struct Wgmma {
    /// N
    pub(crate) columns: usize,
    pub(crate) summation: Summation,
    /// Each of these three is of A and of B.
    pub(crate) packings: [Packing; 2],
    pub(crate) negated: [bool; 2],
    pub(crate) transposed: [bool; 2],
    pub(crate) accumulators: Fragment,
    pub(crate) left: LeftFactor<Fragment>,
    pub(crate) right: Reg,
    pub(crate) metadata: Option<Metadata>,
    pub(crate) accumulates: Reg,
}

impl Wgmma {
    /// Of one warp.
    pub(crate) const ROWS: usize = 16;
}

/// A, in shared memory or where the instruction has its D.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LeftFactor<T> {
    Described(Reg),
    Beside(T),
}

/// An address in tensor memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub(crate) base: Reg,
    pub(crate) offset: u32,
}

/// `.cta_group`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blocks {
    Own,
    Pair,
}

/// How the registers of a warp lie in tensor memory (ISA 9.7.16.2.3.1).
#[derive(Clone, Copy, Debug)]
pub(crate) enum MoveShape {
    Rows32,
    /// The upper half of the warp starts so many columns further on.
    Halves(u32),
    Bits64,
    Bits128,
    Bits256,
}

/// `tcgen05.ld` or `tcgen05.st`.
#[derive(Clone, Debug)]
pub(crate) struct TensorMove {
    pub(crate) is_store: bool,
    pub(crate) shape: MoveShape,
    /// Whether a register stands for the low halves of two cells.
    pub(crate) is_packed: bool,
    pub(crate) start: Cell,
    pub(crate) values: Vec<Reg>,
}

/// `tcgen05.cp`
#[derive(Clone, Copy, Debug)]
pub(crate) struct TensorCopy {
    pub(crate) blocks: Blocks,
    pub(crate) to: Cell,
    pub(crate) descriptor: Reg,
    /// Each quarter of tensor memory gets so many rows of the source, from the one that it names on.
    pub(crate) rows: usize,
    pub(crate) firsts: [usize; 4],
    /// Of a row.
    pub(crate) chunks: usize,
    /// The bits of the elements that are widened to bytes, if any are.
    pub(crate) narrow: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    F16,
    Tf32,
    /// Floats of 8, 6 or 4 bits, each of which has a byte.
    Narrow,
    /// Floats of 4 bits, two to a byte.
    Packed,
    Integer,
}

/// The factors by which blocks of A and of B are scaled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scales {
    pub(crate) starts: [Cell; 2],
    pub(crate) per_line: usize,
}

/// `tcgen05.mma`
#[derive(Clone, Debug)]
pub(crate) struct TensorMma {
    pub(crate) kind: Kind,
    pub(crate) blocks: Blocks,
    pub(crate) result: Cell,
    pub(crate) left: LeftFactor<Cell>,
    pub(crate) right: Reg,
    pub(crate) instruction: Reg,
    pub(crate) metadata: Option<Cell>,
    pub(crate) scales: Option<Scales>,
    pub(crate) disabled_lanes: Vec<Reg>,
    pub(crate) accumulates: Reg,
    /// C is divided by two so many times.
    pub(crate) halvings: i32,
    /// With `.ws`, the descriptor of the columns of B that count as zeros.
    pub(crate) zero_columns: Option<Reg>,
    /// `.ashift`
    pub(crate) shifts_left: bool,
}

impl Tensor {
    pub(crate) fn multiplies(&self) -> bool {
        matches!(self, Self::Wgmma(_) | Self::Mma(_) | Self::InRegisters(_))
    }

    pub(crate) fn operands(&self, each: &mut dyn FnMut(Role, &[Reg])) {
        let moved = |is_store| if is_store { Role::Data } else { Role::Result };
        match self {
            Self::InRegisters(RegisterMma { fragments: [results, sources @ ..], metadata, scales, .. }) => {
                metadata.iter().for_each(|metadata| each(Role::Control, &[metadata.register]));
                scales.iter().for_each(|scales| each(Role::Control, scales.operands.as_flattened()));
                sources.iter().for_each(|fragment| each(Role::Data, &fragment.registers));
                each(Role::Result, &results.registers);
            }
            Self::Fragment(transfer) => {
                each(Role::Address, &[transfer.start.base]);
                each(Role::Control, &[transfer.stride]);
                each(moved(transfer.is_store), &transfer.values);
            }
            Self::Wgmma(wgmma) => {
                match &wgmma.left {
                    LeftFactor::Described(descriptor) => each(Role::Address, &[*descriptor]),
                    LeftFactor::Beside(fragment) => each(Role::Data, &fragment.registers),
                }
                each(Role::Address, &[wgmma.right]);
                wgmma.metadata.iter().for_each(|metadata| each(Role::Control, &[metadata.register]));
                each(Role::Control, &[wgmma.accumulates]);
                each(Role::Data, &wgmma.accumulators.registers);
                each(Role::Result, &wgmma.accumulators.registers);
            }
            Self::Allocate { slot: Address { base: address, .. }, columns, .. }
            | Self::Free { address, columns, .. } => {
                each(Role::Address, &[*address]);
                each(Role::Control, &[*columns]);
            }
            Self::Move(transfer) => {
                each(Role::Address, &[transfer.start.base]);
                each(moved(transfer.is_store), &transfer.values);
            }
            Self::Copy(copy) => each(Role::Address, &[copy.to.base, copy.descriptor]),
            Self::Shift { start, .. } => each(Role::Address, &[start.base]),
            Self::Mma(mma) => {
                let (LeftFactor::Described(left) | LeftFactor::Beside(Cell { base: left, .. })) = mma.left;
                each(Role::Address, &[mma.result.base, left, mma.right]);
                mma.metadata.iter().for_each(|start| each(Role::Address, &[start.base]));
                mma.scales.iter().for_each(|scales| each(Role::Address, &scales.starts.map(|start| start.base)));
                each(Role::Control, &[mma.instruction, mma.accumulates]);
                each(Role::Control, &mma.disabled_lanes);
                each(Role::Control, mma.zero_columns.as_slice());
            }
            Self::FenceProducts | Self::CommitProducts | Self::WaitForProducts { .. } => {}
            Self::Relinquish | Self::WaitForLoads | Self::WaitForStores => {}
        }
    }
}
