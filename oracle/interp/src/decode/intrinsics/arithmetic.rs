//! LLVM's target-independent intrinsics on integers and floats, and its reductions.

use warpsmith_ir::{BinaryOp, Flags, IntPredicate};

use super::{Emitter, Invocation, Lowered, Row, look_up, malformed, need, one, require};
use crate::code::{Item, Items, Kind, Op};
use crate::scalar::float::{FloatFn, FloatOp, Math, NanRule, Overflow};
use crate::scalar::format::{Format, Rounding};
use crate::scalar::int::{Arithmetic, IntFn, IntOp};

pub(super) const ROWS: &[Row] = &[
    ("llvm.", "smin smax umin umax abs ctpop ctlz cttz bswap bitreverse fshl fshr clmul scmp ucmp", integer),
    ("llvm.", "sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat", saturating),
    ("llvm.", "sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow", with_overflow),
    ("llvm.", "smul.with.overflow umul.with.overflow", with_overflow),
    ("llvm.", "smul.fix umul.fix", fixed_point),
    ("llvm.", "sdiv.fix udiv.fix", fixed_quotient),
    ("llvm.", "fabs copysign sqrt fma fmuladd canonicalize minnum maxnum minimum maximum minimumnum maximumnum", float),
    ("llvm.", "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow", float),
    ("llvm.", "floor ceil trunc rint nearbyint round roundeven", integral),
    ("llvm.", "lround llround lrint llrint", round_to_int),
    ("llvm.", "fptosi.sat fptoui.sat", saturating_conversion),
    ("llvm.", "ldexp powi", with_exponent),
    ("llvm.", "frexp modf sincos", two_results),
    ("llvm.", "is.fpclass", classify),
    ("llvm.", "convert.to.fp16 convert.from.fp16", half_as_integer),
    ("llvm.", "vector.reduce experimental.vector.reduce", reduce),
];

const INTEGER: [(&str, IntOp); 15] = [
    ("smin", IntOp::SMin),
    ("smax", IntOp::SMax),
    ("umin", IntOp::UMin),
    ("umax", IntOp::UMax),
    ("abs", IntOp::Abs),
    ("ctpop", IntOp::CountOnes),
    ("ctlz", IntOp::LeadingZeros),
    ("cttz", IntOp::TrailingZeros),
    ("bswap", IntOp::SwapBytes),
    ("bitreverse", IntOp::ReverseBits),
    ("fshl", IntOp::FunnelLeft),
    ("fshr", IntOp::FunnelRight),
    ("clmul", IntOp::CarrylessMul),
    ("scmp", IntOp::ThreeWay { signed: true }),
    ("ucmp", IntOp::ThreeWay { signed: false }),
];

const fn extreme(max: bool, nan: NanRule) -> FloatOp {
    FloatOp::Extreme { max, nan }
}

const FLOAT: [(&str, FloatOp); 29] = [
    ("fabs", FloatOp::Abs),
    ("copysign", FloatOp::CopySign),
    ("sqrt", FloatOp::Sqrt),
    ("fma", FloatOp::Fma),
    ("fmuladd", FloatOp::MulAdd),
    ("canonicalize", FloatOp::Canonicalize),
    ("minnum", extreme(false, NanRule::Lax)),
    ("maxnum", extreme(true, NanRule::Lax)),
    ("minimum", extreme(false, NanRule::Propagate)),
    ("maximum", extreme(true, NanRule::Propagate)),
    ("minimumnum", extreme(false, NanRule::Ignore)),
    ("maximumnum", extreme(true, NanRule::Ignore)),
    ("sin", FloatOp::Math(Math::Sin)),
    ("cos", FloatOp::Math(Math::Cos)),
    ("tan", FloatOp::Math(Math::Tan)),
    ("asin", FloatOp::Math(Math::Asin)),
    ("acos", FloatOp::Math(Math::Acos)),
    ("atan", FloatOp::Math(Math::Atan)),
    ("atan2", FloatOp::Math(Math::Atan2)),
    ("sinh", FloatOp::Math(Math::Sinh)),
    ("cosh", FloatOp::Math(Math::Cosh)),
    ("tanh", FloatOp::Math(Math::Tanh)),
    ("exp", FloatOp::Math(Math::Exp)),
    ("exp2", FloatOp::Math(Math::Exp2)),
    ("exp10", FloatOp::Math(Math::Exp10)),
    ("log", FloatOp::Math(Math::Log)),
    ("log2", FloatOp::Math(Math::Log2)),
    ("log10", FloatOp::Math(Math::Log10)),
    ("pow", FloatOp::Math(Math::Pow)),
];

