//! The checker of phi copies and block order: random graphs of blocks, irreducible ones too, whose phis swap, repeat
//! and outlive each other. A model runs the graph itself, and the emulator must leave the same trace. Each loop of the
//! PTX must have one entry.

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use warpsmith_launch::Launch;
use warpsmith_testkit::{Failed, Trial};

use crate::support::{compile, run, showing};

const PROGRAMS: u64 = 150;
const PHIS: usize = 3;
/// How many blocks a run visits before it leaves.
const STEPS: u32 = 24;

/// A block's values are its phis, and then one sum.
type Value = (usize, usize);

struct Block {
    /// One of them is picked by the number of the step. An edge holds the target and what its phis take.
    edges: Vec<(usize, [Value; PHIS])>,
    addends: [Value; 2],
    shown: Value,
}

/// For each block, as bits, those that every path to it passes.
fn dominators(targets: &[Vec<usize>]) -> Vec<u32> {
    let mut above = vec![u32::MAX; targets.len()];
    above[0] = 1;
    for _ in targets {
        for (from, targets) in targets.iter().enumerate() {
            targets.iter().for_each(|&to| above[to] &= above[from] | 1 << to);
        }
    }
    above
}

fn generate(random: &mut Pcg32) -> Vec<Block> {
    let count = random.random_range(2..8);
    let targets: Vec<Vec<usize>> = (0..count)
        .map(|block| {
            let mut targets = vec![(block + 1) % count];
            targets.extend((0..random.random_range(0..3)).map(|_| random.random_range(0..count)));
            targets.sort_unstable();
            targets.dedup();
            let turn = random.random_range(0..targets.len());
            targets.rotate_left(turn);
            targets
        })
        .collect();
    let above = dominators(&targets);
    let block = |(own, targets): (usize, &Vec<usize>)| {
        let blocks = (0..count).filter(|&other| above[own] >> other & 1 == 1);
        let values: Vec<Value> = blocks.flat_map(|block| (0..=PHIS).map(move |index| (block, index))).collect();
        let before_sum: Vec<Value> = values.iter().copied().filter(|&value| value != (own, PHIS)).collect();
        let mut pick = |values: &[Value]| *values.choose(random).expect("a block has its own phis");
        Block {
            addends: [pick(&before_sum), pick(&before_sum)],
            shown: pick(&values),
            edges: targets.iter().map(|&to| (to, std::array::from_fn(|_| pick(&values)))).collect(),
        }
    };
    targets.iter().enumerate().map(block).collect()
}

fn model(blocks: &[Block]) -> Vec<u32> {
    let mut values = vec![[0u32; PHIS + 1]; blocks.len()];
    values[0] = [3, 5, 7, 0];
    let mut at = 0;
    let step = |step| {
        let (block, read) = (&blocks[at], |values: &[[u32; PHIS + 1]], (block, index): Value| values[block][index]);
        values[at][PHIS] =
            read(&values, block.addends[0]).wrapping_mul(3).wrapping_add(read(&values, block.addends[1]) ^ step);
        let shown = read(&values, block.shown);
        let (to, taken) = block.edges[(step * 7 / 3) as usize % block.edges.len()];
        let taken = taken.map(|value| read(&values, value));
        values[to][..PHIS].copy_from_slice(&taken);
        at = to;
        shown
    };
    (0..STEPS).map(step).collect()
}

/// The step counter is in memory, and a run ends by `exit`, so that the graph has no edge but the model's.
fn text(blocks: &[Block]) -> String {
    let name = |(block, index): Value| format!("%v{block}.{index}");
    let mut ir = "define ptx_kernel void @walk(ptr %trace, ptr %counter) {\nentry:\n  br label %b0\n".to_owned();
    for (n, block) in blocks.iter().enumerate() {
        _ = writeln!(ir, "b{n}:");
        for phi in 0..PHIS {
            let mut incoming: Vec<String> =
                (n == 0).then(|| format!("[{}, %entry]", 3 + 2 * phi)).into_iter().collect();
            for (from, other) in blocks.iter().enumerate() {
                let edges = other.edges.iter().filter(|&&(to, _)| to == n);
                incoming.extend(edges.map(|(_, taken)| format!("[{}, %b{from}]", name(taken[phi]))));
            }
            _ = writeln!(ir, "  {} = phi i32 {}", name((n, phi)), incoming.join(", "));
        }
        let ([first, second], sum, shown) = (block.addends.map(name), name((n, PHIS)), name(block.shown));
        let mix = match n % 3 {
            0 => format!(r#"call i32 asm "xor.b32 $0, $1, $2;", "=r,r,r"(i32 {second}, i32 %step{n})"#),
            _ => format!("xor i32 {second}, %step{n}"),
        };
        _ = writeln!(
            ir,
            r#"  %step{n} = load volatile i32, ptr %counter
  call void asm sideeffect "{{ .reg .pred done; setp.eq.u32 done, $0, {STEPS}; @done exit; }}", "r"(i32 %step{n})
  %next{n} = add i32 %step{n}, 1
  store volatile i32 %next{n}, ptr %counter
  %triple{n} = mul i32 {first}, 3
  %mixed{n} = {mix}
  {sum} = add i32 %triple{n}, %mixed{n}
  %slot{n} = getelementptr i32, ptr %trace, i32 %step{n}
  store volatile i32 {shown}, ptr %slot{n}
  %scaled{n} = mul i32 %step{n}, 7
  %third{n} = udiv i32 %scaled{n}, 3
  %way{n} = urem i32 %third{n}, {}"#,
            block.edges.len()
        );
        _ = match block.edges[..] {
            [(only, _)] => writeln!(ir, "  br label %b{only}"),
            [(zero, _), (one, _)] => {
                writeln!(ir, "  %is{n} = icmp eq i32 %way{n}, 0\n  br i1 %is{n}, label %b{zero}, label %b{one}")
            }
            ref edges => {
                let cases: Vec<String> =
                    (0..).zip(edges).skip(1).map(|(way, (to, _))| format!("i32 {way}, label %b{to}")).collect();
                writeln!(ir, "  switch i32 %way{n}, label %b{} [{}]", edges[0].0, cases.join(" "))
            }
        };
    }
    ir + "}\n"
}

fn check(seed: u64, level: &str) -> Result<(), Failed> {
    let blocks = generate(&mut Pcg32::seed_from_u64(seed));
    let (ir, trace) = (text(&blocks), model(&blocks));
    let launch =
        format!(r#"arg = [{{ type = "u32", zeros = {STEPS}, expect = {trace:?} }}, {{ type = "u32", zeros = 1 }}]"#);
    let ptx = showing(&ir, compile(&ir, &[level]))?;
    if warpsmith_ptxsmith::traits(&warpsmith_ptx::parse(&ptx)?).contains("two-entry-loop") {
        return showing(&ptx, Err(format!("seed {seed}: a loop has two entries").into()));
    }
    showing(&format!("seed {seed}\n{ir}\n{ptx}"), run(&ptx, &Launch::parse(&launch)?)).map(drop)
}

pub(crate) fn tests() -> Vec<Trial> {
    let at_level =
        |level| Trial::test(format!("phis{level}"), move || (0..PROGRAMS).try_for_each(|seed| check(seed, level)));
    ["-O0", "-O2"].map(at_level).into()
}
