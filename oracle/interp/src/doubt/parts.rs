//! Cutting values into fields and joining them, as `bitcast`, memory and the halves of a `double` do.

use smallvec::SmallVec;

use super::{Doubt, Val};
use crate::scalar::ones;

/// A field of a wider value.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub offset: u32,
    pub width: u32,
    pub val: Val,
}

/// The value whose fields these are, with zeros between them. Poison in one is poison in all.
pub(crate) fn concatenate(parts: impl IntoIterator<Item = Part>) -> Val {
    let (mut bits, mut poison, mut count) = (0, false, 0);
    let mut doubtful = SmallVec::<[Part; 2]>::new();
    for part in parts {
        bits |= part.val.bits << part.offset;
        poison |= part.val.doubt.is_poison();
        count += 1;
        match &part.val.doubt {
            Doubt::None => {}
            Doubt::Parts(inner) => {
                doubtful.extend(inner.iter().map(|it| Part { offset: it.offset + part.offset, ..it.clone() }));
            }
            _ => doubtful.push(part),
        }
    }
    let all = doubtful.iter().map(|part| part.val.unknown(part.width).map(|bits| bits << part.offset));
    let doubt = match &doubtful[..] {
        _ if poison => Doubt::Poison,
        // A range must keep the width at which it wraps.
        [Part { offset: 0, val, .. }]
            if count == 1 && bits == val.bits && !matches!(val.doubt, Doubt::Range { .. }) =>
        {
            val.doubt.clone()
        }
        parts if parts.iter().all(|part| matches!(part.val.doubt, Doubt::Bits(_))) => {
            all.reduce(|a, b| a.merge(b)).unwrap_or_default().into()
        }
        parts => Doubt::Parts(parts.into()),
    };
    Val { bits, doubt }
}

impl Val {
    /// `width` bits from `offset` on, of this value of `whole` bits.
    pub(crate) fn slice(&self, whole: u32, offset: u32, width: u32) -> Val {
        let bits = self.bits >> offset & ones(width);
        let doubt = match &self.doubt {
            Doubt::Parts(parts) => slice_parts(parts, bits, offset, width),
            Doubt::None | Doubt::Poison => self.doubt.clone(),
            _ if offset == 0 && width >= whole => self.doubt.clone(),
            Doubt::Float(span, _) if offset == 0 && width >= span.format.width() => self.doubt.clone(),
            Doubt::Address { .. } if offset == 0 && width >= 32 => self.doubt.clone(),
            _ => {
                let unknown = self.unknown(whole).map(|bits| bits >> offset & ones(width));
                let (low, high) = self.bounds(whole);
                let shifted = ((self.bits >> offset) - (low >> offset), (high >> offset) - (self.bits >> offset));
                match self.reach(whole).map(|reach| if offset == 0 { reach } else { shifted }) {
                    Some((below, above)) => super::narrower(below, above, unknown, width),
                    None => unknown.into(),
                }
            }
        };
        Val { bits, doubt }
    }
}

fn slice_parts(parts: &[Part], bits: u64, offset: u32, width: u32) -> Doubt {
    let overlaps = parts.iter().filter_map(|part| {
        let (start, end) = (part.offset.max(offset), (part.offset + part.width).min(offset + width));
        let cut = || part.val.slice(part.width, start - part.offset, end - start);
        (start < end).then(|| Part { offset: start - offset, width: end - start, val: cut() })
    });
    let mut overlaps: SmallVec<[Part; 2]> = overlaps.collect();
    match &overlaps[..] {
        [only] if only.width == width => return only.val.doubt.clone(),
        _ => overlaps.push(Part { offset: 0, width, val: Val::exact(bits) }),
    }
    concatenate(overlaps).doubt
}
