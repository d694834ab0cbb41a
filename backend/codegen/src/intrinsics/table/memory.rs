//! Fences, scoped atomics, caches, and barriers that live in memory.

use warpsmith_ptx::Needs;

use super::{Decoded, Effects, Name, Params, Row, acts, decoded, pure, sm, syncs};

#[rustfmt::skip]
pub(super) const FENCES: &[Row] = &[
    acts("membar.(cta|gl)", "", "membar.$1", sm(10, 14)),
    acts("membar.sys", "", "membar.sys", sm(20, 20)),
    acts("membar", "< #b32", "<0:membar.gl|membar.cta|membar.sys|4=fence.sc.cluster>", sm(10, 14)),
    acts("fence.sc.cluster", "", "fence.sc.cluster", sm(90, 78)),
    acts("fence.mbarrier_init.release.cluster", "", "fence.mbarrier_init.release.cluster", sm(90, 80)),
    acts("fence.proxy.alias", "", "fence.proxy.alias", sm(70, 75)),
    acts("fence.proxy.async(|.global|.shared_cta=.shared::cta|.shared_cluster=.shared::cluster)", "", "fence.proxy.async$1", sm(90, 80)),
    acts("fence(|.proxy.async_generic=.proxy.async::generic).acquire.sync_restrict.space.cluster.scope.cluster",
        "", "fence$1.acquire.sync_restrict::shared::cluster.cluster", sm(90, 86)),
    acts("fence(|.proxy.async_generic=.proxy.async::generic).release.sync_restrict.space.cta.scope.cluster",
        "", "fence$1.release.sync_restrict::shared::cta.cluster", sm(90, 86)),
    acts("fence.proxy.tensormap_generic.release.(cta|cluster|gpu|sys)", "", "fence.proxy.tensormap::generic.release.$1", sm(90, 83)),
    acts("fence.proxy.tensormap_generic.acquire.(cta|cluster|gpu|sys)", "< p0 #b32", "fence.proxy.tensormap::generic.acquire.$1 [a0],<1:128=128>", sm(90, 83)),
];

#[rustfmt::skip]
pub(super) const ATOMICS: &[Row] = &[
    acts("atomic.(add=add.u|min=min.s|max=max.s|and=and.b|or=or.b|xor=xor.b|exch=exch.b).gen.i.(cta|sys).i(32|64)*",
        "b$3 < p b$3", "atom.$2@0.$1$3 d,[a0],a1", sm(60, 50)),
    acts("atomic.(inc|dec).gen.i.(cta|sys).i32*", "b32 < p b32", "atom.$2@0.$1.u32 d,[a0],a1", sm(60, 50)),
    acts("atomic.cas.gen.i.(cta|sys).i(32|64)*", "b$2 < p b$2*2", "atom.$1@0.cas.b$2 d,[a0],a1,a2", sm(60, 50)),
    acts("atomic.cas.gen.i.(cta|sys).i16*", "b16 < p b16*2", "atom.$1@0.cas.b16 d,[a0],reg1,reg2", sm(70, 63)),
    acts("atomic.add.gen.f.(cta|sys).(f32|f64)*", "$2 < p $2", "atom.$1@0.add.$2 d,[a0],a1", sm(60, 50)),
    acts("atomic.add.gen.f.(cta|sys).f16*", "f16 < p f16", "atom.$1@0.add.noftz.f16 d,[a0],a1", sm(70, 63)),
    acts("atomic.add.gen.f.(cta|sys).bf16*", "bf16 < p bf16", "atom.$1@0.add.noftz.bf16 d,[a0],a1", sm(90, 78)),
];

#[rustfmt::skip]
pub(super) const CACHES: &[Row] = &[
    pure("isspacep.(global|shared|local)", "pred < p0", "isspacep.$1 d,reg0", sm(20, 20)),
    pure("isspacep.const", "pred < p0", "isspacep.const d,reg0", sm(20, 31)),
    pure("isspacep.shared.cluster", "pred < p0", "isspacep.shared::cluster d,reg0", sm(90, 78)),
    acts("prefetch.(L1|L2)", "< p0", "prefetch.$1 [a0]", sm(20, 20)),
    acts("prefetch.(global=1|local=5).(L1|L2)", "< p$1", "prefetch@0.$2 [a0]", sm(20, 20)),
    acts("prefetch.global.L2.evict.(last|normal)", "< p1", "prefetch.global.L2::evict_$1 [a0]", sm(80, 74)),
    acts("prefetch.L1.32B.valid_addr.p(0|1)", "< p$1", "prefetch@0.L1::32B.valid_addr [a0]", sm(90, 94)),
    acts("prefetch.tensormap*", "< p", "prefetch@0.tensormap [a0]", sm(90, 80)),
    acts("prefetchu.L1", "< p0", "prefetchu.L1 [a0]", sm(20, 20)),
    acts("applypriority(=0|.global=1).L2.evict.normal", "< p$1 #b64", "applypriority@0.L2::evict_normal [a0],<1:128=128>", sm(80, 74)),
    acts("discard(=0|.global=1).L2", "< p$1 #b64", "discard@0.L2 [a0],<1:128=128>", sm(80, 74)),
    acts("st.bulk(|.p0|.p0.i64)", "< p0 b64 #b64", "st.bulk [a0],a1,<2:0>", sm(100, 86)),
    acts("st.async.i(32|64)", "< p7 b$1 p7", "st.async.shared::cluster.mbarrier::complete_tx::bytes.b$1 [a0],reg1,[a2]", sm(90, 81)),
    acts("st.async.i128", "< p7 b128 p7", "st.async.shared::cluster.mbarrier::complete_tx::bytes.b128 [a0],reg1,[a2]", sm(90, 92)),
    acts("st.async.(gpu|sys).i8", "< p1 b8 #pred", "cvt.u8.u16 byte,reg1;<2:|multimem.>st.async.release.$1.global.b8 [a0],byte", sm(100, 87)),
    acts("st.async.(gpu|sys).i(16|32|64)", "< p1 b$2 #pred", "<2:|multimem.>st.async.release.$1.global.b$2 [a0],reg1", sm(100, 87)),
    acts("st.async.mmio.sys.i8", "< p1 b8", "cvt.u8.u16 byte,reg1;st.async.mmio.release.sys.global.b8 [a0],byte", sm(100, 87)),
    acts("st.async.mmio.sys.i(16|32|64)", "< p1 b$1", "st.async.mmio.release.sys.global.b$1 [a0],reg1", sm(100, 87)),
    acts("st.bulk.(shared.cta|p3|p3.i64)", "< p3 b64 #b64", "st.bulk.shared::cta [a0],a1,<2:0>", sm(100, 86)),
    acts("st.bulk.p0.i32", "< p0 b32 #b64", "st.bulk [a0],a1,<2:0>", sm(100, 90)),
    acts("st.bulk.p3.i32", "< p3 b32 #b64", "st.bulk.shared::cta [a0],a1,<2:0>", sm(100, 90)),
];

