//! Runs a kernel on the machine.

mod call;
mod float_log;
mod frame;
mod library;
mod load;
mod provenance;
mod trace;
mod visit;
mod witness;

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use warpsmith_launch::{Allowance, BufferKey, Covered, FloatLog};
use warpsmith_machine::{FragmentLayout, Group, InstructionSet, Loader, Machine, Position, Site, Stop, Tag, Warp};
use warpsmith_ptx::{Function, Statement};

use self::frame::Frames;
pub(crate) use self::frame::special_register;
use self::provenance::Provenance;
use self::visit::Visit;
use self::witness::Suspicions;
pub(crate) use self::witness::confirm;
use crate::code::{Action, Code};
use crate::program::{Contraction, Program, Symbol, SymbolId};
use crate::rows::Row;
use crate::step::WarpState;
use crate::taint::{Junk, Latitude, Tags, Tracker};

pub(crate) struct Emulator<'p> {
    program: &'p Program,
    pub(crate) kernel: SymbolId,
    contraction: Contraction,
    /// Of the symbols that the kernel can reach.
    addresses: FxHashMap<SymbolId, u64>,
    /// The addresses of the kernel's parameters.
    arguments: Vec<u64>,
    /// The rows of frames that have ended, for new frames to use.
    spare_rows: Vec<Vec<Row>>,
    /// The reachable functions that have a body, each with the scheduler's number for its first operation.
    linked: FxHashMap<SymbolId, (&'p Code, u32)>,
    /// By those numbers, whether each operation has run.
    ran: Vec<bool>,
    provenance: Provenance<'p>,
    pub(crate) junk: Junk,
    pub(crate) fragments: FragmentLayout,
    pub(crate) latitude: Option<Latitude>,
    tracker: Tracker,
    /// Is filled in if it is there.
    pub(crate) floats: Option<FloatLog>,
}

pub(crate) struct WarpRegisters<'p> {
    frames: Frames<'p>,
    state: WarpState,
}

impl<'p> Emulator<'p> {
    /// `watched` is the byte whose [`origin`](Self::origin) is wanted.
    pub(crate) fn new(
        program: &'p Program,
        kernel: SymbolId,
        contraction: Contraction,
        watched: Option<(&'p BufferKey, usize)>,
    ) -> Self {
        let (addresses, arguments, spare_rows, linked) = Default::default();
        Self {
            program,
            kernel,
            contraction,
            addresses,
            arguments,
            spare_rows,
            linked,
            ran: Vec::new(),
            provenance: Provenance::new(watched),
            junk: Junk::USUAL,
            fragments: FragmentLayout::Plain,
            latitude: None,
            tracker: Tracker::new(Tags::Taints, Junk::USUAL),
            floats: None,
        }
    }

    pub(crate) fn origin(&self) -> Option<Site> {
        self.provenance.origin()
    }

    pub(crate) fn record(&self, covered: &mut Covered) {
        for (&id, &(code, base)) in &self.linked {
            let Symbol::Function(Function { name, body: Some(body), .. }) = self.program.symbol(id) else { continue };
            let mut ran = vec![None; body.statements.len()];
            for (op, &has_run) in code.ops.iter().zip(self.ran.get(base as usize..).unwrap_or_default()) {
                // Branches do not count, since the decoder threads some away.
                if op.is_written
                    && !matches!(op.action, Action::Branch { .. })
                    && let Some(statement) = ran.get_mut(op.site.index as usize)
                {
                    *statement.get_or_insert(false) |= has_run;
                }
            }
            let instructions = body.statements.iter().zip(ran).filter_map(|(statement, ran)| match statement {
                Statement::Instruction(instruction) => Some((instruction.line, ran?)),
                _ => None,
            });
            covered.record(name, instructions);
        }
    }

    fn follows_addresses(&self) -> bool {
        self.latitude.is_some_and(|latitude| latitude.addresses)
    }

    pub(crate) fn suspicions(self) -> Suspicions {
        let Tracker { mut steering, compared_with, .. } = self.tracker;
        steering.iter_mut().for_each(|steering| steering.place.line = self.program.line(steering.place.site));
        Suspicions { steering, compared_with }
    }
}

impl<'p> InstructionSet for Emulator<'p> {
    type Registers = WarpRegisters<'p>;

    fn load(&mut self, machine: &mut Loader<'_, '_>) -> Result<(), Stop> {
        // The machine may start the run again.
        self.addresses.clear();
        self.arguments.clear();
        self.tracker = Tracker::new(Tags::Taints, self.junk);
        self.tracker.latitude = self.latitude;
        self.load_arguments(machine)?;
        self.load_symbols(machine)?;
        let ends = self.linked.values().map(|(code, base)| *base as usize + code.ops.len());
        self.ran.resize(ends.max().unwrap_or(0), false);
        self.provenance.find_watched(machine);
        Ok(())
    }

    fn start(&mut self, machine: &mut Machine<'_>, warp: &Warp) -> Result<(Self::Registers, Position), Stop> {
        let frame = self.new_frame(machine, self.kernel, warp.live(), Site::NONE)?;
        let mut frames = Frames::default();
        let entry = frames.insert(0, frame);
        Ok((WarpRegisters { frames, state: WarpState::default() }, entry))
    }

    fn run(
        &mut self,
        machine: &mut Machine<'_>,
        warp: &mut Warp,
        registers: &mut Self::Registers,
        group: Group,
    ) -> Result<(), Stop> {
        let WarpRegisters { frames, state } = registers;
        match Visit::new(machine, warp, state, &mut self.tracker, &mut self.ran, frames.get(group.at.frame), group)
            .run(&mut self.provenance, self.floats.as_mut())?
        {
            Some((Action::Call(call), group)) => self.call(machine, warp, frames, call, group)?,
            Some((Action::Return, group)) => self.leave(machine, warp, frames, group)?,
            Some((_, group)) => warp.exit(group.mask),
            None => {}
        }
        Ok(())
    }

    fn retire(&mut self, machine: &mut Machine<'_>, registers: Self::Registers) {
        registers.frames.into_iter().for_each(|frame| self.drop_frame(machine, frame));
    }

    fn fingerprint(&self, _: &Machine<'_>, registers: &Self::Registers) -> Option<u64> {
        let mut hasher = FxHasher::default();
        registers.frames.iter().for_each(|frame| frame.rows.hash(&mut hasher));
        Some(hasher.finish())
    }

    fn site(&self, at: Position) -> Site {
        let found = self.linked.values().find_map(|(code, base)| code.ops.get(at.pc.checked_sub(*base)? as usize));
        found.map_or(Site::NONE, |op| op.site)
    }

    fn line(&self, site: Site) -> u32 {
        self.program.line(site)
    }

    fn allowed(&mut self, bytes: &[u8], tags: &[Tag]) -> Result<Vec<Allowance>, Stop> {
        if self.latitude.is_some() { self.tracker.open_allowances(bytes, tags) } else { self.tracker.allowances(tags) }
    }
}
