//! Tensor memory (ISA 9.7.16.1). It is kept as one more object of the block's shared memory, lane after lane, so that it
//! has tags and a history as all memory has.

use std::ops::Range;

use warpsmith_launch::{Fault, FaultKind, Place};

use super::Object;
use crate::cluster::{SLOT_SIZE, peer_at};
use crate::wait::Awaited;
use crate::{Group, Machine, Mask, Site, Space, Stop, TensorMemory, Warp};

const LANES: u32 = 128;
const COLUMNS: u32 = 512;
/// An exclusive allocation on sm_107 may have so many.
const MOST_COLUMNS: u32 = 576;
const CELL_SIZE: u64 = 4;
/// The fewest columns of an allocation.
const UNIT: u32 = 32;
/// Its place in the block's shared memory.
const START: u64 = SLOT_SIZE / 2;

/// For the generic address of a shared object.
pub(crate) fn is_tensor_memory(base: u64) -> bool {
    base % SLOT_SIZE == START
}

/// How columns are allocated and freed (ISA 9.4, 9.7.18.7.1).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Allocation {
    #[default]
    Ordinary,
    /// `.exclusive`: the only allocation while it lasts, and of any number of units.
    Exclusive,
}

impl Allocation {
    fn allows(self, count: u32) -> bool {
        count >= UNIT && if self == Self::Exclusive { count.is_multiple_of(UNIT) } else { count.is_power_of_two() }
    }
}

/// What one block has allocated.
#[derive(Debug, Default)]
pub(crate) struct Columns {
    held: Vec<(Range<u32>, Place)>,
    /// Of all that is held.
    kind: Allocation,
    /// Where the block gave up its right to more.
    relinquished: Option<Place>,
}

impl Columns {
    /// Call once the block has exited.
    pub(crate) fn check_freed(&self) -> Result<(), Stop> {
        let Some((columns, place)) = self.held.first() else { return Ok(()) };
        let message = format!("the block exits without freeing these {} columns of tensor memory", columns.len());
        Err(Fault::new(FaultKind::Undefined, *place, message).into())
    }

    pub(crate) fn first_allocation(&self) -> Option<Place> {
        self.held.first().map(|&(_, place)| place)
    }

    fn holder(&self, columns: Range<u32>) -> Option<usize> {
        self.held.iter().position(|(held, _)| held.start <= columns.start && columns.end <= held.end)
    }

    /// Whether all of `columns` are allocated, at once or not.
    fn cover(&self, columns: Range<u32>) -> bool {
        let within = |(held, _): &(Range<u32>, _)| (held.start.max(columns.start)..held.end.min(columns.end)).len();
        self.held.iter().map(within).sum::<usize>() == columns.len()
    }
}

impl Machine<'_> {
    /// Whether a shared object is another block's.
    pub(super) fn is_peers(&self, object: &Object) -> bool {
        self.clusters.have_peers() && peer_at(object.base).is_some()
    }
}

impl TensorMemory<'_, '_> {
    /// The running block's.
    fn columns(&mut self) -> &mut Columns {
        let size = self.clusters.size as usize;
        let cluster = &mut self.cluster;
        cluster.columns.resize_with(size, Columns::default);
        &mut cluster.columns[cluster.rank as usize]
    }

    /// The ranks of the even and the odd block that work together with `.cta_group::2` (ISA 9.7.16.5.1).
    pub fn pair(&self, site: Site) -> Result<[u32; 2], Stop> {
        let odd = self.cluster.rank | 1;
        if odd >= self.clusters.size {
            let message = "an instruction for a pair of blocks, in a block that has no partner in its cluster";
            return Err(self.fault(FaultKind::Undefined, Mask::ALL, site, message));
        }
        Ok([odd - 1, odd])
    }

