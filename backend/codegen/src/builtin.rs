//! What a call calls: one of LLVM's target-independent intrinsics, one of NVVM's, inline assembly or a function.
//!
//! Each name is read once, so that no pass compares strings.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use warpsmith_ir::{ConstKind, Context, Global, InstData, Module, Op};

use crate::intrinsics::{self, Intrinsic, Rewrite};

macro_rules! builtins {
    ($($variant:ident $name:literal,)*) => {
        /// A target-independent intrinsic, whatever its types.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Builtin {
            $($variant,)*
        }

        impl Builtin {
            const NAMES: &[&str] = &[$($name,)*];

            /// What stands between `llvm.` and the types.
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Builtin::$variant => $name,)*
                }
            }

            pub(crate) fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Builtin::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

builtins! {
    SMin "smin", SMax "smax", UMin "umin", UMax "umax", Abs "abs",
    Ctpop "ctpop", Ctlz "ctlz", Cttz "cttz", BitReverse "bitreverse", Fshl "fshl", Fshr "fshr",
    Fabs "fabs", CopySign "copysign", Sqrt "sqrt", Fma "fma", FMulAdd "fmuladd",
    MinNum "minnum", MaxNum "maxnum", Minimum "minimum", Maximum "maximum",
    Floor "floor", Ceil "ceil", Trunc "trunc", RoundEven "roundeven",
    Sin "sin", Cos "cos", Tanh "tanh", Exp2 "exp2", Log2 "log2",
    FpToSiSat "fptosi.sat", FpToUiSat "fptoui.sat",
    Memcpy "memcpy", Memmove "memmove", Memset "memset",
    Trap "trap", DebugTrap "debugtrap", StackSave "stacksave", StackRestore "stackrestore",
    ReadCycleCounter "readcyclecounter", ReadSteadyCounter "readsteadycounter",
    VaStart "va_start", VaEnd "va_end", VaCopy "va_copy",
    DbgDeclare "dbg.declare", DbgValue "dbg.value", DbgLabel "dbg.label", DbgAssign "dbg.assign",

    // Legalisation leaves none of the rest.
    Bswap "bswap", Clmul "clmul", SCmp "scmp", UCmp "ucmp", PtrMask "ptrmask", UbsanTrap "ubsantrap",
    SAddOverflow "sadd.with.overflow", UAddOverflow "uadd.with.overflow",
    SSubOverflow "ssub.with.overflow", USubOverflow "usub.with.overflow",
    SMulOverflow "smul.with.overflow", UMulOverflow "umul.with.overflow",
    SAddSat "sadd.sat", UAddSat "uadd.sat", SSubSat "ssub.sat", USubSat "usub.sat",
    SShlSat "sshl.sat", UShlSat "ushl.sat",
    SMulFix "smul.fix", UMulFix "umul.fix", SMulFixSat "smul.fix.sat", UMulFixSat "umul.fix.sat",
    SDivFix "sdiv.fix", UDivFix "udiv.fix", SDivFixSat "sdiv.fix.sat", UDivFixSat "udiv.fix.sat",

    Rint "rint", NearbyInt "nearbyint", Round "round", LRint "lrint", LlRint "llrint", LRound "lround",
    LlRound "llround", MinimumNum "minimumnum", MaximumNum "maximumnum", Canonicalize "canonicalize",
    Ldexp "ldexp", Frexp "frexp", Modf "modf", Powi "powi", IsFpClass "is.fpclass", FpTruncRound "fptrunc.round",
    Constrained "constrained", ConvertToFp16 "convert.to.fp16", ConvertFromFp16 "convert.from.fp16",

    ReduceAdd "vector.reduce.add", ReduceMul "vector.reduce.mul", ReduceAnd "vector.reduce.and",
    ReduceOr "vector.reduce.or", ReduceXor "vector.reduce.xor", ReduceSMin "vector.reduce.smin",
    ReduceSMax "vector.reduce.smax", ReduceUMin "vector.reduce.umin", ReduceUMax "vector.reduce.umax",
    ReduceFAdd "vector.reduce.fadd", ReduceFMul "vector.reduce.fmul", ReduceFMin "vector.reduce.fmin",
    ReduceFMax "vector.reduce.fmax", ReduceFMinimum "vector.reduce.fminimum", ReduceFMaximum "vector.reduce.fmaximum",
    StepVector "stepvector", VectorReverse "vector.reverse", VectorExtract "vector.extract",
    VectorInsert "vector.insert", VectorCompress "vector.compress", VectorSplice "vector.splice",
    VectorSpliceLeft "vector.splice.left", VectorSpliceRight "vector.splice.right",
    Interleave2 "vector.interleave2", Interleave3 "vector.interleave3", Interleave4 "vector.interleave4",
    Deinterleave2 "vector.deinterleave2", Deinterleave3 "vector.deinterleave3", Deinterleave4 "vector.deinterleave4",
    ActiveLaneMask "get.active.lane.mask", CttzElements "cttz.elts",

    MaskedLoad "masked.load", MaskedStore "masked.store", MaskedGather "masked.gather",
    MaskedScatter "masked.scatter", MaskedExpandLoad "masked.expandload", MaskedCompressStore "masked.compressstore",
    MemsetPattern "memset.pattern",

    Expect "expect", Annotation "annotation", PtrAnnotation "ptr.annotation", SsaCopy "ssa.copy",
    LaunderInvariantGroup "launder.invariant.group", StripInvariantGroup "strip.invariant.group",
    ThreadLocalAddress "threadlocal.address", ArithmeticFence "arithmetic.fence", InvariantStart "invariant.start",
    IsConstant "is.constant", ObjectSize "objectsize", GetRounding "get.rounding", FltRounds "flt.rounds",
    AllowRuntimeCheck "allow.runtime.check", AllowUbsanCheck "allow.ubsan.check",
    WidenableCondition "widenable.condition", ReturnAddress "returnaddress", FrameAddress "frameaddress",
    Assume "assume", LifetimeStart "lifetime.start", LifetimeEnd "lifetime.end", InvariantEnd "invariant.end",
    DoNothing "donothing", SideEffect "sideeffect", NoAliasScope "noalias.scope.decl", Prefetch "prefetch",
    VarAnnotation "var.annotation", CodeViewAnnotation "codeview.annotation", FakeUse "fake.use",
    PseudoProbe "pseudoprobe",
}

