//! Decodes the instructions of mbarriers and clusters.

use warpsmith_machine::{Mbarrier, MbarrierLayout, Ordering, Scope, Semantics};
use warpsmith_ptx::Operand;
use warpsmith_ptx::isa::{self, DataType, Mnemonic, Modifier};

use super::memory::atomic_operation;
use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{Int, Ty};
use crate::asynchronous::Async;
use crate::code::{Action, Reg};

const LAYOUTS: [(&str, MbarrierLayout); 2] = [("layout::v0", MbarrierLayout::V0), ("layout::v1", MbarrierLayout::V1)];

/// With the bits of the mask.
const MULTICASTS: [(&str, u8); 3] =
    [("multicast::cluster", 16), ("multicast::cluster::16b", 16), ("multicast::cluster::32b", 32)];

impl Inst<'_> {
    fn mbarrier_ordering(&mut self, default: Semantics) -> Decoded<Ordering> {
        let ordering =
            Ordering { semantics: self.semantics().unwrap_or(default), scope: self.scope().unwrap_or(Scope::Block) };
        if [default, Semantics::Relaxed].contains(&ordering.semantics) { Ok(ordering) } else { Err(Refusal::Form) }
    }
}

impl Decoder<'_> {
    pub(super) fn push_async(&mut self, action: Async) -> Decoded<()> {
        self.push(Action::Async(Box::new(action)));
        Ok(())
    }

    /// ISA 9.7.13.15.
    pub(super) fn mbarrier(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let space = inst.space();
        if inst.ty()? != Ty::U64 {
            return Err(Refusal::Form);
        }
        let mut operands = inst.operands;
        let mut receivers = None;
        if let Some(bits) = inst.choose(&MULTICASTS) {
            let (&mask, rest) = operands.split_last().ok_or(Refusal::Form)?;
            receivers = Some(self.mask_of_ranks(mask, bits)?);
            operands = rest;
        }
        let (action, semantics, result, place, operand) = match *operands {
            [count, state] if inst.has("pending_count") => {
                inst.has("layout::v0");
                let (state, count) = (self.source(state, Ty::U64)?, self.dest(count, Ty::U32)?);
                self.copy(count, state.word(1), 32);
                return Ok(());
            }
            [place, count] if inst.has("init") => {
                let layout = inst.choose(&LAYOUTS).unwrap_or(MbarrierLayout::V0);
                (Mbarrier::Init(layout), Semantics::Relaxed, None, place, count)
            }
            [has_it, place] if inst.has("check_layout") => {
                let action = Mbarrier::HasLayout(inst.require(&LAYOUTS)?);
                (action, Semantics::Relaxed, Some(self.dest(has_it, Ty::PRED)?), place, Operand::Int(0))
            }
            [place] if inst.has("inval") => (Mbarrier::Invalidate, Semantics::Relaxed, None, place, Operand::Int(0)),
            [state, place, ref count @ ..]
                if let Some(drops) = inst.choose(&[("arrive", false), ("arrive_drop", true)]) =>
            {
                let action = Mbarrier::Arrive {
                    drops,
                    expects_bytes: inst.has("expect_tx"),
                    may_complete: !inst.has("noComplete"),
                };
                let result = (state != Operand::Sink).then(|| self.dest(state, Ty::U64)).transpose()?;
                (action, Semantics::Release, result, place, count.first().copied().unwrap_or(Operand::Int(1)))
            }
            [done, place, phase, ..] if inst.has("test_wait") || inst.has("try_wait") => {
                let action = if inst.has("parity") { Mbarrier::TestParity } else { Mbarrier::TestState };
                (action, Semantics::Acquire, Some(self.dest(done, Ty::PRED)?), place, phase)
            }
            [place, bytes] => {
                let counts = [("expect_tx", Mbarrier::ExpectBytes), ("complete_tx", Mbarrier::CompleteBytes)];
                (inst.require(&counts)?, Semantics::Relaxed, None, place, bytes)
            }
            _ => return Err(Refusal::Form),
        };
        if receivers.is_some() && result.is_some() {
            return Err(Refusal::Form);
        }
        let ordering = inst.mbarrier_ordering(semantics)?;
        let (address, operand) = (self.address(place, space)?, self.source(operand, Ty::U32)?);
        self.push_async(Async::Mbarrier { action, address, ordering, operand, receivers, result })
    }

    /// An arrival that comes once earlier operations are done.
    pub(super) fn arrive_later(&mut self, inst: &mut Inst<'_>, action: Mbarrier) -> Decoded<()> {
        let (&[place, ref rest @ ..], Ty::U64) = (inst.operands, inst.ty()?) else { return Err(Refusal::Form) };
        let address = self.address(place, inst.space())?;
        let receivers = self.receivers(inst, rest)?;
        let ordering = Ordering { semantics: Semantics::Release, scope: Scope::Cluster };
        self.push_async(Async::Mbarrier { action, address, ordering, operand: Reg::ZERO, receivers, result: None })
    }

    /// The mask of a multicast, if the `rest` of the operands is one.
    pub(super) fn receivers(&mut self, inst: &mut Inst<'_>, rest: &[Operand]) -> Decoded<Option<Reg>> {
        match *rest {
            [] => Ok(None),
            [mask] => self.mask_of_ranks(mask, inst.require(&MULTICASTS)?).map(Some),
            _ => Err(Refusal::Form),
        }
    }

    fn mask_of_ranks(&mut self, mask: Operand, bits: u8) -> Decoded<Reg> {
        Ok(self.source(mask, Ty::Int(Int::unsigned(bits)))?.with_bits(bits))
    }

    /// `cp.async.mbarrier.arrive`
    pub(super) fn arrive_after_copies(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        inst.require(&[("arrive", ())])?;
        let counts = inst.has("noinc");
        self.arrive_later(inst, Mbarrier::AfterCopies { counts })
    }

    /// `st.async` and `red.async`, in their forms that tell an mbarrier.
    pub(super) fn store_async(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        inst.has("mbarrier::complete_tx::bytes");
        let is_reduction = inst.mnemonic == Mnemonic::Red;
        inst.take(Modifier::Semantics(if is_reduction { isa::Semantics::Relaxed } else { isa::Semantics::Weak }));
        inst.take(Modifier::Scope(isa::Scope::Cluster));
        let (space, lanes, ty) = (inst.space(), inst.lanes(), inst.data_ty()?);
        let update = is_reduction.then(|| atomic_operation(inst, ty)).transpose()?;
        let [to, values, mbarrier] = inst.exactly()?;
        if !matches!((ty.bits(), lanes), (32, 1 | 2 | 4) | (64, 1 | 2) | (128, 1)) || is_reduction && ty.bits() > 64 {
            return Err(Refusal::Form);
        }
        let values = self.source_list(values, ty, lanes)?.to_vec();
        let (to, mbarrier) = (self.address(to, space)?, self.address(mbarrier, space)?);
        self.push_async(Async::Store { to, values, size: ty.bits() as usize / 8, update, mbarrier })
    }

    /// `st.bulk`
    pub(super) fn store_zeros(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        inst.take(Modifier::Semantics(isa::Semantics::Weak));
        let [start, size, Operand::Int(0)] = inst.exactly()? else { return Err(Refusal::Form) };
        let size = self.source(size, Ty::U64).or_else(|_| self.source(size, Ty::U32))?;
        let start = self.address(start, inst.space())?;
        self.push_async(Async::Clear { start, size })
    }

    /// `clusterlaunchcontrol` (ISA 9.7.13.17). The machine says what the words of a response are.
    pub(super) fn launch_control(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let [first, second] = inst.exactly()?;
        inst.take(Modifier::Type(DataType::B128));
        if inst.has("try_cancel") && inst.has("async") && inst.has("mbarrier::complete_tx::bytes") {
            let space = inst.space();
            let (response, mbarrier) = (self.address(first, space)?, self.address(second, space)?);
            return self.push_async(Async::Cancel {
                response,
                mbarrier,
                tells_all_blocks: inst.has("multicast::cluster::all"),
            });
        }
        inst.require(&[("query_cancel", ())])?;
        let first_word = inst.require(&[
            ("get_first_ctaid", 0),
            ("get_first_ctaid::x", 0),
            ("get_first_ctaid::y", 1),
            ("get_first_ctaid::z", 2),
            ("is_canceled", 3),
        ])?;
        let (ty, lanes) = (inst.ty()?, inst.lanes());
        let response = self.source(second, Ty::Int(Int::unsigned(128)))?;
        if first_word + lanes > 4 || ty.bits() > 32 {
            return Err(Refusal::Form);
        }
        for (word, result) in (first_word as u32..).zip(self.dest_list(first, ty, lanes)?) {
            self.copy(result, response.word(word), ty.bits());
        }
        Ok(())
    }

    /// ISA 9.7.13.3.
    pub(super) fn cluster_barrier(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let [] = inst.exactly()?;
        inst.has("aligned");
        match (inst.require(&[("arrive", true), ("wait", false)])?, inst.semantics()) {
            (true, None | Some(Semantics::Release)) => self.push_async(Async::ArriveAtCluster(Semantics::Release)),
            (true, Some(Semantics::Relaxed)) => self.push_async(Async::ArriveAtCluster(Semantics::Relaxed)),
            (false, None | Some(Semantics::Acquire)) => self.push_async(Async::WaitForCluster),
            _ => Err(Refusal::Form),
        }
    }

    /// `mapa` and `getctarank`.
    pub(super) fn locate(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        inst.space();
        let ty = Ty::Int(inst.int()?);
        let (result, address, rank) = match (inst.mnemonic, inst.operands) {
            (Mnemonic::Mapa, &[result, address, rank]) => {
                (self.dest(result, ty)?, address, Some(self.source(rank, Ty::U32)?))
            }
            (Mnemonic::Getctarank, &[result, address]) => (self.dest(result, Ty::U32)?, address, None),
            _ => return Err(Refusal::Form),
        };
        let address = self.source(address, ty)?;
        self.push_async(Async::Locate { result, address, rank })
    }

    /// `setmaxnreg`. Registers never run short here.
    pub(super) fn register_budget(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        inst.require(&[("inc", ()), ("dec", ())])?;
        inst.sync_aligned()?;
        inst.int()?;
        self.push(Action::Nothing);
        Ok(())
    }
}
