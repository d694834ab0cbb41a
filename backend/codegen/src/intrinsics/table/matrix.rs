//! Matrix operations of a warp. A name gives the shape and the types, and these give each thread's share of registers.

use warpsmith_ptx::{Needs, Target};

use super::{ANY, BLACKWELL, Decoded, Effects, HOPPER_ON, Name, Params, Row, decoded, sm, syncs, warp};

const NARROW: Needs = Needs::only(&[Target::family(120)], 87);
const NARROW_SPARSE: Needs = Needs::only(&[Target::arch(120), Target::arch(121)], 87);

const fn moves(pattern: &'static str, decode: fn(&Name<'_>) -> Decoded, needs: Needs) -> Row {
    decoded(Effects::Any, pattern, decode, needs).convergent()
}

const fn product(pattern: &'static str, needs: Needs) -> Row {
    decoded(Effects::Hidden, pattern, multiply, needs).convergent()
}

#[rustfmt::skip]
pub(super) const MOVES: &[Row] = &[
    moves("ldmatrix.sync.aligned.(m8n8).(x1|x2|x4)(|.trans).(b16)*", matrices, sm(75, 65)),
    moves("ldmatrix.sync.aligned.(m16n16).(x1|x2)(.trans).(b8|b8x16.b6x16_p32|b8x16.b4x16_p64)*", matrices, Needs::only(BLACKWELL, 86)),
    moves("ldmatrix.sync.aligned.(m8n16).(x1|x2|x4)().(b8x16.b6x16_p32|b8x16.b4x16_p64)*", matrices, Needs::only(BLACKWELL, 86)),
    moves("ldmatrix.sync.aligned.(m8n16).(x1|x2|x4)().(s8.s4)*", matrices, Needs::only(HOPPER_ON, 94)),
    warp("movmatrix.sync.aligned.m8n8.trans.b16", "b32 < b32", "movmatrix.sync.aligned.m8n8.trans.b16 d,reg0", sm(75, 78)),
    moves("stmatrix.sync.aligned.(m8n8).(x1|x2|x4)(|.trans).(b16)*", matrices, sm(90, 78)),
    moves("stmatrix.sync.aligned.(m16n8).(x1|x2|x4)(.trans).(b8)*", matrices, Needs::only(BLACKWELL, 86)),
];

