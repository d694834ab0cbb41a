//! A cubin with its disassembly, from which any number of launches run.

use std::ops::Range;
use std::sync::OnceLock;

use warpsmith_launch::{BufferKey, Covered, End, FaultKind, Launch, LaunchError, Outcome, RunOptions, TraceStep};
use warpsmith_machine::{Addressing, Checks, Profile, Site, execute};

use crate::bank::Layout;
use crate::code::{Action, Code};
use crate::cubin::{INSTRUCTION_BYTES, Kernel};
use crate::run::{Processor, Setup};
use crate::{Cubin, Error, Listing, decode};

/// The most local memory that CUDA gives a thread.
const LARGEST_STACK: u64 = 512 << 10;
/// What a stack that was too small grows by, and to at least.
const STACK_GROWTH: u64 = 8;
const FIRST_GROWN_STACK: u64 = 1024;
/// The schedules that are tried to show that a race matters: reversed, and preemptive.
const RACE_WITNESSES: [u64; 2] = [1, 2];

/// What a run takes for the last bit of an approximate instruction, which only a card knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Estimate {
    Nearest,
    TowardZero,
    AwayFromZero,
}

/// An outcome, with what in it only a card could confirm.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Its `steps` count the machine instructions that ran, each once for a warp.
    pub outcome: Outcome,
    /// Which of the kernel's instructions ran, each by its offset. Jumps, barriers and padding do not count.
    pub covered: Covered,
    /// Whether it used its [`Estimate`].
    pub has_estimated: bool,
    /// Whether lanes were let past a convergence barrier before all had come. When a card does that is not known.
    pub has_left_barrier: bool,
}

/// What a cubin says of how a kernel is launched.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// In bytes.
    pub parameter_sizes: Vec<usize>,
    /// From `.reqntid`.
    pub required_block: Option<[u32; 3]>,
    /// From `.maxntid`.
    pub largest_block: Option<[u32; 3]>,
}

/// Machine code that is ready to run. Each kernel is decoded once, when a launch first needs it.
pub struct Program {
    pub(crate) cubin: Cubin,
    /// By kernel.
    bodies: Vec<Body>,
}

struct Body {
    instructions: Vec<String>,
    /// The line of its first instruction in [`Program::text`].
    first_line: u32,
    code: OnceLock<Code>,
}

impl Program {
    /// `start` is where the [`code`](Cubin::code) of `cubin` lay in the file that `listing` is of.
    pub fn new(cubin: Cubin, listing: &Listing<'_>, mut start: usize) -> Result<Self, Error> {
        let mut bodies = Vec::new();
        let mut lines = 0;
        for kernel in &cubin.kernels {
            let count = kernel.code.bytes.len() / INSTRUCTION_BYTES;
            let instruction =
                |index| listing.instruction(start, index).ok_or(Error::Unlisted(index * INSTRUCTION_BYTES));
            let mut instructions = (0..count).map(instruction).collect::<Result<Vec<String>, _>>()?;
            for &(offset, operand) in &kernel.code.operands {
                let text = instructions.get_mut(offset / INSTRUCTION_BYTES).ok_or(Error::Unlisted(offset))?;
                let (before, _) = text.rsplit_once(' ').unwrap_or_default();
                *text = format!("{before} {operand:#x}");
            }
            bodies.push(Body { instructions, first_line: lines + 2, code: OnceLock::new() });
            lines += 1 + count as u32;
            start += kernel.code.bytes.len();
        }
        Ok(Self { cubin, bodies })
    }

    pub fn cubin(&self) -> &Cubin {
        &self.cubin
    }

