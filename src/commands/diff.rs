//! `warpsmith diff`

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::json;
use warpsmith_compilers::CudaSource;
use warpsmith_diff::{Case, Compiler, Error, Family, Program, Settings, Trial, TrialResult, Verdict};
use warpsmith_launch::{Launch, ThreadId};

use crate::input::{Source, has_extension};
use crate::running::{self, CaseOptions};
use crate::status::Status;
use crate::{output, overwrite};

const EXAMPLES: &str = "\
Examples:
  warpsmith diff kernel.ll                              every compiler that is installed
  warpsmith diff kernel.ll --compiler llc-22 -mcpu=sm_80
  warpsmith diff kernel.cu --compiler nvcc              clang's IR against nvcc's PTX
  warpsmith diff kernel.cu -I include --kernel 'softmax<float>'
  warpsmith diff kernel.llir --ptx kernel.ptx           what Triton has already compiled
  warpsmith diff kernel.ll --compiler opt-22 -O3        the middle end
  warpsmith diff before.ll --against after.ll
  warpsmith diff kernel.ptx -mcpu=sm_90 -O3             the PTX against ptxas's machine code
  warpsmith diff kernel.ll --compiler 'mycc {in} -o {out}'";

/// Run the IR and each compiler's PTX, and compare
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// A .ll, .bc or .cu file; or for ptxas, a .ptx file
    file: PathBuf,
    /// own, llc, llc-22, opt, opt-22, a path to one, nvvm, nvcc, ptxas, a path to ptxas, host, or a command with {in} and {out} [default: all installed]
    #[arg(long = "compiler", value_name = "COMPILER")]
    compilers: Vec<String>,
    #[command(flatten)]
    pipeline: running::Pipeline,
    /// PTX that some compiler made from the file
    #[arg(long, value_name = "FILE")]
    ptx: Vec<PathBuf>,
    /// Also check what ptxas makes of each --ptx file; only a fault of it changes the exit code [default: the toolkit's, if there is one]
    #[arg(long, value_name = "PTXAS", requires = "ptx", conflicts_with = "compilers", require_equals = true)]
    then_ptxas: Option<Option<String>>,
    /// Other IR that must refine the file's IR, or other PTX that must do as the file's does
    #[arg(long, value_name = "FILE")]
    against: Vec<PathBuf>,
    /// Write the launch that was used: of derived ones, the first that shows a fault, else the best that agrees
    #[arg(long, value_name = "FILE")]
    save_launch: Option<PathBuf>,
    /// Write the PTX, or the IR of a middle end, that the report's lines refer to: the first that is at fault, else the first
    #[arg(long, value_name = "FILE")]
    save_ptx: Option<PathBuf>,
    /// Write the report that a person reads, even with --json
    #[arg(long, value_name = "FILE")]
    save_report: Option<PathBuf>,
    /// Picks the first schedule, and the inputs of derived launches
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many schedules the PTX runs under
    #[arg(long, value_name = "N", default_value_t = Settings::default().schedules)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    schedules: u32,
    /// An agreement on less than this share of the bits written is inconclusive
    #[arg(long, value_name = "SHARE", default_value_t = Settings::default().min_compared, value_parser = share)]
    min_compared: f64,
    /// Show each step of one thread, in IR and PTX: X,Y,Z, and for another block than the first, X,Y,Z@X,Y,Z
    #[arg(long, value_name = "THREAD", value_parser = running::thread_id)]
    trace: Option<ThreadId>,
    /// Also run on a real card: the PTX at ptxas -O0 and -O3, or for ptxas its machine code
    #[arg(long)]
    gpu: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    case: CaseOptions,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    running::guard_children()?;
    let mut settings = arguments.case.settings(&arguments.file, arguments.seed)?;
    settings.run.trace = arguments.trace;
    settings.min_compared = arguments.min_compared;
    settings.side_by_side = warpsmith_process::cores() > 1;
    (settings.schedules, settings.gpu) = (arguments.schedules, arguments.gpu);
    let launch = arguments.case.apply_launch(&arguments.file, &mut settings)?;
    let is_ptx = has_extension(&arguments.file, &["ptx"]);
    let (case, unbuilt) = match read_input(arguments, &settings)? {
        Input::Case(case) => (Some(*case), None),
        Input::Ptx => (None, None),
        Input::Unbuilt(unbuilt) => (None, Some(unbuilt)),
    };
    let inputs = arguments.case.files(&arguments.file, case.as_ref(), launch.as_ref());
    let inputs = inputs.iter().chain(&arguments.ptx).chain(&arguments.against);
    let inputs = inputs.chain(unbuilt.iter().flat_map(|unbuilt| unbuilt.source.headers()));
    overwrite::refuse(arguments.save_launch.iter().chain(&arguments.save_ptx).chain(&arguments.save_report), inputs)?;
    let trial = match (&case, unbuilt) {
        (Some(case), _) => Trial::run(case, launch.as_ref(), &compilers(arguments, case, &settings)?, &settings)?,
        (None, Some(unbuilt)) => try_nvcc_alone(arguments, *unbuilt, launch.as_ref(), &settings)?,
        (None, None) => try_ptx(arguments, launch.as_ref(), &settings)?,
    };
    let file = output::as_argument(&arguments.file);
    let text = || match &case {
        Some(case) => trial.render(case, &file, &options_for_reduce(arguments)),
        None => trial.render_ptx(&file, &options_for_reduce(arguments)),
    };
    let deciding = deciding(&trial, !is_ptx && arguments.compilers.is_empty());
    let verdict = deciding.map_or(Verdict::Inconclusive, |result| result.report.verdict);
    if arguments.json {
        let mut object = trial.to_json(case.as_ref());
        object["verdict"] = json!(verdict);
        object["compared"] = json!(deciding.map_or(0.0, |result| result.report.compared()));
        output::print_json(&object)?;
    } else {
        output::print(text())?;
    }
    if let Some(path) = &arguments.save_report {
        output::write(path, &output::harmless(text()))?;
    }
    save(arguments, &trial, launch.as_ref())?;
    Ok(match verdict {
        Verdict::Agree => Status::Clean,
        Verdict::Inconclusive | Verdict::Rejected => Status::Inconclusive,
        _ => Status::Finding,
    })
}

