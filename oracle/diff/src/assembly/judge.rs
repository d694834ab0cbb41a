//! The PTX as the reference, and machine code as the subject. ptxas is blamed only once all that PTX leaves open, and
//! all that only a card knows, has been cleared.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::convert::Infallible;

use warpsmith_compilers::Recipe;
use warpsmith_emu::{Contraction, Latitude, Program};
use warpsmith_judge::{Executor, Judgement};
use warpsmith_launch::{
    Allowed, Covered, End, FaultKind, Launch, LaunchError, Openness, Outcome, RivalLanes, RunOptions,
};
use warpsmith_sass::{Cubin, Estimate};

use super::{Assembly, about};
use crate::executors::misfit;
use crate::report::{MachineRun, MachineStep};
use crate::{Error, Evidence, Reference, Report, Settings, Verdict};

/// How many machine instructions a finding shows.
const SHOWN_INSTRUCTIONS: usize = 12;

/// PTX in the emulator, which also says what it leaves open.
pub(super) struct Allowing<'a> {
    pub(super) program: &'a Program,
    pub(super) contraction: Contraction,
    pub(super) latitude: Latitude,
    /// The first open value that steered a thread, in any run.
    pub(super) steering: OnceCell<String>,
}

pub(super) type Runs<'a> = warpsmith_judge::Reference<'a, Allowing<'a>>;

impl Executor for Allowing<'_> {
    type Error = LaunchError;

    fn name(&self) -> &str {
        "PTX"
    }

    fn run(&self, launch: &Launch, options: &RunOptions) -> Result<Outcome, LaunchError> {
        let (outcome, steering) = self.program.run_open(launch, options, self.contraction, self.latitude)?;
        if let Some(steering) = steering {
            self.steering.get_or_init(|| steering);
        }
        Ok(outcome)
    }
}

/// Machine code, and what in its runs so far only a card could confirm.
struct Running<'a> {
    program: &'a warpsmith_sass::Program,
    estimate: Estimate,
    covered: RefCell<Covered>,
    has_estimated: Cell<bool>,
    has_left_barrier: Cell<bool>,
}

impl Executor for Running<'_> {
    type Error = Infallible;

    fn name(&self) -> &str {
        "machine code"
    }

    fn run(&self, launch: &Launch, options: &RunOptions) -> Result<Outcome, Infallible> {
        let ran = self.program.run(launch, options, self.estimate).map(|run| {
            self.covered.borrow_mut().add(&run.covered);
            self.has_estimated.update(|before| before | run.has_estimated);
            self.has_left_barrier.update(|before| before | run.has_left_barrier);
            run.outcome
        });
        Ok(ran.unwrap_or_else(misfit))
    }
}

fn share(judgement: &Judgement) -> f64 {
    judgement.coverage.as_ref().map_or(0.0, |coverage| coverage.share())
}

fn has_open_rounding(outcome: &Outcome) -> bool {
    outcome
        .buffers
        .iter()
        .flat_map(|buffer| &buffer.allowances)
        .any(|it| it.allowed == Allowed::NotCompared(Openness::Unbounded))
}

fn hangs(evidence: &Evidence) -> bool {
    match evidence {
        Evidence::Subject(End::Fault(fault)) => fault.kind == FaultKind::Deadlock,
        evidence => matches!(evidence, Evidence::Subject(End::OutOfSteps { .. })),
    }
}

impl Assembly {
    /// Runs the PTX and the machine code under `launch`, which must be whole, and compares.
    pub fn judge(&self, launch: &Launch, settings: &Settings) -> Result<Report, Error> {
        let mut launch = launch.clone();
        // ptxas drops a variable that no kernel uses.
        let is_dropped = |name: &str| self.program.has_symbol(name) && !self.machine_code.cubin().has_variable(name);
        launch.globals.retain(|global| !is_dropped(&global.name));
        let mut report = self.verdict(&launch, settings)?;
        if settings.gpu {
            report = self.confirmed(report, &launch, settings)?;
        }
        let mut report = *about(&self.ptx, report);
        let is_quoted =
            matches!(report.evidence, Evidence::Subject(_) | Evidence::Value(_)) || !report.ptx_trace.is_empty();
        let listing = if is_quoted { self.listing() } else { String::new() };
        report.machine = Some(MachineRun { listing, launch: Some(launch), ..MachineRun::default() });
        Ok(report)
    }

    /// Under the launch of `reference`, whose IR the PTX was made from.
    pub(crate) fn judge_for(&self, reference: &Reference<'_>, settings: &Settings) -> Result<Report, Error> {
        if let Some(report) = reference.objection().filter(|report| report.verdict == Verdict::UndefinedBehaviour) {
            return Ok(report);
        }
        let mut settings = settings.clone();
        if reference.outcome().inexact_rivals {
            settings.run.rival_lanes = RivalLanes::LastWins;
        }
        let settings = &settings;
        match self.judge(&reference.bind(&self.program).launch, settings) {
            Err(Error::Launch(error)) => {
                Ok(Report::inconclusive(format!("the PTX does not take this launch: {error}")))
            }
            report => self.explained(report?, settings),
        }
    }

