//! NVVM's arithmetic, under today's names and those of 2012. A name is an operation and its modifiers;
//! the types come from the call.

use warpsmith_ir::{Flags, FloatKind, FloatPredicate, IntPredicate};

use super::arithmetic::rounding_named;
use super::conversions::rounding_of;
use super::{Emitter, Invocation, Lowered, NVVM, Row, first_argument, look_up, malformed, need, one, require};
use crate::code::{Item, Items, Kind};
use crate::scalar::float::{Clamp, FloatFn, FloatOp, Flush, Math, NanRule};
use crate::scalar::format::{Format, Rounding};
use crate::scalar::int::{IntFn, IntOp};
use crate::scalar::nvvm;

pub(super) const ROWS: &[Row] = &[
    (NVVM, "add sub mul fadd fmul fma div rcp sqrt rsqrt ex2 lg2 sin cos tanh fabs neg saturate", float),
    (NVVM, "floor ceil trunc round fmin fmax abs.bf16 abs.bf16x2", float),
    (NVVM, "abs min max mulhi sad clz popc brev32 brev64", integer),
    (NVVM, "mul24 prmt fshl.clamp fshr.clamp bmsk zext sext flo fns idp4a idp2a", word_function),
    (NVVM, "rotate.b32 rotate.b64 rotate.right.b64 swap.lo.hi.b64", rotate),
    (NVVM, "move bitcast", first_argument),
];

const FLOAT: [(&str, FloatOp); 20] = [
    ("fadd", FloatOp::Add),
    ("fmul", FloatOp::Mul),
    ("add", FloatOp::Add),
    ("sub", FloatOp::Sub),
    ("mul", FloatOp::Mul),
    ("fma", FloatOp::Fma),
    ("div", FloatOp::Div),
    ("rcp", FloatOp::Reciprocal),
    ("sqrt", FloatOp::Sqrt),
    ("rsqrt", FloatOp::Math(Math::Rsqrt)),
    ("ex2", FloatOp::Math(Math::Exp2)),
    ("lg2", FloatOp::Math(Math::Log2)),
    ("sin", FloatOp::Math(Math::Sin)),
    ("cos", FloatOp::Math(Math::Cos)),
    ("tanh", FloatOp::Math(Math::Tanh)),
    ("fabs", FloatOp::Abs),
    ("bf16", FloatOp::Abs),
    ("bf16x2", FloatOp::Abs),
    ("neg", FloatOp::Neg),
    ("saturate", FloatOp::Canonicalize),
];

/// `op` with the modifiers of the call's name.
pub(super) fn modified(call: Invocation<'_>, op: FloatOp, format: Format) -> FloatFn {
    let mut function = FloatFn { rounding: rounding_of(call), ..FloatFn::new(op, format) };
    let mut finite = false;
    for word in call.words() {
        match word {
            "ftz" => function.flush = Flush::Expected,
            "sat" => function.clamp = Clamp::Unit,
            "relu" => function.clamp = Clamp::Positive,
            "satfinite" => finite = true,
            "approx" | "full" => function.flags = Flags::AFN,
            _ => {}
        }
    }
    if finite {
        function.clamp = if function.clamp == Clamp::Positive { Clamp::PositiveFinite } else { Clamp::Finite };
    }
    // The flush of an approximate result is as open as the result.
    if function.flush == Flush::Expected && function.flags.is_empty() {
        function.flush = Flush::Always;
    }
    function
}

/// The floats of an argument. Before LLVM 17, `bfloat` and its pairs were passed as integers.
pub(super) fn floats(emit: &mut Emitter<'_>, items: &[Item]) -> Items {
    match *items {
        [item] if item.kind == Kind::Int => {
            emit.repack(items, std::iter::repeat_n((Kind::Float(FloatKind::BFloat), 16), item.width as usize / 16))
        }
        _ => items.into(),
    }
}

fn float(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let nan = if call.has("nan") { NanRule::Propagate } else { NanRule::Lax };
    let op = match call.word() {
        word @ ("fmin" | "fmax") => FloatOp::Extreme { max: word == "fmax", nan },
        "floor" | "ceil" | "trunc" | "round" => FloatOp::Integral,
        word => look_up(&FLOAT, word)?,
    };
    let args: Vec<Items> = call.alike(op.arity())?.iter().map(|arg| floats(emit, &arg.items)).collect();
    let mut function = modified(call, op, need(args[0].first().and_then(|item| item.kind.format()))?);
    match call.word() {
        // From LLVM 24 on, the rounding is the last argument, with the numbers of `llvm.set.rounding`.
        "fadd" | "fmul" | "fma" if call.args.len() > op.arity() => {
            function.rounding = match emit.known(call.sized(op.arity(), 32)?) {
                Some(0) => Rounding::Zero,
                Some(1) => function.rounding,
                Some(2) => Rounding::Up,
                Some(3) => Rounding::Down,
                _ => return malformed(),
            };
        }
        "saturate" => function.clamp = Clamp::Unit,
        // Unlike `llvm.round`, this is PTX's `cvt.rni`.
        "round" => {}
        word if op == FloatOp::Integral => function.rounding = rounding_named(word),
        "sqrt" if call.suffix == "f" => function = emit.environment.apply(function),
        _ => {}
    }
    let mut items = Items::new();
    for index in 0..args[0].len() {
        let operands: Vec<Item> = args.iter().map(|arg| need(arg.get(index).copied())).collect::<Lowered<_>>()?;
        items.push(float_element(emit, call, function, &operands));
    }
    Ok(emit.repack(&items, call.leaves.iter().map(|leaf| (leaf.kind, leaf.width))))
}

