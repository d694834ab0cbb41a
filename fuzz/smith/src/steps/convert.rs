//! Conversions between numbers, on operands at the limits of the result.

use warpsmith_ir::CastOp::{self, *};
use warpsmith_ir::{Flags, Op};

use super::float::kind_of;
use crate::Feature;
use crate::build::{Certainty, Lanes, Smith, Val};
use crate::number::float::{decode, encode, round, to_int};
use crate::number::int::{fits_signed, mask, sign_bit, signed, wrap};
use crate::number::{Ty, recut};

fn convert(op: CastOp, from: Ty, to: Ty, bits: u128) -> Option<u128> {
    Some(match op {
        Trunc | ZExt => bits & mask(to.bits()),
        SExt => wrap(to.bits(), signed(from.bits(), bits)),
        FpTrunc | FpExt => encode(kind_of(to), decode(kind_of(from), bits)),
        FpToUi | FpToSi => to_int(decode(kind_of(from), bits).trunc(), to.bits(), op == FpToSi)?,
        UiToFp => round(kind_of(to), bits, 0),
        _ => {
            let number = signed(from.bits(), bits);
            round(kind_of(to), number.unsigned_abs(), 0) | if number < 0 { sign_bit(to.bits()) } else { 0 }
        }
    })
}

/// Whether `flags` hold of the cast of these bits.
fn holds(op: CastOp, flags: Flags, from: Ty, to: Ty, bits: u128) -> bool {
    (!flags.contains(Flags::NNEG) || bits < sign_bit(from.bits()))
        && (!flags.contains(Flags::NUW) || bits <= mask(to.bits()))
        && (!flags.contains(Flags::NSW) || fits_signed(to.bits(), signed(from.bits(), bits)))
        && convert(op, from, to, bits).is_some()
}

