//! What each operation gives for operands that are known exactly. Where the IR allows several results this picks one
//! legal one; [`crate::taint`] knows the others.

pub(crate) mod float;
pub(crate) mod format;
pub(crate) mod int;
pub(crate) mod narrow;
pub(crate) mod nvvm;
pub(crate) mod sparse;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod wide;

/// The low `width` bits, for a width from 0 to 64.
#[inline(always)]
pub(crate) fn ones(width: u32) -> u64 {
    u64::MAX.checked_shr(64 - width).unwrap_or(0)
}

/// The value of the low `width` bits in two's complement, for a width from 1 to 64.
#[inline(always)]
pub(crate) fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)).cast_signed() >> (64 - width)
}
