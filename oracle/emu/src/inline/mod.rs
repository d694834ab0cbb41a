//! Inline assembly, run for the IR interpreter.
//!
//! To the scheduler a whole snippet is one position, so each lane's place within it is kept here. A snippet whose
//! lanes must wait is put aside until they come back. The carry flag and the groups of `cp.async` outlive a snippet.

mod effects;
mod template;

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use warpsmith_launch::{Fault, FaultKind, Place};
use warpsmith_machine::{
    Direction, Effects, Group, Holder, InlineOperand, InlinePtx, InlineRun, InlineSource, Lanes, Machine, Mask,
    OpenBits, Position, Site, Snippet, Stop, Warp,
};
use warpsmith_ptx::{Body, parse_statements};

use self::template::{expand, in_template_terms, operand_name};
use crate::code::{Action, Code, Preload, Reg, Target};
use crate::decode::{self, OperandRegister};
use crate::program::Dialect;
use crate::rows::{self, Row, Rows};
use crate::run::special_register;
use crate::step::{Progress, Step, WarpState};
use crate::taint::{Junk, Origin, Tags, Taints, Tracker};
use crate::tensor::Tensor;

/// Runs the text of `call asm` for the interpreter.
pub struct InlineAssembly {
    snippets: Vec<Decoded>,
    /// By the number of the warp's first thread.
    warps: FxHashMap<u32, Memo>,
    spare_rows: Vec<Row>,
    tracker: Tracker,
}

struct Decoded {
    code: Code,
    /// For each operand that is a register or half of one.
    slots: Vec<Option<Slot>>,
}

/// Where a snippet keeps up to 64 bits of an operand.
#[derive(Clone, Copy)]
struct Slot {
    reg: Reg,
    direction: Direction,
}

/// What one warp keeps between calls.
#[derive(Default)]
struct Memo {
    carry: Mask,
    /// The lanes in which some snippet has set the carry.
    has_carry: Mask,
    state: WarpState,
    suspended: Vec<(Position, Activation)>,
}

/// The lanes that are within one call of a snippet.
struct Activation {
    rows: Vec<Row>,
    taints: Taints,
    inside: Mask,
    pcs: Lanes<Target>,
}

impl Default for InlineAssembly {
    fn default() -> Self {
        let tracker = Tracker::new(Tags::Foreign, Junk::USUAL);
        Self { snippets: Vec::new(), warps: FxHashMap::default(), spare_rows: Vec::new(), tracker }
    }
}

impl Slot {
    fn is_output(self) -> bool {
        self.direction != Direction::In
    }
}

impl Decoded {
    fn new(body: &Body, machine: &Machine<'_>, source: InlineSource<'_>) -> Self {
        let numbered = || source.operands.iter().enumerate();
        let register = |(index, operand): (usize, &InlineOperand)| match *operand {
            InlineOperand::Register { bits, direction } => {
                Some(OperandRegister { name: operand_name(index), bits, direction })
            }
            _ => None,
        };
        let symbol = |name: &str| {
            let operand = numbered().find_map(|(index, operand)| match operand {
                InlineOperand::Symbol(symbol) if operand_name(index) == name => Some(&**symbol),
                _ => None,
            });
            machine.map().symbol(operand.unwrap_or(name))
        };
        let dialect = Dialect { addressing: machine.addressing(), sm: source.sm, doubles_are_floats: false };
        let declared: Vec<_> = numbered().filter_map(register).collect();
        let (code, registers) = decode::snippet(body, &declared, dialect, &symbol);

        let mut registers = registers.into_iter();
        let mut slots: Vec<Option<Slot>> = Vec::new();
        for operand in source.operands {
            slots.push(match *operand {
                InlineOperand::Register { bits, direction } => {
                    registers.next().map(|reg| Slot { reg: reg.with_bits(bits.min(64)), direction })
                }
                InlineOperand::UpperHalf(whole) => {
                    slots.get(whole).copied().flatten().map(|low| Slot { reg: low.reg.word(2).with_bits(64), ..low })
                }
                InlineOperand::Immediate(_) | InlineOperand::Symbol(_) => None,
            });
        }
        Self { code, slots }
    }

    /// For each row, the number of the operand that starts there.
    fn operands_by_row(&self) -> Vec<Option<usize>> {
        let mut operands = vec![None; self.code.rows as usize];
        for (number, slot) in self.slots.iter().enumerate() {
            slot.iter().for_each(|slot| operands[slot.reg.row()] = Some(number));
        }
        operands
    }

