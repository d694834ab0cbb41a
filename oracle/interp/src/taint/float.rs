//! How taint arises in float operations and passes through them.
//!
//! Rounding keeps order, so the results at the ends of the operands' intervals, and at the zeros between, bound all the
//! others exactly. Each licence that the IR gives then adds the results that it permits. See "Floating-Point Semantics"
//! and "Fast-Math Flags" in LangRef.
//!
//! [`apply_rules`] goes through these steps, and stops at the first that settles the result:
//!
//! 1. Poison in an operand, or a broken `nnan` or `ninf`, gives poison.
//! 2. Exact operands with no licence give exact bits, or any NaN.
//! 3. Each operand becomes an interval, with the zeros that it may be taken for. One that is no interval leaves the
//!    result arbitrary.
//! 4. The operation is applied to each combination of the operands' samples.
//! 5. The operation's own licences widen the result, and then those that merge it with the operations before it.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};
use warpsmith_ir::Flags;

use super::approximate::error;
use super::hints::{has_magnitude, merge_with_neighbours, passed_on, with_true_value};
use super::int::{each_combination, extremes};
use super::regroup::has_identities;
use super::{Cause, FEW, Interval, Taint, Unknown, Val, contraction};
use crate::scalar::float::{FloatFn, FloatOp, Flush, Math, NanRule, Overflow};
use crate::scalar::format::Format;
use crate::scalar::{ones, signed};

type Samples = SmallVec<[u64; 8]>;

/// The flags under which exact operands can give more than one result.
pub(crate) const LICENCES: Flags =
    Flags::NSZ.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN).union(Flags::REASSOC);

/// Marks `nnan` and `ninf` that come from a function's attributes. clang also puts those on the library code that it
/// links in, which handles infinities, so a value that breaks them is arbitrary and not poison. No float
/// operation has another use for this bit.
pub(crate) const ASSUMED: Flags = Flags::WEAK;

/// Whether exact operands can give a tainted result that is not a NaN.
pub(crate) fn is_loose(function: FloatFn) -> bool {
    function.flags.intersects(LICENCES)
        || matches!(function.flush, Flush::Allowed | Flush::Expected | Flush::Operands)
        || matches!(function.op, FloatOp::MulAdd | FloatOp::Math(_) | FloatOp::PowInt(_) | FloatOp::Extreme { .. })
}

/// The result of `function`, with its taint. Without `bounds`, no licence adds to it.
pub(crate) fn apply(function: FloatFn, operands: &[Val; 3], bounds: bool) -> Val {
    let quick = if bounds { contraction::apply(function, operands) } else { None };
    quick.unwrap_or_else(|| apply_rules(function, operands, bounds))
}

pub(super) fn apply_rules(function: FloatFn, operands: &[Val; 3], bounds: bool) -> Val {
    let bits = function.apply(operands.each_ref().map(|operand| operand.bits));
    let taint = taint(function, operands, bits, bounds);
    Val { bits, taint: taint.unwrap_or_else(|unknown| unknown.spread(function.result_width()).into()) }
}

pub(super) fn open(cause: Cause) -> Unknown {
    Unknown::open(1, cause)
}

