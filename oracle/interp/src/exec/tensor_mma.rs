//! `tcgen05.mma` (PTX ISA 9.7.16.10).
//!
//! Each quarter of a block's tensor memory makes its own share of D. Whatever else it takes from tensor memory, it finds
//! in its own lanes: A, metadata and scale factors. Each block of a pair has its own rows of A, and half the columns of B.

use std::ops::Range;

use warpsmith_machine::{Operation, Stop, Unit};

use super::tensor_memory::Agent;
use super::turn::Turn;
use crate::asynchronous::{CHUNK, Staged};
use crate::code::Item;
use crate::matrix::{Sparsity, Summation, Term};
use crate::shadow::UNDEF;
use crate::tensor_core::{CELL, Instruction, LANE, Left, Mma, Packing, QUARTER, ZeroColumns};

/// One product, as one block sees it.
struct Job<'a> {
    mma: &'a Mma,
    agent: Agent,
    /// Those that read A and B from shared memory.
    readers: [Operation; 2],
    instruction: Instruction,
    summation: Summation,
    /// The elements of a row of A.
    kept: usize,
    /// Those of a column of B.
    depth: usize,
}

impl Turn<'_, '_, '_> {
    pub(super) fn tensor_mma(&mut self, mma: &Mma) -> Result<(), Stop> {
        let (Left::Descriptor(left) | Left::Cells { start: left, .. }) = mma.left;
        let always = [mma.result, left, mma.right, mma.instruction, mma.accumulates];
        let scales = mma.scales.into_iter().flat_map(|(starts, _)| starts);
        let others = mma.metadata.into_iter().chain(mma.zero_columns).chain(scales).chain(mma.disabled_lanes.clone());
        always.into_iter().chain(others).try_for_each(|item| self.steering(item).map(drop))?;
        self.for_each_block(Unit::TensorCore, mma.blocks, |turn, agent| turn.multiply_in_block(mma, agent))
    }

    fn operand_of(&self, job: &Job<'_>, item: Item) -> u64 {
        self.row(item.reg)[job.agent.lane]
    }

    /// The address `item`, so many lanes and columns further on.
    fn cell_of(&self, job: &Job<'_>, item: Item, lane: usize, column: usize) -> u32 {
        (self.operand_of(job, item) as u32).wrapping_add(lane as u32 * LANE + column as u32)
    }

    fn multiply_in_block(&mut self, mma: &Mma, agent: Agent) -> Result<(), Stop> {
        let instruction = Instruction::new(self.row(mma.instruction.reg)[agent.lane], mma)
            .map_err(|unusable| self.unusable(agent.lane, "an instruction descriptor", unusable))?;
        let summation = Summation::new(instruction.result, self.run.scope.options.bounds);
        let summation = Summation { saturates: instruction.saturates, ..summation };
        let kept = 8 * instruction.row_size / instruction.factors[0].slot as usize;
        let depth = if mma.metadata.is_some() { 2 * kept } else { kept };
        let readers = [self.machine.operations().issue_left_factor(agent.lane), agent.operation];
        let job = Job { mma, agent, readers, instruction, summation, kept, depth };

        let zeros = ZeroColumns(mma.zero_columns.map_or(0, |item| self.operand_of(&job, item)));
        let ranks = self.ranks_of(mma.blocks)?;
        let lines = zeros.shift()..zeros.shift() + instruction.columns / ranks.len();
        let mut right = Vec::new();
        for &rank in &ranks {
            right.extend(self.shared_terms(&job, rank, 1, mma.right, lines.clone())?);
        }
        let columns = instruction.columns / instruction.parts;
        for (number, column) in right.chunks_mut(depth).enumerate() {
            if zeros.leaves_out(number / columns, number % columns) {
                column.fill(Term::ZERO);
            }
        }
        let disabled = mma.disabled_lanes.chunks(4).nth((agent.rank - ranks[0]) as usize).unwrap_or_default();
        for quarter in 0..4 {
            let (rows, part) = instruction.share(quarter);
            let disabled = disabled.get(quarter).map_or(0, |&item| self.operand_of(&job, item));
            self.multiply_in_quarter(
                &job,
                quarter,
                rows,
                right[part * columns * depth..][..columns * depth].to_vec(),
                disabled,
            )?;
        }
        match mma.left {
            Left::Cells { start, is_shifted: true } => self.shift_cells(agent, self.cell_of(&job, start, 0, 0)),
            _ => Ok(()),
        }
    }

    /// `disabled` has a bit for each lane of the quarter.
    fn multiply_in_quarter(
        &mut self,
        job: &Job<'_>,
        quarter: usize,
        rows: Range<usize>,
        mut right: Vec<Term>,
        disabled: u64,
    ) -> Result<(), Stop> {
        let first_lane = quarter * QUARTER as usize;
        let mut left = match job.mma.left {
            Left::Descriptor(descriptor) => self.shared_terms(job, job.agent.rank, 0, descriptor, rows.clone())?,
            Left::Cells { start, .. } => self.terms_in_cells(job, start, first_lane..first_lane + rows.len())?,
        };
        if job.instruction.is_negated {
            left.iter_mut().for_each(|term| *term = term.scaled(Term::exact(-1.0)));
        }
        for (row, terms) in rows.zip(left.chunks_mut(job.kept)) {
            self.scale_line(job, 0, first_lane, row, terms)?;
        }
        for (column, terms) in right.chunks_mut(job.depth).enumerate() {
            self.scale_line(job, 1, first_lane, column, terms)?;
        }
        for (lane, row) in (first_lane..).zip(left.chunks_mut(job.kept)) {
            let start = self.cell_of(job, job.mma.result, lane, 0);
            if disabled >> (start / LANE % QUARTER) & 1 == 0 {
                let places =
                    job.mma.metadata.map(|metadata| self.places_in_cells(job, metadata, lane, row)).transpose()?;
                self.multiply_row(job, start, row, places.as_deref(), &right)?;
            }
        }
        Ok(())
    }

    /// Makes the row of D at `start`. An element of 16 bits has the low half of a cell.
    fn multiply_row(
        &mut self,
        job: &Job<'_>,
        start: u32,
        row: &[Term],
        places: Option<&[usize]>,
        right: &[Term],
    ) -> Result<(), Stop> {
        let Job { mma, agent, summation, depth, .. } = *job;
        let columns = right.len() / depth;
        let width = summation.result.width();
        let accumulates = self.operand_of(job, mma.accumulates) == 1;
        let old = accumulates.then(|| self.read_cells(agent, start, columns * CELL)).transpose()?;
        let factor = Term::exact(libm::scalbn(1.0, -mma.addend_shift.cast_signed()));
        self.pay_for_terms(columns * row.len());
        let shadow = &mut self.run.state.shadow;
        let mut new = Staged::default();
        for (index, column) in right.chunks(depth).enumerate() {
            let addend = old.as_ref().map_or(Term::ZERO, |old| {
                summation.term(&old.field(shadow, 8 * CELL * index, width), summation.result).scaled(factor)
            });
            new.push(shadow, &summation.sum(addend, row, places, column), width);
            new.bytes.resize(CELL * (index + 1), 0);
            new.tags.resize(CELL * (index + 1), UNDEF);
        }
        self.write_cells(agent, start, &new)
    }

    /// Some `lines` of A or B, as `which` says, from the shared memory of the block of `rank`.
    fn shared_terms(
        &mut self,
        job: &Job<'_>,
        rank: u32,
        which: usize,
        descriptor: Item,
        lines: Range<usize>,
    ) -> Result<Vec<Term>, Stop> {
        let matrix = self.shared_matrix(job.agent.lane, self.operand_of(job, descriptor))?;
        let packing @ Packing { element, .. } = job.instruction.factors[which];
        let is_transposed = job.instruction.is_transposed[which];
        if is_transposed && matrix.is_absolute {
            return Err(self.undefined(job.agent.lane, "a matrix with an absolute leading dimension is transposed"));
        }
        let length = [job.kept, job.depth][which];
        let per_chunk = packing.per_chunk();
        let (outer, inner) = if is_transposed { (0..length, lines.clone()) } else { (lines.clone(), 0..length) };
        let mut terms = vec![Term::ZERO; lines.len() * length];
        for major in outer {
            for number in inner.start / per_chunk..inner.end.div_ceil(per_chunk) {
                let [at, chunk] = [major, number].map(|it| it as u64);
                let address = if is_transposed { matrix.across(at, chunk) } else { matrix.along(at, chunk) };
                let chunk = self.read_chunk(Agent { operation: job.readers[which], rank, ..job.agent }, address)?;
                for minor in (number * per_chunk..).take(per_chunk).filter(|minor| inner.contains(minor)) {
                    let start = minor % per_chunk * element.width() as usize;
                    let val = chunk.field(&self.run.state.shadow, start, element.width());
                    let (line, k) = if is_transposed { (minor, major) } else { (major, minor) };
                    terms[(line - lines.start) * length + k] = job.summation.term(&val, element);
                }
            }
        }
        Ok(terms)
    }

    fn terms_in_cells(&mut self, job: &Job<'_>, start: Item, lanes: Range<usize>) -> Result<Vec<Term>, Stop> {
        if job.instruction.is_transposed[0] {
            return Err(self.undefined(job.agent.lane, "an A in tensor memory cannot be transposed"));
        }
        let Packing { element, slot } = job.instruction.factors[0];
        let mut terms = Vec::new();
        for lane in lanes {
            let cells = self.read_cells(job.agent, self.cell_of(job, start, lane, 0), job.instruction.row_size)?;
            let starts = (element.start_in(slot) as usize..).step_by(slot as usize).take(job.kept);
            let vals = starts.map(|start| cells.field(&self.run.state.shadow, start, element.width()));
            terms.extend(vals.map(|val| job.summation.term(&val, element)));
        }
        Ok(terms)
    }

    /// Multiplies the blocks of a `line` of A or B by their factors. Those of 32 lines share a column (ISA 9.7.16.10.7).
    fn scale_line(
        &mut self,
        job: &Job<'_>,
        which: usize,
        first_lane: usize,
        line: usize,
        terms: &mut [Term],
    ) -> Result<(), Stop> {
        let Some((starts, usual)) = job.mma.scales else { return Ok(()) };
        let Instruction { scale, scale_bytes, row_size, columns, parts, .. } = job.instruction;
        let per_line = usual * row_size / (2 * CHUNK);
        if !scale_bytes[which].is_multiple_of(if per_line == usual { usual } else { usual / 2 }) {
            return Err(self.undefined(job.agent.lane, "the scale factors of a line are not aligned in their cell"));
        }
        let lanes = QUARTER as usize;
        // The top two bits of the address are not part of it. CUTLASS leaves the number of the first byte there.
        let start = self.cell_of(job, starts[which], line % lanes, line / lanes) << 2 >> 2;
        // A line that has used up its cell goes on in the next group of columns.
        let group = if which == 1 && columns > 128 { 8 } else { 4 };
        // Where the columns of D are cut into parts, each part's quarters have only its factors.
        let first_of_part = first_lane - first_lane % (4 * lanes / parts);
        for (byte, block) in (scale_bytes[which]..).zip(terms.chunks_mut(terms.len() / per_line)) {
            let in_quarter = |first_lane: usize| start + first_lane as u32 * LANE + (byte / CELL * group) as u32;
            let cell = self.read_cells(job.agent, in_quarter(first_lane), CELL)?;
            let byte = byte % CELL;
            if which == 1
                && self.read_cells(job.agent, in_quarter(first_of_part), CELL)?.bytes[byte] != cell.bytes[byte]
            {
                return Err(self.undefined(job.agent.lane, "the quarters of tensor memory differ in a scale factor"));
            }
            let factor = Term::of(&cell.field(&self.run.state.shadow, 8 * byte, scale.width()), scale);
            block.iter_mut().for_each(|term| *term = term.scaled(factor));
        }
        Ok(())
    }

    /// The metadata of the row in `lane` (ISA 9.7.16.10.8.4). For elements of 16 bits and more, two rows that are 8 apart
    /// share two cells: that of the first has the first half of each row. Any other row has two cells of its own lane.
    fn places_in_cells(
        &mut self,
        job: &Job<'_>,
        start: Item,
        lane: usize,
        row: &mut [Term],
    ) -> Result<Vec<usize>, Stop> {
        let slot = job.instruction.factors[0].slot;
        let mut bits = Staged::default();
        if slot >= 16 {
            let half = lane / 8 % 2 * 2;
            for holder in [lane & !8, lane | 8] {
                let cell = self.cell_of(job, start, holder, job.instruction.selector as usize);
                bits.extend_from(&self.read_cells(job.agent, cell, CELL)?, half..half + 2);
            }
        } else {
            bits = self.read_cells(job.agent, self.cell_of(job, start, lane, 0), 2 * CELL)?;
        }
        let places = Sparsity::new(slot, false).places(row, |group| bits.field(&self.run.state.shadow, 4 * group, 4));
        places.ok_or_else(|| self.bad_metadata(job.agent.lane))
    }
}
