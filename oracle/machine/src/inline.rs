//! How the interpreter reaches the emulator for inline PTX, with neither depending on the other. The interpreter reads
//! no PTX: the emulator tells it what a snippet reads, writes and does.

use crate::{Group, Lanes, Machine, Mask, Product, Site, Stop, Warp};

/// Runs the text of `call asm`. The emulator implements this, and whoever calls the interpreter plugs it in.
pub trait InlinePtx {
    /// Forgets its snippets, and what it keeps for each warp. Call it whenever a run starts, or starts again.
    fn reset(&mut self);

    /// Decodes `source`, in which [`MemoryMap::symbol`](crate::MemoryMap::symbol) finds the module's variables. The error names what is not
    /// modelled.
    fn prepare(&mut self, machine: &Machine<'_>, source: InlineSource<'_>) -> Result<(Snippet, Effects), String>;

    /// Whether the running warp has yet to wait for the last `wgmma` that it started at `site`.
    fn is_in_flight(&self, machine: &Machine<'_>, site: Site) -> bool;

    /// Adds to `hasher` the registers of the snippets that the running warp is within.
    fn fingerprint(&self, machine: &Machine<'_>, hasher: &mut dyn std::hash::Hasher);

    /// From now on a run gives its [`Product`]s `always`, or only where some element has a tag in memory. They are slow
    /// to make.
    fn describe_products(&mut self, always: bool);

    /// Runs `snippet` for the lanes of `group`, which stand at the call at `site` of the IR. `operands` starts with an
    /// entry for each of the source's; the lanes of `group` in the outputs are written.
    ///
    /// To compute with a register or a carry flag that nothing has set is a fault. Memory is the machine's. To learn what the snippet loaded and stored, call [`Machine::record_touches`] first.
    fn run(
        &mut self,
        snippet: Snippet,
        machine: &mut Machine<'_>,
        warp: &mut Warp,
        group: Group,
        site: Site,
        operands: &mut [Lanes<u64>],
    ) -> Result<InlineRun, Stop>;
}

/// One `call asm`.
#[derive(Clone, Copy, Debug)]
pub struct InlineSource<'a> {
    /// As the IR has it: `$0` or `${0:r}` is an operand, and `$$` a dollar sign.
    pub template: &'a str,
    /// In the order of those numbers.
    pub operands: &'a [InlineOperand],
    /// The number in the name of the target.
    pub sm: u32,
}

/// A decoded template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Snippet(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InlineOperand {
    /// A register of 1, 16, 32, 64 or 128 bits. Its lanes hold the low 64, zero-extended.
    Register { bits: u8, direction: Direction },
    /// The upper half of the register of 128 bits with this number. It comes after all that the template can name.
    UpperHalf(usize),
    /// Constraint `n` or `i`. Its lanes are not read.
    Immediate(i64),
    /// The name of a variable or a function. Its lanes are not read.
    Symbol(Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    /// It starts unset.
    Out,
    /// An output that starts with what its lanes hold, so the caller copies the tied input there.
    InOut,
}

/// What a snippet reads, writes and does. Operands go by their numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effects {
    pub flow: Flow,
    /// For each operand, whether it is used in any other way than as an address.
    pub is_data: Vec<bool>,
    /// The format of a `mul` that names no rounding, which ptxas may fuse with a later sum.
    pub fusible_product: Option<FloatFormat>,
    /// Whether it has an `add` or a `sub` that names no rounding.
    pub fusible_sum: bool,
    /// Whether it has an instruction for which a GPU need not give the emulator's bits.
    pub approximates: bool,
    /// Whether it may read what the order of the threads decides.
    pub synchronises: bool,
    /// Whether it reads a register that says when or where the thread runs.
    pub reads_clock: bool,
    /// Whether it is or concerns an asynchronous copy.
    pub copies: bool,
    /// Whether it may read the carry flag as an earlier snippet left it.
    pub reads_carry: bool,
    pub sets_carry: bool,
}

/// How the outputs and the stored bytes of a snippet depend on its inputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flow {
    Transfer(Transfer),
    /// Each output bit is an input bit or a constant.
    Moves,
    /// Moves, and one instruction whose float results only rise or only fall with each operand.
    Monotonic(Monotonic),
    /// One instruction that gives a [`Product`]. These operands steer it, and none of them holds elements.
    Gathered(Vec<usize>),
    /// Each lane's outputs depend on that lane's inputs alone.
    OwnLane,
    Any,
}

/// One load or store, perhaps guarded, after some moves from operand to operand. `None` stands for a literal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub guard: Option<usize>,
    pub address: Option<usize>,
    /// In the order of their addresses, or of their accesses if each has its own.
    pub values: Vec<Option<usize>>,
    /// Each with its destination first.
    pub moves: Vec<(usize, Option<usize>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Monotonic {
    /// Of the results.
    pub format: FloatFormat,
    /// Whether it is monotonic only on each side of zero.
    pub breaks_at_zero: bool,
    /// Whether a GPU may give a result that is a little off the emulator's.
    pub approximate: bool,
    /// Whether it is `neg`, through which ptxas fuses a product.
    pub negates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatFormat {
    F64,
    F32,
    Tf32,
    F16,
    Bf16,
    E5m2,
    E4m3,
}

impl Flow {
    /// Whether each lane's outputs depend on that lane's inputs alone, and nothing else is done.
    pub fn is_pure(&self) -> bool {
        matches!(self, Self::Moves | Self::Monotonic(_) | Self::OwnLane)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct InlineRun {
    /// The lanes that reached the end; the caller moves them on. The others were given back to the warp at the group's
    /// position, or have exited. The caller runs the same call when they come back, and the snippet goes on from there.
    pub done: Mask,
    /// The lanes whose way, or what they stored, hung on the value of a lane that took no part in a shuffle.
    pub control_tainted: Mask,
    pub open: Vec<OpenBits>,
    /// What [`Flow::Gathered`] has multiplied, each with the lane that stored any results in memory.
    pub products: Vec<(usize, Product)>,
}

/// Bits of an output that may be anything: the snippet did not set them, or took them from an absent lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenBits {
    pub operand: usize,
    pub lane: usize,
    pub bits: u64,
}
