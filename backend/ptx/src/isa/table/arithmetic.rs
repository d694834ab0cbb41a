//! The later forms of arithmetic, comparisons and conversions.

use super::{BLACKWELL, FAMILY_107};
use crate::Target;
use crate::isa::rule::Condition::{Before, Operands};
use crate::isa::rule::{Rule, only, since};

const STOCHASTIC: &[Target] = &[Target::arch(100), Target::arch(103), Target::arch(107)];
const EACH_BLACKWELL: &[Target] =
    &[Target::arch(100), Target::arch(103), Target::arch(107), Target::arch(110), Target::arch(120), Target::arch(121)];

pub(super) const DOUBLE: &[Rule] = &[since("f64", 13, 10)];

/// For `add`, `sub` and `mul`.
pub(super) const SUM: &[Rule] = &[
    since("cc", 10, 12),
    since("cc u64|s64", 20, 43),
    since("rm|rp f32", 20, 20),
    since("f16|f16x2", 53, 42),
    since("bf16|bf16x2", 90, 78),
    since("u16x2|s16x2", 90, 80),
    since("f32x2|f32.f16|f32.bf16", 100, 86),
];

pub(super) const MAD: &[Rule] = &[since("rn|rz|rm|rp f32", 20, 20), since("cc", 20, 30), since("cc u64|s64", 20, 43)];

pub(super) const CARRY: &[Rule] = &[since("u64|s64", 20, 43)];

pub(super) const FMA: &[Rule] = &[
    since("f32", 20, 20),
    since("f16|f16x2", 53, 42),
    since("relu|bf16|bf16x2", 80, 70),
    since("oob", 90, 81),
    since("f32x2|f32.f16|f32.bf16", 100, 86),
];

/// For `div`, `rcp` and `sqrt`.
pub(super) const ROUNDED: &[Rule] =
    &[since("approx|full|ftz|rn", 10, 14), since("rn f32", 20, 20), since("rz|rm|rp", 20, 20)];

pub(super) const RCP: &[Rule] = &[since("approx f64", 20, 21)];

pub(super) const RSQRT: &[Rule] = &[since("ftz f64", 20, 40)];

pub(super) const APPROXIMATE: &[Rule] =
    &[since("approx|ftz", 10, 14), since("f16|f16x2", 75, 70), since("bf16|bf16x2", 90, 78)];

pub(super) const ABS: &[Rule] = &[since("f16|f16x2", 53, 65), since("bf16|bf16x2", 80, 70)];

pub(super) const NEG: &[Rule] = &[since("f16|f16x2", 53, 60), since("bf16|bf16x2", 80, 70)];

/// For `min` and `max`.
pub(super) const EXTREME: &[Rule] = &[
    since("NaN|f16|f16x2|bf16|bf16x2", 80, 70),
    since("xorsign", 86, 72),
    since("relu|u16x2|s16x2", 90, 80),
    since("", 100, 88).when(Operands(4)),
];

pub(super) const COMPARE: &[Rule] = &[since("f16|f16x2", 53, 42), since("bf16|bf16x2", 90, 78)];

pub(super) const SET: &[Rule] = &[since("u16.f16|s16.f16|u32.f16|s32.f16|u32.f16x2|s32.f16x2", 53, 65)];

pub(super) const LOP3: &[Rule] = &[since("and|or", 70, 82)];

pub(super) const CVT: &[Rule] = &[
    since("pack", 72, 65),
    since("u4|s4|u2|s2", 75, 65),
    since("relu|f16x2|bf16|bf16x2|tf32", 80, 70),
    since("f32.bf16", 80, 71),
    since("bf16 !f32", 90, 78),
    since("ftz f32.bf16", 90, 78),
    since("tf32 rn|rz", 90, 78),
    since("e4m3x2|e5m2x2", 89, 78),
    since("e4m3x2|e5m2x2", 89, 81).when(Before(90)),
    since("satfinite !e4m3x2|e5m2x2", 70, 81),
    since("satfinite tf32 rn|rz", 100, 86),
    only("e2m1x2|e2m3x2|e3m2x2|ue8m0x2", BLACKWELL, 86),
    only("e4m3x2.bf16x2|e5m2x2.bf16x2", BLACKWELL, 91),
    only("e2m1x2.f16x2|e2m3x2.f16x2|e3m2x2.f16x2", BLACKWELL, 91),
    only("e2m1x2.bf16x2|e2m3x2.bf16x2|e3m2x2.bf16x2", BLACKWELL, 91),
    only("bf16x2.e4m3x2|bf16x2.e5m2x2|bf16x2.e2m1x2|bf16x2.e2m3x2|bf16x2.e3m2x2", BLACKWELL, 92),
    only("s2f6x2", EACH_BLACKWELL, 91),
    only("rs", STOCHASTIC, 87),
    only("rz e4m3x2|e5m2x2|e2m1x2|e2m3x2|e3m2x2", FAMILY_107, 94),
    only("pzo|scaled::n1::ue8m0|ue5m3x2", FAMILY_107, 94),
];
