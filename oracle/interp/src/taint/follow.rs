//! Takes, wherever the IR leaves a choice of float results, the one that the subject of a comparison took.
//!
//! Intervals grow with each operation, and a loop or a library function that takes a float apart soon loses them. A
//! [`FloatLog`] of the subject's run tells which sums it fused and what its approximate instructions gave, by their
//! operands. The bits that are shown follow it, so they stay those of one allowed run. The interval shrinks to those
//! bits only where the operands are exact and the log rules out every other choice. An operation that the log does not
//! have, such as one that the compiler folded, keeps its interval.

use smallvec::SmallVec;
use warpsmith_ir::Flags;
use warpsmith_launch::{Approximation, FloatLog, FloatOperation, Logged};

use super::hints::product_of;
use super::{Cause, Interval, Taint, Val, float};
use crate::scalar::float::{FloatFn, FloatOp, Flush, Math};
use crate::scalar::format::Rounding;

/// A result that the subject computed.
struct Choice {
    bits: u64,
    /// Whether it computed no other that the operation may give.
    is_only: bool,
}

/// `result`, which `function` gives for `operands`, as the subject has it.
pub(crate) fn follow(log: &FloatLog, function: FloatFn, operands: &[Val; 3], result: Val) -> Val {
    if result.is_certain() || result.taint.is_poison() {
        return result;
    }
    let choice = match function.op {
        FloatOp::Add | FloatOp::Sub | FloatOp::MulAdd => chosen_sum(log, function, operands),
        _ => chosen_approximation(log, function, operands),
    };
    let Some(Choice { bits, is_only }) = choice else { return result };
    let used = &operands[..function.op.arity()];
    // The log cannot rule out another grouping, since it is not known which operations that would have.
    let is_settled = is_only
        && used.iter().all(Val::is_certain)
        && !function.flags.contains(Flags::REASSOC)
        && has_no_other_licence(function, used, bits);
    let chosen = Interval::of(function.format, bits);
    let taint = match result.taint {
        Taint::Float(_, Some(hints)) if is_settled => Taint::Float(chosen, Some(hints)),
        _ if is_settled => Taint::None,
        Taint::Float(interval, hints) => Taint::Float(interval.union(chosen), hints),
        other => other,
    };
    Val { bits, taint }
}

/// Whether neither flushing, the sign of a zero nor the payload of a NaN gives a further result.
fn has_no_other_licence(function: FloatFn, operands: &[Val], result: u64) -> bool {
    let format = function.format;
    let is_plain = |bits: u64| match format.magnitude(bits) {
        0 => !function.flags.contains(Flags::NSZ),
        magnitude if magnitude < format.least_normal() => function.flush == Flush::Never,
        _ => !format.is_nan(bits),
    };
    let may_be_flushed = format.magnitude(result) == 0 && function.flush != Flush::Never;
    !may_be_flushed && is_plain(result) && operands.iter().all(|operand| is_plain(operand.bits))
}

/// Of a sum and the ways to fuse it with a product, the one that the subject computed.
fn chosen_sum(log: &FloatLog, function: FloatFn, operands: &[Val; 3]) -> Option<Choice> {
    let format = function.format;
    if function.rounding != Rounding::NearestEven {
        return None;
    }
    let compute = |op, operands| FloatFn { op, ..function }.apply(operands);
    let [a, b, c] = operands.each_ref().map(|operand| operand.bits);
    let mut ways = SmallVec::<[FloatOperation; 3]>::new();
    let mut has_all_ways = true;
    if function.op == FloatOp::MulAdd {
        ways.push(FloatOperation::FusedSum([a, b, c]));
        ways.push(FloatOperation::Sum([compute(FloatOp::Mul, [a, b, 0]), c]));
        // With a factor of 1 it is a plain sum, which may take another product.
        has_all_ways = [a, b].iter().all(|&factor| format.magnitude(factor) != format.one());
    } else {
        let negation = if function.op == FloatOp::Sub { format.sign() } else { 0 };
        ways.push(FloatOperation::Sum([a, b ^ negation]));
        let terms = [(&operands[0], 0, b ^ negation), (&operands[1], negation, a)];
        for (term, sign, addend) in terms.into_iter().filter(|_| function.flags.contains(Flags::CONTRACT)) {
            let Some(product) = product_of(term, format) else { continue };
            ways.extend(product.shown.map(|[x, y]| FloatOperation::FusedSum([x ^ sign, y, addend])));
            has_all_ways &= product.shown.is_some() && product.has_certain_factors();
        }
    }
    let result = |way: &FloatOperation| match *way {
        FloatOperation::Sum([a, b]) => compute(FloatOp::Add, [a, b, 0]),
        FloatOperation::FusedSum(operands) => compute(FloatOp::Fma, operands),
        FloatOperation::Approximate(..) => unreachable!("the ways are sums"),
    };
    let logged = |way: &FloatOperation| log.look_up(format.element_type(), *way);
    let bits = ways.iter().find(|way| matches!(logged(way), Logged::Gave(_))).map(result)?;
    let is_only = has_all_ways && ways.iter().all(|way| result(way) == bits || logged(way) == Logged::Never);
    Some(Choice { bits, is_only })
}

/// What the subject's approximate instruction gave, if the IR allows that.
fn chosen_approximation(log: &FloatLog, function: FloatFn, operands: &[Val; 3]) -> Option<Choice> {
    let format = function.format;
    let [a, b, _] = operands.each_ref().map(|operand| operand.bits);
    let logged = |instruction, operands| match log
        .look_up(format.element_type(), FloatOperation::Approximate(instruction, operands))
    {
        Logged::Gave(bits) => Some(bits),
        Logged::Never | Logged::Unknown => None,
    };
    let bits = match function.op {
        FloatOp::Div if a == format.one() => {
            logged(Approximation::Quotient, [a, b]).xor(logged(Approximation::Reciprocal, [b, 0]))
        }
        FloatOp::Div => logged(Approximation::Quotient, [a, b]),
        FloatOp::Reciprocal => logged(Approximation::Reciprocal, [a, 0]),
        FloatOp::Sqrt => logged(Approximation::SquareRoot, [a, 0]),
        FloatOp::Math(Math::Rsqrt) => logged(Approximation::ReciprocalRoot, [a, 0]),
        FloatOp::Math(Math::Sin) => logged(Approximation::Sine, [a, 0]),
        FloatOp::Math(Math::Cos) => logged(Approximation::Cosine, [a, 0]),
        FloatOp::Math(Math::Log2) => logged(Approximation::Log2, [a, 0]),
        FloatOp::Math(Math::Exp2) => logged(Approximation::Exp2, [a, 0]),
        FloatOp::Math(Math::Tanh) => logged(Approximation::Tanh, [a, 0]),
        _ => None,
    }?;
    let allowed = float::apply(function, &[a, b, 0].map(Val::exact), true);
    let is_allowed = match allowed.interval(format) {
        Ok(interval) => interval.with(bits) == interval,
        Err(unknown) => unknown.cause == Cause::Rounding,
    };
    // Under `arcp`, another division of the same numbers may have become a product.
    is_allowed.then_some(Choice { bits, is_only: !function.flags.contains(Flags::ARCP) })
}
