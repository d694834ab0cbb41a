//! Float arithmetic and comparisons.
//!
//! ptxas may fuse a `mul` and an `add` that both lack a rounding mode, so one is left off only where the IR allows that.

use warpsmith_ir::{BinaryOp, Flags, FloatPredicate, Inst, InstData, Op, Type, Value};
use warpsmith_ptx::{Needs, Operand, Reg};

use super::values::Source;
use super::{Selector, type_name};
use crate::DivPrecision;
use crate::builtin::Builtin;
use crate::error::Result;
use crate::legalize::STRICT;

pub(super) fn float_name(ty: Type) -> Option<&'static str> {
    Some(match ty {
        Type::FLOAT => "f32",
        Type::DOUBLE => "f64",
        Type::HALF => "f16",
        Type::BFLOAT => "bf16",
        _ => return None,
    })
}

/// What an instruction needs on `half` and on `bfloat`.
type SmallNeeds = [Needs; 2];

const ARITHMETIC: SmallNeeds = [Needs::new(53, 42), Needs::new(90, 78)];
const FUSED: SmallNeeds = [Needs::new(53, 42), Needs::new(80, 70)];
const SIGN: SmallNeeds = [Needs::new(53, 65), Needs::new(80, 70)];
const EXTREME: SmallNeeds = [Needs::new(80, 70); 2];

