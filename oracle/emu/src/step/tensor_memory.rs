//! What `tcgen05` does to tensor memory besides products: allocation, loads, stores, copies and shifts (ISA 9.7.16.7 to
//! 9.7.16.9). The ISA shows the layouts only in figures, and these are as CUTLASS has them.

use warpsmith_machine::{Access, Allocation, Completion, LANES, Mask, Operation, Space, Stop, Tag, Unit};

use super::swizzle::Layout;
use super::{Progress, Step};
use crate::code::{Address, Reg};
use crate::matrix::CHUNK;
use crate::taint::Tags;
use crate::tensor::{Blocks, Cell, MoveShape, TensorCopy, TensorMove};

/// What one more row adds to an address.
pub(super) const ROW: u32 = 1 << 16;
/// In bytes.
pub(super) const CELL: usize = 4;
/// Each has the rows of one warp.
const QUARTERS: u32 = 4;
/// Of a row that is shifted, in bytes.
const SHIFTED: usize = 32;

impl MoveShape {
    /// The row and the column of register `index` of `lane`.
    fn place(self, lane: u32, index: u32) -> (u32, u32) {
        match self {
            Self::Rows32 => (lane, index),
            Self::Halves(_) => (lane % 16, index),
            Self::Bits64 => (lane / 4 + lane % 2 * 8, lane / 2 % 2 + 2 * index),
            Self::Bits128 => (lane / 4 + index % 2 * 8, lane % 4 + index / 2 * 4),
            Self::Bits256 => (lane / 4 + index / 2 % 2 * 8, lane % 4 * 2 + index % 2 + index / 4 * 8),
        }
    }
}

impl TensorMove {
    /// The cells of a `lane` in the order of its registers' bytes, in stretches of equal size. Each is the address of its
    /// first cell, counted from the start of the instruction.
    fn stretches(&self, lane: u32) -> Vec<u32> {
        let parts = if self.is_packed { 2 } else { 1 };
        let split = if let MoveShape::Halves(split) = self.shape { split.wrapping_mul(lane / 16) } else { 0 };
        let is_one = matches!(self.shape, MoveShape::Rows32 | MoveShape::Halves(_)) && !self.is_packed;
        let cell = |part: u32| {
            let (row, column) = self.shape.place(lane, part / parts);
            (row * ROW + column * parts + part % parts).wrapping_add(split)
        };
        (0..if is_one { 1 } else { parts * self.values.len() as u32 }).map(cell).collect()
    }
}

impl Step<'_, '_> {
    pub(super) fn cell(&self, cell: Cell, lane: usize) -> u32 {
        self.rows.row(cell.base)[lane].wrapping_add(cell.offset)
    }

    pub(super) fn layout(&self, descriptor: Reg, lane: usize) -> Result<Layout, Stop> {
        Layout::of_tensor_core(self.rows.get(descriptor, lane)).map_err(|what| Stop::not_modelled(what, self.site))
    }

    pub(super) fn ranks(&mut self, blocks: Blocks) -> Result<Vec<u32>, Stop> {
        match blocks {
            Blocks::Own => Ok(vec![self.machine.ids().cluster_rank()]),
            Blocks::Pair => self.machine.tensor_memory().pair(self.site).map(Vec::from),
        }
    }

    /// The shared addresses of `size` bytes in each of these `rows` of the tensor memory of the block of `rank`.
    pub(super) fn cell_rows(
        &mut self,
        (rank, lane): (u32, usize),
        rows: impl Iterator<Item = u32>,
        size: usize,
    ) -> Result<Vec<u64>, Stop> {
        let memory = self.machine.tensor_memory();
        rows.map(|start| memory.cells_in(rank, start, size.div_ceil(CELL) as u32, lane, self.site)).collect()
    }

    /// Stores an equal part of `bytes` at each of the shared `addresses`. `tags` may be empty.
    pub(super) fn scatter(
        &mut self,
        (operation, lane): (Operation, usize),
        addresses: &[u64],
        bytes: &[u8],
        tags: &[Tag],
    ) -> Result<(), Stop> {
        let access = Access::new(Space::Shared, 1, self.site);
        let size = bytes.len() / addresses.len().max(1);
        let mut operations = self.machine.operations();
        addresses.iter().enumerate().try_for_each(|(index, &address)| {
            let part = index * size..(index + 1) * size;
            operations.deliver(
                operation,
                &access,
                (lane, address),
                &bytes[part.clone()],
                tags.get(part).unwrap_or_default(),
            )
        })
    }

    /// Each block of a pair allocates for itself, and both get the same columns.
    pub(super) fn allocate_columns(
        &mut self,
        slot: Address,
        columns: Reg,
        kind: Allocation,
        blocks: Blocks,
    ) -> Result<Progress, Stop> {
        let (site, group) = (self.site, self.group());
        self.ranks(blocks)?;
        let Some(start) =
            self.machine.tensor_memory().allocate(self.warp, group, self.rows.row(columns)[0], kind, site)?
        else {
            return Ok(Progress::Waiting);
        };
        self.machine.write(&slot.access(4, site), 0, self.rows.get(slot.base, 0), &start.to_le_bytes(), &[])?;
        self.machine.order_lanes(Mask::ALL, site);
        Ok(Progress::Done)
    }

