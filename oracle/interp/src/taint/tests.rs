//! No rule may say too little. Each test runs random chains of operations on tainted values and, beside them, on one
//! concrete member of each, choosing freely wherever the IR does. Every concrete result must lie within the taint.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use warpsmith_ir::{Flags, FloatPredicate};

use super::{Cause, Interval, Part, Taint, Unknown, Val, concatenate, contraction, float, int};
use crate::scalar::float::{FloatFn, FloatOp, Flush, NanRule, Overflow};
use crate::scalar::format::{Format, Rounding};
use crate::scalar::ones;
use crate::scalar::tests::{self as sample, FORMATS, pick};
use crate::shadow::Shadow;

/// A value, and bits that it may really have.
type Pair = (Val, u64);

fn admits(val: &Val, width: u32, bits: u64) -> bool {
    let (low, high) = val.bounds(width);
    let summaries_hold = (val.bits ^ bits) & !val.unknown(width).mask == 0
        && (low..=high).contains(&bits)
        && val.choices(width).is_none_or(|choices| choices.contains(&bits));
    summaries_hold
        && match &val.taint {
            Taint::Range { below, above } => {
                bits.wrapping_sub(val.bits).wrapping_add(*below) & ones(width) <= below + above
            }
            Taint::Float(interval, _) => interval.with(bits) == *interval,
            Taint::Parts(parts) => {
                parts.iter().all(|part| admits(&part.val, part.width, bits >> part.offset & ones(part.width)))
            }
            _ => true,
        }
}

fn tainted_float(random: &mut Pcg32, format: Format) -> Pair {
    let bits = sample::float(random, format);
    if format.is_nan(bits) {
        let other = format.nan() | random.random::<u64>() & ones(format.width());
        return if random.random() {
            (Val { bits, taint: Interval::of(format, bits).into() }, other)
        } else {
            (Val::exact(bits), bits)
        };
    }
    let reach = pick(random, &[0, 0, 1, 3, 1000, format.one().cast_signed()]);
    let mut interval = Interval::of(format, bits).widened_by_ulps(reach);
    if random.random_ratio(1, 8) {
        interval = interval.with(sample::float(random, format));
    }
    let inside = random.random_range(interval.low..=interval.high);
    let zero = 0.clamp(interval.low, interval.high);
    (Val { bits, taint: interval.into() }, format.at_rank(pick(random, &[interval.low, interval.high, inside, zero])))
}

fn tainted_integer(random: &mut Pcg32, width: u32) -> Pair {
    let bits = sample::integer(random, width);
    match random.random_range(0..6) {
        0 | 1 => (Val::exact(bits), bits),
        2 => {
            let mask = sample::integer(random, width);
            let unknown = pick(
                random,
                &[Unknown::open(mask, Cause::Rounding), Unknown { mask, undef: mask, cause: Cause::Undef }],
            );
            (Val { bits, taint: unknown.into() }, bits ^ mask & random.random::<u64>())
        }
        3 if let Some(&format) = FORMATS.iter().find(|format| format.width() == width) => tainted_float(random, format),
        4 if width > 1 => {
            let cut = random.random_range(1..width);
            let [(low, a), (high, b)] = [cut, width - cut].map(|width| tainted_integer(random, width));
            (
                concatenate([
                    Part { offset: 0, width: cut, val: low },
                    Part { offset: cut, width: width - cut, val: high },
                ]),
                a | b << cut,
            )
        }
        _ => {
            let [below, above] = [(); 2].map(|()| pick(random, &[0, 1, 5, 40, 3000]));
            let member = bits.wrapping_sub(below).wrapping_add(random.random_range(0..=below + above));
            (Val { bits, taint: Taint::range(below, above, width) }, member & ones(width))
        }
    }
}