#[rustfmt::skip]
pub(super) const MMA: &[Row] = &[
    product("mma.m8n8k4.(row|col).(row|col).(f16.f16|f32.f16|f32.f32)", sm(70, 64)),
    product("mma.m16n8k8.row.col.(f16.f16|f32.f32)", sm(75, 65)),
    product("mma.m16n8k16.row.col.(f16.f16|f32.f32)", sm(80, 70)),
    product("mma.(m16n8k8|m16n8k16).row.col.bf16", sm(80, 70)),
    product("mma.(m16n8k4|m16n8k8).row.col.tf32", sm(80, 70)),
    product("mma.m8n8k4.row.col.f64", sm(80, 70)),
    product("mma.(m16n8k4|m16n8k8|m16n8k16).row.col.f64", sm(90, 78)),
    product("mma.m8n8k16.row.col(|.satfinite).(s8|u8|s8.u8|u8.s8)", sm(75, 65)),
    product("mma.(m16n8k16|m16n8k32).row.col(|.satfinite).(s8|u8|s8.u8|u8.s8)", sm(80, 70)),
    product("mma.m8n8k32.row.col(|.satfinite).(s4|u4|s4.u4|u4.s4)", sm(75, 65)),
    product("mma.(m16n8k32|m16n8k64).row.col(|.satfinite).(s4|u4|s4.u4|u4.s4)", sm(80, 70)),
    product("mma.xor.popc.m8n8k128.row.col.b1", sm(75, 70)),
    product("mma.xor.popc.(m16n8k128|m16n8k256).row.col.b1", sm(80, 70)),
    product("mma.and.popc.(m8n8k128|m16n8k128|m16n8k256).row.col.b1", sm(80, 71)),
    product("mma.m16n8k32.row.col.f32.(e4m3|e5m2).(e4m3|e5m2).f32", sm(89, 84)),
    product("mma.m16n8k16.row.col.f32.(e4m3|e5m2).(e4m3|e5m2).f32", sm(89, 87)),
    product("mma.(m16n8k16|m16n8k32).row.col.f16.(e4m3|e5m2).(e4m3|e5m2).f16", sm(89, 87)),
    product("mma.m16n8k32.row.col.kind.f8f6f4.f16.(e4m3|e5m2|e3m2|e2m3|e2m1).(e4m3|e5m2|e3m2|e2m3|e2m1).f16", NARROW),
    product("mma.m16n8k32.row.col.kind.f8f6f4.f32.(e4m3|e5m2|e3m2|e2m3|e2m1).(e4m3|e5m2|e3m2|e2m3|e2m1).f32", NARROW),
    product("mma.block.scale.m16n8k32.row.col.mxf8f6f4(|.scale.1x).f32.(e4m3|e5m2|e3m2|e2m3|e2m1).(e4m3|e5m2|e3m2|e2m3|e2m1).f32.ue8m0", NARROW),
    product("mma.block.scale.m16n8k64.row.col.(mxf4|mxf4.scale.2x|mxf4nvf4.scale.2x).f32.e2m1.e2m1.f32.ue8m0", NARROW),
    product("mma.block.scale.m16n8k64.row.col.mxf4nvf4.scale.4x.f32.e2m1.e2m1.f32.(ue4m3|ue8m0)", NARROW),
    product("mma.sp(|.ordered.metadata).(m16n8k16|m16n8k32).row.col.(f16.f16|f32.f32|bf16)", sm(80, 71)),
    product("mma.sp(|.ordered.metadata).(m16n8k8|m16n8k16).row.col.tf32", sm(80, 71)),
    product("mma.sp(|.ordered.metadata).(m16n8k32|m16n8k64).row.col(|.satfinite).(s8|u8|s8.u8|u8.s8)", sm(80, 71)),
    product("mma.sp(|.ordered.metadata).(m16n8k64|m16n8k128).row.col(|.satfinite).(s4|u4|s4.u4|u4.s4)", sm(80, 71)),
    product("mma.sp(|.ordered.metadata).m16n8k64.row.col.f32.(e4m3|e5m2).(e4m3|e5m2).f32", sm(89, 84)),
    product("mma.sp.ordered.metadata.m16n8k64.row.col.kind.f8f6f4.f16.(e4m3|e5m2|e3m2|e2m3|e2m1).(e4m3|e5m2|e3m2|e2m3|e2m1).f16", NARROW),
    product("mma.sp.ordered.metadata.m16n8k64.row.col.kind.f8f6f4.f32.(e4m3|e5m2|e3m2|e2m3|e2m1).(e4m3|e5m2|e3m2|e2m3|e2m1).f32", NARROW),
    product("mma.sp.ordered.metadata.block.scale.m16n8k64.row.col.mxf8f6f4(|.scale.1x).f32.(e4m3|e5m2|e3m2|e2m3|e2m1).(e4m3|e5m2|e3m2|e2m3|e2m1).f32.ue8m0", NARROW),
    product("mma.sp.ordered.metadata.block.scale.m16n8k128.row.col.(mxf4|mxf4.scale.2x|mxf4nvf4.scale.2x).f32.e2m1.e2m1.f32.ue8m0", NARROW_SPARSE),
    product("mma.sp.ordered.metadata.block.scale.m16n8k128.row.col.mxf4nvf4.scale.4x.f32.e2m1.e2m1.f32.(ue4m3|ue8m0)", NARROW_SPARSE),
];

#[rustfmt::skip]
pub(super) const WMMA: &[Row] = &[
    moves("wmma.(m16n16k16|m32n8k16|m8n32k16).(load.a|load.b).(row|col)(|.stride).(f16|s8|u8|bf16)*", fragment, ANY),
    moves("wmma.(m16n16k16|m32n8k16|m8n32k16).(load.c|store.d).(row|col)(|.stride).(f16|f32|s32)*", fragment, ANY),
    moves("wmma.(m16n16k8).(load.a|load.b).(row|col)(|.stride).(tf32)*", fragment, sm(80, 70)),
    moves("wmma.(m16n16k8).(load.c|store.d).(row|col)(|.stride).(f32)*", fragment, sm(80, 70)),
    moves("wmma.(m8n8k4).(load.a|load.b|load.c|store.d).(row|col)(|.stride).(f64)*", fragment, sm(80, 70)),
    moves("wmma.(m8n8k32).(load.a).(row)(|.stride).(s4|u4)*", fragment, sm(75, 63)),
    moves("wmma.(m8n8k32).(load.b).(col)(|.stride).(s4|u4)*", fragment, sm(75, 63)),
    moves("wmma.(m8n8k128).(load.a).(row)(|.stride).(b1)*", fragment, sm(75, 63)),
    moves("wmma.(m8n8k128).(load.b).(col)(|.stride).(b1)*", fragment, sm(75, 63)),
    moves("wmma.(m8n8k32|m8n8k128).(load.c|store.d).(row|col)(|.stride).(s32)*", fragment, sm(75, 63)),
    product("wmma.(m16n16k16|m32n8k16|m8n32k16).mma.(row|col).(row|col).(f16|f32).(f16|f32)(|.satfinite)", ANY),
    product("wmma.(m16n16k16|m32n8k16|m8n32k16).mma.(row|col).(row|col).(s8|u8)(|.satfinite)", ANY),
    product("wmma.(m16n16k16|m32n8k16|m8n32k16).mma.(row|col).(row|col).bf16", ANY),
    product("wmma.m16n16k8.mma.(row|col).(row|col).tf32", sm(80, 70)),
    product("wmma.m8n8k4.mma.(row|col).(row|col)(|.rn|.rz|.rm|.rp).f64", sm(80, 70)),
    product("wmma.m8n8k32.mma.row.col.(s4|u4)(|.satfinite)", sm(75, 63)),
    product("wmma.m8n8k128.mma.xor.popc.row.col.b1", sm(75, 63)),
    product("wmma.m8n8k128.mma.and.popc.row.col.b1", sm(80, 71)),
];

