//! LLVM IR as a kind of case. A candidate passes the verifier, and if it has a launch, runs cleanly in the interpreter.

mod candidate;
mod compiler;
mod cost;
mod edit;
mod fragments;
mod input_fault;
mod passes;
mod pipeline;
mod ports;
mod reshape;
mod run;
mod stages;
mod unset;

use warpsmith_ir::Module;
use warpsmith_launch::{FaultKind, Launch, ThreadId};

pub use self::candidate::Candidate;
use self::candidate::Draft;
pub use self::compiler::{CompilerFault, reduce_finding};
use self::cost::{Cost, cost};
use self::fragments::layout_dependences;
pub use self::input_fault::InputFault;
pub use self::pipeline::Narrowed;
use self::run::Trace;
pub use self::stages::BeforePass;
use crate::engine::{self, Kind, Ladder};
use crate::launch::{Launched, limit_steps};
use crate::{Error, Options, Predicate, Progress, Reduced, Reducible};

struct Ir {
    interpreter: warpsmith_interp::Options,
    kept_fault: Option<FaultKind>,
    /// Those of the input. A candidate that is run may have no more.
    layout_dependences: usize,
    only_isolates: bool,
    /// Whether the input does, and so a candidate may.
    leaves_copies_running: bool,
}

type Search<'a> = engine::Search<'a, Ir>;

impl Reducible for Candidate {
    const EXTENSION: &'static str = "ll";

    fn text(&self) -> &str {
        self.text()
    }

    fn launch(&self) -> Option<&Launch> {
        self.launch()
    }

    fn instructions(&self) -> usize {
        self.instructions()
    }

    fn reduce_with_progress(
        self,
        predicate: &dyn Predicate,
        options: &Options,
        report: &mut dyn FnMut(&Progress) -> bool,
    ) -> Result<Reduced, Error> {
        engine::reduce(
            Ir {
                interpreter: options.interpreter.clone(),
                kept_fault: options.kept_fault,
                only_isolates: options.only_isolates,
                layout_dependences: 0,
                leaves_copies_running: false,
            },
            self,
            predicate,
            options,
            report,
        )
    }
}

impl Kind for Ir {
    type Draft = Draft;
    type Candidate = Candidate;
    type Cost = Cost;

    const LADDER: Ladder<Self> = passes::LADDER;

    fn ladder(&self) -> Ladder<Self> {
        if self.only_isolates { passes::ISOLATING } else { passes::LADDER }
    }

    fn draft(candidate: &Candidate) -> &Draft {
        &candidate.draft
    }

    fn cost(candidate: &Candidate) -> Cost {
        cost(&candidate.draft)
    }

    fn size(cost: Cost) -> u64 {
        cost.instructions
    }

    fn fingerprint(candidate: &Candidate) -> u64 {
        candidate.fingerprint()
    }

    fn admit(&mut self, input: Candidate) -> Result<Candidate, Error> {
        warpsmith_ir::verify(input.module()).map_err(|error| Error::Invalid(error.to_string()))?;
        let candidate = input.reread().unwrap_or(input);
        if let Some(launch) = candidate.launch() {
            let run = run::clean_run(&candidate.draft, launch, &self.interpreter, self.kept_fault)
                .map_err(Error::NotDefined)?;
            limit_steps(&mut self.interpreter.run.limits, run.steps);
            self.leaves_copies_running = run.leaves_copies_running;
            self.layout_dependences = layout_dependences(candidate.module());
        }
        Ok(candidate)
    }

    fn empty(input: &Candidate) -> Option<Candidate> {
        let module = input.module();
        if input.launch().is_some() || module.order.is_empty() {
            return None;
        }
        let mut empty = Module::default();
        empty.triple = module.triple.map(|triple| empty.cx.symbol(module.cx.text(triple)));
        Some(Candidate::new(empty).with_flags(input.flags().to_vec()))
    }

    fn vet(&self, mut draft: Draft, to_beat: Cost) -> Option<(Candidate, Cost)> {
        edit::drop_unused_intrinsics(&mut draft.module);
        // The printer adds the casts that typed pointers need, and those count. So there the cost is known only later.
        let early_cost = (!draft.module.spelling.typed_pointers).then(|| cost(&draft));
        if early_cost.is_some_and(|cost| cost >= to_beat) || warpsmith_ir::verify(&draft.module).is_err() {
            return None;
        }
        let candidate = Candidate::from(draft);
        let candidate = if early_cost.is_some() { candidate } else { candidate.reread()? };
        let cost = early_cost.unwrap_or_else(|| cost(&candidate.draft));
        let is_defined = |launch| {
            layout_dependences(candidate.module()) <= self.layout_dependences
                && run::clean_run(&candidate.draft, launch, &self.interpreter, self.kept_fault)
                    .is_ok_and(|run| self.leaves_copies_running || !run.leaves_copies_running)
        };
        (cost < to_beat && candidate.launch().is_none_or(is_defined)).then_some((candidate, cost))
    }

    fn compact(candidate: &Candidate) -> Option<Candidate> {
        candidate.reread()
    }
}

impl Launched for Ir {
    fn launch(draft: &Draft) -> Option<&Launch> {
        draft.launch.as_ref()
    }

    fn launch_mut(draft: &mut Draft) -> Option<&mut Launch> {
        draft.launch.as_mut()
    }
}

impl Search<'_> {
    /// The thread that went wrong, or else a few from all over the launch.
    fn suspects(&self) -> Vec<ThreadId> {
        const FEW: u64 = 6;
        let (None, Some(launch)) = (self.clues().thread, &self.draft().launch) else {
            return vec![self.clues().thread.unwrap_or_default()];
        };
        let spread = |sizes: [u32; 3], step: u64| {
            sizes.map(|size| (u64::from(size.saturating_sub(1)) * step / (FEW - 1)) as u32)
        };
        let mut threads: Vec<ThreadId> = (0..FEW)
            .map(|step| ThreadId { block: spread(launch.grid, step), thread: spread(launch.block, step) })
            .collect();
        threads.dedup();
        threads
    }

    /// What `thread` does in the best so far.
    fn trace_of(&self, thread: ThreadId) -> Trace {
        Trace::record(&self.draft().module, self.draft().launch.as_ref(), thread, &self.kind().interpreter)
    }

    /// What the first suspect does in the best so far.
    fn trace(&self) -> Trace {
        self.trace_of(self.clues().thread.unwrap_or_default())
    }
}