fn taint(function: FloatFn, operands: &[Val; 3], result: u64, bounds: bool) -> Result<Taint, Unknown> {
    let FloatFn { op, format, .. } = function;
    let used = &operands[..op.arity()];
    if used.iter().any(|operand| operand.taint.is_poison()) {
        return Ok(Taint::Poison);
    } else if poisons(function, used, result) {
        return if function.flags.contains(ASSUMED) { Err(open(Cause::Unspecified)) } else { Ok(Taint::Poison) };
    }
    let loose = bounds && is_loose(function);
    if used.iter().all(Val::is_certain) {
        if is_unspecified(function, used[0].bits) {
            return Err(open(Cause::Unspecified));
        } else if !(loose
            || matches!(op, FloatOp::Neg | FloatOp::Identity | FloatOp::Canonicalize | FloatOp::Convert(_)))
        {
            let to = function.result_format();
            let computed_nan = op.int_result().is_none() && !op.is_bitwise() && to.is_nan(result);
            return Ok(if computed_nan { Interval::of(to, result).into() } else { Taint::None });
        }
    }
    if op.is_bitwise() && op.int_result().is_none() {
        let is_float = matches!(used[0].taint, Taint::Float(..));
        let exact_bits = used.iter().all(Val::is_certain) && (!loose || format.magnitude(result) != 0);
        if !is_float && exact_bits {
            return Ok(Taint::None);
        } else if used.iter().any(|operand| operand.interval(format).is_err()) {
            return Ok(sign_bits(op, format, operands).into());
        }
    }
    let mut intervals = [Interval::of(format, 0); 3];
    for (index, operand) in used.iter().enumerate().filter(|&(index, _)| op.int_operand(index).is_none()) {
        let mut interval = operand.interval(format)?;
        if loose && function.flags.contains(Flags::REASSOC) && has_identities(op) {
            interval = with_true_value(operand, interval, function.flush)?;
        }
        if must_flush_operands(function, used) {
            interval = interval.flushed();
        }
        intervals[index] = with_licences(function, format, interval, loose);
        refuse_possible_poison(function.flags, intervals[index])?;
    }
    let samples = samples(function, used, &intervals)?;
    if let Some(width) = op.int_result() {
        return integer_result(function, &samples, &intervals, result, width);
    }
    let mut interval = Interval::of(function.result_format(), result);
    // The samples have the zeros that flushing gives, and `with_licences` adds those of the result.
    each_combination(&samples, |operands| interval = interval.with(unflushed(function).apply(operands)));
    let mut hints = passed_on(function, operands, &intervals);
    if loose {
        interval = other_results(function, operands, &intervals, interval)?;
        (interval, hints) = merge_with_neighbours(function, operands, &intervals, interval, hints)?;
        interval = with_licences(function, interval.format, interval, true);
    }
    refuse_possible_poison(function.flags, interval)?;
    Ok(if hints.is_empty() { interval.into() } else { Taint::Float(interval, Some(Rc::new(hints))) })
}

/// LangRef, "denormal-fp-math": under an input mode of `preserve-sign`, an operation must treat a subnormal operand as
/// zero. That is asked only of arithmetic that must be done: LLVM folds `x × 1`, `x + 0` and their like to `x`.
fn must_flush_operands(function: FloatFn, operands: &[Val]) -> bool {
    let FloatFn { op, format, flags, .. } = function;
    let any_is = |magnitude| operands.iter().take(2).any(|operand| has_magnitude(operand, format, magnitude));
    function.flush == Flush::Operands
        && !flags.contains(Flags::REASSOC)
        && match op {
            FloatOp::Add | FloatOp::Sub => !any_is(0),
            FloatOp::Mul => !any_is(format.one()),
            FloatOp::Div => !has_magnitude(&operands[1], format, format.one()),
            FloatOp::Fma | FloatOp::MulAdd => !any_is(0) && !any_is(format.one()),
            FloatOp::Sqrt | FloatOp::Compare(_) | FloatOp::Integral => true,
            _ => false,
        }
}

/// Whether the operands as shown give poison.
fn poisons(function: FloatFn, operands: &[Val], result: u64) -> bool {
    let FloatFn { op, format, flags, .. } = function;
    let excluded = |format: Format, bits: u64| {
        flags.contains(Flags::NNAN) && format.is_nan(bits)
            || flags.contains(Flags::NINF) && format.magnitude(bits) == format.infinity()
    };
    let certain = operands.iter().all(Val::is_certain);
    let bad_operand = |(index, operand): (usize, &Val)| {
        let surely = operand.is_certain() || matches!(operand.taint, Taint::Float(interval, _) if interval.is_empty());
        op.int_operand(index).is_none() && surely && excluded(format, operand.bits)
    };
    operands.iter().enumerate().any(bad_operand)
        || certain && op.int_result().is_none() && excluded(function.result_format(), result)
        || certain
            && matches!(op, FloatOp::ToInt { overflow: Overflow::Poison, .. })
            && function.overflows(operands[0].bits)
}

