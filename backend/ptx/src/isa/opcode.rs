//! A typed view of an opcode's text.

use std::fmt;

use super::table::Results;
use super::{DataType, Mnemonic, Modifier, Scope, Semantics, StateSpace};
use crate::Operand;

/// An instruction's mnemonic and modifiers, such as `ld.global.v2.u32`. Making one looks up only the mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode<'a> {
    text: &'a str,
    name: &'a str,
    mnemonic: Option<Mnemonic>,
}

/// What an instruction does with one of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// It writes the registers.
    Result,
    /// It reads the registers, and then writes them.
    Accumulator,
    /// It reads the value.
    Source,
    /// It reads the registers in the brackets, to find a place in memory.
    Address,
    /// The operand says where control goes: a label, a function, a list of either, or a prototype.
    Destination,
}

impl<'a> Opcode<'a> {
    /// Any text is taken. What the table lacks has no [`Opcode::mnemonic`], or is a [`Modifier::Word`].
    pub fn new(text: &'a str) -> Self {
        let end = text.bytes().position(|byte| byte == b'.').unwrap_or(text.len());
        let name = &text[..end];
        Self { text, name, mnemonic: Mnemonic::from_name(name) }
    }

    /// All of it, as it is spelt.
    pub fn text(self) -> &'a str {
        self.text
    }

    /// The first word.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// The first word, if the table has it.
    pub fn mnemonic(self) -> Option<Mnemonic> {
        self.mnemonic
    }

    /// The words after the first, without their dots.
    pub fn words(self) -> impl Iterator<Item = &'a str> + Clone {
        self.text[self.name.len()..].split(['.']).skip(1)
    }

    /// What [`Opcode::words`] are, in the same order.
    pub fn modifiers(self) -> impl Iterator<Item = Modifier<'a>> + Clone {
        self.words().map(move |word| Modifier::new(self.mnemonic, word))
    }

    /// Whether one of the [`Opcode::words`] is `word`.
    pub fn has(self, word: &str) -> bool {
        self.words().any(|other| other == word)
    }

    /// The types, in order. The result's comes first.
    pub fn types(self) -> impl Iterator<Item = DataType> {
        self.words().filter_map(DataType::from_name)
    }

    /// The state spaces, in order. That of a copy's destination comes first.
    pub fn spaces(self) -> impl Iterator<Item = StateSpace> {
        self.words().filter_map(StateSpace::from_name)
    }

    /// The semantics, where they are stated.
    pub fn semantics(self) -> Option<Semantics> {
        self.words().find_map(Semantics::from_name)
    }

    /// The scope, where it is stated.
    pub fn scope(self) -> Option<Scope> {
        self.modifiers().find_map(|modifier| match modifier {
            Modifier::Scope(scope) => Some(scope),
            _ => None,
        })
    }

    /// The text with `word` as its first modifier.
    pub fn with(self, word: &str) -> String {
        [self.name, ".", word, &self.text[self.name.len()..]].concat()
    }

    /// The text with no modifier `word`.
    pub fn without(self, word: &str) -> String {
        let kept = self.words().filter(|&other| other != word).flat_map(|other| [".", other]);
        std::iter::once(self.name).chain(kept).collect()
    }

    /// The role of each of `operands`, unless the mnemonic is unknown.
    pub fn roles(self, operands: &'a [Operand]) -> Option<impl Iterator<Item = Role> + 'a> {
        let results = self.mnemonic?.row().results;
        Some(operands.iter().enumerate().map(move |(position, &operand)| self.role(results, position, operand)))
    }

    fn role(self, results: Results, position: usize, operand: Operand) -> Role {
        let is_first = position == 0;
        match (results, operand) {
            (_, Operand::Address(..) | Operand::Brackets(_)) => Role::Address,
            (Results::First, _) if is_first => Role::Result,
            (Results::FirstTwo, _) if position < 2 => Role::Result,
            (Results::FirstWith(word), _) if is_first && self.has(word) => Role::Result,
            (Results::BeforeAddress, _) if self.has("ld") && position <= usize::from(self.has("red")) => Role::Result,
            (Results::Accumulator, Operand::Vector(_)) if is_first => Role::Accumulator,
            (Results::Branch(label), _) if position == label => Role::Destination,
            (Results::Call, Operand::Parens(_)) if is_first => Role::Result,
            (Results::Call, Operand::Ident(_)) => Role::Destination,
            _ => Role::Source,
        }
    }
}

impl fmt::Display for Opcode<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text)
    }
}
