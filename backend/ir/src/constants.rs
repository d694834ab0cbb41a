//! Constants, as they were written: nothing here folds.

use num_bigint::BigUint;
use num_traits::One;

use crate::{Const, Context, Flags, Global, Op, Symbol, Type, TypeKind, Value};

/// A constant and its type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstData {
    pub ty: Type,
    pub kind: ConstKind,
}

/// The forms of a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
// A tag of its own is quicker to test than one that hides in a field.
#[repr(u8)]
pub enum ConstKind {
    /// An integer of at most 128 bits, zero-extended.
    Int(u128),
    /// An integer of more than 128 bits, zero-extended.
    WideInt(BigUint),
    /// The bits of a float, in its own format.
    Float(u128),
    /// `null`, `none`, or `zeroinitializer` of a type that is not a number.
    Zero,
    Undef,
    Poison,
    /// The members of a struct, array or vector.
    Aggregate(Box<[Const]>),
    /// An array of `i8`, written `c"…"`.
    Bytes(Box<[u8]>),
    /// A vector with one value in every element.
    Splat(Const),
    /// The address of a global.
    Global(Global),
    /// A constant expression, with operands as for the instruction.
    Expr {
        op: Op,
        flags: Flags,
        operands: Box<[Const]>,
    },
    /// The address of a block, by its name or number.
    BlockAddress {
        function: Global,
        block: Symbol,
    },
    /// A keyword before constants, which only other targets use: `dso_local_equivalent`, `no_cfi`, `ptrauth`.
    Wrapped {
        keyword: Symbol,
        operands: Box<[Const]>,
    },
    /// Inline assembly, which is only ever a callee.
    InlineAsm(InlineAsm),
}

/// The text and constraints of inline assembly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub text: Symbol,
    pub constraints: Symbol,
    pub side_effects: bool,
    /// The other keywords, as written: `alignstack`, `inteldialect`, `unwind`.
    pub keywords: Symbol,
}

/// The `i32` and `i64` below this are most of the constants that are asked for, and are found with no hashing.
pub(crate) const SMALL_INTS: i128 = 65;

impl Context {
    /// Interns a constant. Integers must be in range: [`Context::int`] sees to that.
    pub fn intern_const(&mut self, ty: Type, kind: ConstKind) -> Const {
        self.constants.intern(ConstData { ty, kind })
    }

    /// What `constant` stands for.
    pub fn constant(&self, constant: Const) -> &ConstData {
        self.constants.get(constant)
    }

    /// How many constants there are; every index is below it.
    pub fn const_count(&self) -> usize {
        self.constants.len()
    }

    /// `value`, sign-extended or cut to the integer type `ty`; for a vector of integers, that in every element.
    pub fn int(&mut self, ty: Type, value: i128) -> Const {
        let (Type::I32 | Type::I64, 0..SMALL_INTS) = (ty, value) else { return self.intern_int(ty, value) };
        let slot = 2 * value as usize + usize::from(ty == Type::I64);
        self.small_ints[slot].expand().unwrap_or_else(|| {
            let constant = self.intern_int(ty, value);
            self.small_ints[slot] = constant.into();
            constant
        })
    }

    fn intern_int(&mut self, ty: Type, value: i128) -> Const {
        let scalar = self.scalar_type(ty);
        let kind = match self.int_bits(scalar).unwrap_or(128) {
            bits @ 1..=128 => ConstKind::Int(value.cast_unsigned() & (u128::MAX >> (128 - bits))),
            bits if value < 0 => ConstKind::WideInt((BigUint::one() << bits) - value.unsigned_abs()),
            _ => ConstKind::WideInt(value.unsigned_abs().into()),
        };
        self.splat_of(ty, kind)
    }

    /// As [`Context::int`], for an unsigned value of any size.
    pub fn big_int(&mut self, ty: Type, value: &BigUint) -> Const {
        let bits = self.int_bits(self.scalar_type(ty)).unwrap_or(128);
        let value = if value.bits() > u64::from(bits) { value % (BigUint::one() << bits) } else { value.clone() };
        let kind = match u128::try_from(&value) {
            Ok(small) if bits <= 128 => ConstKind::Int(small),
            _ => ConstKind::WideInt(value),
        };
        self.splat_of(ty, kind)
    }

