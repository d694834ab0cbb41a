//! From an address to the bytes behind it, or to a fault that says where the access went instead.

use std::ops::Range;

use warpsmith_launch::{BadAccess, BufferKey, Fault, FaultKind};

use super::{Access, Cells, Memory, Ordering};
use crate::address::WINDOW_SIZE;
use crate::{Machine, Space, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Load,
    Store,
    Atomic,
}

/// Bytes that an access may use.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    /// Never `Generic`.
    pub(super) space: Space,
    /// Of the object, or for local memory of the lane.
    pub(super) index: usize,
    pub(super) offset: usize,
    /// Less than was asked for only where a load overhangs its object.
    pub(super) size: usize,
    pub(super) generic: u64,
}

impl Spot {
    pub(super) fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.size
    }
}

/// The object nearest to a stray address.
struct Neighbour {
    name: String,
    key: Option<BufferKey>,
    offset: i64,
    size: u64,
}

impl Memory {
    /// For a generic address in or just past an object: its index, the offset, and the bytes from there to its end.
    #[inline(always)]
    pub(super) fn find(&self, space: Space, generic: u64) -> Option<(usize, usize, usize)> {
        let objects = self.objects(space);
        let index = objects.partition_point(|object| object.base <= generic).checked_sub(1)?;
        let offset = generic - objects[index].base;
        let room = objects[index].size().checked_sub(offset)?;
        Some((index, offset as usize, room as usize))
    }

    /// The space that an access really goes to and the generic address, or `None` if `space` has no such address.
    #[inline(always)]
    pub(super) fn resolve(&self, space: Space, address: u64) -> Option<(Space, u64)> {
        let addressing = self.profile.addressing;
        let (whole, low) = (address & addressing.mask(), address & u64::from(u32::MAX));
        match space {
            Space::Generic => Some((addressing.space_of(whole), whole)),
            Space::Global => Some((space, whole)),
            // A launch has no other way to pass a pointer to constant memory than as a buffer.
            Space::Const if addressing.global_range().contains(&whole) => Some((Space::Global, whole)),
            _ => (low < WINDOW_SIZE).then(|| (space, addressing.window(space) + low)),
        }
    }
}

