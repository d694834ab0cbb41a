//! A value of any type, held in legal registers. Each operator on terms appends the legal code for that operation, so
//! an expansion is written once, for every width, as if all integer types were legal.

use std::ops;

use smallvec::SmallVec;
use warpsmith_ir::{BinaryOp, CastOp, Flags, IntPredicate, Op, Type, Value};

use super::lowering::{Home, Lowering, Shape, register_for};
use crate::builtin::Builtin;

#[derive(Clone, Copy)]
pub(super) struct Term<'l> {
    pub lowering: &'l Lowering<'l>,
    pub ty: Type,
    pub home: Home,
}

pub(super) type Terms<'l> = SmallVec<[Term<'l>; 4]>;

/// A term, or a number that takes the type of the other operand.
pub(super) trait Operand<'l> {
    fn like(self, other: Term<'l>) -> Term<'l>;
}

impl<'l> Operand<'l> for Term<'l> {
    fn like(self, _: Term<'l>) -> Term<'l> {
        self
    }
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl<'l> Operand<'l> for $number {
            fn like(self, other: Term<'l>) -> Term<'l> {
                other.lowering.int(other.ty, self.into())
            }
        }
    )*};
}
numbers!(i32 u32 u64 i128);

macro_rules! operators {
    ($($name:ident $method:ident $op:ident,)*) => {$(
        impl<'l, T: Operand<'l>> ops::$name<T> for Term<'l> {
            type Output = Term<'l>;

            fn $method(self, right: T) -> Term<'l> {
                self.binary(BinaryOp::$op, right)
            }
        }
    )*};
}
operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,
    Shl shl Shl, Shr shr LShr,
}

impl<'l> ops::Not for Term<'l> {
    type Output = Term<'l>;

    fn not(self) -> Term<'l> {
        self ^ -1
    }
}

impl<'l> ops::Neg for Term<'l> {
    type Output = Term<'l>;

    fn neg(self) -> Term<'l> {
        self.number(0) - self
    }
}

macro_rules! comparisons {
    ($($method:ident $predicate:ident,)*) => {
        impl<'l> Term<'l> {$(
            pub(super) fn $method(self, right: impl Operand<'l>) -> Term<'l> {
                self.icmp(IntPredicate::$predicate, right.like(self))
            }
        )*}
    };
}
comparisons! { eq Eq, ne Ne, ult Ult, ugt Ugt, uge Uge, slt Slt, sgt Sgt, sge Sge, }

macro_rules! extremes {
    ($($method:ident $builtin:ident,)*) => {
        impl<'l> Term<'l> {$(
            pub(super) fn $method(self, other: impl Operand<'l>) -> Term<'l> {
                self.extreme(Builtin::$builtin, other.like(self))
            }
        )*}
    };
}
extremes! { smin SMin, smax SMax, umin UMin, }

impl<'l> Term<'l> {
    pub(super) fn shape(self) -> Shape {
        self.lowering.shape(self.ty)
    }

    pub(super) fn bits(self) -> u32 {
        self.lowering.bits(self.ty)
    }

    /// The one register of a term that has no parts.
    pub(super) fn value(self) -> Value {
        match self.home {
            Home::Register(value) => value,
            Home::Parts { .. } => unreachable!("only scalars of at most 64 bits are asked for their register"),
        }
    }

    /// The same registers, seen as another type of the same shape.
    pub(super) fn retyped(self, ty: Type) -> Term<'l> {
        Term { ty, ..self }
    }

    /// The whole register of a narrow integer; any other term as it is.
    pub(super) fn register(self) -> Term<'l> {
        if let Shape::Narrow(bits) = self.shape() { self.retyped(register_for(bits)) } else { self }
    }

    pub(super) fn len(self) -> usize {
        if let Home::Parts { len, .. } = self.home { len as usize } else { 0 }
    }

    /// A limb, lane or member.
    pub(super) fn part(self, index: usize) -> Term<'l> {
        let Home::Parts { start, .. } = self.home else { return self };
        let (ty, home) = self.lowering.parts.borrow()[start as usize + index];
        Term { ty, home, ..self }
    }

    pub(super) fn parts(self) -> impl DoubleEndedIterator<Item = Term<'l>> + ExactSizeIterator + Clone {
        (0..self.len()).map(move |index| self.part(index))
    }

    /// The value, if this is a constant integer of at most 64 bits.
    pub(super) fn as_constant(self) -> Option<u64> {
        let Home::Register(value) = self.home else { return None };
        let number = self.lowering.cx().as_uint(value)? as u64;
        Some(number & (u64::MAX >> (64 - self.bits())))
    }

    /// The value of a constant that the verifier has seen to be an index.
    pub(super) fn as_index(self) -> usize {
        self.as_constant().unwrap_or(0) as usize
    }

    /// The operands of the instruction that made this register, if that is `op`.
    pub(super) fn made_by(self, op: Op) -> Option<(Value, Value)> {
        let Home::Register(value) = self.home else { return None };
        let body = self.lowering.body();
        let data = body.definition(value).filter(|data| data.op == op)?;
        Some((data.operands[0], data.operands[1]))
    }

    /// A constant of the same type.
    pub(super) fn number(self, value: i128) -> Term<'l> {
        self.lowering.int(self.ty, value)
    }

    /// The constant of the same type with only bit `position` set.
    pub(super) fn bit(self, position: u32) -> Term<'l> {
        self.number(1) << position
    }

    pub(super) fn binary(self, op: BinaryOp, right: impl Operand<'l>) -> Term<'l> {
        // A shift takes an amount of any type.
        self.lowering.int_binary(op, Flags::empty(), self, right.like(self).zext(self.ty))
    }

    pub(super) fn ashr(self, amount: impl Operand<'l>) -> Term<'l> {
        self.binary(BinaryOp::AShr, amount)
    }

    pub(super) fn is_negative(self) -> Term<'l> {
        self.slt(0)
    }

    /// `if_true` where this `i1` is set, else `if_false`.
    pub(super) fn select(self, if_true: Term<'l>, if_false: impl Operand<'l>) -> Term<'l> {
        let lowering = self.lowering;
        lowering.map_registers([if_true, if_false.like(if_true)], |[yes, no]| {
            lowering.emit(Op::Select, Flags::empty(), yes.ty, &[self.value(), yes.value(), no.value()])
        })
    }

    /// This integer, zero-extended or cut to `ty`.
    pub(super) fn zext(self, ty: Type) -> Term<'l> {
        self.resize(ty, false)
    }

    /// This integer, sign-extended or cut to `ty`.
    pub(super) fn sext(self, ty: Type) -> Term<'l> {
        self.resize(ty, true)
    }

    /// As [`Term::resize`], to the integer of `bits` bits.
    pub(super) fn with_bits(self, bits: u32, signed: bool) -> Term<'l> {
        self.resize(self.lowering.int_type(bits), signed)
    }

    /// Appends a legal cast of this register.
    pub(super) fn emit_cast(self, op: CastOp, flags: Flags, ty: Type) -> Term<'l> {
        if self.ty == ty { self } else { self.lowering.emit(Op::Cast(op), flags, ty, &[self.value()]) }
    }

    /// The integer with the bits of this value.
    pub(super) fn to_bits(self) -> Term<'l> {
        self.bitcast(self.lowering.int_type(self.bits()))
    }
}
