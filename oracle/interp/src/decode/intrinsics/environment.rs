//! LLVM's intrinsics that speak of the floating-point environment. A GPU has none: it rounds to nearest, and raises no
//! exception.

use warpsmith_ir::{BinaryOp, CastOp, FloatPredicate, MetaData, Op, Value};

use super::{Emitter, Invocation, Lowered, Row, look_up, lower, need, one, require};
use crate::code::Items;
use crate::scalar::float::FloatOp;
use crate::scalar::format::Rounding;

pub(super) const ROWS: &[Row] = &[
    ("llvm.", "experimental.constrained", constrained),
    ("llvm.", "fptrunc.round", round_as_asked),
    ("llvm.", "get.rounding flt.rounds", |emit, _| one(emit.literal(32, 1))),
];

/// The strings among the arguments.
fn notes<'a>(emit: &Emitter<'a>, call: Invocation<'_>) -> Vec<&'a str> {
    let module = emit.scope.module;
    let text = |value: &Value| match *value {
        Value::Meta(node) if let MetaData::Text(text) = module.metadata[node] => Some(module.cx.text(text)),
        _ => None,
    };
    call.values.iter().filter_map(text).collect()
}

/// Its rounding mode is no request, but a promise of what the mode is.
fn constrained(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let notes = notes(emit, call);
    require(
        notes.iter().all(|&note| !note.starts_with("round.") || ["round.dynamic", "round.tonearest"].contains(&note)),
    )?;
    let args = &call.args[..call.args.len() - notes.len()];
    let word = need(call.words().next())?;
    let op = match (word, args.len()) {
        ("fcmp" | "fcmps", 2) => Some(Op::FCmp(need(notes.first().and_then(|name| FloatPredicate::from_name(name)))?)),
        (_, 2) => BinaryOp::from_name(word).map(Op::Binary),
        // The cast of that name is one of integers.
        ("trunc", _) => None,
        (_, 1) => CastOp::from_name(word).map(Op::Cast),
        _ => None,
    };
    match op {
        Some(op) => emit.operation(op, call.flags, call.ty, args),
        None => lower(emit, Invocation { name: &format!("llvm.{word}"), args, ..call }),
    }
}

fn round_as_asked(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let modes = [
        ("round.tonearest", Rounding::NearestEven),
        ("round.tonearestaway", Rounding::NearestAway),
        ("round.towardzero", Rounding::Zero),
        ("round.downward", Rounding::Down),
        ("round.upward", Rounding::Up),
    ];
    let rounding = look_up(&modes, need(notes(emit, call).first().copied())?)?;
    emit.elementwise(call.leaves, call.alike(1)?, |emit, leaf, args| {
        need(args[0].kind.format())?;
        emit.rounded_float(FloatOp::Convert(need(leaf.kind.format())?), rounding, call.flags, args)
    })
}
