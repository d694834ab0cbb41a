//! NVVM's conversions (PTX ISA 9.7.9.21, and its text in PTX 9.4), under today's names and those of 2012.

use warpsmith_ir::{FloatKind, IntPredicate};

use super::arithmetic::half_as_integer;
use super::nvvm_arithmetic::{floats, modified};
use super::{Emitter, Invocation, Lowered, NVVM, Row, need, one, require};
use crate::code::{Item, Items, Kind};
use crate::scalar::float::{Clamp, FloatFn, FloatOp, Overflow};
use crate::scalar::format::{Format, Rounding};
use crate::scalar::int::IntOp;
use crate::scalar::narrow::{self, Narrow};
use crate::scalar::{nvvm, ones};

pub(super) const ROWS: &[Row] = &[
    (NVVM, "f2i f2ui f2ll f2ull d2i d2ui d2ll d2ull", to_integer),
    (NVVM, "i2f ui2f ll2f ull2f i2d ui2d ll2d ull2d", from_integer),
    (NVVM, "d2f f2h bf2h f2f16 f2bf16 ff2f16x2 ff2bf16x2", shorten),
    (NVVM, "h2f", half_as_integer),
    (NVVM, "f2tf32", to_tensor_float),
    (NVVM, "ff.to f16x2.to bf16x2.to f32x4.to", to_narrow),
    (NVVM, "e4m3x2.to e5m2x2.to e3m2x2.to e2m3x2.to e2m1x2.to ue8m0x2.to ue5m3x2.to s2f6x2.to", from_narrow),
    (NVVM, "ff.to.s2f6x2 bf16x2.to.s2f6x2", to_fixed_point),
    (NVVM, "lohi.i2d", |emit, call| one(emit.pack(&[call.sized(0, 32)?, call.sized(1, 32)?]))),
    (NVVM, "d2i.lo", |emit, call| one(emit.field(call.sized(0, 64)?, 0, Kind::Int, 32))),
    (NVVM, "d2i.hi", |emit, call| one(emit.field(call.sized(0, 64)?, 32, Kind::Int, 32))),
];

/// The one that the call's name states, or else to nearest.
pub(super) fn rounding_of(call: Invocation<'_>) -> Rounding {
    let named = [("rz", Rounding::Zero), ("rm", Rounding::Down), ("rp", Rounding::Up), ("rna", Rounding::NearestAway)];
    named.into_iter().find(|(name, _)| call.has(name)).map_or(Rounding::NearestEven, |(_, rounding)| rounding)
}

fn to_integer(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let item = call.scalar(0)?;
    let width = if call.word().ends_with("ll") { 64 } else { 32 };
    // PTX gives 0 for a NaN only from `float` to 32 bits, and LLVM's folding has not always followed it in the others.
    let overflow = if item.width == 32 && width == 32 { Overflow::Saturate } else { Overflow::SaturateNumbers };
    let op = FloatOp::ToInt { width, signed: !call.word().contains('u'), overflow };
    one(emit.exact_float(modified(call, op, need(item.kind.format())?), &[item]))
}

fn from_integer(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let item = call.scalar(0)?;
    let format = if call.word().ends_with('d') { Format::Double } else { Format::Single };
    let op = FloatOp::FromInt { width: item.width as u8, signed: !call.word().starts_with('u') };
    one(emit.exact_float(modified(call, op, format), &[item]))
}

/// How many arguments come before the flag that LLVM 24 added.
fn operand_count(call: Invocation<'_>) -> usize {
    call.args.iter().take_while(|arg| arg.items.iter().all(|item| item.width > 1)).count()
}

/// The result of a conversion, of `width` bits, with no -0.0 if that flag is set.
fn with_chosen_zero(emit: &mut Emitter<'_>, call: Invocation<'_>, result: Item, width: u32) -> Lowered<Item> {
    let Ok(flag) = call.scalar(operand_count(call)) else { return Ok(result) };
    if need(emit.known(flag))? == 0 {
        return Ok(result);
    }
    let is_negative_zero = emit.compare(IntPredicate::Eq, result, 1 << (width - 1));
    let zero = Item { kind: result.kind, ..emit.literal(result.width, 0) };
    Ok(emit.select(is_negative_zero, zero, result))
}

/// The `ue8m0` in byte `index` of the last operand, as a `float`.
fn scale_factor(emit: &mut Emitter<'_>, call: Invocation<'_>, index: u32) -> Lowered<Item> {
    let byte = emit.field(call.sized(operand_count(call).saturating_sub(1), 16)?, 8 * index, Kind::Int, 8);
    Ok(widened(emit, byte, Narrow::Ue8m0))
}

