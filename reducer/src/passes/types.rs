//! Plainer types: a vector gives way to a shorter one or a scalar, and a rare number to a common one.
//!
//! One type is replaced everywhere in the code at once. What then does not verify is never tested.

use num_bigint::BigInt;
use warpsmith_ir::{
    Attributes, Body, CastOp, Const, ConstKind, Context, Global, GlobalKind, Inst, Module, Op, Replacements, Signature,
    Type, TypeKind, Value,
};
use warpsmith_launch::{self as launch, Arg, Buffer, Contents, Element, ElementType};

use super::Outcome;
use crate::candidate::Draft;
use crate::edit;
use crate::ports::element_type;
use crate::search::Search;

/// The lanes that are tried as the one that goes wrong.
const MAX_FIRST_LANES: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    /// Of scalars, and of the elements of vectors.
    Element { from: Type, to: Type },
    /// Of all vectors of a length: to so many lanes from `first` on, or to a scalar for 1.
    Length { from: u32, to: u32, first: u32 },
}

fn changes(draft: &Draft) -> Vec<Change> {
    let cx = &draft.module.cx;
    let mut found = Vec::new();
    let mut types: Vec<Type> = draft
        .insts()
        .flat_map(|(_, body, inst)| body[inst].operands.iter().map(|&it| body.type_of(cx, it)).chain([body[inst].ty]))
        .collect();
    types.sort_unstable();
    types.dedup();
    for ty in types {
        let (from, len) = cx.as_vector(ty).unwrap_or((ty, 0));
        let firsts = 0..if draft.launch.is_some() { len.min(MAX_FIRST_LANES) } else { len.min(1) };
        let mut own: Vec<Change> = firsts.map(|first| Change::Length { from: len, to: 1, first }).collect();
        own.extend([2, len / 2].into_iter().filter(|to| (2..len).contains(to)).map(|to| Change::Length {
            from: len,
            to,
            first: 0,
        }));
        let plainer: &[Type] = match *cx.kind(from) {
            TypeKind::Int(1 | 32) => &[],
            TypeKind::Int(64 | 8 | 16) => &[Type::I32],
            TypeKind::Int(_) => &[Type::I32, Type::I64, Type::I128, Type::I16, Type::I8],
            TypeKind::Float(_) => &[Type::FLOAT, Type::DOUBLE, Type::HALF],
            _ => &[],
        };
        own.extend(plainer.iter().filter(|&&to| to != from).map(|&to| Change::Element { from, to }));
        own.retain(|change| !found.contains(change));
        found.extend(own);
    }
    found.sort_by_key(|change| matches!(change, Change::Element { .. }));
    found
}

pub(super) fn types(search: &mut Search) -> Outcome {
    while search.choose(&changes(search.draft()), |draft, &change| change.apply(draft))? {}
    Ok(())
}

/// `ty` as it stands in the name of an intrinsic.
fn mangle(cx: &Context, ty: Type) -> String {
    match (cx.as_vector(ty), cx.float_kind(ty)) {
        (Some((element, len)), _) => format!("v{len}{}", mangle(cx, element)),
        _ if ty == Type::BFLOAT => "bf16".to_owned(),
        (_, Some(kind)) => format!("f{}", kind.bits()),
        _ => cx.type_text(ty),
    }
}

impl Change {
    fn ty(self, cx: &mut Context, ty: Type) -> Type {
        match (self, cx.kind(ty).clone()) {
            (Change::Element { from, to }, _) if cx.scalar_type(ty) == from => cx.with_element(ty, to),
            (Change::Length { from, to, .. }, TypeKind::Vector { element, len, .. }) if len == from => {
                if to == 1 {
                    element
                } else {
                    cx.vector_type(element, to)
                }
            }
            (_, TypeKind::Struct(data)) if data.name.is_none() => {
                let fields: Vec<Type> = data.fields.iter().map(|&field| self.ty(cx, field)).collect();
                cx.struct_type(&fields, data.packed)
            }
            (_, TypeKind::Array { element, len }) => {
                let element = self.ty(cx, element);
                cx.array_type(element, len)
            }
            (_, TypeKind::Function(function)) => {
                let (result, params) = (
                    self.ty(cx, function.result),
                    function.params.iter().map(|&it| self.ty(cx, it)).collect::<Vec<_>>(),
                );
                cx.function_type(result, &params, function.variadic)
            }
            _ => ty,
        }
    }

