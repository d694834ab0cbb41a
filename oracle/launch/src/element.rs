//! The numbers that a launch file holds: their types, their bits and their spelling.

use std::fmt;

use half::{bf16, f16};

use crate::fp8;

/// The `type` of an argument or buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ElementType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    Bf16,
    F32,
    F64,
    E4m3,
    E5m2,
}

impl ElementType {
    pub const ALL: [Self; 14] = {
        use ElementType::*;
        [I8, U8, I16, U16, I32, U32, I64, U64, F16, Bf16, F32, F64, E4m3, E5m2]
    };

    /// As a launch file spells it.
    pub fn name(self) -> &'static str {
        ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64", "e4m3", "e5m2"]
            [self as usize]
    }

    /// In bytes.
    pub fn size(self) -> usize {
        [1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1, 1][self as usize]
    }

    pub fn is_float(self) -> bool {
        self >= Self::F16
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The unsigned type of `size` bytes.
    pub fn unsigned(size: usize) -> Option<Self> {
        [Self::U8, Self::U16, Self::U32, Self::U64].into_iter().find(|ty| ty.size() == size)
    }

    /// All the bits of one element.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.size())
    }

    /// The number that `bits` stand for, or `None` for an integer type.
    pub fn to_float(self, bits: u64) -> Option<f64> {
        match self {
            Self::F16 => Some(f16::from_bits(bits as u16).to_f64()),
            Self::Bf16 => Some(bf16::from_bits(bits as u16).to_f64()),
            Self::F32 => Some(f32::from_bits(bits as u32).into()),
            Self::F64 => Some(f64::from_bits(bits)),
            Self::E4m3 => Some(fp8::e4m3_value(bits as u8)),
            Self::E5m2 => Some(fp8::e5m2_value(bits as u8)),
            _ => None,
        }
    }

    /// The number that `bits` stand for in an integer type.
    pub(crate) fn to_integer(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.size();
        if self.is_signed() { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
    }

    /// The bits of the nearest number of this type. `None` for an integer type, and for what `e4m3` is too small for.
    pub fn float_bits(self, number: f64) -> Option<u64> {
        match self {
            Self::F16 => Some(f16::from_f64_const(number).to_bits().into()),
            Self::Bf16 => Some(bf16::from_f32(number as f32).to_bits().into()),
            Self::F32 => Some((number as f32).to_bits().into()),
            Self::F64 => Some(number.to_bits()),
            Self::E4m3 => fp8::e4m3_bits(number).map(u64::from),
            Self::E5m2 => Some(fp8::e5m2_bits(number).into()),
            _ => None,
        }
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.to_float(bits).is_some_and(f64::is_nan)
    }

    /// The bits of the little-endian element at the start of `bytes`. Missing bytes are zero.
    pub fn read(self, bytes: &[u8]) -> u64 {
        bytes.iter().take(self.size()).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// `bits` as a TOML value that reads back as the same bits.
    pub fn spell(self, bits: u64) -> String {
        match self.to_float(bits) {
            Some(number) if number.is_nan() => self.spell_bits(bits),
            Some(number) => {
                let short = format!("{:?}", number as f32);
                let reads_back = short.parse().ok().and_then(|read| self.float_bits(read)) == Some(bits);
                if reads_back { short } else { format!("{number:?}") }
            }
            // TOML promises no integer above this.
            None if self.to_integer(bits) > i64::MAX.into() => self.spell_bits(bits),
            None => self.to_integer(bits).to_string(),
        }
    }

    fn spell_bits(self, bits: u64) -> String {
        format!("\"0x{bits:0digits$x}\"", digits = 2 * self.size())
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One item of a `value` or a `buffer`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// A number, with zeros above the bits of its type.
    Bits(u64),
    /// `"&memory+offset"`: the address of a [`Memory`](crate::Memory), plus some bytes.
    Address { memory: Box<str>, offset: u64 },
}
