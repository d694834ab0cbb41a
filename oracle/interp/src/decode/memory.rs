//! Loads, stores, stack slots, atomics and variadic arguments, on values of any type.

use smallvec::smallvec;
use warpsmith_ir::{self as ir, Align, Flags, IntPredicate, RmwOp, Type};
use warpsmith_machine::{Access, Ordering, Space};

use super::emit::Emitter;
use super::shape::units;
use super::values::Operand;
use super::{Lowered, unsupported};
use crate::code::{Atomic, Item, Items, Kind, Memory, Op, Place, Pure, Reg, Transfer};
use crate::scalar::float::{FloatOp, NanRule};
use crate::scalar::int::{Arithmetic, IntOp};

/// A narrower `cmpxchg` becomes one of a whole word, so a weak one may fail because a neighbouring byte has changed.
const ATOMIC_WORD_BITS: u32 = 32;

/// How an access with this ordering, or with none and these flags, synchronises.
pub(super) fn ordering(atomic: Option<ir::Ordering>, flags: Flags) -> Ordering {
    match atomic {
        Some(ir::Ordering::Release | ir::Ordering::AcqRel | ir::Ordering::SeqCst) => Ordering::Release,
        None if !flags.contains(Flags::VOLATILE) => Ordering::Plain,
        _ => Ordering::Relaxed,
    }
}

impl Place {
    /// `size` bytes further on by `offset`. Only the start of the whole is held to its alignment.
    pub(super) fn part(self, offset: u64, size: u32) -> Self {
        let align = if offset == 0 { self.access.align } else { 1 };
        Self { access: Access { offset: self.access.offset + offset as i64, size, align, ..self.access }, ..self }
    }
}

