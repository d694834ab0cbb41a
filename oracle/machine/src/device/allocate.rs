//! Memory that the kernel takes as it runs: each thread's stack, and the heap.

use warpsmith_launch::FaultKind;

use super::footprint::size_of_tags;
use super::{Cells, Object, Role, barely_aligned};
use crate::address::WINDOW_SIZE;
use crate::{Driver, Lanes, Machine, Mask, MemoryMap, Profile, Site, Space, Stacks, Stop};

/// Unmapped bytes before each stack slot.
const GAP: u64 = 128;
const HEAP_ALIGN: u64 = 16;
/// `free` closes the gap in a list, and pays for that so that the limit on steps still bounds the time.
const OBJECTS_MOVED_PER_STEP: usize = 256;
/// What each allocation costs beyond its bytes, so that many empty ones reach the limit too.
const SLOT_OVERHEAD: u64 = size_of::<Slot>() as u64;
const HEAP_OVERHEAD: u64 = size_of::<Object>() as u64;

/// A stack that shrinks keeps room for so many slots.
const KEPT_SLOTS: usize = 256;

/// A height of one thread's stack, to go back to. It passes for a local address, since compilers convert it as one.
pub type StackMark = u32;
/// The mark of an empty stack; each slot adds one. It is far from any number that a kernel would make up.
const FIRST_MARK: StackMark = (WINDOW_SIZE / 3) as StackMark;
const LAST_MARK: StackMark = FIRST_MARK + (WINDOW_SIZE / GAP) as StackMark;

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) address: u32,
    pub(super) size: u32,
    offset: u32,
    /// Outside its lifetime, so that a store to it is a fault.
    dead: bool,
}

impl Slot {
    #[inline]
    fn find(&self, address: u64) -> Option<(usize, usize)> {
        let within = address - u64::from(self.address);
        let room = u64::from(self.size).checked_sub(within)?;
        Some((self.offset as usize + within as usize, room as usize))
    }
}

/// Slots lie apart in the address space, and side by side in `cells`.
#[derive(Clone, Debug, Default)]
pub(super) struct Stack {
    pub(super) cells: Cells,
    pub(super) slots: Vec<Slot>,
}

impl Stack {
    pub(super) fn charged(&self) -> u64 {
        self.cells.bytes.len() as u64 + SLOT_OVERHEAD * self.slots.len() as u64
    }

    /// The local address of a new slot, if the space has room.
    pub(super) fn push(&mut self, size: u64, align: u64, profile: &Profile) -> Option<u64> {
        let top = self.slots.last().map_or(GAP, |slot| u64::from(slot.address + slot.size));
        let address = barely_aligned(top + GAP, align)?;
        address.checked_add(size).filter(|&end| end < WINDOW_SIZE)?;
        let offset = self.cells.bytes.len();
        self.slots.push(Slot { address: address as u32, size: size as u32, offset: offset as u32, dead: false });
        self.cells.grow(offset + size as usize, profile.fresh_byte, profile.fresh_tag);
        Some(address)
    }

    fn truncate(&mut self, slots: usize) {
        if let Some(first_dropped) = self.slots.get(slots) {
            self.cells.truncate(first_dropped.offset as usize);
            self.slots.truncate(slots);
            if self.slots.capacity() > KEPT_SLOTS.max(4 * slots) {
                self.slots.shrink_to_fit();
            }
        }
    }

    /// The position of the last slot that starts at or below a local address.
    #[inline]
    fn position(&self, address: u64) -> Option<usize> {
        self.slots.partition_point(|slot| u64::from(slot.address) <= address).checked_sub(1)
    }

    /// The offset in `cells` of a local address in or just past a slot, and the bytes from there to the slot's end.
    #[inline]
    pub(super) fn find(&self, address: u64) -> Option<(usize, usize)> {
        self.slots[self.position(address)?].find(address)
    }

    /// As [`find`](Self::find), for a slot within its lifetime.
    #[inline]
    pub(super) fn find_alive(&self, address: u64) -> Option<(usize, usize)> {
        let slot = &self.slots[self.position(address)?];
        if slot.dead { None } else { slot.find(address) }
    }
}

impl Machine<'_> {
    pub(crate) fn hash_stacks(&self, lanes: Mask, hasher: &mut impl std::hash::Hasher) {
        lanes.lanes().for_each(|lane| hasher.write(&self.stack(lane).cells.bytes));
    }

    pub(super) fn stack(&self, lane: usize) -> &Stack {
        self.memory.block.stacks.get(self.first_thread as usize + lane).unwrap_or(&self.memory.first_stack)
    }

    pub(super) fn stack_mut(&mut self, lane: usize) -> &mut Stack {
        let (thread, memory) = (self.first_thread as usize + lane, &mut self.memory);
        if memory.block.stacks.len() <= thread {
            memory.block.stacks.resize(thread + 1, memory.first_stack.clone());
        }
        &mut memory.block.stacks[thread]
    }
}

