//! Loads, stores, atomics and asynchronous copies.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{self as machine, Lanes, Machine, Mask, Ordering, Space, Stop, Tag};

use super::Step;
use crate::alu::{Alu, Int};
use crate::code::{Access, Address, AsyncCopy, Atomic, Reg, Update};
use crate::rows::Rows;

/// The longest access, in bytes.
const WIDEST: usize = 32;

impl Address {
    #[inline(always)]
    pub(super) fn access(self, size: u32, line: u32) -> machine::Access {
        machine::Access { offset: self.offset, ..machine::Access::new(self.space, size, line) }
    }
}

impl Access {
    #[inline(always)]
    fn element_size(&self) -> usize {
        usize::from(self.element.bits / 8)
    }

    /// For the whole vector, which must be aligned to its size.
    #[inline(always)]
    fn whole(&self, line: u32) -> machine::Access {
        machine::Access {
            ordering: self.ordering,
            ..self.address.access(self.element_size() as u32 * self.values.len, line)
        }
    }

    #[inline(always)]
    pub(crate) fn is_scalar(&self) -> bool {
        self.values.len == 1 && self.element.bits <= 64
    }
}

/// A load that [`Access::is_scalar`], into `result`.
#[inline(always)]
pub(crate) fn load_scalar(
    machine: &mut Machine<'_>,
    rows: &mut Rows<'_>,
    access: &Access,
    result: Reg,
    line: u32,
) -> Result<(), Stop> {
    let (whole, addresses) = (access.whole(line), rows.values(access.address.base));
    if !result.is_wide() && (access.element.bits == 32 || !access.element.signed) {
        return machine.load(&whole, rows.mask, &addresses, &mut rows.rows[result.row()]).map(drop);
    }
    let mut values = Lanes::splat(0u64);
    machine.load(&whole, rows.mask, &addresses, &mut values)?;
    rows.put_values(result, extended(&values, access.element));
    Ok(())
}

#[inline(always)]
fn extended(values: &Lanes<u64>, element: Int) -> Lanes<u64> {
    let unused = if element.signed { 64 - element.bits } else { 0 };
    Lanes::from_fn(|lane| ((values[lane] << unused) as i64 >> unused) as u64)
}

/// A `cp.async` of one lane. Its source has been read, and its destination is written as late as PTX allows.
struct PendingCopy {
    lane: usize,
    group: u64,
    access: machine::Access,
    address: u64,
    bytes: [u8; 16],
    tags: [Tag; 16],
}

#[derive(Default)]
pub(crate) struct Copies {
    pending: Vec<PendingCopy>,
    /// How many groups each lane has committed.
    committed: Option<Box<Lanes<u64>>>,
}

impl Copies {
    pub(super) fn commit(&mut self, mask: Mask) {
        let committed = self.committed.get_or_insert_default();
        mask.lanes().for_each(|lane| committed[lane] += 1);
    }
}

impl Step<'_, '_> {
    pub(super) fn load(&mut self, access: &Access) -> Result<(), Stop> {
        let results = self.code.list(access.values);
        if access.is_scalar() {
            return load_scalar(self.machine, &mut self.rows, access, results[0], self.line);
        }
        let (whole, addresses) = (access.whole(self.line), self.rows.values(access.address.base));
        if access.element.bits <= 64
            && access.ordering == Ordering::Plain
            && self.load_by_element(access, &addresses).is_ok()
        {
            return Ok(());
        }
        let mut buffer = [0; WIDEST];
        for lane in self.rows.mask.lanes() {
            self.machine.read(&whole, lane, addresses[lane], &mut buffer[..whole.size as usize])?;
            for (&result, bytes) in results.iter().zip(buffer.chunks(access.element_size())) {
                self.set_element(result, lane, access.element, bytes);
            }
        }
        Ok(())
    }

    /// Quicker than going by lane, but it fails where a vector runs past the end of its object, which may be allowed.
    fn load_by_element(&mut self, access: &Access, addresses: &Lanes<u64>) -> Result<(), Stop> {
        let mut part = machine::Access { size: access.element_size() as u32, ..access.whole(self.line) };
        let mut values = Lanes::splat(0u64);
        for &result in self.code.list(access.values) {
            self.machine.load(&part, self.rows.mask, addresses, &mut values)?;
            self.rows.put_values(result, extended(&values, access.element));
            (part.offset, part.align) = (part.offset.wrapping_add(part.size.into()), part.size.into());
        }
        Ok(())
    }

    fn set_element(&mut self, result: Reg, lane: usize, element: Int, bytes: &[u8]) {
        if element.bits > 64 {
            return self.rows.set_bytes(result, lane, bytes);
        }
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.rows.set(result, lane, element.value(bits) as u64);
    }

    /// One lane's `registers`, end to end.
    fn elements(&self, registers: &[Reg], lane: usize, size: usize) -> [u8; WIDEST] {
        let mut buffer = [0; WIDEST];
        for (&register, bytes) in registers.iter().zip(buffer.chunks_mut(size)) {
            self.rows.get_bytes(register, lane, bytes);
        }
        buffer
    }

