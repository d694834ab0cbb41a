//! Sums and products, as a step from one that is known. The neighbours of a stencil then cost one addition each: with
//! `i = (z * ny + y) * nx + x` at hand, `(z * ny + y + 1) * nx + x` becomes `i + nx`. In 32 bits only sums gain, since a
//! product and a sum together are one instruction.

use warpsmith_ir::{BinaryOp, Flags, Op, Value};

use super::Simplifier;

impl Simplifier<'_, '_, '_> {
    /// `(a + b) + c` as `(a + c) + b`, and `(a + b) * c` as `a * c + b * c`, where the first term is computed already.
    pub(super) fn step_from_known(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let is_variable = |value: Value| value.as_const().is_none();
        let mut sums = [(left, right), (right, left)].into_iter().filter(|&(_, other)| is_variable(other));
        let (known, rest, other) = sums.find_map(|(sum, other)| {
            let data =
                self.function.body.definition(sum).filter(|data| matches!(data.op, Op::Binary(BinaryOp::Add)))?;
            let (first, second) = (data.operands[0], data.operands[1]);
            let mut terms = [(first, second), (second, first)].into_iter().filter(|&(term, _)| is_variable(term));
            terms.find_map(|(term, rest)| {
                let known = self.existing(Op::Binary(op), data.ty, &[term.min(other), term.max(other)])?;
                (known != sum).then_some((known, rest, other))
            })
        })?;
        // The known term may wrap where the whole does not.
        self.function.body[known.as_inst()?].flags -= Flags::NSW | Flags::NUW;
        let step = if op == BinaryOp::Mul { self.binary(op, rest, other) } else { rest };
        Some(self.binary(BinaryOp::Add, known, step))
    }
}
