//! Decodes integer arithmetic, logic, comparisons and conversions.

use warpsmith_ptx::Operand;
use warpsmith_ptx::isa::{self, DataType, Mnemonic, Modifier};

use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{
    Alu, BitOp, Clamp, Combine, Compare, Convert, FixedPoint, Format, Int, IntOp, Pack, Part, Permute, Relations,
    Rounding, Stochastic, Ty,
};
use crate::code::Reg;

impl Decoder<'_> {
    /// `d, a, b, …` with these types.
    fn simple(&mut self, inst: &Inst<'_>, alu: Alu, result: Ty, sources: &[Ty]) -> Decoded<()> {
        let sources = self.sources(inst, sources)?;
        let result = self.dest(inst.operands[0], result)?;
        self.alu(alu, result, &sources);
        Ok(())
    }

    /// The operands after the first; the rest of the four are zero.
    pub(super) fn sources(&mut self, inst: &Inst<'_>, types: &[Ty]) -> Decoded<[Reg; 4]> {
        if inst.operands.len() != types.len() + 1 {
            return Err(Refusal::Form);
        }
        let mut sources = [Reg::ZERO; 4];
        for ((source, &operand), &ty) in sources.iter_mut().zip(&inst.operands[1..]).zip(types) {
            *source = self.source(operand, ty)?;
        }
        Ok(sources)
    }

    /// The instructions that exist for integers and for floats.
    pub(super) fn numeric(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        match inst.ty()? {
            Ty::Int(int) => self.integer(inst, int),
            ty @ Ty::IntPair(int) => {
                let (op, count) = plain_integer(inst)?;
                self.simple(inst, Alu::IntPair(op, int), ty, &[ty; 2][..count])
            }
            Ty::Float(format) => self.float(inst, format, false),
            Ty::FloatPair(format) => self.float(inst, format, true),
        }
    }

    fn integer(&mut self, inst: &mut Inst<'_>, int: Int) -> Decoded<()> {
        let ty = Ty::Int(int);
        let mnemonic = inst.mnemonic;
        let (op, count) = match mnemonic {
            Mnemonic::Mul | Mnemonic::Mul24 => (IntOp::Mad(part(inst)?), 2),
            Mnemonic::Mad | Mnemonic::Mad24 if inst.has("sat") => (IntOp::MadSat(part(inst)?), 3),
            Mnemonic::Mad | Mnemonic::Mad24 | Mnemonic::Madc => (IntOp::Mad(part(inst)?), 3),
            _ => plain_integer(inst)?,
        };
        let result = match op {
            IntOp::Mad(Part::Wide) if int.bits > 32 => return Err(Refusal::Form),
            IntOp::Mad(Part::Wide) => Ty::Int(int.with_bits(2 * int.bits)),
            _ => ty,
        };
        let mut sources = self.sources(inst, &[ty, ty, result][..count])?;
        if matches!(inst.mnemonic, Mnemonic::Addc | Mnemonic::Subc | Mnemonic::Madc) {
            sources[count] = Reg::CARRY;
        }
        let result = self.dest(inst.operands[0], result)?;
        self.alu_with_flag(Alu::Int(op, int), result, inst.has("cc").then_some(Reg::CARRY), &sources);
        Ok(())
    }

    pub(super) fn dot(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let (count, first) =
            if inst.mnemonic == Mnemonic::Dp4a { (4, 0) } else { (2, inst.require(&[("lo", 0), ("hi", 2)])?) };
        let (a, b) = (inst.int()?.with_bits(32), inst.int()?);
        self.simple(inst, Alu::Int(IntOp::Dot { count, first, b_signed: b.signed }, a), Ty::U32, &[Ty::U32; 3])
    }

    pub(super) fn bitwise(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let int = inst.int()?;
        let (ty, word) = (Ty::Int(int), Ty::U32);
        let (op, result, sources): (_, _, &[Ty]) = match inst.mnemonic {
            Mnemonic::And => (BitOp::And, ty, &[ty, ty]),
            Mnemonic::Or => (BitOp::Or, ty, &[ty, ty]),
            Mnemonic::Xor => (BitOp::Xor, ty, &[ty, ty]),
            Mnemonic::Not => (BitOp::Not, ty, &[ty]),
            Mnemonic::Cnot => (BitOp::LogicalNot, ty, &[ty]),
            Mnemonic::Shl => (BitOp::Shl, ty, &[ty, word]),
            Mnemonic::Shr => (BitOp::Shr, ty, &[ty, word]),
            Mnemonic::Popc => (BitOp::Count, word, &[ty]),
            Mnemonic::Clz => (BitOp::LeadingZeros, word, &[ty]),
            Mnemonic::Brev => (BitOp::Reverse, ty, &[ty]),
            Mnemonic::Bfind if int.bits >= 32 => (BitOp::Find { as_shift: inst.has("shiftamt") }, word, &[ty]),
            Mnemonic::Bfe => (BitOp::Extract, ty, &[ty, word, word]),
            Mnemonic::Bfi => (BitOp::Insert, ty, &[ty, ty, word, word]),
            _ if int.bits != 32 => return Err(Refusal::Form),
            Mnemonic::Shf => {
                let left = inst.require(&[("l", true), ("r", false)])?;
                (BitOp::Funnel { left, clamp: inst.clamps()? }, ty, &[ty; 3])
            }
            Mnemonic::Fns => (BitOp::FindNth, ty, &[ty; 3]),
            Mnemonic::Szext => (BitOp::Extend { clamp: inst.clamps()? }, ty, &[ty; 2]),
            Mnemonic::Bmsk => (BitOp::Mask { clamp: inst.clamps()? }, ty, &[ty; 2]),
            _ => (BitOp::Permute(permute_mode(inst)), ty, &[ty; 3]),
        };
        self.simple(inst, Alu::Bits(op, int), result, sources)
    }

    pub(super) fn lop3(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let (or, int) = (inst.choose(&[("or", true), ("and", false)]), inst.int()?);
        let &[results, a, b, c, Operand::Int(table), ref other @ ..] = inst.operands else { return Err(Refusal::Form) };
        let ty = Ty::Int(int);
        let other = other.first().map_or(Ok(Reg::ZERO), |&other| self.source(other, Ty::PRED))?;
        let sources = [self.source(a, ty)?, self.source(b, ty)?, self.source(c, ty)?, other];
        let (result, flag) = self.dest_and_flag(results, ty)?;
        self.alu_with_flag(
            Alu::Bits(BitOp::Table { table: table as u8, or: or == Some(true) }, int),
            result,
            flag,
            &sources,
        );
        Ok(())
    }

    pub(super) fn compare(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let relations = inst.relations()?;
        let combine = inst.choose(&[("and", Combine::And), ("or", Combine::Or), ("xor", Combine::Xor)]);
        let (result, ty) = (if inst.mnemonic == Mnemonic::Set { inst.ty()? } else { Ty::PRED }, inst.ty()?);
        let flush = self.flushes(inst, &[ty])?;
        let sources = self.sources(inst, &[ty, ty, Ty::PRED][..if combine.is_some() { 3 } else { 2 }])?;
        let compare = Compare { relations, ty, flush, combine: combine.unwrap_or(Combine::Alone), result };
        let (result, flag) = self.dest_and_flag(inst.operands[0], result)?;
        self.alu_with_flag(Alu::Compare(compare), result, flag, &sources);
        Ok(())
    }

    pub(super) fn select(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let ty = inst.ty()?;
        let select = Alu::Bits(BitOp::Select, Int::unsigned(ty.bits() as u8));
        if inst.mnemonic == Mnemonic::Selp {
            return self.simple(inst, select, ty, &[ty, ty, Ty::PRED]);
        }
        let tested = inst.ty()?;
        let (flush, [a, b, c, _]) = (self.flushes(inst, &[tested])?, self.sources(inst, &[ty, ty, tested])?);
        let compare =
            Compare { relations: Relations::AT_LEAST, ty: tested, flush, combine: Combine::Alone, result: Ty::PRED };
        let (first, result) = (self.temporary(1), self.dest(inst.operands[0], ty)?);
        self.alu(Alu::Compare(compare), first, &[c]);
        self.alu(select, result, &[a, b, first]);
        Ok(())
    }

    pub(super) fn convert(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        if inst.has("pack") {
            return self.pack(inst);
        } else if inst.take(Modifier::Rounding(isa::Rounding::Rs)) {
            return self.round_stochastically(inst);
        } else if let Some(position) = inst.take_type_at(DataType::S2f6x2) {
            return self.fixed_point(inst, position == 0);
        }
        let (to, from) = (inst.ty()?, inst.ty()?);
        let integral = inst.integral_rounding();
        let rounding = integral.or_else(|| inst.rounding()).unwrap_or(Rounding::Nearest);
        let convert =
            Convert { to, from, rounding, integral: integral.is_some(), clamp: self.clamp(inst, &[to, from])? };
        let count = match (to, from) {
            (Ty::FloatPair(_), Ty::FloatPair(_)) => 1,
            (Ty::FloatPair(_), Ty::Float(_)) => 2,
            (Ty::Int(_) | Ty::Float(_), Ty::Int(_) | Ty::Float(_)) => 1,
            _ => return Err(Refusal::Form),
        };
        let mut sources = vec![from; count];
        let factors = inst.choose(&[("scaled::n1::ue8m0", 8), ("scaled::n2::ue8m0", 16)]);
        sources.extend(factors.map(|bits| Ty::Int(Int::unsigned(bits))));
        self.simple(inst, if factors.is_some() { Alu::Scaled(convert) } else { Alu::Convert(convert) }, to, &sources)
    }

    /// To `s2f6x2` if it `goes_down`, and else from that.
    fn fixed_point(&mut self, inst: &mut Inst<'_>, goes_down: bool) -> Decoded<()> {
        const PAIR: Ty = Ty::Int(Int::unsigned(16));
        const FACTORS_OF_ONE: u64 = 0x7f7f;
        let float = inst.ty()?;
        let rounding = inst.rounding().ok_or(Refusal::Form)?;
        let clamp = Clamp { relu: inst.has("relu"), finite: inst.has("satfinite"), ..Clamp::default() };
        let down = |from| FixedPoint::Down { from, rounding, relu: clamp.relu };
        let (convert, result, mut types) = match (goes_down, float) {
            (true, Ty::Float(from @ Format::F32)) => (down(from), PAIR, vec![float; 2]),
            (true, Ty::FloatPair(from @ Format::Bf16)) => (down(from), PAIR, vec![float]),
            (false, Ty::FloatPair(Format::Bf16)) => (FixedPoint::Up(clamp), float, vec![PAIR]),
            _ => return Err(Refusal::Form),
        };
        let is_scaled = inst.has("scaled::n2::ue8m0");
        types.extend(is_scaled.then_some(PAIR));
        let mut sources = self.sources(inst, &types)?;
        if !is_scaled {
            sources[types.len()] = self.constant(FACTORS_OF_ONE, 16);
        }
        let result = self.dest(inst.operands[0], result)?;
        self.alu(Alu::FixedPoint(convert), result, &sources);
        Ok(())
    }

    /// `cvt.rs`. The first source goes to the top of the result.
    fn round_stochastically(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let to = inst.pick_type(|ty| match ty {
            DataType::F16x2 => Some(Format::F16),
            DataType::Bf16x2 => Some(Format::Bf16),
            DataType::E4m3x4 => Some(Format::E4m3),
            DataType::E5m2x4 => Some(Format::E5m2),
            DataType::E2m3x4 => Some(Format::E2m3),
            DataType::E3m2x4 => Some(Format::E3m2),
            DataType::E2m1x4 => Some(Format::E2m1),
            _ => None,
        });
        let (Some(to), from @ Ty::Float(Format::F32)) = (to, inst.ty()?) else { return Err(Refusal::Form) };
        let clamp = self.clamp(inst, &[from])?;
        let (result, sources, random) = match *inst.operands {
            [result, a, b, random] if to.bits() == 16 => {
                (result, vec![self.source(a, from)?, self.source(b, from)?], random)
            }
            [result, four, random] if to.bits() < 16 => (result, self.source_list(four, from, 4)?.to_vec(), random),
            _ => return Err(Refusal::Form),
        };
        let random = self.source(random, Ty::U32)?;
        let mut done = Reg::ZERO;
        for (position, &source) in (0..).zip(sources.iter().rev()) {
            let more = self.temporary(32);
            self.alu(Alu::Stochastic(Stochastic { to, clamp, position }), more, &[source, random, done]);
            done = more;
        }
        let bits = to.bits() * sources.len() as u32;
        let result = self.dest(result, Ty::Int(Int::unsigned(bits as u8)))?;
        self.copy(result, done, bits);
        Ok(())
    }

    fn pack(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let tiny = inst.pick_type(|ty| match ty {
            DataType::U2 => Some(Int::unsigned(2)),
            DataType::S2 => Some(Int::signed(2)),
            DataType::U4 => Some(Int::unsigned(4)),
            DataType::S4 => Some(Int::signed(4)),
            _ => None,
        });
        let to = tiny.map_or_else(|| inst.int(), Ok)?;
        if to.bits > 16 || !inst.has("sat") || !inst.take(Modifier::Type(DataType::S32)) {
            return Err(Refusal::Form);
        }
        let count = if inst.take(Modifier::Type(DataType::B32)) { 3 } else { 2 };
        self.simple(inst, Alu::Pack(Pack(to)), Ty::U32, &[Ty::U32; 3][..count])
    }
}

