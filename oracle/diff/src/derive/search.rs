//! Searches for launches under which a function does its work, guided by the instructions that each one runs.
//!
//! 1. Small, boundary and random numbers, which suit scalar code.
//! 2. A ladder of sizes with typical data, since a tiled kernel does nothing, or faults, on small or odd ones.
//! 3. From the best so far, other blocks, then the constants that each lone integer is compared with, then a grid.
//!
//! A guess that gives undefined behaviour says nothing against the function, which may have rules for its callers. It
//! is adjusted where the fault says how, and else dropped.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashSet;
use warpsmith_emu::InlineAssembly;
use warpsmith_interp::{Interpreter, Observer, Options};
use warpsmith_ir::{Block, Global, Op};
use warpsmith_launch::{End, Fault, FaultKind, Launch, Outcome, ThreadId, volume};

use super::guess::{Counts, Guess, Room};
use super::image::Knob;
use super::inputs::Inputs;
use super::numbers::Style;

const STYLES: [Style; 16] = {
    use Style::*;
    [
        Small, Mixed, Boundary, Random, Mixed, Boundary, Small, Boundary, Zeros, Mixed, Boundary, Random, Small, Mixed,
        Boundary, Small,
    ]
};
/// 100 leaves a ragged last tile. The last rung is tried only if the one before gained something.
const LADDER: [Counts; 7] = {
    use Counts::*;
    [All(16), All(64), All(100), MultiplesOf16, All(256), All(1024), All(4096)]
};
/// The side of the largest tile that a block commonly has.
const TILED: Counts = Counts::All(128);
/// For kernels that read one, two and three axes of the thread's index. The first of each is more than one warp.
const BLOCKS: [&[[u32; 3]]; 3] = [
    &[[64, 1, 1], [128, 1, 1], [256, 1, 1], [512, 1, 1], [1024, 1, 1], [32, 1, 1], [192, 1, 1], [384, 1, 1]],
    &[[8, 8, 1], [16, 16, 1], [32, 4, 1], [32, 8, 1], [32, 16, 1], [32, 32, 1]],
    &[[4, 4, 4], [8, 8, 4], [8, 8, 8]],
];
/// For threads that get in each other's way.
const SMALLER_BLOCKS: [[u32; 3]; 2] = [[32, 1, 1], [1, 1, 1]];
/// A guess may make a loop run for ever.
pub(super) const MAX_STEPS: u64 = 500_000;
pub(super) const MAX_ADJUSTMENTS: usize = 60;
/// No stage of the search starts another guess once it has taken so many steps.
const STAGE_STEPS: u64 = 4 * MAX_STEPS;
/// So much of a run is searched for a broken promise, which is slow.
const AUDITED_STEPS: u64 = 20_000;
const MOST_KNOB_GUESSES: usize = 48;

/// How much of the function's work a launch does. More is better, in the order of the fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Merit {
    /// The instructions that ran, times the share of the output that is defined.
    useful_instructions: u64,
    /// Zeros and NaNs hide faults, so this counts the different values in the output.
    variety: u64,
}

impl Merit {
    /// Whether it runs nearly as much as `best`, and on data that is not far duller.
    pub(super) fn is_near(self, best: Self) -> bool {
        4 * self.useful_instructions >= 3 * best.useful_instructions && 8 * self.variety >= best.variety.min(32)
    }
}

/// A guess under which the function finishes.
pub(super) struct Found {
    pub(super) guess: Guess,
    pub(super) merit: Merit,
    pub(super) steps: u64,
    knobs: Vec<Knob>,
    blocks: FxHashSet<(Global, Block)>,
}

pub(super) struct Search<'a> {
    inputs: &'a Inputs<'a>,
    options: Options,
    /// In the order in which they were found, which is roughly that of their size.
    pub(super) found: Vec<Found>,
    /// Why the first guess that was dropped did not finish.
    pub(super) failure: Option<String>,
    /// What guesses reached that the interpreter has no model of, each with its line.
    not_modelled: Vec<(String, u32)>,
    /// What any launch in `found` ran.
    blocks: FxHashSet<(Global, Block)>,
    guesses: u64,
    stage_steps: u64,
}

#[derive(Default)]
struct Visits {
    blocks: FxHashSet<(Global, Block)>,
}

impl Observer for Visits {
    fn wants_values(&self) -> bool {
        false
    }

    fn block(&mut self, _: ThreadId, function: Global, block: Block) {
        self.blocks.insert((function, block));
    }
}

