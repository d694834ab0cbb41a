//! Memory whose bytes the generator follows. Each thread has its own copy of a region that can be written, so there is
//! no race.

use warpsmith_ir::{
    Align, Attributes, Const, Flags, Global, GlobalKind, InstData, Linkage, Op, Type, Value, Variable, address_space,
};
use warpsmith_launch::{Buffer, ElementType};

use super::io::Role;
use super::spot::align_at;
use super::{Smith, Val};
use crate::number::{Ty, sample, to_bytes};

/// No shared variable is added once a block has so many bytes of them.
const SHARED_BUDGET: usize = 32 << 10;

/// What the generator knows of one byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cell {
    Known(u8),
    /// Settled, but not worked out.
    Defined,
    /// Unset, padding, or part of an address.
    Unusable,
}

pub(crate) struct Region {
    /// The address space that it lies in, if a pointer may be cast to that.
    pub(crate) home: Option<u32>,
    pub(crate) size: usize,
    pub(crate) align: usize,
    pub(crate) writable: bool,
    /// Thread after thread.
    pub(crate) cells: Vec<Cell>,
}

#[derive(Clone, Copy)]
enum Storage {
    Stack,
    Buffer,
    Shared,
    Variable,
}

/// A region, and a pointer to its start in the function under construction.
#[derive(Clone, Copy)]
pub(crate) struct Handle {
    pub(crate) region: usize,
    pub(crate) pointer: Value,
}

/// The bytes of one thread's `val`.
pub(crate) fn cells_of(val: &Val, thread: usize) -> Vec<Cell> {
    match val.of_thread(thread) {
        Some(lanes) => to_bytes(val.ty, lanes).map(Cell::Known).collect(),
        None => vec![Cell::Defined; val.ty.bytes()],
    }
}

