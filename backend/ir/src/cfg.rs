//! The edges of a function, as they were when it was made.

use cranelift_entity::SecondaryMap;

use crate::block_lists::BlockLists;
use crate::{Block, Body};

/// The edges in both directions, and an order in which to visit the blocks that can be reached.
#[derive(Clone, Debug)]
pub struct Cfg {
    /// The blocks in the order of the text.
    blocks: Vec<Block>,
    successors: BlockLists,
    predecessors: BlockLists,
    reverse_postorder: Vec<Block>,
    rank: SecondaryMap<Block, Option<u32>>,
}

impl Cfg {
    /// Reads the edges of `body`.
    pub fn new(body: &Body) -> Self {
        let mut edges = Vec::with_capacity(2 * body.order.len());
        for &from in &body.order {
            body.successors(from).iter().for_each(|&to| edges.push((from, to)));
        }
        let successors = BlockLists::new(body, edges.iter().copied());
        let predecessors = BlockLists::new(body, edges.iter().map(|&(from, to)| (to, from)));
        let mut reverse_postorder = postorder(body, &successors);
        reverse_postorder.reverse();
        let mut rank = body.per_block();
        (0..).zip(&reverse_postorder).for_each(|(position, &block)| rank[block] = Some(position));
        Cfg { blocks: body.order.clone(), successors, predecessors, reverse_postorder, rank }
    }

    /// Whether [`Cfg::new`] would give the same for `body` as it is now. Asking takes a fraction of the time.
    pub fn is_current(&self, body: &Body) -> bool {
        self.blocks == body.order && body.order.iter().all(|&block| self.successors(block) == body.successors(block))
    }

    /// Where `block` may go next, once for each edge. A search reads these faster than [`Body::successors`].
    pub fn successors(&self, block: Block) -> &[Block] {
        self.successors.of(block)
    }

    /// The blocks that branch to `block`, once for each edge, reachable or not.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.of(block)
    }

    /// The reachable blocks, each before its successors except along a cycle.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The position of `block` in the reverse postorder, if it can be reached.
    pub fn rank(&self, block: Block) -> Option<u32> {
        self.rank[block]
    }

    /// Whether a path leads from the entry to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block].is_some()
    }
}

/// Takes the last successor first, so that the reversed order follows the text where it can.
fn postorder(body: &Body, edges: &BlockLists) -> Vec<Block> {
    let mut order = Vec::with_capacity(body.order.len());
    let mut seen = body.per_block::<bool>();
    let mut stack = Vec::with_capacity(body.order.len());
    stack.extend(body.order.first().map(|&entry| (entry, edges.of(entry).iter())));
    while let Some((block, successors)) = stack.last_mut() {
        seen[*block] = true;
        match successors.rfind(|&&successor| !seen[successor]) {
            Some(&next) => stack.push((next, edges.of(next).iter())),
            None => order.extend(stack.pop().map(|(block, _)| block)),
        }
    }
    order
}
