//! Instructions. Every one has the same shape, so a pass can visit operands and successors without knowing the opcode.

use std::ops::Range;

use bitflags::bitflags;
use smallvec::SmallVec;

use crate::{
    Attachments, BinaryOp, Block, CastOp, Context, FloatPredicate, IntPredicate, Meta, Ordering, RmwOp, Signature,
    Symbol, Type, Value,
};

/// An alignment: a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Align(u8);

impl Align {
    /// One byte.
    pub const ONE: Align = Align(0);

    /// `bytes`, if that is a power of two.
    pub fn new(bytes: u64) -> Option<Align> {
        bytes.is_power_of_two().then_some(Align(bytes.trailing_zeros() as u8))
    }

    /// The least alignment of at least `bytes`.
    pub fn at_least(bytes: u64) -> Align {
        bytes.checked_next_power_of_two().and_then(Align::new).unwrap_or(Align(63))
    }

    /// The alignment in bytes.
    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// What is known of an address `offset` bytes past one with this alignment.
    pub fn at_offset(self, offset: u64) -> Align {
        Align(self.0.min(offset.trailing_zeros() as u8))
    }

    /// The least multiple of the alignment from `size` on, or `u64::MAX`.
    pub fn round_up(self, size: u64) -> u64 {
        size.checked_next_multiple_of(self.bytes()).unwrap_or(u64::MAX)
    }
}

/// The ordering and scope of an atomic operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomicity {
    pub ordering: Ordering,
    /// The text of `syncscope("…")`; empty for the whole system.
    pub scope: Symbol,
}

/// The marker before `call`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TailCall {
    #[default]
    None,
    Tail,
    MustTail,
    NoTail,
}

bitflags! {
    /// The one-word modifiers of instructions and constant expressions.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const NUW = 1 << 0;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        /// Implies `NUSW`, which is then not set.
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        const NNAN = 1 << 8;
        const NINF = 1 << 9;
        const NSZ = 1 << 10;
        const ARCP = 1 << 11;
        const CONTRACT = 1 << 12;
        const AFN = 1 << 13;
        const REASSOC = 1 << 14;
        /// All the fast-math flags.
        const FAST = 0x7f << 8;
        const VOLATILE = 1 << 15;
        const WEAK = 1 << 16;
        const INALLOCA = 1 << 17;
        const SWIFTERROR = 1 << 18;
        const CLEANUP = 1 << 19;
    }
}

macro_rules! flag_keywords {
    ($($flag:ident $keyword:literal)*) => {
        impl Flags {
            /// The flag that `keyword` sets on an operation.
            pub(crate) fn from_keyword(keyword: &str) -> Option<Flags> {
                match keyword {
                    $($keyword => Some(Flags::$flag),)*
                    _ => None,
                }
            }

            /// The keywords of these flags, in LLVM's order.
            pub fn keywords(mut self) -> impl Iterator<Item = &'static str> {
                const KEYWORDS: &[(Flags, &str)] = &[$((Flags::$flag, $keyword)),*];
                let candidates = if self.is_empty() { &[] } else { KEYWORDS };
                candidates.iter().filter_map(move |&(flag, keyword)| {
                    self.contains(flag).then(|| self.remove(flag)).map(|()| keyword)
                })
            }
        }
    };
}

flag_keywords! {
    INBOUNDS "inbounds" NUSW "nusw" NUW "nuw" NSW "nsw" EXACT "exact" DISJOINT "disjoint" NNEG "nneg"
    SAMESIGN "samesign" FAST "fast" REASSOC "reassoc" NNAN "nnan" NINF "ninf" NSZ "nsz" ARCP "arcp" CONTRACT "contract"
    AFN "afn" WEAK "weak" VOLATILE "volatile" INALLOCA "inalloca" SWIFTERROR "swifterror" CLEANUP "cleanup"
}