#[test]
fn integer_rules_cover_every_result() {
    let random = &mut Pcg32::seed_from_u64(1);
    for _ in 0..60_000 {
        let function = sample::int_function(random);
        let pairs = [(); 3].map(|()| tainted_integer(random, function.width));
        let members = pairs.each_ref().map(|pair| pair.1);
        let operands = pairs.map(|pair| pair.0);
        let val = int::apply(function, &operands);
        let result = function.apply(members);
        let covered = match () {
            () if function.op.divides() && function.bad_division(members[0], members[1]).is_some() => true,
            () if function.poisons(members, result) => val.unknown(function.to).mask == ones(function.to),
            () => admits(&val, function.to, result),
        };
        assert!(covered, "{function:?} of {operands:x?} is {val:x?}, but {members:x?} give {result:#x}");
    }
}

#[test]
fn fields_selects_and_memory_cover_every_result() {
    let random = &mut Pcg32::seed_from_u64(2);
    for _ in 0..30_000 {
        let width = pick(random, &[1, 7, 16, 32, 40, 64]);
        let (val, member) = tainted_integer(random, width);
        let (other, alternative) = tainted_integer(random, width);
        let offset = random.random_range(0..width);
        let size = random.random_range(1..=width - offset);
        let slice = val.slice(width, offset, size);
        assert!(
            admits(&slice, size, member >> offset & ones(size)),
            "{val:x?} from {offset} is {slice:x?}, with {member:#x}"
        );
        let format = FORMATS.into_iter().find(|format| format.width() == width && random.random());
        let either = Val { bits: val.bits, taint: val.or_else(&other, width, format, Cause::Rounding) };
        assert!(
            admits(&either, width, member) && admits(&either, width, alternative),
            "{val:x?} or {other:x?} is {either:x?}"
        );
        let mut shadow = Shadow::default();
        let tags = shadow.tags(&val, width);
        let first = random.random_range(0..tags.len());
        let loaded = shadow.value(val.bits >> (8 * first), &tags[first..]);
        let rest = 8 * (tags.len() - first) as u32;
        assert!(
            admits(&loaded, rest, member >> (8 * first)),
            "{val:x?} from byte {first} is {loaded:x?}, with {member:#x}"
        );
    }
}

fn float_function(random: &mut Pcg32) -> FloatFn {
    use FloatOp::*;
    let max = random.random();
    let nan = pick(random, &[NanRule::Lax, NanRule::Ignore, NanRule::Propagate]);
    let width = pick(random, &[1, 8, 32, 64]);
    let signed = random.random();
    let overflow = pick(random, &[Overflow::Poison, Overflow::Saturate]);
    let predicate = pick(random, FloatPredicate::ALL);
    let to = pick(random, &FORMATS);
    let class = random.random();
    let op = pick(
        random,
        &[
            Add,
            Sub,
            Mul,
            Div,
            Rem,
            Fma,
            Sqrt,
            Reciprocal,
            Neg,
            Abs,
            CopySign,
            Canonicalize,
            Extreme { max, nan },
            Integral,
            Compare(predicate),
            Class(class),
            Convert(to),
            ToInt { width, signed, overflow },
            FromInt { width, signed },
            Scale(8),
            Fraction,
            Exponent(32),
            FractionalPart,
        ],
    );
    let rounding = pick(random, &[Rounding::NearestEven, Rounding::NearestEven, Rounding::Zero, Rounding::Up]);
    let flush = pick(random, &[Flush::Never, Flush::Never, Flush::Allowed, Flush::Expected, Flush::Always]);
    FloatFn { rounding, flush, ..FloatFn::new(op, pick(random, &FORMATS)) }
}

#[test]
fn float_rules_cover_every_result() {
    let random = &mut Pcg32::seed_from_u64(3);
    for _ in 0..40_000 {
        let function = float_function(random);
        let pairs = [0, 1, 2].map(|index| match function.op.int_operand(index) {
            Some(width) => tainted_integer(random, width),
            None => tainted_float(random, function.format),
        });
        let members = pairs.each_ref().map(|pair| pair.1);
        let operands = pairs.map(|pair| pair.0);
        let flush = match function.flush {
            Flush::Allowed if matches!(function.op, FloatOp::Convert(_)) => Flush::Never,
            Flush::Allowed | Flush::Expected => pick(random, &[Flush::Never, Flush::Always]),
            flush => flush,
        };
        let val = float::apply(function, &operands, true);
        let result = FloatFn { flush, ..function }.apply(members);
        assert!(
            admits(&val, function.result_width(), result),
            "{function:?} of {operands:x?} is {val:x?}, but {members:x?} give {result:#x}"
        );
    }
}

