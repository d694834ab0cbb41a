//! Decodes branches, calls, and the instructions that only give hints.

use warpsmith_launch::FaultKind;
use warpsmith_ptx::Operand;
use warpsmith_ptx::isa::Mnemonic;

use super::opcode::Inst;
use super::operand::Named;
use super::ordering::{CACHE_HINTS, TILE_OF_A_HINT};
use super::scope::Binding;
use super::{Decoded, Decoder, Refusal, Surroundings};
use crate::alu::Ty;
use crate::code::{Action, Call, Packet, Reg, Target};

impl Decoder<'_> {
    fn binding(&self, operand: Operand) -> Option<Binding> {
        let Operand::Ident(ident) = operand else { return None };
        self.scopes.find(self.key(ident)).map(|(binding, _)| binding)
    }

    fn label(&self, operand: Operand) -> Decoded<Target> {
        let Some(Binding::Label(label)) = self.binding(operand) else {
            return Err(Refusal::Because("with no such label".into()));
        };
        Ok(label)
    }

    pub(super) fn branch(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let (next, operands) = (self.new_label(), inst.operands);
        let action = match *operands {
            [target] if inst.mnemonic == Mnemonic::Bra => {
                let taken = self.label(target)?;
                Action::Branch { taken, next: if self.guard.is_some() { next } else { taken } }
            }
            [index, list]
                if inst.has("idx")
                    && let Some(Binding::BranchTargets(list)) = self.binding(list) =>
            {
                let targets =
                    self.body.operands(list).iter().map(|&target| self.label(target)).collect::<Decoded<_>>()?;
                Action::Switch { index: self.source(index, Ty::U32)?, targets, next }
            }
            _ => return Err(Refusal::Form),
        };
        self.check_uniform(inst, if let Action::Switch { index, .. } = action { Some(index) } else { None });
        self.push(action);
        self.start_block(next);
        Ok(())
    }

    pub(super) fn within_function(&self) -> Decoded<()> {
        match self.surroundings {
            Surroundings::Function(..) => Ok(()),
            Surroundings::Inline(_) => Err(Refusal::Because("in inline assembly".into())),
        }
    }

    pub(super) fn leave(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        self.check_uniform(inst, None);
        let [] = inst.exactly()?;
        self.push(match inst.mnemonic {
            Mnemonic::Ret => self.within_function().map(|()| Action::Return)?,
            Mnemonic::Exit => Action::Exit,
            _ => Action::Fault(FaultKind::Trap, "trap".into()),
        });
        Ok(())
    }

    pub(super) fn call(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        self.within_function()?;
        let body = self.body;
        let (results, rest) = match inst.operands {
            [Operand::Parens(results), rest @ ..] => (body.operands(*results), rest),
            rest => (&[][..], rest),
        };
        // A prototype or a list of targets may follow. Neither says anything that the callee does not.
        let (callee, arguments) = match *rest {
            [callee, Operand::Parens(arguments)] | [callee, Operand::Parens(arguments), _] => {
                (callee, body.operands(arguments))
            }
            [callee] | [callee, _] => (callee, &[][..]),
            _ => return Err(Refusal::Form),
        };
        if !results.iter().all(|result| matches!(result, Operand::Ident(_))) {
            return Err(Refusal::Form);
        }
        let call =
            Call { callee: self.value(callee)?, arguments: self.packets(arguments)?, results: self.packets(results)? };
        let is_indirect = matches!(self.binding(callee), Some(Binding::Registers { .. }));
        self.check_uniform(inst, is_indirect.then_some(call.callee));
        self.products.clear();
        self.push(Action::Call(Box::new(call)));
        Ok(())
    }

    fn packets(&mut self, operands: &[Operand]) -> Decoded<Vec<Packet>> {
        let packet = |&operand: &Operand| match operand {
            Operand::Ident(ident) => match self.named(ident)? {
                Named::Param(packet) => Ok(packet),
                Named::Register(first, lanes) => Ok(Packet { first, size: 4 * first.words() * u32::from(lanes) }),
                _ => Err(Refusal::Form),
            },
            _ => Ok(Packet { first: self.source(operand, Ty::U64)?, size: 8 }),
        };
        operands.iter().map(packet).collect()
    }

    pub(super) fn hint(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        match inst.mnemonic {
            Mnemonic::Prefetch | Mnemonic::Prefetchu | Mnemonic::Applypriority => {
                inst.space();
                inst.ignore(&["L1", "L2", "tensormap", "L1::32B", "valid_addr", "async", "bulk", "bulk_group"]);
                inst.ignore(&TILE_OF_A_HINT);
            }
            Mnemonic::Createpolicy => {
                inst.space();
                inst.ty()?;
                inst.ignore(&["range", "fractional", "cvt", "L2"]);
            }
            Mnemonic::Nanosleep => _ = inst.ty()?,
            Mnemonic::Pmevent => inst.ignore(&["mask"]),
            _ => inst.ignore(&["launch_dependents", "wait"]),
        }
        inst.ignore(&CACHE_HINTS);
        if inst.mnemonic == Mnemonic::Createpolicy {
            let policy = self.dest(*inst.operands.first().ok_or(Refusal::Form)?, Ty::U64)?;
            self.copy(policy, Reg::ZERO, 64);
        } else {
            self.push(Action::Nothing);
        }
        Ok(())
    }

    /// Holds the lanes to `.uni`, if `inst` has it: they agree on the guard, and on the `target` that a register picks.
    fn check_uniform(&mut self, inst: &mut Inst<'_>, target: Option<Reg>) {
        if !inst.has("uni") {
            return;
        }
        if let Some(guard) = self.guard {
            self.push_implied(Action::Uniform(guard.predicate));
        }
        if let Some(target) = target {
            self.push(Action::Uniform(target));
        }
    }
}
