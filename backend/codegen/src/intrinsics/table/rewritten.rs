//! Intrinsics that IR can say by itself, most of them since retired, and those that only speak to the compiler.

use warpsmith_ir::RmwOp;

use super::{ANY, Effects, Row, Spelling};
use crate::builtin::Builtin;

/// The IR that stands for a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rewrite {
    /// A target-independent intrinsic of the same arguments, cut to the type of the result.
    Builtin(Builtin),
    /// A funnel shift of a value with itself: by the second argument, or by half its width.
    Rotate(Builtin),
    /// The same bits, or the same place in another address space.
    Cast,
    /// A load of global memory that the kernel does not write.
    ReadOnlyLoad,
    Atomic(RmwOp),
    /// The intrinsic of this name on each element of a pair. The last argument is for both.
    Pairwise(&'static str),
    /// `ex2.approx` of a `double`, which PTX never had.
    DoubleExp2,
    /// `lg2.approx` of a `double`, likewise.
    DoubleLog2,
    /// The value of the option that the string names.
    Reflect,
    /// The string as a warning, if the call is still there after optimisation.
    Warning,
    /// The string as an error, likewise.
    Error,
}

const fn becomes(pattern: &'static str, signature: &'static str, rewrite: Rewrite) -> Row {
    let spelling = Spelling::Rewritten(signature, rewrite);
    Row { pattern, spelling, needs: ANY, effects: Effects::Any, convergent: false }
}

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    becomes("abs.(i=b32|ll=b64)", "$1 < $1", Rewrite::Builtin(Builtin::Abs)),
    becomes("min.(s=b16|i=b32|ll=b64)", "$1 < $1*2", Rewrite::Builtin(Builtin::SMin)),
    becomes("max.(s=b16|i=b32|ll=b64)", "$1 < $1*2", Rewrite::Builtin(Builtin::SMax)),
    becomes("min.(us=b16|ui=b32|ull=b64)", "$1 < $1*2", Rewrite::Builtin(Builtin::UMin)),
    becomes("max.(us=b16|ui=b32|ull=b64)", "$1 < $1*2", Rewrite::Builtin(Builtin::UMax)),
    becomes("clz.(i=b32|ll=b64)", "b32 < $1", Rewrite::Builtin(Builtin::Ctlz)),
    becomes("popc.(i=b32|ll=b64)", "b32 < $1", Rewrite::Builtin(Builtin::Ctpop)),
    becomes("brev(32|64)", "b$1 < b$1", Rewrite::Builtin(Builtin::BitReverse)),
    becomes("sqrt.f", "f32 < f32", Rewrite::Builtin(Builtin::Sqrt)),
    becomes("fadd.v2f32", "v2f32 < v2f32*2 #b32", Rewrite::Pairwise("nvvm.fadd.f32")),
    becomes("fadd.ftz.v2f32", "v2f32 < v2f32*2 #b32", Rewrite::Pairwise("nvvm.fadd.ftz.f32")),
    becomes("fmul.v2f32", "v2f32 < v2f32*2 #b32", Rewrite::Pairwise("nvvm.fmul.f32")),
    becomes("fmul.ftz.v2f32", "v2f32 < v2f32*2 #b32", Rewrite::Pairwise("nvvm.fmul.ftz.f32")),
    becomes("fma.v2f32", "v2f32 < v2f32*3 #b32", Rewrite::Pairwise("nvvm.fma.f32")),
    becomes("fma.ftz.v2f32", "v2f32 < v2f32*3 #b32", Rewrite::Pairwise("nvvm.fma.ftz.f32")),
    becomes("rotate.(b32|b64)", "$1 < $1 b32", Rewrite::Rotate(Builtin::Fshl)),
    becomes("rotate.right.b64", "b64 < b64 b32", Rewrite::Rotate(Builtin::Fshr)),
    becomes("swap.lo.hi.b64", "b64 < b64", Rewrite::Rotate(Builtin::Fshl)),
    becomes("bitcast.(f2i=32|d2ll=64)", "b$1 < f$1", Rewrite::Cast),
    becomes("bitcast.(i2f=32|ll2d=64)", "f$1 < b$1", Rewrite::Cast),
    becomes("move.(i8|i16|i32|i64|float=f32|double=f64)", "$1 < $1", Rewrite::Cast),
    becomes("(move.ptr|internal.addrspace.wrap)*", "p < p", Rewrite::Cast),
    becomes("ptr.gen.to.(global|shared|constant|local|param)*", "p < p", Rewrite::Cast),
    becomes("ptr.(global|shared|constant|local|param).to.gen*", "p < p", Rewrite::Cast),
    becomes("(ldg|ldu).global.(i|f|p)*", "any < p b32", Rewrite::ReadOnlyLoad),
    becomes("(ldg|ldu).global.(i|f|p)*", "any < p", Rewrite::ReadOnlyLoad),
    becomes("atomic.load.add.(f32|f64)*", "$1 < p $1", Rewrite::Atomic(RmwOp::FAdd)),
    becomes("atomic.load.inc.32*", "b32 < p b32", Rewrite::Atomic(RmwOp::UIncWrap)),
    becomes("atomic.load.dec.32*", "b32 < p b32", Rewrite::Atomic(RmwOp::UDecWrap)),
    becomes("ex2.approx.(d|f64)", "f64 < f64", Rewrite::DoubleExp2),
    becomes("lg2.approx.d", "f64 < f64", Rewrite::DoubleLog2),
    becomes("reflect*", "b32 < p", Rewrite::Reflect),
    becomes("compiler.warn*", "< p", Rewrite::Warning),
    becomes("compiler.error*", "< p", Rewrite::Error),
];
