//! mbarriers (ISA 9.7.13.15). Their bytes are opaque, so their state is kept beside memory.

use std::fmt;

use warpsmith_launch::{Fault, FaultKind, Place, SynchroniserKind};

use super::Awaited;
use crate::cluster::MOST_BLOCKS;
use crate::device::{Spot, Verb};
use crate::order::Event;
use crate::{Access, Lanes, Mask, Operation, Operations, Scope, Semantics, Space, Stop, Unit};

const SIZE: usize = 8;
/// Of each count.
const LIMIT: i64 = (1 << 20) - 1;

/// ISA 9.4, 9.7.15.16.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MbarrierLayout {
    V0,
    /// It counts fewer arrivals, and takes the reports of copies. Nothing that reads such a report is modelled.
    V1,
}

impl MbarrierLayout {
    fn most_arrivals(self) -> i64 {
        if self == Self::V0 { LIMIT } else { (1 << 9) - 1 }
    }
}

/// What a thread does to an mbarrier, with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mbarrier {
    Init(MbarrierLayout),
    HasLayout(MbarrierLayout),
    Invalidate,
    ExpectBytes,
    CompleteBytes,
    /// The result is the state before: the phase, and above its 32 bits the count of pending arrivals. One that
    /// `expects_bytes` has those as its operand, and counts as one arrival.
    Arrive {
        drops: bool,
        expects_bytes: bool,
        may_complete: bool,
    },
    /// `cp.async.mbarrier.arrive`, which `counts` as an arrival with `.noinc`.
    AfterCopies {
        counts: bool,
    },
    /// `tcgen05.commit`
    AfterTensorCore,
    /// `tcgen05.commit` that only waits until the products have read their A from shared memory.
    AfterLeftFactors,
    /// Whether the phase of this parity is over.
    TestParity,
    /// Whether the phase of this state is over.
    TestState,
}

impl Mbarrier {
    /// The units whose work it is a `tcgen05.commit` of.
    fn committed_units(self) -> &'static [Unit] {
        match self {
            Self::AfterTensorCore => &[Unit::LeftFactor, Unit::TensorCore, Unit::TensorCopy],
            Self::AfterLeftFactors => &[Unit::LeftFactor],
            _ => &[],
        }
    }
}

/// What has been released to an mbarrier, by the scope that a test needs to acquire it.
#[derive(Clone, Copy, Debug, Default)]
struct Released {
    /// By the mbarrier's own block, or by an asynchronous operation. Any scope will do.
    near: Event,
    /// By other blocks, with the scope of the cluster.
    far: Event,
    /// By other blocks with the scope of their block, which no test acquires.
    narrow: Event,
}

/// Who changes an mbarrier, with the event that a thread comes after once it has seen the phase end.
#[derive(Clone, Copy)]
enum Source {
    Threads(Event),
    Operation(Event),
}

/// The `mbarrier.init`, which must come before each use.
#[derive(Clone, Copy, Debug)]
struct Origin {
    place: Place,
    thread: u32,
    time: Event,
    /// By rank, a bit for each warp that has been seen to come after it.
    followers: [u32; MOST_BLOCKS as usize],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MbarrierState {
    origin: Origin,
    layout: MbarrierLayout,
    phase: u32,
    expected: i64,
    pending: i64,
    bytes: i64,
    released: Released,
    /// What had been released when the last phase ended.
    completed: Released,
    /// Whether an asynchronous operation has told it of its end since the last test. That was done at once, which a GPU
    /// would not do, so the next test fails. A kernel that does not test again then shows its race.
    is_early: bool,
    pub(super) last_change: Place,
}

impl fmt::Display for MbarrierState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "whose phase {} lacks {} of {} arrivals", self.phase, self.pending, self.expected)?;
        match self.bytes {
            0 => Ok(()),
            1.. => write!(f, " and {} bytes", self.bytes),
            _ => write!(f, " and got {} bytes that were not expected", -self.bytes),
        }
    }
}

