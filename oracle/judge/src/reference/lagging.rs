//! A lost ordering between atomics. They never race, and every run so far gave each the latest value. So the subject is
//! run again with an access that lags where the reference forbids that, and is blamed if this changes its results.

use std::collections::HashSet;
use std::fmt;

use warpsmith_launch::{Atomics, Convergence, End, Fault, FaultKind, Outcome, RunOptions, SynchroniserKind, ThreadId};

use super::Reference;
use super::showing::{Run, Showing};
use crate::atomics::{Suspect, suspects};
use crate::compare::{first_mismatch, wrong_bytes};
use crate::{Evidence, Executor, Insight, Judgement, Verdict};

/// How many suspects are tried under one schedule: at least two, and more while their runs take so many steps together.
const SUSPECTS: [u64; 2] = [2, 12];
const STEPS_FOR_SUSPECTS: u64 = 1 << 20;
/// A run with a log counts more steps, for its searches of happens-before.
const LOG_FACTOR: u64 = 64;
const LOG_MARGIN: u64 = 100_000;
/// What so few threads can do with each other is taken to show within so many schedules of each kind.
const FEW_THREADS: usize = 8;
const SCHEDULES_OF_FEW_THREADS: u64 = 12;

/// What the run of a suspect has shown.
enum Effect {
    Harmless,
    /// A result that the reference does not allow, in words.
    Wrong(String),
    /// A result that no run of the reference gave, though another schedule of it might.
    Unexplained,
    /// The reference is at fault.
    Objection(Box<Judgement>),
}

