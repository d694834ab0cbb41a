//! The dominator tree, by the Semi-NCA algorithm, which stays near linear on long chains of early exits.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::block_lists::BlockLists;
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
        let mut nodes = SecondaryMap::<Block, Node>::new();
        nodes.resize(body.blocks.len());
        let search = Search::new(body, cfg);
        for (&block, parent) in search.blocks.iter().zip(search.immediate_dominators(cfg)).skip(1) {
            nodes[block].parent = search.blocks[parent].into();
        }
        let order = cfg.reverse_postorder();
        let mut sizes = SecondaryMap::<Block, u32>::with_default(1);
        sizes.resize(body.blocks.len());
        for &block in order.iter().rev() {
            if let Some(parent) = nodes[block].parent.expand() {
                sizes[parent] += sizes[block];
            }
        }
        let mut next_free = SecondaryMap::<Block, u32>::new();
        next_free.resize(body.blocks.len());
        for &block in order {
            let start = nodes[block].parent.expand().map_or(0, |parent| {
                next_free[parent] += sizes[block];
                next_free[parent] - sizes[block]
            });
            nodes[block].span = (start, start + sizes[block]);
            next_free[block] = start + 1;
        }
        let children = BlockLists::new(order.iter().filter_map(|&block| Some((nodes[block].parent.expand()?, block))));
        Dominators { nodes, children }
    }

    /// The immediate dominator; `None` for the entry and for unreachable blocks.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent.expand()
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    pub fn children(&self, block: Block) -> &[Block] {
        self.children.of(block)
    }

    /// Whether every path to `below` passes `above`. A block dominates itself, and all dominate an unreachable one.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (outer, inner) = (self.nodes[above].span, self.nodes[below].span);
        inner.0 == inner.1 || (outer.0 <= inner.0 && inner.1 <= outer.1)
    }
}

/// A depth-first search, with blocks numbered in preorder.
struct Search {
    blocks: Vec<Block>,
    parents: Vec<usize>,
    numbers: SecondaryMap<Block, Option<usize>>,
}

impl Search {
    fn new(body: &Body, cfg: &Cfg) -> Self {
        let count = cfg.reverse_postorder().len();
        let mut search = Search {
            blocks: Vec::with_capacity(count),
            parents: Vec::with_capacity(count),
            numbers: SecondaryMap::new(),
        };
        search.numbers.resize(body.blocks.len());
        let mut stack: Vec<_> = body.order.first().map(|&entry| (entry, 0)).into_iter().collect();
        while let Some((block, parent)) = stack.pop() {
            if search.numbers[block].is_none() {
                let number = search.blocks.len();
                search.numbers[block] = Some(number);
                search.blocks.push(block);
                search.parents.push(parent);
                stack.extend(cfg.successors(block).iter().map(|&successor| (successor, number)));
            }
        }
        search
    }

    fn immediate_dominators(&self, cfg: &Cfg) -> Vec<usize> {
        let count = self.blocks.len();
        let mut semi: Vec<usize> = (0..count).collect();
        let mut least = semi.clone();
        let mut ancestors = self.parents.clone();
        let mut path = Vec::new();
        for node in (1..count).rev() {
            for source in cfg.predecessors(self.blocks[node]).iter().filter_map(|&block| self.numbers[block]) {
                let mut top = source;
                while top > node && ancestors[top] > node {
                    path.push(top);
                    top = ancestors[top];
                }
                while let Some(step) = path.pop() {
                    least[step] = least[step].min(least[ancestors[step]]);
                    ancestors[step] = ancestors[top];
                }
                semi[node] = semi[node].min(least[source]);
            }
            least[node] = semi[node];
        }
        let mut dominators = self.parents.clone();
        for node in 1..count {
            while dominators[node] > semi[node] {
                dominators[node] = dominators[dominators[node]];
            }
        }
        dominators
    }
}
