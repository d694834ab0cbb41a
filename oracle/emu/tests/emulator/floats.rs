//! Float instructions against `rustc_apfloat`, and where the emulator uses that too, against exact arithmetic.

use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use warpsmith_emu::Program;
use warpsmith_launch::{Launch, RunOptions};
use warpsmith_testkit::Trial;

use crate::harness::{apply_with, noise};

const MODES: [(&str, Round); 4] = [
    ("rn", Round::NearestTiesToEven),
    ("rz", Round::TowardZero),
    ("rm", Round::TowardNegative),
    ("rp", Round::TowardPositive),
];

pub(crate) fn tests() -> Vec<Trial> {
    let tests = crate::trials![
        every_half_converts,
        every_bfloat_converts,
        every_half_becomes_fp8,
        arithmetic_rounds_once,
        narrowing_rounds_once,
        integers_round_once,
        double_sums_and_products_bracket_the_exact_result,
        roots_bracket_the_exact_result,
    ];
    tests.into()
}

fn apply(statements: &str, inputs: &[[u64; 3]]) -> Vec<u64> {
    apply_with(statements, "sm_100a", inputs, &RunOptions::default()).into_iter().map(|(value, _)| value).collect()
}

/// What the harness adds to the name of a register that holds an `F`.
fn width<F: Float>() -> &'static str {
    ["16", "32", ""][F::BITS.ilog2() as usize - 4]
}

fn read<F: Float>(bits: u64) -> F {
    F::from_bits(u128::from(bits) & ((1 << F::BITS) - 1))
}

fn convert<F: FloatConvert<T>, T: Float>(value: F, mode: Round) -> T {
    value.convert_r(mode, &mut false).value
}

/// Any NaN matches a NaN.
fn check<F: Float>(statements: &str, inputs: &[[u64; 3]], reference: impl Fn([u64; 3]) -> F) {
    for (&input, got) in inputs.iter().zip(apply(statements, inputs)) {
        let wanted = reference(input);
        let same = u128::from(got) == wanted.to_bits() || (wanted.is_nan() && read::<F>(got).is_nan());
        assert!(same, "{statements} of {input:x?} gave {got:#x}, not {:#x}", wanted.to_bits());
    }
}

/// Numbers of all sizes, often with few bits set or near one another, so that sums cancel and ties occur.
fn samples<F: Float>(count: usize) -> Vec<[u64; 3]> {
    let mut random = noise(F::BITS as u64);
    let special =
        [F::ZERO, F::INFINITY, F::NAN, F::SMALLEST, F::largest(), F::smallest_normalized(), F::from_u128(1).value];
    let mut one = |near: u64| {
        let (sign, shift) = ((random() & 1) << (F::BITS - 1), random() % F::PRECISION as u64);
        let magnitude = match random() % 8 {
            0 => special[random() as usize % special.len()].to_bits() as u64,
            1 | 2 => random() >> shift << shift,
            3 => random() >> (65 - F::PRECISION),
            4 | 5 => near ^ (random() >> (61 - F::PRECISION) >> shift << shift),
            _ => random(),
        };
        (magnitude ^ sign) & u64::MAX >> (64 - F::BITS)
    };
    let triple = |_| {
        let a = one(F::from_u128(1).value.to_bits() as u64);
        let b = one(a);
        [a, b, one((read::<F>(a) * read(b)).value.to_bits() as u64)]
    };
    (0..count).map(triple).collect()
}

/// Each 16-bit pattern, and what `statements` make of it from `a16` in `d16` or `d32`.
fn for_every_pattern(statements: &str, bits: u32) -> impl Iterator<Item = (u64, u64)> {
    let text = format!(
        ".version 8.8 .target sm_100a .address_size 64
        .entry all(.param .u64 out) {{
            .reg .b16 a16, d16; .reg .b32 i, d32; .reg .b64 to;
            mov.u32 i, %tid.x; mad.lo.u32 i, %ctaid.x, 1024, i; cvt.u16.u32 a16, i;
            {statements}
            ld.param.u64 to, [out]; mad.wide.u32 to, i, 4, to; st.global.b{bits} [to], d{bits};
        }}"
    );
    let launch =
        Launch::parse("grid = 64\nblock = 1024\n[[arg]]\ntype = \"u32\"\nzeros = 65536").expect("a valid launch");
    let outcome =
        Program::parse(&text).expect("valid PTX").run(&launch, &RunOptions::default()).expect("the launch fits");
    assert!(outcome.finished(), "{statements}: {}", outcome.end);
    (0..).zip(outcome.buffers[0].elements().collect::<Vec<_>>())
}

