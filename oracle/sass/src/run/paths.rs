//! Where the lanes of one warp stand, and what each is waiting for.
//!
//! Lanes that part stay apart until an instruction brings them together. Those that fall through a branch run first, and
//! a path runs until it waits or exits. That order gave every result that has been recorded on a card.

use warpsmith_machine::{Barrier, Lanes, Mask};

use crate::code::{Meeting, Pc};

pub(crate) const CONVERGENCE_BARRIERS: usize = 16;

/// Lanes that run together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Path {
    pub(super) pc: Pc,
    pub(super) mask: Mask,
}

impl Path {
    /// These of its lanes, at the next instruction.
    pub(super) fn next(self, mask: Mask) -> Self {
        Self { pc: self.pc + 1, mask }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    /// At a `BSYNC`.
    Join { barrier: usize, may_be_left: bool },
    /// At a `WARPSYNC`.
    Meet(Meeting),
    /// At a `BAR`.
    Block(Barrier),
}

pub(super) struct Paths {
    /// The last runs first.
    ready: Vec<Path>,
    /// Each stands at the instruction that made it wait.
    pub(super) waiting: Vec<(Path, Wait)>,
    /// The lanes that each convergence barrier waits for.
    pub(super) expected: [Mask; CONVERGENCE_BARRIERS],
    /// For each lane at a `WARPSYNC`, its mask.
    pub(super) members: Lanes<u32>,
    pub(super) has_left_barrier: bool,
}

impl Paths {
    pub(super) fn new(live: Mask) -> Self {
        Self {
            ready: vec![Path { pc: 0, mask: live }],
            waiting: Vec::new(),
            expected: [Mask::NONE; CONVERGENCE_BARRIERS],
            members: Lanes::splat(0),
            has_left_barrier: false,
        }
    }

    /// Makes `path` the next to run, unless it has no lanes.
    #[inline]
    pub(super) fn push(&mut self, path: Path) {
        if !path.mask.is_empty() {
            self.ready.push(path);
        }
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<Path> {
        self.ready.pop()
    }

    /// Lanes that wait for the same thing at the same instruction become one path.
    pub(super) fn wait(&mut self, path: Path, wait: Wait) {
        match self.waiting.iter_mut().find(|(other, its)| other.pc == path.pc && *its == wait) {
            Some((other, _)) => other.mask |= path.mask,
            None if path.mask.is_empty() => {}
            None => self.waiting.push((path, wait)),
        }
    }

    /// The lanes whose wait is one of these.
    pub(super) fn lanes_at(&self, is_wanted: impl Fn(Wait) -> bool) -> Mask {
        self.waiting.iter().filter(|(_, wait)| is_wanted(*wait)).fold(Mask::NONE, |all, (path, _)| all | path.mask)
    }

    /// Lets those of `lanes` that wait go on, as one path from each instruction.
    pub(super) fn release(&mut self, lanes: Mask) {
        let first = self.ready.len();
        for (path, _) in self.waiting.iter_mut().filter(|(path, _)| !(path.mask & lanes).is_empty()) {
            let released = path.next(path.mask & lanes);
            path.mask -= lanes;
            match self.ready[first..].iter_mut().find(|other| other.pc == released.pc) {
                Some(other) => other.mask |= released.mask,
                None => self.ready.push(released),
            }
        }
        self.waiting.retain(|(path, _)| !path.mask.is_empty());
    }

    /// The lanes of a convergence barrier to which all have come. A later `BSSY` may have taken the barrier over, and
    /// then the lanes of the earlier one wait on.
    pub(super) fn joined(&self, live: Mask) -> Option<Mask> {
        self.waiting.iter().find_map(|&(_, wait)| {
            let Wait::Join { barrier, .. } = wait else { return None };
            let expected = self.expected[barrier] & live;
            let present = self.lanes_at(|wait| matches!(wait, Wait::Join { barrier: other, .. } if other == barrier));
            (!expected.is_empty() && present.covers(expected)).then_some(expected)
        })
    }

    /// Lanes at a `WARPSYNC` whose members have all come, with the kind of their meeting. A member that waits with
    /// another mask is at another meeting, and has not come.
    pub(super) fn met(&self, live: Mask) -> Option<(Mask, Meeting)> {
        let present = self.lanes_at(|wait| matches!(wait, Wait::Meet(_)));
        let members = |lane: usize| Mask(self.members[lane]) & live;
        let company = |lane: usize| present & Mask::from_fn(|other| members(other) == members(lane));
        let is_complete = |lane: usize| present.covers(members(lane)) && company(lane).covers(members(lane));
        self.waiting.iter().find_map(|&(path, wait)| {
            let Wait::Meet(meeting) = wait else { return None };
            let first = path.mask.lanes().find(|&lane| is_complete(lane))?;
            let lanes = match meeting {
                Meeting::Plain => present & Mask::from_fn(is_complete),
                _ => company(first),
            };
            Some((lanes, meeting))
        })
    }

    /// Lets the lanes that came last to a convergence barrier go on without the others. A card does so to keep a warp
    /// going. Gives whether there were any, where `is_wanted` is asked if the code allows for it.
    pub(super) fn leave_barrier(&mut self, is_wanted: impl Fn(bool) -> bool) -> bool {
        let found = self.waiting.iter().rev().find_map(|&(path, wait)| match wait {
            Wait::Join { barrier, may_be_left } if is_wanted(may_be_left) => Some((path.mask, barrier)),
            _ => None,
        });
        let Some((lanes, barrier)) = found else { return false };
        self.expected[barrier] -= lanes;
        self.release(lanes);
        self.has_left_barrier = true;
        true
    }

    /// Makes the next path the last, so that any lanes which it is spinning for can run.
    pub(super) fn rotate(&mut self) {
        if self.ready.len() > 1 {
            self.ready.rotate_right(1);
        } else {
            self.leave_barrier(|may_be_left| may_be_left);
        }
    }
}
