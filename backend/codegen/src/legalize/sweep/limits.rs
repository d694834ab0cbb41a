//! The values that are too large to be held in registers.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Context, Type, TypeKind};

/// The most scalars that one value may hold, each of which takes a register.
const MOST_PARTS: u64 = 1 << 16;

/// Why a value of `ty` cannot be held in registers, if it cannot.
pub(super) fn refusal(cx: &Context, counts: &mut FxHashMap<Type, u64>, ty: Type) -> Option<String> {
    match part_count(cx, counts, ty) {
        ..=MOST_PARTS => None,
        _ if matches!(cx.kind(ty), TypeKind::Vector { scalable: true, .. }) => {
            Some("PTX has no scalable vectors".to_owned())
        }
        _ => Some(format!("this value does not fit in {MOST_PARTS} registers; keep it in memory")),
    }
}

fn part_count(cx: &Context, counts: &mut FxHashMap<Type, u64>, ty: Type) -> u64 {
    match cx.kind(ty) {
        &TypeKind::Int(bits) => bits.div_ceil(64).into(),
        TypeKind::Vector { scalable: true, .. } => u64::MAX,
        &TypeKind::Vector { element, len, .. } => part_count(cx, counts, element).saturating_mul(len.into()),
        &TypeKind::Array { element, len } => part_count(cx, counts, element).saturating_mul(len).max(1),
        TypeKind::Struct(data) => counts.get(&ty).copied().unwrap_or_else(|| {
            let count = data.fields.iter().fold(0u64, |sum, &field| sum.saturating_add(part_count(cx, counts, field)));
            *counts.entry(ty).or_insert(count.max(1))
        }),
        _ => 1,
    }
}
