//! Asynchronous operations, from their issue to the wait for them: `cp.async` (ISA 9.7.9.25.3).
//!
//! A copy moves its bytes at once. But until its thread has waited for it, it is an agent of its own in the memory
//! model, after which nothing is ordered. So each access that could tell when it really lands races with it.

mod ends;
mod operations;

use std::collections::VecDeque;

use warpsmith_launch::{FaultKind, SynchroniserKind};

pub(crate) use self::ends::CopyEnds;
pub use self::operations::{Completion, Operation};
pub(crate) use self::operations::{Groups, STRONG_UNIT};
use crate::device::Verb;
use crate::order::{Store, Ticket};
use crate::{Access, Copies, Lanes, Machine, Mask, Site, Space, Stop};

/// A `cp.async` by the lanes of a warp.
#[derive(Clone, Copy, Debug)]
pub struct AsyncCopy<'a> {
    /// Of shared memory, with the size of the copy.
    pub to: Access,
    pub targets: &'a Lanes<u64>,
    pub from: Access,
    pub sources: &'a Lanes<u64>,
    /// How many bytes each lane reads. The rest of its target becomes zeros.
    pub lengths: &'a Lanes<u32>,
}

impl AsyncCopy<'_> {
    /// In bytes.
    pub(crate) const WIDEST: usize = 16;
}

/// The copy of one thread. Its addresses are generic.
#[derive(Clone, Copy, Debug)]
struct LaneCopy {
    site: Site,
    ticket: Ticket,
    /// How many groups the thread had committed before it.
    group: u64,
    target: u64,
    source: u64,
    size: u8,
    /// Of what a store to the source can spoil.
    length: u8,
}

#[derive(Debug, Default)]
struct Queue {
    operations: VecDeque<LaneCopy>,
    committed: u64,
}

/// The operations of one block, by thread.
#[derive(Debug, Default)]
pub(crate) struct Pending {
    queues: Vec<Queue>,
}

impl Pending {
    /// The bytes that are reserved for it.
    pub(crate) fn reserved(&self) -> u64 {
        self.queues.iter().map(|queue| (queue.operations.len() * size_of::<LaneCopy>()) as u64).sum()
    }
}

impl Machine<'_> {
    fn queue(&mut self, lane: usize) -> &mut Queue {
        let queues = &mut self.current.pending.queues;
        if queues.is_empty() {
            queues.resize_with(self.block_threads as usize, Queue::default);
        }
        &mut queues[self.first_thread as usize + lane]
    }

    fn issue_lane(&mut self, lane: usize, copy: &AsyncCopy<'_>) -> Result<(), Stop> {
        let AsyncCopy { to, from, .. } = copy;
        let size = (to.size as usize).min(AsyncCopy::WIDEST);
        let length = copy.lengths[lane] as usize;
        let target = self.locate(to, Verb::Store, lane, copy.targets[lane], size)?;
        if length > size || target.space != Space::Shared {
            let message = format!("cp.async of {size} bytes to {} memory with a source of {length}", target.space);
            return Err(self.fault(FaultKind::Undefined, Mask::only(lane), to.site, message));
        }
        self.reserve(size_of::<LaneCopy>() as u64, Mask::only(lane), to.site)?;
        let mut bytes = [0; AsyncCopy::WIDEST];
        let mut tags = [0; AsyncCopy::WIDEST];
        let loaded = self.read(from, lane, copy.sources[lane], &mut bytes[..length])?;
        if loaded.tagged.has(lane) {
            self.map().tags(from, lane, copy.sources[lane], &mut tags[..length]);
        }
        self.commit(to, lane, &target, &bytes[..size], &tags[..size], Store::Pending)?;
        if loaded.racy.has(lane) {
            self.spoil_copy(lane, &target);
        }
        let source = self.memory.resolve(from.space, copy.sources[lane].wrapping_add_signed(from.offset));
        self.enqueue_copy(lane, to, target.generic, (source.map_or(0, |(_, generic)| generic), length));
        Ok(())
    }

    fn enqueue_copy(&mut self, lane: usize, to: &Access, target: u64, (source, length): (u64, usize)) {
        let ticket = self.ticket();
        let size = to.size.min(AsyncCopy::WIDEST as u32) as u8;
        let Queue { operations, committed } = self.queue(lane);
        let group = *committed;
        operations.push_back(LaneCopy { site: to.site, ticket, group, target, source, size, length: length as u8 });
    }

    /// Completes each copy of `lane`, in a group or not.
    pub(crate) fn complete_copies(&mut self, lane: usize) {
        while let Some(operation) = self.queue(lane).operations.pop_front() {
            self.unreserve(size_of::<LaneCopy>() as u64);
            self.complete(lane, &operation);
        }
    }

    fn complete(&mut self, lane: usize, operation: &LaneCopy) {
        let access = Access::new(Space::Generic, operation.size.into(), operation.site);
        let find = |address, size: u8| Some(self.spot(Space::Generic, lane, address)?.at_most(size.into()));
        let Some(target) = find(operation.target, operation.size) else { return };
        let source = if operation.length == 0 { None } else { find(operation.source, operation.length) };
        self.finish_copy_target(&access, lane, operation.ticket, &target);
        if let Some(source) = source.filter(|spot| spot.space == Space::Global) {
            self.finish_copy_source(&access, lane, operation.ticket, [&source, &target]);
        }
    }
}

impl Copies<'_, '_> {
    /// Issues a copy for each lane of `mask`. Tags go with the bytes.
    pub fn issue(&mut self, mask: Mask, copy: &AsyncCopy<'_>) -> Result<(), Stop> {
        self.order.count_store();
        let at_once = (copy.to.size as usize <= AsyncCopy::WIDEST).then(|| self.copy_at_once(mask, copy)).flatten();
        let Some(targets) = at_once else {
            return self.plan.lanes(mask).try_for_each(|lane| self.issue_lane(lane, copy));
        };
        self.reserve(u64::from(mask.count()) * size_of::<LaneCopy>() as u64, mask, copy.to.site)?;
        mask.lanes().for_each(|lane| self.enqueue_copy(lane, &copy.to, targets[lane], (0, 0)));
        self.check_skipped_barrier(mask, copy.to.site)
    }

    /// Closes a group of the copies that each lane has issued since the last.
    pub fn commit(&mut self, mask: Mask) {
        mask.lanes().for_each(|lane| self.queue(lane).committed += 1);
    }

    /// Completes all but the `kept` groups that each lane committed last. A copy that is in no group stays pending.
    pub fn wait(&mut self, mask: Mask, kept: u64, site: Site) {
        self.order.synchronisers.insert(site, SynchroniserKind::Wait);
        for lane in mask.lanes() {
            let committed = self.queue(lane).committed;
            while let Some(operation) = self.queue(lane).operations.pop_front_if(|it| committed - it.group > kept) {
                self.unreserve(size_of::<LaneCopy>() as u64);
                self.complete(lane, &operation);
            }
        }
    }
}
