//! One side alone: the IR in the interpreter, PTX in the emulator, or machine code.

use warpsmith_compilers::{Card, Code};
use warpsmith_emu::Program;
use warpsmith_launch::{End, Launch, Outcome, RunOptions};
use warpsmith_machine::on_cores;
use warpsmith_process::cores;

use crate::executors::interpret;
use crate::{Case, Compiler, Error, Settings};

/// Interprets `launch` as the own back end would compile it, on several cores where that is safe. The outcome shows
/// one legal result, and does not say which other floats are allowed, which is slow to work out.
pub fn run_ir(case: &Case, launch: &Launch, settings: &Settings) -> Result<Outcome, Error> {
    let mut options = Compiler::own().interpreter_options(case.module(), &settings.for_launch(launch))?;
    options.bounds = false;
    let wrapped = case.wrapped_for(launch);
    let (case, launch) = wrapped.as_ref().map_or((case, launch), |(case, launch)| (case, launch));
    let run = |run: &RunOptions| {
        let mut options = options.clone();
        options.run = *run;
        interpret(case.module(), launch, &options)
    };
    Ok(on_cores(cores(), launch, &settings.run, &run)?)
}

/// Emulates `launch`, on several cores where that cannot change the outcome. With no IR to say which results are
/// defined, an undefined one is a fault unless it may be padding.
pub fn run_ptx(program: &Program, launch: &Launch, settings: &Settings) -> Result<Outcome, Error> {
    let mut outcome = on_cores(cores(), launch, &settings.run, &|options| program.run(launch, options))?;
    if let Some(fault) = outcome.taint_beyond_padding().filter(|_| outcome.finished()) {
        outcome.end = End::Fault(Box::new(fault));
    }
    Ok(outcome)
}

/// Runs machine code, on several cores where that cannot change the outcome.
pub fn run_cubin(program: &warpsmith_sass::Program, launch: &Launch, settings: &Settings) -> Result<Outcome, Error> {
    Ok(on_cores(cores(), launch, &settings.run, &|options| program.run_for_races(launch, options))?)
}

/// Runs `launch`, which must name its kernel, on the first card, with ptxas at its highest level.
pub fn run_on_gpu(ptx: &str, launch: &Launch, settings: &Settings) -> Result<Outcome, Error> {
    on_gpu(Code::ptx(ptx, Card::levels(ptx).iter().copied().max().unwrap_or(0)), launch, settings)
}

/// As [`run_on_gpu`], for machine code.
pub fn run_cubin_on_gpu(cubin: &[u8], launch: &Launch, settings: &Settings) -> Result<Outcome, Error> {
    on_gpu(Code::cubin(cubin, None), launch, settings)
}

fn on_gpu(code: Code<'_>, launch: &Launch, settings: &Settings) -> Result<Outcome, Error> {
    let card = Card::find()?;
    settings.run.limits.admit(launch)?;
    card.run(code, launch, &settings.deadline())
}