fn is_unspecified(function: FloatFn, operand: u64) -> bool {
    match function.op {
        FloatOp::ToInt { overflow: Overflow::Poison | Overflow::Unspecified, .. } => function.overflows(operand),
        FloatOp::ToInt { overflow: Overflow::SaturateNumbers, .. } => function.format.is_nan(operand),
        FloatOp::Exponent(_) => !function.format.is_finite(operand),
        _ => false,
    }
}

fn refuse_possible_poison(flags: Flags, interval: Interval) -> Result<(), Unknown> {
    let excluded =
        flags.contains(Flags::NNAN) && interval.nan || flags.contains(Flags::NINF) && interval.has_infinity();
    if excluded { Err(open(Cause::Rounding)) } else { Ok(()) }
}

/// `fneg`, `fabs` and `copysign` on bits that are no interval.
fn sign_bits(op: FloatOp, format: Format, [a, b, _]: &[Val; 3]) -> Unknown {
    let magnitude = a.unknown(format.width()).map(|bits| format.magnitude(bits));
    match op {
        FloatOp::Abs => magnitude,
        FloatOp::CopySign => magnitude.merge(b.unknown(format.width()).map(|bits| bits & format.sign())),
        _ => a.unknown(format.width()),
    }
}

/// With the zeros that an operand or a result may be taken for.
fn with_licences(function: FloatFn, format: Format, mut interval: Interval, loose: bool) -> Interval {
    if loose && function.flush != Flush::Always && function.flushes(format) {
        interval = interval.or_flushed();
    }
    if loose && function.flags.contains(Flags::NSZ) { interval.with_both_zeros() } else { interval }
}

/// The ends of `interval`, and those of `special` that lie between them.
fn points(interval: Interval, special: impl IntoIterator<Item = i64>) -> Samples {
    let mut ranks: SmallVec<[i64; 8]> =
        if interval.is_empty() { smallvec![] } else { smallvec![interval.low, interval.high] };
    ranks.extend(special.into_iter().filter(|&rank| interval.low < rank && rank < interval.high));
    ranks.dedup();
    ranks
        .into_iter()
        .map(|rank| interval.format.at_rank(rank))
        .chain(interval.nan.then_some(interval.format.nan()))
        .collect()
}

/// The results of an operation that keeps order in each operand, on either side of zero.
pub(super) fn hull(function: FloatFn, intervals: &[Interval; 3]) -> Interval {
    let mut interval = Interval::empty(function.result_format());
    let samples = intervals.map(|interval| points(interval, [-1, 0]));
    each_combination(&samples[..function.op.arity()], |operands| interval = interval.with(function.apply(operands)));
    interval
}

/// For each operand, the values among which the extreme results are found.
fn samples(function: FloatFn, operands: &[Val], intervals: &[Interval; 3]) -> Result<SmallVec<[Samples; 3]>, Unknown> {
    let FloatFn { op, format, .. } = function;
    let keeps_order = match op {
        FloatOp::Math(Math::Pow) => intervals[0].low > 0,
        FloatOp::Math(Math::Tan | Math::Atan2 | Math::Asin | Math::Acos) | FloatOp::Rem | FloatOp::PowInt(_) => false,
        FloatOp::Fraction | FloatOp::Exponent(_) | FloatOp::FractionalPart => false,
        _ => true,
    };
    let sample = |(index, operand): (usize, &Val)| {
        let interval = intervals[index];
        if let Some(width) = op.int_operand(index) {
            let bounded = operand.is_certain() || keeps_order && operand.unknown(width).cause == Cause::Rounding;
            let is_signed = !matches!(op, FloatOp::FromInt { signed: false, .. });
            return if bounded {
                Ok(extremes(operand, width, is_signed)[..].into())
            } else {
                Err(operand.unknown(width))
            };
        }
        let mut points = match op {
            _ if !keeps_order && interval.high.saturating_sub(interval.low) >= FEW.cast_signed() => {
                Err(open(Cause::Rounding))?
            }
            _ if !keeps_order => points(interval, interval.low..interval.high),
            FloatOp::Compare(_) => points(interval, [-1, 0, intervals[1 - index].low]),
            FloatOp::Class(_) => {
                let edges = [0, 1, format.least_normal().cast_signed(), format.infinity().cast_signed() - 1];
                points(interval, edges.into_iter().flat_map(|edge| [edge, !edge]))
            }
            _ => points(interval, [-1, 0]),
        };
        match op {
            FloatOp::CopySign | FloatOp::Class(_) if interval.nan && operand.is_certain() => {
                points = smallvec![operand.bits]
            }
            FloatOp::CopySign | FloatOp::Class(_) if interval.nan => points.push(format.sign() | format.infinity() | 1),
            _ => {}
        }
        Ok(points)
    };
    operands.iter().enumerate().map(sample).collect()
}

