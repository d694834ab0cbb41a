//! Runs the [`Check`]s of an audit, one lane at a time.

use warpsmith_launch::{Fault, FaultKind};
use warpsmith_machine::{LANES, Space, Stop, Touch};

use super::turn::Turn;
use crate::audit::{Access, AccessPromises, Basis, Breach, Check, ThreadAudit};
use crate::code::{Item, Place, Reg};
use crate::pointers::space_of;
use crate::provenance::Provenance;
use crate::taint::Val;

impl Turn<'_, '_, '_> {
    pub(super) fn check(&mut self, check: &Check) -> Result<(), Stop> {
        self.audits.resize_with(LANES, ThreadAudit::default);
        for lane in self.mask.lanes() {
            let result = self.check_lane(check, lane);
            self.report(lane, result)?;
        }
        Ok(())
    }

    /// Holds what inline PTX has loaded and stored to the promises too. `address` is its one address, if it has one.
    pub(super) fn check_touches(&mut self, touches: &[Touch], address: Option<Item>) -> Result<(), Stop> {
        self.audits.resize_with(LANES, ThreadAudit::default);
        for &Touch { lane, generic, size, store, .. } in touches {
            // An address that was computed as an integer may be based on anything.
            let basis = match address.and_then(|address| self.get(address.reg, lane).provenance()) {
                Some(Provenance { basis: basis @ Basis::Parameter(_), .. }) => basis,
                _ => Basis::Unknown,
            };
            let access = Access { writes: store, basis, ..self.plain_access(lane, generic, size as u64) };
            let result = self.run.state.audit.access(self.run.scope.module, &mut self.audits[lane], &access);
            self.report(lane, result)?;
        }
        Ok(())
    }

    /// A thread that may be on another path proves nothing.
    fn report(&self, lane: usize, result: Result<(), Breach>) -> Result<(), Stop> {
        if result.is_ok() && self.run.state.audit.has_lost_track {
            return Err(Stop::not_modelled("promises about so much memory", self.site()));
        }
        let Some(Breach { message, other }) = result.err().filter(|_| !self.control.tainted.has(lane)) else {
            return Ok(());
        };
        let mut fault = Fault::new(FaultKind::BrokenPromise, self.machine.place(lane, self.site()), message);
        fault.other = other.map(|(thread, site)| self.machine.place_of(thread, site));
        Err(fault.into())
    }

    fn check_lane(&mut self, check: &Check, lane: usize) -> Result<(), Breach> {
        let module = self.run.scope.module;
        let breach = |message| Err(Breach { message, other: None });
        match *check {
            Check::Access { place, length, writes, promises } => {
                if let Some(access) = self.audited_access(lane, place, length, writes, promises) {
                    self.run.state.audit.access(module, &mut self.audits[lane], &access)?;
                }
            }
            Check::Aligned { pointer, offset, align } => {
                let val = self.get(pointer.reg, lane);
                let address = val.bits.wrapping_sub(self.row(offset)[lane]);
                if val.is_certain() && !address.is_multiple_of(align) {
                    let actual = 1u64 << address.trailing_zeros();
                    return breach(format!("`align {align}` is broken: the pointer is aligned only to {actual}"));
                }
            }
            Check::Dereferenceable { pointer, size, or_null } => {
                let val = self.get(pointer.reg, lane);
                let object = self.machine.map().object_at(space_of(pointer), lane, val.bits);
                let room = object.filter(|_| val.anchor() == val.bits).map_or(0, |object| object.end - val.bits);
                if val.is_certain() && room < size && !(or_null && val.bits == 0) {
                    return breach(format!("`dereferenceable({size})` is broken: only {room} bytes are there"));
                }
            }
            Check::Invoke => self.audits[lane].invoke(self.function.global.as_u32()),
            Check::Enter { ref promises, ref pointers, is_definition } => {
                let is_kernel = is_definition && self.depth == 0;
                let basis = self.run.state.audit.enter(&mut self.audits[lane], promises, is_kernel);
                for &(position, dst, src) in pointers {
                    self.rebase(dst, src, lane, |outer| basis(position, outer));
                }
            }
            Check::Leave => self.audits[lane].leave(),
            Check::Expose(pointer) => self.get(pointer, lane).provenance().iter().for_each(|it| it.basis.expose()),
            Check::Recover(pointer) => self.rebase(pointer, pointer, lane, |basis| match basis {
                Basis::Object => Basis::Unknown,
                known => known.clone(),
            }),
            Check::NewSlot { place: Place { address, access }, is_allocated } => {
                if let Some(slot) = self.machine.map().object_at(access.space, lane, self.row(address)[lane]) {
                    let start = slot.start.wrapping_add(self.machine.addressing().window(access.space));
                    self.audits[lane].new_slot(start, slot.end - slot.start, is_allocated);
                }
            }
            Check::DeclareScopes(list) => self.audits[lane].declare_scopes(module, list),
            Check::Synchronise => self.audits[lane].synchronise(),
        }
        Ok(())
    }

    /// Copies a pointer, with another basis.
    fn rebase(&mut self, dst: Reg, src: Reg, lane: usize, basis: impl FnOnce(&Basis) -> Basis) {
        let val = self.get(src, lane);
        let taint = val.provenance().map_or(val.taint, |old| Provenance { basis: basis(&old.basis), ..old }.into());
        self.set(dst, lane, Val { bits: val.bits, taint });
    }

    /// `None` for an access that is about to fault, or whose address is not fixed.
    fn audited_access(
        &self,
        lane: usize,
        Place { address, access }: Place,
        length: Option<Reg>,
        writes: bool,
        promises: AccessPromises,
    ) -> Option<Access> {
        let pointer = self.get(address, lane);
        let size = length.map_or(access.size.into(), |length| self.row(length)[lane]);
        let is_in_bounds = self.machine.map().check_range(&access, lane, pointer.bits, size).is_ok();
        if size == 0 || !is_in_bounds || !pointer.is_certain() {
            return None;
        }
        let addressing = self.machine.addressing();
        let is_buffer = access.space == Space::Const && self.machine.map().is_in_launch_buffer(pointer.bits);
        let window = if is_buffer { 0 } else { addressing.window(access.space) };
        let generic = pointer.bits.wrapping_add_signed(access.offset).wrapping_add(window) & addressing.mask();
        Some(Access { writes, basis: pointer.provenance()?.basis, promises, ..self.plain_access(lane, generic, size) })
    }

    /// A load by the running instruction, with no metadata.
    fn plain_access(&self, lane: usize, generic: u64, size: u64) -> Access {
        let thread = self.machine.ids().thread_number(lane);
        Access {
            space: self.machine.addressing().space_of(generic),
            generic,
            size,
            writes: false,
            basis: Basis::Object,
            promises: AccessPromises::default(),
            thread,
            block: thread / self.machine.launch().threads_per_block() as u32,
            site: self.site(),
        }
    }
}
