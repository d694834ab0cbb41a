//! What all parts of a kernel share: its target, its inputs, and the code that finds each thread's own memory.
//!
//! Each thread has a row of `input`. `output` is a list of *slots*, each with eight bytes for every thread. The first slot
//! is scratch memory, and each result has one of the others.

use warpsmith_emu::{Contraction, Latitude, Program};
use warpsmith_launch::{Arg, Buffer, ElementType, Launch, Outcome, RunOptions, Value};
use warpsmith_ptx::isa::Opcode;
use warpsmith_ptx::{Target, Version};

use crate::dice::Dice;
use crate::part::Part;

pub(crate) const THREADS: usize = 32;
pub(crate) const ROW_WORDS: u64 = 4;
pub(crate) const TABLE_BYTES: u64 = 16;
pub(crate) const ARRAY_BYTES: u64 = 16;
const SLOT_BYTES: usize = 8 * THREADS;
/// The first that has every form of the table but those of later targets.
const LEAST_VERSION: Version = Version::from_number(81);

#[derive(Clone, Debug)]
pub(crate) struct Frame {
    target: Target,
    rows: Vec<u64>,
    knobs: [u64; 2],
    table: [u64; 2],
}

/// The address of this thread's share of a slot.
pub(crate) fn slot(number: usize) -> String {
    format!("[%out+{}]", number * SLOT_BYTES)
}

impl Frame {
    pub(crate) fn new(target: Target, dice: &mut Dice) -> Self {
        // The first word is small, so that threads share values. The others are at the limits of types, or anything.
        let row = |dice: &mut Dice| [dice.below(12), dice.number(32), dice.number(32), dice.bits() >> 32];
        let rows = (0..THREADS).flat_map(|_| row(dice)).collect();
        Frame { target, rows, knobs: [dice.between(1, 40), dice.number(32)], table: [dice.bits(), dice.bits()] }
    }

    fn version(&self) -> Version {
        self.target.least_version().max(LEAST_VERSION)
    }

    pub(crate) fn has(&self, opcode: &str) -> bool {
        Opcode::new(opcode).needs(&[], self.target).met_by(self.target, self.version())
    }

    pub(crate) fn ptx(&self, parts: &[Part]) -> String {
        let mut text = format!(
            include_str!("frame.txt"),
            version = self.version(),
            target = self.target,
            table = format_args!("{{{:#x}, {:#x}}}", self.table[0], self.table[1]),
            functions = parts.iter().map(|part| &*part.functions).collect::<String>(),
            stack = ARRAY_BYTES,
            row = 4 * ROW_WORDS,
            slot = SLOT_BYTES,
        );
        let mut slots = 1..;
        parts.iter().for_each(|part| part.print(&mut slots, &mut text));
        text + "\tret;\n}\n"
    }

    /// For a kernel with so many results.
    pub(crate) fn launch(&self, results: usize) -> Launch {
        let mut launch = Launch::default();
        launch.block[0] = THREADS as u32;
        launch.args.push(Arg::Buffer(Buffer::from_bits(ElementType::U32, self.rows.iter().copied())));
        launch.args.push(Arg::Buffer(Buffer::zeros(ElementType::U64, ((1 + results) * THREADS) as u64)));
        launch.args.extend(self.knobs.map(|knob| Arg::Value(Value::from_bits(ElementType::U32, [knob]))));
        launch
    }

    /// Runs `part` alone, with room for so many results. `None` unless it ends, and PTX settles all that it does.
    pub(crate) fn run(&self, part: &Part, results: usize) -> Option<(Program, Vec<u64>)> {
        let program = Program::parse(&self.ptx(std::slice::from_ref(part))).ok()?;
        let run =
            program.run_open(&self.launch(results), &RunOptions::default(), Contraction::Separate, Latitude::default());
        let (outcome, steering): (Outcome, _) = run.ok()?;
        let output = outcome.buffers.last()?;
        let is_settled = outcome.finished() && steering.is_none() && output.allowances.is_empty();
        is_settled.then(|| (program, output.elements().skip(THREADS).collect()))
    }
}
