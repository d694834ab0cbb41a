//! `memcpy`, `memmove` and `memset`: straight code where they are short, else a loop over the widest aligned unit.

use std::ops::Range;

use warpsmith_ir::address_space::{GENERIC, SHARED, SHARED_CLUSTER};
use warpsmith_ir::{Align, CastOp, Context, Flags, InstData, Type, Value};

use super::lowering::Lowering;
use super::memory::{Access, WIDEST_ACCESS};
use super::term::{Term, Terms};
use crate::builtin::Builtin;
use crate::loops::ROLLED;

/// The most units, and the most bytes, that are moved with no loop.
const STRAIGHT_UNITS: u64 = 32;
const STRAIGHT_BYTES: u64 = 64;

/// The most loads, and the most bytes, that are read before any is stored. ptxas keeps that order, at a cost in registers.
const LOADS_IN_FLIGHT: u64 = 4;
const BYTES_IN_FLIGHT: u64 = 32;

/// A call of `memcpy`, `memmove` or `memset`, as any release of LLVM spells it.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub builtin: Builtin,
    pub target: Value,
    /// A pointer, or for `memset` the byte.
    pub source: Value,
    pub length: Value,
    pub target_align: Align,
    pub source_align: Align,
    pub flags: Flags,
}

impl Transfer {
    pub(crate) fn read(cx: &Context, builtin: Builtin, data: &InstData) -> Option<Transfer> {
        let (Builtin::Memcpy | Builtin::Memmove | Builtin::Memset) = builtin else { return None };
        let &[target, source, length, ref rest @ ..] = data.arguments(cx) else { return None };
        // Before LLVM 7, one alignment for both pointers came before the volatile flag.
        let shared = rest.first().filter(|_| rest.len() == 2).and_then(|&bytes| Align::new(cx.as_uint(bytes)? as u64));
        let signature = cx.signature(data.op.signature()?);
        let align =
            |index| shared.or_else(|| cx.attribute_align(signature.param(index), "align")).unwrap_or(Align::ONE);
        let is_volatile = rest.last().is_some_and(|&flag| cx.as_uint(flag) != Some(0));
        let flags = if is_volatile { Flags::VOLATILE } else { Flags::empty() };
        Some(Transfer { builtin, target, source, length, target_align: align(0), source_align: align(1), flags })
    }
}

/// Where the bytes come from.
#[derive(Clone, Copy)]
pub(super) enum Source<'l> {
    /// Memory, and whether it may overlap the target.
    Memory(Access<'l>, bool),
    Byte(Term<'l>),
}

impl<'l> Source<'l> {
    /// What lies `offset` bytes on, which is a multiple of `step`.
    fn stepped(self, offset: Term<'l>, step: u64) -> Self {
        match self {
            Source::Memory(access, overlaps) => Source::Memory(access.stepped(offset, step), overlaps),
            Source::Byte(_) => self,
        }
    }

    /// The [`pieces`] of `bytes`.
    fn read_batch(self, lowering: &'l Lowering<'l>, bytes: Range<u64>, unit: u64) -> Terms<'l> {
        let read = |(offset, size): (u64, u64)| {
            let word = lowering.int_type(8 * (1 << size.trailing_zeros().min(2)));
            let ty = lowering.vector_type(word, (size >> size.trailing_zeros().min(2)) as usize);
            match self {
                Source::Memory(access, _) => access.at(offset).load(ty),
                Source::Byte(byte) => (byte.zext(Type::I32) * 0x0101_0101).zext(word).splat(ty),
            }
        };
        pieces(bytes, unit).map(read).collect()
    }
}

/// The offsets and sizes of the accesses that cover `bytes`: whole units, and then ever smaller powers of two.
fn pieces(mut bytes: Range<u64>, unit: u64) -> impl Iterator<Item = (u64, u64)> {
    std::iter::from_fn(move || {
        let size = unit.min(1 << (bytes.end - bytes.start).checked_ilog2()?);
        bytes.start += size;
        Some((bytes.start - size, size))
    })
}

impl<'l> Access<'l> {
    fn stepped(self, offset: Term<'l>, step: u64) -> Self {
        let pointer = self.pointer.advanced(offset.zext(self.pointer.index_type()));
        Access { pointer, align: self.align.at_offset(step), ..self }
    }

