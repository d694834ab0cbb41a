//! Where each piece needs a phi: at the iterated dominance frontier of the blocks that write it.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use warpsmith_ir::{Block, Body, Cfg, Dominators, Inst, InstData, Op};

use super::accesses::Piece;

/// The new phis of each block, with the position of the piece that each carries. They are not yet in their blocks.
pub(super) type Phis = SecondaryMap<Block, Vec<(usize, Inst)>>;

fn frontiers(cfg: &Cfg, dominators: &Dominators) -> SecondaryMap<Block, SmallVec<[Block; 4]>> {
    let mut frontiers = SecondaryMap::<Block, SmallVec<_>>::new();
    for &join in cfg.reverse_postorder() {
        for &predecessor in cfg.predecessors(join) {
            let mut runner = Some(predecessor);
            while let Some(block) =
                runner.filter(|&block| runner != dominators.parent(join) && frontiers[block].last() != Some(&join))
            {
                frontiers[block].push(join);
                runner = dominators.parent(block);
            }
        }
    }
    frontiers
}

pub(super) fn place(body: &mut Body, cfg: &Cfg, dominators: &Dominators, pieces: &[Piece]) -> Phis {
    let (frontiers, mut phis, mut pending) = (frontiers(cfg, dominators), Phis::new(), Vec::new());
    for (index, piece) in pieces.iter().enumerate().filter(|(_, piece)| piece.crosses_blocks) {
        pending.extend_from_slice(&piece.writers);
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if phis[join].last().is_none_or(|&(last, _)| last != index) {
                    phis[join].push((index, body.insts.push(InstData::new(Op::Phi, piece.ty, &[]))));
                    pending.push(join);
                }
            }
        }
    }
    phis
}
