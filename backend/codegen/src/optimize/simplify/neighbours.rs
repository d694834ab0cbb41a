//! An address that is near one that has been accessed becomes a step from that one, as the points of a stencil do.
//!
//! Both are read as a base and a [`Polynomial`]. So `p[i - 1 - row]` and `p[i + 1 - row]` share one widening of their
//! index, and `p[(y + 1) * n + x]` is `n` on from `p[y * n + x]`. The flags that this rests on hold for both, since an
//! access through poison is undefined. An index that may wrap is widened afresh, and only the index is such a step.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::iter::successors;

use rustc_hash::FxHashMap;
use warpsmith_ir::{BinaryOp, Block, Type, Value};

use super::Simplifier;
use super::address::STEP;
use super::polynomial::{Polynomial, Stride};
use crate::optimize::index::{Extension, Form, Term};

/// How many addresses are remembered, and how many indices.
const MOST_REMEMBERED: usize = 16;

/// How many steps may lie between an address and its base.
const MOST_STEPS: usize = 8;

/// An address or a 32-bit index, which an access has shown not to be poison.
struct Known {
    original: Value,
    /// What is computed in its place.
    value: Value,
    /// That of the access.
    base: Value,
    block: Block,
    /// Most are never compared, so it is read only then. By that time merging may have cleared flags, but set none.
    sum: OnceCell<Option<Polynomial>>,
}

/// How to get from an earlier value to a new one.
struct Route {
    start: Value,
    stride: Stride,
    distance: u64,
}

#[derive(Default)]
pub(super) struct Neighbours {
    /// The latest first.
    addresses: VecDeque<Known>,
    indices: VecDeque<Known>,
    /// What each address and index became, and in which block. The fields of a stencil share their indices.
    results: FxHashMap<Value, (Value, Block)>,
}

