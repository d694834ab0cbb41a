//! What a float remembers of how it came about, and the results of merging its operation with the next.
//!
//! The interpreter does not look at the graph of a function, since a compiler may fuse a product with a sum after
//! inlining, or through memory. Instead the result of a `contract` product carries its factors, wherever it goes, and a
//! `contract` sum that gets it adds the fused result. See "Rewrite-based flags" in LangRef.

use std::rc::Rc;

use warpsmith_ir::Flags;

use super::float::{hull, open, unflushed};
use super::regroup::{Expression, has_identities};
use super::{Cause, Interval, Part, Taint, Unknown, Val, concatenate};
use crate::scalar::float::{FloatFn, FloatOp, Flush};
use crate::scalar::format::{Format, Rounding};

/// Below this, the rounding error of a product could underflow and pass for none.
const LEAST_CHECKED_PRODUCT: f64 = 1e-250;

/// A product that an addition may take unrounded.
#[derive(Clone, Copy, Debug)]
pub(super) struct Product {
    pub(super) factors: [Interval; 2],
    /// The bits of the factors, where they are values of the program.
    pub(super) shown: Option<[u64; 2]>,
}

impl Product {
    /// Several factors may round to one product, and still give different sums when they are fused.
    pub(super) fn has_certain_factors(&self) -> bool {
        self.factors.iter().all(|factor| factor.is_single())
    }
}

/// How a value came about, for a later operation that may be merged with that.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hints {
    pub(super) product: Option<Product>,
    /// What a narrowing or a sum had before it rounded, which a widening or a product may take instead.
    pub(super) unrounded: Option<Interval>,
    expression: Option<Expression>,
}

impl Hints {
    pub(super) fn of_product(product: Product) -> Self {
        Self { product: Some(product), ..Self::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.product.is_none() && self.unrounded.is_none() && self.expression.is_none()
    }

    fn negated(self) -> Self {
        let product = self.product.map(|Product { factors: [a, b], shown }| Product {
            factors: [a.negated(), b],
            shown: shown.map(|[x, y]| [x ^ a.format.sign(), y]),
        });
        Self {
            product,
            unrounded: self.unrounded.map(Interval::negated),
            expression: self.expression.map(Expression::negated),
        }
    }
}

impl Val {
    /// This value of `width` bits, where each of its floats is the rounded product of factors that are not known.
    pub(crate) fn into_product(self, width: u32, format: Format) -> Self {
        let field = |offset: u32| {
            let val = self.slice(width, offset, format.width());
            let interval = val.interval(format).ok()?;
            let factors = [interval.widened_by_ulps(1), Interval::of(format, format.one())];
            let taint = Taint::Float(interval, Some(Rc::new(Hints::of_product(Product { factors, shown: None }))));
            Some(Part { offset, width: format.width(), val: Self { taint, ..val } })
        };
        let fields: Option<Vec<Part>> = (0..width).step_by(format.width() as usize).map(field).collect();
        fields.filter(|_| width.is_multiple_of(format.width())).map_or(self, concatenate)
    }

