//! Decodes `tcgen05` (ISA 9.7.16).

use warpsmith_machine::{Allocation, Fence, Mbarrier, Ordering, Scope, Semantics};
use warpsmith_ptx::Operand;

use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{Alu, Float, FloatOp, Format, IntOp, Ty};
use crate::code::{Action, Reg};
use crate::tensor::{Blocks, Cell, LeftFactor, MoveShape, Scales, Tensor, TensorCopy, TensorMma, TensorMove};

const REPEATS: [(&str, usize); 8] =
    [("x1", 1), ("x2", 2), ("x4", 4), ("x8", 8), ("x16", 16), ("x32", 32), ("x64", 64), ("x128", 128)];

/// They make a relaxed arrival and a relaxed test order the operations round them. Here they order all accesses.
const FENCES: [(&str, Semantics); 2] =
    [("fence::before_thread_sync", Semantics::Release), ("fence::after_thread_sync", Semantics::Acquire)];

impl Inst<'_> {
    pub(super) fn blocks(&mut self) -> Blocks {
        self.choose(&[("cta_group::1", Blocks::Own), ("cta_group::2", Blocks::Pair)]).unwrap_or(Blocks::Own)
    }

    fn allocation(&mut self) -> Allocation {
        if self.has("exclusive") { Allocation::Exclusive } else { Allocation::Ordinary }
    }

    /// A collector only lets a GPU keep a matrix that it may as well read again.
    fn take_collector(&mut self) {
        for buffer in ["a", "b", "b0", "b1", "b2", "b3"] {
            for usage in ["fill", "use", "lastuse", "discard"] {
                self.has(&format!("collector::{buffer}::{usage}"));
            }
        }
    }

    /// What `tcgen05.ld.red` does with two elements of type `ty`.
    fn load_reduction(&mut self, ty: Ty) -> Decoded<Alu> {
        let max = self.require(&[("min", false), ("max", true)])?;
        match ty {
            Ty::Int(int) => {
                Ok(Alu::Int(if max { IntOp::Max { relu: false } } else { IntOp::Min { relu: false } }, int))
            }
            Ty::Float(Format::F32) => {
                let (abs, keep_nan) = (self.has("abs"), self.has("NaN"));
                let op = FloatOp::Extreme { max, keep_nan, abs, xor_sign: false, three: false };
                Ok(Alu::Float(Float::plain(op, Format::F32)))
            }
            _ => Err(Refusal::Form),
        }
    }
}

