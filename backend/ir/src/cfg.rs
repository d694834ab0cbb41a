//! The edges of a function, as they were when it was made.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Body};

/// Predecessors, and an order in which to visit the blocks that can be reached.
#[derive(Clone, Debug)]
pub struct Cfg {
    edges: Edges,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
    reverse_postorder: Vec<Block>,
    rank: SecondaryMap<Block, Option<u32>>,
}

/// All successors end to end. A search that read them from the terminators would miss the cache at every step.
#[derive(Clone, Debug)]
struct Edges {
    targets: Vec<Block>,
    spans: SecondaryMap<Block, (u32, u32)>,
}

impl Edges {
    fn leaving(&self, block: Block) -> &[Block] {
        let (start, end) = self.spans[block];
        &self.targets[start as usize..end as usize]
    }
}

impl Cfg {
    /// Reads the edges of `body`.
    pub fn new(body: &Body) -> Self {
        let mut predecessors = SecondaryMap::<Block, SmallVec<_>>::with_capacity(body.blocks.len());
        let mut edges = Edges { targets: Vec::new(), spans: SecondaryMap::with_capacity(body.blocks.len()) };
        for &block in &body.order {
            let start = edges.targets.len() as u32;
            edges.targets.extend_from_slice(body.successors(block));
            edges.spans[block] = (start, edges.targets.len() as u32);
        }
        for &block in &body.order {
            edges.leaving(block).iter().for_each(|&successor| predecessors[successor].push(block));
        }
        let mut reverse_postorder = postorder(body, &edges);
        reverse_postorder.reverse();
        let mut rank = SecondaryMap::with_capacity(body.blocks.len());
        (0..).zip(&reverse_postorder).for_each(|(position, &block)| rank[block] = Some(position));
        Cfg { edges, predecessors, reverse_postorder, rank }
    }

    pub(crate) fn successors(&self, block: Block) -> &[Block] {
        self.edges.leaving(block)
    }

    /// The blocks that branch to `block`, once for each edge, reachable or not.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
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
fn postorder(body: &Body, edges: &Edges) -> Vec<Block> {
    let mut order = Vec::with_capacity(body.order.len());
    let mut seen = SecondaryMap::<Block, bool>::with_capacity(body.blocks.len());
    let mut stack: Vec<_> = body.order.first().map(|&entry| (entry, edges.leaving(entry).iter())).into_iter().collect();
    while let Some((block, successors)) = stack.last_mut() {
        seen[*block] = true;
        match successors.rfind(|&&successor| !seen[successor]) {
            Some(&next) => stack.push((next, edges.leaving(next).iter())),
            None => order.extend(stack.pop().map(|(block, _)| block)),
        }
    }
    order
}
