//! The types of a launch's elements that stand for types of the IR.

use warpsmith_ir::{Context, FloatKind, Type, TypeKind};
use warpsmith_launch::ElementType;

/// The element of a launch that holds an integer or a float of type `ty` in its low bits.
pub fn element_type(cx: &Context, ty: Type) -> Option<ElementType> {
    match *cx.kind(ty) {
        TypeKind::Float(kind) => float_type(kind),
        TypeKind::Int(bits) => ElementType::unsigned(bits.next_power_of_two().max(8) as usize / 8),
        _ => None,
    }
}

pub(crate) fn float_type(kind: FloatKind) -> Option<ElementType> {
    match kind {
        FloatKind::Half => Some(ElementType::F16),
        FloatKind::BFloat => Some(ElementType::Bf16),
        FloatKind::Float => Some(ElementType::F32),
        FloatKind::Double => Some(ElementType::F64),
        _ => None,
    }
}

/// What `ty` is an array or a vector of, at any depth; else `ty` itself.
pub(crate) fn innermost(cx: &Context, mut ty: Type) -> Type {
    while let TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } = *cx.kind(ty) {
        ty = element;
    }
    ty
}

/// In which memory of type `ty` is shown: that of its numbers if they fill an element, and else bytes.
pub(crate) fn shown_as(cx: &Context, ty: Type) -> ElementType {
    let ty = innermost(cx, ty);
    let is_filled = |element: &ElementType| cx.int_bits(ty).is_none_or(|bits| bits as usize == 8 * element.size());
    element_type(cx, ty).filter(is_filled).unwrap_or(ElementType::U8)
}
