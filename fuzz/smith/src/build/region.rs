//! Memory whose bytes the generator follows. Each thread has its own copy of a region that can be written, so there is
//! no race.

use warpsmith_ir::{
    Align, Attributes, BinaryOp, CastOp, Const, Flags, Global, GlobalKind, InstData, Linkage, Op, Type, Value,
    Variable, address_space,
};
use warpsmith_launch::{Buffer, ElementType};

use super::{Lanes, Smith, Val};
use crate::Feature;
use crate::number::{Ty, int, sample, to_bytes};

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

/// A pointer into a region.
#[derive(Clone)]
pub(crate) struct Spot {
    pub(crate) region: usize,
    pub(crate) pointer: Value,
    /// For each thread.
    pub(crate) offsets: Vec<usize>,
    pub(crate) align: u64,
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
        self.buffer_rows(Buffer::from_bytes(ElementType::U32, &bytes), size, false).into()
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
        self.shared_bytes < 32 << 10
    }

    pub(crate) fn variable_mut(&mut self, global: Global) -> &mut Variable {
        let GlobalKind::Variable(variable) = &mut self.module.globals[global].kind else {
            unreachable!("only variables are passed")
        };
        variable
    }

    pub(crate) fn space_of(&self, pointer: Value) -> u32 {
        self.module.cx.pointer_space(self.type_of(pointer)).unwrap_or(0)
    }

    pub(crate) fn cast_pointer(&mut self, pointer: Value, space: u32) -> Value {
        if self.space_of(pointer) == space {
            return pointer;
        }
        let ty = self.module.cx.pointer_type(space);
        self.emit(Op::Cast(CastOp::AddrSpaceCast), ty, &[pointer])
    }

    /// A place for `bytes` bytes at a multiple of `align`, the same for all threads or not. All its bytes are usable.
    pub(crate) fn spot(&mut self, handle: Handle, bytes: usize, align: usize) -> Option<Spot> {
        let region = &self.regions[handle.region];
        let usable = |offset: &usize| {
            self.active().all(|thread| !self.cells(handle.region, thread, *offset, bytes).contains(&Cell::Unusable))
        };
        let choices: Vec<usize> = (0..=region.size.checked_sub(bytes)?).step_by(align).filter(usable).collect();
        let known_align = region.align;
        let base = *choices.get(self.draw.below(choices.len()))?;
        let start = self.disguise(handle.pointer, self.regions[handle.region].home);
        let pointer = self.offset(start, base);
        if choices.len() == 1 || self.draw.percent(55) {
            let align = align_at(known_align, base).min(bytes.next_power_of_two() as u64);
            return Some(Spot { region: handle.region, pointer, offsets: vec![base; self.threads], align });
        }
        let mut draw = self.draw.fork();
        let offsets: Vec<usize> = (0..self.threads).map(|_| draw.pick(&choices)).collect();
        let steps: Vec<i128> = offsets.iter().map(|&offset| (offset as i128 - base as i128) / align as i128).collect();
        let pointer = self.index(pointer, align, &steps);
        Some(Spot { region: handle.region, pointer, offsets, align: align.min(known_align) as u64 })
    }

    /// `pointer` moved by each thread's number of `steps` of `stride` bytes, with the index worked out as front ends do.
    pub(crate) fn index(&mut self, pointer: Value, stride: usize, steps: &[i128]) -> Value {
        let mut ty = Ty::int(self.draw.pick(&[32, 32, 32, 64, 64, 16, 8]));
        if !steps.iter().all(|&step| int::fits_signed(ty.bits(), step)) {
            ty = Ty::I32;
        }
        let bias = if self.draw.percent(30) { self.draw.pick(&[1, -1, 2, 5, i128::from(i32::MIN)]) } else { 0 };
        let mut index = self.input_with(ty, &mut |_, thread| (steps[thread] - bias).cast_unsigned());
        if bias != 0 {
            let bias = self.splat(ty, bias.cast_unsigned());
            index = self.binary(BinaryOp::Add, &index, &bias);
        }
        let forwards = self.active().all(|thread| steps[thread] >= 0);
        if ty.bits() < 64 && self.draw.coin() {
            let op = if forwards && self.draw.coin() { CastOp::ZExt } else { CastOp::SExt };
            index = self.cast(op, &index, Ty::I64);
        }
        let mut flags = if self.draw.percent(70) { Flags::INBOUNDS } else { Flags::empty() };
        flags.set(Flags::NUW, forwards && self.has(Feature::Flags) && self.target.llvm >= 19);
        let step = if stride <= 8 {
            Op::GetElementPtr { source: self.ty(Ty::int(8 * stride as u32)) }
        } else {
            self.row_step(stride)
        };
        self.emit_with(step, flags, self.type_of(pointer), &[pointer, index.value])
    }

    /// The same address, at times in another space or by a way that hides where it points.
    fn disguise(&mut self, pointer: Value, home: Option<u32>) -> Value {
        let (space, ty) = (self.space_of(pointer), self.type_of(pointer));
        match (self.draw.below(16), home) {
            (0..=3, _) => self.cast_pointer(pointer, 0),
            (4, Some(home)) => {
                let generic = self.cast_pointer(pointer, 0);
                self.cast_pointer(generic, home)
            }
            (5, _) => {
                let integer = self.ty(self.address_type(space));
                let address = self.emit(Op::Cast(CastOp::PtrToInt), integer, &[pointer]);
                self.emit(Op::Cast(CastOp::IntToPtr), ty, &[address])
            }
            (6, _) => {
                let slot = self.slot(ty, 8);
                self.store(pointer, slot, 8);
                let reloaded = self.load(ty, slot, 8);
                self.flag(reloaded, Flags::VOLATILE);
                reloaded
            }
            _ => pointer,
        }
    }

    pub(crate) fn cells(&self, region: usize, thread: usize, offset: usize, bytes: usize) -> &[Cell] {
        let region = &self.regions[region];
        &region.cells[thread * region.size + offset..][..bytes]
    }

    /// What a load of `ty` from `spot` gives.
    pub(crate) fn contents(&self, spot: &Spot, ty: Ty) -> Option<Lanes> {
        let size = ty.element().bytes();
        self.tabulate(ty, &mut |thread, lane| {
            let cells = self.cells(spot.region, thread, spot.offsets[thread] + lane * size, size);
            cells.iter().try_rfold(0, |bits, cell| {
                if let Cell::Known(byte) = *cell { Some(bits << 8 | u128::from(byte)) } else { None }
            })
        })
    }

    /// Records that `thread` writes these bytes at `offset` past `spot`.
    pub(crate) fn record(&mut self, spot: &Spot, thread: usize, offset: usize, new: &[Cell]) {
        let region = &mut self.regions[spot.region];
        let cells = &mut region.cells[thread * region.size + spot.offsets[thread] + offset..];
        for (cell, &new) in cells.iter_mut().zip(new) {
            *cell = if self.reach.certain || *cell == new { new } else { Cell::Defined };
        }
    }

    /// Records that each active thread writes `val` at `spot`.
    pub(crate) fn record_store(&mut self, spot: &Spot, val: &Val) {
        self.active().for_each(|thread| self.record(spot, thread, 0, &cells_of(val, thread)));
    }
}

/// What is known of an address `offset` bytes past a multiple of `align`.
pub(crate) fn align_at(align: usize, offset: usize) -> u64 {
    1 << (align | offset).trailing_zeros()
}
