//! The tables of interned things. They only grow, so an index stays valid in a clone.

use cranelift_entity::packed_option::PackedOption;

use crate::constants::SMALL_INTS;
use crate::interner::Interner;
use crate::symbols::Symbols;
use crate::types::Types;
use crate::{Attachments, Attribute, Attributes, Const, ConstData, Meta, Signature, SignatureData, Symbol};

/// Interns the names, types, constants, attributes and signatures of one module.
#[derive(Clone, Debug)]
pub struct Context {
    pub(crate) symbols: Symbols,
    pub(crate) types: Types,
    pub(crate) constants: Interner<Const, ConstData>,
    pub(crate) small_ints: Vec<PackedOption<Const>>,
    pub(crate) attributes: Interner<Attributes, Box<[Attribute]>>,
    pub(crate) signatures: Interner<Signature, SignatureData>,
    pub(crate) attachments: Interner<Attachments, Box<[(Symbol, Meta)]>>,
}

impl Default for Context {
    fn default() -> Self {
        let mut context = Context {
            symbols: Symbols::default(),
            types: Types::predefined(),
            constants: Interner::with_capacity(100),
            small_ints: vec![None.into(); 2 * SMALL_INTS as usize],
            attributes: Interner::with_capacity(25),
            signatures: Interner::with_capacity(25),
            attachments: Interner::with_capacity(25),
        };
        // The empty ones come first, so that they have constant indices.
        context.symbol("");
        context.intern_attributes(&[]);
        context.intern_attachments(&[]);
        context
    }
}

impl Symbol {
    /// The empty string, which is also the name of what has none.
    pub const EMPTY: Symbol = Symbol(0);
}

impl Default for Symbol {
    fn default() -> Self {
        Symbol::EMPTY
    }
}
