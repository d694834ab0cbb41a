//! Types. Typed and opaque pointers both exist, as the input spelt them; all but the printer ignore a pointee.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::{Context, Symbol, Type};

/// NVPTX's address spaces.
pub mod address_space {
    /// Any of the others, by its window.
    pub const GENERIC: u32 = 0;
    /// Device memory.
    pub const GLOBAL: u32 = 1;
    /// The first releases' constant memory, which has no generic window.
    pub const CONSTANT_NOT_GENERIC: u32 = 2;
    /// A block's memory.
    pub const SHARED: u32 = 3;
    /// Read-only memory.
    pub const CONSTANT: u32 = 4;
    /// A thread's memory.
    pub const LOCAL: u32 = 5;
    /// The shared memory of a cluster.
    pub const SHARED_CLUSTER: u32 = 7;
    /// A kernel's parameters.
    pub const PARAM: u32 = 101;
}

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    Fp128,
    X86Fp80,
    PpcFp128,
}

impl FloatKind {
    /// The width of the format.
    pub fn bits(self) -> u32 {
        match self {
            FloatKind::Half | FloatKind::BFloat => 16,
            FloatKind::Float => 32,
            FloatKind::Double => 64,
            FloatKind::X86Fp80 => 80,
            FloatKind::Fp128 | FloatKind::PpcFp128 => 128,
        }
    }
}

/// A literal or named struct.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StructType {
    /// A named struct equals only itself.
    pub name: Option<Symbol>,
    pub fields: Box<[Type]>,
    pub packed: bool,
    /// A named struct with no body.
    pub opaque: bool,
}

/// The type of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: Type,
    pub params: Box<[Type]>,
    pub variadic: bool,
}

/// What a [`Type`] stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
// A tag of its own is quicker to test than one that hides in a field.
#[repr(u8)]
pub enum TypeKind {
    Void,
    Int(u32),
    Float(FloatKind),
    Pointer {
        space: u32,
        pointee: Option<Type>,
    },
    Vector {
        element: Type,
        len: u32,
        scalable: bool,
    },
    Array {
        element: Type,
        len: u64,
    },
    Struct(StructType),
    Function(FunctionType),
    Label,
    Metadata,
    Token,
    /// A type of another target, as it was written: `x86_amx`, `target("…")`.
    Other(Symbol),
}

#[derive(Clone, Debug)]
pub(crate) struct Types {
    kinds: PrimaryMap<Type, TypeKind>,
    literal: FxHashMap<TypeKind, Type>,
    /// The opaque pointers into the first spaces, which are found with no hashing.
    pointers: [Option<Type>; 8],
}

macro_rules! predefined_types {
    ($($index:literal $name:ident = $kind:expr;)*) => {
        impl Type {
            $(pub const $name: Type = Type($index);)*
        }

        impl Types {
            pub(crate) fn predefined() -> Self {
                let kinds: PrimaryMap<Type, TypeKind> = [$($kind),*].into_iter().collect();
                let literal = kinds.iter().map(|(ty, kind)| (kind.clone(), ty)).collect();
                Types { kinds, literal, pointers: [None; 8] }
            }
        }
    };
}

predefined_types! {
    0 VOID = TypeKind::Void;
    1 I1 = TypeKind::Int(1);
    2 I8 = TypeKind::Int(8);
    3 I16 = TypeKind::Int(16);
    4 I32 = TypeKind::Int(32);
    5 I64 = TypeKind::Int(64);
    6 I128 = TypeKind::Int(128);
    7 HALF = TypeKind::Float(FloatKind::Half);
    8 BFLOAT = TypeKind::Float(FloatKind::BFloat);
    9 FLOAT = TypeKind::Float(FloatKind::Float);
    10 DOUBLE = TypeKind::Float(FloatKind::Double);
    11 FP128 = TypeKind::Float(FloatKind::Fp128);
    12 PTR = TypeKind::Pointer { space: 0, pointee: None };
    13 LABEL = TypeKind::Label;
    14 METADATA = TypeKind::Metadata;
    15 TOKEN = TypeKind::Token;
}

impl Type {
    /// The width of the commonest integers and floats, with no branch on which it is.
    #[inline]
    pub fn word_bits(self) -> Option<u32> {
        const WIDTHS: [u8; 11] = [0, 1, 8, 16, 32, 64, 0, 16, 16, 32, 64];
        WIDTHS.get(self.0 as usize).map(|&bits| bits.into()).filter(|&bits| bits != 0)
    }
}

impl Context {
    /// Interns a type. A named struct equals only itself, and only a reader makes one.
    pub fn intern_type(&mut self, kind: TypeKind) -> Type {
        let Types { kinds, literal, .. } = &mut self.types;
        *literal.entry(kind).or_insert_with_key(|kind| kinds.push(kind.clone()))
    }

