//! Frames: the registers of one call, shared by the lanes that made it together.

use warpsmith_machine::{LANES, Lanes, Machine, Mask, Position, Site, StackMark, Stop};

use super::Emulator;
use crate::code::{Call, Code, Preload, Special};
use crate::program::SymbolId;
use crate::rows::{self, Row, Rows};
use crate::taint::{Open, Taints};

/// The lanes at one depth of calls are in at most so many frames.
const SLOTS: usize = LANES;
/// Filling a row costs less than an instruction does, but a call must not be free however large its frame.
const ROWS_PER_STEP: u64 = 8;

pub(super) struct Frame<'p> {
    pub(super) code: &'p Code,
    /// The scheduler's number for the first operation.
    pub(super) base: u32,
    pub(super) rows: Vec<Row>,
    pub(super) taints: Taints,
    /// The lanes that have not returned.
    pub(super) live: Mask,
    /// The call that made it, and where its lanes go back to.
    pub(super) caller: Option<(&'p Call, Position)>,
    /// The height of each lane's stack before the call, if the function adds to it.
    pub(super) marks: Option<Box<Lanes<StackMark>>>,
    /// For the traced thread, the instruction that computed what each row holds; empty until there is one.
    pub(super) origins: Vec<Site>,
}

/// A warp's frames. A deeper frame has a higher number, so the scheduler runs it first.
#[derive(Default)]
pub(super) struct Frames<'p> {
    by_depth: Vec<Vec<Option<Frame<'p>>>>,
}

pub(super) fn depth(number: u32) -> u32 {
    number / SLOTS as u32
}

impl<'p> Frames<'p> {
    /// Returns the position of the frame's first operation.
    pub(super) fn insert(&mut self, depth: u32, frame: Frame<'p>) -> Position {
        if self.by_depth.len() <= depth as usize {
            self.by_depth.push(Vec::new());
        }
        let slots = &mut self.by_depth[depth as usize];
        let slot = slots.iter().position(Option::is_none).unwrap_or(slots.len());
        slots.resize_with(slots.len().max(slot + 1), || None);
        Position { frame: depth * SLOTS as u32 + slot as u32, pc: slots[slot].insert(frame).base }
    }

    fn slot(&mut self, number: u32) -> &mut Option<Frame<'p>> {
        &mut self.by_depth[depth(number) as usize][number as usize % SLOTS]
    }

    pub(super) fn get(&mut self, number: u32) -> &mut Frame<'p> {
        self.slot(number).as_mut().expect("a frame lives as long as a lane is in it")
    }

    /// A frame, and the shallower frame `caller`.
    pub(super) fn with_caller(&mut self, number: u32, caller: u32) -> Option<(&mut Frame<'p>, &mut Frame<'p>)> {
        let [inner, outer] = self.by_depth.get_disjoint_mut([depth(number) as usize, depth(caller) as usize]).ok()?;
        inner[number as usize % SLOTS].as_mut().zip(outer[caller as usize % SLOTS].as_mut())
    }

    /// Takes the frame out if its last lane has left.
    pub(super) fn take_if_empty(&mut self, number: u32) -> Option<Frame<'p>> {
        self.slot(number).take_if(|frame| frame.live.is_empty())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Frame<'p>> {
        self.by_depth.iter().flatten().flatten()
    }

    pub(super) fn into_iter(self) -> impl Iterator<Item = Frame<'p>> {
        self.by_depth.into_iter().flatten().flatten()
    }
}

fn size(code: &Code) -> u64 {
    u64::from(code.rows) * size_of::<Row>() as u64
}

