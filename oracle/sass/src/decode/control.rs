//! Jumps, calls and barriers. Targets are offsets in the kernel's code. The caller puts the return address into a pair
//! of registers itself, so a call and a return only jump.

use super::bits::selection;
use super::operands::Kind;
use super::{Decoded, Decoder, Refusal, ensure};
use crate::code::{Action, BlockBarrier, Control, DriverCall, Meeting, Pc, Vote};
use crate::cubin::INSTRUCTION_BYTES;
use crate::registers::{Predicate, Source};
use crate::run::CONVERGENCE_BARRIERS;
use crate::syntax::{Register, integer};

/// The first register of the arguments and of the result of a call.
const FIRST_ARGUMENT: Register = Register::Thread(4);

impl Decoder<'_> {
    pub(super) fn control(&mut self, name: &str) -> Decoded {
        if matches!(name, "BRA" | "BRX" | "CALL" | "RET" | "EXIT" | "BREAK") {
            self.current.second_guard = Some(self.predicate_or(Predicate::TRUE)?);
        }
        Ok(Action::Control(match name {
            "NOP" => return Ok(Action::OrderLanes),
            "ENDCOLLECTIVE" => return Ok(Action::Nothing),
            "LEPC" => return self.load_pc(),
            "BRA" => self.branch()?,
            "BRX" | "BRXU" => self.jump_indirect(self.offset() + INSTRUCTION_BYTES as i64)?,
            "CALL" => self.call()?,
            "RET" if (self.has("REL") || self.has("ABS")) && self.has("NODEC") => self.jump_indirect(0)?,
            "EXIT" => Control::Exit,
            "BPT" if self.has("TRAP") => self.number().map(|_| Control::Trap)?,
            "YIELD" => Control::Yield,
            "NANOSLEEP" => self.source(Kind::Word).map(|_| Control::Yield)?,
            "BSSY" | "BSYNC" | "BREAK" => self.convergence(name)?,
            "BMOV" if self.has("32") => self.move_barrier()?,
            "WARPSYNC" => self.meet()?,
            "BAR" => self.block_barrier()?,
            "B2R" if self.has("RESULT") => Control::BarrierResult { count: self.result()?, flag: self.flag() },
            _ => return Err(Refusal::Form),
        }))
    }

    /// Of the instruction at hand.
    fn offset(&self) -> i64 {
        i64::from(self.current.pc) * INSTRUCTION_BYTES as i64
    }

    fn jump_target(&mut self) -> Decoded<Pc> {
        let offset = self.number()? as usize;
        ensure(offset.is_multiple_of(INSTRUCTION_BYTES) && offset / INSTRUCTION_BYTES < self.length)?;
        Ok((offset / INSTRUCTION_BYTES) as Pc)
    }

    /// `LEPC d [, target]`
    fn load_pc(&mut self) -> Decoded {
        let result = self.target(64)?;
        let offset = if self.is_at_end() { self.offset() } else { self.number()? };
        selection(result, [self.constant(offset as u64), Source::ZERO], Predicate::TRUE)
    }

    fn branch(&mut self) -> Decoded<Control> {
        if let Some(when_converged) = self.pick(&[("CONV", true), ("DIV", false)]) {
            let members =
                if integer(self.peek()).is_some() { self.constant(u64::MAX) } else { self.source(Kind::Word)? };
            return Ok(Control::JumpOnConvergence { members, when_converged, target: self.jump_target()? });
        }
        let target = self.jump_target()?;
        Ok(if self.has("U") { Control::JumpTogether(target) } else { Control::Jump(target) })
    }

    /// The operands are a pair of registers and a number, which counts from `origin`.
    fn jump_indirect(&mut self, origin: i64) -> Decoded<Control> {
        let register = self.source(Kind::Long)?;
        let displacement = if self.is_at_end() { 0 } else { self.number()? };
        Ok(Control::JumpIndirect { register, base: origin.wrapping_add(displacement) })
    }

    fn call(&mut self) -> Decoded<Control> {
        ensure(self.has("NOINC"))?;
        match self.require(&[("REL", true), ("ABS", false)])? {
            _ if integer(self.peek()).is_some() => self.jump_target().map(Control::Jump),
            true => self.jump_indirect(0),
            false => {
                let function = self.source(Kind::Long)?;
                let pair = |first: u32| [first, first + 1].map(|index| FIRST_ARGUMENT.word(index));
                let arguments = [0, 2, 4].map(|first| Source::plain(pair(first).map(|register| self.read(register))));
                let result = pair(0).map(|register| self.written(register));
                Ok(Control::CallDriver(Box::new(DriverCall { function, arguments, result })))
            }
        }
    }

    fn convergence_barrier(&mut self) -> Decoded<usize> {
        let number = self.take()?.strip_prefix('B').and_then(|digits| digits.parse().ok());
        number.filter(|&number| number < CONVERGENCE_BARRIERS).ok_or(Refusal::Form)
    }

    fn convergence(&mut self, name: &str) -> Decoded<Control> {
        let is_promised = self.pick(&[("RECONVERGENT", ()), ("RELIABLE", ())]).is_some();
        let barrier = self.convergence_barrier()?;
        Ok(match name {
            // Its target is only where the lanes are expected to meet.
            "BSSY" => self.jump_target().map(|_| Control::Open { barrier })?,
            "BSYNC" => Control::Join { barrier, may_be_left: !is_promised },
            _ => Control::Leave { barrier },
        })
    }

    fn move_barrier(&mut self) -> Decoded<Control> {
        if self.peek().starts_with('B') {
            return Ok(Control::Restore { barrier: self.convergence_barrier()?, source: self.source(Kind::Word)? });
        }
        Ok(Control::Save { result: self.result()?, barrier: self.convergence_barrier()?, clears: self.has("CLEAR") })
    }

    fn meet(&mut self) -> Decoded<Control> {
        let meetings = [("EXCLUSIVE", Meeting::Exclusive), ("COLLECTIVE", Meeting::Collective)];
        let meeting = self.pick(&meetings).unwrap_or(Meeting::Plain);
        let members = if self.has("ALL") { self.constant(u64::MAX) } else { self.source(Kind::Word)? };
        if meeting == Meeting::Collective {
            self.jump_target()?;
        }
        Ok(Control::Meet { members, meeting })
    }

    /// `BAR id [, threads] [, vote]`. Where one register gives both numbers, the count is in its high half.
    fn block_barrier(&mut self) -> Decoded<Control> {
        self.ignore(&["DEFER_BLOCKING"]);
        let waits = self.require(&[("SYNC", true), ("RED", true), ("ARV", false)])?;
        let reduction = self.pick(&[("AND", Vote::All), ("OR", Vote::Any), ("POPC", Vote::Any)]).unwrap_or(Vote::Any);
        let first = self.peek();
        let id = self.source(Kind::Word)?;
        let shift = if self.peek() == first && Register::parse(first).is_some() { 16 } else { 0 };
        let threads =
            if self.is_at_end() || self.is_at_predicate() { None } else { Some((self.source(Kind::Word)?, shift)) };
        let vote = self.predicate_or(Predicate::FALSE)?;
        Ok(Control::BlockBarrier(Box::new(BlockBarrier { id, threads, waits, vote, reduction })))
    }
}
