//! Running a candidate in the interpreter: to see that it is defined, and to see what it does.

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_emu::InlineAssembly;
use warpsmith_interp::{BlockLimits, Interpreter, Observer, Options, Scalar};
use warpsmith_ir::{Block, Global, Module, Value};
use warpsmith_launch::{End, FaultKind, Launch, ThreadId};

use super::Draft;

/// Enough for the first iterations of any loop.
const MAX_EVENTS: usize = 200_000;

/// For a launch with clusters. Whether a block's memory outlives its peers' use of it shows only in some orders.
const SCHEDULES_OF_CLUSTERS: u64 = 4;

/// A run that is a ground for a comparison.
pub(crate) struct CleanRun {
    pub(crate) steps: u64,
    pub(crate) leaves_copies_running: bool,
}

/// The error says why the launch is no such ground.
pub(crate) fn clean_run(
    draft: &Draft,
    launch: &Launch,
    options: &Options,
    kept_fault: Option<FaultKind>,
) -> Result<CleanRun, String> {
    let run = |options: &Options| {
        let outcome = Interpreter::new(&draft.module, options)
            .with_inline_ptx(&mut InlineAssembly::default())
            .run(launch)
            .map_err(|error| error.to_string())?;
        let steps = match &outcome.end {
            End::Fault(fault) if Some(fault.kind) == kept_fault => outcome.steps,
            _ => crate::launch::clean_steps(&outcome)?,
        };
        Ok(CleanRun { steps, leaves_copies_running: outcome.leaves_copies_running })
    };
    let required = || BlockLimits::of(&draft.module, draft.kernel()?).cluster;
    if kept_fault.is_none() && launch.cluster.or_else(required).is_some() {
        let mut other = options.clone();
        for later in 1..SCHEDULES_OF_CLUSTERS {
            other.run.seed = options.run.seed.wrapping_add(later);
            run(&other)?;
        }
    }
    run(options)
}

/// One step of a thread.
pub(crate) enum Event {
    Enters(Block),
    Computes(Value, Box<[Scalar]>),
}

/// The blocks that any thread entered, and all that one thread did.
#[derive(Default)]
pub(crate) struct Trace {
    thread: ThreadId,
    pub(crate) entered: FxHashMap<Global, EntitySet<Block>>,
    pub(crate) events: Vec<(Global, Event)>,
    /// The position of each value's first event.
    first: FxHashMap<(Global, Value), usize>,
}

impl Trace {
    /// Empty where there is no launch.
    pub(crate) fn record(module: &Module, launch: Option<&Launch>, thread: ThreadId, options: &Options) -> Self {
        let mut trace = Trace { thread, ..Trace::default() };
        let observed = launch.map(|launch| {
            Interpreter::new(module, options)
                .with_inline_ptx(&mut InlineAssembly::default())
                .observe(launch, &mut trace)
        });
        if matches!(observed, Some(Ok(_))) { trace } else { Trace::default() }
    }

    /// What the thread first got for `value`.
    pub(crate) fn seen(&self, function: Global, value: Value) -> Option<&[Scalar]> {
        match &self.events[*self.first.get(&(function, value))?].1 {
            Event::Computes(_, scalars) => Some(scalars),
            Event::Enters(_) => None,
        }
    }

    /// Whether the event at `position` is the first of its value.
    pub(crate) fn is_first(&self, position: usize) -> bool {
        matches!(&self.events[position], (function, Event::Computes(value, _)) if self.first[&(*function, *value)] == position)
    }

    /// The blocks that the thread entered.
    pub(crate) fn path(&self) -> FxHashSet<(Global, Block)> {
        self.events
            .iter()
            .filter_map(
                |(function, event)| if let Event::Enters(block) = event { Some((*function, *block)) } else { None },
            )
            .collect()
    }
}

impl Observer for Trace {
    fn start(&mut self) {
        *self = Trace { thread: self.thread, ..Trace::default() };
    }

    fn block(&mut self, thread: ThreadId, function: Global, block: Block) {
        self.entered.entry(function).or_default().insert(block);
        if thread == self.thread && self.events.len() < MAX_EVENTS {
            self.events.push((function, Event::Enters(block)));
        }
    }

    fn value(&mut self, thread: ThreadId, function: Global, value: Value, held: &[Scalar]) {
        if thread == self.thread && self.events.len() < MAX_EVENTS {
            self.first.entry((function, value)).or_insert(self.events.len());
            self.events.push((function, Event::Computes(value, held.into())));
        }
    }
}