    /// Writes `length` bytes of `source` here.
    pub(super) fn fill(self, source: Source<'l>, length: Term<'l>) {
        let lowering = length.lowering;
        let (align, overlaps) = match source {
            Source::Memory(from, overlaps) => (self.align.min(from.align), overlaps),
            Source::Byte(_) => (self.align, false),
        };
        let length = length.zext(self.pointer.index_type());
        let (zero, unit) = (length.number(0), align.bytes().min(WIDEST_ACCESS));
        let batch = BYTES_IN_FLIGHT.min(LOADS_IN_FLIGHT * unit);
        let backwards = || match source {
            Source::Memory(from, true) => lowering.is_below(from.pointer, self.pointer),
            _ => lowering.truth(false),
        };
        match length.as_constant() {
            Some(size) if size <= STRAIGHT_BYTES.min(STRAIGHT_UNITS * unit) => {
                let in_flight = if overlaps { size.max(1) } else { batch };
                for start in (0..size).step_by(in_flight as usize) {
                    self.fill_batch(source, start..size.min(start + in_flight), unit);
                }
            }
            Some(size) => {
                // A batch of bytes is too little work for a round, and a longer one takes more registers than the loop
                // that ptxas makes by unrolling.
                let batch = if unit == 1 && !overlaps { 1 } else { batch };
                let counter = if size <= u32::MAX.into() { Type::I32 } else { length.ty };
                let whole = size - size % batch;
                let read_rest = || source.read_batch(lowering, whole..size, unit);
                // Where the two overlap, the loop may overwrite the rest, and may read where the rest goes.
                let rest = overlaps.then(read_rest);
                let bounds = [0, whole].map(|bound| lowering.int(counter, bound.into()));
                self.fill_in_loop(source, bounds, [unit, batch], backwards());
                self.write_batch(whole..size, unit, rest.unwrap_or_else(read_rest));
            }
            None if overlaps => self.fill_in_loop(source, [zero, length], [1, 1], backwards()),
            None => {
                let whole = length & !(unit - 1);
                self.fill_in_loop(source, [zero, whole], [unit, unit], backwards());
                self.fill_in_loop(source, [whole, length], [1, 1], backwards());
            }
        }
    }

    /// Reads all of `bytes` from `source`, and then writes them.
    fn fill_batch(self, source: Source<'l>, bytes: Range<u64>, unit: u64) {
        let lowering = self.pointer.lowering;
        self.write_batch(bytes.clone(), unit, source.read_batch(lowering, bytes, unit));
    }

    fn write_batch(self, bytes: Range<u64>, unit: u64, values: Terms<'l>) {
        pieces(bytes, unit).zip(values).for_each(|((offset, _), value)| self.at(offset).store(value));
    }

    /// Writes `pattern` here `count` times.
    pub(super) fn fill_with_pattern(self, pattern: Term<'l>, count: Term<'l>) {
        let lowering = count.lowering;
        let size = lowering.layouts.size(&lowering.cx(), pattern.ty);
        lowering.only_if(count.ne(0), || {
            lowering.repeat([count.zext(self.pointer.index_type())], |[left]| {
                self.stepped((left - 1).scaled(size), size).store(pattern);
                ([left - 1], left.ne(1))
            });
        });
    }

    /// Writes the bytes from `start` to `end`, a batch of units at a time. Only a loop that starts at 0 may go backwards.
    fn fill_in_loop(
        self,
        source: Source<'l>,
        [start, end]: [Term<'l>; 2],
        [unit, batch]: [u64; 2],
        backwards: Term<'l>,
    ) {
        let lowering = start.lowering;
        // A batch has its loads in flight together already. Unrolled, it only takes more registers.
        let flags = if batch > unit { ROLLED } else { Flags::empty() };
        lowering.only_if(start.ne(end), || {
            lowering.repeat_with(flags, [start], |[done]| {
                let next = done + batch;
                let offset = backwards.select(end - next, done);
                self.stepped(offset, batch).fill_batch(source.stepped(offset, batch), 0..batch, unit);
                ([next], next.ne(end))
            });
        });
    }
}

impl<'l> Lowering<'l> {
    /// Whether `first` lies below `second`, for pointers into memory that may overlap.
    fn is_below(&'l self, first: Term<'l>, second: Term<'l>) -> Term<'l> {
        let spaces = [first, second].map(|pointer| self.cx().pointer_space(pointer.ty));
        if spaces[0] == spaces[1] {
            return first.ult(second);
        }
        // A block's shared memory lies within its cluster's (PTX ISA, "Generic Addressing").
        let is_shared = |space: &Option<u32>| matches!(space, Some(SHARED | SHARED_CLUSTER));
        if !spaces.contains(&Some(GENERIC)) && !spaces.iter().all(is_shared) {
            return self.truth(false);
        }
        let generic = |pointer| self.cast(CastOp::AddrSpaceCast, Flags::empty(), pointer, Type::PTR);
        generic(first).ult(generic(second))
    }
}
