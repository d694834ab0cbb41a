//! A function as it is run: every name resolved, every modifier read, every operand a row of a frame.
//!
//! A row holds 32 bits for each lane. A wider register takes consecutive rows, low word first; a narrower one, or a
//! predicate, takes the low bits of a row, and the bits above it may hold anything. Constants, special registers and
//! addresses have rows too, which are filled when the frame is made.

use std::ops::Range;

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Fence, Ordering, Proxy, Rmw, Site, Space};
use warpsmith_ptx as ptx;

use crate::alu::{Alu, Format, Int};
use crate::asynchronous::Async;
use crate::fast::Fast;
use crate::program::SymbolId;
use crate::step::InputLoad;
use crate::taint::Origin;
use crate::tensor::Tensor;
use crate::texture::Texture;

/// A register: its first row, and its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reg(u32);

impl Reg {
    pub(crate) const MAX_ROWS: u32 = 1 << 23;
    /// Every frame starts with these two.
    pub(crate) const ZERO: Self = Self::new(0, 64);
    pub(crate) const CARRY: Self = Self::new(2, 1);
    pub(crate) const FIXED_ROWS: u32 = 3;

    pub(crate) const fn new(row: u32, bits: u8) -> Self {
        Self(row << 8 | bits as u32)
    }

    #[inline(always)]
    pub(crate) fn row(self) -> usize {
        (self.0 >> 8) as usize
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    pub(crate) fn is_wide(self) -> bool {
        self.bits() > 32
    }

    pub(crate) fn words(self) -> u32 {
        u32::from(self.bits()).div_ceil(32)
    }

    #[inline(always)]
    pub(crate) fn rows(self) -> Range<usize> {
        self.row()..self.row() + self.words() as usize
    }

    /// Itself, or the two halves of a register of 128 bits.
    pub(crate) fn halves(self) -> impl Iterator<Item = Self> {
        (0..self.words()).step_by(2).map(move |index| self.word(index).with_bits(self.bits().min(64)))
    }

    /// The row that is `index` rows further on.
    #[inline(always)]
    pub(crate) fn word(self, index: u32) -> Self {
        Self::new(self.row() as u32 + index, 32)
    }

    pub(crate) fn with_bits(self, bits: u8) -> Self {
        Self::new(self.row() as u32, bits)
    }
}

/// Registers in [`Code::lists`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct List {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

#[derive(Default)]
pub(crate) struct Code {
    /// Each basic block ends in an operation that leaves it, and a loop's body comes before its exit.
    pub(crate) ops: Vec<Op>,
    pub(crate) lists: Vec<Reg>,
    pub(crate) input_loads: Vec<InputLoad>,
    pub(crate) rows: u32,
    pub(crate) constants: Vec<(Reg, u64)>,
    pub(crate) preloads: Vec<(Reg, Preload)>,
    pub(crate) params: Vec<Formal>,
    pub(crate) returns: Vec<Formal>,
    /// The variables and functions that it names.
    pub(crate) symbols: Vec<SymbolId>,
    /// The registers that the text names, in the order of their rows.
    pub(crate) names: Vec<(Reg, Name)>,
    /// The rows that it may read before it sets them, each with its width.
    pub(crate) unset: Vec<(Reg, Origin)>,
    pub(crate) uses_stack: bool,
    pub(crate) facts: Facts,
}

/// What the text says and the operations no longer show. The interpreter needs it of inline assembly.
#[derive(Default)]
pub(crate) struct Facts {
    /// Whether it reads a register that says when or where the thread runs.
    pub(crate) reads_clock: bool,
    /// The format of a `mul` that names no rounding.
    pub(crate) fusible_product: Option<Format>,
    /// Whether an `add` or a `sub` names no rounding.
    pub(crate) fusible_sum: bool,
}

/// How the text spells a register.
pub(crate) enum Name {
    Numbered(ptx::Reg),
    Other(Box<str>),
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Numbered(reg) => reg.fmt(f),
            Self::Other(name) => name.fmt(f),
        }
    }
}