    /// The names of its kernels.
    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.cubin.kernels.iter().map(|kernel| kernel.name.as_str())
    }

    /// What a launch of each kernel must fit, in the order of [`kernels`](Self::kernels).
    pub fn signatures(&self) -> impl Iterator<Item = Signature> {
        self.cubin.kernels.iter().map(|Kernel { attributes, .. }| Signature {
            parameter_sizes: attributes.parameters.iter().map(Range::len).collect(),
            required_block: attributes.required_block,
            largest_block: attributes.largest_block,
        })
    }

    /// What the lines of an outcome refer to: each kernel's name, and its instructions with their offsets.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for (name, body) in self.kernels().zip(&self.bodies) {
            text += &format!("{}:\n", name.escape_debug());
            let instructions = body.instructions.iter().zip((0..).step_by(INSTRUCTION_BYTES));
            text.extend(
                instructions.map(|(instruction, offset): (_, usize)| format!("/*{offset:04x}*/ {instruction}\n")),
            );
        }
        text
    }

    /// The line of PTX behind a `line` of the [`text`](Self::text). `annotated` must have the same code, and be made
    /// with `ptxas -lineinfo`.
    pub fn ptx_line(&self, line: u32, annotated: &Cubin) -> Option<u32> {
        let index = self.bodies.iter().rposition(|body| body.first_line <= line)?;
        let offset = u64::from(line - self.bodies[index].first_line) * INSTRUCTION_BYTES as u64;
        let kernel =
            annotated.kernels.get(index).filter(|kernel| kernel.code.bytes == self.cubin.kernels[index].code.bytes)?;
        let earlier = &kernel.ptx_lines[..kernel.ptx_lines.partition_point(|&(start, _)| start <= offset)];
        earlier.last().map(|&(_, line)| line).filter(|&line| line != 0)
    }

    /// Runs `launch`, and does not look for races. The error is a launch that is beyond the limits or does not fit the
    /// kernel; a fault, or an instruction that is not modelled, is how the outcome ends.
    pub fn run(&self, launch: &Launch, options: &RunOptions, estimate: Estimate) -> Result<Run, LaunchError> {
        let (outcome, processor) = self.execute(launch, options, Setup::new(estimate))?;
        let ops = self.code(processor.kernel).ops.iter().zip(&processor.ran).zip((0..).step_by(INSTRUCTION_BYTES));
        let counted = ops.take(self.bodies[processor.kernel].instructions.len());
        let counted = counted.filter(|((op, _), _)| !matches!(op.action, Action::Control(_) | Action::OrderLanes));
        let mut covered = Covered::default();
        covered.record(&self.cubin.kernels[processor.kernel].name, counted.map(|((_, &ran), offset)| (offset, ran)));
        Ok(Run {
            outcome,
            covered,
            has_estimated: processor.has_estimated,
            has_left_barrier: processor.has_left_barrier,
        })
    }

    /// As [`run`](Self::run), and a race is a fault. Machine code does not show which accesses to shared memory are
    /// volatile, nor where it relies on a warp being together. So a race counts only if another schedule then gives
    /// another result.
    pub fn run_for_races(&self, launch: &Launch, options: &RunOptions) -> Result<Outcome, LaunchError> {
        let plain = Setup::new(Estimate::Nearest);
        let watchful = Setup { stops_at_races: true, ..plain };
        let (raced, _) = self.execute(launch, options, watchful)?;
        if !matches!(&raced.end, End::Fault(fault) if fault.kind == FaultKind::Race) {
            return Ok(raced);
        }
        let (outcome, _) = self.execute(launch, options, plain)?;
        for count in RACE_WITNESSES.into_iter().filter(|_| outcome.finished() && !outcome.order_dependent) {
            let mut options = *options;
            options.seed = options.seed.wrapping_add(count);
            let (other, _) = self.execute(launch, &options, plain)?;
            if other.buffers.iter().zip(&outcome.buffers).any(|(a, b)| a.bytes != b.bytes) {
                return Ok(raced);
            }
        }
        Ok(outcome)
    }

    /// Runs `launch` again, and gives the last instructions that went into what the thread `options.trace` stored to
    /// byte `offset` of `buffer`, with that store. There are at most `count`.
    pub fn history(
        &self,
        launch: &Launch,
        options: &RunOptions,
        (buffer, offset): (&BufferKey, usize),
        count: usize,
    ) -> Vec<TraceStep> {
        let setup = Setup { watched: Some((buffer, offset)), ..Setup::new(Estimate::Nearest) };
        let Ok((outcome, processor)) = self.execute(launch, options, setup) else { return Vec::new() };
        processor.slice(count).into_iter().filter_map(|step| outcome.trace.get(step).cloned()).collect()
    }

    /// A kernel does not say how much stack its recursion or its `alloca` takes, so a run whose stack was too small is
    /// made again.
    fn execute<'p>(
        &'p self,
        launch: &Launch,
        options: &RunOptions,
        setup: Setup<'p>,
    ) -> Result<(Outcome, Processor<'p>), LaunchError> {
        let index = launch.pick_kernel(&self.kernels().collect::<Vec<_>>())?;
        let checks = Checks { races: setup.stops_at_races, ..Checks::NONE };
        let mut stack_bytes = u64::from(self.cubin.kernels[index].attributes.stack_bytes).min(LARGEST_STACK);
        loop {
            let mut processor = Processor::new(self, index, setup, stack_bytes);
            let mut outcome = execute(&mut processor, launch, options, Profile::new(Addressing::Wide, checks))?;
            match &outcome.end {
                End::Fault(_) if processor.has_overflowed && stack_bytes < LARGEST_STACK => {
                    stack_bytes = (stack_bytes * STACK_GROWTH).clamp(FIRST_GROWN_STACK, LARGEST_STACK);
                    continue;
                }
                End::Fault(fault) if processor.has_overflowed => {
                    let message = format!("the stack outgrew its {LARGEST_STACK} bytes");
                    outcome.end = End::BeyondLimit { at: fault.at, message };
                }
                _ => {}
            }
            return Ok((outcome, processor));
        }
    }

    pub(crate) fn code(&self, kernel: usize) -> &Code {
        let body = &self.bodies[kernel];
        let decode =
            || decode::kernel(&body.instructions, &self.cubin.kernels[kernel].code.bytes, Layout::of(self.cubin.sm()));
        body.code.get_or_init(decode)
    }

    /// A site is a kernel and the number of an instruction in it.
    pub(crate) fn line(&self, site: Site) -> u32 {
        let body =
            self.bodies.get(site.function as usize).filter(|body| (site.index as usize) < body.instructions.len());
        body.map_or(0, |body| body.first_line + site.index)
    }
}
