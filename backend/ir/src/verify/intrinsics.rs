//! The signatures of LLVM's common target-independent intrinsics. Any other is taken as it is declared.

use super::{Checked, Verifier, fault, require};
use crate::{Body, ConstKind, InstData, Module, Op, Type, Value};

/// The name of an intrinsic, after `llvm.`, without the types at its end.
pub(crate) fn stem(name: &str) -> &str {
    let is_type =
        |part: &str| part.trim_start_matches(['b', 'f', 'i', 'p', 'v']).starts_with(|next: char| next.is_ascii_digit());
    let mut stem = name;
    while let Some((rest, _)) = stem.rsplit_once('.').filter(|&(_, last)| is_type(last)) {
        stem = rest;
    }
    stem
}

/// The result and then the parameters. `I` and `F` are each one type of integers or floats, and `i` and `f` any; `e` is
/// an element of the last parameter, `T` the type of the first, and `j` and `b` integers and bits with as many lanes
/// as the first. `o`, `x` and `m` are pairs of `T` with `b`, `j` and `T`; `1` is a constant `i1`, and `3` a constant `i32`.
fn shape_of(stem: &str) -> Option<&'static [u8]> {
    Some(match stem {
        "ctpop" | "bswap" | "bitreverse" => b"II",
        "abs" | "ctlz" | "cttz" => b"II1",
        "smin" | "smax" | "umin" | "umax" | "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" | "sshl.sat"
        | "ushl.sat" => b"III",
        "fshl" | "fshr" => b"IIII",
        "scmp" | "ucmp" => b"jII",
        "clmul" | "expect" => b"III",
        "smul.fix" | "umul.fix" | "sdiv.fix" | "udiv.fix" | "smul.fix.sat" | "umul.fix.sat" | "sdiv.fix.sat"
        | "udiv.fix.sat" => b"III3",
        "ptrmask" => b"TTj",
        "ssa.copy" | "launder.invariant.group" | "strip.invariant.group" | "threadlocal.address" | "vector.reverse" => {
            b"TT"
        }
        "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" | "exp10" | "arithmetic.fence" => b"FF",
        "is.fpclass" => b"bF3",
        "frexp" => b"xF",
        "modf" | "sincos" => b"mF",
        "convert.to.fp16" => b"jf",
        "convert.from.fp16" => b"fi",
        "fabs" | "sqrt" | "floor" | "ceil" | "trunc" | "rint" | "nearbyint" | "round" | "roundeven"
        | "canonicalize" | "sin" | "cos" | "exp" | "exp2" | "log" | "log2" | "log10" => b"FF",
        "copysign" | "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" | "pow" | "atan2" => {
            b"FFF"
        }
        "fma" | "fmuladd" => b"FFFF",
        "ldexp" | "powi" => b"FFi",
        "fptosi.sat" | "fptoui.sat" | "lround" | "llround" | "lrint" | "llrint" => b"jf",
        "vector.reduce.fadd" | "vector.reduce.fmul" => b"eef",
        _ if stem.starts_with("vector.reduce.f") => b"ef",
        _ if stem.starts_with("vector.reduce.") => b"ei",
        _ if stem.ends_with(".with.overflow") && !stem.starts_with("nvvm.") => b"oII",
        _ => return None,
    })
}

impl Verifier<'_> {
    /// Checks a call of the intrinsic `llvm.name`, whose arguments have these types.
    pub(super) fn intrinsic(&self, name: &str, body: &Body, call: &InstData, types: &[Type]) -> Checked {
        if name.starts_with("nvvm.") {
            return Ok(());
        }
        let (cx, stem, arguments) = (self.cx, stem(name), call.arguments(self.cx));
        match (stem, arguments) {
            ("lifetime.start" | "lifetime.end", &[pointer]) => {
                require(is_slot(self.module, body, pointer), "only a stack slot has a lifetime")
            }
            ("bswap", _) if cx.int_bits(cx.scalar_type(call.ty)).is_some_and(|bits| bits % 16 != 0) => {
                fault("`bswap` needs an even number of bytes")
            }
            _ => require(
                shape_of(stem).is_none_or(|shape| self.has_shape(shape, call.ty, arguments, types)),
                "the call does not fit this intrinsic",
            ),
        }
    }

    fn has_shape(&self, shape: &[u8], result: Type, arguments: &[Value], types: &[Type]) -> bool {
        let (cx, Some((&first, &last))) = (self.cx, types.first().zip(types.last())) else { return false };
        let lanes = |ty: Type| cx.as_vector(ty).map(|(_, count)| count);
        let is_alongside = |ty: Type| self.is_integers(ty) && lanes(ty) == lanes(first);
        let is_flags = |ty: Type| is_alongside(ty) && cx.scalar_type(ty) == Type::I1;
        let second = |ty: Type| {
            cx.member_type(ty, 1).filter(|_| cx.member_count(ty) == 2 && cx.member_type(ty, 0) == Some(first))
        };
        let ends_in_constant = arguments.last().is_some_and(|&last| cx.as_uint(last).is_some());
        let fits = |(&letter, &ty): (&u8, &Type)| match letter {
            b'I' => ty == first && self.is_integers(ty),
            b'F' => ty == first && self.is_floats(ty),
            b'i' => self.is_integers(ty),
            b'f' => self.is_floats(ty),
            b'e' => cx.as_vector(last).is_some_and(|(element, _)| element == ty),
            b'T' => cx.same_type(ty, first),
            b'j' => is_alongside(ty),
            b'b' => is_flags(ty),
            b'o' => second(ty).is_some_and(is_flags),
            b'x' => second(ty).is_some_and(is_alongside),
            b'm' => second(ty) == Some(first),
            b'3' => ty == Type::I32 && ends_in_constant,
            _ => ty == Type::I1 && ends_in_constant,
        };
        shape.len() == types.len() + 1 && shape.iter().zip([&result].into_iter().chain(types)).all(fits)
    }
}

fn is_slot(module: &Module, body: &Body, pointer: Value) -> bool {
    body.definition(pointer).is_some_and(|data| matches!(data.op, Op::Alloca { .. }))
        || module.cx.const_kind(pointer) == Some(&ConstKind::Poison)
}
