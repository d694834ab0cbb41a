//! Reads the arithmetic of an index, one instruction at a time.
//!
//! At the width of the index itself, arithmetic may wrap and all laws of a ring hold. Beneath an extension they hold only
//! where `nsw`, `nuw` or `disjoint` say so. What is read from those is true unless the index is poison.

use warpsmith_ir::{BinaryOp, Body, CastOp, Context, Flags, Op, Type, Value};

use super::fold::{mask, number, sign_extend};

/// How a value is widened to the index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extension {
    None,
    Signed,
    Unsigned,
    /// The value is not negative, so either will do.
    Either,
}

/// A value, widened to the index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    pub value: Value,
    pub extension: Extension,
}

/// What a term is made of.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Constant(u64),
    /// `term * factor + constant`
    Affine(Term, u64, u64),
    Sum(Term, Term),
    Difference(Term, Term),
    Product(Term, Term),
    Opaque,
}

impl Extension {
    /// The cast that widens a value, if it is narrower than the index.
    pub(super) fn cast(self) -> CastOp {
        if self == Extension::Unsigned { CastOp::ZExt } else { CastOp::SExt }
    }

    /// How the operands of an operation with these flags are widened, if that may be done first.
    fn beneath(self, op: BinaryOp, flags: Flags) -> Option<Extension> {
        let (nsw, nuw) = (flags.contains(Flags::NSW), flags.contains(Flags::NUW));
        match self {
            Extension::None => Some(self),
            Extension::Signed => nsw.then_some(self),
            Extension::Unsigned => nuw.then_some(self),
            // No operand of such a sum or shift is greater than its result.
            Extension::Either if nuw && matches!(op, BinaryOp::Add | BinaryOp::Shl) => Some(self),
            Extension::Either if nsw => Some(Extension::Signed),
            Extension::Either => nuw.then_some(Extension::Unsigned),
        }
    }
}

impl Term {
    pub(super) fn whole(value: Value) -> Term {
        Term { value, extension: Extension::None }
    }

    /// `proven` holds the flags that are known to be true of the value's instruction, besides its own.
    #[inline]
    pub(super) fn form(self, cx: &Context, body: &Body, proven: Flags) -> Form {
        self.read(cx, body, proven).unwrap_or(Form::Opaque)
    }

    /// The value widened, if it is a constant of `bits` bits.
    fn constant(self, cx: &Context, bits: u32) -> Option<u64> {
        let number = number(cx, self.value)?;
        Some(if self.extension == Extension::Unsigned { number } else { sign_extend(number, bits).cast_unsigned() })
    }

    #[inline]
    fn read(self, cx: &Context, body: &Body, proven: Flags) -> Option<Form> {
        use BinaryOp::*;
        let Some(data) = body.definition(self.value) else {
            self.value.as_const()?;
            return self.constant(cx, index_bits(body.type_of(cx, self.value))?).map(Form::Constant);
        };
        let flags = data.flags | proven;
        let (op, left, right) = match (data.op, &data.operands[..]) {
            (Op::Binary(op), &[left, right]) => (op, left, right),
            (Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt)), &[value])
                if self.extension == Extension::None && body.type_of(cx, value) == Type::I32 =>
            {
                let extension = match cast {
                    CastOp::SExt => Extension::Signed,
                    _ if flags.contains(Flags::NNEG) => Extension::Either,
                    _ => Extension::Unsigned,
                };
                return Some(Form::Affine(Term { value, extension }, 1, 0));
            }
            _ => return None,
        };
        let bits = index_bits(data.ty)?;
        let (op, flags) = match op {
            Add | Sub | Mul | Shl => (op, flags),
            Or if flags.contains(Flags::DISJOINT) => (Add, Flags::NSW | Flags::NUW),
            // `!x` is `-1 - x`.
            Xor if number(cx, right) == Some(mask(bits)) => (Xor, Flags::NSW),
            _ => return None,
        };
        let extension = self.extension.beneath(op, flags)?;
        let [left, right] = [left, right].map(|value| Term { value, extension });
        Some(match (op, right.constant(cx, bits)) {
            (Add, Some(constant)) => Form::Affine(left, 1, constant),
            (Add, None) => Form::Sum(left, right),
            (Sub, _) => Form::Difference(left, right),
            (Mul, Some(factor)) => Form::Affine(left, factor, 0),
            (Mul, None) => Form::Product(left, right),
            (Shl, Some(amount)) if amount < bits.into() => Form::Affine(left, 1 << amount, 0),
            (Xor, _) => Form::Affine(left, u64::MAX, u64::MAX),
            _ => return None,
        })
    }
}

pub(super) fn index_bits(ty: Type) -> Option<u32> {
    match ty {
        Type::I32 => Some(32),
        Type::I64 => Some(64),
        _ => None,
    }
}