impl MbarrierState {
    /// Does `action`, which is no test. The error says what is undefined about it.
    fn change(&mut self, action: Mbarrier, operand: i64) -> Result<(), &'static str> {
        match action {
            Mbarrier::ExpectBytes => self.bytes += operand,
            Mbarrier::CompleteBytes => self.bytes -= operand,
            Mbarrier::Arrive { drops, expects_bytes, .. } => {
                let (count, bytes) = if expects_bytes { (1, operand) } else { (operand, 0) };
                self.bytes += bytes;
                self.pending -= count;
                self.expected -= if drops { count } else { 0 };
            }
            Mbarrier::AfterCopies { counts: true } | Mbarrier::AfterTensorCore | Mbarrier::AfterLeftFactors => {
                self.pending -= 1
            }
            _ => {}
        }
        if self.pending < 0 {
            return Err("more arrivals than the phase of an mbarrier expects");
        }
        if self.bytes.abs() > LIMIT {
            return Err("an mbarrier's count of bytes is out of range");
        }
        if self.pending == 0 && self.bytes == 0 {
            if matches!(action, Mbarrier::Arrive { may_complete: false, .. }) {
                return Err("an arrival that is `.noComplete` completes its phase");
            }
            self.phase = self.phase.wrapping_add(1);
            self.pending = self.expected;
            self.completed = self.released;
        }
        Ok(())
    }
}

impl Operations<'_, '_> {
    /// Does `action` for each lane of `mask`. A test that fails ends the warp's turn.
    pub fn mbarrier(
        &mut self,
        action: Mbarrier,
        access: &Access,
        mask: Mask,
        addresses: &Lanes<u64>,
        operands: &Lanes<u64>,
    ) -> Result<Lanes<u64>, Stop> {
        let mut results = Lanes::splat(0);
        let mut rest = mask;
        while let Some(lane) = self.plan.lanes(rest).next() {
            let lanes = rest & Mask::from_fn(|other| addresses[other] == addresses[lane]);
            let spot @ Spot { generic, .. } = self.find_mbarrier(access, lane, addresses[lane])?;
            if !matches!(action, Mbarrier::Init(_)) {
                self.check_initialised(access, lanes, generic)?;
                self.check_mbarrier_intact(access, lane, &spot)?;
            }
            match action {
                Mbarrier::Init(layout) => {
                    self.initialise(access, (lane, generic), layout, operands[lane] as u32)?;
                    self.claim_for_mbarrier(access, lane, &spot);
                }
                Mbarrier::HasLayout(layout) => {
                    let has_it = self.state(access, lane, generic)?.layout == layout;
                    lanes.lanes().for_each(|lane| results[lane] = has_it.into());
                }
                Mbarrier::Invalidate => {
                    self.release_from_mbarrier(access, lane, &spot);
                    let home = self.home(generic);
                    self.cluster.mbarriers.remove(&home);
                }
                Mbarrier::TestParity | Mbarrier::TestState => {
                    let over = self.test(action, access, lanes, generic, operands)?;
                    over.lanes().for_each(|lane| results[lane] = 1);
                }
                _ => {
                    let source = self.released_by(action, access, lanes);
                    for lane in self.plan.lanes(lanes) {
                        results[lane] = self.apply(action, access, (lane, generic), operands[lane] as u32, source)?;
                    }
                }
            }
            rest -= lanes;
        }
        Ok(results)
    }

    /// Tells the mbarrier at `address` that `operation` has brought so many `bytes`.
    pub fn complete_bytes(
        &mut self,
        operation: Operation,
        access: &Access,
        (lane, address): (usize, u64),
        bytes: u32,
    ) -> Result<(), Stop> {
        let spot @ Spot { generic, .. } = self.find_mbarrier(access, lane, address)?;
        self.check_initialised(access, Mask::only(lane), generic)?;
        self.check_mbarrier_intact(access, lane, &spot)?;
        self.apply(Mbarrier::CompleteBytes, access, (lane, generic), bytes, Source::Operation(operation.end)).map(drop)
    }

