//! Runs a kernel on the machine.
//!
//! The machine's scheduler would merge any lanes that stand at one instruction. A card does not, and code that keeps a
//! value in a uniform register can tell. So the machine sees all of a warp's live lanes as one group, and [`Paths`]
//! keeps them apart within it.

mod atomic;
mod control;
mod exchange;
mod load;
mod matrix;
mod memory;
mod paths;
mod trace;

use warpsmith_launch::BufferKey;
use warpsmith_machine::{Group, InstructionSet, Lanes, Loader, Machine, Mask, Position, Site, Stop, Warp};

use self::control::Convergence;
use self::load::Environment;
pub(crate) use self::paths::CONVERGENCE_BARRIERS;
use self::paths::{Path, Paths};
use self::trace::Watch;
use crate::code::{Action, Code, Op, Pc, Special};
use crate::registers::{Registers, Target};
use crate::{Estimate, Program};

/// The choices for one run.
#[derive(Clone, Copy)]
pub(crate) struct Setup<'p> {
    pub(crate) estimate: Estimate,
    /// Whether the first load that races ends it.
    pub(crate) stops_at_races: bool,
    /// The byte whose last store by the traced thread is to be explained.
    pub(crate) watched: Option<(&'p BufferKey, usize)>,
}

impl Setup<'_> {
    pub(crate) fn new(estimate: Estimate) -> Self {
        Self { estimate, stops_at_races: false, watched: None }
    }
}

pub(crate) struct Processor<'p> {
    program: &'p Program,
    pub(crate) kernel: usize,
    code: &'p Code,
    setup: Setup<'p>,
    stack_bytes: u64,
    environment: Environment,
    /// The rows of warps that have ended, for new ones to use.
    spare_rows: Vec<Vec<Lanes<u32>>>,
    watch: Watch,
    /// For each instruction, whether some lane has passed its guards.
    pub(crate) ran: Vec<bool>,
    pub(crate) has_estimated: bool,
    pub(crate) has_left_barrier: bool,
    /// Whether a stack pointer has been below its stack. ptxas may move it back before the access that then faults.
    pub(crate) has_overflowed: bool,
}

pub(crate) struct WarpState {
    registers: Registers,
    paths: Paths,
    convergence: Convergence,
}

/// One turn of one warp.
struct Turn<'t, 'p, 'm> {
    processor: &'t mut Processor<'p>,
    machine: &'t mut Machine<'m>,
    warp: &'t mut Warp,
    registers: &'t mut Registers,
    paths: &'t mut Paths,
    convergence: &'t mut Convergence,
    /// The instruction at hand.
    site: Site,
}

impl<'p> Processor<'p> {
    pub(crate) fn new(program: &'p Program, kernel: usize, setup: Setup<'p>, stack_bytes: u64) -> Self {
        Self {
            program,
            kernel,
            code: program.code(kernel),
            setup,
            stack_bytes,
            environment: Environment::default(),
            spare_rows: Vec::new(),
            watch: Watch::default(),
            ran: vec![false; program.code(kernel).ops.len()],
            has_estimated: false,
            has_left_barrier: false,
            has_overflowed: false,
        }
    }
}

fn position(pc: Pc) -> Position {
    Position { frame: 0, pc }
}

impl InstructionSet for Processor<'_> {
    type Registers = Box<WarpState>;

    fn load(&mut self, loader: &mut Loader<'_, '_>) -> Result<(), Stop> {
        self.environment = Environment::load(loader, &self.program.cubin, self.kernel, self.stack_bytes)?;
        self.watch = Watch::default();
        Ok(())
    }

    fn start(&mut self, machine: &mut Machine<'_>, warp: &Warp) -> Result<(Self::Registers, Position), Stop> {
        let mut rows = self.spare_rows.pop().unwrap_or_default();
        self.environment.fill(machine, &self.code.rows, &mut rows)?;
        let registers = Registers::new(rows, machine.simd(), self.setup.estimate);
        let state = WarpState { registers, paths: Paths::new(warp.live()), convergence: Convergence::default() };
        Ok((Box::new(state), position(0)))
    }

    fn run(
        &mut self,
        machine: &mut Machine<'_>,
        warp: &mut Warp,
        state: &mut Self::Registers,
        _: Group,
    ) -> Result<(), Stop> {
        let WarpState { registers, paths, convergence } = &mut **state;
        let site = self.site(position(0));
        let ended = Turn { processor: self, machine, warp, registers, paths, convergence, site }.run();
        self.has_estimated |= registers.has_estimated;
        self.has_left_barrier |= paths.has_left_barrier;
        ended
    }

    fn retire(&mut self, _: &mut Machine<'_>, state: Self::Registers) {
        self.spare_rows.push(state.registers.rows);
    }

    fn site(&self, at: Position) -> Site {
        Site { function: self.kernel as u32, index: at.pc }
    }

    fn line(&self, site: Site) -> u32 {
        self.program.line(site)
    }
}

