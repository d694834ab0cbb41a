//! Addresses, and loads and stores of any type at any alignment.

use warpsmith_ir::{Align, Attachments, CastOp, Context, Flags, InstData, MetaData, Module, Op, Type, TypeKind};

use super::lowering::{Lowering, Shape};
use super::stream::Stream;
use super::term::{Operand, Term, Terms};
use crate::builtin::Builtin;

/// The most bytes that one instruction moves.
pub(crate) const WIDEST_ACCESS: u64 = 16;

/// Those of an access's attachments that also hold for a part of it, or for more like it.
pub(crate) fn access_attachments(cx: &mut Context, set: Attachments) -> Attachments {
    let invariant = cx.attachments(set).iter().copied().find(|&(kind, _)| cx.text(kind) == "invariant.load");
    invariant.map_or(Attachments::EMPTY, |invariant| cx.intern_attachments(&[invariant]))
}

/// The attachments of a load from memory that never changes.
pub(crate) fn invariant_load(module: &mut Module) -> Attachments {
    let node = module.metadata.push(MetaData::Tuple { distinct: false, items: Vec::new() });
    let kind = module.cx.symbol("invariant.load");
    module.cx.intern_attachments(&[(kind, node)])
}

/// An address, and what is known of an access to it.
#[derive(Clone, Copy)]
pub(super) struct Access<'l> {
    pub pointer: Term<'l>,
    pub align: Align,
    pub flags: Flags,
    pub attachments: Attachments,
}

impl<'l> Access<'l> {
    pub(super) fn new(pointer: Term<'l>, align: Align) -> Self {
        Access { pointer, align, flags: Flags::empty(), attachments: Attachments::EMPTY }
    }

    pub(super) fn at(self, offset: u64) -> Self {
        Access { pointer: self.pointer.advanced(offset), align: self.align.at_offset(offset), ..self }
    }

    fn push(self, op: Op, ty: Type, operands: &[warpsmith_ir::Value]) -> Term<'l> {
        let lowering = self.pointer.lowering;
        let data = InstData { attachments: self.attachments, ..InstData::new(op, ty, operands).with_flags(self.flags) };
        lowering.unglued(ty, lowering.push(data).into())
    }

    /// Whether one instruction moves a scalar of `ty`.
    fn is_direct(self, ty: Type) -> bool {
        let lowering = self.pointer.lowering;
        let is_whole = ty == Type::I8 || (ty != Type::I1 && lowering.shape(ty) == Shape::Register);
        is_whole && u64::from(lowering.bits(ty)) <= 8 * self.align.bytes()
    }

    /// The offsets and types of the legal accesses that cover a scalar or vector of `ty`.
    fn cover(self, ty: Type) -> impl Iterator<Item = (u64, Type)> {
        let lowering = self.pointer.lowering;
        let size = lowering.layouts.store_size(&lowering.cx(), ty);
        let element = lowering.cx().scalar_type(ty);
        let word: u64 = if lowering.bits(element) > 32 { 8 } else { 4 };
        let mut offset = 0;
        std::iter::from_fn(move || {
            let bytes =
                (1 << (size - offset).checked_ilog2()?).min(self.align.at_offset(offset).bytes()).min(WIDEST_ACCESS);
            let unit = lowering.int_type(8 * bytes.min(word) as u32);
            offset += bytes;
            Some((
                offset - bytes,
                if bytes > word { lowering.vector_type(unit, (bytes / word) as usize) } else { unit },
            ))
        })
    }

    fn members(self, ty: Type) -> impl Iterator<Item = (Type, Access<'l>)> {
        let lowering = self.pointer.lowering;
        (0..).zip(lowering.member_types(ty)).map(move |(index, member)| {
            let offset = lowering.layouts.member_offset(&lowering.cx(), ty, index);
            (member, self.at(offset))
        })
    }

    pub(super) fn load(self, ty: Type) -> Term<'l> {
        let lowering = self.pointer.lowering;
        let load = |access: Access<'l>, ty| {
            access.push(Op::Load { align: Some(access.align), atomic: None }, ty, &[access.pointer.value()])
        };
        if self.is_direct(ty) {
            return load(self, ty);
        }
        if lowering.shape(ty) == Shape::Aggregate {
            return lowering.join(ty, self.members(ty).map(|(member, access)| access.load(member)));
        }
        let mut stream = Stream::new(lowering);
        self.cover(ty).for_each(|(offset, piece)| stream.write(load(self.at(offset), piece)));
        stream.read(ty)
    }

    pub(super) fn store(self, value: Term<'l>) {
        let store = |access: Access<'l>, value: Term<'l>| {
            let op = Op::Store { align: Some(access.align), atomic: None };
            access.push(op, Type::VOID, &[value.glued(), access.pointer.value()]);
        };
        if self.is_direct(value.ty) {
            return store(self, value);
        }
        if value.shape() == Shape::Aggregate {
            return self.members(value.ty).zip(value.parts()).for_each(|((_, access), member)| access.store(member));
        }
        let mut stream = Stream::new(value.lowering);
        stream.write(value);
        self.cover(value.ty).for_each(|(offset, piece)| store(self.at(offset), stream.read(piece)));
    }
}

