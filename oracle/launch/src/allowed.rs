//! Which results the IR allows, besides the one that the interpreter shows.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::ElementType;

/// Bytes of a buffer that need not equal the interpreter's.
#[derive(Clone, Debug, PartialEq)]
pub struct Allowance {
    /// For a float or a set of choices, exactly one value of at most 8 bytes.
    pub bytes: Range<usize>,
    pub allowed: Allowed,
}

/// The interpreter's own bytes are always allowed too.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Allowed {
    /// Poison or undef. Shown as `??`.
    Anything,
    /// One legal result is shown, and the set of the others is not known.
    NotCompared(Openness),
    /// In each byte only the bits of this mask are defined.
    Bits(u8),
    /// A NaN of any sign and payload.
    AnyNan(ElementType),
    /// A float from `low` to `high`, ends included, where the two zeros are alike; also any NaN if `nan`.
    Interval { ty: ElementType, low: f64, high: f64, nan: bool },
    /// Any of these little-endian values.
    OneOf(Vec<u64>),
    /// In each byte these bits hang on a value that nothing defined, which `origin` names. Only the emulator gives this.
    Tainted {
        bits: u8,
        origin: Arc<str>,
        /// Whether they are a mere copy of something unset, as the padding of a struct is.
        may_be_padding: bool,
    },
}

/// Why the other legal results are not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Openness {
    Padding,
    Address,
    NanPayload,
    /// The bound of a float was lost on the way.
    Unbounded,
    /// It was stored after a branch or an address that such a float decided.
    FloatPath,
    /// There was no room for its interval.
    Forgotten,
    OutOfBounds,
    UnspecifiedInIr,
    UnspecifiedInPtx,
    Frozen,
    Control,
    Undef,
    Race,
    ThreadOrder,
    FragmentLayout,
}

impl Openness {
    /// In a few words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::FragmentLayout => "depends on the layout of a `wmma` fragment",
            Self::Padding => "padding",
            Self::Address => "depends on where a variable lies",
            Self::NanPayload => "depends on the bits of a computed NaN",
            Self::Unbounded => "depends on a float result that is only bounded",
            Self::FloatPath => "depends on a branch or an address that a bounded float leaves open",
            Self::Forgotten => "memory holds too many intervals to keep them all",
            Self::OutOfBounds => "depends on an `inbounds` pointer that has left its object",
            Self::UnspecifiedInIr => "the IR does not specify it",
            Self::UnspecifiedInPtx => "a result that PTX does not specify",
            Self::Frozen => "depends on frozen poison or undef",
            Self::Control => "depends on a branch or an address that the IR leaves open",
            Self::Undef => "depends on undef",
            Self::Race => "depends on a data race",
            Self::ThreadOrder => "the order of threads",
        }
    }
}

impl Allowed {
    /// Whether only the choices that the IR leaves in float operations keep this from being compared.
    pub fn is_lost_bound(&self) -> bool {
        matches!(self, Self::NotCompared(Openness::Unbounded | Openness::FloatPath | Openness::Forgotten))
    }

    /// Whether this stands for a number that the kernel must compute and store, though it is not known which.
    pub fn is_inexact_number(&self) -> bool {
        matches!(self, Self::Interval { .. } | Self::NotCompared(Openness::Unbounded))
    }

    /// Whether a whole byte or some of its bits are poison, undef or tainted.
    pub(crate) fn is_undefined(&self) -> bool {
        matches!(self, Self::Anything | Self::Tainted { .. })
    }

    /// The bits of each byte that may be anything, as far as is known.
    pub fn open_bits(&self) -> u8 {
        match self {
            Self::Anything | Self::NotCompared(_) | Self::AnyNan(_) | Self::OneOf(_) => u8::MAX,
            Self::Bits(defined) => !defined,
            Self::Tainted { bits, .. } => *bits,
            Self::Interval { .. } => 0,
        }
    }

    /// Whether `got` may stand where the interpreter has `shown`.
    pub fn admits(&self, shown: &[u8], got: &[u8]) -> bool {
        let bits = ElementType::U64.read(got);
        shown == got
            || match self {
                Self::Anything | Self::NotCompared(_) => true,
                Self::Bits(mask) => shown.iter().zip(got).all(|(shown, got)| (shown ^ got) & mask == 0),
                Self::Tainted { bits, .. } => shown.iter().zip(got).all(|(shown, got)| (shown ^ got) & !bits == 0),
                Self::AnyNan(ty) => ty.is_nan(bits),
                Self::Interval { ty, low, high, nan } => {
                    ty.to_float(bits).is_some_and(|got| (*low..=*high).contains(&got) || (*nan && got.is_nan()))
                }
                Self::OneOf(choices) => choices.contains(&bits),
            }
    }

    /// How many bits of each byte are held to a value or a bound.
    pub fn bits_held(&self) -> u32 {
        match self {
            Self::Anything | Self::NotCompared(_) => 0,
            Self::Bits(mask) => mask.count_ones(),
            Self::Tainted { bits, .. } => bits.count_zeros(),
            Self::Interval { low, high, .. } if *low == f64::NEG_INFINITY && *high == f64::INFINITY => 0,
            Self::AnyNan(_) | Self::Interval { .. } | Self::OneOf(_) => 8,
        }
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Anything => f.write_str("poison or undef"),
            Self::NotCompared(why) => f.write_str(why.describe()),
            Self::Bits(mask) => write!(f, "only bits {mask:#04x} are defined"),
            Self::Tainted { origin, .. } => write!(f, "depends on {origin}"),
            Self::AnyNan(_) => f.write_str("any NaN"),
            Self::Interval { low, high, nan, .. } => {
                write!(f, "from {low:?} to {high:?}{}", if *nan { ", or a NaN" } else { "" })
            }
            Self::OneOf(choices) => {
                let choices: Vec<String> = choices.iter().map(|bits| format!("{bits:#x}")).collect();
                write!(f, "one of {}", choices.join(", "))
            }
        }
    }
}