fn each_integer(emit: &mut Emitter<'_>, call: Invocation<'_>, op: IntOp, flags: Flags) -> Lowered<Items> {
    emit.elementwise(call.leaves, call.alike(op.arity())?, |emit, leaf, args| {
        let width = args[0].width;
        require(op != IntOp::SwapBytes || width % 16 == 0)?;
        Ok(emit.int_function(IntFn { op, width, to: leaf.width, flags }, args))
    })
}

fn integer(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let op = look_up(&INTEGER, call.word())?;
    let poisons = op.arity() == 1 && call.scalar(1).ok().and_then(|flag| emit.known(flag)) == Some(1);
    each_integer(emit, call, op, if poisons { Flags::NSW | Flags::EXACT } else { Flags::empty() })
}

/// The operation that a name such as `llvm.sadd.sat` starts with, and whether it is signed.
fn arithmetic(call: Invocation<'_>) -> Lowered<(Arithmetic, bool)> {
    let table =
        [("add", Arithmetic::Add), ("sub", Arithmetic::Sub), ("mul", Arithmetic::Mul), ("shl", Arithmetic::Shl)];
    let (sign, operation) = need(call.name.split('.').nth(1).and_then(|word| word.split_at_checked(1)))?;
    Ok((look_up(&table, operation)?, sign == "s"))
}

fn saturating(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (op, signed) = arithmetic(call)?;
    each_integer(emit, call, IntOp::Saturating { op, signed }, Flags::empty())
}

fn with_overflow(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (op, signed) = arithmetic(call)?;
    let (values, flags) = call.halves();
    let wrapping = [IntOp::Add, IntOp::Sub, IntOp::Mul, IntOp::Shl][op as usize];
    let mut items = each_integer(emit, Invocation { leaves: values, ..call }, wrapping, Flags::empty())?;
    items.extend(each_integer(
        emit,
        Invocation { leaves: flags, ..call },
        IntOp::Overflows { op, signed },
        Flags::empty(),
    )?);
    Ok(items)
}

/// Rounds down, as LLVM's own expansion does. Where that drops bits, LLVM allows one more.
fn fixed_point(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let op = IntOp::MulFixed { signed: arithmetic(call)?.1, saturating: call.has("sat") };
    let scale = call.scalar(2)?;
    emit.elementwise(call.leaves, call.alike(2)?, |emit, _, args| Ok(emit.int(op, &[args[0], args[1], scale])))
}

/// Rounds down too.
fn fixed_quotient(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let signed = call.name.contains("sdiv");
    let scale = need(emit.known(call.scalar(2)?))?;
    emit.elementwise(call.leaves, call.alike(2)?, |emit, leaf, args| {
        require(scale <= leaf.width.into() && leaf.width <= 64)?;
        let [dividend, divisor] = [args[0], args[1]].map(|item| emit.resize(item, 2 * leaf.width + 2, signed));
        let dividend = emit.int_with(IntOp::Shl, dividend, scale);
        let truncated = emit.binary(BinaryOp::SDiv, Flags::empty(), &[dividend, divisor])?;
        let rest = emit.binary(BinaryOp::SRem, Flags::empty(), &[dividend, divisor])?;
        // What is left has the other sign than the divisor just where the quotient was rounded up.
        let product = emit.int(IntOp::Mul, &[rest, divisor]);
        let is_too_high = emit.compare(IntPredicate::Slt, product, 0);
        let excess = emit.resize(is_too_high, truncated.width, false);
        let quotient = emit.int(IntOp::Sub, &[truncated, excess]);
        let result = emit.resize(quotient, leaf.width, signed);
        let extended = emit.resize(result, quotient.width, signed);
        let fits = emit.int(IntOp::Compare(IntPredicate::Eq), &[extended, quotient]);
        if !call.has("sat") {
            emit.push(Op::Require { condition: fits.reg, what: "a fixed-point quotient that does not fit its type" });
            return Ok(result);
        }
        let most = emit.literal(leaf.width, u64::MAX >> (64 - leaf.width) >> u32::from(signed));
        let least = emit.int_with(IntOp::Xor, most, u64::MAX);
        let is_negative = emit.compare(IntPredicate::Slt, quotient, 0);
        let limit = emit.select(is_negative, least, most);
        Ok(emit.select(fits, result, limit))
    })
}