fn float_element(emit: &mut Emitter<'_>, call: Invocation<'_>, function: FloatFn, operands: &[Item]) -> Item {
    let plain = |op| FloatFn::new(op, function.format);
    if call.has("xorsign") {
        let magnitudes: Vec<Item> =
            operands.iter().map(|&item| emit.exact_float(plain(FloatOp::Abs), &[item])).collect();
        let magnitude = emit.exact_float(function, &magnitudes);
        let signs = emit.int(IntOp::Xor, operands);
        return emit.exact_float(plain(FloatOp::CopySign), &[magnitude, signs]);
    }
    let result = emit.exact_float(function, operands);
    // It gives zero for the NaN with which a tensor copy fills, and which that is, is not stated.
    if call.has("oob") {
        return operands.iter().fold(result, |result, &item| {
            let is_number = emit.exact_float(plain(FloatOp::Compare(FloatPredicate::Ord)), &[item, item]);
            let other = emit.unspecified(result.width);
            emit.select(is_number, result, other)
        });
    }
    // PTX's `abs` and `neg` flush, and keep no NaN.
    if function.op.is_bitwise() {
        emit.exact_float(FloatFn { op: FloatOp::Canonicalize, ..function }, &[result])
    } else {
        result
    }
}

fn integer(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let signed = !call.suffix.starts_with('u');
    let op = match call.word() {
        "abs" => IntOp::Abs,
        "min" => [IntOp::UMin, IntOp::SMin][usize::from(signed)],
        "max" => [IntOp::UMax, IntOp::SMax][usize::from(signed)],
        "mulhi" => IntOp::MulHigh { signed },
        "clz" => IntOp::LeadingZeros,
        "popc" => IntOp::CountOnes,
        "sad" => return absolute_difference(emit, call, signed),
        _ => IntOp::ReverseBits,
    };
    emit.elementwise(call.leaves, call.alike(op.arity())?, |emit, leaf, args| {
        require(args.iter().all(|arg| arg.kind == Kind::Int))?;
        Ok(emit.int_function(IntFn { to: leaf.width, ..IntFn::new(op, args[0].width) }, args))
    })
}

fn absolute_difference(emit: &mut Emitter<'_>, call: Invocation<'_>, signed: bool) -> Lowered<Items> {
    call.alike(3)?;
    let a = call.scalar(0)?;
    let b = call.scalar(1)?;
    let sum = call.scalar(2)?;
    let less = emit.int(IntOp::Compare(if signed { IntPredicate::Slt } else { IntPredicate::Ult }), &[a, b]);
    let up = emit.int(IntOp::Sub, &[b, a]);
    let down = emit.int(IntOp::Sub, &[a, b]);
    let difference = emit.select(less, up, down);
    one(emit.int(IntOp::Add, &[difference, sum]))
}

fn word_function(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let name = format!("{}.{}", &call.name[NVVM.len()..], call.suffix);
    let function = need(nvvm::word_function(name.trim_end_matches('.')))?;
    let mut args = call.scalars()?;
    if let ("idp2a", &[a, b, upper, sum]) = (call.word(), &args[..]) {
        let shifted = emit.int_with(IntOp::LShr, b, 16);
        args = [a, emit.select(upper, shifted, b), sum][..].into();
    }
    require((1..=3).contains(&args.len()))?;
    let result = emit.opaque(function, 32, &args);
    if call.word() != "fns" {
        return one(result);
    }
    let in_range = emit.compare(IntPredicate::Ult, call.scalar(1)?, 32);
    let other = emit.unspecified(32);
    one(emit.select(in_range, result, other))
}

fn rotate(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let value = call.scalar(0)?;
    let by = if call.name.contains("swap") { emit.literal(32, 32) } else { call.scalar(1)? };
    let by = emit.resize(by, value.width, false);
    one(emit.int(if call.name.contains("right") { IntOp::FunnelRight } else { IntOp::FunnelLeft }, &[value, value, by]))
}
