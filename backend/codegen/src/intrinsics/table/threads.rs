//! Who a thread is, and what threads do together.

use warpsmith_ptx::{Needs, Target};

use super::{ANY, BLACKWELL, HOPPER_ON, Row, acts, hidden, pure, sm, syncs, warp};

#[rustfmt::skip]
pub(super) const REGISTERS: &[Row] = &[
    pure("read.ptx.sreg.(tid|ntid|ctaid|nctaid).(x|y|z|w)", "b32", "mov.u32 d,%$1.$2", sm(10, 20)),
    pure("read.ptx.sreg.(laneid|gridid)", "b32", "mov.u32 d,%$1", sm(10, 13)),
    pure("read.ptx.sreg.warpsize", "b32", "mov.u32 d,WARP_SZ", ANY),
    pure("read.ptx.sreg.(nwarpid|nsmid)", "b32", "mov.u32 d,%$1", sm(20, 20)),
    pure("read.ptx.sreg.lanemask.(eq|le|lt|ge|gt)", "b32", "mov.u32 d,%lanemask_$1", sm(20, 20)),
    pure("read.ptx.sreg.envreg(|1|2)(0|1|2|3|4|5|6|7|8|9)", "b32", "mov.b32 d,%envreg$1$2", sm(10, 21)),
    pure("read.ptx.sreg.envreg(30|31)", "b32", "mov.b32 d,%envreg$1", sm(10, 21)),
    pure("read.ptx.sreg.(total|dynamic)_smem_size", "b32", "mov.u32 d,%$1_smem_size", sm(20, 41)),
    pure("read.ptx.sreg.aggr_smem_size", "b32", "mov.u32 d,%aggr_smem_size", sm(90, 81)),
    hidden("read.ptx.sreg.(warpid|smid|pm0|pm1|pm2|pm3)", "b32", "mov.u32 d,%$1", sm(10, 13)),
    hidden("read.ptx.sreg.pm4", "b32", "mov.u32 d,%pm4", sm(20, 30)),
    pure("read.ptx.sreg.reserved_smem_offset_(0|1|begin|end|cap)", "b32", "mov.b32 d,%reserved_smem_offset_$1", sm(80, 76)),
    // Code is timed between two readings, so nothing that uses memory may cross one.
    acts("read.ptx.sreg.clock", "b32", "mov.u32 d,%clock", ANY),
    acts("read.ptx.sreg.clock64", "b64", "mov.u64 d,%clock64", sm(20, 20)),
    acts("read.ptx.sreg.globaltimer", "b64", "mov.u64 d,%globaltimer", sm(30, 31)),
    acts("read.ptx.sreg.globaltimer.lo", "b32", "mov.u32 d,%globaltimer_lo", sm(30, 31)),
];

