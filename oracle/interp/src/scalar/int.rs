//! Integers of at most 64 bits. Operands and results are zero-extended.

use warpsmith_ir::{Flags, IntPredicate};

use super::{ones, signed};

/// An arithmetic operation that may leave the range of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Shl,
}

/// Its alignment makes it one word. The compiler does not see through a constant of three bytes in a large function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8, align(4))]
pub(crate) enum IntOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    Compare(IntPredicate),
    Trunc,
    ZExt,
    SExt,
    UMin,
    UMax,
    SMin,
    SMax,
    /// With `NSW`, the least value is poison.
    Abs,
    CountOnes,
    /// With `EXACT`, zero is poison.
    LeadingZeros,
    /// With `EXACT`, zero is poison.
    TrailingZeros,
    SwapBytes,
    ReverseBits,
    FunnelLeft,
    FunnelRight,
    Saturating {
        op: Arithmetic,
        signed: bool,
    },
    Overflows {
        op: Arithmetic,
        signed: bool,
    },
    /// The upper half of the full product.
    MulHigh {
        signed: bool,
    },
    /// -1, 0 or 1.
    ThreeWay {
        signed: bool,
    },
    /// The third operand is the scale.
    MulFixed {
        signed: bool,
        saturating: bool,
    },
    CarrylessMul,
}

/// An operation on operands of `width` bits, with a result of `to` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IntFn {
    pub op: IntOp,
    pub width: u32,
    pub to: u32,
    pub flags: Flags,
}

impl IntOp {
    #[inline(always)]
    pub(crate) fn arity(self) -> usize {
        use IntOp::*;
        match self {
            Trunc | ZExt | SExt | Abs | CountOnes | LeadingZeros | TrailingZeros | SwapBytes | ReverseBits => 1,
            FunnelLeft | FunnelRight | MulFixed { .. } => 3,
            _ => 2,
        }
    }

    pub(crate) fn divides(self) -> bool {
        matches!(self, IntOp::UDiv | IntOp::SDiv | IntOp::URem | IntOp::SRem)
    }
}

pub(crate) fn is_signed(predicate: IntPredicate) -> bool {
    matches!(predicate, IntPredicate::Sgt | IntPredicate::Sge | IntPredicate::Slt | IntPredicate::Sle)
}

/// Whether `predicate` holds of two values that are already in its order.
#[inline(always)]
pub(crate) fn holds<T: PartialOrd>(predicate: IntPredicate, a: T, b: T) -> bool {
    use IntPredicate::*;
    match predicate {
        Eq => a == b,
        Ne => a != b,
        Ugt | Sgt => a > b,
        Uge | Sge => a >= b,
        Ult | Slt => a < b,
        Ule | Sle => a <= b,
    }
}

impl IntFn {
    /// With no flags, and the result that the operation has for this width.
    pub(crate) fn new(op: IntOp, width: u32) -> Self {
        let to = if matches!(op, IntOp::Compare(_) | IntOp::Overflows { .. }) { 1 } else { width };
        Self { op, width, to, flags: Flags::empty() }
    }

