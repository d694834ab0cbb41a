//! `tcgen05`: tensor memory, and the products that accumulate in it.

use warpsmith_ptx::{Needs, Target};

use super::{ANY, Decoded, Effects, Name, Params, RUBIN, Row, TENSOR_MEMORY, decoded, sm, syncs};

const ANY_FAMILY: Needs = Needs::only(TENSOR_MEMORY, 86);
const EXACTLY: Needs =
    Needs::only(&[Target::arch(100), Target::arch(101), Target::arch(103), Target::arch(107), Target::arch(110)], 86);

const REDUCING: Needs = Needs::only(&[Target::family(101), Target::family(103)], 88);

const fn uses(pattern: &'static str, decode: fn(&Name<'_>) -> Decoded) -> Row {
    decoded(Effects::Any, pattern, decode, ANY_FAMILY).convergent()
}

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    syncs("tcgen05.alloc.cg(1|2)(|.p0)", "< p0 b32 / #pred", "tcgen05.alloc<2:|.exclusive>.cta_group::$1.sync.aligned.b32 [a0],reg1", ANY_FAMILY),
    syncs("tcgen05.alloc.shared.cg(1|2)", "< p3 b32 / #pred", "tcgen05.alloc<2:|.exclusive>.cta_group::$1.sync.aligned.shared::cta.b32 [a0],reg1", ANY_FAMILY),
    syncs("tcgen05.alloc.cg(1|2).p3", "< p3 b32 / #pred", "tcgen05.alloc<2:|.exclusive>.cta_group::$1.sync.aligned.shared::cta.b32 [a0],reg1", ANY_FAMILY),
    syncs("tcgen05.dealloc.cg(1|2)", "< p6 b32 / #pred", "tcgen05.dealloc<2:|.exclusive>.cta_group::$1.sync.aligned.b32 reg0,reg1", ANY_FAMILY),
    syncs("tcgen05.relinq.alloc.permit.cg(1|2)", "", "tcgen05.relinquish_alloc_permit.cta_group::$1.sync.aligned", ANY_FAMILY),
    syncs("tcgen05.commit(=0|.shared=3).cg(1|2)", "< p$1", "tcgen05.commit.cta_group::$2.mbarrier::arrive::one.shared::cluster.b64 [a0]", ANY_FAMILY),
    syncs("tcgen05.commit.mc(=0|.shared=3).cg(1|2)", "< p$1 b16",
        "tcgen05.commit.cta_group::$2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [a0],reg1", ANY_FAMILY),
    syncs("tcgen05.commit.cg(1|2).p(0|3)", "< p$2", "tcgen05.commit.cta_group::$1.mbarrier::arrive::one.shared::cluster.b64 [a0]", ANY_FAMILY),
    syncs("tcgen05.commit.mc.cg(1|2).p(0|3).i16", "< p$2 b16",
        "tcgen05.commit.cta_group::$1.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [a0],reg1", ANY_FAMILY),
    syncs("tcgen05.commit.mc.cg(1|2).p(0|3).i32", "< p$2 b32",
        "tcgen05.commit.cta_group::$1.mbarrier::arrive::one.shared::cluster.multicast::cluster::32b.b64 [a0],reg1", RUBIN),
    syncs("tcgen05.commit.smem.a.read.cg(1|2).p(0|3)", "< p$2",
        "tcgen05.commit.cta_group::$1.mbarrier::arrive::one.shared::cluster.sync_restrict::shared::read::mma::a.b64 [a0]", RUBIN),
    syncs("tcgen05.commit.smem.a.read.mc.cg(1|2).p(0|3).i16", "< p$2 b16",
        "tcgen05.commit.cta_group::$1.mbarrier::arrive::one.shared::cluster.sync_restrict::shared::read::mma::a.multicast::cluster.b64 [a0],reg1", RUBIN),
    syncs("tcgen05.commit.smem.a.read.mc.cg(1|2).p(0|3).i32", "< p$2 b32",
        "tcgen05.commit.cta_group::$1.mbarrier::arrive::one.shared::cluster.sync_restrict::shared::read::mma::a.multicast::cluster::32b.b64 [a0],reg1", RUBIN),
    syncs("tcgen05.fence.(before|after).thread.sync", "", "tcgen05.fence::$1_thread_sync", ANY_FAMILY),
    syncs("tcgen05.wait.(ld|st)", "", "tcgen05.wait::$1.sync.aligned", ANY_FAMILY),
    syncs("tcgen05.shift.down.cg(1|2)", "< p6", "tcgen05.shift.cta_group::$1.down [a0]", EXACTLY),
    syncs("tcgen05.cp.(128x256b|4x256b|128x128b|32x128b_warpx4=32x128b.warpx4|64x128b_warpx2_02_13=64x128b.warpx2::02_13|\
           64x128b_warpx2_01_23=64x128b.warpx2::01_23)(|.b6x16_p32=.b8x16.b6x16_p32|.b4x16_p64=.b8x16.b4x16_p64).cg(1|2)",
        "< p6 b64", "tcgen05.cp.cta_group::$3.$1$2 [a0],reg1", ANY_FAMILY),
    uses("tcgen05.(ld|st).(16x64b|32x32b|16x32bx2).(x1|x2|x4|x8|x16|x32|x64|x128)", transfer),
    uses("tcgen05.(ld|st).(16x128b).(x1|x2|x4|x8|x16|x32|x64)", transfer),
    uses("tcgen05.(ld|st).(16x256b).(x1|x2|x4|x8|x16|x32)", transfer),
    decoded(Effects::Any, "tcgen05.ld.red.(32x32b|16x32bx2).x(2|4|8|16|32|64|128).(f32|i32=u32)", reducing_load, REDUCING).convergent(),
    uses("tcgen05.mma(|.sp).shared(|.scale_d)(|.disable_output_lane.cg1|.disable_output_lane.cg2)", product),
    uses("tcgen05.mma(|.sp).tensor(|.scale_d)(|.disable_output_lane.cg1|.disable_output_lane.cg2)(|.ashift)", product),
    uses("tcgen05.mma(|.sp).(shared|tensor).(mxf8f6f4|mxf4).block_scale(|.block32)", scaled_product),
    uses("tcgen05.mma(|.sp).(shared|tensor).(mxf4nvf4).block_scale(.block16|.block32)", scaled_product),
    uses("tcgen05.mma.(shared|tensor).f8f6f4(|.disable_output_lane.cg1|.disable_output_lane.cg2).decompress_b", decompressing_product),
    uses("tcgen05.mma.(shared|tensor).mxf8f6f4.block_scale.block32.decompress_b", decompressing_product),
    uses("tcgen05.mma.ws(|.sp).(shared|tensor)(|.zero_col_mask)", stationary_product),
];

