//! Asynchronous copies: of a few bytes, of a run of bytes, and of a tile of a tensor.

use warpsmith_ptx::Needs;

use super::{BLACKWELL, Decoded, Effects, HOPPER_ON, Name, Params, Row, TENSOR_MEMORY, acts, decoded, sm, syncs};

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
    syncs("cp.async.bulk.global.to.shared.cluster*", "< p7 p3 p1 b32 b16 b64 #pred*2",
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes<6:|.multicast::cluster><7:|.L2::cache_hint> \
         [a0],[a2],reg3,[a1]<6:|,reg4><7:|,reg5>", sm(90, 80)),
    syncs("cp.async.bulk.global.to.shared.cta", "< p3*2 p1 b32 b64 #pred",
        "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes<5:|.L2::cache_hint> [a0],[a2],reg3,[a1]<5:|,reg4>", sm(90, 86)),
    syncs("cp.async.bulk.shared.cta.to.cluster", "< p7 p3*2 b32",
        "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [a0],[a2],reg3,[a1]", sm(90, 80)),
    syncs("cp.async.bulk.shared.cta.to.global", "< p1 p3 b32 b64 #pred",
        "cp.async.bulk.global.shared::cta.bulk_group<4:|.L2::cache_hint> [a0],[a1],reg2<4:|,reg3>", sm(90, 80)),
    syncs("cp.async.bulk.shared.cta.to.global.bytemask", "< p1 p3 b32 b64 #pred b16",
        "cp.async.bulk.global.shared::cta.bulk_group<4:|.L2::cache_hint>.cp_mask [a0],[a1],reg2<4:|,reg3>,reg5", sm(100, 86)),
    syncs("cp.async.bulk.prefetch.L2", "< p1 b32 b64 #pred", "cp.async.bulk.prefetch.L2.global<3:|.L2::cache_hint> [a0],reg1<3:|,reg2>", sm(90, 80)),
];

const REPLACE: Needs = Needs::only(HOPPER_ON, 83);

const fn tensor(pattern: &'static str, decode: fn(&Name<'_>) -> Decoded, needs: Needs) -> Row {
    decoded(Effects::Any, pattern, decode, needs).convergent()
}