#[rustfmt::skip]
pub(super) const BARRIERS: &[Row] = &[
    syncs("barrier0", "", "bar.sync 0", ANY),
    syncs("(barrier.cta.sync.aligned.all|bar.sync|barrier.n)", "< b32", "bar.sync a0", ANY),
    syncs("(barrier.cta.sync.aligned.count|barrier)", "< b32*2", "bar.sync a0,a1", sm(20, 20)),
    syncs("(barrier.cta.sync.all|barrier.sync)", "< b32", "barrier.sync a0", sm(30, 60)),
    syncs("(barrier.cta.sync.count|barrier.sync.cnt)", "< b32*2", "barrier.sync a0,a1", sm(30, 60)),
    syncs("barrier.cta.arrive.aligned.count", "< b32*2", "bar.arrive a0,reg1", sm(20, 20)),
    syncs("barrier.cta.arrive.count", "< b32*2", "barrier.arrive a0,reg1", sm(30, 60)),
    syncs("barrier0.popc", "b32 < b32", "setp.ne.b32 flag,reg0,0;bar.red.popc.u32 d,0,flag", sm(20, 20)),
    syncs("barrier0.(and|or)", "b32 < b32", "setp.ne.b32 flag,reg0,0;bar.red.$1.pred flag,0,flag;selp.b32 d,1,0,flag", sm(20, 20)),
    syncs("barrier.cta.red.popc.aligned.all", "b32 < b32 pred", "bar.red.popc.u32 d,a0,a1", sm(20, 20)),
    syncs("barrier.cta.red.popc.aligned.count", "b32 < b32*2 pred", "bar.red.popc.u32 d,a0,a1,a2", sm(20, 20)),
    syncs("barrier.cta.red.popc.all", "b32 < b32 pred", "barrier.red.popc.u32 d,a0,a1", sm(30, 60)),
    syncs("barrier.cta.red.popc.count", "b32 < b32*2 pred", "barrier.red.popc.u32 d,a0,a1,a2", sm(30, 60)),
    syncs("barrier.cta.red.(and|or).aligned.all", "pred < b32 pred", "bar.red.$1.pred d,a0,a1", sm(20, 20)),
    syncs("barrier.cta.red.(and|or).aligned.count", "pred < b32*2 pred", "bar.red.$1.pred d,a0,a1,a2", sm(20, 20)),
    syncs("barrier.cta.red.(and|or).all", "pred < b32 pred", "barrier.red.$1.pred d,a0,a1", sm(30, 60)),
    syncs("barrier.cta.red.(and|or).count", "pred < b32*2 pred", "barrier.red.$1.pred d,a0,a1,a2", sm(30, 60)),
    syncs("bar.warp.sync", "< b32", "bar.warp.sync a0", sm(30, 60)),
];

#[rustfmt::skip]
pub(super) const WARP: &[Row] = &[
    warp("shfl.sync.(up|down|bfly|idx).(i32|f32)", "$2 < b32 $2 b32*2", "shfl.sync.$1.b32 d,reg1,a2,a3,a0", sm(30, 60)),
    warp("shfl.sync.(up|down|bfly|idx).(i32|f32)p", "$2 pred < b32 $2 b32*2", "shfl.sync.$1.b32 d0|d1,reg1,a2,a3,a0", sm(30, 60)),
    warp("shfl.(up|down|bfly|idx).(i32|f32)", "$2 < $2 b32*2", "shfl.$1.b32 d,reg0,a1,a2", sm(30, 30)),
    warp("shfl.(up|down|bfly|idx).(i32|f32)p", "$2 pred < $2 b32*2", "shfl.$1.b32 d0|d1,reg0,a1,a2", sm(30, 30)),
    warp("vote.(all|any|uni).sync", "pred < b32 pred", "vote.sync.$1.pred d,a1,a0", sm(30, 60)),
    warp("vote.ballot.sync", "b32 < b32 pred", "vote.sync.ballot.b32 d,a1,a0", sm(30, 60)),
    warp("vote.(all|any|uni)", "pred < pred", "vote.$1.pred d,a0", sm(12, 12)),
    warp("vote.ballot", "b32 < pred", "vote.ballot.b32 d,a0", sm(20, 20)),
    warp("activemask", "b32", "activemask.b32 d", sm(30, 62)),
    warp("match.any.sync.i(32|64)", "b32 < b32 b$1", "match.any.sync.b$1 d,reg1,a0", sm(70, 60)),
    warp("match.all.sync.i(32|64)(p|)", "b32 pred < b32 b$1", "match.all.sync.b$1 d0|d1,reg1,a0", sm(70, 60)),
    warp("redux.sync.(add=add.s32|min=min.s32|max=max.s32|umin=min.u32|umax=max.u32|and=and.b32|or=or.b32|xor=xor.b32)",
        "b32 < b32*2", "redux.sync.$1 d,reg0,a1", sm(80, 70)),
    warp("redux.sync.f(min|max)(|.abs)(|.NaN)", "f32 < f32 b32", "redux.sync.$1$2$3.f32 d,reg0,a1", Needs::only(&[Target::family(100)], 86)),
    warp("elect.sync", "b32 pred < b32", "elect.sync d0|d1,a0", sm(90, 80)),
    // libNVVM's own forms take the mode as an argument.
    warp("shfl.sync.i32", "b32 pred < b32 #b32 b32*3", "shfl.sync.<1:idx|up|down|bfly>.b32 d0|d1,reg2,a3,a4,a0", sm(30, 60)),
    warp("vote.sync", "b32 pred < b32 #b32 pred",
        "<1:mov.b32 d0|mov.b32 d0|mov.b32 d0|mov.pred d1>,0;vote.sync.<1:all.pred d1|any.pred d1|uni.pred d1|ballot.b32 d0>,a2,a0", sm(30, 60)),
];