/// An opcode with its immediates. Each variant lists its `operands`, and its `blocks` if it has any.
///
/// An alignment of `None` was left out, and means the type's own in the data layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `[left, right]`
    Binary(BinaryOp),
    /// `[value]`
    FNeg,
    /// `[value]`
    Cast(CastOp),
    /// `[left, right]`
    ICmp(IntPredicate),
    /// `[left, right]`
    FCmp(FloatPredicate),
    /// `[condition, if_true, if_false]`
    Select,
    /// `[value]`
    Freeze,
    /// One operand for each of `blocks`.
    Phi,
    /// `[vector, index]`
    ExtractElement,
    /// `[vector, element, index]`
    InsertElement,
    /// `[left, right, mask]`, with a constant mask.
    ShuffleVector,
    /// `[aggregate, index…]`, with constant `i32` indices.
    ExtractValue,
    /// `[aggregate, member, index…]`, with constant `i32` indices.
    InsertValue,
    /// `[]` or `[count]`
    Alloca { allocated: Type, align: Option<Align> },
    /// `[pointer]`
    Load { align: Option<Align>, atomic: Option<Atomicity> },
    /// `[value, pointer]`
    Store { align: Option<Align>, atomic: Option<Atomicity> },
    /// `[pointer, index…]`
    GetElementPtr { source: Type },
    /// `[]`
    Fence(Atomicity),
    /// `[pointer, expected, new]`. The result is `{T, i1}`; before LLVM 3.5 it was `T`, and there was no `failure`.
    CmpXchg { align: Option<Align>, success: Atomicity, failure: Option<Ordering> },
    /// `[pointer, value]`
    AtomicRmw { op: RmwOp, align: Option<Align>, atomic: Atomicity },
    /// `[callee, argument…, bundle operand…]`
    Call { signature: Signature, tail: TailCall },
    /// `[list]`
    VaArg,
    /// `[]` or `[value]`
    Ret,
    /// `[]`; blocks `[target]`
    Br,
    /// `[condition]`; blocks `[if_true, if_false]`
    CondBr,
    /// `[value, case…]`; blocks `[default, target…]`
    Switch,
    /// `[]`
    Unreachable,
    /// `[address]`; blocks are the possible targets.
    IndirectBr,
    /// As `Call`; blocks `[normal, unwind]`
    Invoke { signature: Signature },
    /// As `Call`; blocks `[fallthrough, target…]`
    CallBr { signature: Signature },
    /// `[exception]`
    Resume,
    /// `[clause…]`: a filter where it is an array, else a catch.
    LandingPad,
    /// `[parent]`; blocks `[handler…]`, and last the unwind target if there is one.
    CatchSwitch { unwinds: bool },
    /// `[parent, argument…]`
    CatchPad,
    /// `[parent, argument…]`
    CleanupPad,
    /// `[pad]`; blocks `[target]`
    CatchRet,
    /// `[pad]`; blocks `[]` or `[unwind]`
    CleanupRet,
    /// `#dbg_KIND(…)`, which has no effect. Its arguments are the operands; where `list` is `Some(n)`, the first `n`
    /// stood in a `!DIArgList`.
    DebugRecord { kind: Symbol, list: Option<u16> },
}