impl Selector<'_> {
    /// The PTX type of `ty`, once the target is known to have the instruction on it.
    fn float_type(&mut self, data: &InstData, ty: Type, needs: SmallNeeds) -> Result<&'static str> {
        let (name, needs) = match (ty, self.cx.as_vector(ty)) {
            (Type::FLOAT, _) => return Ok("f32"),
            (Type::DOUBLE, _) => ("f64", Needs::new(13, 12)),
            (Type::HALF, _) => ("f16", needs[0]),
            (Type::BFLOAT, _) => ("bf16", needs[1]),
            (_, Some((Type::HALF, 2))) => ("f16x2", needs[0]),
            (_, Some((Type::BFLOAT, 2))) => ("bf16x2", needs[1]),
            _ => return Err(self.not_legal(data)),
        };
        self.require(needs, format_args!("arithmetic on .{name}"))?;
        Ok(name)
    }

    /// `ftz`, where `data` may flush on `ty`.
    pub(super) fn flush(&self, data: &InstData, ty: Type) -> &'static str {
        if self.math.flush && ty == Type::FLOAT && !data.flags.contains(STRICT) { "ftz" } else { "" }
    }

    fn may_fuse(&self, data: &InstData) -> bool {
        !data.flags.contains(STRICT) && self.math.fuse_all.unwrap_or(data.flags.contains(Flags::CONTRACT))
    }

    fn may_approximate(&self, data: &InstData) -> bool {
        self.math.approximate || data.flags.contains(Flags::AFN)
    }

    pub(super) fn float_binary(&mut self, inst: Inst, data: &InstData, op: BinaryOp) -> Result {
        let name = match op {
            BinaryOp::FAdd => "add",
            BinaryOp::FSub => "sub",
            BinaryOp::FMul => "mul",
            BinaryOp::FDiv if matches!(data.ty, Type::FLOAT | Type::DOUBLE) => return self.divide(inst, data),
            _ => return Err(self.not_legal(data)),
        };
        let ty = self.float_type(data, data.ty, ARITHMETIC)?;
        if op == BinaryOp::FMul || !self.fuse(inst, data, ty) {
            let rounding = if self.may_fuse(data) { "" } else { "rn" };
            self.apply(&[name, rounding, self.flush(data, data.ty), ty], self.result(inst), &data.operands);
        }
        Ok(())
    }

    /// `fma` for the sum or difference `inst`, if one operand is a product that nothing else needs.
    fn fuse(&mut self, inst: Inst, data: &InstData, ty: &str) -> bool {
        let product = |side: usize| {
            let product = self.foldable(data.operands[side], inst)?;
            (product.op == Op::Binary(BinaryOp::FMul) && self.may_fuse(product)).then_some((side, product))
        };
        let found = product(0).or_else(|| product(1)).filter(|_| self.may_fuse(data) && self.target.has(20, 20));
        let Some((side, product)) = found else { return false };
        let inputs = [product.operands[0], product.operands[1], data.operands[1 - side]];
        let negated = (data.op == Op::Binary(BinaryOp::FSub)).then_some(if side == 0 { 2 } else { 0 });
        let mut operands = [Operand::from(self.result(inst)); 4];
        for (position, input) in inputs.into_iter().enumerate() {
            operands[position + 1] =
                if negated == Some(position) { self.negated(input).into() } else { self.operand(input) };
        }
        self.emit(&["fma.rn", self.flush(data, data.ty), ty], &operands);
        true
    }

    fn negated(&mut self, value: Value) -> Reg {
        let from = self.register(value);
        let to = self.fresh(from.class);
        self.change_sign(to, from, self.type_of(value), true);
        to
    }

    /// `neg`, or else `abs`. Neither flushes, and where the target lacks them, the sign is changed as a bit.
    fn change_sign(&mut self, to: Reg, from: Reg, ty: Type, negate: bool) {
        let element = self.cx.scalar_type(ty);
        let is_native = match element {
            Type::HALF => self.target.offers(SIGN[0]),
            Type::BFLOAT => self.target.offers(SIGN[1]),
            _ => true,
        };
        if is_native {
            let pair = if element == Type::HALF { "f16x2" } else { "bf16x2" };
            self.emit(&[if negate { "neg" } else { "abs" }, float_name(ty).unwrap_or(pair)], &[to.into(), from.into()]);
        } else {
            let (opcode, mask) = if negate { ("xor", 0x8000_8000) } else { ("and", 0x7fff_7fff) };
            let mask = self.untyped(Source::Bits(mask), self.bits(ty));
            self.emit(&[opcode, type_name('b', self.bits(ty))], &[to.into(), from.into(), mask]);
        }
    }

    pub(super) fn float_sign(&mut self, inst: Inst, data: &InstData, value: Value, negate: bool) -> Result {
        self.float_type(data, data.ty, [Needs::NOTHING; 2])?;
        let from = self.register(value);
        self.change_sign(self.result(inst), from, data.ty, negate);
        Ok(())
    }

    fn divide(&mut self, inst: Inst, data: &InstData) -> Result {
        let ty = self.float_type(data, data.ty, ARITHMETIC)?;
        let precision = match self.math.div_precision {
            _ if data.ty == Type::DOUBLE || data.flags.contains(STRICT) => DivPrecision::IeeeNoFlush,
            Some(precision) => precision,
            None if self.may_approximate(data) => DivPrecision::Approximate,
            None => DivPrecision::Ieee,
        };
        let flush = if precision == DivPrecision::IeeeNoFlush { "" } else { self.flush(data, data.ty) };
        let one = if data.ty == Type::FLOAT { 1f32.to_bits().into() } else { 1f64.to_bits() };
        let is_reciprocal = self.source(data.operands[0]) == Source::Bits(one);
        let mode = match precision {
            DivPrecision::Full if !is_reciprocal => "full",
            DivPrecision::Approximate | DivPrecision::Full => "approx",
            _ => "rn",
        };
        let sm = if mode == "rn" && data.ty == Type::FLOAT { 20 } else { 10 };
        self.require(Needs::new(sm, 14), "exact division of `float` (see -nvptx-prec-divf32)")?;
        let (name, inputs) = if is_reciprocal { ("rcp", &data.operands[1..]) } else { ("div", &data.operands[..]) };
        self.apply(&[name, mode, flush, ty], self.result(inst), inputs);
        Ok(())
    }

    pub(super) fn float_compare(&mut self, inst: Inst, data: &InstData, predicate: FloatPredicate) -> Result {
        use FloatPredicate::*;
        let condition = match predicate {
            False | True => {
                self.copy(self.result(inst), Source::Bits((predicate == True).into()));
                return Ok(());
            }
            Oeq | Ogt | Oge | Olt | Ole | One => &predicate.name()[1..],
            Ord => "num",
            Uno => "nan",
            Ueq => "equ",
            Ugt => "gtu",
            Uge => "geu",
            Ult => "ltu",
            Ule => "leu",
            Une => "neu",
        };
        let compared = if data.ty == Type::I1 { self.type_of(data.operands[0]) } else { data.ty };
        let ty = self.float_type(data, compared, ARITHMETIC)?;
        self.apply(&["setp", condition, self.flush(data, compared), ty], self.result(inst), &data.operands);
        Ok(())
    }

    pub(super) fn float_builtin(&mut self, inst: Inst, data: &InstData, builtin: Builtin) -> Result {
        use Builtin::*;
        let (to, arguments) = (self.result(inst), data.arguments(self.cx));
        let is_single = data.ty == Type::FLOAT;
        let is_plain = is_single || data.ty == Type::DOUBLE;
        let flush = self.flush(data, data.ty);
        let (opcode, needs) = match builtin {
            Fabs => return self.float_sign(inst, data, arguments[0], false),
            Floor | Ceil | Trunc | RoundEven => return self.round(to, data, builtin),
            FMulAdd if self.splits_fmuladd(data.ty) => return self.multiply_then_add(to, data),
            CopySign if is_plain => {
                let ty = self.float_type(data, data.ty, SIGN)?;
                self.require(Needs::new(20, 20), "`llvm.copysign`")?;
                self.apply(&["copysign", ty], to, &[arguments[1], arguments[0]]);
                return Ok(());
            }
            Fma | FMulAdd => (["fma.rn", flush, ""], Needs::new(if is_single { 20 } else { 13 }, 14)),
            MinNum => (["min", flush, ""], Needs::NOTHING),
            MaxNum => (["max", flush, ""], Needs::NOTHING),
            Minimum if data.ty != Type::DOUBLE => (["min", flush, "NaN"], EXTREME[0]),
            Maximum if data.ty != Type::DOUBLE => (["max", flush, "NaN"], EXTREME[0]),
            Sqrt if is_single && self.approximates_root(data) => (["sqrt.approx", flush, ""], Needs::new(10, 14)),
            Sqrt if is_plain => (["sqrt.rn", flush, ""], Needs::new(if is_single { 20 } else { 13 }, 14)),
            Sin if is_single => (["sin.approx", flush, ""], Needs::new(10, 14)),
            Cos if is_single => (["cos.approx", flush, ""], Needs::new(10, 14)),
            Exp2 if is_single => (["ex2.approx", flush, ""], Needs::new(10, 14)),
            Log2 if is_single => (["lg2.approx", flush, ""], Needs::new(10, 14)),
            Tanh if is_single => (["tanh.approx", "", ""], Needs::new(75, 70)),
            _ => return Err(self.not_legal(data)),
        };
        let ty = self.float_type(data, data.ty, if matches!(builtin, Fma | FMulAdd) { FUSED } else { EXTREME })?;
        self.require(needs, format_args!("`llvm.{}`", builtin.name()))?;
        self.apply(&[opcode[0], opcode[1], opcode[2], ty], to, arguments);
        Ok(())
    }

    fn approximates_root(&self, data: &InstData) -> bool {
        !data.flags.contains(STRICT) && self.math.precise_sqrt.map_or(self.may_approximate(data), |precise| !precise)
    }

    /// `bfloat` has `fma` on targets that have no `mul`.
    fn splits_fmuladd(&self, ty: Type) -> bool {
        let can_split = self.cx.scalar_type(ty) != Type::BFLOAT || self.target.meets(ARITHMETIC[1]);
        can_split && !(self.math.fuse_fmuladd && self.target.has(20, 20))
    }

    fn multiply_then_add(&mut self, to: Reg, data: &InstData) -> Result {
        let (ty, flush) = (self.float_type(data, data.ty, ARITHMETIC)?, self.flush(data, data.ty));
        let product = self.fresh(to.class);
        self.apply(&["mul.rn", flush, ty], product, &data.operands[1..3]);
        let addend = self.operand(data.operands[3]);
        self.emit(&["add.rn", flush, ty], &[to.into(), product.into(), addend]);
        Ok(())
    }

    fn round(&mut self, to: Reg, data: &InstData, builtin: Builtin) -> Result {
        let mode = match builtin {
            Builtin::Floor => "rmi",
            Builtin::Ceil => "rpi",
            Builtin::Trunc => "rzi",
            _ => "rni",
        };
        float_name(data.ty).ok_or_else(|| self.not_legal(data))?;
        let ty = self.float_type(data, data.ty, [Needs::NOTHING, ARITHMETIC[1]])?;
        let value = self.register(data.operands[1]);
        self.emit(&["cvt", mode, self.flush(data, data.ty), ty, ty], &[to.into(), value.into()]);
        Ok(())
    }
}
