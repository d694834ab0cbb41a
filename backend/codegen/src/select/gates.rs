//! Gives every loop a single entry, since ptxas 12.9 and 13.5 get loops with several entries wrong.
//!
//! Such a loop shows as a cycle among the blocks that have the same immediate dominator, where an edge counts as coming
//! from the sibling that dominates its source (Tarjan, "Testing Flow Graph Reducibility"). Each edge from a later sibling
//! to an earlier one spans a range of ranks, and the siblings in ranges that overlap form a *tangle*.
//!
//! An edge that enters a tangle, or goes back within it, is sent to a *gate*. That notes where the edge leads, and goes to
//! one dispatch, which so heads an ordinary loop. Every thread runs the same blocks in the same order as before. Phis have
//! become copies by then, so nothing else has to change, and the code grows only by the gates.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use warpsmith_ir::{Block, Dominators};
use warpsmith_ptx::{Operand, RegClass, Statement, Text};

use super::Selector;
use super::order::Order;

/// Where the edges through a gate come from. A gate for both would itself be a second entry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Outside,
    Within,
}

/// The way to the block at the rank `to`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Gate {
    to: u32,
    origin: Origin,
}

/// The gates of one function. Most have none.
#[derive(Default)]
pub(super) struct Gates {
    /// By the first rank of each tangle, its gates and their labels.
    tangles: BTreeMap<u32, BTreeMap<Gate, Text>>,
    /// The label of the gate for an edge, by the ranks of its ends.
    edges: FxHashMap<(u32, u32), Text>,
}

impl Gates {
    /// The gate that the edge between two ranks goes through, if any.
    pub(super) fn between(&self, from: u32, to: u32) -> Option<Text> {
        self.edges.get(&(from, to)).copied()
    }

    /// Whether a dispatch stands before the block at `rank`.
    pub(super) fn precede(&self, rank: u32) -> bool {
        self.tangles.contains_key(&rank)
    }
}

/// An edge to one of several siblings, in ranks.
struct Edge {
    from: u32,
    /// The sibling that dominates `from`, or else their parent.
    side: u32,
    to: u32,
}

/// The edges to the children of `parent`.
fn edges_below(parent: Block, order: &Order, dominators: &Dominators) -> Vec<Edge> {
    let edge = |from: Block, to: Block| {
        let side = dominators.child_above(parent, from).unwrap_or(parent);
        Some(Edge { from: order.rank[from]?, side: order.rank[side]?, to: order.rank[to]? })
    };
    let edges_to = |&to: &Block| order.cfg.predecessors(to).iter().filter_map(move |&from| edge(from, to));
    dominators.children(parent).iter().flat_map(edges_to).collect()
}

/// The ranges that the backward ones of `edges` span, in order.
fn tangles(edges: &[Edge]) -> Vec<RangeInclusive<u32>> {
    let mut ranges: Vec<_> = edges.iter().filter(|edge| edge.side > edge.to).map(|edge| edge.to..=edge.side).collect();
    ranges.sort_unstable_by_key(|range| *range.start());
    ranges.dedup_by(|next, range| {
        let overlaps = next.start() <= range.end();
        if overlaps {
            *range = *range.start()..=*range.end().max(next.end());
        }
        overlaps
    });
    ranges
}

impl Selector<'_> {
    pub(super) fn plan_gates(&mut self) {
        let order = self.order;
        if !order.has_side_entry {
            return;
        }
        let dominators = order.cfg.dominators(self.body);
        for &parent in &order.blocks {
            let edges = edges_below(parent, order, dominators);
            let tangles = tangles(&edges);
            for edge in edges {
                let found = tangles.get(tangles.partition_point(|tangle| *tangle.end() < edge.to));
                let Some(tangle) = found.filter(|tangle| tangle.contains(&edge.to)) else { continue };
                if edge.side < *tangle.start() {
                    self.send_through_gate(&edge, *tangle.start(), Origin::Outside);
                } else if edge.side > edge.to {
                    self.send_through_gate(&edge, *tangle.start(), Origin::Within);
                }
            }
        }
    }

    fn send_through_gate(&mut self, edge: &Edge, tangle: u32, origin: Origin) {
        let gate = Gate { to: edge.to, origin };
        let known = self.gates.tangles.get(&tangle).and_then(|gates| gates.get(&gate)).copied();
        let label = known.unwrap_or_else(|| self.fresh_label("gate"));
        self.gates.tangles.entry(tangle).or_default().insert(gate, label);
        self.gates.edges.insert((edge.from, edge.to), label);
    }

    /// The gates and the dispatch of the tangle that starts at `rank`. No block falls into them.
    pub(super) fn emit_gates(&mut self, rank: u32) {
        let gates = self.gates.tangles[&rank].clone();
        let mut targets: Vec<u32> = gates.keys().map(|gate| gate.to).collect();
        targets.dedup();
        let choice = self.fresh(RegClass::B32);
        let dispatch = self.fresh_label("dispatch");
        for (position, (gate, &label)) in (1..).zip(&gates) {
            let index = targets.partition_point(|&target| target < gate.to);
            self.out.push(Statement::Label(label));
            self.emit(&["mov.b32"], &[choice.into(), Operand::Int(index as i64)]);
            if position < gates.len() {
                self.emit(&["bra.uni"], &[dispatch.into()]);
            }
        }
        self.out.push(Statement::Label(dispatch));
        let targets: Vec<Block> = targets.into_iter().map(|target| self.block_at(target)).collect();
        self.branch_by_index(choice, &targets);
    }
}
