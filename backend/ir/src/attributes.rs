//! Attributes and signatures. Attribute groups (`#0`) are spelling: here each list stands in full.

use crate::{Align, Attributes, Context, Signature, Symbol, Type};

/// One attribute of a function, result, parameter or variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub key: Symbol,
    /// Whether the key is a string, as in `"target-cpu"="sm_80"`.
    pub quoted: bool,
    pub value: AttributeValue,
}

/// What follows an attribute's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttributeValue {
    None,
    /// `align 4`, `dereferenceable(16)`, `alignstack(8)`.
    Int(u64),
    /// `byval(T)`, `sret(T)`, `elementtype(T)`.
    Type(Type),
    /// `"key"="text"`.
    Text(Symbol),
    /// What stands between the brackets of any other, as written: `memory(argmem: read)`, `range(i32 0, 8)`.
    Tokens(Symbol),
}

/// A calling convention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum CallingConvention {
    #[default]
    C,
    PtxKernel,
    PtxDevice,
    /// Any other, as written: `fastcc`, `cc 10`.
    Other(Symbol),
}

/// What a function, or a call, says of the callee.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SignatureData {
    /// A function type.
    pub ty: Type,
    pub convention: CallingConvention,
    pub function: Attributes,
    pub result: Attributes,
    /// By position. It may end early; see [`SignatureData::param`].
    pub params: Vec<Attributes>,
    /// A call's operand bundles: each one's tag, and how many of the call's last operands are its own.
    pub bundles: Vec<(Symbol, u32)>,
}

impl SignatureData {
    /// The function type `ty` with no attributes.
    pub fn new(ty: Type) -> Self {
        SignatureData {
            ty,
            convention: CallingConvention::C,
            function: Attributes::EMPTY,
            result: Attributes::EMPTY,
            params: Vec::new(),
            bundles: Vec::new(),
        }
    }

    /// The attributes of parameter `index`.
    pub fn param(&self, index: usize) -> Attributes {
        self.params.get(index).copied().unwrap_or_default()
    }
}

impl Attributes {
    /// No attributes.
    pub const EMPTY: Attributes = Attributes(0);
}

impl Default for Attributes {
    fn default() -> Self {
        Attributes::EMPTY
    }
}

impl Context {
    /// Interns a list of attributes, in its order.
    pub fn intern_attributes(&mut self, list: &[Attribute]) -> Attributes {
        self.attributes.intern_slice(list)
    }

    /// The members of `set`.
    pub fn attributes(&self, set: Attributes) -> &[Attribute] {
        self.attributes.get(set)
    }

    /// The value of the attribute `key`, quoted or not.
    #[inline]
    pub fn attribute(&self, set: Attributes, key: &str) -> Option<AttributeValue> {
        self.attributes(set)
            .iter()
            .find(|attribute| self.symbols.is(attribute.key, key))
            .map(|attribute| attribute.value)
    }

    /// Whether `set` has the attribute `key`.
    #[inline]
    pub fn has_attribute(&self, set: Attributes, key: &str) -> bool {
        self.attribute(set, key).is_some()
    }

    /// The text of `"key"="text"`, or the tokens of `key(tokens)`.
    #[inline]
    pub fn attribute_text(&self, set: Attributes, key: &str) -> Option<&str> {
        match self.attribute(set, key)? {
            AttributeValue::Text(text) | AttributeValue::Tokens(text) => Some(self.text(text)),
            _ => None,
        }
    }

    /// The alignment that `key` gives: `align` or `alignstack`.
    pub fn attribute_align(&self, set: Attributes, key: &str) -> Option<Align> {
        if let AttributeValue::Int(bytes) = self.attribute(set, key)? { Align::new(bytes) } else { None }
    }

    /// The bits of the ends of `range(…)`: from the first up to the second, wrapping round.
    pub fn attribute_range(&self, set: Attributes) -> Option<[u128; 2]> {
        // An end may be written signed or unsigned.
        let end = |word: &str| word.parse().ok().or_else(|| word.parse().ok().map(i128::cast_unsigned));
        let ends: Vec<u128> = self.attribute_text(set, "range")?.split([' ', ',']).filter_map(end).collect();
        ends.try_into().ok()
    }

    /// The type that a parameter of type `pointer` passes by value. Before LLVM 9, `byval` left it to the pointee.
    pub fn byval_type(&self, set: Attributes, pointer: Type) -> Option<Type> {
        match (self.attribute(set, "byval")?, self.kind(pointer)) {
            (AttributeValue::Type(ty), _) => Some(ty),
            (_, crate::TypeKind::Pointer { pointee, .. }) => *pointee,
            _ => None,
        }
    }

    /// `set` with `key` set to `value`. The key is quoted where the value is text.
    pub fn with_attribute(&mut self, set: Attributes, key: &str, value: AttributeValue) -> Attributes {
        let key = self.symbol(key);
        let mut list: Vec<Attribute> = self.attributes(set).iter().copied().filter(|other| other.key != key).collect();
        list.push(Attribute { key, quoted: matches!(value, AttributeValue::Text(_)), value });
        self.intern_attributes(&list)
    }

    /// The attributes of `set` whose keys `keep` accepts.
    pub fn filter_attributes(&mut self, set: Attributes, mut keep: impl FnMut(&str) -> bool) -> Attributes {
        let list: Vec<Attribute> = self.attributes(set).iter().copied().filter(|it| keep(self.text(it.key))).collect();
        self.intern_attributes(&list)
    }

    /// `signature`, with no promise about which memory the function uses.
    pub fn with_any_memory_effects(&mut self, signature: Signature) -> Signature {
        let mut data = self.signature(signature).clone();
        let is_promise = |key: &str| matches!(key, "memory" | "readnone" | "readonly" | "writeonly" | "argmemonly");
        data.function = self.filter_attributes(data.function, |key| !is_promise(key));
        self.intern_signature(data)
    }

    /// Interns a signature.
    pub fn intern_signature(&mut self, mut data: SignatureData) -> Signature {
        while data.params.last() == Some(&Attributes::EMPTY) {
            data.params.pop();
        }
        self.signatures.intern(data)
    }

    /// What `signature` stands for.
    pub fn signature(&self, signature: Signature) -> &SignatureData {
        self.signatures.get(signature)
    }
}
