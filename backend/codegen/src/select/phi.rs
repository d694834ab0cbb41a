//! Phis become copies at the end of each predecessor.
//!
//! A copy goes before the branch, where it runs on every edge, unless the phi's old value may still be needed along
//! another edge. Only then does the edge get a block of its own. Along a forward edge the old value is never needed,
//! as a value is only live below its definition.

use smallvec::SmallVec;
use warpsmith_ir::{Block, Inst, Op, Value};
use warpsmith_ptx::Reg;

use super::Selector;
use super::moves::sequence;
use super::values::{Home, Source};
use crate::leaves::scalar_width;

/// What one phi takes from one predecessor. They sort by predecessor, then by successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Incoming {
    pub from_rank: u32,
    pub to_rank: u32,
    pub phi: Inst,
    pub value: Value,
}

/// A copy whose source has been asked for, and that is not written yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Copy {
    phi: Inst,
    source: Source,
    /// How often the phi had been read before the block's copies and instructions were.
    earlier_reads: u32,
}

pub(super) type Copies = SmallVec<[Copy; 8]>;

impl Selector<'_> {
    /// All that the phis take from blocks that can be reached, sorted.
    pub(super) fn incoming_values(&mut self) -> crate::error::Result<Vec<Incoming>> {
        let mut all = Vec::new();
        for (to_rank, &block) in (0..).zip(&self.order.blocks) {
            for &phi in self.body.phis(block).iter().filter(|&&phi| self.insts[phi].uses > 0) {
                self.place = self.body[phi].place;
                scalar_width(self.cx, self.layouts, self.body[phi].ty)
                    .ok_or_else(|| self.not_legal(&self.body[phi]))?;
                let reachable =
                    self.body[phi].incoming().filter_map(|(from, value)| Some((self.order.rank[from]?, value)));
                all.extend(reachable.map(|(from_rank, value)| Incoming { from_rank, to_rank, phi, value }));
            }
        }
        all.sort_unstable();
        all.dedup_by_key(|incoming| (incoming.from_rank, incoming.phi));
        Ok(all)
    }

    /// Whether the copies of this one edge may run before a branch that has other edges too.
    ///
    /// All later blocks have been selected, so a phi that was not read yet is read only from its block to this one. From
    /// here those can be reached only through the phi's own block, unless some loop begins between the two.
    pub(super) fn may_copy_before_branch(&self, edge: &[Incoming]) -> bool {
        let Incoming { from_rank, to_rank, .. } = edge[0];
        to_rank > from_rank
            || self.order.innermost_loop[from_rank as usize] == Some(to_rank)
                && edge.iter().all(|incoming| !self.is_used(incoming.phi))
    }

    pub(super) fn plan_copies(&mut self, incoming: impl Iterator<Item = Incoming> + Clone) -> Copies {
        let before = |incoming: Incoming| Copy {
            phi: incoming.phi,
            source: Source::Undef,
            earlier_reads: self.insts[incoming.phi].reads,
        };
        let mut copies: Copies = incoming.clone().map(before).collect();
        for ((position, copy), incoming) in (0..).zip(&mut copies).zip(incoming) {
            copy.source = self.source(incoming.value);
            if let Some(inst) =
                self.resolve(incoming.value).as_inst().filter(|&inst| self.insts[inst].rank == incoming.from_rank)
            {
                self.insts[inst].copy = Some(position);
            }
        }
        copies
    }

    /// Lets `inst` write a phi's register itself, if only that phi reads it, and nothing after it reads the phi.
    pub(super) fn coalesce(&mut self, inst: Inst, copies: &mut Copies) {
        let info = self.insts[inst];
        let (Home::Regs(first), 1, Some(position)) = (info.home, info.reads, info.copy) else { return };
        let Some(copy) =
            copies.get_mut(position as usize).filter(|copy| copy.source == Source::Reg(self.regs[first as usize]))
        else {
            return;
        };
        // These write their result last, after they have read all their operands.
        let writes_last = matches!(
            self.body[inst].op,
            Op::Binary(_)
                | Op::Cast(_)
                | Op::Select
                | Op::GetElementPtr { .. }
                | Op::ICmp(_)
                | Op::FCmp(_)
                | Op::Load { atomic: None, .. }
        ) || self.shared.callees.builtin(self.cx, &self.body[inst]).is_some();
        if writes_last && self.insts[copy.phi].reads == copy.earlier_reads {
            self.regs[first as usize] = self.result(copy.phi);
            copy.source = Source::Reg(self.result(copy.phi));
        }
    }

    pub(super) fn emit_copies(&mut self, copies: &[Copy]) {
        let between_registers = copies.iter().filter_map(|copy| match copy.source {
            Source::Reg(from) => Some((self.result(copy.phi), from)).filter(|(to, from)| to != from),
            _ => None,
        });
        let mut moves: SmallVec<[(Reg, Reg); 8]> = between_registers.collect();
        if moves.len() > 1 {
            moves = sequence(&moves, |like| self.fresh(like.class)).into();
        }
        moves.into_iter().for_each(|(to, from)| self.copy(to, Source::Reg(from)));
        for copy in copies {
            match copy.source {
                Source::Reg(_) => {}
                Source::Undef if !self.defines_undef => {}
                constant => self.copy(self.result(copy.phi), constant),
            }
        }
    }

    pub(super) fn block_at(&self, rank: u32) -> Block {
        self.order.blocks[rank as usize]
    }
}