impl<R: Executor<Error: fmt::Display>> Reference<'_, R> {
    /// For a subject whose runs under `seeds` agree: why it still cannot be said to.
    pub(super) fn lost_order_of_atomics<S: Executor>(
        &self,
        subject: &S,
        seeds: impl Iterator<Item = u64>,
    ) -> Result<Option<Judgement>, S::Error> {
        let orders = self.outcome.synchronisers.iter().any(|it| it.kind != SynchroniserKind::Relaxed);
        let is_settled = self.outcome.finished() && self.outcome.control_tainted.is_empty();
        if !(orders && is_settled && self.outcome.order_dependent && subject.states_its_orderings()) {
            return Ok(None);
        }
        let most = (STEPS_FOR_SUSPECTS / self.outcome.steps.max(1)).clamp(SUSPECTS[0], SUSPECTS[1]) as usize;
        let mut undecided = None;
        for seed in seeds {
            let survey = subject.run(&self.launch, &self.logging(seed, Atomics::Lagging([None; 2])))?.atomics;
            if survey.iter().all(|access| access.slack == 0) {
                continue;
            }
            let Ok(logged) = self.executor.run(&self.launch, &self.logging(seed, Atomics::Logged)) else { continue };
            for suspect in suspects(&logged.atomics, &survey).iter().take(most) {
                let mut got = subject.run(&self.launch, &self.logging(seed, Atomics::Lagging(suspect.lags)))?;
                // With a lag, the same order of accesses no longer rules out that another schedule gives these results.
                got.interleaving = None;
                let finding = match self.effect(subject.name(), suspect, &logged, &got) {
                    Effect::Harmless => continue,
                    Effect::Wrong(effect) => self.blame(self.lost_order(subject.name(), suspect, &effect)),
                    Effect::Objection(judgement) => *judgement,
                    Effect::Unexplained => {
                        undecided.get_or_insert_with(|| self.suspicion(subject.name(), suspect));
                        continue;
                    }
                };
                return Ok(Some(Judgement { seed, ..finding }));
            }
        }
        Ok(undecided)
    }

    /// Both sides run under the subject's rules for fences, so that neither gets more credit for one.
    fn logging(&self, seed: u64, atomics: Atomics) -> RunOptions {
        let mut options = self.subject_options(seed);
        options.atomics = atomics;
        options.trace = None;
        let steps = self.outcome.steps.saturating_mul(LOG_FACTOR).saturating_add(LOG_MARGIN);
        options.limits.steps = options.limits.steps.min(steps);
        options
    }

    /// `got` is the run of `suspect`, and `logged` that of the reference under the same schedule.
    fn effect(&self, name: &str, suspect: &Suspect, logged: &Outcome, got: &Outcome) -> Effect {
        let lagged: Vec<usize> = got.atomics.iter().filter(|it| it.has_lagged).map(|it| it.cell).collect();
        if lagged.len() < suspect.lags.iter().flatten().count() || matches!(got.end, End::NotModelled { .. }) {
            return Effect::Harmless;
        }
        let wrong = wrong_bytes(logged, got, Insight::Stores);
        let is_as_logged = logged.finished() && got.finished();
        match self.showing(&Run { name, insight: Insight::Stores, outcome: got, had_time: false }) {
            Showing::Agrees => return Effect::Harmless,
            Showing::Other(judgement) if judgement.verdict == Verdict::UndefinedBehaviour => {
                return Effect::Objection(judgement);
            }
            Showing::Other(judgement) if judgement.verdict == Verdict::Miscompile => {
                return Effect::Wrong(match judgement.evidence {
                    Evidence::Subject(End::Fault(fault)) => format!("it comes to this: {}", fault.message),
                    _ => judgement.message,
                });
            }
            _ if is_as_logged && wrong.is_empty() => return Effect::Harmless,
            _ => {}
        }
        // The results depend on the schedule. Only those of the threads that meet where the lags are can tell.
        let threads: HashSet<ThreadId> =
            got.atomics.iter().filter(|it| lagged.contains(&it.cell)).map(|it| it.place.thread).collect();
        let is_theirs = |run: &Outcome, buffer: usize, offset: usize| {
            run.buffers[buffer].writer(offset).is_some_and(|store| threads.contains(&store.by.thread))
        };
        let explains = |run: &Outcome| {
            wrong_bytes(run, got, Insight::Stores).into_iter().all(|(buffer, mut bytes)| {
                !bytes.any(|offset| is_theirs(run, buffer, offset) || is_theirs(got, buffer, offset))
            })
        };
        if !is_as_logged || threads.len() > FEW_THREADS || explains(logged) {
            return Effect::Unexplained;
        }
        if self.more_schedules().any(|run| explains(&run)) {
            return Effect::Harmless;
        }
        first_mismatch(logged, got, &wrong).map_or(Effect::Unexplained, |mismatch| Effect::Wrong(mismatch.to_string()))
    }

    fn more_schedules(&self) -> impl Iterator<Item = Outcome> {
        let kinds = |seed| [Convergence::Together, Convergence::Apart].map(|convergence| (seed, convergence));
        (0..SCHEDULES_OF_FEW_THREADS).flat_map(kinds).filter_map(|(seed, convergence)| {
            let mut options = self.logging(seed, Atomics::Latest);
            options.convergence = convergence;
            self.executor.run(&self.launch, &options).ok().filter(Outcome::finished)
        })
    }

    fn loss(&self) -> String {
        format!("an atomic access can miss a store that the {} does not let it miss", self.executor.name())
    }

    fn lost_order(&self, name: &str, suspect: &Suspect, effect: &str) -> Judgement {
        let message = format!("race between atomics: {}, and then {effect}", self.loss());
        let end = End::Fault(Fault::new(FaultKind::Race, suspect.access, message).with_other(suspect.store).into());
        self.wrong_end(format!("the {name} faults: {end}"), &end)
    }

    fn suspicion(&self, name: &str, suspect: &Suspect) -> Judgement {
        let Suspect { access, store, .. } = suspect;
        let message = format!(
            "in the {name} {}, which changes results that also depend on the order of the threads: {access}, and {store}",
            self.loss()
        );
        Judgement::new(Verdict::Inconclusive, message, Evidence::None)
    }
}
