//! The loop that moves a group of lanes through one function.
//!
//! Arithmetic, branches and scalar loads run in an inner loop that is compiled for the CPU's vectors. It stops at
//! anything else and at tainted registers, and is not used for a thread that is traced.

use warpsmith_launch::FloatLog;
use warpsmith_machine::{Group, Machine, Mask, Position, Site, Stop, Warp, vectorised};

use super::frame::Frame;
use super::provenance::Provenance;
use super::{float_log, trace};
use crate::code::{Action, Code, Op, Target};
use crate::rows::{Row, Rows};
use crate::step::{ElementLoad, Progress, Step, WarpState};
use crate::taint::{Taints, Tracker};

pub(super) struct Visit<'v, 'm, 'p> {
    machine: &'v mut Machine<'m>,
    warp: &'v mut Warp,
    state: &'v mut WarpState,
    code: &'p Code,
    rows: &'v mut [Row],
    taints: &'v mut Taints,
    tracker: &'v mut Tracker,
    origins: &'v mut Vec<Site>,
    /// For each operation of the function, whether a lane has passed its guard.
    ran: &'v mut [bool],
    /// The position of the function's first operation.
    entry: Position,
    lanes: Running,
}

/// The lanes that have not been given back to the warp, and where they are.
#[derive(Clone, Copy)]
struct Running {
    pc: Target,
    mask: Mask,
}

impl<'v, 'm, 'p> Visit<'v, 'm, 'p> {
    pub(super) fn new(
        machine: &'v mut Machine<'m>,
        warp: &'v mut Warp,
        state: &'v mut WarpState,
        tracker: &'v mut Tracker,
        ran: &'v mut [bool],
        frame: &'v mut Frame<'p>,
        group: Group,
    ) -> Self {
        let Frame { code, base, rows, taints, origins, .. } = frame;
        let (entry, lanes) =
            (Position { pc: *base, ..group.at }, Running { pc: group.at.pc - *base, mask: group.mask });
        let ran = &mut ran[*base as usize..];
        Self { machine, warp, state, code, rows, taints, tracker, origins, ran, entry, lanes }
    }

    /// Runs until the warp has taken back every lane, or the rest are to call, return or exit.
    pub(super) fn run(
        mut self,
        provenance: &mut Provenance<'_>,
        mut floats: Option<&mut FloatLog>,
    ) -> Result<Option<(&'p Action, Group)>, Stop> {
        let traced = self.machine.traced();
        self.lanes = self.enter(self.lanes);
        loop {
            let is_watched = floats.is_some() || self.tracker.latitude.is_some() || !self.state.products.is_quiet();
            if (self.lanes.mask & traced).is_empty() && !is_watched {
                self.lanes = vectorised(
                    self.machine.simd(),
                    #[inline(always)]
                    || self.run_common(),
                )?;
            }
            let Running { pc, mask } = self.lanes;
            if mask.is_empty() {
                return Ok(None);
            }
            let op = &self.code.ops[pc as usize];
            if op.action.is_access() && self.is_preempted(op, self.lanes) {
                return Ok(None);
            }
            let rows = Rows { rows: self.rows, mask };
            let active = rows.passing(op, mask);
            self.ran[pc as usize] |= !active.is_empty();
            if let Some(lane) = (mask & traced).first() {
                trace::before(self.machine, op, active.has(lane));
            }
            if let Some(lane) = (active & traced).first() {
                provenance.note(self.machine, self.origins, self.code, op, &rows, lane);
            }
            if let Some(log) = &mut floats {
                float_log::note(log, op, &rows, active);
            }
            let bad_address = self.step(op, active).check_steering(op, mask)?;
            if !self.state.products.is_quiet() && !active.is_empty() {
                self.step(op, active).check_products_in_flight(op)?;
            }
            if matches!(op.action, Action::Call(_) | Action::Return | Action::Exit) && !active.is_empty() {
                self.warp.resume(self.position(pc + 1), mask - active);
                return Ok(Some((&op.action, Group { at: self.position(pc), mask: active })));
            }
            self.lanes = self.run_any(op, active, traced).map_err(|stop| bad_address.map_or(stop, Stop::from))?;
        }
    }

    /// For the operation that the lanes stand at; `active` are those that pass its guard.
    fn step(&mut self, op: &Op, active: Mask) -> Step<'_, 'm> {
        Step {
            at: self.position(self.lanes.pc),
            site: op.site,
            machine: self.machine,
            warp: self.warp,
            state: self.state,
            code: self.code,
            rows: Rows { rows: self.rows, mask: active },
            taints: self.taints,
            tracker: self.tracker,
        }
    }

