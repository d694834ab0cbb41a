//! Calls and returns. Each lane keeps the `pc` of its call in its new frame, so lanes that came from different calls
//! can run a function together and part again at its end.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use warpsmith_ir::{Global, Module, Signature};
use warpsmith_launch::FaultKind;
use warpsmith_machine::{Group, Machine, Mask, Position, Stop, Warp};

use super::turn::{Turn, by_value};
use super::{Registers, Run, make_frame};
use crate::bank::Bank;
use crate::code::{Call, Callee, Function, Item, Op, Reg};

/// Functions, each with the lanes that call it.
pub(super) type Callees = SmallVec<[(Rc<Function>, Mask); 1]>;

impl Turn<'_, '_, '_> {
    pub(super) fn callees(&mut self, call: &Call) -> Result<Callees, Stop> {
        let pointer = match call.callee {
            Callee::Direct(global) => return Ok([(self.callee(call, global)?, self.mask)].into()),
            Callee::Indirect(pointer) => pointer,
        };
        self.rely_on(pointer.reg, pointer.width, "call of")?;
        let module = self.run.scope.module;
        let mut callees = SmallVec::new();
        for (address, mask) in by_value(*self.row(pointer.reg), self.mask) {
            let global = self.machine.addressing().function_at(address).map(|index| Global::new(index as usize));
            let Some(global) =
                global.filter(|&it| module.globals.get(it).is_some_and(|data| data.signature().is_some()))
            else {
                return Err(self.fault(
                    FaultKind::Undefined,
                    mask,
                    format!("call of {address:#x}, where there is no function"),
                ));
            };
            callees.push((self.callee(call, global)?, mask));
        }
        Ok(callees)
    }

    fn callee(&mut self, call: &Call, global: Global) -> Result<Rc<Function>, Stop> {
        let name = self.run.scope.module.name(global);
        let site = self.site();
        let Some(callee) = self.run.function(self.machine, global) else {
            return Err(Stop::not_modelled(format!("the undefined function `{name}`"), site));
        };
        if let Some(key) = call.assumed.and_then(|assumed| one_sided_attribute(self.run.scope.module, assumed, global))
        {
            return Err(Stop::not_modelled(format!("a call of `{name}` that differs from it in `{key}`"), site));
        }
        let same = |items: &[Item], widths: &[u8]| items.iter().map(|item| item.width as u8).eq(widths.iter().copied());
        let parameters = &callee.widths[Reg::FIRST_PARAMETER.index()..][..callee.parameters];
        if same(&call.args, parameters) && (call.results.is_empty() || same(&call.results, &callee.results)) {
            Ok(callee)
        } else {
            Err(Stop::not_modelled(format!("a call of `{name}` with other types than it has"), site))
        }
    }
}

/// An attribute that says how a value is passed and that only one side has, which LLVM leaves undefined.
fn one_sided_attribute(module: &Module, assumed: Signature, callee: Global) -> Option<&'static str> {
    let cx = &module.cx;
    let count = module.bodies[callee].as_ref()?.params.len();
    let assumed = cx.signature(assumed);
    let actual = cx.signature(module.globals[callee].signature()?);
    let params = (0..count).map(|at| (assumed.param(at), actual.param(at)));
    params.chain([(assumed.result, actual.result)]).filter(|(one, other)| one != other).find_map(|(one, other)| {
        ["byval", "signext", "zeroext"]
            .into_iter()
            .find(|key| cx.has_attribute(one, key) != cx.has_attribute(other, key))
    })
}

/// Copies `src` of the frame `from`, or of `function`'s constants, to `dst` of the frame `to`.
fn transfer(to: &mut Bank, dst: usize, (from, function): (&Bank, &Function), src: Reg, mask: Mask) {
    let from = if src.is_constant() { &function.constants } else { from };
    to.registers[dst].bits_mut().blend(mask, from.registers[src.index()].bits());
    to.registers[dst].tainted -= mask;
    for lane in (from.registers[src.index()].tainted & mask).lanes() {
        to.set(dst, lane, from.get(src.index(), lane));
    }
}

/// `group` stands at `call` in `caller`.
pub(super) fn enter(
    machine: &mut Machine<'_>,
    warp: &mut Warp,
    frames: &mut Vec<Bank>,
    (caller, call): (&Function, &Call),
    callee: &Function,
    Group { at, mask }: Group,
) -> Result<(), Stop> {
    let depth = at.frame + 1;
    machine.check_call_depth(depth, mask, caller.sites[(at.pc - caller.start) as usize])?;
    make_frame(machine, frames, depth as usize, callee, mask)?;
    let [.., from, to] = &mut frames[..=depth as usize] else { return Ok(()) };
    for lane in mask.lanes() {
        to.registers[Reg::CALL.index()].bits_mut()[lane] = at.pc.into();
        if callee.uses_stack {
            to.registers[Reg::STACK.index()].bits_mut()[lane] = machine.map().stack_mark(lane).into();
        }
    }
    let sources = std::iter::once(call.variadic).chain(call.args.iter().map(|arg| arg.reg));
    (Reg::VARIADIC.index()..).zip(sources).for_each(|(dst, src)| transfer(to, dst, (from, caller), src, mask));
    machine.note_call(mask, at.pc);
    warp.resume(Position { frame: depth, pc: callee.start }, mask);
    Ok(())
}

/// `group` returns `values` from `callee`.
pub(super) fn leave(
    run: &Run<'_>,
    machine: &mut Machine<'_>,
    warp: &mut Warp,
    registers: &mut Registers,
    (callee, values): (&Function, &[Item]),
    Group { at, mask: all }: Group,
) {
    let unfinished = std::mem::take(&mut registers.control.unfinished);
    let [.., to, from] = &mut registers.frames[..=at.frame as usize] else { return warp.exit(all) };
    if callee.uses_stack {
        all.lanes()
            .for_each(|lane| machine.stacks().pop_slots(lane, from.registers[Reg::STACK.index()].bits()[lane] as u32));
    }

    for (pc, mask) in by_value(*from.registers[Reg::CALL.index()].bits(), all) {
        let caller = run.function_at(pc as u32);
        if let Op::Call(call) = &caller.ops[pc as usize - caller.start as usize] {
            for (result, value) in call.results.iter().zip(values) {
                transfer(to, result.reg.index(), (from, callee), value.reg, mask);
                for &(lanes, cause) in &unfinished {
                    super::control::open_register(to, result.reg.index(), result.width, mask & lanes, cause);
                }
            }
        }
        machine.note_return(mask, pc as u32);
        warp.resume(Position { frame: at.frame - 1, pc: pc as u32 + 1 }, mask);
    }
}
