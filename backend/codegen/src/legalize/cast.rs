//! Conversions between any two scalar types.

use warpsmith_ir::{CastOp, Flags, FloatPredicate, Type};

use super::STRICT;
use super::lowering::Lowering;
use super::soft::Rounding;
use super::term::Term;
use crate::builtin::Builtin;

impl<'l> Lowering<'l> {
    pub(super) fn cast(&'l self, op: CastOp, flags: Flags, value: Term<'l>, ty: Type) -> Term<'l> {
        use CastOp::*;
        match op {
            Trunc | ZExt => value.zext(ty),
            SExt => value.sext(ty),
            BitCast => value.bitcast(ty),
            FpTrunc | FpExt => self.convert_float(flags, value, ty),
            FpToSi | FpToUi => self.float_to_int(flags, value, ty, op == FpToSi),
            SiToFp | UiToFp => self.int_to_float(value, ty, op == SiToFp),
            PtrToInt | PtrToAddr => value.emit_cast(PtrToInt, Flags::empty(), value.index_type()).zext(ty),
            IntToPtr => value.with_bits(self.bits(ty), false).emit_cast(IntToPtr, Flags::empty(), ty),
            AddrSpaceCast if self.cx().pointer_space(value.ty) == self.cx().pointer_space(ty) => value.retyped(ty),
            AddrSpaceCast => value.emit_cast(AddrSpaceCast, flags, ty),
        }
    }

    /// `fpext` or `fptrunc`, rounding once.
    pub(super) fn convert_float(&'l self, flags: Flags, value: Term<'l>, ty: Type) -> Term<'l> {
        match (value.ty, ty) {
            _ if value.ty == ty => value,
            (Type::BFLOAT, _) => {
                let float = (value.to_bits().zext(Type::I32) << 16).bitcast(Type::FLOAT);
                self.convert_float(flags | STRICT, float, ty)
            }
            (Type::FLOAT, Type::BFLOAT) if self.target.has(80, 70) => value.emit_cast(CastOp::FpTrunc, flags, ty),
            (Type::FLOAT, Type::BFLOAT) => {
                let bits = self.flushed(flags, value).to_bits();
                let rounded = (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
                value.is_nan().select((bits >> 16) | 0x40, rounded).zext(Type::I16).bitcast(ty)
            }
            (Type::HALF | Type::FLOAT | Type::DOUBLE, Type::HALF | Type::FLOAT | Type::DOUBLE) => {
                value.emit_cast(if self.bits(ty) > value.bits() { CastOp::FpExt } else { CastOp::FpTrunc }, flags, ty)
            }
            _ => self.flushed(flags, self.flushed(flags, value).soft_convert(ty, Rounding::NearestEven)),
        }
    }

    /// A float in a type that `cvt` reads.
    fn convertible(&'l self, value: Term<'l>) -> Term<'l> {
        if value.ty == Type::BFLOAT { self.convert_float(STRICT, value, Type::FLOAT) } else { value }
    }

    fn float_to_int(&'l self, flags: Flags, value: Term<'l>, ty: Type, signed: bool) -> Term<'l> {
        if value.bits() > 64 || self.bits(ty) > 64 {
            return value.soft_to_int(ty, signed, false);
        }
        let register = if ty == Type::I16 { ty } else { super::lowering::register_for(self.bits(ty)) };
        let op = if signed { CastOp::FpToSi } else { CastOp::FpToUi };
        self.convertible(value).emit_cast(op, flags, register).zext(ty)
    }

    /// `fptosi.sat` or `fptoui.sat`.
    pub(super) fn float_to_int_saturating(&'l self, builtin: Builtin, value: Term<'l>, ty: Type) -> Term<'l> {
        let signed = builtin == Builtin::FpToSiSat;
        if value.bits() > 64 || self.bits(ty) > 64 {
            return value.soft_to_int(ty, signed, true);
        }
        let (value, register) = (self.convertible(value), super::lowering::register_for(self.bits(ty)));
        let mut result = self.emit_call(builtin.name(), Flags::empty(), register, &[value]);
        // `cvt` turns a NaN into 0 only where both types have at most 32 bits.
        if value.ty == Type::DOUBLE || register == Type::I64 {
            result = value.fcmp(FloatPredicate::Ord, value).select(result, 0);
        }
        result.clamped_to(ty, signed)
    }

    fn int_to_float(&'l self, value: Term<'l>, ty: Type, signed: bool) -> Term<'l> {
        let op = if signed { CastOp::SiToFp } else { CastOp::UiToFp };
        let bits = value.bits();
        match ty {
            // That is one instruction less. ptxas may also take a converted truth for the integer.
            Type::HALF | Type::FLOAT | Type::DOUBLE if value.ty == Type::I1 => {
                let width = self.layouts.bits(&self.cx(), ty) as u32;
                let zero = self.int(self.int_type(width), 0);
                let one = zero.bitcast(ty).power_of_two(0).to_bits();
                value.select(if signed { one | zero.bit(width - 1) } else { one }, zero).bitcast(ty)
            }
            Type::HALF | Type::FLOAT | Type::DOUBLE if bits <= 64 => {
                value.extended(signed).emit_cast(op, Flags::empty(), ty)
            }
            // Only so few bits are exact in a float, and so round once.
            Type::BFLOAT if bits <= 24 => self.convert_float(STRICT, self.int_to_float(value, Type::FLOAT, signed), ty),
            _ => value.soft_from_int(ty, signed),
        }
    }
}
