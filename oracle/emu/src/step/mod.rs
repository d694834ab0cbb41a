//! Runs one operation that neither branches nor calls, for the lanes of one group.
//!
//! A kernel and a piece of inline assembly differ in how their lanes move on, and share all of this.

mod asynchronous;
mod atomic;
mod bulk;
mod collective;
mod copies;
mod matrix;
mod memory;
mod mma;
mod overrides;
mod product;
mod swizzle;
mod taint;
mod tensor_core;
mod tensor_memory;
mod texture;
mod tile;
mod wgmma;

use warpsmith_launch::{Fault, FaultKind};
use warpsmith_machine::{Group, Lanes, Machine, Mask, Position, Site, Space, Stop, Warp};

pub(crate) use self::memory::{ElementLoad, InputLoad};
use self::wgmma::Products;
use crate::code::{Action, Code, Reg, Target};
use crate::rows::Rows;
use crate::taint::{Taints, Tracker};

/// What a warp keeps beside its registers.
#[derive(Default)]
pub(crate) struct WarpState {
    /// Grows each time that it is read.
    clock: u64,
    pub(crate) products: Products,
}

pub(crate) struct Step<'s, 'm> {
    pub(crate) machine: &'s mut Machine<'m>,
    pub(crate) warp: &'s mut Warp,
    pub(crate) state: &'s mut WarpState,
    pub(crate) code: &'s Code,
    pub(crate) rows: Rows<'s>,
    pub(crate) taints: &'s mut Taints,
    pub(crate) tracker: &'s mut Tracker,
    /// Where the lanes come back, should they have to wait.
    pub(crate) at: Position,
    pub(crate) site: Site,
}

/// Whether the lanes did the operation.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub(crate) enum Progress {
    Done,
    /// The warp has them until others come. Then they run the operation again.
    Waiting,
}

impl Step<'_, '_> {
    #[inline(never)]
    pub(crate) fn run(&mut self, action: &Action) -> Result<Progress, Stop> {
        match *action {
            Action::Arithmetic(ref arithmetic) => self.arithmetic(arithmetic),
            Action::Load(ref access) => self.load(access)?,
            Action::Store(ref access) => self.store(access)?,
            Action::Atomic(ref atomic) => self.atomic(atomic)?,
            Action::Texture(ref action) => self.texture(action)?,
            Action::Barrier(ref barrier) => return self.barrier(barrier),
            Action::Collective(ref collective) => return self.collective(collective),
            Action::Matrix(ref matrix) => return self.matrix(matrix),
            Action::Async(ref action) => return self.asynchronous(action),
            Action::Tensor(ref action) => return self.tensor(action),
            _ => {
                self.run_without_data(action)?;
                self.clear_results(action);
            }
        }
        self.open_results(action);
        Ok(Progress::Done)
    }

    /// The operations whose results no taint can reach.
    fn run_without_data(&mut self, action: &Action) -> Result<(), Stop> {
        let mask = self.rows.mask;
        match *action {
            Action::Fence(fence) => self.machine.fence(mask, fence, self.site),
            Action::Uniform(reg) => self.check_uniform(reg)?,
            Action::CopyAsync(ref copy) => self.start_copy(copy)?,
            Action::CommitCopies => self.machine.copies().commit(mask),
            Action::WaitForCopies { pending } => self.machine.copies().wait(mask, pending, self.site),
            Action::InWindow { space, with_peers, result, source } => {
                let (addressing, addresses) = (self.machine.addressing(), self.rows.values(source));
                // The ISA puts the window of the parameters within that of global memory.
                let holds = |found: Space| found == space || (found, space) == (Space::Param, Space::Global);
                let first_of_peers = addressing.window(Space::Shared) + self.machine.map().own_shared_size();
                let is_left_out = |address: u64| space == Space::Shared && !with_peers && address >= first_of_peers;
                let is_within = |address| holds(addressing.space_of(address)) && !is_left_out(address);
                self.rows.put(result, Lanes::from_fn(|lane| is_within(addresses[lane]).into()));
            }
            Action::Alloca { result, size, align } => {
                let sizes = self.rows.values(size);
                for lane in mask.lanes() {
                    let address = self.machine.stacks().push_slot(lane, sizes[lane], align.into(), self.site)?;
                    self.rows.set(result, lane, address);
                }
            }
            Action::SaveStack(result) => {
                self.rows.put_values(result, Lanes::from_fn(|lane| self.machine.map().stack_mark(lane).into()));
            }
            Action::RestoreStack(mark) => {
                for lane in mask.lanes() {
                    self.machine.stacks().restore(lane, self.rows.row(mark)[lane], self.site)?;
                }
            }
            Action::Clock(result) => {
                self.state.clock = self.state.clock.wrapping_add(self.machine.ticks());
                self.rows.splat(result, self.state.clock);
            }
            Action::ActiveMask(result) => self.rows.splat(result, mask.0.into()),
            Action::Nothing => {}
            Action::Fault(kind, ref message) => return Err(self.fault(kind, &**message)),
            Action::NotModelled(ref what) => return Err(Stop::not_modelled(&**what, self.site)),
            _ => unreachable!("the caller moves the lanes, and runs what takes data"),
        }
        Ok(())
    }

    /// ISA 9.7.12.3 to 9.7.12.6.
    fn check_uniform(&self, reg: Reg) -> Result<(), Stop> {
        let values = self.rows.values(reg);
        let first = self.rows.mask.first().unwrap_or(0);
        let Some(other) = self.rows.mask.lanes().find(|&lane| values[lane] != values[first]) else { return Ok(()) };
        let message = "the lanes of a warp part at an instruction that is `.uni`";
        let fault = Fault::new(FaultKind::Undefined, self.machine.place(first, self.site), message);
        Err(fault.with_other(self.machine.place(other, self.site)).into())
    }

    /// Where `brx.idx` takes each lane.
    pub(crate) fn switch_targets(&self, index: Reg, targets: &[Target]) -> Result<Lanes<Target>, Stop> {
        let (indices, mut chosen) = (self.rows.row(index), Lanes::splat(0));
        for lane in self.rows.mask.lanes() {
            chosen[lane] = *targets.get(indices[lane] as usize).ok_or_else(|| {
                let message = format!("brx.idx to entry {} of a list of {}", indices[lane], targets.len());
                self.machine.fault(FaultKind::Undefined, Mask::only(lane), self.site, message)
            })?;
        }
        Ok(chosen)
    }

    fn group(&self) -> Group {
        Group { at: self.at, mask: self.rows.mask }
    }

    fn fault(&self, kind: FaultKind, message: impl Into<String>) -> Stop {
        self.machine.fault(kind, self.rows.mask, self.site, message)
    }
}