impl<'p> Emulator<'p> {
    /// A frame of `function`, which has a body, for the lanes of `mask`. `site` is that of the call.
    pub(super) fn new_frame(
        &mut self,
        machine: &mut Machine<'_>,
        function: SymbolId,
        mask: Mask,
        site: Site,
    ) -> Result<Frame<'p>, Stop> {
        let (code, base) = self.linked[&function];
        machine.reserve(size(code), mask, site)?;
        machine.spend(u64::from(code.rows) / ROWS_PER_STEP);
        let marks = code.uses_stack.then(|| Box::new(Lanes::from_fn(|lane| machine.map().stack_mark(lane))));
        let mut all = self.spare_rows.pop().unwrap_or_default();
        rows::reset(&mut all, code, self.tracker.junk);
        let mut taints = Taints::default();
        taints.start(code, mask, &mut self.tracker);
        let mut rows = Rows { rows: &mut all, mask: Mask::ALL };
        for &(reg, preload) in &code.preloads {
            let is_address = !matches!(preload, Preload::Special(special) if special != Special::ReservedShared);
            if is_address && self.follows_addresses() {
                mask.lanes().for_each(|lane| taints.set(reg, lane, Open::Address.taint()));
            }
            match preload {
                Preload::Special(special) => rows.put(reg, special_register(machine, special)),
                Preload::Symbol(symbol) => rows.splat(reg, self.addresses[&symbol]),
                Preload::Argument(position) => rows.splat(reg, self.arguments[position as usize]),
                Preload::Local { size, align } => {
                    rows.put_values(reg, machine.stacks().push_slots(mask, size, align.into(), site)?)
                }
            }
        }
        Ok(Frame { code, base, rows: all, taints, live: mask, caller: None, marks, origins: Vec::new() })
    }

    pub(super) fn drop_frame(&mut self, machine: &mut Machine<'_>, frame: Frame<'p>) {
        machine.unreserve(size(frame.code));
        self.spare_rows.push(frame.rows);
    }
}

pub(crate) fn special_register(machine: &Machine<'_>, special: Special) -> Row {
    let launch = machine.launch();
    let in_grid = |axis: u8| machine.ids().block_index()[usize::from(axis)];
    let cluster = |axis: u8| machine.ids().cluster_shape()[usize::from(axis)];
    match special {
        Special::Thread(axis) => machine.ids().thread_index(axis.into()),
        Special::Threads(axis) => Lanes::splat(launch.block[usize::from(axis)]),
        Special::Block(axis) => Lanes::splat(in_grid(axis)),
        Special::Blocks(axis) => Lanes::splat(launch.grid[usize::from(axis)]),
        Special::Cluster(axis) => Lanes::splat(in_grid(axis) / cluster(axis)),
        Special::Clusters(axis) => Lanes::splat(launch.grid[usize::from(axis)] / cluster(axis)),
        Special::BlockInCluster(axis) => Lanes::splat(in_grid(axis) % cluster(axis)),
        Special::BlocksInCluster(axis) => Lanes::splat(cluster(axis)),
        Special::ClusterRank => Lanes::splat(machine.ids().cluster_rank()),
        Special::ClusterSize => Lanes::splat((0..3).map(cluster).product()),
        Special::IsExplicitCluster => Lanes::splat(machine.ids().has_explicit_clusters().into()),
        Special::Environment(number) => Lanes::splat(machine.map().environment_register(number.into())),
        Special::Lane => Lanes::from_fn(|lane| lane as u32),
        Special::Warp => Lanes::splat(machine.ids().warp_index()),
        Special::DynamicShared => Lanes::splat(launch.shared_bytes),
        Special::AllShared(unit) => Lanes::splat(machine.map().shared_size().next_multiple_of(unit.into()) as u32),
        Special::ReservedSharedSize => Lanes::splat(machine.map().reserved_shared_size() as u32),
        Special::ReservedShared => Lanes::splat(machine.map().reserved_shared() as u32),
        Special::LaneMask(parts) => Lanes::from_fn(|lane| {
            let masks = [Mask::below(lane), Mask::only(lane), !Mask::below(lane + 1)];
            masks.iter().zip(parts).filter(|&(_, wanted)| wanted).map(|(mask, _)| mask.0).sum()
        }),
    }
}
