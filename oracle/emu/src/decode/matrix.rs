//! Decodes `ldmatrix`, `stmatrix`, `movmatrix` and `mma` (ISA 9.7.14.5 and 9.7.14.6).

use warpsmith_ptx::Operand;
use warpsmith_ptx::isa::{DataType, Mnemonic, Modifier, Shape};

use super::fragment::Layout;
use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{Format, Int, Rounding, Ty};
use crate::code::{Action, Arrangement, Matrix, NarrowRow};
use crate::matrix::{Element, Packing, ScaleFormat, Sparsity, Summation, Term};
use crate::operands::Role;
use crate::tensor::{Kind, Metadata, RegisterMma, RegisterScales, Tensor};

/// Each with its scale factors for a line where nothing else is said, or 0.
const KINDS: [(&str, (Kind, usize)); 7] = [
    ("kind::f16", (Kind::F16, 0)),
    ("kind::tf32", (Kind::Tf32, 0)),
    ("kind::f8f6f4", (Kind::Narrow, 0)),
    ("kind::i8", (Kind::Integer, 0)),
    ("kind::mxf8f6f4", (Kind::Narrow, 1)),
    ("kind::mxf4", (Kind::Packed, 2)),
    ("kind::mxf4nvf4", (Kind::Packed, 2)),
];

pub(super) const ROW_MAJOR: [(&str, bool); 2] = [("row", true), ("col", false)];

impl Inst<'_> {
    pub(super) fn element(&mut self) -> Decoded<Element> {
        self.pick_type(Element::of).ok_or(Refusal::Form)
    }

    /// Takes what says how a `result` of this type is summed.
    pub(super) fn summation(&mut self, result: Element) -> Decoded<Summation> {
        let terms = [("xor", Term::Xor), ("and", Term::Product)];
        let term = if self.has("popc") { self.require(&terms)? } else { Term::Product };
        let rounding = match result {
            Element::Float(Format::F64) => self.rounding().unwrap_or(Rounding::Nearest),
            Element::Float(Format::F32 | Format::F16) | Element::Int(Int::S32) => Rounding::Nearest,
            _ => return Err(Refusal::Form),
        };
        Ok(Summation { term, saturate: result == Element::Int(Int::S32) && self.has("satfinite"), rounding })
    }

    /// Takes `.kind` and what goes with it. Also gives how many scale factors a line has, if it has any.
    pub(super) fn kind(&mut self) -> Option<(Kind, Option<usize>)> {
        let (kind, usual) = self.choose(&KINDS)?;
        let sizes =
            [("scale_vec::1X", 1), ("scale_vec::2X", 2), ("scale_vec::4X", 4), ("block16", 4), ("block32", usual)];
        Some((kind, (usual > 0 && self.has("block_scale")).then(|| self.choose(&sizes).unwrap_or(usual))))
    }

    /// Takes `.b8x16` and the format of the source, and gives the bits of an element there.
    pub(super) fn narrow_source(&mut self) -> Option<usize> {
        let bits = self.pick_type(|ty| match ty {
            DataType::B6x16P32 => Some(6),
            DataType::B4x16P64 => Some(4),
            _ => None,
        })?;
        self.take(Modifier::Type(DataType::B8x16));
        Some(bits)
    }

    fn narrow_row(&mut self) -> Option<NarrowRow> {
        if self.take(Modifier::Type(DataType::S4)) {
            return self.take(Modifier::Type(DataType::S8)).then_some(NarrowRow::SignedNibbles);
        }
        self.narrow_source().map(NarrowRow::Padded)
    }
}

