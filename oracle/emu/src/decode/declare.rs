//! Gives rows and stack slots to what a function declares.

use rustc_hash::FxHashSet;
use warpsmith_machine::{Direction, Space};
use warpsmith_ptx::{self as ptx, Function, FunctionKind, Ident, Operand, Type, Variable};

use super::scope::{Binding, Key};
use super::unset::Declared;
use super::{Decoder, OperandRegister, Surroundings};
use crate::code::{Formal, Name, Packet, Preload, Reg};
use crate::variable::{alignment, element_size, is_opaque, size};

/// The bytes that a parameter's rows have room for: enough for any aligned access that is not longer than it need be.
pub(super) fn padded(size: u32) -> u32 {
    if size < 16 { size.next_power_of_two().max(4) } else { size.next_multiple_of(16) }
}

impl<'a> Decoder<'a> {
    /// The first of `count` new rows. Past the limit, rows are only counted, and the function will not run.
    pub(super) fn new_rows(&mut self, count: u32, bits: u8) -> Reg {
        let first = self.code.rows;
        self.code.rows = first.saturating_add(count);
        Reg::new(if self.code.rows > Reg::MAX_ROWS { 0 } else { first }, bits)
    }

    /// Notes what each of the rows from `first` on is declared as.
    fn describe_rows(&mut self, first: Reg, count: u32, declared: Declared) {
        if self.code.rows <= Reg::MAX_ROWS {
            self.declared.resize(self.code.rows as usize, Declared::Set);
            self.declared[first.row()..][..count as usize].fill(declared);
        }
    }

    pub(super) fn temporary(&mut self, bits: u8) -> Reg {
        self.new_rows(u32::from(bits).div_ceil(32), bits)
    }

    pub(super) fn constant(&mut self, value: u64, bits: u8) -> Reg {
        let wide = bits > 32;
        let value = if wide { value } else { value & u64::from(u32::MAX) };
        if value == 0 {
            return Reg::ZERO;
        }
        if let Some(&known) = self.constants.get(&(value, wide)) {
            return known;
        }
        let reg = self.temporary(if wide { 64 } else { 32 });
        self.constants.insert((value, wide), reg);
        self.code.constants.push((reg, value));
        reg
    }

    pub(super) fn preload(&mut self, preload: Preload) -> Reg {
        if let Some(&known) = self.preloads.get(&preload) {
            return known;
        }
        let reg = self.temporary(if let Preload::Special(_) = preload { 32 } else { 64 });
        self.preloads.insert(preload, reg);
        self.code.preloads.push((reg, preload));
        if let Preload::Symbol(symbol) = preload {
            self.code.symbols.push(symbol);
        }
        reg
    }

    /// The register numbered `index` of a family; the first element, if it is a vector.
    pub(super) fn member(&mut self, family: u32, index: u32, bits: u8, lanes: u8, name: Key<'_>) -> Reg {
        if let Some(&known) = self.members.get(&(family, index)) {
            return known;
        }
        let count = u32::from(bits).div_ceil(32) * u32::from(lanes);
        let reg = self.new_rows(count, bits);
        self.describe_rows(reg, count, Declared::Register(bits.min(32)));
        self.members.insert((family, index), reg);
        match name {
            Key::Reg(name) => self.code.names.push((reg, Name::Numbered(name))),
            Key::Name(name) => self.code.names.push((reg, Name::Other(name.into()))),
            _ => {}
        }
        reg
    }

    fn declare_registers(&mut self, key: Key<'a>, count: u32, bits: u8, lanes: u8) -> u32 {
        self.families += 1;
        self.scopes.declare(key, Binding::Registers { family: self.families, count, bits, lanes });
        self.families
    }

    /// An output counts as a result of the snippet.
    pub(super) fn declare_operand(&mut self, operand: &'a OperandRegister) -> Reg {
        let key = Key::name(&operand.name);
        let family = self.declare_registers(key, 1, operand.bits, 1);
        let reg = self.member(family, 0, operand.bits, 1, key);
        if operand.direction == Direction::Out {
            self.code.returns.push(Formal::Rows(Packet { first: reg, size: 4 * reg.words() }));
        } else {
            self.describe_rows(reg, reg.words(), Declared::Set);
        }
        reg
    }

