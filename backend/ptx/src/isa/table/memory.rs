//! The later forms of loads, stores and copies.

use super::{BLACKWELL, FAMILY_107, HOPPER_ON, TENSOR_MEMORY};
use crate::isa::rule::Condition::Test;
use crate::isa::rule::{Rule, only, since};
use crate::{Ident, Operand, Reg, RegClass, Target};

const NARROW_MULTIMEM: &[Target] = &[Target::family(100), Target::family(101), Target::arch(120), Target::arch(121)];
const RELAXED_COPIES: &[Target] = &[Target::arch(90), Target::family(100), Target::family(101)];
const WIDE_SWIZZLE: &[Target] = &[Target::arch(103), Target::arch(107)];

/// `cp.async` may be given a predicate in place of the source's size. Only a declaration tells the two apart, so any
/// register that is not numbered as an integer counts.
fn may_ignore_source(operands: &[Operand]) -> bool {
    matches!(
        operands.get(3),
        Some(Operand::Not(_) | Operand::Ident(Ident::Name(_) | Ident::Reg(Reg { class: RegClass::Pred, .. })))
    )
}

/// Before PTX 9.0 the size of `st.bulk` had 64 bits.
fn has_narrow_size(operands: &[Operand]) -> bool {
    matches!(operands.get(1), Some(Operand::Ident(Ident::Reg(Reg { class: RegClass::B32, .. }))))
}

/// The qualified state spaces.
pub(super) const SPACES: &[Rule] =
    &[since("shared::cta", 30, 78), since("shared::cluster", 90, 78), since("param::entry|param::func", 10, 83)];

/// Hints to the caches.
pub(super) const HINTS: &[Rule] = &[
    since("L1::*", 70, 74),
    since("L2::64B|L2::128B", 75, 74),
    since("L2::256B|L2::cache_hint", 80, 74),
    since("L2::evict*", 100, 88),
];

pub(super) const WIDE: &[Rule] = &[since("b128", 70, 83), since("b128 sys", 70, 84)];

/// For `ld` and `st`.
pub(super) const ACCESS: &[Rule] = &[
    since("volatile", 10, 11),
    since("generic|ca|cg|cs|lu|cv|wb|wt", 20, 20),
    since("nc", 32, 31),
    since("weak|relaxed|acquire|release", 70, 60),
    since("cluster", 90, 78),
    since("mmio", 70, 82),
    since("v8 b32|u32|s32|f32", 100, 88),
    since("v4 b64|u64|s64|f64", 100, 88),
    since("volatile local", 10, 91),
];

/// For `st.async`, `st.bulk` and `red.async`.
pub(super) const ASYNC: &[Rule] = &[
    since("async", 90, 81),
    since("async mmio|release|global|gpu|sys", 100, 87),
    since("async b128", 90, 92),
    since("bulk", 100, 86),
    since("bulk", 100, 90).when(Test(has_narrow_size)),
];

pub(super) const MULTIMEM: &[Rule] = &[
    since("acc::f32", 90, 82),
    only("acc::f16|e4m3*|e5m2*", NARROW_MULTIMEM, 86),
    since("cp", 90, 91),
    since("cp_mask", 100, 91),
    since("st.async", 100, 93),
];

pub(super) const PREFETCH: &[Rule] =
    &[since("L2::evict*", 80, 74), since("tensormap", 90, 80), since("valid_addr", 90, 94)];

pub(super) const PRIORITY: &[Rule] = &[only("async", FAMILY_107, 94)];

/// For `cvta` and `isspacep`.
pub(super) const WINDOW: &[Rule] = &[since("const", 20, 31), since("param*", 70, 77)];

pub(super) const COPY: &[Rule] = &[
    since("ca|cg", 80, 75).when(Test(may_ignore_source)),
    since("bulk", 90, 80),
    since("bulk shared::cta.global", 90, 86),
    since("cp_mask", 100, 86),
    since("tile::gather4|im2col::w", 100, 86),
    only("tile::gather4|im2col::w !shared::cta", TENSOR_MEMORY, 86),
    only("tile::scatter4|im2col::w::128|cta_group::*", TENSOR_MEMORY, 86),
    since("ignore_oob", 90, 92),
    only("relaxed", RELAXED_COPIES, 93),
    only("multicast::cluster::32b|mbarrier::report::*|override::*|im2col_no_offs::w", FAMILY_107, 94),
    only("bulk L2::evict*", FAMILY_107, 94),
];

pub(super) const TENSORMAP: &[Rule] = &[
    only("replace", HOPPER_ON, 83),
    only("swizzle_atomicity", BLACKWELL, 86),
    only("elemtype", BLACKWELL, 87).when(Test(|operands| matches!(operands, [_, Operand::Int(13..)]))),
    only("swizzle_mode", WIDE_SWIZZLE, 88).when(Test(|operands| matches!(operands, [_, Operand::Int(4)]))),
];
