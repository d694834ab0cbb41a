//! The functions that a module calls and does not define. Each has a row in a table, found by the longest run of
//! dotted words that its name starts with; the rest of the name is the row's to read.

mod arithmetic;
mod asynchronous;
mod bulk;
mod conversions;
mod environment;
mod general;
mod matrix;
mod mma;
mod nvvm_arithmetic;
mod nvvm_memory;
mod sparse;
mod tcgen05;
mod texture;
mod vectors;
mod warp;
mod wmma;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::{Flags, SignatureData, Type, Value};

use super::emit::Emitter;
use super::shape::Leaf;
use super::values::Operand;
use super::{Lowered, Unsupported};
use crate::code::{Item, Items, Kind, Op};

#[derive(Clone, Copy)]
pub(super) struct Invocation<'a> {
    /// In full at first; a row gets the part that it matched.
    pub name: &'a str,
    /// What follows that part, without the dot.
    pub suffix: &'a str,
    pub args: &'a [Operand],
    /// The same, as the IR passes them.
    pub values: &'a [Value],
    pub ty: Type,
    pub leaves: &'a [Leaf],
    pub flags: Flags,
    pub signature: &'a SignatureData,
    /// For an atomic, whether its result is used.
    pub used: bool,
}

/// An error with no text means that the call is not of a form that the row knows.
type Handler = fn(&mut Emitter<'_>, Invocation<'_>) -> Lowered<Items>;

/// A prefix, and the names under it, separated by spaces, that share a handler.
type Row = (&'static str, &'static str, Handler);

const NVVM: &str = "llvm.nvvm.";

const TABLES: &[&[Row]] = &[
    arithmetic::ROWS,
    general::ROWS,
    vectors::ROWS,
    environment::ROWS,
    nvvm_arithmetic::ROWS,
    conversions::ROWS,
    nvvm_memory::ROWS,
    texture::ROWS,
    warp::ROWS,
    matrix::ROWS,
    sparse::ROWS,
    mma::ROWS,
    wmma::ROWS,
    asynchronous::ROWS,
    bulk::ROWS,
    tcgen05::ROWS,
];

fn rows() -> impl Iterator<Item = (String, Handler)> {
    let rows = TABLES.iter().copied().flatten();
    rows.flat_map(|&(prefix, names, handler)| {
        names.split_whitespace().map(move |name| (format!("{prefix}{name}"), handler))
    })
}

/// The handler, and the length of the part of `name` that it matches.
fn find(name: &str) -> Option<(Handler, usize)> {
    static HANDLERS: LazyLock<FxHashMap<String, Handler>> = LazyLock::new(|| rows().collect());
    let mut ends = std::iter::once(name.len()).chain(name.rmatch_indices('.').map(|(at, _)| at));
    ends.find_map(|end| Some((*HANDLERS.get(&name[..end])?, end)))
}

pub(super) fn lower(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let name = call.name;
    let Some((handler, end)) = find(name) else {
        let kind = if name.starts_with("llvm.") { "the intrinsic" } else { "the undefined function" };
        return Err(Unsupported(format!("{kind} `{name}`")));
    };
    let lowered = handler(emit, Invocation { name: &name[..end], suffix: name.get(end + 1..).unwrap_or(""), ..call });
    let fitted = lowered.and_then(|items| {
        let fits = items.iter().map(|item| item.width).eq(call.leaves.iter().map(|leaf| leaf.width));
        let typed = items.iter().zip(call.leaves).map(|(&item, leaf)| Item { kind: leaf.kind, ..item });
        if fits { Ok(typed.collect()) } else { malformed() }
    });
    fitted
        .map_err(|Unsupported(what)| Unsupported(if what.is_empty() { format!("this form of `{name}`") } else { what }))
}

fn malformed<T>() -> Lowered<T> {
    Err(Unsupported(String::new()))
}

fn need<T>(found: Option<T>) -> Lowered<T> {
    found.map_or_else(malformed, Ok)
}

fn require(holds: bool) -> Lowered<()> {
    if holds { Ok(()) } else { malformed() }
}

fn one(item: Item) -> Lowered<Items> {
    Ok(Items::from_buf([item]))
}

/// Emits `op`, for a call with no result.
fn effect(emit: &mut Emitter<'_>, op: Op) -> Lowered<Items> {
    emit.push(op);
    Ok(Items::new())
}

fn nothing(_: &mut Emitter<'_>, _: Invocation<'_>) -> Lowered<Items> {
    Ok(Items::new())
}

fn first_argument(_: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    Ok(call.arg(0)?.items.clone())
}

impl<'a> Invocation<'a> {
    /// The last word of the part that the row matched.
    fn word(&self) -> &'a str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    /// Those of the suffix.
    fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.suffix.split('.')
    }

    fn has(&self, word: &str) -> bool {
        self.words().any(|other| other == word)
    }

    fn arg(&self, position: usize) -> Lowered<&'a Operand> {
        need(self.args.get(position).filter(|arg| !arg.items.is_empty()))
    }

    /// An argument that fits one register.
    fn scalar(&self, position: usize) -> Lowered<Item> {
        match self.arg(position)?.items[..] {
            [item] if !item.is_wide() => Ok(item),
            _ => malformed(),
        }
    }

    /// An argument of `width` bits.
    fn sized(&self, position: usize, width: u32) -> Lowered<Item> {
        need(self.scalar(position).ok().filter(|item| item.width == width))
    }

    fn pointer(&self, position: usize) -> Lowered<Item> {
        need(self.scalar(position).ok().filter(|item| matches!(item.kind, Kind::Pointer(_))))
    }

    /// The first `count` arguments, if they are of one kind and width.
    fn alike(&self, count: usize) -> Lowered<&'a [Operand]> {
        let first = self.arg(0)?.items[0];
        let alike = |arg: &Operand| arg.items.iter().all(|item| (item.kind, item.width) == (first.kind, first.width));
        need(self.args.get(..count).filter(|args| args.iter().all(alike)))
    }

    /// The call with only its first `count` arguments. Later releases of LLVM add options, whose 0 is the old meaning.
    fn without_options(self, emit: &Emitter<'_>, count: usize) -> Lowered<Self> {
        let (args, options) = self.args.split_at(count.min(self.args.len()));
        require(options.iter().flat_map(|option| &option.items).all(|&item| emit.known(item) == Some(0)))?;
        Ok(Self { args, ..self })
    }

    /// The one of `choices` that the constant at `position` numbers. A release that lacks the argument means the first.
    fn option<T: Copy>(&self, emit: &Emitter<'_>, position: usize, choices: &[T]) -> Lowered<T> {
        let number = if position < self.args.len() { need(emit.known(self.scalar(position)?))? } else { 0 };
        need(choices.get(number as usize).copied())
    }

    /// The leaves of each of the two members of the result.
    fn halves(&self) -> (&'a [Leaf], &'a [Leaf]) {
        self.leaves.split_at(self.leaves.len() / 2)
    }

    fn scalars(&self) -> Lowered<SmallVec<[Item; 4]>> {
        (0..self.args.len()).map(|position| self.scalar(position)).collect()
    }
}

/// The value in the row of `table` that has `key`.
fn look_up<T: Copy>(table: &[(&str, T)], key: &str) -> Lowered<T> {
    need(table.iter().find(|(name, _)| *name == key).map(|&(_, value)| value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_has_two_rows() {
        let mut names: Vec<String> = rows().map(|(name, _)| name).collect();
        names.sort();
        assert!(names.is_sorted_by(|a, b| a < b));
    }
}