#[rustfmt::skip]
pub(super) const CONTROL: &[Row] = &[
    syncs("exit", "", "exit", ANY),
    syncs("nanosleep", "< b32", "nanosleep.u32 a0", sm(70, 63)),
    warp("pm.event.mask", "< #b16", "pmevent.mask a0", sm(20, 30)),
    syncs("setmaxnreg.(inc|dec).sync.aligned.u32", "< #b32", "setmaxnreg.$1.sync.aligned.u32 a0", Needs::only(HOPPER_ON, 80)),
    acts("griddepcontrol.(wait|launch.dependents=launch_dependents)", "", "griddepcontrol.$1", sm(90, 78)),
];

#[rustfmt::skip]
pub(super) const CLUSTERS: &[Row] = &[
    pure("read.ptx.sreg.(clusterid|nclusterid|cluster.ctaid=cluster_ctaid|cluster.nctaid=cluster_nctaid).(x|y|z|w)", "b32", "mov.u32 d,%$1.$2", sm(90, 78)),
    pure("read.ptx.sreg.cluster.(ctarank|nctarank)", "b32", "mov.u32 d,%cluster_$1", sm(90, 78)),
    pure("is_explicit_cluster", "pred", "mov.pred d,%is_explicit_cluster", sm(90, 78)),
    pure("mapa", "p0 < p0 b32", "mapa.~0 d,reg0,a1", sm(90, 78)),
    pure("mapa.shared.cluster", "p7 < p3 b32", "mapa.shared::cluster.~0 d,reg0,a1", sm(90, 78)),
    pure("getctarank", "b32 < p0", "getctarank.~0 d,reg0", sm(90, 78)),
    pure("getctarank.shared.cluster", "b32 < p3", "getctarank.shared::cluster.~0 d,reg0", sm(90, 78)),
    pure("getctarank.shared.cluster", "b32 < p7", "getctarank.shared::cluster.~0 d,reg0", sm(90, 78)),
    syncs("barrier.cluster.(arrive|wait)(|.aligned)", "", "barrier.cluster.$1$2", sm(90, 78)),
    syncs("barrier.cluster.arrive.relaxed(|.aligned)", "", "barrier.cluster.arrive.relaxed$1", sm(90, 80)),
    syncs("cluster.barrier", "< #b32", "barrier.cluster.<0:arrive|wait|16=arrive.relaxed>", sm(90, 80)),
    acts("clusterlaunchcontrol.try_cancel.async.shared", "< p3*2",
        "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [a0],[a1]", sm(100, 86)),
    acts("clusterlaunchcontrol.try_cancel.async.multicast.shared", "< p3*2",
        "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [a0],[a1]",
        Needs::only(BLACKWELL, 86)),
    pure("clusterlaunchcontrol.query_cancel.is_canceled", "pred < b128", "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 d,reg0", sm(100, 86)),
    pure("clusterlaunchcontrol.query_cancel.get_first_ctaid.(x|y|z)", "b32 < b128",
        "clusterlaunchcontrol.query_cancel.get_first_ctaid::$1.b32.b128 d,reg0", sm(100, 86)),
];
