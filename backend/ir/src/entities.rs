//! The index types. Each is valid only with the table that gave it out.

use cranelift_entity::entity_impl;

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// An interned string.
    Symbol "symbol";
    /// An interned type. Equal types have equal indices.
    Type "type";
    /// An interned constant.
    Const "const";
    /// An interned list of attributes.
    Attributes "attributes";
    /// An interned function type with its calling convention and attributes.
    Signature "signature";
    /// An interned list of metadata attachments.
    Attachments "attachments";
    /// A variable, function or alias of a module.
    Global "global";
    /// A piece of metadata of a module.
    Meta "meta";
    /// A basic block of a function.
    Block "block";
    /// An instruction of a function.
    Inst "inst";
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// The result of an instruction.
    Inst(Inst),
    /// A parameter of the function, by position.
    Param(u32),
    /// A constant, which includes the address of a global.
    Const(Const),
    /// Metadata passed to an intrinsic. Metadata that only wraps a local value is that value.
    Meta(Meta),
}

impl Value {
    /// The instruction, if this is the result of one.
    pub fn as_inst(self) -> Option<Inst> {
        if let Value::Inst(inst) = self { Some(inst) } else { None }
    }

    /// The instruction, or else `other`. This takes no branch, which a sweep over operands would often mispredict.
    #[inline]
    pub fn inst_or(self, other: Inst) -> Inst {
        let (Value::Inst(Inst(index)) | Value::Param(index) | Value::Const(Const(index)) | Value::Meta(Meta(index))) =
            self;
        std::hint::select_unpredictable(matches!(self, Value::Inst(_)), Inst(index), other)
    }

    /// The constant, if this is one.
    pub fn as_const(self) -> Option<Const> {
        if let Value::Const(constant) = self { Some(constant) } else { None }
    }
}

impl From<Inst> for Value {
    fn from(inst: Inst) -> Self {
        Value::Inst(inst)
    }
}

impl From<Const> for Value {
    fn from(constant: Const) -> Self {
        Value::Const(constant)
    }
}
