//! The targets and versions that have an instruction, a statement or a body.

use super::table::REMOVED;
use super::{Opcode, SpecialRegister, rule};
use crate::{Body, Directive, Ident, Instruction, Needs, Operand, Statement, Target, Type, Variable, Version};

impl Opcode<'_> {
    /// What it needs with these operands. What the table lacks is taken to need nothing.
    ///
    /// The answer holds for `target`, since an older target may have got a feature in a later version.
    pub fn needs(self, operands: &[Operand], target: Target) -> Needs {
        let Some(row) = self.mnemonic().map(|mnemonic| mnemonic.row()) else { return Needs::NOTHING };
        let initials = rule::Initials::of(self);
        let mut needs = row.needs;
        for &rules in row.rules {
            for rule in rules.iter().filter(|rule| rule.may_apply(initials) && rule.applies(self, operands, target)) {
                needs = needs.and(rule.needs);
            }
        }
        needs
    }

    /// For a form that was taken out of PTX, the first version in which `target` lacks it.
    pub fn removed(self, target: Target) -> Option<Version> {
        let is_this = |mnemonic, pattern| self.mnemonic() == Some(mnemonic) && rule::fits(self, pattern);
        let removals =
            REMOVED.iter().filter(|&&(mnemonic, pattern, from)| is_this(mnemonic, pattern) && from.runs_on(target));
        removals.map(|(.., from)| from.version).min()
    }
}

impl Body {
    /// The opcode of one of this body's instructions.
    pub fn opcode(&self, instruction: &Instruction) -> Opcode<'_> {
        Opcode::new(self.str(instruction.opcode))
    }

    /// What one of this body's statements needs on `target`, with the special registers that it reads. Inline assembly
    /// that was not parsed counts for nothing.
    pub fn needs(&self, statement: &Statement, target: Target) -> Needs {
        match statement {
            Statement::Instruction(instruction) => {
                let operands = self.operands(instruction.operands);
                let of_opcode = self.opcode(instruction).needs(operands, target);
                operands.iter().fold(of_opcode, |needs, &operand| needs.and(self.operand_needs(operand)))
            }
            Statement::Variable(variable) => variable_needs(variable),
            Statement::Prototype(prototype) => {
                prototype.directives.iter().fold(Needs::new(20, 21), |needs, word| needs.and(directive_needs(word)))
            }
            Statement::BranchTargets(..) | Statement::CallTargets(..) => Needs::new(20, 21),
            Statement::InlinedLoc { .. } => Needs::new(10, 72),
            Statement::Directive(directive) => directive_needs(directive),
            _ => Needs::NOTHING,
        }
    }

    fn operand_needs(&self, operand: Operand) -> Needs {
        match operand {
            Operand::Ident(Ident::Name(name)) => {
                SpecialRegister::from_name(self.str(name)).map_or(Needs::NOTHING, |(register, _)| register.needs())
            }
            Operand::Vector(list) => self
                .operands(list)
                .iter()
                .fold(Needs::NOTHING, |needs, &element| needs.and(self.operand_needs(element))),
            _ => Needs::NOTHING,
        }
    }
}

fn variable_needs(variable: &Variable) -> Needs {
    match variable.ty {
        Type::B128 => Needs::new(70, 83),
        Type::F16x2 => Needs::new(53, 42),
        _ => Needs::NOTHING,
    }
}

/// For the directives that can stand in a body (11.3 and 11.4, and chapter 12 for the pragmas).
fn directive_needs(directive: &Directive) -> Needs {
    match directive {
        Directive::Numbers(name, _) => match name.as_str() {
            "noreturn" => Needs::new(30, 64),
            "abi_preserve" | "abi_preserve_control" => Needs::new(80, 90),
            _ => Needs::NOTHING,
        },
        Directive::Pragma(strings) => strings.iter().fold(Needs::new(10, 20), |needs, string| {
            needs.and(match string.split_whitespace().next() {
                Some("used_bytes_mask") => Needs::new(50, 83),
                Some("enable_smem_spilling") => Needs::new(75, 90),
                _ => Needs::NOTHING,
            })
        }),
    }
}
