//! Decodes the integer and float instructions that work within one lane.

use warpsmith_ptx::Operand;

use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{
    Alu, BitOp, Clamp, Combine, Compare, Convert, Float, FloatOp, Format, Function, Int, IntOp, Pack, Part, Permute,
    Relations, Rounding, Test, Ty,
};
use crate::code::Reg;

/// A product that ptxas may fold into a sum that reads it.
#[derive(Clone, Copy)]
pub(super) struct Product {
    float: Float,
    factors: [Reg; 2],
}

impl Decoder<'_> {
    /// `d, a, b, …` with these types.
    fn simple(&mut self, inst: &Inst<'_>, alu: Alu, result: Ty, sources: &[Ty]) -> Decoded<()> {
        let sources = self.sources(inst, sources)?;
        let result = self.dest(inst.operands[0], result)?;
        self.alu(alu, result, &sources);
        Ok(())
    }

    /// The operands after the first; the rest of the four are zero.
    fn sources(&mut self, inst: &Inst<'_>, types: &[Ty]) -> Decoded<[Reg; 4]> {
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

    /// `.ftz`, which sm_1x applies to `f32` unasked.
    fn flushes(&self, inst: &mut Inst<'_>, types: &[Ty]) -> Decoded<bool> {
        if self.dialect.doubles_are_floats && types.contains(&Ty::Float(Format::F64)) {
            return Err(Refusal::Because("under map_f64_to_f32".into()));
        }
        Ok(inst.has("ftz") || (self.dialect.first_generation && types.contains(&Ty::Float(Format::F32))))
    }

    fn clamp(&self, inst: &mut Inst<'_>, types: &[Ty]) -> Decoded<Clamp> {
        let flush = self.flushes(inst, types)?;
        Ok(Clamp { flush, unit: inst.has("sat"), relu: inst.has("relu"), finite: inst.has("satfinite") })
    }

    fn float(&mut self, inst: &mut Inst<'_>, format: Format, pair: bool) -> Decoded<()> {
        if !matches!(format, Format::F16 | Format::Bf16 | Format::F32 | Format::F64) {
            return Err(Refusal::Form);
        }
        let ty = if pair { Ty::FloatPair(format) } else { Ty::Float(format) };
        let (rounding, clamp) = (inst.rounding(), self.clamp(inst, &[ty])?);
        let approximate = inst.has("approx");
        self.code.approximate |= approximate | inst.has("full");
        let (op, count) = match inst.name {
            "mad" if self.dialect.first_generation && format == Format::F32 => (FloatOp::TruncatedMad, 3),
            _ => float_op(inst, approximate, clamp.flush && format == Format::F64)?,
        };
        let float = Float { op, format, pair, rounding: rounding.unwrap_or(Rounding::Nearest), clamp };
        let sources = self.float_sources(inst, ty, count)?;
        let result = if let FloatOp::Test(_) = op { Ty::PRED } else { ty };
        let may_fuse =
            rounding.is_none() && format.bits() >= 32 && matches!(op, FloatOp::Add | FloatOp::Sub | FloatOp::Mul);
        self.code.approximate |= may_fuse;
        if self.fuse && may_fuse {
            return self.fusible(float, inst.operands[0], result, sources);
        }
        let result = self.dest(inst.operands[0], result)?;
        self.alu(Alu::Float(float), result, &sources);
        Ok(())
    }

    /// In the forms of mixed precision, such as `add.f32.f16`, all sources but the last are of the second type.
    fn float_sources(&mut self, inst: &mut Inst<'_>, ty: Ty, count: usize) -> Decoded<[Reg; 4]> {
        let mixes = ty == Ty::Float(Format::F32) && matches!(inst.name, "add" | "sub" | "fma");
        let narrow = inst.pick(|word| Format::from_name(word).filter(|format| mixes && format.bits() == 16));
        let (from, mut types) = (narrow.map_or(ty, Ty::Float), [ty; 3]);
        types[..count - 1].fill(from);
        let mut sources = self.sources(inst, &types[..count])?;
        for source in sources[..count - 1].iter_mut().filter(|_| from != ty) {
            let wide = self.temporary(32);
            self.alu(Alu::Convert(Convert::exact(ty, from)), wide, &[std::mem::replace(source, wide)]);
        }
        Ok(sources)
    }

    /// Notes a product, or folds one that was noted earlier in the basic block into a sum.
    fn fusible(&mut self, mut float: Float, result: Operand, ty: Ty, mut sources: [Reg; 4]) -> Decoded<()> {
        let [a, b, ..] = sources;
        let mut noted = None;
        let product = |reg: Reg| {
            let same = Float { op: FloatOp::Mul, clamp: Clamp { unit: false, ..float.clamp }, ..float };
            self.products.get(&reg).filter(|product| product.float == same).map(|product| product.factors)
        };
        match (float.op, product(a), product(b)) {
            (FloatOp::Mul, ..) if self.guard.is_none() => {
                noted = Some(Product { float, factors: [a, b].map(|factor| self.copy_of(factor)) });
            }
            (FloatOp::Add, Some([x, y]), _) => (float.op, sources) = (FloatOp::Fma, [x, y, b, Reg::ZERO]),
            (FloatOp::Add, _, Some([x, y])) => (float.op, sources) = (FloatOp::Fma, [x, y, a, Reg::ZERO]),
            (FloatOp::Sub, Some([x, y]), _) => {
                (sources, float.op) = ([x, y, self.negated(float, b), Reg::ZERO], FloatOp::Fma)
            }
            (FloatOp::Sub, _, Some([x, y])) => {
                (sources, float.op) = ([self.negated(float, x), y, a, Reg::ZERO], FloatOp::Fma)
            }
            _ => {}
        }
        let result = self.dest(result, ty)?;
        self.alu(Alu::Float(float), result, &sources);
        self.products.extend(noted.map(|product| (result, product)));
        Ok(())
    }

    fn negated(&mut self, float: Float, source: Reg) -> Reg {
        let result = self.temporary(source.bits());
        self.alu(Alu::Float(Float { op: FloatOp::Neg, clamp: Clamp::default(), ..float }), result, &[source]);
        result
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

/// The operation, and how many sources it takes.
fn float_op(inst: &mut Inst<'_>, approximate: bool, flushes_doubles: bool) -> Decoded<(FloatOp, usize)> {
    let function = |function| (FloatOp::Function(function), 1);
    Ok(match inst.name {
        "add" => (FloatOp::Add, 2),
        "sub" => (FloatOp::Sub, 2),
        "mul" => (FloatOp::Mul, 2),
        "fma" | "mad" => (FloatOp::Fma, 3),
        "div" if approximate => (FloatOp::FastDiv, 2),
        "div" => (FloatOp::Div, 2),
        "rcp" | "rsqrt" if approximate && flushes_doubles => (FloatOp::Coarse { root: inst.name == "rsqrt" }, 1),
        "rcp" => (FloatOp::Rcp, 1),
        "sqrt" => (FloatOp::Sqrt, 1),
        "rsqrt" => function(Function::Rsqrt),
        "sin" => function(Function::Sin),
        "cos" => function(Function::Cos),
        "lg2" => function(Function::Lg2),
        "ex2" => function(Function::Ex2),
        "tanh" => function(Function::Tanh),
        "abs" => (FloatOp::Abs, 1),
        "neg" => (FloatOp::Neg, 1),
        "copysign" => (FloatOp::CopySign, 2),
        "min" | "max" => {
            let (max, three) = (inst.name == "max", inst.operands.len() == 4);
            let (keep_nan, abs, xor_sign) = (inst.has("NaN"), inst.has("abs"), inst.has("xorsign"));
            (FloatOp::Extreme { max, keep_nan, abs, xor_sign, three }, if three { 3 } else { 2 })
        }
        "testp" => {
            let tests = [
                ("finite", Test::Finite),
                ("infinite", Test::Infinite),
                ("number", Test::Number),
                ("notanumber", Test::NotANumber),
                ("normal", Test::Normal),
                ("subnormal", Test::Subnormal),
            ];
            (FloatOp::Test(inst.require(&tests)?), 1)
        }
        _ => return Err(Refusal::Form),
    })
}
