//! Tensor memory: its allocation, and moves from registers, from shared memory and within it (PTX ISA 9.7.16.7 to 9).

use warpsmith_machine::{Access, Allocation, Completion, Group, LANES, Mask, Operation, Space, Stop, Unit};

use super::turn::Turn;
use crate::asynchronous::{CHUNK, Staged, Unusable};
use crate::code::{Item, Place};
use crate::taint::{Part, Val, concatenate};
use crate::tensor_core::{Blocks, CELL, CellCopy, LANE, Move, Packing, QUARTER, SharedMatrix, TensorCore};

/// The cells of each lane that a shift moves.
const SHIFTED_CELLS: usize = 8;

/// An operation, the lane that has issued it, and the block on whose memory it works at the moment.
#[derive(Clone, Copy)]
pub(super) struct Agent {
    pub operation: Operation,
    pub lane: usize,
    pub rank: u32,
}

impl Turn<'_, '_, '_> {
    /// Whether the lanes go on.
    pub(super) fn tensor_core(&mut self, op: &TensorCore) -> Result<bool, Stop> {
        let mask = self.mask;
        let site = self.site();
        match *op {
            TensorCore::Allocate { slot, columns, kind, blocks } => {
                return self.allocate_columns(slot, columns, kind, blocks);
            }
            TensorCore::Free { start, columns, kind, blocks } => {
                self.ranks_of(blocks)?;
                let start = self.uniform(start)? as u32;
                let columns = self.uniform(columns)? as u32;
                self.machine.tensor_memory().free(start, columns, kind, site)?;
            }
            TensorCore::Relinquish => self.machine.tensor_memory().relinquish(site),
            TensorCore::Move(ref transfer) => self.move_cells(transfer)?,
            TensorCore::WaitForLoads => self.machine.operations().wait_for_tensor_loads(mask, site),
            TensorCore::WaitForStores => self.machine.operations().wait_for_tensor_stores(mask, site),
            TensorCore::Copy(ref copy) => {
                let starts = self.steering(copy.start)?;
                let descriptors = self.steering(copy.descriptor)?;
                self.for_each_block(Unit::TensorCopy, copy.blocks, |turn, agent| {
                    turn.copy_to_cells(agent, copy, starts[agent.lane] as u32, descriptors[agent.lane])
                })?;
            }
            TensorCore::Shift { start, blocks } => {
                let starts = self.steering(start)?;
                self.for_each_block(Unit::TensorCopy, blocks, |turn, agent| {
                    turn.shift_cells(agent, starts[agent.lane] as u32)
                })?;
            }
            TensorCore::Mma(ref mma) => self.tensor_mma(mma)?,
        }
        Ok(true)
    }

    pub(super) fn ranks_of(&mut self, blocks: Blocks) -> Result<Vec<u32>, Stop> {
        let site = self.site();
        Ok(match blocks {
            Blocks::Own => vec![self.machine.ids().cluster_rank()],
            Blocks::Pair => self.machine.tensor_memory().pair(site)?.into(),
        })
    }

    /// Each running lane issues one operation to `unit`, which does `work` in each of the `blocks`.
    pub(super) fn for_each_block(
        &mut self,
        unit: Unit,
        blocks: Blocks,
        work: impl Fn(&mut Self, Agent) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let ranks = self.ranks_of(blocks)?;
        for lane in self.mask.lanes() {
            let operation = self.machine.operations().issue(unit, Mask::only(lane));
            ranks.iter().try_for_each(|&rank| work(self, Agent { operation, lane, rank }))?;
            self.machine.operations().enqueue(lane, operation, Completion::Whole);
        }
        Ok(())
    }

    pub(super) fn unusable(&self, lane: usize, descriptor: &str, unusable: Unusable) -> Stop {
        match unusable {
            Unusable::Invalid(what) => self.undefined(lane, format!("{descriptor} has {what}")),
            Unusable::NotModelled(what) => Stop::not_modelled(format!("{descriptor} with {what}"), self.site()),
        }
    }

    pub(super) fn shared_matrix(&self, lane: usize, descriptor: u64) -> Result<SharedMatrix, Stop> {
        SharedMatrix::new(descriptor).map_err(|unusable| self.unusable(lane, "a matrix descriptor", unusable))
    }

    fn any_bytes(&self) -> Access {
        Access::new(Space::Shared, 1, self.site())
    }

    /// The chunk at an `address` that comes from a matrix descriptor.
    pub(super) fn read_chunk(&mut self, agent: Agent, address: u64) -> Result<Staged, Stop> {
        let address = self.machine.map().in_block_of_rank(address, agent.rank);
        self.fetch(agent.operation, &self.any_bytes(), (agent.lane, address), CHUNK)
    }

    fn locate_cells(&mut self, agent: Agent, start: u32, size: usize) -> Result<(usize, u64), Stop> {
        let site = self.site();
        let count = size.div_ceil(CELL) as u32;
        Ok((agent.lane, self.machine.tensor_memory().cells_in(agent.rank, start, count, agent.lane, site)?))
    }

    /// `size` bytes of one lane of tensor memory.
    pub(super) fn read_cells(&mut self, agent: Agent, start: u32, size: usize) -> Result<Staged, Stop> {
        let at = self.locate_cells(agent, start, size)?;
        self.fetch(agent.operation, &self.any_bytes(), at, size)
    }

    pub(super) fn write_cells(&mut self, agent: Agent, start: u32, staged: &Staged) -> Result<(), Stop> {
        let at = self.locate_cells(agent, start, staged.bytes.len())?;
        self.deliver(agent.operation, &self.any_bytes(), at, staged)
    }

    fn allocate_columns(&mut self, slot: Place, columns: Item, kind: Allocation, blocks: Blocks) -> Result<bool, Stop> {
        let site = self.site();
        self.ranks_of(blocks)?;
        let addresses = self.addresses(slot)?;
        let columns = self.uniform(columns)? as u32;
        // Lanes that must wait come back to the operation before, at which the warp meets.
        let group = Group { at: self.position(self.index - 1), mask: self.mask };
        let Some(start) = self.machine.tensor_memory().allocate(self.warp, group, columns, kind, site)? else {
            return Ok(false);
        };
        self.machine.write(&slot.access, 0, addresses[0], &start.to_le_bytes(), &[])?;
        self.machine.order_lanes(self.mask, site);
        Ok(true)
    }

    fn move_cells(&mut self, transfer: &Move) -> Result<(), Stop> {
        let start = self.uniform(transfer.start)? as u32;
        let quarter = self.machine.ids().warp_index() % 4;
        let rank = self.machine.ids().cluster_rank();
        let unit = if transfer.is_store { Unit::TensorStore } else { Unit::TensorLoad };
        let operation = self.machine.operations().issue(unit, Mask::ALL);
        let width = if transfer.is_packed { 16 } else { 32 };
        for lane in 0..LANES {
            let agent = Agent { operation, lane, rank };
            for (index, register) in (0..).zip(&transfer.registers) {
                let first = start.wrapping_add(transfer.distance(lane as u32, index));
                if first / LANE / QUARTER != quarter {
                    let message =
                        format!("warp {quarter} of its warpgroup cannot reach lane {} of tensor memory", first / LANE);
                    return Err(self.undefined(lane, message));
                }
                let mut parts = Vec::new();
                for offset in (0..32).step_by(width as usize) {
                    let cell = first.wrapping_add(offset / width);
                    if transfer.is_store {
                        let val = self.get(register.reg, lane).slice(32, offset, width);
                        let mut staged = Staged::default();
                        staged.push(&mut self.run.state.shadow, &val, width);
                        self.write_cells(agent, cell, &staged)?;
                    } else {
                        let staged = self.read_cells(agent, cell, width as usize / 8)?;
                        parts.push(Part { offset, width, val: staged.field(&self.run.state.shadow, 0, width) });
                    }
                }
                if !transfer.is_store {
                    self.set(register.reg, lane, concatenate(parts));
                }
            }
        }
        self.machine.operations().enqueue(0, operation, Completion::Whole);
        Ok(())
    }

    fn copy_to_cells(&mut self, agent: Agent, copy: &CellCopy, start: u32, descriptor: u64) -> Result<(), Stop> {
        let source = self.shared_matrix(agent.lane, descriptor)?;
        for &(lane, row) in &copy.rows {
            let mut cells = Staged::default();
            for chunk in 0..copy.chunks {
                let chunk = self.read_chunk(agent, source.along(row as u64, chunk as u64))?;
                match copy.packing {
                    Some(packing) => self.spread_out(&chunk, packing, &mut cells),
                    None => cells.extend_from(&chunk, 0..CHUNK),
                }
            }
            self.write_cells(agent, start.wrapping_add(lane * LANE), &cells)?;
        }
        Ok(())
    }

    fn spread_out(&mut self, chunk: &Staged, Packing { element, slot }: Packing, cells: &mut Staged) {
        let shadow = &mut self.run.state.shadow;
        let width = element.width();
        for index in 0..CHUNK {
            let val = chunk.field(shadow, index * width as usize, width);
            let padding = Part { offset: 0, width: slot, val: Val::default() };
            cells.push(shadow, &concatenate([padding, Part { offset: element.start_in(slot), width, val }]), slot);
        }
    }

    /// Within each quarter, each lane but the last takes the cells of the next.
    pub(super) fn shift_cells(&mut self, agent: Agent, start: u32) -> Result<(), Stop> {
        if !(start / LANE).is_multiple_of(QUARTER) {
            return Err(self.undefined(agent.lane, "a shift of tensor memory from a lane that is no multiple of 32"));
        } else if start >= LANE {
            return Err(Stop::not_modelled("a shift of tensor memory from another lane than the first", self.site()));
        }
        for lane in (0..4 * QUARTER).filter(|lane| (lane + 1) % QUARTER != 0) {
            let target = start + lane * LANE;
            let cells = self.read_cells(agent, target + LANE, SHIFTED_CELLS * CELL)?;
            self.write_cells(agent, target, &cells)?;
        }
        Ok(())
    }
}