impl Smith<'_> {
    pub(crate) fn add_region(&mut self, region: Region, pointer: Value) -> Handle {
        self.regions.push(region);
        let handle = Handle { region: self.regions.len() - 1, pointer };
        self.frame.handles.push(handle);
        handle
    }

    /// Forgets what memory holds, since code that is still to be built may run before what is built next.
    pub(crate) fn forget_memory(&mut self) {
        let cells = self.regions.iter_mut().filter(|region| region.writable).flat_map(|region| &mut region.cells);
        cells.filter(|cell| **cell != Cell::Unusable).for_each(|cell| *cell = Cell::Defined);
    }

    /// A region that is at hand, or the caller's, or a new one.
    pub(crate) fn some_region(&mut self, writable: bool) -> Handle {
        if self.draw.percent(70) {
            if let Some(handle) = self.region_at_hand(writable) {
                return handle;
            }
            let outer = if self.in_kernel() { None } else { self.in_caller(|it| it.generic_region_at_hand(writable)) };
            if let Some(Handle { region, pointer }) = outer {
                let handle = Handle { region, pointer: self.import(pointer, Attributes::EMPTY) };
                self.frame.handles.push(handle);
                return handle;
            }
        }
        self.new_region()
    }

    fn region_at_hand(&mut self, writable: bool) -> Option<Handle> {
        self.draw.pick_where(&self.frame.handles, |handle| !writable || self.regions[handle.region].writable)
    }

    pub(crate) fn generic_region_at_hand(&mut self, writable: bool) -> Option<Handle> {
        let handle = self.region_at_hand(writable)?;
        let pointer = if self.draw.percent(70) { self.cast_pointer(handle.pointer, 0) } else { handle.pointer };
        Some(Handle { pointer, ..handle })
    }

    /// A region that can be written, with every byte set.
    pub(crate) fn new_region(&mut self) -> Handle {
        let element = Ty::int(self.draw.pick(&[32, 32, 64, 64, 16]));
        let size = element.bytes() * self.draw.pick(&[2, 4, 4]);
        let align = self.draw.pick(&[element.bytes().max(4), size.min(16)]);
        let (buffer, shared) = (4 * usize::from(self.in_kernel()), 3 * usize::from(self.has_shared_room()));
        let kind = self.draw.weighted(&[
            (4, Storage::Stack),
            (buffer, Storage::Buffer),
            (shared, Storage::Shared),
            (1, Storage::Variable),
        ]);
        let mut cells = vec![Cell::Known(0); size * self.threads];
        let (home, pointer) = match kind {
            Storage::Stack => (address_space::LOCAL, self.slot_of(element, size / element.bytes(), align)),
            Storage::Buffer => (address_space::GLOBAL, self.scratch_buffer(size, &mut cells)),
            Storage::Shared => (address_space::SHARED, self.variable_rows(address_space::SHARED, size, align)),
            Storage::Variable => (address_space::GLOBAL, self.variable_rows(address_space::GLOBAL, size, align)),
        };
        if home == address_space::GLOBAL && self.reach.repeats {
            cells.fill(Cell::Defined);
        }
        for offset in (0..size).step_by(element.bytes()).filter(|_| home != address_space::GLOBAL) {
            let (val, place) = (self.operand_or_constant(element), self.offset(pointer, offset));
            self.store(val.value, place, align_at(align, offset));
            for thread in self.active() {
                cells[thread * size + offset..][..element.bytes()].copy_from_slice(&cells_of(&val, thread));
            }
        }
        self.add_region(Region { home: Some(home), size, align, writable: true, cells }, pointer)
    }

    fn slot_of(&mut self, element: Ty, count: usize, align: usize) -> Value {
        let element = self.ty(element);
        let may_be_dynamic = self.target.has(52, 73) && self.target.llvm >= 19 && !self.reach.repeats;
        if may_be_dynamic && self.draw.percent(12) {
            let count = self.input_with(Ty::I32, &mut |draw, _| (count + draw.below(3)) as u128);
            return self.emit(
                Op::Alloca { allocated: element, align: Align::new(align as u64) },
                Type::PTR,
                &[count.value],
            );
        }
        let array = self.module.cx.array_type(element, count as u64);
        self.slot(array, align as u64)
    }

    /// A stack slot in the entry block.
    pub(crate) fn slot(&mut self, allocated: Type, align: u64) -> Value {
        self.emit_early(InstData::new(Op::Alloca { allocated, align: Align::new(align) }, Type::PTR, &[])).into()
    }

    fn scratch_buffer(&mut self, size: usize, cells: &mut [Cell]) -> Value {
        let mut draw = self.draw.fork();
        let words = (0..cells.len() / 4).flat_map(|_| (sample::int(&mut draw, 32) as u32).to_le_bytes());
        let bytes: Vec<u8> = words.collect();
        cells.iter_mut().zip(&bytes).for_each(|(cell, &byte)| *cell = Cell::Known(byte));
        self.buffer_rows(Buffer::from_bytes(ElementType::U32, &bytes), size, Role::Output).into()
    }

    /// A new variable with a row for each thread that can reach it, and the address of this thread's row.
    fn variable_rows(&mut self, space: u32, size: usize, align: usize) -> Value {
        let is_shared = space == address_space::SHARED;
        let rows = if is_shared { self.block_threads() } else { self.threads };
        let ty = self.module.cx.array_type(Type::I8, (rows * size) as u64);
        let contents = if is_shared { self.module.cx.undef(ty) } else { self.module.cx.zero(ty) };
        let variable = self.variable(space, contents, align as u64);
        let base = self.module.address_of(variable).into();
        let row = self.hand_down(&mut |kernel| if is_shared { kernel.thread_in_block } else { kernel.thread_in_grid });
        let step = self.row_step(size);
        self.emit_with(step, Flags::INBOUNDS, self.type_of(base), &[base, row])
    }

    pub(crate) fn variable(&mut self, space: u32, contents: Const, align: u64) -> Global {
        let variable = Variable {
            value_type: self.module.cx.constant(contents).ty,
            initializer: Some(contents),
            is_constant: false,
            externally_initialized: false,
            attributes: Attributes::EMPTY,
        };
        if space == address_space::SHARED {
            self.shared_bytes += self.size_of(variable.value_type) + align as usize;
        }
        let global = self.add_global("v", GlobalKind::Variable(variable), space);
        self.module.globals[global].align = Align::new(align);
        if space == address_space::SHARED || self.draw.coin() {
            self.module.globals[global].linkage = Linkage::Internal;
        }
        global
    }

    /// Whether one more variable is sure to fit in the 48 KiB that a block may have.
    pub(crate) fn has_shared_room(&self) -> bool {
        self.shared_bytes < SHARED_BUDGET
    }

    pub(crate) fn variable_mut(&mut self, global: Global) -> &mut Variable {
        let GlobalKind::Variable(variable) = &mut self.module.globals[global].kind else {
            unreachable!("only variables are passed")
        };
        variable
    }
}
