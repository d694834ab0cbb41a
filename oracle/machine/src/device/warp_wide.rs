//! Loads and stores of a whole warp. A weak access within one object is checked for all lanes at once.

use std::ops::Range;

use warpsmith_launch::RivalLanes;

use super::words::{Addresses, Reach, by_size, replace, word_at};
use super::{Access, Cells, Loaded, Object, Role, Touch};
use crate::{LANES, Lanes, Machine, Mask, Space, Stop, Word, vectorised};

/// The object that the first lane of an access goes to.
pub(super) struct Target {
    pub(super) space: Space,
    pub(super) object: usize,
}

/// By instruction, the global object that it last found to be an input. Instructions may share an entry.
#[derive(Default)]
pub(super) struct LastInputs([usize; LastInputs::COUNT]);

impl LastInputs {
    const COUNT: usize = 32;

    #[inline(always)]
    fn entry(access: &Access) -> usize {
        access.site.index as usize % Self::COUNT
    }
}

/// A weak load that may go to global memory, and so may turn out to be [of an input](Inputs).
#[derive(Clone, Copy, Debug)]
pub struct InputAccess {
    access: Access,
    /// The bits that its addresses must not have.
    misalignment: u64,
}

impl Access {
    pub fn for_input(self) -> Option<InputAccess> {
        let access = InputAccess { access: self, misalignment: self.misalignment(u64::MAX) };
        (matches!(self.space, Space::Global | Space::Generic) && self.is_plain()).then_some(access)
    }

    #[inline(always)]
    fn is_plain(&self) -> bool {
        self.ordering.is_weak() && self.size.is_power_of_two()
    }
}

/// The buffers with no tags that have had many loads and no store. A load from one needs only its bounds and alignment
/// checked, and changes nothing in the machine.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// Empty while every load is to be noted.
    objects: &'a [Object],
    last: &'a LastInputs,
}

impl Inputs<'_> {
    /// What the lanes of `mask` load, if that is from an input. With `None` the load is one for [`Machine::preempt`] and
    /// [`Machine::load`].
    #[inline(always)]
    pub fn load<T: Word>(self, access: &InputAccess, mask: Mask, addresses: &impl Addresses) -> Option<Lanes<T>> {
        let InputAccess { access, misalignment } = access;
        // Any running lane will do. If the compiler knows which, it loads that one apart from the vectors of the others.
        let any = access.site.index as usize % LANES;
        let lane = if mask.has(any) { any } else { mask.first()? };
        let object = self.objects.get(self.last.0[LastInputs::entry(access)])?;
        let is_aligned = addresses.at(lane).wrapping_add_signed(access.offset) & misalignment == 0;
        if !object.history.is_input() || object.cells.is_tagged() || !is_aligned {
            return None;
        }
        let start = object.base.wrapping_sub(access.offset.cast_unsigned());
        Reach { access, mask, addresses, lane, start }.read(&object.cells.bytes)
    }
}

impl Machine<'_> {
    /// For a run of instructions that leave the machine as it is.
    #[inline(always)]
    pub fn inputs(&self) -> Inputs<'_> {
        let is_noted = self.slice.is_over() || self.order.replay.weak_loads_poll || self.touches.is_some();
        Inputs { objects: if is_noted { &[] } else { &self.memory.global }, last: &self.memory.last_inputs }
    }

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
        let (target, reach) = self.target(access, mask, addresses, false)?;
        let object = &self.memory.objects(target.space)[target.object];
        values.blend(mask, &reach.read(&object.cells.bytes)?);
        let is_input = object.history.is_input();
        let is_noted = self.watches_loads(target.space, object) || self.options.blocks.is_some() && !is_input;
        if is_noted || object.cells.is_tagged() || self.touches.is_some() {
            let offsets = reach.offsets(object.cells.bytes.len())?;
            return Some(self.note_loads(access, &target, mask, &offsets));
        }
        if is_input {
            self.memory.last_inputs.0[LastInputs::entry(access)] = target.object;
        }
        Some(Loaded::default())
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
        let extent = extent(offsets, size);
        if self.watches_loads(target.space, object) {
            loaded.racy = self.watch_loads(access, (target.space, target.object), mask, offsets, &extent);
        }
        if self.options.blocks.is_some() {
            self.memory.objects_mut(target.space)[target.object].note_loaded(extent);
        }
        if self.touches.is_some() {
            self.note_touches(access, target, mask.lanes(), offsets, Some(loaded));
        }
        loaded
    }

    /// Adds an access of a warp to the touches, if they are listed. With nothing `loaded` it is a store.
    #[inline(never)]
    pub(super) fn note_touches(
        &mut self,
        access: &Access,
        target: &Target,
        lanes: impl Iterator<Item = usize>,
        offsets: &Lanes<u32>,
        loaded: Option<Loaded>,
    ) {
        let Some(touches) = &mut self.touches else { return };
        let object = &self.memory.objects(target.space)[target.object];
        let size = access.size as usize;
        let Loaded { tagged, racy } = loaded.unwrap_or_default();
        touches.extend(lanes.map(|lane| {
            let offset = offsets[lane] as usize;
            let tags = if tagged.has(lane) { object.cells.tags(offset, size) } else { &[] };
            let tag = tags.iter().copied().find(|&tag| tag != 0).unwrap_or(0);
            let generic = object.base + offset as u64;
            Touch { lane, generic, size, store: loaded.is_none(), tag, racy: racy.has(lane) }
        }));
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
        let (target, reach) = self.target(access, mask, addresses, true)?;
        let cells = &mut self.memory.objects_mut(target.space)[target.object].cells;
        let size = access.size as usize;
        let offsets = reach.offsets(cells.bytes.len())?;
        if cells.is_tagged() {
            mask.lanes().for_each(|lane| cells.set_tags(offsets[lane] as usize, size, &[]));
        }
        self.watch_stores(access, (target.space, target.object), mask, &offsets, |bytes, lane| {
            by_size!(size, replace::<T>(bytes, offsets[lane] as usize, values[lane]))
        });
        if self.touches.is_some() {
            self.note_touches(access, &target, self.plan.lanes(mask), &offsets, None);
        }
        Some(())
    }

    #[inline(always)]
    pub(super) fn target<'a>(
        &self,
        access: &'a Access,
        mask: Mask,
        addresses: &'a Lanes<u64>,
        stores: bool,
    ) -> Option<(Target, Reach<'a, Lanes<u64>>)> {
        let lane = mask.first()?;
        let first = addresses[lane];
        let address = first.wrapping_add_signed(access.offset);
        let (space, generic) = self.memory.resolve(access.space, address)?;
        let (object, offset, _) = self.memory.find(space, generic)?;
        let is_aligned = access.misalignment(address) == 0;
        let reach = Reach { access, mask, addresses, lane, start: first.wrapping_sub(offset as u64) };
        (is_aligned && self.can_go_at_once(access, space, object, stores)).then_some((Target { space, object }, reach))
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
        let is_unlisted = || self.options.blocks.is_some() && space == Space::Global && object.role != Role::Buffer;
        access.is_plain() && u32::try_from(object.size()).is_ok() && !(stores && (object.read_only || is_unlisted()))
    }
}

/// A range that holds the `size` bytes at each offset.
#[inline(always)]
fn extent(offsets: &Lanes<u32>, size: usize) -> Range<usize> {
    let lowest = offsets.iter().fold(u32::MAX, |least, &offset| least.min(offset));
    let highest = offsets.iter().fold(0, |most, &offset| most.max(offset));
    lowest as usize..highest as usize + size
}