impl Op {
    /// Whether the instruction ends its block.
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Ret | Br | CondBr | Switch | Unreachable | IndirectBr | Resume | CatchRet | CleanupRet)
            || matches!(self, Invoke { .. } | CallBr { .. } | CatchSwitch { .. })
    }

    /// Whether this is a phi. Unlike `==`, it is always inlined, which matters in a sweep over a function.
    #[inline]
    pub fn is_phi(self) -> bool {
        matches!(self, Op::Phi)
    }

    /// The signature, for any kind of call.
    pub fn signature(self) -> Option<Signature> {
        match self {
            Op::Call { signature, .. } | Op::Invoke { signature } | Op::CallBr { signature } => Some(signature),
            _ => None,
        }
    }

    /// As [`Op::signature`], to change it.
    pub fn signature_mut(&mut self) -> Option<&mut Signature> {
        match self {
            Op::Call { signature, .. } | Op::Invoke { signature } | Op::CallBr { signature } => Some(signature),
            _ => None,
        }
    }

    /// The keyword of the instruction.
    pub fn name(self) -> &'static str {
        match self {
            Op::Binary(op) => op.name(),
            Op::Cast(op) => op.name(),
            Op::FNeg => "fneg",
            Op::ICmp(_) => "icmp",
            Op::FCmp(_) => "fcmp",
            Op::Select => "select",
            Op::Freeze => "freeze",
            Op::Phi => "phi",
            Op::ExtractElement => "extractelement",
            Op::InsertElement => "insertelement",
            Op::ShuffleVector => "shufflevector",
            Op::ExtractValue => "extractvalue",
            Op::InsertValue => "insertvalue",
            Op::Alloca { .. } => "alloca",
            Op::Load { .. } => "load",
            Op::Store { .. } => "store",
            Op::GetElementPtr { .. } => "getelementptr",
            Op::Fence(_) => "fence",
            Op::CmpXchg { .. } => "cmpxchg",
            Op::AtomicRmw { .. } => "atomicrmw",
            Op::Call { .. } => "call",
            Op::VaArg => "va_arg",
            Op::Ret => "ret",
            Op::Br | Op::CondBr => "br",
            Op::Switch => "switch",
            Op::Unreachable => "unreachable",
            Op::IndirectBr => "indirectbr",
            Op::Invoke { .. } => "invoke",
            Op::CallBr { .. } => "callbr",
            Op::Resume => "resume",
            Op::LandingPad => "landingpad",
            Op::CatchSwitch { .. } => "catchswitch",
            Op::CatchPad => "catchpad",
            Op::CleanupPad => "cleanuppad",
            Op::CatchRet => "catchret",
            Op::CleanupRet => "cleanupret",
            Op::DebugRecord { .. } => "#dbg",
        }
    }
}

/// A line and column of the IR text, from 1. Line 0 means that the thing was not parsed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

impl Place {
    /// `line:column: `, to start a message with; empty where there is no place.
    pub fn prefix(self) -> String {
        if self.line == 0 { String::new() } else { format!("{}:{}: ", self.line, self.column) }
    }
}

/// One instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstData {
    pub op: Op,
    /// The type of the result; `Type::VOID` where there is none.
    pub ty: Type,
    pub flags: Flags,
    pub operands: SmallVec<[Value; 3]>,
    /// A terminator's successors, or a phi's predecessors.
    pub blocks: SmallVec<[Block; 4]>,
    /// Empty for a numbered value. The printer makes names unique.
    pub name: Symbol,
    pub place: Place,
    /// The `!dbg` attachment.
    pub debug_location: Option<Meta>,
    /// The other attachments.
    pub attachments: Attachments,
}

impl InstData {
    /// An instruction with no flags, blocks, name or metadata.
    #[inline]
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Self {
        InstData {
            op,
            ty,
            flags: Flags::empty(),
            operands: SmallVec::from_slice(operands),
            blocks: SmallVec::new(),
            name: Symbol::EMPTY,
            place: Place::default(),
            debug_location: None,
            attachments: Attachments::EMPTY,
        }
    }

    /// The instruction with these flags.
    pub fn with_flags(self, flags: Flags) -> Self {
        InstData { flags, ..self }
    }

    /// The instruction with these blocks.
    #[inline]
    pub fn with_blocks(self, blocks: &[Block]) -> Self {
        InstData { blocks: SmallVec::from_slice(blocks), ..self }
    }

    /// The arguments of a call, without the callee and the bundles; empty for any other instruction.
    pub fn arguments(&self, cx: &Context) -> &[Value] {
        let Some(signature) = self.op.signature() else { return &[] };
        let bundled: usize = cx.signature(signature).bundles.iter().map(|&(_, count)| count as usize).sum();
        self.operands.get(1..self.operands.len().saturating_sub(bundled)).unwrap_or(&[])
    }

    /// Where among the operands of a call each bundle with this tag lies.
    pub fn bundle<'a>(&self, cx: &'a Context, tag: &'a str) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let bundles = self.op.signature().map_or(&[][..], |signature| &cx.signature(signature).bundles);
        let mut end = 1 + self.arguments(cx).len();
        bundles.iter().filter_map(move |&(own_tag, count)| {
            let start = end;
            end += count as usize;
            (cx.text(own_tag) == tag).then_some(start..end)
        })
    }

    /// The predecessors and values of a phi.
    pub fn incoming(&self) -> impl Iterator<Item = (Block, Value)> {
        self.blocks.iter().copied().zip(self.operands.iter().copied())
    }
}
