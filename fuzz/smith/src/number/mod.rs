//! Numbers as the generator knows them: their types, what operations give, and which values are worth trying.
//!
//! A number is its bits in a `u128`. This knowledge only steers the generator; the interpreter alone judges a case.

pub(crate) mod float;
pub(crate) mod int;
pub(crate) mod sample;

use std::fmt;

use warpsmith_ir::{Context, FloatKind, Type, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Int(u32),
    Float(FloatKind),
}

/// A number, or a vector of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ty {
    pub(crate) scalar: Scalar,
    /// `None` for a scalar.
    pub(crate) len: Option<u32>,
}

impl Ty {
    pub(crate) const I1: Ty = Ty::int(1);
    pub(crate) const I8: Ty = Ty::int(8);
    pub(crate) const I16: Ty = Ty::int(16);
    pub(crate) const I32: Ty = Ty::int(32);
    pub(crate) const I64: Ty = Ty::int(64);
    pub(crate) const F16: Ty = Ty::float(FloatKind::Half);
    pub(crate) const BF16: Ty = Ty::float(FloatKind::BFloat);
    pub(crate) const F32: Ty = Ty::float(FloatKind::Float);
    pub(crate) const F64: Ty = Ty::float(FloatKind::Double);
    pub(crate) const F128: Ty = Ty::float(FloatKind::Fp128);

    pub(crate) const fn int(bits: u32) -> Ty {
        Ty { scalar: Scalar::Int(bits), len: None }
    }

    pub(crate) const fn float(kind: FloatKind) -> Ty {
        Ty { scalar: Scalar::Float(kind), len: None }
    }

    /// The width of one element.
    pub(crate) fn bits(self) -> u32 {
        match self.scalar {
            Scalar::Int(bits) => bits,
            Scalar::Float(kind) => kind.bits(),
        }
    }

    pub(crate) fn lanes(self) -> usize {
        self.len.unwrap_or(1) as usize
    }

    pub(crate) fn total_bits(self) -> u32 {
        self.bits() * self.len.unwrap_or(1)
    }

    /// The bytes that a store writes.
    pub(crate) fn bytes(self) -> usize {
        self.total_bits().div_ceil(8) as usize
    }

    /// Whether each element fills whole bytes, so that memory can be read as this type whatever wrote it.
    pub(crate) fn is_whole_bytes(self) -> bool {
        self.bits().is_multiple_of(8) && (self.len.is_none() || self.bits().is_power_of_two())
    }

    pub(crate) fn float_kind(self) -> Option<FloatKind> {
        if let Scalar::Float(kind) = self.scalar { Some(kind) } else { None }
    }

    pub(crate) fn is_float(self) -> bool {
        self.float_kind().is_some()
    }

    pub(crate) fn element(self) -> Ty {
        Ty { len: None, ..self }
    }

    pub(crate) fn vector(self, len: u32) -> Ty {
        Ty { len: Some(len), ..self }
    }

    /// The same shape with the element of `other`.
    pub(crate) fn of(self, other: Ty) -> Ty {
        Ty { scalar: other.scalar, ..self }
    }

    /// The same shape with integers of this width.
    pub(crate) fn with_bits(self, bits: u32) -> Ty {
        self.of(Ty::int(bits))
    }

    pub(crate) fn intern(self, cx: &mut Context) -> Type {
        let element = match self.scalar {
            Scalar::Int(bits) => cx.int_type(bits),
            Scalar::Float(kind) => cx.intern_type(TypeKind::Float(kind)),
        };
        self.len.map_or(element, |len| cx.vector_type(element, len))
    }
}

/// As in the name of an intrinsic: `v4f32`.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(len) = self.len {
            write!(f, "v{len}")?;
        }
        match self.scalar {
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Float(FloatKind::BFloat) => f.write_str("bf16"),
            Scalar::Float(kind) => write!(f, "f{}", kind.bits()),
        }
    }
}

/// The bytes that hold these elements in memory, where they fill whole bytes.
pub(crate) fn to_bytes(ty: Ty, lanes: &[u128]) -> impl Iterator<Item = u8> {
    lanes.iter().flat_map(move |lane| lane.to_le_bytes().into_iter().take(ty.bits().div_ceil(8) as usize))
}

/// Elements of `from` bits each, laid end to end and cut into elements of `to` bits.
pub(crate) fn recut(lanes: &[u128], from: u32, to: u32) -> Vec<u128> {
    let total = lanes.len() as u32 * from;
    let mut result = vec![0; total.div_ceil(to) as usize];
    let mut at = 0;
    while at < total {
        let count = (from - at % from).min(to - at % to);
        result[(at / to) as usize] |= (lanes[(at / from) as usize] >> (at % from) & int::mask(count)) << (at % to);
        at += count;
    }
    result
}
