//! `tcgen05.mma` (ISA 9.7.16.10). The ISA shows the layouts only in figures, and these are as CUTLASS has them.
//!
//! Each block of a pair has half the rows of A and of D, and in its shared memory half the columns of B. Where the rows
//! of a block leave lanes of tensor memory over, D may be folded, so that further lanes take further columns. Either way
//! the product falls into [`Piece`]s, each of which has its columns of B in one place and its columns of D side by side.

use std::ops::Range;

use warpsmith_machine::{Completion, LANES, Mask, Operation, Stop, Unit};

use super::Step;
use super::product::{SharedFactor, Terms};
use super::tensor_memory::{CELL, ROW};
use crate::alu::{Format, Int};
use crate::code::Reg;
use crate::matrix::{CHUNK, Element, Operand, Packing, ScaleFormat, Source, Sparsity, Summation};
use crate::tensor::{Kind, LeftFactor, Scales, TensorMma};

/// Of tensor memory.
const ALL_LANES: usize = 128;
/// CUTLASS keeps the first byte of the scale factors in the top bits of their address, and passes it so.
const SCALE_ADDRESS_BITS: u32 = u32::MAX >> 2;

impl Kind {
    /// In shared memory, for the number that an instruction descriptor gives to A or B.
    fn packing(self, number: u32) -> Option<Packing> {
        let dense = |format| Some(Packing::dense(Element::Float(format)));
        let padded = |format, bits| Some(Packing::padded(Element::Float(format), bits));
        match (self, number) {
            (Self::F16, 0) => dense(Format::F16),
            (Self::F16, 1) => dense(Format::Bf16),
            (Self::Tf32, 2) => dense(Format::Tf32),
            (Self::Narrow, 0) => dense(Format::E4m3),
            (Self::Narrow, 1) => dense(Format::E5m2),
            (Self::Narrow, 3) => padded(Format::E2m3, 6),
            (Self::Narrow, 4) => padded(Format::E3m2, 6),
            (Self::Narrow, 5) => padded(Format::E2m1, 4),
            (Self::Packed, 1) => dense(Format::E2m1),
            (Self::Integer, 0 | 1) => Some(Packing::dense(Element::Int(Int { bits: 8, signed: number == 1 }))),
            _ => None,
        }
    }
}

/// An instruction descriptor (ISA 9.7.16.4.2).
struct Instruction {
    bits: u32,
    /// Of one block.
    rows: usize,
    columns: usize,
    /// Into how many parts the columns of D are folded (ISA 9.7.16.10.5).
    folds: usize,
    /// Of what is stored of a row of A: three for a depth of 96, and else two.
    chunks: usize,
    result: Element,
    factors: [Packing; 2],
}

impl Instruction {
    /// `None` for one that is not understood.
    fn new(bits: u32, mma: &TensorMma, blocks: usize) -> Option<Self> {
        let field = |start: u32, width: u32| bits >> start & ((1 << width) - 1);
        // Bits that sm_107 uses for greater depths. Its other new bits make types or numbers of rows that are refused.
        let is_deeper =
            if mma.scales.is_none() { field(29, 1) == 1 } else { mma.kind == Kind::Packed && field(3, 1) == 1 };
        let result = match (mma.kind, field(4, 2)) {
            _ if is_deeper => return None,
            _ if mma.scales.is_some() => Element::Float(Format::F32),
            (Kind::Integer, 2) => Element::Int(Int::S32),
            (Kind::F16 | Kind::Narrow, 0) => Element::Float(Format::F16),
            (Kind::F16 | Kind::Narrow | Kind::Tf32, 1) => Element::Float(Format::F32),
            _ => return None,
        };
        let factors = [mma.kind.packing(field(7, 3))?, mma.kind.packing(field(10, 3))?];
        let rows = 16 * field(24, 5) as usize / blocks;
        let columns = 8 * field(17, 6) as usize;
        let is_sparse = mma.metadata.is_some();
        let folds = match rows {
            32 | 64 if mma.zero_columns.is_some() => ALL_LANES / rows,
            64 if blocks == 2 && !is_sparse => 2,
            64 | 128 => 1,
            _ => return None,
        };
        let chunks = match field(31, 1) {
            1 if mma.kind == Kind::Packed && rows == ALL_LANES && !is_sparse => 3,
            1 if mma.scales.is_some() => return None,
            _ => 2,
        };
        let fits = (8..=256).contains(&columns) && columns.is_multiple_of(8 * folds.max(blocks));
        (fits && is_sparse == (field(2, 1) == 1)).then_some(Self {
            bits,
            rows,
            columns,
            folds,
            chunks,
            result,
            factors,
        })
    }

    fn has(&self, bit: u32) -> bool {
        self.bits >> bit & 1 == 1
    }
}

