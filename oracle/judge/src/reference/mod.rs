//! From two runs to a verdict. A run of the reference gives all that one schedule allows. Before a loose bound on
//! a float excuses a difference, the reference is run again with the choices that the subject made.

mod lagging;
mod showing;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;

use warpsmith_launch::{
    Convergence, End, Fault, FaultKind, FenceRules, Launch, Outcome, RivalLanes, RunOptions, TraceStep,
};

use self::showing::{Run, Showing};
use crate::floats::is_loosely_held;
use crate::print;
use crate::{Coverage, Evidence, Executor, Insight, Judgement, Verdict};

/// How many more schedules of the reference are tried before a difference counts.
const OTHER_SCHEDULES: u64 = 7;
/// The same for a reference with no atomics, where another schedule can only show a race that the first one hid.
const OTHER_SCHEDULES_WITHOUT_ATOMICS: u64 = 2;
/// And how many, before a race counts, in which each lane runs alone: the lowest first, and the highest.
const SCHEDULES_OF_LANES_APART: u64 = 2;
/// A subject hears beforehand of so many of its runs.
const RUNS_ANNOUNCED: usize = 8;
/// One thread has no order to vary, only whether products are fused.
const SCHEDULES_OF_ONE_THREAD: u32 = 2;
/// A subject that takes so many times the steps of its reference, and so many more, hangs. One instruction, such as a
/// wide division, may become a loop.
const HANG_FACTOR: u64 = 2000;
const HANG_MARGIN: u64 = 2_000_000;
/// The search for a broken promise counts more steps for the same run, and must not end before that did.
const AUDIT_FACTOR: u64 = 32;

/// What one program allows for one launch.
pub struct Reference<'a, R> {
    executor: R,
    launch: Cow<'a, Launch>,
    options: RunOptions,
    outcome: Outcome,
    others: OnceCell<Vec<Outcome>>,
}

fn has_several_threads(launch: &Launch) -> bool {
    launch.threads_per_block() > 1 || launch.blocks() > 1
}

fn is_race(end: &End) -> bool {
    matches!(end, End::Fault(fault) if fault.kind == FaultKind::Race)
}

fn breaks_a_promise(end: &End) -> bool {
    matches!(end, End::Fault(fault) if fault.kind == FaultKind::BrokenPromise)
}

fn traps(end: &End) -> bool {
    matches!(end, End::Fault(fault) if fault.kind == FaultKind::Trap)
}

impl<'a, R: Executor<Error: fmt::Display>> Reference<'a, R> {
    /// Runs `launch` under the first schedule.
    pub fn new(executor: R, launch: Cow<'a, Launch>, options: RunOptions) -> Result<Self, R::Error> {
        let outcome = executor.run(&launch, &options)?;
        Ok(Self::from_outcome(executor, launch, options, outcome))
    }

    /// For a caller that has already made that run.
    pub fn from_outcome(executor: R, launch: Cow<'a, Launch>, options: RunOptions, outcome: Outcome) -> Self {
        Self { executor, launch, options, outcome, others: OnceCell::new() }
    }

    pub fn executor(&self) -> &R {
        &self.executor
    }

    pub fn launch(&self) -> &Launch {
        &self.launch
    }

    /// What the reference did under the first schedule.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// As [`outcome`](Self::outcome), for a caller that needs nothing else.
    pub fn into_outcome(self) -> Outcome {
        self.outcome
    }

    /// `undefined-behaviour` or `inconclusive`, if that is the verdict whatever the subject.
    pub fn objection(&self) -> Option<Judgement> {
        self.objection_to(&self.outcome.end)
    }

    /// The judgement on a run of the reference that no subject can be held to.
    fn objection_to(&self, end: &End) -> Option<Judgement> {
        let (verdict, message) = match end {
            End::Finished => return None,
            _ if traps(end) => return None,
            End::Fault(_) => (Verdict::UndefinedBehaviour, end.to_string()),
            _ => (Verdict::Inconclusive, format!("{}: {end}", self.executor.name())),
        };
        Some(Judgement::new(verdict, message, Evidence::Reference(end.clone())))
    }