/// The result that stands for the whole trial: the gravest, and of those, the one that compared least. Where ptxas
/// only comes on top of the others, nothing but a fault of it counts.
fn deciding(trial: &Trial, ptxas_is_extra: bool) -> Option<&TrialResult> {
    let is_extra = |result: &TrialResult| ptxas_is_extra && result.compiler.family() == Family::Ptxas;
    let counted = trial.results.iter().filter(|it| !is_extra(it) || it.report.verdict.is_compiler_fault());
    let rank = |result: &TrialResult| match result.report.verdict {
        Verdict::Miscompile | Verdict::Crash | Verdict::InvalidPtx => 0,
        Verdict::UndefinedBehaviour => 1,
        Verdict::Inconclusive => 2,
        Verdict::Agree => 3,
        Verdict::Rejected => 4,
    };
    counted.min_by(|a, b| rank(a).cmp(&rank(b)).then(a.report.compared().total_cmp(&b.report.compared())))
}

enum Input {
    Case(Box<Case>),
    Ptx,
    Unbuilt(Box<Unbuilt>),
}

/// CUDA source of which clang gives no IR.
struct Unbuilt {
    source: CudaSource,
    reason: Error,
}

fn read_input(arguments: &Arguments, settings: &Settings) -> anyhow::Result<Input> {
    if has_extension(&arguments.file, &["ptx"]) {
        return Ok(Input::Ptx);
    } else if !CudaSource::is_named_by(&arguments.file) {
        return Ok(Input::Case(arguments.case.read_case(&arguments.file, settings)?.into()));
    }
    let mut source = CudaSource::open(&arguments.file, &settings.cuda)?;
    match Case::of_cuda(&mut source, settings) {
        Ok(mut case) => arguments.case.libraries.link_case(&mut case).map(|()| Input::Case(case.into())),
        Err(reason @ (Error::Tool { .. } | Error::MissingTool { .. })) => {
            Ok(Input::Unbuilt(Unbuilt { source, reason }.into()))
        }
        Err(error) => Err(error.into()),
    }
}

/// Where nvcc can do no better, or is not among what was asked for, clang's failure is the error.
fn try_nvcc_alone(
    arguments: &Arguments,
    Unbuilt { source, reason }: Unbuilt,
    launch: Option<&Launch>,
    settings: &Settings,
) -> anyhow::Result<Trial> {
    let mut compilers = running::find_compilers(&arguments.pipeline.given_to(&arguments.compilers)?)?;
    if compilers.is_empty() && arguments.ptx.is_empty() && arguments.against.is_empty() {
        compilers.extend(["nvcc", "ptxas"].into_iter().filter_map(|name| Compiler::find(name).ok()));
    }
    if arguments.gpu || !compilers.iter().any(|it| matches!(it.family(), Family::Nvcc | Family::Ptxas)) {
        return Err(reason.into());
    }
    Ok(Trial::of_nvcc_alone(source, &reason, launch, &compilers, settings)?.ok_or(reason)?)
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1")
}

