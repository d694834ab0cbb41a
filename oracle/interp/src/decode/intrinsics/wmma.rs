//! `wmma` (PTX ISA 9.7.14.4). A fragment is opaque, and the machine says which lane holds which element.

use warpsmith_ir::{Flags, FloatPredicate};
use warpsmith_machine::{FragmentOrder, FragmentRole, LANES};

use super::mma::{Arguments, are_along_lines, factors, multiply, shape, summation};
use super::{Emitter, Invocation, Lowered, NVVM, Row, malformed, need, require};
use crate::code::{Item, Items, Kind, Special};
use crate::matrix::{Element, Fragment, Holder, WarpProduct, holders};
use crate::scalar::float::{Clamp, FloatFn, FloatOp};
use crate::scalar::format::Format;
use crate::scalar::int::IntOp;

pub(super) const ROWS: &[Row] = &[(NVVM, "wmma", wmma)];

/// A fragment of `half`s for A or B has so many in every shape. Some are there twice.
const HALVES_PER_FACTOR: usize = 16;

#[derive(Clone, Copy)]
struct Matrix {
    role: FragmentRole,
    element: Element,
    lines: usize,
    length: usize,
}

impl Matrix {
    /// The bytes that move as one: an element, or a byte of narrower ones.
    fn unit(self) -> usize {
        self.element.width().div_ceil(8) as usize
    }

    fn per_unit(self) -> usize {
        8 * self.unit() / self.element.width() as usize
    }

    /// Of its units.
    fn order(self, emit: &Emitter<'_>) -> FragmentOrder {
        emit.machine.fragment_order(self.role, self.unit(), self.lines * self.length / self.per_unit())
    }

    /// Of one lane's fragment.
    fn bits(self) -> usize {
        let is_repeated = self.element == Element::Float(Format::Half) && self.role != FragmentRole::Accumulator;
        let count = if is_repeated { HALVES_PER_FACTOR } else { self.lines * self.length / LANES };
        count * self.element.width() as usize
    }

    /// Whether each lane has a whole number of units, and each element a fixed place in its unit.
    fn is_regular(self) -> bool {
        let count = self.lines * self.length;
        let is_whole = self.element.width().is_power_of_two() && self.length.is_multiple_of(self.per_unit());
        is_whole
            && count.is_multiple_of(LANES * self.per_unit())
            && count / LANES * self.element.width() as usize <= self.bits()
    }

    fn holders(self, emit: &Emitter<'_>) -> Box<[Holder]> {
        let order = self.order(emit);
        let per_unit = self.per_unit();
        holders(order.count * per_unit, |lane, index| {
            order.position(lane * order.count / LANES + index / per_unit) * per_unit + index % per_unit
        })
    }
}

fn wmma(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let [rows, columns, depth] = shape(call)?;
    let is_row_major = call.has("row");
    let (role, lines, length, is_along_lines) = match call.words().skip(1).take(2).collect::<Vec<_>>()[..] {
        ["mma", _] => return product(emit, call),
        ["load", "a"] => (FragmentRole::Left { is_along_lines: is_row_major }, rows, depth, is_row_major),
        ["load", "b"] => (FragmentRole::Right { is_along_lines: !is_row_major }, columns, depth, !is_row_major),
        ["load", "c"] | ["store", "d"] => (FragmentRole::Accumulator, rows, columns, is_row_major),
        _ => return malformed(),
    };
    let matrix = Matrix { role, element: need(call.words().find_map(Element::named))?, lines, length };
    require(matrix.is_regular() && (is_along_lines || matrix.per_unit() == 1))?;
    transfer(emit, call, matrix, is_along_lines)
}

