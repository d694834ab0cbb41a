//! The pointer that an `inttoptr` is based on: LangRef makes that every pointer that contributes to the integer.
//!
//! Integers carry no provenance while they run. But where the code shows that just one pointer contributes, the result is
//! that pointer with an offset, and so cannot be used on another object.

use rustc_hash::FxHashSet;
use warpsmith_ir::{BinaryOp, CastOp, ConstKind, Flags, Global, Op, Value};

use super::{Decoder, Lowered};
use crate::code::Item;
use crate::scalar::int::IntOp;

/// So many instructions are looked at for one cast.
const MOST_VALUES: usize = 64;

impl Decoder<'_> {
    /// `pointer` is what `inttoptr` makes of `integer`. Gives the same address, with its provenance where that is known.
    pub(super) fn with_origin(&mut self, integer: Value, pointer: Item) -> Lowered<Item> {
        let Some(origin) = self.origin(integer) else { return Ok(pointer) };
        let [base] = self.operand(origin)?.items[..] else { return Ok(pointer) };
        let [address] = self.operand(integer)?.items[..] else { return Ok(pointer) };
        if (base.kind, base.width) != (pointer.kind, pointer.width) || address.width != pointer.width {
            return Ok(pointer);
        }
        let start = self.emit.as_integer(base);
        let distance = self.emit.int(IntOp::Sub, &[address, start]);
        Ok(self.emit.offset(base, distance, 1, Flags::empty()))
    }

    /// The one pointer that `integer` is computed from, by sums and masks with plain numbers.
    fn origin(&self, mut integer: Value) -> Option<Value> {
        for _ in 0..MOST_VALUES {
            integer = match self.operation(integer)? {
                (Op::Cast(CastOp::PtrToInt), operands) => return operands.first().copied(),
                (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or)), operands) => {
                    match operands[..] {
                        [left, right] if self.is_number(right) => left,
                        [left, right] if op != BinaryOp::Sub && self.is_number(left) => right,
                        _ => return None,
                    }
                }
                _ => return None,
            };
        }
        None
    }

    /// Whether no pointer can contribute to `value`. One can to whatever is loaded, and to any parameter but a kernel's
    /// that is too narrow for an address.
    fn is_number(&self, value: Value) -> bool {
        let cx = self.emit.cx;
        let mut seen = FxHashSet::default();
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            let is_number = match value {
                _ if seen.len() > MOST_VALUES => false,
                Value::Const(_) => matches!(cx.const_kind(value), Some(ConstKind::Int(_))),
                Value::Param(_) => self.is_narrow_kernel_parameter(value),
                Value::Inst(inst) => match self.body[inst].op {
                    Op::Binary(_) | Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) | Op::Phi => {
                        pending.extend(self.body[inst].operands.iter().copied());
                        true
                    }
                    _ => self
                        .declared_callee(&self.body[inst])
                        .is_some_and(|it| it.starts_with("llvm.nvvm.read.ptx.sreg.")),
                },
                Value::Meta(_) => false,
            };
            if !is_number {
                return false;
            }
        }
        true
    }

    fn is_narrow_kernel_parameter(&self, parameter: Value) -> bool {
        let scope = self.emit.scope;
        let bits = self.emit.cx.int_bits(self.body.type_of(self.emit.cx, parameter));
        bits.is_some_and(|bits| bits < scope.layouts.rules().pointer_bits(0))
            && scope
                .kernels
                .get_or_init(|| scope.module.kernels().into_iter().collect())
                .contains(&Global::from_u32(self.emit.site.function))
    }

    /// Of an instruction or a constant expression.
    fn operation(&self, value: Value) -> Option<(Op, Vec<Value>)> {
        match (value, self.emit.cx.const_kind(value)) {
            (Value::Inst(inst), _) => Some((self.body[inst].op, self.body[inst].operands.to_vec())),
            (_, Some(ConstKind::Expr { op, operands, .. })) => {
                Some((*op, operands.iter().map(|&it| it.into()).collect()))
            }
            _ => None,
        }
    }
}