impl Simplifier<'_, '_, '_> {
    /// A better way to compute `pointer`, which is about to be accessed.
    pub(super) fn step_from_neighbour(&mut self, pointer: Value) -> Option<Value> {
        let (inner, bytes) = self.as_step(pointer)?;
        let offset = bytes.as_const().map(|_| bytes);
        let variable = if offset.is_some() { inner } else { pointer };
        self.as_step(variable)?;
        let stepped = self.result(variable).unwrap_or_else(|| self.step_address(variable, self.type_of(bytes)));
        let ty = self.type_of(pointer);
        (stepped != variable).then(|| offset.map_or(stepped, |offset| self.make(STEP, ty, &[stepped, offset])))
    }

    fn result(&self, original: Value) -> Option<Value> {
        let &(value, block) = self.neighbours.results.get(&original)?;
        self.dominators.dominates(block, self.block).then_some(value)
    }

    /// The steps that make `pointer`, the last first.
    fn steps(&self, pointer: Value) -> impl Iterator<Item = (Value, Value)> {
        successors(self.as_step(pointer), |&(inner, _)| self.as_step(inner)).take(MOST_STEPS)
    }

    fn step_address(&mut self, pointer: Value, index_type: Type) -> Value {
        let base = self.steps(pointer).last().map_or(pointer, |(base, _)| base);
        let mut known = Known { original: pointer, value: pointer, base, block: self.block, sum: OnceCell::new() };
        // An address from an earlier block may have been taken out of a loop, so only a constant step beats it.
        let is_here = pointer.as_inst().is_some_and(|inst| self.facts[inst].home == self.block.into());
        let may_stride = is_here && self.is_global(pointer);
        let is_cheap = |terms: &[Term]| match terms {
            [_] => may_stride,
            [first, second] => may_stride && first.extension == Extension::None && second.extension == Extension::None,
            _ => false,
        };
        let read = |pointer| self.polynomial(self.steps(pointer).map(|(_, bytes)| bytes));
        if let Some(Route { mut start, stride, distance }) =
            self.route(&self.neighbours.addresses, &known, read, is_cheap)
        {
            let ty = self.type_of(pointer);
            if let Stride::Multiple(monomial, factor) = stride {
                let bytes = self.multiple(monomial.terms(), factor, index_type);
                start = self.make(STEP, ty, &[start, bytes]);
            }
            let distance = self.int(index_type, distance);
            known.value = self.make(STEP, ty, &[start, distance]);
            if matches!(stride, Stride::Nothing) {
                self.neighbours.results.insert(pointer, (known.value, self.block));
                return known.value;
            }
        } else if may_stride {
            known.value = self.with_stepped_index(pointer, base).unwrap_or(pointer);
        }
        self.remember(known, |neighbours| &mut neighbours.addresses)
    }

    /// `pointer`, if its index has 32 bits and is a step from an earlier one.
    fn with_stepped_index(&mut self, pointer: Value, base: Value) -> Option<Value> {
        let (inner, bytes) = self.as_step(pointer)?;
        let mut index = Term::whole(bytes);
        let mut size = 1u64;
        // One instruction scales the index, and one widens it.
        for _ in 0..2 {
            if let (Extension::None, Form::Affine(narrower, factor, 0)) = (index.extension, self.form(index)) {
                index = narrower;
                size = size.wrapping_mul(factor);
            }
        }
        if index.extension == Extension::None {
            return None;
        }
        // A constant is added last, so that the rest serves a whole row.
        let (row, column) = match self.form(Term::whole(index.value)) {
            Form::Affine(row, 1, column) => (row.value, column),
            _ => (index.value, 0),
        };
        let stepped = self.result(row).unwrap_or_else(|| self.step_index(row, base));
        if stepped == row {
            return None;
        }
        index.value = self.binary_int(BinaryOp::Add, stepped, column);
        let bytes = self.multiple(&[index], size, self.type_of(bytes));
        Some(self.make(STEP, self.type_of(pointer), &[inner, bytes]))
    }

    fn step_index(&mut self, index: Value, base: Value) -> Value {
        let mut known = Known { original: index, value: index, base, block: self.block, sum: OnceCell::new() };
        let route =
            self.route(&self.neighbours.indices, &known, |index| self.polynomial([index]), |terms| terms.len() <= 2);
        if let Some(Route { mut start, stride, distance }) = route {
            if let Stride::Multiple(monomial, factor) = stride {
                let step = self.multiple(monomial.terms(), factor, Type::I32);
                start = self.binary(BinaryOp::Add, start, step);
            }
            known.value = self.binary_int(BinaryOp::Add, start, distance);
        }
        self.remember(known, |neighbours| &mut neighbours.indices)
    }

    fn remember(&mut self, known: Known, list: fn(&mut Neighbours) -> &mut VecDeque<Known>) -> Value {
        let value = known.value;
        self.neighbours.results.insert(known.original, (value, known.block));
        let list = list(&mut self.neighbours);
        list.truncate(MOST_REMEMBERED - 1);
        list.push_front(known);
        value
    }

    /// The cheapest route to `goal` from one of `list` that is computed on every way here. Of equal ones it is that from
    /// the earliest, so that the steps do not wait for each other.
    fn route(
        &self,
        list: &VecDeque<Known>,
        goal: &Known,
        read: impl Fn(Value) -> Option<Polynomial>,
        is_cheap: impl Fn(&[Term]) -> bool,
    ) -> Option<Route> {
        let near = list.iter().rev().filter(|known| known.base == goal.base);
        let routes = near.filter(|known| self.dominators.dominates(known.block, self.block)).filter_map(|known| {
            let sum = goal.sum.get_or_init(|| read(goal.original)).as_ref()?;
            let earlier = known.sum.get_or_init(|| read(known.original)).as_ref()?;
            let stride = sum.stride_from(earlier)?;
            let cost = match &stride {
                Stride::Nothing => 0,
                // That would keep a loop's counter alive after the loop, for a value that does not depend on it.
                Stride::Multiple(it, _) if self.has_phi(it.terms()) && !sum.contains(it) => return None,
                // One monomial alone costs no more than a step by one.
                Stride::Multiple(it, _) if sum.has_several_monomials() && is_cheap(it.terms()) => it.terms().len(),
                Stride::Multiple(..) => return None,
            };
            let distance = sum.constant.wrapping_sub(earlier.constant);
            Some(((cost, distance != 0), Route { start: known.value, stride, distance }))
        });
        routes.min_by_key(|&(cost, _)| cost).map(|(_, route)| route)
    }

    fn has_phi(&self, terms: &[Term]) -> bool {
        terms.iter().any(|term| self.function.body.definition(term.value).is_some_and(|data| data.op.is_phi()))
    }

    /// The product of `terms` and `factor`, as a `ty`.
    fn multiple(&mut self, terms: &[Term], factor: u64, ty: Type) -> Value {
        let mut product = None;
        for &term in terms {
            let value = self.widen(term, ty);
            product = Some(product.map_or(value, |product| self.binary(BinaryOp::Mul, product, value)));
        }
        let factor = self.int(ty, factor);
        product.map_or(factor, |product| self.binary(BinaryOp::Mul, product, factor))
    }
}