/// Some columns of D in one block.
struct Piece<'a> {
    mma: &'a TensorMma,
    instruction: &'a Instruction,
    issuer: (Operation, usize),
    /// The block's number in its pair, or 0, and its rank.
    member: usize,
    rank: u32,
    /// The lanes of tensor memory that come before its own.
    first_lane: usize,
    /// The columns of D that come before it in those lanes.
    first_column: usize,
    /// The rank of the block that has its part of B, and the columns there.
    right: (u32, Range<usize>),
    /// Its number among the pieces of its block.
    number: usize,
}

impl Piece<'_> {
    /// The lane of a row, counted from that of an address. Rows that do not fill the lanes are spread over all quarters.
    fn lane(&self, row: usize) -> u32 {
        let Instruction { rows, folds, .. } = *self.instruction;
        let per_quarter = rows * folds / 4;
        (self.first_lane + row / per_quarter * LANES + row % per_quarter) as u32
    }

    /// Of a matrix that starts at `start`.
    fn rows(&self, start: u32) -> impl Iterator<Item = u32> {
        (0..self.instruction.rows).map(move |row| start.wrapping_add(self.lane(row) * ROW))
    }
}

/// Those of `count` columns that the mask with this `number` of a `descriptor` makes zeros (ISA 9.7.16.4.3). Runs of
/// columns that are skipped and used take turns, with the lengths that the examples there give them.
fn zeroed_columns(descriptor: u64, number: usize, count: usize) -> Vec<usize> {
    let byte = |index: usize| usize::from(descriptor.to_le_bytes()[index]);
    let (skipped, used) = (byte(5) + 1, byte(6) + 1);
    let start = byte(number) + if byte(4) >> number & 1 == 1 { 0 } else { skipped };
    (0..count).filter(|column| descriptor >> 39 & 1 == 1 && (start + column) % (skipped + used) < skipped).collect()
}

impl Step<'_, '_> {
    pub(super) fn tensor_mma(&mut self, mma: &TensorMma, lane: usize) -> Result<(), Stop> {
        let ranks = self.ranks(mma.blocks)?;
        let bits = self.rows.row(mma.instruction)[lane];
        let Some(instruction) = &Instruction::new(bits, mma, ranks.len()) else {
            let what = format!("`tcgen05.mma` with the instruction descriptor {bits:#x}");
            return Err(Stop::not_modelled(what, self.site));
        };
        let operation = self.machine.operations().issue(Unit::TensorCore, Mask::only(lane));
        let pieces = instruction.folds.max(ranks.len());
        let width = instruction.columns / pieces;
        let shift = mma.zero_columns.map_or(0, |descriptor| (self.rows.get(descriptor, lane) >> 56 & 63) as usize);
        for (member, &rank) in ranks.iter().enumerate() {
            for number in 0..pieces {
                let (first_lane, first_column) =
                    if instruction.folds > 1 { (number * instruction.rows, 0) } else { (0, number * width) };
                let (holder, first) = if ranks.len() > 1 { (ranks[number], 0) } else { (rank, shift + number * width) };
                let right = (holder, first..first + width);
                let issuer = (operation, lane);
                self.multiply_piece(&Piece {
                    mma,
                    instruction,
                    issuer,
                    member,
                    rank,
                    first_lane,
                    first_column,
                    right,
                    number,
                })?;
            }
        }
        self.machine.operations().enqueue(lane, operation, Completion::Whole);
        match mma.left {
            LeftFactor::Beside(start) if mma.shifts_left => self.shift(start, mma.blocks, lane),
            _ => Ok(()),
        }
    }

