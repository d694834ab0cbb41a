//! Loads, stores and copies in every address space, of any type at any offset.

use warpsmith_ir::{AttributeValue, Attributes, Flags, Op, Type, Value};

use crate::build::region::{Cell, Handle, Spot, align_at, cells_of};
use crate::build::{Smith, Val};
use crate::number::Ty;

impl Smith<'_> {
    /// A type that the region has room for, and a place for it that is mostly aligned.
    fn typed_spot(&mut self, handle: Handle) -> Option<(Ty, Spot)> {
        let (drawn, size) = (self.any_type(), self.regions[handle.region].size);
        let fallback = Ty::int(self.draw.pick(&[8, 8, 16]));
        let ty = [drawn, drawn.element(), fallback].into_iter().find(|ty| ty.is_whole_bytes() && ty.bytes() <= size)?;
        let natural = ty.bytes().next_power_of_two();
        let align = self.draw.pick(&[natural, natural, natural, ty.element().bytes().next_power_of_two(), 1]);
        Some((ty, self.spot(handle, ty.bytes(), align)?))
    }

    fn at_times_volatile(&mut self, access: Value) {
        if self.draw.percent(12) {
            self.flag(access, Flags::VOLATILE);
        }
    }

    pub(super) fn load_at(&mut self, spot: &Spot, ty: Ty) -> Val {
        let interned = self.ty(ty);
        Val::exact(self.load(interned, spot.pointer, spot.align), ty, self.contents(spot, ty))
    }

    pub(super) fn store_at(&mut self, spot: &Spot, val: &Val) -> Value {
        self.record_store(spot, val);
        self.store(val.value, spot.pointer, spot.align)
    }

    pub(super) fn read(&mut self) {
        let handle = self.some_region(false);
        self.read_from(handle);
    }

    pub(super) fn read_from(&mut self, handle: Handle) {
        let Some((ty, spot)) = self.typed_spot(handle) else { return };
        let loaded = self.load_at(&spot, ty);
        if self.regions[handle.region].writable {
            self.at_times_volatile(loaded.value);
        }
        self.keep_widened(loaded);
    }

    pub(super) fn write(&mut self) {
        let handle = self.some_region(true);
        self.write_to(handle);
        self.look_at(handle);
    }

    pub(super) fn write_to(&mut self, handle: Handle) {
        let Some((ty, spot)) = self.typed_spot(handle) else { return };
        let val = if self.draw.percent(15) { self.constant_where(ty, &|_| true) } else { self.exact_operand(ty) };
        let store = self.store_at(&spot, &val);
        self.at_times_volatile(store);
    }

    /// Reads some or all of a region, so that a wrong write shows.
    pub(super) fn look_at(&mut self, handle: Handle) {
        let region = &self.regions[handle.region];
        let (size, align) = (region.size, region.align);
        if !size.is_multiple_of(8) || size > 32 || region.cells.contains(&Cell::Unusable) || self.draw.coin() {
            return self.read_from(handle);
        }
        for offset in (0..size).step_by(8) {
            let spot = self.fixed_spot(handle.region, handle.pointer, offset, align_at(align, offset).min(8));
            let word = self.load_at(&spot, Ty::I64);
            self.output(&word, 1);
        }
    }

    fn fixed_spot(&mut self, region: usize, start: Value, offset: usize, align: u64) -> Spot {
        Spot { region, pointer: self.offset(start, offset), offsets: vec![offset; self.threads], align }
    }

    /// Accesses side by side, which a compiler may merge, with one between them that may alias.
    pub(super) fn neighbours(&mut self) {
        let (handle, element) = (self.some_region(true), self.any_scalar());
        let element = if element.is_whole_bytes() && element.bytes().is_power_of_two() { element } else { Ty::I32 };
        let (count, size) = (self.draw.pick(&[2, 4, 4, 3]), element.bytes());
        let whole = (count * size).next_power_of_two();
        let Some(first) = self.spot(handle, count * size, whole) else { return self.read_from(handle) };
        let (stores, interrupted, backwards) = (self.draw.coin(), self.draw.below(2 * count), self.draw.percent(25));
        for turn in 0..count {
            let offset = size * if backwards { count - 1 - turn } else { turn };
            let (pointer, align) = (self.offset(first.pointer, offset), align_at(first.align as usize, offset));
            let offsets = first.offsets.iter().map(|start| start + offset).collect();
            let spot = Spot { region: first.region, pointer, offsets, align };
            if stores {
                let val = self.exact_operand(element);
                self.store_at(&spot, &val);
            } else {
                let loaded = self.load_at(&spot, element);
                self.keep(loaded);
            }
            if turn == interrupted {
                if self.draw.coin() { self.write_to(handle) } else { self.read_from(handle) }
            }
        }
        if stores {
            self.look_at(handle);
        }
    }

    /// An access through a pointer that leads into one of two regions, by thread.
    pub(super) fn either_pointer(&mut self) {
        let (stores, ty) = (self.draw.coin(), Ty::int(self.draw.pick(&[8, 16, 32, 32])));
        let handles = [self.some_region(stores), self.new_region()];
        let [Some(first), Some(second)] = handles.map(|handle| self.spot(handle, ty.bytes(), ty.bytes())) else {
            return;
        };
        let same_space = self.space_of(first.pointer) == self.space_of(second.pointer);
        let pointers =
            [&first, &second].map(|spot| if same_space { spot.pointer } else { self.cast_pointer(spot.pointer, 0) });
        let condition = self.input_where(Ty::I1, &|_, _| true);
        let pointer = self.choose(condition.value, pointers);
        let (align, interned) = (first.align.min(second.align), self.ty(ty));
        if stores {
            let val = self.exact_operand(ty);
            self.store(val.value, pointer, align);
            for thread in self.active() {
                let spot = if condition.of_thread(thread) == Some(&[1]) { &first } else { &second };
                self.record(spot, thread, 0, &cells_of(&val, thread));
            }
            return handles.into_iter().for_each(|handle| self.look_at(handle));
        }
        let value = self.load(interned, pointer, align);
        let arms = [&first, &second].map(|spot| Val::exact(value, ty, self.contents(spot, ty)));
        let loaded = self.selected(value, &condition, [&arms[0], &arms[1]]);
        self.keep_widened(loaded);
    }

    pub(super) fn copy(&mut self) {
        let (to, from) = (self.some_region(true), self.some_region(false));
        let room = self.regions[to.region].size.min(self.regions[from.region].size);
        let (most, align) = (self.draw.between(1, room as u32) as usize, self.draw.pick(&[1, 1, 2, 4, 8]));
        let (Some(target), Some(source)) = (self.spot(to, most, align), self.spot(from, most, align)) else { return };
        let size_type = self.draw.pick(&[Ty::I64, Ty::I32]);
        let size = if self.draw.percent(65) {
            self.splat(size_type, most as u128)
        } else {
            self.input_with(size_type, &mut |draw, _| draw.below(most + 1) as u128)
        };
        let byte = self.draw.percent(30).then(|| self.operand_or_constant(Ty::I8));
        for thread in self.active() {
            let size = size.of_thread(thread).map_or(0, |size| size[0] as usize);
            let cells = match &byte {
                Some(byte) => cells_of(byte, thread).repeat(size),
                None => self.cells(from.region, thread, source.offsets[thread], size).to_vec(),
            };
            self.record(&target, thread, 0, &cells);
        }
        let (to_space, from_space) = (self.space_of(target.pointer), self.space_of(source.pointer));
        let name = match byte {
            Some(_) => format!("memset.p{to_space}.{size_type}"),
            None if to.region == from.region || self.draw.percent(25) => {
                format!("memmove.p{to_space}.p{from_space}.{size_type}")
            }
            None => format!("memcpy.p{to_space}.p{from_space}.{size_type}"),
        };
        let (second, not_volatile) = (byte.as_ref().map_or(source.pointer, |byte| byte.value), self.int(Type::I1, 0));
        let aligns = [Some(target.align), byte.is_none().then_some(source.align)];
        self.aligned_call(&name, Type::VOID, &[target.pointer, second, size.value, not_volatile], &aligns);
        self.look_at(to);
    }

    /// A call of an intrinsic, with `align` on its first arguments.
    fn aligned_call(&mut self, name: &str, result: Type, arguments: &[Value], aligns: &[Option<u64>]) -> Value {
        let mut call = self.intrinsic_call(name, result, arguments);
        if let Op::Call { signature, .. } = &mut call.op {
            let cx = &mut self.module.cx;
            let mut data = cx.signature(*signature).clone();
            let mut attribute = |align| cx.with_attribute(Attributes::EMPTY, "align", AttributeValue::Int(align));
            data.params = aligns.iter().map(|align| align.map_or(Attributes::EMPTY, &mut attribute)).collect();
            *signature = cx.intern_signature(data);
        }
        self.push(call).into()
    }

    /// A load or store of those elements of a vector that a mask picks.
    pub(super) fn masked(&mut self) {
        let (handle, stores) = (self.some_region(true), self.draw.coin());
        let ty = self.draw.pick(&[Ty::I32, Ty::F32, Ty::int(16), Ty::I8, Ty::I64]).vector(self.draw.pick(&[2, 4]));
        let align = self.draw.pick(&[ty.bytes(), ty.element().bytes()]);
        let Some(spot) = self.spot(handle, ty.bytes(), align) else { return self.read_from(handle) };
        let shape = ty.with_bits(1);
        let mask = if self.draw.percent(25) { self.constant_where(shape, &|_| true) } else { self.condition(shape) };
        let (other, old) = (self.exact_operand(ty), Val::exact(spot.pointer, ty, self.contents(&spot, ty)));
        let suffix = format!("{ty}.p{}", self.space_of(spot.pointer));
        // LLVM 22 moved the alignment from an argument to an attribute.
        let (align, as_attribute) = (spot.align, self.target.llvm >= 22);
        let as_argument = (!as_attribute).then(|| self.int(Type::I32, align.into()));
        let (on_pointer, place) = (as_attribute.then_some(align), [Some(spot.pointer), as_argument, Some(mask.value)]);
        let mut arguments: Vec<Value> = place.into_iter().flatten().collect();
        if stores {
            arguments.insert(0, other.value);
            let call =
                self.aligned_call(&format!("masked.store.{suffix}"), Type::VOID, &arguments, &[None, on_pointer]);
            self.record_store(&spot, &self.selected(call, &mask, [&other, &old]));
            return self.look_at(handle);
        }
        arguments.push(other.value);
        let result = self.ty(ty);
        let value = self.aligned_call(&format!("masked.load.{suffix}"), result, &arguments, &[on_pointer]);
        self.keep(self.selected(value, &mask, [&old, &other]));
    }
}