impl Decoder<'_> {
    pub(super) fn tensor_core(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let blocks = inst.blocks();
        let operands = inst.operands;
        let action = match *operands {
            _ if inst.has("commit") => {
                inst.require(&[("mbarrier::arrive::one", ())])?;
                let is_partial = inst.has("sync_restrict::shared::read::mma::a");
                let action = if is_partial { Mbarrier::AfterLeftFactors } else { Mbarrier::AfterTensorCore };
                return self.arrive_later(inst, action);
            }
            [] if let Some(semantics) = inst.choose(&FENCES) => {
                self.push(Action::Fence(Fence::Ordered(Ordering { semantics, scope: Scope::Cluster })));
                return Ok(());
            }
            _ if inst.has("mma") => Tensor::Mma(self.tensor_mma(inst, blocks)?),
            [to, descriptor] if inst.has("cp") => Tensor::Copy(self.tensor_copy(inst, blocks, to, descriptor)?),
            [start] if inst.has("shift") && inst.has("down") => Tensor::Shift { start: self.cell(start)?, blocks },
            _ => return self.tensor_core_of_warp(inst, blocks),
        };
        self.push_tensor(action)
    }

    fn tensor_core_of_warp(&mut self, inst: &mut Inst<'_>, blocks: Blocks) -> Decoded<()> {
        inst.sync_aligned()?;
        let operands = inst.operands;
        let action = match *operands {
            [] if inst.has("wait::ld") => Tensor::WaitForLoads,
            [] if inst.has("wait::st") => Tensor::WaitForStores,
            [] if inst.has("relinquish_alloc_permit") => Tensor::Relinquish,
            [values, result, ref rest @ ..] if inst.has("red") => {
                return self.reducing_load(inst, values, result, rest);
            }
            _ if inst.ty()? != Ty::U32 => return Err(Refusal::Form),
            [slot, columns] if inst.has("alloc") => {
                let slot = self.address(slot, inst.space())?;
                Tensor::Allocate { slot, columns: self.source(columns, Ty::U32)?, kind: inst.allocation(), blocks }
            }
            [address, columns] if inst.has("dealloc") => Tensor::Free {
                address: self.source(address, Ty::U32)?,
                columns: self.source(columns, Ty::U32)?,
                kind: inst.allocation(),
            },
            _ => Tensor::Move(self.tensor_move(inst, operands)?),
        };
        self.push_tensor(action)
    }

    fn cell(&mut self, operand: Operand) -> Decoded<Cell> {
        self.address(operand, None).map(|address| Cell { base: address.base, offset: address.offset as u32 })
    }

    fn tensor_move(&mut self, inst: &mut Inst<'_>, operands: &[Operand]) -> Decoded<TensorMove> {
        let is_store = inst.require(&[("ld", false), ("st", true)])?;
        let (start, values, split) = match (is_store, operands) {
            (false, &[values, start]) | (true, &[start, values]) => (start, values, None),
            (false, &[values, start, Operand::Int(split)]) | (true, &[start, Operand::Int(split), values]) => {
                (start, values, Some(split as u32))
            }
            _ => return Err(Refusal::Form),
        };
        let (shape, per_repeat) = match split {
            Some(split) => inst.require(&[("16x32bx2", (MoveShape::Halves(split), 1))])?,
            None => inst.require(&[
                ("32x32b", (MoveShape::Rows32, 1)),
                ("16x64b", (MoveShape::Bits64, 1)),
                ("16x128b", (MoveShape::Bits128, 2)),
                ("16x256b", (MoveShape::Bits256, 4)),
            ])?,
        };
        let count = per_repeat * inst.require(&REPEATS)?;
        let is_packed = inst.has(if is_store { "unpack::16b" } else { "pack::16b" });
        let resolve = if is_store { Self::source_list } else { Self::dest_list };
        let values = resolve(self, values, Ty::U32, count)?.to_vec();
        Ok(TensorMove { is_store, shape, is_packed, start: self.cell(start)?, values })
    }

    /// `tcgen05.ld.red`
    fn reducing_load(
        &mut self,
        inst: &mut Inst<'_>,
        values: Operand,
        result: Operand,
        rest: &[Operand],
    ) -> Decoded<()> {
        let ty = inst.ty()?;
        let alu = inst.load_reduction(ty)?;
        let load = self.tensor_move(inst, &[&[values], rest].concat())?;
        let (result, running) = (self.dest(result, ty)?, self.temporary(32));
        let values = load.values.clone();
        self.push_tensor(Tensor::Move(load))?;
        self.copy(running, values[0], 32);
        values[1..].iter().for_each(|&value| self.alu(alu, running, &[running, value]));
        self.copy(result, running, 32);
        Ok(())
    }

    fn tensor_copy(&mut self, inst: &mut Inst<'_>, blocks: Blocks, to: Operand, from: Operand) -> Decoded<TensorCopy> {
        const EACH_ITS_OWN: [usize; 4] = [0, 32, 64, 96];
        let (rows, firsts, chunks) = if inst.has("64x128b") {
            (32, inst.require(&[("warpx2::02_13", [0, 32, 0, 32]), ("warpx2::01_23", [0, 0, 32, 32])])?, 1)
        } else if inst.has("32x128b") {
            (32, inst.require(&[("warpx4", [0; 4])])?, 1)
        } else {
            inst.require(&[
                ("128x256b", (32, EACH_ITS_OWN, 2)),
                ("128x128b", (32, EACH_ITS_OWN, 1)),
                ("4x256b", (1, [0, 1, 2, 3], 2)),
            ])?
        };
        let (to, descriptor) = (self.cell(to)?, self.source(from, Ty::U64)?);
        Ok(TensorCopy { blocks, to, descriptor, rows, firsts, chunks, narrow: inst.narrow_source() })
    }

    fn tensor_mma(&mut self, inst: &mut Inst<'_>, blocks: Blocks) -> Decoded<TensorMma> {
        let (kind, scales_per_line) = inst.kind().ok_or(Refusal::Form)?;
        inst.take_collector();
        let mut operands = inst.operands.iter().copied().peekable();
        let mut next = || operands.next().ok_or(Refusal::Form);
        let result = self.cell(next()?)?;
        let left = match next()? {
            start @ Operand::Address(..) => LeftFactor::Beside(self.cell(start)?),
            descriptor => LeftFactor::Described(self.source(descriptor, Ty::U64)?),
        };
        let right = self.source(next()?, Ty::U64)?;
        let metadata = if inst.has("sp") { Some(self.cell(next()?)?) } else { None };
        let instruction = self.source(next()?, Ty::U32)?;
        let scales = match scales_per_line {
            Some(per_line) => Some(Scales { starts: [self.cell(next()?)?, self.cell(next()?)?], per_line }),
            None => None,
        };
        let disabled_lanes = match operands.next_if(|operand| matches!(operand, Operand::Vector(_))) {
            Some(lanes) => self.source_list(lanes, Ty::U32, if blocks == Blocks::Pair { 8 } else { 4 })?.to_vec(),
            None => Vec::new(),
        };
        let accumulates = self.source(operands.next().ok_or(Refusal::Form)?, Ty::PRED)?;
        let (halvings, zero_columns) = match (inst.has("ws"), operands.next()) {
            (true, _) if blocks == Blocks::Pair || scales.is_some() => return Err(Refusal::Form),
            (true, Some(descriptor)) => (0, Some(self.source(descriptor, Ty::U64)?)),
            (true, None) => (0, Some(Reg::ZERO)),
            (false, Some(Operand::Int(halvings @ 0..16))) => (halvings as i32, None),
            (false, None) => (0, None),
            (false, Some(_)) => return Err(Refusal::Form),
        };
        if operands.next().is_some() {
            return Err(Refusal::Form);
        }
        let shifts_left = matches!(left, LeftFactor::Beside(_)) && inst.has("ashift");
        Ok(TensorMma {
            kind,
            blocks,
            result,
            left,
            right,
            instruction,
            metadata,
            scales,
            disabled_lanes,
            accumulates,
            halvings,
            zero_columns,
            shifts_left,
        })
    }
}
