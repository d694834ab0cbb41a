//! Loads and stores of a whole warp. A weak access within one object is checked for all lanes at once.

use std::hint::black_box;
use std::ops::Range;

use warpsmith_launch::RivalLanes;

use super::{Access, Cells, Loaded, Role};
use crate::{LANES, Lanes, Machine, Mask, Space, Stop, Word, vectorised};

/// Calls the copy of a function that is compiled for an access of 1, 2, 4 or 8 bytes.
macro_rules! by_size {
    ($size:expr, $function:ident::<$word:ty>($($argument:expr),*)) => {
        match $size {
            1 => $function::<$word, 1>($($argument),*),
            2 => $function::<$word, 2>($($argument),*),
            4 => $function::<$word, 4>($($argument),*),
            _ => $function::<$word, 8>($($argument),*),
        }
    };
}

/// The object that the first lane of an access goes to.
struct Target {
    space: Space,
    object: usize,
    /// What a lane has for its address if it goes to the start of the object.
    start: u64,
}

impl Machine<'_> {
    /// Each lane of `mask` loads 1 to 8 bytes, zero-extended into its lane of `values`. The other lanes are kept.
    #[inline(never)]
    pub fn load<T: Word>(
        &mut self,
        access: &Access,
        mask: Mask,
        addresses: &Lanes<u64>,
        values: &mut Lanes<T>,
    ) -> Result<Loaded, Stop> {
        let at_once = vectorised(
            self.simd(),
            #[inline(always)]
            || self.load_at_once(access, mask, addresses, values),
        );
        let mut loaded = at_once.unwrap_or_default();
        if self.order.replay.weak_loads_poll && at_once.is_some() {
            mask.lanes().for_each(|lane| self.slice.poll(access.site, lane, self.memory.version));
        }
        if at_once.is_none() {
            for lane in mask.lanes() {
                if let Some((cells, offset)) = self.stack_cells(access, lane, addresses[lane]) {
                    values[lane] = by_size!(access.size, word_at::<T>(&cells.bytes, offset));
                    loaded.tagged.set(lane, cells.tags(offset, access.size as usize).iter().any(|&tag| tag != 0));
                    continue;
                }
                let mut bytes = [0; 8];
                loaded |= self.read(access, lane, addresses[lane], &mut bytes[..access.size as usize])?;
                values[lane] = T::truncate(u64::from_le_bytes(bytes));
            }
        }
        Ok(loaded)
    }

    /// Each lane of `mask` stores the low 1 to 8 bytes of its value, with tag 0. Where lanes share a byte, the seed
    /// picks the one that wins.
    #[inline(never)]
    pub fn store<T: Word>(
        &mut self,
        access: &Access,
        mask: Mask,
        addresses: &Lanes<u64>,
        values: &Lanes<T>,
    ) -> Result<(), Stop> {
        self.order.count_store();
        let mask = self.storing_lanes(access, mask, addresses);
        let at_once = vectorised(
            self.simd(),
            #[inline(always)]
            || self.store_at_once(access, mask, addresses, values),
        );
        if at_once.is_some() {
            self.check_skipped_barrier(mask, access.site)?;
        } else {
            for lane in self.plan.lanes(mask) {
                if let Some((cells, offset)) = self.stack_cells(access, lane, addresses[lane]) {
                    by_size!(access.size, replace::<T>(&mut cells.bytes, offset, values[lane]));
                    cells.set_tags(offset, access.size as usize, &[]);
                    continue;
                }
                let bytes = values[lane].into().to_le_bytes();
                self.write_lane(access, lane, addresses[lane], &bytes[..access.size as usize], &[])?;
            }
        }
        Ok(())
    }

    /// The lanes of `mask` whose store takes place. See [`RivalLanes`].
    #[inline]
    pub fn storing_lanes(&self, access: &Access, mask: Mask, addresses: &Lanes<u64>) -> Mask {
        match self.options.rival_lanes {
            RivalLanes::Race => mask,
            RivalLanes::LastWins => mask - self.overwritten_lanes(access, mask, addresses),
        }
    }

    /// The lanes of a plain store that go to the same place as a higher one.
    pub fn overwritten_lanes(&self, access: &Access, mask: Mask, addresses: &Lanes<u64>) -> Mask {
        let all_differ = mask.lanes().map(|lane| addresses[lane]).is_sorted_by(|a, b| a < b);
        if all_differ || !access.ordering.is_weak() || access.space == Space::Local {
            return Mask::NONE;
        }
        // Each lane has a stack of its own, at the same addresses.
        let is_own = |address| access.space == Space::Generic && self.addressing().space_of(address) == Space::Local;
        let has_rival = |lane: usize| mask.lanes().any(|other| other > lane && addresses[other] == addresses[lane]);
        Mask::from_fn(|lane| mask.has(lane) && has_rival(lane) && !is_own(addresses[lane]))
    }

    /// `None`, with nothing done, if the load must go lane by lane.
    #[inline(always)]
    fn load_at_once<T: Word>(
        &mut self,
        access: &Access,
        mask: Mask,
        addresses: &Lanes<u64>,
        values: &mut Lanes<T>,
    ) -> Option<Loaded> {
        let first = addresses[mask.first()?];
        let target = self.target(access, first, false)?;
        let object = &self.memory.objects(target.space)[target.object];
        let size = access.size as usize;
        let bytes = &object.cells.bytes[..];
        let addresses = &filled(addresses, mask, first);
        let offset = first.wrapping_sub(target.start) as usize;
        let range = if fold(addresses, |_, address| address ^ first) == 0 {
            values.blend(mask, &Lanes::splat(by_size!(size, word_at::<T>(bytes.get(offset..offset + size)?, 0))));
            offset..offset + size
        } else if fold(addresses, |lane, address| address.wrapping_sub(lane << size.trailing_zeros()) ^ first) == 0
            && access.align <= size as u64
        {
            values.blend(mask, &by_size!(size, row::<T>(bytes.get(offset..offset + LANES * size)?)));
            offset..offset + LANES * size
        } else {
            let offsets = offsets(addresses, access, &target, bytes.len())?;
            by_size!(size, gather::<T>(bytes, &offsets, mask, values));
            if self.options.blocks.is_some() { extent(&offsets, size) } else { 0..0 }
        };
        let needs_no_more = !object.cells.is_tagged() && !self.watches_loads(target.space, object);
        if self.options.blocks.is_some() {
            self.memory.objects_mut(target.space)[target.object].note_loaded(range);
        }
        if needs_no_more {
            return Some(Loaded::default());
        }
        let offsets = Lanes::from_fn(|lane| addresses[lane].wrapping_sub(target.start) as u32);
        Some(self.note_loads(access, &target, mask, &offsets))
    }

    /// All that a load needs beyond its bytes. The lanes outside `mask` have the offset of one within it.
    #[inline(always)]
    fn note_loads(&mut self, access: &Access, target: &Target, mask: Mask, offsets: &Lanes<u32>) -> Loaded {
        let size = access.size as usize;
        let mut loaded = Loaded::default();
        let object = &self.memory.objects(target.space)[target.object];
        if object.cells.is_tagged() {
            let tags = |lane: usize| object.cells.tags(offsets[lane] as usize, size);
            loaded.tagged = mask & Mask::from_fn(|lane| tags(lane).iter().fold(0, |any, tag| any | tag) != 0);
        }
        if self.watches_loads(target.space, object) {
            loaded.racy =
                self.watch_loads(access, (target.space, target.object), mask, offsets, &extent(offsets, size));
        }
        loaded
    }

    /// `None`, with nothing done, if the store must go lane by lane.
    #[inline(always)]
    fn store_at_once<T: Word>(
        &mut self,
        access: &Access,
        mask: Mask,
        addresses: &Lanes<u64>,
        values: &Lanes<T>,
    ) -> Option<()> {
        let first = addresses[mask.first()?];
        let target = self.target(access, first, true)?;
        let cells = &mut self.memory.objects_mut(target.space)[target.object].cells;
        let size = access.size as usize;
        let offsets = offsets(&filled(addresses, mask, first), access, &target, cells.bytes.len())?;
        if cells.is_tagged() {
            mask.lanes().for_each(|lane| cells.set_tags(offsets[lane] as usize, size, &[]));
        }
        self.watch_stores(access, (target.space, target.object), mask, &offsets, |bytes, lane| {
            by_size!(size, replace::<T>(bytes, offsets[lane] as usize, values[lane]))
        });
        Some(())
    }

    #[inline(always)]
    fn target(&self, access: &Access, first: u64, stores: bool) -> Option<Target> {
        let address = first.wrapping_add_signed(access.offset);
        let (space, generic) = self.memory.resolve(access.space, address)?;
        let (object, offset, _) = self.memory.find(space, generic)?;
        let is_aligned = access.misalignment(address) == 0;
        (is_aligned && self.can_go_at_once(access, space, object, stores)).then(|| Target {
            space,
            object,
            start: first.wrapping_sub(offset as u64),
        })
    }

    /// The stack of `lane` and the offset in its cells, if an access to them needs no more than its bounds check.
    #[inline(always)]
    fn stack_cells(&mut self, access: &Access, lane: usize, address: u64) -> Option<(&mut Cells, usize)> {
        let address = address.wrapping_add_signed(access.offset);
        let (Space::Local, generic) = self.memory.resolve(access.space, address)? else { return None };
        let local = generic - self.addressing().window(Space::Local);
        let stack = self.memory.block.stacks.get_mut(self.first_thread as usize + lane)?;
        let (offset, room) = stack.find_alive(local)?;
        let is_plain = access.size.is_power_of_two() && self.touches.is_none() && access.misalignment(address) == 0;
        (is_plain && room >= access.size as usize).then_some((&mut stack.cells, offset))
    }

    #[inline(always)]
    fn can_go_at_once(&self, access: &Access, space: Space, index: usize, stores: bool) -> bool {
        let object = &self.memory.objects(space)[index];
        let is_plain = access.ordering.is_weak() && access.size.is_power_of_two() && self.touches.is_none();
        let is_unlisted = || self.options.blocks.is_some() && space == Space::Global && object.role != Role::Buffer;
        is_plain && u32::try_from(object.size()).is_ok() && !(stores && (object.read_only || is_unlisted()))
    }
}

