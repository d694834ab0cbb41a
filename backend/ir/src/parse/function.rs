//! The body of a function: its blocks, and the names of its values.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::globals::ParameterName;
use super::lexer::Kind;
use super::{Name, Parsed, Parser, error};
use crate::spelling::NUMBERED_BLOCK;
use crate::{Block, BlockData, Body, Global, Inst, Parameter, Place, Symbol, Type, Value};

#[derive(Clone, Copy)]
enum Local {
    Value(Value, Type),
    Block(Block),
}

/// A use of a value before its definition.
struct Forward {
    name: Name,
    ty: Type,
    place: Place,
    user: Inst,
}

/// Until the function ends, forward use `n` is the parameter `FORWARD + n`.
const FORWARD: u32 = 1 << 31;

/// To move more instructions than this would only raise the peak of memory.
const MOST_MOVED: usize = 4096;

/// What is known of the function that is being read.
#[derive(Default)]
pub(super) struct Locals {
    pub(super) function: Option<Global>,
    pub(super) body: Body,
    /// An entry counts only for the function that it names, so the table never needs clearing.
    named: SecondaryMap<Symbol, Option<(Global, Local)>>,
    /// In rising order, which may have gaps.
    numbered: Vec<(i64, Local)>,
    forward: Vec<Forward>,
    forward_blocks: FxHashMap<Name, (Block, Place)>,
}

impl Locals {
    fn get(&self, name: Name) -> Option<Local> {
        match name {
            Name::Text(symbol) => {
                self.named[symbol].filter(|entry| Some(entry.0) == self.function).map(|entry| entry.1)
            }
            Name::Number(number) => match self.numbered.get(number as usize) {
                Some(&(found, local)) if found == number => Some(local),
                _ if number >= self.next_number() => None,
                _ => Some(self.numbered[self.numbered.binary_search_by_key(&number, |entry| entry.0).ok()?].1),
            },
        }
    }

    /// The instructions of a small body move to a table with room for what passes add, and leave theirs to the next.
    fn take_body(&mut self) -> Body {
        let mut body = std::mem::take(&mut self.body);
        let count = body.insts.len();
        if count <= MOST_MOVED {
            let mut read: Vec<_> = std::mem::take(&mut body.insts).into();
            let mut kept = Vec::with_capacity(count + count / 2);
            kept.append(&mut read);
            (body.insts, self.body.insts) = (kept.into(), read.into());
        }
        body
    }

    fn next_number(&self) -> i64 {
        self.numbered.last().map_or(0, |entry| entry.0 + 1)
    }

    fn or_next_number(&self, name: Option<Name>) -> Name {
        name.filter(|&name| name != Name::Text(Symbol::EMPTY)).unwrap_or_else(|| Name::Number(self.next_number()))
    }
}