    fn constant(self, cx: &mut Context, constant: Const) -> Const {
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

    fn signature(self, cx: &mut Context, signature: Signature) -> Signature {
        edit::changed(cx, signature, |cx, data| {
            let ty = self.ty(cx, data.ty);
            if std::mem::replace(&mut data.ty, ty) != ty {
                let sets = data.params.iter_mut().chain([&mut data.result]);
                sets.for_each(|set: &mut Attributes| *set = cx.filter_attributes(*set, |key| key != "range"));
            }
        })
    }

    fn apply(self, draft: &mut Draft) {
        if let Some(kernel) = draft.kernel() {
            self.arguments(draft, kernel);
        }
        let module = &mut draft.module;
        for global in module.order.clone() {
            self.header(module, global);
            if let Some(body) = &mut module.bodies[global] {
                self.body(&mut module.cx, body);
            }
        }
        edit::sweep(draft);
    }

    fn header(self, module: &mut Module, global: Global) {
        let (is_intrinsic, name) = (module.is_intrinsic(global), module.name(global).to_owned());
        let (cx, GlobalKind::Function(function)) = (&mut module.cx, &mut module.globals[global].kind) else { return };
        let Some(ty) = cx.as_function(cx.signature(function.signature).ty).cloned() else { return };
        if !is_intrinsic {
            return function.signature = self.signature(cx, function.signature);
        }
        // Only the types that the name of an intrinsic shows may vary.
        let shown: Vec<Type> =
            ty.params.iter().chain([&ty.result]).flat_map(|&ty| [ty, cx.member_type(ty, 0).unwrap_or(ty)]).collect();
        let rename = |part: &str| {
            shown
                .iter()
                .find(|&&ty| mangle(cx, ty) == part)
                .map(|&ty| self.ty(cx, ty))
                .map_or(part.to_owned(), |ty| mangle(cx, ty))
        };
        let renamed = name.split('.').map(rename).collect::<Vec<_>>().join(".");
        if renamed != name && !name.starts_with("llvm.nvvm.") {
            function.signature = self.signature(cx, function.signature);
            match module.find_global(&renamed) {
                Some(twin) => {
                    let twin = module.address_of(twin);
                    module.replace_constants(|cx, constant| (cx.as_global(constant) == Some(global)).then_some(twin));
                }
                None => {
                    let renamed = module.cx.symbol(&renamed);
                    module.rename(global, renamed);
                }
            }
        }
    }

    fn body(self, cx: &mut Context, body: &mut Body) {
        body.params.iter_mut().for_each(|param| param.ty = self.ty(cx, param.ty));
        let insts: Vec<Inst> = body.all_insts().collect();
        for &inst in &insts {
            let data = &mut body[inst];
            let ty = self.ty(cx, data.ty);
            if std::mem::replace(&mut data.ty, ty) != ty {
                data.attachments = Default::default();
            }
            match &mut data.op {
                Op::Alloca { allocated, .. } => *allocated = self.ty(cx, *allocated),
                op => op.signature_mut().into_iter().for_each(|signature| *signature = self.signature(cx, *signature)),
            }
            for operand in &mut data.operands {
                if let Value::Const(constant) = operand {
                    *constant = self.constant(cx, *constant);
                }
            }
        }
        let mut replacements = Replacements::default();
        for inst in insts {
            mend(cx, body, inst).into_iter().for_each(|value| replacements.insert(inst, value));
        }
        replacements.apply(body);
    }

    /// Gives the kernel the same numbers in the new type, where it takes them by value or loads them straight from a buffer.
    fn arguments(self, draft: &mut Draft, kernel: Global) {
        let (Some(launch), Some(body), cx) = (&mut draft.launch, &draft.module.bodies[kernel], &mut draft.module.cx)
        else {
            return;
        };
        for (index, arg) in (0..).zip(&mut launch.args) {
            let accessed = |inst: Inst| match (body[inst].op, &body[inst].operands[..]) {
                (Op::Load { .. }, &[pointer]) if pointer == Value::Param(index) => Some(body[inst].ty),
                (Op::Store { .. }, &[value, pointer]) if pointer == Value::Param(index) => {
                    Some(body.type_of(cx, value))
                }
                _ => None,
            };
            let Some(old) =
                body.all_insts().find_map(accessed).or(body.params.get(index as usize).map(|param| param.ty))
            else {
                continue;
            };
            let new = self.ty(cx, old);
            if new == old {
                continue;
            }
            let bytes = self.convert_bytes(cx, bytes_of(arg), old, new);
            let element = element_type(cx, cx.scalar_type(new)).unwrap_or(ElementType::U64);
            *arg = match arg {
                Arg::Value(_) => Arg::Value(launch::Value::from_bytes(element, &bytes)),
                Arg::Buffer(_) => Arg::Buffer(Buffer::from_bytes(element, &bytes)),
            };
        }
    }

    fn convert_bytes(self, cx: &Context, bytes: Vec<u8>, old: Type, new: Type) -> Vec<u8> {
        let [from, to] = [old, new].map(|ty| element_type(cx, cx.scalar_type(ty)));
        let size = |ty: Type, element: Option<ElementType>| {
            element.map_or_else(
                || cx.int_bits(cx.scalar_type(ty)).unwrap_or(128).next_power_of_two() as usize / 8,
                ElementType::size,
            )
        };
        let (old_size, new_size) = (size(old, from), size(new, to));
        let first = if let Change::Length { first, .. } = self { first as usize } else { 0 };
        let lanes = (cx.member_count(new).max(1) as usize).next_power_of_two();
        let lane = |index: usize| {
            let mut lane = bytes.chunks(old_size).nth(first + index).unwrap_or_default().to_vec();
            if let Some((from, to)) = from.zip(to) {
                lane = convert(from.read(&lane), from, to).to_le_bytes().to_vec();
            }
            lane.resize(new_size, 0);
            lane
        };
        (0..lanes).flat_map(lane).collect()
    }
}

/// The start of what an argument holds.
fn bytes_of(arg: &Arg) -> Vec<u8> {
    let (ty, elements) = match arg {
        Arg::Value(value) => (value.ty, &value.elements[..]),
        Arg::Buffer(Buffer { ty, contents: Contents::Elements(elements), .. }) => (*ty, &elements[..]),
        Arg::Buffer(buffer) => (buffer.ty, &[][..]),
    };
    let bits = |element: &Element| if let Element::Bits(bits) = element { *bits } else { 0 };
    elements.iter().flat_map(|element| bits(element).to_le_bytes().into_iter().take(ty.size())).collect()
}

/// The same number, as near as the other type has it. An integer keeps its sign.
fn convert(bits: u64, from: ElementType, to: ElementType) -> u64 {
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

/// Makes `inst` fit its new types, or gives the value that it has become.
fn mend(cx: &mut Context, body: &mut Body, inst: Inst) -> Option<Value> {
    let (first, ty) = (*body[inst].operands.first()?, body[inst].ty);
    let from = body.type_of(cx, first);
    let width = |ty| cx.int_bits(cx.scalar_type(ty)).or(cx.float_kind(cx.scalar_type(ty)).map(|kind| kind.bits()));
    let (widens, data) = (width(ty) > width(from), &mut body[inst]);
    match data.op {
        Op::Cast(_) if from == ty => return Some(first),
        Op::ExtractElement | Op::ShuffleVector if from == ty && cx.as_vector(ty).is_none() => return Some(first),
        Op::InsertElement if cx.as_vector(ty).is_none() => return Some(data.operands[1]),
        Op::Cast(CastOp::Trunc) if widens => data.op = Op::Cast(CastOp::ZExt),
        Op::Cast(CastOp::ZExt | CastOp::SExt) if !widens => data.op = Op::Cast(CastOp::Trunc),
        Op::Cast(CastOp::FpExt | CastOp::FpTrunc) => {
            data.op = Op::Cast(if widens { CastOp::FpExt } else { CastOp::FpTrunc })
        }
        _ => {}
    }
    data.flags &= data.op.allowed_flags(cx, ty);
    None
}
