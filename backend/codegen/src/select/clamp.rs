//! Steers round a bug of ptxas 12.9 and 13.5.
//!
//! `selp` copies bits. But ptxas takes a choice between a float and the constant that it was compared with for a minimum
//! or a maximum, and where a NaN is chosen that gives other bits. It does not if the test for a NaN stands apart.

use warpsmith_ir::{Flags, FloatPredicate, InstData, Op, Type, Value};
use warpsmith_ptx::{Reg, RegClass};

use super::Selector;
use super::values::Source;

impl Selector<'_> {
    /// For a `select` that clamps a float and lets a NaN through: a predicate, and whether the condition is its opposite.
    pub(super) fn clamp_condition(&mut self, select: &InstData) -> Option<(Reg, bool)> {
        use FloatPredicate::*;
        let compare = self.body.definition(select.operands[0]).filter(|_| select.ty == Type::FLOAT)?;
        // The relation that holds where a NaN is on the same side.
        let (relation, is_opposite) = match compare.op {
            Op::FCmp(Ugt) => ("gt", false),
            Op::FCmp(Uge) => ("ge", false),
            Op::FCmp(Ult) => ("lt", false),
            Op::FCmp(Ule) => ("le", false),
            Op::FCmp(Ole) => ("gt", true),
            Op::FCmp(Olt) => ("ge", true),
            Op::FCmp(Oge) => ("lt", true),
            Op::FCmp(Ogt) => ("le", true),
            _ => return None,
        };
        let compared: [Value; 2] = [compare.operands[0], compare.operands[1]];
        let number = select.operands[1 + usize::from(is_opposite)];
        let limit = select.operands[2 - usize::from(is_opposite)];
        let is_clamp = compared == [number, limit] || compared == [limit, number];
        if !is_clamp || compare.flags.contains(Flags::NNAN) {
            return None;
        }
        // Only the number is tested for a NaN below.
        if !matches!(self.source(limit), Source::Bits(bits) if !f32::from_bits(bits as u32).is_nan()) {
            return None;
        }
        let flush = self.flush(compare, Type::FLOAT);
        let [left, right, number] = [compared[0], compared[1], number].map(|value| self.operand(value));
        let is_nan = self.compute(RegClass::Pred, &["setp.nan.f32"], &[number, number]);
        let opcode = ["setp", relation, "or", flush, "f32"];
        Some((self.compute(RegClass::Pred, &opcode, &[left, right, is_nan.into()]), is_opposite))
    }
}
