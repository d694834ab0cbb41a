//! Finds the bulk copies that may still use shared memory when their cluster has exited.
//!
//! That memory may then be another block's. But the ISA does not call it undefined, so it is noted and is no fault.

use rustc_hash::FxHashMap;

use crate::order::{BlockClocks, Event};
use crate::{Access, Machine, Operation, Site, Space, Unit};

/// By its instruction and thread, the end of the latest copy of a cluster that used shared memory.
#[derive(Debug, Default)]
pub(crate) struct CopyEnds(FxHashMap<(Site, u32), Event>);

impl Machine<'_> {
    pub(super) fn note_copy(&mut self, operation: Operation, access: &Access, lane: usize) {
        if operation.unit == Unit::Copier && access.space == Space::Shared {
            let thread = self.thread(lane);
            self.cluster.copy_ends.0.insert((access.site, thread), operation.end);
        }
    }

    /// For a cluster that has exited, with the clocks of its `blocks`.
    pub(crate) fn check_copies_ended<'b>(&mut self, ends: &CopyEnds, blocks: impl Iterator<Item = &'b BlockClocks>) {
        if !ends.0.is_empty() && !self.order.clocks.have_awaited(blocks, ends.0.values().copied()) {
            self.order.leaves_copies_running = true;
        }
    }
}
