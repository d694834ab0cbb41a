//! PTX after PTX: the first is the reference, as it is for machine code, and the second the subject.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::convert::Infallible;

use warpsmith_emu::{Contraction, Latitude, Program};
use warpsmith_judge::Executor;
use warpsmith_launch::{Launch, Outcome, RunOptions};

use super::judge::{Allowing, Runs};
use super::under_derived_launch;
use crate::executors::misfit;
use crate::report::MachineRun;
use crate::{Error, Report, Settings, Verdict, derive_ptx_launch};

struct Rewritten<'a>(&'a Program);

impl Executor for Rewritten<'_> {
    type Error = Infallible;

    fn name(&self) -> &str {
        "output"
    }

    fn states_its_orderings(&self) -> bool {
        true
    }

    fn run(&self, launch: &Launch, options: &RunOptions) -> Result<Outcome, Infallible> {
        Ok(self.0.run(launch, options).unwrap_or_else(misfit))
    }
}

/// Holds the PTX `output` to `ptx`. With no launch, one is derived.
pub(crate) fn check_ptx_against(
    ptx: &str,
    output: &str,
    launch: Option<&Launch>,
    settings: &Settings,
) -> Result<Report, Error> {
    let (program, subject) = match (Program::parse(ptx), Program::parse(output)) {
        (Ok(program), Ok(subject)) => (program, subject),
        (Err(error), _) | (_, Err(error)) => {
            return Ok(Report::inconclusive(format!("the emulator cannot read the PTX: {error}")));
        }
    };
    let whole = derive_ptx_launch(&program, launch, settings)?;
    let report = Report {
        ptx: Some(ptx.into()),
        machine: Some(MachineRun { listing: output.into(), is_ptx: true, ..MachineRun::default() }),
        ..judge(&program, &Rewritten(&subject), &whole, settings)?
    };
    Ok(if launch == Some(&whole) { report } else { under_derived_launch(report, whole) })
}

/// Holds `subject`, which makes no estimates, to `program`.
pub(super) fn judge(
    program: &Program,
    subject: &impl Executor<Error = Infallible>,
    launch: &Launch,
    settings: &Settings,
) -> Result<Report, Error> {
    let runs = |latitude| {
        let allowing = Allowing { program, contraction: Contraction::Separate, latitude, steering: OnceCell::new() };
        Runs::new(allowing, Cow::Borrowed(launch), settings.run)
    };
    let hold = |reference: &Runs<'_>| {
        let Ok(judgement) = reference.judge(subject, settings.schedules);
        judgement
    };
    let mut reference = runs(Latitude::default())?;
    let mut judgement = hold(&reference);
    if judgement.verdict == Verdict::Miscompile {
        reference = runs(Latitude { addresses: true, order: reference.outcome().order_dependent })?;
        judgement = hold(&reference);
    }
    Ok(match reference.executor().steering.get().filter(|_| judgement.verdict == Verdict::Miscompile) {
        Some(steering) => Report::inconclusive(format!("the runs differ, but the PTX depends on {steering}")),
        None => judgement.requiring(settings.min_compared).into(),
    })
}
