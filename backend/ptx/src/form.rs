//! The form of an instruction: its opcode and the kinds of its operands, without their names or values.
//!
//! Two instructions of one form are, as a rule, both valid or both not, so a campaign need show ptxas each form once.

use crate::{Body, Ident, Instruction, Module, Operand, Operands};

impl Module {
    /// Calls `each` with the form of every instruction, such as `add.s32 %r, %r, int`. Inline assembly that was not
    /// parsed is left out.
    pub fn for_each_form(&self, mut each: impl FnMut(&str)) {
        let mut form = String::new();
        for body in self.functions().flat_map(|function| &function.body) {
            for instruction in body.instructions() {
                form.clear();
                body.write_form(instruction, &mut form);
                each(&form);
            }
        }
    }
}

impl Body {
    fn write_form(&self, instruction: &Instruction, out: &mut String) {
        out.push_str(self.str(instruction.opcode));
        if instruction.operands.len > 0 {
            self.write_kinds(" ", instruction.operands, "", out);
        }
    }

    fn write_kinds(&self, open: &str, list: Operands, close: &str, out: &mut String) {
        out.push_str(open);
        for (position, &operand) in self.operands(list).iter().enumerate() {
            if position > 0 {
                out.push_str(", ");
            }
            self.write_kind(operand, out);
        }
        out.push_str(close);
    }

    fn write_kind(&self, operand: Operand, out: &mut String) {
        match operand {
            Operand::Ident(ident) => out.push_str(self.kind(ident)),
            Operand::Not(ident) => out.extend(["!", self.kind(ident)]),
            Operand::Negated(ident) => out.extend(["-", self.kind(ident)]),
            Operand::Offset(ident, _) => out.extend([self.kind(ident), "+int"]),
            Operand::Element(ident, _) => out.extend([self.kind(ident), "[int]"]),
            Operand::Int(_) => out.push_str("int"),
            Operand::F32(_) => out.push_str("f32"),
            Operand::F64(_) => out.push_str("f64"),
            Operand::Address(base, _) => out.extend(["[", base.map_or("int", |base| self.kind(base)), "]"]),
            Operand::Vector(list) => self.write_kinds("{", list, "}", out),
            Operand::Brackets(list) => self.write_kinds("[", list, "]", out),
            Operand::Pair(list) => self.write_kinds("<", list, ">", out),
            Operand::Parens(_) => out.push_str("(..)"),
            Operand::Sink => out.push('_'),
        }
    }

    fn kind(&self, ident: Ident) -> &str {
        match ident {
            Ident::Reg(reg) => reg.class.prefix(),
            Ident::Name(name) if self.str(name).starts_with('%') => {
                self.str(name).trim_end_matches(|c: char| c.is_ascii_digit())
            }
            Ident::Name(_) => "name",
        }
    }
}
