//! A function's body: a flat list of statements over one pool of text and one of operands.
//!
//! Adding an instruction only appends to those three, so it allocates nothing of its own. A body shares nothing with
//! its module, and bodies can be built in parallel. An opcode is plain text, so any instruction can be carried.

use std::fmt::{self, Write};

use crate::{Directive, Function, Ident, Operand, Operands, Reg, RegClass, Variable};

/// A piece of text in a [`Body`]; [`Body::str`] reads it. Two are equal if they are the same piece.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text {
    start: u32,
    len: u32,
}

/// `@%p1` or `@!%p1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    /// The predicate register.
    pub predicate: Ident,
    /// Whether the instruction runs where the predicate is false.
    pub negated: bool,
}

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// Its guard, if any.
    pub guard: Option<Guard>,
    /// The opcode with all its modifiers: `ld.global.v2.u32`.
    pub opcode: Text,
    /// Its operands, in order.
    pub operands: Operands,
    /// Its line in the parsed text, from 1; 0 if it was not parsed.
    pub line: u32,
}

impl Instruction {
    /// Runs the instruction only where `predicate` is true.
    pub fn when(&mut self, predicate: impl Into<Ident>) {
        self.guard = Some(Guard { predicate: predicate.into(), negated: false });
    }

    /// Runs the instruction only where `predicate` is false.
    pub fn unless(&mut self, predicate: impl Into<Ident>) {
        self.guard = Some(Guard { predicate: predicate.into(), negated: true });
    }
}

/// A place in a source file that a `.file` directive numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loc {
    /// The file's number.
    pub file: u32,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1; 0 if it is not known.
    pub column: u32,
}

/// One statement of a body.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Statement {
    /// An instruction.
    Instruction(Instruction),
    /// `name:`
    Label(Text),
    /// `{`, which opens a scope for names.
    Open,
    /// `}`
    Close,
    /// `.reg .b32 %r<count>;` with the type and prefix of the class.
    Registers(RegClass, u32),
    /// Any other declaration: `.reg`, `.param`, `.local`, `.shared`.
    Variable(Box<Variable>),
    /// `name: .callprototype (…) _ (…);`, where the label is the function's name.
    Prototype(Box<Function>),
    /// `label: .branchtargets a, b;`
    BranchTargets(Text, Operands),
    /// `label: .calltargets f, g;`
    CallTargets(Text, Operands),
    /// `.loc 1 12 5`
    Loc(Loc),
    /// `.loc 1 12 5, function_name label, inlined_at 1 30 2`
    InlinedLoc {
        /// The place in the inlined function.
        loc: Loc,
        /// A label in `.debug_str`, with its offset if any.
        function_name: Text,
        /// The place of the call.
        inlined_at: Loc,
    },
    /// `.pragma "nounroll";` and the like.
    Directive(Box<Directive>),
    /// `// text`; each of its lines is printed as a comment.
    Comment(Text),
    /// Inline assembly, printed as it is.
    Raw(Text),
}

/// The statements between a function's braces.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// In the order of the text. They may be reordered freely, say to put declarations first.
    pub statements: Vec<Statement>,
    text: String,
    operands: Vec<Operand>,
}

impl Body {
    /// An empty body with room for about `instructions` instructions.
    pub fn with_capacity(instructions: usize) -> Self {
        Self {
            statements: Vec::with_capacity(instructions),
            text: String::with_capacity(instructions * 12),
            operands: Vec::with_capacity(instructions * 3),
        }
    }

    /// Appends an instruction, and returns it so that it can be given a guard.
    ///
    /// The parts of the opcode are joined by dots, less the empty ones: `&["ld", "", "v2.u32"]` is `ld.v2.u32`.
    pub fn emit(&mut self, opcode: &[&str], operands: &[Operand]) -> &mut Instruction {
        let start = self.text.len();
        for part in opcode.iter().filter(|part| !part.is_empty()) {
            if self.text.len() > start {
                self.text.push('.');
            }
            self.text.push_str(part);
        }
        let (opcode, operands) = (self.since(start), self.list(operands));
        // Unlike `push`, this makes the statement where it will stay. Copying one that was just written stalls.
        let make = || Statement::Instruction(Instruction { guard: None, opcode, operands, line: 0 });
        self.statements.extend(std::iter::once_with(make));
        match self.statements.last_mut() {
            Some(Statement::Instruction(instruction)) => instruction,
            _ => unreachable!("an instruction was just pushed"),
        }
    }

