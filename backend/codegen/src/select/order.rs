//! The order of the blocks: each after all its predecessors except along a cycle, the blocks of a loop together, and
//! otherwise as in the text.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use warpsmith_ir::{Block, Body, Cfg};

use crate::edges::Graph;

pub(super) struct Order {
    /// The blocks that can be reached. A block's position here is its rank.
    pub blocks: Vec<Block>,
    pub rank: SecondaryMap<Block, Option<u32>>,
    /// By rank: the latest block, at or before this one, that this one or a later one branches back to.
    pub innermost_loop: Vec<Option<u32>>,
    /// Whether some loop can be entered elsewhere than at its header.
    pub has_side_entry: bool,
    pub cfg: Arc<Graph>,
}

impl Order {
    pub(super) fn new(body: &Body, cfg: Arc<Graph>) -> Self {
        let nesting = (body.order.len() > 1).then(|| nesting(&cfg));
        let blocks = nesting.as_ref().map_or_else(|| body.order.clone(), |it| arrange(body, &cfg, &it.depths));
        let has_side_entry = nesting.is_some_and(|nesting| nesting.has_side_entry);
        let mut rank = body.per_block();
        (0..).zip(&blocks).for_each(|(position, &block)| rank[block] = Some(position));

        let mut last_latch = vec![None; blocks.len()];
        for (latch, &block) in (0..).zip(&blocks) {
            let headers = cfg.successors(block).iter().filter_map(|&successor| rank[successor]);
            headers.filter(|&header| header <= latch).for_each(|header| last_latch[header as usize] = Some(latch));
        }
        let mut open = Vec::new();
        let innermost_loop = (0..).zip(last_latch).map(|(position, latch): (u32, Option<u32>)| {
            open.extend(latch.map(|latch| (position, latch)));
            while open.pop_if(|&mut (_, latch)| latch < position).is_some() {}
            open.last().map(|&(header, _)| header)
        });
        Order { innermost_loop: innermost_loop.collect(), blocks, rank, has_side_entry, cfg }
    }

    /// The ranks of the blocks that branch to the one at `rank`.
    pub(super) fn predecessors(&self, rank: u32) -> impl Iterator<Item = u32> {
        self.cfg.predecessors(self.blocks[rank as usize]).iter().filter_map(|&block| self.rank[block])
    }
}

fn arrange(body: &Body, cfg: &Cfg, depths: &[u32]) -> Vec<Block> {
    let mut position = body.per_block::<u32>();
    (0..).zip(&body.order).for_each(|(index, &block)| position[block] = index);
    let forward = |block| cfg.successors(block).iter().copied().filter(move |&next| cfg.rank(next) > cfg.rank(block));
    let mut waiting = body.per_block::<u32>();
    cfg.reverse_postorder().iter().flat_map(|&block| forward(block)).for_each(|next| waiting[next] += 1);

    let mut blocks = Vec::with_capacity(cfg.reverse_postorder().len());
    let mut ready = BinaryHeap::from([(0, Reverse(0), body.entry())]);
    while let Some((_, _, block)) = ready.pop() {
        blocks.push(block);
        for next in forward(block) {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                ready.push((cfg.rank(next).map_or(0, |rank| depths[rank as usize]), Reverse(position[next]), next));
            }
        }
    }
    blocks
}

struct Nesting {
    /// By position in the reverse postorder, how many loops lie around each block, without the one that it heads.
    depths: Vec<u32>,
    has_side_entry: bool,
}

fn nesting(cfg: &Cfg) -> Nesting {
    let order = cfg.reverse_postorder();
    let predecessors = |rank: usize| cfg.predecessors(order[rank]).iter().filter_map(|&block| cfg.rank(block));
    let mut header_of = vec![None; order.len()];
    // A union-find, in which each loop that was found has shrunk to its header.
    let mut outermost: Vec<usize> = (0..order.len()).collect();
    let mut pending = Vec::new();
    let mut has_side_entry = false;
    for header in (0..order.len()).rev() {
        pending.extend(predecessors(header).filter(|&latch| latch as usize > header));
        while let Some(rank) = pending.pop() {
            let mut member = rank as usize;
            while outermost[member] != member {
                outermost[member] = outermost[outermost[member]];
                member = outermost[member];
            }
            has_side_entry |= member < header;
            if member > header {
                (header_of[member], outermost[member]) = (Some(header), header);
                pending.extend(predecessors(member));
            }
        }
    }
    let mut depths = Vec::with_capacity(order.len());
    header_of.into_iter().for_each(|header| depths.push(header.map_or(0, |header| depths[header] + 1)));
    Nesting { depths, has_side_entry }
}