#[rustfmt::skip]
pub(super) const MBARRIER: &[Row] = &[
    syncs("mbarrier.init(=0|.shared=3|.p0=0|.p3=3)", "< p$1 b32 / #b32", "mbarrier.init<2:|.layout::v1>@0.b64 [a0],reg1", sm(80, 70)),
    syncs("mbarrier.check_layout.p(0|3)", "pred < p$1 #b32", "mbarrier.check_layout.layout::v<1:0|1>@0.b64 d,[a0]", sm(90, 93)),
    syncs("mbarrier.inval(=0|.shared=3)", "< p$1", "mbarrier.inval@0.b64 [a0]", sm(80, 70)),
    syncs("mbarrier.arrive(|.drop=_drop)(=0|.shared=3)", "b64 < p$2", "mbarrier.arrive$1@0.b64 d,[a0]", sm(80, 70)),
    syncs("mbarrier.arrive(|.drop=_drop).noComplete(=0|.shared=3)", "b64 < p$2 b32", "mbarrier.arrive$1.noComplete@0.b64 d,[a0],reg1", sm(80, 70)),
    syncs("mbarrier.test.wait(=0|.shared=3)", "pred < p$1 b64", "mbarrier.test_wait@0.b64 d,[a0],reg1", sm(80, 70)),
    pure("mbarrier.pending.count", "b32 < b64", "mbarrier.pending_count.b64 d,reg0", sm(80, 70)),
    syncs("mbarrier.(expect|complete).tx.scope.(cta|cluster).space.cta", "< p3 b32", "mbarrier.$1_tx.relaxed.$2.shared.b64 [a0],reg1", sm(90, 80)),
    syncs("mbarrier.(expect|complete).tx.scope.(cta|cluster).space.cluster", "< p7 b32 / b32 #pred",
        "mbarrier.$1_tx.relaxed.$2.shared::cluster<3:|.multicast::cluster::32b>.b64 [a0],reg1<3:|,reg2>", sm(90, 80)),
    decoded(Effects::Any, "mbarrier.arrive(|.drop=_drop)(|.expect.tx=.expect_tx)(|.relaxed).scope.(cta|cluster).space.(cta|cluster)", arrive, sm(90, 78)).convergent(),
    decoded(Effects::Any, "mbarrier.(test).wait(|.parity)(|.relaxed).scope.(cta|cluster).space.cta", wait, sm(80, 70)).convergent(),
    decoded(Effects::Any, "mbarrier.(try).wait(|.parity)(|.tl)(|.relaxed).scope.(cta|cluster).space.cta", wait, sm(90, 78)).convergent(),
];

/// The ordering and scope of an operation on an mbarrier. The default is left out, as the first targets require.
fn ordering(name: &Name<'_>, default: &str) -> (String, Needs) {
    match (name.has("relaxed"), name.0.contains("scope.cluster")) {
        (true, true) => (".relaxed.cluster".to_owned(), sm(90, 86)),
        (true, false) => (".relaxed.cta".to_owned(), sm(90, 86)),
        (false, true) => (format!(".{default}.cluster"), sm(90, 80)),
        (false, false) => (String::new(), Needs::NOTHING),
    }
}

fn arrive(name: &Name<'_>) -> Decoded {
    let (ordering, needs) = ordering(name, "release");
    let remote = name.0.ends_with("space.cluster");
    let (signature, rest) = match remote {
        true => ("< p7 b32 / b32 #pred", "shared::cluster<3:|.multicast::cluster::32b>.b64 _,[a0],reg1<3:|,reg2>"),
        false => ("b64 < p3 b32", "shared.b64 d,[a0],reg1"),
    };
    Decoded {
        signature: signature.to_owned(),
        template: format!("mbarrier.arrive$1$2{ordering}.{rest}"),
        needs: if remote || name.has("expect") { needs.and(sm(90, 80)) } else { needs },
    }
}

fn wait(name: &Name<'_>) -> Decoded {
    let (ordering, needs) = ordering(name, "acquire");
    let mut params = Params::default();
    params.one("p3");
    params.one(if name.has("parity") { "b32" } else { "b64" });
    let limit = if name.has("tl") { format!(",{}", params.one("b32")) } else { String::new() };
    let needs = if name.has("parity") { needs.and(sm(80, 71)) } else { needs };
    params.finish("pred", format!("mbarrier.$1_wait$2{ordering}.shared.b64 d,[a0],reg1{limit}"), needs)
}
