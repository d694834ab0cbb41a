//! Runs a kernel on the machine: the loop that moves lanes through a function.

mod call;
mod frame;
mod library;
mod load;
mod trace;

use rustc_hash::FxHashMap;
use warpsmith_launch::{BufferKey, FaultKind};
use warpsmith_machine::{Executor, Group, Machine, Mask, Position, Stop, Warp, vectorised};

pub(crate) use self::frame::special_register;
use self::frame::{Frame, Frames};
use self::trace::Provenance;
use crate::code::{Action, Code, Reg, Target};
use crate::program::{Contraction, Program, SymbolId};
use crate::rows::{Row, Rows};
use crate::step::{Progress, Step, WarpState, load_scalar};

pub(crate) struct Emulator<'p> {
    program: &'p Program,
    kernel: SymbolId,
    contraction: Contraction,
    /// Of the symbols that the kernel can reach.
    addresses: FxHashMap<SymbolId, u64>,
    /// The addresses of the kernel's parameters.
    arguments: Vec<u64>,
    /// The rows of frames that have ended, for new frames to use.
    spare_rows: Vec<Vec<Row>>,
    /// The functions among them that have a body, each with the scheduler's number for its first operation.
    linked: FxHashMap<SymbolId, (&'p Code, u32)>,
    provenance: Provenance<'p>,
}

pub(crate) struct WarpRegisters<'p> {
    frames: Frames<'p>,
    state: WarpState,
}

/// One group's stay in one frame.
struct Visit<'v, 'm, 'p> {
    machine: &'v mut Machine<'m>,
    warp: &'v mut Warp,
    state: &'v mut WarpState,
    frame: &'v mut Frame<'p>,
    provenance: &'v mut Provenance<'p>,
    group: Group,
}

impl<'p> Emulator<'p> {
    /// `watched` is the byte whose [`origin`](Self::origin) is wanted.
    pub(crate) fn new(
        program: &'p Program,
        kernel: SymbolId,
        contraction: Contraction,
        watched: Option<(&'p BufferKey, usize)>,
    ) -> Self {
        let (addresses, arguments, spare_rows, linked) = Default::default();
        Self {
            program,
            kernel,
            contraction,
            addresses,
            arguments,
            spare_rows,
            linked,
            provenance: Provenance::new(watched),
        }
    }

    pub(crate) fn origin(&self) -> Option<u32> {
        self.provenance.origin()
    }
}

impl<'p> Executor for Emulator<'p> {
    type Registers = WarpRegisters<'p>;

    fn load(&mut self, machine: &mut Machine<'_>) -> Result<(), Stop> {
        self.load_arguments(machine)?;
        self.load_symbols(machine)?;
        self.provenance.find_watched(machine);
        Ok(())
    }

    fn start(&mut self, machine: &mut Machine<'_>, warp: &Warp) -> Result<(Self::Registers, Position), Stop> {
        let frame = self.new_frame(machine, self.kernel, warp.live(), 0)?;
        let mut frames = Frames::default();
        let entry = frames.insert(0, frame);
        Ok((WarpRegisters { frames, state: WarpState::default() }, entry))
    }

    fn run(
        &mut self,
        machine: &mut Machine<'_>,
        warp: &mut Warp,
        registers: &mut Self::Registers,
        group: Group,
    ) -> Result<(), Stop> {
        let WarpRegisters { frames, state } = registers;
        let (frame, provenance) = (frames.get(group.at.frame), &mut self.provenance);
        let visit = Visit { machine, warp, state, frame, provenance, group };
        match vectorised(
            visit.machine.simd(),
            #[inline(always)]
            || visit.run(),
        )? {
            Some((Action::Call(call), group)) => self.call(machine, warp, frames, call, group)?,
            Some((Action::Return, group)) => self.leave(machine, warp, frames, group)?,
            Some((_, group)) => warp.exit(group.mask),
            None => {}
        }
        Ok(())
    }