fn widened(emit: &mut Emitter<'_>, value: Item, format: Narrow) -> Item {
    let number = emit.literal(value.width, format as u64);
    Item { kind: Kind::Float(FloatKind::Float), ..emit.opaque(narrow::to_single, 32, &[value, number]) }
}

/// `item` as a `float`, flushed and then divided by the scale factor. The ISA does not say which zero a flush gives.
fn scaled_down(emit: &mut Emitter<'_>, call: Invocation<'_>, item: Item) -> Lowered<Item> {
    let format = need(item.kind.format())?;
    let magnitude = emit.int_with(IntOp::And, item, ones(item.width - 1));
    let below = emit.int_with(IntOp::Sub, magnitude, 1);
    let is_subnormal = emit.compare(IntPredicate::Ult, below, format.least_normal() - 1);
    let single = emit.exact_float(FloatFn::new(FloatOp::Convert(Format::Single), format), &[item]);
    let sign = emit.int_with(IntOp::And, single, 1 << 31);
    let any = emit.unspecified(32);
    let zero = Item { kind: single.kind, ..emit.int(IntOp::And, &[sign, any]) };
    let flushed = emit.select(is_subnormal, zero, single);
    let factor = scale_factor(emit, call, 0)?;
    Ok(emit.exact_float(FloatFn::new(FloatOp::Div, Format::Single), &[flushed, factor]))
}

/// What is converted, from the lowest part of the result on. The first of several `float`s goes to the highest.
fn sources(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let args = call.alike(operand_count(call).saturating_sub((call.has("rs") || call.has("scale")).into()))?;
    let mut items: Items = args.iter().flat_map(|arg| floats(emit, &arg.items)).collect();
    if need(items.first())?.width == 32 {
        items.reverse();
    }
    Ok(items)
}

/// `item` as a `float` under the call's `relu`, whose NaN has open bits.
fn as_single(emit: &mut Emitter<'_>, call: Invocation<'_>, item: Item) -> Lowered<Item> {
    let function = FloatFn::new(FloatOp::Convert(Format::Single), need(item.kind.format())?);
    let clamp = if call.has("relu") { Clamp::Positive } else { Clamp::None };
    Ok(emit.exact_float(FloatFn { clamp, ..function }, &[item]))
}

/// `single` rounded away from zero where `carries`, and toward it elsewhere.
fn stochastic(
    emit: &mut Emitter<'_>,
    single: Item,
    carries: Item,
    round: impl Fn(&mut Emitter<'_>, Rounding) -> Item,
) -> Item {
    let [toward, down, up] = [Rounding::Zero, Rounding::Down, Rounding::Up].map(|rounding| round(emit, rounding));
    let is_negative = emit.compare(IntPredicate::Slt, single, 0);
    let away = emit.select(is_negative, down, up);
    emit.select(carries, away, toward)
}

/// Whether the 16 `random` bits carry out of those that `single` loses on its way to `to`. PTX says which bits those
/// are only for a normal result.
fn carries(emit: &mut Emitter<'_>, single: Item, random: Item, to: Format) -> Item {
    let lost = Format::Single.fields().fraction - to.fields().fraction;
    let low_bits = emit.int_with(IntOp::And, single, ones(lost));
    let sum = emit.int(IntOp::Add, &[low_bits, random]);
    let carries = emit.compare(IntPredicate::Ugt, sum, ones(lost));
    if to == Format::BFloat {
        return carries;
    }
    let as_single = |bits: u64| Format::Single.narrow(to.widen(bits), Rounding::NearestEven);
    let least = as_single(to.least_normal());
    let magnitude = emit.int_with(IntOp::And, single, ones(31));
    let above_least = emit.int_with(IntOp::Sub, magnitude, least);
    let is_normal = emit.compare(IntPredicate::Ule, above_least, (as_single(to.infinity() - 1) | ones(lost)) - least);
    let fits = emit.compare(IntPredicate::Ule, random, ones(lost));
    let is_specified = emit.int(IntOp::And, &[is_normal, fits]);
    let either = emit.unspecified(1);
    emit.select(is_specified, carries, either)
}

fn shorten(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let to = match call.word() {
        "d2f" => Format::Single,
        word if word.contains("bf16") => Format::BFloat,
        _ => Format::Half,
    };
    let mut items = Items::new();
    for (index, item) in (0..).zip(sources(emit, call)?) {
        let function = modified(call, FloatOp::Convert(to), need(item.kind.format())?);
        items.push(if call.has("rs") {
            let random = emit.field(call.sized(2, 32)?, 16 * index, Kind::Int, 16);
            let random = emit.resize(random, 32, false);
            let carries = carries(emit, call.sized(1 - index.min(1) as usize, 32)?, random, to);
            stochastic(emit, item, carries, |emit, rounding| {
                emit.exact_float(FloatFn { rounding, ..function }, &[item])
            })
        } else {
            let result = emit.exact_float(function, &[item]);
            with_chosen_zero(emit, call, result, result.width)?
        });
    }
    Ok(emit.repack(&items, call.leaves.iter().map(|leaf| (leaf.kind, leaf.width))))
}

fn to_tensor_float(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let args = [
        as_single(emit, call, call.scalar(0)?)?,
        emit.literal(32, rounding_of(call) as u64),
        emit.literal(32, call.has("satfinite").into()),
    ];
    one(emit.opaque(nvvm::to_tf32, 32, &args))
}

/// The format in a word such as `e2m1x2`, and the bits that each value takes.
fn packed_format(word: Option<&str>) -> Lowered<(Narrow, u32)> {
    let format = need(word.and_then(|word| Narrow::named(word.split_once('x')?.0)))?;
    Ok((format, format.width().next_power_of_two()))
}

fn to_narrow(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (format, slot) = packed_format(call.words().next())?;
    let mut items = Items::new();
    for item in sources(emit, call)? {
        let item = if call.has("scale") { scaled_down(emit, call, item)? } else { item };
        let single = as_single(emit, call, item)?;
        let round = |emit: &mut Emitter<'_>, rounding: Rounding| {
            let args = [single, emit.literal(32, format as u64), emit.literal(32, rounding as u64)];
            emit.opaque(narrow::from_single, slot, &args)
        };
        items.push(if format == Narrow::Ue8m0 {
            let [rounds_up, is_finite] = ["rp", "satfinite"].map(|word| emit.literal(32, call.has(word).into()));
            emit.opaque(narrow::scale_from_single, slot, &[single, rounds_up, is_finite])
        } else if call.has("rs") {
            // The ISA's text does not say how two values share their 16 random bits, so either neighbour is right.
            let either = emit.unspecified(1);
            stochastic(emit, single, either, round)
        } else if format == Narrow::Ue5m3 {
            // The ISA says nothing of a negative number, and of one that is too large only under `satfinite`.
            let most = if call.has("satfinite") { Format::Single.infinity() } else { format.largest_single() };
            let is_in_range = emit.compare(IntPredicate::Ule, single, most);
            let [rounded, any] = [round(emit, rounding_of(call)), emit.unspecified(slot)];
            emit.select(is_in_range, rounded, any)
        } else {
            let rounded = round(emit, rounding_of(call));
            with_chosen_zero(emit, call, rounded, format.width())?
        });
    }
    Ok(emit.repack(&items, call.leaves.iter().map(|leaf| (leaf.kind, leaf.width))))
}

