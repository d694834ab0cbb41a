//! Fences between the generic and the async proxy (ISA 9.7.9.25.2 and 9.7.13.4).
//!
//! An asynchronous operation sees a thread's store only if such a fence for the store's space has come after it. The fence
//! may stand on either side of whatever synchronises that thread with the one that issues the operation.

use super::Clocks;
use crate::order::graph::{Event, Graph};
use crate::order::record::Record;
use crate::{LANES, Mask, Semantics, Space};

/// The latest fence of some lanes of a warp.
#[derive(Clone, Copy, Debug)]
struct ProxyFence {
    first_thread: u32,
    lanes: Mask,
    event: Event,
}

impl ProxyFence {
    fn is_by(self, thread: u32) -> bool {
        let lane = thread.wrapping_sub(self.first_thread) as usize;
        lane < LANES && self.lanes.has(lane)
    }
}

/// Those of one block, for one space.
#[derive(Debug, Default)]
pub(super) struct ProxyFences(Vec<ProxyFence>);

impl ProxyFences {
    /// The bytes of the host's memory that they take, where the lanes of a warp fence together.
    pub(super) fn footprint(block_threads: u32) -> usize {
        size_of::<Self>() + (block_threads as usize).div_ceil(LANES) * size_of::<ProxyFence>()
    }

    fn add(&mut self, fence: ProxyFence) {
        self.0.retain_mut(|older| {
            if older.first_thread == fence.first_thread {
                older.lanes -= fence.lanes;
            }
            !older.lanes.is_empty()
        });
        self.0.push(fence);
    }

    /// Whether one is after `store` by program order, or by a `barrier` of the block that both are of.
    fn plainly_follow(&self, store: &Record, barrier: Option<Event>) -> bool {
        self.0.iter().any(|fence| {
            fence.is_by(store.thread()) && store.time <= fence.event
                || barrier.is_some_and(|barrier| (store.time..fence.event).contains(&barrier))
        })
    }

    fn follow(&self, store: &Record, graph: &mut Graph) -> bool {
        self.0.iter().rev().any(|fence| graph.precedes(store.thread(), store.time, fence.event))
    }
}

impl Clocks {
    /// By these `lanes` of the warp at `first_thread`, for `space` or for all.
    pub(in crate::order) fn fence_async_proxy(&mut self, first_thread: u32, lanes: Mask, space: Option<Space>) {
        let fence = ProxyFence { first_thread, lanes, event: self.signal(first_thread, lanes, Semantics::Release, 0) };
        if space != Some(Space::Global) {
            self.block.proxy_fences.add(fence);
        }
        if space != Some(Space::Shared) {
            self.global_proxy_fences.entry(self.block.first_thread).or_default().add(fence);
        }
    }

    /// Whether some fence has come after `store`, which is one thread's and to shared memory. The fences of the other
    /// blocks of a cluster are not at hand, so their stores pass.
    pub(in crate::order) fn is_fenced_in_shared(&mut self, store: &Record) -> bool {
        let fences = &self.block.proxy_fences;
        !self.is_in_block(store.thread())
            || fences.plainly_follow(store, Some(self.block.barrier))
            || fences.follow(store, &mut self.graph)
    }

    /// The same, of a store to global memory. The fence is most likely in the block that stores or the one that loads.
    pub(in crate::order) fn is_fenced_in_global(&mut self, store: &Record) -> bool {
        let barrier = self.is_in_block(store.thread()).then_some(self.block.barrier);
        let blocks = &self.global_proxy_fences;
        let storing = blocks.get(&(store.thread() - store.thread() % self.block_threads));
        let mut all = blocks.get(&self.block.first_thread).into_iter().chain(storing).chain(blocks.values());
        storing.is_some_and(|fences| fences.plainly_follow(store, barrier))
            || all.any(|fences| fences.follow(store, &mut self.graph))
    }
}
