//! Tidies the control-flow graph. No instruction is copied, and none moves past a branch that threads could part at.

use std::sync::Arc;

use cranelift_entity::{EntitySet, SecondaryMap};
use warpsmith_ir::{Block, Body, Inst, Op, Replacements};

use crate::edges::Graph;
use crate::pass::Function;

/// Removes the blocks that cannot be reached, and gives the edges of the others.
pub(crate) fn remove_unreachable_blocks(function: &mut Function) -> Arc<Graph> {
    let Function { body, edges, .. } = function;
    let cfg = edges.of(body);
    if cfg.reverse_postorder().len() == body.order.len() {
        return cfg;
    }
    body.order.retain(|&block| cfg.is_reachable(block));
    for &block in cfg.reverse_postorder() {
        retain_edges(body, block, |_, from| cfg.is_reachable(from));
    }
    edges.of(body)
}

/// Keeps the entries of the phis of `block` whose predecessor `keep` accepts.
pub(super) fn retain_edges(body: &mut Body, block: Block, mut keep: impl FnMut(Inst, Block) -> bool) {
    for position in 0..body.phis(block).len() {
        let phi = body[block].insts[position];
        body[phi].retain_incoming(|from| keep(phi, from));
    }
}

/// In the phis of `blocks`, puts each predecessor's entry of `renamed` in its place, where it has one.
pub(crate) fn rename_predecessors(body: &mut Body, blocks: &[Block], renamed: &SecondaryMap<Block, Option<Block>>) {
    for &block in blocks {
        body.for_each_phi_mut(block, |phi| {
            phi.blocks.iter_mut().for_each(|from| *from = renamed[*from].unwrap_or(*from));
        });
    }
}

/// Joins each block to its only predecessor, where that has no other successor, and removes those that cannot be
/// reached. Gives the edges that are left.
pub(super) fn merge_blocks(function: &mut Function) -> Arc<Graph> {
    let cfg = remove_unreachable_blocks(function);
    let Function { body, edges, .. } = function;
    let follower = |body: &Body, block: Block| {
        let branch = &body[body.terminator(block)?];
        (branch.op == Op::Br).then(|| branch.blocks[0]).filter(|&next| cfg.predecessors(next).len() == 1)
    };
    let is_single_edge =
        |&&block: &&Block| matches!(cfg.successors(block), &[next] if cfg.predecessors(next).len() == 1);
    let mut merged = EntitySet::new();
    merged.extend(body.order.iter().filter(is_single_edge).filter_map(|&block| follower(body, block)));
    if merged.is_empty() {
        return cfg;
    }
    body.order.retain(|&block| !merged.contains(block));
    let mut heads = body.per_block::<Option<Block>>();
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
    rename_predecessors(body, &body.order.clone(), &heads);
    edges.of(body)
}