const KINDS: &str = "f16|tf32|f8f6f4|i8|ti16";
const COLLECTORS: &str = "discard|lastuse|fill|use";

/// The 4 of `x4`.
fn repeats(name: &Name<'_>) -> usize {
    name.words().find_map(|word| word.strip_prefix('x')?.parse().ok()).unwrap_or(1)
}

fn reducing_load(name: &Name<'_>) -> Decoded {
    let count = repeats(name);
    let element = if name.has("f32") { "f32" } else { "b32" };
    let mut params = Params::default();
    params.one("p6");
    let split = if name.has("16x32bx2") { format!(",{}", params.one("#b64")) } else { String::new() };
    let mut operation = format!("<{}:min|max>", params.position("#b32"));
    if name.has("f32") {
        operation += &format!("<{}:|.abs><{}:|.NaN>", params.position("#pred"), params.position("#pred"));
    }
    let values = (0..count).map(|index| format!("d{index}")).collect::<Vec<_>>().join(",");
    let template = format!("tcgen05.ld.red.sync.aligned.$1.x$2.{operation}.$3 {{{values}}},d{count},[a0]{split}");
    params.finish(&format!("v{count}{element} {element}"), template, ANY)
}

fn transfer(name: &Name<'_>) -> Decoded {
    let wide_shapes = [("16x128b", 2), ("16x256b", 4)];
    let count =
        repeats(name) * wide_shapes.iter().find(|(shape, _)| name.has(shape)).map_or(1, |&(_, registers)| registers);
    let data = if count == 1 { "b32".to_owned() } else { format!("v{count}b32") };
    let mut params = Params::default();
    params.one("p6");
    let split = if name.has("16x32bx2") { format!(",{}", params.one("#b64")) } else { String::new() };
    if name.has("ld") {
        let pack = params.position("#pred");
        let template = format!("tcgen05.ld.sync.aligned.$2.$3<{pack}:|.pack::16b>.b32 {{d}},[a0]{split}");
        return params.finish(&data, template, ANY);
    }
    let (values, unpack) = (params.one(&data), params.position("#pred"));
    params.finish(
        "",
        format!("tcgen05.st.sync.aligned.$2.$3<{unpack}:|.unpack::16b>.b32 [a0]{split},{{{values}}}"),
        ANY,
    )
}

