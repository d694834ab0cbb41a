//! Decodes the instructions that touch memory. An access to a parameter that lives in rows becomes arithmetic on those.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{self as machine, Proxy, Rmw, Semantics};
use warpsmith_ptx::isa::{Mnemonic, Modifier, StateSpace};
use warpsmith_ptx::{Operand, Space};

use super::declare::padded;
use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{Alu, BitOp, Float, FloatOp, Format, Int, IntOp, Ty};
use crate::code::{Access, Action, AsyncCopy, Atomic, Packet, Reg, Update};
use crate::variable::memory_space;

/// Of a load or a store.
const WIDEST_BITS: u32 = 256;

/// What `alloca` takes, in bytes.
const DEFAULT_ALIGN: u32 = 8;

const GREATEST_ALIGN: i64 = 1 << 23;

impl Inst<'_> {
    /// Takes `.async`. An `st` or a `red` that has it and tells no mbarrier is a release like any other.
    fn tells_mbarrier(&mut self) -> bool {
        let is_async = self.has("async");
        if is_async {
            self.has("mmio");
        }
        is_async && self.operands.len() == 3
    }
}

impl Decoder<'_> {
    pub(super) fn load_or_store(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        if inst.mnemonic == Mnemonic::St && inst.tells_mbarrier() {
            return self.store_async(inst);
        }
        if inst.mnemonic == Mnemonic::St && inst.has("bulk") {
            return self.store_zeros(inst);
        }
        let (space, lanes, ty) = (inst.space(), inst.lanes(), inst.data_ty()?);
        let is_store = inst.mnemonic == Mnemonic::St;
        let is_read_only =
            inst.mnemonic == Mnemonic::Ldu || (!is_store && space == Some(Space::Global) && inst.has("nc"));
        let proxy = if is_read_only { Proxy::ReadOnly } else { Proxy::Generic };
        let ordering = inst.access_ordering(if is_store { Semantics::Release } else { Semantics::Acquire })?;
        let (place, values) = match inst.exactly()? {
            _ if ty == Ty::PRED || ty.bits() * lanes as u32 > WIDEST_BITS => return Err(Refusal::Form),
            [place, values] if is_store => (place, self.source_list(values, ty, lanes)?),
            [values, place] => (place, self.dest_list(values, ty, lanes)?),
        };
        let element = Int { bits: ty.bits() as u8, signed: ty.is_signed() };
        if let Some((packet, offset)) = self.place_in_param(place) {
            self.access_param(packet, offset, element, &values, is_store);
            return Ok(());
        }
        let address = self.address(place, space)?;
        let access = Access { address, element, values: self.list(&values), ordering, proxy };
        self.push(if is_store { Action::Store(access) } else { Action::Load(access) });
        Ok(())
    }

    /// ptxas passes whole words, so the rest of the last one can be used too; llc does that for a `<4 x i1>`.
    fn access_param(
        &mut self,
        Packet { first, size }: Packet,
        offset: i64,
        element: Int,
        values: &[Reg],
        is_store: bool,
    ) {
        let (verb, bytes) =
            (if is_store { "store" } else { "load" }, u32::from(element.bits / 8) * values.len() as u32);
        let message =
            |fault| format!("{bytes}-byte {verb} {fault}, at byte {offset} of a parameter of {size} bytes").into();
        match u32::try_from(offset)
            .ok()
            .filter(|&offset| offset < size.next_multiple_of(4) && offset + bytes <= padded(size))
        {
            None => self.push(Action::Fault(FaultKind::OutOfBounds, message("out of bounds"))),
            Some(offset) if offset % bytes != 0 => {
                self.push(Action::Fault(FaultKind::Misaligned, message("that is misaligned")))
            }
            Some(offset) if is_store => self.insert(first, offset, element, values),
            Some(offset) => self.extract(values, first, offset, element),
        }
    }

    /// `atom` and `red`.
    pub(super) fn atomic(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        if inst.mnemonic == Mnemonic::Red && inst.tells_mbarrier() {
            return self.store_async(inst);
        }
        let (space, lanes, ty) = (inst.space(), inst.lanes(), inst.data_ty()?);
        let ordering = inst.atomic_ordering()?;
        let keeps_subnormals = inst.has("noftz");
        let update = match inst.choose(&[("exch", Update::Exchange), ("cas", Update::CompareSwap)]) {
            Some(update) if ty.bits() >= 16 && lanes == 1 => update,
            _ => Update::Compute(atomic_operation(inst, ty)?),
        };
        let (results, place, value, replacement) = match (inst.mnemonic, inst.operands) {
            _ if ty.bits() * lanes as u32 > u128::BITS => return Err(Refusal::Form),
            (Mnemonic::Red, &[place, value]) => (Operand::Sink, place, value, value),
            (Mnemonic::Atom, &[results, place, value]) => (results, place, value, value),
            (Mnemonic::Atom, &[results, place, value, replacement]) => (results, place, value, replacement),
            _ => return Err(Refusal::Form),
        };
        let (operands, replacements) = (self.source_list(value, ty, lanes)?, self.source_list(replacement, ty, lanes)?);
        let (address, results) = (self.address(place, space)?, self.dest_list(results, ty, lanes)?);
        let kind = match update {
            _ if inst.mnemonic == Mnemonic::Red => Rmw::Reduce,
            Update::CompareSwap => Rmw::CompareExchange { failure: ordering.semantics },
            _ => Rmw::Modify,
        };
        let element = Int::unsigned(ty.bits() as u8);
        let atomic = Atomic {
            access: Access { address, element, values: self.list(&results), ordering, proxy: Proxy::Generic },
            kind,
            operands: self.list(&operands),
            replacement: replacements[0],
            update,
            flushes_in_global: ty == Ty::Float(Format::F32) && !keeps_subnormals,
        };
        self.push(Action::Atomic(Box::new(atomic)));
        Ok(())
    }

    /// `cvta` and `isspacep`.
    pub(super) fn window(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let with_peers = inst.take(Modifier::Space(StateSpace::SharedCluster));
        let named = if with_peers { Space::Shared } else { inst.space().ok_or(Refusal::Form)? };
        let [result, source] = inst.exactly()?;
        let space = memory_space(named).ok_or(Refusal::Form)?;
        if inst.mnemonic == Mnemonic::Isspacep {
            let (source, result) = (self.value(source)?, self.dest(result, Ty::PRED)?);
            self.push(Action::InWindow { space, with_peers, result, source });
            return Ok(());
        }
        let (op, int) = (if inst.has("to") { IntOp::Sub } else { IntOp::Add }, inst.int()?);
        let (source, result) = (self.source(source, Ty::Int(int))?, self.dest(result, Ty::Int(int))?);
        // The address of a device function's parameter is a local one (ISA 5.1.6.4 and 9.7.9.20).
        if op == IntOp::Add && named == Space::Param && self.parameter_space == machine::Space::Local {
            let message = "`cvta.param` in a device function, whose parameters have local addresses";
            self.push(Action::Fault(FaultKind::Undefined, message.into()));
        }
        match self.dialect.addressing.window(self.space(Some(named))) {
            0 => self.copy(result, source, int.bits.into()),
            window => {
                let window = self.constant(window, int.bits);
                self.alu(Alu::Int(op, int), result, &[source, window]);
            }
        }
        Ok(())
    }

    pub(super) fn copy_async(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        if !inst.has("async") {
            return Err(Refusal::Form);
        }
        if inst.has("bulk") {
            return self.bulk(inst);
        }
        if inst.has("mbarrier") {
            return self.arrive_after_copies(inst);
        }
        let operands = inst.operands;
        let action = match *operands {
            [] if inst.has("commit_group") => Action::CommitCopies,
            [Operand::Int(pending @ 0..)] if inst.has("wait_group") => {
                Action::WaitForCopies { pending: pending as u64 }
            }
            [] if inst.has("wait_all") => {
                self.push(Action::CommitCopies);
                Action::WaitForCopies { pending: 0 }
            }
            _ => Action::CopyAsync(Box::new(self.async_copy(inst)?)),
        };
        self.push(action);
        Ok(())
    }

    fn async_copy(&mut self, inst: &mut Inst<'_>) -> Decoded<AsyncCopy> {
        inst.take_cache_hints();
        let (Some(Space::Shared), Some(Space::Global), &[to, from, Operand::Int(size @ (4 | 8 | 16)), ref rest @ ..]) =
            (inst.space(), inst.space(), inst.operands)
        else {
            return Err(Refusal::Form);
        };
        let whole = self.constant(size as u64, 32);
        let read = match *rest {
            [] => whole,
            [size] if let Ok(size) = self.source(size, Ty::U32) => size,
            [ignore] => {
                let (ignore, size) = (self.source(ignore, Ty::PRED)?, self.temporary(32));
                self.alu(Alu::Bits(BitOp::Select, Int::U32), size, &[Reg::ZERO, whole, ignore]);
                size
            }
            _ => return Err(Refusal::Form),
        };
        let (to, from) = (self.address(to, Some(Space::Shared))?, self.address(from, Some(Space::Global))?);
        Ok(AsyncCopy { to, from, size: size as u8, read })
    }

    /// `alloca`, `stacksave` and `stackrestore`.
    pub(super) fn stack(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        self.within_function()?;
        self.code.uses_stack = true;
        inst.take(Modifier::Space(StateSpace::Local));
        let ty = Ty::Int(inst.int()?);
        let action = match (inst.mnemonic, inst.operands) {
            (Mnemonic::Stacksave, &[result]) => Action::SaveStack(self.dest(result, ty)?),
            (Mnemonic::Stackrestore, &[source]) => Action::RestoreStack(self.source(source, ty)?),
            (Mnemonic::Alloca, &[result, size, ref align @ ..]) => {
                let align = match *align {
                    [] | [Operand::Int(0)] => DEFAULT_ALIGN,
                    [Operand::Int(align @ 1..=GREATEST_ALIGN)] if align.count_ones() == 1 => align as u32,
                    _ => return Err(Refusal::Form),
                };
                Action::Alloca { size: self.source(size, ty)?, result: self.dest(result, ty)?, align }
            }
            _ => return Err(Refusal::Form),
        };
        self.push(action);
        Ok(())
    }
}

pub(super) fn atomic_operation(inst: &mut Inst<'_>, ty: Ty) -> Decoded<Alu> {
    let (format, pair) = match ty {
        Ty::Int(int) if !matches!(int.bits, 32 | 64) => return Err(Refusal::Form),
        Ty::Int(int) if let Some(op) = inst.choose(&BitOp::LOGICAL) => return Ok(Alu::Bits(op, int)),
        Ty::Int(int) if let Some(op) = inst.choose(&IntOp::REDUCTIONS) => return Ok(Alu::Int(op, int)),
        Ty::Int(int) => return Ok(Alu::Int(inst.require(&[("inc", IntOp::Inc), ("dec", IntOp::Dec)])?, int)),
        Ty::Float(format) if format.bits() >= 16 => (format, false),
        Ty::FloatPair(format) if format.bits() == 16 => (format, true),
        _ => return Err(Refusal::Form),
    };
    let op =
        inst.require(&[("add", FloatOp::Add), ("min", FloatOp::extreme(false)), ("max", FloatOp::extreme(true))])?;
    Ok(Alu::Float(Float { pair, ..Float::plain(op, format) }))
}
