//! Every mnemonic, in the order of section 9.7 of the ISA.
//!
//! A row says which operands are results, what the oldest form needs, and which lists of [rules](super::rule) say what
//! later forms need. The figures are those of each instruction's "PTX ISA Notes" and "Target ISA Notes". Where ptxas
//! asks for more than those, the table does too. What came after PTX 9.1 is here as far as LLVM uses it. `tests/isa` holds
//! the table to ptxas 12.9 and 13.5.

mod arithmetic;
mod matrix;
mod memory;
mod texture;
mod threads;

use super::rule::Rule;
use crate::{Needs, Target};
use Results::{Accumulator, BeforeAddress, Branch, Call, First, FirstTwo, FirstWith, Nothing};
use {arithmetic::*, matrix::*, memory::*, texture::*, threads::*};

pub(super) struct Row {
    pub results: Results,
    pub needs: Needs,
    pub rules: &'static [&'static [Rule]],
}

/// Which operands an instruction does more with than read. An address is never a result.
#[derive(Clone, Copy)]
pub(super) enum Results {
    Nothing,
    First,
    FirstTwo,
    /// The first, in the forms that have this modifier.
    FirstWith(&'static str),
    /// Those before the address of `tcgen05.ld`: one, or two where it also reduces.
    BeforeAddress,
    /// The first, which it also reads, if that is a vector.
    Accumulator,
    /// None, and the operand at this position names labels.
    Branch(usize),
    /// Those in the parentheses before the function.
    Call,
}

const ANY: Needs = Needs::NOTHING;

const fn sm(sm: u16, version: u8) -> Needs {
    Needs::new(sm, version)
}

const HOPPER: &[Target] = &[Target::arch(90)];
/// Every `a` and `f` target from sm_100 on.
const BLACKWELL: &[Target] = &[Target::family(100), Target::family(101), Target::family(120)];
/// Those, and sm_90a.
const HOPPER_ON: &[Target] = &[Target::arch(90), Target::family(100), Target::family(101), Target::family(120)];
/// The targets that have tensor memory.
const TENSOR_MEMORY: &[Target] = &[Target::family(100), Target::family(101)];
const FAMILY_100: &[Target] = &[Target::family(100)];
const FAMILY_107: &[Target] = &[Target::family(107)];
const SM_107A: &[Target] = &[Target::arch(107)];
const FAMILY_120: &[Target] = &[Target::family(120)];

/// The forms that were taken out, each with the targets and versions that lack it.
pub(super) const REMOVED: &[(Mnemonic, &str, Needs)] = &[
    (Mnemonic::Shfl, "!sync", sm(70, 64)),
    (Mnemonic::Shfl, "!sync", sm(75, 63)),
    (Mnemonic::Vote, "!sync", sm(70, 64)),
    (Mnemonic::Vote, "!sync", sm(75, 63)),
    (Mnemonic::Wmma, "satfinite !s32", sm(70, 65)),
    (Mnemonic::Wmma, "!aligned", sm(70, 63)),
];

macro_rules! mnemonics {
    ($($member:ident $name:literal: $results:expr, $needs:expr $(, $rules:ident)*;)*) => {
        /// The first word of an opcode.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Mnemonic {
            $(#[doc = concat!("`", $name, "`")] $member,)*
        }

        impl Mnemonic {
            /// Every mnemonic, in the order of the ISA.
            pub const ALL: &[Self] = &[$(Self::$member,)*];

            /// How it is spelt.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$member => $name,)*
                }
            }

            /// The mnemonic that is spelt `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$member),)*
                    _ => None,
                }
            }

            pub(super) fn row(self) -> &'static Row {
                static ROWS: &[Row] = &[$(Row { results: $results, needs: $needs, rules: &[$($rules),*] },)*];
                &ROWS[self as usize]
            }
        }
    };
}

