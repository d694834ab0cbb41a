//! Phis. Each shares a register with as many of its operands as it can, and the others are copied along their edges.
//!
//! The copies of an edge go before the branch, where they run on every edge, unless they would overwrite what another
//! edge needs. Only then does the edge get a block of its own.

use std::cmp::Reverse;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use warpsmith_ir::{Inst, Type, Value};
use warpsmith_ptx::{Reg, RegClass};

use super::Selector;
use super::moves::sequence;
use super::values::{Home, Source};
use super::webs::{Span, Web};
use crate::error::Result;
use crate::leaves::scalar_width;

/// How many steps liveness and merging may take for each instruction.
const STEPS_PER_INSTRUCTION: usize = 24;

/// What one phi takes from one predecessor.
#[derive(Clone, Copy)]
pub(super) struct Incoming {
    pub from_rank: u32,
    pub to_rank: u32,
    phi: Inst,
    web: Web,
    /// `None` where the source is a constant that a branch has decided.
    value: Option<Value>,
    source: Source,
}

/// The new name of each register that was merged into another.
pub(super) struct Renaming([Vec<u32>; RegClass::ALL.len()]);

impl Renaming {
    pub(super) fn apply(&self, reg: Reg) -> Reg {
        self.0[reg.class as usize].get(reg.index as usize).map_or(reg, |&index| Reg { index, ..reg })
    }
}

