//! mbarriers and clusters, and what all asynchronous operations share.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Access, Lanes, Mask, Mbarrier, Operation, Stop, Unit};

use super::turn::Turn;
use crate::asynchronous::{Async, Staged};
use crate::code::{Item, Place};
use crate::pointers::as_pointer;
use crate::shadow::CONTROL;
use crate::taint::{Taint, Val};

/// The ranks in a mask of blocks.
pub(super) fn ranks(blocks: u64) -> impl Iterator<Item = u32> {
    Mask(blocks as u32).lanes().map(|rank| rank as u32)
}

impl Turn<'_, '_, '_> {
    /// Runs `action`, whose accesses an audit holds to the promises too.
    pub(super) fn audited<T>(&mut self, action: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<T, Stop> {
        if !self.run.scope.audits {
            return action(self);
        }
        self.machine.record_touches();
        let result = action(self)?;
        let touches = self.machine.take_touches();
        self.check_touches(&touches, None)?;
        Ok(result)
    }

    /// Whether the lanes go on.
    pub(super) fn asynchronous(&mut self, op: &Async) -> Result<bool, Stop> {
        let mask = self.mask;
        let site = self.site();
        match *op {
            Async::Mbarrier { action, at, operand, result } => self.mbarrier(action, at, operand, result)?,
            Async::Mbarriers { action, at, operand, blocks } => self.mbarriers(action, at, operand, blocks)?,
            Async::Copy(ref copy) => self.bulk_copy(copy)?,
            Async::Store { target, value, mbarrier } => self.store_later(target, value, mbarrier)?,
            Async::CommitCopies => self.machine.operations().commit_bulk(mask),
            Async::WaitForCopies { kept, completion } => {
                self.machine.operations().wait_for_bulk(mask, kept, completion, site)
            }
            Async::ReleaseMaps => self.machine.operations().release_tensor_maps(mask, site),
            Async::AcquireMap(map) => {
                for (generic, lanes) in super::turn::by_value(self.addresses(map)?, mask) {
                    self.machine.operations().acquire_tensor_map(lanes, generic, site);
                }
            }
            Async::ArriveAtCluster(semantics) => self.machine.arrive_at_cluster(mask, semantics, site)?,
            Async::WaitForCluster => {
                let group = self.group();
                if !self.machine.wait_for_cluster(self.warp, group, site)? {
                    return Ok(false);
                }
                self.share_control_taint();
            }
            Async::Locate { dst, pointer, rank } => self.locate(dst, pointer, rank),
            Async::CancelCluster { response, mbarrier, tells_all } => {
                self.cancel_cluster(response, mbarrier, tells_all)?
            }
        }
        Ok(true)
    }

    /// The lanes have waited for other threads, any of which may have gone another way.
    fn share_control_taint(&mut self) {
        let ids = self.machine.ids();
        let cluster_of = |block: [u32; 3]| [0, 1, 2].map(|axis| block[axis] / ids.cluster_shape()[axis]);
        let own = cluster_of(ids.block_index());
        if self.run.state.tainted_blocks.iter().any(|&block| cluster_of(block) == own) {
            self.taint_control(self.mask);
        }
    }

    /// An operand that says what is done, or where. It may well depend on where a variable lies, as a descriptor does.
    pub(super) fn steering(&mut self, item: Item) -> Result<Lanes<u64>, Stop> {
        let is_fixed = |lane| as_pointer(self.get(item.reg, lane), item.width).is_certain();
        if !self.tainted(item.reg).lanes().all(is_fixed) {
            self.rely_on(item.reg, item.width, "an operand that steers the operation is")?;
        }
        Ok(*self.row(item.reg))
    }

    /// Such an operand, which all the running lanes must agree on.
    pub(super) fn uniform(&mut self, item: Item) -> Result<u64, Stop> {
        let values = self.steering(item)?;
        let first = values[self.mask.first().unwrap_or(0)];
        match self.mask.lanes().find(|&lane| values[lane] != first) {
            Some(lane) => Err(self.undefined(lane, "the lanes of a warp differ in an operand that they must share")),
            None => Ok(first),
        }
    }

    pub(super) fn addresses(&mut self, Place { address, access }: Place) -> Result<Lanes<u64>, Stop> {
        self.rely_on_address(address, &Access { size: access.size.max(1), ..access })?;
        Ok(*self.row(address))
    }

    pub(super) fn undefined(&self, lane: usize, message: impl Into<String>) -> Stop {
        self.fault(FaultKind::Undefined, Mask::only(lane), message)
    }

    /// `size` bytes that `operation` loads for the lane.
    pub(super) fn fetch(
        &mut self,
        operation: Operation,
        access: &Access,
        at: (usize, u64),
        size: usize,
    ) -> Result<Staged, Stop> {
        let mut staged = Staged::zeros(size);
        self.machine.operations().fetch(Some(operation), access, at, &mut staged.bytes, &mut staged.tags)?;
        Ok(staged)
    }

    pub(super) fn deliver(
        &mut self,
        operation: Operation,
        access: &Access,
        (lane, address): (usize, u64),
        staged: &Staged,
    ) -> Result<(), Stop> {
        let spoilt = self.control.tainted.has(lane).then(|| vec![CONTROL; staged.tags.len()]);
        let tags = spoilt.as_ref().unwrap_or(&staged.tags);
        self.machine.operations().deliver(operation, access, (lane, address), &staged.bytes, tags)
    }

    fn mbarrier(&mut self, action: Mbarrier, at: Place, operand: Item, result: Option<Item>) -> Result<(), Stop> {
        let addresses = self.addresses(at)?;
        let operands = self.steering(operand)?;
        let results = self.machine.operations().mbarrier(action, &at.access, self.mask, &addresses, &operands)?;
        if let Some(result) = result {
            self.write(result.reg, &results);
            if !matches!(action, Mbarrier::HasLayout(_)) {
                self.run.state.order_shows = true;
                self.share_control_taint();
            }
        }
        Ok(())
    }

    fn mbarriers(&mut self, action: Mbarrier, at: Place, operand: Item, blocks: Item) -> Result<(), Stop> {
        let addresses = self.addresses(at)?;
        let operands = self.steering(operand)?;
        let blocks = self.steering(blocks)?;
        for (lane, rank) in self.mask.lanes().flat_map(|lane| ranks(blocks[lane]).map(move |rank| (lane, rank))) {
            let address = Lanes::splat(self.machine.map().in_block_of_rank(addresses[lane], rank));
            let mut operations = self.machine.operations();
            operations.mbarrier(action, &at.access, Mask::only(lane), &address, &operands)?;
        }
        Ok(())
    }

    fn locate(&mut self, dst: Item, pointer: Item, rank: Option<Item>) {
        for lane in self.mask.lanes() {
            let address = self.get(pointer.reg, lane);
            let mut unknown = address.unknown(pointer.width);
            let bits = match rank.map(|rank| self.get(rank.reg, lane)) {
                Some(rank) => {
                    unknown = unknown.merge(rank.unknown(32));
                    self.machine.map().in_block_of_rank(address.bits, rank.bits as u32)
                }
                None => self.machine.map().rank_at(address.bits).into(),
            };
            let taint = if address.taint.is_poison() { Taint::Poison } else { unknown.spread(dst.width).into() };
            self.set(dst.reg, lane, Val { bits, taint });
        }
    }

    /// `operation` stores `staged` at the first address, and tells the mbarrier at the second.
    fn send(
        &mut self,
        (operation, lane): (Operation, usize),
        [(target, to), (mbarrier, signal)]: [(Place, u64); 2],
        staged: &Staged,
    ) -> Result<(), Stop> {
        self.deliver(operation, &target.access, (lane, to), staged)?;
        self.machine.operations().complete_bytes(operation, &mbarrier.access, (lane, signal), staged.bytes.len() as u32)
    }

    fn store_later(&mut self, target: Place, value: Item, mbarrier: Place) -> Result<(), Stop> {
        let targets = self.addresses(target)?;
        let mbarriers = self.addresses(mbarrier)?;
        for lane in self.mask.lanes() {
            let mut staged = Staged::default();
            for word in value.words() {
                let val = self.get(word.reg, lane);
                staged.push(&mut self.run.state.shadow, &val, word.width);
            }
            let operation = self.machine.operations().issue(Unit::Copier, Mask::only(lane));
            self.send((operation, lane), [(target, targets[lane]), (mbarrier, mbarriers[lane])], &staged)?;
        }
        Ok(())
    }

    fn cancel_cluster(&mut self, response: Place, mbarrier: Place, tells_all: bool) -> Result<(), Stop> {
        let responses = self.addresses(response)?;
        let mbarriers = self.addresses(mbarrier)?;
        let site = self.site();
        let blocks: u32 = self.machine.ids().cluster_shape().iter().product();
        let own = self.machine.ids().cluster_rank();
        self.run.state.order_shows = true;
        for lane in self.mask.lanes() {
            let words = self.machine.operations().cancel_cluster(site)?;
            let mut staged = Staged::default();
            words.into_iter().for_each(|word| staged.push(&mut self.run.state.shadow, &Val::exact(word.into()), 32));
            let operation = self.machine.operations().issue(Unit::Copier, Mask::only(lane));
            for rank in if tells_all { 0..blocks } else { own..own + 1 } {
                let ends = [(response, responses[lane]), (mbarrier, mbarriers[lane])]
                    .map(|(place, address)| (place, self.machine.map().in_block_of_rank(address, rank)));
                self.send((operation, lane), ends, &staged)?;
            }
        }
        Ok(())
    }
}
