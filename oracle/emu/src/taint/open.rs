//! Values that PTX defines only loosely, and that ptxas may therefore settle otherwise than this emulator does. They are
//! followed as taints, in a run that is to be the reference for machine code.

use warpsmith_launch::{Allowance, Allowed, ElementType, Openness};
use warpsmith_machine::{Stop, Tag};

use super::{Cause, Origin, Taint, Tracker, spread_through};
use crate::alu::{Alu, BitOp, Clamp, Compare, Convert, Float, FloatOp, Format, IntOp, Rounding, Ty, low_bits};

/// What a run takes to be open, besides the results of arithmetic. Each of these makes it slower and less exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Latitude {
    /// Where variables, functions and stack slots lie.
    pub addresses: bool,
    /// What atomic and volatile accesses find and leave.
    pub order: bool,
}

/// Why a value is open, from the least grave reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Open {
    /// The inexact result of a `mul` that names no rounding. It is exact for all but a sum that may be fused with it.
    Product,
    /// It is exact for an access, and beside another address.
    Address,
    /// The sign and the payload of a NaN that arithmetic gave. It is exact for more arithmetic.
    Nan,
    /// An approximate result, or a sum that may be fused.
    Rounding,
    Order,
    /// Such as a quotient by zero, or which lanes are active together.
    Unspecified,
}

const NANS: [(Format, ElementType); 4] = [
    (Format::F64, ElementType::F64),
    (Format::F32, ElementType::F32),
    (Format::F16, ElementType::F16),
    (Format::Bf16, ElementType::Bf16),
];

impl Open {
    /// In the order of their numbers as causes.
    pub(super) const ALL: [Self; 6] =
        [Self::Product, Self::Address, Self::Nan, Self::Rounding, Self::Order, Self::Unspecified];

    pub(crate) const fn cause(self) -> Cause {
        Cause::from_number(self as u32)
    }

    pub(crate) fn taint(self) -> Taint {
        Taint::new(u64::MAX, self.cause())
    }

    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Product | Self::Rounding => "a float whose rounding PTX leaves open",
            Self::Address => "where a variable or a function lies",
            Self::Nan => "the bits of a NaN",
            Self::Order => "the order of threads",
            Self::Unspecified => "a result that PTX does not specify",
        }
    }

    fn openness(self) -> Openness {
        match self {
            Self::Product | Self::Rounding => Openness::Unbounded,
            Self::Address => Openness::Address,
            Self::Nan => Openness::NanPayload,
            Self::Order => Openness::ThreadOrder,
            Self::Unspecified => Openness::UnspecifiedInPtx,
        }
    }

    /// Whether `taint` has only this reason.
    fn explains(self, taint: Taint) -> bool {
        !taint.is_clean() && taint.cause == self.cause()
    }
}

/// The format of `ty`, and how many floats it holds.
fn floats(ty: Ty) -> Option<(Format, u32)> {
    match ty {
        Ty::Float(format) => Some((format, 1)),
        Ty::FloatPair(format) => Some((format, 2)),
        _ => None,
    }
}

/// The sign and the payload.
fn loose_bits(format: Format) -> u64 {
    format.sign() | low_bits(format.round(f64::INFINITY, Rounding::Nearest).trailing_zeros())
}

/// The signs and the payloads of the NaNs among `bits`.
fn nan_bits((format, count): (Format, u32), bits: u64) -> u64 {
    let shifts = (0..count).map(|index| index * format.bits());
    shifts.filter(|shift| format.read(bits >> shift, false).is_nan()).map(|shift| loose_bits(format) << shift).sum()
}

/// Whether `alu` can give an open result for sources that are exact.
pub(crate) fn may_open(alu: Alu) -> bool {
    match alu {
        Alu::Convert(convert) => floats(convert.to).is_some(),
        Alu::Bits(BitOp::Extract | BitOp::Insert, ty) => ty.bits == 64,
        _ => matches!(alu, Alu::Float(_) | Alu::Int(IntOp::Div | IntOp::Rem, _) | Alu::Bits(BitOp::FindNth, _)),
    }
}

