//! Copies of a tile of a tensor, and the maps that describe tensors.

use warpsmith_ptx::Needs;

use super::bulk::{Optional, copy, validity};
use super::{ANY, BLACKWELL, Decoded, HOPPER_ON, Name, Params, RUBIN, Row, TENSOR_MEMORY, acts, sm};

const REPLACE: Needs = Needs::only(HOPPER_ON, 83);
const LATER_MODES: Needs = Needs::only(TENSOR_MEMORY, 86);

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    copy("cp.async.bulk.tensor.g2s.(tile)(|.override.addr).(1d|2d|3d|4d|5d)(|.i32)*", to_cluster, sm(90, 80)),
    copy("cp.async.bulk.tensor.g2s.(im2col)(|.override.addr).(3d|4d|5d)*", to_cluster, sm(90, 80)),
    copy("cp.async.bulk.tensor.g2s.(tile).(1d|2d|3d|4d|5d)", to_cluster_without_group, sm(90, 80)),
    copy("cp.async.bulk.tensor.g2s.(im2col).(3d|4d|5d)", to_cluster_without_group, sm(90, 80)),
    copy("cp.async.bulk.tensor.g2s.(im2col.w=im2col::w|im2col.w.128=im2col::w::128)(|.override.addr).(3d|4d|5d)*", to_cluster, LATER_MODES),
    copy("cp.async.bulk.tensor.g2s.(tile.gather4=tile::gather4)(|.override.addr).2d*", to_cluster, LATER_MODES),
    copy("cp.async.bulk.tensor.g2s.(tile).override.addr.dim.(1d|stride.2d|stride.3d|stride.4d|stride.5d)", to_cluster, RUBIN),
    copy("cp.async.bulk.tensor.g2s.cta.(tile)(|.override.addr).(1d|2d|3d|4d|5d)", to_block, sm(90, 86)),
    copy("cp.async.bulk.tensor.g2s.cta.(im2col)(|.override.addr).(3d|4d|5d)", to_block, sm(90, 86)),
    copy("cp.async.bulk.tensor.g2s.cta.(im2col.w=im2col::w)(|.override.addr).(3d|4d|5d)", to_block, sm(100, 86)),
    copy("cp.async.bulk.tensor.g2s.cta.(im2col.w.128=im2col::w::128)(|.override.addr).(3d|4d|5d)", to_block, LATER_MODES),
    copy("cp.async.bulk.tensor.g2s.cta.(tile.gather4=tile::gather4)(|.override.addr).2d", to_block, sm(100, 86)),
    copy("cp.async.bulk.tensor.g2s.cta.(tile).override.addr.dim.(1d|stride.2d|stride.3d|stride.4d|stride.5d)", to_block, RUBIN),
    copy("cp.async.bulk.tensor.(s2g|reduce).(tile)(|.override.addr).(1d|2d|3d|4d|5d)", to_global, sm(90, 80)),
    copy("cp.async.bulk.tensor.(s2g|reduce).(im2col=im2col_no_offs)(|.override.addr).(3d|4d|5d)", to_global, sm(90, 80)),
    copy("cp.async.bulk.tensor.(s2g|reduce).(im2col.w=im2col_no_offs::w)(|.override.addr).(3d|4d|5d)", to_global, RUBIN),
    copy("cp.async.bulk.tensor.(s2g|reduce).(tile).override.addr.dim.(1d|stride.2d|stride.3d|stride.4d|stride.5d)", to_global, RUBIN),
    copy("cp.async.bulk.tensor.(s2g).(tile.scatter4=tile::scatter4)(|.override.addr).2d", to_global, LATER_MODES),
    copy("cp.async.bulk.tensor.reduce.(add|min|max|inc|dec|and|or|xor).(tile).(1d|2d|3d|4d|5d)", named_reduction, sm(90, 80)),
    copy("cp.async.bulk.tensor.reduce.(add|min|max|inc|dec|and|or|xor).(im2col=im2col_no_offs).(3d|4d|5d)", named_reduction, sm(90, 80)),
    copy("cp.async.bulk.tensor.prefetch(|.evict.priority).(tile)(|.override.addr).(1d|2d|3d|4d|5d)", prefetch, sm(90, 80)),
    copy("cp.async.bulk.tensor.prefetch(|.evict.priority).(im2col)(|.override.addr).(3d|4d|5d)", prefetch, sm(90, 80)),
    copy("cp.async.bulk.tensor.prefetch(|.evict.priority).(im2col.w=im2col::w|im2col.w.128=im2col::w::128)(|.override.addr).(3d|4d|5d)", prefetch, LATER_MODES),
    copy("cp.async.bulk.tensor.prefetch(|.evict.priority).(tile.gather4=tile::gather4)(|.override.addr).2d", prefetch, LATER_MODES),
    copy("cp.async.bulk.tensor.prefetch(|.evict.priority).(tile).override.addr.dim.(1d|stride.2d|stride.3d|stride.4d|stride.5d)", prefetch, RUBIN),
    copy("applypriority.async.bulk.tensor.evict.priority.(tile)(|.override.addr).(1d|2d|3d|4d|5d)", apply_priority, RUBIN),
    copy("applypriority.async.bulk.tensor.evict.priority.(im2col)(|.override.addr).(3d|4d|5d)", apply_priority, RUBIN),
    copy("applypriority.async.bulk.tensor.evict.priority.(im2col.w=im2col::w|im2col.w.128=im2col::w::128)(|.override.addr).(3d|4d|5d)", apply_priority, RUBIN),
    copy("applypriority.async.bulk.tensor.evict.priority.(tile.gather4=tile::gather4)(|.override.addr).2d", apply_priority, RUBIN),
    copy("applypriority.async.bulk.tensor.evict.priority.(tile).override.addr.dim.(1d|stride.2d|stride.3d|stride.4d|stride.5d)", apply_priority, RUBIN),
    acts("tensormap.replace.global.address*", "< p b64", "tensormap.replace.tile.global_address@0.b1024.b64 [a0],a1", REPLACE),
    acts("tensormap.replace.rank*", "< p b32", "tensormap.replace.tile.rank@0.b1024.b32 [a0],a1", REPLACE),
    acts("tensormap.replace.global.stride*", "< p #b32 b64", "tensormap.replace.tile.global_stride@0.b1024.b64 [a0],a1,a2", REPLACE),
    acts("tensormap.replace.(box.dim=box_dim|global.dim=global_dim|element.stride=element_stride)*",
        "< p #b32 b32", "tensormap.replace.tile.$1@0.b1024.b32 [a0],a1,a2", REPLACE),
    acts("tensormap.replace.(elemtype|interleave.layout=interleave_layout|swizzle.mode=swizzle_mode|fill.mode=fill_mode)*",
        "< p #b32", "tensormap.replace.tile.$1@0.b1024.b32 [a0],a1", REPLACE),
    acts("tensormap.replace.swizzle.atomicity*", "< p #b32", "tensormap.replace.tile.swizzle_atomicity@0.b1024.b32 [a0],a1", Needs::only(BLACKWELL, 86)),
];

