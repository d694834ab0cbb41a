//! Rewrites a module so that another release of LLVM, or libNVVM, reads it.
//!
//! Only what the reader lacks is changed, and each result that the new module allows, the old one allowed. These passes
//! share nothing with the back end's legaliser, so that the two stay separate opinions.

mod atomics;
mod attributes;
mod bfloat;
mod expressions;
mod floats;
mod generic;
mod header;
mod instructions;
mod integers;
mod nvvm;
mod pointees;
mod rewriter;

use std::str::FromStr;

use crate::copy::Retyping;
use crate::{Module, Place, Spelling};

/// A reader of IR text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dialect {
    release: u32,
    is_nvvm: bool,
}

/// Something that the reader has no way to say.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", place.prefix())]
#[non_exhaustive]
pub struct DialectError {
    pub place: Place,
    pub message: String,
}

/// A name that is not a [`Dialect`]'s.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a dialect: write `llvm` or `nvvm` and a release from 7 on, such as `llvm16` or `nvvm7`")]
pub struct UnknownDialect(String);

impl Dialect {
    /// The tools of an LLVM release. One before 7 is taken as 7.
    pub fn llvm(release: u32) -> Self {
        Dialect { release: release.max(7), is_nvvm: false }
    }

    /// libNVVM, by the LLVM release in it: 7 below compute_100, and from there on 20 in CUDA 12.
    ///
    /// The module also gets libNVVM's data layout, triple and version, and names that PTX allows.
    pub fn nvvm(release: u32) -> Self {
        Dialect { is_nvvm: true, ..Dialect::llvm(release) }
    }

    /// Whether the reader is older than `release`, which brought something in.
    fn predates(self, release: u32) -> bool {
        self.release < release
    }
}

impl FromStr for Dialect {
    type Err = UnknownDialect;

    fn from_str(name: &str) -> Result<Self, UnknownDialect> {
        let release = name.get(4..).and_then(|digits| digits.parse().ok()).filter(|&release| release >= 7);
        match (name.get(..4), release) {
            (Some("llvm"), Some(release)) => Ok(Dialect::llvm(release)),
            (Some("nvvm"), Some(release)) => Ok(Dialect::nvvm(release)),
            _ => Err(UnknownDialect(name.to_owned())),
        }
    }
}

impl Module {
    /// This module, which must be valid, as `dialect` can read it. Print the result.
    pub fn to_dialect(&self, dialect: Dialect) -> Result<Module, DialectError> {
        let mut module = self.clone();
        header::debug_info(&mut module, dialect);
        // LLVM 15 and 16 read both kinds of pointer.
        let typed_pointers = dialect.predates(15) || (dialect.predates(17) && self.spelling.typed_pointers);
        if !typed_pointers || self.spelling.implicit_types {
            module.make_pointers_opaque();
        }
        instructions::lower(&mut module, dialect)?;
        if dialect.predates(11) {
            module = module.retyped(Retyping { bfloat_as_i16: true, ..Retyping::default() });
        }
        header::adapt(&mut module, dialect);
        if typed_pointers {
            module.add_pointees();
        }
        attributes::lower(&mut module, dialect);
        module.spelling = Spelling {
            typed_pointers,
            implicit_numbers: dialect.predates(10),
            poison_as_undef: dialect.predates(12),
            spelt_out_splats: dialect.predates(18) || module.spelling.spelt_out_splats,
            attribute_groups: module.spelling.attribute_groups,
            float_bits: !dialect.predates(23) && module.spelling.float_bits,
            undeclared: if dialect.predates(21) { Vec::new() } else { module.spelling.undeclared },
            ..Spelling::default()
        };
        Ok(module)
    }
}