    /// Runs the operation that the lanes stand at.
    fn run_any(&mut self, op: &Op, active: Mask, traced: Mask) -> Result<Running, Stop> {
        let Running { pc, mask } = self.lanes;
        let mut step = self.step(op, active);
        let rest = match op.action {
            Action::Branch { taken, next } => return Ok(self.branch(mask, active, taken, next)),
            Action::Switch { index, ref targets, next } => {
                let targets = step.switch_targets(index, targets)?;
                active.lanes().for_each(|lane| self.warp.resume(self.position(targets[lane]), Mask::only(lane)));
                next
            }
            _ if !active.is_empty() && step.run(&op.action)? == Progress::Waiting => pc + 1,
            _ => {
                if let Some(lane) = (active & traced).first() {
                    trace::after(step.machine, step.code, op, &step.rows, lane);
                }
                return Ok(Running { pc: pc + 1, mask });
            }
        };
        self.warp.resume(self.position(rest), mask - active);
        Ok(Running { pc, mask: Mask::NONE })
    }

    #[inline(always)]
    fn run_common(&mut self) -> Result<Running, Stop> {
        let (code, mut lanes) = (self.code, self.lanes);
        while !lanes.mask.is_empty() {
            let first = lanes.pc as usize;
            let op = &code.ops[first];
            let is_clean = self.taints.is_empty();
            if !is_clean && self.taints.concern(code, op, lanes.mask) {
                break;
            }
            let mut rows = Rows { rows: self.rows, mask: lanes.mask };
            rows.mask = rows.passing(op, lanes.mask);
            let active = rows.mask;
            if let Action::Branch { taken, next } = op.action {
                self.ran[first] |= !active.is_empty();
                lanes = self.branch(lanes.mask, active, taken, next);
                continue;
            } else if !op.action.is_common() {
                break;
            }
            let straight = &code.ops[first..=first + if is_clean { op.straight as usize } else { 0 }];
            // A whole warp gets a loop of its own, with no masks in it.
            let done = if active.is_full() {
                run_straight(&mut Rows { mask: Mask::ALL, ..rows }, self.machine, code, straight)
            } else {
                run_straight(&mut rows, self.machine, code, straight)
            };
            let last = first + done.max(1) - 1;
            if !(self.ran[first] && self.ran[last] || active.is_empty()) {
                self.ran[first..=last].fill(true);
            }
            match op.action {
                _ if done > 0 => {}
                Action::Arithmetic(ref arithmetic) => Rows { rows: self.rows, mask: active }.run_reference(arithmetic),
                Action::Load(ref access) => {
                    if self.is_preempted(op, lanes) {
                        return Ok(Running { mask: Mask::NONE, ..lanes });
                    }
                    let mut rows = Rows { rows: self.rows, mask: active };
                    let load = ElementLoad::new(&rows, access, code.list(access.values)[0], op.site);
                    let loaded = load.run(self.machine, &mut rows)?;
                    load.taint(self.machine, self.taints, self.tracker, loaded);
                }
                _ => break,
            }
            lanes.pc = last as Target + 1;
        }
        Ok(lanes)
    }

    /// Whether the scheduler has taken `lanes` back, to run other threads before their access.
    #[inline(always)]
    fn is_preempted(&mut self, op: &Op, lanes: Running) -> bool {
        let group = Group { at: self.position(lanes.pc), mask: lanes.mask };
        self.machine.preempt(self.warp, group, op.ahead)
    }

    /// Where the lanes part, those that are further behind run on.
    #[inline(always)]
    fn branch(&mut self, mask: Mask, active: Mask, taken: Target, next: Target) -> Running {
        let (taken, next) = (Running { pc: taken, mask: active }, Running { pc: next, mask: mask - active });
        if next.mask.is_empty() || taken.mask.is_empty() {
            return self.enter(if next.mask.is_empty() { taken } else { next });
        }
        let (behind, ahead) = if taken.pc < next.pc { (taken, next) } else { (next, taken) };
        self.warp.resume(self.position(ahead.pc), ahead.mask);
        self.enter(behind)
    }

    /// No lanes run on if the scheduler takes them back.
    #[inline(always)]
    fn enter(&mut self, lanes: Running) -> Running {
        let group = Group { at: self.position(lanes.pc), mask: lanes.mask };
        let goes_on = self.machine.enter(self.warp, group, self.code.ops[lanes.pc as usize].ahead);
        if goes_on { lanes } else { Running { mask: Mask::NONE, ..lanes } }
    }

    #[inline(always)]
    fn position(&self, pc: Target) -> Position {
        Position { pc: self.entry.pc + pc, ..self.entry }
    }
}

/// Runs `ops` up to the first that is neither fast arithmetic nor a load of an input. Gives how many it ran.
#[inline(always)]
fn run_straight(rows: &mut Rows<'_>, machine: &Machine<'_>, code: &Code, ops: &[Op]) -> usize {
    let inputs = machine.inputs();
    let mut rest = ops;
    while let [op, later @ ..] = rest {
        let is_done = match (&op.action, op.input_load) {
            (Action::Arithmetic(arithmetic), _) => rows.run_fast(arithmetic),
            (_, Some(index)) => code.input_loads[index as usize].run(inputs, rows),
            _ => false,
        };
        if !is_done {
            break;
        }
        rest = later;
    }
    ops.len() - rest.len()
}
