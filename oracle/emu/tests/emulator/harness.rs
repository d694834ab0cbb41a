//! Wraps a few statements in a kernel, and runs them over a list of inputs.

use warpsmith_emu::Program;
use warpsmith_launch::{Arg, Buffer, ElementType, Launch, RunOptions, Value};

pub(crate) const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

/// The statements see three inputs in 64-bit registers `a`, `b` and `c`, and their low parts in `a32`, `a16` and so on.
/// They leave their result in one of `d`, `d32` and `d16`, and in the predicates `p` and `q`; all start as zero.
fn kernel(statements: &str, target: &str) -> String {
    format!(
        ".version 8.8 .target {target} .address_size 64
        .entry each(.param .u64 inputs, .param .u64 outputs, .param .u32 count) {{
            .reg .b64 a, b, c, d, from, to, wide; .reg .b32 a32, b32, c32, d32, i, n, flag; .reg .b16 a16, b16, c16, d16;
            .reg .pred p, q, more;
            ld.param.u64 from, [inputs]; ld.param.u64 to, [outputs]; ld.param.u32 n, [count];
            mov.u32 i, %tid.x;
            mad.wide.u32 from, i, 24, from; mad.wide.u32 to, i, 16, to;
        next:
            setp.lt.u32 more, i, n;
            @!more ret;
            ld.global.u64 a, [from]; ld.global.u64 b, [from+8]; ld.global.u64 c, [from+16];
            cvt.u32.u64 a32, a; cvt.u32.u64 b32, b; cvt.u32.u64 c32, c;
            cvt.u16.u64 a16, a; cvt.u16.u64 b16, b; cvt.u16.u64 c16, c;
            mov.b64 d, 0; mov.b32 d32, 0; mov.b16 d16, 0; mov.pred p, 0; mov.pred q, 0;
            {{ {statements} }}
            cvt.u64.u32 wide, d32; or.b64 d, d, wide;
            cvt.u64.u16 wide, d16; or.b64 d, d, wide;
            selp.b32 flag, 1, 0, p; @q add.u32 flag, flag, 2;
            st.global.u64 [to], d; st.global.u32 [to+8], flag;
            add.u32 i, i, 32; add.u64 from, from, 768; add.u64 to, to, 512;
            bra next;
        }}"
    )
}

/// For each input, the result and the predicates: `p` counts 1, and `q` 2. One warp does all of them.
pub(crate) fn apply_with(statements: &str, target: &str, inputs: &[[u64; 3]], options: &RunOptions) -> Vec<(u64, u64)> {
    let program = Program::parse(&kernel(statements, target)).unwrap_or_else(|error| panic!("{statements}: {error}"));
    let mut launch = Launch::default();
    launch.block = [32, 1, 1];
    launch.args = vec![
        Arg::Buffer(Buffer::from_bits(ElementType::U64, inputs.iter().flatten().copied())),
        Arg::Buffer(Buffer::zeros(ElementType::U64, 2 * inputs.len() as u64)),
        Arg::Value(Value::from_bits(ElementType::U32, [inputs.len() as u64])),
    ];
    let outcome = program.run(&launch, options).expect("the launch fits");
    assert!(outcome.finished(), "{statements}: {}", outcome.end);
    let words: Vec<u64> = outcome.buffers[1].elements().collect();
    words.as_chunks().0.iter().map(|&[value, flags]| (value, flags)).collect()
}

/// A fixed stream of well-mixed numbers.
pub(crate) fn noise(seed: u64) -> impl FnMut() -> u64 {
    let mut random: rand_pcg::Pcg64 = rand::SeedableRng::seed_from_u64(seed);
    move || rand::Rng::next_u64(&mut random)
}
