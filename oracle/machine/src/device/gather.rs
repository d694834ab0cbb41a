//! The many small loads with which an asynchronous operation reads a matrix, checked a page at a time.

use super::{Access, Tag};
use crate::Machine;

/// Most pieces have this size, for which a copy is one instruction.
const CHUNK: usize = 16;

impl Machine<'_> {
    /// `size` bytes at each of `addresses`, and their tags unless all are 0. `None` unless they lie in one object and
    /// race with nothing.
    pub(crate) fn gather_at_once(
        &mut self,
        access: &Access,
        lane: usize,
        addresses: &[u64],
        size: usize,
    ) -> Option<(Vec<u8>, Vec<Tag>)> {
        let first = *addresses.iter().min()?;
        let extent = usize::try_from(addresses.iter().max()? - first).ok()?.checked_add(size)?;
        let spot = self.spot(access.space, lane, first).filter(|spot| spot.size >= extent)?;
        let starts = || addresses.iter().map(|address| spot.offset + (address - first) as usize);
        if self.watch_operation_loads(access, lane, &spot, starts().map(|start| start..start + size)) {
            return None;
        }
        let cells = self.cells(&spot);
        let mut bytes = vec![0; addresses.len() * size];
        let mut any_tag = 0;
        let mut copy = |size: usize| {
            for (piece, start) in bytes.chunks_exact_mut(size).zip(starts()) {
                piece.copy_from_slice(&cells.bytes[start..start + size]);
                any_tag |= cells.tags(start, size).iter().fold(0, |any, tag| any | tag);
            }
        };
        if size == CHUNK {
            copy(CHUNK)
        } else {
            copy(size)
        }
        let tagged = starts().filter(|_| any_tag != 0);
        Some((bytes, tagged.flat_map(|start| cells.tags(start, size)).copied().collect()))
    }
}
