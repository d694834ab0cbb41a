//! Decodes float arithmetic, and fuses a product with a sum where that is asked for.

use warpsmith_ptx::Operand;
use warpsmith_ptx::isa::Mnemonic;

use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{Alu, Clamp, Convert, Float, FloatOp, Format, Function, Rounding, Test, Ty};
use crate::code::Reg;

/// A product that ptxas may fold into a sum that reads it.
#[derive(Clone, Copy)]
pub(super) struct Product {
    float: Float,
    factors: [Reg; 2],
}

impl Decoder<'_> {
    /// `.ftz`, which sm_1x applies to `f32` unasked.
    pub(super) fn flushes(&self, inst: &mut Inst<'_>, types: &[Ty]) -> Decoded<bool> {
        if self.dialect.doubles_are_floats && types.contains(&Ty::Float(Format::F64)) {
            return Err(Refusal::Because("under map_f64_to_f32".into()));
        }
        Ok(inst.has("ftz") || (self.dialect.is_first_generation() && types.contains(&Ty::Float(Format::F32))))
    }

    pub(super) fn clamp(&self, inst: &mut Inst<'_>, types: &[Ty]) -> Decoded<Clamp> {
        let flush = self.flushes(inst, types)?;
        Ok(Clamp {
            flush,
            unit: inst.has("sat"),
            relu: inst.has("relu"),
            finite: inst.has("satfinite"),
            positive_zero: inst.has("pzo"),
        })
    }

    pub(super) fn float(&mut self, inst: &mut Inst<'_>, format: Format, pair: bool) -> Decoded<()> {
        if !matches!(format, Format::F16 | Format::Bf16 | Format::F32 | Format::F64) {
            return Err(Refusal::Form);
        }
        let ty = if pair { Ty::FloatPair(format) } else { Ty::Float(format) };
        let (rounding, clamp) = (inst.rounding(), self.clamp(inst, &[ty])?);
        let approximate = inst.has("approx");
        let is_inexact = approximate | inst.has("full");
        let is_masked = inst.mnemonic == Mnemonic::Fma && format.bits() == 16 && inst.has("oob");
        let (op, count) = match inst.mnemonic {
            Mnemonic::Mad if self.dialect.is_first_generation() && format == Format::F32 => (FloatOp::TruncatedMad, 3),
            Mnemonic::Fma if is_masked => (FloatOp::MaskedFma, 3),
            _ => float_op(inst, approximate, clamp.flush && format == Format::F64)?,
        };
        let may_fuse = rounding.is_none() && matches!(op, FloatOp::Add | FloatOp::Sub | FloatOp::Mul);
        let float = Float {
            op,
            format,
            pair,
            rounding: rounding.unwrap_or(Rounding::Nearest),
            clamp,
            approximate: is_inexact,
            fusible: may_fuse,
        };
        let sources = self.float_sources(inst, ty, count)?;
        let result = if let FloatOp::Test(_) = op { Ty::PRED } else { ty };
        match op {
            FloatOp::Mul if may_fuse => self.code.facts.fusible_product = Some(format),
            _ => self.code.facts.fusible_sum |= may_fuse,
        }
        if self.fuse && (may_fuse || op == FloatOp::Neg) {
            return self.fusible(float, inst.operands[0], result, sources);
        }
        let result = self.dest(inst.operands[0], result)?;
        self.alu(Alu::Float(float), result, &sources);
        Ok(())
    }

    /// In the forms of mixed precision, such as `add.f32.f16`, all sources but the last are of the second type.
    fn float_sources(&mut self, inst: &mut Inst<'_>, ty: Ty, count: usize) -> Decoded<[Reg; 4]> {
        let mixes =
            ty == Ty::Float(Format::F32) && matches!(inst.mnemonic, Mnemonic::Add | Mnemonic::Sub | Mnemonic::Fma);
        let narrow = inst.pick_type(|ty| Format::of(ty).filter(|format| mixes && format.bits() == 16));
        let (from, mut types) = (narrow.map_or(ty, Ty::Float), [ty; 3]);
        types[..count - 1].fill(from);
        let mut sources = self.sources(inst, &types[..count])?;
        for source in sources[..count - 1].iter_mut().filter(|_| from != ty) {
            let wide = self.temporary(32);
            self.alu(Alu::Convert(Convert::exact(ty, from)), wide, &[std::mem::replace(source, wide)]);
        }
        Ok(sources)
    }

    /// Notes a product or its negation, or folds one that was noted earlier in the basic block into a sum. PTX ISA
    /// 9.7.3.3 and 9.7.4.1 allow that wherever neither names a rounding.
    fn fusible(&mut self, mut float: Float, result: Operand, ty: Ty, mut sources: [Reg; 4]) -> Decoded<()> {
        let [a, b, ..] = sources;
        let mut noted = None;
        let product = |reg: Reg| {
            let same = Float { op: FloatOp::Mul, clamp: Clamp { unit: false, ..float.clamp }, fusible: true, ..float };
            self.products.get(&reg).filter(|product| product.float == same).map(|product| product.factors)
        };
        match (float.op, product(a), product(b)) {
            (FloatOp::Mul, ..) if self.guard.is_none() => {
                noted = Some(Product { float, factors: [a, b].map(|factor| self.copy_of(factor)) });
            }
            (FloatOp::Neg, Some([x, y]), _) if self.guard.is_none() => {
                noted = Some(Product {
                    float: Float { op: FloatOp::Mul, fusible: true, ..float },
                    factors: [self.negated(float, x), y],
                });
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
        self.alu(
            Alu::Float(Float { op: FloatOp::Neg, clamp: Clamp::default(), fusible: false, ..float }),
            result,
            &[source],
        );
        result
    }
}

/// The operation, and how many sources it takes.
fn float_op(inst: &mut Inst<'_>, approximate: bool, flushes_doubles: bool) -> Decoded<(FloatOp, usize)> {
    let function = |function| (FloatOp::Function(function), 1);
    Ok(match inst.mnemonic {
        Mnemonic::Add => (FloatOp::Add, 2),
        Mnemonic::Sub => (FloatOp::Sub, 2),
        Mnemonic::Mul => (FloatOp::Mul, 2),
        Mnemonic::Fma | Mnemonic::Mad => (FloatOp::Fma, 3),
        Mnemonic::Div if approximate => (FloatOp::FastDiv, 2),
        Mnemonic::Div => (FloatOp::Div, 2),
        Mnemonic::Rcp | Mnemonic::Rsqrt if approximate && flushes_doubles => {
            (FloatOp::Coarse { root: inst.mnemonic == Mnemonic::Rsqrt }, 1)
        }
        Mnemonic::Rcp => (FloatOp::Rcp, 1),
        Mnemonic::Sqrt => (FloatOp::Sqrt, 1),
        Mnemonic::Rsqrt => function(Function::Rsqrt),
        Mnemonic::Sin => function(Function::Sin),
        Mnemonic::Cos => function(Function::Cos),
        Mnemonic::Lg2 => function(Function::Lg2),
        Mnemonic::Ex2 => function(Function::Ex2),
        Mnemonic::Tanh => function(Function::Tanh),
        Mnemonic::Abs => (FloatOp::Abs, 1),
        Mnemonic::Neg => (FloatOp::Neg, 1),
        Mnemonic::Copysign => (FloatOp::CopySign, 2),
        Mnemonic::Min | Mnemonic::Max => {
            let (max, three) = (inst.mnemonic == Mnemonic::Max, inst.operands.len() == 4);
            let (keep_nan, abs, xor_sign) = (inst.has("NaN"), inst.has("abs"), inst.has("xorsign"));
            (FloatOp::Extreme { max, keep_nan, abs, xor_sign, three }, if three { 3 } else { 2 })
        }
        Mnemonic::Testp => {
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
