//! `mma` and `wmma.mma`, once the whole warp has come.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Mask, Stop};

use super::turn::Turn;
use crate::matrix::{Fragment, Holder, Metadata, Scales, Summation, Term, WarpProduct};

/// A step pays for so many terms of a product.
const TERMS_PER_STEP: usize = 256;

impl Turn<'_, '_, '_> {
    pub(super) fn multiply_in_warp(&mut self, product: &WarpProduct) -> Result<(), Stop> {
        let WarpProduct { shape: [rows, columns, depth], summation, .. } = *product;
        let mut left = self.terms(&product.left, summation);
        let mut right = self.terms(&product.right, summation);
        let addends = self.terms(&product.addends, summation);
        let kept = if product.metadata.is_some() { depth / 2 } else { depth };
        if let Some([of_left, of_right]) = product.scales {
            self.scale_lines(&mut left, kept, of_left)?;
            self.scale_lines(&mut right, depth, of_right)?;
        }
        self.pay_for_terms(addends.len() * kept);
        for (row, elements) in left.chunks_mut(kept).enumerate() {
            let places =
                product.metadata.map(|it| self.places_in_row(it, product.left.slot, row, elements)).transpose()?;
            for column in 0..columns {
                let line = &right[(row / rows * columns + column) * depth..][..depth];
                let val = summation.sum(addends[row * columns + column], elements, places.as_deref(), line);
                let Holder { lane, index } = product.results.holders[row * columns + column];
                self.set(product.results.items[usize::from(index)].reg, lane.into(), val);
            }
        }
        Ok(())
    }

    pub(super) fn pay_for_terms(&mut self, terms: usize) {
        self.machine.spend((terms / TERMS_PER_STEP) as u64);
    }

    fn terms(&self, fragment: &Fragment, summation: Summation) -> Vec<Term> {
        let Fragment { element, slot, ref items, .. } = *fragment;
        let term = |holder: &Holder| {
            let start = u32::from(holder.index) * slot + element.start_in(slot);
            let item = items[(start / items[0].width) as usize];
            let val = self.get(item.reg, holder.lane.into()).slice(item.width, start % item.width, element.width());
            summation.term(&val, element)
        };
        fragment.holders.iter().map(term).collect()
    }

    /// A quad has the metadata of its row and of the one 8 further on (PTX ISA 9.7.14.6.2). For elements of 16 bits and
    /// more, a lane has four groups of both rows. For the others it has eight groups of one.
    fn places_in_row(&self, metadata: Metadata, slot: u32, row: usize, kept: &mut [Term]) -> Result<Vec<usize>, Stop> {
        let Metadata { sparsity, bits, selector } = metadata;
        let groups = 2 * kept.len() / sparsity.span;
        let first = row % 8 * 4 + selector * groups / 4;
        let of_group = |group: usize| {
            let (lane, index) =
                if slot >= 16 { (group / 4, row / 8 * 4 + group % 4) } else { (group / 8 * 2 + row / 8, group % 8) };
            self.get(bits.reg, first + lane).slice(bits.width, 4 * index as u32, 4)
        };
        sparsity.places(kept, of_group).ok_or_else(|| self.bad_metadata(first))
    }

    pub(super) fn bad_metadata(&self, lane: usize) -> Stop {
        self.fault(FaultKind::Undefined, Mask::only(lane), "the metadata of a sparse matrix has no meaning")
    }

    /// A quad gives the factors of its line from one lane, and those of the line 8 further on from the next.
    fn scale_lines(&mut self, terms: &mut [Term], length: usize, scales: Scales) -> Result<(), Stop> {
        let Scales { element, per_line, bytes, .. } = scales;
        let byte = self.uniform(scales.byte)? as usize;
        let lanes = terms.len() / length / 8;
        let first = self.uniform(scales.thread)? as usize * lanes;
        if byte >= 4 || !byte.is_multiple_of(per_line) || first >= 4 {
            return Err(self.fault(FaultKind::Undefined, self.mask, "a selector of scale factors is out of range"));
        }
        for (number, block) in terms.chunks_mut(length / per_line).enumerate() {
            let line = number / per_line;
            let start = 8 * (byte + number % per_line) as u32;
            let val = self.get(bytes.reg, line % 8 * 4 + first + line / 8).slice(bytes.width, start, element.width());
            let factor = Term::of(&val, element);
            block.iter_mut().for_each(|term| *term = term.scaled(factor));
        }
        Ok(())
    }
}