/// As [`spread_through`], with what `alu` itself leaves open.
pub(crate) fn open_through(alu: Alu, values: [u64; 4], taints: [Taint; 4]) -> [Taint; 2] {
    let relates_addresses = match alu {
        Alu::Int(IntOp::Sub, _) => taints[..2].iter().all(|&taint| Open::Address.explains(taint)),
        Alu::Compare(_) => (0..2).all(|at| Open::Address.explains(taints[at]) || values[at] == 0),
        _ => false,
    };
    let felt = std::array::from_fn(|at| match taints[at] {
        taint if Open::Product.explains(taint) => product_for(alu, values[at], taint),
        taint if Open::Address.explains(taint) && relates_addresses => Taint::CLEAN,
        taint if Open::Nan.explains(taint) && ignores_nan_bits(alu, values[at], taint) => Taint::CLEAN,
        taint => taint,
    });
    let [result, flag] = spread_through(alu, values, felt);
    let is_all_open = matches!(alu, Alu::Float(_)) && result.bits == u64::MAX && result.cause >= Open::Rounding.cause();
    [if is_all_open { result } else { result.or(left_open(alu, values)) }, flag]
}

/// What `alu` makes of a source that is a product (ISA 9.7.3.3 and 9.7.3.5).
fn product_for(alu: Alu, value: u64, taint: Taint) -> Taint {
    match alu {
        Alu::Float(Float { op: FloatOp::Mul, fusible: true, format, .. }) => {
            // Two products may be one instruction, which does not overflow or underflow in between.
            let number = format.read(value, true);
            if number == 0.0 || number.is_infinite() { Open::Rounding.taint() } else { taint }
        }
        Alu::Float(Float { fusible: true, .. }) => Open::Rounding.taint(),
        Alu::Float(Float { op: FloatOp::Neg | FloatOp::Abs | FloatOp::CopySign, .. }) | Alu::Bits(..) => taint,
        Alu::Convert(convert) if convert.only_resizes() || convert.to == convert.from => taint,
        _ => Taint::CLEAN,
    }
}

fn ignores_nan_bits(alu: Alu, value: u64, taint: Taint) -> bool {
    let read_as = match alu {
        Alu::Float(Float { op: FloatOp::CopySign | FloatOp::Extreme { xor_sign: true, .. }, .. }) => None,
        Alu::Float(float) => Some((float.format, 1 + u32::from(float.pair))),
        Alu::Compare(Compare { ty, .. }) | Alu::Convert(Convert { from: ty, .. }) => floats(ty),
        _ => None,
    };
    read_as.is_some_and(|floats| taint.bits & !nan_bits(floats, value) == 0)
}

