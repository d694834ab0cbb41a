//! Decoded functions. Vectors and aggregates are gone: each operation works on registers of at most 64 bits a lane,
//! and each value is defined once.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use warpsmith_ir::{Block, Flags, FloatKind, Global, Signature, Value};
use warpsmith_machine::{Access, Fence, Rmw, Site, Space};

use crate::assembly::Assembly;
use crate::asynchronous::Async;
use crate::audit::Check;
use crate::bank::Bank;
use crate::exec::Form;
use crate::matrix::WarpProduct;
use crate::scalar::float::FloatFn;
use crate::scalar::format::Format;
use crate::scalar::int::IntFn;
use crate::scalar::nvvm::Opaque;
use crate::scalar::wide::WideFn;
use crate::tensor_core::TensorCore;
use crate::texture::Texture;

/// A register of the frame, or one of the function's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Reg(pub u32);

impl Reg {
    const CONSTANT: u32 = 1 << 31;
    /// The first constant of every function.
    pub(crate) const ZERO: Self = Self(Self::CONSTANT);
    /// The first registers of every frame: the `pc` of the call, the height of the stack, and the variadic arguments.
    pub(crate) const CALL: Self = Self(0);
    pub(crate) const STACK: Self = Self(1);
    pub(crate) const VARIADIC: Self = Self(2);
    pub(crate) const FIRST_PARAMETER: Self = Self(3);

    pub(crate) fn constant(index: usize) -> Self {
        Self(Self::CONSTANT | index as u32)
    }

    #[inline(always)]
    pub(crate) fn is_constant(self) -> bool {
        self.0 & Self::CONSTANT != 0
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        (self.0 & !Self::CONSTANT) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Int,
    Float(FloatKind),
    Pointer(Space),
}

impl Kind {
    pub(crate) fn format(self) -> Option<Format> {
        if let Self::Float(kind) = self { Format::of(kind) } else { None }
    }
}

/// One integer, float or pointer, in as many registers in a row as its width needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Item {
    pub reg: Reg,
    pub width: u32,
    pub kind: Kind,
}

/// A value of any type, flattened.
pub(crate) type Items = SmallVec<[Item; 1]>;

impl Item {
    pub(crate) fn is_wide(self) -> bool {
        self.width > 64
    }

    /// Its registers as integers, the least significant first.
    pub(crate) fn words(self) -> impl Iterator<Item = Item> {
        (0..self.width.div_ceil(64)).map(move |index| Item {
            reg: Reg(self.reg.0 + index),
            width: (self.width - 64 * index).min(64),
            kind: Kind::Int,
        })
    }
}

/// Bits that a [`Pure::Splice`] takes from a register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub source: Item,
    pub from: u32,
    pub to: u32,
    pub width: u32,
}

/// One step of a `getelementptr`: `base + index × scale`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offset {
    pub dst: Reg,
    pub base: Reg,
    pub index: Reg,
    pub index_width: u32,
    pub scale: u64,
    pub width: u32,
    pub space: Space,
    pub flags: Flags,
}

/// An operation whose result in a lane depends only on that lane's operands.
#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Pure {
    Int {
        function: IntFn,
        dst: Reg,
        args: [Reg; 3],
    },
    /// `loose` where exact operands do not make an exact result.
    Float {
        function: FloatFn,
        loose: bool,
        dst: Reg,
        args: [Reg; 3],
    },
    Opaque {
        function: Opaque,
        width: u32,
        dst: Item,
        args: [Reg; 3],
    },
    Wide {
        function: WideFn,
        dst: Item,
        args: Box<[Item]>,
    },
    Select {
        dst: Item,
        condition: Reg,
        args: [Reg; 2],
    },
    Copy {
        dst: Reg,
        src: Reg,
    },
    Freeze {
        dst: Reg,
        src: Item,
    },
    /// Turns poison into undef, so that it keeps to its own bits among others in a byte.
    Soften {
        dst: Reg,
        src: Item,
    },
    /// The bits that no piece gives are zero.
    Splice {
        dst: Reg,
        pieces: Box<[Piece]>,
    },
    /// Makes all the registers of a wide value poison if one is.
    SharePoison(Item),
    /// Forgets that an integer depends on where an object lies.
    ToPointer {
        dst: Reg,
        src: Item,
    },
    /// Any bits, for a reason that the IR does not state.
    Unspecified(Item),
}

