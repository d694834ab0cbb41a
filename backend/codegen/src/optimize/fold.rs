//! The back end's constant folder, and the identities whose result is a value that exists already.
//!
//! It works on scalar integers of at most 64 bits, and leaves float arithmetic to ptxas. Its meaning is the machine's,
//! which refines the IR's: a shift by the width or more clamps, and `undef` or poison in arithmetic is zero. So no
//! result is ever poison, and expansions may mix defined bits with unspecified ones in one register.

use warpsmith_ir::{BinaryOp, Body, CastOp, ConstKind, Context, IntPredicate, Op, Type, Value};

/// The low `bits` bits, of 1 to 64.
pub(super) fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

pub(super) fn sign_extend(number: u64, bits: u32) -> i64 {
    (number << (64 - bits)).cast_signed() >> (64 - bits)
}

/// The width of `ty`, if it is an integer that fits a register.
pub(super) fn word_bits(cx: &Context, ty: Type) -> Option<u32> {
    cx.int_bits(ty).filter(|&bits| bits <= 64)
}

pub(super) fn is_undefined(cx: &Context, value: Value) -> bool {
    matches!(cx.const_kind(value), Some(ConstKind::Undef | ConstKind::Poison))
}

/// The bits of a constant scalar of at most 64 bits.
pub(super) fn number(cx: &Context, value: Value) -> Option<u64> {
    match *cx.const_kind(value)? {
        ConstKind::Int(bits) | ConstKind::Float(bits) => Some(bits as u64),
        ConstKind::Undef | ConstKind::Poison => Some(0),
        _ => None,
    }
}

pub(crate) fn is_signed(predicate: IntPredicate) -> bool {
    predicate >= IntPredicate::Sgt
}

pub(super) fn is_commutative(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Add | BinaryOp::Mul | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
}

/// The result of `op`, if no instruction is needed for it.
pub(crate) fn fold(cx: &mut Context, body: &Body, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
    match (op, operands) {
        (Op::Binary(op), &[left, right]) => binary(cx, op, ty, left, right),
        (Op::ICmp(predicate), &[left, right]) => {
            let bits = word_bits(cx, body.type_of(cx, left))?;
            let holds = match (number(cx, left), number(cx, right)) {
                (Some(left), Some(right)) => {
                    compare(predicate, sign_extend(left, bits).into(), sign_extend(right, bits).into())
                }
                (_, Some(0)) if matches!(predicate, IntPredicate::Ult | IntPredicate::Uge) => compare(predicate, 0, 0),
                _ if left == right => compare(predicate, 0, 0),
                _ => return None,
            };
            Some(cx.int(ty, holds.into()).into())
        }
        (Op::Cast(op), &[value]) => cast(cx, body, op, ty, value),
        (Op::Select, &[condition, if_true, if_false]) => match number(cx, condition) {
            Some(known) => Some(if known == 1 { if_true } else { if_false }),
            None if if_true == if_false || is_undefined(cx, if_false) => Some(if_true),
            None if is_undefined(cx, if_true) => Some(if_false),
            None => (ty == Type::I1 && (number(cx, if_true)?, number(cx, if_false)?) == (1, 0)).then_some(condition),
        },
        (Op::Freeze, &[value]) => match cx.const_kind(value)? {
            ConstKind::Undef | ConstKind::Poison => Some(cx.zero(ty).into()),
            ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Zero | ConstKind::Global(_) => Some(value),
            _ => None,
        },
        (Op::GetElementPtr { .. }, &[pointer, index]) => (cx.as_uint(index) == Some(0)).then_some(pointer),
        (Op::ExtractElement | Op::ExtractValue, &[whole, index]) => member(cx, body, whole, index),
        _ => None,
    }
}

