//! Sums and products of finite floats under `contract` alone, which is most of what a CUDA kernel computes.
//!
//! This gives what the [general rules](super::float) give, and a test holds it to them. With no infinity among the
//! operands no NaN can arise, and the extreme results lie at the ends of their intervals.

use std::rc::Rc;

use warpsmith_ir::Flags;

use super::hints::{Product, is_exact_product};
use super::{Hints, Interval, Taint, Val};
use crate::scalar::float::{FloatFn, FloatOp};
use crate::scalar::format::Format;

/// `None` for all that is left to the general rules.
pub(super) fn apply(function: FloatFn, operands: &[Val; 3]) -> Option<Val> {
    match function.format {
        _ if function != FloatFn { flags: Flags::CONTRACT, ..FloatFn::new(function.op, function.format) } => None,
        Format::Single => apply_in(Format::Single, function.op, operands),
        Format::Double => apply_in(Format::Double, function.op, operands),
        Format::Half | Format::BFloat => None,
    }
}

#[inline(always)]
fn apply_in(format: Format, op: FloatOp, [a, b, c]: &[Val; 3]) -> Option<Val> {
    let (x, of_a) = operand(format, a)?;
    let (y, of_b) = operand(format, b)?;
    // A compiler sees through an operation with such an operand.
    let is = |interval: Interval, magnitude| {
        interval.is_single() && format.magnitude(format.at_rank(interval.low)) == magnitude
    };
    let all = [a.bits, b.bits, c.bits];
    match op {
        FloatOp::Add | FloatOp::Sub if !is(x, 0) && !is(y, 0) => {
            let signed = |interval: Interval| if op == FloatOp::Sub { interval.negated() } else { interval };
            let bits = if op == FloatOp::Sub {
                FloatFn::new(FloatOp::Sub, format).apply_plain(all)
            } else {
                FloatFn::new(FloatOp::Add, format).apply_plain(all)
            };
            let mut interval = sum(format, x, signed(y)).with(bits);
            if let Some(&Product { factors: [p, q], .. }) = of_a {
                interval = interval.union(fused(format, [finite(format, p)?, finite(format, q)?], signed(y)));
            }
            if let Some(&Product { factors: [p, q], .. }) = of_b {
                interval = interval.union(fused(format, [signed(finite(format, p)?), finite(format, q)?], x));
            }
            Some(Val { bits, taint: interval.into() })
        }
        _ if is(x, format.one()) || is(y, format.one()) => None,
        FloatOp::Mul => {
            let bits = FloatFn::new(FloatOp::Mul, format).apply_plain(all);
            let multiply = |p, q| [FloatFn::new(FloatOp::Mul, format).apply_plain([p, q, 0]); 2];
            let interval = at_corners(format, [x, y], multiply).with(bits);
            if is_exact_product(x, y, interval) {
                return Some(Val::exact(bits));
            }
            let hints = Hints::of_product(Product { factors: [x, y], shown: Some([a.bits, b.bits]) });
            Some(Val { bits, taint: Taint::Float(interval, Some(Rc::new(hints))) })
        }
        FloatOp::Fma => {
            let (z, _) = operand(format, c).filter(|&(z, _)| !is(z, 0))?;
            let bits = FloatFn::new(FloatOp::Fma, format).apply_plain(all);
            Some(Val { bits, taint: fused(format, [x, y], z).with(bits).into() })
        }
        _ => None,
    }
}

/// The floats that `val` may be, and the product that it came from.
#[inline(always)]
fn operand(format: Format, val: &Val) -> Option<(Interval, Option<&Product>)> {
    let (interval, product) = match &val.taint {
        Taint::None => (Interval::of(format, val.bits), None),
        Taint::Float(interval, None) => (*interval, None),
        Taint::Float(interval, Some(hints)) if hints.unrounded.is_none() => (*interval, hints.product.as_ref()),
        _ => return None,
    };
    Some((finite(format, interval)?, product))
}

#[inline(always)]
fn finite(format: Format, interval: Interval) -> Option<Interval> {
    let Interval { low, high, nan, .. } = interval;
    let infinity = format.infinity().cast_signed();
    let is_finite = !nan && !infinity < low && low <= high && high < infinity;
    (interval.format == format && is_finite).then_some(Interval { format, ..interval })
}

#[inline(always)]
fn sum(format: Format, a: Interval, b: Interval) -> Interval {
    let add = |a, b| FloatFn::new(FloatOp::Add, format).apply_plain([format.at_rank(a), format.at_rank(b), 0]);
    Interval::of(format, add(a.low, b.low)).with(add(a.high, b.high))
}

#[inline(always)]
fn fused(format: Format, factors: [Interval; 2], addend: Interval) -> Interval {
    let fma = |p, q, rank| FloatFn::new(FloatOp::Fma, format).apply_plain([p, q, format.at_rank(rank)]);
    at_corners(format, factors, |p, q| [fma(p, q, addend.low), fma(p, q, addend.high)])
}

/// All that `results` gives for the ends of two factors.
#[inline(always)]
fn at_corners(format: Format, [a, b]: [Interval; 2], results: impl Fn(u64, u64) -> [u64; 2]) -> Interval {
    let mut all = Interval::empty(format);
    for p in &[a.low, a.high][usize::from(a.low == a.high)..] {
        for q in &[b.low, b.high][usize::from(b.low == b.high)..] {
            let [one, other] = results(format.at_rank(*p), format.at_rank(*q));
            all = all.with(one).with(other);
        }
    }
    all
}
