//! sm_10 to sm_13, the Tesla generation. It has no generic addresses and no call stack, so device functions take their
//! arguments in registers. It also lacks some instructions that all later targets have.

use warpsmith_ir::{Module, Place};
use warpsmith_ptx::{Operand, Reg, RegClass, Space, Statement, Text, Variable};

use super::recursion::recursive_calls;
use super::{Selector, type_name_of};
use crate::Target;
use crate::abi::Slot;
use crate::error::{Error, Result};
use crate::leaves::class_of_width;

/// Puts a parameter or result of a device function where this target passes it.
pub(crate) fn place_param(target: &Target, param: &mut Variable, place: Place) -> Result {
    if !target.is_tesla() {
        return Ok(());
    }
    param.space = Space::Reg;
    if param.dimensions.is_empty() {
        return Ok(());
    }
    let reason = "so a device function takes and returns only pointers, `float`, `double` and integers to 64 bits";
    Err(Error::unsupported(place, format!("{} has no call stack, {reason}", target.cpu)))
}

/// With no stack, a function has one set of registers and one frame, so no chain of calls may come back to it.
pub(crate) fn refuse_recursion(module: &Module) -> Result {
    let Some(&(callee, place)) = recursive_calls(module, |_| true).first() else { return Ok(()) };
    let name = module.name(callee);
    Err(Error::unsupported(
        place,
        format!("sm_1x has no call stack, so `{name}` cannot be called again before it returns"),
    ))
}

impl Selector<'_> {
    /// Refuses those of the statements from `start` on that the target lacks.
    pub(super) fn check_for_tesla(&mut self, start: usize) -> Result {
        for statement in &self.out.statements[start..] {
            let Statement::Instruction(instruction) = statement else { continue };
            let opcode = self.out.opcode(instruction);
            let needs = self.out.needs(statement, self.target.cpu);
            self.target.require(&mut self.version, needs, self.place, format_args!("`{opcode}`"))?;
        }
        Ok(())
    }

    pub(super) fn read_register_param(&mut self, name: Text, slot: &Slot, to: Reg) {
        let class = class_of_width(slot.size as u32 * 8);
        let whole = self.fresh(class);
        self.emit(&["mov", type_name_of('b', whole)], &[whole.into(), name.into()]);
        if to.class == RegClass::Pred {
            let bit = self.compute(class, &["and.b32"], &[whole.into(), Operand::Int(1)]);
            self.emit(&["setp.ne.b32"], &[to.into(), bit.into(), Operand::Int(0)]);
        } else {
            self.resize_into(to, whole);
        }
    }
}
