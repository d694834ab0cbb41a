//! Instructions on memory and addresses.

use smallvec::SmallVec;

use super::instructions::void;
use super::{Parsed, Parser, error};
use crate::{Align, Atomicity, Flags, InstData, Op, Ordering, Place, RmwOp, Symbol, Type, Value};

impl Parser<'_> {
    fn flag(&mut self, word: &str, flag: Flags) -> Flags {
        if self.eat_word(word) { flag } else { Flags::empty() }
    }

    /// `, align N`, if that stands here. The last of several counts.
    fn trailing_alignment(&mut self) -> Parsed<Option<Align>> {
        let mut align = None;
        while self.more_operands() {
            if !self.eat_word("align") {
                return self.expected("`align` or a metadata attachment");
            }
            align = self.alignment()?;
        }
        Ok(align)
    }

    fn atomicity(&mut self) -> Parsed<Atomicity> {
        let scope = if self.eat_word("syncscope") {
            self.parenthesized(Self::string)?
        } else if self.word() == "singlethread" {
            self.module.spelling.bare_singlethread = true;
            self.take_symbol()
        } else {
            Symbol::EMPTY
        };
        Ok(Atomicity { scope, ordering: self.keyword(Ordering::from_name, "a memory ordering")? })
    }

    /// `T, pointer-type`, or only the type of a pointer to `T`, as before LLVM 3.7.
    pub(super) fn accessed_type(&mut self) -> Parsed<(Type, Type)> {
        let first = self.ty()?;
        let place = self.place();
        if self.eat(b',') {
            self.saw_explicit_type = true;
            let pointer = self.ty()?;
            self.check_pointee(pointer, first, place)?;
            return Ok((first, pointer));
        }
        self.module.spelling.implicit_types = true;
        Ok((self.pointee(first, place)?, first))
    }

    pub(super) fn load(&mut self) -> Parsed<InstData> {
        let is_atomic = self.eat_word("atomic");
        let flags = self.flag("volatile", Flags::VOLATILE);
        let (ty, pointer_type) = self.accessed_type()?;
        let pointer = self.value(pointer_type)?;
        let atomic = is_atomic.then(|| self.atomicity()).transpose()?;
        Ok(InstData::new(Op::Load { align: self.trailing_alignment()?, atomic }, ty, &[pointer]).with_flags(flags))
    }

    pub(super) fn store(&mut self) -> Parsed<InstData> {
        let is_atomic = self.eat_word("atomic");
        let flags = self.flag("volatile", Flags::VOLATILE);
        let (ty, value) = self.typed_value()?;
        self.expect(b',')?;
        let place = self.place();
        let (pointer_type, pointer) = self.typed_value()?;
        self.check_pointee(pointer_type, ty, place)?;
        let atomic = is_atomic.then(|| self.atomicity()).transpose()?;
        Ok(void(Op::Store { align: self.trailing_alignment()?, atomic }, &[value, pointer]).with_flags(flags))
    }

    pub(super) fn alloca(&mut self) -> Parsed<InstData> {
        let flags = self.flag("inalloca", Flags::INALLOCA) | self.flag("swifterror", Flags::SWIFTERROR);
        let allocated = self.ty()?;
        let (mut count, mut align, mut space) = (None, None, 0);
        while self.more_operands() {
            if self.eat_word("align") {
                align = self.alignment()?;
            } else if self.word() == "addrspace" {
                space = self.address_space()?;
            } else if count.is_none() && align.is_none() {
                count = Some(self.typed_value()?.1);
            } else {
                return self.expected("`align` or `addrspace`");
            }
        }
        let ty = self.pointer_to(allocated, space);
        Ok(InstData::new(Op::Alloca { allocated, align }, ty, count.as_slice()).with_flags(flags))
    }

    pub(super) fn get_element_ptr(&mut self) -> Parsed<InstData> {
        let place = self.place();
        let flags = self.flags();
        let (source, pointer_type) = self.accessed_type()?;
        let pointer = self.value(pointer_type)?;
        let mut indices = SmallVec::<[(Type, Value); 4]>::new();
        while self.more_operands() {
            indices.push(self.typed_value()?);
        }
        let ty = self.address_type(source, pointer_type, &indices, place)?;
        let mut data = InstData::new(Op::GetElementPtr { source }, ty, &[pointer]).with_flags(flags);
        data.operands.extend(indices.iter().map(|index| index.1));
        Ok(data)
    }

    /// The type that a `getelementptr` gives.
    pub(super) fn address_type(
        &mut self,
        source: Type,
        pointer: Type,
        indices: &[(Type, Value)],
        place: Place,
    ) -> Parsed<Type> {
        let cx = &self.module.cx;
        let Some(space) = cx.pointer_space(cx.scalar_type(pointer)) else {
            return error(place, format!("the base of an address must be a pointer, not {}", self.show_type(pointer)));
        };
        let Some(reached) = cx.indexed_type(source, indices.iter().map(|index| index.1)) else {
            return error(place, format!("these indices do not lead into {}", self.show_type(source)));
        };
        let shape = indices.iter().map(|index| index.0).find(|&ty| cx.as_vector(ty).is_some()).unwrap_or(pointer);
        let scalar = self.pointer_to(reached, space);
        Ok(self.module.cx.with_element(shape, scalar))
    }

    pub(super) fn fence(&mut self) -> Parsed<InstData> {
        Ok(void(Op::Fence(self.atomicity()?), &[]))
    }

    /// `pointer, value`, and the type of the value.
    fn atomic_operands(&mut self) -> Parsed<(Type, [Value; 2])> {
        let place = self.place();
        let (pointer_type, pointer) = self.typed_value()?;
        self.expect(b',')?;
        let (ty, value) = self.typed_value()?;
        self.check_pointee(pointer_type, ty, place)?;
        Ok((ty, [pointer, value]))
    }

    pub(super) fn compare_exchange(&mut self) -> Parsed<InstData> {
        let flags = self.flag("weak", Flags::WEAK) | self.flag("volatile", Flags::VOLATILE);
        let (ty, [pointer, expected]) = self.atomic_operands()?;
        self.expect(b',')?;
        let new = self.typed_value()?.1;
        let success = self.atomicity()?;
        let failure = self.eat_keyword(Ordering::from_name);
        if failure.is_none() && !self.module.spelling.typed_pointers {
            return self.expected("the memory ordering of a failure");
        }
        let result = if failure.is_some() { self.module.cx.struct_type(&[ty, Type::I1], false) } else { ty };
        let op = Op::CmpXchg { align: self.trailing_alignment()?, success, failure };
        Ok(InstData::new(op, result, &[pointer, expected, new]).with_flags(flags))
    }

    pub(super) fn read_modify_write(&mut self) -> Parsed<InstData> {
        let flags = self.flag("volatile", Flags::VOLATILE);
        let op = self.keyword(RmwOp::from_name, "the operation of an `atomicrmw`")?;
        let (ty, operands) = self.atomic_operands()?;
        let atomic = self.atomicity()?;
        let op = Op::AtomicRmw { op, align: self.trailing_alignment()?, atomic };
        Ok(InstData::new(op, ty, &operands).with_flags(flags))
    }
}