fn integer_result(
    function: FloatFn,
    samples: &[Samples],
    intervals: &[Interval; 3],
    shown: u64,
    width: u32,
) -> Result<Taint, Unknown> {
    let is_signed = !matches!(function.op, FloatOp::ToInt { signed: false, .. });
    let number = |bits: u64| if is_signed { i128::from(signed(bits, width)) } else { bits.into() };
    let mut below = 0;
    let mut above = 0;
    let mut specified = true;
    each_combination(samples, |operands| {
        let distance = number(unflushed(function).apply(operands)) - number(shown);
        below = below.max(-distance);
        above = above.max(distance);
        specified &= !is_unspecified(function, operands[0]);
    });
    let cause = if intervals[0].is_empty() { Cause::NanPayload } else { Cause::Rounding };
    if specified { Ok(Taint::range(below as u64, above as u64 & ones(width), width)) } else { Err(open(cause)) }
}

pub(super) fn unflushed(function: FloatFn) -> FloatFn {
    if matches!(function.flush, Flush::Expected | Flush::Operands) {
        FloatFn { flush: Flush::Allowed, ..function }
    } else {
        function
    }
}

/// Adds the results that the operation may give by itself.
fn other_results(
    function: FloatFn,
    operands: &[Val; 3],
    intervals: &[Interval; 3],
    mut interval: Interval,
) -> Result<Interval, Unknown> {
    let FloatFn { op, format, flags, .. } = function;
    let [a, b, c] = *intervals;
    let other = |op, intervals: [Interval; 3]| hull(FloatFn { op, ..unflushed(function) }, &intervals);
    let flushed = |interval: Interval| if function.flush == Flush::Never { interval } else { interval.or_flushed() };

    match op {
        FloatOp::MulAdd => {
            interval = interval.union(other(FloatOp::Add, [flushed(other(FloatOp::Mul, *intervals)), c, c]))
        }
        FloatOp::Div if flags.intersects(Flags::ARCP | Flags::AFN) => {
            interval = interval.union(other(FloatOp::Mul, [a, other(FloatOp::Reciprocal, [b; 3]).or_flushed(), c]));
        }
        // The reciprocal of a power that has overflowed is zero, where the true result is subnormal.
        FloatOp::PowInt(width) if signed(operands[1].bits, width.into()) < 0 => interval = interval.or_flushed(),
        FloatOp::Extreme { nan: NanRule::Lax, .. } => {
            interval.nan |= operands[..2].iter().any(|operand| format.is_signalling(operand.bits));
            if a.has(0) && b.has(-1) || a.has(-1) && b.has(0) {
                interval = interval.with_both_zeros();
            }
        }
        FloatOp::Math(Math::Sin | Math::Cos) if !a.is_empty() && !a.is_single() => {
            if a.has_infinity() {
                return Err(open(Cause::Rounding));
            }
            interval = interval.widened_by((a.ends().1 - a.ends().0).min(2.0));
        }
        _ => {}
    }
    let is_special = |interval: Interval| {
        interval.is_empty() || interval.magnitude() == 0.0 || interval.least_magnitude() == f64::INFINITY
    };
    let special_case = is_special(interval) && intervals[..op.arity()].iter().any(|&interval| is_special(interval));
    match error(function, intervals, operands[1].bits)? {
        Some((ulps, absolute)) if !special_case => Ok(interval.widened_by_ulps(ulps).widened_by(absolute)),
        _ => Ok(interval),
    }
}