/// `is_along_lines` where the elements of a line are neighbours in memory.
fn transfer(emit: &mut Emitter<'_>, call: Invocation<'_>, matrix: Matrix, is_along_lines: bool) -> Lowered<Items> {
    let size = matrix.unit() as u64;
    let width = 8 * size as u32;
    let pointer = call.pointer(0)?;
    let last = call.args.len() - usize::from(call.has("stride"));
    let packed = if is_along_lines { matrix.length } else { matrix.lines };
    let stride = if call.has("stride") { call.sized(last, 32)? } else { emit.literal(32, packed as u64) };
    let stored: Vec<Item> = need(call.args.get(1..last))?.iter().flat_map(|arg| arg.items.iter().copied()).collect();
    let bits: u32 = call.leaves.iter().map(|leaf| leaf.width).chain(stored.iter().map(|item| item.width)).sum();
    require(bits as usize == matrix.bits() && stored.iter().all(|item| item.width == width))?;
    let kind = call.leaves.first().filter(|leaf| leaf.width == width).map_or(Kind::Int, |leaf| leaf.kind);

    emit.converge();
    let order = matrix.order(emit);
    let per_lane = order.count / LANES;
    let length = (matrix.length / matrix.per_unit()) as u64;
    let stride = emit.int_with(IntOp::AShr, stride, matrix.per_unit().ilog2().into());
    let lane = emit.special(Special::Lane);
    let of_lane = emit.int_with(IntOp::Mul, lane, (per_lane * order.factor) as u64);
    let mut loaded = Items::new();
    for index in 0..per_lane {
        let position = emit.int_with(IntOp::Add, of_lane, order.position(index) as u64);
        let position = emit.int_with(IntOp::And, position, order.count as u64 - 1);
        let line = emit.int_with(IntOp::LShr, position, length.ilog2().into());
        let along = emit.int_with(IntOp::And, position, length - 1);
        let (major, minor) = if is_along_lines { (line, along) } else { (along, line) };
        let skipped = emit.int(IntOp::Mul, &[major, stride]);
        let units = emit.int(IntOp::Add, &[skipped, minor]);
        let address = emit.offset(pointer, units, size, Flags::empty());
        let place = emit.plain_place(address, size)?;
        match stored.get(index) {
            Some(&value) => emit.store_item(value, place, 0),
            None => loaded.push(emit.load_item(kind, width, place, 0)),
        }
    }
    let repeated: Items = loaded.iter().copied().cycle().take((bits / width) as usize).collect();
    Ok(emit.repack(&repeated, call.leaves.iter().map(|leaf| (leaf.kind, leaf.width))))
}

fn product(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let shape @ [rows, columns, depth] = shape(call)?;
    let [element, _] = factors(call)?;
    let [left, right] = are_along_lines(call)?;
    let mut arguments = Arguments::of(call);
    let mut factor = |role, lines| -> Lowered<Fragment> {
        let matrix = Matrix { role, element, lines, length: depth };
        require(matrix.is_regular())?;
        let slot = element.width();
        Ok(Fragment { element, slot, items: arguments.take(matrix.bits(), slot)?, holders: matrix.holders(emit) })
    };
    let left = factor(FragmentRole::Left { is_along_lines: left }, rows)?;
    let right = factor(FragmentRole::Right { is_along_lines: right }, columns)?;
    let [addends, results] = arguments.accumulators(emit, call, rows * columns, |emit, element| {
        Matrix { role: FragmentRole::Accumulator, element, lines: rows, length: columns }.holders(emit)
    })?;
    let summation = summation(emit, call, results.element);
    let results =
        multiply(emit, WarpProduct { shape, summation, left, right, addends, results, metadata: None, scales: None });
    Ok(match summation.result {
        Element::Float(format) if summation.saturates => results.iter().map(|&it| saturate(emit, it, format)).collect(),
        _ => results,
    })
}

/// Before PTX 6.5, `satfinite` made an infinity the largest number, and a NaN zero.
fn saturate(emit: &mut Emitter<'_>, item: Item, format: Format) -> Item {
    let is_nan = emit.exact_float(FloatFn::new(FloatOp::Compare(FloatPredicate::Uno), format), &[item, item]);
    let finite =
        emit.exact_float(FloatFn { clamp: Clamp::Finite, ..FloatFn::new(FloatOp::Canonicalize, format) }, &[item]);
    let zero = emit.constant_of(item.kind, item.width, []);
    emit.select(is_nan, zero, finite)
}