/// `a` and `b` under `op`, by the rules and as a compiler that takes no liberties would have it.
fn both(op: FloatOp, format: Format, flags: Flags, a: &Pair, b: &Pair) -> Pair {
    let function = FloatFn { flags, ..FloatFn::new(op, format) };
    (float::apply(function, &[a.0.clone(), b.0.clone(), Val::default()], true), function.apply([a.1, b.1, 0]))
}

#[test]
fn contraction_covers_fusing_either_product() {
    let random = &mut Pcg32::seed_from_u64(4);
    for _ in 0..10_000 {
        let format = pick(random, &FORMATS);
        let op = pick(random, &[FloatOp::Add, FloatOp::Sub]);
        let [a, b, c, d] = [(); 4].map(|()| tainted_float(random, format));
        let [left, right] = [(&a, &b), (&c, &d)].map(|(x, y)| both(FloatOp::Mul, format, Flags::CONTRACT, x, y));
        let (sum, plain) = both(op, format, Flags::CONTRACT, &left, &right);
        let fused = FloatFn::new(FloatOp::Fma, format);
        let sign = if op == FloatOp::Sub { format.sign() } else { 0 };
        for result in [plain, fused.apply([a.1, b.1, right.1 ^ sign]), fused.apply([c.1 ^ sign, d.1, left.1])] {
            assert!(
                admits(&sum, format.width(), result),
                "{op:?} of {a:x?} {b:x?} {c:x?} {d:x?} is {sum:x?}, not {result:#x}"
            );
        }
    }
}

#[test]
fn reassociation_covers_other_orders_and_distributing() {
    let random = &mut Pcg32::seed_from_u64(5);
    let mut bounded = 0;
    for _ in 0..10_000 {
        let format = pick(random, &FORMATS);
        let [a, b, c, d] = [(); 4].map(|()| tainted_float(random, format));
        let [add, mul] = [FloatOp::Add, FloatOp::Mul]
            .map(|op| move |x: &Pair, y: &Pair| both(op, format, Flags::REASSOC | Flags::NSZ, x, y));
        let rewrites = [
            (add(&add(&add(&a, &b), &c), &d), add(&add(&d, &a), &add(&c, &b))),
            (mul(&mul(&a, &b), &c), mul(&a, &mul(&b, &c))),
            (add(&mul(&add(&a, &b), &c), &d), add(&add(&mul(&a, &c), &d), &mul(&b, &c))),
        ];
        for ((val, _), (_, result)) in rewrites {
            bounded += u32::from(!matches!(val.taint, Taint::Bits(_)));
            assert!(admits(&val, format.width(), result), "{a:x?} {b:x?} {c:x?} {d:x?} give {val:x?}, not {result:#x}");
        }
    }
    assert!(bounded > 5_000, "only {bounded} results were bounded");
}

#[test]
fn the_quick_rules_of_contraction_give_what_the_general_ones_do() {
    let random = &mut Pcg32::seed_from_u64(9);
    let mut quick = 0;
    for _ in 0..20_000 {
        let format = pick(random, &[Format::Single, Format::Double]);
        let function = |op| FloatFn { flags: Flags::CONTRACT, ..FloatFn::new(op, format) };
        let operands = [(); 3].map(|()| {
            let factors = [(); 3].map(|()| tainted_float(random, format).0);
            if random.random() {
                float::apply_rules(function(FloatOp::Mul), &factors, true)
            } else {
                factors[0].clone()
            }
        });
        let function = function(pick(random, &[FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Fma]));
        let Some(got) = contraction::apply(function, &operands) else { continue };
        let right = float::apply_rules(function, &operands, true);
        assert_eq!(format!("{got:?}"), format!("{right:?}"), "{function:?} of {operands:?}");
        quick += 1;
    }
    assert!(quick > 4000, "{quick}");
}
