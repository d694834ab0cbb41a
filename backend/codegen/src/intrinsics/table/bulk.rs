//! Asynchronous copies of a few bytes and of a run of bytes, and the options that they share with copies of tensors.

use warpsmith_ptx::{Needs, Target};

use super::{ANY, Decoded, Effects, Name, Params, RUBIN, Row, acts, decoded, sm, syncs};

const RELAXED: Needs = Needs::only(&[Target::arch(90), Target::family(100), Target::family(101)], 93);

pub(super) const fn copy(pattern: &'static str, decode: fn(&Name<'_>) -> Decoded, needs: Needs) -> Row {
    decoded(Effects::Any, pattern, decode, needs).convergent()
}

#[rustfmt::skip]
pub(super) const COPIES: &[Row] = &[
    acts("cp.async.ca.shared.global.(4|8|16)", "< p3 p1", "cp.async.ca.shared.global [a0],[a1],$1", sm(80, 70)),
    acts("cp.async.ca.shared.global.(4|8|16).s", "< p3 p1 b32", "cp.async.ca.shared.global [a0],[a1],$1,reg2", sm(80, 70)),
    acts("cp.async.cg.shared.global.16", "< p3 p1", "cp.async.cg.shared.global [a0],[a1],16", sm(80, 70)),
    acts("cp.async.cg.shared.global.16.s", "< p3 p1 b32", "cp.async.cg.shared.global [a0],[a1],16,reg2", sm(80, 70)),
    acts("cp.async.(commit.group=commit_group|wait.all=wait_all)", "", "cp.async.$1", sm(80, 70)),
    acts("cp.async.wait.group", "< #b32", "cp.async.wait_group a0", sm(80, 70)),
    syncs("cp.async.mbarrier.arrive(|.noinc)(=0|.shared=3)", "< p$2", "cp.async.mbarrier.arrive$1@0.b64 [a0]", sm(80, 70)),
    acts("cp.async.bulk.commit.group", "", "cp.async.bulk.commit_group", sm(90, 80)),
    acts("cp.async.bulk.wait.group(|.read)", "< #b32", "cp.async.bulk.wait_group$1 a0", sm(90, 80)),
    copy("cp.async.bulk.global.to.shared.cluster(|.i32)*", to_cluster, sm(90, 80)),
    copy("cp.async.bulk.global.to.shared.cluster.relaxed(|.i32)*", to_cluster, RELAXED),
    syncs("cp.async.bulk.global.to.shared.cta", "< p3*2 p1 b32 b64 #pred",
        "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes<5:|.L2::cache_hint> [a0],[a2],reg3,[a1]<5:|,reg4>", sm(90, 86)),
    copy("cp.async.bulk.global.to.shared.cta", to_block, sm(90, 86)),
    copy("cp.async.bulk.global.to.shared.cta.relaxed", to_block, RELAXED),
    syncs("cp.async.bulk.shared.cta.to.cluster", "< p7 p3*2 b32",
        "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [a0],[a2],reg3,[a1]", sm(90, 80)),
    syncs("cp.async.bulk.shared.cta.to.global", "< p1 p3 b32 b64 #pred",
        "cp.async.bulk.global.shared::cta.bulk_group<4:|.L2::cache_hint> [a0],[a1],reg2<4:|,reg3>", sm(90, 80)),
    syncs("cp.async.bulk.shared.cta.to.global.bytemask", "< p1 p3 b32 b64 #pred b16",
        "cp.async.bulk.global.shared::cta.bulk_group<4:|.L2::cache_hint>.cp_mask [a0],[a1],reg2<4:|,reg3>,reg5", sm(100, 86)),
    syncs("cp.async.bulk.prefetch.L2", "< p1 b32 b64 #pred", "cp.async.bulk.prefetch.L2.global<3:|.L2::cache_hint> [a0],reg1<3:|,reg2>", sm(90, 80)),
    syncs("cp.async.bulk.prefetch.evict.priority", "< p1 b32 #b32", "cp.async.bulk.prefetch.L2.global<2:|.L2::evict_last> [a0],reg1", sm(90, 80)),
    syncs("applypriority.async.bulk.evict.priority", "< p1 b32 #b32", "applypriority.async.bulk.global.bulk_group<2:.L2::evict_normal> [a0],reg1", RUBIN),
];

