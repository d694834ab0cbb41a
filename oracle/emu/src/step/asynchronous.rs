//! mbarriers, clusters and tensor maps. The machine keeps their state.

use warpsmith_launch::TensorMap;
use warpsmith_machine::{Access, LANES, Lanes, Mask, Mbarrier, Space, Stop, Unit};

use super::bulk::Update;
use super::{Progress, Step};
use crate::asynchronous::Async;
use crate::code::{Address, Reg};

/// In bytes.
pub(super) const MBARRIER_SIZE: u32 = 8;

impl Step<'_, '_> {
    pub(super) fn asynchronous(&mut self, action: &Async) -> Result<Progress, Stop> {
        let (mask, site) = (self.rows.mask, self.site);
        match *action {
            Async::Mbarrier { action, address, ordering, operand, receivers, result } => {
                let access = Access { ordering, ..address.access(MBARRIER_SIZE, site) };
                let (addresses, operands) = (self.rows.values(address.base), self.rows.values(operand));
                if let Some(receivers) = receivers {
                    self.multicast(action, &access, [&addresses, &operands], receivers)?;
                } else {
                    let results = self.machine.operations().mbarrier(action, &access, mask, &addresses, &operands)?;
                    result.into_iter().for_each(|result| self.put_clean(result, results));
                }
            }
            Async::Bulk(ref copy) => mask.lanes().try_for_each(|lane| self.bulk_copy(copy, lane))?,
            Async::CommitBulk => self.machine.operations().commit_bulk(mask),
            Async::WaitForBulk { kept, completion } => {
                self.machine.operations().wait_for_bulk(mask, kept, completion, site)
            }
            Async::Store { to, ref values, size, update, mbarrier } => {
                self.store_async(to, values, size, update.map(|alu| Update { alu, size }), mbarrier)?
            }
            Async::Clear { start, size } => mask.lanes().try_for_each(|lane| self.clear_bytes(start, size, lane))?,
            Async::Cancel { response, mbarrier, tells_all_blocks } => {
                mask.lanes().try_for_each(|lane| self.cancel_cluster([response, mbarrier], tells_all_blocks, lane))?
            }
            Async::ReleaseMaps => self.machine.operations().release_tensor_maps(mask, site),
            Async::AcquireMap(map) => {
                for lane in mask.lanes() {
                    let generic = self.address_of(map, lane);
                    self.machine.operations().acquire_tensor_map(Mask::only(lane), generic, site);
                }
            }
            Async::ReplaceField { map, ref bytes, value } => {
                let mut access = map.access(bytes.len() as u32, site);
                access.offset = access.offset.wrapping_add(bytes.start as i64);
                self.machine.store(&access, mask, &self.rows.values(map.base), &self.rows.values(value))?;
            }
            Async::PublishMap { to, from } => return self.publish_map(to, from),
            Async::ArriveAtCluster(semantics) => self.machine.arrive_at_cluster(mask, semantics, site)?,
            Async::WaitForCluster => {
                let group = self.group();
                if !self.machine.wait_for_cluster(self.warp, group, site)? {
                    return Ok(Progress::Waiting);
                }
            }
            Async::Locate { result, address, rank } => {
                let (addresses, map) = (self.rows.values(address), self.machine.map());
                let results = Lanes::from_fn(|lane| match rank {
                    Some(rank) => map.in_block_of_rank(addresses[lane], self.rows.row(rank)[lane]),
                    None => map.rank_at(addresses[lane]).into(),
                });
                self.put_clean(result, results);
            }
        }
        Ok(Progress::Done)
    }

    pub(super) fn put_clean(&mut self, result: Reg, values: Lanes<u64>) {
        self.rows.put_values(result, values);
        self.taints.clear(result, self.rows.mask);
    }

    /// A bit for each rank in the mask of a multicast, which counts only as far as it is wide.
    pub(super) fn receivers(&self, mask: Reg, lane: usize) -> Mask {
        Mask(self.rows.row(mask)[lane]) & Mask::below(mask.bits().into())
    }

    /// Does `action` to the mbarrier at the same place in each block that `receivers` names.
    fn multicast(
        &mut self,
        action: Mbarrier,
        access: &Access,
        [addresses, operands]: [&Lanes<u64>; 2],
        receivers: Reg,
    ) -> Result<(), Stop> {
        for rank in 0..receivers.bits().into() {
            let lanes = self.rows.mask & Mask::from_fn(|lane| self.receivers(receivers, lane).has(rank as usize));
            let addresses = Lanes::from_fn(|lane| self.machine.map().in_block_of_rank(addresses[lane], rank));
            self.machine.operations().mbarrier(action, access, lanes, &addresses, operands)?;
        }
        Ok(())
    }

