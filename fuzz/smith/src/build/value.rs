//! A value of the kernel, with what the generator knows of it.

use std::rc::Rc;

use warpsmith_ir::{Const, ConstKind, Value};

use super::Smith;
use crate::number::{Scalar, Ty, float, int};

/// The bits of each element, thread after thread. Those of a thread that does not reach the value mean nothing.
pub(crate) type Lanes = Rc<[u128]>;

/// How far right compilers must agree on a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    Exact,
    /// Where it is a NaN, it may be any NaN.
    NanVaries,
    /// Several results are allowed. It is written out, and nothing else may depend on it.
    Loose,
}

#[derive(Clone, Debug)]
pub(crate) struct Val {
    pub(crate) value: Value,
    pub(crate) ty: Ty,
    pub(crate) known: Option<Lanes>,
    pub(crate) certainty: Certainty,
}

impl Val {
    pub(crate) fn exact(value: Value, ty: Ty, known: Option<Lanes>) -> Val {
        Val { value, ty, known, certainty: Certainty::Exact }
    }

    /// The result of a computation that the generator does not follow.
    pub(crate) fn unknown(value: Value, ty: Ty) -> Val {
        Val { value, ty, known: None, certainty: if ty.is_float() { Certainty::NanVaries } else { Certainty::Exact } }
    }

    pub(crate) fn loose(value: Value, ty: Ty) -> Val {
        Val { value, ty, known: None, certainty: Certainty::Loose }
    }

    /// Another name for the same bits.
    pub(crate) fn moved(&self, value: Value) -> Val {
        Val { value, ..self.clone() }
    }

    /// One thread's elements.
    pub(crate) fn of_thread(&self, thread: usize) -> Option<&[u128]> {
        Some(&self.known.as_ref()?[thread * self.ty.lanes()..][..self.ty.lanes()])
    }
}

impl Smith<'_> {
    /// `compute` on each element of the operands, unless one is not known or some active thread gets `None`.
    pub(crate) fn lanewise(&self, operands: &[&Val], compute: &dyn Fn([u128; 3]) -> Option<u128>) -> Option<Lanes> {
        let mut sources: [&[u128]; 3] = [&[]; 3];
        for (source, operand) in sources.iter_mut().zip(operands) {
            *source = operand.known.as_ref()?;
        }
        let lanes = operands[0].ty.lanes();
        let mut result = vec![0; self.threads * lanes];
        for at in self.active().flat_map(|thread| thread * lanes..(thread + 1) * lanes) {
            result[at] = compute(sources.map(|source| source.get(at).copied().unwrap_or(0)))?;
        }
        Some(result.into())
    }

    /// Whether `test` is known to hold for each element in each active thread.
    pub(crate) fn always(&self, operands: &[&Val], test: &dyn Fn([u128; 3]) -> bool) -> bool {
        self.lanewise(operands, &|numbers| test(numbers).then_some(0)).is_some()
    }

    /// The elements that `compute` gives for each thread and position.
    pub(crate) fn tabulate(&self, ty: Ty, compute: &mut dyn FnMut(usize, usize) -> Option<u128>) -> Option<Lanes> {
        let mut result = vec![0; self.threads * ty.lanes()];
        for thread in self.active() {
            for lane in 0..ty.lanes() {
                result[thread * ty.lanes() + lane] = compute(thread, lane)?;
            }
        }
        Some(result.into())
    }

    /// The result of arithmetic, which is exact but for the bits of a NaN and for subnormals that may be flushed.
    pub(crate) fn computed(&self, value: Value, ty: Ty, known: Option<Lanes>, operands: &[&Val]) -> Val {
        let mut val = Val::exact(value, ty, known);
        if operands.iter().any(|operand| operand.certainty == Certainty::Loose || !self.survives_flushing(operand))
            || !self.survives_flushing(&val)
        {
            return Val::loose(value, ty);
        }
        if ty.float_kind().is_some_and(|kind| !self.always(&[&val], &|[bits, ..]| !float::is_nan(kind, bits))) {
            val.certainty = Certainty::NanVaries;
        }
        val
    }

    /// A value whose elements are copies of those of `sources`.
    pub(crate) fn gathered(value: Value, ty: Ty, known: Option<Lanes>, sources: &[&Val]) -> Val {
        let certainty = sources.iter().map(|source| source.certainty).max().unwrap_or(Certainty::Exact);
        Val { value, ty, known, certainty }
    }

    /// Whether it is all the same to `val` if subnormals are flushed.
    pub(crate) fn survives_flushing(&self, val: &Val) -> bool {
        let kind = val.ty.float_kind().filter(|_| self.flushes);
        kind.is_none_or(|kind| self.always(&[val], &|[bits, ..]| !float::is_subnormal(kind, bits)))
    }

    pub(crate) fn constant_of(&mut self, ty: Ty, lanes: &[u128]) -> Const {
        let (element, whole) = (self.ty(ty.element()), self.ty(ty));
        let cx = &mut self.module.cx;
        let mut scalar = |&bits: &u128| match ty.scalar {
            Scalar::Int(_) => cx.int(element, bits.cast_signed()),
            Scalar::Float(_) => cx.float(element, bits),
        };
        if ty.len.is_none() {
            return scalar(&lanes[0]);
        }
        let elements = lanes.iter().map(scalar).collect();
        cx.intern_const(whole, ConstKind::Aggregate(elements))
    }

    /// The constant with these elements.
    pub(crate) fn constant(&mut self, ty: Ty, lanes: &[u128]) -> Val {
        let known = (ty.bits() <= 128).then(|| lanes.repeat(self.threads).into());
        Val::exact(self.constant_of(ty, lanes).into(), ty, known)
    }

    /// The constant with these bits in every element.
    pub(crate) fn splat(&mut self, ty: Ty, bits: u128) -> Val {
        self.constant(ty, &vec![bits & int::mask(ty.bits()); ty.lanes()])
    }
}