impl Turn<'_, '_, '_> {
    /// Runs until the machine has taken the warp back, or all its lanes have exited.
    fn run(mut self) -> Result<(), Stop> {
        let code = self.processor.code;
        let traced = self.machine.traced();
        while let Some(path) = self.next_path()? {
            if !self.machine.enter(self.warp, self.group(path.pc), code.ops[path.pc as usize].ahead) {
                self.paths.push(path);
                break;
            }
            for (op, pc) in code.ops[path.pc as usize..].iter().zip(path.pc..) {
                let active = path.mask & self.registers.test(op.guards[0]) & self.registers.test(op.guards[1]);
                self.site.index = pc;
                if let Action::Control(control) = &op.action {
                    self.control(control, Path { pc, ..path }, active)?;
                    self.trace(op, active & traced);
                    break;
                }
                if !active.is_empty() {
                    self.processor.ran[pc as usize] = true;
                    self.step(op, if op.is_uniform { Mask::ALL } else { active })?;
                    self.trace(op, active & traced);
                    if op.moves_stack {
                        self.note_overflow(active);
                    }
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn note_overflow(&mut self, lanes: Mask) {
        let pointers = self.registers.row(self.processor.code.stack_pointer);
        let bottom = self.processor.environment.stack.start as i64;
        self.processor.has_overflowed |= lanes.lanes().any(|lane| i64::from(pointers[lane] as i32) < bottom);
    }

    /// The warp, as the machine knows it.
    fn group(&self, pc: Pc) -> Group {
        Group { at: position(pc), mask: self.warp.live() }
    }

    #[inline(always)]
    fn step(&mut self, op: &Op, mask: Mask) -> Result<(), Stop> {
        match &op.action {
            Action::Compute(computation) => computation(self.registers, mask),
            Action::Special(special, result) => self.special(*special, *result, mask),
            Action::LoadConstant { bank, transfer } => self.load_constant(*bank, transfer, mask)?,
            Action::Load(transfer) => self.load(transfer, mask)?,
            Action::Store(transfer) => self.store(transfer, mask)?,
            Action::Atomic(atomic) => self.atomic(atomic, mask)?,
            Action::Fence(scope) => self.machine.fence(mask, warpsmith_machine::Fence::Membar(*scope), self.site),
            Action::Copy(copy) => self.start_copy(copy, mask)?,
            Action::CommitCopies => self.machine.copies().commit(mask),
            Action::WaitForCopies { pending } => self.machine.copies().wait(mask, *pending, self.site),
            Action::Exchange(exchange) => self.exchange(exchange, mask),
            Action::Matrix(matrix) => self.matrix(matrix, mask)?,
            Action::OrderLanes => self.order_lanes(mask),
            Action::Nothing | Action::Control(_) => {}
            Action::NotModelled(what) => return Err(Stop::not_modelled(&**what, self.site)),
        }
        Ok(())
    }

    fn order_lanes(&mut self, mask: Mask) {
        if self.processor.setup.stops_at_races {
            self.machine.order_lanes(mask, self.site);
        }
    }

    fn special(&mut self, special: Special, [low, high]: Target, mask: Mask) {
        let ids = self.machine.ids();
        let values = match special {
            Special::Thread(axis) => ids.thread_index(axis),
            Special::Block(axis) => Lanes::splat(ids.block_index()[axis]),
            Special::Lane => Lanes::from_fn(|lane| lane as u32),
            Special::VirtualId => Lanes::splat(ids.warp_index() << 8),
            Special::LaneMask(parts) => {
                Lanes::from_fn(|lane| Mask::from_fn(|other| parts[(other.cmp(&lane) as i32 + 1) as usize]).0)
            }
            Special::StackLimit => Lanes::splat(self.processor.environment.stack.start as u32),
            Special::Constant(value) => Lanes::splat(value),
        };
        self.registers.set(low, mask, &values);
        self.registers.set(high, mask, &Lanes::splat(0));
    }
}