    /// `statement` is its position in the body.
    pub(super) fn declare(&mut self, variable: &'a Variable, statement: usize) {
        let binding = match (variable.space, self.surroundings) {
            (ptx::Space::Reg, _) => {
                let key = if variable.count.is_some() { Key::family } else { Key::name };
                self.declare_registers(
                    key(&variable.name),
                    variable.count.unwrap_or(1),
                    register_bits(variable),
                    variable.lanes,
                );
                return;
            }
            (ptx::Space::Param, _) => Binding::Param(self.param_rows(variable)),
            (ptx::Space::Local, Surroundings::Function(..)) => {
                let address = self.stack_slot();
                let slot = Preload::Local { size: size(variable).unwrap_or(0), align: alignment(variable) };
                self.code.preloads.push((address, slot));
                Binding::Local { address, element: element_size(variable) }
            }
            (_, Surroundings::Function(program, function))
                if let Some(symbol) = program.find_within(function, statement) =>
            {
                Binding::Symbol(symbol)
            }
            _ => Binding::NotModelled,
        };
        self.scopes.declare(Key::name(&variable.name), binding);
    }

    fn stack_slot(&mut self) -> Reg {
        self.code.uses_stack = true;
        self.temporary(64)
    }

    fn param_rows(&mut self, variable: &Variable) -> Packet {
        let size = size(variable).unwrap_or(0).min((4 * Reg::MAX_ROWS).into()) as u32;
        let first = self.new_rows(padded(size) / 4, 32);
        self.describe_rows(first, padded(size) / 4, Declared::Parameter);
        Packet { first, size }
    }

    pub(super) fn declare_signature(&mut self, function: &'a Function) {
        if function.kind == FunctionKind::Entry {
            for (position, param) in function.params.iter().enumerate() {
                let binding = match is_opaque(param) {
                    true => Binding::Handle(position as u32),
                    false => Binding::Argument { position: position as u32, element: element_size(param) },
                };
                self.scopes.declare(Key::name(&param.name), binding);
            }
            return;
        }
        let addressed = self.addressed_names();
        let mut formal = |variable: &'a Variable| self.formal(variable, addressed.contains(variable.name.as_str()));
        let returns = function.returns.iter().map(&mut formal).collect();
        let params: Vec<Formal> = function.params.iter().map(formal).collect();
        for formal in &params {
            if let Formal::Rows(packet) = formal {
                self.describe_rows(packet.first, packet.size.div_ceil(4), Declared::Set);
            }
        }
        self.code.params = params;
        self.code.returns = returns;
    }

    fn formal(&mut self, variable: &'a Variable, addressed: bool) -> Formal {
        let key = Key::name(&variable.name);
        if variable.space == ptx::Space::Reg {
            let (bits, lanes) = (register_bits(variable), variable.lanes);
            let family = self.declare_registers(key, 1, bits, lanes);
            let first = self.member(family, 0, bits, lanes, key);
            return Formal::Rows(Packet { first, size: 4 * first.words() * u32::from(lanes) });
        }
        let size = size(variable).map(|size| u32::try_from(size).unwrap_or(u32::MAX));
        if size.is_some() && !addressed {
            let packet = self.param_rows(variable);
            self.scopes.declare(key, Binding::Param(packet));
            return Formal::Rows(packet);
        }
        let address = self.stack_slot();
        self.parameter_space = Space::Local;
        self.scopes.declare(key, Binding::Local { address, element: element_size(variable) });
        Formal::Stack { address, size, align: alignment(variable) }
    }

    /// The names that stand as plain operands, and so have their address taken if they are variables.
    fn addressed_names(&self) -> FxHashSet<&'a str> {
        let body = self.body;
        let operands = body.instructions().flat_map(|instruction| body.operands(instruction.operands));
        let name = |operand: &Operand| match *operand {
            Operand::Ident(Ident::Name(name))
            | Operand::Offset(Ident::Name(name), _)
            | Operand::Element(Ident::Name(name), _) => Some(body.str(name)),
            _ => None,
        };
        operands.filter_map(name).collect()
    }
}

fn register_bits(variable: &Variable) -> u8 {
    if variable.ty == Type::Pred { 1 } else { 8 * variable.ty.size() as u8 }
}