    pub(super) fn move_cells(&mut self, transfer: &TensorMove) -> Result<(), Stop> {
        let &TensorMove { is_store, start, ref values, .. } = transfer;
        if let Some(lane) = (0..LANES).find(|&lane| self.cell(start, lane) != self.cell(start, 0)) {
            return Err(self.undefined(lane, "the lanes of a warp name different places in tensor memory"));
        }
        let start = self.cell(start, 0);
        let rank = self.machine.ids().cluster_rank();
        let quarter = self.machine.ids().warp_index() % QUARTERS;
        let operation =
            self.machine.operations().issue(if is_store { Unit::TensorStore } else { Unit::TensorLoad }, Mask::ALL);
        let tainted = if is_store { self.storing_taint(values, 32)? } else { Mask::NONE };
        let mut bytes = vec![0; CELL * values.len()];
        let mut tags = vec![0; bytes.len()];
        for lane in 0..LANES {
            let cells: Vec<u32> =
                transfer.stretches(lane as u32).into_iter().map(|it| start.wrapping_add(it)).collect();
            if let Some(row) = cells.iter().map(|cell| cell / ROW).find(|row| row / LANES as u32 != quarter) {
                let message = format!("warp {quarter} of its warpgroup cannot reach lane {row} of tensor memory");
                return Err(self.undefined(lane, message));
            }
            let size = bytes.len() / cells.len();
            let addresses = self.cell_rows((rank, lane), cells.into_iter(), size)?;
            if is_store {
                for ((&reg, bytes), tags) in values.iter().zip(bytes.chunks_mut(CELL)).zip(tags.chunks_mut(CELL)) {
                    self.rows.get_bytes(reg, lane, bytes);
                    self.taints.get_tags(reg, lane, if tainted.has(lane) { tags } else { &mut [] });
                }
                self.scatter((operation, lane), &addresses, &bytes, if tainted.has(lane) { &tags } else { &[] })?;
                continue;
            }
            let access = Access::new(Space::Shared, 1, self.site);
            for ((address, bytes), tags) in addresses.into_iter().zip(bytes.chunks_mut(size)).zip(tags.chunks_mut(size))
            {
                self.machine.operations().fetch(Some(operation), &access, (lane, address), bytes, tags)?;
            }
            if self.tracker.tags == Tags::Foreign {
                tags.fill(0);
            }
            let has_taints = !self.taints.is_empty() || tags.iter().any(|&tag| tag != 0);
            for ((&reg, bytes), tags) in values.iter().zip(bytes.chunks(CELL)).zip(tags.chunks(CELL)) {
                self.rows.set_bytes(reg, lane, bytes);
                self.taints.set_tags(reg, lane, if has_taints { tags } else { &[] });
            }
        }
        self.machine.operations().enqueue(0, operation, Completion::Whole);
        Ok(())
    }

    /// `tcgen05.cp`. Each block of a pair copies from its own shared memory.
    pub(super) fn copy_to_cells(&mut self, copy: &TensorCopy, lane: usize) -> Result<(), Stop> {
        let &TensorCopy { blocks, to, descriptor, rows, firsts, chunks, narrow } = copy;
        let layout = self.layout(descriptor, lane)?;
        let start = self.cell(to, lane);
        let operation = self.machine.operations().issue(Unit::TensorCopy, Mask::only(lane));
        for rank in self.ranks(blocks)? {
            let block = self.machine.map().in_block_of_rank(0, rank);
            let of_line =
                |line: usize| (0..chunks as u64).map(move |chunk| block + layout.along_depth(line as u64, chunk));
            let sources: Vec<u64> =
                firsts.into_iter().flat_map(|first| first..first + rows).flat_map(of_line).collect();
            let (mut bytes, mut tags) =
                self.machine.operations().gather(operation, self.site, lane, &sources, CHUNK)?;
            if let Some(bits) = narrow {
                for (index, chunk) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
                    let tags = tags.get_mut(index * CHUNK..(index + 1) * CHUNK).unwrap_or_default();
                    self.widen(chunk, tags, bits, if bits == 4 { 2 } else { 0 })?;
                }
            }
            let targets = self.cell_rows((rank, lane), in_each_quarter(start, rows as u32), chunks * CHUNK)?;
            self.scatter((operation, lane), &targets, &bytes, &tags)?;
        }
        self.machine.operations().enqueue(lane, operation, Completion::Whole);
        Ok(())
    }

    /// `tcgen05.shift`. In each quarter, each row but the last gets the cells of the next.
    pub(super) fn shift(&mut self, start: Cell, blocks: Blocks, lane: usize) -> Result<(), Stop> {
        let start = self.cell(start, lane);
        if !(start / ROW).is_multiple_of(LANES as u32) {
            return Err(self.undefined(lane, "a shift of tensor memory from a lane that is no multiple of 32"));
        } else if start >= ROW {
            return Err(Stop::not_modelled("a shift of tensor memory from another lane than the first", self.site));
        }
        let operation = self.machine.operations().issue(Unit::TensorCopy, Mask::only(lane));
        for rank in self.ranks(blocks)? {
            let targets = self.cell_rows((rank, lane), in_each_quarter(start, LANES as u32 - 1), SHIFTED)?;
            let sources = self.cell_rows((rank, lane), in_each_quarter(start + ROW, LANES as u32 - 1), SHIFTED)?;
            let (bytes, tags) = self.machine.operations().gather(operation, self.site, lane, &sources, SHIFTED)?;
            self.scatter((operation, lane), &targets, &bytes, &tags)?;
        }
        self.machine.operations().enqueue(lane, operation, Completion::Whole);
        Ok(())
    }
}

/// So many `rows` from `start` on, and the same in the other quarters.
fn in_each_quarter(start: u32, rows: u32) -> impl Iterator<Item = u32> {
    (0..QUARTERS * rows).map(move |row| start.wrapping_add((row / rows * LANES as u32 + row % rows) * ROW))
}
