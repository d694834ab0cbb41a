//! Loads and stores, which carry taints between registers and the tags of memory.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Access, Loaded, Mask, Space, Stop, Tag, Touch};

use super::turn::Turn;
use crate::assembly::Assembly;
use crate::code::{Item, Kind, Reg, Transfer};
use crate::pointers;
use crate::provenance::{Outside, Provenance};
use crate::scalar::ones;
use crate::shadow::{ADDRESS, CONTROL};
use crate::taint::{Cause, Taint, Val};

/// An access of inline PTX is taken to go through the operand that points nearest to it, if that is within so many bytes.
const NEAR: u64 = 1 << 12;

impl Turn<'_, '_, '_> {
    /// The fault of an access through a pointer that has left its object, and leads to another at `generic`.
    fn strayed(&self, lane: usize, Outside { offset, size }: Outside, generic: u64) -> Stop {
        let landing = self.machine.map().describe_address(lane, generic);
        let message =
            format!("access out of bounds, at byte {offset} of an object of {size} bytes, which is {landing}");
        self.fault(FaultKind::OutOfBounds, Mask::only(lane), message)
    }

    /// Holds what inline PTX has loaded and stored to the objects that its pointers are based on.
    pub(super) fn check_provenance(&self, snippet: &Assembly, touches: &[Touch]) -> Result<(), Stop> {
        let pointers = || snippet.inputs().filter(|&(number, _)| snippet.is_address(number)).map(|(_, input)| input);
        let has_left = |taint: &Taint| matches!(taint, Taint::Pointer(provenance) if provenance.outside.is_some());
        let strays = pointers().fold(Mask::NONE, |all, pointer| all | self.tainted_so(pointer.reg, has_left));
        for &Touch { lane, generic, size, .. } in touches.iter().filter(|touch| strays.has(touch.lane)) {
            // Only the snippet knows in which space it takes an address.
            let distances = |pointer: Item| {
                let windows = [Space::Generic, Space::Shared, Space::Local, Space::Const]
                    .map(|it| self.machine.addressing().window(it));
                windows.map(|window| {
                    (generic.wrapping_sub(window).wrapping_sub(self.row(pointer.reg)[lane]).cast_signed(), pointer)
                })
            };
            if let Some((further, pointer)) =
                pointers().flat_map(distances).min_by_key(|(further, _)| further.unsigned_abs())
                && further.unsigned_abs() <= NEAR
                && let Some(outside) =
                    self.get(pointer.reg, lane).provenance().and_then(|provenance| provenance.outside)
                && !outside.reaches(further, size as u64)
            {
                return Err(self.strayed(
                    lane,
                    Outside { offset: outside.offset.wrapping_add(further), ..outside },
                    generic,
                ));
            }
        }
        Ok(())
    }

    /// The running lanes whose address is not fixed. One that is poison or undef is a fault.
    #[inline(never)]
    pub(super) fn unfixed_addresses(&self, address: Reg, access: &Access) -> Result<Mask, Stop> {
        let (mut fixed, check) =
            (Mask::NONE, |lane, at| self.machine.map().check_range(access, lane, at, access.size.into()));
        for lane in self.tainted(address).lanes() {
            let val = self.get(address, lane);
            let unknown = val.unknown(64);
            if let Some(outside) = val.provenance().and_then(|provenance| provenance.outside)
                && access.size > 0
                && !outside.reaches(access.offset, access.size.into())
            {
                check(lane, val.bits)?;
                let generic = val.bits.wrapping_add(self.machine.addressing().window(access.space));
                return Err(self.strayed(lane, outside, generic));
            }
            // Where a pointer has gone says more than that it became poison on the way.
            if val.taint.is_poison() && val.bits != 0 || unknown.cause == Cause::OutOfBounds {
                check(lane, val.bits)?;
            } else if unknown.cause == Cause::Address {
                fixed.set(lane, true);
            } else if unknown.undef == 0 && !matches!(unknown.cause, Cause::Race(_)) && check(lane, val.bits).is_err() {
                let what = format!("an access out of bounds whose address {}", unknown.cause.reason());
                return Err(Stop::not_modelled(what, self.site()));
            }
        }
        Ok(self.unfixed(address, 64, "access through a pointer that is")? - fixed)
    }

    /// For an access that writes.
    pub(super) fn rely_on_address(&mut self, address: Reg, access: &Access) -> Result<(), Stop> {
        if !self.tainted(address).is_empty() {
            let unfixed = self.unfixed_addresses(address, access)?;
            self.taint_control(unfixed);
        }
        Ok(())
    }

    /// The taint of what `lane` has just loaded in a race.
    pub(super) fn racy(&mut self, lane: usize, width: u32) -> Taint {
        Taint::undef(width, Cause::Race(self.machine.race(lane).id.0))
    }

    /// A tag for any byte that `lane` has just loaded in a race.
    pub(super) fn racy_tag(&mut self, lane: usize) -> Tag {
        let taint = self.racy(lane, 8);
        self.run.state.shadow.tags(&Val { bits: 0, taint }, 8)[0]
    }

    #[inline(always)]
    pub(super) fn load(&mut self, transfer: &Transfer) -> Result<(), Stop> {
        let Transfer { value, address, ref access } = *transfer;
        let unfixed =
            if self.tainted(address).is_empty() { Mask::NONE } else { self.unfixed_addresses(address, access)? };
        let addresses = *self.row(address);
        let loaded =
            self.machine.load(access, self.mask, &addresses, self.frame.registers[value.reg.index()].bits_mut())?;
        self.frame.registers[value.reg.index()].tainted -= self.mask;
        self.run.state.order_shows |= !access.ordering.is_weak();
        if !(loaded.tagged | loaded.racy | unfixed).is_empty() || !value.width.is_multiple_of(8) {
            self.finish_load(transfer, loaded, unfixed);
        }
        Ok(())
    }

    #[inline(never)]
    fn finish_load(&mut self, &Transfer { value, address, ref access }: &Transfer, loaded: Loaded, unfixed: Mask) {
        let whole = 8 * access.size;
        let width = value.width;
        for lane in if width == whole { loaded.tagged | loaded.racy | unfixed } else { self.mask }.lanes() {
            let (bits, tags) = (self.row(value.reg)[lane], &mut [0; 8][..access.size as usize]);
            if loaded.tagged.has(lane) {
                self.machine.map().tags(access, lane, self.row(address)[lane], tags);
            }
            let mut val = self.run.state.shadow.value(bits, tags).slice(whole, 0, width);
            if loaded.racy.has(lane) {
                val.taint = self.racy(lane, width);
            } else if unfixed.has(lane) {
                val.taint = Taint::open(width, self.get(address, lane).unknown(64).cause.through_control());
            } else if width != whole && val.unknown(width).undef == ones(width) {
                // Nothing stored it, and compilers take the rest of its last byte to be clear even so.
                val.taint = Taint::Poison;
            } else if val.bits != bits && val.is_certain() {
                // It was not stored as this type, and compilers differ on whether they clear the rest of its last byte.
                val.taint = Taint::open(width, Cause::Padding);
            }
            let val = if matches!(value.kind, Kind::Pointer(_)) { pointers::as_pointer(val, width) } else { val };
            self.set(value.reg, lane, val);
        }
    }

    #[inline(never)]
    pub(super) fn store(&mut self, &Transfer { value, address, ref access }: &Transfer) -> Result<(), Stop> {
        self.rely_on_address(address, access)?;
        let addresses = *self.row(address);
        let values = *self.row(value.reg);
        self.machine.store(access, self.mask, &addresses, &values)?;
        self.run.state.order_shows |= !access.ordering.is_weak();
        if !self.run.state.inexact_rivals {
            let rivals = self.machine.overwritten_lanes(access, self.tainted(value.reg), &addresses);
            let is_inexact = |lane| matches!(self.get(value.reg, lane).taint, Taint::Float(..) | Taint::Parts(_));
            self.run.state.inexact_rivals = rivals.lanes().any(is_inexact);
        }
        let plain = value.width.is_multiple_of(8) && !matches!(value.kind, Kind::Pointer(_));
        for lane in if plain { self.tainted(value.reg) | self.control.tainted & self.mask } else { self.mask }.lanes() {
            let val = self.get(value.reg, lane);
            let tags = match value.kind {
                _ if self.control.tainted.has(lane) && !self.is_on_stack(access.space, addresses[lane]) => {
                    [CONTROL; 8].into()
                }
                Kind::Pointer(space) if val.taint.is_none() => {
                    match pointers::movable_base(self.machine, space, lane, val.bits) {
                        Some(_) => [ADDRESS; 8].into(),
                        None => continue,
                    }
                }
                // Loaded as an integer, it would show where its object lies.
                Kind::Pointer(space)
                    if let Some(provenance) = val.provenance()
                        && pointers::movable_base(self.machine, space, lane, val.anchor()).is_some() =>
                {
                    let open = provenance.open.max(Some(Cause::Address));
                    let taint = Provenance { open, ..provenance }.into();
                    self.run.state.shadow.tags(&Val { taint, ..val }, value.width)
                }
                _ => self.run.state.shadow.tags(&val, value.width),
            };
            self.machine.set_tags(access, lane, addresses[lane], &tags[..access.size as usize]);
        }
        Ok(())
    }

    pub(super) fn is_on_stack(&self, space: Space, address: u64) -> bool {
        space == Space::Local || space == Space::Generic && self.machine.addressing().space_of(address) == Space::Local
    }
}
