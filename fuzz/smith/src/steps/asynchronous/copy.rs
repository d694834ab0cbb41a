//! `cp.async` (PTX ISA 9.7.9.25.3): each thread copies a few bytes to a cell of its own.

use warpsmith_ir::{Type, Value, address_space};

use super::mbarrier::{Phase, Users};
use crate::build::{Cells, Smith, Val};
use crate::number::{Ty, int};

const WORD: usize = 4;

/// A copy that has started.
struct Pending {
    cells: Cells,
    /// What it will leave there.
    words: Vec<u128>,
}

impl Smith<'_> {
    pub(in crate::steps) fn small_copies(&mut self) {
        if !self.has_shared_room() || !self.target.meets([80, 70, 16]) {
            return self.arithmetic();
        }
        let own = self.block_index();
        if self.blocks_may_cooperate() && self.draw.percent(30) {
            return self.small_copy_with_mbarrier(own);
        }
        let first = self.start_small_copy(own);
        if self.draw.coin() {
            self.act("cp.async.wait.all", &[]);
            return self.keep_copied(first, own);
        }
        // Each is read while the later ones may still run.
        self.act("cp.async.commit.group", &[]);
        let mut groups = vec![first];
        for _ in 0..self.draw.below(3) {
            groups.push(self.start_small_copy(own));
            self.act("cp.async.commit.group", &[]);
        }
        for (later, group) in (0..groups.len()).rev().zip(groups) {
            let later = self.int(Type::I32, later as i128);
            self.act("cp.async.wait.group", &[later]);
            self.keep_copied(group, own);
        }
    }

    fn small_copy_with_mbarrier(&mut self, own: Value) {
        let (suffix, arrivals) = self.draw.pick(&[("", 1), (".noinc", 2)]);
        let leader = self.leader();
        let mbarrier = self.mbarrier(leader, arrivals * self.block_threads(), Users::Block);
        let copy = self.start_small_copy(own);
        self.on_mbarrier(&format!("cp.async.mbarrier.arrive{suffix}"), Type::VOID, mbarrier, &[]);
        let state = self.on_mbarrier("mbarrier.arrive", Type::I64, mbarrier, &[]);
        self.wait_for_phase(mbarrier, Phase::State(state));
        self.keep_copied(copy, own);
    }

    fn start_small_copy(&mut self, own: Value) -> Pending {
        let (cache, ty) = self.draw.pick(&[("ca", 1), ("ca", 2), ("ca", 4), ("cg", 4)]);
        let ty = if ty == 1 { Ty::I32 } else { Ty::I32.vector(ty) };
        let lanes = self.lanes_with(ty, &mut |draw, _| draw.bits());
        let mut words = lanes.to_vec();
        let source = self.read_only_input(ty, lanes).0;
        let cells = self.shared_cells(ty);
        let mut arguments = vec![self.cell(&cells, own), self.cast_pointer(source, address_space::GLOBAL)];
        let mut name = format!("cp.async.{cache}.shared.global.{}", ty.bytes());
        if self.target.llvm >= 17 && self.draw.percent(35) {
            // Only so many bytes are copied, and zeros fill the rest.
            let lengths = self.lanes_with(Ty::I32, &mut |draw, _| draw.below(ty.bytes() + 1) as u128);
            for (at, word) in words.iter_mut().enumerate() {
                let kept = (lengths[at / ty.lanes()] as usize).saturating_sub(at % ty.lanes() * WORD).min(WORD);
                *word = if kept == 0 { 0 } else { *word & int::mask(8 * kept as u32) };
            }
            arguments.push(self.input(Ty::I32, lengths).value);
            name += ".s";
        }
        self.act(&name, &arguments);
        Pending { cells, words }
    }

    fn keep_copied(&mut self, copy: Pending, own: Value) {
        let value = self.load_cell(&copy.cells, own);
        self.keep(Val::exact(value, copy.cells.ty, Some(copy.words.into())));
    }
}
