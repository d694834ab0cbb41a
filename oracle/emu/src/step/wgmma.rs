//! `wgmma` (ISA 9.7.15). Each warp of the warpgroup makes its own 16 rows.
//!
//! The results are in their registers at once, and are *in flight* until the wait for their group. A copy of one is in
//! flight too, since compilers move accumulators and ptxas sees through that. Any other use is a fault. So is to put
//! anything new in a register that the `wgmma` itself reads or writes. But the next round of a loop may make the next A,
//! since a compiler has no other register for that, and ptxas then adds the wait.

use rustc_hash::FxHashMap;
use warpsmith_launch::{Fault, FaultKind};
use warpsmith_machine::{Completion, LANES, Mask, Site, Stop, Unit};

use super::product::{SharedFactor, Terms};
use super::swizzle::Layout;
use super::{Progress, Step};
use crate::code::{Action, Op, Reg};
use crate::operands::Role;
use crate::taint::{Tags, only_copies};
use crate::tensor::{LeftFactor, Tensor, Wgmma};

const WARPS: usize = 4;
/// Of what is stored of a row of A.
const ROW_CHUNKS: usize = 2;

/// What a register is to a `wgmma`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Accumulator,
    /// Of an accumulator.
    Copy,
    /// It holds some of A.
    Factor,
}

#[derive(Clone, Copy)]
struct Flight {
    /// How many groups had been committed before it.
    group: usize,
    site: Site,
    /// Of its instruction, in the function or the snippet.
    index: u32,
    part: Part,
}

/// What a warp knows of its `wgmma`s.
#[derive(Default)]
pub(crate) struct Products {
    has_fenced: bool,
    committed: usize,
    /// By frame and row.
    flights: FxHashMap<(u32, usize), Flight>,
    /// The registers of a snippet do not outlive it. So by its site, the group of the last `wgmma` that it has started.
    snippets: FxHashMap<Site, usize>,
}

impl Products {
    /// Whether no register is in flight.
    #[inline(always)]
    pub(crate) fn is_quiet(&self) -> bool {
        self.flights.is_empty()
    }

    /// For the site of a snippet.
    pub(crate) fn is_in_flight(&self, site: Site) -> bool {
        self.snippets.contains_key(&site)
    }

    /// At the end of a snippet.
    pub(crate) fn forget_registers(&mut self) {
        self.flights.clear();
    }

    pub(super) fn fence(&mut self) {
        self.has_fenced = true;
    }
}

impl Step<'_, '_> {
    pub(super) fn wgmma(&mut self, wgmma: &Wgmma) -> Result<(), Stop> {
        let &Wgmma { columns, summation, packings, negated, transposed, metadata, .. } = wgmma;
        let warp = self.machine.ids().warp_index() as usize;
        if ((warp / WARPS + 1) * WARPS * LANES) as u64 > self.machine.launch().threads_per_block() {
            return Err(self.undefined(0, "`wgmma` by a warpgroup of fewer than four whole warps"));
        }
        if !self.state.products.has_fenced {
            return Err(self.undefined(0, "`wgmma.mma_async` with no `wgmma.fence` before it"));
        }
        let operation = self.machine.operations().issue(Unit::Warpgroup, Mask::ALL);
        let described = |descriptor: Reg, which: usize, lines, chunks| SharedFactor {
            layout: Layout::of_wgmma(self.rows.get(descriptor, 0)),
            rank: self.machine.ids().cluster_rank(),
            packing: packings[which],
            is_transposed: transposed[which],
            lines,
            chunks,
        };
        let right = described(wgmma.right, 1, 0..columns, if metadata.is_some() { 2 * ROW_CHUNKS } else { ROW_CHUNKS });
        let mut left = match &wgmma.left {
            &LeftFactor::Described(descriptor) => {
                let first = warp % WARPS * Wgmma::ROWS;
                let left = described(descriptor, 0, first..first + Wgmma::ROWS, ROW_CHUNKS);
                self.shared_factor((operation, 0), left)?
            }
            LeftFactor::Beside(fragment) => {
                self.fragment(fragment, 0, [Wgmma::ROWS, ROW_CHUNKS * packings[0].per_chunk])
            }
        };
        let right = self.shared_factor((operation, 0), right)?;
        self.machine.operations().enqueue(0, operation, Completion::Whole);
        if negated[0] != negated[1] {
            left.scale(-1.0);
        }

        let places = metadata.map(|metadata| self.sparse_places(&left, metadata)).transpose()?;
        let extent = [Wgmma::ROWS, columns];
        let addend = self.rows.truth(wgmma.accumulates).has(0).then(|| self.fragment(&wgmma.accumulators, 0, extent));
        let mut result = self.fragment_target(&wgmma.accumulators, 0, extent);
        let terms = Terms { summation, left: &left, places: places.as_deref(), right: &right, addend: addend.as_ref() };
        let taints = self.multiply(0, &mut result, &terms);
        self.put_fragment(&result, &taints);
        match self.tracker.tags {
            Tags::Foreign => _ = self.state.products.snippets.insert(self.site, self.state.products.committed),
            Tags::Taints => self.watch_registers(wgmma, self.site.index),
        }
        Ok(())
    }

