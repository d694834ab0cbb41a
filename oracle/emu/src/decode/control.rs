//! Decodes branches, calls, and the instructions that only give hints.

use warpsmith_launch::FaultKind;
use warpsmith_ptx::Operand;

use super::opcode::Inst;
use super::operand::Named;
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
        inst.has("uni");
        let (next, operands) = (self.new_label(), inst.operands);
        let action = match *operands {
            [target] if inst.name == "bra" => {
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
        inst.has("uni");
        let [] = inst.exactly()?;
        self.push(match inst.name {
            "ret" => self.within_function().map(|()| Action::Return)?,
            "exit" => Action::Exit,
            _ => Action::Fault(FaultKind::Trap, "trap".into()),
        });
        Ok(())
    }

    pub(super) fn call(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        self.within_function()?;
        inst.has("uni");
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
        inst.ignore(|_| true);
        if inst.name == "createpolicy" {
            let policy = self.dest(*inst.operands.first().ok_or(Refusal::Form)?, Ty::U64)?;
            self.code.approximate = true;
            self.copy(policy, Reg::ZERO, 64);
        } else {
            self.push(Action::Nothing);
        }
        Ok(())
    }

    pub(super) fn fence(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        inst.ignore(|_| true);
        self.push(Action::Fence);
        Ok(())
    }
}