impl MemoryMap<'_, '_> {
    /// The height of the stack of `lane`.
    pub fn stack_mark(&self, lane: usize) -> StackMark {
        FIRST_MARK + self.stack(lane).slots.len() as StackMark
    }
}

impl Stacks<'_, '_> {
    /// Puts a slot of unset bytes on the stack of `lane`, aligned to `align` and no more. Returns its local address.
    pub fn push_slot(&mut self, lane: usize, size: u64, align: u64, site: Site) -> Result<u64, Stop> {
        self.reserve_tagged(size, SLOT_OVERHEAD, lane, site)?;
        let profile = self.profile;
        let address = self.stack_mut(lane).push(size, align, &profile);
        address.ok_or_else(|| {
            self.beyond_limit(Mask::only(lane), site, format!("the stack outgrew its {WINDOW_SIZE} bytes"))
        })
    }

    /// [`push_slot`](Self::push_slot) for each lane of `mask`. The other lanes of the result are 0.
    pub fn push_slots(&mut self, mask: Mask, size: u64, align: u64, site: Site) -> Result<Lanes<u64>, Stop> {
        let mut addresses = Lanes::splat(0);
        for lane in mask.lanes() {
            addresses[lane] = self.push_slot(lane, size, align, site)?;
        }
        Ok(addresses)
    }

    /// Starts or ends the lifetime of the stack slot that `address` is in, if it is in one. A new slot is alive.
    pub fn set_alive(&mut self, space: Space, lane: usize, address: u64, alive: bool) {
        let Some(spot) = self.spot(space, lane, address).filter(|spot| spot.space == Space::Local) else { return };
        let local = spot.generic - self.addressing().window(Space::Local);
        let stack = self.stack_mut(lane);
        if let Some(position) = stack.position(local) {
            stack.slots[position].dead = !alive;
        }
    }

    /// `stackrestore`, whose operand must come from `stacksave`: any other value corrupts the stack pointer.
    pub fn restore(&mut self, lane: usize, mark: StackMark, site: Site) -> Result<(), Stop> {
        if !(FIRST_MARK..=LAST_MARK).contains(&mark) {
            let message = format!("`stackrestore` of {mark:#x}, which no `stacksave` gave");
            return Err(self.fault(FaultKind::Undefined, Mask::only(lane), site, message));
        }
        self.pop_slots(lane, mark);
        Ok(())
    }

    /// Frees the slots that `lane` has pushed since `mark`.
    pub fn pop_slots(&mut self, lane: usize, mark: StackMark) {
        if self.map().stack_mark(lane) > mark {
            let stack = self.stack_mut(lane);
            let before = stack.charged();
            let size = stack.cells.bytes.len();
            stack.truncate(mark.saturating_sub(FIRST_MARK) as usize);
            let freed = before - stack.charged();
            let tags = size_of_tags((size - stack.cells.bytes.len()) as u64);
            self.memory.refund(freed);
            self.memory.shadow = self.memory.shadow.saturating_sub(tags);
        }
    }
}

impl Driver<'_, '_> {
    /// The global address of `size` unset bytes, aligned to 16. The limit on memory ends the run: the size of a real
    /// heap is a setting of the host, so a null result would be no more right than any other.
    pub fn malloc(&mut self, lane: usize, size: u64, site: Site) -> Result<u64, Stop> {
        if self.options.blocks.is_some() {
            return Err(Stop::not_modelled("the heap of the other blocks", site));
        }
        self.reserve_tagged(size, HEAP_OVERHEAD, lane, site)?;
        let address =
            self.place_object(Space::Global, size, HEAP_ALIGN, Object { role: Role::Heap, ..Object::default() });
        address.ok_or_else(|| self.beyond_limit(Mask::only(lane), site, "the heap outgrew the address space".into()))
    }

    /// Does nothing for a null `address`.
    pub fn free(&mut self, lane: usize, address: u64, site: Site) -> Result<(), Stop> {
        let global = &mut self.memory.global;
        match global.binary_search_by_key(&address, |object| object.base) {
            Ok(index) if global[index].role == Role::Heap => {
                let freed = global.remove(index);
                let moved = global.len() - index;
                self.spend((moved / OBJECTS_MOVED_PER_STEP) as u64);
                self.memory.refund(freed.size() + HEAP_OVERHEAD);
                self.memory.shadow = self.memory.shadow.saturating_sub(freed.shadow());
                Ok(())
            }
            _ if address == 0 => Ok(()),
            _ => {
                let message = format!("free of {address:#x}, which is not live memory from malloc");
                Err(self.fault(FaultKind::BadAccess, Mask::only(lane), site, message))
            }
        }
    }
}