fn float(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let op = look_up(&FLOAT, call.word())?;
    emit.elementwise(call.leaves, call.args, |emit, _, args| emit.float(op, call.flags, args))
}

pub(super) fn rounding_named(word: &str) -> Rounding {
    match word {
        "floor" => Rounding::Down,
        "ceil" => Rounding::Up,
        "trunc" => Rounding::Zero,
        "round" | "lround" | "llround" => Rounding::NearestAway,
        _ => Rounding::NearestEven,
    }
}

fn integral(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let rounding = rounding_named(call.word());
    emit.elementwise(call.leaves, call.args, |emit, _, args| {
        emit.rounded_float(FloatOp::Integral, rounding, call.flags, args)
    })
}

fn round_to_int(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    emit.elementwise(call.leaves, call.args, |emit, leaf, args| {
        let whole = emit.rounded_float(FloatOp::Integral, rounding_named(call.word()), Flags::empty(), args)?;
        let overflow = if leaf.width <= 64 && !whole.is_wide() { Overflow::Unspecified } else { Overflow::Poison };
        emit.float_to_int(whole, leaf.width, true, overflow)
    })
}

fn saturating_conversion(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let signed = call.name.contains("fptosi");
    emit.elementwise(call.leaves, call.alike(1)?, |emit, leaf, args| {
        emit.float_to_int(args[0], leaf.width, signed, Overflow::Saturate)
    })
}

fn with_exponent(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let width = call.arg(1)?.items[0].width;
    let width = need((width <= 64).then_some(width as u8))?;
    let op = if call.word() == "ldexp" { FloatOp::Scale(width) } else { FloatOp::PowInt(width) };
    emit.elementwise(call.leaves, call.args, |emit, _, args| emit.float(op, call.flags, args))
}

fn two_results(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (first, second) = call.halves();
    let ops = match call.word() {
        "frexp" => {
            [FloatOp::Fraction, FloatOp::Exponent(need(second.first().filter(|leaf| leaf.width <= 64))?.width as u8)]
        }
        "modf" => [FloatOp::FractionalPart, FloatOp::Integral],
        _ => [FloatOp::Math(Math::Sin), FloatOp::Math(Math::Cos)],
    };
    let mut items = Items::new();
    for (op, leaves) in ops.into_iter().zip([first, second]) {
        let rounding = if op == FloatOp::Integral { Rounding::Zero } else { Rounding::NearestEven };
        items.extend(
            emit.elementwise(leaves, call.args, |emit, _, args| emit.rounded_float(op, rounding, call.flags, args))?,
        );
    }
    Ok(items)
}

fn classify(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let op = FloatOp::Class(need(emit.known(call.scalar(1)?))? as u16);
    emit.elementwise(call.leaves, call.alike(1)?, |emit, _, args| {
        Ok(emit.exact_float(FloatFn::new(op, need(args[0].kind.format())?), args))
    })
}

pub(super) fn half_as_integer(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let as_float = |kind: Kind, width| kind.format().or((width == 16).then_some(Format::Half));
    let item = call.scalar(0)?;
    let leaf = need(call.leaves.first())?;
    let (from, to) = need(as_float(item.kind, item.width).zip(as_float(leaf.kind, leaf.width)))?;
    one(emit.float(FloatOp::Convert(to), call.flags, &[Item { kind: Kind::Float(from.kind()), ..item }])?)
}

fn reduce(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let word = call.suffix.split('.').find(|&word| word != "v2").unwrap_or_default();
    let mut items = call.alike(call.args.len())?.iter().flat_map(|arg| arg.items.iter().copied());
    let first = need(items.next())?;
    let total = items.try_fold(first, |total, item| match (word, BinaryOp::from_name(word)) {
        ("fmin" | "fmax", _) => emit.float(extreme(word == "fmax", NanRule::Lax), call.flags, &[total, item]),
        ("fminimum" | "fmaximum", _) => {
            emit.float(extreme(word == "fmaximum", NanRule::Propagate), call.flags, &[total, item])
        }
        ("smin" | "smax" | "umin" | "umax", _) => Ok(emit.int(look_up(&INTEGER, word)?, &[total, item])),
        (_, Some(op)) => emit.binary(op, call.flags, &[total, item]),
        _ => malformed(),
    })?;
    // A lone NaN need not keep its bits either.
    let lone = total == first && word.starts_with('f');
    one(if lone { emit.float(FloatOp::Canonicalize, call.flags, &[total])? } else { total })
}
