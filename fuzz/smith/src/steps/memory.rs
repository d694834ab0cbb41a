//! Loads and stores in every address space, of any type at any offset.

use warpsmith_ir::{Flags, Type, Value, address_space};

use crate::build::region::{Cell, Handle, cells_of};
use crate::build::spot::{Spot, align_at};
use crate::build::{Smith, Style, Val};
use crate::number::Ty;

/// The spaces that a generic pointer is tested for, by their names in `llvm.nvvm.isspacep`.
pub(super) const SPACES: [(&str, u32); 3] =
    [("global", address_space::GLOBAL), ("shared", address_space::SHARED), ("local", address_space::LOCAL)];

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
            self.output(&word, Style::default());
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

    /// Asks which space a generic pointer leads into, where that differs by thread.
    pub(super) fn space_test(&mut self) {
        let handles = [self.some_region(false), self.new_region()];
        let [Some(first), Some(second)] = handles.map(|handle| self.regions[handle.region].home) else { return };
        let pointers = handles.map(|handle| self.cast_pointer(handle.pointer, address_space::GENERIC));
        let condition = self.input_where(Ty::I1, &|_, _| true);
        let (pointer, (name, space)) = (self.choose(condition.value, pointers), self.draw.pick(&SPACES));
        let value = self.intrinsic(&format!("nvvm.isspacep.{name}"), Type::I1, &[pointer]);
        let [if_true, if_false] = [first, second].map(|home| self.splat(Ty::I1, (home == space).into()));
        self.keep(self.selected(value, &condition, [&if_true, &if_false]));
    }
}
