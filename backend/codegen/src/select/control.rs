//! The instructions that end a block.

use smallvec::SmallVec;
use warpsmith_ir::{Attachments, Block, InstData, MetaData, Op};
use warpsmith_ptx::{Reg, Statement, Text};

use super::Selector;
use super::phi::{Copies, Incoming};
use crate::error::Result;

/// The ways out of one block.
pub(super) struct Exits {
    /// The ranks of the successors that are reached through copies of their own, in order, each with the label of those.
    detours: SmallVec<[(u32, Text); 1]>,
    /// The block that follows with no branch.
    next: Option<Block>,
}

impl Exits {
    fn detour(&self, rank: u32) -> Option<Text> {
        self.detours.binary_search_by_key(&rank, |&(rank, _)| rank).ok().map(|found| self.detours[found].1)
    }
}

impl Selector<'_> {
    fn label(&mut self, block: Block) -> Text {
        let rank = self.order.rank[block].unwrap_or(0) as usize;
        let (prefix, function) = (&self.shared.names.local_prefix, self.global.as_u32());
        *self.labels[rank].get_or_insert_with(|| self.out.format(format_args!("{prefix}$L__BB{function}_{rank}")))
    }

    /// The label that a branch to `block` names.
    pub(super) fn destination(&mut self, exits: &Exits, block: Block) -> Text {
        self.order.rank[block].and_then(|rank| exits.detour(rank)).unwrap_or_else(|| self.label(block))
    }

    /// Ends the block with a branch to `block`, unless that comes next.
    pub(super) fn go_to(&mut self, exits: &Exits, block: Block) {
        if exits.next != Some(block) {
            self.jump(exits, block);
        }
    }

    pub(super) fn jump(&mut self, exits: &Exits, block: Block) {
        let label = self.destination(exits, block);
        self.emit(&["bra.uni"], &[label.into()]);
    }

    /// Selects the terminator of the block at `rank`, and returns the copies that must come before it.
    pub(super) fn end_block(&mut self, rank: u32, data: &InstData, incoming: &[Incoming]) -> Result<Copies> {
        let mut exits = Exits { detours: SmallVec::new(), next: self.order.blocks.get(rank as usize + 1).copied() };
        if let Some(&only) = data.blocks.first().filter(|&first| data.blocks.iter().all(|block| block == first))
            && matches!(data.op, Op::Br | Op::CondBr | Op::Switch)
        {
            self.go_to(&exits, only);
            return Ok(self.plan_copies(incoming.iter().copied()));
        }
        // The branch and the detours run after the copies, so what they read must be known before those are placed.
        let tested = match data.op {
            Op::CondBr => Some(self.condition(data.operands[0])),
            Op::Switch => Some((self.register(data.operands[0]), false)),
            _ => None,
        };
        let mut detours = Vec::new();
        for edge in incoming.chunk_by(|a, b| a.to_rank == b.to_rank) {
            if !self.may_copy_before_branch(edge) {
                exits.detours.push((edge[0].to_rank, self.fresh_label("edge")));
                detours.push(self.plan_copies(edge.iter().copied()));
            }
        }
        // Detours stand between this block and the next.
        let falls_into = exits.detours.first().map(|&(rank, _)| self.block_at(rank)).or(exits.next);
        exits.next = exits.next.filter(|_| detours.is_empty());
        match (data.op, tested) {
            (Op::CondBr, Some(condition)) => self.branch(&exits, data, condition, falls_into),
            (Op::Switch, Some((value, _))) => self.switch(&exits, data, value)?,
            (Op::Ret, _) => self.ret(data)?,
            // Without this, ptxas would see an edge into whatever follows.
            (Op::Unreachable, _) => _ = self.emit(&["exit"], &[]),
            _ => return Err(self.not_legal(data)),
        }
        for (&(rank, label), copies) in exits.detours.iter().zip(&detours) {
            self.out.push(Statement::Label(label));
            self.emit_copies(copies);
            let label = self.label(self.block_at(rank));
            self.emit(&["bra.uni"], &[label.into()]);
        }
        Ok(self.plan_copies(incoming.iter().copied().filter(|incoming| exits.detour(incoming.to_rank).is_none())))
    }

    fn branch(&mut self, exits: &Exits, data: &InstData, (predicate, negated): (Reg, bool), falls_into: Option<Block>) {
        let side = usize::from(falls_into == Some(data.blocks[0]));
        let label = self.destination(exits, data.blocks[side]);
        let branch = self.emit(&["bra"], &[label.into()]);
        if negated == (side == 1) {
            branch.when(predicate)
        } else {
            branch.unless(predicate)
        }
        if falls_into != Some(data.blocks[1 - side]) {
            self.jump(exits, data.blocks[1 - side]);
        }
    }

    fn ret(&mut self, data: &InstData) -> Result {
        if let Some(&value) = data.operands.first().filter(|_| self.abi.result.size > 0) {
            let name = self.out.text(&self.shared.names.result());
            self.write_slot(name, &self.abi.result, value)?;
        }
        self.emit(&["ret"], &[]);
        Ok(())
    }

    /// Whether the loop that `branch` closes must not be unrolled.
    pub(super) fn forbids_unrolling(&self, branch: &InstData) -> bool {
        if branch.attachments == Attachments::EMPTY {
            return false;
        }
        let metadata = &self.module.metadata;
        let properties =
            self.cx.attachment(branch.attachments, "llvm.loop").map_or(&[][..], |node| metadata[node].items());
        properties.iter().flatten().any(|&property| {
            let mut items = metadata[property].items().iter().flatten().map(|&item| &metadata[item]);
            match (items.next(), items.next()) {
                (Some(&MetaData::Text(key)), None) => self.cx.text(key) == "llvm.loop.unroll.disable",
                (Some(&MetaData::Text(key)), Some(&MetaData::Const(count))) => {
                    self.cx.text(key) == "llvm.loop.unroll.count" && self.cx.as_uint(count) == Some(1)
                }
                _ => false,
            }
        })
    }
}
