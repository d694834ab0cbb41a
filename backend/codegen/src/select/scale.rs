//! The one address in global memory that follows a function's last barrier, as the store after a shared tile does.
//!
//! ptxas keeps the factor of `mul.wide` in a register from the first address to the last. For this one, a shift costs an
//! instruction more, and frees that register while the tile is read.

use warpsmith_ir::address_space::GLOBAL;
use warpsmith_ir::{BinaryOp, Inst, InstData, Op, Type};
use warpsmith_ptx::{Operand, RegClass};

use super::{Selector, type_name};
use crate::builtin::Callee;

/// What has been seen since the latest barrier.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum SinceBarrier {
    #[default]
    NoBarrier,
    NoAddress,
    One(Inst),
    Several,
}

impl Selector<'_> {
    /// Takes each instruction in the order of the text.
    pub(super) fn note_for_scaling(&mut self, inst: Inst, data: &InstData) {
        use SinceBarrier::*;
        match (data.op, self.since_barrier) {
            (Op::Call { .. }, _) if data.ty == Type::VOID => {
                let callees = &self.shared.callees;
                let Some(Callee::Nvvm(callee)) = callees.of(self.cx, data) else { return };
                if callees.nvvm(callee).is_some_and(|intrinsic| intrinsic.convergent) {
                    self.since_barrier = NoAddress;
                }
            }
            (Op::GetElementPtr { .. }, seen @ (NoAddress | One(_)))
                if data.operands.last().is_some_and(|index| index.as_inst().is_some())
                    && self.cx.pointer_space(data.ty) == Some(GLOBAL) =>
            {
                self.since_barrier = if seen == NoAddress { One(inst) } else { Several };
            }
            _ => {}
        }
    }

    /// Selects the address `inst`, if it is the one and its index was widened in an earlier block.
    pub(super) fn scale_by_shift(&mut self, inst: Inst, data: &InstData) -> bool {
        let is_the_one = |bytes: &&InstData| {
            self.since_barrier == SinceBarrier::One(inst)
                && bytes.op == Op::Binary(BinaryOp::Shl)
                && bytes.operands[0].as_inst().is_some_and(|index| self.insts[index].rank < self.insts[inst].rank)
        };
        let bytes = self.body.definition(data.operands[1]).filter(is_the_one);
        let Some((letter, word, Err(size))) = bytes.and_then(|bytes| self.wide_factors(bytes)) else { return false };
        let [base, word] = [data.operands[0], word].map(|value| self.operand(value));
        let index = self.compute(RegClass::B64, &["cvt", type_name(letter, 64), type_name(letter, 32)], &[word]);
        let amount = Operand::Int(size.trailing_zeros().into());
        let bytes = self.compute(RegClass::B64, &["shl.b64"], &[index.into(), amount]);
        let to = self.result(inst);
        self.emit(&["add.s64"], &[to.into(), base, bytes.into()]);
        true
    }
}
