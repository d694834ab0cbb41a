//! The loop that runs one group of lanes within one function, and its branches.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Group, Lanes, Machine, Mask, Position, RaceId, Site, Stop, Warp, vectorised};

use super::calls::Callees;
use super::control::ControlTaint;
use super::extents::Extents;
use super::vector::Vectors;
use super::{Registers, Run};
use crate::audit::ThreadAudit;
use crate::bank::{Bank, Register};
use crate::code::{Function, Item, Op, Reg, Switch};
use crate::evaluate::{Trouble, Words};
use crate::taint::{Cause, Taint, Val};

pub(super) struct Turn<'t, 'r, 'm> {
    pub run: &'t mut Run<'r>,
    pub machine: &'t mut Machine<'m>,
    pub warp: &'t mut Warp,
    pub frame: &'t mut Bank,
    pub control: &'t mut ControlTaint,
    pub audits: &'t mut Vec<ThreadAudit>,
    pub function: &'t Function,
    pub clock: &'t mut u64,
    pub depth: u32,
    /// Of the running operation, in its function.
    pub index: usize,
    pub mask: Mask,
    /// All ones in the lanes of `mask`.
    pub active: Lanes<u64>,
    pub extents: Extents,
    /// The last operation of this turn that touched memory.
    last_access: Option<usize>,
}

/// Why the loop has stopped. For a call or a return, it stands at that operation.
pub(super) enum Leave {
    /// The warp has the lanes back.
    Yield,
    Call(Callees),
    Return,
}

/// One lane's view of a frame and its constants.
pub(super) struct Lane<'a> {
    pub frame: &'a mut Bank,
    pub constants: &'a Bank,
    pub lane: usize,
}

impl Words for Lane<'_> {
    #[inline]
    fn get(&self, reg: Reg) -> Val {
        if reg.is_constant() { self.constants } else { &*self.frame }.get(reg.index(), self.lane)
    }

    #[inline]
    fn set(&mut self, reg: Reg, val: Val) {
        self.frame.set(reg.index(), self.lane, val);
    }
}

impl<'t, 'r, 'm> Turn<'t, 'r, 'm> {
    pub(super) fn new(
        run: &'t mut Run<'r>,
        machine: &'t mut Machine<'m>,
        warp: &'t mut Warp,
        registers: &'t mut Registers,
        function: &'t Function,
        Group { at, mask }: Group,
    ) -> Self {
        let Registers { frames, control, audits, clock } = registers;
        let frame = &mut frames[at.frame as usize];
        let index = (at.pc - function.start) as usize;
        let active = Lanes::splat(0);
        Self {
            run,
            machine,
            warp,
            frame,
            control,
            audits,
            clock,
            function,
            depth: at.frame,
            index,
            mask,
            active,
            extents: Extents::NONE,
            last_access: None,
        }
    }

