//! Addresses: symbols and offsets folded into `[base+offset]`, and conversions between address spaces.

use warpsmith_ir::address_space::{
    CONSTANT, CONSTANT_NOT_GENERIC, GENERIC, GLOBAL, LOCAL, PARAM, SHARED, SHARED_CLUSTER,
};
use warpsmith_ir::{CastOp, ConstKind, Inst, Op, Value};
use warpsmith_ptx::{Ident, Needs, Operand, Reg, RegClass, Text};

use super::values::Source;
use super::{Selector, type_name_of};
use crate::error::Result;
use crate::leaves::class_of_width;
use crate::link_time::{evaluate, home_space};

/// How many `getelementptr` one access looks through, which keeps a long chain of them linear.
const MOST_FOLDED: usize = 8;

/// Where an instruction finds its memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub space: u32,
    pub base: Option<Ident>,
    pub offset: i64,
}

/// A pointer that is known before the program runs: a variable, a function, a stack slot or a `byval` parameter.
#[derive(Clone, Copy)]
struct Symbolic {
    name: Text,
    /// The space where it lives.
    home: u32,
    offset: i64,
    /// The position of the parameter that it points into.
    param: Option<u32>,
}

impl Address {
    /// `[base+offset]`
    pub(crate) fn operand(self) -> Operand {
        Operand::Address(self.base, self.offset)
    }

    /// The modifier that names the space; empty for the generic one.
    pub(crate) fn suffix(self) -> &'static str {
        space_name(self.space).unwrap_or_default()
    }

    pub(super) fn plus(self, bytes: u64) -> Self {
        Address { offset: self.offset.wrapping_add_unsigned(bytes), ..self }
    }
}

fn space_name(space: u32) -> Option<&'static str> {
    Some(match space {
        GENERIC => "",
        GLOBAL => "global",
        SHARED => "shared",
        CONSTANT | CONSTANT_NOT_GENERIC => "const",
        LOCAL => "local",
        SHARED_CLUSTER => "shared::cluster",
        PARAM => "param",
        _ => return None,
    })
}

