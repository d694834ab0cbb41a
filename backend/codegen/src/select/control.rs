//! The instructions that end a block.

use itoa::Buffer;
use smallvec::SmallVec;
use warpsmith_ir::{Block, InstData, Op};
use warpsmith_ptx::{Reg, Statement, Text};

use super::Selector;
use super::phi::Incoming;
use crate::error::Result;

/// The ways out of one block.
#[derive(Default)]
pub(super) struct Exits {
    /// The rank of the block. A dispatch has none, and its branches pass no gate.
    from: Option<u32>,
    /// The ranks of the successors that are reached through copies of their own, in order, each with the label of those.
    detours: SmallVec<[(u32, Text); 1]>,
    /// The block that follows with no branch.
    pub next: Option<Block>,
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
        *self.labels[rank].get_or_insert_with(|| {
            self.out.joined(&[prefix, "$L__BB", Buffer::new().format(function), "_", Buffer::new().format(rank)])
        })
    }

    /// The label that a branch to `block` names.
    pub(super) fn destination(&mut self, exits: &Exits, block: Block) -> Text {
        let diverted = |rank| exits.detour(rank).or_else(|| self.gates.between(exits.from?, rank));
        self.order.rank[block].and_then(diverted).unwrap_or_else(|| self.label(block))
    }

    /// Ends the block with a branch to `block`, unless that comes next.
    fn go_to(&mut self, exits: &Exits, block: Block) {
        if exits.next != Some(block) {
            self.jump(exits, block);
        }
    }

    pub(super) fn jump(&mut self, exits: &Exits, block: Block) {
        let label = self.destination(exits, block);
        self.emit(&["bra.uni"], &[label.into()]);
    }

    /// What a branch with a choice tests, and whether the sense of that is reversed.
    pub(super) fn tested_by(&mut self, data: &InstData) -> Option<(Reg, bool)> {
        match data.op {
            _ if data.blocks.iter().all(|&block| block == data.blocks[0]) => None,
            Op::Switch => Some((self.register(data.operands[0]), false)),
            _ => Some(self.condition(data.operands[0])),
        }
    }

    /// Selects a terminator that has no successor.
    pub(super) fn leave_function(&mut self, data: &InstData) -> Result {
        match data.op {
            Op::Ret => return self.ret(data),
            // Without this, ptxas would see an edge into whatever follows.
            Op::Unreachable => _ = self.emit(&["exit"], &[]),
            _ => return Err(self.not_legal(data)),
        }
        Ok(())
    }

    /// Selects the branch of the block at `rank`, which ends at the time `end`, with the copies along its edges.
    pub(super) fn leave_block(
        &mut self,
        rank: u32,
        data: &InstData,
        tested: Option<(Reg, bool)>,
        incoming: &[Incoming],
        end: u32,
    ) -> Result {
        let from = Some(rank);
        let is_open = !self.gates.precede(rank + 1) && self.gates.between(rank, rank + 1).is_none();
        let next = self.order.blocks.get(rank as usize + 1).copied().filter(|_| is_open);
        let clashing = tested.map(|(reg, _)| self.edges_that_clash(incoming, reg, end)).unwrap_or_default();
        let detours = clashing.iter().map(|edge| (edge[0].to_rank, self.fresh_label("edge"))).collect();
        // Detours stand between this block and the next.
        let exits = Exits { from, detours, next: next.filter(|_| clashing.is_empty()) };
        self.emit_copies(incoming.iter().filter(|incoming| exits.detour(incoming.to_rank).is_none()));
        match (data.op, tested) {
            (Op::Switch, Some((value, _))) => self.switch(&exits, data, value)?,
            (_, Some(condition)) => {
                let falls_into = clashing.first().map(|edge| self.block_at(edge[0].to_rank)).or(next);
                self.branch(&exits, data, condition, falls_into);
            }
            (_, None) => self.go_to(&exits, data.blocks[0]),
        }
        for (position, (&(rank, label), edge)) in (1..).zip(exits.detours.iter().zip(&clashing)) {
            self.out.push(Statement::Label(label));
            self.emit_copies(edge.iter());
            let next = next.filter(|_| position == clashing.len());
            self.go_to(&Exits { from, detours: SmallVec::new(), next }, self.block_at(rank));
        }
        Ok(())
    }

    pub(super) fn block_at(&self, rank: u32) -> Block {
        self.order.blocks[rank as usize]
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
}