    fn outputs(&self) -> impl Iterator<Item = (usize, Reg)> {
        let output = |(number, slot): (usize, &Option<Slot>)| Some((number, slot.filter(|it| it.is_output())?.reg));
        self.slots.iter().enumerate().filter_map(output)
    }
}

impl InlinePtx for InlineAssembly {
    fn reset(&mut self) {
        *self = Self::default();
    }

    fn prepare(&mut self, machine: &Machine<'_>, source: InlineSource<'_>) -> Result<(Snippet, Effects), String> {
        let body = parse_statements(&expand(source.template, source.operands)?)
            .map_err(|error| format!("inline assembly that is not whole statements of PTX ({})", error.message))?;
        let decoded = Decoded::new(&body, machine, source);
        let effects = decoded.effects(&body);
        self.snippets.push(decoded);
        Ok((Snippet(self.snippets.len() as u32 - 1), effects))
    }

    fn is_in_flight(&self, machine: &Machine<'_>, site: Site) -> bool {
        self.warps.get(&machine.ids().thread_number(0)).is_some_and(|memo| memo.state.products.is_in_flight(site))
    }

    fn fingerprint(&self, machine: &Machine<'_>, mut hasher: &mut dyn Hasher) {
        let Some(memo) = self.warps.get(&machine.ids().thread_number(0)) else { return };
        memo.carry.hash(&mut hasher);
        memo.suspended.iter().for_each(|(_, activation)| (&activation.rows, activation.pcs).hash(&mut hasher));
    }

    fn describe_products(&mut self, always: bool) {
        self.tracker.describes_products = always;
    }

    fn run(
        &mut self,
        snippet: Snippet,
        machine: &mut Machine<'_>,
        warp: &mut Warp,
        group: Group,
        site: Site,
        operands: &mut [Lanes<u64>],
    ) -> Result<InlineRun, Stop> {
        let decoded = &self.snippets[snippet.0 as usize];
        let code = &decoded.code;
        let tracker = &mut self.tracker;
        let memo = self.warps.entry(machine.ids().thread_number(0)).or_default();
        let mut activation = match memo.suspended.iter().position(|(at, _)| *at == group.at) {
            Some(index) => memo.suspended.swap_remove(index).1,
            None => Activation::new(std::mem::take(&mut self.spare_rows), code, machine, tracker.junk),
        };
        activation.admit(group.mask - activation.inside, decoded, memo, tracker, operands);

        let rows = Rows { rows: &mut activation.rows, mask: group.mask };
        let taints = &mut activation.taints;
        let mut step = Step { machine, warp, state: &mut memo.state, code, rows, taints, tracker, at: group.at, site };
        let done = advance(&mut step, &mut activation.pcs, group.mask)?;
        let ran = conclude(&mut step, decoded, done, operands)?;
        if decoded.sets_carry() {
            memo.carry = (memo.carry - done) | (step.rows.truth(Reg::CARRY) & done);
            memo.has_carry |= done;
        }
        activation.inside = (activation.inside - done) & warp.live();
        if activation.inside.is_empty() {
            memo.state.products.forget_registers();
            self.spare_rows = activation.rows
        } else {
            memo.suspended.push((group.at, activation))
        }
        Ok(ran)
    }
}

impl Activation {
    fn new(mut rows: Vec<Row>, code: &Code, machine: &Machine<'_>, junk: Junk) -> Self {
        rows::reset(&mut rows, code, junk);
        for &(reg, preload) in &code.preloads {
            if let Preload::Special(special) = preload {
                rows[reg.row()] = special_register(machine, special);
            }
        }
        Self { rows, taints: Taints::default(), inside: Mask::NONE, pcs: Lanes::splat(0) }
    }

    /// Puts `lanes` at the start of the snippet, with their inputs and their carry.
    fn admit(&mut self, lanes: Mask, decoded: &Decoded, memo: &Memo, tracker: &mut Tracker, operands: &[Lanes<u64>]) {
        self.inside |= lanes;
        self.pcs.blend(lanes, &Lanes::splat(0));
        self.taints.start(&decoded.code, lanes, tracker);
        self.taints.clear(Reg::CARRY, lanes & memo.has_carry);
        let mut rows = Rows { rows: &mut self.rows, mask: lanes };
        rows.put(Reg::CARRY, Lanes::from_fn(|lane| memo.carry.has(lane).into()));
        for (slot, values) in decoded.slots.iter().zip(operands) {
            if let Some(slot) = slot {
                rows.put_values(slot.reg, *values);
            }
        }
    }
}

