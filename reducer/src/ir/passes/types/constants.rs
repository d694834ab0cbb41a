//! Constants under a change of types.

use num_bigint::BigInt;
use warpsmith_diff::element_type;
use warpsmith_ir::{Const, ConstKind, Context};
use warpsmith_launch::ElementType;

use super::Change;

impl Change {
    pub(super) fn constant(self, cx: &mut Context, constant: Const) -> Const {
        let data = cx.constant(constant).clone();
        let ty = self.ty(cx, data.ty);
        match (&data.kind, self) {
            _ if ty == data.ty => constant,
            (ConstKind::Undef | ConstKind::Poison, _) => cx.intern_const(ty, data.kind),
            (ConstKind::Int(_) | ConstKind::WideInt(_), _) => {
                let value = integer_like(cx, constant, cx.int_bits(ty).unwrap_or(1));
                cx.big_int(ty, &value)
            }
            (&ConstKind::Float(bits), _) => {
                let converted = element_type(cx, data.ty)
                    .zip(element_type(cx, ty))
                    .map(|(from, to)| convert(bits as u64, from, to));
                cx.float(ty, converted.unwrap_or(0).into())
            }
            (ConstKind::Aggregate(_) | ConstKind::Splat(_), _) => {
                let first = if let (Change::Length { first, .. }, Some(_)) = (self, cx.as_vector(data.ty)) {
                    first.into()
                } else {
                    0
                };
                let is_scalar = cx.member_count(ty) == 0 && !cx.is_aggregate(ty);
                let members: Vec<Const> = (first..first + cx.member_count(ty).max(1))
                    .filter_map(|index| cx.const_member(constant, index))
                    .collect();
                let members: Box<[Const]> = members.into_iter().map(|member| self.constant(cx, member)).collect();
                members
                    .first()
                    .copied()
                    .filter(|_| is_scalar)
                    .unwrap_or_else(|| cx.intern_const(ty, ConstKind::Aggregate(members)))
            }
            _ => cx.zero(ty),
        }
    }
}

/// The same number, as near as the other type has it. An integer keeps its sign.
pub(super) fn convert(bits: u64, from: ElementType, to: ElementType) -> u64 {
    let unused = 64 - 8 * from.size();
    from.to_float(bits)
        .and_then(|number| to.float_bits(number))
        .unwrap_or(((bits << unused).cast_signed() >> unused).cast_unsigned() & to.mask())
}

/// The integer `constant` in `bits` bits. One that stands at an edge of its type, or counts its width, moves with it.
fn integer_like(cx: &Context, constant: Const, bits: u32) -> num_bigint::BigUint {
    let data = cx.constant(constant);
    let old = cx.int_bits(data.ty).unwrap_or(1);
    let power = |exponent: u32| BigInt::from(1u8) << exponent;
    let unsigned = if let ConstKind::WideInt(value) = &data.kind {
        BigInt::from(value.clone())
    } else {
        cx.as_uint(constant).unwrap_or(0).into()
    };
    let value = if unsigned >= power(old - 1) { unsigned - power(old) } else { unsigned };
    let moved = match value {
        _ if value == BigInt::from(old - 1) && old > 4 => BigInt::from(bits - 1),
        _ if value == -power(old - 1) => -power(bits - 1),
        _ if value == power(old - 1) - 1 => power(bits - 1) - 1,
        _ => value,
    };
    (moved & (power(bits) - 1u8)).magnitude().clone()
}
