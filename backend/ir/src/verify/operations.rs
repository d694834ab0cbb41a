//! The rules of the operations that both instructions and constant expressions have.

use super::{Checked, Verifier, fault, require};
use crate::{BinaryOp, CastOp, ConstKind, Context, Flags, Op, Type, TypeKind, Value};

/// The length of a vector, and whether it is scalable.
fn shape(cx: &Context, ty: Type) -> Option<(u32, bool)> {
    if let TypeKind::Vector { len, scalable, .. } = *cx.kind(ty) { Some((len, scalable)) } else { None }
}

/// Whether fast-math flags and `nofpclass` apply to `ty`.
pub(super) fn holds_only_floats(cx: &Context, ty: Type) -> bool {
    match cx.kind(ty) {
        TypeKind::Array { element, .. } => holds_only_floats(cx, *element),
        TypeKind::Struct(data) => {
            let uniform = |first: &Type| {
                data.fields.iter().all(|field| field == first) && cx.float_kind(cx.scalar_type(*first)).is_some()
            };
            data.name.is_none() && data.fields.first().is_some_and(uniform)
        }
        _ => cx.float_kind(cx.scalar_type(ty)).is_some(),
    }
}

impl Op {
    /// The flags that this operation may have, where it gives a `ty`.
    pub fn allowed_flags(self, cx: &Context, ty: Type) -> Flags {
        use BinaryOp::*;
        match self {
            Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => Flags::NUW | Flags::NSW,
            Op::Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
            Op::Binary(Or) => Flags::DISJOINT,
            Op::Binary(op) if op.is_float() => Flags::FAST,
            Op::FNeg | Op::FCmp(_) | Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => Flags::FAST,
            Op::Select | Op::Phi | Op::Call { .. } if holds_only_floats(cx, ty) => Flags::FAST,
            Op::Cast(CastOp::ZExt | CastOp::UiToFp) => Flags::NNEG,
            Op::ICmp(_) => Flags::SAMESIGN,
            Op::GetElementPtr { .. } => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            Op::Load { .. } | Op::Store { .. } | Op::AtomicRmw { .. } => Flags::VOLATILE,
            Op::CmpXchg { .. } => Flags::VOLATILE | Flags::WEAK,
            Op::Alloca { .. } => Flags::INALLOCA | Flags::SWIFTERROR,
            Op::LandingPad => Flags::CLEANUP,
            _ => Flags::empty(),
        }
    }
}

