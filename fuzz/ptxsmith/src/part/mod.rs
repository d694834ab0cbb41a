//! One part of a kernel: a chain of steps, each of which mostly takes the result of the one before.
//!
//! Few values are at hand at a time, so that a step often meets one again. That is what makes ptxas cancel, merge and fold.

mod call;
mod compute;
mod control;
mod exchange;
mod memory;
mod operands;

use std::fmt::{self, Write};
use std::ops::RangeFrom;

use crate::dice::Dice;
use crate::forms::{FAMILIES, Ty, WORD};
use crate::frame::{Frame, THREADS, slot};

/// For each width of register: its bits, its type, and the prefix of its names.
const CLASSES: [(u32, &str, &str); 4] = [(1, "pred", "%p"), (16, "b16", "%rs"), (32, "b32", "%r"), (64, "b64", "%rd")];
const MOST_DEPTH: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Reg {
    /// What the instruction that set it took it for. Any instruction of that width may read it.
    ty: Ty,
    number: u32,
}

impl Reg {
    fn bits(self) -> u32 {
        self.ty.bits()
    }
}

fn class(ty: Ty) -> usize {
    CLASSES.partition_point(|class| class.0 < ty.bits())
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", CLASSES[class(self.ty)].2, self.number)
    }
}

/// A scope with registers of its own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Part {
    code: String,
    /// The functions that it calls.
    pub(crate) functions: String,
    /// How many registers each class has.
    counts: [u32; 4],
    results: Vec<Reg>,
}

impl Part {
    /// `number` sets its labels apart from those of the other parts.
    pub(crate) fn draw(frame: &Frame, number: usize, dice: &mut Dice) -> Part {
        let mut families = vec![0];
        for _ in 0..dice.pick(&[0, 1, 1, 1, 1, 2, 2]) {
            families.push(dice.between(1, FAMILIES.len() as u64 - 1) as usize);
        }
        let steps = Step::menu(dice);
        let (part, pool, constants, ahead) = Default::default();
        let (labels, depth, is_in_function) = Default::default();
        Builder { frame, dice, families, steps, part, pool, constants, ahead, number, labels, depth, is_in_function }
            .build()
    }

    pub(crate) fn results(&self) -> usize {
        self.results.len()
    }

    fn declare_registers(&self, text: &mut String) {
        for ((_, ty, prefix), count) in CLASSES.iter().zip(self.counts).filter(|(_, count)| *count > 0) {
            _ = writeln!(text, "\t.reg .{ty} {prefix}<{count}>;");
        }
    }

    /// Each result takes the next of `slots`.
    pub(crate) fn print(&self, slots: &mut RangeFrom<usize>, text: &mut String) {
        *text += "\t{\n";
        self.declare_registers(text);
        *text += &self.code;
        for (result, number) in self.results.iter().zip(slots) {
            _ = writeln!(text, "\tst.global.b{} {}, {result};", result.bits(), slot(number));
        }
        *text += "\t}\n";
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Compute,
    Guarded,
    Twins,
    Select,
    Carry,
    Branch,
    Switch,
    Loop,
    Call,
    Memory,
    Exchange,
}

impl Step {
    /// The steps of one part, with their weights. Few kinds at a time find more than all at once, as each then occurs often.
    fn menu(dice: &mut Dice) -> Vec<(u64, Step)> {
        use Step::*;
        let chances = [
            (Guarded, 25),
            (Twins, 12),
            (Select, 30),
            (Carry, 12),
            (Branch, 35),
            (Switch, 3),
            (Loop, 25),
            (Call, 3),
            (Memory, 14),
            (Exchange, 5),
        ];
        let drawn = chances.into_iter().filter(|&(_, chance)| dice.percent(chance));
        std::iter::once((3, Compute)).chain(drawn.map(|(step, _)| (1, step))).collect()
    }
}

struct Builder<'a> {
    frame: &'a Frame,
    dice: &'a mut Dice,
    /// Positions in [`FAMILIES`].
    families: Vec<usize>,
    steps: Vec<(u64, Step)>,
    part: Part,
    /// The values that every thread has set when it gets here, the newest last. After the first step it is never empty.
    pool: Vec<Reg>,
    /// The numbers that the part has used.
    constants: Vec<u64>,
    /// The labels that are jumped to, and are still to be placed.
    ahead: Vec<String>,
    number: usize,
    labels: u32,
    /// How many branches, loops and calls are open.
    depth: u32,
    /// Whether the kernel's parameters and memory are out of reach.
    is_in_function: bool,
}

impl Builder<'_> {
    fn build(mut self) -> Part {
        for _ in 0..self.dice.between(1, 2) {
            self.input();
        }
        // A longer chain would more often hide a wrong value again.
        self.steps(2, 6);
        // A value that has more than one use is optimised in other ways.
        let other = self.dice.pick(&self.pool);
        let results = [Some(self.newest()), self.dice.percent(25).then_some(other)];
        self.part.results = results.into_iter().flatten().map(|result| self.as_number(result)).collect();
        self.part
    }

    fn steps(&mut self, least: u64, most: u64) {
        for _ in 0..self.dice.between(least, most) {
            match self.dice.weighted(&self.steps) {
                Step::Guarded => self.guarded(),
                Step::Twins => self.twins(),
                Step::Select => self.select(),
                Step::Carry => self.carry_chain(),
                Step::Branch if self.depth < MOST_DEPTH => self.branch(),
                Step::Loop if self.depth < MOST_DEPTH => self.counted_loop(),
                Step::Switch if self.depth < MOST_DEPTH => self.switch(),
                Step::Call if !self.is_in_function => self.call(),
                Step::Memory if !self.is_in_function => self.memory(),
                Step::Exchange if self.depth == 0 => self.exchange(),
                _ => self.compute(),
            }
        }
    }

    fn newest(&self) -> Reg {
        self.pool[self.pool.len() - 1]
    }

    fn fresh(&mut self, ty: Ty) -> Reg {
        let count = &mut self.part.counts[class(ty)];
        *count += 1;
        Reg { ty, number: *count - 1 }
    }

    fn emit(&mut self, instruction: fmt::Arguments<'_>) {
        _ = writeln!(self.part.code, "\t{instruction};");
    }

    /// Emits an instruction that sets a new register, which is not yet in the pool.
    fn define(&mut self, opcode: &str, ty: Ty, sources: impl fmt::Display) -> Reg {
        let result = self.fresh(ty);
        self.emit(format_args!("{opcode} {result}, {sources}"));
        result
    }

    /// Runs the part so far, and gives what `value`, which is no predicate, holds in the threads that get here. Open loops
    /// end after one turn. `None` if PTX leaves it open.
    fn observe(&self, value: Reg) -> Option<Vec<u64>> {
        let mut probe = self.part.clone();
        _ = writeln!(probe.code, "st.global.b{} {}, {value}; st.global.b32 {}, 1;", value.bits(), slot(1), slot(2));
        self.ahead.iter().for_each(|label| _ = writeln!(probe.code, "{label}:"));
        let (_, output) = self.frame.run(&probe, 2)?;
        let (values, has_run) = output.split_at(THREADS);
        Some(values.iter().zip(has_run).filter(|(_, has_run)| **has_run == 1).map(|(value, _)| *value).collect())
    }

    /// `value`, or a word that shows it if it is a predicate.
    fn as_number(&mut self, value: Reg) -> Reg {
        if value.ty == Ty::Pred { self.resize(value, WORD.bits()) } else { value }
    }
}
