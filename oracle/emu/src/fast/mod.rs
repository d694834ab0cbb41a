//! The common arithmetic forms, which run on all 32 lanes at once. [`crate::alu`] says what is right; a test holds
//! these to it.

mod loops;

use crate::alu::{
    Alu, BitOp, Clamp, Combine, Compare, Convert, Float, FloatOp, Format, Int, IntOp, Part, Relations, Rounding, Ty,
};
use crate::code::Reg;

/// An integer type of at most 32 bits, as it is widened to a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Narrow {
    unused: u8,
    signed: bool,
}

impl Narrow {
    fn of(int: Int) -> Self {
        Self { unused: 32 - int.bits, signed: int.signed }
    }

    /// A number that, compared as `i32`, sorts as `bits` does in this type.
    #[inline(always)]
    fn key(self, bits: u32) -> i32 {
        (bits << self.unused ^ u32::from(!self.signed) << 31) as i32
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Basic {
    Add,
    Sub,
    Mul,
    Fma,
    Div,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fast {
    Move,
    Select,
    And,
    Or,
    Xor,
    Not,
    Add,
    Sub,
    Mad,
    MadWide {
        signed: bool,
    },
    /// The same where the second factor is 2 to the power `by`, which is from 1 to 30, as in most addresses.
    Index {
        signed: bool,
        by: u8,
    },
    MulHigh,
    Shl,
    Shr(Narrow),
    Funnel {
        left: bool,
    },
    Extreme {
        ty: Narrow,
        max: bool,
    },
    Extend(Narrow),
    Insert,
    /// Of 32 bits, as most loops end.
    Equal {
        negated: bool,
    },
    Compare(Narrow, Relations),
    Add64,
    Sub64,
    Mad64,
    Shl64,
    Shr64 {
        signed: bool,
    },
    Compare64 {
        signed: bool,
        relations: Relations,
    },
    F32(Basic),
    CompareF32(Relations),
    F64(Basic),
    CompareF64(Relations),
}

impl Fast {
    /// The fast form of an operation that has no second result, if there is one. `literal` is the value of the second
    /// source, if that is one.
    pub(crate) fn of(alu: Alu, result: Reg, sources: [Reg; 4], literal: impl Fn() -> Option<u64>) -> Option<Self> {
        let fits = |int: Int| (int.bits > 32) == result.is_wide();
        match alu {
            Alu::Int(IntOp::Mad(Part::Wide), Int { bits: 32, signed }) if result.is_wide() => Some(match literal() {
                Some(factor @ 2..=0x4000_0000) if factor.is_power_of_two() => {
                    Self::Index { signed, by: factor.ilog2() as u8 }
                }
                _ => Self::MadWide { signed },
            }),
            Alu::Int(op, int) if fits(int) && !sources.contains(&Reg::CARRY) => Self::of_int(op, int, sources[2]),
            Alu::Bits(op, int) if fits(int) => Self::of_bits(op, int),
            Alu::Float(float) => Self::of_float(float),
            Alu::Compare(compare) => Self::of_compare(compare),
            Alu::Convert(convert) => Self::of_convert(convert, result),
            _ => None,
        }
    }

    fn of_int(op: IntOp, int: Int, addend: Reg) -> Option<Self> {
        Some(match (op, int.bits) {
            (IntOp::Add, 64) => Self::Add64,
            (IntOp::Sub, 64) => Self::Sub64,
            (IntOp::Mad(Part::Low), 64) => Self::Mad64,
            (_, 64) => return None,
            (IntOp::Add, _) => Self::Add,
            (IntOp::Sub, _) => Self::Sub,
            (IntOp::Mad(Part::Low), _) => Self::Mad,
            (IntOp::Mad(Part::High), 32) if !int.signed && addend == Reg::ZERO => Self::MulHigh,
            (IntOp::Min { relu: false }, _) => Self::Extreme { ty: Narrow::of(int), max: false },
            (IntOp::Max { relu: false }, _) => Self::Extreme { ty: Narrow::of(int), max: true },
            _ => return None,
        })
    }

    fn of_bits(op: BitOp, int: Int) -> Option<Self> {
        Some(match (op, int.bits) {
            (BitOp::Move, _) => Self::Move,
            (BitOp::Select, _) => Self::Select,
            (BitOp::And, _) => Self::And,
            (BitOp::Or, _) => Self::Or,
            (BitOp::Xor, _) => Self::Xor,
            (BitOp::Not, _) => Self::Not,
            (BitOp::Shl, 64) => Self::Shl64,
            (BitOp::Shr, 64) => Self::Shr64 { signed: int.signed },
            (BitOp::Shl, _) => Self::Shl,
            (BitOp::Shr, _) => Self::Shr(Narrow::of(int)),
            (BitOp::Funnel { left, clamp: false }, 32) => Self::Funnel { left },
            (BitOp::Insert, 32) => Self::Insert,
            _ => return None,
        })
    }

    fn of_float(float: Float) -> Option<Self> {
        let basic = match float.op {
            _ if float.pair || float.rounding != Rounding::Nearest || float.clamp != Clamp::default() => return None,
            FloatOp::Add => Basic::Add,
            FloatOp::Sub => Basic::Sub,
            FloatOp::Mul => Basic::Mul,
            FloatOp::Fma => Basic::Fma,
            FloatOp::Div => Basic::Div,
            _ => return None,
        };
        match float.format {
            Format::F32 => Some(Self::F32(basic)),
            Format::F64 => Some(Self::F64(basic)),
            _ => None,
        }
    }

    fn of_compare(Compare { relations, ty, flush, combine, result }: Compare) -> Option<Self> {
        Some(match ty {
            _ if flush || combine != Combine::Alone || result != Ty::PRED => return None,
            Ty::Int(Int { bits: 64, signed }) => Self::Compare64 { signed, relations },
            Ty::Int(Int { bits: 32, .. }) if matches!(relations, Relations::SAME | Relations::OTHER) => {
                Self::Equal { negated: relations == Relations::OTHER }
            }
            Ty::Int(int) => Self::Compare(Narrow::of(int), relations),
            Ty::Float(Format::F32) => Self::CompareF32(relations),
            Ty::Float(Format::F64) => Self::CompareF64(relations),
            _ => return None,
        })
    }

    fn of_convert(convert: Convert, result: Reg) -> Option<Self> {
        let (Ty::Int(to), Ty::Int(from), false) = (convert.to, convert.from, convert.clamp.unit) else { return None };
        let kept = if to.bits <= from.bits { to } else { from };
        let extends_twice = kept.signed && !to.signed && result.bits() > to.bits;
        (!extends_twice).then(|| if kept.bits == 64 { Self::Move } else { Self::Extend(Narrow::of(kept)) })
    }
}
