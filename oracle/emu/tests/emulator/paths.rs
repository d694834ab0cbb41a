//! Each choice of vector instructions gives the same bits as the lane-by-lane reference, which a traced warp uses.

use warpsmith_launch::{RunOptions, Simd, ThreadId};
use warpsmith_testkit::Trial;

use crate::harness::{apply_with, noise};

pub(crate) fn tests() -> Vec<Trial> {
    crate::trials![integer_paths_agree, conversion_paths_agree, float_paths_agree].into()
}

/// Every pair of these meets, in each width.
const EDGES: [u64; 14] = [
    0,
    1,
    15,
    31,
    32,
    64,
    u64::MAX,
    0x8000_0000_8000_8000,
    0x7fff_ffff_7fff_7fff,
    0xffff_ffff,
    0x7ff0_0000_7f80_0000,
    0xfff0_0000_ff80_0000,
    0x7ff4_0001_7fa0_0001,
    0x8000_0000_0000_0000,
];

fn agree(statements: &str) {
    let mut random = noise(3);
    let mut inputs: Vec<_> =
        EDGES.iter().flat_map(|&a| EDGES.map(|b| [a, b, EDGES[random() as usize % EDGES.len()]])).collect();
    inputs.extend((0..75).map(|i| [random(), if i % 2 == 0 { random() } else { random() % 70 }, random()]));
    let mut options = RunOptions::default();
    options.trace = Some(ThreadId::default());
    let reference = apply_with(statements, "sm_90", &inputs, &options);
    for simd in [Simd::Best, Simd::Avx2, Simd::Portable] {
        (options.simd, options.trace) = (simd, None);
        let results = apply_with(statements, "sm_90", &inputs, &options);
        for ((input, got), wanted) in inputs.iter().zip(results).zip(&reference) {
            assert_eq!(got, *wanted, "{statements} of {input:x?} with {simd:?}");
        }
    }
}

fn integer_paths_agree() {
    for (bits, w) in [(16, "16"), (32, "32"), (64, "")] {
        for op in
            ["add.s", "sub.s", "mul.lo.s", "mul.hi.u", "min.s", "min.u", "max.s", "max.u", "and.b", "or.b", "xor.b"]
        {
            agree(&format!("{op}{bits} d{w}, a{w}, b{w};"));
        }
        for op in ["shl.b", "shr.s", "shr.u"] {
            agree(&format!("{op}{bits} d{w}, a{w}, b32;"));
        }
        for sign in ["s", "u"] {
            agree(&format!(
                "setp.le.{sign}{bits} p, a{w}, b{w}; setp.ne.{sign}{bits} q, a{w}, c{w}; selp.b{bits} d{w}, a{w}, c{w}, p;"
            ));
        }
        agree(&format!("setp.gt.s32 p, c32, 0; @p mad.lo.s{bits} a{w}, a{w}, b{w}, a{w}; not.b{bits} d{w}, a{w};"));
    }
    for op in ["shf.l.wrap.b32", "shf.r.wrap.b32", "bfi.b32"] {
        agree(&format!("{op} d32, a32, b32, c32{};", if op == "bfi.b32" { ", b32" } else { "" }));
    }
    agree("mad.wide.s32 d, a32, b32, c;");
    agree("mad.wide.u32 d, a32, b32, c;");
    for (sign, factor) in ["s", "u"].into_iter().flat_map(|sign| [1, 2, 12, 1u32 << 30, 1 << 31].map(|it| (sign, it))) {
        agree(&format!("mad.wide.{sign}32 d, a32, {factor}, c;"));
    }
}

fn conversion_paths_agree() {
    let types = ["s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64"];
    for (to, from) in types.iter().flat_map(|to| types.map(|from| (to, from))) {
        agree(&format!("cvt.{to}.{from} d, a;"));
    }
    agree("cvt.u16.s8 d32, a;");
    agree("cvt.s16.s8 d32, a;");
}

fn float_paths_agree() {
    for (ty, w) in [("f32", "32"), ("f64", "")] {
        for op in ["add", "sub", "mul", "div"] {
            agree(&format!("{op}.rn.{ty} d{w}, a{w}, b{w};"));
        }
        agree(&format!("fma.rn.{ty} d{w}, a{w}, b{w}, c{w};"));
        for (first, second) in [("lt", "geu"), ("eq", "neu"), ("gt", "nan")] {
            agree(&format!("setp.{first}.{ty} p, a{w}, b{w}; setp.{second}.{ty} q, a{w}, b{w};"));
        }
    }
}