/// Which part of which tensor is meant.
struct Tile {
    /// The `2d`.
    rank: String,
    /// `[map,{coordinates}]`, with what overrides the map between the two.
    operand: String,
    overrides: String,
    needs: Needs,
}

impl Tile {
    fn new(name: &Name<'_>, params: &mut Params) -> Self {
        let rank = name.dimensions().unwrap_or(1);
        let mut parts = vec![params.one("p0")];
        let mut overrides = String::new();
        if name.has("override") {
            parts.push(params.one("p1"));
            overrides += ".override::global_address";
        }
        if name.has("dim") {
            parts.push(format!("{{{}}}", params.many("b16", rank)));
            overrides += ".override::global_dim";
        }
        if name.has("stride") {
            // The low bits of each stride, and then the high bits of all.
            parts.push(format!("{{{}}}", params.many("b32", rank - 1)));
            parts.push(format!("reg{}", params.position("b16")));
            overrides += "_stride";
        }
        let four_rows = name.has("gather4") || name.has("scatter4");
        parts.push(format!("{{{}}}", params.many("b32", if four_rows { 5 } else { rank })));
        let needs = if name.has("override") { RUBIN } else { ANY };
        Self { rank: format!("{rank}d"), operand: format!("[{}]", parts.join(",")), overrides, needs }
    }
}