    pub(super) fn run(&mut self) -> Result<Leave, Stop> {
        vectorised(
            self.machine.simd(),
            #[inline(always)]
            || self.run_loop(),
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run_loop(&mut self) -> Result<Leave, Stop> {
        let function = self.function;
        self.set_mask(self.mask);
        loop {
            let constants = &function.constants.registers;
            let mut vectors =
                Vectors { frame: &mut self.frame.registers, constants, mask: self.mask, active: &self.active };
            let (done, again) = vectors.run_straight(&function.forms[self.index..], self.machine, &self.extents);
            self.index += done;
            let op = &function.ops[self.index];
            match op {
                Op::Enter { steps } => {
                    let group = self.group();
                    if !self.machine.enter(self.warp, group, *steps) {
                        return Ok(Leave::Yield);
                    } else if self.control.has_open_branches() {
                        self.join_open_branches(Some(self.index as u32));
                    }
                }
                Op::Pure(op) => self.pure(op, again)?,
                Op::Addressed(op) => self.addressed(op, again),
                Op::Load(_) | Op::Store(_) | Op::Memory(_) if self.is_preempted() => return Ok(Leave::Yield),
                Op::Load(transfer) => self.load(transfer)?,
                Op::Store(transfer) => self.store(transfer)?,
                Op::Jump(edge) => {
                    self.index = self.take_edge(*edge);
                    continue;
                }
                Op::Branch { block, condition, edges } => {
                    if !self.tainted(*condition).is_empty() {
                        self.branch_on_taint(*block, *condition, 1)?;
                    }
                    self.branch(*condition, *edges);
                    continue;
                }
                _ => {
                    if let Some(leave) = self.rare(op)? {
                        return Ok(leave);
                    }
                }
            }
            self.index += 1;
        }
    }

    /// Other threads may run between two instructions, but not between the operations of one.
    #[inline(always)]
    fn is_preempted(&mut self) -> bool {
        let sites = &self.function.sites;
        let last = self.last_access.replace(self.index);
        let group = self.group();
        last.is_none_or(|last| sites[last] != sites[self.index]) && self.machine.preempt(self.warp, group, 0)
    }

    #[inline(never)]
    fn rare(&mut self, op: &Op) -> Result<Option<Leave>, Stop> {
        let mut goes_on = true;
        match op {
            Op::Memory(op) => self.memory(op)?,
            Op::Special { dst, which } => self.special(*dst, *which),
            Op::Collective(collective) => goes_on = self.collective(collective)?,
            Op::Permute { dst, src, lane } => self.permute(*dst, *src, *lane),
            Op::Barrier(barrier) => goes_on = self.barrier(barrier)?,
            Op::WarpProduct(product) => self.multiply_in_warp(product)?,
            Op::Async(op) => goes_on = self.audited(|turn| turn.asynchronous(op))?,
            Op::TensorCore(op) => goes_on = self.tensor_core(op)?,
            Op::Assembly(snippet) => goes_on = self.assembly(snippet)?,
            Op::Landed { product, is_latest } => self.check_landed(*product, *is_latest)?,
            Op::Texture(op) => self.texture(op)?,
            Op::Switch(switch) => return self.switch(switch).map(|()| Some(Leave::Yield)),
            Op::Guard { condition, skip } => goes_on = self.guard(*condition, *skip)?,
            Op::Call(call) => return Ok(Some(Leave::Call(self.callees(call)?))),
            Op::Return(_) => {
                self.join_open_branches(None);
                return Ok(Some(Leave::Return));
            }
            Op::Exit => {
                self.warp.exit(self.mask);
                goes_on = false;
            }
            Op::Require { condition, what } => self.require(*condition, what)?,
            Op::Defined { word, what } => self.require_defined(*word, what)?,
            Op::Check(check) => self.check(check)?,
            Op::Undefined(what) => return Err(self.fault(FaultKind::Undefined, self.mask, *what)),
            Op::Trap => return Err(self.fault(FaultKind::Trap, self.mask, "trap")),
            Op::NotModelled(what) => return Err(Stop::not_modelled(&**what, self.site())),
            Op::Visit(block) => self.visit(*block),
            Op::Observe(observation) => self.observe(observation),
            _ => unreachable!("the loop has the other operations"),
        }
        Ok((!goes_on).then_some(Leave::Yield))
    }

    #[inline(always)]
    pub(super) fn position(&self, index: usize) -> Position {
        Position { frame: self.depth, pc: self.function.start + index as u32 }
    }

    #[inline(always)]
    pub(super) fn group(&self) -> Group {
        Group { at: self.position(self.index), mask: self.mask }
    }

    #[inline(always)]
    pub(super) fn set_mask(&mut self, mask: Mask) {
        self.mask = mask;
        self.active = Lanes::from_fn(|lane| (u64::from(mask.0) >> lane & 1).wrapping_neg());
    }

    /// Runs `action`, which writes no whole register, with only `lanes` running.
    pub(super) fn within(
        &mut self,
        lanes: Mask,
        action: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let all = std::mem::replace(&mut self.mask, lanes);
        action(self)?;
        self.mask = all;
        Ok(())
    }

    pub(super) fn site(&self) -> Site {
        self.function.sites[self.index]
    }

    #[inline(always)]
    fn bank(&self, reg: Reg) -> &Bank {
        if reg.is_constant() { &self.function.constants } else { self.frame }
    }

    #[inline(always)]
    pub(super) fn register(&self, reg: Reg) -> &Register {
        &self.bank(reg).registers[reg.index()]
    }

    #[inline(always)]
    pub(super) fn row(&self, reg: Reg) -> &Lanes<u64> {
        self.register(reg).bits()
    }

    /// The running lanes in which `reg` has a taint.
    #[inline(always)]
    pub(super) fn tainted(&self, reg: Reg) -> Mask {
        self.register(reg).tainted & self.mask
    }

    /// The running lanes in which the one bit of `reg` is set.
    #[inline(always)]
    pub(super) fn truth(&self, reg: Reg) -> Mask {
        if let Some(bits) = self.register(reg).uniform() {
            return if bits & 1 == 1 { self.mask } else { Mask::NONE };
        }
        let row = self.row(reg);
        Mask::from_fn(|lane| row[lane] & 1 == 1) & self.mask
    }

    pub(super) fn get(&self, reg: Reg, lane: usize) -> Val {
        self.bank(reg).get(reg.index(), lane)
    }

    /// The running lanes in which `reg` has a taint that passes `test`.
    #[inline]
    pub(super) fn tainted_so(&self, reg: Reg, test: impl Fn(&Taint) -> bool) -> Mask {
        let passing = self.tainted(reg).lanes().filter(|&lane| test(self.bank(reg).taint(reg.index(), lane)));
        passing.fold(Mask::NONE, |all, lane| all | Mask::only(lane))
    }

    pub(super) fn set(&mut self, reg: Reg, lane: usize, val: Val) {
        self.frame.set(reg.index(), lane, val);
    }

    /// Gives the running lanes of `dst` exact values.
    #[inline(always)]
    pub(super) fn write(&mut self, dst: Reg, values: &Lanes<u64>) {
        self.vectors().write(dst, values);
    }

    #[inline(always)]
    pub(super) fn vectors(&mut self) -> Vectors<'_> {
        let constants = &self.function.constants.registers;
        Vectors { frame: &mut self.frame.registers, constants, mask: self.mask, active: &self.active }
    }

    /// Of a lane that is sure to be here, if there is one.
    #[cold]
    pub(super) fn fault(&self, kind: FaultKind, lanes: Mask, message: impl Into<String>) -> Stop {
        let sure = lanes - self.control.tainted;
        self.machine.fault(kind, if sure.is_empty() { lanes } else { sure }, self.site(), message)
    }

    #[cold]
    pub(super) fn trouble(&self, trouble: Trouble, lane: usize) -> Stop {
        match trouble {
            Trouble::Undefined(what) => self.fault(FaultKind::Undefined, Mask::only(lane), what),
            Trouble::Race(race) => RaceId(race).into(),
        }
    }

    /// LangRef, `noundef`. What was loaded in a race counts only once it has an effect.
    fn require_defined(&self, word: Item, what: &str) -> Result<(), Stop> {
        for lane in self.tainted(word.reg).lanes() {
            let val = self.get(word.reg, lane);
            let unknown = val.unknown(word.width);
            if unknown.undef != 0 && unknown.cause == Cause::Undef {
                let which = if val.taint.is_poison() { "poison" } else { "undef" };
                return Err(self.fault(FaultKind::Undefined, Mask::only(lane), format!("{what} is {which}")));
            }
        }
        Ok(())
    }

    /// The running lanes in which `reg` might hold other bits. Poison, undef or a race there is a fault of `usage`.
    pub(super) fn unfixed(&self, reg: Reg, width: u32, usage: &str) -> Result<Mask, Stop> {
        let mut unfixed = Mask::NONE;
        for lane in self.tainted(reg).lanes() {
            let val = self.get(reg, lane);
            let unknown = val.unknown(width);
            if let Cause::Race(race) = unknown.cause {
                return Err(RaceId(race).into());
            } else if unknown.undef != 0 {
                let what = if val.taint.is_poison() { "poison" } else { "undef" };
                return Err(self.fault(FaultKind::Undefined, Mask::only(lane), format!("{usage} {what}")));
            }
            if unknown.mask != 0 {
                unfixed.set(lane, true);
                self.run.state.open_paths.update(|cause| cause.max(Some(unknown.cause.through_control())));
            }
        }
        Ok(unfixed)
    }

    /// For an operand that steers what the thread does: where it is not fixed, the thread gets a control taint.
    pub(super) fn rely_on(&mut self, reg: Reg, width: u32, usage: &str) -> Result<(), Stop> {
        let unfixed = self.unfixed(reg, width, usage)?;
        self.taint_control(unfixed);
        Ok(())
    }

    fn require(&mut self, condition: Reg, what: &str) -> Result<(), Stop> {
        let unfixed = self.unfixed(condition, 1, "a condition that must hold is")?;
        match (self.mask - unfixed - self.truth(condition)).first() {
            Some(lane) => Err(self.fault(FaultKind::Undefined, Mask::only(lane), what)),
            None => Ok(()),
        }
    }

    /// Makes the edge's copies for the running lanes, and gives its target.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take_edge(&mut self, edge: u32) -> usize {
        let edge = &self.function.edges[edge as usize];
        for &(dst, src) in &edge.copies {
            self.copy(dst, src);
        }
        edge.target as usize
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn branch(&mut self, condition: Reg, [if_true, if_false]: [u32; 2]) {
        let taken = self.truth(condition);
        let all = self.mask;
        let edge = if taken.is_empty() { if_false } else { if_true };
        if !taken.is_empty() && taken != all {
            self.hand_over(if_false, all - taken);
            self.set_mask(taken);
        }
        self.index = self.take_edge(edge);
    }

    /// Sends the lanes of `mask` along `edge`, and gives them back to the warp.
    #[inline(never)]
    fn hand_over(&mut self, edge: u32, mask: Mask) {
        self.set_mask(mask);
        let target = self.take_edge(edge);
        self.warp.resume(self.position(target), mask);
    }

    fn switch(&mut self, switch: &Switch) -> Result<(), Stop> {
        self.branch_on_taint(switch.block, switch.value.reg, switch.value.width)?;
        for (value, mask) in by_value(*self.row(switch.value.reg), self.mask) {
            let case = switch.cases.binary_search_by_key(&value, |&(key, _)| key);
            self.hand_over(case.map_or(switch.default, |case| switch.cases[case].1), mask);
        }
        Ok(())
    }

    /// Whether any lane goes on.
    fn guard(&mut self, condition: Reg, skip: u32) -> Result<bool, Stop> {
        self.rely_on(condition, 1, "a mask that is")?;
        let taken = self.truth(condition);
        self.warp.resume(self.position(skip as usize), self.mask - taken);
        self.set_mask(taken);
        Ok(!taken.is_empty())
    }
}

/// Each value that some of `lanes` hold, with those lanes.
pub(super) fn by_value(values: Lanes<u64>, mut lanes: Mask) -> impl Iterator<Item = (u64, Mask)> {
    std::iter::from_fn(move || {
        let value = values[lanes.first()?];
        let same = Mask::from_fn(|lane| values[lane] == value) & lanes;
        lanes -= same;
        Some((value, same))
    })
}