    fn multiply_piece(&mut self, piece: &Piece<'_>) -> Result<(), Stop> {
        let &Piece { mma, instruction, issuer: issuer @ (_, lane), .. } = piece;
        let mut left = match mma.left {
            LeftFactor::Described(descriptor) => {
                self.described(piece, descriptor, 0, (piece.rank, 0..instruction.rows))?
            }
            LeftFactor::Beside(start) => self.factor_in_cells(piece, self.cell(start, lane))?,
        };
        let mut right = self.described(piece, mma.right, 1, piece.right.clone())?;
        if let Some(scales) = mma.scales {
            left.scales = self.scales_in_cells(piece, scales, 0)?;
            right.scales = self.scales_in_cells(piece, scales, 1)?;
        }
        if instruction.has(13) != instruction.has(14) {
            left.scale(-1.0);
        }
        if let Some(descriptor) = mma.zero_columns {
            right.absent = zeroed_columns(self.rows.get(descriptor, lane), piece.number, right.lines);
        }
        let places =
            mma.metadata.map(|start| self.places_in_cells(piece, &left, self.cell(start, lane))).transpose()?;

        // A half takes the low bits of a cell of its own.
        let packing = Packing::spaced(instruction.result, 8 * CELL);
        let extent = [instruction.rows, right.lines];
        let size = right.lines * CELL;
        let start = self.cell(mma.result, lane).wrapping_add(piece.first_column as u32);
        let addresses = self.cell_rows((piece.rank, lane), piece.rows(start), size)?;
        let mut addend = None;
        if self.rows.truth(mma.accumulates).has(lane) {
            let sums = addend.insert(self.in_memory(issuer, addresses.clone(), size, packing, extent)?);
            sums.scales.extend((mma.halvings > 0).then(|| 0.5f64.powi(mma.halvings)));
        }
        let source = Source::Memory { addresses: addresses.clone(), size, tags: Vec::new() };
        let mut result =
            Operand { absent: self.disabled_rows(piece, start), ..Operand::new(packing, Vec::new(), source, extent) };
        let summation = Summation { saturate: mma.kind == Kind::Integer && instruction.has(3), ..Summation::PLAIN };
        let terms = Terms { summation, left: &left, places: places.as_deref(), right: &right, addend: addend.as_ref() };
        let taints = self.multiply(lane, &mut result, &terms);

        let bytes: Vec<[u8; CELL]> = result.words.iter().map(|word| word.to_le_bytes()).collect();
        let mut tags = vec![[0; CELL]; taints.len()];
        taints.iter().zip(&mut tags).for_each(|(taint, tags)| taint.to_tags(tags));
        for (row, address) in addresses.into_iter().enumerate().filter(|(row, _)| !result.absent.contains(row)) {
            let cells = row * right.lines..(row + 1) * right.lines;
            let tags = tags.get(cells.clone()).unwrap_or_default();
            self.scatter(issuer, &[address], bytes[cells].as_flattened(), tags.as_flattened())?;
        }
        Ok(())
    }

    /// Of a D that starts at `start`.
    fn disabled_rows(&self, piece: &Piece<'_>, start: u32) -> Vec<usize> {
        let is_disabled = |&(_, address): &(usize, u32)| {
            let lane = piece.member * ALL_LANES + (address / ROW) as usize;
            let word = piece.mma.disabled_lanes.get(lane / 32);
            word.is_some_and(|&word| self.rows.row(word)[piece.issuer.1] >> (lane % 32) & 1 == 1)
        };
        piece.rows(start).enumerate().filter(is_disabled).map(|(row, _)| row).collect()
    }

