//! Decodes `wgmma` (ISA 9.7.15).

use warpsmith_ptx::Operand;
use warpsmith_ptx::isa::Shape;

use super::fragment::Layout;
use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::Ty;
use crate::matrix::{Element, Packing};
use crate::operands::Role;
use crate::tensor::{LeftFactor, Tensor, Wgmma};

/// Of what is stored of a row of A, in every shape.
const ROW_BITS: usize = 256;

impl Decoder<'_> {
    pub(super) fn wgmma(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        inst.sync_aligned()?;
        let operands = inst.operands;
        let action = match *operands {
            [] if inst.has("fence") => Tensor::FenceProducts,
            [] if inst.has("commit_group") => Tensor::CommitProducts,
            [Operand::Int(kept @ 0..)] if inst.has("wait_group") => Tensor::WaitForProducts { kept: kept as usize },
            _ if inst.has("mma_async") => Tensor::Wgmma(self.warpgroup_product(inst)?),
            _ => return Err(Refusal::Form),
        };
        self.push_tensor(action)
    }

    fn warpgroup_product(&mut self, inst: &mut Inst<'_>) -> Decoded<Wgmma> {
        let Shape { m: 64, n: columns @ 8..=256, k: Some(depth) } = inst.shape()? else { return Err(Refusal::Form) };
        let columns = usize::from(columns);
        let is_sparse = inst.has("sp");
        let stored = usize::from(depth) / if is_sparse { 2 } else { 1 };
        let result = inst.element()?;
        let elements = [inst.element()?, inst.element()?];
        let packings = elements.map(Packing::dense);
        let (&[accumulators, left, right], rest) = inst.operands.split_first_chunk().ok_or(Refusal::Form)?;
        let fits = |element: &Element| element.bits() * stored == ROW_BITS && element.bits() <= 32;
        if !(elements.iter().all(fits) && columns % 8 == 0 && result.bits() <= 32) {
            return Err(Refusal::Form);
        }
        let (metadata, rest) = if is_sparse { self.metadata(rest, packings[0], stored)? } else { (None, rest) };
        let (&accumulates, options) = rest.split_first().ok_or(Refusal::Form)?;
        let is_in_registers = matches!(left, Operand::Vector(_));
        let option =
            |operand: &Operand| if let Operand::Int(number) = *operand { Ok(number) } else { Err(Refusal::Form) };
        let (scales, transposed) = match options.iter().map(option).collect::<Decoded<Vec<i64>>>()?[..] {
            [] => ([1; 2], [0; 2]),
            [a, b] => ([a, b], [0; 2]),
            [a, b, of_b] if is_in_registers => ([a, b], [0, of_b]),
            [a, b, of_a, of_b] if !is_in_registers => ([a, b], [of_a, of_b]),
            _ => return Err(Refusal::Form),
        };
        if transposed != [0; 2] && elements[0].bits() != 16 {
            return Err(Refusal::Form);
        }
        let left = if is_in_registers {
            LeftFactor::Beside(self.fragment(left, Role::Data, Layout::Factor, packings[0], [Wgmma::ROWS, stored])?)
        } else {
            LeftFactor::Described(self.source(left, Ty::U64)?)
        };
        let sums = Packing::dense(result);
        Ok(Wgmma {
            columns,
            summation: inst.summation(result)?,
            packings,
            negated: scales.map(|scale| scale < 0),
            transposed: transposed.map(|flag| flag != 0),
            left,
            right: self.source(right, Ty::U64)?,
            metadata,
            accumulates: self.source(accumulates, Ty::PRED)?,
            accumulators: self.fragment(accumulators, Role::Result, Layout::Sums, sums, [Wgmma::ROWS, columns])?,
        })
    }
}
