//! A list of blocks for each block, all in one table. A walk over a large function then stays in the cache.

use cranelift_entity::EntityRef;

use crate::{Block, Body};

#[derive(Clone, Debug)]
pub(crate) struct BlockLists {
    members: Vec<Block>,
    /// The list of block `n` lies between the bounds `n` and `n + 1`.
    bounds: Vec<u32>,
}

impl BlockLists {
    /// Lists each member under its owner, in the order of `pairs`. All are blocks of `body`.
    pub(crate) fn new(body: &Body, pairs: impl DoubleEndedIterator<Item = (Block, Block)> + Clone) -> Self {
        let mut bounds = vec![0; body.blocks.len() + 1];
        for (owner, _) in pairs.clone() {
            bounds[owner.index()] += 1;
        }
        let mut total = 0;
        for bound in &mut bounds {
            total += *bound;
            *bound = total;
        }
        // Each bound is now the end of its list, and becomes its start as the list is filled from the back.
        let mut members = vec![Block::new(0); total as usize];
        for (owner, member) in pairs.rev() {
            bounds[owner.index()] -= 1;
            members[bounds[owner.index()] as usize] = member;
        }
        BlockLists { members, bounds }
    }

    pub(crate) fn of(&self, owner: Block) -> &[Block] {
        match self.bounds.get(owner.index()..owner.index() + 2) {
            Some(&[start, end]) => &self.members[start as usize..end as usize],
            _ => &[],
        }
    }
}
