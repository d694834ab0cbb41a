//! How doubt arises in float operations and passes through them.
//!
//! Rounding keeps order, so the results at the ends of the operands' intervals, and at the zeros between, bound all the
//! others exactly. Each licence that the IR gives then adds the results that it permits.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};
use warpsmith_ir::Flags;

use super::int::{each_combination, extremes};
use super::regroup::Expression;
use super::{Cause, Doubt, FEW, Part, Span, Unknown, Val, concatenate};
use crate::scalar::float::{FloatFn, FloatOp, Flush, Math, NanRule, Overflow};
use crate::scalar::format::Format;
use crate::scalar::{ones, signed};

/// How a value came about, for a later operation that may be merged with that.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hints {
    /// The factors of a product that an addition may take unrounded.
    product: Option<[Span; 2]>,
    expression: Option<Expression>,
}

type Samples = SmallVec<[u64; 8]>;

/// The flags under which exact operands can give more than one result.
pub(crate) const LICENCES: Flags =
    Flags::NSZ.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN).union(Flags::REASSOC);

/// Marks `nnan` and `ninf` that come from a function's attributes. clang also puts those on the library code that it
/// links in, which handles infinities, so a value that breaks them is arbitrary and not poison.
pub(crate) const ASSUMED: Flags = Flags::WEAK;

/// Whether exact operands can give a doubtful result that is not a NaN.
pub(crate) fn is_loose(function: FloatFn) -> bool {
    function.flags.intersects(LICENCES)
        || matches!(function.flush, Flush::Allowed | Flush::Expected)
        || matches!(function.op, FloatOp::MulAdd | FloatOp::Math(_) | FloatOp::PowInt(_) | FloatOp::Extreme { .. })
}

/// The result of `function`, with its doubt. Without `bounds`, no licence adds to it.
pub(crate) fn apply(function: FloatFn, operands: &[Val; 3], bounds: bool) -> Val {
    let bits = function.apply(operands.each_ref().map(|operand| operand.bits));
    let doubt = doubt(function, operands, bits, bounds);
    Val { bits, doubt: doubt.unwrap_or_else(|unknown| unknown.spread(function.result_width()).into()) }
}

fn open(cause: Cause) -> Unknown {
    Unknown::open(1, cause)
}