fn read_ptx(path: &Path) -> anyhow::Result<Source> {
    let source = Source::read(path)?;
    Program::parse(&source.text).map_err(|error| source.error_at(error.line, error.column, &error.message))?;
    Ok(source)
}

fn try_ptx(arguments: &Arguments, launch: Option<&Launch>, settings: &Settings) -> anyhow::Result<Trial> {
    let has_options_for_ir = !arguments.ptx.is_empty() || !arguments.case.libraries.paths.is_empty();
    ensure!(!has_options_for_ir, "--link and --ptx go with IR, and {} is PTX", arguments.file.display());
    let source = read_ptx(&arguments.file)?;
    if !arguments.against.is_empty() {
        ensure!(arguments.compilers.is_empty(), "for PTX, give either --against or --compiler");
        ensure!(!arguments.gpu, "for PTX, give either --against or --gpu");
        let read = |path: &PathBuf| read_ptx(path).map(|source| (source.name, source.text));
        let outputs = arguments.against.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        return Ok(Trial::of_ptx_against(&source.text, launch, &outputs, settings)?);
    }
    let mut compilers = running::find_compilers(&arguments.pipeline.given_to(&arguments.compilers)?)?;
    if compilers.is_empty() {
        compilers.push(Compiler::find("ptxas")?);
    }
    Ok(Trial::of_ptx(&source.text, launch, &compilers, settings)?)
}

fn compilers(arguments: &Arguments, case: &Case, settings: &Settings) -> anyhow::Result<Vec<Compiler>> {
    let mut compilers = running::find_compilers(&arguments.pipeline.given_to(&arguments.compilers)?)?;
    let read = |path: &PathBuf| Source::read(path).map(|source| Compiler::from_ptx(&source.name, source.text));
    let given = arguments.ptx.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let then_ptxas = then_ptxas(arguments, &given)?;
    // With a ptxas, the files are its input, and are not on trial themselves.
    let assembling: Vec<Compiler> =
        compilers.iter().flat_map(|compiler| given.iter().filter_map(|ptx| compiler.assembling(ptx))).collect();
    if assembling.is_empty() {
        compilers.extend(given);
    } else {
        compilers.retain(|compiler| compiler.family() != Family::Ptxas);
        compilers.extend(assembling);
    }
    for path in &arguments.against {
        compilers.push(if has_extension(path, &["ptx"]) {
            read(path)?
        } else {
            Compiler::from_ir(&path.display().to_string(), arguments.case.read_case(path, settings)?.text().into())
        });
    }
    if compilers.is_empty() {
        compilers = Compiler::installed();
        compilers.extend(case.cuda_source().and_then(|_| Compiler::find("nvcc").ok()));
        compilers.extend(Compiler::find("ptxas").ok());
    }
    compilers.extend(then_ptxas);
    Ok(compilers)
}

fn then_ptxas(arguments: &Arguments, given: &[Compiler]) -> anyhow::Result<Vec<Compiler>> {
    let ptxas = match &arguments.then_ptxas {
        Some(Some(name)) => Compiler::find(name)?,
        Some(None) if let Ok(ptxas) = Compiler::find("ptxas") => ptxas,
        _ => return Ok(Vec::new()),
    };
    given.iter().map(|ptx| ptxas.assembling(ptx).with_context(|| format!("`{}` is no ptxas", ptxas.name()))).collect()
}

fn options_for_reduce(arguments: &Arguments) -> Vec<String> {
    let launch = arguments.case.launch.iter().map(|path| ("--launch", path));
    let files = launch.chain(arguments.case.libraries.paths.iter().map(|path| ("--link", path)));
    let files = files.map(|(option, path)| [option.into(), output::as_argument(path)]);
    let seed = (arguments.seed != 0).then(|| ["--seed".into(), arguments.seed.to_string()]);
    files.chain(seed).flatten().chain(arguments.case.source_words()).collect()
}

fn save(arguments: &Arguments, trial: &Trial, given: Option<&Launch>) -> anyhow::Result<()> {
    let mut reports: Vec<_> = trial.results.iter().map(|result| &result.report).collect();
    reports.sort_by_key(|report| !report.verdict.is_compiler_fault());
    if let Some(path) = &arguments.save_launch {
        let launch = reports.iter().find_map(|report| report.launch.as_ref()).or(given);
        output::write_launch(path, launch.context("no launch was run, so there is none to save")?)?;
    }
    if let Some(path) = &arguments.save_ptx {
        let ptx = reports.iter().find_map(|report| report.ptx.as_ref());
        output::write(path, ptx.context("no compiler gave PTX to save")?)?;
    }
    Ok(())
}