    pub(super) fn store(&mut self, access: &Access) -> Result<(), Stop> {
        let (whole, addresses) = (access.whole(self.line), self.rows.values(access.address.base));
        let sources = self.code.list(access.values);
        if access.is_scalar() {
            return self.machine.store(&whole, self.rows.mask, &addresses, &self.rows.values(sources[0]));
        }
        for lane in self.rows.mask.lanes() {
            let bytes = self.elements(sources, lane, access.element_size());
            self.machine.write(&whole, lane, addresses[lane], &bytes[..whole.size as usize], &[])?;
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, atomic: &Atomic) -> Result<(), Stop> {
        let Atomic { access, operands, replacement, .. } = atomic;
        let (addresses, size) = (self.rows.values(access.address.base), access.element_size());
        let packed = |registers: &[Reg]| {
            let bytes = |lane| self.elements(registers, lane, size).first_chunk().copied().unwrap_or_default();
            Lanes::from_fn(|lane| if self.rows.mask.has(lane) { u128::from_le_bytes(bytes(lane)) } else { 0 })
        };
        let (operands, replacements) = (packed(self.code.list(*operands)), packed(&[*replacement]));
        let (mut old, mut refused) = (Lanes::splat(0u128), None);
        self.machine.atomic(&access.whole(self.line), self.rows.mask, &addresses, &mut |lane, cell| {
            if !matches!(cell.space, Space::Global | Space::Shared) {
                refused.get_or_insert((lane, cell.space));
                return false;
            }
            old[lane] = cell.value;
            let updated = atomic.updated(cell.value, operands[lane], replacements[lane], cell.space);
            cell.value = updated.unwrap_or(cell.value);
            updated.is_some()
        })?;
        if let Some((lane, space)) = refused {
            return Err(self.machine.fault(
                FaultKind::BadAccess,
                Mask::only(lane),
                self.line,
                format!("atomic on {space} memory"),
            ));
        }
        for lane in self.rows.mask.lanes() {
            for (&result, bytes) in self.code.list(access.values).iter().zip(old[lane].to_le_bytes().chunks(size)) {
                self.set_element(result, lane, access.element, bytes);
            }
        }
        Ok(())
    }

    pub(super) fn start_copy(&mut self, copy: &AsyncCopy) -> Result<(), Stop> {
        let [from, to] = [copy.from, copy.to].map(|address| address.access(copy.size.into(), self.line));
        let [sources, destinations] = [copy.from, copy.to].map(|address| self.rows.values(address.base));
        for lane in self.rows.mask.lanes() {
            let length = self.rows.row(copy.read)[lane] as usize;
            if length > copy.size.into() {
                let message = format!("cp.async of {} bytes with a source of {length}", copy.size);
                return Err(self.machine.fault(FaultKind::Undefined, Mask::only(lane), self.line, message));
            }
            self.machine.reserve(size_of::<PendingCopy>() as u64, Mask::only(lane), self.line)?;
            let (mut bytes, mut tags) = ([0; 16], [0; 16]);
            self.machine.read(&from, lane, sources[lane], &mut bytes[..length])?;
            self.machine.tags(&from, lane, sources[lane], &mut tags[..length]);
            let copies = &mut self.state.copies;
            let group = copies.committed.as_ref().map_or(0, |committed| committed[lane]);
            copies.pending.push(PendingCopy { lane, group, access: to, address: destinations[lane], bytes, tags });
        }
        Ok(())
    }

    /// Completes all but the `pending` groups that each lane committed last.
    pub(super) fn finish_copies(&mut self, pending: u64) -> Result<(), Stop> {
        let (Copies { pending: copies, committed: Some(committed) }, mask) = (&mut self.state.copies, self.rows.mask)
        else {
            return Ok(());
        };
        self.machine.spend(copies.len() as u64 / 32);
        for copy in copies.extract_if(.., |copy| mask.has(copy.lane) && committed[copy.lane] - copy.group > pending) {
            let size = copy.access.size as usize;
            self.machine.write(&copy.access, copy.lane, copy.address, &copy.bytes[..size], &copy.tags[..size])?;
            self.machine.unreserve(size_of::<PendingCopy>() as u64);
        }
        Ok(())
    }
}

impl Atomic {
    /// What memory holds afterwards, or `None` where a `cas` fails.
    fn updated(&self, old: u128, operand: u128, replacement: u128, space: Space) -> Option<u128> {
        let update = match self.update {
            Update::Exchange => return Some(operand),
            Update::CompareSwap => return (old == operand).then_some(replacement),
            Update::Compute(Alu::Float(mut float)) => {
                float.clamp.flush = self.flushes_in_global && space == Space::Global;
                Alu::Float(float)
            }
            Update::Compute(update) => update,
        };
        let element = self.access.element;
        let each = |shift: u32| {
            u128::from(element.cut(update.eval([(old >> shift) as u64, (operand >> shift) as u64, 0, 0]).0)) << shift
        };
        Some((0..self.access.values.len).map(|index| each(index * u32::from(element.bits))).sum())
    }
}