    /// The result. It is some value of the type even where the operation gives poison or is undefined.
    #[inline(always)]
    pub(crate) fn apply(self, [a, b, c]: [u64; 3]) -> u64 {
        let width = self.width;
        let sa = signed(a, width);
        let sb = signed(b, width);
        let result = match self.op {
            IntOp::Add => a.wrapping_add(b),
            IntOp::Sub => a.wrapping_sub(b),
            IntOp::Mul if width <= 32 => u64::from(a as u32) * u64::from(b as u32),
            IntOp::Mul => a.wrapping_mul(b),
            IntOp::Shl => a << (b & 63),
            IntOp::LShr => a >> (b & 63),
            IntOp::AShr => (sa >> (b & 63)).cast_unsigned(),
            IntOp::And => a & b,
            IntOp::Or => a | b,
            IntOp::Xor => a ^ b,
            IntOp::Compare(predicate) if is_signed(predicate) => holds(predicate, sa, sb).into(),
            IntOp::Compare(predicate) => holds(predicate, a, b).into(),
            IntOp::Trunc | IntOp::ZExt => a,
            IntOp::SExt => sa.cast_unsigned(),
            IntOp::UMin => a.min(b),
            IntOp::UMax => a.max(b),
            IntOp::SMin => sa.min(sb).cast_unsigned(),
            IntOp::SMax => sa.max(sb).cast_unsigned(),
            IntOp::FunnelLeft => {
                let by = modulo(c, width);
                a << by | (b >> 1) >> (u64::from(width) - 1 - by)
            }
            IntOp::FunnelRight => {
                let by = modulo(c, width);
                (a << 1) << (u64::from(width) - 1 - by) | b >> by
            }
            _ => self.apply_rare(a, b, c),
        };
        // This is `ones` of a width that is not 0, in fewer instructions.
        result & u64::MAX >> (self.to.wrapping_neg() % 64)
    }

    fn apply_rare(self, a: u64, b: u64, c: u64) -> u64 {
        let width = self.width;
        let sa = signed(a, width);
        let sb = signed(b, width);
        match self.op {
            IntOp::UDiv => a.checked_div(b).unwrap_or(0),
            IntOp::URem => a.checked_rem(b).unwrap_or(0),
            IntOp::SDiv => sa.checked_div(sb).unwrap_or(0).cast_unsigned(),
            IntOp::SRem => sa.checked_rem(sb).unwrap_or(0).cast_unsigned(),
            IntOp::Abs => sa.unsigned_abs(),
            IntOp::CountOnes => a.count_ones().into(),
            IntOp::LeadingZeros => (a.leading_zeros() - (64 - width)).into(),
            IntOp::TrailingZeros => a.trailing_zeros().min(width).into(),
            IntOp::SwapBytes => a.swap_bytes() >> (64 - width),
            IntOp::ReverseBits => a.reverse_bits() >> (64 - width),
            IntOp::Saturating { op, signed } => self.clamp(self.unbounded(op, signed, a, b), signed) as u64,
            IntOp::Overflows { op, signed } => self.overflows(op, signed, a, b).into(),
            IntOp::MulHigh { signed: true } => ((i128::from(sa) * i128::from(sb)) >> width) as u64,
            IntOp::MulHigh { signed: false } => ((u128::from(a) * u128::from(b)) >> width) as u64,
            IntOp::ThreeWay { signed: true } => sa.cmp(&sb) as i64 as u64,
            IntOp::ThreeWay { signed: false } => a.cmp(&b) as i64 as u64,
            IntOp::MulFixed { signed, .. } => self.clamp(self.fixed_product(signed, a, b, c), signed) as u64,
            IntOp::CarrylessMul => (0..width).filter(|bit| b >> bit & 1 == 1).fold(0, |sum, bit| sum ^ a << bit),
            _ => unreachable!("`apply` has the other operations"),
        }
    }

    /// Whether the operation gives poison.
    pub(crate) fn poisons(self, operands: [u64; 3], result: u64) -> bool {
        self.poison(operands, result) != 0
    }