impl Emitter<'_> {
    pub(super) fn place(&self, pointer: Item, align: u64, ordering: Ordering) -> Lowered<Place> {
        let Kind::Pointer(space) = pointer.kind else { return unsupported("an access through no pointer") };
        Ok(Place {
            address: pointer.reg,
            access: Access { space, size: 0, align, offset: 0, ordering, line: self.line },
        })
    }

    pub(super) fn plain_place(&self, pointer: Item, align: u64) -> Lowered<Place> {
        self.place(pointer, align, Ordering::Plain)
    }

    pub(super) fn alignment(&self, stated: Option<Align>, ty: Type) -> u64 {
        stated.unwrap_or_else(|| self.scope.layouts.align(self.cx, ty)).bytes()
    }

    pub(super) fn generic_width(&self) -> u32 {
        self.scope.layouts.rules().pointer_bits(0)
    }

    fn transfers(item: Item, place: Place, offset: u64) -> impl Iterator<Item = Transfer> {
        item.words().zip((offset..).step_by(8)).map(move |(word, offset)| {
            let Place { address, access } = place.part(offset, word.width.div_ceil(8));
            Transfer { value: if item.is_wide() { word } else { item }, address, access }
        })
    }

    pub(super) fn load_into(&mut self, dst: Item, place: Place, offset: u64) {
        Self::transfers(dst, place, offset).for_each(|transfer| self.push(Op::Load(transfer)));
        if dst.is_wide() {
            self.pure(Pure::SharePoison(dst));
        }
    }

    pub(super) fn load_item(&mut self, kind: Kind, width: u32, place: Place, offset: u64) -> Item {
        let dst = self.fresh(kind, width);
        self.load_into(dst, place, offset);
        dst
    }

    pub(super) fn store_item(&mut self, item: Item, place: Place, offset: u64) {
        Self::transfers(item, place, offset).for_each(|transfer| self.push(Op::Store(transfer)));
    }

    pub(super) fn load(&mut self, ty: Type, place: Place) -> Lowered<Items> {
        let mut items = Items::new();
        for unit in units(&self.leaves(ty)?) {
            let kind = if unit.len() == 1 { unit[0].kind } else { Kind::Int };
            let whole = self.load_item(kind, unit[0].width * unit.len() as u32, place, unit[0].offset / 8);
            items.extend(self.unpack(whole, unit));
        }
        Ok(items)
    }

    /// The scalars of a vector, or one alone, as one integer in which poison keeps to its own element.
    pub(super) fn stored_form(&mut self, items: &[Item]) -> Item {
        let soften = |&item: &Item| {
            let item = self.as_integer(item);
            if items.len() == 1 { item } else { self.each_word(item, |dst, src| Pure::Soften { dst, src }) }
        };
        let softened: Items = items.iter().map(soften).collect();
        self.pack(&softened)
    }

    /// The padding of an aggregate becomes undef.
    pub(super) fn store(&mut self, value: &Operand, place: Place) -> Lowered<()> {
        let (mut rest, mut written) = (&value.items[..], 0);
        let mut skip_to = |emitter: &mut Self, start: u64, end: u64| {
            if start > written {
                emitter.push(Op::Memory(Memory::Forget { place: place.part(written, 0), size: start - written }));
            }
            written = end;
        };
        for unit in units(&self.leaves(value.ty)?) {
            let (items, start) = (rest.split_off(..unit.len()).unwrap_or_default(), unit[0].offset / 8);
            let whole = if let [only] = *items { only } else { self.stored_form(items) };
            skip_to(self, start, start + u64::from(whole.width.div_ceil(8)));
            self.store_item(whole, place, start);
        }
        skip_to(self, self.scope.layouts.store_size(self.cx, value.ty), 0);
        Ok(())
    }

    pub(super) fn alloca(&mut self, kind: Kind, width: u32, size: u64, align: u64, count: Option<Item>) -> Item {
        let count = match count {
            Some(count) => self.resize(count, count.width.min(64), false),
            None => self.literal(32, 1),
        };
        let dst = self.fresh(kind, width);
        self.push(Op::Memory(Memory::Alloca { dst, count, size, align }));
        dst
    }

    pub(super) fn copy_memory(&mut self, to: Place, from: Place, size: Item, may_overlap: bool) {
        self.push(Op::Memory(Memory::Copy { to: to.into(), from: from.into(), size, may_overlap }));
    }

    /// The callee's own copy of a `byval` parameter.
    pub(super) fn copy_by_value(&mut self, pointer: Item, ty: Type, align: Option<Align>) -> Lowered<Item> {
        let (size, align) = (self.scope.layouts.size(self.cx, ty), self.alignment(align, ty));
        let copy = self.alloca(pointer.kind, pointer.width, size, align, None);
        let size = self.literal(64, size);
        self.copy_memory(self.plain_place(copy, 1)?, self.plain_place(pointer, 1)?, size, false);
        Ok(copy)
    }

    /// `update` gets the old value, and gives the new one and whether to store it. Returns the old value.
    fn atomic(
        &mut self,
        place: Place,
        ty: Type,
        commutes: Option<(u8, Option<Reg>)>,
        update: impl FnOnce(&mut Self, Item, &[Item]) -> Lowered<(Item, Item)>,
    ) -> Lowered<Items> {
        let leaves = self.leaves(ty)?;
        let width = leaves.iter().map(|leaf| leaf.width).sum::<u32>();
        if !(8..=128).contains(&width) || !width.is_power_of_two() {
            return unsupported(format!("an atomic operation on {width} bits"));
        }
        let (old, first) = (self.fresh(Kind::Int, width), self.ops.len());
        let items = self.unpack_pointers(old, &leaves);
        let (new, condition) = update(self, old, &items)?;
        self.lines.truncate(first);
        let update =
            self.ops.drain(first..).filter_map(|op| if let Op::Pure(op) = op { Some(op) } else { None }).collect();
        let atomic = Atomic { place: place.part(0, width / 8), old, update, new, condition: condition.reg, commutes };
        self.push(Op::Memory(Memory::Atomic(Box::new(atomic))));
        Ok(items)
    }

    /// The old value, and whether `new` took its place.
    pub(super) fn compare_exchange(
        &mut self,
        place: Place,
        expected: &Operand,
        new: &Operand,
        weak: bool,
    ) -> Lowered<Items> {
        let (wanted, new, mut success) = (self.pack(&expected.items), self.stored_form(&new.items), None);
        let mut items = self.atomic(place, expected.ty, None, |emitter, old, items| {
            let old = if let [only] = *items { only } else { old };
            let mut succeeds = emitter.int(IntOp::Compare(IntPredicate::Eq), &[old, wanted]);
            if weak && old.width < ATOMIC_WORD_BITS {
                let disturbed = emitter.unspecified(1);
                let undisturbed = emitter.int_with(IntOp::Xor, disturbed, 1);
                succeeds = emitter.int(IntOp::And, &[succeeds, undisturbed]);
            }
            success = Some(succeeds);
            Ok((new, succeeds))
        })?;
        items.extend(success);
        Ok(items)
    }

    pub(super) fn read_modify_write(&mut self, op: RmwOp, place: Place, value: &Operand, used: bool) -> Lowered<Items> {
        let commutes = match op {
            RmwOp::Xchg | RmwOp::Nand | RmwOp::USubCond => None,
            RmwOp::Sub => Some((RmwOp::Add as u8, None)),
            RmwOp::FSub => Some((RmwOp::FAdd as u8, None)),
            RmwOp::UIncWrap | RmwOp::UDecWrap => Some((op as u8, Some(value.items[0].reg))),
            _ => Some((op as u8, None)),
        };
        let (exchanged, always) = ((op == RmwOp::Xchg).then(|| self.stored_form(&value.items)), self.literal(1, 1));
        self.atomic(place, value.ty, commutes.filter(|_| !used), |emitter, _, old| {
            if let Some(new) = exchanged {
                return Ok((new, always));
            }
            let new = old.iter().zip(&value.items).map(|(&old, &operand)| emitter.updated(op, old, operand));
            let new: Items = new.collect::<Lowered<_>>()?;
            Ok((emitter.pack(&new), always))
        })
    }

    fn updated(&mut self, op: RmwOp, old: Item, operand: Item) -> Lowered<Item> {
        let both = [old, operand];
        let mut extreme = |max, nan| self.float(FloatOp::Extreme { max, nan }, Flags::empty(), &both);
        let op = match op {
            RmwOp::FMax | RmwOp::FMin => return extreme(op == RmwOp::FMax, NanRule::Lax),
            RmwOp::FMaximum | RmwOp::FMinimum => return extreme(op == RmwOp::FMaximum, NanRule::Propagate),
            // The threads may come in any order, which regroups the sum.
            RmwOp::FAdd => return self.float(FloatOp::Add, Flags::REASSOC, &both),
            RmwOp::FSub => return self.float(FloatOp::Sub, Flags::REASSOC, &both),
            RmwOp::Xchg => return Ok(operand),
            RmwOp::Nand | RmwOp::UIncWrap | RmwOp::UDecWrap | RmwOp::USubCond => {
                return Ok(self.compound(op, old, operand));
            }
            RmwOp::Add => IntOp::Add,
            RmwOp::Sub => IntOp::Sub,
            RmwOp::And => IntOp::And,
            RmwOp::Or => IntOp::Or,
            RmwOp::Xor => IntOp::Xor,
            RmwOp::Max => IntOp::SMax,
            RmwOp::Min => IntOp::SMin,
            RmwOp::UMax => IntOp::UMax,
            RmwOp::UMin => IntOp::UMin,
            RmwOp::USubSat => IntOp::Saturating { op: Arithmetic::Sub, signed: false },
        };
        Ok(self.int(op, &both))
    }

    fn compound(&mut self, op: RmwOp, old: Item, operand: Item) -> Item {
        let (both, zero) = ([old, operand], self.literal(old.width, 0));
        let below = self.int(IntOp::Compare(IntPredicate::Ult), &both);
        match op {
            RmwOp::Nand => {
                let (and, all) = (self.int(IntOp::And, &both), self.constant_of(Kind::Int, old.width, [u64::MAX; 2]));
                self.int(IntOp::Xor, &[and, all])
            }
            RmwOp::UIncWrap => {
                let next = self.int_with(IntOp::Add, old, 1);
                self.select(below, next, zero)
            }
            // One less than zero is above any limit.
            RmwOp::UDecWrap => {
                let previous = self.int_with(IntOp::Sub, old, 1);
                self.int(IntOp::UMin, &[previous, operand])
            }
            _ => {
                let difference = self.int(IntOp::Sub, &both);
                self.select(below, old, difference)
            }
        }
    }

    /// Lays the variadic arguments of a call out on the stack, each at its alignment, and gives their generic address.
    /// A `byval` one comes with the type that it points to.
    pub(super) fn pass_variadic(&mut self, args: &[(&Operand, Option<Type>)]) -> Lowered<Item> {
        let (mut offsets, mut size, mut most) = (Vec::new(), 0u64, 8);
        for ty in args.iter().map(|(arg, pointee)| pointee.unwrap_or(arg.ty)) {
            let align = self.scope.layouts.align(self.cx, ty);
            offsets.push(align.round_up(size));
            size = align.round_up(size).saturating_add(self.scope.layouts.size(self.cx, ty));
            most = most.max(align.bytes());
        }
        let buffer = self.alloca(Kind::Pointer(Space::Generic), self.generic_width(), size, most, None);
        for (&(arg, pointee), offset) in args.iter().zip(offsets) {
            let to = self.plain_place(buffer, 1)?.part(offset, 0);
            match pointee {
                Some(ty) => {
                    let size = self.literal(64, self.scope.layouts.size(self.cx, ty));
                    self.copy_memory(to, self.plain_place(arg.items[0], 1)?, size, false);
                }
                None => self.store(arg, to)?,
            }
        }
        Ok(buffer)
    }

    /// A `va_list` is one generic pointer.
    pub(super) fn list_cursor(&mut self, list: Item) -> Lowered<Items> {
        Ok(smallvec![self.load_item(
            Kind::Pointer(Space::Generic),
            self.generic_width(),
            self.plain_place(list, 1)?,
            0
        )])
    }

    pub(super) fn next_variadic(&mut self, list: Item, ty: Type) -> Lowered<Items> {
        let (cursor, align) = (self.list_cursor(list)?[0], self.alignment(None, ty));
        let ahead = self.int_with(IntOp::Add, cursor, align - 1);
        let aligned = Item { kind: cursor.kind, ..self.int_with(IntOp::And, ahead, !(align - 1)) };
        let next =
            Item { kind: cursor.kind, ..self.int_with(IntOp::Add, aligned, self.scope.layouts.size(self.cx, ty)) };
        self.store_item(next, self.plain_place(list, 1)?, 0);
        self.load(ty, self.plain_place(aligned, 1)?)
    }

    /// Makes the operations of `guarded` run only in the lanes where `condition` holds.
    pub(super) fn guard(&mut self, condition: Item, guarded: impl FnOnce(&mut Self)) {
        let at = self.ops.len();
        self.push(Op::Guard { condition: condition.reg, skip: 0 });
        guarded(self);
        self.ops[at] = Op::Guard { condition: condition.reg, skip: self.ops.len() as u32 };
        self.push(Op::Enter { steps: 1 });
    }
}