    /// Puts the registers of `wgmma` in flight. It is the instruction with this `index`.
    pub(crate) fn watch_registers(&mut self, wgmma: &Wgmma, index: u32) {
        let (frame, site) = (self.at.frame, self.site);
        let Products { committed, flights, .. } = &mut self.state.products;
        let flight = |part| Flight { group: *committed, site, index, part };
        if let LeftFactor::Beside(left) = &wgmma.left {
            flights.extend(left.registers.iter().map(|reg| ((frame, reg.row()), flight(Part::Factor))));
        }
        flights.extend(wgmma.accumulators.registers.iter().map(|reg| ((frame, reg.row()), flight(Part::Accumulator))));
    }

    pub(super) fn commit_products(&mut self) {
        self.state.products.committed += 1;
        self.machine.operations().commit_products();
    }

    pub(super) fn wait_for_products(&mut self, kept: usize) -> Progress {
        let group = self.group();
        if !self.machine.operations().wait_for_products(self.warp, group, kept, self.site) {
            return Progress::Waiting;
        }
        let Products { committed, flights, snippets, .. } = &mut self.state.products;
        flights.retain(|_, flight| *committed - flight.group <= kept);
        snippets.retain(|_, group| *committed - *group <= kept);
        Progress::Done
    }

    /// Call before `op` runs.
    pub(crate) fn check_products_in_flight(&mut self, op: &Op) -> Result<(), Stop> {
        let (frame, flights) = (self.at.frame, &mut self.state.products.flights);
        let result_at = |flights: &FxHashMap<_, Flight>, row| {
            flights.get(&(frame, row)).copied().filter(|it| it.part != Part::Factor)
        };
        let (only_moves, keeps_value) = match &op.action {
            Action::Tensor(action) if let Tensor::Wgmma(wgmma) = &**action => {
                let LeftFactor::Beside(left) = &wgmma.left else { return Ok(()) };
                let early = left.registers.iter().find_map(|reg| result_at(flights, reg.row()));
                return early.map_or(Ok(()), |flight| Err(self.used_early(flight)));
            }
            Action::Arithmetic(it) if only_copies(it.alu) => {
                (true, self.rows.values(it.result) == self.rows.values(it.sources[0]))
            }
            action => (matches!(action, Action::Call(_) | Action::Return), false),
        };
        let mut read: Option<Flight> = None;
        let mut overwritten: Option<Flight> = None;
        self.code.operands(&op.action, |role, reg| {
            for row in reg.rows() {
                if role != Role::Result {
                    read = read.or(result_at(flights, row));
                    continue;
                }
                let held = flights.get(&(frame, row)).copied().filter(|flight| match flight.part {
                    Part::Accumulator => true,
                    Part::Factor => op.site.index > flight.index,
                    Part::Copy => false,
                });
                match (read.filter(|_| matches!(op.action, Action::Arithmetic(_))), held) {
                    (Some(flight), _) => {
                        _ = flights.insert(
                            (frame, row),
                            Flight { part: held.map_or(Part::Copy, |_| Part::Accumulator), ..flight },
                        )
                    }
                    (None, Some(flight)) => overwritten = overwritten.or(Some(flight)).filter(|_| !keeps_value),
                    (None, None) => _ = flights.remove(&(frame, row)),
                }
            }
        });
        match (read.filter(|_| !only_moves), overwritten) {
            (Some(flight), _) => Err(self.used_early(flight)),
            (None, Some(flight)) => Err(self.early(flight, "a register of a `wgmma` is overwritten")),
            (None, None) => Ok(()),
        }
    }

    fn used_early(&self, flight: Flight) -> Stop {
        self.early(flight, "a result of `wgmma` is used")
    }

    fn early(&self, flight: Flight, what: &str) -> Stop {
        let lane = self.rows.mask.first().unwrap_or(0);
        let message = format!("{what} before the wait for its group");
        let fault = Fault::new(FaultKind::Undefined, self.machine.place(lane, self.site), message);
        fault.with_other(self.machine.place(lane, flight.site)).into()
    }
}