/// `addresses`, with `first` in the lanes outside `mask`.
#[inline(always)]
fn filled(addresses: &Lanes<u64>, mask: Mask, first: u64) -> Lanes<u64> {
    let mut filled = Lanes::splat(first);
    filled.blend(mask, addresses);
    filled
}

/// A range that holds the `size` bytes at each offset.
#[inline(always)]
fn extent(offsets: &Lanes<u32>, size: usize) -> Range<usize> {
    let lowest = offsets.iter().fold(u32::MAX, |least, &offset| least.min(offset));
    let highest = offsets.iter().fold(0, |most, &offset| most.max(offset));
    lowest as usize..highest as usize + size
}

/// The bits that `bits` gives for any lane, from its number and its value.
#[inline(always)]
fn fold(lanes: &Lanes<u64>, bits: impl Fn(u64, u64) -> u64) -> u64 {
    // With its length hidden this stays a loop, which vectorises well. Unrolled, it is vectorised one lane askew.
    black_box(&lanes[..]).iter().enumerate().fold(0, |all, (lane, &value)| all | bits(lane as u64, value))
}

/// Where the lanes go in an object of `size` bytes, if all are within bounds, and aligned as the first one is.
#[inline(always)]
fn offsets(addresses: &Lanes<u64>, access: &Access, target: &Target, size: usize) -> Option<Lanes<u32>> {
    let last = u64::from(u32::try_from(size).ok()?.checked_sub(access.size)?);
    let offset = |address: u64| address.wrapping_sub(target.start);
    // Out of bounds, an offset or its distance to the last one is negative.
    let strays = |address: u64| (offset(address) | last.wrapping_sub(offset(address))) & 1 << 63;
    let misaligned = |address: u64| access.misalignment(address ^ addresses[0]);
    let offsets = Lanes::from_fn(|lane| offset(addresses[lane]) as u32);
    // Seen through, the use of one lane at a time makes the compiler work all this out one lane at a time.
    (fold(addresses, |_, address| strays(address) | misaligned(address)) == 0).then(|| black_box(offsets))
}

