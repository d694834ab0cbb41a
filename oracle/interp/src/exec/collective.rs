//! Thread numbers, barriers, and exchanges between the lanes of a warp.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Barrier, LANES, Lanes, Mask, Stop};

use super::turn::Turn;
use crate::code::{BlockBarrier, Collective, Exchange, Reg, Special};
use crate::shadow;
use crate::taint::{self, Cause, Taint, Unknown, Val};

/// What a lane brings to a meeting is its 32 bits, and above them the tag of their taint.
const TAG_SHIFT: u32 = 32;
/// How many barriers a block has.
const BARRIERS: u32 = 16;
/// The bits of a lane's number. [`source_lane`] gives one more.
const LANE_BITS: u32 = LANES.ilog2();

impl Turn<'_, '_, '_> {
    pub(super) fn special(&mut self, dst: Reg, which: Special) {
        let values = match which {
            Special::Thread(axis) => Lanes(self.machine.ids().thread_index(axis).map(u64::from)),
            Special::Block(axis) => Lanes::splat(self.machine.ids().block_index()[axis].into()),
            Special::ClusterRank => Lanes::splat(self.machine.ids().cluster_rank().into()),
            Special::Lane => Lanes::from_fn(|lane| lane as u64),
            Special::Warp => Lanes::splat(self.machine.ids().warp_index().into()),
            Special::ActiveMask => Lanes::splat(self.mask.0.into()),
            Special::Clock => return self.read_clock(dst),
        };
        self.write(dst, &values);
        let threads = self.machine.launch().threads_per_block() as usize;
        let present = Mask::below(threads - LANES * self.machine.ids().warp_index() as usize);
        // Nothing promises that lanes which could run together do, or where a warp is put.
        for lane in self.mask.lanes().filter(|_| matches!(which, Special::ActiveMask | Special::Warp)) {
            let open = if which == Special::Warp { Mask::ALL } else { present - Mask::only(lane) };
            self.set(
                dst,
                lane,
                Val { bits: values[lane], taint: Unknown::open(open.0.into(), Cause::Unspecified).into() },
            );
        }
    }

    /// A clock may show anything. This one moves on, so that a loop which watches it comes to its time limit.
    fn read_clock(&mut self, dst: Reg) {
        *self.clock = self.clock.wrapping_add(self.machine.ticks());
        let time = Val { bits: *self.clock, taint: Unknown::open(u64::MAX, Cause::Unspecified).into() };
        self.mask.lanes().for_each(|lane| self.set(dst, lane, time.clone()));
    }

    pub(super) fn permute(&mut self, dst: Reg, src: Reg, from: Reg) {
        for lane in self.mask.lanes() {
            self.set(dst, lane, self.get(src, self.row(from)[lane] as usize % LANES));
        }
    }

    /// Whether the lanes go on.
    pub(super) fn barrier(&mut self, barrier: &BlockBarrier) -> Result<bool, Stop> {
        let BlockBarrier { id, threads, waits, aligned, vote } = *barrier;
        // Before sm_70, every barrier is aligned (PTX ISA 9.7.13.1).
        let aligned = aligned || self.run.scope.options.sm < 70;
        for (reg, width) in [(id, 32), (threads.unwrap_or(id), 32), (vote.map_or(Reg::ZERO, |vote| vote[0]), 1)] {
            self.rely_on(reg, width, "a barrier with an operand that is")?;
        }
        let lane = self.mask.first().unwrap_or(0);
        let group = self.group();
        let site = self.site();
        let id = self.row(id)[lane] as u32;
        let threads = threads.map(|threads| self.row(threads)[lane] as u32);
        if id >= BARRIERS || threads.is_some_and(|threads| threads == 0 || !threads.is_multiple_of(LANES as u32)) {
            return Err(self.fault(FaultKind::Undefined, self.mask, "a barrier above 15, or for part of a warp"));
        }
        let votes = vote.map_or(Mask::NONE, |vote| self.truth(vote[0]));
        let Some(tally) = self.warp.barrier(group, Barrier { id, threads, waits, aligned, votes, site }) else {
            return Ok(false);
        };
        if let Some([_, votes, threads]) = vote {
            self.write(votes, &Lanes::splat(tally.votes.into()));
            self.write(threads, &Lanes::splat(tally.threads.into()));
        }
        if self.run.state.tainted_blocks.contains(&self.machine.ids().block_index()) {
            self.taint_control(self.mask);
        }
        Ok(true)
    }

    /// Whether the lanes go on.
    pub(super) fn collective(&mut self, collective: &Collective) -> Result<bool, Stop> {
        let Collective { exchange, value, dst, .. } = *collective;
        let members = self.members(collective.members)?;
        let mut brought = *self.row(value.reg);
        if matches!(exchange, Exchange::Match) {
            self.rely_on(value.reg, value.width, "`match` of")?;
        } else {
            for lane in self.tainted(value.reg).lanes() {
                let val = self.get(value.reg, lane);
                brought[lane] |= u64::from(self.run.state.shadow.tags(&val, value.width)[0]) << TAG_SHIFT;
            }
        }
        let kind = kind_of(exchange);
        let group = self.group();
        // Before sm_70, lanes meet only at one instruction (PTX ISA 9.7.9.6).
        if matches!(exchange, Exchange::Converge) || self.run.scope.options.sm < 70 {
            let site = self.site();
            self.machine.check_aligned(self.warp, group, &members, site)?;
        }
        let Some(met) = self.warp.meet(group, kind, &members, &mut brought) else { return Ok(false) };
        if !self.control.tainted.is_empty() {
            self.taint_control(self.mask);
        }
        match exchange {
            Exchange::Sync => self.machine.order_lanes(met, self.site()),
            Exchange::Converge if !self.mask.is_full() => {
                return Err(self.fault(
                    FaultKind::Undefined,
                    self.mask,
                    "a matrix instruction that not all of the warp runs",
                ));
            }
            _ => {}
        }
        for lane in self.mask.lanes() {
            let present = Mask(members[lane]) & met;
            let val = self.exchange(exchange, lane, present, &brought, value.width);
            self.set(dst, lane, val);
            self.set(collective.present, lane, Val::exact(present.0.into()));
        }
        Ok(true)
    }

    fn members(&mut self, members: Option<Reg>) -> Result<Lanes<u32>, Stop> {
        let Some(members) = members else {
            // Which lanes come to an old form together is only sure where all do.
            self.taint_control(if self.mask == self.warp.live() { Mask::NONE } else { self.mask });
            return Ok(Lanes::splat(self.mask.0));
        };
        self.rely_on(members, 32, "a mask of members that is")?;
        let members = Lanes(self.row(members).map(|word| word as u32));
        match self.mask.lanes().find(|&lane| !Mask(members[lane]).has(lane)) {
            Some(lane) => {
                Err(self.fault(FaultKind::Undefined, Mask::only(lane), "a lane is not in its own mask of members"))
            }
            None => Ok(members),
        }
    }

    fn brought(&self, word: u64, width: u32) -> Val {
        let bits = word & u64::from(u32::MAX);
        let first = (word >> TAG_SHIFT) as u32;
        let size = width.div_ceil(8);
        if first == 0 {
            return Val::exact(bits);
        }
        self.run.state.shadow.value(bits, &shadow::run_from(first)[..size as usize]).slice(8 * size, 0, width)
    }

    fn exchange(&mut self, exchange: Exchange, lane: usize, present: Mask, brought: &Lanes<u64>, width: u32) -> Val {
        let values = || present.lanes().map(|other| self.brought(brought[other], width));
        let reduce = |combine: &dyn Fn(&[Val; 3]) -> Val| {
            values().reduce(|a, b| combine(&[a, b, Val::default()])).unwrap_or_default()
        };
        match exchange {
            Exchange::Sync | Exchange::Converge => Val::default(),
            Exchange::Shuffle { mode, lane: offset, limits, in_range } => {
                let operands = [mode, offset, limits].map(|reg| self.get(reg, lane));
                let source = taint::int::opaque(|operands| source_lane(lane, operands), &operands, 32, LANE_BITS + 1);
                self.set(in_range, lane, source.slice(LANE_BITS + 1, LANE_BITS, 1));
                let mut val = self.brought(brought[source.bits as usize % LANES], width);
                if !present.has(source.bits as usize % LANES) {
                    val = Val { bits: 0, taint: Taint::open(width, Cause::Unspecified) };
                } else if !source.is_certain() {
                    val.taint = if source.taint.is_poison() {
                        Taint::Poison
                    } else {
                        source.unknown(LANE_BITS + 1).spread(width).into()
                    };
                }
                val
            }
            Exchange::Ballot => {
                let mut bits = 0;
                let mut unknown = Unknown::default();
                for (other, val) in present.lanes().zip(values()) {
                    bits |= val.bits << other;
                    unknown = unknown.merge(val.unknown(1).map(|bit| (bit & 1) << other));
                }
                Val { bits, taint: unknown.into() }
            }
            Exchange::Match => Val::exact((Mask::from_fn(|other| brought[other] == brought[lane]) & present).0.into()),
            Exchange::Reduce(function) => reduce(&|operands| taint::int::apply(function, operands)),
            Exchange::ReduceFloat(function) => {
                let total = reduce(&|operands| taint::float::apply(function, operands, true));
                // So that a lone NaN does not keep its bits either.
                taint::float::apply(function, &[total.clone(), total, Val::default()], true)
            }
        }
    }
}

/// Lanes meet only at operations of the same kind.
fn kind_of(exchange: Exchange) -> u32 {
    match exchange {
        Exchange::Sync => 0,
        Exchange::Converge => 1,
        Exchange::Shuffle { .. } => 2,
        Exchange::Ballot => 3,
        Exchange::Match => 4,
        Exchange::Reduce(_) | Exchange::ReduceFloat(_) => 5,
    }
}

/// The lane that `lane` reads in a shuffle, plus 32 if that is the one that it asked for.
fn source_lane(lane: usize, [mode, offset, limits]: [u64; 3]) -> u64 {
    let lane = lane as i64;
    let offset = (offset & 31).cast_signed();
    let clamp = (limits & 31).cast_signed();
    let segment = (limits >> 8 & 31).cast_signed();
    let first = lane & segment;
    let limit = lane & segment | clamp & !segment;
    let wanted = [first | offset & !segment, lane - offset, lane + offset, lane ^ offset][mode as usize % 4];
    let in_range = if mode == 1 { wanted >= limit } else { wanted <= limit };
    if in_range { wanted + 32 } else { lane }.cast_unsigned()
}