    /// A new named struct, opaque until [`Context::set_struct_body`].
    pub(crate) fn new_named_struct(&mut self, name: Symbol) -> Type {
        self.types.kinds.push(TypeKind::Struct(StructType { name: Some(name), opaque: true, ..StructType::default() }))
    }

    /// Gives a named struct its fields. Any other type is left alone.
    pub(crate) fn set_struct_body(&mut self, ty: Type, fields: &[Type], packed: bool) {
        if let TypeKind::Struct(named @ StructType { name: Some(_), .. }) = &mut self.types.kinds[ty] {
            *named = StructType { name: named.name, fields: fields.into(), packed, opaque: false };
        }
    }

    /// What `ty` stands for.
    pub fn kind(&self, ty: Type) -> &TypeKind {
        &self.types.kinds[ty]
    }

    /// Every type so far.
    pub fn all_types(&self) -> impl Iterator<Item = Type> + use<> {
        self.types.kinds.keys()
    }

    /// `iN`.
    pub fn int_type(&mut self, bits: u32) -> Type {
        match bits {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            _ => self.intern_type(TypeKind::Int(bits)),
        }
    }

    /// `ptr addrspace(space)`.
    pub fn pointer_type(&mut self, space: u32) -> Type {
        if let Some(&Some(known)) = self.types.pointers.get(space as usize) {
            return known;
        }
        let ty = self.intern_type(TypeKind::Pointer { space, pointee: None });
        self.types.pointers.get_mut(space as usize).into_iter().for_each(|slot| *slot = Some(ty));
        ty
    }

    /// `<len x element>`.
    pub fn vector_type(&mut self, element: Type, len: u32) -> Type {
        self.intern_type(TypeKind::Vector { element, len, scalable: false })
    }

    /// `[len x element]`.
    pub fn array_type(&mut self, element: Type, len: u64) -> Type {
        self.intern_type(TypeKind::Array { element, len })
    }

    /// A literal struct.
    pub fn struct_type(&mut self, fields: &[Type], packed: bool) -> Type {
        self.intern_type(TypeKind::Struct(StructType { name: None, fields: fields.into(), packed, opaque: false }))
    }

    /// `result (params)`.
    pub fn function_type(&mut self, result: Type, params: &[Type], variadic: bool) -> Type {
        self.intern_type(TypeKind::Function(FunctionType { result, params: params.into(), variadic }))
    }

    /// `element`, or a vector of it as long as `shape` where that is a vector.
    pub fn with_element(&mut self, shape: Type, element: Type) -> Type {
        match *self.kind(shape) {
            TypeKind::Vector { len, scalable, .. } => self.intern_type(TypeKind::Vector { element, len, scalable }),
            _ => element,
        }
    }

    /// The width, if `ty` is an integer.
    pub fn int_bits(&self, ty: Type) -> Option<u32> {
        if let TypeKind::Int(bits) = *self.kind(ty) { Some(bits) } else { None }
    }

    /// The format, if `ty` is a float.
    pub fn float_kind(&self, ty: Type) -> Option<FloatKind> {
        if let TypeKind::Float(kind) = *self.kind(ty) { Some(kind) } else { None }
    }

    /// The address space, if `ty` is a pointer.
    pub fn pointer_space(&self, ty: Type) -> Option<u32> {
        if let TypeKind::Pointer { space, .. } = *self.kind(ty) { Some(space) } else { None }
    }

    /// The element and length, if `ty` is a vector.
    pub fn as_vector(&self, ty: Type) -> Option<(Type, u32)> {
        if let TypeKind::Vector { element, len, .. } = *self.kind(ty) { Some((element, len)) } else { None }
    }

    /// The result and parameters, if `ty` is a function.
    pub fn as_function(&self, ty: Type) -> Option<&FunctionType> {
        if let TypeKind::Function(function) = self.kind(ty) { Some(function) } else { None }
    }

    /// The element of a vector, or `ty` itself.
    pub fn scalar_type(&self, ty: Type) -> Type {
        self.as_vector(ty).map_or(ty, |(element, _)| element)
    }

    /// Whether `ty` is a struct or an array.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Struct(_) | TypeKind::Array { .. })
    }

    /// How many members a struct, array or vector has; 0 for any other type.
    pub fn member_count(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            TypeKind::Struct(data) => data.fields.len() as u64,
            TypeKind::Array { len, .. } => *len,
            TypeKind::Vector { len, .. } => u64::from(*len),
            _ => 0,
        }
    }

    /// The type of a struct's field `index`, or of any element of an array or vector.
    pub fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Struct(data) => data.fields.get(usize::try_from(index).ok()?).copied(),
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(*element),
            _ => None,
        }
    }
}
