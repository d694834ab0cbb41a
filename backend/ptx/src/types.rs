//! The types and state spaces that a declaration can name.

/// Declares an enum whose members are PTX keywords, spelt without their dot.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($member:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`.", $text, "`")] $member,)*
        }

        impl $name {
            /// The keyword, without its dot.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$member => $text,)*
                }
            }

            /// The member that is spelt `name`, without its dot.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$member),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use keywords;

keywords! {
    /// The type of a register, a variable or a parameter.
    Type {
        Pred = "pred",
        B8 = "b8",
        B16 = "b16",
        B32 = "b32",
        B64 = "b64",
        B128 = "b128",
        U8 = "u8",
        U16 = "u16",
        U32 = "u32",
        U64 = "u64",
        S8 = "s8",
        S16 = "s16",
        S32 = "s32",
        S64 = "s64",
        F16 = "f16",
        F16x2 = "f16x2",
        Bf16 = "bf16",
        Bf16x2 = "bf16x2",
        F32 = "f32",
        F64 = "f64",
        TexRef = "texref",
        SamplerRef = "samplerref",
        SurfRef = "surfref",
    }
}

impl Type {
    /// The size in bytes. A predicate counts as one byte, and an opaque reference as a 64-bit handle.
    pub const fn size(self) -> u32 {
        match self {
            Self::Pred | Self::B8 | Self::U8 | Self::S8 => 1,
            Self::B16 | Self::U16 | Self::S16 | Self::F16 | Self::Bf16 => 2,
            Self::B32 | Self::U32 | Self::S32 | Self::F32 | Self::F16x2 | Self::Bf16x2 => 4,
            Self::B64 | Self::U64 | Self::S64 | Self::F64 | Self::TexRef | Self::SamplerRef | Self::SurfRef => 8,
            Self::B128 => 16,
        }
    }
}

keywords! {
    /// Where a variable lives.
    Space {
        Reg = "reg",
        Global = "global",
        Const = "const",
        Shared = "shared",
        Local = "local",
        Param = "param",
        Tex = "tex",
    }
}
