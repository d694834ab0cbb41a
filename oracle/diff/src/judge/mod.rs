//! From two runs to a verdict. The interpreter gives all that one schedule allows. Before a difference counts, the IR
//! is run under more schedules, to see whether the order of its threads explains it.

mod compare;
mod coverage;
mod rewriting;

use std::cell::OnceCell;
use std::convert::Infallible;

use warpsmith_emu::{Contraction, InlineAssembly, Program};
use warpsmith_interp::{Interpreter, Options};
use warpsmith_ir::Module;
use warpsmith_launch::{End, FaultKind, Launch, LaunchError, Outcome, RunOptions};

pub use self::compare::Mismatch;
use self::compare::{Bytes, first_mismatch, same_print, wrong_bytes};
pub(crate) use self::coverage::Coverage;
use crate::{Compiler, Error, Evidence, Report, Settings, Verdict};

/// How many more schedules of the IR are tried before a difference counts.
const OTHER_SCHEDULES: u64 = 7;
/// The same for IR with no atomics, where another schedule can only show a race that the first one hid.
const OTHER_SCHEDULES_WITHOUT_ATOMICS: u64 = 2;
/// One thread has no order to vary, only whether products are fused.
const SCHEDULES_OF_ONE_THREAD: u32 = 2;
/// PTX that takes so many times the steps of its IR, and so many more, hangs. One instruction of IR, such as a wide
/// division, may become a loop.
const HANG_FACTOR: u64 = 2000;
const HANG_MARGIN: u64 = 2_000_000;

/// What the IR allows for one launch.
pub struct Reference<'a> {
    module: &'a Module,
    launch: &'a Launch,
    options: Options,
    schedules: u32,
    outcome: Outcome,
    others: OnceCell<Vec<Outcome>>,
}

/// What one run of the compiled program shows.
enum Showing {
    Agrees,
    /// But for so many bits that differ between schedules of the IR too.
    AgreesWhereSettled(u64),
    Other(Box<Report>),
}

fn other(verdict: Verdict, message: impl Into<String>, evidence: Evidence) -> Showing {
    Showing::Other(Box::new(Report::new(verdict, message, evidence)))
}

fn doubt(message: impl Into<String>) -> Showing {
    other(Verdict::Inconclusive, message, Evidence::None)
}

fn has_several_threads(launch: &Launch) -> bool {
    launch.threads_per_block() > 1 || launch.blocks() > 1
}

/// A card or a CPU counts no steps, and does not say which thread wrote what.
fn names_writers(outcome: &Outcome) -> bool {
    outcome.steps > 0
}

fn traps(end: &End) -> bool {
    matches!(end, End::Fault(fault) if fault.kind == FaultKind::Trap)
}

/// The report on a run of the IR that no compiler can be held to.
fn objection(end: &End) -> Option<Report> {
    match end {
        End::Finished => None,
        _ if traps(end) => None,
        End::Fault(_) => Some(Report::new(Verdict::UndefinedBehaviour, end.to_string(), Evidence::Ir(end.clone()))),
        _ => Some(Report::new(Verdict::Inconclusive, format!("IR: {end}"), Evidence::Ir(end.clone()))),
    }
}

impl<'a> Reference<'a> {
    /// Interprets `launch`, with the data layout and the float rules of `compiler`. The `flags` of the launch are not
    /// read; see [`Settings::for_launch`].
    pub fn new(
        module: &'a Module,
        launch: &'a Launch,
        compiler: &Compiler,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let options = compiler.interpreter_options(module, settings)?;
        let outcome = interpret(module, launch, &options)?;
        Ok(Self::from_outcome(module, launch, options, outcome, settings))
    }

    /// For a caller that has already interpreted `launch` with `options`.
    pub fn from_outcome(
        module: &'a Module,
        launch: &'a Launch,
        options: Options,
        outcome: Outcome,
        settings: &Settings,
    ) -> Self {
        let most = if has_several_threads(launch) { u32::MAX } else { SCHEDULES_OF_ONE_THREAD };
        let schedules = settings.schedules.clamp(1, most);
        Self { module, launch, options, schedules, outcome, others: OnceCell::new() }
    }

    /// What the IR did under the first schedule.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// As [`outcome`](Self::outcome), for a caller that needs nothing else.
    pub fn into_outcome(self) -> Outcome {
        self.outcome
    }

    /// `undefined-behaviour` or `inconclusive`, if that is the verdict whatever the PTX.
    pub fn objection(&self) -> Option<Report> {
        objection(&self.outcome.end)
    }

