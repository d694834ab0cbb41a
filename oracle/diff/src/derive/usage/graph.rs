//! A points-to graph that is built by unification, after Steensgaard, with offsets as in Lattner's Data Structure
//! Analysis. A node stands both for a class of values and for the memory that they would point to.
//!
//! Merging two nodes only mixes up what is known of their types. Each pointer still gets memory of its own, so an
//! imprecise graph gives a duller launch, and never a wrong verdict.

use std::collections::BTreeMap;

use bitflags::bitflags;
use cranelift_entity::{PrimaryMap, entity_impl};
use num_integer::Integer;
use warpsmith_ir::{FloatKind, Type};

use crate::derive::handles::Handle;

/// More constants of one value than this are not tried.
const MOST_CONSTANTS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node(u32);
entity_impl!(Node);

/// A value: a node plus `offset`, plus an unknown multiple of `stride` if that is not 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub(crate) node: Node,
    pub(crate) offset: i64,
    pub(crate) stride: u64,
}

impl Pointer {
    pub(crate) fn plus(self, bytes: i64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }

    pub(super) fn strided(self, stride: u64) -> Self {
        Self { stride: self.stride.gcd(&stride), ..self }
    }
}

bitflags! {
    /// What is done with a value.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Uses: u8 {
        /// Memory is accessed through it.
        const ADDRESS = 1;
        /// It goes into an address, as an index or a stride.
        const INDEX = 1 << 1;
        const COMPARED = 1 << 2;
        const ARITHMETIC = 1 << 3;
        /// Threads exchange it or wait on it, as a lock or a ticket counter.
        const SYNCHRONISES = 1 << 4;
    }
}

/// One scalar or vector in the memory of a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub(crate) ty: Type,
    pub(crate) value: Pointer,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub(crate) uses: Uses,
    /// The float that an integer's bits are taken for.
    pub(crate) float: Option<FloatKind>,
    pub(in crate::derive) handle: Option<Handle>,
    /// What it is compared with.
    pub(crate) constants: Vec<i128>,
    /// A promise that it lies from the first of these up to the second, wrapping round.
    pub(crate) range: Option<[u128; 2]>,
    /// By offset and stride.
    pub(crate) fields: BTreeMap<(i64, u64), Field>,
    /// The distance at which the whole memory repeats, or 0.
    pub(crate) period: u64,
    /// The bytes that `dereferenceable` promises.
    pub(crate) least_size: u64,
    /// The values that it is computed from.
    pub(super) sources: Vec<Node>,
}

impl Facts {
    pub(super) fn add_constant(&mut self, constant: i128) {
        if self.constants.len() < MOST_CONSTANTS && !self.constants.contains(&constant) {
            self.constants.push(constant);
        }
    }
}

#[derive(Clone, Debug)]
enum Class {
    Root(Box<Facts>),
    /// This node is that one plus so many bytes.
    Merged(Node, i64),
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    classes: PrimaryMap<Node, Class>,
    /// How many nodes each root stands for. Merging the smaller into the larger keeps chains logarithmic.
    weights: PrimaryMap<Node, u32>,
}

impl Graph {
    pub(super) fn fresh(&mut self) -> Pointer {
        self.weights.push(1);
        Pointer { node: self.classes.push(Class::Root(Box::default())), offset: 0, stride: 0 }
    }

    /// The same value in terms of its root, and what is known of that.
    pub(crate) fn resolve(&self, mut pointer: Pointer) -> (Pointer, &Facts) {
        loop {
            match &self.classes[pointer.node] {
                Class::Root(facts) => return (pointer, facts),
                &Class::Merged(node, offset) => pointer = Pointer { node, ..pointer.plus(offset) },
            }
        }
    }

    pub(super) fn resolve_mut(&mut self, pointer: Pointer) -> (Pointer, &mut Facts) {
        let pointer = self.resolve(pointer).0;
        match &mut self.classes[pointer.node] {
            Class::Root(facts) => (pointer, facts),
            Class::Merged(..) => unreachable!("`resolve` ends at a root"),
        }
    }

    pub(super) fn facts_mut(&mut self, pointer: Pointer) -> &mut Facts {
        self.resolve_mut(pointer).1
    }

    /// The value of type `ty` that is stored at `address`.
    pub(super) fn field(&mut self, address: Pointer, ty: Type) -> Pointer {
        let (address, facts) = self.resolve(address);
        let key = (address.offset, address.stride);
        if let Some(field) = facts.fields.get(&key) {
            return field.value;
        }
        let value = self.fresh();
        self.facts_mut(address).fields.insert(key, Field { ty, value });
        value
    }

    /// Records that two values are the same, and so are the fields behind them.
    pub(super) fn unify(&mut self, left: Pointer, right: Pointer) {
        let mut pending = vec![(left, right)];
        while let Some((left, right)) = pending.pop() {
            let mut pair = [self.resolve(left).0, self.resolve(right).0];
            pair.sort_by_key(|it| self.weights[it.node]);
            let [small, large] = pair;
            let shift = large.offset.wrapping_sub(small.offset);
            let mut period = small.stride.gcd(&large.stride);
            if small.node == large.node {
                // A pointer that equals itself plus a constant steps through an array.
                period = period.gcd(&shift.unsigned_abs());
            } else {
                self.merge(small.node, large, shift, &mut pending);
            }
            let facts = self.facts_mut(large);
            facts.period = facts.period.gcd(&period);
        }
    }

    fn merge(&mut self, small: Node, large: Pointer, shift: i64, pending: &mut Vec<(Pointer, Pointer)>) {
        self.weights[large.node] += self.weights[small];
        let Class::Root(old) = std::mem::replace(&mut self.classes[small], Class::Merged(large.node, shift)) else {
            return;
        };
        let facts = self.facts_mut(large);
        facts.uses |= old.uses;
        facts.float = facts.float.or(old.float);
        facts.handle = facts.handle.map(|handle| handle.and(old.handle)).or(old.handle);
        facts.range = facts.range.or(old.range.filter(|_| shift == 0));
        facts.period = facts.period.gcd(&old.period);
        if old.least_size > 0 {
            facts.least_size = facts.least_size.max(old.least_size.saturating_add_signed(shift));
        }
        facts.sources.extend(old.sources);
        for constant in old.constants {
            facts.add_constant(constant.wrapping_sub(shift.into()));
        }
        for ((offset, stride), field) in old.fields {
            let kept = *facts.fields.entry((offset.wrapping_add(shift), stride)).or_insert(field);
            pending.push((kept.value, field.value));
        }
    }

    /// Gives whatever an index or a compared value is computed from the same use.
    pub(super) fn spread_uses(&mut self) {
        let at = |node| Pointer { node, offset: 0, stride: 0 };
        let mut pending: Vec<Node> = self.classes.keys().collect();
        while let Some(node) = pending.pop() {
            let Class::Root(facts) = &self.classes[node] else { continue };
            let uses = facts.uses & (Uses::INDEX | Uses::COMPARED);
            for source in facts.sources.clone() {
                let (source, facts) = self.resolve_mut(at(source));
                if !facts.uses.contains(uses) {
                    facts.uses |= uses;
                    pending.push(source.node);
                }
            }
        }
    }
}
