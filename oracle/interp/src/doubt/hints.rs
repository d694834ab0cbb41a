//! What a float remembers of how it came about, and the results of merging its operation with the next.

use std::rc::Rc;

use warpsmith_ir::Flags;

use super::float::{hull, open, unflushed};
use super::regroup::Expression;
use super::{Cause, Doubt, Part, Span, Unknown, Val, concatenate};
use crate::scalar::float::{FloatFn, FloatOp};
use crate::scalar::format::Format;

/// Below this, the rounding error of a product could underflow and pass for none.
const LEAST_CHECKED_PRODUCT: f64 = 1e-250;

/// How a value came about, for a later operation that may be merged with that.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hints {
    /// The factors of a product that an addition may take unrounded.
    product: Option<[Span; 2]>,
    expression: Option<Expression>,
}

impl Hints {
    pub(super) fn is_empty(&self) -> bool {
        self.product.is_none() && self.expression.is_none()
    }

    fn negated(self) -> Self {
        let product = self.product.map(|[a, b]| [a.negated(), b]);
        Self { product, expression: self.expression.map(Expression::negated) }
    }
}

impl Val {
    /// This value of `width` bits, where each of its floats is the rounded product of factors that are not known.
    pub(crate) fn into_product(self, width: u32, format: Format) -> Self {
        let field = |offset: u32| {
            let val = self.slice(width, offset, format.width());
            let span = val.span(format).ok()?;
            let factors = [span.widened_by_ulps(1), Span::of(format, format.one())];
            let doubt = Doubt::Float(span, Some(Rc::new(Hints { product: Some(factors), expression: None })));
            Some(Part { offset, width: format.width(), val: Self { doubt, ..val } })
        };
        let fields: Option<Vec<Part>> = (0..width).step_by(format.width() as usize).map(field).collect();
        fields.filter(|_| width.is_multiple_of(format.width())).map_or(self, concatenate)
    }

    /// With the floats on either side of each product, between which it lay before it was rounded.
    pub(crate) fn or_unrounded(self) -> Self {
        let doubt = match &self.doubt {
            Doubt::Float(span, Some(hints)) if hints.product.is_some() => span.widened_by_ulps(1).into(),
            Doubt::Parts(parts) => {
                Doubt::Parts(parts.iter().map(|part| Part { val: part.val.clone().or_unrounded(), ..*part }).collect())
            }
            _ => return self,
        };
        Self { doubt, ..self }
    }
}

fn hints_of(operand: &Val, format: Format) -> Hints {
    match &operand.doubt {
        Doubt::Float(span, Some(hints)) if span.format == format => **hints,
        _ => Hints::default(),
    }
}

/// The hints of an operand that the operation only copies or negates, which a compiler sees through.
pub(super) fn passed_on(function: FloatFn, operands: &[Val; 3], spans: &[Span; 3]) -> Hints {
    let format = function.format;
    let [a, b] = [0, 1].map(|index| hints_of(&operands[index], format));
    let is =
        |index: usize, magnitude| operands[index].is_certain() && format.magnitude(operands[index].bits) == magnitude;
    let signed_by = |hints: Hints, index: usize| if spans[index].low < 0 { hints.negated() } else { hints };
    match function.op {
        FloatOp::Identity => a,
        FloatOp::Neg => a.negated(),
        FloatOp::Mul | FloatOp::Div if is(1, format.one()) => signed_by(a, 1),
        FloatOp::Mul if is(0, format.one()) => signed_by(b, 0),
        FloatOp::Add | FloatOp::Sub if is(1, 0) => a,
        FloatOp::Add if is(0, 0) => b,
        FloatOp::Sub if is(0, 0) => b.negated(),
        FloatOp::Convert(to) if to.width() > format.width() => {
            let extend = |span: Span| hull(FloatFn::new(FloatOp::Convert(to), format), &[span; 3]);
            Hints { product: a.product.map(|factors| factors.map(extend)), expression: None }
        }
        _ => Hints::default(),
    }
}

/// Adds the results of fusing or regrouping with the operations that made the operands, and leaves hints for the next.
pub(super) fn merge_with_neighbours(
    function: FloatFn,
    operands: &[Val; 3],
    spans: &[Span; 3],
    mut span: Span,
    mut hints: Hints,
) -> Result<(Span, Hints), Unknown> {
    let FloatFn { op, format, flags, .. } = function;
    let ([a, b, c], made) = (*spans, operands.each_ref().map(|operand| hints_of(operand, format)));
    let other = |op, spans: [Span; 3]| hull(FloatFn { op, ..unflushed(function) }, &spans);
    let fused = |hints: Hints, addend| hints.product.map(|[x, y]| other(FloatOp::Fma, [x, y, addend]));
    if flags.contains(Flags::CONTRACT) {
        let others = match op {
            FloatOp::Add => [fused(made[0], b), fused(made[1], a)],
            FloatOp::Sub => [fused(made[0], b.negated()), fused(made[1].negated(), a)],
            FloatOp::MulAdd => [made[2].product.and_then(|_| fused(made[2], other(FloatOp::Mul, *spans))), None],
            _ => [None; 2],
        };
        span = others.into_iter().flatten().fold(span, Span::union);
        hints.product = hints.product.or_else(|| match op {
            FloatOp::Mul if !is_exact_product(a, b, span) => Some([a, b]),
            FloatOp::Div if flags.intersects(Flags::ARCP | Flags::AFN) => {
                Some([a, other(FloatOp::Reciprocal, [b, b, c]).widened_by_ulps(3)])
            }
            _ => None,
        });
    }
    if flags.contains(Flags::REASSOC) || op == FloatOp::Div && flags.contains(Flags::ARCP) {
        let terms = [0, 1, 2].map(|index| made[index].expression.unwrap_or_else(|| Expression::leaf(spans[index])));
        let Some(expression) = Expression::of(function, terms, b) else { return Ok((span, hints)) };
        if op.arity() == 3 || !terms.iter().all(|term| term.is_leaf()) {
            // The operands' own slack is left out: it is counted again in the bound of the whole.
            let shown = Span::of(format, function.apply(operands.each_ref().map(|operand| operand.bits)));
            span = expression.span(function.flush).ok_or(open(Cause::Rounding))?.union(shown);
        }
        hints.expression = Some(expression);
    }
    Ok((span, hints))
}

/// Whether nothing was lost in rounding `product`, so that fusing changes nothing.
fn is_exact_product(a: Span, b: Span, product: Span) -> bool {
    if !(a.is_single() && b.is_single() && product.is_single()) {
        return false;
    }
    let (x, y, rounded) = (a.ends().0, b.ends().0, product.ends().0);
    x == 0.0 || y == 0.0 || rounded.abs() > LEAST_CHECKED_PRODUCT && x.mul_add(y, -rounded) == 0.0
}