    /// Runs the launch's kernel of `ptx` in the emulator, and compares.
    pub fn judge(&self, ptx: &Program) -> Report {
        let mut launch = std::borrow::Cow::Borrowed(self.launch);
        if self.launch.kernel.is_none() {
            // The compiler may add kernels of its own.
            launch.to_mut().kernel = self.module.kernels().first().map(|&kernel| self.module.name(kernel).to_owned());
        }
        let contraction = |seed: u64| {
            if seed.wrapping_sub(self.options.run.seed) % 2 == 1 { Contraction::Fused } else { Contraction::Separate }
        };
        let emulate =
            |options: &RunOptions| Ok(ptx.run_with(&launch, options, contraction(options.seed)).unwrap_or_else(misfit));
        let Ok(mut report) = self.judge_runs::<Infallible>(self.schedules, &emulate);
        if let Evidence::Value(mismatch @ Mismatch { ptx_store: Some(_), .. }) = &mut report.evidence {
            let mut options = self.options.run;
            (options.seed, options.trace) = (report.seed, mismatch.ptx_store.map(|store| store.thread));
            mismatch.ptx_origin =
                ptx.origin(&launch, &options, contraction(report.seed), &mismatch.key, mismatch.offset);
        }
        if report.verdict == Verdict::Miscompile && contraction(report.seed) == Contraction::Fused {
            report.needs_fusing = ptx
                .run(&launch, &self.emulator_options(report.seed))
                .is_ok_and(|got| matches!(self.showing(&got, false), Showing::Agrees));
        }
        report
    }

    fn emulator_options(&self, seed: u64) -> RunOptions {
        let mut options = self.options.run;
        (options.seed, options.limits.steps) = (seed, options.limits.steps.min(self.patience()));
        options
    }

    /// The steps after which the PTX counts as hung.
    fn patience(&self) -> u64 {
        self.outcome.steps.saturating_mul(HANG_FACTOR).saturating_add(HANG_MARGIN)
    }

    /// Compares up to `schedules` outcomes of `run`.
    pub(crate) fn judge_runs<E>(
        &self,
        schedules: u32,
        run: &dyn Fn(&RunOptions) -> Result<Outcome, E>,
    ) -> Result<Report, E> {
        if let Some(report) = self.objection() {
            return Ok(report);
        }
        let (mut unsettled, mut first_doubt, mut first_trace) = (None, None::<Report>, None);
        for seed in (0..schedules).map(|count| self.options.run.seed.wrapping_add(count.into())) {
            let options = self.emulator_options(seed);
            let mut got = run(&options)?;
            let showing = self.showing(&got, options.limits.steps == self.patience());
            let trace = std::mem::take(&mut got.trace);
            match showing {
                Showing::Agrees => unsettled = Some(0),
                Showing::AgreesWhereSettled(bits) => {
                    unsettled = Some(unsettled.map_or(bits, |least: u64| least.min(bits)))
                }
                Showing::Other(report) if report.verdict == Verdict::Inconclusive => {
                    first_doubt = first_doubt.or(Some(*report))
                }
                Showing::Other(report) => {
                    return Ok(Report { seed, ptx_trace: trace, ir_trace: self.outcome.trace.clone(), ..*report });
                }
            }
            first_trace = first_trace.or(Some(trace));
            if !matches!(got.end, End::Finished | End::Fault(_)) {
                break;
            }
        }
        let report = match (unsettled, first_doubt) {
            (None, Some(report)) => report,
            (unsettled, _) => self.agreement(unsettled.unwrap_or(0)),
        };
        Ok(Report {
            seed: self.options.run.seed,
            ptx_trace: first_trace.unwrap_or_default(),
            ir_trace: self.outcome.trace.clone(),
            ..report
        })
    }

    fn agreement(&self, unsettled: u64) -> Report {
        let mut coverage = Coverage::of(&self.outcome);
        if traps(&self.outcome.end) {
            coverage = Coverage { written: coverage.written.max(1), unheld: Vec::new() };
            coverage.release("both runs trap", coverage.written);
        }
        coverage.release("the order of threads", unsettled);
        Report::agreement(coverage)
    }

    /// `hung` says whether running out of steps proves a hang.
    fn showing(&self, got: &Outcome, hung: bool) -> Showing {
        let is_astray = !self.outcome.astray.is_empty();
        match &got.end {
            End::Finished if self.outcome.finished() => self.compare(got),
            end if traps(end) && traps(&self.outcome.end) => Showing::Agrees,
            End::OutOfSteps { .. } if !hung => doubt(format!("PTX: {}", got.end)),
            End::Finished | End::Fault(_) | End::OutOfSteps { .. } if is_astray => doubt(format!(
                "the runs end differently, and a path hangs on a value that the IR leaves open: {}",
                self.outcome.astray[0]
            )),
            End::Finished | End::Fault(_) | End::OutOfSteps { .. } => self.different_end(got),
            end => doubt(format!("PTX: {end}")),
        }
    }