    /// Some `lines` of A or B, as `which` says, from the shared memory of the block of `rank`.
    fn described(
        &mut self,
        piece: &Piece<'_>,
        descriptor: Reg,
        which: usize,
        (rank, lines): (u32, Range<usize>),
    ) -> Result<Operand<'static>, Stop> {
        let chunks = piece.instruction.chunks;
        let factor = SharedFactor {
            layout: self.layout(descriptor, piece.issuer.1)?,
            rank,
            packing: piece.instruction.factors[which],
            is_transposed: piece.instruction.has(15 + which as u32),
            lines,
            chunks: if which == 1 && piece.mma.metadata.is_some() { 2 * chunks } else { chunks },
        };
        if factor.layout.is_absolute && factor.is_transposed {
            return Err(self.undefined(piece.issuer.1, "a matrix with an absolute leading dimension is transposed"));
        }
        let (product, lane) = piece.issuer;
        let reader = if which == 0 { self.machine.operations().issue_left_factor(lane) } else { product };
        self.shared_factor((reader, lane), factor)
    }

    fn factor_in_cells(&mut self, piece: &Piece<'_>, start: u32) -> Result<Operand<'static>, Stop> {
        let Piece { mma, instruction, issuer: (_, lane), .. } = *piece;
        if instruction.has(15) {
            return Err(self.undefined(lane, "an A in tensor memory is transposed"));
        }
        let shared = instruction.factors[0];
        let packing = if mma.kind == Kind::Narrow { Packing::in_bytes(shared.element) } else { shared };
        let size = instruction.chunks * CHUNK;
        let addresses = self.cell_rows((piece.rank, lane), piece.rows(start), size)?;
        self.in_memory(
            piece.issuer,
            addresses,
            size,
            packing,
            [instruction.rows, instruction.chunks * packing.per_chunk],
        )
    }

    /// `size` bytes from each of `cells`, after the first `skipped`. They are `what` steers the product.
    fn fixed_bytes(
        &mut self,
        piece: &Piece<'_>,
        cells: impl Iterator<Item = u32>,
        [skipped, size]: [usize; 2],
        what: &str,
    ) -> Result<Vec<u8>, Stop> {
        let (operation, lane) = piece.issuer;
        let mut addresses = self.cell_rows((piece.rank, lane), cells, skipped + size)?;
        addresses.iter_mut().for_each(|address| *address += skipped as u64);
        let (bytes, tags) = self.machine.operations().gather(operation, self.site, lane, &addresses, size)?;
        if tags.is_empty() {
            Ok(bytes)
        } else {
            Err(Stop::not_modelled(format!("{what} that are not fixed"), self.site))
        }
    }

    /// Of A or B, as `which` says. Those of 32 lines share a column (ISA 9.7.16.10.7). The quarter that has a row of A reads
    /// that row's, and each quarter of the piece reads all of B's from a copy of its own.
    fn scales_in_cells(&mut self, piece: &Piece<'_>, scales: Scales, which: usize) -> Result<Vec<f64>, Stop> {
        let Piece { instruction, issuer: (_, lane), first_lane, first_column, .. } = *piece;
        let first_byte = (instruction.bits >> [29, 4][which] & 3) as usize;
        let bytes = first_byte..first_byte + scales.per_line * instruction.chunks / 2;
        // Only the three or six of a depth of 96 go on in further cells.
        if !first_byte.is_multiple_of(if bytes.len() % 3 == 0 { bytes.len() / 3 } else { bytes.len() }) {
            return Err(self.undefined(lane, "the scale factors of a line are not aligned in their cell"));
        }
        let start = self.cell(scales.starts[which], lane) & SCALE_ADDRESS_BITS;
        let cell =
            |lane: usize, line: usize| start.wrapping_add((first_lane + lane) as u32 * ROW + (line / LANES) as u32);
        let factors = if which == 0 {
            let cells: Vec<u32> = (0..instruction.rows).map(|row| cell(row, row)).collect();
            self.scale_bytes(piece, &cells, bytes, instruction.rows)?
        } else {
            let mut copies = Vec::new();
            for quarter in (0..ALL_LANES / instruction.folds).step_by(LANES) {
                let columns = first_column..first_column + piece.right.1.len();
                let cells: Vec<u32> = columns.map(|column| cell(quarter + column % LANES, column)).collect();
                copies.push(self.scale_bytes(piece, &cells, bytes.clone(), instruction.columns)?);
            }
            copies.dedup();
            let Ok([factors]) = <[Vec<u8>; 1]>::try_from(copies) else {
                return Err(self.undefined(lane, "the quarters of tensor memory differ in a scale factor"));
            };
            factors
        };
        let format = if instruction.has(23) { ScaleFormat::Ue8m0 } else { ScaleFormat::Ue4m3 };
        Ok(factors.into_iter().map(|byte| format.read(byte)).collect())
    }

    /// These `bytes` from each of `cells` on, in a matrix of so many `lines`. The next four bytes of a line come after the
    /// columns of all lines, which are counted in whole 128s.
    fn scale_bytes(
        &mut self,
        piece: &Piece<'_>,
        cells: &[u32],
        bytes: Range<usize>,
        lines: usize,
    ) -> Result<Vec<u8>, Stop> {
        let columns = lines.next_multiple_of(ALL_LANES) / LANES;
        let mut factors = vec![0; cells.len() * bytes.len()];
        for word in 0..bytes.end.div_ceil(CELL) {
            let first = bytes.start.max(word * CELL);
            let size = bytes.end.min((word + 1) * CELL) - first;
            let cells = cells.iter().map(|cell| cell.wrapping_add((word * columns) as u32));
            let read = self.fixed_bytes(piece, cells, [first % CELL, size], "scale factors")?;
            for (line, part) in factors.chunks_mut(bytes.len()).zip(read.chunks(size)) {
                line[first - bytes.start..][..size].copy_from_slice(part);
            }
        }
        Ok(factors)
    }

    /// For a sparse A (ISA 9.7.16.10.8.4). A row of narrow elements has its metadata in two cells of its own lane. Wide
    /// ones need one column, which the descriptor selects, and in it two rows share two lanes.
    fn places_in_cells(&mut self, piece: &Piece<'_>, left: &Operand<'_>, start: u32) -> Result<Vec<usize>, Stop> {
        let sparsity = Sparsity::new(left.packing, left.length);
        let size = sparsity.groups / 2;
        let start = start.wrapping_add(if sparsity.is_wide { piece.instruction.bits & 3 } else { 0 });
        let bytes = self.fixed_bytes(piece, piece.rows(start), [0, size], "indices of a sparse matrix")?;
        let metadata = |row: usize, group: usize| {
            let (holder, index) =
                if sparsity.is_wide { (row & !8 | (group & 4) << 1, (row & 8) / 2 + group % 4) } else { (row, group) };
            u32::from(bytes[holder * size + index / 2] >> (index % 2 * 4))
        };
        sparsity.places(left.lines, metadata).map_err(|row| self.meaningless_metadata(piece.issuer.1, row))
    }
}
