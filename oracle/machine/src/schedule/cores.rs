//! Runs the blocks of a long launch on several cores, where that cannot change the outcome.
//!
//! Each core runs a range of blocks on its own copy of memory. If no range stored to a byte that another loaded or
//! stored, their outcomes merge into exactly that of one run in order. If anything else happens, that one run is made.

use std::thread;

use warpsmith_launch::{BufferOutcome, End, Launch, LaunchError, Outcome, Print, RunOptions};

use super::plan::Policy;
use crate::printf::MAX_PRINTED;

/// A run of fewer steps is over before threads would pay.
const SHORT_RUN: u64 = 1 << 20;

/// Gives what `run(options)` gives, using up to `cores` cores. `run` executes `launch` with the options that it gets.
pub fn on_cores(
    cores: usize,
    launch: &Launch,
    options: &RunOptions,
    run: &(dyn Fn(&RunOptions) -> Result<Outcome, LaunchError> + Sync),
) -> Result<Outcome, LaunchError> {
    let bytes = launch.buffers().map(|(_, buffer)| buffer.size()).fold(1, u64::saturating_add);
    let parts = (cores as u64).min(launch.blocks()).min(options.limits.memory / bytes / 2);
    if parts < 2 || Policy::of(options.seed) != Policy::InOrder || options.trace.is_some() || !launch.globals.is_empty()
    {
        return run(options);
    }
    let mut short = *options;
    short.limits.steps = options.limits.steps.min(SHORT_RUN);
    let outcome = run(&short)?;
    if !matches!(outcome.end, End::OutOfSteps { .. }) || short == *options {
        return Ok(outcome);
    }
    drop(outcome);
    let outcomes: Option<Vec<Outcome>> = thread::scope(|scope| {
        let start = |part: u64| {
            let mut options = *options;
            // Together the parts keep to the limit. One that needs more than its share fails, and the one run is made.
            options.limits.memory /= parts;
            options.blocks = Some([part, part + 1].map(|end| (end * launch.blocks() / parts) as u32));
            thread::Builder::new().spawn_scoped(scope, move || run(&options)).ok()
        };
        let threads: Vec<_> = (0..parts).map(start).collect();
        threads.into_iter().map(|thread| thread?.join().ok()?.ok().filter(Outcome::finished)).collect()
    });
    let merged =
        outcomes.filter(|outcomes| are_independent(outcomes)).and_then(|outcomes| outcomes.into_iter().reduce(merge));
    merged
        .filter(|it| it.steps <= options.limits.steps && it.printed.len() <= MAX_PRINTED)
        .map_or_else(|| run(options), Ok)
}

fn are_independent(outcomes: &[Outcome]) -> bool {
    let disturbs = |one: &BufferOutcome, other: &BufferOutcome| {
        one.written.touches(other.loaded.clone()) || other.written.stretches().any(|bytes| one.written.touches(bytes))
    };
    outcomes.iter().enumerate().all(|(index, one)| {
        let mut others = outcomes[..index].iter().chain(&outcomes[index + 1..]);
        others.all(|other| one.buffers.iter().zip(&other.buffers).all(|(one, other)| !disturbs(one, other)))
    })
}

fn merge(mut all: Outcome, next: Outcome) -> Outcome {
    let earlier_stores = all.buffers.iter().map(|buffer| buffer.written.last_order()).max().unwrap_or(0);
    for (into, from) in all.buffers.iter_mut().zip(next.buffers) {
        for bytes in from.written.stretches() {
            into.bytes[bytes.clone()].copy_from_slice(&from.bytes[bytes]);
        }
        into.written.append(from.written, earlier_stores);
        into.allowances.extend(from.allowances);
        into.allowances.sort_by_key(|allowance| allowance.bytes.start);
        into.loaded = 0..0;
    }
    let before = all.printed.len();
    let moved = |print: Print| Print { text: print.text.start + before..print.text.end + before, ..print };
    all.prints.extend(next.prints.into_iter().map(moved));
    all.printed.extend(next.printed);
    all.control_tainted.extend(next.control_tainted);
    all.steps += next.steps;
    all.prints_are_cut |= next.prints_are_cut;
    all.synchronisers.extend(next.synchronisers);
    all.synchronisers.sort_unstable();
    all.synchronisers.dedup();
    all.uses_membar |= next.uses_membar;
    all.leaves_copies_running |= next.leaves_copies_running;
    all.inexact_rivals |= next.inexact_rivals;
    all.order_dependent |= next.order_dependent;
    all
}
