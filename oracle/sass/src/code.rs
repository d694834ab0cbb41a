//! A kernel as it is run: every modifier read, and every operand a row.

use smallvec::SmallVec;
use warpsmith_machine::{Mask, Ordering, Scope, Space};

use crate::number::Format;
use crate::registers::{Flag, Predicate, Registers, Row, Source, Target};
use crate::syntax::Register;

/// The number of an instruction in its kernel.
pub(crate) type Pc = u32;

/// Consecutive registers, low word first.
pub(crate) type Words = SmallVec<[Row; 4]>;

/// What an instruction that touches only registers does to the lanes of a mask.
pub(crate) type Computation = Box<dyn Fn(&mut Registers, Mask) + Send + Sync>;

pub(crate) struct Code {
    /// One for each instruction, and one more for lanes that run off the end.
    pub(crate) ops: Vec<Op>,
    /// What each row holds.
    pub(crate) rows: Vec<Content>,
    /// `R1`.
    pub(crate) stack_pointer: Row,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Content {
    Register(Register),
    Immediate(u32),
    Bank { bank: u32, offset: u32 },
}

/// A row or a predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    Row(Row),
    Flag(Flag),
}

pub(crate) struct Op {
    pub(crate) action: Action,
    /// The lanes must pass both. The second is an operand of some jumps.
    pub(crate) guards: [Predicate; 2],
    /// Whether its results are uniform, and so are written to all lanes.
    pub(crate) is_uniform: bool,
    pub(crate) moves_stack: bool,
    /// How many instructions run from here to the next that may jump or wait, with that one.
    pub(crate) ahead: u32,
    /// For traces. The registers of an address are not among the reads.
    pub(crate) reads: Vec<Slot>,
    pub(crate) writes: Vec<Slot>,
}

pub(crate) enum Action {
    Compute(Computation),
    Special(Special, Target),
    LoadConstant {
        bank: u32,
        transfer: Transfer,
    },
    Load(Transfer),
    Store(Transfer),
    Atomic(Box<Atomic>),
    Fence(Scope),
    Copy(Box<AsyncCopy>),
    CommitCopies,
    WaitForCopies {
        pending: u64,
    },
    Exchange(Box<Exchange>),
    Matrix(Box<Matrix>),
    Control(Control),
    /// `NOP`, which is all that is left of `bar.warp.sync` where the lanes are known to be together.
    OrderLanes,
    Nothing,
    NotModelled(Box<str>),
}

/// The special registers. The number is an axis.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Special {
    Thread(usize),
    Block(usize),
    Lane,
    /// The warp's number, from bit 8 up.
    VirtualId,
    /// Whether it takes in the lanes below this one, this one, and those above.
    LaneMask([bool; 3]),
    StackLimit,
    Constant(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub(crate) space: Space,
    pub(crate) base: Source,
    /// By which the base is shifted left.
    pub(crate) scale: u32,
    pub(crate) uniform: Source,
    pub(crate) offset: i64,
}

/// A load or a store.
#[derive(Clone, Debug)]
pub(crate) struct Transfer {
    pub(crate) address: Address,
    pub(crate) bytes: u32,
    /// Whether a byte or a half is extended by its sign.
    pub(crate) is_signed: bool,
    pub(crate) words: Words,
    pub(crate) ordering: Ordering,
}

