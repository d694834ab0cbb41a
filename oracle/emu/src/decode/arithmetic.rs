//! Decodes integer arithmetic, logic, comparisons and conversions.

use warpsmith_ptx::Operand;

use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{Alu, BitOp, Combine, Compare, Convert, Int, IntOp, Pack, Part, Permute, Relations, Rounding, Ty};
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
        let name = inst.name;
        let (op, count) = match name {
            "mul" | "mul24" => (IntOp::Mad(part(inst)?), 2),
            "mad" | "mad24" if inst.has("sat") => (IntOp::MadSat(part(inst)?), 3),
            "mad" | "mad24" | "madc" => (IntOp::Mad(part(inst)?), 3),
            _ => plain_integer(inst)?,
        };
        let result = match op {
            IntOp::Mad(Part::Wide) if int.bits > 32 => return Err(Refusal::Form),
            IntOp::Mad(Part::Wide) => Ty::Int(int.with_bits(2 * int.bits)),
            _ => ty,
        };
        let mut sources = self.sources(inst, &[ty, ty, result][..count])?;
        if matches!(inst.name, "addc" | "subc" | "madc") {
            sources[count] = Reg::CARRY;
        }
        let result = self.dest(inst.operands[0], result)?;
        self.alu_with_flag(Alu::Int(op, int), result, inst.has("cc").then_some(Reg::CARRY), &sources);
        Ok(())
    }

    pub(super) fn dot(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let (count, first) = if inst.name == "dp4a" { (4, 0) } else { (2, inst.require(&[("lo", 0), ("hi", 2)])?) };
        let (a, b) = (inst.int()?.with_bits(32), inst.int()?);
        self.simple(inst, Alu::Int(IntOp::Dot { count, first, b_signed: b.signed }, a), Ty::U32, &[Ty::U32; 3])
    }

    pub(super) fn bitwise(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let int = inst.int()?;
        let (ty, word) = (Ty::Int(int), Ty::U32);
        let (op, result, sources): (_, _, &[Ty]) = match inst.name {
            "and" => (BitOp::And, ty, &[ty, ty]),
            "or" => (BitOp::Or, ty, &[ty, ty]),
            "xor" => (BitOp::Xor, ty, &[ty, ty]),
            "not" => (BitOp::Not, ty, &[ty]),
            "cnot" => (BitOp::LogicalNot, ty, &[ty]),
            "shl" => (BitOp::Shl, ty, &[ty, word]),
            "shr" => (BitOp::Shr, ty, &[ty, word]),
            "popc" => (BitOp::Count, word, &[ty]),
            "clz" => (BitOp::LeadingZeros, word, &[ty]),
            "brev" => (BitOp::Reverse, ty, &[ty]),
            "bfind" if int.bits >= 32 => (BitOp::Find { as_shift: inst.has("shiftamt") }, word, &[ty]),
            "bfe" => (BitOp::Extract, ty, &[ty, word, word]),
            "bfi" => (BitOp::Insert, ty, &[ty, ty, word, word]),
            _ if int.bits != 32 => return Err(Refusal::Form),
            "shf" => {
                let left = inst.require(&[("l", true), ("r", false)])?;
                (BitOp::Funnel { left, clamp: inst.clamps()? }, ty, &[ty; 3])
            }
            "fns" => (BitOp::FindNth, ty, &[ty; 3]),
            "szext" => (BitOp::Extend { clamp: inst.clamps()? }, ty, &[ty; 2]),
            "bmsk" => (BitOp::Mask { clamp: inst.clamps()? }, ty, &[ty; 2]),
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
        let relations = inst.pick(Relations::from_name).ok_or(Refusal::Form)?;
        let combine = inst.choose(&[("and", Combine::And), ("or", Combine::Or), ("xor", Combine::Xor)]);
        let (result, ty) = (if inst.name == "set" { inst.ty()? } else { Ty::PRED }, inst.ty()?);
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
        if inst.name == "selp" {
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
        use Rounding::{Down, Nearest, Up, Zero};
        if inst.has("pack") {
            return self.pack(inst);
        }
        let (to, from) = (inst.ty()?, inst.ty()?);
        let integral = inst.choose(&[("rni", Nearest), ("rzi", Zero), ("rmi", Down), ("rpi", Up)]);
        let rounding = integral.or_else(|| inst.rounding()).unwrap_or(Nearest);
        let convert =
            Convert { to, from, rounding, integral: integral.is_some(), clamp: self.clamp(inst, &[to, from])? };
        let count = match (to, from) {
            (Ty::FloatPair(_), Ty::FloatPair(_)) => 1,
            (Ty::FloatPair(_), Ty::Float(_)) => 2,
            (Ty::Int(_) | Ty::Float(_), Ty::Int(_) | Ty::Float(_)) => 1,
            _ => return Err(Refusal::Form),
        };
        self.simple(inst, Alu::Convert(convert), to, &[from; 2][..count])
    }

    fn pack(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let (signed, unsigned) = (Int::signed, Int::unsigned);
        let tiny = inst.choose(&[("u2", unsigned(2)), ("s2", signed(2)), ("u4", unsigned(4)), ("s4", signed(4))]);
        let to = tiny.map_or_else(|| inst.int(), Ok)?;
        if to.bits > 16 || !inst.has("sat") || !inst.has("s32") {
            return Err(Refusal::Form);
        }
        let count = if inst.has("b32") { 3 } else { 2 };
        self.simple(inst, Alu::Pack(Pack(to)), Ty::U32, &[Ty::U32; 3][..count])
    }
}

/// The operation, and how many sources it takes.
fn plain_integer(inst: &mut Inst<'_>) -> Decoded<(IntOp, usize)> {
    let name = inst.name;
    Ok(match name {
        "add" if inst.has("sat") => (IntOp::AddSat, 2),
        "sub" if inst.has("sat") => (IntOp::SubSat, 2),
        "add" | "addc" => (IntOp::Add, 2),
        "sub" => (IntOp::Sub, 2),
        "subc" => (IntOp::SubWithCarry, 2),
        "div" => (IntOp::Div, 2),
        "rem" => (IntOp::Rem, 2),
        "abs" => (IntOp::Abs, 1),
        "neg" => (IntOp::Neg, 1),
        "min" => (IntOp::Min { relu: inst.has("relu") }, 2),
        "max" => (IntOp::Max { relu: inst.has("relu") }, 2),
        "sad" if inst.operands.len() == 4 => (IntOp::Sad, 3),
        _ => return Err(Refusal::Form),
    })
}

fn part(inst: &mut Inst<'_>) -> Decoded<Part> {
    if inst.name.ends_with("24") {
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