impl Parser<'_> {
    /// `{ … }`
    pub(super) fn body(&mut self, function: Global, params: &[ParameterName]) -> Parsed<()> {
        self.expect(b'{')?;
        self.locals.function = Some(function);
        self.locals.numbered.clear();
        for (index, &(ty, name, place)) in (0..).zip(params) {
            let name = self.locals.or_next_number(name);
            self.define_local(name, Local::Value(Value::Param(index), ty), place)?;
            self.locals.body.params.push(Parameter { ty, name: name.symbol() });
        }
        loop {
            self.block()?;
            while self.word() == "uselistorder" {
                self.skip_through(b'}')?;
            }
            if self.eat(b'}') {
                break;
            }
        }
        self.resolve_forward_uses()?;
        self.module.bodies[function] = Some(self.locals.take_body());
        Ok(())
    }

    fn define_local(&mut self, name: Name, local: Local, place: Place) -> Parsed<()> {
        match name {
            Name::Number(number) if number >= self.locals.next_number() => self.locals.numbered.push((number, local)),
            Name::Number(_) => {
                return error(place, format!("numbers must rise: expected `%{}` or more", self.locals.next_number()));
            }
            Name::Text(_) if self.locals.get(name).is_some() => {
                return error(place, format!("{} is defined twice", self.show_name('%', name)));
            }
            Name::Text(symbol) => self.locals.named[symbol] = self.locals.function.map(|function| (function, local)),
        }
        Ok(())
    }

    fn block(&mut self) -> Parsed<()> {
        let place = self.place();
        self.saw_explicit_number |= self.kind() == Kind::LabelNumber;
        let label = matches!(self.kind(), Kind::Label | Kind::LabelNumber).then(|| self.take_name());
        let name = self.locals.or_next_number(label);
        let block = match self.locals.forward_blocks.remove(&name) {
            Some((block, _)) => block,
            None => self.locals.body.blocks.push(BlockData::default()),
        };
        self.define_local(name, Local::Block(block), place)?;
        let first = self.locals.body.insts.len();
        while !self.statement()? {}
        let name = match name {
            Name::Number(number) if self.mode.keep_block_numbers => {
                self.module.cx.symbol(&format!("{NUMBERED_BLOCK}{number}"))
            }
            _ => name.symbol(),
        };
        let body = &mut self.locals.body;
        body.blocks[block] = BlockData { name, insts: (first..body.insts.len()).map(Inst::new).collect() };
        body.order.push(block);
        Ok(())
    }

    /// Reads one instruction with its name, and says whether it ends the block.
    fn statement(&mut self) -> Parsed<bool> {
        let place = self.place();
        let name = matches!(self.kind(), Kind::Local | Kind::LocalNumber).then(|| self.take_name());
        if name.is_some() {
            self.expect(b'=')?;
        }
        let mut data = self.instruction()?;
        if self.at(b',') {
            self.attachments(&mut data)?;
        }
        data.place = place;
        if data.ty != Type::VOID {
            let name = self.locals.or_next_number(name);
            data.name = name.symbol();
            self.define_local(name, Local::Value(self.locals.body.insts.next_key().into(), data.ty), place)?;
        } else if name.is_some() {
            return error(place, "an instruction that gives no value cannot have a name");
        }
        let ends = data.op.is_terminator();
        self.locals.body.insts.push(data);
        Ok(ends)
    }

    pub(super) fn local_name(&mut self, what: &str) -> Parsed<Name> {
        if matches!(self.kind(), Kind::Local | Kind::LocalNumber) { Ok(self.take_name()) } else { self.expected(what) }
    }

    pub(super) fn typed_value(&mut self) -> Parsed<(Type, Value)> {
        let ty = self.ty()?;
        Ok((ty, self.value(ty)?))
    }

    /// A local value or constant of type `ty`.
    pub(super) fn value(&mut self, ty: Type) -> Parsed<Value> {
        if !matches!(self.kind(), Kind::Local | Kind::LocalNumber) {
            return Ok(self.constant(ty)?.into());
        }
        let place = self.place();
        let name = self.take_name();
        self.use_local(name, ty, place)
    }

    pub(super) fn use_local(&mut self, name: Name, ty: Type, place: Place) -> Parsed<Value> {
        match self.locals.get(name) {
            Some(Local::Value(value, found)) if found == ty => Ok(value),
            Some(Local::Value(_, found)) => self.mismatch(&self.show_name('%', name), found, ty, place),
            Some(Local::Block(_)) => error(place, format!("{} is a block, not a value", self.show_name('%', name))),
            None => {
                self.locals.forward.push(Forward { name, ty, place, user: self.locals.body.insts.next_key() });
                Ok(Value::Param(FORWARD + self.locals.forward.len() as u32 - 1))
            }
        }
    }

    /// `label %name`
    pub(super) fn label(&mut self) -> Parsed<Block> {
        self.expect_word("label")?;
        self.block_reference()
    }

    pub(super) fn block_reference(&mut self) -> Parsed<Block> {
        let place = self.place();
        let name = self.local_name("a block")?;
        match self.locals.get(name) {
            Some(Local::Block(block)) => Ok(block),
            Some(Local::Value(..)) => error(place, format!("{} is a value, not a block", self.show_name('%', name))),
            None => {
                let Locals { forward_blocks, body, .. } = &mut self.locals;
                Ok(forward_blocks.entry(name).or_insert_with(|| (body.blocks.push(BlockData::default()), place)).0)
            }
        }
    }

    fn resolve_forward_uses(&mut self) -> Parsed<()> {
        let missing = self.locals.forward_blocks.drain().min_by_key(|&(_, (_, place))| place);
        self.locals.forward_blocks.shrink_to(64);
        if let Some((name, (_, place))) = missing {
            return error(place, format!("there is no block {}", self.show_name('%', name)));
        }
        let forward = std::mem::take(&mut self.locals.forward);
        let mut values = Vec::with_capacity(forward.len());
        for &Forward { name, ty, place, .. } in &forward {
            if self.locals.get(name).is_none() {
                return error(place, format!("{} is not defined", self.show_name('%', name)));
            }
            values.push(self.use_local(name, ty, place)?);
        }
        for uses in forward.chunk_by(|one, other| one.user == other.user) {
            for operand in &mut self.locals.body[uses[0].user].operands {
                if let Value::Param(index @ FORWARD..) = *operand {
                    *operand = values[(index - FORWARD) as usize];
                }
            }
        }
        Ok(())
    }
}
