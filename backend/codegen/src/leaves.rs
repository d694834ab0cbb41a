//! A value as a list of registers, and where each of them lies in the value's bytes.

use smallvec::SmallVec;
use warpsmith_ir::{Context, Layouts, Type, TypeKind};
use warpsmith_ptx::RegClass;

/// One register's worth of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Leaf {
    /// `i64` for each part of a wide number.
    pub ty: Type,
    /// How many bits count.
    pub bits: u32,
    /// How many bits it fills in memory: whole bytes, except in a vector.
    pub room: u32,
    /// In bits, from the start of the value.
    pub offset: u64,
}

pub(crate) type Leaves = SmallVec<[Leaf; 4]>;

impl Leaf {
    pub(crate) fn class(&self) -> RegClass {
        if self.ty == Type::I64 { RegClass::B64 } else { class_of_width(self.bits) }
    }
}

/// The narrowest register that holds `bits` bits.
pub(crate) fn class_of_width(bits: u32) -> RegClass {
    // Widths come in no order that a branch could be predicted by.
    let steps = usize::from(bits != 1) + usize::from(bits > 16) + usize::from(bits > 32);
    [RegClass::Pred, RegClass::B16, RegClass::B32, RegClass::B64][steps]
}

pub(crate) fn width_of_class(class: RegClass) -> u32 {
    match class {
        RegClass::Pred => 1,
        RegClass::B16 => 16,
        RegClass::B32 | RegClass::F32 => 32,
        RegClass::B64 | RegClass::F64 => 64,
        RegClass::B128 => 128,
    }
}

/// Whether `ty` is two 16-bit elements, which share a register.
pub(crate) fn is_pair(cx: &Context, ty: Type) -> bool {
    matches!(cx.as_vector(ty), Some((Type::I16 | Type::HALF | Type::BFLOAT, 2)))
}

/// The width of `ty`, if it is one leaf and no list.
#[inline]
pub(crate) fn scalar_width(cx: &Context, layouts: &Layouts, ty: Type) -> Option<u32> {
    ty.word_bits().or_else(|| match *cx.kind(ty) {
        TypeKind::Int(bits) if bits <= 64 => Some(bits),
        TypeKind::Pointer { space, .. } => Some(layouts.rules().pointer_bits(space)),
        TypeKind::Vector { .. } if is_pair(cx, ty) => Some(32),
        _ => None,
    })
}

/// How many leaves each type has. It remembers structs, so that no question costs more than the depth of its type.
#[derive(Default)]
pub(crate) struct LeafCounts(rustc_hash::FxHashMap<Type, Box<[u64]>>);

impl LeafCounts {
    pub(crate) fn of(&mut self, cx: &Context, ty: Type) -> u64 {
        match *cx.kind(ty) {
            TypeKind::Int(bits) => bits.div_ceil(64).into(),
            TypeKind::Float(kind) => kind.bits().div_ceil(64).into(),
            TypeKind::Pointer { .. } => 1,
            TypeKind::Vector { .. } if is_pair(cx, ty) => 1,
            _ => self.before(cx, ty, cx.member_count(ty)),
        }
    }

    /// The leaves that come before member `index`.
    pub(crate) fn before(&mut self, cx: &Context, ty: Type, index: u64) -> u64 {
        match cx.kind(ty) {
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => {
                self.of(cx, *element).saturating_mul(index)
            }
            TypeKind::Struct(data) => {
                if !self.0.contains_key(&ty) {
                    let mut sums = vec![0u64];
                    for &field in &data.fields {
                        sums.push(sums[sums.len() - 1].saturating_add(self.of(cx, field)));
                    }
                    self.0.insert(ty, sums.into());
                }
                self.0[&ty].get(index as usize).copied().unwrap_or(0)
            }
            _ => 0,
        }
    }
}

/// The leaves of `ty`, in the order of memory. The caller has checked that there are not too many.
pub(crate) fn leaves(cx: &Context, layouts: &Layouts, ty: Type) -> Leaves {
    let mut found = Leaves::new();
    collect(cx, layouts, ty, 0, false, &mut found);
    found
}

fn collect(cx: &Context, layouts: &Layouts, ty: Type, offset: u64, in_vector: bool, found: &mut Leaves) {
    let mut push = |ty, bits: u32, offset| {
        found.push(Leaf { ty, bits, room: if in_vector { bits } else { bits.next_multiple_of(8) }, offset });
    };
    if let Some(bits) = scalar_width(cx, layouts, ty) {
        return push(ty, bits, offset);
    }
    let bits = layouts.bits(cx, ty);
    match *cx.kind(ty) {
        _ if bits == 0 => {}
        TypeKind::Int(_) | TypeKind::Float(_) => {
            (0..bits).step_by(64).for_each(|low| push(Type::I64, (bits - low).min(64) as u32, offset + low));
        }
        TypeKind::Vector { element, len, .. } => {
            for index in 0..u64::from(len) {
                collect(cx, layouts, element, offset + index * layouts.bits(cx, element), true, found);
            }
        }
        _ => {
            for index in 0..cx.member_count(ty) {
                let Some(member) = cx.member_type(ty, index) else { continue };
                let start = layouts.member_offset(cx, ty, index).saturating_mul(8);
                collect(cx, layouts, member, offset.saturating_add(start), false, found);
            }
        }
    }
}
