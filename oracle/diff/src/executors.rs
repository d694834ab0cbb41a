//! Each way to run a program, as the judge takes it.

use std::cell::RefCell;
use std::convert::Infallible;
use std::thread;

use warpsmith_compilers::{Failure, Host, Invocation};
use warpsmith_emu::{Contraction, InlineAssembly, Program};
use warpsmith_interp::{Interpreter, Options};
use warpsmith_ir::Module;
use warpsmith_judge::{Executor, Insight};
use warpsmith_launch::{Covered, End, FloatLog, Launch, LaunchError, Outcome, RunOptions};

use crate::Error;
use crate::binding::Binding;

/// IR in the interpreter.
pub(crate) struct Interpreted<'a> {
    pub(crate) module: &'a Module,
    pub(crate) options: Options,
}

impl Executor for Interpreted<'_> {
    type Error = LaunchError;

    fn name(&self) -> &str {
        "IR"
    }

    fn run(&self, launch: &Launch, run: &RunOptions) -> Result<Outcome, LaunchError> {
        let mut options = self.options.clone();
        options.run = *run;
        interpret(self.module, launch, &options)
    }

    fn audit(&self, launch: &Launch, run: &RunOptions) -> Option<End> {
        let mut options = self.options.clone();
        options.run = *run;
        // Bounds change no path, unless they are what lets the run follow its subject.
        options.bounds = options.subject_floats.is_some();
        Interpreter::new(self.module, &options).with_inline_ptx(&mut InlineAssembly::default()).audit(launch).ok()
    }

    fn following(&self, log: FloatLog) -> Option<Self> {
        let mut options = self.options.clone();
        options.subject_floats = Some(log.into());
        // Only the emulator gives a log.
        options.on_hardware = false;
        Some(Self { options, ..*self })
    }
}

/// Runs the IR, with the emulator for its inline PTX.
pub(crate) fn interpret(module: &Module, launch: &Launch, options: &Options) -> Result<Outcome, LaunchError> {
    Interpreter::new(module, options).with_inline_ptx(&mut InlineAssembly::default()).run(launch)
}

/// PTX in the emulator.
pub(crate) struct Emulated<'a> {
    pub(crate) program: &'a Program,
    pub(crate) binding: &'a Binding<'a>,
    pub(crate) first_seed: u64,
    /// Of the runs so far.
    pub(crate) covered: RefCell<Covered>,
    /// Whether its schedules run side by side.
    pub(crate) has_cores: bool,
    /// Runs that have been made before the judge has asked for them.
    pub(crate) ahead: RefCell<Vec<(RunOptions, Outcome, Covered)>>,
}

impl Emulated<'_> {
    /// Every second schedule fuses what ptxas may fuse.
    pub(crate) fn contraction(&self, seed: u64) -> Contraction {
        if seed.wrapping_sub(self.first_seed) % 2 == 1 { Contraction::Fused } else { Contraction::Separate }
    }
}

impl Executor for Emulated<'_> {
    type Error = Infallible;

    fn name(&self) -> &str {
        "PTX"
    }

    fn run(&self, _: &Launch, options: &RunOptions) -> Result<Outcome, Infallible> {
        let covered = &mut self.covered.borrow_mut();
        let ahead = &mut self.ahead.borrow_mut();
        if let Some(position) = ahead.iter().position(|(asked, ..)| asked == options) {
            let (_, outcome, of_run) = ahead.swap_remove(position);
            covered.add(&of_run);
            return Ok(self.binding.align(outcome));
        }
        let outcome =
            self.program.run_covering(&self.binding.launch, options, self.contraction(options.seed), Some(covered));
        Ok(self.binding.align(outcome.unwrap_or_else(misfit)))
    }

    /// Together the runs keep to the limit on memory. One that needs more than its share is made again, alone.
    fn expect_runs(&self, runs: &[RunOptions]) {
        if !self.has_cores || runs.len() < 2 {
            return;
        }
        let (program, launch) = (self.program, &*self.binding.launch);
        let run = |asked: RunOptions, contraction| {
            let mut options = asked;
            options.limits.memory /= runs.len() as u64;
            let mut covered = Covered::default();
            let outcome = program.run_covering(launch, &options, contraction, Some(&mut covered)).ok()?;
            (!matches!(outcome.end, End::BeyondLimit { .. })).then_some((asked, outcome, covered))
        };
        thread::scope(|scope| {
            let start = |&options: &RunOptions| {
                let contraction = self.contraction(options.seed);
                thread::Builder::new().spawn_scoped(scope, move || run(options, contraction)).ok()
            };
            let threads: Vec<_> = runs.iter().filter_map(start).collect();
            self.ahead.borrow_mut().extend(threads.into_iter().filter_map(|thread| thread.join().ok()?));
        });
    }

    fn states_its_orderings(&self) -> bool {
        true
    }

    fn float_log(&self, _: &Launch, options: &RunOptions) -> Option<FloatLog> {
        self.program
            .float_log(&self.binding.launch, options, self.contraction(options.seed))
            .filter(|log| !log.is_empty())
    }
}

/// The IR took this launch, so a refusal says only that the compiler laid things out in a way that is not modelled.
pub(crate) fn misfit(error: LaunchError) -> Outcome {
    Outcome::new(End::NotModelled { what: format!("this launch: {error}"), line: 0 })
}

/// What a card has left behind.
pub(crate) struct Results<'a>(pub(crate) &'a Outcome);

impl Executor for Results<'_> {
    type Error = Infallible;

    fn name(&self) -> &str {
        "PTX"
    }

    fn insight(&self) -> Insight {
        Insight::Results
    }

    fn run(&self, _: &Launch, _: &RunOptions) -> Result<Outcome, Infallible> {
        Ok(self.0.clone())
    }
}

/// IR on this CPU.
pub(crate) struct OnHost<'a> {
    pub(crate) host: &'a Host,
    pub(crate) module: &'a Module,
    pub(crate) invocation: &'a Invocation,
}

/// Why real machine code was not run.
pub(crate) enum NotRun {
    Refused(Failure),
    Error(Error),
}

impl Executor for OnHost<'_> {
    type Error = NotRun;

    fn name(&self) -> &str {
        "host's code"
    }

    fn insight(&self) -> Insight {
        Insight::Results
    }

    fn run(&self, launch: &Launch, options: &RunOptions) -> Result<Outcome, NotRun> {
        self.host.run(self.module, launch, options, self.invocation).map_err(NotRun::Error)?.map_err(NotRun::Refused)
    }
}
