//! Decodes bulk and tensor copies (ISA 9.7.9.25.4 and 9.7.9.27), and what makes a tensor map.

use warpsmith_launch::{MapField, TensorMap};
use warpsmith_machine::{Completion, Ordering, Semantics};
use warpsmith_ptx::isa::{self, DataType, Modifier};
use warpsmith_ptx::{Operand, Space};

use super::opcode::Inst;
use super::ordering::TILE_OF_A_HINT;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{BitOp, Int, IntOp, Ty};
use crate::asynchronous::{Async, BulkCopy, Extent, Overrides, Reduction, TileMode, Way, WideMode};
use crate::code::{Action, Reg};

const AXES: [(&str, usize); 5] = [("1d", 1), ("2d", 2), ("3d", 3), ("4d", 4), ("5d", 5)];

/// As [`TileMode`], with whether `im2col` has offsets.
#[derive(Clone, Copy)]
enum Mode {
    Box,
    FourRows,
    Im2col { has_offsets: bool },
    Wide(WideMode),
}

const MODES: [(&str, Mode); 8] = [
    ("tile", Mode::Box),
    ("tile::gather4", Mode::FourRows),
    ("tile::scatter4", Mode::FourRows),
    ("im2col", Mode::Im2col { has_offsets: true }),
    ("im2col_no_offs", Mode::Im2col { has_offsets: false }),
    ("im2col::w", Mode::Wide(WideMode::Column)),
    ("im2col::w::128", Mode::Wide(WideMode::Quarters)),
    ("im2col_no_offs::w", Mode::Wide(WideMode::Stored)),
];

/// With whether each looks at the bytes.
const REPORTS: [(&str, bool); 6] = [
    ("mbarrier::report::disabled", false),
    ("mbarrier::report::validity::per_16bytes::80000000", true),
    ("mbarrier::report::validity::per_16bytes::8000", true),
    ("mbarrier::report::validity::per_16bytes::80", true),
    ("mbarrier::report::validity::per_16bytes::8", true),
    ("mbarrier::report::validity::per_element::ff", true),
];

const HALF_WORD: Ty = Ty::Int(Int::unsigned(16));

const REDUCTIONS: [(&str, Reduction); 8] = [
    ("add", Reduction::Add),
    ("min", Reduction::Extreme { max: false }),
    ("max", Reduction::Extreme { max: true }),
    ("inc", Reduction::Count(IntOp::Inc)),
    ("dec", Reduction::Count(IntOp::Dec)),
    ("and", Reduction::Logical(BitOp::And)),
    ("or", Reduction::Logical(BitOp::Or)),
    ("xor", Reduction::Logical(BitOp::Xor)),
];

impl Inst<'_> {
    /// Of a copy of bytes that is no reduction.
    fn copy_ordering(&mut self) -> Decoded<Ordering> {
        self.take(Modifier::Semantics(isa::Semantics::Weak));
        match (self.semantics(), self.scope(), self.take(Modifier::Type(DataType::B128))) {
            (None, None, false) => Ok(Ordering::WEAK),
            (Some(Semantics::Relaxed), Some(scope), true) => Ok(Ordering::relaxed(scope)),
            _ => Err(Refusal::Form),
        }
    }
}