    /// Appends any statement.
    pub fn push(&mut self, statement: Statement) {
        self.statements.push(statement);
    }

    /// Appends a declaration.
    pub fn declare(&mut self, variable: Variable) {
        self.push(Statement::Variable(Box::new(variable)));
    }

    /// Appends the declaration of registers 0 to `count - 1` of `class`, unless there are none.
    pub fn declare_registers(&mut self, class: RegClass, count: u32) {
        if count > 0 {
            self.push(Statement::Registers(class, count));
        }
    }

    /// Stores a name or other text. The result can be used any number of times in this body.
    pub fn text(&mut self, text: &str) -> Text {
        let start = self.text.len();
        self.text.push_str(text);
        self.since(start)
    }

    /// As [`Body::text`], from parts that stand end to end.
    pub fn joined(&mut self, parts: &[&str]) -> Text {
        let start = self.text.len();
        parts.iter().filter(|part| !part.is_empty()).for_each(|part| self.text.push_str(part));
        self.since(start)
    }

    /// As [`Body::text`], from `format_args!`.
    pub fn format(&mut self, text: fmt::Arguments<'_>) -> Text {
        let start = self.text.len();
        self.text.write_fmt(text).expect("writing to a string succeeds");
        self.since(start)
    }

    /// Stores a list for [`Operand::Vector`], [`Operand::Parens`] and the like.
    pub fn list(&mut self, operands: &[Operand]) -> Operands {
        self.list_from(operands.iter().copied())
    }

    /// As [`Body::list`], from an iterator.
    pub fn list_from(&mut self, operands: impl IntoIterator<Item = Operand>) -> Operands {
        let start = self.operands.len();
        self.operands.extend(operands);
        Operands { start: start as u32, len: (self.operands.len() - start) as u32 }
    }

    /// `{a, b, …}`
    pub fn vector(&mut self, elements: impl IntoIterator<Item = impl Into<Operand>>) -> Operand {
        Operand::Vector(self.list_from(elements.into_iter().map(Into::into)))
    }

    /// Reads text that this body stored.
    pub fn str(&self, text: Text) -> &str {
        &self.text[text.start as usize..][..text.len as usize]
    }

    /// Reads a list that this body stored.
    pub fn operands(&self, list: Operands) -> &[Operand] {
        &self.operands[list.start as usize..][..list.len as usize]
    }

    /// Replaces each numbered register in operands and guards. Text is left as it is.
    pub fn rename_registers(&mut self, rename: impl Fn(Reg) -> Reg) {
        let operands = self.operands.iter_mut().filter_map(|operand| match operand {
            Operand::Ident(ident) | Operand::Not(ident) | Operand::Negated(ident) => Some(ident),
            Operand::Offset(ident, _) | Operand::Element(ident, _) | Operand::Address(Some(ident), _) => Some(ident),
            _ => None,
        });
        let guards = self.statements.iter_mut().filter_map(|statement| match statement {
            Statement::Instruction(instruction) => Some(&mut instruction.guard.as_mut()?.predicate),
            _ => None,
        });
        for ident in operands.chain(guards) {
            if let Ident::Reg(reg) = ident {
                *reg = rename(*reg);
            }
        }
    }

    /// The instructions, in order.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Instruction(instruction) => Some(instruction),
            _ => None,
        })
    }

    /// Adds a modifier to `opcode`, which must be the text that was stored last.
    pub(crate) fn extend_opcode(&mut self, opcode: Text, modifier: &str) -> Text {
        self.text.extend([".", modifier]);
        self.since(opcode.start as usize)
    }

    fn since(&self, start: usize) -> Text {
        Text { start: start as u32, len: (self.text.len() - start) as u32 }
    }
}
