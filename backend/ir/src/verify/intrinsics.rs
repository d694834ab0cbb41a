//! Calls of LLVM's target-independent intrinsics. One that [`shapes_of`] does not know is taken as it is declared.

use super::shapes::{Class, Shape, Slot, gives_nothing, shapes_of};
use super::{Checked, Verifier, fault, require};
use crate::{BinaryOp, Body, CastOp, ConstKind, FloatPredicate, Global, InstData, Module, Op, Type, TypeKind, Value};

/// The name of an intrinsic, after `llvm.`, without the types at its end.
pub fn stem(name: &str) -> &str {
    let is_type =
        |part: &str| part.trim_start_matches(['b', 'f', 'i', 'p', 'v']).starts_with(|next: char| next.is_ascii_digit());
    let mut stem = name;
    while let Some((rest, _)) = stem.rsplit_once('.').filter(|&(_, last)| is_type(last)) {
        stem = rest;
    }
    stem
}

/// The name of an intrinsic, after `llvm.` and `experimental.`, and what it says.
#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    whole: &'a str,
    stem: &'a str,
    shapes: &'static [Shape],
}

impl<'a> Name<'a> {
    fn new(whole: &'a str) -> Self {
        Name { whole, stem: stem(whole), shapes: shapes_of(whole) }
    }
}