impl Selector<'_> {
    fn space_of(&self, pointer: Value) -> u32 {
        self.cx.pointer_space(self.type_of(pointer)).unwrap_or(GENERIC)
    }

    pub(super) fn pointer_class(&self, space: u32) -> RegClass {
        class_of_width(self.layouts.rules().pointer_bits(space))
    }

    /// `pointer` as an address in its own space.
    pub(crate) fn address(&mut self, pointer: Value) -> Address {
        self.fold_address(pointer, false)
    }

    /// `pointer` for a plain load or store, which takes any space: so where the space is plain to see, it is used.
    pub(super) fn access(&mut self, pointer: Value) -> Result<Address> {
        let mut address = self.fold_address(pointer, true);
        if address.space == PARAM && !matches!(address.base, Some(Ident::Name(_))) {
            address.space = self.space_of_held(PARAM);
        }
        self.require_space(address.space)?;
        Ok(address)
    }

    /// In a device function, taking the address of a parameter puts that on the stack.
    fn space_of_held(&self, space: u32) -> u32 {
        if space == PARAM && !self.is_kernel { LOCAL } else { space }
    }

    fn require_space(&mut self, space: u32) -> Result {
        match space {
            GENERIC => self.require(Needs::new(20, 20), "a generic address"),
            SHARED_CLUSTER => self.require(Needs::new(90, 78), "the shared memory of a cluster"),
            _ if space_name(space).is_some() => Ok(()),
            _ => Err(self.unsupported(format!("PTX has no loads, stores or casts for address space {space}"))),
        }
    }

    fn fold_address(&mut self, pointer: Value, any_space: bool) -> Address {
        let mut space = self.space_of(pointer);
        let (mut base, mut offset) = self.without_offsets(pointer, 0);
        let may_narrow = any_space && space == GENERIC;
        if may_narrow
            && let Some(from) = self.cast_source(base).filter(|&from| space_name(self.space_of(from)).is_some())
        {
            space = self.space_of(from);
            (base, offset) = self.without_offsets(from, offset);
        }
        let (origin, from_origin) =
            self.cast_source(base).map_or((base, offset), |from| self.without_offsets(from, offset));
        if let Some(symbol) = self.symbolic(origin).filter(|symbol| symbol.home != GENERIC)
            && (symbol.home == space || may_narrow && space == GENERIC)
            && let Ok(offset) = i32::try_from(symbol.offset.wrapping_add(from_origin.into()))
        {
            return Address { space: symbol.home, base: Some(symbol.name.into()), offset: offset.into() };
        }
        Address { space, base: Some(self.register(base).into()), offset: offset.into() }
    }

    fn without_offsets(&self, pointer: Value, mut offset: i32) -> (Value, i32) {
        let mut base = self.same_pointer(pointer);
        for _ in 0..MOST_FOLDED {
            let Some(data) = self.body.definition(base).filter(|data| matches!(data.op, Op::GetElementPtr { .. }))
            else {
                break;
            };
            let step = data.operands.get(1).and_then(|&index| i32::try_from(self.cx.as_sint(index)?).ok());
            let Some(sum) = step.and_then(|step| offset.checked_add(step)).filter(|sum| sum.unsigned_abs() < 1 << 30)
            else {
                break;
            };
            (base, offset) = (self.same_pointer(data.operands[0]), sum);
        }
        (base, offset)
    }

    /// Looks through casts that change nothing, though not through a change of space by way of an integer.
    fn same_pointer(&self, pointer: Value) -> Value {
        let same = self.resolve(pointer);
        if self.cx.pointer_space(self.type_of(same)) == Some(self.space_of(pointer)) { same } else { pointer }
    }

    fn cast_source(&self, pointer: Value) -> Option<Value> {
        let data = self.body.definition(pointer).filter(|data| data.op == Op::Cast(CastOp::AddrSpaceCast))?;
        Some(self.same_pointer(data.operands[0]))
    }

    /// `name+offset`, where `pointer` is the address of a function or a variable, in whichever space.
    pub(super) fn symbol_operand(&mut self, pointer: Value) -> Option<Operand> {
        let (base, offset) = self.without_offsets(pointer, 0);
        let (base, offset) = self.cast_source(base).map_or((base, offset), |from| self.without_offsets(from, offset));
        let symbol = self.symbolic(base.as_const()?.into())?;
        Some(match symbol.offset.wrapping_add(offset.into()) {
            0 => symbol.name.into(),
            offset => Operand::Offset(symbol.name.into(), offset),
        })
    }

    fn symbolic(&mut self, pointer: Value) -> Option<Symbolic> {
        match pointer {
            Value::Inst(inst) if matches!(self.body[inst].op, Op::Alloca { .. }) => {
                let offset = self.slot_offset(pointer)?;
                Some(self.in_frame(offset))
            }
            Value::Param(index) if self.abi.params[index as usize].by_value => {
                let name = match self.abi.params[index as usize].size {
                    0 => return None,
                    _ => self.param_name(index as usize),
                };
                Some(Symbolic { name, home: PARAM, offset: 0, param: Some(index) })
            }
            Value::Const(constant) => {
                let term = evaluate(self.module, self.layouts, constant)?;
                let global = term.base?;
                let home = home_space(self.module, global);
                Some(Symbolic { name: self.symbol(global), home, offset: term.number as i64, param: None })
            }
            _ => None,
        }
    }

    fn symbol_in_register(&mut self, symbol: Symbolic) -> Reg {
        let reg = self.fresh(self.pointer_class(symbol.home));
        self.move_symbol(reg, symbol);
        reg
    }

    fn in_frame(&mut self, offset: u64) -> Symbolic {
        Symbolic { name: self.frame_name(), home: LOCAL, offset: offset.cast_signed(), param: None }
    }

    fn move_symbol(&mut self, to: Reg, mut symbol: Symbolic) {
        match symbol.param.map(|index| self.copy_of_param(index)) {
            Some(Ok(Some(start))) => symbol = self.in_frame(start.wrapping_add_signed(symbol.offset)),
            Some(Err(error)) => self.failure = Some(error),
            _ => {}
        }
        let disguise = if symbol.home == LOCAL { self.frame_disguise(to.class) } else { None };
        if symbol.offset == 0 && disguise.is_none() {
            self.emit(&["mov", type_name_of('u', to)], &[to.into(), symbol.name.into()]);
        } else {
            let mut start = self.compute(to.class, &["mov", type_name_of('u', to)], &[symbol.name.into()]);
            if let Some(zero) = disguise {
                start = self.compute(to.class, &["add", type_name_of('s', to)], &[start.into(), zero.into()]);
            }
            self.emit(&["add", type_name_of('s', to)], &[to.into(), start.into(), Operand::Int(symbol.offset)]);
        }
    }

    /// Puts a pointer that is known before the program runs in `to`. A failure is kept for the end of the instruction.
    pub(super) fn take_address(&mut self, to: Reg, pointer: Value) {
        let taken = match self.symbolic(pointer) {
            Some(symbol) if symbol.home == self.space_of(pointer) || symbol.home == GENERIC => {
                return self.move_symbol(to, symbol);
            }
            Some(symbol) => {
                let inner = self.symbol_in_register(symbol);
                self.convert_address(to, inner, symbol.home, self.space_of(pointer))
            }
            None => match self.cx.const_kind(pointer) {
                None => return self.copy(to, Source::Bits(0)),
                Some(ConstKind::BlockAddress { .. }) => Err(self.unsupported("PTX cannot take the address of a block")),
                Some(_) => Err(self.unsupported("PTX cannot express the address of an `ifunc`, or of such an alias")),
            },
        };
        self.failure = taken.err().or(self.failure.take());
    }

    pub(super) fn address_space_cast(&mut self, inst: Inst, from: Value) -> Result {
        let (to, space) = (self.result(inst), self.space_of(inst.into()));
        let (base, offset) = self.without_offsets(from, 0);
        if let Some(symbol) = self.symbolic(base).filter(|symbol| symbol.home == space) {
            self.move_symbol(to, Symbolic { offset: symbol.offset.wrapping_add(offset.into()), ..symbol });
            return Ok(());
        }
        let reg = self.register(from);
        self.convert_address(to, reg, self.space_of(from), space)
    }

    pub(super) fn convert_address(&mut self, to: Reg, mut reg: Reg, from_space: u32, to_space: u32) -> Result {
        let (from_space, to_space) = (self.space_of_held(from_space), self.space_of_held(to_space));
        // An address of the block's shared memory is one of the cluster's as it stands.
        if space_name(from_space).is_some_and(|name| space_name(to_space) == Some(name))
            || (from_space, to_space) == (SHARED, SHARED_CLUSTER)
            // With no generic space, such a pointer is only ever cast back.
            || self.target.is_tesla()
        {
            self.resize_into(to, reg);
            return Ok(());
        }
        let class = self.pointer_class(GENERIC);
        reg = self.resized(reg, class);
        let steps = [(from_space, ""), (to_space, "to")];
        let mut steps = steps.into_iter().filter(|&(space, _)| space != GENERIC).peekable();
        while let Some((space, direction)) = steps.next() {
            self.require_space(space)?;
            let needs = match space {
                PARAM => Needs::new(70, 77),
                CONSTANT | CONSTANT_NOT_GENERIC => Needs::new(20, 31),
                _ => Needs::new(20, 20),
            };
            let name = space_name(space).unwrap_or_default();
            self.require(needs, format_args!("a generic address of .{name} memory"))?;
            let next = if steps.peek().is_none() && to.class == class { to } else { self.fresh(class) };
            self.emit(&["cvta", direction, name, type_name_of('u', next)], &[next.into(), reg.into()]);
            reg = next;
        }
        if reg != to {
            self.resize_into(to, reg);
        }
        Ok(())
    }
}