fn check_all<F: Float, T: Float>(opcode: &str, reference: impl Fn(F) -> T) {
    for (input, got) in for_every_pattern(&format!("{opcode} d{}, a16;", T::BITS), T::BITS as u32) {
        let wanted = reference(read(input));
        let wanted = if wanted.is_nan() { (1 << (T::BITS - 1)) - 1 } else { wanted.to_bits() };
        assert_eq!(u128::from(got), wanted, "{opcode} of {input:#x}");
    }
}

fn every_value_converts<F: FloatConvert<Single>>(name: &str) {
    check_all(&format!("cvt.f32.{name}"), |value: F| convert::<F, Single>(value, Round::TowardZero));
    check_all(&format!("neg.{name}"), |value: F| -value);
    check_all(&format!("abs.{name}"), F::abs);
    for (rounding, mode) in MODES {
        check_all(&format!("cvt.{rounding}i.{name}.{name}"), |value: F| value.round_to_integral(mode).value);
        for (input, got) in for_every_pattern(&format!("cvt.{rounding}i.s16.{name} d16, a16;"), 16) {
            assert_eq!(
                got,
                read::<F>(input).to_i128_r(16, mode, &mut false).value as u16 as u64,
                "{rounding} of {input:#x}"
            );
        }
    }
}

fn every_half_converts() {
    every_value_converts::<Half>("f16");
    check_all("cvt.rn.bf16.f16", |value: Half| convert::<_, BFloat>(value, Round::NearestTiesToEven));
}

fn every_bfloat_converts() {
    every_value_converts::<BFloat>("bf16");
    check_all("cvt.rz.f16.bf16", |value: BFloat| convert::<_, Half>(value, Round::TowardZero));
}

fn every_half_becomes_fp8() {
    fn there_and_back<F: FloatConvert<Half>>(name: &str)
    where
        Half: FloatConvert<F>,
    {
        let statements = format!(
            "mov.b32 d32, {{a16, 0}}; cvt.rn.satfinite.{name}x2.f16x2 d16, d32; cvt.rn.f16x2.{name}x2 d32, d16;"
        );
        for (input, got) in for_every_pattern(&statements, 32) {
            let (value, nearest) = (read::<Half>(input), Round::NearestTiesToEven);
            let small = Some(convert::<_, F>(value, nearest)).filter(|small| small.is_finite());
            let small = small.unwrap_or(if value.is_negative() { -F::largest() } else { F::largest() });
            let wanted = if value.is_nan() { 0x7fff } else { convert::<F, Half>(small, nearest).to_bits() };
            assert_eq!(u128::from(got), wanted, "{name} of {input:#x}");
        }
    }
    there_and_back::<Float8E4M3FN>("e4m3");
    there_and_back::<Float8E5M2>("e5m2");
}

fn arithmetic_rounds_once() {
    fn each<F: Float>(name: &str, modes: &[(&str, Round)]) {
        let (inputs, w) = (samples::<F>(3000), width::<F>());
        for &(rounding, mode) in modes {
            let binary = |op: &str| format!("{op}.{rounding}.{name} d{w}, a{w}, b{w};");
            check(&binary("add"), &inputs, |[a, b, _]| read::<F>(a).add_r(read(b), mode).value);
            check(&binary("sub"), &inputs, |[a, b, _]| read::<F>(a).sub_r(read(b), mode).value);
            check(&binary("mul"), &inputs, |[a, b, _]| read::<F>(a).mul_r(read(b), mode).value);
            check(&binary("div"), &inputs, |[a, b, _]| read::<F>(a).div_r(read(b), mode).value);
            let fma = format!("fma.{rounding}.{name} d{w}, a{w}, b{w}, c{w};");
            check(&fma, &inputs, |[a, b, c]| read::<F>(a).mul_add_r(read(b), read(c), mode).value);
        }
    }
    each::<Single>("f32", &MODES);
    each::<Double>("f64", &MODES[..1]);
    each::<Half>("f16", &MODES[..1]);
    each::<BFloat>("bf16", &MODES[..1]);
}