#[derive(Clone, Debug)]
pub(crate) struct Atomic {
    /// Its words get what memory held.
    pub(crate) transfer: Transfer,
    pub(crate) update: Update,
    pub(crate) operand: Words,
    /// For a compare-and-swap.
    pub(crate) replacement: Words,
    /// Says that the operation was done.
    pub(crate) done: Flag,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Update {
    Integer(Reduction),
    Increment,
    Decrement,
    Exchange,
    CompareSwap,
    /// As `CompareSwap`, but the result says whether it swapped.
    CompareStore,
    /// On as many numbers as the access holds.
    FloatAdd {
        format: Format,
        flushes: bool,
    },
    FloatExtreme {
        format: Format,
        is_minimum: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    Add,
    And,
    Or,
    Xor,
    Min { is_signed: bool },
    Max { is_signed: bool },
}

impl Reduction {
    /// On integers of so many `bits`. The result may have more.
    pub(crate) fn apply(self, a: u64, b: u64, bits: u32) -> u64 {
        let rank = |value: u64, is_signed: bool| value ^ u64::from(is_signed) << (bits - 1);
        match self {
            Self::Add => a.wrapping_add(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Min { is_signed } => std::cmp::min_by_key(a, b, |&value| rank(value, is_signed)),
            Self::Max { is_signed } => std::cmp::max_by_key(a, b, |&value| rank(value, is_signed)),
        }
    }
}

/// `LDGSTS`
#[derive(Clone, Copy, Debug)]
pub(crate) struct AsyncCopy {
    pub(crate) to: Address,
    pub(crate) from: Address,
    pub(crate) bytes: u32,
    /// The lanes that fail this read nothing, and store zeros.
    pub(crate) reads: Predicate,
    /// Whether the low bits of the source address count the zeros at the end.
    pub(crate) is_partial: bool,
}

/// An instruction in which the active lanes each bring a value. It does not wait: the code has brought them together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exchange {
    pub(crate) kind: ExchangeKind,
    pub(crate) brought: Brought,
    pub(crate) result: Row,
    pub(crate) flag: Flag,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Brought {
    Value(Source),
    Vote(Predicate),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ExchangeKind {
    Shuffle {
        mode: Shuffle,
        lane: Source,
        bounds: Source,
    },
    Vote(Vote),
    MatchAny,
    MatchAll,
    Reduce(Reduction),
    /// `R2UR`: the first lane's value. The flag is set in the lanes that have another.
    First,
    Elect,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shuffle {
    Index,
    Up,
    Down,
    Butterfly,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Vote {
    All,
    Any,
    Equal,
}

/// An instruction that a whole warp does as one.
#[derive(Clone, Debug)]
pub(crate) enum Matrix {
    Load { address: Address, words: Words, transposes: bool },
    Store { address: Address, words: Words, transposes: bool },
    Transpose { result: Row, source: Row },
    Multiply(Product),
}

/// `D = A × B + C`, where D has 8 columns.
#[derive(Clone, Debug)]
pub(crate) struct Product {
    pub(crate) rows: usize,
    pub(crate) depth: usize,
    pub(crate) a: Fragment,
    pub(crate) b: Fragment,
    pub(crate) c: Fragment,
    pub(crate) d: Words,
}

#[derive(Clone, Debug)]
pub(crate) struct Fragment {
    pub(crate) words: Words,
    pub(crate) element: Element,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Element {
    Float(Format),
    /// An `F32` whose low bits are ignored.
    Tf32,
    Integer {
        bits: u32,
        is_signed: bool,
    },
}

impl Element {
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Float(format) => format.bits(),
            Self::Tf32 => 32,
            Self::Integer { bits, .. } => bits,
        }
    }
}

/// The instructions that move lanes, or make them wait. A `barrier` is the number of a convergence barrier.
#[derive(Clone, Debug)]
pub(crate) enum Control {
    Jump(Pc),
    /// Only if all lanes of the path would.
    JumpTogether(Pc),
    /// `BRA.DIV` and `BRA.CONV`
    JumpOnConvergence {
        target: Pc,
        members: Source,
        when_converged: bool,
    },
    /// To an offset in bytes, which is the sum of these.
    JumpIndirect {
        register: Source,
        base: i64,
    },
    CallDriver(Box<DriverCall>),
    Exit,
    Trap,
    Yield,
    /// `BSSY`
    Open {
        barrier: usize,
    },
    /// `BREAK`
    Leave {
        barrier: usize,
    },
    /// `BSYNC`
    Join {
        barrier: usize,
        may_be_left: bool,
    },
    /// `BMOV`
    Save {
        barrier: usize,
        result: Row,
        clears: bool,
    },
    Restore {
        barrier: usize,
        source: Source,
    },
    /// `WARPSYNC`
    Meet {
        members: Source,
        meeting: Meeting,
    },
    /// `BAR`
    BlockBarrier(Box<BlockBarrier>),
    /// `B2R.RESULT`
    BarrierResult {
        count: Row,
        flag: Flag,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meeting {
    Plain,
    /// Lanes with different masks go on apart.
    Exclusive,
    /// As `Exclusive`, and the lanes do the next instruction as one, wherever they stand.
    Collective,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DriverCall {
    pub(crate) function: Source,
    /// The pairs from `R4` on.
    pub(crate) arguments: [Source; 3],
    pub(crate) result: Target,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockBarrier {
    pub(crate) id: Source,
    /// With the bit at which the count starts.
    pub(crate) threads: Option<(Source, u32)>,
    pub(crate) waits: bool,
    pub(crate) vote: Predicate,
    /// What the predicate of `B2R` then says.
    pub(crate) reduction: Vote,
}