/// The modifier and the operand that a constant turns on.
pub(super) struct Optional {
    pub modifier: String,
    pub operand: String,
}

impl Optional {
    pub(super) fn new(flag: usize, modifier: &str, operand: usize) -> Self {
        Self { modifier: format!("<{flag}:|.{modifier}>"), operand: format!("<{flag}:|,reg{operand}>") }
    }

    pub(super) fn cache_hint(params: &mut Params) -> Self {
        let policy = params.position("b64");
        Self::new(params.position("#pred"), "L2::cache_hint", policy)
    }

    /// The blocks that a copy goes to, and then its hint. A copy that overrides the sizes of a tensor has a wide mask.
    pub(super) fn multicast_and_hint(name: &Name<'_>, params: &mut Params) -> Self {
        let (mask, modifier) = match name.has("i32") || name.has("dim") {
            true => ("b32", "multicast::cluster::32b"),
            false => ("b16", "multicast::cluster"),
        };
        let blocks = params.position(mask);
        let policy = params.position("b64");
        let multicast = Self::new(params.position("#pred"), modifier, blocks);
        let hint = Self::new(params.position("#pred"), "L2::cache_hint", policy);
        Self { modifier: multicast.modifier + &hint.modifier, operand: multicast.operand + &hint.operand }
    }
}

/// The pattern of bits that the mbarrier reports, if a copy meets it.
pub(super) fn validity(params: &mut Params) -> String {
    let patterns =
        ["per_16bytes::80000000", "per_16bytes::8000", "per_16bytes::80", "per_16bytes::8", "per_element::ff"];
    let choices = patterns.map(|pattern| format!("|.mbarrier::report::validity::{pattern}")).concat();
    format!("<{}:{choices}>", params.position("#b32"))
}

/// The opcode of a copy from global memory to `space`, with `modifiers` and those of the last parameters.
fn from_global(name: &Name<'_>, params: &mut Params, space: &str, modifiers: &str) -> String {
    let ordering = match name.has("relaxed") {
        true => format!(".relaxed.<{}:cta|cluster|gpu|sys>", params.position("#b32")),
        false => String::new(),
    };
    let validity = validity(params);
    let unit = name.when("relaxed", ".b128");
    format!("cp.async.bulk{ordering}.shared::{space}.global.mbarrier::complete_tx::bytes{validity}{modifiers}{unit}")
}

fn to_cluster(name: &Name<'_>) -> Decoded {
    let mut params = Params::default();
    for ty in ["p7", "p3", "p1", "b32"] {
        params.one(ty);
    }
    let Optional { modifier, operand } = Optional::multicast_and_hint(name, &mut params);
    if !name.has("relaxed") {
        params.later();
    }
    let opcode = from_global(name, &mut params, "cluster", &modifier);
    params.finish("", format!("{opcode} [a0],[a2],reg3,[a1]{operand}"), ANY)
}

/// The form of LLVM 24, which may leave out some bytes at each end.
fn to_block(name: &Name<'_>) -> Decoded {
    let mut params = Params::default();
    for ty in ["p3", "p3", "p1", "b32", "b32", "b32"] {
        params.one(ty);
    }
    let Optional { modifier, operand } = Optional::cache_hint(&mut params);
    let clips = params.position("#pred");
    let opcode = from_global(name, &mut params, "cta", &format!("{modifier}<{clips}:|.ignore_oob>"));
    params.finish("", format!("{opcode} [a0],[a2],reg3<{clips}:|,reg4,reg5>,[a1]{operand}"), ANY)
}