/// A [`Pure`] operation that also asks where objects lie.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Addressed {
    Offset(Offset),
    ToInteger {
        dst: Reg,
        src: Item,
    },
    ConvertSpace {
        dst: Item,
        src: Item,
    },
    /// Copies `src`, which says whether two pointers are equal, unless that is up to how the stack is laid out.
    Equality {
        dst: Reg,
        src: Reg,
        pointers: [Item; 2],
    },
}

/// A load or a store of one register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub value: Item,
    pub address: Reg,
    pub access: Access,
}

/// A pointer operand of a call that copies or fills memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub address: Reg,
    pub access: Access,
}

#[derive(Clone, Debug)]
pub(crate) struct Atomic {
    pub place: Place,
    pub rmw: Rmw,
    /// Gets what the location holds.
    pub old: Item,
    /// Computes `new`, `condition` and the instruction's results from `old`.
    pub update: Box<[Pure]>,
    pub new: Item,
    /// Whether `new` is stored.
    pub condition: Reg,
    /// Updates with the same key, and an operand that is the same too if there is one, commute. `None` where the order
    /// of the threads shows in any case.
    pub commutes: Option<(u8, Option<Reg>)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Memory {
    Atomic(Box<Atomic>),
    Copy {
        to: Box<Place>,
        from: Box<Place>,
        size: Item,
        may_overlap: bool,
    },
    Fill {
        to: Place,
        byte: Reg,
        size: Item,
    },
    /// Copies the `size` bytes at `place` to the start of each further one of `count` units.
    Repeat {
        place: Place,
        size: u64,
        unit: u64,
        count: Item,
    },
    /// Makes bytes undef.
    Forget {
        place: Place,
        size: u64,
    },
    /// Makes bytes undef; with no size, all the object's from there on. A stack slot's lifetime starts or ends.
    Lifetime {
        place: Place,
        size: Option<u64>,
        starts: bool,
    },
    Alloca {
        dst: Item,
        count: Item,
        size: u64,
        align: u64,
    },
    SaveStack(Item),
    RestoreStack(Reg),
    /// Reads `length` bytes, and fills the rest of its target with zeros.
    CopyAsync {
        to: Box<Place>,
        from: Box<Place>,
        length: Item,
    },
    /// Closes a group of such copies.
    Commit,
    /// Waits until no more than so many groups are pending.
    Await(u64),
    Fence(Fence),
    Malloc {
        dst: Reg,
        size: Item,
    },
    Free(Item),
    Print {
        dst: Reg,
        format: Reg,
        arguments: Reg,
    },
    AssertFail {
        message: Reg,
        file: Reg,
        line: Reg,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Special {
    Thread(usize),
    Block(usize),
    ClusterRank,
    Lane,
    Warp,
    ActiveMask,
    /// Of 64 bits. It stands for all clocks and timers.
    Clock,
}

/// What the lanes of a warp do once they have met.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Exchange {
    /// Orders their accesses.
    Sync,
    /// All the warp is here, so that [`Op::Permute`] can read any lane.
    Converge,
    /// The mode is 0 for `idx`, 1 for `up`, 2 for `down` and 3 for `bfly`.
    Shuffle {
        mode: Reg,
        lane: Reg,
        limits: Reg,
        in_range: Reg,
    },
    /// The result has a bit for each member that is there and brought the value 1.
    Ballot,
    /// The result has a bit for each member that brought the same value.
    Match,
    Reduce(IntFn),
    ReduceFloat(FloatFn),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Collective {
    pub exchange: Exchange,
    /// `None` for the old forms, which take the lanes that happen to be there.
    pub members: Option<Reg>,
    pub value: Item,
    pub dst: Reg,
    /// Gets the members that are there.
    pub present: Reg,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockBarrier {
    pub id: Reg,
    pub threads: Option<Reg>,
    pub waits: bool,
    pub aligned: bool,
    /// The predicate, and the registers that get the number of votes and of threads.
    pub vote: Option<[Reg; 3]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Callee {
    Direct(Global),
    Indirect(Item),
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub callee: Callee,
    /// That of a call through a pointer or an alias, where a compiler cannot see the callee's own.
    pub assumed: Option<Signature>,
    /// Single registers, as are the results.
    pub args: Box<[Item]>,
    pub variadic: Reg,
    pub results: Box<[Item]>,
}

/// A way into a block, with the copies that its phis need, to be made in order.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub target: u32,
    pub copies: Box<[(Reg, Reg)]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Switch {
    pub block: Block,
    pub value: Item,
    /// Sorted.
    pub cases: Box<[(u64, u32)]>,
    pub default: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Observation {
    pub value: Value,
    pub items: Items,
    /// Empty unless a thread is traced.
    pub name: Box<str>,
}

/// Branches name their edges by index.
#[derive(Clone, Debug)]
// A tag of its own is quicker to dispatch on than one that is shared with a field.
#[repr(u8)]
pub(crate) enum Op {
    /// Starts each block, and follows each operation after which lanes may have parted.
    Enter {
        steps: u32,
    },
    Pure(Pure),
    Addressed(Addressed),
    Load(Transfer),
    Store(Transfer),
    Memory(Memory),
    Special {
        dst: Reg,
        which: Special,
    },
    Collective(Box<Collective>),
    /// Each lane reads `src` of the lane that `lane` names.
    Permute {
        dst: Reg,
        src: Reg,
        lane: Reg,
    },
    Barrier(BlockBarrier),
    WarpProduct(Box<WarpProduct>),
    Async(Box<Async>),
    TensorCore(Box<TensorCore>),
    Assembly(Box<Assembly>),
    Texture(Box<Texture>),
    /// What follows uses a result of the `wgmma` at `product`: that of its latest run, or perhaps of an earlier one.
    Landed {
        product: Site,
        is_latest: bool,
    },
    Jump(u32),
    Branch {
        block: Block,
        condition: Reg,
        edges: [u32; 2],
    },
    Switch(Box<Switch>),
    /// Goes on at `skip` in the lanes whose condition is false, within one block of the IR.
    Guard {
        condition: Reg,
        skip: u32,
    },
    Call(Box<Call>),
    Return(Box<[Item]>),
    Exit,
    /// It is undefined behaviour if the condition is false.
    Require {
        condition: Reg,
        what: &'static str,
    },
    /// Poison or undef here is undefined behaviour.
    Defined {
        word: Item,
        what: &'static str,
    },
    Undefined(&'static str),
    Trap,
    NotModelled(Box<str>),
    Check(Box<Check>),
    Visit(Block),
    Observe(Box<Observation>),
}

/// What a lane that might have taken another way needs to know of a block.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockCode {
    pub ops: Range<u32>,
    pub phis: Range<u32>,
    pub registers: Range<u32>,
    /// Whether it can be seen from outside the function's own registers and stack slots, calls apart.
    pub has_effects: bool,
    /// The function's own stack slots that it writes.
    pub slots: SmallVec<[Item; 1]>,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub global: Global,
    /// The `pc` of its first operation. No two functions overlap.
    pub start: u32,
    pub ops: Vec<Op>,
    /// Of each operation.
    pub forms: Vec<Form>,
    pub sites: Vec<Site>,
    pub edges: Vec<Edge>,
    pub constants: Bank,
    /// Of each register of the frame.
    pub widths: Vec<u8>,
    /// How many registers from [`Reg::FIRST_PARAMETER`] on hold parameters.
    pub parameters: usize,
    /// The width of each register of its result.
    pub results: Vec<u8>,
    pub blocks: SecondaryMap<Block, BlockCode>,
    pub uses_stack: bool,
}
