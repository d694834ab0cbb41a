//! Conversions with a stated rounding, and those of the formats that IR has no type for.

use warpsmith_ptx::{Needs, Target};

use super::{ANY, BLACKWELL, Decoded, Effects, Name, Params, RUBIN, Row, decoded, pure, sm};

const NARROW: Needs = Needs::only(BLACKWELL, 86);
const NARROW_OF_PAIRS: Needs = Needs::only(BLACKWELL, 91);
const SCALED_TO_BFLOAT: Needs = Needs::only(BLACKWELL, 92);
const FIXED_POINT: Needs = Needs::only(
    &[Target::arch(100), Target::arch(103), Target::arch(107), Target::arch(110), Target::arch(120), Target::arch(121)],
    91,
);
const STOCHASTIC: Needs = Needs::only(&[Target::arch(100), Target::arch(103), Target::arch(107)], 87);

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    pure("f2(i=s32|ui=u32|ll=s64|ull=u64).(rn|rz|rm|rp)(|.ftz)", "$1 < f32", "cvt.$2i$3.$1.f32 d,a0", ANY),
    pure("d2(i=s32|ui=u32|ll=s64|ull=u64).(rn|rz|rm|rp)", "$1 < f64", "cvt.$2i.$1.f64 d,a0", sm(13, 12)),
    pure("(i=s32|ui=u32|ll=s64|ull=u64)2f.(rn|rz|rm|rp)", "f32 < $1", "cvt.$2.f32.$1 d,a0", ANY),
    pure("(i=s32|ui=u32|ll=s64|ull=u64)2d.(rn|rz|rm|rp)", "f64 < $1", "cvt.$2.f64.$1 d,a0", sm(13, 12)),
    pure("d2f.(rn|rz|rm|rp)(|.ftz)", "f32 < f64", "cvt.$1$2.f32.f64 d,a0", sm(13, 12)),
    pure("d2i.lo", "b32 < f64", "mov.b64 {d,word},reg0", ANY),
    pure("d2i.hi", "b32 < f64", "mov.b64 {word,d},reg0", ANY),
    pure("lohi.i2d", "f64 < b32*2", "mov.b64 d,{a0,a1}", ANY),
    pure("f2h.rn(|.ftz)", "b16 < f32", "cvt.rn$1.f16.f32 d,a0", ANY),
    pure("h2f", "f32 < b16", "cvt.f32.f16 d,reg0", ANY),
    pure("bf2h.rn(|.ftz)", "b16 < bf16", "mov.b32 word,{0,a0};cvt.rn$1.f16.f32 d,word", ANY),
    pure("f2f16.(rn|rz)", "f16 < f32 / #pred", "cvt.$1<1:|.pzo>.f16.f32 d,a0", ANY),
    pure("f2bf16.(rn|rz)", "bf16 < f32 / #pred", "cvt.$1<1:|.pzo>.bf16.f32 d,a0", sm(80, 70)),
    pure("f2(f16|bf16).(rn|rz).relu", "$1 < f32 / #pred", "cvt.$2.relu<1:|.pzo>.$1.f32 d,a0", sm(80, 70)),
    pure("f2f16.(rn|rz).satfinite", "f16 < f32 / #pred", "cvt.$1.satfinite<1:|.pzo>.f16.f32 d,a0", sm(70, 81)),
    pure("f2f16.(rn|rz).relu.satfinite", "f16 < f32 / #pred", "cvt.$1.relu.satfinite<1:|.pzo>.f16.f32 d,a0", sm(80, 81)),
    pure("f2(bf16).(rn|rz)(|.relu).satfinite", "$1 < f32 / #pred", "cvt.$2$3.satfinite<1:|.pzo>.$1.f32 d,a0", sm(80, 81)),
    pure("ff2(f16x2|bf16x2).(rn|rz)(|.relu)", "$1 < f32*2 / #pred", "cvt.$2$3<2:|.pzo>.$1.f32 d,a0,a1", sm(80, 70)),
    pure("ff2(f16x2|bf16x2).(rn|rz)(|.relu).satfinite", "$1 < f32*2 / #pred", "cvt.$2$3.satfinite<2:|.pzo>.$1.f32 d,a0,a1", sm(80, 81)),
    pure("ff2(f16x2|bf16x2).rs(|.relu)(|.satfinite)", "$1 < f32*2 b32", "cvt.rs$2$3.$1.f32 d,a0,a1,reg2", STOCHASTIC),
    pure("f2tf32.rna", "b32 < f32", "cvt.rna.tf32.f32 d,a0", sm(80, 70)),
    pure("f2tf32.rna.satfinite", "b32 < f32", "cvt.rna.satfinite.tf32.f32 d,a0", sm(80, 81)),
    pure("f2tf32.(rn|rz)(|.relu)", "b32 < f32", "cvt.$1$2.tf32.f32 d,a0", sm(90, 78)),
    pure("f2tf32.(rn|rz)(|.relu).satfinite", "b32 < f32", "cvt.$1$2.satfinite.tf32.f32 d,a0", sm(100, 86)),
    narrows("(ff=f32|f16x2).to.(e4m3x2|e5m2x2).(rn|rz)(|.relu)(|.scale.n1.ue8m0)", sm(89, 78)),
    narrows("(bf16x2).to.(e4m3x2|e5m2x2).(rn|rz)(|.relu).satfinite(|.scale.n1.ue8m0)", NARROW_OF_PAIRS),
    narrows("(ff=f32).to.(e2m3x2|e3m2x2|e2m1x2).(rn|rz)(|.relu).satfinite(|.scale.n1.ue8m0)", NARROW),
    narrows("(f16x2|bf16x2).to.(e2m3x2|e3m2x2|e2m1x2).(rn|rz)(|.relu).satfinite(|.scale.n1.ue8m0)", NARROW_OF_PAIRS),
    narrows("(ff=f32|f16x2|bf16x2).to.(ue5m3x2).(rn|rz|rp)(|.satfinite)", RUBIN),
    narrows("(ff=f32|f16x2|bf16x2).to.(ue5m3x2).(rn|rz)(|.satfinite).scale.n1.ue8m0", RUBIN),
    pure("(e4m3x2|e5m2x2).to.f16x2.rn(|.relu)", "f16x2 < b16", "cvt.rn$2.f16x2.$1 d,reg0", sm(89, 78)),
    pure("(e2m3x2|e3m2x2).to.f16x2.rn(|.relu)", "f16x2 < b16", "cvt.rn$2.f16x2.$1 d,reg0", NARROW),
    pure("e2m1x2.to.f16x2.rn(|.relu)", "f16x2 < b16", "cvt.u8.u16 byte,reg0;cvt.rn$1.f16x2.e2m1x2 d,byte", NARROW),
    pure("(e4m3x2|e5m2x2|e2m3x2|e3m2x2).to.bf16x2.rn(|.relu)(|.satfinite).scale.n2.ue8m0", "bf16x2 < b16*2",
        "cvt.rn$2$3.scaled::n2::ue8m0.bf16x2.$1 d,reg0,reg1", SCALED_TO_BFLOAT),
    pure("e2m1x2.to.bf16x2.rn(|.relu)(|.satfinite).scale.n2.ue8m0", "bf16x2 < b16*2",
        "cvt.u8.u16 byte,reg0;cvt.rn$1$2.scaled::n2::ue8m0.bf16x2.e2m1x2 d,byte,reg1", SCALED_TO_BFLOAT),
    pure("ue5m3x2.to.f16x2.rn", "f16x2 < b16", "cvt.rn.f16x2.ue5m3x2 d,reg0", RUBIN),
    pure("ue5m3x2.to.bf16x2.rn(|.satfinite)", "bf16x2 < b16", "cvt.rn$1.bf16x2.ue5m3x2 d,reg0", RUBIN),
    pure("ue5m3x2.to.bf16x2.rn(|.satfinite).scale.n2.ue8m0", "bf16x2 < b16*2", "cvt.rn$1.scaled::n2::ue8m0.bf16x2.ue5m3x2 d,reg0,reg1", RUBIN),
    pure("ff.to.s2f6x2.rn(|.relu).satfinite.scale.n2.ue8m0", "b16 < f32*2 b16",
        "cvt.rn.satfinite$1.scaled::n2::ue8m0.s2f6x2.f32 d,a0,a1,reg2", FIXED_POINT),
    pure("bf16x2.to.s2f6x2.rn(|.relu).satfinite.scale.n2.ue8m0", "b16 < bf16x2 b16",
        "cvt.rn.satfinite$1.scaled::n2::ue8m0.s2f6x2.bf16x2 d,reg0,reg1", FIXED_POINT),
    pure("s2f6x2.to.bf16x2.rn(|.relu)(|.satfinite).scale.n2.ue8m0", "bf16x2 < b16*2",
        "cvt.rn$2$1.scaled::n2::ue8m0.bf16x2.s2f6x2 d,reg0,reg1", FIXED_POINT),
    pure("ff.to.ue8m0x2.(rz|rp)(|.satfinite)", "b16 < f32*2", "cvt.$1$2.ue8m0x2.f32 d,a0,a1", NARROW),
    pure("bf16x2.to.ue8m0x2.(rz|rp)(|.satfinite)", "b16 < bf16x2", "cvt.$1$2.ue8m0x2.bf16x2 d,reg0", NARROW),
    pure("ue8m0x2.to.bf16x2", "bf16x2 < b16", "cvt.rn.bf16x2.ue8m0x2 d,reg0", NARROW),
    pure("f32x4.to.(e4m3|e5m2|e2m3|e3m2)x4.rs(|.relu).satfinite", "v4b8 < v4f32 b32",
        "cvt.rs$2.satfinite.$1x4.f32 word,{a0},reg1;mov.b32 {d0,d2},word;shr.b16 d1,d0,8;shr.b16 d3,d2,8", STOCHASTIC),
    pure("f32x4.to.e2m1x4.rs(|.relu).satfinite", "b16 < v4f32 b32", "cvt.rs$1.satfinite.e2m1x4.f32 d,{a0},reg1", STOCHASTIC),
];

