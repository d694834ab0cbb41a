//! The asynchronous operations of sm_90 and later: bulk copies, `wgmma` and `tcgen05`.
//!
//! An operation does its work at once. But its accesses end at an event of its own, which only the right wait puts
//! before a thread. So each access that could tell when the work is really done races with it.

use std::ops::Range;

use rustc_hash::FxHashMap;
use warpsmith_launch::SynchroniserKind;

use crate::cluster::coordinates;
use crate::order::Event;
use crate::wait::Awaited;
use crate::{
    Access, AtomicCell, Group, LANES, Lanes, Mask, Operations, Rmw, Semantics, Site, Space, Stop, Tag, Unit, Warp,
};

/// In warps.
const WARPGROUP: u32 = 4;
/// A step pays for so many bytes.
const BYTES_PER_STEP: usize = 128;

/// A copy that is `.relaxed` makes a strong access of each aligned piece of so many bytes.
pub(crate) const STRONG_UNIT: usize = 16;

/// The accesses that make up a copy of `size` bytes at `address`: where each starts in memory, and its part of the bytes.
fn pieces(access: &Access, address: u64, size: usize) -> impl Iterator<Item = (u64, Range<usize>)> + use<> {
    let is_weak = access.ordering.is_weak();
    let mut start = 0;
    std::iter::from_fn(move || {
        let at = address.wrapping_add(start as u64);
        let end = if is_weak { size } else { size.min(start + STRONG_UNIT - at as usize % STRONG_UNIT) };
        (start < end).then(|| (at, std::mem::replace(&mut start, end)..end))
    })
}

/// One that has been issued.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    pub(crate) unit: Unit,
    pub(crate) end: Event,
}

/// How far a wait lets bulk copies come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completion {
    /// They have read their sources.
    Read,
    Whole,
}

/// The operations that one thread or warp has given to one unit. Each event also stands for all earlier operations.
#[derive(Debug, Default)]
struct Queue {
    /// By [`Completion`].
    issued: [Event; 2],
    /// The same, at each commit.
    committed: Vec<[Event; 2]>,
}

/// The queues of one block, by unit and by the first of their threads.
#[derive(Debug, Default)]
pub(crate) struct Groups(FxHashMap<(u8, u32), Queue>);

impl Groups {
    fn get(&self, unit: Unit, thread: u32) -> Option<&Queue> {
        self.0.get(&(unit as u8, thread))
    }

    fn entry(&mut self, unit: Unit, thread: u32) -> &mut Queue {
        self.0.entry((unit as u8, thread)).or_default()
    }

    /// The end of all that `thread` has given to `unit`.
    pub(crate) fn end(&self, unit: Unit, thread: u32) -> Event {
        self.get(unit, thread).map_or(0, |queue| queue.issued[Completion::Whole as usize])
    }
}

impl Operations<'_, '_> {
    /// An operation of `lanes` together.
    pub fn issue(&mut self, unit: Unit, lanes: Mask) -> Operation {
        let first = self.thread(0);
        let out_of_scope = self.current.out_of_scope;
        if out_of_scope != 0 {
            self.order.clocks.receive(first, lanes, Semantics::Acquire, out_of_scope);
        }
        Operation { unit, end: self.order.clocks.issue(first, lanes) }
    }

    /// The part of the `tcgen05.mma` of `lane` that reads A from shared memory. It is in its queue already.
    pub fn issue_left_factor(&mut self, lane: usize) -> Operation {
        let operation = self.issue(Unit::LeftFactor, Mask::only(lane));
        self.enqueue(lane, operation, Completion::Whole);
        operation
    }