// The last two groups in the pattern of a copy are its mode and its dimensions.
#[rustfmt::skip]
pub(super) const TENSORS: &[Row] = &[
    tensor("cp.async.bulk.tensor.g2s.(tile).(1d|2d|3d|4d|5d)*", to_cluster, sm(90, 80)),
    tensor("cp.async.bulk.tensor.g2s.(im2col).(3d|4d|5d)*", to_cluster, sm(90, 80)),
    tensor("cp.async.bulk.tensor.g2s.(tile).(1d|2d|3d|4d|5d)", to_cluster_without_group, sm(90, 80)),
    tensor("cp.async.bulk.tensor.g2s.(im2col).(3d|4d|5d)", to_cluster_without_group, sm(90, 80)),
    tensor("cp.async.bulk.tensor.g2s.(im2col.w=im2col::w|im2col.w.128=im2col::w::128).(3d|4d|5d)*", to_cluster, Needs::only(TENSOR_MEMORY, 86)),
    tensor("cp.async.bulk.tensor.g2s.(tile.gather4=tile::gather4).(2d)*", to_cluster, Needs::only(TENSOR_MEMORY, 86)),
    tensor("cp.async.bulk.tensor.g2s.cta.(tile).(1d|2d|3d|4d|5d)", to_block, sm(90, 86)),
    tensor("cp.async.bulk.tensor.g2s.cta.(im2col).(3d|4d|5d)", to_block, sm(90, 86)),
    tensor("cp.async.bulk.tensor.g2s.cta.(im2col.w=im2col::w).(3d|4d|5d)", to_block, sm(100, 86)),
    tensor("cp.async.bulk.tensor.g2s.cta.(im2col.w.128=im2col::w::128).(3d|4d|5d)", to_block, Needs::only(TENSOR_MEMORY, 86)),
    tensor("cp.async.bulk.tensor.g2s.cta.(tile.gather4=tile::gather4).(2d)", to_block, sm(100, 86)),
    tensor("cp.async.bulk.tensor.s2g.(tile).(1d|2d|3d|4d|5d)", to_global, sm(90, 80)),
    tensor("cp.async.bulk.tensor.s2g.(im2col=im2col_no_offs).(3d|4d|5d)", to_global, sm(90, 80)),
    tensor("cp.async.bulk.tensor.s2g.(tile.scatter4=tile::scatter4).(2d)", to_global, Needs::only(TENSOR_MEMORY, 86)),
    tensor("cp.async.bulk.tensor.prefetch.(tile).(1d|2d|3d|4d|5d)", prefetch, sm(90, 80)),
    tensor("cp.async.bulk.tensor.prefetch.(im2col).(3d|4d|5d)", prefetch, sm(90, 80)),
    tensor("cp.async.bulk.tensor.prefetch.(im2col.w=im2col::w|im2col.w.128=im2col::w::128).(3d|4d|5d)", prefetch, Needs::only(TENSOR_MEMORY, 86)),
    tensor("cp.async.bulk.tensor.prefetch.(tile.gather4=tile::gather4).(2d)", prefetch, Needs::only(TENSOR_MEMORY, 86)),
    tensor("cp.async.bulk.tensor.reduce.(add|min|max|inc|dec|and|or|xor).(tile).(1d|2d|3d|4d|5d)", to_global, sm(90, 80)),
    tensor("cp.async.bulk.tensor.reduce.(add|min|max|inc|dec|and|or|xor).(im2col=im2col_no_offs).(3d|4d|5d)", to_global, sm(90, 80)),
    tensor("cp.async.bulk.tensor.reduce.(tile).(1d|2d|3d|4d|5d)", reduction, sm(90, 80)),
    tensor("cp.async.bulk.tensor.reduce.(im2col=im2col_no_offs).(3d|4d|5d)", reduction, sm(90, 80)),
    acts("tensormap.replace.global.address*", "< p b64", "tensormap.replace.tile.global_address@0.b1024.b64 [a0],a1", REPLACE),
    acts("tensormap.replace.rank*", "< p b32", "tensormap.replace.tile.rank@0.b1024.b32 [a0],a1", REPLACE),
    acts("tensormap.replace.global.stride*", "< p #b32 b64", "tensormap.replace.tile.global_stride@0.b1024.b64 [a0],a1,a2", REPLACE),
    acts("tensormap.replace.(box.dim=box_dim|global.dim=global_dim|element.stride=element_stride)*",
        "< p #b32 b32", "tensormap.replace.tile.$1@0.b1024.b32 [a0],a1,a2", REPLACE),
    acts("tensormap.replace.(elemtype|interleave.layout=interleave_layout|swizzle.mode=swizzle_mode|fill.mode=fill_mode)*",
        "< p #b32", "tensormap.replace.tile.$1@0.b1024.b32 [a0],a1", REPLACE),
    acts("tensormap.replace.swizzle.atomicity*", "< p #b32", "tensormap.replace.tile.swizzle_atomicity@0.b1024.b32 [a0],a1", Needs::only(BLACKWELL, 86)),
];

/// `[map,{coordinates}]`
fn tile(name: &Name<'_>, params: &mut Params) -> String {
    let four_rows = name.has("gather4") || name.has("scatter4");
    let count = if four_rows { 5 } else { name.dimensions().unwrap_or(1) };
    format!("[{},{{{}}}]", params.one("p0"), params.many("b32", count))
}

/// `,{offsets}`, which a read in an im2col mode has.
fn offsets(name: &Name<'_>, params: &mut Params) -> String {
    if !name.has("im2col") {
        return String::new();
    }
    let count = if name.has("w") { 2 } else { name.dimensions().unwrap_or(3) - 2 };
    format!(",{{{}}}", params.many("b16", count))
}

