//! `setp` and `set`.

use warpsmith_ptx::isa::Comparison;

use super::{Ty, in_halves};

/// A comparison, as the set of outcomes for which it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Relations(u8);

impl Relations {
    const LESS: u8 = 1;
    const EQUAL: u8 = 2;
    const GREATER: u8 = 4;
    const UNORDERED: u8 = 8;
    pub(crate) const SAME: Self = Self(Self::EQUAL);
    pub(crate) const OTHER: Self = Self(Self::LESS | Self::GREATER);
    pub(crate) const AT_LEAST: Self = Self(Self::GREATER | Self::EQUAL);

    pub(crate) fn of(comparison: Comparison) -> Self {
        use Comparison::*;
        let ordered = match comparison {
            Eq | Equ => Self::EQUAL,
            Ne | Neu => Self::LESS | Self::GREATER,
            Lt | Ltu | Lo => Self::LESS,
            Le | Leu | Ls => Self::LESS | Self::EQUAL,
            Gt | Gtu | Hi => Self::GREATER,
            Ge | Geu | Hs => Self::GREATER | Self::EQUAL,
            Num => Self::LESS | Self::EQUAL | Self::GREATER,
            Nan => 0,
        };
        let holds_for_nan = matches!(comparison, Equ | Neu | Ltu | Leu | Gtu | Geu | Nan);
        Self(if holds_for_nan { ordered | Self::UNORDERED } else { ordered })
    }

    /// Has no branch, so that a loop over lanes is vectorised.
    #[inline(always)]
    pub(crate) fn test<T: PartialOrd>(self, a: T, b: T) -> bool {
        let has = |outcome: u8| self.0 & outcome != 0;
        let (less, equal, greater) = (a < b, a == b, a > b);
        let ordered = less & has(Self::LESS) | equal & has(Self::EQUAL) | greater & has(Self::GREATER);
        ordered | !(less | equal | greater) & has(Self::UNORDERED)
    }
}

/// How the outcome is joined to a predicate, the third source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Combine {
    Alone,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Compare {
    pub(crate) relations: Relations,
    pub(crate) ty: Ty,
    pub(crate) flush: bool,
    pub(crate) combine: Combine,
    /// The type of the result: a predicate for `setp`.
    pub(crate) result: Ty,
}

impl Compare {
    pub(super) fn eval(self, sources: [u64; 4]) -> (u64, bool) {
        let other = sources[2] & 1 == 1;
        let join = |holds: bool| match self.combine {
            Combine::Alone => holds,
            Combine::And => holds & other,
            Combine::Or => holds | other,
            Combine::Xor => holds ^ other,
        };
        let truth = match self.result {
            Ty::Int(int) | Ty::IntPair(int) => int.cut(u64::MAX),
            Ty::Float(format) | Ty::FloatPair(format) => format.one(),
        };
        let encode = |holds: bool| if join(holds) { truth } else { 0 };
        let low = self.holds(sources);
        match self.ty {
            Ty::FloatPair(format) if self.result == Ty::PRED => {
                (encode(low), join(self.holds(sources.map(|source| source >> format.bits()))))
            }
            Ty::FloatPair(format) => (in_halves(format.bits(), sources, |half| encode(self.holds(half))), false),
            _ => (encode(low), join(!low)),
        }
    }

    fn holds(self, [a, b, ..]: [u64; 4]) -> bool {
        match self.ty {
            Ty::Int(int) | Ty::IntPair(int) => self.relations.test(int.value(a), int.value(b)),
            Ty::Float(format) | Ty::FloatPair(format) => {
                self.relations.test(format.read(a, self.flush), format.read(b, self.flush))
            }
        }
    }
}