impl Smith<'_> {
    fn cast_flags(&self, op: CastOp) -> Flags {
        match op {
            _ if !self.has(Feature::Flags) => Flags::empty(),
            ZExt if self.target.llvm >= 18 => Flags::NNEG,
            UiToFp if self.target.llvm >= 19 => Flags::NNEG,
            Trunc if self.target.llvm >= 19 => Flags::NUW | Flags::NSW,
            _ => Flags::empty(),
        }
    }

    /// The cast, with the flags that are known to hold.
    pub(crate) fn cast(&mut self, op: CastOp, operand: &Val, to: Ty) -> Val {
        let (from, ty) = (operand.ty, self.ty(to));
        if from == to {
            return operand.clone();
        }
        let value = self.emit(Op::Cast(op), ty, &[operand.value]);
        if op == BitCast {
            return match operand.certainty {
                Certainty::Exact => Val::exact(value, to, self.reinterpreted(operand, to)),
                _ => Val::loose(value, to),
            };
        }
        if from.bits().max(to.bits()) > 128 {
            return self.computed(value, to, None, &[operand]);
        }
        let is_true = |&flag: &Flags| self.always(&[operand], &|[bits, ..]| holds(op, flag, from, to, bits));
        self.flag(value, self.cast_flags(op).iter().filter(is_true).collect());
        let known = self.lanewise(&[operand], &|[bits, ..]| convert(op, from, to, bits));
        self.computed(value, to, known, &[operand])
    }

    fn reinterpreted(&self, operand: &Val, to: Ty) -> Option<Lanes> {
        let known = operand.known.as_ref().filter(|_| to.bits() <= 128)?;
        Some(recut(known, operand.ty.bits(), to.bits()).into())
    }

    /// Offers a value that came from memory or through a call, often widened at once, since compilers merge the two.
    pub(crate) fn keep_widened(&mut self, val: Val) {
        let wider = self.draw.pick_where(&[16, 32, 32, 32, 64], |&bits| bits > val.ty.bits());
        let widened = match wider.filter(|_| self.draw.percent(if val.ty.is_float() { 15 } else { 40 })) {
            Some(_) if !self.survives_flushing(&val) => val,
            Some(bits) if val.ty.is_float() => {
                self.cast(FpExt, &val, val.ty.of(if bits == 64 { Ty::F64 } else { Ty::F32 }))
            }
            Some(bits) => {
                let op = self.draw.pick(&[SExt, SExt, ZExt]);
                self.cast(op, &val, val.ty.with_bits(bits))
            }
            None => val,
        };
        self.keep(widened);
    }

    pub(super) fn conversion(&mut self) {
        let from = self.any_type();
        let element = if self.draw.percent(45) { self.float_scalar() } else { self.int_scalar() };
        let (to, is_signed) = (from.of(element), self.draw.coin());
        let op = match (from.is_float(), to.is_float()) {
            (false, true) if is_signed => SiToFp,
            (false, true) => UiToFp,
            (true, false) if is_signed => FpToSi,
            (true, false) => FpToUi,
            _ if from.bits() == to.bits() => return self.reinterpretation(from),
            (true, true) if from.bits() < to.bits() => FpExt,
            (true, true) => FpTrunc,
            _ if from.bits() > to.bits() => Trunc,
            _ if is_signed => SExt,
            _ => ZExt,
        };
        let wanted = self.cast_flags(op) & self.draw.pick(&[Flags::empty(), Flags::empty(), !Flags::NUW, !Flags::NSW]);
        let operand = if matches!(op, FpToUi | FpToSi) || !wanted.is_empty() {
            self.operand_where(from, &|_, bits| holds(op, wanted, from, to, bits))
        } else {
            self.operand(from)
        };
        let result = self.cast(op, &operand, to);
        self.keep(result);
    }

    fn reinterpretation(&mut self, from: Ty) {
        let (total, has_vectors) = (from.total_bits(), self.has(Feature::Vectors));
        let elements = [self.any_scalar(), self.float_scalar(), self.int_scalar(), Ty::I8, Ty::int(total.min(128))];
        let mut shaped = elements
            .into_iter()
            .filter(|element| total.is_multiple_of(element.bits()))
            .map(|element| if total == element.bits() { element } else { element.vector(total / element.bits()) });
        let fits = |to: &Ty| *to != from && (to.len.is_none() || has_vectors) && to.lanes() <= 16;
        let to = shaped.find(fits).unwrap_or(from);
        let operand = self.exact_operand(from);
        let result = self.cast(BitCast, &operand, to);
        self.keep(result);
    }

    /// A conversion to an integer that rounds to nearest or that saturates.
    pub(super) fn conversion_intrinsic(&mut self) {
        let names: &[&str] =
            if self.draw.coin() { &["fptosi.sat", "fptoui.sat"] } else { &["lround", "llround", "lrint", "llrint"] };
        let name = self.draw.pick(names);
        let (from, is_signed, saturates) = (self.float_type(), name != "fptoui.sat", name.ends_with("sat"));
        let (from, to) = match name {
            _ if saturates => (from, from.of(self.int_scalar())),
            "llround" | "llrint" => (from.element(), Ty::I64),
            _ => (from.element(), self.draw.pick(&[Ty::I32, Ty::I64])),
        };
        let compute = |bits: u128| {
            let number = decode(kind_of(from), bits);
            let whole = match name {
                "lround" | "llround" => number.round(),
                "lrint" | "llrint" => number.round_ties_even(),
                _ => number.trunc(),
            };
            let limit =
                if number > 0.0 { mask(to.bits()) } else { 0 } ^ if is_signed { sign_bit(to.bits()) } else { 0 };
            to_int(whole, to.bits(), is_signed).or(saturates.then_some(if number.is_nan() { 0 } else { limit }))
        };
        let operand =
            if saturates { self.operand(from) } else { self.operand_where(from, &|_, bits| compute(bits).is_some()) };
        let (known, ty) = (self.lanewise(&[&operand], &|[bits, ..]| compute(bits)), self.ty(to));
        let value = self.intrinsic(&format!("{name}.{to}.{from}"), ty, &[operand.value]);
        self.keep(Val::exact(value, to, known));
    }
}
