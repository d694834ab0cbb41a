//! Copies and fills of any number of bytes, with their tags.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Access, Mask, Stop, Tag};

use super::turn::Turn;
use crate::code::{Item, Place, Reg};
use crate::shadow::{CONTROL, UNDEF};

/// A copy of this many bytes counts as one step.
const BYTES_PER_STEP: u64 = 64;

impl Turn<'_, '_, '_> {
    pub(super) fn copy_memory(&mut self, to: &Place, from: &Place, size: Item, may_overlap: bool) -> Result<(), Stop> {
        let lanes = self.sized_lanes(size)?;
        self.within(lanes, |turn| {
            turn.rely_on_address(to.address, &Access { size: 1, ..to.access })?;
            let unfixed = turn.unfixed_addresses(from.address, &Access { size: 1, ..from.access })?;
            lanes.lanes().try_for_each(|lane| {
                turn.copy_lane(to, from, lane, turn.row(size.reg)[lane], may_overlap, unfixed.has(lane))
            })
        })
    }

    fn copy_lane(
        &mut self,
        to: &Place,
        from: &Place,
        lane: usize,
        size: u64,
        may_overlap: bool,
        unfixed: bool,
    ) -> Result<(), Stop> {
        let source = self.row(from.address)[lane];
        self.machine.map().check_range(&from.access, lane, source, size)?;
        let [target_start, source_start] = [to, from].map(|Place { address, access }| {
            self.row(*address)[lane]
                .wrapping_add_signed(access.offset)
                .wrapping_add(self.machine.addressing().window(access.space))
        });
        if !may_overlap && (1..size).contains(&target_start.abs_diff(source_start)) {
            return Err(self.fault(
                FaultKind::Undefined,
                Mask::only(lane),
                "`llvm.memcpy` between ranges that overlap",
            ));
        }
        let (mut bytes, mut tags) = (vec![0; size as usize], Vec::new());
        let loaded = self.machine.read(&from.access, lane, source, &mut bytes)?;
        if !loaded.racy.is_empty() || unfixed {
            tags.resize(bytes.len(), if unfixed { CONTROL } else { self.racy_tag(lane) });
        } else if !loaded.tagged.is_empty() {
            tags.resize(bytes.len(), 0);
            self.machine.map().tags(&from.access, lane, source, &mut tags);
        }
        self.write_bytes(to, lane, &bytes, tags)
    }

    pub(super) fn fill_memory(&mut self, to: &Place, byte: Reg, size: Item) -> Result<(), Stop> {
        let lanes = self.sized_lanes(size)?;
        self.within(lanes, |turn| turn.rely_on_address(to.address, &Access { size: 1, ..to.access }))?;
        for lane in lanes.lanes() {
            let val = self.get(byte, lane);
            let size = self.row(size.reg)[lane];
            self.machine.map().check_range(&to.access, lane, self.row(to.address)[lane], size)?;
            let tag = self.run.state.shadow.tags(&val, 8)[0];
            let tags = if tag == 0 { Vec::new() } else { vec![tag; size as usize] };
            self.write_bytes(to, lane, &vec![val.bits as u8; size as usize], tags)?;
        }
        Ok(())
    }

    pub(super) fn repeat(&mut self, place: &Place, size: u64, unit: u64, count: Item) -> Result<(), Stop> {
        self.rely_on(count.reg, count.width, "a length that is")?;
        for lane in self.mask.lanes() {
            let start = self.row(place.address)[lane];
            let count = self.row(count.reg)[lane];
            let whole = (count - 1).saturating_mul(unit).saturating_add(size);
            self.machine.map().check_range(&place.access, lane, start, whole)?;
            self.machine.spend(whole / BYTES_PER_STEP);
            for offset in (unit..whole).step_by(unit.max(1) as usize) {
                let to = Place { access: Access { offset: offset.cast_signed(), align: 1, ..place.access }, ..*place };
                self.copy_lane(&to, place, lane, size, false, false)?;
            }
        }
        Ok(())
    }

    pub(super) fn forget(&mut self, Place { address, access }: &Place, size: u64) {
        let tags = vec![UNDEF; size as usize];
        for lane in (self.mask - self.tainted(*address)).lanes() {
            self.machine.set_tags(access, lane, self.row(*address)[lane], &tags);
        }
    }

    /// A mark on part of a slot starts the lifetime of the whole, and does not end it.
    pub(super) fn mark_lifetime(&mut self, Place { address, access }: &Place, size: Option<u64>, starts: bool) {
        for lane in self.mask.lanes() {
            let is_fixed = !self.tainted(*address).has(lane);
            let address = self.row(*address)[lane];
            if starts {
                self.machine.stacks().set_alive(access.space, lane, address, true);
            }
            let Some(object) = self.machine.map().object_at(access.space, lane, address).filter(|_| is_fixed) else {
                continue;
            };
            let size = size.unwrap_or(u64::MAX).min(object.end - address);
            self.machine.set_tags(access, lane, address, &vec![UNDEF; size as usize]);
            if !starts && size == object.end - object.start {
                self.machine.stacks().set_alive(access.space, lane, address, false);
            }
        }
    }

    /// The lanes that have bytes to copy or fill.
    fn sized_lanes(&mut self, size: Item) -> Result<Mask, Stop> {
        self.rely_on(size.reg, size.width, "a length that is")?;
        let sizes = self.row(size.reg);
        let lanes = Mask::from_fn(|lane| sizes[lane] != 0) & self.mask;
        self.machine.spend(lanes.lanes().map(|lane| sizes[lane].min(1 << 32) / BYTES_PER_STEP).sum());
        Ok(lanes)
    }

    fn write_bytes(&mut self, to: &Place, lane: usize, bytes: &[u8], mut tags: Vec<Tag>) -> Result<(), Stop> {
        let address = self.row(to.address)[lane];
        if self.control.tainted.has(lane) && !self.is_on_stack(to.access.space, address) {
            tags = vec![CONTROL; bytes.len()];
        }
        self.run.state.order_shows |= !to.access.ordering.is_weak();
        self.machine.write(&to.access, lane, address, bytes, &tags)
    }
}