    /// For the mbarrier of a copy that looks for a pattern in its bytes (ISA 9.4, 9.7.10.28.1.3).
    pub fn check_takes_reports(&self, access: &Access, (lane, address): (usize, u64)) -> Result<(), Stop> {
        let Spot { generic, .. } = self.find_mbarrier(access, lane, address)?;
        if self.state(access, lane, generic)?.layout == MbarrierLayout::V0 {
            let message = "a copy reports to an mbarrier that does not have `.layout::v1`";
            return Err(self.fault(FaultKind::Undefined, Mask::only(lane), access.site, message));
        }
        Ok(())
    }

    fn find_mbarrier(&self, access: &Access, lane: usize, address: u64) -> Result<Spot, Stop> {
        let spot = self.locate(&Access { align: SIZE as u64, ..*access }, Verb::Atomic, lane, address, SIZE)?;
        if spot.space != Space::Shared {
            let message = format!("an mbarrier in {} memory", spot.space);
            return Err(self.fault(FaultKind::BadAccess, Mask::only(lane), access.site, message));
        }
        Ok(spot)
    }

    fn state(&self, access: &Access, lane: usize, generic: u64) -> Result<MbarrierState, Stop> {
        self.cluster.mbarriers.get(&self.home(generic)).copied().ok_or_else(|| {
            let message = format!("no mbarrier is initialised at {}", self.map().describe_address(lane, generic));
            self.fault(FaultKind::Undefined, Mask::only(lane), access.site, message)
        })
    }

    fn check_initialised(&mut self, access: &Access, lanes: Mask, generic: u64) -> Result<(), Stop> {
        let mut state = self.state(access, lanes.first().unwrap_or(0), generic)?;
        let Origin { place, thread, time, ref mut followers } = state.origin;
        let warps = &mut followers[self.cluster.rank as usize];
        let warp = 1u32.unbounded_shl(self.ids().warp_index());
        if *warps & warp != 0 {
            return Ok(());
        }
        let first = self.thread(0);
        if let Some(lane) = lanes.lanes().find(|&lane| !self.order.clocks.is_after(thread, time, first + lane as u32)) {
            let message = "data race between the use of an mbarrier and its `mbarrier.init`";
            return Err(Fault::new(FaultKind::Race, self.place(lane, access.site), message).with_other(place).into());
        }
        // The thread that made it says nothing of the rest of its warp.
        if lanes.lanes().any(|lane| first + lane as u32 != thread) {
            *warps |= warp;
            let home = self.home(generic);
            self.cluster.mbarriers.insert(home, state);
        }
        Ok(())
    }

    fn keep(&mut self, generic: u64, state: MbarrierState) {
        let home = self.home(generic);
        self.cluster.mbarriers.insert(home, state);
        self.memory.version += 1;
    }

    fn initialise(
        &mut self,
        access: &Access,
        (lane, generic): (usize, u64),
        layout: MbarrierLayout,
        count: u32,
    ) -> Result<(), Stop> {
        let expected = i64::from(count);
        if !(1..=layout.most_arrivals()).contains(&expected) {
            let message = format!("an mbarrier for {count} arrivals");
            return Err(self.fault(FaultKind::Undefined, Mask::only(lane), access.site, message));
        }
        let place = self.place(lane, access.site);
        let first = self.thread(0);
        let time = self.order.clocks.signal(first, Mask::only(lane), Semantics::Release, 0);
        let state = MbarrierState {
            origin: Origin { place, thread: self.thread(lane), time, followers: Default::default() },
            layout,
            phase: 0,
            expected,
            pending: expected,
            bytes: 0,
            released: Released::default(),
            completed: Released::default(),
            is_early: false,
            last_change: place,
        };
        self.keep(generic, state);
        Ok(())
    }