    fn different_end(&self, got: &Outcome) -> Showing {
        if let Some(report) = self.objection_under_other_schedules() {
            return Showing::Other(Box::new(report));
        }
        let message = match &got.end {
            _ if self.others().iter().any(|other| other.finished() != self.outcome.finished()) => {
                return doubt("whether the kernel traps depends on the order of its threads");
            }
            End::Finished => format!("the PTX finished, and the IR does not: {}", self.outcome.end),
            End::OutOfSteps { at, limit } => format!(
                "the PTX hangs: it still ran after {limit} steps, where the IR took {}: {at}",
                self.outcome.steps
            ),
            end => format!("the PTX faults: {end}"),
        };
        other(Verdict::Miscompile, message, Evidence::Ptx(got.end.clone()))
    }

    fn compare(&self, got: &Outcome) -> Showing {
        let wrong = wrong_bytes(&self.outcome, got);
        if wrong.is_empty() {
            if same_print(&self.outcome, got) {
                return Showing::Agrees;
            }
            let [expected, got] =
                [&self.outcome, got].map(|outcome| String::from_utf8_lossy(&outcome.printed).into_owned());
            return other(Verdict::Miscompile, "the PTX prints other text", Evidence::Printed { expected, got });
        }
        // With no writers named, nothing tells which bytes are the stray threads'.
        if let Some(place) = self.outcome.astray.first().filter(|_| !names_writers(got)) {
            return doubt(format!("a path hangs on a value that the IR leaves open: {place}"));
        }
        if let Some(report) = self.objection_under_other_schedules() {
            return Showing::Other(Box::new(report));
        }
        let finished: Vec<&Outcome> = self.others().iter().filter(|other| other.finished()).collect();
        if finished.iter().any(|other| wrong_bytes(other, got).is_empty()) {
            return Showing::Agrees;
        }
        let varying: Vec<Bytes> = finished.iter().flat_map(|other| wrong_bytes(&self.outcome, other)).collect();
        let (unsettled, mut settled): (Vec<Bytes>, Vec<Bytes>) =
            wrong.into_iter().partition(|(buffer, _)| varying.iter().any(|(it, _)| it == buffer));
        // Where schedules differ, a buffer can look settled by chance. That the PTX never stored to it is no chance.
        let is_lost = |buffer: usize| {
            names_writers(got)
                && got.buffers[buffer].written.is_empty()
                && finished.iter().all(|other| !other.buffers[buffer].written.is_empty())
        };
        settled.extend(unsettled.iter().filter(|(buffer, _)| is_lost(*buffer)).cloned());
        match first_mismatch(&self.outcome, got, &settled) {
            Some(mismatch) => other(Verdict::Miscompile, mismatch.to_string(), Evidence::Value(mismatch)),
            None => self.unsettled(&unsettled, &varying),
        }
    }

    /// `wrong` lies in buffers of which `varying` differs between schedules of the IR.
    fn unsettled(&self, wrong: &[Bytes], varying: &[Bytes]) -> Showing {
        let mut varies: Vec<Vec<bool>> = self.outcome.buffers.iter().map(|_| Vec::new()).collect();
        for (buffer, bytes) in varying {
            let (of, flags) = (&self.outcome.buffers[*buffer], &mut varies[*buffer]);
            flags.resize(of.bytes.len().next_multiple_of(of.ty.size()), false);
            flags[bytes.start - bytes.start % of.ty.size()..bytes.end.next_multiple_of(of.ty.size())].fill(true);
        }
        match wrong.iter().find(|(buffer, bytes)| varies[*buffer][bytes.clone()].contains(&false)) {
            Some((buffer, _)) => {
                doubt(format!("{} differs, and depends on the order of the threads", self.outcome.buffers[*buffer].key))
            }
            None => Showing::AgreesWhereSettled(8 * varies.iter().flatten().filter(|&&varies| varies).count() as u64),
        }
    }

    fn objection_under_other_schedules(&self) -> Option<Report> {
        self.others().iter().find_map(|other| objection(&other.end))
    }

    fn others(&self) -> &[Outcome] {
        let under = |count: u64| {
            let mut options = self.options.clone();
            (options.run.seed, options.run.trace) = (options.run.seed.wrapping_add(count), None);
            interpret(self.module, self.launch, &options).unwrap_or_else(misfit)
        };
        let count = if self.outcome.order_dependent {
            OTHER_SCHEDULES
        } else if has_several_threads(self.launch) {
            OTHER_SCHEDULES_WITHOUT_ATOMICS
        } else {
            0
        };
        self.others.get_or_init(|| (1..=count).map(under).collect())
    }
}

/// Runs the IR, with the emulator for its inline PTX.
pub(crate) fn interpret(module: &Module, launch: &Launch, options: &Options) -> Result<Outcome, LaunchError> {
    Interpreter::new(module, options).with_inline_ptx(&mut InlineAssembly::default()).run(launch)
}

/// The IR took this launch, so a refusal says only that the compiler laid things out in a way that is not modelled.
fn misfit(error: LaunchError) -> Outcome {
    Outcome::new(End::NotModelled { what: format!("this launch: {error}"), line: 0 })
}