const WARPGROUP: Needs = Needs::only(&[Target::arch(90)], 80);

#[rustfmt::skip]
pub(super) const WGMMA: &[Row] = &[
    syncs("wgmma.(fence|commit_group).sync.aligned", "", "wgmma.$1.sync.aligned", WARPGROUP),
    syncs("wgmma.wait_group.sync.aligned", "< #b64", "wgmma.wait_group.sync.aligned a0", WARPGROUP),
];

/// Each element type, and its width.
#[rustfmt::skip]
const ELEMENTS: &[(&str, usize)] = &[
    ("f16", 16), ("bf16", 16), ("tf32", 32), ("f32", 32), ("f64", 64), ("s32", 32), ("s8", 8), ("u8", 8), ("s4", 4),
    ("u4", 4), ("b1", 1), ("e4m3", 8), ("e5m2", 8), ("e3m2", 8), ("e2m3", 8), ("e2m1", 8),
];

fn element_types<'a>(name: &Name<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    name.words().filter(|word| ELEMENTS.iter().any(|(element, _)| element == word))
}

/// The word such as `m16n8k8`, and its three numbers.
fn shape<'a>(name: &Name<'a>) -> (&'a str, [usize; 3]) {
    let read = |word: &'a str| {
        let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k')?;
        Some((word, [m.parse().ok()?, n.parse().ok()?, k.parse().ok()?]))
    };
    name.words().find_map(read).unwrap_or_default()
}

/// The type and number of the registers in which a thread holds its part of matrix `a`, `b`, or the accumulator.
fn registers(name: &Name<'_>, matrix: &str, element: &str) -> (&'static str, usize) {
    let (word, [m, n, k]) = shape(name);
    let elements = match matrix {
        "a" | "b" if element == "f16" && name.has("wmma") => return ("f16x2", 8),
        "a" if name.has("sp") => m * k / 2,
        "a" => m * k,
        "b" => k * n,
        _ => m * n,
    };
    let packed = element == "e2m1" && (name.has("mxf4") || name.has("mxf4nvf4"));
    let bits =
        if packed { 4 } else { ELEMENTS.iter().find(|(other, _)| *other == element).map_or(32, |entry| entry.1) };
    // This one shape is four products, each of eight threads.
    let threads = if word == "m8n8k4" && element != "f64" { 8 } else { 32 };
    let (register, width) = match element {
        "f16" => ("f16x2", 32),
        "f32" => ("f32", 32),
        "f64" => ("f64", 64),
        _ => ("b32", 32),
    };
    (register, elements * bits / threads / width)
}

fn matrices(name: &Name<'_>) -> Decoded {
    let matrices: usize = name.words().find_map(|word| word.strip_prefix('x')?.parse().ok()).unwrap_or(1);
    let count = if name.has("m16n16") { 2 * matrices } else { matrices };
    let mut params = Params::default();
    params.one("p");
    if name.has("ldmatrix") {
        return params.finish(&format!("b32*{count}"), "ldmatrix.sync.aligned.$1.$2$3@0.$4 {d},[a0]".to_owned(), ANY);
    }
    let values = params.many("b32", count);
    params.finish("", format!("stmatrix.sync.aligned.$1.$2$3@0.$4 [a0],{{{values}}}"), ANY)
}

