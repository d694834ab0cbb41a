//! The rarer operations on memory: the stack, and the heap, printing and assertions of the driver.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Mask, Space, Stop};

use super::extents::Extents;
use super::turn::Turn;
use crate::code::{Item, Memory, Reg};
use crate::pointers::space_of;
use crate::shadow::ADDRESS;
use crate::taint::{Cause, Taint, Val};

impl Turn<'_, '_, '_> {
    pub(super) fn memory(&mut self, op: &Memory) -> Result<(), Stop> {
        let site = self.site();
        match *op {
            Memory::Atomic(ref atomic) => self.atomic(atomic)?,
            Memory::Copy { ref to, ref from, size, may_overlap } => self.copy_memory(to, from, size, may_overlap)?,
            Memory::Fill { ref to, byte, size } => self.fill_memory(to, byte, size)?,
            Memory::Repeat { ref place, size, unit, count } => self.repeat(place, size, unit, count)?,
            Memory::Forget { ref place, size } => self.forget(place, size),
            Memory::Lifetime { ref place, size, starts } => self.mark_lifetime(place, size, starts),
            Memory::Alloca { dst, count, size, align } => self.alloca(dst, count, size, align)?,
            Memory::SaveStack(dst) => self.mask.lanes().for_each(|lane| {
                let bits = self.machine.map().stack_mark(lane).into();
                self.set(dst.reg, lane, Val { bits, taint: Taint::open(dst.width, Cause::Unspecified) });
            }),
            Memory::RestoreStack(mark) => {
                let marks = *self.row(mark);
                self.mask.lanes().try_for_each(|lane| self.machine.stacks().restore(lane, marks[lane] as u32, site))?;
            }
            Memory::CopyAsync { ref to, ref from, length } => self.copy_async(to, from, length)?,
            Memory::Commit => self.machine.copies().commit(self.mask),
            Memory::Await(groups) => self.machine.copies().wait(self.mask, groups, site),
            Memory::Fence(fence) => self.machine.fence(self.mask, fence, site),
            Memory::Malloc { dst, size } => {
                self.rely_on(size.reg, size.width, "`malloc` of")?;
                let sizes = *self.row(size.reg);
                self.each(dst, |turn, lane| turn.machine.driver().malloc(lane, sizes[lane], site))?;
            }
            Memory::Free(pointer) => {
                self.rely_on(pointer.reg, pointer.width, "`free` of")?;
                let addresses = *self.row(pointer.reg);
                self.extents = Extents::NONE;
                self.mask.lanes().try_for_each(|lane| self.machine.driver().free(lane, addresses[lane], site))?;
            }
            Memory::Print { dst, format, arguments } => self.print(dst, format, arguments)?,
            Memory::AssertFail { message, file, line } => return Err(self.failed_assertion(message, file, line)?),
        }
        Ok(())
    }

    /// Gives each running lane of `dst` an exact value.
    fn each(&mut self, dst: Reg, value: impl Fn(&mut Self, usize) -> Result<u64, Stop>) -> Result<(), Stop> {
        self.mask.lanes().try_for_each(|lane| value(self, lane).map(|bits| self.set(dst, lane, Val::exact(bits))))
    }

    fn alloca(&mut self, dst: Item, count: Item, size: u64, align: u64) -> Result<(), Stop> {
        self.rely_on(count.reg, count.width, "`alloca` of a count that is")?;
        let counts = *self.row(count.reg);
        let site = self.site();
        let window = match space_of(dst) {
            Space::Generic => self.machine.addressing().window(Space::Local),
            Space::Local => 0,
            space => return Err(Stop::not_modelled(format!("a stack slot in {space} memory"), site)),
        };
        self.each(dst.reg, |turn, lane| {
            Ok(window + turn.machine.stacks().push_slot(lane, size.saturating_mul(counts[lane]), align, site)?)
        })
    }

    fn print(&mut self, dst: Reg, format: Reg, arguments: Reg) -> Result<(), Stop> {
        self.rely_on(format, 64, "`vprintf` of a format that is")?;
        let formats = *self.row(format);
        let arguments = *self.row(arguments);
        let site = self.site();
        self.each(dst, |turn, lane| {
            Ok(turn
                .machine
                .driver()
                .vprintf(lane, formats[lane], arguments[lane], ADDRESS, site)?
                .cast_unsigned()
                .into())
        })
    }

    fn failed_assertion(&mut self, message: Reg, file: Reg, line: Reg) -> Result<Stop, Stop> {
        let lane = (self.mask - self.control.tainted).first().or(self.mask.first()).unwrap_or(0);
        let message = self.row(message)[lane];
        let file = self.row(file)[lane];
        let here = self.site();
        let message = self.machine.driver().read_string(lane, message, here)?;
        let file = self.machine.driver().read_string(lane, file, here)?;
        let message = String::from_utf8_lossy(&message);
        let file = String::from_utf8_lossy(&file);
        Ok(self.fault(
            FaultKind::Trap,
            Mask::only(lane),
            format!("assertion `{message}` failed at {file}:{}", self.row(line)[lane]),
        ))
    }
}
