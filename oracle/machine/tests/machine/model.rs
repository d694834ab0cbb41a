//! The race detector against a plain model, on random accesses of any size and stride between barriers.

use std::cell::RefCell;
use std::rc::Rc;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use warpsmith_launch::RunOptions;
use warpsmith_machine::*;

use crate::script::*;

const BLOCK: u32 = 40;
const BLOCKS: u32 = 2;
const BYTES: u64 = 4 * WORDS;

/// Thread `t`, if it is among `threads`, accesses `size` bytes at `start + t / sharing * stride`.
#[derive(Clone, Copy, Debug)]
struct Op {
    stores: bool,
    /// How many barriers come before it.
    phase: u32,
    size: u64,
    start: u64,
    stride: u64,
    sharing: u64,
    threads: u128,
}

impl Op {
    fn random(random: &mut Pcg32, phase: u32) -> Self {
        let stores = random.random_bool(0.5);
        let size = 1 << random.random_range(0..4);
        let few = random.random::<u128>() & random.random::<u128>() & random.random::<u128>();
        Self {
            stores,
            phase,
            size,
            start: random.random_range(0..BYTES),
            stride: size * random.random_range(1..5),
            sharing: if stores { 1 } else { [1, 1, 7][random.random_range(0..3)] },
            threads: [u128::MAX, few, (1 << BLOCK) - 1][random.random_range(0..3)],
        }
    }

    fn bytes(&self, thread: u32) -> std::ops::Range<u64> {
        let start = self.start + u64::from(thread) / self.sharing * self.stride;
        if self.threads >> thread & 1 == 1 && start + self.size <= BYTES { start..start + self.size } else { 0..0 }
    }
}

/// Whether the load of `thread` has a byte in common with a store that no barrier of their block keeps apart.
fn races_by_the_model(ops: &[Op], load: &Op, thread: u32) -> bool {
    let loaded = load.bytes(thread);
    let is_rival = |store: &Op, other: u32| {
        let stored = store.bytes(other);
        let is_ordered = other == thread || other / BLOCK == thread / BLOCK && store.phase != load.phase;
        !is_ordered && stored.start < loaded.end && loaded.start < stored.end
    };
    ops.iter().filter(|op| op.stores).any(|store| (0..BLOCKS * BLOCK).any(|other| is_rival(store, other)))
}

/// For each operation, the threads whose load the machine calls racy.
fn races_by_the_machine(ops: &[Op], seed: u64) -> Vec<u128> {
    let found = Rc::new(RefCell::new(vec![0; ops.len()]));
    let mut lines = Vec::new();
    for (index, &op) in ops.iter().enumerate() {
        lines.extend((index > 0 && ops[index - 1].phase != op.phase).then(barrier));
        let found = found.clone();
        lines.push(line(move |step| {
            let first = step.machine.ids().thread_number(0);
            let mask = step.group.mask & Mask::from_fn(|lane| !op.bytes(first + lane as u32).is_empty());
            let base = step.words(|_| 0)[0];
            let addresses = Lanes::from_fn(|lane| base + op.bytes(first + lane as u32).start);
            let access = Access { size: op.size as u32, align: 1, ..step.access(WEAK) };
            if op.stores {
                let values = Lanes::splat(u64::from_le_bytes([index as u8 + 1; 8]));
                step.machine.store(&access, mask, &addresses, &values)?;
            } else {
                let racy = step.machine.load(&access, mask, &addresses, step.value)?.racy;
                found.borrow_mut()[index] |= u128::from(racy.0) << first;
            }
            Ok(Next::On)
        }));
    }
    let mut options = RunOptions::default();
    options.seed = seed;
    let outcome = run_with(&lines, [BLOCKS, BLOCK], options, CHECKED);
    assert!(outcome.finished(), "{}", outcome.end);
    found.take()
}

/// A load stands for those that come before it, in its thread or behind a barrier, so only a lone one must itself be found.
#[test]
fn no_race_is_made_up_and_none_is_missed() {
    let mut random = Pcg32::seed_from_u64(1);
    let mut racy_loads = 0;
    for seed in 0..400 {
        let mut phase = 0;
        let mut ops = Vec::new();
        for _ in 0..random.random_range(2..7) {
            phase += u32::from(random.random_bool(0.3));
            let op = Op::random(&mut random, phase);
            ops.push(Op { stores: op.stores && !ops.iter().any(|op: &Op| op.stores), ..op });
        }
        let is_exact = ops.iter().filter(|op| !op.stores).count() == 1;
        let [mut all_expected, mut all_found] = [0, 0];
        for (load, found) in ops.iter().zip(races_by_the_machine(&ops, seed)).filter(|(op, _)| !op.stores) {
            let racing = (0..BLOCKS * BLOCK).filter(|&thread| races_by_the_model(&ops, load, thread));
            let expected: u128 = racing.map(|thread| 1 << thread).sum();
            assert_eq!(found, if is_exact { expected } else { expected & found }, "seed {seed}: {ops:?}");
            racy_loads += found.count_ones();
            all_expected |= expected;
            all_found |= found;
        }
        let has_barrier = phase > 0;
        assert!(
            if has_barrier { (all_found == 0) == (all_expected == 0) } else { all_found == all_expected },
            "seed {seed}: {ops:?}"
        );
    }
    assert!(racy_loads > 500, "{racy_loads}");
}