impl Builtin {
    /// Whether a call has no result and needs no code.
    pub(crate) fn does_nothing(self) -> bool {
        use Builtin::*;
        matches!(self, Assume | LifetimeStart | LifetimeEnd | InvariantEnd | DoNothing | SideEffect | NoAliasScope)
            || matches!(self, Prefetch | VarAnnotation | CodeViewAnnotation | FakeUse | PseudoProbe)
    }

    /// Whether a call only tells a debugger something.
    pub(crate) fn is_debug_record(self) -> bool {
        matches!(self, Builtin::DbgDeclare | Builtin::DbgValue | Builtin::DbgLabel | Builtin::DbgAssign)
    }
}

/// The target-independent intrinsics that the back end compiles, by name without their types, sorted.
pub fn llvm_intrinsics() -> Vec<String> {
    let stems = Builtin::NAMES.iter().chain(&crate::legalize::LIBDEVICE_FUNCTIONS);
    let mut names: Vec<String> = stems.map(|stem| format!("llvm.{stem}")).collect();
    names.sort();
    names.dedup();
    names
}

/// The kinds of callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    Builtin(Builtin),
    /// `llvm.nvvm.*`
    Nvvm(Global),
    /// Any other `llvm.*`.
    Unknown(Global),
    /// A function or an alias, by name.
    Direct(Global),
    Indirect,
    InlineAsm,
}

/// The kind of each global of one module.
#[derive(Clone, Debug, Default)]
pub(crate) struct Callees {
    kinds: PrimaryMap<Global, Callee>,
    intrinsics: FxHashMap<Global, Intrinsic>,
    has_convergent: bool,
}

fn classify(global: Global, name: &str) -> Callee {
    let Some(mut stem) = name.strip_prefix("llvm.") else { return Callee::Direct(global) };
    if intrinsics::short_name(name).is_some() {
        return Callee::Nvvm(global);
    }
    stem = stem.strip_prefix("experimental.").unwrap_or(stem);
    // The longest match wins: `memcpy.inline.p0.p0.i64` is tried before `memcpy`.
    loop {
        match (Builtin::from_name(stem), stem.rsplit_once('.')) {
            (Some(builtin), _) => return Callee::Builtin(builtin),
            (None, Some((shorter, _))) => stem = shorter,
            (None, None) => return Callee::Unknown(global),
        }
    }
}

impl Callees {
    /// Reads the names of the globals that were added since the last time.
    pub(crate) fn update(&mut self, module: &Module) {
        for global in (self.kinds.len()..module.globals.len()).map(Global::new) {
            self.kinds.push(classify(global, module.name(global)));
            let ty =
                module.globals[global].signature().and_then(|each| module.cx.as_function(module.cx.signature(each).ty));
            if let Some(intrinsic) = ty.and_then(|ty| intrinsics::find(&module.cx, module.name(global), ty)) {
                self.has_convergent |= intrinsic.convergent;
                self.intrinsics.insert(global, intrinsic);
            }
        }
    }

    /// What the table says of `global`, if that is an NVVM intrinsic that it has.
    pub(crate) fn nvvm(&self, global: Global) -> Option<&Intrinsic> {
        self.intrinsics.get(&global)
    }

    /// Whether the module declares a convergent NVVM intrinsic.
    pub(crate) fn has_convergent(&self) -> bool {
        self.has_convergent
    }

    /// The rewrites that the declared intrinsics ask for, in no order.
    pub(crate) fn rewrites(&self) -> impl Iterator<Item = Rewrite> {
        self.intrinsics.values().filter_map(Intrinsic::rewrite)
    }

    /// The rewrite that `data` asks for, if it is a call with the types of such an intrinsic.
    pub(crate) fn rewrite(&self, cx: &Context, data: &InstData) -> Option<Rewrite> {
        let Callee::Nvvm(global) = self.of(cx, data)? else { return None };
        let intrinsic = self.nvvm(global)?;
        intrinsic.rewrite().filter(|_| intrinsic.fits(cx, data))
    }

    /// What a call of `global` is.
    pub(crate) fn of_global(&self, global: Global) -> Callee {
        self.kinds[global]
    }

    /// What `data` calls, if it is a call.
    pub(crate) fn of(&self, cx: &Context, data: &InstData) -> Option<Callee> {
        let Op::Call { .. } = data.op else { return None };
        Some(match cx.const_kind(data.operands[0]) {
            Some(ConstKind::Global(global)) => self.of_global(*global),
            Some(ConstKind::InlineAsm(_)) => Callee::InlineAsm,
            _ => Callee::Indirect,
        })
    }

    /// The target-independent intrinsic that `data` calls, if it calls one.
    pub(crate) fn builtin(&self, cx: &Context, data: &InstData) -> Option<Builtin> {
        if let Callee::Builtin(builtin) = self.of(cx, data)? { Some(builtin) } else { None }
    }
}
