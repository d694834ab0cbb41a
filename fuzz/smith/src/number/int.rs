//! Integers of 1 to 128 bits, zero-extended.

use warpsmith_ir::{BinaryOp, Flags, IntPredicate};

pub(crate) fn mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(128u32.saturating_sub(bits)).unwrap_or(0)
}

pub(crate) fn sign_bit(bits: u32) -> u128 {
    1 << (bits - 1)
}

pub(crate) fn signed(bits: u32, value: u128) -> i128 {
    (value << (128 - bits)).cast_signed() >> (128 - bits)
}

pub(crate) fn wrap(bits: u32, value: i128) -> u128 {
    value.cast_unsigned() & mask(bits)
}

pub(crate) fn fits_signed(bits: u32, value: i128) -> bool {
    signed(bits, value.cast_unsigned()) == value
}

/// The result; `None` for poison and for undefined behaviour.
pub(crate) fn binary(op: BinaryOp, bits: u32, left: u128, right: u128) -> Option<u128> {
    let (signed_left, signed_right) = (signed(bits, left), signed(bits, right));
    let amount = || u32::try_from(right).ok().filter(|&amount| amount < bits);
    let quotient = || signed_left.checked_div(signed_right).filter(|&quotient| fits_signed(bits, quotient));
    let result = match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::UDiv => left.checked_div(right)?,
        BinaryOp::URem => left.checked_rem(right)?,
        BinaryOp::SDiv => quotient()?.cast_unsigned(),
        BinaryOp::SRem => (signed_left - quotient()? * signed_right).cast_unsigned(),
        BinaryOp::Shl => left << amount()?,
        BinaryOp::LShr => left >> amount()?,
        BinaryOp::AShr => (signed_left >> amount()?).cast_unsigned(),
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        _ => return None,
    };
    Some(result & mask(bits))
}

/// The flags that `op` can have.
pub(crate) fn flags_of(op: BinaryOp) -> Flags {
    match op {
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl => Flags::NUW | Flags::NSW,
        BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::LShr | BinaryOp::AShr => Flags::EXACT,
        BinaryOp::Or => Flags::DISJOINT,
        _ => Flags::empty(),
    }
}

/// Whether the operation is defined and all of `flags` hold.
pub(crate) fn holds(op: BinaryOp, flags: Flags, bits: u32, left: u128, right: u128) -> bool {
    let Some(result) = binary(op, bits, left, right) else { return false };
    let (signed_left, signed_right) = (signed(bits, left), signed(bits, right));
    let no_unsigned_wrap = || match op {
        BinaryOp::Add => result >= left,
        BinaryOp::Sub => left >= right,
        BinaryOp::Mul => left.checked_mul(right) == Some(result),
        _ => result >> right == left,
    };
    let no_signed_wrap = || match op {
        BinaryOp::Add => signed_left.checked_add(signed_right) == Some(signed(bits, result)),
        BinaryOp::Sub => signed_left.checked_sub(signed_right) == Some(signed(bits, result)),
        BinaryOp::Mul => signed_left.checked_mul(signed_right) == Some(signed(bits, result)),
        _ => signed(bits, result) >> right == signed_left,
    };
    let undo = if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) { BinaryOp::Mul } else { BinaryOp::Shl };
    (!flags.contains(Flags::NUW) || no_unsigned_wrap())
        && (!flags.contains(Flags::NSW) || no_signed_wrap())
        && (!flags.contains(Flags::EXACT) || binary(undo, bits, result, right) == Some(left))
        && (!flags.contains(Flags::DISJOINT) || left & right == 0)
}

pub(crate) fn compare(predicate: IntPredicate, bits: u32, left: u128, right: u128) -> bool {
    use IntPredicate::*;
    let order = match predicate {
        Sgt | Sge | Slt | Sle => signed(bits, left).cmp(&signed(bits, right)),
        _ => left.cmp(&right),
    };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

/// The result of an addition, subtraction or left shift that stops at the limits. `flag` says which limits.
pub(crate) fn saturating(op: BinaryOp, flag: Flags, bits: u32, left: u128, right: u128) -> Option<u128> {
    let result = binary(op, bits, left, right)?;
    Some(match flag {
        _ if holds(op, flag, bits, left, right) => result,
        Flags::NSW if signed(bits, left) < 0 => sign_bit(bits),
        Flags::NSW => sign_bit(bits) - 1,
        _ if op == BinaryOp::Sub => 0,
        _ => mask(bits),
    })
}

/// The upper half of `high` and `low` side by side, after a left shift by at most `bits`.
pub(crate) fn funnel(bits: u32, high: u128, low: u128, amount: u32) -> u128 {
    (high.checked_shl(amount).unwrap_or(0) | low.checked_shr(bits - amount).unwrap_or(0)) & mask(bits)
}
