//! Float arithmetic, compares, and LLVM's float intrinsics.

use warpsmith_ir::BinaryOp::{self, *};
use warpsmith_ir::{Flags, FloatKind, FloatPredicate, Op, Value};

use crate::Feature;
use crate::build::{Certainty, Smith, Val};
use crate::number::Ty;
use crate::number::float::{self, decode, encode, infinity, is_nan, magnitude, quiet_bit};
use crate::number::int::sign_bit;

type FloatStep = fn(&mut Smith<'_>, Ty);

pub(super) struct Intrinsic {
    pub(super) name: &'static str,
    pub(super) operands: usize,
    /// The first release of LLVM that has it.
    since: u32,
    compute: fn([f64; 3]) -> f64,
}

const fn entry(name: &'static str, operands: usize, since: u32, compute: fn([f64; 3]) -> f64) -> Intrinsic {
    Intrinsic { name, operands, since, compute }
}

fn least(a: f64, b: f64) -> f64 {
    if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_lt()) { a } else { b }
}

pub(super) const INTRINSICS: &[Intrinsic] = &[
    entry("fma", 3, 7, |[a, b, c]| a.mul_add(b, c)),
    entry("sqrt", 1, 7, |[a, ..]| a.sqrt()),
    entry("floor", 1, 7, |[a, ..]| a.floor()),
    entry("ceil", 1, 7, |[a, ..]| a.ceil()),
    entry("trunc", 1, 7, |[a, ..]| a.trunc()),
    entry("round", 1, 7, |[a, ..]| a.round()),
    entry("rint", 1, 7, |[a, ..]| a.round_ties_even()),
    entry("nearbyint", 1, 7, |[a, ..]| a.round_ties_even()),
    entry("roundeven", 1, 7, |[a, ..]| a.round_ties_even()),
    entry("canonicalize", 1, 7, |[a, ..]| a),
    entry("minnum", 2, 7, |[a, b, _]| least(a, b)),
    entry("maxnum", 2, 7, |[a, b, _]| -least(-a, -b)),
    entry("minimum", 2, 7, |[a, b, _]| if a.is_nan() || b.is_nan() { f64::NAN } else { least(a, b) }),
    entry("maximum", 2, 7, |[a, b, _]| if a.is_nan() || b.is_nan() { f64::NAN } else { -least(-a, -b) }),
    entry("minimumnum", 2, 20, |[a, b, _]| least(a, b)),
    entry("maximumnum", 2, 20, |[a, b, _]| -least(-a, -b)),
];

/// The trait of a change of sign that meets a NaN whose bits matter.
const SIGN_OF_NAN: &str = "fneg~nan";

pub(super) fn kind_of(ty: Ty) -> FloatKind {
    ty.float_kind().expect("the step drew a float type")
}

pub(super) fn is_signalling(kind: FloatKind, bits: u128) -> bool {
    is_nan(kind, bits) && bits & quiet_bit(kind) == 0
}