impl Decoder<'_> {
    pub(super) fn bulk(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let operands = inst.operands;
        match *operands {
            [] if inst.has("commit_group") => return self.push_async(Async::CommitBulk),
            [Operand::Int(kept @ 0..)] if inst.has("wait_group") => {
                let completion = if inst.has("read") { Completion::Read } else { Completion::Whole };
                return self.push_async(Async::WaitForBulk { kept: kept as usize, completion });
            }
            _ => {}
        }
        let byte_mask = match inst.operands.split_last() {
            Some((&mask, rest)) if inst.has("cp_mask") => {
                inst.operands = rest;
                Some(self.source(mask, HALF_WORD)?)
            }
            _ => None,
        };
        inst.take_cache_hints();
        let axes = inst.has("tensor").then(|| inst.require(&AXES)).transpose()?;
        let mode = inst.choose(&MODES).unwrap_or(Mode::Box);
        if inst.has("prefetch") {
            inst.has("L2");
            inst.ignore(&TILE_OF_A_HINT);
            inst.space();
            self.push(Action::Nothing);
            return Ok(());
        }
        let (to, from) = (inst.space(), inst.space());
        let (target, source, size, rest) = match (axes, inst.operands) {
            (Some(_), &[target, source, ref rest @ ..]) => (target, source, Operand::Sink, rest),
            (None, &[target, source, size, ref rest @ ..]) => (target, source, size, rest),
            _ => return Err(Refusal::Form),
        };
        let (ignored, rest) = match *rest {
            [left, right, ref rest @ ..] if axes.is_none() && inst.has("ignore_oob") => {
                (Some([self.source(left, Ty::U32)?, self.source(right, Ty::U32)?]), rest)
            }
            _ => (None, rest),
        };
        let (way, shared, other, other_space, offsets) = match (to, from, rest) {
            (Some(Space::Shared), Some(_), &[mbarrier, ref rest @ ..]) if inst.has("mbarrier::complete_tx::bytes") => {
                let has_offsets = matches!(mode, Mode::Im2col { has_offsets: true } | Mode::Wide(_));
                let (offsets, rest) = rest.split_at_checked(has_offsets.into()).ok_or(Refusal::Form)?;
                let receivers = self.receivers(inst, rest)?;
                let reports = inst.choose(&REPORTS) == Some(true);
                let way =
                    Way::ToShared { mbarrier: self.address(mbarrier, to)?, receivers, blocks: inst.blocks(), reports };
                (way, target, source, from, offsets.first().copied())
            }
            (Some(Space::Global), Some(Space::Shared), []) if inst.has("bulk_group") => {
                (Way::ToGlobal { byte_mask }, source, target, to, None)
            }
            _ => return Err(Refusal::Form),
        };
        let mut reduction = None;
        if inst.has("reduce") {
            inst.has("noftz");
            reduction = Some((inst.require(&REDUCTIONS)?, axes.is_none().then(|| inst.ty()).transpose()?));
        }
        let ordering = if axes.is_none() && reduction.is_none() { inst.copy_ordering()? } else { Ordering::WEAK };
        let other = match axes {
            Some(axes) => self.tile(inst, other, axes, mode, offsets)?,
            None => {
                Extent::Bytes { start: self.address(other, other_space)?, size: self.source(size, Ty::U32)?, ignored }
            }
        };
        let shared = self.address(shared, Some(Space::Shared))?;
        self.push_async(Async::Bulk(BulkCopy { shared, other, way, reduction, ordering }))
    }

    /// The `operands` between a map and the coordinates.
    fn overrides(&mut self, inst: &mut Inst<'_>, operands: &[Operand], axes: usize) -> Decoded<Option<Overrides>> {
        const BYTE: Ty = Ty::Int(Int::unsigned(8));
        let Some((&address, attributes)) = operands.split_first() else { return Ok(None) };
        inst.require(&[("override::global_address", ())])?;
        let address = self.source(address, Ty::U64)?;
        let (sizes, lower_strides, upper_strides) = match (attributes, axes) {
            ([], _) => (Vec::new(), Vec::new(), Reg::ZERO),
            (&[sizes], 1) if inst.has("override::global_dim") => {
                (self.source_list(sizes, BYTE, 1)?.to_vec(), Vec::new(), Reg::ZERO)
            }
            (&[sizes, lower, upper], 2..) if inst.has("override::global_dim_stride") => (
                self.source_list(sizes, BYTE, axes)?.to_vec(),
                self.source_list(lower, Ty::U32, axes - 1)?.to_vec(),
                self.source(upper, HALF_WORD)?,
            ),
            _ => return Err(Refusal::Form),
        };
        Ok(Some(Overrides { address, sizes, lower_strides, upper_strides }))
    }

    /// `[map, {x, y}]`
    fn tile(
        &mut self,
        inst: &mut Inst<'_>,
        operand: Operand,
        axes: usize,
        mode: Mode,
        offsets: Option<Operand>,
    ) -> Decoded<Extent> {
        let Operand::Brackets(list) = operand else { return Err(Refusal::Form) };
        let [map, ref between @ .., coordinates] = *self.body.operands(list) else { return Err(Refusal::Form) };
        let map = match map {
            Operand::Ident(map) => Operand::Address(Some(map), 0),
            Operand::Offset(map, offset) => Operand::Address(Some(map), offset),
            _ => return Err(Refusal::Form),
        };
        let overrides = self.overrides(inst, between, axes)?;
        let (mode, count) = match (mode, axes, offsets) {
            (Mode::Box, ..) => (TileMode::Box, axes),
            (Mode::FourRows, 2, _) => (TileMode::FourRows, 5),
            (Mode::Im2col { .. }, 3.., None) => (TileMode::Im2col(Vec::new()), axes),
            (Mode::Im2col { .. }, 3.., Some(offsets)) => {
                (TileMode::Im2col(self.source_list(offsets, HALF_WORD, axes - 2)?.to_vec()), axes)
            }
            (Mode::Wide(WideMode::Stored), 3.., None) => (TileMode::Wide(WideMode::Stored, [Reg::ZERO; 2]), axes),
            (Mode::Wide(mode), 3.., Some(offsets)) => {
                let offsets = self.source_list(offsets, HALF_WORD, 2)?;
                (TileMode::Wide(mode, [offsets[0], offsets[1]]), axes)
            }
            _ => return Err(Refusal::Form),
        };
        let coordinates = self.source_list(coordinates, Ty::U32, count)?.to_vec();
        Ok(Extent::Tile { map: self.address(map, None)?, overrides, coordinates, mode })
    }

    /// `tensormap.replace` and `tensormap.cp_fenceproxy`.
    pub(super) fn tensor_map(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        if inst.has("cp_fenceproxy") {
            return self.publish_map(inst);
        }
        if !(inst.has("replace") && inst.has("tile") && inst.take(Modifier::Type(DataType::B1024))) {
            return Err(Refusal::Form);
        }
        let operands = inst.operands;
        let (place, field, value) = match *operands {
            [place, Operand::Int(axis @ 0..5), value] => {
                let axis = axis as u8;
                let fields = [
                    ("box_dim", MapField::BoxSize(axis)),
                    ("global_dim", MapField::Size(axis)),
                    ("global_stride", MapField::Stride(axis)),
                    ("element_stride", MapField::ElementStride(axis)),
                ];
                (place, inst.require(&fields)?, value)
            }
            [place, value] => {
                let fields = [
                    ("global_address", MapField::Address),
                    ("rank", MapField::Rank),
                    ("elemtype", MapField::ElementType),
                    ("interleave_layout", MapField::Interleave),
                    ("swizzle_mode", MapField::Swizzle),
                    ("swizzle_atomicity", MapField::SwizzleAtomicity),
                    ("fill_mode", MapField::Fill),
                ];
                (place, inst.require(&fields)?, value)
            }
            _ => return Err(Refusal::Form),
        };
        let ty = inst.ty()?;
        let bytes = field.bytes().filter(|bytes| 8 * bytes.len() == ty.bits() as usize).ok_or(Refusal::Form)?;
        let (map, value) = (self.address(place, inst.space())?, self.source(value, ty)?);
        self.push_async(Async::ReplaceField { map, bytes, value })
    }

    fn publish_map(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        inst.sync_aligned()?;
        inst.require(&[("tensormap::generic", ())])?;
        let (Some(Semantics::Release), Some(_)) = (inst.semantics(), inst.scope()) else { return Err(Refusal::Form) };
        let [to, from, size] = inst.exactly()?;
        if size != Operand::Int(TensorMap::SIZE as i64) {
            return Err(Refusal::Form);
        }
        let (to, from) = (self.address(to, inst.space())?, self.address(from, inst.space())?);
        self.push_async(Async::PublishMap { to, from })
    }
}
