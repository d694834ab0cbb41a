//! From an address to the bytes behind it, with every check of an access.

use std::ops::Range;

use super::allocate::Slot;
use super::{Access, Cells, Memory, Role};
use crate::address::WINDOW_SIZE;
use crate::{Machine, MemoryMap, Space, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Load,
    Store,
    Atomic,
}

/// Bytes that an access may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    /// Never `Generic`.
    pub(crate) space: Space,
    /// Of the object, or for local memory of the lane.
    pub(crate) index: usize,
    pub(crate) offset: usize,
    /// Less than was asked for only where a load overhangs its object.
    pub(crate) size: usize,
    pub(crate) generic: u64,
}

impl Spot {
    /// Its first `size` bytes, if it has so many.
    pub(crate) fn at_most(self, size: usize) -> Self {
        Self { size: self.size.min(size), ..self }
    }

    pub(crate) fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.size
    }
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
    pub(crate) fn resolve(&self, space: Space, address: u64) -> Option<(Space, u64)> {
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
    pub(crate) fn spot(&self, space: Space, lane: usize, address: u64) -> Option<Spot> {
        let (space, generic) = self.memory.resolve(space, address)?;
        let generic = if space == Space::Shared { self.without_alias(generic) } else { generic };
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
    pub(crate) fn locate(
        &self,
        access: &Access,
        verb: Verb,
        lane: usize,
        address: u64,
        size: usize,
    ) -> Result<Spot, Stop> {
        let address = address.wrapping_add_signed(access.offset);
        let aligned = access.misalignment(address) == 0;
        let spot = self.spot(access.space, lane, address).filter(|spot| {
            // A load that is aligned to its size cannot leave its page, so compilers widen loads freely.
            let overhangs = || {
                !self.profile.checks.overhanging_loads
                    && verb == Verb::Load
                    && spot.size > 0
                    && access.align >= size as u64
            };
            spot.size >= size || overhangs()
        });
        if self.options.blocks.is_some() && spot.is_some_and(|spot| self.reaches_other_blocks(access, verb, &spot)) {
            return Err(Stop::not_modelled("the other blocks", access.site));
        }
        match spot {
            Some(spot) if aligned && (verb == Verb::Load || self.is_writable(&spot)) => Ok(spot.at_most(size)),
            _ => Err(self.bad_access(access, verb, lane, address, size, spot)),
        }
    }

    /// Whether other blocks may take part in a way that the outcome's `loaded` and `written` would not show.
    fn reaches_other_blocks(&self, access: &Access, verb: Verb, spot: &Spot) -> bool {
        let is_unlisted_store = || verb != Verb::Load && self.memory.global[spot.index].role != Role::Buffer;
        spot.space == Space::Global && (!access.ordering.is_weak() || is_unlisted_store())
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

    /// The index and the generic addresses of the object or stack slot nearest to `generic`, unless all are far off.
    pub(super) fn nearest(&self, space: Space, lane: usize, generic: u64) -> Option<(usize, Range<u64>)> {
        let (objects, slots) = (self.memory.objects(space), &self.stack(lane).slots);
        let slot_start = |slot: &Slot| self.addressing().window(space) + u64::from(slot.address);
        let extent = |index: usize| match space {
            Space::Local => slots.get(index).map(|slot| slot_start(slot)..slot_start(slot) + u64::from(slot.size)),
            _ => objects.get(index).map(|object| object.base..object.base + object.size()),
        };
        let next = match space {
            Space::Local => slots.partition_point(|slot| slot_start(slot) <= generic),
            _ => objects.partition_point(|object| object.base <= generic),
        };
        let distance = |it: &Range<u64>| it.start.saturating_sub(generic).max(generic.saturating_sub(it.end));
        let candidates = [next.wrapping_sub(1), next].into_iter().filter_map(|index| Some((index, extent(index)?)));
        let reach = self.addressing().buffer_after(0) / 2;
        candidates.filter(|(_, extent)| distance(extent) < reach).min_by_key(|(_, extent)| distance(extent))
    }
}

impl MemoryMap<'_, '_> {
    /// The object that `address` is in or just past, as a range of addresses in the same `space`.
    pub fn object_at(&self, space: Space, lane: usize, address: u64) -> Option<Range<u64>> {
        let spot = self.spot(space, lane, address)?;
        let (_, extent) = self.nearest(spot.space, lane, spot.generic)?;
        Some(address.wrapping_sub(spot.generic - extent.start)..address.wrapping_add(spot.size as u64))
    }
}