fn left_open(alu: Alu, values: [u64; 4]) -> Taint {
    let (floats, flushes) = match alu {
        Alu::Int(IntOp::Div | IntOp::Rem, ty) => {
            let overflows = ty.cut(values[0]) == ty.sign_bit() && ty.value(values[1]) == -1;
            return if overflows || ty.cut(values[1]) == 0 { Open::Unspecified.taint() } else { Taint::CLEAN };
        }
        // The base must be a bit's number, and the offset must have a magnitude.
        Alu::Bits(BitOp::FindNth, _) if values[1] as u32 >= u32::BITS || values[2] as i32 == i32::MIN => {
            return Open::Unspecified.taint();
        }
        // ISA 9.7.1.19 and 9.7.1.20 restrict position and length to a byte. On 64 bits, ptxas relies on that.
        Alu::Bits(op @ (BitOp::Extract | BitOp::Insert), ty) if ty.bits == 64 => {
            let field = if matches!(op, BitOp::Extract) { &values[1..3] } else { &values[2..] };
            return if field.iter().any(|&end| end as u32 > 255) { Open::Unspecified.taint() } else { Taint::CLEAN };
        }
        // ptxas leaves this `.ftz` out, and only a card knows whether its instruction flushes anyway.
        Alu::Convert(Convert { to: Ty::Float(Format::F16), from: Ty::Float(from), clamp, .. })
            if clamp.flush && from.read(values[0], true).to_bits() != from.read(values[0], false).to_bits() =>
        {
            return Open::Rounding.taint();
        }
        Alu::Float(Float { op: FloatOp::CopySign | FloatOp::Test(_), .. }) => return Taint::CLEAN,
        // The last is a sum that this run has fused.
        Alu::Float(Float { approximate: true, .. } | Float { op: FloatOp::Fma, fusible: true, .. }) => {
            return Open::Rounding.taint();
        }
        Alu::Float(float) => ((float.format, 1 + u32::from(float.pair)), float.clamp.flush),
        Alu::Convert(Convert { to, clamp, .. }) if let Some(floats) = floats(to) => (floats, clamp.flush),
        _ => return Taint::CLEAN,
    };
    let (format, count) = floats;
    if format.bits() < 16 {
        return Taint::CLEAN;
    }
    let (result, _) = alu.eval(values);
    // The ISA does not say whether a result is flushed before or after it is rounded up to the least normal number.
    let least_normal = (loose_bits(format) & !format.sign()) + 1;
    if flushes && (0..count).any(|index| result >> (index * format.bits()) & (format.sign() - 1) == least_normal) {
        return Open::Rounding.taint();
    }
    let product = match alu {
        Alu::Float(float @ Float { op: FloatOp::Mul, fusible: true, .. }) => {
            let rounded = |rounding| Alu::Float(Float { rounding, clamp: Clamp::default(), ..float }).eval(values).0;
            if rounded(Rounding::Up) == result && rounded(Rounding::Down) == result { 0 } else { u64::MAX }
        }
        _ => 0,
    };
    Taint::new(nan_bits(floats, result), Open::Nan.cause()).or(Taint::new(product, Open::Product.cause()))
}

impl Tracker {
    /// What a buffer of the outcome allows. The error is a race that has reached it.
    pub(crate) fn open_allowances(&self, bytes: &[u8], tags: &[Tag]) -> Result<Vec<Allowance>, Stop> {
        let mut all: Vec<Allowance> = Vec::new();
        for offset in (0..tags.len()).filter(|&offset| tags[offset] != 0) {
            if all.last().is_some_and(|last| last.bytes.end > offset) {
                continue;
            }
            if let Some(ty) = nan_at(&bytes[offset..], &tags[offset..]) {
                all.push(Allowance { bytes: offset..offset + ty.size(), allowed: Allowed::AnyNan(ty) });
                continue;
            }
            let taint = Taint::from_tags(&tags[offset..=offset]);
            let allowed = match self.origin(taint.cause) {
                &Origin::Race(race) => return Err(race.into()),
                Origin::Open(Open::Product) => continue,
                _ if taint.bits != 0xff => Allowed::Bits(!taint.bits as u8),
                Origin::Open(open) => Allowed::NotCompared(open.openness()),
                _ => Allowed::Anything,
            };
            match all.last_mut() {
                Some(last) if last.bytes.end == offset && last.allowed == allowed => last.bytes.end += 1,
                _ => all.push(Allowance { bytes: offset..offset + 1, allowed }),
            }
        }
        Ok(all)
    }
}

/// The type of the NaN that `bytes` start with, if only its sign and payload are open.
fn nan_at(bytes: &[u8], tags: &[Tag]) -> Option<ElementType> {
    let is_there = |&(format, ty): &(Format, ElementType)| {
        let taint = tags.get(..ty.size()).map(Taint::from_tags);
        taint == Some(Taint::new(loose_bits(format), Open::Nan.cause())) && ty.is_nan(ty.read(bytes))
    };
    NANS.into_iter().find(is_there).map(|(_, ty)| ty)
}
