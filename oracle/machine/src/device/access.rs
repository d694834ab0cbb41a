//! Loads, stores and atomics, one lane at a time. Every check and every record is made here; the warp-wide calls only
//! skip those that cannot apply.

use super::Tag;
use super::footprint::size_of_tags;
use super::locate::{Spot, Verb};
use crate::order::{Effect, Store, value_of};
use crate::{Lanes, Machine, Mask, MemoryMap, Ordering, Proxy, Rmw, Site, Space, Stop};

/// The size of the widest atomic operation, in bytes.
const WIDEST_ATOMIC: usize = 16;

/// What all lanes of one load or store have in common.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub space: Space,
    /// In bytes. The calls that take a slice use its length.
    pub size: u32,
    /// A power of two, of which the address with its offset must be a multiple.
    pub align: u64,
    /// Added to each address.
    pub offset: i64,
    pub ordering: Ordering,
    pub proxy: Proxy,
    pub site: Site,
}

impl Access {
    /// A plain access with no offset, aligned to its size.
    #[inline(always)]
    pub fn new(space: Space, size: u32, site: Site) -> Self {
        Self { space, size, align: size.into(), offset: 0, ordering: Ordering::WEAK, proxy: Proxy::Generic, site }
    }

    /// The low bits of `address` that its alignment forbids.
    #[inline(always)]
    pub(super) fn misalignment(&self, address: u64) -> u64 {
        address & (self.align.max(1) - 1)
    }
}

/// The lanes whose loaded value is not simply its bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loaded {
    /// Some byte has a tag; [`MemoryMap::tags`] has them.
    pub tagged: Mask,
    /// The load races with a store, earlier or later; [`Machine::race`] says which.
    pub racy: Mask,
}

impl std::ops::BitOrAssign for Loaded {
    fn bitor_assign(&mut self, other: Self) {
        self.tagged |= other.tagged;
        self.racy |= other.racy;
    }
}

/// The location of one lane's atomic operation.
#[derive(Debug)]
pub struct AtomicCell<'a> {
    /// Little-endian, zero-extended.
    pub value: u128,
    /// One for each byte.
    pub tags: &'a mut [Tag],
    /// Where the location is; never `Generic`. Whether an atomic may go there is the executor's to say.
    pub space: Space,
}

/// One lane's access, as [`Machine::record_touches`] notes it. An atomic is a load, and then perhaps a store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touch {
    pub lane: usize,
    pub generic: u64,
    pub size: usize,
    pub store: bool,
    /// For a load: the first tag that was not 0, or else 0.
    pub tag: Tag,
    pub racy: bool,
}