    /// With the floats on either side of each product, between which it lay before it was rounded.
    pub(crate) fn or_unrounded(self) -> Self {
        let taint = match &self.taint {
            Taint::Float(interval, Some(hints)) if hints.product.is_some() => interval.widened_by_ulps(1).into(),
            Taint::Parts(parts) => {
                Taint::Parts(parts.iter().map(|part| Part { val: part.val.clone().or_unrounded(), ..*part }).collect())
            }
            _ => return self,
        };
        Self { taint, ..self }
    }
}

fn hints_of(operand: &Val, format: Format) -> Hints {
    match &operand.taint {
        Taint::Float(interval, Some(hints)) if interval.format == format => **hints,
        _ => Hints::default(),
    }
}

pub(super) fn product_of(operand: &Val, format: Format) -> Option<Product> {
    hints_of(operand, format).product
}

/// `interval`, which is that of `operand`, and the value that its expression would have with no rounding.
pub(super) fn with_true_value(operand: &Val, interval: Interval, flush: Flush) -> Result<Interval, Unknown> {
    let Some(expression) = hints_of(operand, interval.format).expression else { return Ok(interval) };
    expression.interval(flush).map(|regrouped| interval.union(regrouped)).ok_or(open(Cause::Rounding))
}

pub(super) fn has_magnitude(operand: &Val, format: Format, magnitude: u64) -> bool {
    operand.is_certain() && format.magnitude(operand.bits) == magnitude
}

/// The hints of an operand that the operation only copies or negates, which a compiler sees through.
pub(super) fn passed_on(function: FloatFn, operands: &[Val; 3], intervals: &[Interval; 3]) -> Hints {
    let format = function.format;
    let [a, b] = [0, 1].map(|index| hints_of(&operands[index], format));
    let is = |index: usize, magnitude| has_magnitude(&operands[index], format, magnitude);
    let signed_by = |hints: Hints, index: usize| if intervals[index].low < 0 { hints.negated() } else { hints };
    match function.op {
        FloatOp::Identity => a,
        FloatOp::Canonicalize => Hints { product: a.product, ..Hints::default() },
        FloatOp::Neg => a.negated(),
        FloatOp::Mul | FloatOp::Div if is(1, format.one()) => signed_by(a, 1),
        FloatOp::Mul if is(0, format.one()) => signed_by(b, 0),
        FloatOp::Add | FloatOp::Sub if is(1, 0) => a,
        FloatOp::Add if is(0, 0) => b,
        FloatOp::Sub if is(0, 0) => b.negated(),
        FloatOp::Convert(to) if to.width() > format.width() => {
            let extend = FloatFn::new(FloatOp::Convert(to), format);
            let product = a.product.map(|Product { factors, shown }| Product {
                factors: factors.map(|factor| hull(extend, &[factor; 3])),
                shown: shown.map(|factors| factors.map(|factor| extend.apply([factor; 3]))),
            });
            Hints { product, ..Hints::default() }
        }
        _ => Hints::default(),
    }
}

/// Adds the results of fusing or regrouping with the operations that made the operands, and leaves hints for the next.
pub(super) fn merge_with_neighbours(
    function: FloatFn,
    operands: &[Val; 3],
    intervals: &[Interval; 3],
    mut interval: Interval,
    mut hints: Hints,
) -> Result<(Interval, Hints), Unknown> {
    let FloatFn { op, format, flags, .. } = function;
    if flags.contains(Flags::CONTRACT) {
        interval = contracted(function, operands, intervals).into_iter().flatten().fold(interval, Interval::union);
        hints.product = hints.product.or_else(|| factors(function, operands, intervals, interval));
        hints.unrounded = hints.unrounded.or_else(|| unrounded(function, operands, intervals));
    }
    if has_identities(op) && flags.contains(Flags::REASSOC) {
        let is_exact = op == FloatOp::Sqrt && is_exact_product(interval, interval, intervals[0]);
        hints.expression = Some(Expression::of_function(op, intervals[0], interval, is_exact));
    } else if flags.contains(Flags::REASSOC) || op == FloatOp::Div && flags.contains(Flags::ARCP) {
        let term = |index: usize| {
            hints_of(&operands[index], format).expression.unwrap_or_else(|| Expression::leaf(intervals[index]))
        };
        let terms = [0, 1, 2].map(term);
        let Some(expression) = Expression::of(function, terms, intervals[1]) else { return Ok((interval, hints)) };
        if op.arity() == 3 || !terms.iter().all(|term| term.is_leaf()) {
            // The operands' own slack is left out: it is counted again in the bound of the whole.
            let shown = Interval::of(format, function.apply(operands.each_ref().map(|operand| operand.bits)));
            interval = expression.interval(function.flush).ok_or(open(Cause::Rounding))?.union(shown);
        }
        hints.expression = Some(expression);
    }
    Ok((interval, hints))
}

/// The results where an operand is not rounded first.
fn contracted(function: FloatFn, operands: &[Val; 3], intervals: &[Interval; 3]) -> [Option<Interval>; 2] {
    let format = function.format;
    let [a, b, c] = *intervals;
    let made = |index: usize| hints_of(&operands[index], format);
    let other = |op, intervals: [Interval; 3]| hull(FloatFn { op, ..unflushed(function) }, &intervals);
    let fused =
        |hints: Hints, addend| hints.product.map(|Product { factors: [x, y], .. }| other(FloatOp::Fma, [x, y, addend]));
    let has_unit_factor = || operands[..2].iter().any(|factor| has_magnitude(factor, format, format.one()));
    match function.op {
        FloatOp::Add => [fused(made(0), b), fused(made(1), a)],
        FloatOp::Sub => [fused(made(0), b.negated()), fused(made(1).negated(), a)],
        FloatOp::Fma if !has_unit_factor() => [None; 2],
        // With a factor of 1, either is a plain sum.
        FloatOp::Fma | FloatOp::MulAdd => [
            made(2).product.and_then(|_| fused(made(2), other(FloatOp::Mul, *intervals))),
            fused(passed_on(FloatFn { op: FloatOp::Mul, ..function }, operands, intervals), c),
        ],
        FloatOp::Mul => [(made(0), b), (made(1), a)].map(|(hints, factor)| {
            let sum = hints.unrounded.filter(|sum| sum.format == format)?;
            Some(other(FloatOp::Mul, [sum, factor, c]))
        }),
        FloatOp::Convert(to) => [made(0).unrounded.filter(|wide| wide.format == to), None],
        _ => [None; 2],
    }
}

/// The factors of `result`, if it is a product that lost something in rounding.
fn factors(function: FloatFn, operands: &[Val; 3], &[a, b, _]: &[Interval; 3], result: Interval) -> Option<Product> {
    match function.op {
        FloatOp::Fma | FloatOp::MulAdd if !has_magnitude(&operands[2], function.format, 0) => None,
        FloatOp::Mul | FloatOp::Fma | FloatOp::MulAdd if !is_exact_product(a, b, result) => {
            Some(Product { factors: [a, b], shown: Some([operands[0].bits, operands[1].bits]) })
        }
        FloatOp::Div if function.flags.intersects(Flags::ARCP | Flags::AFN) => {
            let reciprocal = hull(FloatFn { op: FloatOp::Reciprocal, ..unflushed(function) }, &[b; 3]);
            Some(Product { factors: [a, reciprocal.widened_by_ulps(3)], shown: None })
        }
        _ => None,
    }
}

/// LLVM drops a narrowing that is widened again, and where there are no infinities makes `(x + 1) × y` an `fma`.
fn unrounded(function: FloatFn, operands: &[Val; 3], intervals: &[Interval; 3]) -> Option<Interval> {
    let FloatFn { op, format, flags, .. } = function;
    let has_unit_term = || operands[..2].iter().any(|term| has_magnitude(term, format, format.one()));
    match op {
        FloatOp::Convert(to) if to.width() < format.width() => operands[0].clone().or_unrounded().interval(format).ok(),
        FloatOp::Add | FloatOp::Sub if flags.contains(Flags::NINF) && has_unit_term() => {
            let [below, above] =
                [Rounding::Down, Rounding::Up].map(|rounding| hull(FloatFn { rounding, ..function }, intervals));
            Some(below.union(above)).filter(|sum| !sum.is_single() && !sum.has_zero())
        }
        _ => None,
    }
}

/// Whether nothing was lost in rounding `product`, so that fusing changes nothing.
pub(super) fn is_exact_product(a: Interval, b: Interval, product: Interval) -> bool {
    if !(a.is_single() && b.is_single() && product.is_single()) {
        return false;
    }
    let x = a.ends().0;
    let y = b.ends().0;
    let rounded = product.ends().0;
    x == 0.0 || y == 0.0 || rounded.abs() > LEAST_CHECKED_PRODUCT && x.mul_add(y, -rounded) == 0.0
}
