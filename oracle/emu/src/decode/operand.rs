//! From operands to rows. A register may be wider than the type that it is used with, but never narrower.

use smallvec::SmallVec;
use warpsmith_machine::Space;
use warpsmith_ptx::{self as ptx, Ident, Linkage, Operand};

use super::scope::{Binding, Key};
use super::{Decoded, Decoder, Refusal, Surroundings};
use crate::alu::{Alu, BitOp, Int, IntOp, Ty};
use crate::code::{Address, Packet, Preload, Reg};
use crate::program::{Symbol, SymbolId};
use crate::variable::{double_literal, element_size, is_opaque, memory_space};

pub(super) type Regs = SmallVec<[Reg; 4]>;

/// [`Decoder::source`] or [`Decoder::dest`].
pub(super) type Resolve<'a> = fn(&mut Decoder<'a>, Operand, Ty) -> Decoded<Reg>;

/// What a name in an operand stands for.
#[derive(Clone, Copy)]
pub(super) enum Named {
    /// The first element, and how many there are.
    Register(Reg, u8),
    /// A special register, or the handle of an opaque variable.
    Value(Reg),
    Param(Packet),
    /// A variable with the size of its elements, or with no space a function.
    Memory {
        address: Reg,
        space: Option<Space>,
        element: u32,
    },
}