    /// Loads for `operation`, or with none for `lane` itself. To work on bytes that race is a fault at once.
    pub fn fetch(
        &mut self,
        operation: Option<Operation>,
        access: &Access,
        (lane, address): (usize, u64),
        bytes: &mut [u8],
        tags: &mut [Tag],
    ) -> Result<(), Stop> {
        self.spend((bytes.len() / BYTES_PER_STEP) as u64);
        operation.into_iter().for_each(|operation| self.note_copy(operation, access, lane));
        for (address, within) in pieces(access, address, bytes.len()) {
            self.order.acting = operation;
            let loaded = self.read(access, lane, address, &mut bytes[within]);
            self.order.acting = None;
            if loaded?.racy.has(lane) {
                return Err(self.race(lane).id.into());
            }
        }
        self.map().tags(access, lane, address, tags);
        Ok(())
    }

    /// As [`fetch`](Self::fetch), of `size` bytes at each of these shared `addresses`. Gives them end to end, and their
    /// tags unless all are 0. The loads need not be among the [touches](crate::Machine::record_touches).
    pub fn gather(
        &mut self,
        operation: Operation,
        site: Site,
        lane: usize,
        addresses: &[u64],
        size: usize,
    ) -> Result<(Vec<u8>, Vec<Tag>), Stop> {
        let access = Access::new(Space::Shared, 1, site);
        self.order.acting = Some(operation);
        let at_once = self.gather_at_once(&access, lane, addresses, size);
        self.order.acting = None;
        if let Some(gathered) = at_once {
            self.spend((gathered.0.len() / BYTES_PER_STEP) as u64);
            return Ok(gathered);
        }
        let mut bytes = vec![0; addresses.len() * size];
        let mut tags = vec![0; bytes.len()];
        for ((&address, bytes), tags) in addresses.iter().zip(bytes.chunks_mut(size)).zip(tags.chunks_mut(size)) {
            self.fetch(Some(operation), &access, (lane, address), bytes, tags)?;
        }
        if tags.iter().all(|&tag| tag == 0) {
            tags.clear();
        }
        Ok((bytes, tags))
    }

    /// Stores for `operation`. `tags` is empty, for zeros, or as long as `bytes`.
    pub fn deliver(
        &mut self,
        operation: Operation,
        access: &Access,
        (lane, address): (usize, u64),
        bytes: &[u8],
        tags: &[Tag],
    ) -> Result<(), Stop> {
        self.spend((bytes.len() / BYTES_PER_STEP) as u64);
        self.note_copy(operation, access, lane);
        self.order.acting = Some(operation);
        let written = pieces(access, address, bytes.len()).try_for_each(|(address, within)| {
            self.write(access, lane, address, &bytes[within.clone()], tags.get(within).unwrap_or_default())
        });
        self.order.acting = None;
        written
    }

