//! Moves the constant part of an address to its last step. There a load or store takes it in for nothing, and
//! addresses that differ only in it share the rest.
//!
//! A constant of more than 32 bits is the first step instead. No access can take it in, and for sm_120 ptxas 12.9 crashes
//! on an atomic operation in a loop whose address ends with one.

use warpsmith_ir::address_space::{GENERIC, GLOBAL};
use warpsmith_ir::{BinaryOp, CastOp, Flags, Op, Type, Value};

use super::Simplifier;
use crate::optimize::index::{Extension, Form, Term, index_bits};

/// How many instructions of an index are looked through.
const DEPTH: u32 = 5;

pub(super) const STEP: Op = Op::GetElementPtr { source: Type::I8 };

impl Simplifier<'_, '_, '_> {
    /// The pointer and the bytes of the [`STEP`] that makes `pointer`, if one does.
    pub(super) fn as_step(&self, pointer: Value) -> Option<(Value, Value)> {
        let data = self.function.body.definition(pointer).filter(|data| matches!(data.op, STEP))?;
        Some((data.operands[0], data.operands[1]))
    }

    /// Whether `pointer` may be into global memory. ptxas computes the addresses of other spaces in 32 bits.
    pub(super) fn is_global(&self, pointer: Value) -> bool {
        matches!(self.cx().pointer_space(self.type_of(pointer)), Some(GENERIC | GLOBAL))
    }

    pub(super) fn address_rules(&mut self, pointer: Value, index: Value) -> Option<Value> {
        let (ty, index_type) = (self.type_of(pointer), self.type_of(index));
        let is_far = |offset: u64| index_type == Type::I64 && i32::try_from(offset.cast_signed()).is_err();
        let earlier = self.as_step(pointer);
        let inner = earlier.and_then(|(base, offset)| Some((base, self.number(offset)?)));
        if let Some(step) = self.number(index) {
            if let Some((base, offset)) = inner {
                let sum = self.int(index_type, offset.wrapping_add(step));
                return Some(self.make(STEP, ty, &[base, sum]));
            }
            let (base, variable) = earlier.filter(|_| is_far(step))?;
            let moved = self.make(STEP, ty, &[base, index]);
            return Some(self.make(STEP, ty, &[moved, variable]));
        }
        let inner = inner.filter(|&(_, offset)| !is_far(offset));
        let (base, offset) = inner.unwrap_or((pointer, 0));
        let split = self.split_index(Term::whole(index), index_type, pointer, DEPTH);
        let (variable, step) = split.or(inner.map(|_| (index, 0)))?;
        let (moved, sum) = (self.make(STEP, ty, &[base, variable]), self.int(index_type, offset.wrapping_add(step)));
        Some(self.make(STEP, ty, &[moved, sum]))
    }

    /// What `term` is made of, given its flags and what is known of its bits.
    pub(super) fn form(&self, term: Term) -> Form {
        let (cx, body) = (self.cx(), &self.function.body);
        let is_widened = term.extension != Extension::None;
        let proven = body.definition(term.value).and_then(|data| {
            let possible = |operand: usize| Some(self.possible(data.operands[operand], index_bits(data.ty)?));
            Some(match data.op {
                Op::Binary(BinaryOp::Or) if possible(0)? & possible(1)? == 0 => Flags::DISJOINT,
                Op::Binary(BinaryOp::Add) if is_widened && (possible(0)? + possible(1)?) >> 31 == 0 => {
                    Flags::NSW | Flags::NUW
                }
                Op::Cast(CastOp::ZExt) if self.possible(data.operands[0], 32) >> 31 == 0 => Flags::NNEG,
                _ => return None,
            })
        });
        term.form(cx, body, proven.unwrap_or(Flags::empty()))
    }

    pub(super) fn widen(&mut self, term: Term, ty: Type) -> Value {
        self.resize(term.extension.cast(), term.value, ty)
    }

    /// `term`, of an index into `pointer`, as the sum of a `ty` and a constant, if it has a constant in it.
    fn split_index(&mut self, term: Term, ty: Type, pointer: Value, depth: u32) -> Option<(Value, u64)> {
        let depth = depth.checked_sub(1)?;
        match self.form(term) {
            Form::Affine(inner, factor, constant) => {
                let split = self.split_index(inner, ty, pointer, depth);
                let (rest, step) = split.or_else(|| (constant != 0).then(|| (self.widen(inner, ty), 0)))?;
                Some((self.binary_int(BinaryOp::Mul, rest, factor), step.wrapping_mul(factor).wrapping_add(constant)))
            }
            // Beneath an extension, the rest of a global address would be a sum of 64 bits in place of 32.
            Form::Sum(left, right) if term.extension == Extension::None || !self.is_global(pointer) => {
                let parts = [left, right].map(|operand| self.split_index(operand, ty, pointer, depth));
                parts[0].or(parts[1])?;
                let (first, step) = parts[0].unwrap_or_else(|| (self.widen(left, ty), 0));
                let (second, more) = parts[1].unwrap_or_else(|| (self.widen(right, ty), 0));
                Some((self.binary(BinaryOp::Add, first, second), step.wrapping_add(more)))
            }
            Form::Difference(left, right) if term.extension == Extension::None => {
                let (first, step) = match self.form(left) {
                    Form::Constant(step @ 1..) => (self.int(ty, 0), step),
                    _ => self.split_index(left, ty, pointer, depth)?,
                };
                Some((self.binary(BinaryOp::Sub, first, right.value), step))
            }
            _ => None,
        }
    }
}
