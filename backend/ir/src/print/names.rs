//! The names and numbers that a function's values and blocks have in the text.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::types::{write_name, write_number};
use crate::spelling::NUMBERED_BLOCK;
use crate::{Block, Body, Context, Inst, Symbol, Type};

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum LocalName {
    /// Of what does not stand in the function.
    #[default]
    Missing,
    Number(u32),
    Text(Symbol),
    /// Of the second and later holders of a name.
    Suffixed(Symbol, u32),
}

impl LocalName {
    pub(super) fn write(self, cx: &Context, out: &mut String) {
        match self {
            LocalName::Missing => out.push_str("<gone>"),
            LocalName::Number(number) => write_number(out, number),
            LocalName::Text(name) => write_name(out, &cx.bytes(name)),
            LocalName::Suffixed(name, suffix) => {
                write_name(out, &[&cx.bytes(name), format!(".{suffix}").as_bytes()].concat())
            }
        }
    }
}

pub(super) struct LocalNames {
    pub(super) params: Vec<LocalName>,
    pub(super) blocks: SecondaryMap<Block, LocalName>,
    pub(super) insts: SecondaryMap<Inst, LocalName>,
}

impl LocalNames {
    pub(super) fn new(cx: &Context, body: &Body) -> Self {
        let wanted = body.params.iter().map(|param| param.name);
        let wanted = wanted.chain(body.order.iter().map(|&block| body[block].name));
        let wanted = wanted.chain(body.all_insts().map(|inst| body[inst].name));
        let mut taken: FxHashMap<Symbol, bool> =
            wanted.filter(|&name| name != Symbol::EMPTY).map(|name| (name, false)).collect();
        let (mut next_number, mut suffix) = (0, 0);
        let mut assign = |name: Symbol| {
            if name == Symbol::EMPTY || cx.text(name).starts_with(NUMBERED_BLOCK) {
                next_number += 1;
                return LocalName::Number(next_number - 1);
            }
            if taken.insert(name, true) == Some(false) {
                return LocalName::Text(name);
            }
            loop {
                suffix += 1;
                if cx
                    .find_symbol(&format!("{}.{suffix}", cx.text(name)))
                    .is_none_or(|other| !taken.contains_key(&other))
                {
                    return LocalName::Suffixed(name, suffix);
                }
            }
        };
        let params = body.params.iter().map(|param| assign(param.name)).collect();
        let mut names =
            LocalNames { params, blocks: SecondaryMap::new(), insts: SecondaryMap::with_capacity(body.insts.len()) };
        for &block in &body.order {
            names.blocks[block] = assign(body[block].name);
            for &inst in body[block].insts.iter().filter(|&&inst| body[inst].ty != Type::VOID) {
                names.insts[inst] = assign(body[inst].name);
            }
        }
        names
    }
}
