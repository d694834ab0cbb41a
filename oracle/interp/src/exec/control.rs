//! Threads whose way depends on a value that the IR leaves open. Such a thread follows the bits that are shown.
//!
//! This is implicit flow. If nothing between the branch and its post-dominator can be seen from outside, the branch is
//! only open: at the post-dominator, all that the blocks between define becomes arbitrary, and the rest is still
//! compared. Otherwise the thread gets a control taint. Nothing that it stores from then on is compared, and the
//! threads that it synchronises with get one too.

use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_ir::{Block, Global};
use warpsmith_machine::{Access, Machine, Mask, Site, Stop};

use super::Run;
use super::joins::post_dominators;
use super::turn::Turn;
use crate::bank::Bank;
use crate::code::{BlockCode, Callee, Function, Item, Op, Reg};
use crate::pointers::space_of;
use crate::scalar::ones;
use crate::shadow::{CONTROL, INEXACT};
use crate::taint::{Cause, Taint, Val};

/// The implicit flow in one warp.
#[derive(Default)]
pub(super) struct ControlTaint {
    /// The lanes whose path is no longer known.
    pub tainted: Mask,
    open_branches: Vec<OpenBranch>,
    /// Open branches that did not end in the function from which their lanes are returning.
    pub unfinished: Vec<(Mask, Cause)>,
}

struct OpenBranch {
    depth: u32,
    lanes: Mask,
    cause: Cause,
    region: Rc<Region>,
}

/// The blocks between a branch and the first that all its ways come to.
struct Region {
    /// The first operation of that block; `None` if the ways meet only in the caller.
    end: Option<u32>,
    registers: Vec<Range<u32>>,
    slots: Vec<Item>,
}

#[derive(Default)]
pub(super) struct Regions {
    /// `None` where the blocks have effects.
    by_branch: FxHashMap<(Global, Block), Option<Rc<Region>>>,
    joins: FxHashMap<Global, SecondaryMap<Block, Option<Block>>>,
}

impl ControlTaint {
    #[inline(always)]
    pub(super) fn has_open_branches(&self) -> bool {
        !self.open_branches.is_empty()
    }
}

pub(super) fn open_register(frame: &mut Bank, index: usize, width: u32, lanes: Mask, cause: Cause) {
    for lane in lanes.lanes() {
        let bits = frame.registers[index].bits()[lane] & ones(width);
        frame.set(index, lane, Val { bits, taint: Taint::open(width, cause) });
    }
}

