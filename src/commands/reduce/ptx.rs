//! `reduce` on PTX: under a command or a script, or else under ptxas. IR under ptxas comes here too.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use warpsmith_compilers::Ptxas;
use warpsmith_diff::{Compiler, Settings, check};
use warpsmith_launch::Launch;
use warpsmith_process::quote_all;
use warpsmith_reducer::{AssemblerFault, Command, Error, PtxCandidate};
use warpsmith_targets::Flags;

use super::progress::Reduction;
use super::{Arguments, under_command};
use crate::input::Source;
use crate::output;

pub(super) fn reduce(arguments: &Arguments, settings: &Settings) -> anyhow::Result<()> {
    ensure!(arguments.case.libraries.paths.is_empty(), "--link takes IR, and {} is PTX", arguments.file.display());
    let source = Source::read(&arguments.file)?;
    let module = warpsmith_ptx::parse(&source.text)
        .map_err(|error| source.error_at(error.line, error.column, &error.message))?;
    let named = arguments.named_launch(settings)?;
    let launch =
        if arguments.has_command() { named.clone() } else { arguments.case.read_launch(&arguments.file, settings)? };
    let reduction =
        Reduction::new::<PtxCandidate>(arguments, arguments.case.files(&arguments.file, None, launch.as_ref()))?;
    if arguments.has_command() {
        return under_command(&reduction, PtxCandidate::new(module, named), arguments.command.clone(), settings);
    }
    let settings = &launch.as_ref().map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
    let words = ptxas(arguments, &module, settings)?;
    let input = PtxCandidate::new(module, named);
    match Command::failing(words.clone(), &input, settings.time_limit) {
        Err(Error::DoesNotFail(_)) => {
            wrong_code(&reduction, &source.text, launch.filter(|launch| !launch.has_only_flags()), settings)
        }
        _ => under_command(&reduction, input, words, settings),
    }
}

/// IR under ptxas. What is reduced is the own back end's PTX, since that is what ptxas gets wrong.
pub(super) fn reduce_compiled(arguments: &Arguments, ptxas: &Compiler, settings: &Settings) -> anyhow::Result<()> {
    let launch = arguments.case.read_launch(&arguments.file, settings)?;
    let settings = &launch.as_ref().map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
    let case = arguments.case.read_case(&arguments.file, settings)?;
    let inputs = arguments.case.files(&arguments.file, Some(&case), launch.as_ref());
    let reduction = Reduction::new::<PtxCandidate>(arguments, inputs)?;
    let report = check(&case, launch.as_ref(), ptxas, settings)?;
    let Some(ptx) = report.ptx.as_deref().filter(|_| report.verdict.is_compiler_fault()) else {
        bail!("{} gives {} on {}, so there is nothing to keep", ptxas.name(), report.verdict, arguments.file.display());
    };
    output::note("reducing the PTX of the own back end");
    wrong_code(&reduction, ptx, report.ptx_launch().cloned(), settings)
}

/// Keeps what is wrong with the machine code of `ptx`.
fn wrong_code(reduction: &Reduction, ptx: &str, launch: Option<Launch>, settings: &Settings) -> anyhow::Result<()> {
    let arguments = reduction.arguments;
    let name = arguments.compilers.first().map_or("ptxas", String::as_str);
    let mut options = arguments.options();
    options.interpreter.run = settings.run;
    let fault = AssemblerFault::find(ptx, launch.as_ref(), &Compiler::find(name)?, settings, &options);
    let mut fault = fault.with_context(|| format!("cannot reduce {}", arguments.file.display()))?;
    let report = fault.report();
    output::note(format_args!("{name} gives {}: {}", report.verdict, report.message));
    match fault.keep_right_level()? {
        Some(level) => output::note(format_args!("keeping {name} wrong, and right at {level}")),
        None => output::note(format_args!("keeping the failure of {name}")),
    }
    if let Some(text) = &arguments.text {
        ensure!(fault.require_text(text), "{name} does not fail on {} with `{text}`", arguments.file.display());
    }
    let reduced = reduction.run(fault.input().clone(), &fault, &options)?;
    let command = ["warpsmith", "diff", &reduction.output_as_argument(), "--compiler", name].map(String::from);
    reduction.show(&reduced, &quote_all(&[&command[..], &settings.distinct_flags()].concat()))
}

pub(super) fn is_ptxas(name: &str) -> bool {
    Path::new(name).file_name().is_some_and(|file| file.to_string_lossy().starts_with("ptxas"))
        && !warpsmith_compilers::names_command(name)
}

/// The command that assembles `module` as a user would.
fn ptxas(arguments: &Arguments, module: &warpsmith_ptx::Module, settings: &Settings) -> anyhow::Result<Vec<OsString>> {
    let program = match &arguments.compilers[..] {
        [name] if is_ptxas(name) => Ptxas::named(name)?,
        names if names.iter().all(|name| name == "ptxas") => Ptxas::named("ptxas")?,
        _ => bail!("the compiler of PTX is one ptxas, or a path to one; give any other program after `--`"),
    };
    let flags = Flags::parse(&settings.flags)?;
    let own_target =
        module.target.iter().find(|word| word.parse::<warpsmith_ptx::Target>().is_ok()).or(module.target.first());
    let target = flags.options().cpu.map(|cpu| cpu.to_string()).or(own_target.cloned()).unwrap_or_default();
    let mut words = program.command();
    words.push(format!("-arch={}", target.replace("compute_", "sm_")).into());
    words.extend(flags.words().iter().filter(|word| word.starts_with("-O")).map(OsString::from));
    words.extend(needs_linking(module).then(|| "-c".into()));
    words.extend(["{}", "-o", "/dev/null"].map(OsString::from));
    Ok(words)
}

/// Whether `module` is only a part of a program, which ptxas takes only with `-c`.
fn needs_linking(module: &warpsmith_ptx::Module) -> bool {
    use warpsmith_ptx::{FunctionKind, Linkage, Space};
    /// What the driver supplies.
    const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];
    let is_extern = |linkage| linkage == Some(Linkage::Extern);
    module.functions().all(|function| function.kind != FunctionKind::Entry)
        || module
            .functions()
            .any(|function| is_extern(function.linkage) && !SYSTEM_CALLS.contains(&function.name.as_str()))
        || module.variables().any(|variable| is_extern(variable.linkage) && variable.space != Space::Shared)
}