    /// The float of type `ty` with these bits; for a vector of floats, that in every element.
    pub fn float(&mut self, ty: Type, bits: u128) -> Const {
        self.splat_of(ty, ConstKind::Float(bits))
    }

    fn splat_of(&mut self, ty: Type, kind: ConstKind) -> Const {
        let scalar = self.scalar_type(ty);
        let element = self.intern_const(scalar, kind);
        if scalar == ty { element } else { self.intern_const(ty, ConstKind::Splat(element)) }
    }

    /// The value of `ty` whose bits are all zero.
    pub fn zero(&mut self, ty: Type) -> Const {
        match self.kind(ty) {
            TypeKind::Int(_) => self.int(ty, 0),
            TypeKind::Float(_) => self.float(ty, 0),
            _ => self.intern_const(ty, ConstKind::Zero),
        }
    }

    /// `undef`.
    pub fn undef(&mut self, ty: Type) -> Const {
        self.intern_const(ty, ConstKind::Undef)
    }

    /// `poison`.
    pub fn poison(&mut self, ty: Type) -> Const {
        self.intern_const(ty, ConstKind::Poison)
    }

    /// The form of `value`, if it is a constant.
    pub fn const_kind(&self, value: impl Into<Value>) -> Option<&ConstKind> {
        Some(&self.constant(value.into().as_const()?).kind)
    }

    /// The zero-extended value, if `value` is a constant integer of at most 128 bits.
    pub fn as_uint(&self, value: impl Into<Value>) -> Option<u128> {
        if let ConstKind::Int(bits) = *self.const_kind(value)? { Some(bits) } else { None }
    }

    /// The sign-extended value, if `value` is a constant integer of at most 128 bits.
    pub fn as_sint(&self, value: impl Into<Value>) -> Option<i128> {
        let constant = value.into().as_const()?;
        let bits = self.as_uint(constant)?;
        let unused = 128u32.checked_sub(self.int_bits(self.constant(constant).ty)?)?;
        Some((bits << unused).cast_signed() >> unused)
    }

    /// Whether every bit of `constant` is zero.
    pub fn is_zero(&self, constant: Const) -> bool {
        match &self.constant(constant).kind {
            ConstKind::Int(0) | ConstKind::Float(0) | ConstKind::Zero => true,
            ConstKind::WideInt(value) => value.bits() == 0,
            ConstKind::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
            kind @ (ConstKind::Aggregate(_) | ConstKind::Splat(_)) => {
                kind.operands().iter().all(|&member| self.is_zero(member))
            }
            _ => false,
        }
    }

    /// The global, if `value` is exactly its address.
    pub fn as_global(&self, value: impl Into<Value>) -> Option<Global> {
        if let ConstKind::Global(global) = *self.const_kind(value)? { Some(global) } else { None }
    }

    /// Member `index` of a struct, array or vector constant, unless that is a constant expression.
    pub fn const_member(&mut self, constant: Const, index: u64) -> Option<Const> {
        let data = self.constant(constant);
        let ty = self.member_type(data.ty, index).filter(|_| index < self.member_count(data.ty))?;
        match &data.kind {
            ConstKind::Aggregate(members) => members.get(usize::try_from(index).ok()?).copied(),
            ConstKind::Splat(element) => Some(*element),
            ConstKind::Bytes(bytes) => {
                let byte = *bytes.get(usize::try_from(index).ok()?)?;
                Some(self.int(ty, byte.into()))
            }
            ConstKind::Zero => Some(self.zero(ty)),
            ConstKind::Undef => Some(self.undef(ty)),
            ConstKind::Poison => Some(self.poison(ty)),
            _ => None,
        }
    }
}

impl ConstKind {
    /// The constants that this one is made of.
    pub fn operands(&self) -> &[Const] {
        match self {
            ConstKind::Aggregate(operands) | ConstKind::Expr { operands, .. } | ConstKind::Wrapped { operands, .. } => {
                operands
            }
            ConstKind::Splat(element) => std::slice::from_ref(element),
            _ => &[],
        }
    }
}
