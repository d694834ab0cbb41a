//! An operation that the target lacks, as a compare-and-swap loop.

use warpsmith_ir::{Align, BinaryOp, CastOp, IntPredicate, Op, Type, Value};

use super::{Expander, Operation};
use crate::atomics::Access;
use crate::error::Result;

impl Expander<'_, '_, '_> {
    /// As a compare-and-swap loop on `integer`, which is as wide as the value, or on the word around it.
    pub(super) fn retry(&mut self, operation: Operation, integer: Type) -> Result<Value> {
        let (pointer, bits) = (operation.pointer, self.bits(integer));
        let is_part = bits < 32 && !self.has(Access::CompareExchange, integer, pointer);
        let word = if is_part { Type::I32 } else { integer };
        if !self.has(Access::CompareExchange, word, pointer) {
            return Err(self.lacks(Access::CompareExchange, word, pointer));
        }
        self.fenced(operation, |this, operation| {
            let (pointer, shift) = if is_part { this.word_around(pointer, operation.align) } else { (pointer, None) };
            let (align, value) = (Align::at_least(this.bits(word) / 8), this.build().cx.poison(word).into());
            let on_word = Operation { pointer, align, value, ..operation };
            let first = this.single(Operation { access: Access::Load, ..on_word });
            let (before, again, done) = (this.block, this.new_block(), this.new_block());
            this.build().br(again);

            this.enter(again);
            let phi = this.build().phi(word, &[(before, first)]);
            let seen = Value::from(phi);
            let old = shift.map_or(seen, |shift| this.build().binary(BinaryOp::LShr, seen, shift));
            let old_bits = this.build().cast(CastOp::Trunc, old, integer);
            let old = this.reinterpret(old_bits, this.function.type_of(operation.value));
            let new = this.updated(operation, old);
            let new_bits = this.reinterpret(new, integer);
            let value = shift.map_or(new_bits, |shift| this.merge(seen, old_bits, new_bits, shift));
            let found =
                this.single(Operation { access: Access::CompareExchange, value, expected: Some(seen), ..on_word });
            let swapped = this.build().icmp(IntPredicate::Eq, found, seen);
            this.build().cond_br(swapped, done, again);
            this.function.body[phi].operands.push(found);
            this.function.body[phi].blocks.push(again);

            this.enter(done);
            Ok(old)
        })
    }

    /// The address of the aligned word that holds `pointer`, and how many bits into it `pointer` is.
    fn word_around(&mut self, pointer: Value, align: Align) -> (Value, Option<Value>) {
        let bits = self.bits(self.function.type_of(pointer));
        let mut b = self.build();
        if align.bytes() >= 4 {
            return (pointer, Some(b.int(Type::I32, 0)));
        }
        let address_type = b.cx.int_type(bits as u32);
        let address = b.cast(CastOp::PtrToInt, pointer, address_type);
        let (past, zero) = (b.binary_int(BinaryOp::And, address, 3), b.int(address_type, 0));
        let back = b.binary(BinaryOp::Sub, zero, past);
        let past = b.cast(CastOp::Trunc, past, Type::I32);
        (b.offset(pointer, back), Some(b.binary_int(BinaryOp::Shl, past, 3)))
    }

    /// `word`, with `new` where it has `old`.
    fn merge(&mut self, word: Value, old: Value, new: Value, shift: Value) -> Value {
        let mut b = self.build();
        // Poison belongs to the part, and must not spread to its neighbours.
        let new = b.op(Op::Freeze, b.type_of(new), &[new]);
        let change = b.binary(BinaryOp::Xor, old, new);
        let change = b.cast(CastOp::ZExt, change, Type::I32);
        let change = b.binary(BinaryOp::Shl, change, shift);
        b.binary(BinaryOp::Xor, word, change)
    }
}
