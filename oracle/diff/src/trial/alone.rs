//! CUDA source of which clang gives no IR. nvcc then has no reference, but its PTX can still race or fault, and is
//! the reference for ptxas.

use std::sync::Arc;

use warpsmith_compilers::{CudaSource, Input};
use warpsmith_ir::Module;
use warpsmith_launch::{Launch, source_name, source_names};

use super::{Trial, TrialResult};
use crate::assembly::check_ptx_against;
use crate::derive::{combine, fixed_by};
use crate::{Assembly, Compiler, Error, Family, FunctionReport, Program, Report, Settings, Verdict};

/// Host code brings in the kernels of these.
const LIBRARIES: [&str; 2] = ["cub::", "thrust::"];

impl Trial {
    /// Checks nvcc's PTX for `source` by itself, and each ptxas among `compilers` against it. `reason` says why there is
    /// no IR. `None` if nvcc gives no kernel either.
    pub fn of_nvcc_alone(
        source: CudaSource,
        reason: &Error,
        launch: Option<&Launch>,
        compilers: &[Compiler],
        settings: &Settings,
    ) -> Result<Option<Self>, Error> {
        let module = Module::default();
        let input = Input { cuda: Some(&source), ..Input::new(&module) };
        let Ok(nvcc) = warpsmith_compilers::find("nvcc") else { return Ok(None) };
        let Ok(translation) = nvcc.translate(&input, &settings.invocation()?)? else { return Ok(None) };
        let ptx = translation.output.as_str();
        let Some(program) = Program::parse(ptx).ok().filter(|it| it.kernels().next().is_some()) else {
            return Ok(None);
        };
        let alone = Alone { launches: launches(&program, launch)?, source: Arc::new(source) };
        let cause =
            format!("nvcc's PTX was checked with no IR, as {}", reason.to_string().lines().next().unwrap_or(""));
        let result = |compiler: &Compiler| {
            let mut report = match compiler.family() {
                Family::Nvcc => alone.each_kernel(|it| check_ptx_against(ptx, ptx, Some(it), settings).map(unheld))?,
                Family::Ptxas => match Assembly::new(ptx, compiler, settings)? {
                    Ok(assembly) => alone.each_kernel(|it| assembly.check(Some(it), settings))?,
                    Err(report) => *report,
                },
                _ => Report::inconclusive("there is no IR to compile"),
            };
            report.notes.extend(std::iter::once(cause.clone()).chain(alone.source.notes()));
            Ok(TrialResult::of_ptxas(compiler, report, launch, settings))
        };
        let results = compilers.iter().map(result).collect::<Result<_, Error>>()?;
        Ok(Some(Self { results, flags: settings.distinct_flags() }))
    }
}

/// `given` for the kernel that it names, or else for each of the user's.
fn launches(program: &Program, given: Option<&Launch>) -> Result<Vec<Launch>, Error> {
    let fixed = fixed_by(given);
    let mut kernels: Vec<&str> = program.kernels().collect();
    let is_own = |kernel: &&str| !LIBRARIES.iter().any(|library| source_name(kernel).starts_with(library));
    if fixed.kernel.is_none() && kernels.iter().any(is_own) {
        kernels.retain(is_own);
    }
    if fixed.kernel.is_some() || !fixed.may_be_partial() {
        kernels = vec![kernels[fixed.pick_kernel(&kernels)?]];
    }
    let of_kernel = |kernel: &str| {
        let mut launch = fixed.clone();
        launch.kernel = Some(kernel.into());
        launch
    };
    Ok(kernels.into_iter().map(of_kernel).collect())
}

/// PTX that was held to itself agrees with nothing.
fn unheld(report: Report) -> Report {
    if report.verdict != Verdict::Agree && !report.verdict.is_compiler_fault() {
        return report;
    }
    let message = "the PTX shows no race and no fault, and there is nothing to compare its results with";
    Report { ptx: report.ptx, launch: report.launch, ..Report::inconclusive(message) }
}

struct Alone {
    source: Arc<CudaSource>,
    launches: Vec<Launch>,
}

impl Alone {
    /// The gravest report, with a row for each kernel.
    fn each_kernel(&self, check: impl Fn(&Launch) -> Result<Report, Error>) -> Result<Report, Error> {
        let located = |launch| Ok(check(launch)?.of_cuda(&self.source, None));
        let mut reports = self.launches.iter().map(located).collect::<Result<Vec<_>, Error>>()?;
        let symbols: Vec<&str> = self.launches.iter().filter_map(|launch| launch.kernel.as_deref()).collect();
        let rows = symbols.iter().zip(source_names(&symbols)).zip(&reports);
        let functions = rows
            .map(|((symbol, source_name), report)| FunctionReport {
                name: symbol.to_string(),
                source_name,
                verdict: report.verdict,
                message: report.message.clone(),
                launches: usize::from(report.verdict != Verdict::Inconclusive),
            })
            .collect();
        if reports.iter().any(|report| report.verdict != Verdict::Agree) {
            reports.retain(|report| report.verdict != Verdict::Agree);
        }
        Ok(Report { functions, ..combine(reports).unwrap_or_else(|| Report::inconclusive("there is no kernel")) })
    }
}
