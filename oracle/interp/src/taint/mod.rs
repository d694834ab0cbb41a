//! What else a value may be, besides the bits that the interpreter goes on with.
//!
//! A taint belongs to bits and not to a type, so it survives `bitcast`, memory and shuffles. Every rule here may say
//! too much and must never say too little: a result that the IR allows and a taint leaves out is a false alarm.

mod allowed;
mod approximate;
mod contraction;
pub(crate) mod float;
mod follow;
mod hints;
pub(crate) mod int;
mod interval;
mod parts;
mod regroup;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use smallvec::SmallVec;
use warpsmith_launch::Openness;

pub(crate) use self::allowed::allowances;
pub(crate) use self::follow::follow;
pub(crate) use self::hints::Hints;
pub(crate) use self::interval::Interval;
pub(crate) use self::parts::{Part, concatenate};
use crate::State;
use crate::provenance::Provenance;
use crate::scalar::format::Format;
use crate::scalar::ones;

/// The most values that are tried one by one.
const FEW: u64 = 16;

/// Why bits are not fixed. Where two causes meet, the later one is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    #[default]
    Padding,
    Address,
    NanPayload,
    Rounding,
    Forgotten,
    OutOfBounds,
    Unspecified,
    Frozen,
    Control,
    Undef,
    /// The index of the fault to report.
    Race(u32),
}

impl Cause {
    /// The cause for what was found at an address, or on a way, that this one left open.
    pub(crate) fn through_control(self) -> Self {
        if self == Self::Rounding { self } else { Self::Control }
    }

    pub(crate) fn openness(self) -> Openness {
        match self {
            Self::Padding => Openness::Padding,
            Self::Address => Openness::Address,
            Self::NanPayload => Openness::NanPayload,
            Self::Rounding => Openness::Unbounded,
            Self::Forgotten => Openness::Forgotten,
            Self::OutOfBounds => Openness::OutOfBounds,
            Self::Unspecified => Openness::UnspecifiedInIr,
            Self::Frozen => Openness::Frozen,
            Self::Control => Openness::Control,
            Self::Undef => Openness::Undef,
            Self::Race(_) => Openness::Race,
        }
    }

    pub(crate) fn reason(self) -> &'static str {
        self.openness().describe()
    }
}

/// Bits that may be anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Unknown {
    pub mask: u64,
    /// Those of `mask` that are undef. The others are arbitrary but fixed.
    pub undef: u64,
    pub cause: Cause,
}

impl Unknown {
    pub(crate) fn open(mask: u64, cause: Cause) -> Self {
        Self { mask, undef: 0, cause }
    }

    pub(crate) fn merge(self, other: Self) -> Self {
        Self { mask: self.mask | other.mask, undef: self.undef | other.undef, cause: self.cause.max(other.cause) }
    }