impl<'a> Search<'a> {
    pub(super) fn run(inputs: &'a Inputs<'a>, options: &Options) -> Self {
        let mut options = options.clone();
        options.bounds = false;
        options.run.trace = None;
        options.run.limits.steps = options.run.limits.steps.min(MAX_STEPS);
        let mut search = Self {
            inputs,
            options,
            found: Vec::new(),
            failure: None,
            not_modelled: Vec::new(),
            blocks: FxHashSet::default(),
            guesses: 0,
            stage_steps: 0,
        };
        search.try_styles();
        if inputs.entry.is_kernel() || search.found.is_empty() {
            search.stage(Self::climb_ladder);
            search.stage(Self::try_blocks);
        }
        search.stage(Self::turn_knobs);
        search.stage(Self::vary_best);
        search
    }

    /// The best that finishes, or else a plain one.
    pub(super) fn best_guess(&mut self) -> Guess {
        let best = self.best().map(|it| it.guess.clone());
        best.unwrap_or_else(|| self.guess(Style::Small, Counts::Drawn, Room::default()))
    }

    /// What has no model, and the launches that finish go round. A plain access that one of them made has a model: it
    /// stopped a guess only by its address, as where too small a block leaves an index unset.
    pub(super) fn not_modelled(&self) -> Option<&str> {
        let is_access_that_ran = |line: u32| {
            self.blocks.iter().any(|&(function, block)| {
                let Some(body) = &self.inputs.module.bodies[function] else { return false };
                let mut there = body[block].insts.iter().map(|&inst| &body[inst]).filter(|it| it.place.line == line);
                there.any(|it| matches!(it.op, Op::Load { .. } | Op::Store { .. }))
            })
        };
        let mut reached = self.not_modelled.iter();
        reached.find(|&&(_, line)| line == 0 || !is_access_that_ran(line)).map(|(reason, _)| reason.as_str())
    }

    /// Whether some launch of a kernel ran far more than those of this `merit`, though with no defined result.
    pub(super) fn skips_the_work(&self, merit: Merit) -> bool {
        let most_of = |wanted: &dyn Fn(&&Found) -> bool| {
            self.found.iter().filter(wanted).map(|it| self.instructions(&it.blocks)).max().unwrap_or(0)
        };
        self.inputs.entry.is_kernel() && 2 * most_of(&|it| it.merit == merit) < most_of(&|_| true)
    }

    /// The earliest of those with the most merit.
    fn best(&self) -> Option<&Found> {
        self.found.iter().rev().max_by_key(|it| it.merit)
    }

    fn stage(&mut self, stage: fn(&mut Self)) {
        self.stage_steps = 0;
        stage(self);
    }

    /// The blocks that may be tried, the likeliest first.
    fn block_shapes(&self) -> Vec<[u32; 3]> {
        let Inputs { entry, usage, bounds, fixed, .. } = self.inputs;
        if !fixed.omitted.block {
            return vec![fixed.block];
        } else if !entry.is_kernel() {
            return vec![[1; 3]];
        } else if let Some(required) = bounds.required {
            return vec![required];
        }
        let most = bounds.most_threads.unwrap_or(u64::MAX).clamp(1, self.options.run.limits.block_threads.into());
        let axes = usage.thread_axes.iter().rposition(|&is_read| is_read);
        let mut shapes = BLOCKS[axes.unwrap_or(0)].to_vec();
        shapes.truncate(if axes.is_some() { usize::MAX } else { 1 });
        shapes.retain(|&shape| volume(shape) <= most);
        // A launch bound is most often the very size that the author launches with.
        let bound = [most as u32, 1, 1];
        if shapes.is_empty() || (bounds.most_threads.is_some() && !shapes.contains(&bound)) {
            shapes.push(bound);
        }
        shapes
    }

    fn guess(&mut self, data: Style, counts: Counts, room: Room) -> Guess {
        let seed = self.options.run.seed.wrapping_mul(STYLES.len() as u64).wrapping_add(self.guesses);
        self.guesses += 1;
        let block = self.block_shapes()[0];
        Guess { data, counts, knobs: BTreeMap::new(), seed, block, grid: self.inputs.fixed.grid, room }
    }

    fn try_styles(&mut self) {
        let mut room = Room::default();
        for style in STYLES {
            let counts =
                if style == Style::Mixed && self.inputs.entry.is_kernel() { Counts::Small } else { Counts::Drawn };
            let mut guess = self.guess(style, counts, room.clone());
            let found = self.settle(&mut guess);
            self.keep(found);
            if style == Style::Small {
                room = guess.room;
            }
            // Large numbers are what makes a guess slow.
            if self.stage_steps > 2 * STAGE_STEPS && !self.found.is_empty() {
                break;
            }
        }
    }