fn binary(cx: &mut Context, op: BinaryOp, ty: Type, mut left: Value, mut right: Value) -> Option<Value> {
    use BinaryOp::*;
    if left.as_const().is_none() && right.as_const().is_none() && left != right {
        return None;
    }
    let bits = word_bits(cx, ty)?;
    if is_commutative(op) && number(cx, left).is_some() {
        (left, right) = (right, left);
    }
    let result = match (op, number(cx, left), number(cx, right)) {
        (_, Some(left), Some(right)) => evaluate(op, bits, left, right)?,
        (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0)) | (Mul | UDiv | SDiv, _, Some(1)) => return Some(left),
        (And, _, Some(ones)) if ones == mask(bits) => return Some(left),
        (Or, _, Some(ones)) if ones == mask(bits) => ones,
        (Mul | And, _, Some(0)) | (URem | SRem, _, Some(1)) | (Shl | LShr | AShr, Some(0), _) => 0,
        (Shl | LShr, _, Some(amount)) if amount >= bits.into() => 0,
        (And | Or, ..) if left == right => return Some(left),
        (Sub | Xor, ..) if left == right => 0,
        _ => return None,
    };
    Some(cx.int(ty, result.into()).into())
}

fn evaluate(op: BinaryOp, bits: u32, left: u64, right: u64) -> Option<u64> {
    let (signed_left, signed_right) = (sign_extend(left, bits), sign_extend(right, bits));
    let amount = right.min(64) as u32;
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::UDiv => left.checked_div(right)?,
        BinaryOp::URem => left.checked_rem(right)?,
        BinaryOp::SDiv => signed_left.checked_div(signed_right)?.cast_unsigned(),
        BinaryOp::SRem => signed_left.checked_rem(signed_right)?.cast_unsigned(),
        BinaryOp::Shl => left.unbounded_shl(amount),
        BinaryOp::LShr => left.unbounded_shr(amount),
        BinaryOp::AShr => signed_left.unbounded_shr(amount).cast_unsigned(),
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        _ => return None,
    })
}

/// Compares two sign-extended numbers. That keeps their unsigned order too.
pub(crate) fn compare(predicate: IntPredicate, left: i128, right: i128) -> bool {
    use IntPredicate::*;
    let order = if is_signed(predicate) { left.cmp(&right) } else { left.cast_unsigned().cmp(&right.cast_unsigned()) };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

fn cast(cx: &mut Context, body: &Body, op: CastOp, ty: Type, value: Value) -> Option<Value> {
    use CastOp::*;
    let source = body.type_of(cx, value);
    if let Some(inner) = body.definition(value) {
        let Op::Cast(first) = inner.op else { return None };
        // Pointers are left out: whether they keep all of an integer's bits is the data layout's to say.
        let undoes = matches!((first, op), (ZExt | SExt, Trunc) | (BitCast, BitCast) | (AddrSpaceCast, AddrSpaceCast));
        let is_lossless = first != AddrSpaceCast || cx.pointer_space(source) == Some(0);
        return Some(inner.operands[0]).filter(|&original| undoes && is_lossless && body.type_of(cx, original) == ty);
    }
    if matches!(op, Trunc | BitCast) && is_undefined(cx, value) {
        return Some(cx.undef(ty).into());
    }
    let bits =
        word_bits(cx, source).or_else(|| cx.float_kind(source).map(|kind| kind.bits()).filter(|&bits| bits <= 64))?;
    let known = number(cx, value)?;
    match op {
        Trunc | ZExt | BitCast if word_bits(cx, ty).is_some() => Some(cx.int(ty, known.into()).into()),
        SExt if word_bits(cx, ty).is_some() => Some(cx.int(ty, sign_extend(known, bits).into()).into()),
        BitCast if cx.float_kind(ty).is_some() => Some(cx.float(ty, known.into()).into()),
        _ => None,
    }
}

/// The member at `index`, if it is a constant or was inserted shortly before.
fn member(cx: &mut Context, body: &Body, mut whole: Value, index: Value) -> Option<Value> {
    const MOST_INSERTIONS: usize = 8;
    let position = cx.as_uint(index)?;
    for _ in 0..MOST_INSERTIONS {
        if let Value::Const(constant) = whole {
            return cx.const_member(constant, position.try_into().ok()?).map(Value::from);
        }
        let insertion = body.definition(whole).filter(|data| matches!(data.op, Op::InsertElement | Op::InsertValue))?;
        if cx.as_uint(insertion.operands[2])? == position {
            return (insertion.operands.len() == 3).then_some(insertion.operands[1]);
        }
        whole = insertion.operands[0];
    }
    None
}