mnemonics! {
    // 9.7.1 to 9.7.5: arithmetic
    Add "add": First, ANY, DOUBLE, SUM;
    Sub "sub": First, ANY, DOUBLE, SUM;
    Mul "mul": First, ANY, DOUBLE, SUM;
    Mad "mad": First, ANY, DOUBLE, MAD;
    Mul24 "mul24": First, ANY;
    Mad24 "mad24": First, ANY;
    Sad "sad": First, ANY;
    Div "div": First, ANY, DOUBLE, ROUNDED;
    Rem "rem": First, ANY;
    Abs "abs": First, ANY, DOUBLE, ABS;
    Neg "neg": First, ANY, DOUBLE, NEG;
    Min "min": First, ANY, DOUBLE, EXTREME;
    Max "max": First, ANY, DOUBLE, EXTREME;
    Popc "popc": First, sm(20, 20);
    Clz "clz": First, sm(20, 20);
    Bfind "bfind": First, sm(20, 20);
    Fns "fns": First, sm(30, 60);
    Brev "brev": First, sm(20, 20);
    Bfe "bfe": First, sm(20, 20);
    Bfi "bfi": First, sm(20, 20);
    Szext "szext": First, sm(70, 76);
    Bmsk "bmsk": First, sm(70, 76);
    Dp4a "dp4a": First, sm(61, 50);
    Dp2a "dp2a": First, sm(61, 50);
    Addc "addc": First, sm(10, 12), CARRY;
    Subc "subc": First, sm(10, 12), CARRY;
    Madc "madc": First, sm(20, 30), CARRY;
    Testp "testp": First, sm(20, 20);
    Copysign "copysign": First, sm(20, 20);
    Fma "fma": First, sm(13, 14), FMA;
    Rcp "rcp": First, ANY, DOUBLE, ROUNDED, RCP;
    Sqrt "sqrt": First, ANY, DOUBLE, ROUNDED;
    Rsqrt "rsqrt": First, ANY, DOUBLE, APPROXIMATE, RSQRT;
    Sin "sin": First, ANY, APPROXIMATE;
    Cos "cos": First, ANY, APPROXIMATE;
    Lg2 "lg2": First, ANY, APPROXIMATE;
    Ex2 "ex2": First, ANY, APPROXIMATE;
    Tanh "tanh": First, sm(75, 70), APPROXIMATE;

    // 9.7.6 to 9.7.8: comparison, logic and shifts
    Set "set": First, ANY, DOUBLE, COMPARE, SET;
    Setp "setp": First, ANY, DOUBLE, COMPARE;
    Selp "selp": First, ANY, DOUBLE;
    Slct "slct": First, ANY, DOUBLE;
    And "and": First, ANY;
    Or "or": First, ANY;
    Xor "xor": First, ANY;
    Not "not": First, ANY;
    Cnot "cnot": First, ANY;
    Lop3 "lop3": First, sm(50, 43), LOP3;
    Shf "shf": First, sm(32, 31);
    Shl "shl": First, ANY;
    Shr "shr": First, ANY;

    // 9.7.9: data movement and conversion
    Mov "mov": First, ANY, DOUBLE, WIDE;
    Shfl "shfl": First, sm(30, 30), SHFL;
    Prmt "prmt": First, sm(20, 20);
    Ld "ld": First, ANY, DOUBLE, SPACES, HINTS, WIDE, ACCESS;
    Ldu "ldu": First, sm(10, 20), DOUBLE, WIDE;
    St "st": Nothing, ANY, DOUBLE, SPACES, HINTS, WIDE, ACCESS, ASYNC;
    Multimem "multimem": First, sm(90, 81), MULTIMEM;
    Prefetch "prefetch": Nothing, sm(20, 20), PREFETCH;
    Prefetchu "prefetchu": Nothing, sm(20, 20);
    Applypriority "applypriority": Nothing, sm(80, 74), PRIORITY;
    Discard "discard": Nothing, sm(80, 74);
    Createpolicy "createpolicy": First, sm(80, 74);
    Isspacep "isspacep": First, sm(20, 20), SPACES, WINDOW;
    Cvta "cvta": First, sm(20, 20), SPACES, WINDOW;
    Cvt "cvt": First, ANY, DOUBLE, CVT;
    Spcompress "spcompress": FirstTwo, Needs::only(SM_107A, 94);
    Spdecompress "spdecompress": First, Needs::only(SM_107A, 94);
    Mapa "mapa": First, sm(90, 78);
    Getctarank "getctarank": First, sm(90, 78);
    Cp "cp": Nothing, sm(80, 70), SPACES, HINTS, COPY;
    Tensormap "tensormap": Nothing, sm(90, 83), TENSORMAP;

    // 9.7.10 and 9.7.11: textures and surfaces
    Tex "tex": First, ANY, FETCH, TEX;
    Tld4 "tld4": First, sm(20, 22), FETCH, TLD4;
    Txq "txq": First, sm(10, 15), QUERY;
    Istypep "istypep": First, sm(30, 40);
    Suld "suld": First, sm(10, 15), SURFACE;
    Sust "sust": Nothing, sm(10, 15), SURFACE;
    Sured "sured": Nothing, sm(20, 20), SURED;
    Suq "suq": First, sm(10, 15), QUERY;

    // 9.7.12: control flow
    Bra "bra": Branch(0), ANY;
    Brx "brx": Branch(1), sm(30, 60);
    Call "call": Call, ANY;
    Ret "ret": Nothing, ANY;
    Exit "exit": Nothing, ANY;

    // 9.7.13: synchronisation and communication
    Bar "bar": FirstWith("red"), ANY, BAR;
    Barrier "barrier": FirstWith("red"), sm(30, 60), BARRIER;
    Membar "membar": Nothing, sm(10, 14), MEMBAR;
    Fence "fence": Nothing, sm(70, 60), FENCE;
    Atom "atom": First, sm(11, 11), SPACES, HINTS, WIDE, ATOMIC;
    Red "red": Nothing, sm(11, 12), SPACES, HINTS, ATOMIC, ASYNC;
    Vote "vote": First, sm(12, 12), VOTE;
    Match "match": First, sm(70, 60);
    Activemask "activemask": First, sm(30, 62);
    Redux "redux": First, sm(80, 70), REDUX;
    Griddepcontrol "griddepcontrol": Nothing, sm(90, 78);
    Elect "elect": First, sm(90, 80);
    Mbarrier "mbarrier": First, sm(80, 70), SPACES, MBARRIER;
    Clusterlaunchcontrol "clusterlaunchcontrol": First, sm(100, 86), LAUNCH_CONTROL;

    // 9.7.14 to 9.7.16: matrices
    Wmma "wmma": First, sm(70, 60), SPACES, WMMA;
    Mma "mma": First, sm(70, 64), MMA;
    Ldmatrix "ldmatrix": First, sm(75, 65), SPACES, MOVE;
    Stmatrix "stmatrix": Nothing, sm(90, 78), MOVE;
    Movmatrix "movmatrix": First, sm(75, 78);
    Wgmma "wgmma": Accumulator, Needs::only(HOPPER, 80), WGMMA;
    Tcgen05 "tcgen05": BeforeAddress, Needs::only(TENSOR_MEMORY, 86), TCGEN05;

    // 9.7.17: the stack
    Stacksave "stacksave": First, sm(52, 73);
    Stackrestore "stackrestore": Nothing, sm(52, 73);
    Alloca "alloca": First, sm(52, 73);

    // 9.7.18: video instructions
    Vadd "vadd": First, sm(20, 20);
    Vsub "vsub": First, sm(20, 20);
    Vabsdiff "vabsdiff": First, sm(20, 20);
    Vmin "vmin": First, sm(20, 20);
    Vmax "vmax": First, sm(20, 20);
    Vshl "vshl": First, sm(20, 20);
    Vshr "vshr": First, sm(20, 20);
    Vmad "vmad": First, sm(20, 20);
    Vset "vset": First, sm(20, 20);
    Vadd2 "vadd2": First, sm(30, 30);
    Vsub2 "vsub2": First, sm(30, 30);
    Vavrg2 "vavrg2": First, sm(30, 30);
    Vabsdiff2 "vabsdiff2": First, sm(30, 30);
    Vmin2 "vmin2": First, sm(30, 30);
    Vmax2 "vmax2": First, sm(30, 30);
    Vset2 "vset2": First, sm(30, 30);
    Vadd4 "vadd4": First, sm(30, 30);
    Vsub4 "vsub4": First, sm(30, 30);
    Vavrg4 "vavrg4": First, sm(30, 30);
    Vabsdiff4 "vabsdiff4": First, sm(30, 30);
    Vmin4 "vmin4": First, sm(30, 30);
    Vmax4 "vmax4": First, sm(30, 30);
    Vset4 "vset4": First, sm(30, 30);

    // 9.7.19: the rest
    Brkpt "brkpt": Nothing, sm(11, 10);
    Nanosleep "nanosleep": Nothing, sm(70, 63);
    Pmevent "pmevent": Nothing, sm(10, 14), PMEVENT;
    Trap "trap": Nothing, ANY;
    Setmaxnreg "setmaxnreg": Nothing, Needs::only(HOPPER_ON, 80);
}