    /// Updates one element for `operation`, as an atomic of the ordering of `access`.
    pub fn reduce(
        &mut self,
        operation: Operation,
        access: &Access,
        (lane, address): (usize, u64),
        update: &mut dyn FnMut(&mut AtomicCell<'_>),
    ) -> Result<(), Stop> {
        self.order.acting = Some(operation);
        let loaded = self.atomic(access, Rmw::Reduce, Mask::only(lane), &Lanes::splat(address), &mut |_, cell| {
            update(cell);
            true
        });
        self.order.acting = None;
        if loaded?.racy.has(lane) { Err(self.race(lane).id.into()) } else { Ok(()) }
    }

    /// `clusterlaunchcontrol.try_cancel` takes the cluster that would start next. The response has the three coordinates
    /// of that cluster's first block and a 1, or else zeros.
    pub fn cancel_cluster(&mut self, site: Site) -> Result<[u32; 4], Stop> {
        if self.options.blocks.is_some() {
            return Err(Stop::not_modelled("the other blocks", site));
        }
        self.order.order_dependent = true;
        let Some(cluster) = self.unstarted.next() else { return Ok([0; 4]) };
        let grid = self.launch.grid;
        let [x, y, z] = coordinates(self.clusters.block(grid, cluster, 0), grid);
        Ok([x, y, z, 1])
    }

    /// Adds `operation` to the queue of `lane`, for the waits that go so far. That of a warp is its lane 0's.
    pub fn enqueue(&mut self, lane: usize, operation: Operation, completion: Completion) {
        let thread = self.thread(lane);
        let mut issued = self.current.groups.entry(operation.unit, thread).issued;
        // A store to tensor memory follows the loads before it, so the wait for it is one for them.
        let loads =
            if operation.unit == Unit::TensorStore { self.current.groups.end(Unit::TensorLoad, thread) } else { 0 };
        let whole = self.order.clocks.join(loads, operation.end);
        for end in &mut issued[completion as usize..] {
            *end = self.order.clocks.join(*end, whole);
        }
        self.current.groups.entry(operation.unit, thread).issued = issued;
    }

    fn commit_queue(&mut self, unit: Unit, thread: u32) {
        let queue = self.current.groups.entry(unit, thread);
        queue.committed.push(queue.issued);
        self.note_shadow(size_of::<[Event; 2]>());
    }

    /// `cp.async.bulk.commit_group`. The empty groups before a thread's first copy need not be counted.
    pub fn commit_bulk(&mut self, mask: Mask) {
        for lane in mask.lanes() {
            let thread = self.thread(lane);
            if self.current.groups.get(Unit::Copier, thread).is_some() {
                self.commit_queue(Unit::Copier, thread);
            }
        }
    }

    /// Waits for all but the `kept` groups of bulk copies that each lane committed last.
    pub fn wait_for_bulk(&mut self, mask: Mask, kept: usize, completion: Completion, site: Site) {
        for lane in mask.lanes() {
            let queue = self.current.groups.get(Unit::Copier, self.thread(lane));
            let group = queue.and_then(|queue| queue.committed.iter().nth_back(kept));
            self.pass(Mask::only(lane), group.map_or(0, |ends| ends[completion as usize]), site);
        }
    }

    /// `wgmma.commit_group`, once for the warp.
    pub fn commit_products(&mut self) {
        let thread = self.thread(0);
        self.commit_queue(Unit::Warpgroup, thread);
        self.memory.version += 1;
    }

    /// `wgmma.wait_group`. A group is the whole warpgroup's (ISA 9.7.15.7.2), so the other warps must have committed it
    /// too. On `false` the lanes are kept, and come back at the same position.
    pub fn wait_for_products(&mut self, warp: &mut Warp, group: Group, kept: usize, site: Site) -> bool {
        let committed = |thread| self.current.groups.get(Unit::Warpgroup, thread).map_or(&[][..], |it| &it.committed);
        let Some(last) = committed(self.thread(0)).len().checked_sub(kept.saturating_add(1)) else { return true };
        let first = self.thread(0) - self.first_thread % (WARPGROUP * LANES as u32);
        let end_of = |index: u32| Some(committed(first + index * LANES as u32).get(last)?[Completion::Whole as usize]);
        let Some(ends) = (0..WARPGROUP).map(end_of).collect::<Option<Vec<Event>>>() else {
            self.stall(group.mask, site, Awaited::Warpgroup);
            warp.defer(group);
            return false;
        };
        let end = ends.into_iter().fold(0, |all, end| self.order.clocks.join(all, end));
        self.pass(group.mask, end, site);
        true
    }

    /// `tcgen05.wait::ld`
    pub fn wait_for_tensor_loads(&mut self, mask: Mask, site: Site) {
        let end = self.current.groups.end(Unit::TensorLoad, self.thread(0));
        self.pass(mask, end, site);
    }

    /// `tcgen05.wait::st`
    pub fn wait_for_tensor_stores(&mut self, mask: Mask, site: Site) {
        let end = self.current.groups.end(Unit::TensorStore, self.thread(0));
        self.pass(mask, end, site);
    }

    fn pass(&mut self, mask: Mask, end: Event, site: Site) {
        self.order.synchronisers.insert(site, SynchroniserKind::Wait);
        if end != 0 {
            let first = self.thread(0);
            self.order.clocks.receive(first, mask, Semantics::Acquire, end);
        }
    }
}