impl Verifier<'_> {
    /// Checks a call of the intrinsic `callee`, whose arguments have these types.
    pub(super) fn intrinsic(&mut self, callee: Global, body: &Body, call: &InstData, types: &[Type]) -> Checked {
        let text = &self.module.name(callee)["llvm.".len()..];
        if text.starts_with("nvvm.") {
            return Ok(());
        }
        let (cx, arguments) = (self.cx, call.arguments(self.cx));
        let text = text.strip_prefix("experimental.").unwrap_or(text);
        if let Some(operation) = text.strip_prefix("constrained") {
            return self.constrained(Name::new(operation.trim_start_matches('.')), call.ty, arguments, types);
        }
        let name = *self.intrinsics[callee].get_or_insert_with(|| Name::new(text));
        self.signature_of(name, call.ty, arguments, types)?;
        match (name.stem, arguments) {
            ("lifetime.start" | "lifetime.end", &[pointer]) => {
                require(is_slot(self.module, body, pointer), "only a stack slot has a lifetime")
            }
            ("bswap", _) if cx.int_bits(cx.scalar_type(call.ty)).is_some_and(|bits| bits % 16 != 0) => {
                fault("`bswap` needs an even number of bytes")
            }
            ("vector.extract", &[_, start]) => self.part_of(types[0], call.ty, start),
            ("vector.insert", &[_, _, start]) => self.part_of(call.ty, types[1], start),
            _ => Ok(()),
        }
    }

    fn signature_of(&self, name: Name, result: Type, arguments: &[Value], types: &[Type]) -> Checked {
        let fits = match name.shapes {
            [] => result == Type::VOID || !gives_nothing(name.whole),
            shapes => shapes.iter().any(|shape| self.has_shape(shape, result, arguments, types)),
        };
        require(fits, "the call does not fit this intrinsic")
    }

    /// A constrained operation is the plain one of its name, with metadata after the operands.
    fn constrained(&mut self, name: Name, result: Type, arguments: &[Value], types: &[Type]) -> Checked {
        let count = types.iter().position(|&ty| ty == Type::METADATA).unwrap_or(0);
        require(count > 0, "a constrained operation takes operands, and then metadata")?;
        let (arguments, types) = (&arguments[..count], &types[..count]);
        let op = match name.whole.split('.').next().unwrap_or_default() {
            "fcmp" | "fcmps" => Some(Op::FCmp(FloatPredicate::Oeq)),
            // The intrinsic of that name, and not the cast.
            "trunc" => None,
            word => BinaryOp::from_name(word).map(Op::Binary).or(CastOp::from_name(word).map(Op::Cast)),
        };
        match op {
            Some(op) => self.operation(op, result, arguments, types),
            None if name.shapes.is_empty() || !self.is_floats(types[0]) => fault("no such operation is constrained"),
            None => self.signature_of(name, result, arguments, types),
        }
    }

    fn part_of(&self, whole: Type, part: Type, start: Value) -> Checked {
        let len = |ty| match *self.cx.kind(ty) {
            TypeKind::Vector { len, scalable: false, .. } => Some(u128::from(len)),
            _ => None,
        };
        let (Some(whole), Some(part), Some(start)) = (len(whole), len(part), self.cx.as_uint(start)) else {
            return Ok(());
        };
        require(start + part <= whole, "the part must lie within the vector")
    }

    fn has_shape(&self, shape: Shape, result: Type, arguments: &[Value], types: &[Type]) -> bool {
        let Some((result_slot, params)) = shape.split_first().filter(|(_, params)| params.len() == types.len()) else {
            return false;
        };
        let mut slots = params.iter().zip(types).chain([(result_slot, &result)]);
        let subject = slots.clone().find(|(slot, _)| matches!(slot, Slot::Subject(_))).map_or(result, |(_, &ty)| ty);
        let is_settled = |(slot, &value)| !matches!(slot, &Slot::Constant(_)) || self.cx.as_uint(value).is_some();
        slots.all(|(&slot, &ty)| self.fits(slot, ty, subject)) && params.iter().zip(arguments).all(is_settled)
    }

    fn fits(&self, slot: Slot, ty: Type, subject: Type) -> bool {
        let cx = self.cx;
        let len = |ty| cx.as_vector(ty).map(|(_, len)| u64::from(len));
        let is_part = |ty| len(ty).is_some() && cx.same_type(cx.scalar_type(ty), cx.scalar_type(subject));
        let fields = if let TypeKind::Struct(data) = cx.kind(ty) { &data.fields[..] } else { &[] };
        match slot {
            Slot::Subject(class) => self.is_in(class, ty) && cx.same_type(ty, subject),
            Slot::Any(class) => self.is_in(class, ty),
            Slot::VectorOf(class) => self.is_in(class, ty) && len(ty).is_some(),
            Slot::Exactly(wanted) | Slot::Constant(wanted) => ty == wanted,
            Slot::Alongside(class) => self.is_in(class, ty) && len(ty) == len(subject),
            Slot::Element => cx.as_vector(subject).is_some_and(|(element, _)| cx.same_type(ty, element)),
            Slot::Part => is_part(ty),
            Slot::Longer(times) => is_part(ty) && len(ty) == len(subject).map(|len| len * u64::from(times)),
            Slot::Parts(count) => {
                let is_share = |&field: &Type| is_part(field) && self.fits(Slot::Longer(count), subject, field);
                fields.len() == count as usize && fields.iter().all(is_share)
            }
            Slot::Pair(&slot) => {
                matches!(*fields, [first, second] if first == subject && self.fits(slot, second, subject))
            }
        }
    }

    fn is_in(&self, class: Class, ty: Type) -> bool {
        let cx = self.cx;
        match class {
            Class::Value => !matches!(ty, Type::VOID | Type::METADATA | Type::TOKEN | Type::LABEL),
            Class::Vector => cx.as_vector(ty).is_some(),
            Class::Integer => cx.int_bits(ty).is_some(),
            Class::Integers => self.is_integers(ty),
            Class::Flags => cx.scalar_type(ty) == Type::I1,
            Class::Floats => self.is_floats(ty),
            Class::Pointer => cx.pointer_space(ty).is_some(),
            Class::Pointers => self.is_pointers(ty),
        }
    }
}

fn is_slot(module: &Module, body: &Body, pointer: Value) -> bool {
    body.definition(pointer).is_some_and(|data| matches!(data.op, Op::Alloca { .. }))
        || module.cx.const_kind(pointer) == Some(&ConstKind::Poison)
}
