//! The proxy through which a copy reads its tensor map (ISA 9.7.13.4).
//!
//! A map that the launch has stored in global memory needs two fences before its use: one that releases the store to that
//! proxy, and one with which the block that uses it acquires it. Only their times are compared, so a fence in the wrong
//! thread can be missed.

use warpsmith_launch::{Fault, FaultKind, SynchroniserKind, TensorMap};

use super::Event;
use super::plane::{bytes_in, pages_of};
use crate::device::Verb;
use crate::{Access, Mask, Operations, Semantics, Site, Space, Stop};

const MAP_ALIGN: u64 = 64;

impl Operations<'_, '_> {
    fn map_fence(&mut self, mask: Mask, site: Site) -> Event {
        self.order.synchronisers.insert(site, SynchroniserKind::Fence);
        let first = self.thread(0);
        self.order.clocks.signal(first, mask, Semantics::Release, 0)
    }

    /// `fence.proxy.tensormap::generic.release`, which is also the end of `tensormap.cp_fenceproxy`.
    pub fn release_tensor_maps(&mut self, mask: Mask, site: Site) {
        self.maps_released = self.map_fence(mask, site);
    }

    /// `fence.proxy.tensormap::generic.acquire`, of the map at a `generic` address.
    pub fn acquire_tensor_map(&mut self, mask: Mask, generic: u64, site: Site) {
        let event = self.map_fence(mask, site);
        self.current.maps_acquired.insert(generic, event);
    }

    /// Reads the map of a copy by `lane`.
    pub fn fetch_tensor_map(&mut self, access: &Access, (lane, address): (usize, u64)) -> Result<TensorMap, Stop> {
        let access = &Access { align: MAP_ALIGN, ..*access };
        let mut map = TensorMap([0; TensorMap::SIZE]);
        let mut tags = [0; TensorMap::SIZE];
        self.fetch(None, access, (lane, address), &mut map.0, &mut tags)?;
        if tags.iter().any(|&tag| tag != 0) {
            return Err(Stop::not_modelled("a tensor map of which some bytes are not fixed", access.site));
        }
        let spot = self.locate(access, Verb::Load, lane, address, TensorMap::SIZE)?;
        if spot.space != Space::Global {
            return Ok(map);
        }
        let stores = &self.memory.objects(spot.space)[spot.index].history.stores;
        let on_page =
            |(page, within)| stores.get(page, bytes_in(within)).map(move |(bytes, it)| it.narrowed(page, bytes));
        let Some(store) = pages_of(spot.bytes()).flat_map(on_page).max_by_key(|store| store.time) else {
            return Ok(map);
        };
        let missing = if self.maps_released < store.time {
            "release"
        } else if self.current.maps_acquired.get(&spot.generic).is_none_or(|&acquired| acquired < store.time) {
            "acquire"
        } else {
            return Ok(map);
        };
        let message =
            format!("a tensor map is used with no `fence.proxy.tensormap::generic.{missing}` since its store");
        let fault = Fault::new(FaultKind::Race, self.place(lane, access.site), message);
        Err(fault.with_other(self.place_of(store.thread(), store.site)).into())
    }
}