fn narrowing_rounds_once() {
    fn each<F: FloatConvert<T>, T: FloatConvert<F>>(from: &str, to: &str) {
        // Just beside a narrow number, or just beside the middle between two.
        let near = |[narrow, ..]: [u64; 3], [wide, low, _]: [u64; 3]| {
            let exact = convert::<T, F>(read(narrow), Round::TowardZero).to_bits() as u64;
            [
                [wide, 0, 0],
                [(exact | (low & 1) << (F::PRECISION - T::PRECISION - 1)).wrapping_add(low % 3).wrapping_sub(1), 0, 0],
            ]
        };
        let inputs: Vec<_> =
            samples::<T>(1500).into_iter().zip(samples::<F>(1500)).flat_map(|(a, b)| near(a, b)).collect();
        for (rounding, mode) in MODES {
            let statement = format!("cvt.{rounding}.{to}.{from} d{}, a{};", width::<T>(), width::<F>());
            check(&statement, &inputs, |[a, ..]| convert::<F, T>(read(a), mode));
        }
    }
    each::<Double, Single>("f64", "f32");
    each::<Double, Half>("f64", "f16");
    each::<Double, BFloat>("f64", "bf16");
    each::<Single, Half>("f32", "f16");
    each::<Single, BFloat>("f32", "bf16");
}

fn integers_round_once() {
    fn each<F: Float>(name: &str, inputs: &[[u64; 3]]) {
        for (rounding, mode) in MODES {
            let statement = |from: &str| format!("cvt.{rounding}.{name}.{from} d{}, a;", width::<F>());
            check(&statement("u64"), inputs, |[a, ..]| F::from_u128_r(a.into(), mode).value);
            check(&statement("s64"), inputs, |[a, ..]| F::from_i128_r((a as i64).into(), mode).value);
        }
    }
    let mut random = noise(7);
    let mut one =
        || ((random() as i64 >> (random() % 64) << (random() % 64)) as u64).wrapping_add(random() % 3).wrapping_sub(1);
    let inputs: Vec<_> = (0..1500).map(|_| [one(), 0, 0]).collect();
    each::<Double>("f64", &inputs);
    each::<Single>("f32", &inputs);
    each::<Half>("f16", &inputs);
    each::<BFloat>("bf16", &inputs);
}

/// Whole numbers below 2^60 with 53 bits have exact sums and products in `i128`.
fn double_sums_and_products_bracket_the_exact_result() {
    let mut random = noise(8);
    let inputs: Vec<_> =
        (0..1000).map(|_| [(); 3].map(|()| ((random() as i64 >> (4 + random() % 30)) as f64).to_bits())).collect();
    let whole = |bits: u64| f64::from_bits(bits) as i128;
    for (opcode, operands) in [("add", "a, b"), ("mul", "a, b"), ("fma", "a, b, c")] {
        let [down, up, zero] =
            ["rm", "rp", "rz"].map(|mode| apply(&format!("{opcode}.{mode}.f64 d, {operands};"), &inputs));
        for (index, input) in inputs.iter().enumerate() {
            let [a, b, c] = input.map(whole);
            let exact = if opcode == "add" { a + b } else { a * b + if opcode == "fma" { c } else { 0 } };
            let (below, above) = (f64::from_bits(down[index]), f64::from_bits(up[index]));
            assert!((whole(down[index])..=whole(up[index])).contains(&exact), "{opcode} of {input:x?}");
            assert_eq!(above, if below as i128 == exact { below } else { below.next_up() }, "{opcode} of {input:x?}");
            assert_eq!(f64::from_bits(zero[index]), if exact < 0 { above } else { below }, "{opcode} of {input:x?}");
        }
    }
}

/// The square of a double is exact in 113 bits.
fn roots_bracket_the_exact_result() {
    fn each<F: FloatConvert<Quad>>(name: &str) {
        let wide = |value: F| convert::<F, Quad>(value, Round::TowardZero);
        let square = |value: F| (wide(value) * wide(value)).value;
        let mut inputs = samples::<F>(3000);
        inputs.retain(|&[a, ..]| read::<F>(a).is_finite_non_zero() && !read::<F>(a).is_negative());
        let w = width::<F>();
        let [down, up, near] =
            ["rm", "rp", "rn"].map(|mode| apply(&format!("sqrt.{mode}.{name} d{w}, a{w};"), &inputs));
        for (index, &[a, ..]) in inputs.iter().enumerate() {
            let (value, below, above) = (wide(read(a)), read::<F>(down[index]), read::<F>(up[index]));
            assert!(square(below) <= value && value <= square(above), "{a:#x}");
            assert_eq!(up[index] - down[index], u64::from(square(below) != value), "{a:#x}");
            let middle = (wide(below) + wide(above)).value.scalbn(-1);
            assert_eq!(near[index], if (middle * middle).value < value { up[index] } else { down[index] }, "{a:#x}");
        }
    }
    each::<Single>("f32");
    each::<Double>("f64");
}
