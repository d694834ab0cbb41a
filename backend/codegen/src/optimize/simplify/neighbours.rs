//! An address that is near one that has been accessed becomes a step from that one, as the points of a stencil do.
//!
//! Both are read as a base, a sum of multiples of values, and a constant. So `p[i - 1 - row]` and `p[i + 1 - row]` share
//! one widening of their index, however the source groups its terms. Reading through an extension rests on `nsw` or
//! `nuw`. Those hold for the earlier address, since an access through poison is undefined.

use std::collections::VecDeque;

use smallvec::SmallVec;
use warpsmith_ir::{BinaryOp, Block, CastOp, Flags, Op, Type, Value};

use super::Simplifier;
use super::address::STEP;
use crate::optimize::fold::{sign_extend, word_bits};

/// How many values of an index are read.
const MOST_VALUES: u32 = 32;

/// How many accesses are remembered.
const MOST_ACCESSES: usize = 16;

/// A value, and how it is widened to the index.
type Term = (Value, Extension);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extension {
    None,
    Signed,
    Unsigned,
}

/// An address, as it has been read.
struct Sum {
    base: Value,
    /// Each term once, with its factor.
    terms: SmallVec<[(Term, u64); 4]>,
    constant: u64,
    /// How many more values may be read.
    budget: u32,
}

/// What lies between two addresses, besides a constant.
#[derive(Clone, Copy)]
enum Stride {
    Nothing,
    Multiple(Value, u64),
}

struct Access {
    sum: Sum,
    pointer: Value,
    block: Block,
}

/// The latest accesses, the last first.
#[derive(Default)]
pub(super) struct Accesses(VecDeque<Access>);

impl Simplifier<'_, '_, '_> {
    /// Notes an access through `pointer`. The flags count as they are now, since merging may have cleared some.
    pub(super) fn note_access(&mut self, pointer: Value) {
        let Some(sum) = self.as_step(pointer).and_then(|(base, bytes)| self.sum(base, bytes)) else { return };
        self.accesses.0.truncate(MOST_ACCESSES - 1);
        self.accesses.0.push_front(Access { sum, pointer, block: self.block });
    }

    /// `pointer + index`, from an earlier access.
    pub(super) fn step_from_neighbour(&mut self, pointer: Value, index: Value) -> Option<Value> {
        self.accesses.0.front()?;
        let sum = self.sum(pointer, index)?;
        let near = self.accesses.0.iter().filter(|access| access.sum.base == sum.base);
        let near = near.filter_map(|access| Some((access, sum.stride_from(&access.sum)?)));
        let reached = near.filter(|(access, _)| self.dominators.dominates(access.block, self.block));
        let (access, stride) = reached.min_by_key(|(_, stride)| matches!(stride, Stride::Multiple(..)))?;
        let (mut neighbour, distance) = (access.pointer, sum.constant.wrapping_sub(access.sum.constant));
        let ty = self.type_of(pointer);
        if let Stride::Multiple(value, factor) = stride {
            let bytes = self.binary_int(BinaryOp::Mul, value, factor);
            neighbour = self.make(STEP, ty, &[neighbour, bytes]);
        }
        let distance = self.int(self.type_of(index), distance);
        Some(self.make(STEP, ty, &[neighbour, distance]))
    }

    /// `None` unless there are several terms. One alone is [shared anyway](super::address).
    fn sum(&self, pointer: Value, index: Value) -> Option<Sum> {
        let mut sum = Sum { base: pointer, terms: SmallVec::new(), constant: 0, budget: MOST_VALUES };
        self.add_to(&mut sum, (index, Extension::None), 1)?;
        while let Some((base, bytes)) = self.as_step(sum.base) {
            sum.base = base;
            self.add_to(&mut sum, (bytes, Extension::None), 1)?;
        }
        sum.terms.retain(|&mut (_, factor)| factor != 0);
        (sum.terms.len() > 1).then_some(sum)
    }

    fn add_to(&self, sum: &mut Sum, term @ (value, extension): Term, factor: u64) -> Option<()> {
        use BinaryOp::*;
        sum.budget = sum.budget.checked_sub(1)?;
        let number = |value| {
            let number = self.number(value)?;
            let bits = word_bits(self.cx(), self.type_of(value))?;
            Some(if extension == Extension::Unsigned { number } else { sign_extend(number, bits).cast_unsigned() })
        };
        if let Some(number) = number(value) {
            sum.constant = sum.constant.wrapping_add(number.wrapping_mul(factor));
            return Some(());
        }
        let Some(data) = self.function.body.definition(value) else {
            sum.push(term, factor);
            return Some(());
        };
        let is_exact = match extension {
            Extension::None => true,
            Extension::Signed => data.flags.contains(Flags::NSW),
            Extension::Unsigned => data.flags.contains(Flags::NUW),
        };
        match (data.op, &data.operands[..]) {
            (Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt)), &[narrow])
                if extension == Extension::None && self.type_of(narrow) == Type::I32 =>
            {
                let is_signed = cast == CastOp::SExt || data.flags.contains(Flags::NNEG);
                self.add_to(sum, (narrow, if is_signed { Extension::Signed } else { Extension::Unsigned }), factor)
            }
            (Op::Binary(op @ (Add | Sub | Or)), &[left, right])
                if (if op == Or { data.flags.contains(Flags::DISJOINT) } else { is_exact }) =>
            {
                self.add_to(sum, (left, extension), factor)?;
                self.add_to(sum, (right, extension), if op == Sub { factor.wrapping_neg() } else { factor })
            }
            (Op::Binary(Mul), &[left, right]) if is_exact && let Some(times) = number(right) => {
                self.add_to(sum, (left, extension), factor.wrapping_mul(times))
            }
            (Op::Binary(Shl), &[left, right]) if is_exact && let Some(amount @ ..32) = self.number(right) => {
                self.add_to(sum, (left, extension), factor << amount)
            }
            _ => {
                sum.push(term, factor);
                Some(())
            }
        }
    }
}

impl Sum {
    /// `None` unless a step from `other` is cheaper than the sum. By a value of 32 bits it is not, since one
    /// instruction widens, scales and adds such an index.
    fn stride_from(&self, other: &Sum) -> Option<Stride> {
        let own = self.terms.iter().map(|&(term, factor)| (term, factor.wrapping_sub(other.factor(term))));
        let lacking = other.terms.iter().filter(|&&(term, _)| self.factor(term) == 0);
        let mut strides =
            own.chain(lacking.map(|&(term, factor)| (term, factor.wrapping_neg()))).filter(|&(_, factor)| factor != 0);
        match strides.next() {
            None => Some(Stride::Nothing),
            Some(((value, Extension::None), factor)) if strides.next().is_none() => {
                Some(Stride::Multiple(value, factor))
            }
            _ => None,
        }
    }

    fn factor(&self, term: Term) -> u64 {
        self.terms.iter().find(|&&(other, _)| other == term).map_or(0, |&(_, factor)| factor)
    }

    fn push(&mut self, term: Term, factor: u64) {
        match self.terms.iter_mut().find(|(other, _)| *other == term) {
            Some((_, total)) => *total = total.wrapping_add(factor),
            None => self.terms.push((term, factor)),
        }
    }
}
