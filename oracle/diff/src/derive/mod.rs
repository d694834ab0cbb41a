//! Checks a module that has no launch file, or one that fixes only some things.

mod guess;
mod handles;
mod image;
mod inputs;
mod numbers;
mod ptx;
mod search;
mod usage;
mod wrap;

use std::cmp::Reverse;

use warpsmith_interp::Options;
use warpsmith_ir::Layouts;
use warpsmith_judge::Coverage;
use warpsmith_launch::{Covered, Launch, source_names};

use self::inputs::Inputs;
pub use self::ptx::{derive_cubin_launch, derive_ptx_launch};
use self::search::{Found, MAX_STEPS, Merit, Search};
pub(crate) use self::wrap::Wrapped;
use crate::built::Built;
use crate::{Case, Compiler, Error, Family, FunctionReport, Reference, Report, Settings, Verdict};

/// Each launch on the host or on a card starts a process, so only so many are compared there.
const NATIVE_LAUNCHES: usize = 3;
/// The launches of one function that are compared take about so many steps together.
const COMPARED_STEPS: u64 = 3 * MAX_STEPS;

/// `given` if it is whole. Else a launch that has what `given` fixes, for the kernel that it names, or the one kernel
/// or function of `case`: the guess that does most work, or a plain one if none finishes.
pub fn derive_launch(case: &Case, given: Option<&Launch>, settings: &Settings) -> Result<Launch, Error> {
    let given = given.map(|launch| case.with_symbols(launch)).transpose()?;
    let given = given.as_deref();
    if let Some(whole) = given.filter(|given| case.is_launched_by(given)) {
        return Ok(whole.clone());
    }
    let fixed = fixed_by(given);
    let has_kernels = !case.module().kernels().is_empty();
    let wrapped = Wrapped::new(case, |name| fixed.kernel.as_ref().map_or(!has_kernels, |wanted| wanted == name));
    let module = wrapped.case.module();
    let entry = wrapped.pick(&fixed)?;
    let options = Compiler::own().interpreter_options(module, settings)?;
    let layouts = Layouts::new(options.layout.clone());
    let inputs = Inputs::new(module, &layouts, entry, &fixed);
    let (launch, _) = inputs.launch(&Search::run(&inputs, &options).best_guess()).map_err(|reason| {
        let name = module.name(entry.function);
        Error::Usage(format!("no launch can be derived for `{name}`, as {reason}; give one with --launch"))
    })?;
    Ok(as_the_user_names_it(launch, &inputs, settings))
}

/// What must hold of each derived launch.
pub(crate) fn fixed_by(given: Option<&Launch>) -> Launch {
    given.filter(|given| !given.has_only_flags()).map_or_else(Launch::unspecified, Launch::clone)
}

/// Tries the function that `given` names, or else each one.
pub(crate) fn check_functions(wrapped: &Wrapped, given: Option<&Launch>, built: &Built<'_>) -> Result<Report, Error> {
    let module = built.case.module();
    let options = built.compiler.interpreter_options(module, built.settings)?;
    let layouts = Layouts::new(options.layout.clone());
    let fixed = fixed_by(given);
    let entries = if fixed.kernel.is_some() { vec![wrapped.pick(&fixed)?] } else { wrapped.entries.clone() };
    let mut functions = Vec::new();
    let mut reports = Vec::new();
    let symbols: Vec<&str> = entries.iter().map(|entry| module.name(entry.function)).collect();
    for (&entry, source_name) in entries.iter().zip(source_names(&symbols)) {
        let (report, launches) = check_function(built, &Inputs::new(module, &layouts, entry, &fixed), &options)?;
        let report = built.locate(report);
        let name = module.name(entry.function).into();
        let message = report.message.clone();
        functions.push(FunctionReport { name, source_name, verdict: report.verdict, message, launches });
        reports.push(report);
    }
    // A helper that agrees says nothing of a kernel that could not be compared.
    let uncompared =
        entries.iter().zip(&reports).position(|(it, report)| it.is_kernel() && report.verdict != Verdict::Agree);
    let report = match uncompared.filter(|_| !reports.iter().any(|report| report.verdict.is_compiler_fault())) {
        Some(only) if entries.len() == 1 => reports.swap_remove(only),
        Some(first) => {
            let report = reports.swap_remove(first);
            Report { message: format!("kernel `{}`: {}", functions[first].source_name, report.message), ..report }
        }
        None => combine(reports).unwrap_or_else(|| Report::inconclusive("the module has no function to run")),
    };
    Ok(Report { functions, ..report })
}

