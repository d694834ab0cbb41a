//! PTX syntax: targets, instructions, parser and printer.
//!
//! This crate knows how PTX is spelt and nothing of what it means. A [`Module`] is a list of [`Item`]s in the order of
//! the text, and prints through [`std::fmt::Display`] or [`Module::print`].
//!
//! ```
//! use warpsmith_ptx::{Body, Function, FunctionKind, Item, Module, Operand, Reg, RegClass, Version};
//!
//! let mut body = Body::default();
//! let sum = Reg::new(RegClass::B32, 1);
//! body.declare_registers(RegClass::B32, 2);
//! body.emit(&["add", "s32"], &[sum.into(), Operand::Int(40), Operand::Int(2)]);
//! body.emit(&["ret"], &[]);
//!
//! let mut kernel = Function::new(FunctionKind::Entry, "answer");
//! kernel.body = Some(body);
//! let mut module = Module::new(Version::new(7, 0), "sm_80", Some(64));
//! module.items.push(Item::Function(kernel));
//! assert!(module.print().contains("add.s32 \t%r1, 40, 2;"));
//! ```

mod body;
mod form;
pub mod isa;
mod module;
mod operand;
mod parse;
mod print;
mod target;
mod types;

pub use body::{Body, Guard, Instruction, Loc, Statement, Text};
pub use module::{
    Alias, Directive, Expr, Function, FunctionKind, Initializer, Item, Linkage, Module, Pointer, Section, SectionEntry,
    SourceFile, Variable, Version,
};
pub use operand::{Ident, Operand, Operands, Reg, RegClass};
pub use parse::{ParseError, parse, parse_fragment, parse_statements};
pub use target::{Needs, Target, UnknownTarget, Variant};
pub use types::{Space, Type};