/// Returns a bit for each byte that this changed.
#[inline(always)]
fn replace<T: Word, const SIZE: usize>(bytes: &mut [u8], offset: usize, value: T) -> u8 {
    let old = &mut bytes[offset..offset + SIZE];
    let new = &value.into().to_le_bytes()[..SIZE];
    let changed = (0..SIZE).fold(0, |changed, byte| changed | u8::from(old[byte] != new[byte]) << byte);
    old.copy_from_slice(new);
    changed
}

#[inline(always)]
fn word_at<T: Word, const SIZE: usize>(bytes: &[u8], offset: usize) -> T {
    let mut wide = [0; 8];
    wide[..SIZE].copy_from_slice(&bytes[offset..offset + SIZE]);
    T::truncate(u64::from_le_bytes(wide))
}

#[inline(always)]
fn row<T: Word, const SIZE: usize>(bytes: &[u8]) -> Lanes<T> {
    let bytes = &bytes[..LANES * SIZE];
    Lanes::from_fn(|lane| word_at::<T, SIZE>(bytes, lane * SIZE))
}

#[inline(always)]
fn gather<T: Word, const SIZE: usize>(bytes: &[u8], offsets: &Lanes<u32>, mask: Mask, values: &mut Lanes<T>) {
    if mask.is_full() {
        (0..LANES).for_each(|lane| values[lane] = word_at::<T, SIZE>(bytes, offsets[lane] as usize));
    } else {
        mask.lanes().for_each(|lane| values[lane] = word_at::<T, SIZE>(bytes, offsets[lane] as usize));
    }
}