    /// Returns the address of the first of `count` columns. While there is no room for them (ISA 9.7.16.7.1), the lanes
    /// of `group` are kept, and come back at its position.
    pub fn allocate(
        &mut self,
        warp: &mut Warp,
        group: Group,
        count: u32,
        kind: Allocation,
        site: Site,
    ) -> Result<Option<u32>, Stop> {
        let here = self.place(0, site);
        if !kind.allows(count) || count > MOST_COLUMNS {
            let message = format!("an allocation of {count} columns of tensor memory");
            return Err(Fault::new(FaultKind::Undefined, here, message).into());
        }
        if count > COLUMNS {
            return Err(Stop::not_modelled(format!("tensor memory of more than {COLUMNS} columns"), site));
        }
        if let Some(other) = self.columns().relinquished {
            let message = "an allocation of tensor memory after the block gave up its right to one";
            return Err(Fault::new(FaultKind::Undefined, here, message).with_other(other).into());
        }
        let Columns { held, kind: held_kind, .. } = &*self.columns();
        let may_share = [kind, *held_kind] == [Allocation::Ordinary; 2];
        let is_free = |&start: &u32| {
            held.iter().all(|(other, _)| may_share && (other.end <= start || start + count <= other.start))
        };
        let Some(start) = (0..=COLUMNS - count).step_by(UNIT as usize).find(is_free) else {
            self.stall(group.mask, site, Awaited::Columns(count));
            warp.defer(group);
            return Ok(None);
        };
        self.make_object(site)?;
        self.columns().kind = kind;
        self.columns().held.push((start..start + count, here));
        Ok(Some(start))
    }

    fn make_object(&mut self, site: Site) -> Result<(), Stop> {
        let base = self.addressing().window(Space::Shared) + self.clusters.own_start() + START;
        let shared = &self.memory.block.shared;
        let Err(index) = shared.binary_search_by_key(&base, |object| object.base) else { return Ok(()) };
        if shared.iter().any(|object| object.base + object.size() > base && !self.is_peers(object)) {
            return Err(Stop::not_modelled("tensor memory beside so much shared memory", site));
        }
        let size = u64::from(LANES * COLUMNS) * CELL_SIZE;
        self.reserve_tagged(size, 0, 0, site)?;
        let mut object = Object { base, name: "tensor memory".into(), ..Object::default() };
        object.cells.grow(size as usize, self.profile.fresh_byte, self.profile.fresh_tag);
        self.memory.block.shared.insert(index, object);
        Ok(())
    }

    /// An ordinary allocation may be freed in parts.
    pub fn free(&mut self, start: u32, count: u32, kind: Allocation, site: Site) -> Result<(), Stop> {
        let end = start.saturating_add(count);
        let Some(index) = self.columns().holder(start..end).filter(|_| kind.allows(count)) else {
            let message = format!("{count} columns of tensor memory at {start:#x} are freed, and are no allocation");
            return Err(self.fault(FaultKind::BadAccess, Mask::ALL, site, message));
        };
        if kind != self.columns().kind || kind == Allocation::Exclusive && self.columns().held[index].0 != (start..end)
        {
            let message = "tensor memory is freed with `.exclusive` if it was so allocated, and then all at once";
            return Err(self.fault(FaultKind::Undefined, Mask::ALL, site, message));
        }
        let held = &mut self.columns().held;
        let (whole, place) = held.remove(index);
        held.extend([whole.start..start, end..whole.end].into_iter().filter(|it| !it.is_empty()).map(|it| (it, place)));
        self.memory.version += 1;
        Ok(())
    }

    pub fn relinquish(&mut self, site: Site) {
        self.columns().relinquished = Some(self.place(0, site));
    }

    /// The shared address of `count` cells of one row, from the tensor memory `address` on. `lane` is who asks.
    pub fn cells(&self, address: u32, count: u32, lane: usize, site: Site) -> Result<u64, Stop> {
        self.cells_in(self.cluster.rank, address, count, lane, site)
    }

    /// As [`cells`](Self::cells), in the block of `rank`.
    pub fn cells_in(&self, rank: u32, address: u32, count: u32, lane: usize, site: Site) -> Result<u64, Stop> {
        let (row, column) = (address >> 16, address & 0xffff);
        let columns = self.cluster.columns.get(rank as usize);
        if row >= LANES || !columns.is_some_and(|columns| columns.cover(column..column.saturating_add(count))) {
            let whose = if rank == self.cluster.rank { "" } else { " of the pair's other block" };
            let message =
                format!("access to tensor memory{whose} that is not allocated, at lane {row} and column {column}");
            return Err(self.fault(FaultKind::OutOfBounds, Mask::only(lane), site, message));
        }
        Ok(self.map().in_block_of_rank(START + u64::from(row * COLUMNS + column) * CELL_SIZE, rank))
    }
}
