//! The instructions that compute a value from values, which are also the constant expressions. What only rearranges
//! scalars takes no operation at all: the result names the same registers.

use smallvec::{SmallVec, smallvec};
use warpsmith_ir::{BinaryOp, CastOp, Flags, FloatKind, IntPredicate, Op, Type, TypeKind, address_space};
use warpsmith_machine::Space;

use super::emit::Emitter;
use super::shape::Leaf;
use super::{Lowered, unsupported};
use crate::code::{Addressed, Item, Items, Kind, Offset, Pure};
use crate::scalar::float::{FloatFn, FloatOp, Overflow};
use crate::scalar::format::{Format, Rounding};
use crate::scalar::int::{IntFn, IntOp};
use crate::scalar::signed;
use crate::scalar::wide::WideFn;

#[derive(Clone, Debug)]
pub(super) struct Operand {
    pub ty: Type,
    pub items: Items,
}

impl Operand {
    /// Its element `index`; a scalar stands for itself in each.
    fn element(&self, index: usize) -> Lowered<Item> {
        let found = if self.items.len() == 1 { self.items.first() } else { self.items.get(index) };
        found.map_or_else(|| unsupported("an operation on vectors of different lengths"), |&item| Ok(item))
    }
}

impl Emitter<'_> {
    /// Calls `scalar` for each leaf of the result, with that element of each operand.
    pub(super) fn elementwise(
        &mut self,
        leaves: &[Leaf],
        operands: &[Operand],
        mut scalar: impl FnMut(&mut Self, Leaf, &[Item]) -> Lowered<Item>,
    ) -> Lowered<Items> {
        let mut each = |(index, &leaf): (usize, &Leaf)| {
            let args: SmallVec<[Item; 4]> = operands.iter().map(|it| it.element(index)).collect::<Lowered<_>>()?;
            self.check_size()?;
            scalar(self, leaf, &args)
        };
        leaves.iter().enumerate().map(&mut each).collect()
    }

    pub(super) fn operation(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Operand]) -> Lowered<Items> {
        let leaves = self.leaves(ty)?;
        match (op, operands) {
            (Op::Cast(CastOp::BitCast), [from]) if from.items.len() != leaves.len() => {
                Ok(self.repack(&from.items, leaves.iter().map(|leaf| (leaf.kind, leaf.width))))
            }
            (Op::Cast(CastOp::AddrSpaceCast), _) => self.elementwise(&leaves, operands, |emitter, leaf, args| {
                let pointer = emitter.scalar(op, flags, leaf, args)?;
                Ok(emitter.converted_to(ty, pointer))
            }),
            (Op::ExtractElement, [vector, index]) => Ok(smallvec![self.extract_element(&vector.items, index.items[0])]),
            (Op::InsertElement, [vector, element, index]) => {
                Ok(self.insert_element(&vector.items, element.items[0], index.items[0]))
            }
            (Op::ShuffleVector, [left, right, mask]) => {
                let both: Vec<Item> = left.items.iter().chain(&right.items).copied().collect();
                let pick = |&index: &Item| match self.known(index).and_then(|index| both.get(index as usize)) {
                    Some(&item) => item,
                    // Before LLVM 17 this was undef, which old front ends rely on and new ones cannot tell from poison.
                    None => self.unknown(both[0].kind, both[0].width, self.pool.0[index.reg.index()].doubt.is_poison()),
                };
                Ok(mask.items.iter().map(pick).collect())
            }
            (Op::ExtractValue, [aggregate, indices @ ..]) => {
                let start = self.first_leaf(aggregate.ty, indices)?;
                Ok(aggregate.items[start..start + leaves.len()].into())
            }
            (Op::InsertValue, [aggregate, member, indices @ ..]) => {
                let (start, mut items) = (self.first_leaf(aggregate.ty, indices)?, aggregate.items.clone());
                items[start..start + member.items.len()].copy_from_slice(&member.items);
                Ok(items)
            }
            _ => self.elementwise(&leaves, operands, |emitter, leaf, args| emitter.scalar(op, flags, leaf, args)),
        }
    }

    fn scalar(&mut self, op: Op, flags: Flags, leaf: Leaf, args: &[Item]) -> Lowered<Item> {
        match (op, args) {
            (Op::Binary(op), _) => self.binary(op, flags, args),
            (Op::FNeg, _) => self.float(FloatOp::Neg, flags, args),
            (Op::FCmp(predicate), _) => self.float(FloatOp::Compare(predicate), flags, args),
            (Op::ICmp(predicate), &[a, b]) => {
                // The order of two objects is not fixed, though whether they are one is.
                let ordered = !matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
                let args = [a, b].map(|item| if ordered { self.as_integer(item) } else { item });
                Ok(self.int_function(IntFn { flags, ..IntFn::new(IntOp::Compare(predicate), a.width) }, &args))
            }
            (Op::Select, &[condition, a, b]) => {
                let chosen = self.select(condition, a, b);
                self.under_flags(chosen, flags)
            }
            (Op::Freeze, &[item]) => Ok(self.each_word(item, |dst, src| Pure::Freeze { dst, src })),
            (Op::Cast(op), &[item]) => self.cast(op, flags, item, leaf),
            (Op::GetElementPtr { source }, [base, indices @ ..]) => self.element_pointer(source, flags, *base, indices),
            _ => unsupported(format!("`{}`", op.name())),
        }
    }

    /// What fast-math flags do to a value that is only passed on.
    pub(super) fn under_flags(&mut self, item: Item, flags: Flags) -> Lowered<Item> {
        let flags = flags & (Flags::NNAN | Flags::NINF | Flags::NSZ);
        if flags.is_empty() || item.kind == Kind::Int {
            Ok(item)
        } else {
            self.float(FloatOp::Identity, flags, &[item])
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, flags: Flags, args: &[Item]) -> Lowered<Item> {
        let op = match op {
            BinaryOp::FAdd => return self.float(FloatOp::Add, flags, args),
            BinaryOp::FSub => return self.float(FloatOp::Sub, flags, args),
            BinaryOp::FMul => return self.float(FloatOp::Mul, flags, args),
            BinaryOp::FDiv => return self.float(FloatOp::Div, flags, args),
            BinaryOp::FRem => return self.float(FloatOp::Rem, flags, args),
            BinaryOp::Add => IntOp::Add,
            BinaryOp::Sub => IntOp::Sub,
            BinaryOp::Mul => IntOp::Mul,
            BinaryOp::UDiv => IntOp::UDiv,
            BinaryOp::SDiv => IntOp::SDiv,
            BinaryOp::URem => IntOp::URem,
            BinaryOp::SRem => IntOp::SRem,
            BinaryOp::Shl => IntOp::Shl,
            BinaryOp::LShr => IntOp::LShr,
            BinaryOp::AShr => IntOp::AShr,
            BinaryOp::And => IntOp::And,
            BinaryOp::Or => IntOp::Or,
            BinaryOp::Xor => IntOp::Xor,
        };
        Ok(self.int_function(IntFn { flags, ..IntFn::new(op, args[0].width) }, args))
    }

    /// A pointer as the integer that it is, and anything else as it is.
    pub(super) fn as_integer(&mut self, src: Item) -> Item {
        let Kind::Pointer(_) = src.kind else { return src };
        let dst = self.fresh(Kind::Int, src.width);
        self.addressed(Addressed::ToInteger { dst: dst.reg, src });
        dst
    }

    pub(super) fn as_pointer(&mut self, item: Item, kind: Kind, width: u32) -> Item {
        let resized = self.resize(item, width, false);
        Item { kind, ..self.each_word(resized, |dst, src| Pure::ToPointer { dst, src }) }
    }

    pub(super) fn convert_space(&mut self, src: Item, kind: Kind, width: u32) -> Item {
        if (src.kind, src.width) == (kind, width) {
            return src;
        }
        let dst = self.fresh(kind, width);
        self.addressed(Addressed::ConvertSpace { dst, src });
        dst
    }

    /// `pointer` as the result of a conversion to `ty`. A pointer to a parameter is kept as a generic one, so this is
    /// where one to any other memory becomes poison.
    pub(super) fn converted_to(&mut self, ty: Type, pointer: Item) -> Item {
        if self.cx.pointer_space(self.cx.scalar_type(ty)) != Some(address_space::PARAM) {
            return pointer;
        }
        let within = [Space::Param, Space::Local].map(|space| self.is_in_window(pointer, space));
        let is_parameter = self.int(IntOp::Or, &within);
        self.provided(is_parameter, pointer)
    }

    /// Whether the generic `pointer` is to `space`, which is not global memory.
    pub(super) fn is_in_window(&mut self, pointer: Item, space: Space) -> Item {
        let addressing = self.machine.addressing();
        let within = self.int_with(IntOp::Sub, pointer, addressing.window(space));
        self.compare(IntPredicate::Ult, within, addressing.window(Space::Local) - addressing.window(Space::Shared))
    }

    pub(super) fn cast(&mut self, op: CastOp, flags: Flags, item: Item, to: Leaf) -> Lowered<Item> {
        let mut int = |op| Ok(self.int_function(IntFn { op, width: item.width, to: to.width, flags }, &[item]));
        match (op, item.kind, to.kind) {
            (CastOp::Trunc, ..) => int(IntOp::Trunc),
            (CastOp::ZExt, ..) => int(IntOp::ZExt),
            (CastOp::SExt, ..) => int(IntOp::SExt),
            // Before LLVM 3.4, `bitcast` changed address spaces too.
            (CastOp::AddrSpaceCast | CastOp::BitCast, Kind::Pointer(_), Kind::Pointer(_)) => {
                Ok(self.convert_space(item, to.kind, to.width))
            }
            (CastOp::BitCast | CastOp::AddrSpaceCast, ..) => Ok(Item { kind: to.kind, ..item }),
            (CastOp::PtrToInt | CastOp::PtrToAddr, ..) => {
                let integer = self.as_integer(item);
                Ok(self.resize(integer, to.width, false))
            }
            (CastOp::IntToPtr, ..) => Ok(self.as_pointer(item, to.kind, to.width)),
            (CastOp::FpToUi | CastOp::FpToSi, ..) => {
                self.float_to_int(item, to.width, op == CastOp::FpToSi, Overflow::Poison)
            }
            (CastOp::UiToFp | CastOp::SiToFp, ..) => {
                let float = self.int_to_float(item, op == CastOp::SiToFp, to)?;
                if !flags.contains(Flags::NNEG) {
                    return Ok(float);
                }
                let positive = self.compare(IntPredicate::Sge, item, 0);
                Ok(self.provided(positive, float))
            }
            (CastOp::FpTrunc | CastOp::FpExt, ..) => match (format_or_quad(item.kind)?, format_or_quad(to.kind)?) {
                (Some(_), Some(format)) => self.float(FloatOp::Convert(format), flags, &[item]),
                (Some(format), None) => Ok(self.wide(WideFn::Extend(format), to.kind, to.width, &[item])),
                (None, Some(format)) => Ok(self.wide(WideFn::Truncate(format), to.kind, to.width, &[item])),
                (None, None) => Ok(item),
            },
        }
    }

    /// Rounds toward zero.
    pub(super) fn float_to_int(&mut self, item: Item, width: u32, signed: bool, overflow: Overflow) -> Lowered<Item> {
        Ok(match format_or_quad(item.kind)? {
            Some(format) if width <= 64 => {
                let function = FloatFn::new(FloatOp::ToInt { width: width as u8, signed, overflow }, format);
                self.exact_float(FloatFn { rounding: Rounding::Zero, ..function }, &[item])
            }
            from => self.wide(WideFn::ToInt { from, width, signed, overflow }, Kind::Int, width, &[item]),
        })
    }

    fn int_to_float(&mut self, item: Item, signed: bool, to: Leaf) -> Lowered<Item> {
        Ok(match format_or_quad(to.kind)? {
            Some(format) if !item.is_wide() => {
                self.exact_float(FloatFn::new(FloatOp::FromInt { width: item.width as u8, signed }, format), &[item])
            }
            format => self.wide(WideFn::FromInt { width: item.width, signed, to: format }, to.kind, to.width, &[item]),
        })
    }

    /// For each element that `index` can name, whether it does.
    fn names(&mut self, index: Item, len: usize) -> Vec<Item> {
        let reachable = (0..len as u64).take_while(|at| at.checked_shr(index.width).unwrap_or(0) == 0);
        reachable.map(|at| self.compare(IntPredicate::Eq, index, at)).collect()
    }

    fn extract_element(&mut self, vector: &[Item], index: Item) -> Item {
        let poison = self.unknown(vector[0].kind, vector[0].width, true);
        if let Some(index) = self.known(index) {
            return usize::try_from(index).ok().and_then(|index| vector.get(index)).map_or(poison, |&item| item);
        }
        let names = self.names(index, vector.len());
        names.into_iter().zip(vector).fold(poison, |others, (named, &item)| self.select(named, item, others))
    }

    fn insert_element(&mut self, vector: &[Item], element: Item, index: Item) -> Items {
        let mut items = Items::from(vector);
        match self.known(index) {
            Some(index) if index < vector.len() as u64 => items[index as usize] = element,
            _ => {
                let names = self.names(index, vector.len());
                let in_range = self.compare(IntPredicate::Ult, index, names.len() as u64);
                let may_overrun = (names.len() as u64).checked_shr(index.width).unwrap_or(0) == 0;
                for (at, item) in items.iter_mut().enumerate() {
                    *item = names.get(at).map_or(*item, |&named| self.select(named, element, *item));
                    *item = if may_overrun { self.provided(in_range, *item) } else { *item };
                }
            }
        }
        items
    }

    /// Where the member that `indices` name starts among the leaves of `ty`.
    fn first_leaf(&self, mut ty: Type, indices: &[Operand]) -> Lowered<usize> {
        let mut start = 0;
        for index in indices.iter().map(|index| self.known(index.items[0]).unwrap_or(0)) {
            let Some(member) = self.cx.member_type(ty, index) else { return unsupported("an index out of range") };
            start += match self.cx.kind(ty) {
                TypeKind::Struct(data) => {
                    let before = data.fields[..index as usize].iter().map(|&field| Ok(self.leaves(field)?.len()));
                    before.sum::<Lowered<usize>>()?
                }
                _ => self.leaves(member)?.len() * index as usize,
            };
            ty = member;
        }
        Ok(start)
    }

    fn element_pointer(&mut self, source: Type, flags: Flags, mut pointer: Item, indices: &[Item]) -> Lowered<Item> {
        let (cx, layouts, mut ty) = (self.cx, &self.scope.layouts, source);
        for (position, &index) in indices.iter().enumerate() {
            let known = self.known(index);
            let Some(member) = (if position == 0 { Some(ty) } else { cx.member_type(ty, known.unwrap_or(0)) }) else {
                return unsupported("a `getelementptr` with such indices");
            };
            let (index, scale) = match cx.kind(ty) {
                TypeKind::Struct(_) if position > 0 => {
                    (self.literal(64, 1), layouts.member_offset(cx, ty, known.unwrap_or(0)))
                }
                TypeKind::Vector { .. } if position > 0 => (index, layouts.store_size(cx, member)),
                _ => (index, layouts.size(cx, member)),
            };
            if self.known(index).is_none_or(|number| signed(number, index.width) != 0 && scale != 0) {
                pointer = self.offset(pointer, index, scale, flags);
            }
            ty = member;
        }
        Ok(pointer)
    }

    /// `base + index × scale`, where `index` is signed.
    pub(super) fn offset(&mut self, base: Item, index: Item, scale: u64, flags: Flags) -> Item {
        let Kind::Pointer(space) = base.kind else { return base };
        let index = if index.width > base.width { self.resize(index, base.width, true) } else { index };
        let dst = self.fresh(base.kind, base.width);
        let (index_width, width) = (index.width, base.width);
        let offset = Offset { dst: dst.reg, base: base.reg, index: index.reg, index_width, scale, width, space, flags };
        self.addressed(Addressed::Offset(offset));
        dst
    }
}

/// `None` is `fp128`.
fn format_or_quad(kind: Kind) -> Lowered<Option<Format>> {
    match kind.format() {
        None if kind != Kind::Float(FloatKind::Fp128) => unsupported("a conversion of another target's float type"),
        format => Ok(format),
    }
}