/// What `wmma` needs for the types that came after its first.
fn wmma_needs(name: &Name<'_>) -> Needs {
    match element_types(name).next() {
        Some("bf16") => sm(80, 70),
        Some("s8" | "u8" | "s32") => sm(72, 63),
        _ if name.has("m16n16k16") => sm(70, 60),
        _ => sm(70, 61),
    }
}

fn fragment(name: &Name<'_>) -> Decoded {
    let matrix = name.words().nth(3).unwrap_or_default();
    let (register, count) = registers(name, matrix, element_types(name).next().unwrap_or_default());
    let mut params = Params::default();
    params.one("p");
    let (results, operands) = match name.has("load") {
        true => (format!("{register}*{count}"), "{d},[a0]".to_owned()),
        false => (String::new(), format!("[a0],{{{}}}", params.many(register, count))),
    };
    let stride = if name.has("stride") { format!(",reg{}", params.position("b32")) } else { String::new() };
    params.finish(&results, format!("wmma.$2.sync.aligned.$3.$1@0.$5 {operands}{stride}"), wmma_needs(name))
}

/// The types of the result, `a`, `b` and the accumulator. A name leaves out those that follow from the others.
fn product_types<'a>(name: &Name<'a>) -> [&'a str; 4] {
    match element_types(name).collect::<Vec<_>>()[..] {
        ["f64"] => ["f64"; 4],
        [a @ ("bf16" | "tf32")] => ["f32", a, a, "f32"],
        [a] => ["s32", a, a, "s32"],
        [d @ ("f16" | "f32"), c] => [d, "f16", "f16", c],
        [a, b] => ["s32", a, b, "s32"],
        [d, a, b, c] => [d, a, b, c],
        _ => unreachable!("the patterns give one, two or four types"),
    }
}

fn multiply(name: &Name<'_>) -> Decoded {
    let types @ [d, a, b, c] = product_types(name);
    let mut params = Params::default();
    let mut operands = "{d}".to_owned();
    for (matrix, element) in [("a", a), ("b", b), ("c", c)] {
        let (register, count) = registers(name, matrix, element);
        operands += &format!(",{{{}}}", params.many(register, count));
    }
    if name.has("sp") {
        operands += &format!(",reg{},{}", params.position("b32"), params.one("#b32"));
    }
    for _ in 0..if name.has("block") { 2 } else { 0 } {
        operands += &format!(",reg{},{{{}}}", params.position("b32"), params.many("b16", 2));
    }
    let (opcode, needs) = match name.has("wmma") {
        true => (wmma_opcode(name, types), wmma_needs(name)),
        false => (mma_opcode(name, types), if name.has("ordered") { sm(80, 85) } else { ANY }),
    };
    let (register, count) = registers(name, "d", d);
    params.finish(&format!("{register}*{count}"), format!("{opcode} {operands}"), needs)
}

/// Those of `wanted` that the name has, in its order, each after a dot.
fn among(name: &Name<'_>, wanted: &[&str]) -> String {
    name.words().filter(|word| wanted.contains(word)).flat_map(|word| [".", word]).collect()
}

fn wmma_opcode(name: &Name<'_>, types @ [d, a, _, c]: [&str; 4]) -> String {
    let (operation, layouts) = (among(name, &["and", "xor", "popc"]), among(name, &["row", "col"]));
    let (shape, rounding) = (shape(name).0, among(name, &["rn", "rz", "rm", "rp"]));
    let types = if a == "f16" { format!("{d}.{c}") } else { types.join(".") };
    format!("wmma.mma{operation}.sync.aligned{layouts}.{shape}{rounding}.{types}{}", among(name, &["satfinite"]))
}

fn mma_opcode(name: &Name<'_>, types: [&str; 4]) -> String {
    let sparse = name.when("sp", ".sp").to_owned() + name.when("ordered", "::ordered_metadata");
    let kind = among(name, &["f8f6f4", "mxf8f6f4", "mxf4", "mxf4nvf4"]).replace('.', ".kind::");
    let scale = among(name, &["1x", "2x", "4x"]).replace('x', "X").replace('.', ".scale_vec::");
    let (shape, layouts, block) = (shape(name).0, among(name, &["row", "col"]), name.when("block", ".block_scale"));
    let (saturate, types) = (among(name, &["satfinite"]), types.join("."));
    let last = among(name, &["ue8m0", "ue4m3", "and", "xor", "popc"]);
    format!("mma{sparse}.sync.aligned.{shape}{layouts}{kind}{block}{scale}{saturate}.{types}{last}")
}