impl Selector<'_> {
    /// All that the phis take from blocks that can be reached, by predecessor and then by successor.
    pub(super) fn incoming_values(&mut self) -> Result<Vec<Incoming>> {
        let (body, order) = (self.body, self.order);
        let mut all = Vec::new();
        for (to_rank, &block) in (0..).zip(&order.blocks) {
            for &phi in body.phis(block) {
                let data = &body[phi];
                self.place = data.place;
                let web = self.web_of(phi.into()).ok_or_else(|| self.not_legal(data))?;
                let is_loop_flag = data.ty == Type::I1 && order.innermost_loop[to_rank as usize].is_some();
                for (from, value) in data.incoming() {
                    let Some(from_rank) = self.order.rank[from].filter(|_| self.insts[phi].uses > 0) else { continue };
                    let may_be_decided = is_loop_flag && value.as_const().is_none();
                    let decided = may_be_decided
                        .then(|| self.decided_on(order.cfg.dominators(body), value, from, block))
                        .flatten();
                    let (value, source) = match decided {
                        Some(truth) => (None, Source::Bits(truth.into())),
                        None => {
                            self.web_of(value);
                            (Some(value), Source::Undef)
                        }
                    };
                    all.push(Incoming { from_rank, to_rank, phi, web, value, source });
                }
            }
        }
        all.sort_unstable_by_key(|incoming| (incoming.from_rank, incoming.to_rank, incoming.phi));
        all.dedup_by_key(|incoming| (incoming.from_rank, incoming.phi));
        Ok(all)
    }

    /// The web of `value`, if it is an instruction with one register.
    fn web_of(&mut self, value: Value) -> Option<Web> {
        let inst = self.resolve(value).as_inst().filter(|&inst| matches!(self.insts[inst].home, Home::Regs(_)))?;
        scalar_width(self.cx, self.layouts, self.body[inst].ty)?;
        let reg = self.result(inst);
        Some(*self.insts[inst].web.get_or_insert_with(|| self.webs.add(reg)))
    }

    pub(super) fn read_incoming(&mut self, incoming: &mut [Incoming]) {
        for Incoming { value, source, .. } in incoming {
            *source = value.map_or(*source, |value| self.source(value));
        }
    }

    /// Merges what can be merged, back edges first as they run most often, and puts the new names into `incoming`.
    pub(super) fn share_registers(&mut self, incoming: &mut Vec<Incoming>, spans: &[Span], size: usize) -> Renaming {
        incoming.retain(|incoming| self.is_used(incoming.phi));
        let order = self.order;
        let budget = STEPS_PER_INSTRUCTION * (size + incoming.len());
        self.webs.find_liveness(spans, |rank| order.predecessors(rank), budget);

        let web_of = |value| self.resolve(value).as_inst().and_then(|inst| Some((inst, self.insts[inst].web?)));
        let mut pairs: Vec<_> =
            incoming.iter().filter_map(|incoming| Some((*incoming, web_of(incoming.value?)?))).collect();
        pairs.sort_by_key(|(edge, _)| {
            (edge.to_rank > edge.from_rank, Reverse(order.innermost_loop[edge.to_rank as usize]))
        });
        // With no optimisation, a debugger finds each value in its own register.
        pairs.retain(|_| self.options.optimizes());
        pairs.iter().for_each(|&(incoming, (_, operand))| self.webs.merge(incoming.web, operand));

        let mut renaming = Renaming(self.next_reg.map(|last| (0..=last).collect()));
        for (inst, web) in pairs.into_iter().flat_map(|(incoming, operand)| [(incoming.phi, incoming.web), operand]) {
            let old = self.result(inst);
            renaming.0[old.class as usize][old.index as usize] = self.webs.reg(web).index;
        }
        for incoming in incoming {
            if let Source::Reg(reg) = &mut incoming.source {
                *reg = renaming.apply(*reg);
            }
        }
        renaming
    }

    /// The register that `incoming` writes, unless it has nothing to do.
    fn copy_target(&self, incoming: &Incoming) -> Option<Reg> {
        let is_needless =
            |&to: &Reg| incoming.source == Source::Reg(to) || incoming.source == Source::Undef && !self.defines_undef;
        Some(self.webs.reg(incoming.web)).filter(|to| !is_needless(to))
    }

    /// Of the edges that leave one block at the time `end`, those whose copies cannot come before its branch.
    pub(super) fn edges_that_clash<'e>(
        &self,
        incoming: &'e [Incoming],
        tested: Reg,
        end: u32,
    ) -> SmallVec<[&'e [Incoming]; 1]> {
        let mut clashing = SmallVec::new();
        if incoming.iter().all(|incoming| self.copy_target(incoming).is_none()) {
            return clashing;
        }
        // For each register the successor that takes it, or `None` if several do.
        let mut taken_by = FxHashMap::<Reg, Option<u32>>::with_capacity_and_hasher(incoming.len(), FxBuildHasher);
        for incoming in incoming {
            let (Source::Reg(from), own) = (incoming.source, Some(incoming.to_rank)) else { continue };
            taken_by.entry(from).and_modify(|taker| *taker = own.filter(|_| *taker == own)).or_insert(own);
        }
        let mut written = FxHashMap::<Reg, Source>::with_capacity_and_hasher(incoming.len(), FxBuildHasher);
        for edge in incoming.chunk_by(|a, b| a.to_rank == b.to_rank) {
            let copies = edge.iter().filter_map(|incoming| Some((self.copy_target(incoming)?, incoming)));
            let is_harmless = |(to, incoming): (Reg, &Incoming)| {
                to != tested
                    && !self.webs.is_live_at(incoming.web, end)
                    && taken_by.get(&to).is_none_or(|&taker| taker == Some(incoming.to_rank))
                    && written.get(&to).is_none_or(|&source| source == incoming.source)
            };
            if copies.clone().all(is_harmless) {
                written.extend(copies.map(|(to, incoming)| (to, incoming.source)));
            } else {
                clashing.push(edge);
            }
        }
        clashing
    }

    /// Copies all at once.
    pub(super) fn emit_copies<'e>(&mut self, incoming: impl Iterator<Item = &'e Incoming>) {
        let mut copies = SmallVec::<[(Reg, Source); 8]>::new();
        incoming.for_each(|incoming| copies.extend(self.copy_target(incoming).map(|to| (to, incoming.source))));
        if copies.is_empty() {
            return;
        }
        copies.sort_by_key(|&(to, _)| (to.class, to.index));
        copies.dedup();
        let between_registers = copies.iter().filter_map(|&(to, source)| match source {
            Source::Reg(from) => Some((to, from)),
            _ => None,
        });
        let mut moves: SmallVec<[(Reg, Reg); 8]> = between_registers.collect();
        // `copies` are in the order of their targets.
        let is_overwritten = |&(_, from): &(Reg, Reg)| {
            moves.binary_search_by_key(&(from.class, from.index), |(to, _)| (to.class, to.index)).is_ok()
        };
        if moves.iter().any(is_overwritten) {
            moves = sequence(&moves, |like| self.fresh(like.class)).into();
        }
        moves.into_iter().for_each(|(to, from)| self.copy(to, Source::Reg(from)));
        copies
            .into_iter()
            .filter(|(_, source)| !matches!(source, Source::Reg(_)))
            .for_each(|(to, source)| self.copy(to, source));
    }
}
