//! The signatures of LLVM's target-independent intrinsics, in each form that they have had.

use crate::Type;

/// What the result or a parameter must be.
///
/// Most intrinsics have one type that the others follow from, their *subject*. It is that of the first parameter, or else
/// the result, whose slot says so. Any other such slot must have the same type.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Subject(Class),
    Any(Class),
    VectorOf(Class),
    Exactly(Type),
    /// A constant integer of this type.
    Constant(Type),
    /// With as many elements as the subject, or a scalar if that is one.
    Alongside(Class),
    /// The type of the subject's elements.
    Element,
    /// A vector of those, of any length.
    Part,
    /// A vector of those, so many times as long.
    Longer(u32),
    /// A struct of so many equal vectors, which together are as long as the subject.
    Parts(u32),
    /// A struct of the subject and this.
    Pair(&'static Slot),
}

/// A set of types. Those in the plural take in vectors.
#[derive(Clone, Copy)]
pub(super) enum Class {
    Value,
    Vector,
    Integer,
    Integers,
    Flags,
    Floats,
    Pointer,
    Pointers,
}

/// The result, and then the parameters.
pub(super) type Shape = &'static [Slot];

const VOID: Slot = Slot::Exactly(Type::VOID);
const BIT: Slot = Slot::Exactly(Type::I1);
const BYTE: Slot = Slot::Exactly(Type::I8);
const WORD: Slot = Slot::Exactly(Type::I32);
const LONG: Slot = Slot::Exactly(Type::I64);
const CONSTANT_BIT: Slot = Slot::Constant(Type::I1);
const CONSTANT_WORD: Slot = Slot::Constant(Type::I32);
const CONSTANT_LONG: Slot = Slot::Constant(Type::I64);
const ANY: Slot = Slot::Any(Class::Value);
const INTEGER: Slot = Slot::Any(Class::Integer);
const POINTER: Slot = Slot::Any(Class::Pointer);

const SAME: Slot = Slot::Subject(Class::Value);
const INTS: Slot = Slot::Subject(Class::Integers);
const FLOATS: Slot = Slot::Subject(Class::Floats);
const POINTERS: Slot = Slot::Subject(Class::Pointers);
const VECTOR: Slot = Slot::Subject(Class::Vector);

const LANE_INTS: Slot = Slot::Alongside(Class::Integers);
const LANE_FLAGS: Slot = Slot::Alongside(Class::Flags);
const LANE_FLOATS: Slot = Slot::Alongside(Class::Floats);
const LANE_POINTERS: Slot = Slot::Alongside(Class::Pointers);

/// The shapes of `llvm.name` or `llvm.experimental.name`, one of which a call must have, if it has any.
///
/// As in LLVM, the longest run of dotted words that is known decides, whatever follows it.
pub(super) fn shapes_of(name: &str) -> &'static [Shape] {
    let ends = name.match_indices('.').map(|(at, _)| at).chain([name.len()]).take(MOST_WORDS);
    let known = |stem| integer(stem).or_else(|| float(stem)).or_else(|| vector(stem)).or_else(|| memory(stem));
    ends.filter_map(|end| known(&name[..end]).or_else(|| hint(&name[..end]))).last().unwrap_or(&[])
}

/// No name below has more.
const MOST_WORDS: usize = 4;

fn integer(stem: &str) -> Option<&'static [Shape]> {
    Some(match stem {
        "ctpop" | "bswap" | "bitreverse" => &[&[INTS, INTS]],
        "abs" | "ctlz" | "cttz" => &[&[INTS, INTS, CONSTANT_BIT]],
        "smin" | "smax" | "umin" | "umax" | "clmul" => &[&[INTS, INTS, INTS]],
        "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" | "sshl.sat" | "ushl.sat" => &[&[INTS, INTS, INTS]],
        "fshl" | "fshr" => &[&[INTS, INTS, INTS, INTS]],
        "scmp" | "ucmp" => &[&[LANE_INTS, INTS, INTS]],
        "smul.fix" | "umul.fix" | "sdiv.fix" | "udiv.fix" => &[&[INTS, INTS, INTS, CONSTANT_WORD]],
        "sadd.with.overflow" | "ssub.with.overflow" | "smul.with.overflow" => &[&[Slot::Pair(&LANE_FLAGS), INTS, INTS]],
        "uadd.with.overflow" | "usub.with.overflow" | "umul.with.overflow" => &[&[Slot::Pair(&LANE_FLAGS), INTS, INTS]],
        "ptrmask" => &[&[POINTERS, POINTERS, LANE_INTS]],
        _ => return None,
    })
}

