//! What each name of a function stands for, as braces open and close.

use rustc_hash::FxHashMap;
use warpsmith_ptx::{Operands, Reg, RegClass};

use crate::code::{self, Packet, Target};
use crate::program::SymbolId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Name(&'a str),
    Reg(Reg),
    /// `name<N>`
    Family(&'a str),
    Class(RegClass),
}

impl<'a> Key<'a> {
    pub(super) fn name(name: &'a str) -> Self {
        Reg::from_name(name).map_or(Self::Name(name), Self::Reg)
    }

    pub(super) fn family(prefix: &'a str) -> Self {
        RegClass::from_prefix(prefix).map_or(Self::Family(prefix), Self::Class)
    }

    /// The family that could have declared this name, and the name's number in it.
    fn as_member(self) -> Option<(Self, u32)> {
        match self {
            Self::Reg(reg) => Some((Self::Class(reg.class), reg.index)),
            Self::Name(name) => {
                let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
                Some((Self::family(prefix), name[prefix.len()..].parse().ok()?))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Binding {
    /// `count` registers, each of `lanes` elements. They get their rows when first used.
    Registers {
        family: u32,
        count: u32,
        bits: u8,
        lanes: u8,
    },
    /// A parameter that is only ever accessed by name, and so lives in rows.
    Param(Packet),
    /// `element` is the size of one, for `name[index]`.
    Local {
        address: code::Reg,
        element: u32,
    },
    /// A kernel's parameter.
    Argument {
        position: u32,
        element: u32,
    },
    /// A kernel's parameter of an opaque type, by its position.
    Handle(u32),
    Symbol(SymbolId),
    Label(Target),
    BranchTargets(Operands),
    NotModelled,
}

struct Declaration<'a> {
    key: Key<'a>,
    binding: Binding,
    /// The declaration of the same key that this one hides.
    hides: Option<usize>,
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    /// Outermost first.
    declarations: Vec<Declaration<'a>>,
    visible: FxHashMap<Key<'a>, usize>,
    starts: Vec<usize>,
}

impl<'a> Scopes<'a> {
    pub(super) fn open(&mut self) {
        self.starts.push(self.declarations.len());
    }

    pub(super) fn close(&mut self) {
        let start = self.starts.pop().unwrap_or(self.declarations.len());
        for Declaration { key, hides, .. } in self.declarations.drain(start..).rev() {
            match hides {
                Some(hidden) => self.visible.insert(key, hidden),
                None => self.visible.remove(&key),
            };
        }
    }

    pub(super) fn declare(&mut self, key: Key<'a>, binding: Binding) {
        let hides = self.visible.insert(key, self.declarations.len());
        self.declarations.push(Declaration { key, binding, hides });
    }

    /// The innermost declaration that covers `key`, and the number of `key` in its family, if it has one.
    pub(super) fn find(&self, key: Key<'a>) -> Option<(Binding, u32)> {
        let alone = self.visible.get(&key).map(|&position| (position, 0));
        let member = key.as_member().and_then(|(family, index)| Some((self.find_family(family, index)?, index)));
        alone.max(member).map(|(position, index)| (self.declarations[position].binding, index))
    }

    /// The position of the innermost declaration of `family` that has a register numbered `index`.
    fn find_family(&self, family: Key<'a>, index: u32) -> Option<usize> {
        let mut position = *self.visible.get(&family)?;
        while !matches!(self.declarations[position].binding, Binding::Registers { count, .. } if index < count) {
            position = self.declarations[position].hides?;
        }
        Some(position)
    }
}
