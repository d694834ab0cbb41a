//! Runs decoded functions on the machine, a warp at a time.
//!
//! A warp has one bank of registers for each depth of call. Lanes at one depth may be in different functions, since
//! each writes only its own lane.

mod assembly;
mod async_copies;
mod asynchronous;
mod atomics;
mod bulk;
mod bulk_copies;
mod by_lane;
mod calls;
mod checks;
mod collective;
mod control;
mod extents;
mod joins;
mod memory;
mod mma;
mod products;
mod services;
mod tensor_memory;
mod tensor_mma;
mod texture;
mod turn;
mod vector;
mod watch;

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use warpsmith_ir::{Global, Module};
use warpsmith_launch::{Allowance, Allowed, FenceRules, Launch, LaunchError, Openness, Outcome, Place};
use warpsmith_machine::{
    Addressing, Checks, FragmentLayout, Group, InlinePtx, InstructionSet, Loader, Machine, Mask, Position, Profile,
    RaceId, Site, Stop, Tag, Warp,
};

use self::control::{ControlTaint, Regions};
use self::turn::{Leave, Turn};
pub(crate) use self::vector::Form;
use crate::audit::{Audit, ThreadAudit};
use crate::bank::{Bank, Register};
use crate::code::{Function, Op, Reg};
use crate::decode::{self, Scope};
use crate::shadow::{self, Shadow};
use crate::taint::Cause;
use crate::{BlockLimits, Observer, Options, setup};

pub(crate) struct Run<'a> {
    scope: Scope<'a>,
    kernel: Global,
    inline_ptx: Option<&'a mut dyn InlinePtx>,
    observer: Option<&'a mut dyn Observer>,
    state: State,
}

/// All that is forgotten when the machine starts the run again.
#[derive(Default)]
struct State {
    /// In the order of their `start`.
    functions: Vec<Rc<Function>>,
    decoded: FxHashMap<Global, Rc<Function>>,
    arguments: Vec<u64>,
    spare_frames: Vec<Vec<Bank>>,
    spare_operands: assembly::Operands,
    shadow: Shadow,
    regions: Regions,
    audit: Audit,
    control_tainted: Vec<Place>,
    /// The gravest cause that has left a branch or an address open.
    open_paths: Cell<Option<Cause>>,
    tainted_blocks: FxHashSet<[u32; 3]>,
    /// For each word that an atomic has updated, the kind, size and operand of the first update.
    updates: FxHashMap<u64, (u8, u32, u64)>,
    /// Whether anything was done that can tell in which order threads met.
    order_shows: bool,
    /// As the outcome has it.
    inexact_rivals: bool,
}

pub(crate) struct Registers {
    frames: Vec<Bank>,
    control: ControlTaint,
    /// By lane; empty unless the run is an audit.
    audits: Vec<ThreadAudit>,
    /// What the warp's clocks showed last.
    clock: u64,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        module: &'a Module,
        options: &'a Options,
        kernel: Global,
        inline_ptx: Option<&'a mut dyn InlinePtx>,
        observer: Option<&'a mut dyn Observer>,
        audits: bool,
    ) -> Self {
        Self {
            scope: Scope::new(module, options, observer.as_deref(), audits),
            kernel,
            inline_ptx,
            observer,
            state: State::default(),
        }
    }

    pub(crate) fn execute(mut self, launch: &Launch) -> Result<Outcome, LaunchError> {
        if self.scope.audits || !self.scope.options.bounds {
            return self.execute_in(FragmentLayout::Plain, launch);
        }
        warpsmith_machine::in_any_layout(|layout| {
            let outcome = self.execute_in(layout, launch);
            // An observer is told of the run whose results are shown, which is the first.
            self.observer = None;
            outcome
        })
    }

    pub(crate) fn not_modelled(mut self, launch: &Launch) -> Result<Vec<String>, LaunchError> {
        self.execute_in(FragmentLayout::Plain, launch)?;
        let ops = self.state.functions.iter().flat_map(|function| &function.ops);
        Ok(ops.filter_map(|op| if let Op::NotModelled(what) = op { Some(what.to_string()) } else { None }).collect())
    }

    fn execute_in(&mut self, fragments: FragmentLayout, launch: &Launch) -> Result<Outcome, LaunchError> {
        let options = self.scope.options;
        let addressing = if options.layout.pointer_bits(0) == 32 { Addressing::Narrow } else { Addressing::Wide };
        // Before sm_90 a compiler ignores what a kernel says of clusters, so any grid will do there.
        let applies =
            |shape: &[u32; 3]| options.sm >= 90 || (0..3).all(|axis| launch.grid[axis].is_multiple_of(shape[axis]));
        let cluster = BlockLimits::of(self.scope.module, self.kernel).cluster.filter(applies);
        let profile = Profile { cluster, fragments, fresh_tag: shadow::UNDEF, ..Profile::new(addressing, Checks::ALL) };
        // In LLVM's model fences synchronise only through atomics, and `membar` is there for CUDA.
        let mut run = options.run;
        run.fences = FenceRules::Cuda;
        let mut outcome = warpsmith_machine::execute(self, launch, &run, profile)?;
        let mut control_tainted = std::mem::take(&mut self.state.control_tainted);
        let State { ref updates, order_shows, inexact_rivals, .. } = self.state;
        outcome.inexact_rivals = inexact_rivals;
        // A thread that might have gone another way might have made other updates.
        let updates_open = !control_tainted.is_empty() && (order_shows || !updates.is_empty());
        outcome.order_dependent = outcome.order_dependent && order_shows || updates_open;
        control_tainted.iter_mut().for_each(|place| place.line = decode::line(self.scope.module, place.site));
        outcome.control_tainted = control_tainted;
        Ok(outcome)
    }

    /// `None` if the module only declares it.
    fn function(&mut self, machine: &Machine<'_>, global: Global) -> Option<Rc<Function>> {
        if let Some(function) = self.state.decoded.get(&global) {
            return Some(function.clone());
        }
        let start = self.state.functions.last().map_or(0, |last| last.start + last.ops.len() as u32);
        // The cast shortens the lifetime of the trait object to that of this call.
        let inline_ptx = self.inline_ptx.as_deref_mut().map(|runner| runner as _);
        let function = Rc::new(decode::function(&self.scope, machine, inline_ptx, global, start)?);
        self.state.functions.push(function.clone());
        self.state.decoded.insert(global, function.clone());
        Some(function)
    }

    fn function_at(&self, pc: u32) -> &Rc<Function> {
        let functions = &self.state.functions;
        &functions[functions.partition_point(|function| function.start <= pc) - 1]
    }
}