impl Machine<'_> {
    /// One lane loads any number of bytes.
    #[inline]
    pub fn read(&mut self, access: &Access, lane: usize, address: u64, bytes: &mut [u8]) -> Result<Loaded, Stop> {
        if bytes.is_empty() {
            return Ok(Loaded::default());
        }
        let spot = self.locate(access, Verb::Load, lane, address, bytes.len())?;
        let (inside, overhang) = bytes.split_at_mut(spot.size);
        inside.copy_from_slice(&self.cells(&spot).bytes[spot.bytes()]);
        overhang.fill(self.profile.fresh_byte);
        let loaded = self.note_read(access, lane, &spot);
        self.log_load(access, lane, &spot);
        if let Some(sighting) = self.sight(access, lane, &spot) {
            self.log_sighting(sighting, lane, Effect::Reads);
            if let Some(stale) = sighting.stale {
                inside.copy_from_slice(&stale.to_le_bytes()[..spot.size]);
                return Ok(loaded);
            }
        }
        self.observe(access, lane, &spot);
        Ok(loaded)
    }

    /// One lane stores any number of bytes. `tags` is empty, for zeros, or as long as `bytes`.
    #[inline]
    pub fn write(
        &mut self,
        access: &Access,
        lane: usize,
        address: u64,
        bytes: &[u8],
        tags: &[Tag],
    ) -> Result<(), Stop> {
        self.order.count_store();
        self.write_lane(access, lane, address, bytes, tags)
    }

    #[inline]
    pub(super) fn write_lane(
        &mut self,
        access: &Access,
        lane: usize,
        address: u64,
        bytes: &[u8],
        tags: &[Tag],
    ) -> Result<(), Stop> {
        if bytes.is_empty() {
            return Ok(());
        }
        let spot = self.locate(access, Verb::Store, lane, address, bytes.len())?;
        if let Some(sighting) = self.sight(access, lane, &spot) {
            self.log_sighting(sighting, lane, Effect::Stores(value_of(bytes)));
            if sighting.stale.is_some() {
                // The store that it lags behind has overwritten it.
                let latest = &sighting.latest.to_le_bytes()[..spot.size];
                return self.commit(access, lane, &spot, latest, &[], Store::Modify);
            }
        }
        self.commit(access, lane, &spot, bytes, tags, Store::Plain)
    }

    /// Gives each lane of `mask` in turn its location, of up to 16 bytes. `update` reads the old value from the cell,
    /// and returns whether to store what it has left there. The order of the lanes depends on the seed alone.
    pub fn atomic(
        &mut self,
        access: &Access,
        rmw: Rmw,
        mask: Mask,
        addresses: &Lanes<u64>,
        update: &mut dyn FnMut(usize, &mut AtomicCell<'_>) -> bool,
    ) -> Result<Loaded, Stop> {
        let size = (access.size as usize).min(WIDEST_ATOMIC);
        let mut loaded = Loaded::default();
        self.order.count_store();
        for lane in self.plan.lanes(mask) {
            let spot = self.locate(access, Verb::Atomic, lane, addresses[lane], size)?;
            let mut bytes = [0; WIDEST_ATOMIC];
            let mut tags = [0; WIDEST_ATOMIC];
            let cells = self.cells(&spot);
            bytes[..size].copy_from_slice(&cells.bytes[spot.bytes()]);
            let old_tags = cells.tags(spot.offset, size);
            tags[..old_tags.len()].copy_from_slice(old_tags);
            if let Rmw::CompareExchange { .. } = rmw {
                self.note_swap(access, lane, &spot);
            }
            loaded |= self.note_read(access, lane, &spot);
            let latest = u128::from_le_bytes(bytes);
            let sighting = self.sight(access, lane, &spot);
            let stale = sighting.and_then(|sighting| sighting.stale);
            let mut cell = AtomicCell { value: stale.unwrap_or(latest), tags: &mut tags[..size], space: spot.space };
            let stores = update(lane, &mut cell);
            if let Some(sighting) = sighting {
                let new = value_of(&cell.value.to_le_bytes()[..size]);
                if stale.is_some_and(|stale| stores && new != stale) {
                    return Err(Stop::not_modelled("an update of a value that has been overwritten", access.site));
                }
                self.log_sighting(sighting, lane, if stores { Effect::Updates(new) } else { Effect::Reads });
                cell.value = if stale.is_some() { latest } else { new };
            }
            match rmw {
                _ if stale.is_some() => {}
                Rmw::Reduce => {}
                Rmw::CompareExchange { failure } if !stores => {
                    let ordering = Ordering { semantics: failure, ..access.ordering };
                    self.observe(&Access { ordering, ..*access }, lane, &spot);
                }
                _ => self.observe(access, lane, &spot),
            }
            // Whatever races with the read of a read-modify-write races with its write, so only that is remembered.
            if stores {
                self.commit(access, lane, &spot, &cell.value.to_le_bytes()[..size], cell.tags, Store::Modify)?;
            } else {
                self.log_load(access, lane, &spot);
            }
        }
        Ok(loaded)
    }

    /// Sets the tags of the bytes at `address` plus the access's offset, as far as the object there goes. This is no
    /// access: use it after a store, or where a slot's lifetime starts or ends.
    pub fn set_tags(&mut self, access: &Access, lane: usize, address: u64, tags: &[Tag]) {
        if let Some(spot) = self.spot(access.space, lane, address.wrapping_add_signed(access.offset)) {
            let size = spot.size.min(tags.len());
            self.put_tags(&spot.at_most(size), &tags[..size]);
        }
    }

    /// The bytes at `spot`, and whether any has a tag.
    pub(crate) fn held_at(&self, spot: &Spot) -> (&[u8], bool) {
        let cells = self.cells(spot);
        (&cells.bytes[spot.bytes()], cells.tags(spot.offset, spot.size).iter().any(|&tag| tag != 0))
    }

    /// Starts a list of all accesses, for [`take_touches`](Self::take_touches).
    pub fn record_touches(&mut self) {
        self.touches = Some(Vec::new());
    }

    /// Ends the list.
    pub fn take_touches(&mut self) -> Vec<Touch> {
        self.touches.take().unwrap_or_default()
    }

    #[inline]
    fn note_poll(&mut self, access: &Access, spot: &Spot, lane: usize) {
        if (!access.ordering.is_weak() || self.order.replay.weak_loads_poll) && spot.space != Space::Local {
            self.slice.poll(access.site, lane, self.memory.version);
        }
    }

    /// Checks and notes the read of one lane. The memory model does not remember it yet.
    #[inline]
    fn note_read(&mut self, access: &Access, lane: usize, spot: &Spot) -> Loaded {
        self.note_poll(access, spot, lane);
        self.note_interleaving(access, Verb::Load, lane, spot);
        let tag = self.cells(spot).tags(spot.offset, spot.size).iter().copied().find(|&tag| tag != 0);
        if self.options.blocks.is_some() && spot.space == Space::Global {
            self.memory.global[spot.index].note_loaded(spot.bytes());
        }
        let racy = self.check_load(access, lane, spot);
        if let Some(touches) = &mut self.touches {
            let tag = tag.unwrap_or(0);
            touches.push(Touch { lane, generic: spot.generic, size: spot.size, store: false, tag, racy });
        }
        let only = |holds: bool| Mask(u32::from(holds) << lane);
        Loaded { tagged: only(tag.is_some()), racy: only(racy) }
    }

    #[inline]
    pub(crate) fn commit(
        &mut self,
        access: &Access,
        lane: usize,
        spot: &Spot,
        bytes: &[u8],
        tags: &[Tag],
        kind: Store,
    ) -> Result<(), Stop> {
        self.note_interleaving(access, Verb::Store, lane, spot);
        if spot.space != Space::Local {
            self.watch_store(access, lane, spot, bytes, kind);
            self.check_skipped_barrier(Mask::only(lane), access.site)?;
        }
        if let Some(touches) = &mut self.touches {
            touches.push(Touch { lane, generic: spot.generic, size: spot.size, store: true, tag: 0, racy: false });
        }
        self.cells_mut(spot).bytes[spot.bytes()].copy_from_slice(bytes);
        self.put_tags(spot, tags);
        Ok(())
    }

    /// The first tag of an object costs as much as all. If that is too much it is dropped, and the run ends.
    #[inline]
    fn put_tags(&mut self, spot: &Spot, tags: &[Tag]) {
        let cells = self.cells(spot);
        let is_first = spot.space != Space::Local && cells.tags.is_empty() && tags.iter().any(|&tag| tag != 0);
        let size = size_of_tags(cells.bytes.len() as u64);
        if is_first && !self.memory.charge_shadow(size) {
            return self.slice.interrupt();
        }
        self.cells_mut(spot).set_tags(spot.offset, spot.size, tags);
    }
}

impl MemoryMap<'_, '_> {
    /// Checks a load of `size` bytes and makes none, so that a caller need not make room for a length that is absurd.
    pub fn check_range(&self, access: &Access, lane: usize, address: u64, size: u64) -> Result<(), Stop> {
        let size = usize::try_from(size).unwrap_or(usize::MAX);
        if size == 0 { Ok(()) } else { self.locate(access, Verb::Load, lane, address, size).map(drop) }
    }

    /// Fills `tags` with those of the bytes at `address` plus the access's offset, which `lane` has just loaded.
    pub fn tags(&self, access: &Access, lane: usize, address: u64, tags: &mut [Tag]) {
        tags.fill(0);
        if let Some(spot) = self.spot(access.space, lane, address.wrapping_add_signed(access.offset)) {
            let found = self.cells(&spot).tags(spot.offset, spot.size.min(tags.len()));
            tags[..found.len()].copy_from_slice(found);
        }
    }
}
