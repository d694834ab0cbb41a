//! The whole check of one case under one compiler.

use warpsmith_compilers::{Card, CudaSource};
use warpsmith_launch::Launch;

use crate::built::Built;
use crate::derive::{self, Wrapped};
use crate::{Case, Compiler, Deviation, Error, Family, Reference, Report, Settings, Verdict};

/// Compiles `case`, has ptxas judge the PTX, runs both, and compares.
///
/// The launch may name a device function, which then gets a kernel wrapped round it. With no launch, or one that fixes
/// only some things, the rest is derived, and every function is tried unless one is named.
pub fn check(case: &Case, launch: Option<&Launch>, compiler: &Compiler, settings: &Settings) -> Result<Report, Error> {
    if settings.gpu {
        Card::find()?;
    }
    let launch = launch.map(|launch| case.with_symbols(launch)).transpose()?;
    let launch = launch.as_deref();
    let given = launch.map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
    let front = compiler.front().family();
    let has_target = !matches!(front, Family::Ptx | Family::Ir | Family::Host);
    let settings = &if has_target { given.for_case(case)? } else { given.in_language_of(case) };
    let compiles_ir = !matches!(front, Family::Nvcc | Family::Ptx) && case.cuda_source().is_none();
    let report = match launch.filter(|launch| case.is_launched_by(launch)) {
        Some(launch) => match compiles_ir.then(|| case.wrapped_for(launch)).flatten() {
            Some((case, launch)) => check_launch(&case, &launch, compiler, settings)?,
            None => check_launch(case, launch, compiler, settings)?,
        },
        None => {
            let wrapped = Wrapped::new(case, |_| compiles_ir);
            match Built::new(&wrapped.case, compiler, settings)? {
                Ok(built) => built.annotate(derive::check_functions(&wrapped, launch, &built)?),
                Err(report) => unwrapped(*report, case, &wrapped.case, compiler, settings)?,
            }
        }
    };
    let mut report = case.locate(compiler.unless_rejected(report, case, settings)?);
    report.notes.extend(case.cuda_source().into_iter().flat_map(CudaSource::notes));
    let added = settings.flags.get(given.flags.len());
    report.notes.extend(added.map(|flag| format!("the module needs {flag}, so that was taken")));
    Deviation::label(&mut report, case, launch, compiler, settings);
    Ok(report)
}

/// `report` is the failure of `compiler` on `wrapped`. The user has only `case`, so a crash on that is the one to show.
fn unwrapped(
    mut report: Report,
    case: &Case,
    wrapped: &Case,
    compiler: &Compiler,
    settings: &Settings,
) -> Result<Report, Error> {
    if report.verdict != Verdict::Crash || wrapped.module().order.len() == case.module().order.len() {
        return Ok(report);
    }
    if let Err(failure) = compiler.compile(case, settings)? {
        return Ok(failure.into());
    }
    report.notes.push("it takes the file itself, and fails once kernels are added that call its functions".into());
    Ok(report)
}

fn check_launch(case: &Case, launch: &Launch, compiler: &Compiler, settings: &Settings) -> Result<Report, Error> {
    let reference = Reference::new(case.module(), launch, compiler, settings);
    match Built::new(case, compiler, settings)? {
        Ok(built) => {
            let reference = reference?;
            Ok(built.annotate(reference.note_broken_promise(built.judge(&reference, launch)?)))
        }
        // A crash is one whatever the launch does; a refusal says less than the input's own fault.
        Err(report) if report.verdict.is_compiler_fault() => Ok(*report),
        Err(report) => {
            Ok(reference?.objection().filter(|it| it.verdict == Verdict::UndefinedBehaviour).unwrap_or(*report))
        }
    }
}