    /// The options under which a subject runs the schedule `seed`.
    pub fn subject_options(&self, seed: u64) -> RunOptions {
        let mut options = self.options;
        options.seed = seed;
        // A fence of the subject gets no more credit than those of the reference have needed.
        options.fences = if self.outcome.uses_membar { FenceRules::Cuda } else { FenceRules::Patterns };
        if self.outcome.inexact_rivals {
            options.rival_lanes = RivalLanes::LastWins;
        }
        options.limits.steps = options.limits.steps.min(self.steps_of_a_hang());
        options
    }

    fn steps_of_a_hang(&self) -> u64 {
        self.outcome.steps.saturating_mul(HANG_FACTOR).saturating_add(HANG_MARGIN)
    }

    /// Runs `subject` under up to so many `schedules`, and holds each run to this reference.
    pub fn judge<S: Executor>(&self, subject: &S, schedules: u32) -> Result<Judgement, S::Error> {
        if let Some(judgement) = self.objection() {
            return Ok(judgement);
        }
        let most = match subject.insight() {
            Insight::Results => 1,
            Insight::Stores if has_several_threads(&self.launch) => u32::MAX,
            Insight::Stores => SCHEDULES_OF_ONE_THREAD,
        };
        // Of the runs that agree, the one of which most was compared.
        let mut best: Option<Coverage> = None;
        let mut followers = Vec::new();
        let mut first_inconclusive = None;
        let mut first_trace = None;
        let seeds = (0..schedules.clamp(1, most)).map(|count| self.options.seed.wrapping_add(count.into()));
        subject.expect_runs(
            &seeds.clone().take(RUNS_ANNOUNCED).map(|seed| self.subject_options(seed)).collect::<Vec<_>>(),
        );
        for seed in seeds.clone() {
            let options = self.subject_options(seed);
            let got = subject.run(&self.launch, &options)?;
            let had_time = options.limits.steps == self.steps_of_a_hang();
            let run = Run { name: subject.name(), insight: subject.insight(), outcome: &got, had_time };
            let mut reference = self;
            let mut showing = self.showing(&run);
            if !showing.is_finding()
                && let Some(follower) = self.follower(subject, &options, &got, &mut followers)
            {
                reference = follower;
                showing = follower.showing(&run);
            }
            let mut agree = |unsettled| {
                let coverage = reference.coverage(&run, unsettled);
                best = best.take().filter(|best| best.held() >= coverage.held()).or(Some(coverage));
            };
            match showing {
                Showing::Agrees => agree(0),
                Showing::AgreesWhereSettled(bits) => agree(bits),
                Showing::Other(undecided) if undecided.verdict == Verdict::Inconclusive => {
                    first_inconclusive = first_inconclusive.or(Some(*undecided));
                }
                Showing::Other(finding) => return Ok(self.with_traces(reference.blame(*finding), seed, got.trace)),
            }
            first_trace = first_trace.or(Some(got.trace));
            if !matches!(got.end, End::Finished | End::Fault(_)) {
                break;
            }
        }
        let judgement = match (best, first_inconclusive) {
            (None, Some(undecided)) => undecided,
            (coverage, _) => match self.lost_order_of_atomics(subject, seeds)? {
                Some(finding) => return Ok(finding),
                None => Judgement { coverage, ..Judgement::new(Verdict::Agree, "", Evidence::None) },
            },
        };
        Ok(self.with_traces(judgement, self.options.seed, first_trace.unwrap_or_default()))
    }

    /// The subject is blamed only if the reference keeps its promises.
    fn blame(&self, finding: Judgement) -> Judgement {
        let is_blamed = finding.verdict == Verdict::Miscompile;
        match is_blamed.then(|| self.audit(u64::MAX)).flatten() {
            Some(end) if breaks_a_promise(&end) => self.objection_to(&end).unwrap_or(finding),
            None | Some(End::Finished | End::Fault(_)) => finding,
            Some(end) => {
                let name = self.executor.name();
                let message = format!(
                    "{}; but the search for a promise that the {name} breaks did not finish: {end}",
                    finding.message
                );
                Judgement::new(Verdict::Inconclusive, message, Evidence::None)
            }
        }
    }

    /// A promise that the reference breaks within so many `steps`. It may have changed no result.
    pub fn broken_promise(&self, steps: u64) -> Option<Fault> {
        match self.audit(steps).filter(breaks_a_promise)? {
            End::Fault(fault) => Some(*fault),
            _ => None,
        }
    }

