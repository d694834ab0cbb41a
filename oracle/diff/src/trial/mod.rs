//! One case under several compilers, as `warpsmith diff` shows it.

mod alone;
mod json;
mod text;

use std::collections::HashMap;

use warpsmith_launch::Launch;
use warpsmith_process::{Workers, cores};

use crate::assembly::{agreeing_assemblers, check_ptx_against};
use crate::diagnosis::for_second_opinion;
use crate::{Case, Compiler, Error, Family, History, Report, Settings, Verdict, blame_pass, check, check_ptx};

/// The reports on several compilers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// In the order of the compilers.
    pub results: Vec<TrialResult>,
    flags: Vec<String>,
}

/// One compiler's part of a [`Trial`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrialResult {
    pub compiler: Compiler,
    pub report: Report,
    /// For a compiler at fault: the compilers and levels that get the case right, such as `llc-22 -O0`.
    pub agreeing: Vec<String>,
    /// For an llc or an opt at fault: what its other releases say.
    history: Option<History>,
}

impl Trial {
    /// [`check`]s each compiler, several at a time. One that is at fault is also tried at the other end of `-O`, and
    /// the own back end is tried beside it, as are the other releases of an llc or an opt.
    pub fn run(
        case: &Case,
        launch: Option<&Launch>,
        compilers: &[Compiler],
        settings: &Settings,
    ) -> Result<Self, Error> {
        let settings = &launch.map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
        let workers = Workers::new(cores().min(compilers.len()))?;
        let reports = workers.map(compilers.iter(), |compiler| check(case, launch, compiler, settings));
        let reports = reports.into_iter().collect::<Result<Vec<_>, _>>()?;
        let agreeing: Vec<String> = compilers
            .iter()
            .zip(&reports)
            .filter(|(compiler, it)| it.verdict == Verdict::Agree && compiler.family() != Family::Ptxas)
            .map(|(it, _)| it.name().into())
            .collect();
        let tried: HashMap<&str, Verdict> =
            compilers.iter().zip(&reports).map(|(compiler, report)| (compiler.name(), report.verdict)).collect();
        let own_is_missing = compilers.iter().all(|compiler| compiler.family() != Family::Own);
        let result = |(compiler, report): (&Compiler, Report)| {
            if compiler.family() == Family::Ptxas {
                return TrialResult::of_ptxas(compiler, report, launch, settings);
            }
            let mut result = TrialResult { compiler: compiler.clone(), agreeing: Vec::new(), history: None, report };
            if result.report.verdict.is_compiler_fault() {
                // The finding stands, even where the search for its pass fails.
                result.report.pass = blame_pass(case, launch, compiler, settings, &result.report).unwrap_or_default();
                let launch = result.report.launch.as_ref().or(launch);
                let own = (own_is_missing && agrees(case, launch, &Compiler::own(), settings)).then(|| "own".into());
                result.agreeing =
                    agreeing.iter().cloned().chain(own).chain(other_level(case, launch, compiler, settings)).collect();
                let settings = &for_second_opinion(&result.report, settings);
                let releases = compiler.other_releases();
                let mut verdicts = Vec::new();
                for other in &releases {
                    if let Some(&verdict) = tried.get(other.name()) {
                        verdicts.push((other, verdict));
                    } else if let Ok(report) = check(case, launch, other, settings) {
                        result.agreeing.extend((report.verdict == Verdict::Agree).then(|| other.name().to_owned()));
                        verdicts.push((other, report.verdict));
                    }
                }
                result.history = History::of(compiler, verdicts.into_iter());
            }
            result
        };
        Ok(Self { results: compilers.iter().zip(reports).map(result).collect(), flags: settings.distinct_flags() })
    }

    /// [`check_ptx`] for each ptxas. One that is at fault is also tried at its other levels, and the other installed
    /// releases beside it.
    pub fn of_ptx(
        ptx: &str,
        launch: Option<&Launch>,
        compilers: &[Compiler],
        settings: &Settings,
    ) -> Result<Self, Error> {
        let settings = &launch.map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
        let result = |compiler| {
            check_ptx(ptx, launch, compiler, settings)
                .map(|report| TrialResult::of_ptxas(compiler, report, launch, settings))
        };
        Ok(Self { results: compilers.iter().map(result).collect::<Result<_, _>>()?, flags: settings.distinct_flags() })
    }

    /// Holds each of `outputs`, which is the name and the text of some PTX, to `ptx`.
    pub fn of_ptx_against(
        ptx: &str,
        launch: Option<&Launch>,
        outputs: &[(String, String)],
        settings: &Settings,
    ) -> Result<Self, Error> {
        let result = |(name, output): &(String, String)| {
            let report = check_ptx_against(ptx, output, launch, settings)?;
            Ok(TrialResult {
                compiler: Compiler::from_ptx(name, output.clone()),
                report,
                agreeing: Vec::new(),
                history: None,
            })
        };
        Ok(Self { results: outputs.iter().map(result).collect::<Result<_, Error>>()?, flags: Vec::new() })
    }
}

impl TrialResult {
    fn of_ptxas(compiler: &Compiler, report: Report, launch: Option<&Launch>, settings: &Settings) -> Self {
        let agreeing =
            report.verdict.is_compiler_fault().then(|| agreeing_assemblers(compiler, &report, launch, settings));
        Self {
            compiler: compiler.clone(),
            agreeing: agreeing.and_then(Result::ok).unwrap_or_default(),
            history: None,
            report,
        }
    }
}

fn agrees(case: &Case, launch: Option<&Launch>, compiler: &Compiler, settings: &Settings) -> bool {
    check(case, launch, compiler, settings).is_ok_and(|report| report.verdict == Verdict::Agree)
}

fn other_level(case: &Case, launch: Option<&Launch>, compiler: &Compiler, settings: &Settings) -> Option<String> {
    let level = if settings.parsed_flags().ok()?.options().optimizes() { "-O0" } else { "-O2" };
    let mut settings = settings.clone();
    settings.flags.push(level.into());
    let has_levels = matches!(compiler.family(), Family::Own | Family::Llc | Family::Nvvm);
    (has_levels && agrees(case, launch, compiler, &settings)).then(|| format!("{} {level}", compiler.name()))
}
