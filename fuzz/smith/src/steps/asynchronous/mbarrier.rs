//! Mbarriers (PTX ISA 9.7.13.15): the ways to make one, to arrive at it and to wait for it.

use warpsmith_ir::{Atomicity, Op, Ordering, Type, Value, address_space};

use super::{HOPPER, HOPPER_LATE};
use crate::build::{Smith, Val};
use crate::number::Ty;

const SIZE: usize = 8;
const AMPERE: [u32; 3] = [80, 70, 16];

/// Whose threads use an mbarrier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Users {
    Block,
    Cluster,
}

#[derive(Clone, Copy)]
pub(super) struct Mbarrier {
    /// Into shared memory.
    pub(super) address: Value,
    pub(super) users: Users,
}

/// How a wait names its phase.
#[derive(Clone, Copy)]
pub(super) enum Phase {
    /// By the result of an arrival.
    State(Value),
    /// By its number, from 0.
    Number(usize),
}

impl Smith<'_> {
    /// In each of a few phases, every thread stores a value, arrives, waits, and loads the value of another.
    pub(in crate::steps) fn phased_exchange(&mut self) {
        if !self.blocks_may_cooperate() || !self.target.meets(AMPERE) {
            return self.arithmetic();
        }
        let block = self.block_threads();
        let weight = self.draw.pick(&[1, 1, 1, 2, 5]);
        let leader = self.leader();
        let mbarrier = self.mbarrier(leader, block * weight, Users::Block);
        let phases = self.draw.pick(&[1, 1, 2, 3]);
        for phase in 0..phases {
            let sent = self.cargo();
            let cells = self.shared_cells(sent.ty);
            let distance = self.draw.below(block);
            let partner = self.thread_input(&|thread| (thread + distance) % block);
            let own = self.block_index();
            self.store_cell(&cells, own, sent.value);
            let drop = if phase + 1 == phases && self.draw.percent(25) { ".drop" } else { "" };
            let state = self.arrive_with_weight(mbarrier, drop, weight);
            let by_number = self.target.meets(HOPPER) && self.draw.coin();
            self.wait_for_phase(mbarrier, if by_number { Phase::Number(phase) } else { Phase::State(state) });
            let value = self.load_cell(&cells, partner);
            self.keep_received(value, &sent, &|thread| thread / block * block + (thread + distance) % block);
        }
        if self.draw.percent(25) {
            self.act("barrier0", &[]);
            self.when(leader, &mut |smith| {
                smith.on_mbarrier("mbarrier.inval", Type::VOID, mbarrier, &[]);
            });
        }
    }

    /// Each thread has an mbarrier of its own, and reads how many arrivals that lacks.
    pub(in crate::steps) fn pending_arrivals(&mut self) {
        if !self.reach.certain || !self.has_shared_room() || !self.target.meets(AMPERE) {
            return self.arithmetic();
        }
        let cells = self.shared_cells(Ty::I64);
        let own = self.block_index();
        let mbarrier = Mbarrier { address: self.cell(&cells, own), users: Users::Block };
        let expected = self.input_with(Ty::I32, &mut |draw, _| draw.pick(&[9, 10, 256, 0xffff, 0xf_ffff]));
        self.on_mbarrier("mbarrier.init", Type::VOID, mbarrier, &[expected.value]);
        let counts = [(); 2].map(|()| 1 + self.draw.below(4));
        let [_, state] = counts.map(|count| {
            let name = self.draw.pick(&["mbarrier.arrive.noComplete", "mbarrier.arrive.drop.noComplete"]);
            let count = self.uniform(count);
            self.on_mbarrier(name, Type::I64, mbarrier, &[count])
        });
        let value = self.intrinsic("nvvm.mbarrier.pending.count", Type::I32, &[state]);
        let known = self.lanewise(&[&expected], &|[expected, ..]| Some(expected - counts[0] as u128));
        self.keep(Val::exact(value, Ty::I32, known));
    }

    /// An mbarrier for `count` arrivals, which the `leader` makes. All its users then meet.
    pub(super) fn mbarrier(&mut self, leader: Value, count: usize, users: Users) -> Mbarrier {
        let skipped = SIZE * self.draw.below(3);
        let start = self.shared_variable(skipped + SIZE, SIZE);
        let mbarrier = Mbarrier { address: self.offset(start, skipped), users };
        let count = self.uniform(count);
        self.when(leader, &mut |smith| {
            smith.on_mbarrier("mbarrier.init", Type::VOID, mbarrier, &[count]);
            if smith.target.meets(HOPPER) {
                smith.act("fence.proxy.async", &[]);
            }
        });
        match users {
            Users::Block => self.act("barrier0", &[]),
            Users::Cluster => self.meet_in_cluster(),
        }
        mbarrier
    }

    /// Calls an intrinsic that has one form for a generic address, and one for a shared one.
    pub(super) fn on_mbarrier(&mut self, name: &str, result: Type, mbarrier: Mbarrier, rest: &[Value]) -> Value {
        let (space, suffix) = self.draw.weighted(&[(2, (address_space::SHARED, ".shared")), (1, (0, ""))]);
        let address = self.cast_pointer(mbarrier.address, space);
        self.convergent(&format!("{name}{suffix}"), result, &[&[address], rest].concat())
    }

    fn scope_for(&mut self, mbarrier: Mbarrier) -> &'static str {
        if mbarrier.users == Users::Cluster || self.draw.percent(25) { "cluster" } else { "cta" }
    }

    fn may_relax(&mut self) -> bool {
        self.target.meets(HOPPER_LATE) && self.draw.percent(20)
    }

    /// The fence that gives a relaxed operation its ordering.
    fn ordering_fence(&mut self, ordering: Ordering, scope: &str) {
        let scope = self.module.cx.symbol(if scope == "cta" { "block" } else { scope });
        self.emit(Op::Fence(Atomicity { ordering, scope }), Type::VOID, &[]);
    }

    /// Releases, and counts as `weight` arrivals. Gives the state.
    fn arrive_with_weight(&mut self, mbarrier: Mbarrier, drop: &str, weight: usize) -> Value {
        if !self.target.meets(HOPPER) || self.draw.percent(30) {
            if weight > 1 {
                let others = self.uniform(weight - 1);
                self.on_mbarrier(&format!("mbarrier.arrive{drop}.noComplete"), Type::I64, mbarrier, &[others]);
            }
            return self.on_mbarrier(&format!("mbarrier.arrive{drop}"), Type::I64, mbarrier, &[]);
        }
        let scope = self.scope_for(mbarrier);
        let relaxed = if self.may_relax() { ".relaxed" } else { "" };
        if !relaxed.is_empty() {
            self.ordering_fence(Ordering::Release, scope);
        }
        let counts_bytes = weight == 1 && self.draw.percent(30);
        let (expect, operand) = if counts_bytes { (".expect.tx", 1 + self.draw.below(300)) } else { ("", weight) };
        let arguments = [mbarrier.address, self.uniform(operand)];
        let name = format!("mbarrier.arrive{drop}{expect}{relaxed}.scope.{scope}.space.cta");
        let state = self.convergent(&name, Type::I64, &arguments);
        if counts_bytes {
            self.act(&format!("mbarrier.complete.tx.scope.{scope}.space.cta"), &arguments);
        }
        state
    }

    /// Arrives once, and makes the phase wait for so many `bytes` too.
    pub(super) fn arrive_expecting(&mut self, mbarrier: Mbarrier, bytes: usize) {
        let scope = self.scope_for(mbarrier);
        let mut operand = self.uniform(bytes);
        let mut arrival = "arrive.expect.tx";
        if self.draw.percent(30) {
            self.act(&format!("mbarrier.expect.tx.scope.{scope}.space.cta"), &[mbarrier.address, operand]);
            arrival = "arrive";
            operand = self.int(Type::I32, 1);
        }
        let name = format!("mbarrier.{arrival}.scope.{scope}.space.cta");
        self.convergent(&name, Type::I64, &[mbarrier.address, operand]);
    }

    /// Loops until `phase` is over, and acquires.
    pub(super) fn wait_for_phase(&mut self, mbarrier: Mbarrier, phase: Phase) {
        let (parity, operand) = match phase {
            Phase::State(state) if !self.target.meets(HOPPER) || self.draw.percent(30) => {
                return self.spin(&mut |smith| smith.on_mbarrier("mbarrier.test.wait", Type::I1, mbarrier, &[state]));
            }
            Phase::State(state) => ("", state),
            Phase::Number(number) => (".parity", self.uniform(number % 2)),
        };
        let mut arguments = vec![mbarrier.address, operand];
        let (verb, limit) = self.draw.pick(&[("test", ""), ("try", ""), ("try", ""), ("try", ".tl")]);
        if !limit.is_empty() {
            arguments.push(self.uniform(1000));
        }
        let scope = self.scope_for(mbarrier);
        let relaxed = if self.may_relax() { ".relaxed" } else { "" };
        let name = format!("mbarrier.{verb}.wait{parity}{limit}{relaxed}.scope.{scope}.space.cta");
        self.spin(&mut |smith| smith.convergent(&name, Type::I1, &arguments));
        if !relaxed.is_empty() {
            self.ordering_fence(Ordering::Acquire, scope);
        }
    }
}
