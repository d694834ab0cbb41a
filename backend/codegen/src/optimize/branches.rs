//! Tidies the control-flow graph. No instruction is copied, and none moves past a branch that threads could part at.

use cranelift_entity::{EntitySet, SecondaryMap};
use warpsmith_ir::{Block, Body, Inst, Op, Replacements};

/// Removes the blocks that cannot be reached, and gives the others in reverse postorder.
pub(crate) fn remove_unreachable_blocks(body: &mut Body) -> Vec<Block> {
    let mut seen = EntitySet::with_capacity(body.blocks.len());
    let mut order = Vec::with_capacity(body.order.len());
    let mut stack = vec![(body.entry(), body.successors(body.entry()).len())];
    seen.insert(body.entry());
    while let Some((block, left)) = stack.last_mut() {
        let Some(position) = left.checked_sub(1) else {
            order.extend(stack.pop().map(|(block, _)| block));
            continue;
        };
        *left = position;
        let next = body.successors(*block)[position];
        if seen.insert(next) {
            stack.push((next, body.successors(next).len()));
        }
    }
    order.reverse();
    if order.len() < body.order.len() {
        body.order.retain(|&block| seen.contains(block));
        order.iter().for_each(|&block| retain_edges(body, block, |_, from| seen.contains(from)));
    }
    order
}

/// Keeps the entries of the phis of `block` whose predecessor `keep` accepts.
pub(super) fn retain_edges(body: &mut Body, block: Block, mut keep: impl FnMut(Inst, Block) -> bool) {
    for position in 0..body.phis(block).len() {
        let phi = body[block].insts[position];
        body[phi].retain_incoming(|from| keep(phi, from));
    }
}

/// Joins each block to its only predecessor, where that has no other successor. All blocks can be reached.
pub(super) fn merge_blocks(body: &mut Body) {
    let mut edge_counts = SecondaryMap::<Block, u32>::with_capacity(body.blocks.len());
    body.order.iter().flat_map(|&block| body.successors(block)).for_each(|&next| edge_counts[next] += 1);
    let follower = |body: &Body, block: Block| {
        let branch = &body[body.terminator(block)?];
        (branch.op == Op::Br).then(|| branch.blocks[0]).filter(|&next| edge_counts[next] == 1)
    };
    let mut merged = EntitySet::new();
    merged.extend(body.order.iter().filter_map(|&block| follower(body, block)));
    if merged.is_empty() {
        return;
    }
    body.order.retain(|&block| !merged.contains(block));
    let mut heads = SecondaryMap::<Block, Option<Block>>::new();
    let mut replacements = Replacements::default();
    for position in 0..body.order.len() {
        let head = body.order[position];
        while let Some(next) = follower(body, head) {
            let phis = body.phis(next);
            phis.iter().for_each(|&phi| replacements.insert(phi, body[phi].operands[0]));
            let mut insts = std::mem::take(&mut body[next].insts);
            body[head].insts.pop();
            body[head].insts.append(&mut insts);
            heads[next] = Some(head);
        }
    }
    replacements.apply(body);
    for block in body.order.clone() {
        body.for_each_phi_mut(block, |phi| {
            phi.blocks.iter_mut().for_each(|from| *from = heads[*from].unwrap_or(*from))
        });
    }
}
