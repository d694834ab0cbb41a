//! The dominator tree, by the Semi-NCA algorithm, which stays near linear on long chains of early exits.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::block_lists::BlockLists;
use crate::body::table_of;
use crate::search::Search;
use crate::{Block, Body, Cfg};

#[derive(Clone, Debug, Default)]
struct Node {
    parent: PackedOption<Block>,
    /// The subtree's positions in a preorder of the tree; empty for an unreachable block.
    span: (u32, u32),
}

/// Which blocks lie on every path from the entry to which.
#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    children: BlockLists,
}

impl Dominators {
    /// Builds the tree of the reachable blocks.
    pub fn new(body: &Body, cfg: &Cfg) -> Self {
        let mut nodes = body.per_block::<Node>();
        let search = Search::new(body, cfg);
        for (&block, parent) in search.blocks.iter().zip(immediate_dominators(&search, cfg)).skip(1) {
            nodes[block].parent = search.blocks[parent].into();
        }
        // Number the tree in preorder, so that dominance is the nesting of two spans. Parents come first in `order`.
        let order = cfg.reverse_postorder();
        let mut sizes = table_of(body.blocks.len(), 1);
        for &block in order.iter().rev() {
            if let Some(parent) = nodes[block].parent.expand() {
                sizes[parent] += sizes[block];
            }
        }
        let mut next_free = body.per_block::<u32>();
        for &block in order {
            let start = nodes[block].parent.expand().map_or(0, |parent| {
                next_free[parent] += sizes[block];
                next_free[parent] - sizes[block]
            });
            nodes[block].span = (start, start + sizes[block]);
            next_free[block] = start + 1;
        }
        let edges = order.iter().filter_map(|&block| Some((nodes[block].parent.expand()?, block)));
        Dominators { children: BlockLists::new(body, edges), nodes }
    }

    /// The immediate dominator; `None` for the entry and for unreachable blocks.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent.expand()
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    pub fn children(&self, block: Block) -> &[Block] {
        self.children.of(block)
    }

    /// The child of `parent` that dominates the reachable block `below`, if one does.
    pub fn child_above(&self, parent: Block, below: Block) -> Option<Block> {
        let children = self.children(parent);
        let passed = children.partition_point(|&child| self.nodes[child].span.1 <= self.nodes[below].span.0);
        children.get(passed).copied().filter(|&child| self.dominates(child, below))
    }

    /// Whether every path to `below` passes `above`. A block dominates itself, and all dominate an unreachable one.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (outer, inner) = (self.nodes[above].span, self.nodes[below].span);
        inner.0 == inner.1 || (outer.0 <= inner.0 && inner.1 <= outer.1)
    }
}

/// The immediate dominator of each node, by Semi-NCA (Georgiadis, "Linear-Time Algorithms for Dominators and Related
/// Problems", section 2.3.4).
fn immediate_dominators(search: &Search, cfg: &Cfg) -> Vec<usize> {
    let semidominators = semidominators(search, cfg);
    // A node's dominator is the nearest common ancestor, in the dominator tree, of its parent and its semidominator.
    // Earlier nodes are done, so climb from the parent until the semidominator is reached or passed.
    let mut dominators = search.parents.clone();
    for node in 1..dominators.len() {
        while dominators[node] > semidominators[node] {
            dominators[node] = dominators[dominators[node]];
        }
    }
    dominators
}

/// For each node, the earliest node from which a path leads to it through later nodes only.
///
/// Nodes are done from the last to the first. A predecessor that is earlier than the node is a candidate itself. One
/// that is later offers the least semidominator among its ancestors that are done.
fn semidominators(search: &Search, cfg: &Cfg) -> Vec<usize> {
    let count = search.blocks.len();
    let mut semidominators: Vec<usize> = (0..count).collect();
    // `ancestors` are links up the search tree, which are shortened as they are followed. `least` is the least
    // semidominator from a node up to its link, without the link's own; for a node that is not done, the node itself.
    let mut ancestors = search.parents.clone();
    let mut least = semidominators.clone();
    let mut path = Vec::new();
    for node in (1..count).rev() {
        for source in search.predecessors(cfg, node) {
            // Climb to the highest ancestor that is done.
            let mut top = source;
            while top > node && ancestors[top] > node {
                path.push(top);
                top = ancestors[top];
            }
            // Link all on the way past it, from the top down, so that each takes in what lies above it.
            while let Some(step) = path.pop() {
                least[step] = least[step].min(least[ancestors[step]]);
                ancestors[step] = ancestors[top];
            }
            semidominators[node] = semidominators[node].min(least[source]);
        }
        least[node] = semidominators[node];
    }
    semidominators
}