    pub(crate) fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self { mask: change(self.mask), undef: change(self.undef), cause: self.cause }
    }

    /// What is left of a result of `width` bits, any of which may depend on any of these.
    pub(crate) fn spread(self, width: u32) -> Self {
        self.map(|bits| if bits == 0 { 0 } else { ones(width) })
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Taint {
    #[default]
    None,
    Poison,
    Bits(Unknown),
    /// From so far below the bits to so far above them, wrapping round at the value's width.
    Range {
        below: u64,
        above: u64,
    },
    /// The bits are those of a float, zero-extended.
    Float(Interval, Option<Rc<Hints>>),
    /// An offset from the object at `base`, which may lie anywhere that is aligned as well.
    Address {
        base: u64,
    },
    /// A pointer, and what it is based on.
    Pointer(Rc<Provenance>),
    /// Fields with taints of their own. The bits between them are exact.
    Parts(Rc<[Part]>),
}

impl Taint {
    pub(crate) fn open(width: u32, cause: Cause) -> Self {
        Unknown::open(ones(width), cause).into()
    }

    pub(crate) fn undef(width: u32, cause: Cause) -> Self {
        Self::Bits(Unknown { mask: ones(width), undef: ones(width), cause })
    }

    fn range(below: u64, above: u64, width: u32) -> Self {
        match below.checked_add(above) {
            Some(0) => Self::None,
            Some(extent) if extent < ones(width) => Self::Range { below, above },
            _ => Self::open(width, Cause::Rounding),
        }
    }

    #[inline]
    pub(crate) fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// Whether it plainly leaves nothing open but where an object lies.
    pub(crate) fn only_locates(&self) -> bool {
        match self {
            Self::Address { .. } | Self::Bits(Unknown { cause: Cause::Address, .. }) => true,
            Self::Pointer(provenance) => matches!(provenance.open, None | Some(Cause::Address)),
            _ => false,
        }
    }

    pub(crate) fn is_poison(&self) -> bool {
        matches!(self, Self::Poison)
    }
}

impl From<Unknown> for Taint {
    fn from(unknown: Unknown) -> Self {
        if unknown.mask == 0 { Self::None } else { Self::Bits(unknown) }
    }
}

/// One lane of one register: at most 64 bits, zero-extended. Its width is known from the context.
#[derive(Clone, Debug, Default)]
pub(crate) struct Val {
    pub bits: u64,
    pub taint: Taint,
}

impl Val {
    pub(crate) fn exact(bits: u64) -> Self {
        Self { bits, taint: Taint::None }
    }

    /// Whether no other bits are allowed. It may still carry hints.
    pub(crate) fn is_certain(&self) -> bool {
        match &self.taint {
            Taint::None => true,
            Taint::Float(interval, _) => interval.is_single(),
            Taint::Pointer(provenance) => provenance.open.is_none(),
            Taint::Parts(parts) => parts.iter().all(|part| part.val.is_certain()),
            _ => false,
        }
    }

    /// The bits that may differ.
    pub(crate) fn unknown(&self, width: u32) -> Unknown {
        let differing = |low: u64, high: u64| ones(64 - (low ^ high).leading_zeros());
        match &self.taint {
            _ if self.is_certain() => Unknown::default(),
            Taint::Poison => Unknown { mask: ones(width), undef: ones(width), cause: Cause::Undef },
            Taint::Bits(unknown) => *unknown,
            Taint::Pointer(provenance) => Unknown::open(ones(width), provenance.open.unwrap_or_default()),
            Taint::Address { base } => Unknown::open(ones(width) & !ones(base.trailing_zeros()), Cause::Address),
            Taint::Parts(parts) => parts.iter().fold(Unknown::default(), |all, part| {
                all.merge(part.val.unknown(part.width).map(|bits| bits << part.offset))
            }),
            Taint::Float(interval, _) if interval.is_empty() => {
                Unknown::open(ones(interval.format.width()) & !interval.format.infinity(), Cause::NanPayload)
            }
            Taint::None | Taint::Range { .. } | Taint::Float(..) => {
                let (low, high) = self.bounds(width);
                Unknown::open(differing(low, high), Cause::Rounding)
            }
        }
    }

    /// The least and the greatest that it may be, unsigned.
    pub(crate) fn bounds(&self, width: u32) -> (u64, u64) {
        match &self.taint {
            Taint::None => (self.bits, self.bits),
            Taint::Range { below, above } => {
                let high = self.bits.checked_add(*above).filter(|&high| high <= ones(width));
                self.bits.checked_sub(*below).zip(high).unwrap_or((0, ones(width)))
            }
            Taint::Float(interval, _) => interval.bit_bounds(),
            Taint::Parts(parts) => parts.iter().fold((self.bits, self.bits), |(low, high), part| {
                let others = !(ones(part.width) << part.offset);
                let (least, most) = part.val.bounds(part.width);
                (low & others | least << part.offset, high & others | most << part.offset)
            }),
            Taint::Poison | Taint::Bits(_) | Taint::Address { .. } | Taint::Pointer(_) => {
                let mask = self.unknown(width).mask;
                (self.bits & !mask, self.bits | mask)
            }
        }
    }

    /// How far below and above its bits it may be, if it is bounded and not a matter of single bits.
    fn reach(&self, width: u32) -> Option<(u64, u64)> {
        match self.taint {
            Taint::Range { below, above } => Some((below, above)),
            _ if self.is_certain() => Some((0, 0)),
            _ if self.unknown(width).cause != Cause::Rounding => None,
            _ => {
                let (low, high) = self.bounds(width);
                Some((self.bits.checked_sub(low)?, high.checked_sub(self.bits)?))
            }
        }
    }

    /// All that it may be, if that is few and none of it undef.
    pub(crate) fn choices(&self, width: u32) -> Option<SmallVec<[u64; FEW as usize]>> {
        let unknown = self.unknown(width);
        let reach = self.reach(width);
        if let Some((below, above)) = reach.filter(|&(below, above)| below.saturating_add(above) < FEW)
            && !matches!(self.taint, Taint::Bits(_))
        {
            let first = self.bits.wrapping_sub(below);
            return Some((0..=below + above).map(|step| first.wrapping_add(step) & ones(width)).collect());
        }
        let subsets = std::iter::successors(Some(unknown.mask), |&subset| Some(subset.checked_sub(1)? & unknown.mask));
        let few = unknown.undef == 0 && unknown.mask.count_ones() <= FEW.ilog2();
        few.then(|| subsets.map(|subset| self.bits & !unknown.mask | subset).collect())
    }

    /// The floats that it may be, or else why nothing is known of them.
    pub(crate) fn interval(&self, format: Format) -> Result<Interval, Unknown> {
        match &self.taint {
            Taint::Float(interval, _) if interval.format == format => return Ok(*interval),
            _ if self.is_certain() => return Ok(Interval::of(format, self.bits)),
            _ => {}
        }
        let unknown = self.unknown(format.width());
        let (low, high) = self.bounds(format.width());
        let one_sign = (low ^ high) & format.sign() == 0 && !format.is_nan(high);
        let bounded = one_sign && matches!(unknown.cause, Cause::Rounding | Cause::NanPayload);
        if bounded { Ok(Interval::of(format, low).with(high)) } else { Err(unknown) }
    }

    /// After `freeze`.
    pub(crate) fn frozen(&self, width: u32) -> Taint {
        match self.unknown(width) {
            Unknown { undef: 0, .. } => self.taint.clone(),
            Unknown { mask, cause: Cause::Undef, .. } => Unknown::open(mask, Cause::Frozen).into(),
            Unknown { mask, cause, .. } => Unknown::open(mask, cause).into(),
        }
    }

    /// The taint of these bits where `other` might have stood instead, for `cause`.
    pub(crate) fn or_else(&self, other: &Val, width: u32, format: Option<Format>, cause: Cause) -> Taint {
        if self.taint.is_poison() {
            return Taint::Poison;
        } else if other.taint.is_poison() {
            return Taint::open(width, cause);
        }
        let own = self.unknown(width).merge(Unknown { undef: 0, ..other.unknown(width) });
        let unknown = own.merge(Unknown::open(self.bits ^ other.bits, cause));
        if unknown.mask == 0 || !matches!(unknown.cause, Cause::Rounding | Cause::NanPayload) {
            return unknown.into();
        }
        if let Some((Ok(a), Ok(b))) = format.map(|format| (self.interval(format), other.interval(format))) {
            return a.union(b).into();
        }
        let Some(((below, above), (other_below, other_above))) = self.reach(width).zip(other.reach(width)) else {
            return unknown.into();
        };
        let distance = i128::from(crate::scalar::signed(other.bits.wrapping_sub(self.bits), width));
        let further = |own: u64, other: i128| u64::try_from(other.max(own.into())).unwrap_or(u64::MAX);
        let below = further(below, i128::from(other_below) - distance);
        narrower(below, further(above, i128::from(other_above) + distance), unknown, width)
    }

    pub(crate) fn state(&self, width: u32) -> State {
        let unknown = self.unknown(width);
        match self.taint {
            Taint::None => State::Exact,
            Taint::Poison => State::Poison,
            Taint::Pointer(_) if unknown.mask == 0 => State::Exact,
            _ if unknown.mask == 0 => State::Fusable,
            _ if unknown.undef != 0 => State::Undef,
            Taint::Range { .. } | Taint::Float(..) => State::Bounded,
            _ => State::Arbitrary,
        }
    }
}

/// Of a range and a mask that both hold, the one with fewer values.
fn narrower(below: u64, above: u64, unknown: Unknown, width: u32) -> Taint {
    let by_range = unknown.cause == Cause::Rounding && below.saturating_add(above) < ones(unknown.mask.count_ones());
    if by_range { Taint::range(below, above, width) } else { unknown.into() }
}