impl Machine<'_> {
    #[inline]
    pub(super) fn spot(&self, space: Space, lane: usize, address: u64) -> Option<Spot> {
        let (space, generic) = self.memory.resolve(space, address)?;
        let (index, offset, size) = match space {
            Space::Local => {
                let (offset, room) = self.stack(lane).find(generic - self.addressing().window(space))?;
                (lane, offset, room)
            }
            _ => self.memory.find(space, generic)?,
        };
        Some(Spot { space, index, offset, size, generic })
    }

    /// Checks one lane's access to `size` bytes at `address` plus the access's offset.
    #[inline]
    pub(super) fn locate(
        &self,
        access: &Access,
        verb: Verb,
        lane: usize,
        address: u64,
        size: usize,
    ) -> Result<Spot, Stop> {
        let address = address.wrapping_add_signed(access.offset);
        let aligned = address & (access.align.max(1) - 1) == 0;
        let spot = self.spot(access.space, lane, address).filter(|spot| {
            // A load that is aligned to its size cannot leave the page where it starts, so compilers widen loads freely.
            let overhangs =
                || !self.profile.strict && verb == Verb::Load && spot.size > 0 && access.align >= size as u64;
            spot.size >= size || overhangs()
        });
        if self.options.blocks.is_some() && spot.is_some_and(|spot| self.reaches_other_blocks(access, verb, &spot)) {
            return Err(Stop::not_modelled("the other blocks", access.line));
        }
        match spot {
            Some(spot) if aligned && (verb == Verb::Load || self.is_writable(&spot)) => {
                Ok(Spot { size: spot.size.min(size), ..spot })
            }
            _ => Err(self.bad_access(access, verb, lane, address, size, spot)),
        }
    }

    /// Whether other blocks may take part in a way that the outcome's `loaded` and `written` would not show.
    fn reaches_other_blocks(&self, access: &Access, verb: Verb, spot: &Spot) -> bool {
        let is_unlisted_store = verb != Verb::Load && spot.index >= self.memory.buffers;
        spot.space == Space::Global && (access.ordering != Ordering::Plain || is_unlisted_store)
    }

    fn is_writable(&self, spot: &Spot) -> bool {
        match spot.space {
            Space::Local => {
                self.stack(spot.index).find_alive(spot.generic - self.addressing().window(Space::Local)).is_some()
            }
            space => !self.memory.objects(space)[spot.index].read_only,
        }
    }

    #[inline]
    pub(super) fn cells(&self, spot: &Spot) -> &Cells {
        match spot.space {
            Space::Local => &self.stack(spot.index).cells,
            space => &self.memory.objects(space)[spot.index].cells,
        }
    }

    #[inline]
    pub(super) fn cells_mut(&mut self, spot: &Spot) -> &mut Cells {
        match spot.space {
            Space::Local => &mut self.stack_mut(spot.index).cells,
            space => &mut self.memory.objects_mut(space)[spot.index].cells,
        }
    }

    /// The object that `address` is in or just past, as a range of addresses in the same `space`.
    pub fn object_at(&self, space: Space, lane: usize, address: u64) -> Option<Range<u64>> {
        let spot = self.spot(space, lane, address)?;
        let neighbour = self.neighbour(spot.space, lane, spot.generic, |_, _| Default::default())?;
        Some(address.wrapping_sub(neighbour.offset as u64)..address.wrapping_add(spot.size as u64))
    }

    /// `name` is given the index of the object.
    fn neighbour(
        &self,
        space: Space,
        lane: usize,
        generic: u64,
        name: impl Fn(Space, usize) -> (String, Option<BufferKey>),
    ) -> Option<Neighbour> {
        let (objects, slots, window) =
            (self.memory.objects(space), &self.stack(lane).slots, self.addressing().window(space));
        let extent = |index: usize| match space {
            Space::Local => slots.get(index).map(|slot| (window + u64::from(slot.address), u64::from(slot.size))),
            _ => objects.get(index).map(|object| (object.base, object.size())),
        };
        let next = match space {
            Space::Local => slots.partition_point(|slot| window + u64::from(slot.address) <= generic),
            _ => objects.partition_point(|object| object.base <= generic),
        };
        let distance = |(base, size): (u64, u64)| base.saturating_sub(generic).max(generic.saturating_sub(base + size));
        let candidates = [next.wrapping_sub(1), next].into_iter().filter_map(|index| Some((index, extent(index)?)));
        let reach = self.addressing().buffer_after(0) / 2;
        let (index, (base, size)) =
            candidates.filter(|&(_, it)| distance(it) < reach).min_by_key(|&(_, it)| distance(it))?;
        let (name, key) = name(space, index);
        Some(Neighbour { name, key, offset: generic.wrapping_sub(base) as i64, size })
    }

    fn named_neighbour(&self, space: Space, lane: usize, generic: u64) -> Option<Neighbour> {
        self.neighbour(space, lane, generic, |space, index| match self.memory.objects(space).get(index) {
            Some(object) => (object.describe(), object.key.clone().map(|(key, _)| key)),
            None => ("a stack slot".into(), None),
        })
    }

    /// "byte 8 of argument 1".
    pub(crate) fn describe_address(&self, lane: usize, generic: u64) -> String {
        match self.named_neighbour(self.addressing().space_of(generic), lane, generic) {
            Some(Neighbour { name, offset, .. }) => format!("byte {offset} of {name}"),
            None => format!("address {generic:#x}"),
        }
    }

    /// `spot` is set if the access is within bounds.
    #[cold]
    fn bad_access(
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
        let neighbour = resolved.and_then(|(space, generic)| self.named_neighbour(space, lane, generic));
        let address = address & self.addressing().mask();
        let (kind, message) = match (&neighbour, spot) {
            (None, _) => (
                FaultKind::OutOfBounds,
                format!("{action} at {} address {address:#x}, where there is no memory", access.space),
            ),
            (Some(Neighbour { name, offset, size, .. }), None) => (
                FaultKind::OutOfBounds,
                format!("{action} out of bounds, at byte {offset} of {name}, which has {size} bytes"),
            ),
            (Some(Neighbour { name, offset, .. }), Some(_)) if !address.is_multiple_of(access.align.max(1)) => (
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
        let mut fault = Fault::new(kind, self.place(lane, access.line), message);
        fault.access =
            neighbour.and_then(|it| Some(BadAccess { buffer: it.key?, offset: it.offset, size: size as u64 }));
        fault.into()
    }
}
