//! Operands. All are small and `Copy`; names and nested lists live in the [`Body`](crate::Body) that made them.

use crate::{Text, Type};

/// A family of numbered registers, with the prefix that llc and nvcc give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RegClass {
    /// `%p`
    Pred,
    /// `%rs`
    B16,
    /// `%r`
    B32,
    /// `%rd`
    B64,
    /// `%rq`
    B128,
    /// `%f`
    F32,
    /// `%fd`
    F64,
}

impl RegClass {
    /// Every class; `class as usize` is its position.
    pub const ALL: [Self; 7] = [Self::Pred, Self::B16, Self::B32, Self::B64, Self::B128, Self::F32, Self::F64];

    /// What a register's name holds before its number.
    pub const fn prefix(self) -> &'static str {
        ["%p", "%rs", "%r", "%rd", "%rq", "%f", "%fd"][self as usize]
    }

    /// The class whose prefix this is.
    pub fn from_prefix(prefix: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|class| class.prefix() == prefix)
    }

    /// The type with which [`Body::declare_registers`](crate::Body::declare_registers) declares the class.
    pub const fn ty(self) -> Type {
        [Type::Pred, Type::B16, Type::B32, Type::B64, Type::B128, Type::F32, Type::F64][self as usize]
    }
}

/// A short spelling of an identifier such as `%rd7`. Its type is whatever its declaration says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    /// Gives the prefix.
    pub class: RegClass,
    /// The number after the prefix.
    pub index: u32,
}

impl Reg {
    /// The register numbered `index` of `class`.
    pub const fn new(class: RegClass, index: u32) -> Self {
        Self { class, index }
    }

    /// The register that prints as `name`, if any does.
    pub fn from_name(name: &str) -> Option<Self> {
        let (prefix, digits) = name.split_at(name.bytes().position(|byte| byte.is_ascii_digit())?);
        let class = RegClass::from_prefix(prefix).filter(|_| digits == "0" || !digits.starts_with('0'))?;
        Some(Self { class, index: digits.parse().ok()? })
    }
}

/// An identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ident {
    /// A numbered register.
    Reg(Reg),
    /// Any other register, a special register, a variable, a function or a label, with its selector if any: `%tid.x`.
    Name(Text),
}

/// A list of operands in a [`Body`](crate::Body); [`Body::operands`](crate::Body::operands) reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Operands {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

/// One operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// `%r1`, `%tid.x`, `table`, `$L__BB0_2`
    Ident(Ident),
    /// `!%p1`
    Not(Ident),
    /// `-%r1`, which only `vmad` takes
    Negated(Ident),
    /// `table+8`
    Offset(Ident, i64),
    /// `table[2]`
    Element(Ident, i64),
    /// `-1`
    Int(i64),
    /// `0f3F800000`, by its bits
    F32(u32),
    /// `0d3FF0000000000000`, by its bits; also a decimal such as `1.0`
    F64(u64),
    /// `[%rd1+8]`, `[table]`, or with no base `[256]`
    Address(Option<Ident>, i64),
    /// `{%r1, %r2}`
    Vector(Operands),
    /// `(param0, param1)`
    Parens(Operands),
    /// `[%rd1, {%r1, %r2}]`, as textures, surfaces and tensor maps are addressed
    Brackets(Operands),
    /// `%r1|%p1`
    Pair(Operands),
    /// `_`
    Sink,
}

impl Operand {
    /// `[base+offset]`
    pub fn address(base: impl Into<Ident>, offset: i64) -> Self {
        Self::Address(Some(base.into()), offset)
    }
}

impl From<Reg> for Ident {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl From<Text> for Ident {
    fn from(name: Text) -> Self {
        Self::Name(name)
    }
}

impl From<Ident> for Operand {
    fn from(ident: Ident) -> Self {
        Self::Ident(ident)
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Ident(reg.into())
    }
}

impl From<Text> for Operand {
    fn from(name: Text) -> Self {
        Self::Ident(name.into())
    }
}