fn float(stem: &str) -> Option<&'static [Shape]> {
    Some(match stem {
        "fabs" | "sqrt" | "canonicalize" | "arithmetic.fence" => &[&[FLOATS, FLOATS]],
        "floor" | "ceil" | "trunc" | "rint" | "nearbyint" | "round" | "roundeven" => &[&[FLOATS, FLOATS]],
        "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" => &[&[FLOATS, FLOATS]],
        "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" => &[&[FLOATS, FLOATS]],
        "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" => &[&[FLOATS, FLOATS, FLOATS]],
        "copysign" | "pow" | "atan2" => &[&[FLOATS, FLOATS, FLOATS]],
        "fma" | "fmuladd" => &[&[FLOATS, FLOATS, FLOATS, FLOATS]],
        "ldexp" | "powi" => &[&[FLOATS, FLOATS, INTEGER], &[FLOATS, FLOATS, LANE_INTS]],
        "frexp" => &[&[Slot::Pair(&LANE_INTS), FLOATS]],
        "modf" | "sincos" => &[&[Slot::Pair(&FLOATS), FLOATS]],
        "is.fpclass" => &[&[LANE_FLAGS, FLOATS, CONSTANT_WORD]],
        "fptosi.sat" | "fptoui.sat" | "lround" | "llround" | "lrint" | "llrint" => &[&[LANE_INTS, FLOATS]],
        "fptrunc.round" => &[&[LANE_FLOATS, FLOATS, Slot::Exactly(Type::METADATA)]],
        "convert.to.fp16" => &[&[LANE_INTS, FLOATS]],
        "convert.from.fp16" => &[&[FLOATS, LANE_INTS]],
        "get.rounding" | "flt.rounds" => &[&[WORD]],
        _ => return None,
    })
}

fn vector(stem: &str) -> Option<&'static [Shape]> {
    Some(match stem {
        "vector.reduce.fadd" | "vector.reduce.fmul" | "vector.reduce.v2" => &[&[Slot::Element, Slot::Element, FLOATS]],
        "vector.reduce.fmin" | "vector.reduce.fminimum" => &[&[Slot::Element, FLOATS]],
        "vector.reduce.fmax" | "vector.reduce.fmaximum" => &[&[Slot::Element, FLOATS]],
        "vector.reduce.add" | "vector.reduce.mul" => &[&[Slot::Element, INTS]],
        "vector.reduce.and" | "vector.reduce.or" | "vector.reduce.xor" => &[&[Slot::Element, INTS]],
        "vector.reduce.smin" | "vector.reduce.smax" => &[&[Slot::Element, INTS]],
        "vector.reduce.umin" | "vector.reduce.umax" => &[&[Slot::Element, INTS]],
        "vector.reverse" => &[&[VECTOR, VECTOR]],
        "vector.extract" => &[&[Slot::Part, VECTOR, CONSTANT_LONG]],
        "vector.extract.last.active" => &[&[Slot::Element, VECTOR, LANE_FLAGS, Slot::Element]],
        "vector.insert" => &[&[VECTOR, VECTOR, Slot::Part, CONSTANT_LONG]],
        "vector.splice" => &[&[VECTOR, VECTOR, VECTOR, WORD]],
        "vector.compress" => &[&[VECTOR, VECTOR, LANE_FLAGS, VECTOR]],
        "vector.interleave2" => &[&[Slot::Longer(2), VECTOR, VECTOR]],
        "vector.interleave3" => &[&[Slot::Longer(3), VECTOR, VECTOR, VECTOR]],
        "vector.interleave4" => &[&[Slot::Longer(4), VECTOR, VECTOR, VECTOR, VECTOR]],
        "vector.deinterleave2" => &[&[Slot::Parts(2), VECTOR]],
        "vector.deinterleave3" => &[&[Slot::Parts(3), VECTOR]],
        "vector.deinterleave4" => &[&[Slot::Parts(4), VECTOR]],
        "stepvector" => &[&[Slot::VectorOf(Class::Integers)]],
        "get.active.lane.mask" => &[&[Slot::VectorOf(Class::Flags), Slot::Subject(Class::Integer), INTS]],
        "cttz.elts" => &[&[INTEGER, Slot::VectorOf(Class::Integers), CONSTANT_BIT]],
        _ => return None,
    })
}

