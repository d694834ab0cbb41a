//! The conditions under which a form of an instruction needs more than its mnemonic does.
//!
//! A rule's pattern is a list of terms with spaces between them, and all must hold.
//!
//! | Term | Holds where the opcode |
//! | --- | --- |
//! | `ftz` | has that modifier |
//! | `f32.bf16` | has those modifiers, one right after the other |
//! | `L1::*` | has a modifier that starts so |
//! | `generic` | names no state space |
//! | `f16\|f16x2` | meets either |
//! | `!sync\|async` | meets neither |

use super::Opcode;
use crate::{Needs, Operand, Target};

/// What the forms that fit a pattern need.
pub(super) struct Rule {
    pattern: &'static str,
    /// An opcode that has none of these initials cannot fit, which spares reading most patterns.
    initials: Initials,
    condition: Condition,
    pub needs: Needs,
}

/// A set of the pairs of letters that modifiers start with, each by a hash of six bits.
#[derive(Clone, Copy)]
pub(super) struct Initials(u64);

impl Initials {
    /// Stands for a term that asks for no modifier, or for none with two letters. Every opcode has it.
    const ANY: u64 = 1;

    const fn bit(first: u8, second: u8) -> u64 {
        1 << (first.wrapping_mul(11).wrapping_add(second) % 64)
    }

    /// Those of the words of `opcode`.
    pub(super) fn of(opcode: Opcode<'_>) -> Self {
        let bit = |&[before, first, second]: &[u8; 3]| Self::bit(first, second) * u64::from(before == b'.');
        Initials(opcode.text().as_bytes().array_windows().fold(Self::ANY, |set, bytes| set | bit(bytes)))
    }

    /// Those of the alternatives of the first term of `pattern`.
    const fn wanted_by(pattern: &str) -> Self {
        let mut rest = pattern.as_bytes();
        let mut set = 0;
        loop {
            set |= match rest {
                [b'g', b'e', b'n', ..] => Self::ANY,
                [first, second, ..] if first.is_ascii_alphanumeric() && second.is_ascii_alphanumeric() => {
                    Self::bit(*first, *second)
                }
                _ => Self::ANY,
            };
            loop {
                match rest {
                    [] | [b' ', ..] => return Initials(set),
                    [b'|', after @ ..] => break rest = after,
                    [_, after @ ..] => rest = after,
                }
            }
        }
    }
}

/// What must hold besides the pattern.
#[derive(Clone, Copy)]
pub(super) enum Condition {
    Always,
    /// There are at least so many operands.
    Operands(usize),
    /// The result is `_`.
    SinkResult,
    /// The result is a pair, `d|p`.
    PairResult,
    /// The operands pass this test.
    Test(fn(&[Operand]) -> bool),
    /// The target is older than this one, and got the feature later than it did.
    Before(u16),
}

/// The forms that fit `pattern` came with `sm` and PTX `version`, where 70 is 7.0.
pub(super) const fn since(pattern: &'static str, sm: u16, version: u8) -> Rule {
    Rule {
        pattern,
        initials: Initials::wanted_by(pattern),
        condition: Condition::Always,
        needs: Needs::new(sm, version),
    }
}

/// Only some `a` and `f` targets have the forms that fit `pattern`. Of two such rules, the narrower stands later.
pub(super) const fn only(pattern: &'static str, targets: &'static [Target], version: u8) -> Rule {
    Rule {
        pattern,
        initials: Initials::wanted_by(pattern),
        condition: Condition::Always,
        needs: Needs::only(targets, version),
    }
}

impl Rule {
    pub(super) const fn when(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    pub(super) fn may_apply(&self, initials: Initials) -> bool {
        self.initials.0 & initials.0 != 0
    }

    pub(super) fn applies(&self, opcode: Opcode<'_>, operands: &[Operand], target: Target) -> bool {
        let holds = match self.condition {
            Condition::Always => true,
            Condition::Operands(least) => operands.len() >= least,
            Condition::SinkResult => operands.first() == Some(&Operand::Sink),
            Condition::PairResult => matches!(operands.first(), Some(Operand::Pair(_))),
            Condition::Test(test) => test(operands),
            Condition::Before(sm) => target.sm < sm,
        };
        holds && fits(opcode, self.pattern)
    }
}

pub(super) fn fits(opcode: Opcode<'_>, pattern: &str) -> bool {
    let meets_one = |term: &[u8]| term.split(|&byte| byte == b'|').any(|alternative| meets(opcode, alternative));
    pattern.as_bytes().split(|&byte| byte == b' ').all(|term| match term {
        [] => true,
        [b'!', term @ ..] => !meets_one(term),
        _ => meets_one(term),
    })
}

fn meets(opcode: Opcode<'_>, alternative: &[u8]) -> bool {
    if alternative == b"generic" {
        return opcode.spaces().next().is_none();
    }
    let start = alternative.strip_suffix(b"*");
    let wanted = start.unwrap_or(alternative);
    let text = opcode.text().as_bytes();
    let mut after_dots = (0..text.len()).filter(|&at| text[at] == b'.').map(|dot| &text[dot + 1..]);
    after_dots.any(|rest| match rest.strip_prefix(wanted) {
        Some([] | [b'.', ..]) => true,
        Some(_) => start.is_some(),
        None => false,
    })
}