impl<'a> Decoder<'a> {
    pub(super) fn key(&self, ident: Ident) -> Key<'a> {
        match ident {
            Ident::Reg(reg) => Key::Reg(reg),
            Ident::Name(name) => Key::Name(self.body.str(name)),
        }
    }

    pub(super) fn named(&mut self, ident: Ident) -> Decoded<Named> {
        let key = self.key(ident);
        if let Some(named) = self.lookup(key)? {
            return Ok(named);
        }
        if let Key::Name(name) = key {
            if let Some(reg) = self.special(name) {
                return Ok(Named::Value(reg));
            }
            if let Some((vector, selector)) = name.split_once('.')
                && let Some(Named::Register(first, lanes)) = self.lookup(Key::name(vector))?
                && let Some(index) =
                    ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&known| known == selector)
                && index % 4 < lanes.into()
            {
                return Ok(Named::Register(element_of(first, index % 4), 1));
            }
        }
        let mut name = String::new();
        self.body.print_operand(ident.into(), &mut name);
        Err(Refusal::Because(format!("with `{name}`")))
    }

    /// A scalar register by its bare name, where the operand also holds a selector.
    pub(super) fn named_register(&mut self, name: &'a str) -> Decoded<Reg> {
        match self.lookup(Key::name(name))? {
            Some(Named::Register(reg, 1)) => Ok(self.writable(reg)),
            _ => Err(Refusal::Form),
        }
    }

    fn lookup(&mut self, key: Key<'a>) -> Decoded<Option<Named>> {
        let memory = |address, space, element| Named::Memory { address, space: Some(space), element };
        Ok(match (self.scopes.find(key), key, self.surroundings) {
            (Some((Binding::Registers { family, bits, lanes, .. }, index)), ..) => {
                Some(Named::Register(self.member(family, index, bits, lanes, key), lanes))
            }
            (Some((Binding::Param(packet), _)), ..) => Some(Named::Param(packet)),
            (Some((Binding::Local { address, element }, _)), ..) => Some(memory(address, Space::Local, element)),
            (Some((Binding::Argument { position, element }, _)), ..) => {
                Some(memory(self.preload(Preload::Argument(position)), Space::Param, element))
            }
            (Some((Binding::Handle(position), _)), ..) => Some(Named::Value(self.preload(Preload::Argument(position)))),
            (Some((Binding::Symbol(symbol), _)), ..) => self.symbol(symbol)?,
            (None, Key::Name(name), Surroundings::Function(program, _)) if let Some(symbol) = program.find(name) => {
                self.symbol(symbol)?
            }
            (None, Key::Name(name), Surroundings::Inline(symbols)) => {
                symbols(name).map(|(space, address)| memory(self.constant(address, 64), space, 0))
            }
            _ => None,
        })
    }

    fn symbol(&mut self, symbol: SymbolId) -> Decoded<Option<Named>> {
        let Surroundings::Function(program, _) = self.surroundings else { return Ok(None) };
        let (space, element) = match program.symbol(symbol) {
            Symbol::Function(_) => (None, 0),
            Symbol::Variable(variable) if is_opaque(variable) => {
                return Ok(Some(Named::Value(self.preload(Preload::Symbol(symbol)))));
            }
            Symbol::Variable(variable) => match (memory_space(variable.space), variable.linkage) {
                (None, _) => return Ok(None),
                (Some(space), Some(Linkage::Extern)) if space != Space::Shared => {
                    return Err(Refusal::Because(format!(
                        "with `{}`, which the module does not define",
                        variable.name
                    )));
                }
                (space, ..) => (space, element_size(variable)),
            },
        };
        Ok(Some(Named::Memory { address: self.preload(Preload::Symbol(symbol)), space, element }))
    }

    pub(super) fn source(&mut self, operand: Operand, ty: Ty) -> Decoded<Reg> {
        let bits = ty.bits();
        let literal = match operand {
            Operand::Int(value) if ty == Ty::PRED => (value != 0).into(),
            Operand::Int(value) => value as u64,
            Operand::F32(single) => single.into(),
            Operand::F64(double) => double_literal(double, bits),
            _ => return fitting(self.value(operand)?, bits),
        };
        if bits > 64 { Err(Refusal::Form) } else { Ok(self.constant(literal, bits as u8)) }
    }

    /// A source that is not a literal, at its own width.
    pub(super) fn value(&mut self, operand: Operand) -> Decoded<Reg> {
        match operand {
            Operand::Ident(ident) => match self.named(ident)? {
                Named::Register(reg, 1) | Named::Value(reg) | Named::Memory { address: reg, .. } => Ok(reg),
                _ => Err(Refusal::Form),
            },
            Operand::Not(ident) => {
                let (source, result) = (self.source(ident.into(), Ty::PRED)?, self.temporary(1));
                self.alu(Alu::Bits(BitOp::Not, Int::unsigned(1)), result, &[source]);
                Ok(result)
            }
            Operand::Offset(..) | Operand::Element(..) => {
                let (base, _, offset) = self.base_and_offset(operand)?;
                let (offset, sum) = (self.constant(offset as u64, 64), self.temporary(base.bits().clamp(32, 64)));
                self.alu(Alu::Int(IntOp::Add, Int::unsigned(sum.bits())), sum, &[base, offset]);
                Ok(sum)
            }
            Operand::Vector(list) if let &[Operand::Ident(only)] = self.body.operands(list) => self.value(only.into()),
            _ => Err(Refusal::Form),
        }
    }

    pub(super) fn dest(&mut self, operand: Operand, ty: Ty) -> Decoded<Reg> {
        match operand {
            Operand::Sink => Ok(self.temporary(ty.bits() as u8)),
            Operand::Ident(ident) if let Named::Register(reg, 1) = self.named(ident)? => {
                fitting(self.writable(reg), ty.bits())
            }
            Operand::Vector(list) if let &[only @ Operand::Ident(_)] = self.body.operands(list) => self.dest(only, ty),
            _ => Err(Refusal::Form),
        }
    }

    /// Forgets the product that `reg` held.
    fn writable(&mut self, reg: Reg) -> Reg {
        if self.fuse {
            self.products.remove(&reg);
        }
        reg
    }

    /// `d` or `d|p`.
    pub(super) fn dest_and_flag(&mut self, operand: Operand, ty: Ty) -> Decoded<(Reg, Option<Reg>)> {
        match operand {
            Operand::Pair(list) if let &[result, flag] = self.body.operands(list) => {
                Ok((self.dest(result, ty)?, Some(self.dest(flag, Ty::PRED)?)))
            }
            _ => Ok((self.dest(operand, ty)?, None)),
        }
    }

    /// The number of elements in `{…}` or in a vector register; 1 for all else.
    pub(super) fn vector_length(&self, operand: Operand) -> usize {
        match operand {
            Operand::Vector(list) => self.body.operands(list).len(),
            Operand::Ident(ident @ Ident::Name(_))
                if let Some((Binding::Registers { lanes, .. }, _)) = self.scopes.find(self.key(ident)) =>
            {
                lanes.into()
            }
            _ => 1,
        }
    }

    pub(super) fn source_list(&mut self, operand: Operand, ty: Ty, count: usize) -> Decoded<Regs> {
        self.elements(operand, ty, count, Self::source)
    }

    pub(super) fn dest_list(&mut self, operand: Operand, ty: Ty, count: usize) -> Decoded<Regs> {
        self.elements(operand, ty, count, Self::dest)
    }

    fn elements(&mut self, operand: Operand, ty: Ty, count: usize, each: Resolve<'a>) -> Decoded<Regs> {
        let body = self.body;
        match operand {
            Operand::Vector(list) if body.operands(list).len() == count => {
                body.operands(list).iter().map(|&element| each(self, element, ty)).collect()
            }
            Operand::Ident(ident) if count > 1 => match self.named(ident)? {
                Named::Register(first, lanes) if usize::from(lanes) == count => {
                    (0..count).map(|index| fitting(self.writable(element_of(first, index)), ty.bits())).collect()
                }
                _ => Err(Refusal::Form),
            },
            _ if count == 1 || operand == Operand::Sink => (0..count).map(|_| each(self, operand, ty)).collect(),
            _ => Err(Refusal::Form),
        }
    }

    /// The parameter in rows that `[name+offset]` is in, and the offset.
    pub(super) fn place_in_param(&self, operand: Operand) -> Option<(Packet, i64)> {
        let Operand::Address(Some(ident @ Ident::Name(_)), offset) = operand else { return None };
        let (Binding::Param(packet), _) = self.scopes.find(self.key(ident))? else { return None };
        Some((packet, offset))
    }

    /// Where `.space` leads from an address in a register.
    pub(super) fn space(&self, space: Option<ptx::Space>) -> Space {
        match space {
            Some(ptx::Space::Param) => self.parameter_space,
            _ => space.and_then(memory_space).unwrap_or(Space::Generic),
        }
    }

    /// A variable that is named in an address is found in its own space, also by a generic access.
    pub(super) fn address(&mut self, operand: Operand, space: Option<ptx::Space>) -> Decoded<Address> {
        if !matches!(operand, Operand::Address(..) | Operand::Element(..)) {
            return Err(Refusal::Form);
        }
        let (base, own_space, offset) = self.base_and_offset(operand)?;
        Ok(Address { space: own_space.unwrap_or(self.space(space)), base, offset })
    }

    fn base_and_offset(&mut self, operand: Operand) -> Decoded<(Reg, Option<Space>, i64)> {
        let (ident, count, in_elements) = match operand {
            Operand::Address(None, address) => return Ok((Reg::ZERO, None, address)),
            Operand::Address(Some(ident), offset) | Operand::Offset(ident, offset) => (ident, offset, false),
            Operand::Element(ident, index) => (ident, index, true),
            _ => return Err(Refusal::Form),
        };
        match self.named(ident)? {
            Named::Register(base, 1) if !in_elements => Ok((base, None, count)),
            Named::Memory { address, space, .. } if !in_elements => Ok((address, space, count)),
            Named::Memory { address, space, element: element @ 1.. } => {
                Ok((address, space, count.wrapping_mul(element.into())))
            }
            _ => Err(Refusal::Form),
        }
    }
}

fn element_of(first: Reg, index: usize) -> Reg {
    first.word(index as u32 * first.words()).with_bits(first.bits())
}

fn fitting(reg: Reg, bits: u32) -> Decoded<Reg> {
    if u32::from(reg.bits()) >= bits {
        Ok(reg)
    } else {
        Err(Refusal::Because("with a register that is too narrow".into()))
    }
}