/// A copy or a fill had its alignment among the arguments before LLVM 7, and a masked access before LLVM 22.
fn memory(stem: &str) -> Option<&'static [Shape]> {
    Some(match stem {
        "memcpy" | "memmove" => {
            &[&[VOID, POINTER, POINTER, INTEGER, BIT], &[VOID, POINTER, POINTER, INTEGER, WORD, BIT]]
        }
        "memcpy.element" | "memmove.element" => &[&[VOID, POINTER, POINTER, INTEGER, WORD]],
        "memset" => &[&[VOID, POINTER, BYTE, INTEGER, BIT], &[VOID, POINTER, BYTE, INTEGER, WORD, BIT]],
        "memset.element" => &[&[VOID, POINTER, BYTE, INTEGER, WORD]],
        "memset.pattern" => &[&[VOID, POINTER, ANY, INTEGER, BIT]],
        "masked.load" => {
            &[&[VECTOR, POINTER, LANE_FLAGS, VECTOR], &[VECTOR, POINTER, CONSTANT_WORD, LANE_FLAGS, VECTOR]]
        }
        "masked.store" => &[&[VOID, VECTOR, POINTER, LANE_FLAGS], &[VOID, VECTOR, POINTER, CONSTANT_WORD, LANE_FLAGS]],
        "masked.gather" => {
            &[&[VECTOR, LANE_POINTERS, LANE_FLAGS, VECTOR], &[VECTOR, LANE_POINTERS, CONSTANT_WORD, LANE_FLAGS, VECTOR]]
        }
        "masked.scatter" => {
            &[&[VOID, VECTOR, LANE_POINTERS, LANE_FLAGS], &[VOID, VECTOR, LANE_POINTERS, CONSTANT_WORD, LANE_FLAGS]]
        }
        "masked.expandload" => &[&[VECTOR, POINTER, LANE_FLAGS, VECTOR]],
        "masked.compressstore" => &[&[VOID, VECTOR, POINTER, LANE_FLAGS]],
        "va_start" | "va_end" | "stackrestore" => &[&[VOID, POINTER]],
        "va_copy" => &[&[VOID, POINTER, POINTER]],
        "stacksave" => &[&[POINTER]],
        "lifetime.start" | "lifetime.end" => &[&[VOID, POINTER], &[VOID, LONG, POINTER]],
        "returnaddress" | "frameaddress" => &[&[POINTER, WORD]],
        _ => return None,
    })
}

/// Those that compute nothing. Several have gained arguments over time.
fn hint(stem: &str) -> Option<&'static [Shape]> {
    Some(match stem {
        "ssa.copy" => &[&[SAME, SAME]],
        "launder.invariant.group" | "strip.invariant.group" | "threadlocal.address" => &[&[POINTERS, POINTERS]],
        "expect" => &[&[INTS, INTS, INTS]],
        "expect.with.probability" => &[&[INTS, INTS, INTS, Slot::Exactly(Type::DOUBLE)]],
        "annotation" => &[&[INTS, INTS, POINTER, POINTER, WORD]],
        "ptr.annotation" => {
            &[&[POINTERS, POINTERS, POINTER, POINTER, WORD], &[POINTERS, POINTERS, POINTER, POINTER, WORD, POINTER]]
        }
        "var.annotation" => {
            &[&[VOID, POINTER, POINTER, POINTER, WORD], &[VOID, POINTER, POINTER, POINTER, WORD, POINTER]]
        }
        "objectsize" => &[&[INTEGER, POINTER, BIT], &[INTEGER, POINTER, BIT, BIT], &[INTEGER, POINTER, BIT, BIT, BIT]],
        "prefetch" => &[&[VOID, POINTER, WORD, WORD], &[VOID, POINTER, WORD, WORD, WORD]],
        "invariant.start" => &[&[POINTER, LONG, POINTER]],
        "invariant.end" => &[&[VOID, POINTER, LONG, POINTER]],
        "is.constant" => &[&[BIT, ANY]],
        "assume" => &[&[VOID, BIT]],
        "trap" | "debugtrap" | "donothing" | "sideeffect" => &[&[VOID]],
        "ubsantrap" => &[&[VOID, BYTE]],
        "readcyclecounter" | "readsteadycounter" => &[&[LONG]],
        "allow.ubsan.check" => &[&[BIT, BYTE]],
        "allow.runtime.check" => &[&[BIT, Slot::Exactly(Type::METADATA)]],
        "widenable.condition" => &[&[BIT]],
        _ => return None,
    })
}

/// Whether `llvm.name` has no result, whatever it takes.
pub(super) fn gives_nothing(name: &str) -> bool {
    let stems = ["dbg.", "fake.use", "pseudoprobe", "codeview.annotation", "noalias.scope.decl"];
    stems.iter().any(|stem| name.starts_with(stem))
}
