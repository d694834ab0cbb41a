//! Atomic operations of every kind, width, ordering and scope.
//!
//! [`expand`] rewrites what the target has no instruction for, and selection spells the rest. Both ask [`native`].

mod expand;

pub(crate) use expand::expand;
use warpsmith_ir::{Context, FloatKind, Ordering, RmwOp, Type, TypeKind, address_space};
use warpsmith_ptx::Needs;

/// What an atomic instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Load,
    Store,
    CompareExchange,
    Modify(RmwOp),
}

/// One instruction of PTX.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Native {
    /// The operation of `atom`; empty for a load or a store.
    pub operation: &'static str,
    pub ty: &'static str,
    pub needs: Needs,
}

/// The instruction for `access` to a `ty` of `bits` in `space`, if any target has one.
pub(crate) fn native(cx: &Context, access: Access, ty: Type, bits: u64, space: u32) -> Option<Native> {
    use RmwOp::*;
    let sm = Needs::new;
    let is_register = matches!(cx.kind(ty), TypeKind::Int(_) | TypeKind::Pointer { .. })
        || (cx.float_kind(ty).is_some() && bits <= 64);
    let sized = |types: [&'static str; 2]| types[usize::from(bits == 64)];
    let untyped = ["b8", "b16", "b32", "b64", "b128"].get(bits.checked_ilog2()?.checked_sub(3)? as usize).copied()?;
    let first = match (space == address_space::GLOBAL, bits) {
        (true, 32) => sm(11, 11),
        (true, _) | (false, 32) => sm(12, 12),
        (false, _) => sm(20, 20),
    };
    let later = if bits == 64 { sm(32, 31) } else { first };
    let (operation, ty, needs) = match (access, bits) {
        (Access::Modify(FAdd), _) => return float_add(cx, ty),
        _ if !is_register || !bits.is_power_of_two() => return None,
        (Access::Load | Access::Store, 128) => ("", untyped, sm(70, 84)),
        (Access::Load | Access::Store, _) => ("", untyped, Needs::NOTHING),
        (Access::CompareExchange, 16) => ("cas", untyped, sm(70, 63)),
        (Access::CompareExchange, 32 | 64) => ("cas", untyped, first),
        (Access::CompareExchange, 128) => ("cas", untyped, sm(90, 84)),
        (Access::Modify(Xchg), 32 | 64) => ("exch", untyped, first),
        (Access::Modify(Xchg), 128) => ("exch", untyped, sm(90, 84)),
        (Access::Modify(Add), 32 | 64) => ("add", sized(["u32", "u64"]), first),
        (Access::Modify(op @ (And | Or | Xor)), 32 | 64) => (op.name(), untyped, later),
        (Access::Modify(op @ (Min | Max)), 32 | 64) => (op.name(), sized(["s32", "s64"]), later),
        (Access::Modify(op @ (UMin | UMax)), 32 | 64) => (&op.name()[1..], sized(["u32", "u64"]), later),
        (Access::Modify(UIncWrap), 32) => ("inc", "u32", first),
        (Access::Modify(UDecWrap), 32) => ("dec", "u32", first),
        _ => return None,
    };
    Some(Native { operation, ty, needs })
}

fn float_add(cx: &Context, ty: Type) -> Option<Native> {
    let (element, lanes) = cx.as_vector(ty).map_or((ty, None), |(element, lanes)| (element, Some(lanes)));
    let (ty, sm, version) = match (cx.float_kind(element)?, lanes) {
        (FloatKind::Float, None) => ("f32", 20, 20),
        (FloatKind::Double, None) => ("f64", 60, 50),
        (FloatKind::Half, None) => ("noftz.f16", 70, 63),
        (FloatKind::Half, Some(2)) => ("noftz.f16x2", 60, 62),
        (FloatKind::BFloat, None) => ("noftz.bf16", 90, 78),
        (FloatKind::BFloat, Some(2)) => ("noftz.bf16x2", 90, 78),
        _ => return None,
    };
    Some(Native { operation: "add", ty, needs: Needs::new(sm, version) })
}

/// Whether later accesses must stay after an operation with this ordering.
pub(crate) fn acquires(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
}

/// Whether earlier accesses must stay before it.
pub(crate) fn releases(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
}

/// One ordering that serves a `cmpxchg` whether it succeeds or fails.
pub(crate) fn merged(success: Ordering, failure: Option<Ordering>) -> Ordering {
    match (success, failure) {
        (Ordering::Release, Some(Ordering::Acquire)) => Ordering::AcqRel,
        _ => success.max(failure.unwrap_or(success)),
    }
}
