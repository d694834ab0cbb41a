//! `mma`: which lane holds which element (PTX ISA 9.7.14.5 and 9.7.14.6).
//!
//! A lane is number `lane % 4` in the quad `lane / 4`. A quad holds a row of A, C and D and a column of B, and its lanes
//! take turns along it, one register's worth at a time.

use warpsmith_machine::LANES;

use super::conversions::rounding_of;
use super::{Emitter, Invocation, Lowered, NVVM, Row, malformed, need, require};
use crate::code::{Item, Items, Op};
use crate::matrix::{Element, Fragment, Holder, Metadata, Scales, Sparsity, Summation, WarpProduct, holders};
use crate::scalar::format::Format;
use crate::scalar::narrow::Narrow;

pub(super) const ROWS: &[Row] = &[(NVVM, "mma", mma)];

const HALF: Element = Element::Float(Format::Half);

/// The most bits of one matrix that a lane holds.
const MOST_BITS: usize = 512;

/// M, N and K, from a word such as `m16n8k8`.
pub(super) fn shape(call: Invocation<'_>) -> Lowered<[usize; 3]> {
    let read = |word: &str| {
        let (rows, rest) = word.strip_prefix('m')?.split_once('n')?;
        let (columns, depth) = rest.split_once('k')?;
        let size = |digits: &str| digits.parse().ok().filter(|size: &usize| size.is_power_of_two() && *size <= 256);
        Some([size(rows)?, size(columns)?, size(depth)?])
    };
    need(call.words().find_map(read).filter(|&[rows, columns, depth]| rows >= 8 && columns >= 8 && depth >= 4))
}

/// The types of A and B. The call's own types give those of C and D, so a name may have nothing else.
pub(super) fn factors(call: Invocation<'_>) -> Lowered<[Element; 2]> {
    let of_others = ["f16", "f32", "ue8m0", "ue4m3"];
    let named: Vec<Element> =
        call.words().filter(|word| !of_others.contains(word)).filter_map(Element::named).collect();
    match named[..] {
        [] => Ok([HALF; 2]),
        [both] => Ok([both; 2]),
        [left, right] => Ok([left, right]),
        _ => malformed(),
    }
}

/// Whether the name says `row` for A, and `col` for B.
pub(super) fn are_along_lines(call: Invocation<'_>) -> Lowered<[bool; 2]> {
    match call.words().filter(|word| ["row", "col"].contains(word)).collect::<Vec<_>>()[..] {
        [left, right] => Ok([left == "row", right == "col"]),
        _ => malformed(),
    }
}

/// The scalars of a call's arguments that are still to be read.
pub(super) struct Arguments(std::vec::IntoIter<Item>);

impl Arguments {
    pub(super) fn of(call: Invocation<'_>) -> Self {
        Self(call.args.iter().flat_map(|arg| arg.items.iter().copied()).collect::<Vec<_>>().into_iter())
    }

    /// As many as make `bits`, all of one width, which is a whole number of `slot`s.
    pub(super) fn take(&mut self, bits: usize, slot: u32) -> Lowered<Items> {
        let width = need(self.0.as_slice().first())?.width;
        let items: Items = self.0.by_ref().take(bits / width as usize).collect();
        let fits = width <= 64 && width.is_multiple_of(slot) && items.len() * width as usize == bits;
        require(fits && (1..=MOST_BITS).contains(&bits) && items.iter().all(|item| item.width == width))?;
        Ok(items)
    }

    fn one(&mut self, width: u32) -> Lowered<Item> {
        Ok(self.take(width as usize, width)?[0])
    }