/// The modifier and the operand that the constant at `flag` turns on.
fn optional(flag: usize, modifier: &str, operand: usize) -> (String, String) {
    (format!("<{flag}:|.{modifier}>"), format!("<{flag}:|,reg{operand}>"))
}

fn cache_hint(params: &mut Params) -> (String, String) {
    let policy = params.position("b64");
    optional(params.position("#pred"), "L2::cache_hint", policy)
}

fn to_cluster(name: &Name<'_>) -> Decoded {
    let mut copy = to_cluster_without_group(name);
    let position = copy.signature.split_whitespace().count() - 1;
    copy.signature.push_str(" #b32");
    copy.template = copy.template.replacen(' ', &format!("<{position}:|.cta_group::1|.cta_group::2> "), 1);
    copy
}

/// The form of LLVM 20.
fn to_cluster_without_group(name: &Name<'_>) -> Decoded {
    let mut params = Params::default();
    let (to, barrier) = (params.one("p7"), params.one("p3"));
    let (from, offsets) = (tile(name, &mut params), offsets(name, &mut params));
    let (blocks, policy) = (params.position("b16"), params.position("b64"));
    let (multicast, blocks) = optional(params.position("#pred"), "multicast::cluster", blocks);
    let (hint, policy) = optional(params.position("#pred"), "L2::cache_hint", policy);
    let opcode =
        format!("cp.async.bulk.tensor.$2.shared::cluster.global.$1.mbarrier::complete_tx::bytes{multicast}{hint}");
    params.finish("", format!("{opcode} [{to}],{from},[{barrier}]{offsets}{blocks}{policy}"), Needs::NOTHING)
}

fn to_block(name: &Name<'_>) -> Decoded {
    let mut params = Params::default();
    let (to, barrier) = (params.one("p3"), params.one("p3"));
    let (from, offsets) = (tile(name, &mut params), offsets(name, &mut params));
    let (hint, policy) = cache_hint(&mut params);
    let opcode = format!("cp.async.bulk.tensor.$2.shared::cta.global.$1.mbarrier::complete_tx::bytes{hint}");
    params.finish("", format!("{opcode} [{to}],{from},[{barrier}]{offsets}{policy}"), Needs::NOTHING)
}

fn to_global(name: &Name<'_>) -> Decoded {
    let mut params = Params::default();
    let (from, to) = (params.one("p3"), tile(name, &mut params));
    let (hint, policy) = cache_hint(&mut params);
    let opcode = match name.has("reduce") {
        true => "cp.reduce.async.bulk.tensor.$3.global.shared::cta.$1.$2",
        false => "cp.async.bulk.tensor.$2.global.shared::cta.$1",
    };
    params.finish("", format!("{opcode}.bulk_group{hint} {to},[{from}]{policy}"), Needs::NOTHING)
}

/// The form of LLVM 24, which has the operation as an argument.
fn reduction(name: &Name<'_>) -> Decoded {
    let mut params = Params::default();
    let from = params.one("p3");
    let to = tile(name, &mut params);
    let policy = params.position("b64");
    let operation = format!("<{}:add|min|max|inc|dec|and|or|xor>", params.position("#b32"));
    let (hint, policy) = optional(params.position("#pred"), "L2::cache_hint", policy);
    let opcode = format!("cp.reduce.async.bulk.tensor.$2.global.shared::cta.{operation}.$1.bulk_group{hint}");
    params.finish("", format!("{opcode} {to},[{from}]{policy}"), Needs::NOTHING)
}

fn prefetch(name: &Name<'_>) -> Decoded {
    let mut params = Params::default();
    let (from, offsets) = (tile(name, &mut params), offsets(name, &mut params));
    let (hint, policy) = cache_hint(&mut params);
    params.finish(
        "",
        format!("cp.async.bulk.prefetch.tensor.$2.L2.global.$1{hint} {from}{offsets}{policy}"),
        Needs::NOTHING,
    )
}
