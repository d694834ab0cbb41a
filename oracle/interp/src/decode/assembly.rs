//! Inline PTX: its constraints, and the registers that they stand for.
//!
//! PTX does not keep the carry flag across a call, and a compiler sets it for its own wide arithmetic. So a carry is
//! promised only from one `asm sideeffect` to the next in its block, with no call between, in a module that has no
//! integer above 64 bits. Any other snippet gets the carry that the last one left, and its results are not compared.

use warpsmith_ir::{InlineAsm, InstData, Module, Type, Value};
use warpsmith_machine::{Direction, InlineOperand, InlineSource};

use super::emit::Emitter;
use super::values::Operand;
use super::{Lowered, Unsupported, unsupported};
use crate::assembly::{Assembly, Binding};
use crate::code::{Item, Items, Kind, Op};
use crate::scalar::signed;

/// One operand, as its constraint has it.
struct Constraint<'a> {
    operand: InlineOperand,
    /// The argument that its register starts with.
    argument: Option<&'a Operand>,
}

impl Emitter<'_> {
    /// `values` are what the IR passes, and `args` the same when decoded.
    pub(super) fn assembly(&mut self, asm: &InlineAsm, values: &[Value], args: &[Operand], ty: Type) -> Lowered<Items> {
        let constraints = self.constraints(self.cx.text(asm.constraints), values, args)?;
        let mut operands: Vec<_> = constraints.iter().map(|constraint| constraint.operand.clone()).collect();
        let is_wide =
            |&number: &usize| matches!(constraints[number].operand, InlineOperand::Register { bits: 128, .. });
        operands.extend((0..constraints.len()).filter(is_wide).map(InlineOperand::UpperHalf));
        let mut assembly = self.prepare(self.cx.text(asm.text), &operands)?;

        let is_pure = assembly.effects.flow.is_pure();
        let wholes: Vec<Binding> = constraints.iter().map(|constraint| self.bind(constraint, is_pure)).collect();
        let half = |number: usize, index: usize| {
            let word = |item: Option<Item>| item?.words().nth(index);
            Binding { input: word(wholes[number].input), output: word(wholes[number].output) }
        };
        assembly.bindings.extend(operands.iter().enumerate().map(|(number, operand)| match *operand {
            InlineOperand::UpperHalf(whole) => half(whole, 1),
            _ => half(number, 0),
        }));
        self.bind_carry(&mut assembly, asm.side_effects);
        self.push(Op::Assembly(Box::new(assembly)));
        self.push(Op::Enter { steps: 1 });
        let outputs: Items = wholes.iter().filter_map(|binding| binding.output).collect();
        self.assembly_result(&outputs, ty)
    }

    /// Inline PTX with no operands.
    pub(super) fn fixed_assembly(&mut self, template: &str) -> Lowered<Items> {
        let assembly = self.prepare(template, &[])?;
        self.push(Op::Assembly(Box::new(assembly)));
        self.push(Op::Enter { steps: 1 });
        Ok(Items::new())
    }

    /// Has the emulator decode `template`. The result has no bindings yet.
    fn prepare(&mut self, template: &str, operands: &[InlineOperand]) -> Lowered<Assembly> {
        let Some(runner) = &mut self.inline_ptx else { return unsupported("inline PTX") };
        let source = InlineSource { template, operands, sm: self.scope.options.sm };
        let (snippet, effects) = runner.prepare(self.machine, source).map_err(Unsupported)?;
        Ok(Assembly { snippet, effects, bindings: Vec::new() })
    }

    fn constraints<'c>(&self, text: &str, values: &[Value], args: &'c [Operand]) -> Lowered<Vec<Constraint<'c>>> {
        let mut constraints = Vec::new();
        let mut arguments = values.iter().zip(args);
        for code in text.split(',').filter(|code| !code.is_empty() && !code.starts_with('~')) {
            let constraint = match code.strip_prefix('=') {
                Some(code) => register(code, Direction::Out).map(|operand| Constraint { operand, argument: None }),
                None => arguments.next().and_then(|(&value, arg)| self.input(code, value, arg, &mut constraints)),
            };
            constraints.push(constraint.ok_or_else(|| Unsupported(format!("the constraint `{code}` of inline PTX")))?);
        }
        Ok(constraints)
    }

    /// A `code` that is a number ties `arg` to that output among the `earlier` operands.
    fn input<'c>(
        &self,
        code: &str,
        value: Value,
        arg: &'c Operand,
        earlier: &mut [Constraint<'c>],
    ) -> Option<Constraint<'c>> {
        let module = self.scope.module;
        let first = *arg.items.first()?;
        let symbol = value.as_const().and_then(|constant| module.global_behind_casts(constant));
        if let Some(global) = symbol.filter(|_| code.contains(['s', 'i'])) {
            return Some(Constraint { operand: InlineOperand::Symbol(module.name(global).into()), argument: None });
        }
        if let Some(bits) = self.known(first).filter(|_| arg.items.len() == 1 && code.contains(['n', 'i'])) {
            return Some(Constraint { operand: InlineOperand::Immediate(signed(bits, first.width)), argument: None });
        }
        let Ok(number) = code.parse::<usize>() else {
            return register(code, Direction::In).map(|operand| Constraint { operand, argument: Some(arg) });
        };
        let tied = earlier.get_mut(number)?;
        let InlineOperand::Register { bits, direction: Direction::Out } = tied.operand else { return None };
        *tied =
            Constraint { operand: InlineOperand::Register { bits, direction: Direction::InOut }, argument: Some(arg) };
        Some(Constraint { operand: InlineOperand::Register { bits, direction: Direction::In }, argument: Some(arg) })
    }

    fn bind(&mut self, constraint: &Constraint<'_>, is_pure: bool) -> Binding {
        let InlineOperand::Register { bits, direction } = constraint.operand else { return Binding::default() };
        let input = constraint.argument.map(|arg| {
            // A pure snippet accesses nothing, so it uses a pointer as a number.
            let items: Items =
                arg.items.iter().map(|&item| if is_pure { self.as_integer(item) } else { item }).collect();
            let value = self.pack(&items);
            self.resize(value, bits.into(), false)
        });
        let output = (direction != Direction::In).then(|| self.fresh(Kind::Int, bits.into()));
        Binding { input, output }
    }

    /// The emulator keeps the carry's value. Its taint passes from snippet to snippet in a register.
    fn bind_carry(&mut self, assembly: &mut Assembly, keeps_its_place: bool) {
        let promised = self.carry.filter(|_| keeps_its_place);
        let input = assembly.effects.reads_carry.then(|| promised.unwrap_or_else(|| self.unspecified(1)));
        let output = assembly.effects.sets_carry.then(|| self.fresh(Kind::Int, 1));
        if assembly.effects.sets_carry {
            let module = self.scope.module;
            self.carry_may_move |= !keeps_its_place;
            let is_safe =
                !self.carry_may_move && !self.scope.has_wide_integers.get_or_init(|| has_wide_integers(module));
            self.carry = output.filter(|_| is_safe);
        }
        if input.is_some() || output.is_some() {
            assembly.bindings.push(Binding { input, output });
        }
    }

    fn assembly_result(&mut self, outputs: &[Item], ty: Type) -> Lowered<Items> {
        let cx = self.cx;
        let mut items = Items::new();
        for (index, &output) in outputs.iter().enumerate() {
            let member = if cx.is_aggregate(ty) { cx.member_type(ty, index as u64).unwrap_or(Type::VOID) } else { ty };
            items.extend(self.unpack_pointers(output, &self.leaves(member)?));
        }
        if items.len() == self.leaves(ty)?.len() { Ok(items) } else { unsupported("inline PTX with such results") }
    }
}

/// The letters are those of LangRef's "Supported Constraint Code List" for NVPTX.
fn register(code: &str, direction: Direction) -> Option<InlineOperand> {
    let bits = code.chars().find_map(|letter| match letter {
        'b' => Some(1),
        'c' | 'h' => Some(16),
        'r' | 'f' => Some(32),
        'l' | 'd' | 'N' => Some(64),
        'q' => Some(128),
        _ => None,
    })?;
    Some(InlineOperand::Register { bits, direction })
}

fn has_wide_integers(module: &Module) -> bool {
    let cx = &module.cx;
    let is_wide = |data: &InstData| cx.int_bits(cx.scalar_type(data.ty)).is_some_and(|bits| bits > 64);
    module.definitions().any(|(_, body)| body.all_insts().any(|inst| is_wide(&body[inst])))
}
