//! Inline PTX: its constraints, and the registers that they stand for.

use warpsmith_ir::{InlineAsm, Type};
use warpsmith_machine::InlineOperand;

use super::emit::Emitter;
use super::values::Operand;
use super::{Lowered, Unsupported, unsupported};
use crate::code::{Item, Items, Kind, Op};
use crate::scalar::signed;
use crate::snippet::{self, Binding, Snippet};

impl Emitter<'_> {
    pub(super) fn assembly(&mut self, assembly: &InlineAsm, args: &[Operand], ty: Type) -> Lowered<Items> {
        let cx = self.cx;
        let (template, mut bindings, mut args) = (cx.text(assembly.text), Vec::new(), args.iter());
        let is_pure = snippet::is_pure(template);
        for constraint in cx.text(assembly.constraints).split(',').filter(|it| !it.is_empty() && !it.starts_with('~')) {
            let binding = match constraint.strip_prefix('=') {
                Some(code) => self.output_binding(code),
                None => args.next().and_then(|arg| self.input_binding(constraint, arg, is_pure, &mut bindings)),
            };
            bindings.push(binding.ok_or_else(|| Unsupported(format!("the constraint `{constraint}` of inline PTX")))?);
        }
        let outputs: Items = bindings.iter().filter_map(|binding| binding.output).collect();
        self.push(Op::Assembly(Box::new(Snippet::new(template, bindings))));
        self.push(Op::Enter { steps: 1 });
        self.assembly_result(&outputs, ty)
    }

    fn output_binding(&mut self, code: &str) -> Option<Binding> {
        let bits = register_bits(code)?;
        let output = Some(self.fresh(Kind::Int, bits));
        Some(Binding { operand: InlineOperand::Register { bits, output: true }, input: None, output })
    }

    /// A `code` that is a number ties `arg` to that output among the `earlier` operands.
    fn input_binding(&mut self, code: &str, arg: &Operand, is_pure: bool, earlier: &mut [Binding]) -> Option<Binding> {
        if arg.items.is_empty() {
            return None;
        }
        if let [only] = arg.items[..]
            && let Some(bits) = self.known(only).filter(|_| code.contains(['n', 'i']))
        {
            let operand = InlineOperand::Immediate(signed(bits, only.width));
            return Some(Binding { operand, input: None, output: None });
        }
        // A pure snippet accesses nothing, so it uses a pointer as a number.
        let items: Items = arg.items.iter().map(|&item| if is_pure { self.as_integer(item) } else { item }).collect();
        let value = self.pack(&items);
        let tied = code.parse::<usize>().ok().and_then(|position| earlier.get_mut(position));
        let bits = tied.as_ref().map_or_else(|| register_bits(code), |tied| tied.output.map(|output| output.width))?;
        let input = Some(self.resize(value, bits, false));
        if let Some(tied) = tied {
            tied.input = input;
        }
        Some(Binding { operand: InlineOperand::Register { bits, output: false }, input, output: None })
    }

    fn assembly_result(&mut self, outputs: &[Item], ty: Type) -> Lowered<Items> {
        let (cx, mut items) = (self.cx, Items::new());
        for (index, &output) in outputs.iter().enumerate() {
            let member = if cx.is_aggregate(ty) { cx.member_type(ty, index as u64).unwrap_or(Type::VOID) } else { ty };
            items.extend(self.unpack_pointers(output, &self.leaves(member)?));
        }
        if items.len() == self.leaves(ty)?.len() { Ok(items) } else { unsupported("inline PTX with such results") }
    }
}

fn register_bits(code: &str) -> Option<u32> {
    code.chars().find_map(|letter| match letter {
        'b' => Some(1),
        'c' | 'h' => Some(16),
        'r' | 'f' => Some(32),
        'l' | 'd' | 'N' => Some(64),
        _ => None,
    })
}
