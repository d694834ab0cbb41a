//! The words that follow a mnemonic. Those that many instructions share have types; the rest stay words.

use super::Mnemonic;
use crate::Space;
use crate::types::keywords;

/// One word of an opcode, after its mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Modifier<'a> {
    /// The type of an operand.
    Type(DataType),
    /// The state space of an address.
    Space(StateSpace),
    /// How an access or a fence is ordered.
    Semantics(Semantics),
    /// The threads among which it is ordered.
    Scope(Scope),
    /// How a result is rounded.
    Rounding(Rounding),
    /// What `set`, `setp` and `vset` test.
    Comparison(Comparison),
    /// The N of `.vN`.
    Vector(u8),
    /// The shape of a matrix operation.
    Shape(Shape),
    /// A cache operator, an eviction priority or a prefetch size (9.7.9.1 and 9.7.9.2), which bears only on speed.
    Cache(&'a str),
    /// Any other word, such as `ftz`, `wide` or `aligned`.
    Word(&'a str),
}

impl<'a> Modifier<'a> {
    /// The mnemonic is needed since some words have two senses: `lo` is a comparison in `setp` and a half in `mul`,
    /// and `cluster` is a scope in `fence` and part of the name in `barrier.cluster`.
    pub(super) fn new(mnemonic: Option<Mnemonic>, word: &'a str) -> Self {
        use Mnemonic::{Bar, Barrier, Set, Setp, Vset, Vset2, Vset4};
        let compares = matches!(mnemonic, Some(Set | Setp | Vset | Vset2 | Vset4));
        let is_barrier = matches!(mnemonic, Some(Bar | Barrier));
        DataType::from_name(word)
            .map(Self::Type)
            .or_else(|| StateSpace::from_name(word).map(Self::Space))
            .or_else(|| Rounding::from_name(word).map(Self::Rounding))
            .or_else(|| Comparison::from_name(word).filter(|_| compares).map(Self::Comparison))
            .or_else(|| Semantics::from_name(word).map(Self::Semantics))
            .or_else(|| Scope::from_name(word).filter(|_| !is_barrier).map(Self::Scope))
            .unwrap_or_else(|| Self::untabled(word))
    }

    fn untabled(word: &'a str) -> Self {
        match word {
            "v2" => Self::Vector(2),
            "v4" => Self::Vector(4),
            "v8" => Self::Vector(8),
            // `membar` has its own name for this scope.
            "gl" => Self::Scope(Scope::Gpu),
            "ca" | "cg" | "cs" | "lu" | "cv" | "wb" | "wt" => Self::Cache(word),
            // This one adds an operand, so whoever reads the operands must see it.
            "L2::cache_hint" => Self::Word(word),
            _ if word.starts_with("L1::") || word.starts_with("L2::") => Self::Cache(word),
            _ => Shape::from_name(word).map_or(Self::Word(word), Self::Shape),
        }
    }
}

keywords! {
    /// A type that an instruction can name (5.2): those of declarations, and the alternate and packed formats.
    DataType {
        Pred = "pred",
        B1 = "b1", B8 = "b8", B16 = "b16", B32 = "b32", B64 = "b64", B128 = "b128", B1024 = "b1024",
        U2 = "u2", U4 = "u4", U8 = "u8", U16 = "u16", U32 = "u32", U64 = "u64", U16x2 = "u16x2",
        S2 = "s2", S4 = "s4", S8 = "s8", S16 = "s16", S32 = "s32", S64 = "s64", S16x2 = "s16x2",
        F16 = "f16", F16x2 = "f16x2", Bf16 = "bf16", Bf16x2 = "bf16x2", Tf32 = "tf32",
        F32 = "f32", F32x2 = "f32x2", F64 = "f64",
        E4m3 = "e4m3", E4m3x2 = "e4m3x2", E4m3x4 = "e4m3x4", E5m2 = "e5m2", E5m2x2 = "e5m2x2", E5m2x4 = "e5m2x4",
        E2m3 = "e2m3", E2m3x2 = "e2m3x2", E2m3x4 = "e2m3x4", E3m2 = "e3m2", E3m2x2 = "e3m2x2", E3m2x4 = "e3m2x4",
        E2m1 = "e2m1", E2m1x2 = "e2m1x2", E2m1x4 = "e2m1x4",
        Ue8m0 = "ue8m0", Ue8m0x2 = "ue8m0x2", Ue4m3 = "ue4m3", Ue5m3x2 = "ue5m3x2", S2f6x2 = "s2f6x2",
        B8x16 = "b8x16", B6x16P32 = "b6x16_p32", B4x16P64 = "b4x16_p64",
    }
}

keywords! {
    /// A state space as an instruction names it (5.1). An address with none is generic.
    StateSpace {
        Global = "global",
        Const = "const",
        Local = "local",
        Shared = "shared",
        SharedCta = "shared::cta",
        SharedCluster = "shared::cluster",
        Param = "param",
        ParamEntry = "param::entry",
        ParamFunc = "param::func",
    }
}

impl StateSpace {
    /// The space in which its variables are declared.
    pub const fn declared(self) -> Space {
        match self {
            Self::Global => Space::Global,
            Self::Const => Space::Const,
            Self::Local => Space::Local,
            Self::Shared | Self::SharedCta | Self::SharedCluster => Space::Shared,
            Self::Param | Self::ParamEntry | Self::ParamFunc => Space::Param,
        }
    }
}

keywords! {
    /// The memory semantics of an operation (8.4).
    Semantics {
        Weak = "weak",
        Volatile = "volatile",
        Relaxed = "relaxed",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        Sc = "sc",
    }
}

keywords! {
    /// The threads with which an operation synchronises (8.5).
    Scope {
        Cta = "cta",
        Cluster = "cluster",
        Gpu = "gpu",
        Sys = "sys",
    }
}

keywords! {
    /// A rounding modifier (6.5.2). Those that end in `i` round to a whole number.
    Rounding {
        Rn = "rn", Rna = "rna", Rz = "rz", Rm = "rm", Rp = "rp", Rs = "rs",
        Rni = "rni", Rzi = "rzi", Rmi = "rmi", Rpi = "rpi",
    }
}

keywords! {
    /// A comparison operator (9.3.1).
    Comparison {
        Eq = "eq", Ne = "ne", Lt = "lt", Le = "le", Gt = "gt", Ge = "ge",
        Lo = "lo", Ls = "ls", Hi = "hi", Hs = "hs",
        Equ = "equ", Neu = "neu", Ltu = "ltu", Leu = "leu", Gtu = "gtu", Geu = "geu",
        Num = "num", Nan = "nan",
    }
}

/// `.m16n8k16`, the shape of a product of matrices, or `.m8n8`, that of one matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The rows of the result.
    pub m: u16,
    /// Its columns.
    pub n: u16,
    /// The length of the sums in a product.
    pub k: Option<u16>,
}

impl Shape {
    fn from_name(word: &str) -> Option<Self> {
        let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
        let (n, k) = match rest.split_once('k') {
            Some((n, k)) => (n, Some(k.parse().ok()?)),
            None => (rest, None),
        };
        Some(Self { m: m.parse().ok()?, n: n.parse().ok()?, k })
    }
}
