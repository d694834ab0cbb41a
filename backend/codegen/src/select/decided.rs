//! Conditions that a branch on the way to a phi has decided.
//!
//! If such a condition enters a loop through a phi, ptxas 12.9 takes what the branch says of it to hold in every round.
//! So the phi gets the constant in its place.

use std::iter::successors;

use warpsmith_ir::{Block, Dominators, Op, Value};

use super::Selector;

/// How many dominators of an edge are asked, so that the work stays linear.
const MOST_DOMINATORS: usize = 32;

impl Selector<'_> {
    /// What the `i1` `value` always is on the edge between two blocks.
    pub(super) fn decided_on(&self, dominators: &Dominators, value: Value, from: Block, to: Block) -> Option<bool> {
        let only_edge_into = |block| match self.order.cfg.predecessors(block) {
            &[only] => Some((only, block)),
            _ => None,
        };
        let above = successors(Some(from), |&block| dominators.parent(block)).take(MOST_DOMINATORS);
        let (value, is_opposite) = self.without_not(value);
        [(from, to)].into_iter().chain(above.filter_map(only_edge_into)).find_map(|(from, to)| {
            let branch = &self.body[self.body.terminator(from)?];
            let (Op::CondBr, &[if_true, if_false]) = (branch.op, &branch.blocks[..]) else { return None };
            let (tested, is_negated) = self.without_not(branch.operands[0]);
            let decides = if_true != if_false && self.resolve(tested) == self.resolve(value);
            decides.then_some((to == if_true) ^ is_negated ^ is_opposite)
        })
    }
}