    /// C, and D in new registers. `layout` gives the holders for a type.
    pub(super) fn accumulators(
        &mut self,
        emit: &mut Emitter<'_>,
        call: Invocation<'_>,
        count: usize,
        layout: impl Fn(&Emitter<'_>, Element) -> Box<[Holder]>,
    ) -> Lowered<[Fragment; 2]> {
        let element = Element::of_sums(need(self.0.as_slice().first())?.kind);
        let slot = element.width();
        let items = self.take(count / LANES * slot as usize, slot)?;
        let addends = Fragment { element, slot, items, holders: layout(emit, element) };
        let element = Element::of_sums(need(call.leaves.first())?.kind);
        let slot = element.width();
        require(call.leaves.len() == count / LANES && call.leaves.iter().all(|leaf| leaf.width == slot))?;
        Ok([addends, Fragment { element, slot, items: emit.fresh_value(call.ty)?, holders: layout(emit, element) }])
    }
}

pub(super) fn summation(emit: &Emitter<'_>, call: Invocation<'_>, result: Element) -> Summation {
    Summation {
        is_xor: call.has("xor"),
        saturates: call.has("satfinite"),
        rounding: rounding_of(call),
        ..Summation::new(result, emit.scope.options.bounds)
    }
}

/// Waits for the whole warp, and multiplies.
pub(super) fn multiply(emit: &mut Emitter<'_>, product: WarpProduct) -> Items {
    let results = product.results.items.clone();
    emit.converge();
    emit.push(Op::WarpProduct(Box::new(product)));
    results
}

/// For 8 or 16 `lines` of `length` elements, of which a lane takes `run` at each turn.
fn in_quads(lines: usize, length: usize, run: usize) -> Box<[Holder]> {
    holders(lines * length, |lane, index| {
        let turn = index / run;
        let line = lane / 4 + turn % (lines / 8) * 8;
        line * length + (turn / (lines / 8) * 4 + lane % 4) * run + index % run
    })
}

fn mma(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let shape @ [rows, columns, depth] = shape(call)?;
    let [left, right] = factors(call)?;
    if shape == [8, 8, 4] && left == HALF {
        return in_quad_pairs(emit, call);
    }
    require(rows <= 16 && columns == 8 && are_along_lines(call)? == [true; 2])?;
    let is_packed = call.has("mxf4") || call.has("mxf4nvf4");
    let slot = if matches!(left, Element::Narrow(_)) && !is_packed { 8 } else { left.width() };
    let run = (32 / slot).max(1) as usize;
    let kept = if call.has("sp") { depth / 2 } else { depth };
    require(kept.is_multiple_of(4 * run) && right.width() <= slot && (rows == 16 || !call.has("sp")))?;
    let mut arguments = Arguments::of(call);
    let mut factor = |element, lines: usize, length: usize| -> Lowered<Fragment> {
        let items = arguments.take(lines * length / LANES * slot as usize, slot)?;
        Ok(Fragment { element, slot, items, holders: in_quads(lines, length, run) })
    };
    let left = factor(left, rows, kept)?;
    let right = factor(right, columns, depth)?;
    let [addends, results] = arguments.accumulators(emit, call, rows * columns, |_, _| in_quads(rows, columns, 2))?;
    let metadata = call.has("sp").then(|| metadata(emit, call, &mut arguments, &left, depth)).transpose()?;
    let scales =
        if call.has("scale") { Some([scales(call, &mut arguments)?, scales(call, &mut arguments)?]) } else { None };
    let summation = summation(emit, call, results.element);
    Ok(multiply(emit, WarpProduct { shape, summation, left, right, addends, results, metadata, scales }))
}

fn metadata(
    emit: &Emitter<'_>,
    call: Invocation<'_>,
    arguments: &mut Arguments,
    left: &Fragment,
    depth: usize,
) -> Lowered<Metadata> {
    let sparsity = Sparsity::new(left.slot, call.has("ordered") || matches!(left.element, Element::Narrow(_)));
    let bits = arguments.one(32)?;
    let selector = need(emit.known(arguments.one(32)?))? as usize;
    // The four lanes of a quad have room for 16 groups of each of its two rows.
    require(selector < 16 / (depth / sparsity.span))?;
    Ok(Metadata { sparsity, bits, selector })
}

fn scales(call: Invocation<'_>, arguments: &mut Arguments) -> Lowered<Scales> {
    let element = Element::Narrow(if call.has("ue4m3") { Narrow::Ue4m3 } else { Narrow::Ue8m0 });
    let per_line = match () {
        () if call.has("4x") => 4,
        () if call.has("mxf8f6f4") => 1,
        () => 2,
    };
    Ok(Scales { element, per_line, bytes: arguments.one(32)?, byte: arguments.one(16)?, thread: arguments.one(16)? })
}

/// `m8n8k4` on halves is four products. Each is that of a quad of the lower half of the warp and one of the upper.
fn in_quad_pairs(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    const PRODUCTS: usize = 4;
    let first_line = |lane: usize| lane / 4 % PRODUCTS * 8 + lane / 16 * 4;
    let mut arguments = Arguments::of(call);
    let mut factor = |is_along_lines: bool| -> Lowered<Fragment> {
        let holders = holders(PRODUCTS * 8 * 4, |lane, index| {
            let (line, k) = if is_along_lines { (lane % 4, index) } else { (index, lane % 4) };
            (first_line(lane) + line) * 4 + k
        });
        Ok(Fragment { element: HALF, slot: 16, items: arguments.take(64, 16)?, holders })
    };
    let [left, right] = are_along_lines(call)?;
    let left = factor(left)?;
    let right = factor(right)?;
    let [addends, results] = arguments.accumulators(emit, call, PRODUCTS * 8 * 8, |_, element| {
        holders(PRODUCTS * 8 * 8, |lane, index| {
            let (row, column) =
                if element == HALF { (lane % 4, index) } else { (lane & 1 | index & 2, index & 5 | lane & 2) };
            (first_line(lane) + row) * 8 + column
        })
    })?;
    let summation = summation(emit, call, results.element);
    let shape = [8, 8, 4];
    Ok(multiply(emit, WarpProduct { shape, summation, left, right, addends, results, metadata: None, scales: None }))
}
