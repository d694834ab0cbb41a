//! Says in words where an address is, and what was wrong with an access to it.

use warpsmith_launch::{BadAccess, BufferKey, Fault, FaultKind};

use super::Access;
use super::locate::{Spot, Verb};
use crate::cluster::peer_at;
use crate::{Machine, MemoryMap, Space, Stop};

/// The object nearest to a stray address.
struct Neighbour {
    name: String,
    key: Option<BufferKey>,
    offset: i64,
    size: u64,
}

impl Machine<'_> {
    fn neighbour(&self, space: Space, lane: usize, generic: u64) -> Option<Neighbour> {
        let (index, extent) = self.nearest(space, lane, generic)?;
        let (name, key) = match self.memory.objects(space).get(index) {
            Some(object) => (object.describe(), object.key.clone().map(|(key, _)| key)),
            None => ("a stack slot".into(), None),
        };
        Some(Neighbour {
            name,
            key,
            offset: generic.wrapping_sub(extent.start) as i64,
            size: extent.end - extent.start,
        })
    }

    /// `spot` is set if the access is within bounds.
    #[cold]
    pub(super) fn bad_access(
        &self,
        access: &Access,
        verb: Verb,
        lane: usize,
        address: u64,
        size: usize,
        spot: Option<Spot>,
    ) -> Stop {
        let action = format!("{size}-byte {}", ["load", "store", "atomic"][verb as usize]);
        let resolved = self.memory.resolve(access.space, address);
        let resolved =
            resolved.map(|(space, it)| (space, if space == Space::Shared { self.without_alias(it) } else { it }));
        let neighbour = resolved.and_then(|(space, generic)| self.neighbour(space, lane, generic));
        let address = address & self.addressing().mask();
        let peer = resolved.filter(|&(space, _)| space == Space::Shared && self.clusters.have_peers());
        let absent = peer
            .map(|(_, generic)| self.home(generic).0)
            .filter(|&rank| rank != self.cluster.rank)
            .filter(|&rank| self.memory.objects(Space::Shared).iter().all(|object| peer_at(object.base) != Some(rank)));
        let (kind, message) = match (&neighbour, spot) {
            _ if let Some(rank) = absent => {
                let why = if rank < self.clusters.size { "has exited" } else { "the cluster lacks" };
                (FaultKind::BadAccess, format!("{action} in the shared memory of a block of rank {rank}, which {why}"))
            }
            (None, _) => (
                FaultKind::OutOfBounds,
                format!("{action} at {} address {address:#x}, where there is no memory", access.space),
            ),
            (Some(Neighbour { name, offset, size, .. }), None) => (
                FaultKind::OutOfBounds,
                format!("{action} out of bounds, at byte {offset} of {name}, which has {size} bytes"),
            ),
            (Some(Neighbour { name, offset, .. }), Some(_)) if access.misalignment(address) != 0 => (
                FaultKind::Misaligned,
                format!("{action} at byte {offset} of {name}, which is not aligned to {}", access.align),
            ),
            (Some(Neighbour { name, .. }), Some(Spot { space: Space::Local, .. })) => {
                (FaultKind::Undefined, format!("{action} to {name} outside its lifetime"))
            }
            (Some(Neighbour { name, .. }), Some(_)) => {
                (FaultKind::BadAccess, format!("{action} to {name}, which is read-only"))
            }
        };
        let mut fault = Fault::new(kind, self.place(lane, access.site), message);
        fault.access =
            neighbour.and_then(|it| Some(BadAccess { buffer: it.key?, offset: it.offset, size: size as u64 }));
        fault.into()
    }
}

impl MemoryMap<'_, '_> {
    /// "byte 8 of argument 1".
    pub fn describe_address(&self, lane: usize, generic: u64) -> String {
        match self.neighbour(self.addressing().space_of(generic), lane, generic) {
            Some(Neighbour { name, offset, .. }) => format!("byte {offset} of {name}"),
            None => format!("address {generic:#x}"),
        }
    }
}
