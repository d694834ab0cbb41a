//! What each arithmetic instruction computes in one lane, as the PTX ISA gives it.
//!
//! This is the reference: it covers every form, and knows nothing of registers or warps. A source may hold anything
//! above the width of its type, and the caller cuts a result to the width of its register.

mod bits;
mod compare;
mod convert;
mod float;
mod format;
mod int;
mod sparse;
mod video;

use warpsmith_ptx::isa::DataType;

pub(crate) use bits::{BitOp, Permute};
pub(crate) use compare::{Combine, Compare, Relations};
pub(crate) use convert::{Convert, FixedPoint, Pack, Stochastic};
pub(crate) use float::{Float, FloatOp, Function, OUT_OF_BOUNDS, Test};
pub(crate) use format::{Clamp, Format, Rounding};
pub(crate) use int::{Int, IntOp, Part};
pub(crate) use sparse::BestTwo;
pub(crate) use video::{Field, Secondary, Video, VideoOp};

/// The type that an opcode names. A predicate is an integer of one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    Int(Int),
    IntPair(Int),
    Float(Format),
    FloatPair(Format),
}

impl Ty {
    pub(crate) const PRED: Self = Self::Int(Int::unsigned(1));
    pub(crate) const U32: Self = Self::Int(Int::U32);
    pub(crate) const U64: Self = Self::Int(Int::U64);

    pub(crate) fn of(ty: DataType) -> Option<Self> {
        Some(match ty {
            DataType::B32 | DataType::U32 => Self::U32,
            DataType::B64 | DataType::U64 => Self::U64,
            DataType::B16 | DataType::U16 => Self::Int(Int::unsigned(16)),
            DataType::B8 | DataType::U8 => Self::Int(Int::unsigned(8)),
            DataType::B128 => Self::Int(Int::unsigned(128)),
            DataType::S8 => Self::Int(Int::signed(8)),
            DataType::S16 => Self::Int(Int::signed(16)),
            DataType::S32 => Self::Int(Int::S32),
            DataType::S64 => Self::Int(Int::S64),
            DataType::Pred => Self::PRED,
            DataType::U16x2 => Self::IntPair(Int::unsigned(16)),
            DataType::S16x2 => Self::IntPair(Int::signed(16)),
            DataType::F16x2 => Self::FloatPair(Format::F16),
            DataType::Bf16x2 => Self::FloatPair(Format::Bf16),
            DataType::F32x2 => Self::FloatPair(Format::F32),
            DataType::E4m3x2 => Self::FloatPair(Format::E4m3),
            DataType::E5m2x2 => Self::FloatPair(Format::E5m2),
            DataType::E2m3x2 => Self::FloatPair(Format::E2m3),
            DataType::E3m2x2 => Self::FloatPair(Format::E3m2),
            DataType::E2m1x2 => Self::FloatPair(Format::E2m1),
            DataType::Ue8m0x2 => Self::FloatPair(Format::Ue8m0),
            DataType::Ue5m3x2 => Self::FloatPair(Format::Ue5m3),
            _ => Self::Float(Format::of(ty)?),
        })
    }

    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Int(int) => int.bits.into(),
            Self::IntPair(int) => 2 * u32::from(int.bits),
            Self::Float(format) => format.bits(),
            Self::FloatPair(format) => 2 * format.bits(),
        }
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Int(Int { signed: true, .. }))
    }
}

/// One operation on up to four sources.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Alu {
    Int(IntOp, Int),
    IntPair(IntOp, Int),
    Bits(BitOp, Int),
    Float(Float),
    Compare(Compare),
    Convert(Convert),
    Stochastic(Stochastic),
    Pack(Pack),
    Video(Video),
    /// A conversion to a pair, whose last source is a scale factor or two.
    Scaled(Convert),
    FixedPoint(FixedPoint),
    BestTwo(BestTwo),
}

impl Alu {
    /// The result, and the second result of the instructions that have one: a carry or a predicate.
    pub(crate) fn eval(&self, sources: [u64; 4]) -> (u64, bool) {
        match *self {
            Self::Int(op, ty) => op.eval(ty, sources),
            Self::IntPair(op, ty) => (in_halves(ty.bits.into(), sources, |half| op.eval(ty, half).0), false),
            Self::Bits(op, ty) => op.eval(ty, sources),
            Self::Float(float) => (float.eval(sources), false),
            Self::Compare(compare) => compare.eval(sources),
            Self::Convert(convert) => (convert.eval(sources), false),
            Self::Stochastic(stochastic) => (stochastic.eval(sources), false),
            Self::Pack(pack) => (pack.eval(sources), false),
            Self::Video(video) => (video.eval(sources), false),
            Self::Scaled(convert) => (convert.eval_scaled(sources), false),
            Self::FixedPoint(convert) => (convert.eval(sources), false),
            Self::BestTwo(choice) => (choice.eval(sources), false),
        }
    }
}

/// The lowest `bits` bits, for 1 to 64.
pub(crate) const fn low_bits(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// Applies `each` to the low halves of packed sources, and to the high ones.
fn in_halves(bits: u32, sources: [u64; 4], each: impl Fn([u64; 4]) -> u64) -> u64 {
    let half = |shift: u32| (each(sources.map(|source| source >> shift)) & low_bits(bits)) << shift;
    half(0) | half(bits)
}