/// The groups of `pattern` are the source, the result, the rounding and one more modifier.
const fn narrows(pattern: &'static str, needs: Needs) -> Row {
    decoded(Effects::Pure, pattern, to_narrow, needs)
}

fn to_narrow(name: &Name<'_>) -> Decoded {
    let mut params = Params::default();
    let mut sources = match name.words().next() {
        Some(pair @ ("f16x2" | "bf16x2")) => format!("reg{}", params.position(pair)),
        _ => params.many("f32", 2),
    };
    let mut before = String::new();
    if name.has("scale") {
        before = format!("cvt.u8.u16 byte,reg{};", params.position("b16"));
        sources += ",byte";
    }
    let modifiers = match name.has("ue5m3x2") {
        true => "$4".to_owned(),
        false => format!(".satfinite$4<{}:|.pzo>", params.later().position("#pred")),
    };
    let scaled = name.when("scale", ".scaled::n1::ue8m0");
    let (result, after) = if name.has("e2m1x2") { ("byte", ";cvt.u16.u8 d,byte") } else { ("d", "") };
    let needs = if name.has("rz") || name.has("scale") { RUBIN } else { ANY };
    params.finish("b16", format!("{before}cvt.$3{modifiers}{scaled}.$2.$1 {result},{sources}{after}"), needs)
}
