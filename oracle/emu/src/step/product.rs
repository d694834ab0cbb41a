//! What all matrix products share: gathering their operands, and the taint of their results.

use std::ops::Range;

use warpsmith_machine::{Entry, Holder, LANES, Operation, Product, Stop};

use super::swizzle::Layout;
use super::{Progress, Step};
use crate::alu::low_bits;
use crate::code::Reg;
use crate::matrix::{CHUNK, Operand, Order, Packing, Source, Sparsity, Summation};
use crate::taint::{Open, Tags, Taint};
use crate::tensor::{Fragment, FragmentOrder, Metadata, Tensor};

/// A step pays for so many terms of a product.
const TERMS_PER_STEP: usize = 256;

/// Some rows of A or columns of B, in the shared memory of the block of `rank`.
pub(super) struct SharedFactor {
    pub(super) layout: Layout,
    pub(super) rank: u32,
    pub(super) packing: Packing,
    pub(super) is_transposed: bool,
    pub(super) lines: Range<usize>,
    /// Of a line.
    pub(super) chunks: usize,
}

/// D = A × B + C, but for D.
pub(super) struct Terms<'a> {
    pub(super) summation: Summation,
    pub(super) left: &'a Operand<'a>,
    /// For a sparse A, the place of each stored element in its row.
    pub(super) places: Option<&'a [usize]>,
    pub(super) right: &'a Operand<'a>,
    pub(super) addend: Option<&'a Operand<'a>>,
}

impl Step<'_, '_> {
    pub(super) fn tensor(&mut self, action: &Tensor) -> Result<Progress, Stop> {
        let (mask, site) = (self.rows.mask, self.site);
        let is_of_lanes = matches!(
            action,
            Tensor::Mma(_)
                | Tensor::Copy(_)
                | Tensor::Shift { .. }
                | Tensor::WaitForProducts { .. }
                | Tensor::WaitForLoads
                | Tensor::WaitForStores
        );
        if !is_of_lanes && self.gather_warp()? == Progress::Waiting {
            return Ok(Progress::Waiting);
        }
        match *action {
            Tensor::InRegisters(ref mma) => self.multiply_fragments(mma)?,
            Tensor::Fragment(ref transfer) => self.move_fragment(transfer)?,
            Tensor::Wgmma(ref wgmma) => self.wgmma(wgmma)?,
            Tensor::FenceProducts => self.state.products.fence(),
            Tensor::CommitProducts => self.commit_products(),
            Tensor::WaitForProducts { kept } => return Ok(self.wait_for_products(kept)),
            Tensor::Allocate { slot, columns, kind, blocks } => {
                return self.allocate_columns(slot, columns, kind, blocks);
            }
            Tensor::Free { address, columns, kind } => {
                self.machine.tensor_memory().free(self.rows.row(address)[0], self.rows.row(columns)[0], kind, site)?
            }
            Tensor::Relinquish => self.machine.tensor_memory().relinquish(site),
            Tensor::Move(ref transfer) => self.move_cells(transfer)?,
            Tensor::WaitForLoads => self.machine.operations().wait_for_tensor_loads(mask, site),
            Tensor::WaitForStores => self.machine.operations().wait_for_tensor_stores(mask, site),
            Tensor::Copy(ref copy) => mask.lanes().try_for_each(|lane| self.copy_to_cells(copy, lane))?,
            Tensor::Shift { start, blocks } => mask.lanes().try_for_each(|lane| self.shift(start, blocks, lane))?,
            Tensor::Mma(ref mma) => mask.lanes().try_for_each(|lane| self.tensor_mma(mma, lane))?,
        }
        Ok(Progress::Done)
    }