impl Verifier<'_> {
    pub(super) fn is_integers(&self, ty: Type) -> bool {
        self.cx.int_bits(self.cx.scalar_type(ty)).is_some()
    }

    pub(super) fn is_floats(&self, ty: Type) -> bool {
        self.cx.float_kind(self.cx.scalar_type(ty)).is_some()
    }

    pub(super) fn is_pointers(&self, ty: Type) -> bool {
        self.cx.pointer_space(self.cx.scalar_type(ty)).is_some()
    }

    pub(super) fn flags(&self, op: Op, ty: Type, flags: Flags) -> Checked {
        if flags.is_empty() {
            return Ok(());
        }
        match (flags - op.allowed_flags(self.cx, ty)).keywords().next() {
            Some(flag) => fault(format!("this `{}` cannot be `{flag}`", op.name())),
            None => Ok(()),
        }
    }

    /// Checks an operation that only computes.
    pub(super) fn operation(&mut self, op: Op, ty: Type, values: &[Value], types: &[Type]) -> Checked {
        let cx = self.cx;
        match (op, types) {
            (Op::Binary(binary), &[left, right]) => {
                self.expect_type("the second operand", right, left)?;
                self.expect_type("the result", ty, left)?;
                match binary.is_float() {
                    true => require(self.is_floats(ty), "the operands must be floats"),
                    false => require(self.is_integers(ty), "the operands must be integers"),
                }
            }
            (Op::FNeg, &[value]) => require(self.is_floats(value), "the operand must be a float")
                .and(self.expect_type("the result", ty, value)),
            (Op::Freeze, &[value]) => self.expect_type("the result", ty, value),
            (Op::Cast(cast), &[from]) => {
                require(self.is_valid_cast(cast, from, ty), "this cast does not join these types")
            }
            (Op::ICmp(_) | Op::FCmp(_), &[left, right]) => self.comparison(op, ty, left, right),
            (Op::Select, &[condition, if_true, if_false]) => {
                let fits = shape(cx, condition).is_none_or(|lanes| Some(lanes) == shape(cx, ty));
                require(
                    fits && cx.scalar_type(condition) == Type::I1,
                    "the condition must be `i1`, or one for each element",
                )?;
                require(ty != Type::TOKEN, "a token cannot be selected")?;
                self.expect_type("the last operand", if_false, if_true).and(self.expect_type("the result", ty, if_true))
            }
            (Op::ExtractElement, &[vector, index]) => self.element_access(vector, ty, index),
            (Op::InsertElement, &[vector, element, index]) => {
                self.element_access(vector, element, index).and(self.expect_type("the result", ty, vector))
            }
            (Op::ShuffleVector, &[left, right, _]) => {
                self.expect_type("the second operand", right, left).and(self.shuffle(ty, left, values[2]))
            }
            (Op::ExtractValue, &[whole, _, ..]) => self.member_access(whole, ty, &values[1..]),
            (Op::InsertValue, &[whole, member, _, ..]) => {
                self.member_access(whole, member, &values[2..]).and(self.expect_type("the result", ty, whole))
            }
            (Op::GetElementPtr { source }, [_, ..]) => self.address(source, ty, values, types),
            _ => fault(format!("these are not the operands of `{}`", op.name())),
        }
    }

    fn comparison(&self, op: Op, ty: Type, left: Type, right: Type) -> Checked {
        self.expect_type("the second operand", right, left)?;
        match op {
            Op::FCmp(_) => require(self.is_floats(left), "the operands must be floats")?,
            _ => {
                require(self.is_integers(left) || self.is_pointers(left), "the operands must be integers or pointers")?
            }
        }
        let fits = self.cx.scalar_type(ty) == Type::I1 && shape(self.cx, ty) == shape(self.cx, left);
        require(fits, "the result must be one `i1` for each element")
    }

    fn is_valid_cast(&self, cast: CastOp, from: Type, to: Type) -> bool {
        use TypeKind::{Float, Int, Other, Pointer};
        let cx = self.cx;
        let kinds = (cx.kind(cx.scalar_type(from)), cx.kind(cx.scalar_type(to)));
        if cast == CastOp::BitCast {
            let lanes = |ty| shape(cx, ty).unwrap_or((1, false));
            let size = |ty, kind: &TypeKind| match kind {
                Int(bits) => Some((u64::from(*bits) * u64::from(lanes(ty).0), lanes(ty).1)),
                Float(kind) => Some((u64::from(kind.bits()) * u64::from(lanes(ty).0), lanes(ty).1)),
                _ => None,
            };
            return match kinds {
                // Up to LLVM 3.3, this was also the cast between address spaces.
                (Pointer { space: a, .. }, Pointer { space: b, .. }) => {
                    (a == b || self.module.spelling.implicit_types) && lanes(from) == lanes(to)
                }
                (Other(_), _) | (_, Other(_)) => true,
                _ => size(from, kinds.0).is_some_and(|bits| Some(bits) == size(to, kinds.1)),
            };
        }
        shape(cx, from) == shape(cx, to)
            && match (cast, kinds) {
                (CastOp::Trunc, (Int(a), Int(b))) => a > b,
                (CastOp::ZExt | CastOp::SExt, (Int(a), Int(b))) => a < b,
                (CastOp::FpTrunc, (Float(a), Float(b))) => a.bits() > b.bits(),
                (CastOp::FpExt, (Float(a), Float(b))) => a.bits() < b.bits(),
                (CastOp::AddrSpaceCast, (Pointer { space: a, .. }, Pointer { space: b, .. })) => a != b,
                (CastOp::FpToUi | CastOp::FpToSi, (Float(_), Int(_)))
                | (CastOp::UiToFp | CastOp::SiToFp, (Int(_), Float(_)))
                | (CastOp::PtrToInt | CastOp::PtrToAddr, (Pointer { .. }, Int(_)))
                | (CastOp::IntToPtr, (Int(_), Pointer { .. })) => true,
                _ => false,
            }
    }

    fn element_access(&self, vector: Type, element: Type, index: Type) -> Checked {
        let Some((wanted, _)) = self.cx.as_vector(vector) else { return fault("the first operand must be a vector") };
        require(self.cx.int_bits(index).is_some(), "the index must be an integer")?;
        self.expect_type("the element", element, wanted)
    }

    fn member_access(&self, whole: Type, member: Type, indices: &[Value]) -> Checked {
        let Some(wanted) = self.cx.nested_member_type(whole, indices) else {
            return fault("the indices do not lead to a member");
        };
        self.expect_type("the member", member, wanted)
    }

    fn shuffle(&self, ty: Type, source: Type, mask: Value) -> Checked {
        let cx = self.cx;
        let (Some((element, len)), Some(mask)) = (cx.as_vector(source), mask.as_const().map(|mask| cx.constant(mask)))
        else {
            return fault("a shuffle takes two vectors and a constant mask");
        };
        let picks = |kind: &ConstKind| match kind {
            ConstKind::Int(lane) => *lane < 2 * u128::from(len),
            other => matches!(other, ConstKind::Zero | ConstKind::Undef | ConstKind::Poison),
        };
        let lanes_fit = match &mask.kind {
            ConstKind::Aggregate(_) | ConstKind::Splat(_) => {
                mask.kind.operands().iter().all(|&lane| picks(&cx.constant(lane).kind))
            }
            other => picks(other),
        };
        require(
            lanes_fit && matches!(cx.as_vector(mask.ty), Some((Type::I32, _))),
            "the mask must be `i32`s that pick elements",
        )?;
        require(shape(cx, ty) == shape(cx, mask.ty), "the result must be as long as the mask")?;
        self.expect_type("the result's element", cx.scalar_type(ty), element)
    }

    fn address(&mut self, source: Type, ty: Type, values: &[Value], types: &[Type]) -> Checked {
        let cx = self.cx;
        require(self.is_pointers(types[0]), "the base must be a pointer")?;
        require(types[1..].iter().all(|&index| self.is_integers(index)), "the indices must be integers")?;
        if values.len() > 1 {
            self.expect_sized(source)?;
        }
        require(cx.indexed_type(source, values[1..].iter().copied()).is_some(), "the indices do not lead to a member")?;
        let mut shapes = types.iter().filter_map(|&operand| shape(cx, operand));
        let lanes = shapes.next();
        require(
            lanes == shape(cx, ty) && shapes.all(|other| Some(other) == lanes),
            "the vectors must be equally long",
        )?;
        self.expect_type("the result", cx.scalar_type(ty), cx.scalar_type(types[0]))
    }
}