/// `,{offsets}`, which a read in an im2col mode has.
fn offsets(name: &Name<'_>, params: &mut Params) -> String {
    if !name.has("im2col") {
        return String::new();
    }
    let count = if name.has("w") { 2 } else { name.dimensions().unwrap_or(3) - 2 };
    format!(",{{{}}}", params.many("b16", count))
}

fn to_cluster(name: &Name<'_>) -> Decoded {
    to_shared(name, |params| {
        let group = format!("<{}:|.cta_group::1|.cta_group::2>", params.position("#b32"));
        group + &validity(if name.has("override") { params } else { params.later() })
    })
}

/// The form of LLVM 20.
fn to_cluster_without_group(name: &Name<'_>) -> Decoded {
    to_shared(name, |_| String::new())
}

fn to_block(name: &Name<'_>) -> Decoded {
    to_shared(name, |params| validity(if name.has("override") { params } else { params.later() }))
}

/// `last` adds the last parameters, and gives their modifiers.
fn to_shared(name: &Name<'_>, last: impl FnOnce(&mut Params) -> String) -> Decoded {
    let mut params = Params::default();
    let (space, pointer) = if name.has("cta") { ("cta", "p3") } else { ("cluster", "p7") };
    params.one(pointer);
    params.one("p3");
    let Tile { rank, operand: from, overrides, needs } = Tile::new(name, &mut params);
    let offsets = offsets(name, &mut params);
    let Optional { modifier, operand } = match name.has("cta") {
        true => Optional::cache_hint(&mut params),
        false => Optional::multicast_and_hint(name, &mut params),
    };
    let last = last(&mut params);
    let opcode = format!("cp.async.bulk.tensor.{rank}.shared::{space}.global.$1.mbarrier::complete_tx::bytes");
    params.finish("", format!("{opcode}{modifier}{last}{overrides} [a0],{from},[a1]{offsets}{operand}"), needs)
}

/// From LLVM 24 on, a reduction has its operation as an argument.
fn to_global(name: &Name<'_>) -> Decoded {
    from_shared(name, |params| match name.has("reduce") {
        true => format!(".<{}:add|min|max|inc|dec|and|or|xor>", params.position("#b32")),
        false => String::new(),
    })
}

fn named_reduction(name: &Name<'_>) -> Decoded {
    from_shared(name, |_| ".$1".into())
}

fn from_shared(name: &Name<'_>, operation: impl FnOnce(&mut Params) -> String) -> Decoded {
    let mut params = Params::default();
    params.one("p3");
    let Tile { rank, operand: to, overrides, needs } = Tile::new(name, &mut params);
    let policy = params.position("b64");
    let operation = operation(&mut params);
    let Optional { modifier, operand } = Optional::new(params.position("#pred"), "L2::cache_hint", policy);
    let opcode = format!("cp{}.async.bulk.tensor.{rank}.global.shared::cta{operation}", name.when("reduce", ".reduce"));
    params.finish("", format!("{opcode}.$2.bulk_group{modifier}{overrides} {to},[a0]{operand}"), needs)
}

fn prefetch(name: &Name<'_>) -> Decoded {
    let mut params = Params::default();
    let Tile { rank, operand: from, overrides, needs } = Tile::new(name, &mut params);
    let offsets = offsets(name, &mut params);
    let Optional { modifier, operand } = match name.has("evict") {
        true => Optional { modifier: format!("<{}:|.L2::evict_last>", params.position("#b32")), operand: "".into() },
        false => Optional::cache_hint(&mut params),
    };
    let opcode = format!("cp.async.bulk.prefetch.tensor.{rank}.L2.global.$2{modifier}{overrides}");
    params.finish("", format!("{opcode} {from}{offsets}{operand}"), needs)
}

fn apply_priority(name: &Name<'_>) -> Decoded {
    let mut params = Params::default();
    let Tile { rank, operand: from, overrides, needs } = Tile::new(name, &mut params);
    let offsets = offsets(name, &mut params);
    let priority = format!("<{}:.L2::evict_normal>", params.position("#b32"));
    let opcode = format!("applypriority.async.bulk.tensor.{rank}.global.bulk_group{priority}.$1{overrides}");
    params.finish("", format!("{opcode} {from}{offsets}"), needs)
}