/// The ISA says that a large number keeps its sign and gets the largest magnitude, and also that the least `s2f6` is one
/// unit larger than that. So either is right below zero.
fn to_fixed_point(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let factors = call.sized(call.args.len().saturating_sub(1), 16)?;
    let depths = if call.has("relu") { [0; 2] } else { [128, 127] };
    let mut items = Items::new();
    for (index, item) in (0..).zip(sources(emit, call)?) {
        // A `bfloat` is the top of a `float`.
        let single = emit.splice(&[(item, 32 - i64::from(item.width))], Kind::Int, 32);
        let factor = emit.field(factors, 8 * index, Kind::Int, 8);
        let [deeper, shallower] = depths.map(|depth| {
            let depth = emit.literal(32, depth);
            emit.opaque(narrow::fixed_from_single, 8, &[single, factor, depth])
        });
        let either = emit.unspecified(1);
        items.push(emit.select(either, shallower, deeper));
    }
    one(emit.pack(&items))
}

fn from_narrow(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    require(call.args.len() == 1 + usize::from(call.has("scale")))?;
    let source = call.name[NVVM.len()..].split('.').next();
    let format = (source != Some("s2f6x2")).then(|| packed_format(source)).transpose()?;
    let slot = format.map_or(8, |(_, slot)| slot);
    let to = if call.has("bf16x2") { Format::BFloat } else { Format::Half };
    let function = modified(call, FloatOp::Convert(to), Format::Single);
    let mut items = Items::new();
    for (index, value) in (0..).zip(emit.repack(&[call.sized(0, 16)?], [(Kind::Int, slot); 2])) {
        let mut single = match format {
            Some((format, _)) => widened(emit, value, format),
            None => Item { kind: Kind::Float(FloatKind::Float), ..emit.opaque(narrow::fixed_to_single, 32, &[value]) },
        };
        if call.has("scale") {
            let factor = scale_factor(emit, call, index)?;
            single = emit.exact_float(FloatFn::new(FloatOp::Mul, Format::Single), &[single, factor]);
        }
        items.push(emit.exact_float(function, &[single]));
    }
    Ok(emit.repack(&items, call.leaves.iter().map(|leaf| (leaf.kind, leaf.width))))
}
