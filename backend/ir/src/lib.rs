//! LLVM IR without LLVM.
//!
//! A [`Module`] is flat tables with typed indices. Its [`Context`] interns names, types, constants and attributes; each
//! defined function has a [`Body`]. There are no use lists: a pass records replacements and applies them in one sweep
//! ([`Replacements`]). Nothing here knows what an instruction computes.
//!
//! [`parse`] reads every spelling from LLVM 3.2 on and upgrades nothing, and a module prints in the [`Spelling`] that it
//! came in. [`read_bitcode`] does the same for bitcode.
//! [`verify`] checks it, and [`link`] brings in what it uses of a library.
//!
//! ```
//! use warpsmith_ir::{parse, verify};
//!
//! let module = parse("define i32 @get(ptr %p) {\n  %x = load i32, ptr %p\n  ret i32 %x\n}\n")?;
//! verify(&module)?;
//! assert!(module.to_string().contains("load i32, ptr %p"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attribute_names;
mod attributes;
mod bitcode;
mod block_lists;
mod body;
mod builder;
mod cfg;
mod constants;
mod context;
mod copy;
mod cycles;
pub mod debug;
mod dominators;
mod edit;
mod entities;
mod instruction;
mod interner;
mod layout;
mod limits;
mod link;
mod metadata;
mod module;
mod operations;
mod parse;
mod print;
mod search;
mod spelling;
mod symbols;
mod types;
mod typing;
mod verify;

pub use attribute_names::{is_function_attribute, is_value_attribute};
pub use attributes::{Attribute, AttributeValue, CallingConvention, SignatureData};
pub use bitcode::{BitcodeError, is_bitcode, read_bitcode};
pub use body::{BlockData, Body, Parameter, Replacements};
pub use builder::Builder;
pub use cfg::Cfg;
pub use constants::{ConstData, ConstKind, InlineAsm};
pub use context::Context;
pub use dominators::Dominators;
pub use edit::Usage;
pub use entities::{Attachments, Attributes, Block, Const, Global, Inst, Meta, Signature, Symbol, Type, Value};
pub use instruction::{Align, Atomicity, Flags, InstData, Op, Place, TailCall};
pub use layout::{DataLayout, LayoutError, Layouts};
pub use limits::Limits;
pub use link::{LinkError, link, link_bytes};
pub use metadata::{MetaData, MetaField, NamedMetadata};
pub use module::{Function, GlobalData, GlobalKind, Linkage, Module, Variable};
pub use operations::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Ordering, RmwOp};
pub use parse::{ParseError, lines, parse, parse_with_limits};
pub use print::BodyText;
pub use spelling::Spelling;
pub use types::{FloatKind, FunctionType, StructType, TypeKind, address_space};
pub use verify::{VerifyError, stem, verify, verify_body};