    fn climb_ladder(&mut self) {
        let mut room = Room::default();
        let mut gained = false;
        for (rung, counts) in LADDER.into_iter().enumerate() {
            if self.stage_steps > STAGE_STEPS || (rung + 1 == LADDER.len() && !gained) {
                break;
            }
            let mut guess = self.guess(Style::Typical, counts, room.clone());
            let found = self.settle(&mut guess);
            let has_no_knobs = found.as_ref().is_some_and(|it| it.knobs.is_empty());
            let merit = self.best().map(|it| it.merit).unwrap_or_default();
            gained = found.as_ref().is_some_and(|it| {
                it.merit.useful_instructions > merit.useful_instructions || it.merit.variety > merit.variety * 3 / 2
            });
            if found.is_some() {
                room = guess.room;
            }
            self.keep(found);
            if has_no_knobs {
                break;
            }
        }
    }

    /// A kernel may count on a block of one size, and read shared memory that no thread of a smaller one has set. The
    /// best launch so far may then be one that skips the work, so each block also gets sizes that hold a large tile.
    fn try_blocks(&mut self) {
        let shapes = self.block_shapes();
        let best = self.best().map(|it| it.guess.clone());
        let useful = self.best().map_or(0, |it| it.merit.useful_instructions);
        let tiled = (4 * useful < 3 * self.total()).then(|| self.guess(Style::Typical, TILED, Room::default()));
        for start in tiled.into_iter().chain(best) {
            self.stage_steps = 0;
            let mut room = start.room.clone();
            for &block in &shapes[1..] {
                let merit = self.best().map_or(0, |it| it.merit.useful_instructions);
                if self.stage_steps > STAGE_STEPS || merit == self.total() {
                    break;
                }
                let mut guess = Guess { block, room: room.clone(), ..start.clone() };
                let Some(found) = self.settle(&mut guess) else { continue };
                room = guess.room;
                if found.merit.useful_instructions > merit || self.is_new(&found) {
                    self.keep(Some(found));
                }
            }
        }
    }

    /// The best sizes again, with other data and with several blocks.
    fn vary_best(&mut self) {
        let Some((best, merit)) = self.best().map(|it| (it.guess.clone(), it.merit)) else { return };
        let mut guesses = Vec::new();
        if best.data.follows_use() {
            guesses.extend([Style::Positive, Style::Mixed].map(|data| Guess { data, ..best.clone() }));
        }
        let grid = self.inputs.usage.block_axes.map(|is_read| 1 + u32::from(is_read));
        if self.inputs.entry.is_kernel() && self.inputs.fixed.omitted.grid && grid != best.grid {
            // The sizes that fill one block may leave nothing to the others.
            let is_large = |it: &&Found| it.merit.is_near(merit) && it.guess.counts == Counts::All(256);
            let large = self.found.iter().find(is_large).filter(|it| it.guess.counts != best.counts);
            guesses.extend(large.map(|it| Guess { grid, ..it.guess.clone() }));
            guesses.push(Guess { grid, ..best });
        }
        for mut guess in guesses {
            let found = self.settle(&mut guess);
            self.keep(found);
        }
    }

    /// Sets one knob at a time, and goes on from each launch that enters a new block.
    fn turn_knobs(&mut self) {
        let moves = |found: &Found| -> Vec<Guess> {
            let mut guesses = Vec::new();
            for (index, knob) in found.knobs.iter().enumerate().filter(|it| !found.guess.knobs.contains_key(&it.0)) {
                for (&constant, step) in knob.constants.iter().flat_map(|it| [(it, 0), (it, 1), (it, -1)]) {
                    let mut guess = found.guess.clone();
                    guess.knobs.insert(index, constant.wrapping_add(step));
                    guesses.push((step != 0, guess));
                }
            }
            guesses.sort_by_key(|(is_neighbour, _)| *is_neighbour);
            guesses.into_iter().take(MOST_KNOB_GUESSES).map(|(_, guess)| guess).collect()
        };
        // Of launches that run as much, the cheapest.
        let most = self.best().map(|it| it.merit.useful_instructions);
        let start = self.found.iter().filter(|it| Some(it.merit.useful_instructions) == most).min_by_key(|it| it.steps);
        let mut pending: VecDeque<Guess> = start.map(moves).unwrap_or_default().into();
        for _ in 0..MOST_KNOB_GUESSES {
            let is_done = self.stage_steps > STAGE_STEPS || self.instructions(&self.blocks) == self.total();
            let Some(mut guess) = pending.pop_front().filter(|_| !is_done) else { break };
            if let Some(found) = self.settle(&mut guess).filter(|found| self.is_new(found)) {
                pending.extend(moves(&found));
                self.keep(Some(found));
            }
        }
    }

