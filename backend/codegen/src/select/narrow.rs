//! Steers round two bugs of ptxas, in integer instructions on what a float instruction wrote.
//!
//! `st` may name a register that is wider than its type, and then stores the low bits (PTX ISA, "Operand Size Exceeding
//! Instruction-Type Size"). But where a float instruction wrote that register last, ptxas 12.9 and 13.0 convert the
//! number: `cvt.rn.f64.s32 %rd2, %r1; st.global.b8 [%rd1], %rd2` stores 77 for 77.0, whose low byte is 0. An integer
//! `cvt` between the two avoids that.
//!
//! ptxas 12.9 also drops an `and` with a constant from the 16 bits of `cvt.rn.f16.f32`, if they go on to be the low half
//! of a pair. An `or` and an `xor` do the same, and become one machine instruction too.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use warpsmith_ir::{CastOp, Inst, Op};
use warpsmith_ptx::{Ident, Operand, Reg, RegClass};

use super::{Selector, type_name, type_name_of};
use crate::leaves::width_of_class;

impl Selector<'_> {
    /// A `st` of the low `bits` bits of each of `values`.
    pub(super) fn emit_store(&mut self, opcode: &[&str], address: Operand, values: &[Operand], bits: u32) {
        let values: SmallVec<[Operand; 4]> = values.iter().map(|&value| self.stored(value, bits)).collect();
        let values = self.group(&values);
        self.emit(opcode, &[address, values]);
    }

    fn stored(&mut self, value: Operand, bits: u32) -> Operand {
        match value {
            Operand::Ident(Ident::Reg(reg)) if bits < width_of_class(reg.class) && self.may_hold_float(reg) => {
                self.compute(reg.class, &["cvt", type_name('u', bits), type_name_of('u', reg)], &[value]).into()
            }
            _ => value,
        }
    }

    /// Keeps the bits of `from` that are set in `mask`.
    pub(super) fn mask_into(&mut self, to: Reg, from: Reg, mask: i64) {
        if to.class == RegClass::B16 && self.may_hold_float(from) {
            let others = Operand::Int(!mask & 0xffff);
            let filled = self.compute(to.class, &["or.b16"], &[from.into(), others]);
            self.emit(&["xor.b16"], &[to.into(), filled.into(), others]);
        } else {
            self.emit(&["and", type_name_of('b', to)], &[to.into(), from.into(), Operand::Int(mask)]);
        }
    }

    fn may_hold_float(&mut self, reg: Reg) -> bool {
        let known = self.float_registers.take().unwrap_or_else(|| self.find_float_registers());
        self.float_registers.insert(known).contains(&reg)
    }

    fn find_float_registers(&mut self) -> FxHashSet<Reg> {
        let mut found = FxHashSet::default();
        for inst in self.body.all_insts() {
            if self.may_write_float(inst) {
                found.extend(self.results(inst));
            }
        }
        found
    }

    /// Whether a float instruction may write a register of `inst`.
    fn may_write_float(&self, inst: Inst) -> bool {
        let data = &self.body[inst];
        let is_float = self.cx.float_kind(self.cx.scalar_type(data.ty)).is_some();
        match data.op {
            // The values that meet in a phi share a register, whatever their types.
            _ if self.insts[inst].web.is_some() => true,
            Op::Load { .. } | Op::Cast(CastOp::BitCast) => false,
            // Inline PTX and NVVM's intrinsics keep floats in integers.
            Op::Call { .. } => is_float || self.shared.callees.builtin(self.cx, data).is_none(),
            _ => is_float,
        }
    }
}
