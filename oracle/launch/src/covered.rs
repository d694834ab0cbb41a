//! Which instructions of a program ran.

use std::collections::BTreeMap;
use std::fmt;

/// The instructions that some kernels can reach, and which of them any thread ran.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Covered {
    /// By name, each with its instructions in the order of the text.
    functions: BTreeMap<String, Vec<Instruction>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Instruction {
    line: u32,
    ran: bool,
}

/// Consecutive instructions that never ran.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    pub function: String,
    pub instructions: usize,
    /// Those of the first and of the last.
    pub lines: [u32; 2],
}

impl Covered {
    /// Adds a run of `function`: the line of each instruction, and whether it ran.
    pub fn record(&mut self, function: &str, instructions: impl IntoIterator<Item = (u32, bool)>) {
        match self.functions.get_mut(function) {
            Some(known) => known.iter_mut().zip(instructions).for_each(|(known, (_, ran))| known.ran |= ran),
            None => {
                let instructions = instructions.into_iter().map(|(line, ran)| Instruction { line, ran });
                self.functions.insert(function.into(), instructions.collect());
            }
        }
    }

    /// Adds other runs of the same program.
    pub fn add(&mut self, other: &Self) {
        for (function, instructions) in &other.functions {
            self.record(function, instructions.iter().map(|it| (it.line, it.ran)));
        }
    }

    /// The share of the instructions that ran, if there are any.
    pub fn share(&self) -> Option<f64> {
        let all = || self.functions.values().flatten();
        let count = all().count();
        (count > 0).then(|| all().filter(|it| it.ran).count() as f64 / count as f64)
    }

    pub fn largest_gap(&self) -> Option<Gap> {
        let gaps = self.functions.iter().flat_map(|(name, all)| all.split(|it| it.ran).map(move |gap| (name, gap)));
        let (function, gap) = gaps.max_by_key(|(_, gap)| gap.len())?;
        Some(Gap { function: function.clone(), instructions: gap.len(), lines: [gap.first()?.line, gap.last()?.line] })
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = crate::source_name(&self.function);
        match self.lines {
            [first, last] if first == last => write!(f, "line {first}, in `{function}`"),
            [first, last] => write!(f, "lines {first} to {last}, in `{function}`"),
        }
    }
}
