//! The two flat views of a term: the list of its registers, and the one value of its own type that a boundary takes.

use smallvec::SmallVec;
use warpsmith_ir::{CastOp, ConstKind, Flags, Op, Type, Value};

use super::lowering::{Home, Lowering, Shape, register_for};
use super::term::{Term, Terms};

/// Whether two lanes of `element` share a register.
pub(super) fn pairs_up(element: Type) -> bool {
    matches!(element, Type::I16 | Type::HALF | Type::BFLOAT)
}

impl<'l> Term<'l> {
    /// The registers of this term, in order. Lanes of 16 bits go two to a register.
    pub(super) fn registers(self) -> Terms<'l> {
        let mut registers = Terms::new();
        self.collect_registers(&mut registers);
        registers
    }

    fn collect_registers(self, registers: &mut Terms<'l>) {
        match self.shape() {
            Shape::Register | Shape::Narrow(_) => registers.push(self.register()),
            Shape::Vector(element, _) if pairs_up(element) => {
                registers.extend((0..self.len() / 2).map(|index| self.pair(index)));
                registers.extend(self.parts().skip(self.len() & !1));
            }
            _ => self.parts().for_each(|part| part.collect_registers(registers)),
        }
    }

    /// Lanes `2 * index` and the next, in one register.
    pub(super) fn pair(self, index: usize) -> Term<'l> {
        let lowering = self.lowering;
        let lanes = [self.part(2 * index), self.part(2 * index + 1)];
        let ty = lowering.vector_type(lanes[0].ty, 2);
        let source = |lane: usize| {
            let (pair, position) = lanes[lane].made_by(Op::ExtractElement)?;
            (lowering.type_of(pair) == ty && lowering.cx().as_uint(position) == Some(lane as u128)).then_some(pair)
        };
        let whole = source(0).filter(|&pair| source(1) == Some(pair));
        lowering.held(ty, whole.unwrap_or_else(|| lowering.glue_parts(ty, lanes.into_iter())))
    }

    /// One value of this term's own type.
    pub(super) fn glued(self) -> Value {
        let (lowering, none) = (self.lowering, Flags::empty());
        match self.shape() {
            Shape::Register => self.value(),
            Shape::Narrow(_) => self.register().emit_cast(CastOp::Trunc, none, self.ty).value(),
            Shape::Wide(bits) => {
                let limbs = lowering.vector_type(Type::I64, self.len());
                let padded = lowering.held(limbs, lowering.glue_parts(limbs, self.parts()));
                let padded = padded.emit_cast(CastOp::BitCast, none, lowering.int_type(bits.next_multiple_of(64)));
                let exact = padded.emit_cast(CastOp::Trunc, none, lowering.int_type(bits));
                exact.emit_cast(CastOp::BitCast, none, self.ty).value()
            }
            Shape::Vector(element, 2) if pairs_up(element) => self.pair(0).value(),
            _ => lowering.glue_parts(self.ty, self.parts()),
        }
    }
}

impl<'l> Lowering<'l> {
    fn glue_parts(&'l self, ty: Type, parts: impl Iterator<Item = Term<'l>>) -> Value {
        let parts: SmallVec<[Value; 8]> = parts.map(Term::glued).collect();
        if parts.iter().all(|part| part.as_const().is_some()) {
            let members = parts.iter().filter_map(|part| part.as_const()).collect();
            return self.cx_mut().intern_const(ty, ConstKind::Aggregate(members)).into();
        }
        let op = if self.shape(ty) == Shape::Aggregate { Op::InsertValue } else { Op::InsertElement };
        let empty = self.cx_mut().undef(ty);
        (0..).zip(parts).fold(empty.into(), |whole, (index, part)| {
            self.emit(op, Flags::empty(), ty, &[whole, part, self.int(Type::I32, index).value()]).value()
        })
    }

    /// The term for `value`, which has come across a boundary with its own type.
    pub(super) fn unglued(&'l self, ty: Type, value: Value) -> Term<'l> {
        let (whole, none) = (self.held(ty, value), Flags::empty());
        match self.shape(ty) {
            Shape::Register => whole,
            Shape::Narrow(bits) => whole.emit_cast(CastOp::ZExt, none, register_for(bits)).retyped(ty),
            Shape::Wide(bits) => {
                let exact = whole.emit_cast(CastOp::BitCast, none, self.int_type(bits));
                let padded = exact.emit_cast(CastOp::ZExt, none, self.int_type(bits.next_multiple_of(64)));
                let limbs = self.vector_type(Type::I64, bits.div_ceil(64) as usize);
                self.unglued(limbs, padded.emit_cast(CastOp::BitCast, none, limbs).value()).retyped(ty)
            }
            _ if value.as_const().is_some() => value.as_const().map_or(whole, |constant| self.constant(constant)),
            shape => {
                let op = if shape == Shape::Aggregate { Op::ExtractValue } else { Op::ExtractElement };
                let parts = (0..).zip(self.member_types(ty)).map(|(index, member)| {
                    let part = self.emit(op, none, member, &[value, self.int(Type::I32, index).value()]);
                    self.unglued(member, part.value())
                });
                self.join(ty, parts)
            }
        }
    }

    /// The types of [`Term::registers`] for a term of `ty`.
    pub(super) fn register_types(&self, ty: Type) -> SmallVec<[Type; 8]> {
        match self.shape(ty) {
            Shape::Register => SmallVec::from_elem(ty, 1),
            Shape::Narrow(bits) => SmallVec::from_elem(register_for(bits), 1),
            Shape::Wide(bits) => SmallVec::from_elem(Type::I64, bits.div_ceil(64) as usize),
            Shape::Vector(element, len) if pairs_up(element) => {
                let mut types = SmallVec::from_elem(self.vector_type(element, 2), len as usize / 2);
                types.extend((len % 2 == 1).then_some(element));
                types
            }
            _ => self.member_types(ty).into_iter().flat_map(|member| self.register_types(member)).collect(),
        }
    }

    /// The inverse of [`Term::registers`].
    pub(super) fn assemble(&'l self, ty: Type, registers: &mut dyn Iterator<Item = Value>) -> Term<'l> {
        match self.shape(ty) {
            Shape::Register | Shape::Narrow(_) => {
                registers.next().map_or_else(|| self.undefined(ty), |register| self.held(ty, register))
            }
            Shape::Wide(bits) => self.join(ty, (0..bits.div_ceil(64)).map(|_| self.assemble(Type::I64, registers))),
            Shape::Vector(element, len) if pairs_up(element) => {
                let pair = self.vector_type(element, 2);
                let pairs = registers.take(len as usize / 2);
                let mut lanes: Terms<'l> = pairs.flat_map(|register| self.unglued(pair, register).parts()).collect();
                lanes.extend((len % 2 == 1).then(|| self.assemble(element, registers)));
                self.join(ty, lanes)
            }
            _ => self.join(ty, self.member_types(ty).into_iter().map(|member| self.assemble(member, registers))),
        }
    }

    /// The term whose every register is `map` of the same register of each of `terms`, which have one type.
    pub(super) fn map_registers<const N: usize>(
        &'l self,
        terms: [Term<'l>; N],
        map: impl Fn([Term<'l>; N]) -> Term<'l>,
    ) -> Term<'l> {
        if let Home::Register(_) = terms[0].home {
            return map(terms.map(Term::register)).retyped(terms[0].ty);
        }
        let lists = terms.map(Term::registers);
        let mapped = (0..lists[0].len()).map(|index| map(std::array::from_fn(|term| lists[term][index])).value());
        self.assemble(terms[0].ty, &mut { mapped })
    }
}