impl Smith<'_> {
    fn float_result(&mut self, value: Value, operands: &[&Val], compute: &dyn Fn([f64; 3]) -> f64) -> Val {
        let (ty, kind) = (operands[0].ty, kind_of(operands[0].ty));
        let known = self.lanewise(operands, &|bits| Some(encode(kind, compute(bits.map(|bits| decode(kind, bits))))));
        let result = self.computed(value, ty, known, operands);
        self.flag_finite(value, &[operands, &[&result]].concat());
        result
    }

    /// Adds `nnan` and `ninf` where they hold of all these values. Neither changes a result.
    fn flag_finite(&mut self, value: Value, all: &[&Val]) {
        if !self.has(Feature::Flags) {
            return;
        }
        let kind = kind_of(all[0].ty);
        let never = |test: &dyn Fn(u128) -> bool| all.iter().all(|val| self.always(&[val], &|[bits, ..]| !test(bits)));
        let mut flags = Flags::empty();
        flags.set(Flags::NNAN, never(&|bits| is_nan(kind, bits)));
        flags.set(Flags::NINF, never(&|bits| magnitude(kind, bits) == infinity(kind)));
        if self.draw.coin() {
            self.flag(value, flags);
        }
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, left: &Val, right: &Val) -> Val {
        let ty = self.ty(left.ty);
        let value = self.emit(Op::Binary(op), ty, &[left.value, right.value]);
        self.float_result(value, &[left, right], &|[a, b, _]| float::binary(op, a, b))
    }

    /// Any of this module's operations, or a load, on a type that is given.
    pub(super) fn float_operation(&mut self, ty: Ty) {
        let operations: [(usize, FloatStep); 5] = [
            (3, |smith, ty| smith.float_arithmetic(ty)),
            (3, |smith, ty| smith.float_intrinsic(ty)),
            (4, |smith, ty| smith.float_compare(ty)),
            (1, |smith, ty| smith.float_sign(ty)),
            (1, |smith, ty| smith.read_only_load_of(ty.element())),
        ];
        self.draw.weighted(&operations)(self, ty);
    }

    pub(super) fn float_arithmetic(&mut self, ty: Ty) {
        let op = self.draw.pick(&[FAdd, FAdd, FAdd, FSub, FSub, FMul, FMul, FDiv, FDiv, FRem]);
        let mut right = self.operand_or_constant(ty);
        let mut left = if self.draw.coin() { self.operand(ty) } else { self.operand_near(&right) };
        if self.draw.percent(25) {
            std::mem::swap(&mut left, &mut right);
        }
        let result = self.float_binary(op, &left, &right);
        self.keep(result);
    }

    pub(crate) fn fcmp(&mut self, predicate: FloatPredicate, left: &Val, right: &Val) -> Val {
        let (kind, result) = (kind_of(left.ty), left.ty.with_bits(1));
        let compare = |[a, b, _]: [u128; 3]| Some(float::compare(predicate, decode(kind, a), decode(kind, b)).into());
        let (known, ty) = (self.lanewise(&[left, right], &compare), self.ty(result));
        let value = self.emit(Op::FCmp(predicate), ty, &[left.value, right.value]);
        self.flag_finite(value, &[left, right]);
        self.computed(value, result, known, &[left, right])
    }

    pub(super) fn float_compare(&mut self, ty: Ty) {
        let condition = self.some_compare(ty);
        self.use_condition(condition);
    }

    pub(super) fn float_apply(&mut self, intrinsic: &Intrinsic, operands: &[&Val]) -> Val {
        let (ty, kind) = (operands[0].ty, kind_of(operands[0].ty));
        let (arguments, result): (Vec<_>, _) = (operands.iter().map(|operand| operand.value).collect(), self.ty(ty));
        let value = self.intrinsic(&format!("{}.{ty}", intrinsic.name), result, &arguments);
        if intrinsic.name.ends_with("num") {
            // Releases differ on a signalling NaN, and the older pair may order the zeros either way.
            let ordered = |a, b| intrinsic.name.ends_with("imumnum") || a == b || magnitude(kind, a | b) != 0;
            let is_settled = |[a, b, _]: [u128; 3]| !is_signalling(kind, a) && !is_signalling(kind, b) && ordered(a, b);
            if operands.iter().any(|it| it.certainty != Certainty::Exact) || !self.always(operands, &is_settled) {
                return Val::loose(value, ty);
            }
        }
        match kind {
            _ if intrinsic.operands < 3 => self.float_result(value, operands, &intrinsic.compute),
            FloatKind::Double => self.float_result(value, operands, &intrinsic.compute),
            FloatKind::Float => {
                self.float_result(value, operands, &|[a, b, c]| (a as f32).mul_add(b as f32, c as f32).into())
            }
            _ => self.computed(value, ty, None, operands),
        }
    }

    pub(super) fn float_intrinsic(&mut self, ty: Ty) {
        let llvm = self.target.llvm;
        // `fma` comes first in the table, and is drawn three times as often as the others.
        let all: Vec<&Intrinsic> = INTRINSICS.iter().chain([&INTRINSICS[0]; 2]).collect();
        let intrinsic = self.draw.pick_where(&all, |it| it.since <= llvm).unwrap_or(all[0]);
        let kind = kind_of(ty);
        let operands = match intrinsic.operands {
            1 => vec![self.operand(ty)],
            2 if intrinsic.name.ends_with("num") => {
                let right = self.operand_where(ty, &|_, bits| !is_signalling(kind, bits));
                let known = right.known.clone().unwrap_or_default();
                let differs = |at: usize, bits: u128| magnitude(kind, bits | known[at]) != 0 || bits == known[at];
                vec![self.operand_where(ty, &|at, bits| !is_signalling(kind, bits) && differs(at, bits)), right]
            }
            2 => {
                let right = self.operand_or_constant(ty);
                vec![self.operand_near(&right), right]
            }
            _ => vec![self.operand(ty), self.operand_or_constant(ty), self.operand_or_constant(ty)],
        };
        let result = self.float_apply(intrinsic, &operands.iter().collect::<Vec<_>>());
        self.keep(result);
    }

    /// An operand for `fneg` and its kin, which is no NaN if the case must avoid that.
    pub(super) fn sign_operand(&mut self, ty: Ty) -> Val {
        if self.allows(SIGN_OF_NAN) && self.draw.percent(70) {
            return self.operand(ty);
        }
        self.operand_where(ty, &|_, bits| !is_nan(kind_of(ty), bits))
    }

    /// `fneg`, `fabs` or `copysign`, by the name and the operands.
    pub(super) fn change_sign(&mut self, name: &str, operands: &[&Val]) -> Val {
        let (ty, kind, first) = (operands[0].ty, kind_of(operands[0].ty), operands[0]);
        if first.certainty == Certainty::Exact && !self.always(&[first], &|[bits, ..]| !is_nan(kind, bits)) {
            self.note(SIGN_OF_NAN);
        }
        let (arguments, result): (Vec<_>, _) = (operands.iter().map(|operand| operand.value).collect(), self.ty(ty));
        let is_negation = name == "fneg";
        let value = if is_negation {
            self.emit(Op::FNeg, result, &arguments)
        } else {
            self.intrinsic(&format!("{name}.{ty}"), result, &arguments)
        };
        let sign = sign_bit(ty.bits());
        let known = self.lanewise(operands, &|[a, b, _]| Some(a & !sign | if is_negation { !a } else { b } & sign));
        if operands.get(1).is_some_and(|source| source.certainty != Certainty::Exact) || !self.survives_flushing(first)
        {
            return Val::loose(value, ty);
        }
        Self::gathered(value, ty, known, operands)
    }

    pub(super) fn float_sign(&mut self, ty: Ty) {
        let name = self.draw.pick(&["fneg", "fabs", "copysign"]);
        let first = self.sign_operand(ty);
        let result = if name == "copysign" {
            let source =
                if self.draw.percent(20) { self.constant_where(ty, &|_| true) } else { self.exact_operand(ty) };
            self.change_sign(name, &[&first, &source])
        } else {
            self.change_sign(name, &[&first])
        };
        self.keep(result);
    }
}