impl Turn<'_, '_, '_> {
    pub(super) fn taint_control(&mut self, lanes: Mask) {
        for lane in (lanes - self.control.tainted).lanes() {
            let place = self.machine.place(lane, self.site());
            // The list may have twice the room that it uses.
            self.machine.note_shadow(2 * size_of_val(&place));
            self.run.state.control_tainted.push(place);
            self.run.state.tainted_blocks.insert(place.thread.block);
        }
        self.control.tainted |= lanes;
    }

    /// Whether some thread of the running block has a control taint.
    pub(super) fn is_in_tainted_block(&self) -> bool {
        let blocks = &self.run.state.tainted_blocks;
        !blocks.is_empty() && blocks.contains(&self.machine.ids().block_index())
    }

    #[inline(never)]
    pub(super) fn branch_on_taint(&mut self, block: Block, condition: Reg, width: u32) -> Result<(), Stop> {
        let lanes = self.unfixed(condition, width, "branch on")? - self.control.tainted;
        if lanes.is_empty() {
            return Ok(());
        }
        let Some(region) = self.run.region(self.machine, self.function, block) else {
            self.taint_control(lanes);
            return Ok(());
        };
        let cause = lanes
            .lanes()
            .map(|lane| self.get(condition, lane).unknown(width).cause.through_control())
            .fold(Cause::Rounding, Cause::max);
        let same = |branch: &&mut OpenBranch| {
            (branch.depth, branch.cause) == (self.depth, cause) && Rc::ptr_eq(&branch.region, &region)
        };
        match self.control.open_branches.iter_mut().find(same) {
            Some(branch) => branch.lanes |= lanes,
            None => self.control.open_branches.push(OpenBranch { depth: self.depth, lanes, cause, region }),
        }
        Ok(())
    }

    /// Joins the open branches of the running lanes that end at the operation `at`, or with `None` all those in this
    /// frame.
    #[inline(never)]
    pub(super) fn join_open_branches(&mut self, at: Option<u32>) {
        let mut open_branches = std::mem::take(&mut self.control.open_branches);
        let depth = self.depth;
        for branch in open_branches.iter_mut().filter(|it| it.depth == depth && (at.is_none() || it.region.end == at)) {
            let lanes = branch.lanes & self.mask;
            branch.lanes -= lanes;
            if at.is_none() {
                self.control.unfinished.push((lanes, branch.cause));
            } else if !lanes.is_empty() {
                self.open_region(&branch.region, lanes, branch.cause);
            }
        }
        open_branches.retain(|branch| !branch.lanes.is_empty());
        self.control.open_branches = open_branches;
    }

    fn open_region(&mut self, region: &Region, lanes: Mask, cause: Cause) {
        let tag = if cause == Cause::Rounding { INEXACT } else { CONTROL };
        for (&slot, lane) in region.slots.iter().flat_map(|slot| lanes.lanes().map(move |lane| (slot, lane))) {
            let space = space_of(slot);
            let address = self.row(slot.reg)[lane];
            if let Some(object) =
                self.machine.map().object_at(space, lane, address).filter(|_| self.is_on_stack(space, address))
            {
                let tags = vec![tag; (object.end - object.start) as usize];
                self.machine.set_tags(&Access::new(space, 1, Site::NONE), lane, object.start, &tags);
            }
        }
        for index in region.registers.iter().cloned().flatten().map(|index| index as usize) {
            open_register(self.frame, index, self.function.widths[index].into(), lanes, cause);
        }
    }
}

impl Run<'_> {
    fn region(&mut self, machine: &Machine<'_>, function: &Function, branch: Block) -> Option<Rc<Region>> {
        if let Some(known) = self.state.regions.by_branch.get(&(function.global, branch)) {
            return known.clone();
        }
        let body = self.scope.module.bodies[function.global].as_ref()?;
        let join = self.state.regions.joins.entry(function.global).or_insert_with(|| post_dominators(body))[branch];
        let mut seen = FxHashSet::from_iter(join);
        let mut pending = body.successors(branch).to_vec();
        let mut blocks = Vec::new();
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                blocks.push(&function.blocks[block]);
                pending.extend(body.successors(block));
            }
        }
        let region = self.is_unseen(machine, function, &blocks).then(|| {
            let defined = blocks.iter().flat_map(|block| [block.phis.clone(), block.registers.clone()]);
            Rc::new(Region {
                end: join.map(|join| function.blocks[join].ops.start),
                registers: defined.chain(join.map(|join| function.blocks[join].phis.clone())).collect(),
                slots: blocks.iter().flat_map(|block| block.slots.iter().copied()).collect(),
            })
        });
        self.state.regions.by_branch.insert((function.global, branch), region.clone());
        region
    }

    /// Whether `blocks`, and all that they may call, change nothing but their own registers and stack slots.
    fn is_unseen(&mut self, machine: &Machine<'_>, function: &Function, blocks: &[&BlockCode]) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = Vec::new();
        let quiet = |function: &Function, block: &BlockCode, pending: &mut Vec<Callee>| {
            let ops = &function.ops[block.ops.start as usize..block.ops.end as usize];
            pending.extend(ops.iter().filter_map(|op| if let Op::Call(call) = op { Some(call.callee) } else { None }));
            !block.has_effects
        };
        let mut unseen = blocks.iter().all(|block| quiet(function, block, &mut pending));
        while let Some(callee) = pending.pop().filter(|_| unseen) {
            unseen = match callee {
                Callee::Direct(global) if !seen.insert(global) => true,
                Callee::Direct(global) => self
                    .function(machine, global)
                    .is_some_and(|callee| callee.blocks.values().all(|block| quiet(&callee, block, &mut pending))),
                Callee::Indirect(_) => false,
            };
        }
        unseen
    }
}
