//! Loads, stores, atomics and copies, which carry doubts between registers and the tags of memory.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Access, AtomicCell, Loaded, Mask, Ordering, Space, Stop, Tag};

use super::turn::{Lane, Turn};
use crate::code::{Atomic, Item, Kind, Place, Reg, Transfer};
use crate::doubt::{Cause, Doubt, Val};
use crate::evaluate::{self, Words};
use crate::scalar::ones;
use crate::shadow::{ADDRESS, ASTRAY, Shadow, UNDEF};

/// Past this many races whose values are unused, a new one is reported as the last of them.
const MOST_RACES: usize = 1 << 16;
/// A copy of this many bytes counts as one step.
const BYTES_PER_STEP: u64 = 64;

impl Turn<'_, '_, '_> {
    /// The running lanes whose address is not fixed. One that is poison or undef is a fault.
    #[inline(never)]
    pub(super) fn unsure_addresses(&self, address: Reg, access: &Access) -> Result<Mask, Stop> {
        let (mut fixed, check) =
            (Mask::NONE, |lane, at| self.machine.check_range(access, lane, at, access.size.into()));
        for lane in self.doubtful(address).lanes() {
            let val = self.get(address, lane);
            let unknown = val.unknown(64);
            // Where a pointer has gone says more than that it became poison on the way.
            if val.doubt.is_poison() && val.bits != 0 || unknown.cause == Cause::OutOfBounds {
                check(lane, val.bits)?;
            } else if unknown.cause == Cause::Address {
                fixed.set(lane, true);
            } else if unknown.undef == 0 && !matches!(unknown.cause, Cause::Race(_)) && check(lane, val.bits).is_err() {
                let what = format!("an access out of bounds whose address {}", unknown.cause.reason());
                return Err(Stop::not_modelled(what, self.line()));
            }
        }
        Ok(self.unsure(address, 64, "access through a pointer that is")? - fixed)
    }

    /// For an access that writes.
    pub(super) fn rely_on_address(&mut self, address: Reg, access: &Access) -> Result<(), Stop> {
        if !self.doubtful(address).is_empty() {
            let unsure = self.unsure_addresses(address, access)?;
            self.lose(unsure);
        }
        Ok(())
    }

    /// The doubt of what `lane` has just loaded in a race.
    pub(super) fn racy(&mut self, lane: usize, width: u32) -> Doubt {
        let races = &mut self.run.state.races;
        races.extend((races.len() < MOST_RACES).then(|| self.machine.race(lane)).flatten());
        Doubt::undef(width, races.len().checked_sub(1).map_or(Cause::Undef, |last| Cause::Race(last as u32)))
    }

    /// A tag for any byte that `lane` has just loaded in a race.
    fn racy_tag(&mut self, lane: usize) -> Tag {
        let doubt = self.racy(lane, 8);
        self.run.state.shadow.tags(&Val { bits: 0, doubt }, 8)[0]
    }

    #[inline(always)]
    pub(super) fn load(&mut self, transfer: &Transfer) -> Result<(), Stop> {
        let Transfer { value, address, ref access } = *transfer;
        let unsure =
            if self.doubtful(address).is_empty() { Mask::NONE } else { self.unsure_addresses(address, access)? };
        let addresses = *self.row(address);
        let loaded =
            self.machine.load(access, self.mask, &addresses, &mut self.frame.registers[value.reg.index()].bits)?;
        self.frame.registers[value.reg.index()].doubtful -= self.mask;
        self.run.state.order_shows |= access.ordering != Ordering::Plain;
        if !(loaded.tagged | loaded.racy | unsure).is_empty() || !value.width.is_multiple_of(8) {
            self.finish_load(transfer, loaded, unsure);
        }
        Ok(())
    }

    #[inline(never)]
    fn finish_load(&mut self, &Transfer { value, address, ref access }: &Transfer, loaded: Loaded, unsure: Mask) {
        let (whole, width) = (8 * access.size, value.width);
        for lane in if width == whole { loaded.tagged | loaded.racy | unsure } else { self.mask }.lanes() {
            let (bits, tags) = (self.row(value.reg)[lane], &mut [0; 8][..access.size as usize]);
            if loaded.tagged.has(lane) {
                self.machine.tags(access, lane, self.row(address)[lane], tags);
            }
            let mut val = self.run.state.shadow.value(bits, tags).slice(whole, 0, width);
            if loaded.racy.has(lane) {
                val.doubt = self.racy(lane, width);
            } else if unsure.has(lane) {
                val.doubt = Doubt::open(width, self.get(address, lane).unknown(64).cause.astray());
            } else if width != whole && val.unknown(width).undef == ones(width) {
                // Nothing stored it, and compilers take the rest of its last byte to be clear even so.
                val.doubt = Doubt::Poison;
            } else if val.bits != bits && val.is_certain() {
                // It was not stored as this type, and compilers differ on whether they clear the rest of its last byte.
                val.doubt = Doubt::open(width, Cause::Padding);
            }
            let val = if matches!(value.kind, Kind::Pointer(_)) { evaluate::as_pointer(val, width) } else { val };
            self.set(value.reg, lane, val);
        }
    }

    #[inline(never)]
    pub(super) fn store(&mut self, &Transfer { value, address, ref access }: &Transfer) -> Result<(), Stop> {
        self.rely_on_address(address, access)?;
        let (addresses, values) = (*self.row(address), *self.row(value.reg));
        self.machine.store(access, self.mask, &addresses, &values)?;
        self.run.state.order_shows |= access.ordering != Ordering::Plain;
        let plain = value.width.is_multiple_of(8) && !matches!(value.kind, Kind::Pointer(_));
        for lane in if plain { self.doubtful(value.reg) | self.strays.lost & self.mask } else { self.mask }.lanes() {
            let val = self.get(value.reg, lane);
            let tags = match value.kind {
                _ if self.strays.lost.has(lane) && !self.is_on_stack(access.space, addresses[lane]) => {
                    [ASTRAY; 8].into()
                }
                Kind::Pointer(space) if val.doubt.is_none() => {
                    match evaluate::movable_base(self.machine, space, lane, val.bits) {
                        Some(_) => [ADDRESS; 8].into(),
                        None => continue,
                    }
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

    pub(super) fn atomic(&mut self, atomic: &Atomic) -> Result<(), Stop> {
        let Place { address, ref access } = atomic.place;
        self.rely_on_address(address, access)?;
        self.note_order(atomic);
        let (addresses, bounds, lost) = (*self.row(address), self.run.scope.options.bounds, self.strays.lost);
        let (frame, constants, shadow) = (&mut *self.frame, &self.function.constants, &mut self.run.state.shadow);
        let loaded = self.machine.atomic(access, self.mask, &addresses, &mut |lane, cell| {
            update(atomic, cell, &mut Lane { frame, constants, lane }, shadow, (bounds, lost.has(lane)))
        })?;
        for lane in loaded.racy.lanes() {
            // The update is worked out again from undef, for its results, and what it has left in memory is undef too.
            let racy = &[self.racy_tag(lane); 16][..access.size as usize];
            let value = atomic
                .old
                .words()
                .zip([0, 64])
                .fold(0, |all, (word, at)| all | u128::from(self.row(word.reg)[lane]) << at);
            let words = &mut Lane { frame: self.frame, constants: &self.function.constants, lane };
            let cell = &mut AtomicCell { value, tags: &mut racy.to_vec(), space: access.space };
            update(atomic, cell, words, &mut self.run.state.shadow, (bounds, false));
            self.machine.set_tags(access, lane, addresses[lane], racy);
        }
        Ok(())
    }

    /// Updates of one kind that nobody reads leave the same result in any order.
    fn note_order(&mut self, atomic: &Atomic) {
        let (Some((key, operand)), false) = (atomic.commutes, self.run.state.order_shows) else {
            self.run.state.order_shows = true;
            return;
        };
        let (access, addressing) = (&atomic.place.access, self.machine.addressing());
        for lane in self.mask.lanes() {
            let kind = (key, access.size, operand.map_or(0, |operand| self.row(operand)[lane]));
            let generic = self.row(atomic.place.address)[lane].wrapping_add(addressing.window(access.space));
            let state = &mut self.run.state;
            for word in (generic..generic.saturating_add(access.size.into())).step_by(4) {
                state.order_shows |= *state.updates.entry(word / 4).or_insert(kind) != kind;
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

    /// Runs `action`, which writes no whole register, with only `lanes` running.
    pub(super) fn within(
        &mut self,
        lanes: Mask,
        action: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let all = std::mem::replace(&mut self.mask, lanes);
        action(self)?;
        self.mask = all;
        Ok(())
    }

    fn write_bytes(&mut self, to: &Place, lane: usize, bytes: &[u8], mut tags: Vec<Tag>) -> Result<(), Stop> {
        let address = self.row(to.address)[lane];
        if self.strays.lost.has(lane) && !self.is_on_stack(to.access.space, address) {
            tags = vec![ASTRAY; bytes.len()];
        }
        self.run.state.order_shows |= to.access.ordering != Ordering::Plain;
        self.machine.write(&to.access, lane, address, bytes, &tags)
    }

    pub(super) fn copy_memory(&mut self, to: &Place, from: &Place, size: Item, may_overlap: bool) -> Result<(), Stop> {
        let lanes = self.sized_lanes(size)?;
        self.within(lanes, |turn| {
            turn.rely_on_address(to.address, &Access { size: 1, ..to.access })?;
            let unsure = turn.unsure_addresses(from.address, &Access { size: 1, ..from.access })?;
            lanes.lanes().try_for_each(|lane| {
                turn.copy_lane(to, from, (lane, turn.row(size.reg)[lane]), may_overlap, unsure.has(lane))
            })
        })
    }

    fn copy_lane(
        &mut self,
        to: &Place,
        from: &Place,
        (lane, size): (usize, u64),
        may_overlap: bool,
        unsure: bool,
    ) -> Result<(), Stop> {
        let source = self.row(from.address)[lane];
        self.machine.check_range(&from.access, lane, source, size)?;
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
        if !loaded.racy.is_empty() || unsure {
            tags.resize(bytes.len(), if unsure { ASTRAY } else { self.racy_tag(lane) });
        } else if !loaded.tagged.is_empty() {
            tags.resize(bytes.len(), 0);
            self.machine.tags(&from.access, lane, source, &mut tags);
        }
        self.write_bytes(to, lane, &bytes, tags)
    }

    pub(super) fn fill_memory(&mut self, to: &Place, byte: Reg, size: Item) -> Result<(), Stop> {
        let lanes = self.sized_lanes(size)?;
        self.within(lanes, |turn| turn.rely_on_address(to.address, &Access { size: 1, ..to.access }))?;
        for lane in lanes.lanes() {
            let (val, size) = (self.get(byte, lane), self.row(size.reg)[lane]);
            self.machine.check_range(&to.access, lane, self.row(to.address)[lane], size)?;
            let tag = self.run.state.shadow.tags(&val, 8)[0];
            self.write_bytes(
                to,
                lane,
                &vec![val.bits as u8; size as usize],
                vec![tag; if tag == 0 { 0 } else { size as usize }],
            )?;
        }
        Ok(())
    }

    pub(super) fn forget(&mut self, Place { address, access }: &Place, size: u64) {
        let tags = vec![UNDEF; size as usize];
        for lane in (self.mask - self.doubtful(*address)).lanes() {
            self.machine.set_tags(access, lane, self.row(*address)[lane], &tags);
        }
    }

    /// A mark on part of a slot starts the lifetime of the whole, and does not end it.
    pub(super) fn mark_lifetime(&mut self, Place { address, access }: &Place, size: Option<u64>, starts: bool) {
        for lane in self.mask.lanes() {
            let (is_fixed, address) = (!self.doubtful(*address).has(lane), self.row(*address)[lane]);
            if starts {
                self.machine.set_alive(access.space, lane, address, true);
            }
            let Some(object) = self.machine.object_at(access.space, lane, address).filter(|_| is_fixed) else {
                continue;
            };
            let size = size.unwrap_or(u64::MAX).min(object.end - address);
            self.machine.set_tags(access, lane, address, &vec![UNDEF; size as usize]);
            if !starts && size == object.end - object.start {
                self.machine.set_alive(access.space, lane, address, false);
            }
        }
    }
}

/// One lane's atomic operation on `cell`. Returns whether it stores.
fn update(
    atomic: &Atomic,
    cell: &mut AtomicCell<'_>,
    words: &mut Lane<'_>,
    shadow: &mut Shadow,
    (bounds, lost): (bool, bool),
) -> bool {
    for ((word, tags), at) in atomic.old.words().zip(cell.tags.chunks(8)).zip([0, 64]) {
        words.set(word.reg, shadow.value((cell.value >> at) as u64 & ones(word.width), tags));
    }
    // No update divides, so none fails.
    let computed = atomic.update.iter().all(|op| evaluate::pure(op, words, bounds).is_ok());
    let condition = words.get(atomic.condition);
    let (stores, unsure) = (computed && condition.bits == 1, !condition.is_certain());
    let mut value = 0;
    for ((word, tags), at) in atomic.new.words().zip(cell.tags.chunks_mut(8)).zip([0, 64]) {
        let mut val = words.get(word.reg);
        if unsure || lost {
            val.doubt = Doubt::open(word.width, condition.unknown(1).cause.max(Cause::Astray));
        }
        value |= u128::from(val.bits) << at;
        tags.copy_from_slice(&shadow.tags(&val, word.width));
    }
    cell.value = if stores { value } else { cell.value };
    stores || unsure
}