    fn verdict(&self, launch: &Launch, settings: &Settings) -> Result<Report, Error> {
        let runs = |contraction, latitude| {
            let allowing = Allowing { program: &self.program, contraction, latitude, steering: OnceCell::new() };
            Runs::new(allowing, Cow::Borrowed(launch), settings.run)
        };
        let mut reference = runs(Contraction::Separate, Latitude::default())?;
        let (mut judgement, mut subject) = self.hold(&reference, Estimate::Nearest, settings);
        if judgement.verdict == Verdict::Miscompile {
            let latitude = Latitude { addresses: true, order: reference.outcome().order_dependent };
            reference = runs(Contraction::Separate, latitude)?;
            (judgement, subject) = self.hold(&reference, Estimate::Nearest, settings);
        } else if judgement.verdict == Verdict::Agree
            && share(&judgement) < 1.0
            && has_open_rounding(reference.outcome())
        {
            // Open bits count as compared where they are those of an allowed run, and ptxas mostly fuses.
            let (fused, _) = self.hold(&runs(Contraction::Fused, Latitude::default())?, Estimate::Nearest, settings);
            if fused.verdict == Verdict::Agree && share(&fused) > share(&judgement) {
                judgement = fused;
            }
        }
        let excuse =
            (judgement.verdict == Verdict::Miscompile).then(|| self.excuse(&judgement, &reference, &subject, settings));
        Ok(match excuse.flatten() {
            Some(excuse) => Report::inconclusive(format!("the runs differ, but {excuse}")),
            None => Report { covered: subject.covered.take(), ..judgement.requiring(settings.min_compared).into() },
        })
    }

    fn hold(&self, reference: &Runs<'_>, estimate: Estimate, settings: &Settings) -> (Judgement, Running<'_>) {
        let subject = Running {
            program: &self.machine_code,
            estimate,
            covered: RefCell::default(),
            has_estimated: false.into(),
            has_left_barrier: false.into(),
        };
        let Ok(judgement) = reference.judge(&subject, settings.schedules);
        (judgement, subject)
    }

    /// Why ptxas may be right despite `finding`.
    fn excuse(
        &self,
        finding: &Judgement,
        reference: &Runs<'_>,
        subject: &Running<'_>,
        settings: &Settings,
    ) -> Option<String> {
        let differs = |estimate| self.hold(reference, estimate, settings).0.message != finding.message;
        if let Some(steering) = reference.executor().steering.get() {
            Some(format!("the PTX depends on {steering}"))
        } else if subject.has_left_barrier.get() {
            Some("lanes left a convergence barrier early, and only a card knows when they do".into())
        } else if hangs(&finding.evidence) && reference.outcome().order_dependent {
            Some("threads wait for each other, and only a card knows in which order they run".into())
        } else if subject.has_estimated.get() && [Estimate::TowardZero, Estimate::AwayFromZero].into_iter().any(differs)
        {
            Some("that depends on the last bits of `MUFU`, which only a card knows".into())
        } else {
            None
        }
    }

    /// Adds to a report of [`judge`](Self::judge) the machine instructions behind a miscompile, with their lines of PTX.
    /// It runs ptxas again.
    pub fn explained(&self, mut report: Report, settings: &Settings) -> Result<Report, Error> {
        let Some(MachineRun { listing, launch: Some(launch), history, .. }) = &mut report.machine else {
            return Ok(report);
        };
        let mut options = settings.run;
        options.seed = report.seed;
        let steps: Vec<(u32, String)> = match &report.evidence {
            Evidence::Value(mismatch) if let Some(store) = mismatch.subject_store => {
                options.trace = Some(store.thread);
                let steps =
                    self.machine_code.history(launch, &options, (&mismatch.key, mismatch.offset), SHOWN_INSTRUCTIONS);
                steps.into_iter().map(|step| (step.line, step.result)).collect()
            }
            Evidence::Subject(End::Fault(fault)) => vec![(fault.at.line, fault.at.thread.to_string())],
            Evidence::Subject(End::OutOfSteps { at, .. }) => vec![(at.line, at.thread.to_string())],
            _ => return Ok(report),
        };
        let recipe = Recipe { has_lines: true, ..self.recipe.clone() };
        let annotated = self.ptxas.compile(&self.ptx, &recipe, &settings.deadline())?;
        let annotated = annotated.ok().and_then(|bytes| Cubin::parse(&bytes).ok());
        let lines: Vec<&str> = listing.lines().collect();
        history.extend(steps.into_iter().filter_map(|(line, result)| {
            let instruction = (*lines.get((line as usize).checked_sub(1)?)?).into();
            let ptx_line = annotated.as_ref().and_then(|annotated| self.machine_code.ptx_line(line, annotated));
            Some(MachineStep { instruction, result, ptx_line })
        }));
        Ok(report)
    }
}