    fn clear_bytes(&mut self, start: Address, size: Reg, lane: usize) -> Result<(), Stop> {
        const UNIT: u32 = 8;
        let size = self.rows.values(size)[lane];
        let address = self.rows.get(start.base, lane);
        let access = start.access(UNIT, self.site);
        let is_shared = start.space == Space::Shared
            || self.machine.addressing().space_of(self.address_of(start, lane)) == Space::Shared;
        if !is_shared || !size.is_multiple_of(UNIT.into()) {
            return Err(self.undefined(lane, format!("`st.bulk` needs shared memory, and a multiple of {UNIT} bytes")));
        }
        self.machine.map().check_range(&access, lane, address, size)?;
        self.machine.spend(size / (LANES as u64 * 4));
        self.machine.write(&access, lane, address, &vec![0; size as usize], &[])
    }

    fn cancel_cluster(
        &mut self,
        [to, mbarrier]: [Address; 2],
        tells_all_blocks: bool,
        lane: usize,
    ) -> Result<(), Stop> {
        let response = self.machine.operations().cancel_cluster(self.site)?.map(u32::to_le_bytes);
        let response = response.as_flattened();
        let (access, signal) = (to.access(response.len() as u32, self.site), mbarrier.access(MBARRIER_SIZE, self.site));
        let own = self.machine.ids().cluster_rank();
        let ranks =
            if tells_all_blocks { 0..self.machine.ids().cluster_shape().iter().product() } else { own..own + 1 };
        let mut operations = self.machine.operations();
        let operation = operations.issue(Unit::Copier, Mask::only(lane));
        for rank in ranks {
            let [to, mbarrier] =
                [to, mbarrier].map(|it| operations.map().in_block_of_rank(self.rows.get(it.base, lane), rank));
            operations.deliver(operation, &access, (lane, to), response, &[])?;
            operations.complete_bytes(operation, &signal, (lane, mbarrier), response.len() as u32)?;
        }
        Ok(())
    }

    fn store_async(
        &mut self,
        to: Address,
        values: &[Reg],
        size: usize,
        update: Option<Update>,
        mbarrier: Address,
    ) -> Result<(), Stop> {
        let whole = size * values.len();
        let (access, signal) = (to.access(whole as u32, self.site), mbarrier.access(MBARRIER_SIZE, self.site));
        let tainted = self.storing_taint(values, 8 * size as u8)?;
        for lane in self.rows.mask.lanes() {
            let bytes = self.elements(values, lane, size);
            let tags = if tainted.has(lane) { self.element_tags(values, lane, size) } else { Default::default() };
            let operation = self.machine.operations().issue(Unit::Copier, Mask::only(lane));
            self.land(
                (operation, lane),
                &access,
                self.rows.get(to.base, lane),
                (&bytes[..whole], &tags[..whole]),
                update,
            )?;
            let mbarrier = self.rows.get(mbarrier.base, lane);
            self.machine.operations().complete_bytes(operation, &signal, (lane, mbarrier), whole as u32)?;
        }
        Ok(())
    }

    /// The warp copies as one, so all that its lanes do is ordered with the copy.
    fn publish_map(&mut self, to: Address, from: Address) -> Result<Progress, Stop> {
        const PART: usize = TensorMap::SIZE / LANES;
        if self.gather_warp()? == Progress::Waiting {
            return Ok(Progress::Waiting);
        }
        self.machine.order_lanes(Mask::ALL, self.site);
        for lane in 0..LANES {
            let [target, source] = [to, from].map(|it| self.rows.get(it.base, lane).wrapping_add((PART * lane) as u64));
            let (mut bytes, mut tags) = ([0; PART], [0; PART]);
            let access = from.access(PART as u32, self.site);
            self.machine.operations().fetch(None, &access, (lane, source), &mut bytes, &mut tags)?;
            self.machine.write(&to.access(PART as u32, self.site), lane, target, &bytes, &tags)?;
        }
        self.machine.order_lanes(Mask::ALL, self.site);
        self.machine.operations().release_tensor_maps(Mask::ALL, self.site);
        Ok(Progress::Done)
    }
}