/// The operation, and how many sources it takes.
fn plain_integer(inst: &mut Inst<'_>) -> Decoded<(IntOp, usize)> {
    let mnemonic = inst.mnemonic;
    Ok(match mnemonic {
        Mnemonic::Add if inst.has("sat") => (IntOp::AddSat, 2),
        Mnemonic::Sub if inst.has("sat") => (IntOp::SubSat, 2),
        Mnemonic::Add | Mnemonic::Addc => (IntOp::Add, 2),
        Mnemonic::Sub => (IntOp::Sub, 2),
        Mnemonic::Subc => (IntOp::SubWithCarry, 2),
        Mnemonic::Div => (IntOp::Div, 2),
        Mnemonic::Rem => (IntOp::Rem, 2),
        Mnemonic::Abs => (IntOp::Abs, 1),
        Mnemonic::Neg => (IntOp::Neg, 1),
        Mnemonic::Min => (IntOp::Min { relu: inst.has("relu") }, 2),
        Mnemonic::Max => (IntOp::Max { relu: inst.has("relu") }, 2),
        Mnemonic::Sad if inst.operands.len() == 4 => (IntOp::Sad, 3),
        _ => return Err(Refusal::Form),
    })
}

fn part(inst: &mut Inst<'_>) -> Decoded<Part> {
    if matches!(inst.mnemonic, Mnemonic::Mul24 | Mnemonic::Mad24) {
        inst.require(&[("lo", Part::Low24), ("hi", Part::High24)])
    } else {
        inst.require(&[("lo", Part::Low), ("hi", Part::High), ("wide", Part::Wide)])
    }
}

fn permute_mode(inst: &mut Inst<'_>) -> Permute {
    let modes = [
        ("f4e", Permute::Forward),
        ("b4e", Permute::Backward),
        ("rc8", Permute::Replicate8),
        ("ecl", Permute::EdgeLeft),
        ("ecr", Permute::EdgeRight),
        ("rc16", Permute::Replicate16),
    ];
    inst.choose(&modes).unwrap_or(Permute::Nibbles)
}
