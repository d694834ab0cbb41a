//! Textures and surfaces. A name gives the geometry and the types, and these give the operands.

use warpsmith_ptx::Needs;

use super::{ANY, Decoded, Effects, Name, Params, Row, decoded, pure, sm};

const fn fetch(pattern: &'static str, needs: Needs) -> Row {
    decoded(Effects::Reads, pattern, texture, needs)
}

#[rustfmt::skip]
pub(super) const TEXTURES: &[Row] = &[
    fetch("tex(|.unified).(1d|2d|3d).v4(f32|s32|u32).(s32|f32)", ANY),
    fetch("tex(|.unified).(1d.array|2d.array).v4(f32|s32|u32).(s32|f32)", sm(20, 23)),
    fetch("tex(|.unified).(cube|cube.array).v4(f32|s32|u32).f32", sm(20, 30)),
    fetch("tex(|.unified).(1d|2d|3d|1d.array|2d.array).(level|grad).v4(f32|s32|u32).f32", sm(20, 31)),
    fetch("tex(|.unified).(cube|cube.array).level.v4(f32|s32|u32).f32", sm(20, 31)),
    fetch("tex.unified.(cube|cube.array).grad.v4(f32|s32|u32).f32", sm(20, 43)),
    fetch("tld4(|.unified).(r|g|b|a).2d.v4(f32|s32|u32).f32", sm(20, 22)),
    pure("txq.(width|height|depth)", "b32 < b64", "txq.$1.b32 d,[handle0]", sm(10, 15)),
    pure("txq.channel.(order|data.type=data_type)", "b32 < b64", "txq.channel_$1.b32 d,[handle0]", sm(10, 21)),
    pure("txq.(array.size=array_size|num.mipmap.levels=num_mipmap_levels)", "b32 < b64", "txq.$1.b32 d,[handle0]", sm(20, 41)),
    pure("txq.num.samples", "b32 < b64", "txq.num_samples.b32 d,[handle0]", sm(30, 41)),
    pure("istypep.(texture=texref|surface=surfref|sampler=samplerref)", "pred < b64", "istypep.$1 d,reg0", sm(30, 40)),
    pure("texsurf.handle.internal*", "b64 < p", "mov.u64 d,symbol0", sm(20, 31)),
    pure("texsurf.handle*", "b64 < any p", "mov.u64 d,symbol1", sm(20, 31)),
];

#[rustfmt::skip]
pub(super) const SURFACES: &[Row] = &[
    decoded(Effects::Reads, "suld.(1d|2d|3d|1d.array|2d.array).(i8|i16|i32|i64|v2i8|v2i16|v2i32|v2i64|v4i8|v4i16|v4i32).(trap|clamp|zero)", surface, sm(10, 15)),
    decoded(Effects::Any, "sust.b.(1d|2d|3d|1d.array|2d.array).(i8|i16|i32|i64|v2i8|v2i16|v2i32|v2i64|v4i8|v4i16|v4i32).(trap|clamp|zero)", surface, sm(10, 15)),
    decoded(Effects::Any, "sust.p.(1d|2d|3d|1d.array|2d.array).(i32|v2i32|v4i32).(trap)", surface, sm(20, 20)),
    pure("suq.(width|height|depth)", "b32 < b64", "suq.$1.b32 d,[handle0]", sm(10, 15)),
    pure("suq.channel.(order|data.type=data_type)", "b32 < b64", "suq.channel_$1.b32 d,[handle0]", sm(10, 21)),
    pure("suq.array.size", "b32 < b64", "suq.array_size.b32 d,[handle0]", sm(20, 41)),
];

/// The modifier of the geometry, and how many coordinates it has besides the layer.
fn geometry(name: &Name<'_>) -> (String, usize) {
    let array = name.when("array", "a");
    name.dimensions().map_or((format!("{array}cube"), 3), |count| (format!("{array}{count}d"), count))
}

/// `{a,b,c,c}`: PTX has no vector of three, and ignores the fourth element.
fn padded(mut list: String) -> String {
    if let [_, _, last] = list.split(',').collect::<Vec<_>>()[..] {
        list = format!("{list},{last}");
    }
    format!("{{{list}}}")
}

fn coordinates(name: &Name<'_>, params: &mut Params, ty: &str, count: usize) -> String {
    let layer = if name.has("array") { params.one("b32") + "," } else { String::new() };
    padded(layer + &params.many(ty, count))
}

fn texture(name: &Name<'_>) -> Decoded {
    let words: Vec<&str> = name.words().collect();
    let (texel, coordinate) = (&words[words.len() - 2][2..], words[words.len() - 1]);
    let (geometry, count) = geometry(name);
    let mut params = Params::default();
    let handles = if name.has("unified") { "handle0" } else { "handle0,handle1" };
    params.many("b64", handles.split(',').count());
    let place = coordinates(name, &mut params, coordinate, count);
    let (opcode, detail) = if name.has("level") {
        ("tex.level", format!(",{}", params.one("f32")))
    } else if name.has("grad") {
        ("tex.grad", format!(",{},{}", padded(params.many("f32", count)), padded(params.many("f32", count))))
    } else {
        (if name.has("tld4") { "tld4.$2" } else { "tex" }, String::new())
    };
    let template = format!("{opcode}.{geometry}.v4.{texel}.{coordinate} {{d}},[{handles},{place}]{detail}");
    params.finish(&format!("{texel}*4"), template, ANY)
}

fn surface(name: &Name<'_>) -> Decoded {
    let data = name.words().find(|word| word.starts_with(['i', 'v'])).unwrap_or_default();
    let (vector, bits) = data.split_once('i').unwrap_or_default();
    let lanes = vector.trim_start_matches('v').parse().unwrap_or(1);
    let register = if bits == "8" { "b16".to_owned() } else { format!("b{bits}") };
    let (geometry, count) = geometry(name);
    let modifiers = format!("{geometry}{}{vector}.b{bits}.$3", if lanes > 1 { "." } else { "" });
    let needs = match (name.has("array") || count == 3, name.has("trap")) {
        (true, _) if name.has("p") && name.has("array") => sm(30, 41),
        (true, _) => sm(20, 30),
        (false, false) => sm(20, 20),
        (false, true) => ANY,
    };
    let mut params = Params::default();
    params.one("b64");
    let place = coordinates(name, &mut params, "b32", count);
    if name.has("suld") {
        return params.finish(
            &format!("{register}*{lanes}"),
            format!("suld.b.{modifiers} {{d}},[handle0,{place}]"),
            needs,
        );
    }
    let (format, values) = (if name.has("p") { "p" } else { "b" }, params.many(&register, lanes));
    params.finish("", format!("sust.{format}.{modifiers} [handle0,{place}],{{{values}}}"), needs)
}
