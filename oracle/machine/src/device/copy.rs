//! The `cp.async` of a whole warp, from an input to one shared object. Nearly all are of this kind.

use super::Loaded;
use crate::{AsyncCopy, Lanes, Machine, Mask, Space};

impl Machine<'_> {
    /// Gives the generic address of each lane's target. `None`, with nothing done, if the copy must go lane by lane. An
    /// input needs no second look when the copy ends, since a store to it starts the run again.
    pub(crate) fn copy_at_once(&mut self, mask: Mask, copy: &AsyncCopy<'_>) -> Option<Lanes<u64>> {
        let AsyncCopy { to, targets, from, sources, lengths } = copy;
        let size = to.size as usize;
        let readers = mask & Mask::from_fn(|lane| lengths[lane] == to.size);
        let fillers = Mask::from_fn(|lane| lengths[lane] == 0);
        if !(readers | fillers).covers(mask) || from.size != to.size || self.order.replay.weak_loads_poll {
            return None;
        }
        let (source, reach) = self.target(from, readers, sources, false)?;
        let input = &self.memory.objects(source.space)[source.object];
        let starts = reach.offsets(input.cells.bytes.len())?;
        let (target, reach) = self.target(to, mask, targets, true)?;
        if !input.history.is_input() || input.cells.is_tagged() || target.space != Space::Shared {
            return None;
        }
        let shared = &mut self.memory.block.shared[target.object];
        let offsets = reach.offsets(shared.cells.bytes.len())?;
        let addresses = Lanes::from_fn(|lane| shared.base + u64::from(offsets[lane]));
        if shared.cells.is_tagged() {
            mask.lanes().for_each(|lane| shared.cells.set_tags(offsets[lane] as usize, size, &[]));
        }
        let input = &self.memory.global[source.object].cells.bytes;
        let mut bytes = Lanes::splat([0; AsyncCopy::WIDEST]);
        for lane in readers.lanes() {
            bytes[lane][..size].copy_from_slice(&input[starts[lane] as usize..][..size]);
        }
        self.watch_copies(to, target.object, mask, &offsets, &bytes);
        self.note_touches(from, &source, readers.lanes(), &starts, Some(Loaded::default()));
        self.note_touches(to, &target, self.plan.lanes(mask), &offsets, None);
        Some(addresses)
    }
}