/// Makes the bank at `depth` large enough for `function`.
fn make_frame(
    machine: &mut Machine<'_>,
    frames: &mut Vec<Bank>,
    depth: usize,
    function: &Function,
    mask: Mask,
) -> Result<(), Stop> {
    if frames.len() <= depth {
        frames.resize_with(depth + 1, Bank::default);
    }
    if let Some(missing @ 1..) = function.widths.len().checked_sub(frames[depth].registers.len()) {
        machine.reserve((missing * size_of::<Register>()) as u64, mask, function.sites[0])?;
        frames[depth].registers.resize(function.widths.len(), Register::default());
    }
    Ok(())
}

impl InstructionSet for Run<'_> {
    type Registers = Registers;

    fn load(&mut self, machine: &mut Loader<'_, '_>) -> Result<(), Stop> {
        self.state = State::default();
        self.observer.iter_mut().for_each(|observer| observer.start());
        self.inline_ptx.iter_mut().for_each(|runner| runner.reset());
        setup::place_variables(&mut self.scope, machine, &mut self.state.shadow, self.kernel)?;
        self.state.arguments = setup::arguments(&self.scope, machine, self.kernel)?;
        Ok(())
    }

    fn start(&mut self, machine: &mut Machine<'_>, warp: &Warp) -> Result<(Registers, Position), Stop> {
        let kernel = self.function(machine, self.kernel).ok_or_else(|| Stop::mismatch("the kernel has no body"))?;
        let mut frames = self.state.spare_frames.pop().unwrap_or_default();
        make_frame(machine, &mut frames, 0, &kernel, warp.live())?;
        for (register, &word) in
            frames[0].registers[Reg::FIRST_PARAMETER.index()..].iter_mut().zip(&self.state.arguments)
        {
            register.fill(word);
        }
        Ok((
            Registers { frames, control: ControlTaint::default(), audits: Vec::new(), clock: 0 },
            Position { frame: 0, pc: kernel.start },
        ))
    }

    fn run(
        &mut self,
        machine: &mut Machine<'_>,
        warp: &mut Warp,
        registers: &mut Registers,
        group: Group,
    ) -> Result<(), Stop> {
        self.state.shadow.sweep_if_due(machine);
        let function = self.function_at(group.at.pc).clone();
        let mut turn = Turn::new(self, machine, warp, registers, &function, group);
        let leave = turn.run()?;
        let group = turn.group();
        match (leave, &function.ops.get((group.at.pc - function.start) as usize)) {
            (Leave::Call(callees), Some(Op::Call(call))) => callees.into_iter().try_for_each(|(callee, mask)| {
                calls::enter(machine, warp, &mut registers.frames, (&function, call), &callee, Group { mask, ..group })
            }),
            (Leave::Return, Some(Op::Return(values))) => {
                calls::leave(self, machine, warp, registers, (&function, values), group);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn retire(&mut self, _: &mut Machine<'_>, registers: Registers) {
        self.state.spare_frames.push(registers.frames);
    }

    /// Of the bits that are shown. They are those of one allowed run, so the IR allows a hang that they lead to.
    fn fingerprint(&self, machine: &Machine<'_>, registers: &Registers) -> Option<u64> {
        let mut hasher = FxHasher::default();
        registers
            .frames
            .iter()
            .flat_map(|frame| &frame.registers)
            .for_each(|register| register.bits().hash(&mut hasher));
        self.inline_ptx.iter().for_each(|runner| runner.fingerprint(machine, &mut hasher));
        Some(hasher.finish())
    }

    fn site(&self, at: Position) -> Site {
        let function = self.function_at(at.pc);
        function.sites[(at.pc - function.start) as usize]
    }

    fn line(&self, site: Site) -> u32 {
        decode::line(self.scope.module, site)
    }

    fn allowed(&mut self, bytes: &[u8], tags: &[Tag]) -> Result<Vec<Allowance>, Stop> {
        let mut all = self.state.shadow.allowances(bytes, tags).map_err(RaceId)?;
        if self.state.open_paths.get() == Some(Cause::Rounding) {
            let after_paths = all.iter_mut().filter(|it| it.allowed == Allowed::NotCompared(Openness::Control));
            after_paths.for_each(|it| it.allowed = Allowed::NotCompared(Openness::FloatPath));
        }
        Ok(all)
    }
}
