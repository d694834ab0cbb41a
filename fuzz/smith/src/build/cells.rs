//! Arrays through which threads pass data, and the numbers that index them.

use warpsmith_ir::{Attributes, Flags, Type, Value, address_space};
use warpsmith_launch::{Arg, Buffer};

use super::Smith;
use crate::number::Ty;

/// An array with a cell for each thread, of the grid or of a block.
#[derive(Clone, Copy)]
pub(crate) struct Cells {
    pub(crate) start: Value,
    pub(crate) ty: Ty,
    pub(crate) stride: usize,
}

impl Smith<'_> {
    pub(crate) fn grid_index(&mut self) -> Value {
        self.hand_down(&mut |kernel| kernel.thread_in_grid)
    }

    pub(crate) fn block_index(&mut self) -> Value {
        self.hand_down(&mut |kernel| kernel.thread_in_block)
    }

    /// An input that gives each thread an index or a count.
    pub(crate) fn thread_input(&mut self, of_thread: &dyn Fn(usize) -> usize) -> Value {
        self.input_with(Ty::I32, &mut |_, thread| of_thread(thread) as u128).value
    }

    /// This number in every thread, as a constant or as an input.
    pub(crate) fn uniform(&mut self, number: usize) -> Value {
        if self.draw.percent(35) { self.thread_input(&|_| number) } else { self.int(Type::I32, number as i128) }
    }

    pub(crate) fn buffer_parameter(&mut self, buffer: &Buffer) -> Value {
        let ty = self.module.cx.pointer_type(self.draw.pick(&[address_space::GENERIC, address_space::GLOBAL]));
        self.hand_down(&mut |kernel| {
            kernel.launch.args.push(Arg::Buffer(buffer.clone()));
            kernel.add_param(ty, Attributes::EMPTY)
        })
    }

    /// The address of so many unset bytes of shared memory.
    pub(crate) fn shared_variable(&mut self, bytes: usize, align: usize) -> Value {
        let array = self.module.cx.array_type(Type::I8, bytes as u64);
        let contents = self.module.cx.undef(array);
        let variable = self.variable(address_space::SHARED, contents, align as u64);
        self.module.address_of(variable).into()
    }

    /// An unset cell for each thread of a block. The size of `ty` must be a power of two.
    pub(crate) fn shared_cells(&mut self, ty: Ty) -> Cells {
        let stride = ty.bytes();
        Cells { start: self.shared_variable(self.block_threads() * stride, stride), ty, stride }
    }

    /// The address of the row `index`, where rows of `stride` bytes follow `start`.
    pub(crate) fn row(&mut self, start: Value, stride: usize, index: Value) -> Value {
        let step = self.row_step(stride);
        self.emit_with(step, Flags::INBOUNDS, self.type_of(start), &[start, index])
    }

    pub(crate) fn cell(&mut self, cells: &Cells, index: Value) -> Value {
        self.row(cells.start, cells.stride, index)
    }

    pub(crate) fn load_cell(&mut self, cells: &Cells, index: Value) -> Value {
        let cell = self.cell(cells, index);
        let ty = self.ty(cells.ty);
        self.load(ty, cell, cells.stride as u64)
    }

    pub(crate) fn store_cell(&mut self, cells: &Cells, index: Value, value: Value) {
        let cell = self.cell(cells, index);
        self.store(value, cell, cells.stride as u64);
    }
}
