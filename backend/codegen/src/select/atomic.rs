//! Fences, and the atomic operations that [expansion](crate::atomics) has left.
//!
//! From sm_70 on, an instruction carries its ordering and scope, and `seq_cst` adds a `fence.sc` before it. Earlier
//! targets get a volatile or atomic instruction between `membar`s.

use warpsmith_ir::{Atomicity, Flags, Inst, Ordering, Value, address_space};
use warpsmith_ptx::{Needs, Operand, Reg, RegClass};

use super::Selector;
use crate::atomics::{Access, acquires, native, releases};
use crate::error::{Error, Result};

const MEMORY_MODEL: Needs = Needs::new(70, 60);
const MMIO: Needs = Needs::new(70, 82);
const SCOPED_ATOM: Needs = Needs::new(60, 50);

impl Selector<'_> {
    /// The narrowest scope of the target that holds this one. A name that is not known gets the widest.
    fn scope(&self, atomic: Atomicity) -> &'static str {
        match self.cx.text(atomic.scope) {
            "singlethread" | "block" => "cta",
            "cluster" if self.target.cpu.sm >= 90 => "cluster",
            "cluster" | "device" => "gpu",
            _ => "sys",
        }
    }

    /// A thread sees its own accesses in order anyway.
    fn ordering(&self, atomic: Atomicity) -> Ordering {
        if self.cx.text(atomic.scope) == "singlethread" { Ordering::Monotonic } else { atomic.ordering }
    }

    pub(super) fn fence(&mut self, atomic: Atomicity) -> Result {
        let (ordering, scope) = (self.ordering(atomic), self.scope(atomic));
        if ordering <= Ordering::Monotonic {
            return Ok(());
        }
        if self.target.meets(MEMORY_MODEL) {
            self.require(MEMORY_MODEL, "`fence`")?;
            self.emit(&["fence", if ordering == Ordering::SeqCst { "sc" } else { "acq_rel" }, scope], &[]);
        } else {
            // sm_1x shares no memory with the rest of the system while a kernel runs.
            let level = if scope == "gpu" || (scope == "sys" && self.target.cpu.sm < 20) { "gl" } else { scope };
            self.require(Needs::new(10, 14), "`membar`")?;
            self.emit(&["membar", level], &[]);
        }
        Ok(())
    }

    /// `values` are what the instruction writes, and before that what a `cmpxchg` expects.
    pub(super) fn atomic(
        &mut self,
        inst: Inst,
        access: Access,
        atomic: Atomicity,
        pointer: Value,
        values: &[Value],
    ) -> Result {
        let ty = values.first().map_or(self.body[inst].ty, |&value| self.type_of(value));
        let (bits, address) = (self.bits(ty), self.address(pointer));
        let Some(native) = native(self.cx, access, ty, bits.into(), address.space) else {
            return Err(Error::internal(self.body[inst].place, "an atomic operation was not expanded"));
        };
        self.require(native.needs, format_args!("an atomic operation of {bits} bits"))?;
        let (ordering, has_model) = (self.ordering(atomic), self.target.meets(MEMORY_MODEL));
        if ordering == Ordering::SeqCst || (!has_model && releases(ordering)) {
            self.fence(atomic)?;
        }
        let is_volatile = self.body[inst].flags.contains(Flags::VOLATILE) && bits <= 64;
        let [semantics, scope] = self.qualifiers(access, atomic, is_volatile, address.space)?;
        let sources: smallvec::SmallVec<[Operand; 2]> = values.iter().map(|&value| self.atomic_source(value)).collect();
        if access == Access::Store {
            self.emit_store(&["st", semantics, scope, address.suffix(), native.ty], address.operand(), &sources, bits);
            return Ok(());
        }
        let results = self.results(inst);
        let old = if bits == 128 { self.fresh(RegClass::B128) } else { results[0] };
        let name = if access == Access::Load { "ld" } else { "atom" };
        let operands = [&[old.into(), address.operand()], &sources[..]].concat();
        self.emit(&[name, semantics, scope, address.suffix(), native.operation, native.ty], &operands);
        if bits == 128 {
            let halves = self.out.vector([results[0], results[1]]);
            self.emit(&["mov.b128"], &[halves, old.into()]);
        }
        if !has_model && acquires(ordering) {
            self.fence(atomic)?;
        }
        Ok(())
    }

    /// The modifiers for ordering and scope.
    fn qualifiers(
        &mut self,
        access: Access,
        atomic: Atomicity,
        is_volatile: bool,
        space: u32,
    ) -> Result<[&'static str; 2]> {
        let (ordering, scope) = (self.ordering(atomic), self.scope(atomic));
        let is_atom = !matches!(access, Access::Load | Access::Store);
        let has_model = self.target.meets(MEMORY_MODEL);
        let is_relaxed_volatile = is_volatile && ordering <= Ordering::Monotonic;
        // Only `.mmio` keeps the number of accesses, as `volatile` in the IR does (PTX ISA, "volatile Operation").
        if !is_atom && is_relaxed_volatile && space == address_space::GLOBAL && self.target.meets(MMIO) {
            self.require(MMIO, "`.mmio`")?;
            return Ok(["mmio.relaxed", "sys"]);
        }
        if !is_atom && (!has_model || is_relaxed_volatile) {
            return Ok(["volatile", ""]);
        }
        if !has_model {
            let has_scope = self.target.meets(SCOPED_ATOM);
            return Ok(["", if has_scope { scope } else { "" }]);
        }
        self.require(MEMORY_MODEL, "an atomic ordering")?;
        let semantics = match (ordering, access) {
            (Ordering::Unordered | Ordering::Monotonic, _) => "relaxed",
            (Ordering::Release, _) | (Ordering::SeqCst, Access::Store) => "release",
            (Ordering::AcqRel, _) => "acq_rel",
            // The fence before it does the releasing.
            (Ordering::Acquire | Ordering::SeqCst, _) => "acquire",
        };
        Ok([semantics, scope])
    }

    fn atomic_source(&mut self, value: Value) -> Operand {
        let ty = self.type_of(value);
        let has_immediates = self.cx.int_bits(ty).is_some_and(|bits| matches!(bits, 32 | 64));
        if has_immediates { self.operand(value) } else { self.whole_register(value).into() }
    }

    /// `value` in one register, even where it has 128 bits.
    pub(super) fn whole_register(&mut self, value: Value) -> Reg {
        let parts = self.registers(value);
        let [low, high] = parts[..] else { return parts[0] };
        let (whole, halves) = (self.fresh(RegClass::B128), self.out.vector([low, high]));
        self.emit(&["mov.b128"], &[whole.into(), halves]);
        whole
    }
}