    /// Where one `part` of a fragment lies, if that holds several matrices of this `extent`. It has no words yet.
    pub(super) fn fragment_target<'a>(&self, fragment: &'a Fragment, part: usize, extent: [usize; 2]) -> Operand<'a> {
        let count = fragment.packing.words(extent[0] * extent[1]);
        let places = &fragment.places[part * count..][..count];
        let source = Source::Registers { registers: &fragment.registers, places, grouping: fragment.grouping };
        let order = match fragment.order {
            FragmentOrder::AlongLines => Order::AlongLines,
            FragmentOrder::AcrossLines => Order::AcrossLines { width: extent[0], skipped: 0 },
            FragmentOrder::Opaque(role) => {
                Order::Listed(self.opaque_positions(role, fragment.packing.pitch, extent[0] * extent[1]))
            }
        };
        Operand { order, ..Operand::new(fragment.packing, Vec::new(), source, extent) }
    }

    /// As [`Self::fragment_target`], with what the registers hold.
    pub(super) fn fragment<'a>(&self, fragment: &'a Fragment, part: usize, extent: [usize; 2]) -> Operand<'a> {
        let mut operand = self.fragment_target(fragment, part, extent);
        if let Source::Registers { places, grouping, .. } = operand.source {
            operand.words = grouping.read(self.rows.rows, places);
        }
        operand
    }

    /// Writes a `result` of [`Self::multiply`] to its registers.
    pub(super) fn put_fragment(&mut self, result: &Operand<'_>, taints: &[Taint]) {
        let Source::Registers { registers, places, grouping } = result.source else { return };
        grouping.write(self.rows.rows, places, &result.words);
        if !taints.is_empty() || !self.taints.is_empty() && !self.tainted(registers).is_empty() {
            for (index, &place) in places.iter().enumerate() {
                let taint = taints.get(index).copied().unwrap_or(Taint::CLEAN);
                self.taints.set(Reg::new(place / LANES as u32, 32), place as usize % LANES, taint);
            }
        }
    }

    /// What `operation` reads for `lane`: pieces of `size` bytes at shared `addresses`, end to end.
    pub(super) fn in_memory(
        &mut self,
        (operation, lane): (Operation, usize),
        addresses: Vec<u64>,
        size: usize,
        packing: Packing,
        extent: [usize; 2],
    ) -> Result<Operand<'static>, Stop> {
        let (bytes, tags) = self.machine.operations().gather(operation, self.site, lane, &addresses, size)?;
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        Ok(Operand::new(packing, words, Source::Memory { addresses, size, tags }, extent))
    }

    pub(super) fn shared_factor(
        &mut self,
        issuer: (Operation, usize),
        factor: SharedFactor,
    ) -> Result<Operand<'static>, Stop> {
        let SharedFactor { layout, rank, packing, is_transposed, lines, chunks } = factor;
        let block = self.machine.map().in_block_of_rank(0, rank);
        let extent @ [_, length] = [lines.len(), chunks * packing.per_chunk];
        let (outer, inner, order) = if is_transposed {
            let inner = lines.start / packing.per_chunk..lines.end.div_ceil(packing.per_chunk);
            let width = inner.len() * packing.per_chunk;
            (0..length, inner, Order::AcrossLines { width, skipped: lines.start % packing.per_chunk })
        } else {
            (lines, 0..chunks, Order::AlongLines)
        };
        let mut addresses = Vec::with_capacity(outer.len() * inner.len());
        for major in outer.map(|major| major as u64) {
            addresses.extend(inner.clone().map(|chunk| chunk as u64).map(|chunk| {
                block + if is_transposed { layout.across_depth(major, chunk) } else { layout.along_depth(major, chunk) }
            }));
        }
        Ok(Operand { order, ..self.in_memory(issuer, addresses, CHUNK, packing, extent)? })
    }

    /// For a sparse A of 16 rows.
    pub(super) fn sparse_places(&self, left: &Operand<'_>, metadata: Metadata) -> Result<Vec<usize>, Stop> {
        let sparsity = Sparsity::new(left.packing, left.length);
        let place = |row, group| sparsity.in_warp(metadata.selector, row, group);
        let words = self.rows.row(metadata.register);
        let bits = |row, group| {
            let (lane, shift) = place(row, group);
            words[lane] >> shift
        };
        sparsity.places(left.lines, bits).map_err(|row| self.meaningless_metadata(place(row, 0).0, row))
    }

    pub(super) fn meaningless_metadata(&self, lane: usize, row: usize) -> Stop {
        self.undefined(lane, format!("the metadata of row {row} of a sparse matrix has indices that mean nothing"))
    }

    /// Fills the words of `result`, and gives the taint of each unless all are clean. `lane` is the one that stores a
    /// result in memory.
    pub(super) fn multiply(&mut self, lane: usize, result: &mut Operand<'_>, terms: &Terms<'_>) -> Vec<Taint> {
        let &Terms { summation, left, places, right, addend } = terms;
        self.machine.spend((left.lines * left.length * right.lines / TERMS_PER_STEP) as u64);
        summation.multiply(self.machine.simd(), result, [left, right], places, addend);
        let is_marked = |operand: &Operand<'_>| match &operand.source {
            Source::Registers { registers, .. } => !self.taints.is_empty() && !self.tainted(registers).is_empty(),
            Source::Memory { tags, .. } => !tags.is_empty(),
        };
        let open = match self.tracker.latitude {
            Some(_) => Summation::open_sums(result.packing.element, [left, right], places, addend),
            None => Vec::new(),
        };
        if !self.tracker.describes_products
            && !open.contains(&true)
            && ![left, right].into_iter().chain(addend).any(is_marked)
        {
            return Vec::new();
        }
        let product = describe(result, terms);
        let taints = self.spread_through_product(&product, result, &open);
        if self.tracker.tags == Tags::Foreign {
            self.tracker.products.push((lane, product));
        }
        taints
    }

    fn taint_of(&self, entry: &Entry, width: u32) -> Taint {
        match entry.holder {
            Holder::Register { register, lane, shift } if !self.taints.is_empty() => {
                let reg = Reg::new(register as u32, width.max(32) as u8);
                self.taints.get(reg, lane).map(|bits| bits >> shift & low_bits(width))
            }
            Holder::Memory { tags, .. } if tags != [0; 4] && self.tracker.tags == Tags::Taints => {
                Taint::from_tags(&tags)
            }
            _ => Taint::CLEAN,
        }
    }

    /// For each word of `result`, or for none. `open` may mark the positions whose rounding is open.
    fn spread_through_product(&self, product: &Product, result: &Operand<'_>, open: &[bool]) -> Vec<Taint> {
        if self.taints.is_empty() && self.tracker.tags == Tags::Foreign {
            return Vec::new();
        }
        let Product { depth, widths, matrices, .. } = product;
        let [rows, columns] = [1, 2].map(|which| -> Vec<Taint> {
            let of_line =
                |line: &[Entry]| line.iter().map(|it| self.taint_of(it, widths[which])).fold(Taint::CLEAN, Taint::or);
            matrices[which].chunks(*depth).map(of_line).collect()
        });
        let pitch = result.packing.pitch;
        let mut taints = vec![Taint::CLEAN; result.words.len()];
        for slot in 0..matrices[0].len() {
            let position = result.position(slot);
            let [row, column] = product.lines_of(position);
            let taint = rows[row].or(columns[column]).or(self.taint_of(&matrices[3][position], widths[3])).everywhere();
            let taint = if open.get(position) == Some(&true) { taint.or(Open::Rounding.taint()) } else { taint };
            for word in taints[slot * pitch / 32..].iter_mut().take(pitch.div_ceil(32)) {
                *word = word.or(taint.map(|bits| (bits & low_bits(widths[0].min(32))) << (slot * pitch % 32)));
            }
        }
        if taints.iter().all(|taint| taint.is_clean()) { Vec::new() } else { taints }
    }
}

/// The product element by element, which is slow, and serves only to follow taints through it.
fn describe(result: &Operand<'_>, &Terms { left, places, right, addend, .. }: &Terms<'_>) -> Product {
    let depth = right.length;
    let mut of_left = left.entries();
    if let Some(places) = places {
        let stored = std::mem::replace(&mut of_left, vec![Entry::ABSENT; left.lines * depth]);
        for (index, (entry, place)) in stored.into_iter().zip(places).enumerate() {
            of_left[index / left.length * depth + place] = entry;
        }
    }
    let addends = addend.map_or_else(|| vec![Entry::ABSENT; left.lines * right.lines], Operand::entries);
    let packings = [result, left, right, addend.unwrap_or(result)].map(|operand| operand.packing);
    Product {
        depth,
        widths: packings.map(|packing| packing.element.bits() as u32),
        formats: packings.map(|packing| packing.element.float_format()),
        matrices: [result.entries(), of_left, right.entries(), addends],
    }
}