    fn audit(&self, steps: u64) -> Option<End> {
        let mut options = self.options;
        options.trace = None;
        options.limits.steps = steps.min(options.limits.steps.saturating_mul(AUDIT_FACTOR));
        self.executor.audit(&self.launch, &options)
    }

    /// This reference with the float choices of the subject's run that gave `got`, where that can tell more. `known`
    /// keeps each with the run that it followed, since most schedules leave the same bytes.
    fn follower<'k, S: Executor>(
        &self,
        subject: &S,
        options: &RunOptions,
        got: &Outcome,
        known: &'k mut Vec<(Outcome, Self)>,
    ) -> Option<&'k Self> {
        if !is_loosely_held(&self.outcome, got) {
            return None;
        }
        let leaves_the_same =
            |run: &Outcome| run.end == got.end && run.buffers.iter().zip(&got.buffers).all(|(a, b)| a.bytes == b.bytes);
        if let Some(position) = known.iter().position(|(run, _)| leaves_the_same(run)) {
            return Some(&known[position].1);
        }
        let executor = self.executor.following(subject.float_log(&self.launch, options)?)?;
        let mut own_options = self.options;
        own_options.seed = options.seed;
        own_options.rival_lanes = options.rival_lanes;
        let follower =
            Self::new(executor, self.launch.clone(), own_options).ok().filter(|it| it.objection().is_none())?;
        known.push((got.clone(), follower));
        known.last().map(|(_, follower)| follower)
    }

    /// Why one run of a program called `name`, with its stores, is not known to be allowed. `None` if it is.
    pub fn difference(&self, name: &str, outcome: &Outcome) -> Option<Judgement> {
        match self.showing(&Run { name, insight: Insight::Stores, outcome, had_time: false }) {
            Showing::Other(judgement) => Some(*judgement),
            Showing::Agrees | Showing::AgreesWhereSettled(_) => None,
        }
    }

    fn with_traces(&self, judgement: Judgement, seed: u64, subject_trace: Vec<TraceStep>) -> Judgement {
        Judgement { seed, subject_trace, reference_trace: self.outcome.trace.clone(), ..judgement }
    }

    fn coverage(&self, run: &Run<'_>, unsettled: u64) -> Coverage {
        if traps(&self.outcome.end) {
            // Nothing is compared but that one bit: whether it traps.
            let mut coverage = Coverage { written: 1, unheld: Vec::new() };
            coverage.release("both runs trap, which the launch does not expect", u64::from(!self.launch.traps));
            return coverage;
        }
        let mut coverage = Coverage::of(&self.outcome, run.outcome);
        if run.insight == Insight::Stores {
            let (printed, open) = print::bits(&self.outcome);
            coverage.written += printed;
            coverage.release("printed text that may vary", open);
        }
        coverage.release("the order of threads", unsettled);
        coverage
    }

    /// A race that the reference has only if some lanes of a warp run ahead of the others. Any other end of such a run
    /// says nothing, since older warp-wide instructions take the lanes that happen to be there.
    fn race_of_lanes_apart(&self) -> Option<Judgement> {
        (0..SCHEDULES_OF_LANES_APART).find_map(|seed| {
            let mut options = self.options;
            options.seed = seed;
            options.trace = None;
            options.convergence = Convergence::Apart;
            let end = self.executor.run(&self.launch, &options).ok()?.end;
            is_race(&end).then(|| self.objection_to(&end))?
        })
    }

    fn objection_under_other_schedules(&self) -> Option<Judgement> {
        self.others().iter().find_map(|other| self.objection_to(&other.end))
    }

    fn others(&self) -> &[Outcome] {
        let under = |count: u64| {
            let mut options = self.options;
            options.seed = options.seed.wrapping_add(count);
            options.trace = None;
            let not_run = |error| Outcome::new(End::NotModelled { what: format!("this launch: {error}"), line: 0 });
            self.executor.run(&self.launch, &options).unwrap_or_else(not_run)
        };
        let count = if self.outcome.order_dependent {
            OTHER_SCHEDULES
        } else if has_several_threads(&self.launch) {
            OTHER_SCHEDULES_WITHOUT_ATOMICS
        } else {
            0
        };
        self.others.get_or_init(|| (1..=count).map(under).collect())
    }
}