/// Hands over the outputs of the lanes that are `done`. What the snippet computed from an unset register or carry, or
/// let one steer, is a mistake in its text.
fn conclude(
    step: &mut Step<'_, '_>,
    decoded: &Decoded,
    done: Mask,
    operands: &mut [Lanes<u64>],
) -> Result<InlineRun, Stop> {
    if let Some(steering) = step.tracker.steering.take() {
        refuse_unset(steering.place, &steering.origin)?;
    }
    let mut open = Vec::new();
    for (operand, reg) in decoded.outputs() {
        operands[operand].blend(done, &step.rows.values(reg));
        for lane in (step.taints.lanes(reg) & done).lanes() {
            let taint = step.taints.get(reg, lane);
            if taint.cause.is_computed() {
                refuse_unset(step.machine.place(lane, step.site), step.tracker.origin(taint.cause))?;
            }
            open.push(OpenBits { operand, lane, bits: taint.bits });
        }
    }
    let mut products = std::mem::take(&mut step.tracker.products);
    let operands = if products.is_empty() { Vec::new() } else { decoded.operands_by_row() };
    for entry in products.iter_mut().flat_map(|(_, product)| &mut product.matrices).flatten() {
        if let Holder::Register { register, lane, shift } = entry.holder {
            entry.holder =
                operands[register].map_or(Holder::Literal, |register| Holder::Register { register, lane, shift });
        }
    }
    Ok(InlineRun { done, control_tainted: std::mem::take(&mut step.tracker.steered), open, products })
}

fn refuse_unset(place: Place, origin: &Origin) -> Result<(), Stop> {
    if *origin == Origin::AbsentLane {
        return Ok(());
    }
    let message = in_template_terms(&format!("inline PTX reads {origin}"));
    Err(Fault::new(FaultKind::Undefined, place, message).into())
}

/// Runs the lanes of `running`, those furthest behind first, until each has ended or waits. Returns those that ended.
fn advance(step: &mut Step<'_, '_>, pcs: &mut Lanes<Target>, mut running: Mask) -> Result<Mask, Stop> {
    let mut done = Mask::NONE;
    while !running.is_empty() {
        let mut of_running = Lanes::splat(Target::MAX);
        of_running.blend(running, pcs);
        let pc = of_running.iter().copied().fold(Target::MAX, Target::min);
        let (op, here) = (&step.code.ops[pc as usize], running & Mask::from_fn(|lane| pcs[lane] == pc));
        let active = step.rows.passing(op, here);
        step.rows.mask = active;
        step.check_steering(op, here)?;
        if !step.state.products.is_quiet() && !active.is_empty() {
            step.check_products_in_flight(op)?;
        }
        let mut next = Lanes::splat(pc + 1);
        match op.action {
            Action::Branch { taken, next: other } => {
                next = Lanes::from_fn(|lane| if active.has(lane) { taken } else { other })
            }
            Action::Switch { index, ref targets, next: other } => {
                next = Lanes::splat(other);
                next.blend(active, &step.switch_targets(index, targets)?);
            }
            _ if active.is_empty() => {}
            Action::Return => (done, running) = (done | active, running - active),
            Action::Exit => {
                step.warp.exit(active);
                running -= active;
            }
            _ if step.run(&op.action)? == Progress::Waiting => running -= active,
            // Most snippets end with their `wgmma`, and the interpreter takes over from there.
            Action::Tensor(ref action)
                if let Tensor::Wgmma(wgmma) = &**action
                    && !matches!(step.code.ops[pc as usize + 1].action, Action::Return) =>
            {
                step.watch_registers(wgmma, op.site.index)
            }
            _ => {}
        }
        pcs.blend(here & running, &next);
        // A loop pays for its steps, and lets other threads run if it polls.
        let looping = here & running & Mask::from_fn(|lane| next[lane] <= pc);
        if !looping.is_empty() && !step.machine.enter(step.warp, Group { at: step.at, mask: looping }, pc + 1) {
            running -= looping;
        }
    }
    Ok(done)
}