impl<'l> Term<'l> {
    /// The integer type as wide as this pointer.
    pub(super) fn index_type(self) -> Type {
        self.lowering.int_type(self.bits())
    }

    /// This pointer, `bytes` further on.
    pub(super) fn advanced(self, bytes: impl Operand<'l>) -> Term<'l> {
        let bytes = bytes.like(self.retyped(self.index_type()));
        let op = Op::GetElementPtr { source: Type::I8 };
        self.lowering.emit(op, Flags::empty(), self.ty, &[self.value(), bytes.value()])
    }

    /// This index times `size`.
    pub(super) fn scaled(self, size: u64) -> Term<'l> {
        if size.is_power_of_two() && size.ilog2() < self.bits() { self << size.ilog2() } else { self * size }
    }
}

impl<'l> Lowering<'l> {
    /// `getelementptr`, with its constant part last, where an address can take it in.
    pub(super) fn element_address(&'l self, source: Type, mut pointer: Term<'l>, indices: &[Term<'l>]) -> Term<'l> {
        let (index_type, mut constant, mut outer) = (pointer.index_type(), 0u64, None);
        for index in indices {
            let cx = self.cx();
            let (element, stride) = match outer.map(|ty| (ty, cx.kind(ty))) {
                Some((ty, TypeKind::Struct(_))) => {
                    let field = index.as_index() as u64;
                    constant = constant.wrapping_add(self.layouts.member_offset(&cx, ty, field));
                    outer = cx.member_type(ty, field);
                    continue;
                }
                Some((ty, _)) => (cx.member_type(ty, 0), self.layouts.member_offset(&cx, ty, 1)),
                None => (Some(source), self.layouts.size(&cx, source)),
            };
            drop(cx);
            outer = element;
            let index = index.sext(index_type);
            match index.as_constant() {
                Some(known) => constant = constant.wrapping_add(known.wrapping_mul(stride)),
                None => pointer = pointer.advanced(index.scaled(stride)),
            }
        }
        pointer.advanced(constant)
    }

    pub(super) fn pointer_mask(&'l self, pointer: Term<'l>, mask: Term<'l>) -> Term<'l> {
        let address = self.cast(CastOp::PtrToInt, Flags::empty(), pointer, pointer.index_type());
        self.cast(CastOp::IntToPtr, Flags::empty(), address & mask, pointer.ty)
    }

    /// `llvm.masked.*`, if `builtin` is one of those. `stated` is the alignment on the pointer argument.
    pub(super) fn masked(
        &'l self,
        builtin: Builtin,
        ty: Type,
        arguments: &[Term<'l>],
        stated: Align,
    ) -> Option<Term<'l>> {
        use Builtin::*;
        let loads = match builtin {
            MaskedLoad | MaskedGather | MaskedExpandLoad => true,
            MaskedStore | MaskedScatter | MaskedCompressStore => false,
            _ => return None,
        };
        // Before LLVM 22, the alignment was an argument after the pointer.
        let mut arguments = Terms::from_slice(arguments);
        let written = (arguments.len() == 4).then(|| arguments.remove(2 - usize::from(loads)));
        let align = written.map_or(Some(stated), |bytes| Align::new(bytes.as_index() as u64)).unwrap_or(Align::ONE);
        let (pointer, mask, data) = match arguments[..] {
            [pointer, mask, data] if loads => (pointer, mask, data),
            [data, pointer, mask] => (pointer, mask, data),
            _ => return None,
        };
        let element = data.part(0).ty;
        let (bits, size) = (self.bits(element), self.layouts.store_size(&self.cx(), element));
        if !bits.is_multiple_of(8) && matches!(builtin, MaskedLoad | MaskedStore) {
            return Some(
                self.refuse(ty, format!("a masked access needs lanes of whole bytes, and these have {bits} bits")),
            );
        }
        let mut next = pointer;
        let lanes = mask.parts().zip(data.parts()).enumerate().map(|(index, (is_set, lane))| {
            let access = match builtin {
                MaskedGather | MaskedScatter => Access::new(pointer.part(index), align),
                MaskedLoad | MaskedStore => Access::new(pointer, align).at(index as u64 * size),
                _ => {
                    let access = Access::new(next, align.at_offset(size));
                    next = next.advanced(is_set.zext(next.index_type()).scaled(size));
                    access
                }
            };
            if loads {
                return self.when(is_set, lane, || access.load(element));
            }
            self.only_if(is_set, || access.store(lane));
            lane
        });
        Some(self.join(data.ty, lanes))
    }
}