    /// Some bits if the operation gives poison, and else none. Vector code does this with no comparison.
    #[inline(always)]
    pub(crate) fn poison(self, [a, b, c]: [u64; 3], result: u64) -> u64 {
        let width = self.width;
        let under = |flag| u64::from(self.flags.contains(flag)).wrapping_neg();
        let nuw = under(Flags::NUW);
        let nsw = under(Flags::NSW);
        let exact = under(Flags::EXACT);
        let sign = 1 << (width - 1);
        let too_far = b.saturating_sub(u64::from(width) - 1);
        match self.op {
            IntOp::Add => sign & (nuw & (a & b | (a | b) & !result) | nsw & (a ^ result) & (b ^ result)),
            IntOp::Sub => sign & (nuw & (!a & b | (!a | b) & result) | nsw & (a ^ b) & (a ^ result)),
            IntOp::Mul if width <= 32 => {
                let unsigned = u64::from(a as u32) * u64::from(b as u32);
                let product = signed(a, width).wrapping_mul(signed(b, width)).cast_unsigned();
                (nuw & unsigned | nsw & product.wrapping_add(sign)) >> width
            }
            IntOp::Mul => u64::from(
                nuw != 0 && self.overflows(Arithmetic::Mul, false, a, b)
                    || nsw != 0 && self.overflows(Arithmetic::Mul, true, a, b),
            ),
            IntOp::Shl => {
                too_far
                    | nuw & (result >> (b & 63) ^ a)
                    | nsw & (signed(result, width) >> (b & 63) ^ signed(a, width)).cast_unsigned()
            }
            IntOp::LShr | IntOp::AShr => too_far | exact & ((result << (b & 63)) & ones(width) ^ a),
            IntOp::UDiv | IntOp::SDiv => exact & (result.wrapping_mul(b) & ones(width) ^ a),
            IntOp::Or => under(Flags::DISJOINT) & a & b,
            IntOp::Compare(_) => under(Flags::SAMESIGN) & sign & (a ^ b),
            IntOp::Trunc => nuw & (result ^ a) | nsw & (signed(result, self.to) ^ signed(a, width)).cast_unsigned(),
            IntOp::ZExt => under(Flags::NNEG) & sign & a,
            IntOp::Abs => nsw & sign & result,
            IntOp::LeadingZeros | IntOp::TrailingZeros => exact & u64::from(a == 0),
            IntOp::Saturating { op: Arithmetic::Shl, .. } => too_far,
            IntOp::MulFixed { signed, saturating: false } => {
                let product = self.fixed_product(signed, a, b, c);
                u64::from(self.clamp(product, signed) != product)
            }
            _ => 0,
        }
    }

    /// Why a division is undefined, if it is.
    pub(crate) fn bad_division(self, a: u64, b: u64) -> Option<&'static str> {
        let overflows = a == 1 << (self.width - 1) && b == ones(self.width);
        match self.op {
            _ if b == 0 => Some("division by zero"),
            IntOp::SDiv | IntOp::SRem if overflows => Some("signed division of the least value by -1"),
            _ => None,
        }
    }

    fn value(self, bits: u64, is_signed: bool) -> i128 {
        if is_signed { signed(bits, self.width).into() } else { bits.into() }
    }

    /// The result in the integers, or one that is as far out of range.
    fn unbounded(self, op: Arithmetic, signed: bool, a: u64, b: u64) -> i128 {
        let x = self.value(a, signed);
        let y = self.value(b, signed);
        match op {
            Arithmetic::Add => x + y,
            Arithmetic::Sub => x - y,
            Arithmetic::Mul => x.saturating_mul(y),
            Arithmetic::Shl => x << (b & 63),
        }
    }

    fn fixed_product(self, signed: bool, a: u64, b: u64, scale: u64) -> i128 {
        if signed {
            self.unbounded(Arithmetic::Mul, true, a, b) >> scale.min(127)
        } else {
            i128::try_from((u128::from(a) * u128::from(b)) >> scale.min(127)).unwrap_or(i128::MAX)
        }
    }

    fn clamp(self, value: i128, signed: bool) -> i128 {
        let half = 1i128 << (self.width - 1);
        if signed { value.clamp(-half, half - 1) } else { value.clamp(0, 2 * half - 1) }
    }

    fn overflows(self, op: Arithmetic, signed: bool, a: u64, b: u64) -> bool {
        let value = self.unbounded(op, signed, a, b);
        self.clamp(value, signed) != value
    }
}

#[inline(always)]
fn modulo(amount: u64, width: u32) -> u64 {
    if width.is_power_of_two() { amount & u64::from(width - 1) } else { amount % u64::from(width) }
}
