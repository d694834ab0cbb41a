//! Whether a fault of llc or opt is a regression.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::fmt;

use crate::{Compiler, Verdict};

/// What the other installed releases say of a fault. Each holds the name of the one that says it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum History {
    /// The installed build of the same release is right.
    OfThisBuild(String),
    /// This is the newest of the older releases that are right.
    Regression(String),
    /// This is the oldest of the newer releases that are right.
    Mended(String),
    /// None is right, and this is the oldest that fails too.
    Old(String),
}

impl History {
    /// `None` where no other release of `compiler` is among `others`, or none takes the case.
    pub(crate) fn of<'a>(compiler: &Compiler, others: impl Iterator<Item = (&'a Compiler, Verdict)>) -> Option<Self> {
        let release = compiler.release()?;
        let mut others: Vec<_> = others.filter(|(other, _)| other.family() == compiler.family()).collect();
        others.sort_by_key(|(other, _)| other.release());
        let named = |wanted: fn(Verdict) -> bool, order| {
            let fitting = others
                .iter()
                .filter(move |(it, verdict)| wanted(*verdict) && it.release().cmp(&Some(release)) == order);
            fitting.map(|(other, _)| other.name().to_owned())
        };
        let right = |order| named(|verdict| verdict == Verdict::Agree, order);
        (right(Equal).next().map(Self::OfThisBuild))
            .or_else(|| right(Greater).next().map(Self::Mended))
            .or_else(|| right(Less).next_back().map(Self::Regression))
            .or_else(|| named(Verdict::is_compiler_fault, Less).next().map(Self::Old))
    }

    /// Whether an older release, or the same one as it is installed, is right.
    pub fn is_regression(&self) -> bool {
        matches!(self, Self::OfThisBuild(_) | Self::Regression(_))
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OfThisBuild(name) => write!(f, "a regression of this build, since {name} is right"),
            Self::Regression(name) => write!(f, "a regression, since {name} is right"),
            Self::Mended(name) => write!(f, "mended by {name}"),
            Self::Old(name) => write!(f, "no regression, since {name} fails too"),
        }
    }
}
