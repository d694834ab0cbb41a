//! Finds the instruction at which a wrong run parts from right runs of other PTX for the same case.
//!
//! Two compilers pick other instructions, but compute much the same values. So the search goes back from the wrong
//! store, through values that no right run has, to the first of them. It follows values and not registers, and so sees
//! through copies, calls and the stack.

use std::collections::{HashMap, HashSet};

use warpsmith_launch::TraceStep;
use warpsmith_ptx::isa::{Mnemonic, Opcode};

use super::listing::Listing;
use super::{Basis, Cause};

/// Each register that `step` set with its value, from `%r1 = 0x2a, %p1 = true`.
fn results(step: &TraceStep) -> impl Iterator<Item = (&str, &str)> {
    step.result.split(", ").filter_map(|part| part.split_once(" = ")).filter(|(name, _)| !name.starts_with('['))
}

/// The words of `operands`, less those of an address: each run has its own addresses.
fn words(operands: &str) -> impl Iterator<Item = &str> {
    let outside = operands.split(['[', ']']).step_by(2);
    outside.flat_map(|part| part.split([',', ' ', '\t', '{', '}', '(', ')', '|', '!']))
}

/// `wrong` is the run of `ptx` by the thread that made the wrong store, on line `store`. `None` if no instruction that
/// computes is to blame, as for a wrong initialiser or address.
pub(super) fn first_stray_value(
    ptx: &Listing<'_>,
    wrong: &[TraceStep],
    store: u32,
    right: &[TraceStep],
) -> Option<Cause> {
    let familiar: HashSet<&str> = right.iter().flat_map(results).map(|(_, value)| value).collect();
    // A predicate has too few values to be known by them, so it is always looked into.
    let is_stray = |value: &&str| !familiar.contains(value) || matches!(*value, "true" | "false");

    let steps = &wrong[..=wrong.iter().rposition(|step| step.line == store)?];
    let mut registers = HashMap::new();
    let mut sources: Vec<Vec<&str>> = Vec::new();
    for step in steps {
        let operands = ptx.at(step.line).map_or("", |statement| statement.operands);
        let read = words(operands).filter(|word| !word.is_empty()).skip(results(step).count());
        sources.push(read.filter_map(|word| registers.get(word).copied()).collect());
        registers.extend(results(step));
    }

    let mut wanted: HashSet<&str> = sources.pop()?.into_iter().collect();
    let mut first = None;
    for (step, sources) in steps.iter().zip(sources).rev() {
        let Some(statement) = ptx.at(step.line) else { continue };
        let is_copy = matches!(Opcode::new(statement.opcode).mnemonic(), Some(Mnemonic::Mov | Mnemonic::Ld));
        let values: Vec<&str> = results(step).map(|(_, value)| value).filter(|value| wanted.contains(value)).collect();
        if values.is_empty() {
            continue;
        }
        if is_copy {
            wanted.extend(sources);
        } else {
            wanted.retain(|value| !values.contains(value));
            wanted.extend(sources.into_iter().filter(is_stray));
            first = Some(statement);
        }
    }
    let first = first?;
    let key = first.opcode.replace(|it: char| it.is_ascii_digit(), "");
    let wrong = Some(first.opcode.into());
    Some(Cause { basis: Basis::FirstStrayValue, key, wrong, right: None, line: Some(first.line) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trace(results: &[&str]) -> Vec<TraceStep> {
        results.iter().zip(1..).map(|(result, line)| TraceStep { line, result: (*result).into() }).collect()
    }

    #[test]
    fn the_first_stray_value_is_blamed_and_not_the_last() {
        let ptx = Listing::of_ptx(
            "ld.param.b32 %r1, [x];
            neg.s32 %r2, %r1;
            shr.u32 %r3, %r2, 28;
            mul.wide.u32 %rd1, %r1, 4;
            add.s32 %r4, %r3, 2;
            st.b32 [%rd1], %r4;",
        );
        let wrong = trace(&["%r1 = 0x1", "%r2 = 0xffffffff", "%r3 = 0xf", "%rd1 = 0x4", "%r4 = 0x11", "[0x4] = 0x11"]);
        let right = trace(&["%r1 = 0x1", "%r2 = 0xffffffff", "%r3 = 0xffffffff", "%r4 = 0x1"]);
        let cause = first_stray_value(&ptx, &wrong, 6, &right).unwrap();
        assert_eq!((cause.key.as_str(), cause.line), ("shr.u", Some(3)));
    }
}