impl Decoder<'_> {
    pub(super) fn push_tensor(&mut self, action: Tensor) -> Decoded<()> {
        self.push(Action::Tensor(Box::new(action)));
        Ok(())
    }

    /// `ldmatrix`, `stmatrix` and `movmatrix`.
    pub(super) fn move_matrix(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        inst.sync_aligned()?;
        let Shape { m, n, k: None } = inst.shape()? else { return Err(Refusal::Form) };
        let narrow = if inst.mnemonic == Mnemonic::Ldmatrix { inst.narrow_row() } else { None };
        let bits = if narrow.is_some() { 8 } else { inst.ty()?.bits() };
        let (arrangement, per_matrix) = match (m, n, bits, inst.has("trans")) {
            (8, 8, 16, false) | (8, 16, 8, false) => (Arrangement::Rows, 1),
            (8, 8, 16, true) => (Arrangement::Halves, 1),
            (16, 16, 8, true) => (Arrangement::SixteenByteRows, 2),
            (16, 8, 8, true) => (Arrangement::EightByteRows, 1),
            _ => return Err(Refusal::Form),
        };
        let (space, [first, second]) = (inst.space(), inst.exactly()?);
        let count = per_matrix * inst.choose(&[("x1", 1), ("x2", 2), ("x4", 4)]).unwrap_or(1);
        let matrix = match inst.mnemonic {
            _ if count > 4 => return Err(Refusal::Form),
            Mnemonic::Ldmatrix => {
                let (address, values) = (self.address(second, space)?, self.dest_list(first, Ty::U32, count)?);
                Matrix::Load { address, values: self.list(&values), arrangement, narrow }
            }
            Mnemonic::Stmatrix => {
                let (address, values) = (self.address(first, space)?, self.source_list(second, Ty::U32, count)?);
                Matrix::Store { address, values: self.list(&values), arrangement }
            }
            _ => Matrix::Transpose { source: self.source(second, Ty::U32)?, result: self.dest(first, Ty::U32)? },
        };
        self.push(Action::Matrix(Box::new(matrix)));
        Ok(())
    }

    pub(super) fn mma(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        inst.sync_aligned()?;
        let is_sparse = inst.has("sp") || inst.has("sp::ordered_metadata");
        let Shape { m: rows @ (8 | 16), n: 8, k: Some(depth @ ..=256) } = inst.shape()? else {
            return Err(Refusal::Form);
        };
        let shape @ [rows, columns, depth] = [rows, 8, depth].map(usize::from);
        let along_lines = [inst.require(&ROW_MAJOR)?, !inst.require(&ROW_MAJOR)?];
        let (kind, scales_per_line) = inst.kind().unzip();
        let [d, a, b, c] = [inst.element()?, inst.element()?, inst.element()?, inst.element()?];
        let pack = if kind == Some(Kind::Narrow) { Packing::in_bytes } else { Packing::dense };
        let factors = [a, b].map(pack);
        let is_in_groups = (rows, depth, a) == (8, 4, Element::Float(Format::F16));
        let (sums, [left, right]) = match along_lines {
            _ if factors[0].pitch != factors[1].pitch || c.bits() < 16 => return Err(Refusal::Form),
            _ if factors[0].element.bits() > factors[0].pitch || is_sparse && rows != 16 => return Err(Refusal::Form),
            _ if is_in_groups && d.bits().max(c.bits()) > 32 => return Err(Refusal::Form),
            _ if is_in_groups => {
                (Layout::GroupSums, along_lines.map(|is_along_lines| Layout::GroupFactor { is_along_lines }))
            }
            [true, true] => (Layout::Sums, [Layout::Factor; 2]),
            _ => return Err(Refusal::Form),
        };
        let (&[result, of_left, of_right, addend], rest) = inst.operands.split_first_chunk().ok_or(Refusal::Form)?;
        let summation = inst.summation(d)?;
        let stored = if is_sparse { depth / 2 } else { depth };
        let fragments = [
            self.fragment(result, Role::Result, sums, Packing::dense(d), [rows, columns])?,
            self.fragment(of_left, Role::Data, left, factors[0], [rows, stored])?,
            self.fragment(of_right, Role::Data, right, factors[1], [columns, depth])?,
            self.fragment(addend, Role::Data, sums, Packing::dense(c), [rows, columns])?,
        ];
        let (metadata, rest) = if is_sparse { self.metadata(rest, factors[0], stored)? } else { (None, rest) };
        let scales = match (scales_per_line.flatten(), rest) {
            (None, []) => None,
            (Some(per_line), &[a, choice_a, b, choice_b]) if rows == 16 => {
                let format = inst.pick_type(|ty| match ty {
                    DataType::Ue8m0 => Some(ScaleFormat::Ue8m0),
                    DataType::Ue4m3 => Some(ScaleFormat::Ue4m3),
                    _ => None,
                });
                let mut operands = |factors, choice| -> Decoded<_> {
                    let choice = self.source_list(choice, Ty::Int(Int::unsigned(16)), 2)?;
                    Ok([self.source(factors, Ty::U32)?, choice[0], choice[1]])
                };
                let operands = [operands(a, choice_a)?, operands(b, choice_b)?];
                Some(RegisterScales { operands, per_line, format: format.ok_or(Refusal::Form)? })
            }
            _ => return Err(Refusal::Form),
        };
        let count = if is_in_groups { 4 } else { 1 };
        self.push_tensor(Tensor::InRegisters(RegisterMma { shape, count, summation, fragments, metadata, scales }))
    }

    /// Takes the first two `operands`, for an A of which each row has `stored` elements.
    pub(super) fn metadata<'o>(
        &mut self,
        operands: &'o [Operand],
        packing: Packing,
        stored: usize,
    ) -> Decoded<(Option<Metadata>, &'o [Operand])> {
        let sparsity = Sparsity::new(packing, stored);
        let is_laid_out = matches!((sparsity.is_wide, sparsity.groups), (true, 4 | 8) | (false, 8 | 16));
        match *operands {
            [register, Operand::Int(selector @ 0..), ref rest @ ..]
                if is_laid_out && (4..=32).contains(&packing.pitch) && (selector as usize) < sparsity.selectors() =>
            {
                Ok((Some(Metadata { register: self.source(register, Ty::U32)?, selector: selector as usize }), rest))
            }
            _ => Err(Refusal::Form),
        }
    }
}
