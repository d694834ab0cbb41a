//! Moves, logic, shifts and bit fields.

use super::Int;

/// How `prmt` reads its selector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Permute {
    Nibbles,
    Forward,
    Backward,
    Replicate8,
    EdgeLeft,
    EdgeRight,
    Replicate16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BitOp {
    Move,
    /// The first source where the third is true, else the second.
    Select,
    And,
    Or,
    Xor,
    Not,
    LogicalNot,
    /// `lop3` with its table. The second result joins "not zero" to the fourth source by `or`, or else by `and`.
    Table {
        table: u8,
        or: bool,
    },
    Shl,
    Shr,
    Funnel {
        left: bool,
        clamp: bool,
    },
    Count,
    LeadingZeros,
    Reverse,
    Find {
        as_shift: bool,
    },
    FindNth,
    Extract,
    Insert,
    Extend {
        clamp: bool,
    },
    Mask {
        clamp: bool,
    },
    Permute(Permute),
}

/// The lowest `count` bits, for any count.
fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

fn amount(source: u64, clamp: bool) -> u32 {
    if clamp { (source as u32).min(32) } else { source as u32 & 31 }
}

impl BitOp {
    pub(crate) const LOGICAL: [(&str, Self); 3] = [("and", Self::And), ("or", Self::Or), ("xor", Self::Xor)];

    pub(super) fn eval(self, ty: Int, [a, b, c, d]: [u64; 4]) -> (u64, bool) {
        let (a, bits) = (ty.cut(a), u32::from(ty.bits));
        let result = match self {
            Self::Move => a,
            Self::Select if c & 1 == 1 => a,
            Self::Select => b,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Not => !a,
            Self::LogicalNot => (a == 0).into(),
            Self::Table { table, or } => {
                let result = ty.cut(look_up(table, a, b, c));
                return (result, if or { result != 0 || d & 1 == 1 } else { result != 0 && d & 1 == 1 });
            }
            Self::Shl => a.unbounded_shl(b as u32),
            Self::Shr => (ty.value(a) >> (b as u32).min(bits)) as u64,
            Self::Funnel { left: true, clamp } => (b << 32 | a) << amount(c, clamp) >> 32,
            Self::Funnel { left: false, clamp } => (b << 32 | a) >> amount(c, clamp),
            Self::Count => a.count_ones().into(),
            Self::LeadingZeros => (a.leading_zeros() - (64 - bits)).into(),
            Self::Reverse => a.reverse_bits() >> (64 - bits),
            Self::Find { as_shift } => {
                let magnitude = if ty.value(a) < 0 { ty.cut(!a) } else { a };
                magnitude.checked_ilog2().map_or(u32::MAX, |top| if as_shift { bits - 1 - top } else { top }).into()
            }
            Self::FindNth => find_nth(a as u32, b as u32, c as i32).unwrap_or(u32::MAX).into(),
            Self::Extract => extract(ty, a, b as u8, c as u8),
            Self::Insert => {
                let (position, length) = (u32::from(c as u8), u32::from(d as u8));
                let field = ones(length).unbounded_shl(position);
                b & !field | a.unbounded_shl(position) & field
            }
            Self::Extend { clamp } => extract(ty, a, 0, amount(b, clamp) as u8),
            Self::Mask { clamp } => ones(amount(b, clamp)) << amount(a, clamp),
            Self::Permute(mode) => permute(mode, (b << 32 | a).to_le_bytes(), c as u32).into(),
        };
        (ty.cut(result), false)
    }
}

fn look_up(table: u8, a: u64, b: u64, c: u64) -> u64 {
    let either = |source: u64, wanted: u8| if wanted == 0 { !source } else { source };
    let rows = (0..8).filter(|row| table >> row & 1 == 1);
    rows.fold(0, |result, row| result | either(a, row & 4) & either(b, row & 2) & either(c, row & 1))
}

/// Bits past the top of the source read as its sign, or as zero.
fn extract(ty: Int, source: u64, position: u8, length: u8) -> u64 {
    let field = (ty.value(source) >> position.min(ty.bits)) as u64;
    if length == 0 { 0 } else { ty.with_bits(length.min(ty.bits)).value(field) as u64 }
}

fn find_nth(mask: u32, base: u32, offset: i32) -> Option<u32> {
    let is_set = |position: &u32| mask.unbounded_shr(*position) & 1 == 1;
    match offset {
        _ if base >= 32 => None,
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(offset as usize - 1),
        _ => (0..=base).rev().filter(is_set).nth(offset.unsigned_abs() as usize - 1),
    }
}

fn permute(mode: Permute, bytes: [u8; 8], selector: u32) -> u32 {
    let choice = selector as usize & 3;
    u32::from_le_bytes(std::array::from_fn(|i| match mode {
        Permute::Nibbles => {
            let nibble = selector as usize >> (4 * i);
            let byte = bytes[nibble & 7];
            if nibble & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
        }
        Permute::Forward => bytes[choice + i],
        Permute::Backward => bytes[(choice + 8 - i) % 8],
        Permute::Replicate8 => bytes[choice],
        Permute::EdgeLeft => bytes[choice.max(i)],
        Permute::EdgeRight => bytes[choice.min(i)],
        Permute::Replicate16 => bytes[choice % 2 * 2 + i % 2],
    }))
}