    fn retire(&mut self, machine: &mut Machine<'_>, registers: Self::Registers) {
        registers.frames.into_iter().for_each(|frame| self.drop_frame(machine, frame));
    }

    fn line(&self, at: Position) -> u32 {
        let found = self.linked.values().find_map(|(code, base)| code.ops.get(at.pc.checked_sub(*base)? as usize));
        found.map_or(0, |op| op.line)
    }
}

impl<'p> Visit<'_, '_, 'p> {
    /// Runs until the warp has taken back every lane, or some lanes call, return or exit.
    #[inline(always)]
    fn run(self) -> Result<Option<(&'p Action, Group)>, Stop> {
        let Self { machine, warp, state, frame, provenance, group } = self;
        let (code, base, traced) = (frame.code, frame.base, machine.traced());
        let (ops, rows) = (code.ops.as_slice(), frame.rows.as_mut_slice());
        let at = |pc: Target| Position { frame: group.at.frame, pc: base + pc };
        let (mut pc, mut mask) = (group.at.pc - base, group.mask);
        while machine.enter(warp, Group { at: at(pc), mask }, ops[pc as usize].ahead) {
            loop {
                let op = &ops[pc as usize];
                let mut rows = Rows { rows: &mut *rows, mask };
                let active = rows.passing(op, mask);
                rows.mask = active;
                let traced_lane = (active & traced).first();
                if let Some(lane) = traced_lane {
                    provenance.before(machine, &mut frame.origins, code, op, &rows, lane);
                }
                match op.action {
                    Action::Branch { next, .. } | Action::Switch { next, .. } if active.is_empty() => break pc = next,
                    Action::Branch { taken, .. } if active == mask => break pc = taken,
                    Action::Branch { taken, next } => {
                        let (behind, ahead) = ((taken, active), (next, mask - active));
                        let (behind, ahead) = if taken < next { (behind, ahead) } else { (ahead, behind) };
                        warp.resume(at(ahead.0), ahead.1);
                        break (pc, mask) = behind;
                    }
                    _ if active.is_empty() => {}
                    Action::Arithmetic(ref arithmetic) if traced_lane.is_none() => rows.arithmetic(arithmetic),
                    Action::Load(ref access) if access.is_scalar() => {
                        load_scalar(machine, &mut rows, access, code.list(access.values)[0], op.line)?;
                    }
                    Action::Switch { index, ref targets, next } => {
                        for lane in active.lanes() {
                            warp.resume(
                                at(switch_target(machine, &rows, index, targets, lane, op.line)?),
                                Mask::only(lane),
                            );
                        }
                        warp.resume(at(next), mask - active);
                        return Ok(None);
                    }
                    Action::Call(_) | Action::Return | Action::Exit => {
                        warp.resume(at(pc + 1), mask - active);
                        return Ok(Some((&op.action, Group { at: at(pc), mask: active })));
                    }
                    _ => {
                        let mut step = Step {
                            machine,
                            warp,
                            state,
                            code,
                            rows: Rows { rows: rows.rows, mask: active },
                            at: at(pc),
                            line: op.line,
                        };
                        if step.run(&op.action)? == Progress::Waiting {
                            warp.resume(at(pc + 1), mask - active);
                            return Ok(None);
                        }
                    }
                }
                if let Some(lane) = traced_lane {
                    trace::record(machine, code, op, &rows, lane);
                }
                pc += 1;
            }
        }
        Ok(None)
    }
}

/// Where `brx.idx` takes one lane.
pub(crate) fn switch_target(
    machine: &Machine<'_>,
    rows: &Rows<'_>,
    index: Reg,
    targets: &[Target],
    lane: usize,
    line: u32,
) -> Result<Target, Stop> {
    let index = rows.row(index)[lane];
    targets.get(index as usize).copied().ok_or_else(|| {
        let message = format!("brx.idx to entry {index} of a list of {}", targets.len());
        machine.fault(FaultKind::Undefined, Mask::only(lane), line, message)
    })
}