impl Code {
    pub(crate) fn name(&self, reg: Reg) -> Option<String> {
        let position = self.names.binary_search_by_key(&reg.row(), |(named, _)| named.row()).ok()?;
        Some(self.names[position].1.to_string())
    }

    /// The name of the register that has this row.
    pub(crate) fn name_of_row(&self, row: u32) -> String {
        let after = self.names.partition_point(|(named, _)| named.row() <= row as usize);
        self.names[..after].last().map(|(_, name)| name.to_string()).unwrap_or_default()
    }

    pub(crate) fn list(&self, list: List) -> &[Reg] {
        &self.lists[list.start as usize..][..list.len as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Preload {
    Special(Special),
    /// The address of a variable, in its own space, or of a function.
    Symbol(SymbolId),
    /// The address of a kernel's parameter.
    Argument(u32),
    /// The address of a new stack slot.
    Local {
        size: u64,
        align: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Special {
    Thread(u8),
    Threads(u8),
    Block(u8),
    Blocks(u8),
    Cluster(u8),
    Clusters(u8),
    BlockInCluster(u8),
    BlocksInCluster(u8),
    ClusterRank,
    ClusterSize,
    IsExplicitCluster,
    Environment(u8),
    Lane,
    Warp,
    DynamicShared,
    /// With the variables, rounded up to this unit.
    AllShared(u16),
    ReservedShared,
    ReservedSharedSize,
    /// Whether it takes in the lanes below this one, this one, and those above.
    LaneMask([bool; 3]),
}

/// Bytes that are passed to or from a function, in the rows from `first` on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packet {
    pub(crate) first: Reg,
    pub(crate) size: u32,
}

/// Where a function keeps a parameter or a result.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Formal {
    Rows(Packet),
    /// On the stack, since its address is taken. An array with no size has the size of what is passed.
    Stack {
        address: Reg,
        size: Option<u32>,
        align: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Guard {
    pub(crate) predicate: Reg,
    pub(crate) negated: bool,
}

/// An instruction, or one of the steps of one.
#[derive(Clone, Debug)]
pub(crate) struct Op {
    pub(crate) action: Action,
    pub(crate) guard: Option<Guard>,
    pub(crate) site: Site,
    /// `false` for a jump or a return that the text only implies.
    pub(crate) is_written: bool,
    /// How many operations run from here before the scheduler is next asked.
    pub(crate) ahead: u32,
    /// How many operations after it are, as it is, arithmetic or scalar loads with no guard.
    pub(crate) straight: u32,
    /// For a load, its index in [`Code::input_loads`] if it has one.
    pub(crate) input_load: Option<u32>,
}

impl Op {
    /// An instruction of the text with no guard, which has yet to be laid out.
    pub(crate) fn new(action: Action, site: Site) -> Self {
        Self { action, guard: None, site, is_written: true, ahead: 0, straight: 0, input_load: None }
    }
}

/// A position in [`Code::ops`]; while decoding, the number of a label.
pub(crate) type Target = u32;

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Action {
    Arithmetic(Arithmetic),
    Load(Access),
    Store(Access),
    /// `next` is for the lanes that the guard stops.
    Branch {
        taken: Target,
        next: Target,
    },
    Switch {
        index: Reg,
        targets: Box<[Target]>,
        next: Target,
    },
    Call(Box<Call>),
    Return,
    Exit,
    Atomic(Box<Atomic>),
    Fence(Fence),
    /// Checks what `.uni` promises: that all lanes have the same value.
    Uniform(Reg),
    CopyAsync(Box<AsyncCopy>),
    CommitCopies,
    WaitForCopies {
        pending: u64,
    },
    InWindow {
        space: Space,
        /// Whether the shared memory of the cluster's other blocks counts.
        with_peers: bool,
        result: Reg,
        source: Reg,
    },
    Alloca {
        result: Reg,
        size: Reg,
        align: u32,
    },
    SaveStack(Reg),
    RestoreStack(Reg),
    Clock(Reg),
    ActiveMask(Reg),
    Barrier(Box<BlockBarrier>),
    Collective(Box<Collective>),
    Matrix(Box<Matrix>),
    Async(Box<Async>),
    Texture(Box<Texture>),
    Tensor(Box<Tensor>),
    /// An instruction with no effect here.
    Nothing,
    Fault(FaultKind, Box<str>),
    NotModelled(Box<str>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Arithmetic {
    pub(crate) fast: Option<Fast>,
    pub(crate) result: Reg,
    pub(crate) sources: [Reg; 4],
    pub(crate) flag: Option<Reg>,
    pub(crate) alu: Alu,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub(crate) space: Space,
    pub(crate) base: Reg,
    pub(crate) offset: i64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub(crate) address: Address,
    /// A signed element is extended to the width of the register that it is loaded into.
    pub(crate) element: Int,
    pub(crate) values: List,
    pub(crate) ordering: Ordering,
    pub(crate) proxy: Proxy,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Atomic {
    /// Its values get what memory held.
    pub(crate) access: Access,
    pub(crate) operands: List,
    /// For `cas`.
    pub(crate) replacement: Reg,
    pub(crate) update: Update,
    pub(crate) kind: Rmw,
    /// `add.f32` flushes subnormal numbers in global memory, and not in shared memory.
    pub(crate) flushes_in_global: bool,
}

/// What an atomic leaves in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Update {
    Exchange,
    CompareSwap,
    /// Of what memory held and the operand, element by element.
    Compute(Alu),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct AsyncCopy {
    pub(crate) to: Address,
    pub(crate) from: Address,
    pub(crate) size: u8,
    /// How many bytes are read; zeros fill the rest.
    pub(crate) read: Reg,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// Holds the address of the function.
    pub(crate) callee: Reg,
    pub(crate) arguments: Vec<Packet>,
    pub(crate) results: Vec<Packet>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockBarrier {
    pub(crate) id: Reg,
    pub(crate) threads: Option<Reg>,
    pub(crate) waits: bool,
    pub(crate) aligned: bool,
    /// The operation, the result and the predicate.
    pub(crate) reduction: Option<(Vote, Reg, Reg)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vote {
    All,
    Any,
    Uniform,
    Ballot,
    Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Exchange {
    Sync,
    Shuffle { mode: Shuffle, lane: Reg, bounds: Reg },
    Vote(Vote),
    Match { all: bool },
    Reduce(Alu),
    Elect,
}

/// An instruction in which the lanes of a warp meet, each bringing one value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Collective {
    pub(crate) exchange: Exchange,
    /// `None` in the old forms, which take the lanes that happen to be there.
    pub(crate) members: Option<Reg>,
    /// Whether all members must run this very instruction together, as they must before sm_70.
    pub(crate) aligned: bool,
    pub(crate) value: Reg,
    pub(crate) result: Reg,
    pub(crate) flag: Option<Reg>,
}

/// A row of sixteen elements of less than a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NarrowRow {
    /// Of so many bits, and padded to 16 bytes.
    Padded(usize),
    /// `s4`, which is not.
    SignedNibbles,
}

/// An instruction that a whole warp does as one.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Matrix {
    Load {
        address: Address,
        values: List,
        arrangement: Arrangement,
        /// The elements that are widened to bytes, if any are.
        narrow: Option<NarrowRow>,
    },
    Store {
        address: Address,
        values: List,
        arrangement: Arrangement,
    },
    Transpose {
        result: Reg,
        source: Reg,
    },
}

/// How the rows that `ldmatrix` or `stmatrix` moves lie in the registers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Arrangement {
    Rows,
    /// Transposed, as 8 by 8 elements of 16 bits.
    Halves,
    /// Transposed, as 16 by 16 bytes.
    SixteenByteRows,
    /// Transposed, as 16 by 8 bytes.
    EightByteRows,
}
