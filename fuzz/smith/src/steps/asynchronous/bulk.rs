//! Bulk copies (PTX ISA 9.7.9.25.4) between global memory and a block's stage: an array of words in shared memory.

use warpsmith_ir::{Type, Value, address_space};
use warpsmith_launch::{Buffer, ElementType, Expect};

use super::mbarrier::{Mbarrier, Phase, Users};
use super::{HOPPER, HOPPER_LATE};
use crate::build::{Cells, Smith, Val};
use crate::number::Ty;

pub(super) const WORD: usize = 4;
/// A copy moves multiples of so many words.
pub(super) const CHUNK: usize = 4;
/// What a tile of a tensor needs, and more than other copies do.
const STAGE_ALIGN: usize = 128;
/// "Evict first", as CUTLASS spells it out. No intrinsic makes a policy, and a policy changes no result.
const CACHE_POLICY: i128 = 0x12f0_0000_0000_0000;

impl Smith<'_> {
    pub(super) fn may_copy_in_bulk(&self) -> bool {
        self.blocks_may_cooperate() && self.target.meets(HOPPER)
    }

    /// Each block loads a stretch of a buffer, in one or two copies.
    pub(in crate::steps) fn bulk_load(&mut self) {
        if !self.may_copy_in_bulk() {
            return self.small_copies();
        }
        let (block, count) = (self.block_threads(), CHUNK * (1 + self.draw.below(6)));
        let (source, words) = self.random_words(count * self.threads / block);
        let number = self.thread_input(&|thread| thread / block);
        let source = self.row(source, count * WORD, number);
        let front = CHUNK * self.draw.below(count / CHUNK);
        let issue = &mut |smith: &mut Self, stage: Value, mbarrier: Mbarrier| {
            for part in [0..front, front..count].into_iter().filter(|part| !part.is_empty()) {
                let [to, from] = [stage, source].map(|start| smith.offset(start, part.start * WORD));
                let bytes = smith.uniform(part.len() * WORD);
                smith.copy_to_own_block(
                    "global.to.shared",
                    [".cta", ".cluster"],
                    "",
                    to,
                    &[mbarrier.address, from, bytes],
                );
            }
        };
        self.load_stage(count, Users::Block, issue, &|block, word| words[block * count + word]);
    }

    /// Each block stores its stage in a stretch of a buffer.
    pub(in crate::steps) fn bulk_store(&mut self) {
        if !self.may_copy_in_bulk() || self.block_threads() < CHUNK {
            return self.small_copies();
        }
        let block = self.block_threads();
        let count = CHUNK * (1 + self.draw.below(block / CHUNK));
        let (stage, stored) = self.fill_stage();
        let mut elements = vec![Some(0); count * self.threads / block];
        for thread in self.active().filter(|thread| thread % block < count) {
            elements[thread / block * count + thread % block] = stored.of_thread(thread).map(|bits| bits[0] as u64);
        }
        let zeros = Buffer::zeros(ElementType::U32, elements.len() as u64);
        let target = self.buffer_parameter(&Buffer { expect: Some(Expect { elements, tolerance: None }), ..zeros });
        let target = self.cast_pointer(target, address_space::GLOBAL);
        let number = self.thread_input(&|thread| thread / block);
        let arguments = [self.row(target, count * WORD, number), stage.start, self.uniform(count * WORD)];
        self.store_stage("shared.cta.to.global", &arguments);
    }

    /// A pointer into global memory, and the words there.
    pub(super) fn random_words(&mut self, count: usize) -> (Value, Vec<u64>) {
        let mut draw = self.draw.fork();
        let words: Vec<u64> = (0..count).map(|_| u64::from(draw.bits() as u32)).collect();
        let pointer = self.buffer_parameter(&Buffer::from_bits(ElementType::U32, words.iter().copied()));
        (self.cast_pointer(pointer, address_space::GLOBAL), words)
    }

    /// A cache policy, and the flag that says whether it counts.
    pub(super) fn cache_hint(&mut self) -> [Value; 2] {
        let is_given = self.draw.percent(25);
        [self.int(Type::I64, if is_given { CACHE_POLICY } else { 0 }), self.int(Type::I1, is_given.into())]
    }

    /// Calls the intrinsic `cp.async.bulk.STEM[FORM]SUFFIX`. Its first form knows only the block's own memory, and its
    /// second that of the cluster.
    pub(super) fn copy_to_own_block(&mut self, stem: &str, forms: [&str; 2], suffix: &str, to: Value, rest: &[Value]) {
        let [policy, has_policy] = self.cache_hint();
        if self.target.meets(HOPPER_LATE) && self.draw.coin() {
            let arguments = [&[to], rest, &[policy, has_policy]].concat();
            return self.act(&format!("cp.async.bulk.{stem}{}{suffix}", forms[0]), &arguments);
        }
        let to = self.cast_pointer(to, address_space::SHARED_CLUSTER);
        let [blocks, is_multicast] = [Type::I16, Type::I1].map(|ty| self.int(ty, 0));
        let mut arguments = [&[to], rest, &[blocks, policy, is_multicast, has_policy]].concat();
        if stem.starts_with("tensor") {
            arguments.push(self.int(Type::I32, 0));
        }
        self.act(&format!("cp.async.bulk.{stem}{}{suffix}", forms[1]), &arguments);
    }

    pub(super) fn stage(&mut self, count: usize) -> Cells {
        Cells { start: self.shared_variable(count * WORD, STAGE_ALIGN), ty: Ty::I32, stride: WORD }
    }

    /// One thread of each block lets `issue` start the copies that fill a stage of `count` words. All wait for those,
    /// and each then loads a word, which `word_at` gives by block and place.
    pub(super) fn load_stage(
        &mut self,
        count: usize,
        users: Users,
        issue: &mut dyn FnMut(&mut Self, Value, Mbarrier),
        word_at: &dyn Fn(usize, usize) -> u64,
    ) {
        let stage = self.stage(count);
        let leader = self.leader();
        let mbarrier = self.mbarrier(leader, 1, users);
        self.when(leader, &mut |smith| {
            smith.arrive_expecting(mbarrier, count * WORD);
            issue(smith, stage.start, mbarrier);
        });
        self.wait_for_phase(mbarrier, Phase::Number(0));
        let (block, first) = (self.block_threads(), self.draw.below(count));
        let place = self.thread_input(&|thread| (first + thread) % count);
        let value = self.load_cell(&stage, place);
        let known =
            self.tabulate(Ty::I32, &mut |thread, _| Some(word_at(thread / block, (first + thread) % count).into()));
        self.keep(Val::exact(value, Ty::I32, known));
    }

    /// A stage in which each thread has stored a known word, ready for a copy to read.
    pub(super) fn fill_stage(&mut self) -> (Cells, Val) {
        let stored = self.operand_where(Ty::I32, &|_, _| true);
        let stage = self.stage(self.block_threads());
        let own = self.block_index();
        self.store_cell(&stage, own, stored.value);
        let space = self.draw.pick(&["", ".shared_cta", ".shared_cluster"]);
        self.act(&format!("fence.proxy.async{space}"), &[]);
        self.act("barrier0", &[]);
        (stage, stored)
    }

    /// One thread of each block starts the copy `cp.async.bulk.NAME`, and waits for it.
    pub(super) fn store_stage(&mut self, name: &str, arguments: &[Value]) {
        let arguments = [arguments, &self.cache_hint()].concat();
        let leader = self.leader();
        self.when(leader, &mut |smith| {
            smith.act(&format!("cp.async.bulk.{name}"), &arguments);
            smith.act("cp.async.bulk.commit.group", &[]);
            let wait = smith.draw.pick(&["cp.async.bulk.wait.group", "cp.async.bulk.wait.group.read"]);
            let pending = smith.int(Type::I32, 0);
            smith.act(wait, &[pending]);
        });
    }
}
