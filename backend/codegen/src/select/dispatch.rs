//! Hands each instruction to the module that selects its family.

use warpsmith_ir::{Inst, InstData, Op, Signature};
use warpsmith_ptx::Needs;

use super::Selector;
use crate::atomics::Access;
use crate::builtin::{Builtin, Callee};
use crate::error::Result;

impl Selector<'_> {
    /// Selects an instruction that is no phi and no terminator.
    pub(super) fn dispatch(&mut self, inst: Inst, data: &InstData) -> Result {
        match data.op {
            Op::Binary(op) if op.is_float() => self.float_binary(inst, data, op),
            Op::Binary(op) => self.integer_binary(inst, data, op),
            Op::FNeg => self.float_sign(inst, data, data.operands[0], true),
            Op::Cast(op) => self.cast(inst, data, op),
            Op::ICmp(predicate) => self.integer_compare(inst, data, predicate),
            Op::FCmp(predicate) => self.float_compare(inst, data, predicate),
            Op::Select => self.choose(inst, data),
            Op::ExtractElement => self.extract_lane(inst, data),
            Op::InsertElement => self.insert_lane(inst, data),
            Op::Alloca { .. } => self.alloca(inst),
            Op::Load { atomic: None, .. } => self.load(inst, data),
            Op::Store { atomic: None, .. } => self.store(data),
            Op::Load { atomic: Some(atomic), .. } => self.atomic(inst, Access::Load, atomic, data.operands[0], &[]),
            Op::Store { atomic: Some(atomic), .. } => {
                self.atomic(inst, Access::Store, atomic, data.operands[1], &data.operands[..1])
            }
            Op::AtomicRmw { op, atomic, .. } => {
                self.atomic(inst, Access::Modify(op), atomic, data.operands[0], &data.operands[1..])
            }
            Op::CmpXchg { success, .. } => {
                self.atomic(inst, Access::CompareExchange, success, data.operands[0], &data.operands[1..])
            }
            Op::Fence(atomic) => self.fence(atomic),
            Op::GetElementPtr { source } => self.element_pointer(inst, data, source),
            Op::Call { signature, .. } => self.dispatch_call(inst, data, signature),
            Op::DebugRecord { .. } => Ok(()),
            _ => Err(self.not_legal(data)),
        }
    }

    fn dispatch_call(&mut self, inst: Inst, data: &InstData, signature: Signature) -> Result {
        match self.shared.callees.of(self.cx, data) {
            Some(Callee::Builtin(builtin)) => self.dispatch_builtin(inst, data, builtin),
            Some(Callee::InlineAsm) => self.inline_asm(inst, data),
            Some(Callee::Nvvm(callee)) => self.nvvm_call(inst, callee),
            Some(Callee::Unknown(callee)) => {
                Err(self.unsupported(format!("the intrinsic `{}` has no meaning on NVPTX", self.module.name(callee))))
            }
            _ => self.call(inst, data, signature),
        }
    }

    fn dispatch_builtin(&mut self, inst: Inst, data: &InstData, builtin: Builtin) -> Result {
        use Builtin::*;
        match builtin {
            Trap => _ = self.emit(&["trap"], &[]),
            DebugTrap => _ = self.emit(&["brkpt"], &[]),
            StackSave => self.stack_save(inst, data)?,
            StackRestore => self.stack_restore(data.operands[1])?,
            FpToSiSat | FpToUiSat => {
                self.float_to_integer(self.result(inst), data, data.operands[1], builtin == FpToSiSat)?
            }
            ReadCycleCounter => self.read_counter(inst, "%clock64", Needs::new(20, 20))?,
            ReadSteadyCounter => self.read_counter(inst, "%globaltimer", Needs::new(30, 31))?,
            _ if self.cx.int_bits(data.ty).is_some() => self.integer_builtin(inst, data, builtin)?,
            _ => self.float_builtin(inst, data, builtin)?,
        }
        Ok(())
    }

    fn read_counter(&mut self, inst: Inst, register: &str, needs: Needs) -> Result {
        self.require(needs, register)?;
        let operands = [self.result(inst).into(), self.out.text(register).into()];
        self.emit(&["mov.u64"], &operands);
        Ok(())
    }
}
