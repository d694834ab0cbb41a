//! A depth-first search of the blocks that can be reached. A *node* is a block's position in its preorder.

use cranelift_entity::SecondaryMap;

use crate::{Block, Body, Cfg};

pub(crate) struct Search {
    /// The block of each node.
    pub(crate) blocks: Vec<Block>,
    /// The node from which each was first reached. The entry, node 0, is its own parent.
    pub(crate) parents: Vec<usize>,
    /// The node of each block.
    pub(crate) numbers: SecondaryMap<Block, Option<usize>>,
}

impl Search {
    pub(crate) fn new(body: &Body, cfg: &Cfg) -> Self {
        let count = cfg.reverse_postorder().len();
        let mut search =
            Search { blocks: Vec::with_capacity(count), parents: Vec::with_capacity(count), numbers: body.per_block() };
        let mut stack = Vec::with_capacity(count);
        stack.extend(body.order.first().map(|&entry| (entry, 0)));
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

    /// The nodes that branch to `node`.
    pub(crate) fn predecessors(&self, cfg: &Cfg, node: usize) -> impl Iterator<Item = usize> {
        cfg.predecessors(self.blocks[node]).iter().filter_map(|&block| self.numbers[block])
    }
}
