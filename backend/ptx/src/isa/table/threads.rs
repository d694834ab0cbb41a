//! The later forms of barriers, fences, atomics and what a warp does together.

use super::{BLACKWELL, FAMILY_100, FAMILY_107};
use crate::Operand;
use crate::isa::rule::Condition::{Operands, SinkResult, Test};
use crate::isa::rule::{Rule, only, since};

pub(super) const SHFL: &[Rule] = &[since("sync", 30, 60)];

pub(super) const VOTE: &[Rule] = &[since("ballot", 20, 20), since("sync", 30, 60)];

pub(super) const REDUX: &[Rule] = &[only("f32", FAMILY_100, 86)];

pub(super) const BAR: &[Rule] = &[
    since("", 20, 20).when(Test(|operands| !matches!(operands, [] | [Operand::Int(_)]))),
    since("warp", 30, 60),
    since("cta", 20, 78),
];

pub(super) const BARRIER: &[Rule] =
    &[since("cta", 30, 78), since("cluster", 90, 78), since("acquire|release|relaxed", 90, 80)];

pub(super) const MEMBAR: &[Rule] = &[since("sys", 20, 20), since("proxy", 60, 75), since("async", 90, 80)];

pub(super) const FENCE: &[Rule] = &[
    since("proxy", 70, 75),
    since("cluster", 90, 78),
    since("async|mbarrier_init", 90, 80),
    since("tensormap::generic", 90, 83),
    since("acquire|release !mbarrier_init|tensormap::generic", 90, 86),
];

/// For `atom` and `red`.
pub(super) const ATOMIC: &[Rule] = &[
    since("shared|b64|u64", 12, 12),
    since("generic|f32", 20, 20),
    since("shared b64|u64", 20, 20),
    since("and|or|xor|min|max b64|u64|s64", 32, 31),
    since("f64|cta|gpu|sys", 60, 50),
    since("relaxed|acquire|release|acq_rel", 70, 60),
    since("f16x2", 60, 62),
    since("f16|b16", 70, 63),
    since("cluster|bf16|bf16x2", 90, 78),
    since("v2|v4|v8", 90, 81),
    since("b128", 90, 83),
];

pub(super) const MBARRIER: &[Rule] = &[
    since("parity", 80, 71),
    since("", 80, 71).when(SinkResult),
    since("try_wait", 90, 78),
    since("arrive|arrive_drop !noComplete", 90, 78).when(Operands(3)),
    since("acquire|release|cta", 80, 80),
    since("expect_tx|complete_tx|cluster|shared::cluster", 90, 80),
    since("relaxed !expect_tx|complete_tx", 90, 86),
    since("relaxed arrive|arrive_drop", 90, 86),
    since("layout::*", 90, 93),
    only("multicast::cluster::32b", FAMILY_107, 94),
];

pub(super) const LAUNCH_CONTROL: &[Rule] = &[only("multicast::cluster::all", BLACKWELL, 86)];

pub(super) const PMEVENT: &[Rule] = &[since("mask", 20, 30)];