/// The first fault; else the first agreement, with the bits and instructions of them all; else the first report.
pub(crate) fn combine(mut reports: Vec<Report>) -> Option<Report> {
    let mut coverage = Coverage::default();
    let agreements = reports.iter().filter(|report| report.verdict == Verdict::Agree);
    agreements.filter_map(|report| report.coverage.as_ref()).for_each(|part| coverage.add(part));
    let mut covered = Covered::default();
    reports.iter().filter(|report| report.verdict == Verdict::Agree).for_each(|report| covered.add(&report.covered));
    let rank = |report: &Report| (!report.verdict.is_compiler_fault(), report.verdict != Verdict::Agree);
    let best = (0..reports.len()).min_by_key(|&index| rank(&reports[index]))?;
    let report = reports.swap_remove(best);
    Some(if report.verdict == Verdict::Agree { Report { coverage: Some(coverage), covered, ..report } } else { report })
}

/// As many of the best as can be afforded. They stay in the order of the search, so that a fault is shown by a small
/// launch if one shows it.
fn worth_comparing<'a>(found: &'a [Found], built: &Built<'_>) -> Vec<&'a Found> {
    let is_native = built.compiler.family() == Family::Host || built.settings.gpu;
    let mut chosen: Vec<usize> = (0..found.len()).collect();
    chosen.sort_by_key(|&index| Reverse(found[index].merit));
    let mut steps = 0;
    chosen.retain(|&index| {
        let fits = steps + found[index].steps <= COMPARED_STEPS;
        steps += if fits { found[index].steps } else { 0 };
        fits
    });
    chosen.truncate(if is_native { NATIVE_LAUNCHES } else { usize::MAX });
    chosen.sort_unstable();
    chosen.into_iter().map(|index| &found[index]).collect()
}

/// Also gives the number of launches that were compared.
fn check_function(built: &Built<'_>, inputs: &Inputs<'_>, options: &Options) -> Result<(Report, usize), Error> {
    let search = Search::run(inputs, options);
    let mut reports: Vec<(Merit, Report)> = Vec::new();
    let mut compared = 0;
    for found in worth_comparing(&search.found, built) {
        let Ok((launch, _)) = inputs.launch(&found.guess) else { continue };
        let reference = Reference::new(inputs.module, &launch, built.compiler, built.settings)?;
        let mut report = built.judge(&reference, &launch)?;
        match report.verdict {
            Verdict::Agree if report.coverage.as_ref().is_none_or(|it| it.held() == 0) => {
                report = Report::inconclusive("it writes nothing that can be compared");
            }
            Verdict::UndefinedBehaviour => {
                report = Report::inconclusive(format!("no defined launch was found: {}", report.message));
            }
            Verdict::Inconclusive => {}
            Verdict::Rejected => return Ok((report, compared)),
            _ => {
                compared += 1;
                report.launch = Some(as_the_user_names_it(launch, inputs, built.settings));
            }
        }
        if report.verdict.is_compiler_fault() {
            return Ok((report, compared));
        }
        reports.push((found.merit, report));
    }
    Ok((conclude(reports, search), compared))
}

/// The verdict on a function of which no launch showed a fault. It does not stand on launches that skip the work.
fn conclude(mut reports: Vec<(Merit, Report)>, search: Search<'_>) -> Report {
    if let Some(reason) = search.not_modelled() {
        return Report::inconclusive(reason);
    }
    reports.sort_by_key(|(merit, _)| Reverse(*merit));
    let best = reports.first().map(|(merit, _)| *merit).unwrap_or_default();
    if !reports.iter().any(|(merit, report)| report.verdict == Verdict::Agree && merit.is_near(best)) {
        reports.truncate(1);
    }
    if reports.first().is_some_and(|(_, report)| report.verdict == Verdict::Agree) && search.skips_the_work(best) {
        return Report::inconclusive("no launch was found under which most of its code gives a defined result");
    }
    let report = combine(reports.into_iter().map(|(_, report)| report).collect());
    report.unwrap_or_else(|| Report::inconclusive(search.failure.unwrap_or_else(|| "no launch was tried".into())))
}

fn as_the_user_names_it(mut launch: Launch, inputs: &Inputs<'_>, settings: &Settings) -> Launch {
    launch.kernel = Some(inputs.module.name(inputs.entry.function).to_owned());
    launch.flags = settings.distinct_flags();
    launch
}