fn doubt(function: FloatFn, operands: &[Val; 3], result: u64, bounds: bool) -> Result<Doubt, Unknown> {
    let FloatFn { op, format, .. } = function;
    let used = &operands[..op.arity()];
    if used.iter().any(|operand| operand.doubt.is_poison()) {
        return Ok(Doubt::Poison);
    } else if poisons(function, used, result) {
        return if function.flags.contains(ASSUMED) { Err(open(Cause::Unspecified)) } else { Ok(Doubt::Poison) };
    }
    let loose = bounds && is_loose(function);
    if used.iter().all(Val::is_certain) {
        if is_unspecified(function, used[0].bits) {
            return Err(open(Cause::Unspecified));
        } else if !(loose || matches!(op, FloatOp::Neg | FloatOp::Identity | FloatOp::Convert(_))) {
            let to = function.result_format();
            let computed_nan = op.int_result().is_none() && !op.is_bitwise() && to.is_nan(result);
            return Ok(if computed_nan { Span::of(to, result).into() } else { Doubt::None });
        }
    }
    if op.is_bitwise() && op.int_result().is_none() {
        let is_float = matches!(used[0].doubt, Doubt::Float(..));
        let exact_bits = used.iter().all(Val::is_certain) && (!loose || format.magnitude(result) != 0);
        if !is_float && exact_bits {
            return Ok(Doubt::None);
        } else if used.iter().any(|operand| operand.span(format).is_err()) {
            return Ok(sign_bits(op, format, operands).into());
        }
    }
    let mut spans = [Span::of(format, 0); 3];
    for (index, operand) in used.iter().enumerate().filter(|&(index, _)| op.int_operand(index).is_none()) {
        spans[index] = with_licences(function, format, operand.span(format)?, loose);
        refuse_possible_poison(function.flags, spans[index])?;
    }
    let samples = samples(function, used, &spans)?;
    if let Some(width) = op.int_result() {
        return integer_result(function, &samples, &spans, result, width);
    }
    let mut span = Span::of(function.result_format(), result);
    // The samples have the zeros that flushing gives, and `with_licences` adds those of the result.
    each_combination(&samples, |operands| span = span.with(unflushed(function).apply(operands)));
    let mut hints = passed_on(function, operands, &spans);
    if loose {
        span = other_results(function, operands, &spans, span)?;
        (span, hints) = merge_with_neighbours(function, operands, &spans, span, hints)?;
        span = with_licences(function, span.format, span, true);
    }
    refuse_possible_poison(function.flags, span)?;
    let hinted = hints.product.is_some() || hints.expression.is_some();
    Ok(if hinted { Doubt::Float(span, Some(Rc::new(hints))) } else { span.into() })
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
        let surely = operand.is_certain() || matches!(operand.doubt, Doubt::Float(span, _) if span.is_empty());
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

fn refuse_possible_poison(flags: Flags, span: Span) -> Result<(), Unknown> {
    let excluded = flags.contains(Flags::NNAN) && span.nan || flags.contains(Flags::NINF) && span.has_infinity();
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
fn with_licences(function: FloatFn, format: Format, mut span: Span, loose: bool) -> Span {
    if loose && function.flush != Flush::Always && function.flushes(format) {
        span = span.or_flushed();
    }
    if loose && function.flags.contains(Flags::NSZ) { span.with_both_zeros() } else { span }
}

/// The ends of `span`, and those of `special` that lie between them.
fn points(span: Span, special: impl IntoIterator<Item = i64>) -> Samples {
    let mut ranks: SmallVec<[i64; 8]> = if span.is_empty() { smallvec![] } else { smallvec![span.low, span.high] };
    ranks.extend(special.into_iter().filter(|&rank| span.low < rank && rank < span.high));
    ranks.dedup();
    ranks.into_iter().map(|rank| span.format.at_rank(rank)).chain(span.nan.then_some(span.format.nan())).collect()
}

/// The results of an operation that keeps order in each operand, on either side of zero.
pub(super) fn hull(function: FloatFn, spans: &[Span; 3]) -> Span {
    let mut span = Span::empty(function.result_format());
    let samples = spans.map(|span| points(span, [-1, 0]));
    each_combination(&samples[..function.op.arity()], |operands| span = span.with(function.apply(operands)));
    span
}

/// For each operand, the values among which the extreme results are found.
fn samples(function: FloatFn, operands: &[Val], spans: &[Span; 3]) -> Result<SmallVec<[Samples; 3]>, Unknown> {
    let FloatFn { op, format, .. } = function;
    let keeps_order = match op {
        FloatOp::Math(Math::Pow) => spans[0].low > 0,
        FloatOp::Math(Math::Tan | Math::Atan2 | Math::Asin | Math::Acos) | FloatOp::Rem | FloatOp::PowInt(_) => false,
        FloatOp::Fraction | FloatOp::Exponent(_) | FloatOp::FractionalPart => false,
        _ => true,
    };
    let sample = |(index, operand): (usize, &Val)| {
        let span = spans[index];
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
            _ if !keeps_order && span.high.saturating_sub(span.low) >= FEW.cast_signed() => Err(open(Cause::Rounding))?,
            _ if !keeps_order => points(span, span.low..span.high),
            FloatOp::Compare(_) => points(span, [-1, 0, spans[1 - index].low]),
            FloatOp::Class(_) => {
                let edges = [0, 1, format.least_normal().cast_signed(), format.infinity().cast_signed() - 1];
                points(span, edges.into_iter().flat_map(|edge| [edge, !edge]))
            }
            _ => points(span, [-1, 0]),
        };
        match op {
            FloatOp::CopySign | FloatOp::Class(_) if span.nan && operand.is_certain() => {
                points = smallvec![operand.bits]
            }
            FloatOp::CopySign | FloatOp::Class(_) if span.nan => points.push(format.sign() | format.infinity() | 1),
            _ => {}
        }
        Ok(points)
    };
    operands.iter().enumerate().map(sample).collect()
}

fn integer_result(
    function: FloatFn,
    samples: &[Samples],
    spans: &[Span; 3],
    shown: u64,
    width: u32,
) -> Result<Doubt, Unknown> {
    let is_signed = !matches!(function.op, FloatOp::ToInt { signed: false, .. });
    let number = |bits: u64| if is_signed { i128::from(signed(bits, width)) } else { bits.into() };
    let (mut below, mut above, mut specified) = (0, 0, true);
    each_combination(samples, |operands| {
        let distance = number(unflushed(function).apply(operands)) - number(shown);
        (below, above) = (below.max(-distance), above.max(distance));
        specified &= !is_unspecified(function, operands[0]);
    });
    let cause = if spans[0].is_empty() { Cause::NanPayload } else { Cause::Rounding };
    if specified { Ok(Doubt::range(below as u64, above as u64 & ones(width), width)) } else { Err(open(cause)) }
}

fn unflushed(function: FloatFn) -> FloatFn {
    if function.flush == Flush::Expected { FloatFn { flush: Flush::Allowed, ..function } } else { function }
}

fn hints_of(operand: &Val, format: Format) -> Hints {
    match &operand.doubt {
        Doubt::Float(span, Some(hints)) if span.format == format => **hints,
        _ => Hints::default(),
    }
}

impl Hints {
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

/// The hints of an operand that the operation only copies or negates, which a compiler sees through.
fn passed_on(function: FloatFn, operands: &[Val; 3], spans: &[Span; 3]) -> Hints {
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

/// Adds the results that the operation may give by itself.
fn other_results(function: FloatFn, operands: &[Val; 3], spans: &[Span; 3], mut span: Span) -> Result<Span, Unknown> {
    let FloatFn { op, format, flags, .. } = function;
    let [a, b, c] = *spans;
    let other = |op, spans: [Span; 3]| hull(FloatFn { op, ..unflushed(function) }, &spans);
    let flushed = |span: Span| if function.flush == Flush::Never { span } else { span.or_flushed() };

    match op {
        FloatOp::MulAdd => span = span.union(other(FloatOp::Add, [flushed(other(FloatOp::Mul, *spans)), c, c])),
        FloatOp::Div if flags.intersects(Flags::ARCP | Flags::AFN) => {
            span = span.union(other(FloatOp::Mul, [a, other(FloatOp::Reciprocal, [b; 3]).or_flushed(), c]));
        }
        // The reciprocal of a power that has overflowed is zero, where the true result is subnormal.
        FloatOp::PowInt(width) if signed(operands[1].bits, width.into()) < 0 => span = span.or_flushed(),
        FloatOp::Extreme { nan: NanRule::Lax, .. } => {
            span.nan |= operands[..2].iter().any(|operand| format.is_signalling(operand.bits));
            if a.has(0) && b.has(-1) || a.has(-1) && b.has(0) {
                span = span.with_both_zeros();
            }
        }
        FloatOp::Math(Math::Sin | Math::Cos) if !a.is_empty() && !a.is_single() => {
            if a.has_infinity() {
                return Err(open(Cause::Rounding));
            }
            span = span.widened_by((a.ends().1 - a.ends().0).min(2.0));
        }
        _ => {}
    }
    let is_special = |span: Span| span.is_empty() || span.magnitude() == 0.0 || span.least_magnitude() == f64::INFINITY;
    let special_case = is_special(span) && spans[..op.arity()].iter().any(|&span| is_special(span));
    match error(function, spans, operands[1].bits)? {
        Some((ulps, absolute)) if !special_case => Ok(span.widened_by_ulps(ulps).widened_by(absolute)),
        _ => Ok(span),
    }
}

/// How far an approximate result may be from the correctly rounded one: in units of the last place, and beyond that as
/// a distance. For `afn` these are the bounds that PTX gives its instructions, with a unit for the rounding here.
fn error(function: FloatFn, [a, b, _]: &[Span; 3], power: u64) -> Result<Option<(i64, f64)>, Unknown> {
    let FloatFn { op, format, flags, .. } = function;
    let approximate = flags.contains(Flags::AFN);
    let size = if a.is_empty() { 0.0 } else { Span { nan: false, ..*a }.magnitude() };
    let two_to = |exponent| libm::scalbn(1.0, exponent);
    // The error of a relative 2^exponent.
    let relative = |exponent: i32| 1 + (2i64 << (format.fields().fraction.cast_signed() + exponent).max(0));
    let in_double = |ulps| if format == Format::Double { relative(-20) } else { ulps };
    Ok(Some(match op {
        FloatOp::PowInt(width) => (4 + 2 * signed(power, width.into()).unsigned_abs().min(1 << 40).cast_signed(), 0.0),
        FloatOp::Div if flags.contains(Flags::ARCP) && !approximate => (2, 0.0),
        FloatOp::Math(_) if !approximate => (8, 0.0),
        _ if !approximate => return Ok(None),
        // PTX has no such instruction to take a bound from.
        FloatOp::Math(math) if format == Format::Double && math != Math::Rsqrt => return Err(open(Cause::Unspecified)),
        FloatOp::Div => (3, 0.0),
        FloatOp::Reciprocal | FloatOp::Sqrt | FloatOp::Math(Math::Rsqrt) => (in_double(4), 0.0),
        FloatOp::Math(Math::Exp2) => (3, 0.0),
        FloatOp::Math(Math::Exp | Math::Exp10) => (4 + 8 * size.min(2000.0) as i64, 0.0),
        FloatOp::Math(Math::Log | Math::Log2 | Math::Log10) => (6, two_to(-21)),
        FloatOp::Math(Math::Tanh) => (relative(-11), if format.width() == 16 { two_to(-8) } else { 0.0 }),
        FloatOp::Math(Math::Sin | Math::Cos) if size <= std::f64::consts::TAU => (1, two_to(-20)),
        FloatOp::Math(Math::Sin | Math::Cos) if size <= 100.0 * std::f64::consts::PI => (1, two_to(-14)),
        FloatOp::Math(Math::Pow) if a.low > 0 && b.magnitude() < 1024.0 => {
            let logarithm = size.log2().abs().max(a.least_magnitude().log2().abs()).min(1100.0);
            (8 + (8.0 * b.magnitude() * (1.0 + logarithm)) as i64, 0.0)
        }
        FloatOp::Math(_) | FloatOp::Rem => return Err(open(Cause::Unspecified)),
        _ => return Ok(None),
    }))
}

/// Adds the results of fusing or regrouping with the operations that made the operands, and leaves hints for the next.
fn merge_with_neighbours(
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
    x == 0.0 || y == 0.0 || rounded.abs() > 1e-250 && x.mul_add(y, -rounded) == 0.0
}
