//! How parameters and results cross a call: one layout for definitions, calls and prototypes, and the same as llc's
//! and nvcc's, so that their code links with ours.
//!
//! Each lies in its parameter as it would in memory. An integer of a device function is extended to 32 or 64 bits.
//! What has no bytes has no parameter.

use smallvec::SmallVec;
use warpsmith_ir::{Align, Attributes, Context, Layouts, Signature, Type, TypeKind, address_space};
use warpsmith_ptx::{self as ptx, Space, Variable};

use crate::Driver;

/// ptxas refuses a parameter with a greater alignment.
const GREATEST_ALIGN: u64 = 128;

/// One parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    /// The type of its contents, which for `byval` is what the pointer points to.
    pub ty: Type,
    /// How it is declared; `None` for an array of bytes.
    pub scalar: Option<ptx::Type>,
    pub size: u64,
    pub align: Align,
    /// The IR holds a pointer to the contents.
    pub by_value: bool,
    pub attributes: Attributes,
}

/// The result and parameters of a function or a call.
#[derive(Clone, Debug)]
pub(crate) struct Abi {
    pub result: Slot,
    pub params: SmallVec<[Slot; 8]>,
}

/// Lays out `signature`, which is not variadic.
pub(crate) fn lay_out(cx: &Context, layouts: &Layouts, signature: Signature, is_kernel: bool) -> Abi {
    let signature = cx.signature(signature);
    let (result, params) = cx.as_function(signature.ty).map_or((Type::VOID, &[][..]), |ty| (ty.result, &ty.params));
    let slot = |ty, attributes| slot(cx, layouts, ty, attributes, is_kernel);
    Abi {
        result: slot(result, signature.result),
        params: params.iter().enumerate().map(|(index, &ty)| slot(ty, signature.param(index))).collect(),
    }
}

fn slot(cx: &Context, layouts: &Layouts, ty: Type, attributes: Attributes, is_kernel: bool) -> Slot {
    let pointee = cx.byval_type(attributes, ty);
    let by_value = pointee.is_some();
    let ty = pointee.unwrap_or(ty);
    if let Some(scalar) = scalar_type(cx, layouts, ty, is_kernel).filter(|_| !by_value) {
        let size = scalar.size().into();
        return Slot { ty, scalar: Some(scalar), size, align: Align::at_least(size), by_value, attributes };
    }
    let stated = cx.attribute_align(attributes, "align").filter(|_| by_value);
    let natural = layouts.align(cx, ty).max(stated.unwrap_or(Align::ONE));
    let forced = cx.attribute_align(attributes, "alignstack").filter(|_| is_kernel || !by_value);
    let align = forced.unwrap_or(natural).min(Align::at_least(GREATEST_ALIGN));
    Slot { ty, scalar: None, size: layouts.size(cx, ty), align, by_value, attributes }
}

fn scalar_type(cx: &Context, layouts: &Layouts, ty: Type, is_kernel: bool) -> Option<ptx::Type> {
    use ptx::Type::*;
    let is_integer = matches!(cx.kind(ty), TypeKind::Int(_) | TypeKind::Pointer { .. });
    match (ty, is_kernel) {
        (Type::FLOAT, _) => Some(if is_kernel { F32 } else { B32 }),
        (Type::DOUBLE, _) => Some(if is_kernel { F64 } else { B64 }),
        _ if !is_integer => None,
        (_, true) => [U8, U16, U32, U64].into_iter().find(|own| layouts.store_size(cx, ty) <= own.size().into()),
        (_, false) => [B32, B64].into_iter().find(|own| layouts.store_size(cx, ty) <= own.size().into()),
    }
}

impl Slot {
    /// Its declaration, unless it has no bytes.
    pub(crate) fn declare(&self, name: impl Into<String>) -> Option<Variable> {
        (self.size > 0).then(|| match self.scalar {
            Some(scalar) => Variable::new(Space::Param, scalar, name),
            None => Variable::bytes(Space::Param, self.align.bytes() as u32, name, Some(self.size)),
        })
    }

    /// What a kernel's parameter says of the memory that it points to.
    pub(crate) fn pointer(&self, cx: &Context, driver: Driver) -> Option<ptx::Pointer> {
        let space = cx.pointer_space(self.ty).filter(|_| !self.by_value)?;
        let align = cx.attribute_align(self.attributes, "align").and_then(|align| align.bytes().try_into().ok());
        let space = state_space(space).filter(|&space| space != Space::Param);
        let has_news = driver == Driver::OpenCl || space.is_some() || align.is_some();
        has_news.then(|| ptx::Pointer { space, align: align.or(Some(1)), ..Default::default() })
    }
}

impl Abi {
    /// Whether a call laid out as `self` may name a function that is declared as `callee`.
    pub(crate) fn fits(&self, callee: &Abi) -> bool {
        let same = |a: &Slot, b: &Slot| (a.scalar, a.size) == (b.scalar, b.size);
        same(&self.result, &callee.result)
            && self.params.len() == callee.params.len()
            && self.params.iter().zip(&callee.params).all(|(a, b)| same(a, b))
    }

    /// Takes the alignments of `callee`, which count over those of the call.
    pub(crate) fn align_as(&mut self, callee: &Abi) {
        self.result.align = callee.result.align;
        self.params.iter_mut().zip(&callee.params).for_each(|(own, other)| own.align = other.align);
    }
}

/// The state space of an address space; `None` for the generic one and for those that hold no variables.
pub(crate) fn state_space(space: u32) -> Option<Space> {
    match space {
        address_space::GLOBAL => Some(Space::Global),
        address_space::SHARED => Some(Space::Shared),
        address_space::CONSTANT | address_space::CONSTANT_NOT_GENERIC => Some(Space::Const),
        address_space::LOCAL => Some(Space::Local),
        address_space::PARAM => Some(Space::Param),
        _ => None,
    }
}