/// The operands that every product begins with. The fifth argument, which says whether to accumulate, comes later.
fn matrices(name: &Name<'_>) -> (Params, String) {
    let mut params = Params::default();
    let (a_type, a) = if name.has("tensor") { ("p6", "[a1]") } else { ("b64", "reg1") };
    for ty in ["p6", a_type, "b64", "b32", "pred"] {
        params.one(ty);
    }
    let sparsity = if name.has("sp") { format!(",[{}]", params.one("p6")) } else { String::new() };
    (params, format!("[a0],{a},reg2{sparsity},reg3"))
}

/// The 2 of `cg2`.
fn named_group(name: &Name<'_>) -> Option<usize> {
    name.words().find_map(|word| word.strip_prefix("cg")?.parse().ok())
}

fn group(name: &Name<'_>, params: &mut Params) -> String {
    named_group(name).map_or_else(|| format!("<{}:1=1|2>", params.position("#b32")), |group| group.to_string())
}

fn disabled_lanes(name: &Name<'_>, params: &mut Params) -> String {
    named_group(name).map_or(String::new(), |group| format!(",{{{}}}", params.one(&format!("v{}b32", 4 * group))))
}

/// The default is left out, since only sm_107 can name it.
fn collector_of_b(params: &mut Params) -> String {
    format!("<{}:|.collector::b::lastuse|.collector::b::fill|.collector::b::use>", params.position("#b32"))
}

fn product(name: &Name<'_>) -> Decoded {
    let (mut params, matrices) = matrices(name);
    let scaled = name.has("scale_d");
    let scale = if scaled { format!(",{}", params.one("#b64")) } else { String::new() };
    let lanes = disabled_lanes(name, &mut params);
    let kind = format!("<{}:{}>", params.position("#b32"), if scaled { "f16|tf32" } else { KINDS });
    let group = group(name, &mut params);
    let (shift, collectors) = if name.has("ashift") { (".ashift", "discard|lastuse") } else { ("", COLLECTORS) };
    let collector = format!("<{}:{collectors}>", params.position("#b32"));
    let of_b = collector_of_b(params.later());
    let opcode = format!("tcgen05.mma$1.cta_group::{group}.kind::{kind}{shift}.collector::a::{collector}{of_b}");
    let needs = if scaled { Needs::only(const { &[Target::family(100)] }, 86) } else { ANY };
    params.finish("", format!("{opcode} {matrices}{lanes},a4{scale}"), needs)
}

fn scaled_product(name: &Name<'_>) -> Decoded {
    let (mut params, matrices) = matrices(name);
    let scales = format!("[{}],[{}]", params.one("p6"), params.one("p6"));
    let (group, collector) = (params.position("#b32"), params.position("#b32"));
    let opcode = format!("tcgen05.mma$1.cta_group::<{group}:1=1|2>.kind::$3.block_scale$4");
    let sized = sm(100, 88);
    let needs = if name.has("sp") && !name.has("mxf8f6f4") { sized.and(EXACTLY) } else { sized };
    let collectors = format!("collector::a::<{collector}:{COLLECTORS}>{}", collector_of_b(params.later()));
    params.finish("", format!("{opcode}.{collectors} {matrices},{scales},a4"), needs)
}

/// B is looked up in a table, whose address stands where that of the metadata of a sparse product does.
fn decompressing_product(name: &Name<'_>) -> Decoded {
    let (mut params, matrices) = matrices(name);
    let (kind, scales) = match name.has("block_scale") {
        true => ("mxf8f6f4.block_scale.block32", format!(",[{}],[{}]", params.one("p6"), params.one("p6"))),
        false => ("f8f6f4", String::new()),
    };
    let matrices = matrices.replace(",reg3", &format!(",[{}],reg3", params.one("p6")));
    let lanes = disabled_lanes(name, &mut params);
    let group = group(name, &mut params);
    let of_a = format!("collector::a::<{}:{COLLECTORS}>", params.position("#b32"));
    let of_b = collector_of_b(&mut params);
    let opcode = format!("tcgen05.mma.cta_group::{group}.kind::{kind}.decompress::lut::b.{of_a}{of_b}");
    params.finish("", format!("{opcode} {matrices}{scales}{lanes},a4"), RUBIN)
}

fn stationary_product(name: &Name<'_>) -> Decoded {
    let (mut params, matrices) = matrices(name);
    let mask = if name.has("zero_col_mask") { format!(",reg{}", params.position("b64")) } else { String::new() };
    let [kind, buffer, collector] = [(); 3].map(|()| params.position("#b32"));
    let collector = format!("collector::b<{buffer}:0|1|2|3>::<{collector}:{COLLECTORS}>");
    params.finish(
        "",
        format!("tcgen05.mma.ws$1.cta_group::1.kind::<{kind}:{KINDS}>.{collector} {matrices},a4{mask}"),
        ANY,
    )
}