    fn total(&self) -> u64 {
        self.inputs.usage.instructions as u64
    }

    /// Without those of the wrapper.
    fn instructions(&self, blocks: &FxHashSet<(Global, Block)>) -> u64 {
        let Inputs { module, usage, .. } = self.inputs;
        let counted = blocks.iter().filter(|(function, _)| usage.globals.contains_key(function));
        counted.filter_map(|&(function, block)| Some(module.bodies[function].as_ref()?[block].insts.len() as u64)).sum()
    }

    fn is_new(&self, found: &Found) -> bool {
        !found.blocks.is_subset(&self.blocks)
    }

    fn keep(&mut self, found: Option<Found>) {
        if let Some(found) = found {
            self.blocks.extend(&found.blocks);
            self.found.push(found);
        }
    }

    /// Adjusts `guess` until the IR finishes under it.
    fn settle(&mut self, guess: &mut Guess) -> Option<Found> {
        match self.try_to_settle(guess) {
            Ok(found) => Some(found),
            Err(reason) => {
                self.failure.get_or_insert(reason);
                None
            }
        }
    }

    fn try_to_settle(&mut self, guess: &mut Guess) -> Result<Found, String> {
        let mut adjustments = 0;
        loop {
            let (launch, knobs) = self.inputs.launch(guess).map_err(|error| error.to_string())?;
            let mut visits = Visits::default();
            let outcome = Interpreter::new(self.inputs.module, &self.options)
                .with_inline_ptx(&mut InlineAssembly::default())
                .observe(&launch, &mut visits)
                .map_err(|error| error.to_string())?;
            self.stage_steps += outcome.steps;
            match &outcome.end {
                End::Finished => {
                    let merit = merit(&outcome, self.instructions(&visits.blocks));
                    if let Some(fault) = self.broken_promise(&launch, merit) {
                        return Err(format!("no defined launch was found: {fault}"));
                    }
                    return Ok(Found {
                        guess: guess.clone(),
                        merit,
                        steps: outcome.steps,
                        knobs,
                        blocks: visits.blocks,
                    });
                }
                End::Fault(fault) if adjustments < MAX_ADJUSTMENTS && self.adjust(guess, &launch, fault) => {
                    adjustments += 1;
                }
                End::Fault(fault) => return Err(format!("no defined launch was found: {fault}")),
                end @ End::NotModelled { line, .. } => {
                    let reason = format!("IR: {end}");
                    self.not_modelled.push((reason.clone(), *line));
                    return Err(reason);
                }
                end => return Err(format!("IR: {end}")),
            }
        }
    }

    /// A run goes on past a broken promise, such as a pointer's `align`. The search must not build on such a launch.
    fn broken_promise(&self, launch: &Launch, merit: Merit) -> Option<Fault> {
        if !self.inputs.entry.is_kernel() || self.best().is_some_and(|best| best.merit >= merit) {
            return None;
        }
        let mut options = self.options.clone();
        options.run.limits.steps = options.run.limits.steps.min(AUDITED_STEPS);
        let end = Interpreter::new(self.inputs.module, &options)
            .with_inline_ptx(&mut InlineAssembly::default())
            .audit(launch);
        if let Ok(End::Fault(fault)) = end { Some(*fault) } else { None }
    }

    /// Whether it found something to change.
    fn adjust(&self, guess: &mut Guess, launch: &Launch, fault: &Fault) -> bool {
        if fault.kind == FaultKind::OutOfBounds && guess.room.grow(launch, fault.access.as_ref()) {
            return true;
        }
        let is_free = self.inputs.fixed.omitted.block && self.inputs.bounds.required.is_none();
        let smaller = SMALLER_BLOCKS.into_iter().find(|&block| is_free && volume(block) < volume(guess.block));
        guess.block = smaller.unwrap_or(guess.block);
        smaller.is_some()
    }
}

fn merit(outcome: &Outcome, instructions: u64) -> Merit {
    let mut written = 0;
    let mut defined = 0;
    let mut values = FxHashSet::default();
    for buffer in &outcome.buffers {
        for store in buffer.written.iter() {
            written += store.bytes.len() as u64;
            if !buffer.is_undefined(store.bytes.clone()) {
                defined += store.bytes.len() as u64;
                let elements = buffer.bytes[store.bytes.clone()].chunks(buffer.ty.size());
                values.extend(elements.map(|it| buffer.ty.read(it)).filter(|&bits| !buffer.ty.is_nan(bits)));
            }
        }
    }
    Merit {
        useful_instructions: (instructions * defined).checked_div(written).unwrap_or(0),
        variety: values.len() as u64,
    }
}
