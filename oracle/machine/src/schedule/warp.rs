//! Where the lanes of one warp stand. There is no reconvergence stack: lanes at the same position form a group, and the
//! group that is furthest behind runs, so that it catches up with the others and merges with them.

use smallvec::SmallVec;

use super::plan::LaneOrder;
use crate::wait::{Meetings, Release};
use crate::{Barrier, Mask};

/// A place in the program. Lanes in a higher frame run first, and within a frame those at a lower `pc`. So number
/// frames by call depth, and lay blocks out with each loop's body before its exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub frame: u32,
    pub pc: u32,
}

impl Position {
    /// The lowest runs first.
    #[inline(always)]
    fn rank(self) -> u64 {
        u64::from(!self.frame) << 32 | u64::from(self.pc)
    }
}

/// Lanes that run together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    pub at: Position,
    pub mask: Mask,
}

/// Takes back the lanes that an executor has run. Before [`InstructionSet::run`](crate::InstructionSet::run) returns, each lane of
/// its group must have gone to exactly one of [`resume`](Self::resume), [`exit`](Self::exit), or a call of
/// [`barrier`](Self::barrier), [`meet`](Self::meet) or [`Machine::enter`](crate::Machine::enter) that kept it.
#[derive(Debug)]
pub struct Warp {
    live: Mask,
    /// Set if each lane runs alone.
    solo: Option<LaneOrder>,
    /// The rank of the first group in `ready` or `released`.
    horizon: u64,
    /// Sorted; the last runs first.
    ready: SmallVec<[Group; 4]>,
    /// Groups that used up a turn by polling. They run when no other can.
    deferred: Vec<Group>,
    released: Vec<(Group, Release)>,
    /// For the group that is running.
    release: Option<Release>,
    pub(crate) at_barrier: SmallVec<[(Group, Barrier); 1]>,
    pub(crate) meetings: Option<Box<Meetings>>,
}

impl Warp {
    pub(super) fn new(live: Mask, solo: Option<LaneOrder>) -> Self {
        Self {
            live,
            solo,
            horizon: u64::MAX,
            ready: SmallVec::new(),
            deferred: Vec::new(),
            released: Vec::new(),
            release: None,
            at_barrier: SmallVec::new(),
            meetings: None,
        }
    }

    /// The lanes that exist and have not exited.
    #[inline(always)]
    pub fn live(&self) -> Mask {
        self.live
    }

    /// Lets the lanes of `mask`, if any, go on from `at` later. After a branch, hand one side over with this, and go on
    /// with the other.
    #[inline]
    pub fn resume(&mut self, at: Position, mask: Mask) {
        if mask.is_empty() {
            return;
        }
        let index = self.ready.iter().rposition(|group| group.at.rank() >= at.rank());
        match index {
            Some(index) if self.ready[index].at == at => self.ready[index].mask |= mask,
            _ => self.ready.insert(index.map_or(0, |index| index + 1), Group { at, mask }),
        }
        self.horizon = self.horizon.min(at.rank());
    }

    /// Ends these threads.
    pub fn exit(&mut self, mask: Mask) {
        self.live -= mask;
        self.conclude_meetings();
    }

    /// Lets lanes that waited run their instruction again.
    pub(crate) fn wake(&mut self, group: Group, release: Release) {
        self.released.push((group, release));
        self.horizon = self.horizon.min(group.at.rank());
    }

    /// Whether the running lanes have come back to an instruction at which they waited.
    pub(crate) fn is_woken(&self) -> bool {
        self.release.is_some()
    }

    #[inline]
    pub(crate) fn take_release(&mut self) -> Option<Release> {
        let release = self.release.take()?;
        self.reset_horizon();
        if self.solo.is_some() {
            // Lanes that have met part again at the next basic block.
            self.horizon = 0;
        }
        Some(release)
    }

    fn reset_horizon(&mut self) {
        let waiting = self.released.iter().map(|(group, _)| group).chain(self.ready.last());
        self.horizon = waiting.map(|group| group.at.rank()).min().unwrap_or(u64::MAX);
    }

    /// Whether lanes at `at` are behind all others that could run.
    #[inline(always)]
    pub(crate) fn leads(&self, at: Position) -> bool {
        at.rank() < self.horizon
    }

    pub(crate) fn defer(&mut self, group: Group) {
        merge(&mut self.deferred, group);
    }

    /// Makes these lanes wait for the others, wherever they stand. Lanes that poll and then call or return are handed
    /// back by [`resume`](Self::resume), and would else stay ahead of the lane that they wait for.
    pub(super) fn defer_lanes(&mut self, lanes: Mask) {
        for group in std::mem::take(&mut self.ready) {
            if (group.mask & lanes).is_empty() { self.ready.push(group) } else { self.defer(group) }
        }
    }

    pub(super) fn next_group(&mut self) -> Option<Group> {
        if let Some((mut group, release)) = self.released.pop() {
            if let (Some(order), Release::Barrier(_)) = (self.solo, &release) {
                let alone = Mask::only(order.of(group.mask).next()?);
                let rest = Group { mask: group.mask - alone, ..group };
                self.released.extend((!rest.mask.is_empty()).then(|| (rest, release.clone())));
                group.mask = alone;
            }
            // It must not merge with lanes that have yet to wait at the same instruction.
            self.release = Some(release);
            self.horizon = u64::MAX;
            return Some(group);
        }
        if self.ready.is_empty() {
            while let Some(group) = self.deferred.pop() {
                self.resume(group.at, group.mask);
            }
        }
        self.release = None;
        if let Some(order) = self.solo {
            return self.next_lane(order);
        }
        let group = self.ready.pop()?;
        self.reset_horizon();
        Some(group)
    }

    /// The first lane that is ready, however far ahead it is.
    fn next_lane(&mut self, order: LaneOrder) -> Option<Group> {
        let lane = order.of(self.ready.iter().fold(Mask::NONE, |all, group| all | group.mask)).next()?;
        let group = self.ready.iter_mut().find(|group| group.mask.has(lane))?;
        group.mask.set(lane, false);
        let at = group.at;
        self.ready.retain(|group| !group.mask.is_empty());
        self.horizon = u64::MAX;
        Some(Group { at, mask: Mask::only(lane) })
    }

    pub(super) fn can_run(&self) -> bool {
        !(self.ready.is_empty() && self.released.is_empty() && self.deferred.is_empty())
    }

    /// The groups that wait for other threads.
    pub(super) fn waiting(&self) -> impl Iterator<Item = Group> {
        let meeting = self.meetings.iter().flat_map(|meetings| meetings.groups.iter().copied());
        self.at_barrier.iter().map(|&(group, _)| group).chain(meeting)
    }
}

pub(crate) fn merge(groups: &mut Vec<Group>, new: Group) {
    match groups.iter_mut().find(|group| group.at == new.at) {
        Some(group) => group.mask |= new.mask,
        None => groups.push(new),
    }
}
