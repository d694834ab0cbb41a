//! Decodes the instructions in which threads work together.

use warpsmith_ptx::Operand;

use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{Alu, BitOp, Clamp, Float, FloatOp, Format, Int, IntOp, Rounding, Ty};
use crate::code::{Action, BlockBarrier, Collective, Exchange, Matrix, Reg, Shuffle, Vote};
use crate::matrix::{Element, Mma, Term};

impl Decoder<'_> {
    pub(super) fn barrier(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        if inst.has("warp") {
            let [members] = inst.exactly()?;
            return self.collective(inst, Exchange::Sync, Operand::Sink, Ty::U32, Reg::ZERO, Some(members));
        }
        inst.has("cta");
        let (aligned, reduces) = (inst.has("aligned") || inst.name == "bar", inst.has("red"));
        let (waits, reduction, operands) = match inst.operands {
            &[result, ref operands @ .., predicate] if reduces => {
                let vote = inst.require(&[("popc", Vote::Count), ("and", Vote::All), ("or", Vote::Any)])?;
                let predicate = self.source(predicate, Ty::PRED)?;
                (true, Some((vote, self.dest(result, inst.ty()?)?, predicate)), operands)
            }
            operands => (inst.require(&[("sync", true), ("arrive", false)])?, None, operands),
        };
        let (id, threads) = match *operands {
            [id] => (id, None),
            [id, threads] => (id, Some(self.source(threads, Ty::U32)?)),
            _ => return Err(Refusal::Form),
        };
        let barrier = BlockBarrier { id: self.source(id, Ty::U32)?, threads, waits, aligned, reduction };
        self.push(Action::Barrier(Box::new(barrier)));
        Ok(())
    }

    fn collective(
        &mut self,
        inst: &mut Inst<'_>,
        exchange: Exchange,
        results: Operand,
        ty: Ty,
        value: Reg,
        members: Option<Operand>,
    ) -> Decoded<()> {
        if inst.has("sync") != members.is_some() {
            return Err(Refusal::Form);
        }
        let members = members.map(|members| self.source(members, Ty::U32)).transpose()?;
        let (result, flag) = self.dest_and_flag(results, ty)?;
        self.push(Action::Collective(Box::new(Collective { exchange, members, value, result, flag })));
        Ok(())
    }

    pub(super) fn shuffle(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let modes =
            [("up", Shuffle::Up), ("down", Shuffle::Down), ("bfly", Shuffle::Butterfly), ("idx", Shuffle::Index)];
        let (mode, Int::U32, &[results, value, lane, bounds, ref members @ ..]) =
            (inst.require(&modes)?, inst.int()?, inst.operands)
        else {
            return Err(Refusal::Form);
        };
        let exchange =
            Exchange::Shuffle { mode, lane: self.source(lane, Ty::U32)?, bounds: self.source(bounds, Ty::U32)? };
        let value = self.source(value, Ty::U32)?.with_bits(32);
        self.collective(inst, exchange, results, Ty::U32, value, members.first().copied())
    }

    /// `vote`, `match`, `redux` and `elect`.
    pub(super) fn poll(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let (results, value, members) = match *inst.operands {
            [results, members] if inst.name == "elect" => {
                self.code.approximate = true;
                return self.collective(inst, Exchange::Elect, results, Ty::U32, Reg::ZERO, Some(members));
            }
            [results, value] => (results, value, None),
            [results, value, members] => (results, value, Some(members)),
            _ => return Err(Refusal::Form),
        };
        let ty = inst.ty()?;
        let (exchange, result_ty, value_ty) = match inst.name {
            "vote" => {
                let votes = [("all", Vote::All), ("any", Vote::Any), ("uni", Vote::Uniform), ("ballot", Vote::Ballot)];
                (Exchange::Vote(inst.require(&votes)?), ty, Ty::PRED)
            }
            "match" => (Exchange::Match { all: inst.require(&[("all", true), ("any", false)])? }, Ty::U32, ty),
            _ => (Exchange::Reduce(reduction(inst, ty)?), ty, ty),
        };
        let value = self.source(value, value_ty)?.with_bits(value_ty.bits() as u8);
        self.collective(inst, exchange, results, result_ty, value, members)
    }

    pub(super) fn active_mask(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let [result] = inst.exactly()?;
        let result = self.dest(result, inst.ty()?)?;
        self.push(Action::ActiveMask(result));
        Ok(())
    }

    /// `ldmatrix`, `stmatrix` and `movmatrix`, on 8 by 8 elements of 16 bits.
    pub(super) fn move_matrix(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        if !["sync", "aligned", "m8n8", "b16"].iter().all(|modifier| inst.has(modifier)) {
            return Err(Refusal::Form);
        }
        let (transpose, space, [first, second]) = (inst.has("trans"), inst.space(), inst.exactly()?);
        let count = inst.choose(&[("x1", 1), ("x2", 2), ("x4", 4)]).unwrap_or(1);
        let matrix = match inst.name {
            "ldmatrix" => {
                let (address, values) = (self.address(second, space)?, self.dest_list(first, Ty::U32, count)?);
                Matrix::Load { address, values: self.list(&values), transpose }
            }
            "stmatrix" => {
                let (address, values) = (self.address(first, space)?, self.source_list(second, Ty::U32, count)?);
                Matrix::Store { address, values: self.list(&values), transpose }
            }
            _ => Matrix::Transpose { source: self.source(second, Ty::U32)?, result: self.dest(first, Ty::U32)? },
        };
        self.push(Action::Matrix(Box::new(matrix)));
        Ok(())
    }

    /// The dense forms of `mma.sync`.
    pub(super) fn mma(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let (rows, depth) = inst.pick(shape).ok_or(Refusal::Form)?;
        let mut by_rows = || inst.require(&[("row", true), ("col", false)]);
        let along_depth = [by_rows()?, !by_rows()?];
        if !inst.has("sync") || !inst.has("aligned") {
            return Err(Refusal::Form);
        }
        let mut element = || inst.pick(Element::from_name).ok_or(Refusal::Form);
        let elements = [element()?, element()?, element()?, element()?];
        let term =
            if inst.has("popc") { inst.require(&[("xor", Term::Xor), ("and", Term::Product)])? } else { Term::Product };
        let rounding = inst.rounding().unwrap_or(Rounding::Nearest);
        let mma = Mma { rows, depth, along_depth, elements, term, saturate: inst.has("satfinite"), rounding };
        let (operands, counts) = (inst.exactly::<4>()?, mma.registers().ok_or(Refusal::Form)?);
        let mut fragment = |which: usize| {
            let ty = if elements[which].bits() == 64 { Ty::U64 } else { Ty::U32 };
            let resolve = if which == 0 { Self::dest_list } else { Self::source_list };
            resolve(self, operands[which], ty, counts[which]).map(|registers| self.list(&registers))
        };
        let fragments = [fragment(0)?, fragment(1)?, fragment(2)?, fragment(3)?];
        self.code.approximate |= matches!(elements[0], Element::Float(_));
        self.push(Action::Matrix(Box::new(Matrix::Multiply(mma, fragments))));
        Ok(())
    }
}

/// M and K of `mMn8kK`.
fn shape(modifier: &str) -> Option<(u8, u16)> {
    let (rows, depth) = modifier.strip_prefix('m')?.split_once("n8k")?;
    Some((rows.parse().ok()?, depth.parse().ok()?))
}

fn reduction(inst: &mut Inst<'_>, ty: Ty) -> Decoded<Alu> {
    match ty {
        Ty::Int(int) if let Some(op) = inst.choose(&BitOp::LOGICAL) => Ok(Alu::Bits(op, int)),
        Ty::Int(int) => Ok(Alu::Int(inst.require(&IntOp::REDUCTIONS)?, int)),
        Ty::Float(format @ Format::F32) => {
            let max = inst.require(&[("min", false), ("max", true)])?;
            let op = FloatOp::Extreme {
                max,
                keep_nan: inst.has("NaN"),
                abs: inst.has("abs"),
                xor_sign: false,
                three: false,
            };
            Ok(Alu::Float(Float { op, format, pair: false, rounding: Rounding::Nearest, clamp: Clamp::default() }))
        }
        _ => Err(Refusal::Form),
    }
}
