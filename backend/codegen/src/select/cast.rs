//! Conversions, and the two lanes of a pair.

use warpsmith_ir::{CastOp, Inst, InstData, Op, Type, Value};
use warpsmith_ptx::{Needs, Reg, RegClass};

use super::float::float_name;
use super::values::Source;
use super::{Selector, type_name};
use crate::error::Result;
use crate::leaves::{leaves, scalar_width};

impl Selector<'_> {
    pub(super) fn cast(&mut self, inst: Inst, data: &InstData, op: CastOp) -> Result {
        use CastOp::*;
        let (to, value) = (self.result(inst), data.operands[0]);
        let from = self.type_of(value);
        let width = |ty| scalar_width(self.cx, self.layouts, ty).filter(|_| self.cx.as_vector(ty).is_none());
        let (Some(from_bits), Some(to_bits)) = (width(from), width(data.ty)) else {
            return self.extend_wide(inst, data);
        };
        match op {
            AddrSpaceCast => return self.address_space_cast(inst, value),
            FpExt | FpTrunc => return self.convert_float(to, data),
            Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast if to_bits <= from_bits => {
                let reg = self.register(value);
                self.resize_into(to, reg);
            }
            Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | ZExt | SExt => {
                let reg = self.register(self.before_truncation(value));
                self.extend_into(to, reg, from_bits, op == SExt);
            }
            FpToSi | FpToUi => return self.float_to_integer(to, data, value, op == FpToSi),
            SiToFp | UiToFp => {
                let float =
                    float_name(data.ty).filter(|_| matches!(from_bits, 8 | 16 | 32 | 64) && data.ty != Type::BFLOAT);
                let float = float.ok_or_else(|| self.not_legal(data))?;
                let reg = self.register(value);
                self.emit(
                    &["cvt.rn", float, type_name(if op == SiToFp { 's' } else { 'u' }, from_bits)],
                    &[to.into(), reg.into()],
                );
            }
        }
        Ok(())
    }

    /// A value whose low bits are `value`, for a reader that looks at no others.
    pub(super) fn before_truncation(&self, value: Value) -> Value {
        let truncation =
            self.body.definition(value).filter(|data| data.op == Op::Cast(CastOp::Trunc) && data.ty != Type::I1);
        let whole = truncation.map(|data| data.operands[0]);
        whole.filter(|&whole| self.cx.int_bits(self.type_of(whole)).is_some_and(|bits| bits <= 64)).unwrap_or(value)
    }

    /// `zext` or `sext` between wide integers with as many leaves.
    fn extend_wide(&mut self, inst: Inst, data: &InstData) -> Result {
        let from = self.type_of(data.operands[0]);
        let (results, parts) = (self.results(inst), leaves(self.cx, self.layouts, from));
        let is_extension = matches!(data.op, Op::Cast(CastOp::ZExt | CastOp::SExt));
        if !is_extension || self.cx.int_bits(from).is_none() || results.len() != parts.len() {
            return Err(self.not_legal(data));
        }
        for ((reg, to), part) in self.registers(data.operands[0]).into_iter().zip(results).zip(parts) {
            self.extend_into(to, reg, part.bits, data.op == Op::Cast(CastOp::SExt));
        }
        Ok(())
    }

    pub(super) fn float_to_integer(&mut self, to: Reg, data: &InstData, value: Value, signed: bool) -> Result {
        let from = self.type_of(value);
        let is_legal = matches!(data.ty, Type::I16 | Type::I32 | Type::I64)
            && matches!(from, Type::HALF | Type::FLOAT | Type::DOUBLE);
        let float = float_name(from).filter(|_| is_legal).ok_or_else(|| self.not_legal(data))?;
        let reg = self.register(value).into();
        let letter = if signed { 's' } else { 'u' };
        // ptxas 12.9 and 13.5 may take a result of 16 bits for a whole register. Only saturation needs it clamped.
        if data.ty == Type::I16 && matches!(data.op, Op::Cast(_)) {
            let word = self.compute(RegClass::B32, &["cvt.rzi", type_name(letter, 32), float], &[reg]);
            self.resize_into(to, word);
        } else {
            self.emit(&["cvt.rzi", type_name(letter, self.bits(data.ty)), float], &[to.into(), reg]);
        }
        Ok(())
    }

    fn convert_float(&mut self, to: Reg, data: &InstData) -> Result {
        let from = self.type_of(data.operands[0]);
        let (Some(from_name), Some(to_name)) = (float_name(from), float_name(data.ty)) else {
            return Err(self.not_legal(data));
        };
        let reg = self.register(data.operands[0]);
        match (from, data.ty) {
            (Type::BFLOAT, Type::FLOAT) => {
                let zero = self.in_register(Source::Bits(0), RegClass::B16);
                self.join_pair(to, [zero, reg]);
                return Ok(());
            }
            (Type::FLOAT, Type::BFLOAT) => self.require(Needs::new(80, 70), "rounding to `bfloat`")?,
            (Type::BFLOAT, _) | (_, Type::BFLOAT) => self.require(Needs::new(90, 78), "this conversion of `bfloat`")?,
            _ => {}
        }
        let rounding = if data.op == Op::Cast(CastOp::FpTrunc) { "rn" } else { "" };
        let flush = match (from, data.ty) {
            (Type::FLOAT, Type::DOUBLE) | (Type::DOUBLE, Type::FLOAT) => self.flush(data, Type::FLOAT),
            _ => "",
        };
        self.emit(&["cvt", rounding, flush, to_name, from_name], &[to.into(), reg.into()]);
        Ok(())
    }

    fn join_pair(&mut self, to: Reg, lanes: [Reg; 2]) {
        let lanes = self.out.vector(lanes);
        self.emit(&["mov.b32"], &[to.into(), lanes]);
    }

    fn split_pair(&mut self, lanes: [Reg; 2], pair: Value) {
        let (pair, lanes) = (self.register(pair), self.out.vector(lanes));
        self.emit(&["mov.b32"], &[lanes, pair.into()]);
    }

    fn lane_index(&self, data: &InstData) -> Result<usize> {
        let index =
            data.operands.last().filter(|index| index.as_const().is_some()).ok_or_else(|| self.not_legal(data))?;
        Ok(usize::from(self.cx.as_uint(*index) == Some(1)))
    }

    pub(super) fn extract_lane(&mut self, inst: Inst, data: &InstData) -> Result {
        let mut lanes = [self.fresh(RegClass::B16); 2];
        lanes[self.lane_index(data)?] = self.result(inst);
        self.split_pair(lanes, data.operands[0]);
        Ok(())
    }

    pub(super) fn insert_lane(&mut self, inst: Inst, data: &InstData) -> Result {
        let index = self.lane_index(data)?;
        let mut lanes = [self.register(data.operands[1]); 2];
        let earlier = self.body.definition(data.operands[0]).filter(|earlier| earlier.op == Op::InsertElement);
        match earlier {
            Some(earlier) if self.lane_index(earlier)? != index => {
                lanes[1 - index] = self.register(earlier.operands[1])
            }
            _ if self.source(data.operands[0]) == Source::Undef => {}
            _ => {
                let old = [self.fresh(RegClass::B16), self.fresh(RegClass::B16)];
                self.split_pair(old, data.operands[0]);
                lanes[1 - index] = old[1 - index];
            }
        }
        self.join_pair(self.result(inst), lanes);
        Ok(())
    }
}