    fn released_by(&mut self, action: Mbarrier, access: &Access, lanes: Mask) -> Source {
        let first = self.thread(0);
        let mut event = 0;
        for lane in lanes.lanes() {
            if let Mbarrier::AfterCopies { .. } = action {
                self.complete_copies(lane);
            }
            for &unit in action.committed_units() {
                let end = self.current.groups.end(unit, first + lane as u32);
                event = self.order.clocks.join(event, end);
            }
        }
        let semantics = access.ordering.semantics;
        let kind = if semantics.releases() { SynchroniserKind::Release } else { SynchroniserKind::Relaxed };
        self.order.synchronisers.insert(access.site, kind);
        let event = self.order.clocks.signal(first, lanes, semantics, event);
        if action.committed_units().is_empty() { Source::Threads(event) } else { Source::Operation(event) }
    }

    fn apply(
        &mut self,
        action: Mbarrier,
        access: &Access,
        (lane, generic): (usize, u64),
        operand: u32,
        source: Source,
    ) -> Result<u64, Stop> {
        let mut state = self.state(access, lane, generic)?;
        let before = u64::from(state.phase) | (state.pending as u64) << 32;
        let (released, event) = match source {
            Source::Operation(event) => {
                state.is_early = true;
                (&mut state.released.near, event)
            }
            Source::Threads(event) if self.home(generic).0 == self.cluster.rank => (&mut state.released.near, event),
            Source::Threads(event) if access.ordering.scope >= Scope::Cluster => (&mut state.released.far, event),
            Source::Threads(event) => (&mut state.released.narrow, event),
        };
        *released = self.order.clocks.join(*released, event);
        let here = self.place(lane, access.site);
        if let Err(message) = state.change(action, operand.into()) {
            let fault = Fault::new(FaultKind::Undefined, here, message);
            return Err(fault.with_other(state.last_change).into());
        }
        self.keep(generic, MbarrierState { last_change: here, ..state });
        Ok(before)
    }

    /// What is out of scope orders no access of a thread. But CUTLASS and Triton name no scope where a block tells its
    /// peers that they may start copies or products on its memory, so it does order the block's later operations.
    fn acquire(&mut self, access: &Access, lanes: Mask, Released { near, far, narrow }: Released) {
        let first = self.thread(0);
        let is_wide = access.ordering.scope >= Scope::Cluster;
        let clocks = &mut self.order.clocks;
        let (acquired, missed) =
            if is_wide { (clocks.join(near, far), narrow) } else { (near, clocks.join(far, narrow)) };
        clocks.receive(first, lanes, access.ordering.semantics, acquired);
        let known = self.current.out_of_scope;
        self.current.out_of_scope = self.order.clocks.join(known, missed);
    }

    /// The `lanes` whose phase is over.
    fn test(
        &mut self,
        action: Mbarrier,
        access: &Access,
        lanes: Mask,
        generic: u64,
        operands: &Lanes<u64>,
    ) -> Result<Mask, Stop> {
        let state = self.state(access, lanes.first().unwrap_or(0), generic)?;
        let compared = if action == Mbarrier::TestParity { 1 } else { u32::MAX };
        let mut over = lanes & Mask::from_fn(|lane| (operands[lane] as u32 ^ state.phase) & compared != 0);
        let is_untouched = (state.pending, state.bytes) == (state.expected, 0);
        if state.is_early && is_untouched && !over.is_empty() {
            self.keep(generic, MbarrierState { is_early: false, ..state });
            over = Mask::NONE;
        }
        if !over.is_empty() {
            self.acquire(access, over, state.completed);
        }
        self.order.synchronisers.insert(access.site, SynchroniserKind::Acquire);
        // Which thread came first decides whether a test fails.
        self.order.order_dependent = true;
        self.note_test(over);
        if over != lanes {
            self.stall(lanes - over, access.site, Awaited::Phase(generic));
        }
        Ok(over)
    }
}
