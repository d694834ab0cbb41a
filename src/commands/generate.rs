//! `warpsmith gen`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use warpsmith_diff::{Compiler, Deviation, Reference, Settings};
use warpsmith_ir::Module;
use warpsmith_launch::{Launch, Outcome};
use warpsmith_smith::{Config, Feature, Features, Mutator};

use crate::flags::TargetFlags;
use crate::input::{IrLimits, Libraries};
use crate::output;
use crate::running::{self, LaunchFile, RunLimits};
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  warpsmith gen --seed 7 -o case                          write case.ll and case.toml
  warpsmith gen --seed 7 --compiler llc-19 -o case        keep to what llc 19 gets right
  warpsmith gen --features atomics,half -o case           only these features
  warpsmith gen --mutate saxpy.ll --seed 7 -o variant     change a kernel of your own
  warpsmith gen --bytes fuzz/artifacts/differential/crash-1f3a -o case";

/// Write a random kernel that has no undefined behaviour, with its launch and results
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// Write STEM.ll and STEM.toml
    #[arg(short, long, value_name = "STEM", default_value = "case")]
    output: PathBuf,
    /// The same seed and options always give the same kernel
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Keep to what this compiler takes, and clear of its known deviations; repeatable
    #[arg(long = "compiler", value_name = "C")]
    compilers: Vec<String>,
    /// Draw only from these features; a list that starts with -NAME leaves features out
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    features: Option<Features>,
    /// List the features, and write nothing
    #[arg(long, exclusive = true)]
    list_features: bool,
    /// Take the choices from a file, such as an input that cargo fuzz saved
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seed", "mutate"])]
    bytes: Option<PathBuf>,
    /// Change this kernel (.ll, .bc or .cu) in a way that keeps it defined
    #[arg(long, value_name = "FILE", conflicts_with = "features")]
    mutate: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchFile,
    #[command(flatten)]
    libraries: Libraries,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    limits: RunLimits,
    #[command(flatten)]
    ir_limits: IrLimits,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    if arguments.list_features {
        let line = |feature: &Feature| format!("{:<15}{}\n", feature.name(), feature.description().replace('`', ""));
        output::print(Feature::ALL.iter().map(line).collect::<String>())?;
        return Ok(Status::Clean);
    }
    let compilers = arguments.compilers.iter().map(|name| Compiler::find(name)).collect::<Result<Vec<_>, _>>()?;
    let mut config = Config::default();
    (config.features, config.flags) = (arguments.features.unwrap_or_default(), arguments.target.words());
    config.llvm = compilers.iter().filter_map(Compiler::release).min();
    let known = compilers.iter().flat_map(Deviation::of).flat_map(|known| &known.avoid);
    config.avoid = known.map(|set| set.iter().cloned().collect()).collect();

    let (own, settings) = (Compiler::own(), arguments.limits.settings(arguments.target.words()));
    let compiler = compilers.first().unwrap_or(&own);
    let (module, mut launch) = match (&arguments.mutate, &arguments.bytes) {
        (Some(path), _) => variant(arguments, path, &config, compiler, &settings)?,
        (None, Some(path)) => {
            let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            warpsmith_smith::from_bytes(&config, &bytes).map(|case| (case.module, case.launch))?
        }
        (None, None) => warpsmith_smith::generate(&config, arguments.seed).map(|case| (case.module, case.launch))?,
    };
    let outcome = interpret(&module, &launch, compiler, &settings)?;
    launch.clear_expects();
    if outcome.finished() {
        launch.expect_outcome(&outcome);
    } else {
        output::note(format_args!("the launch file has no `expect`: {}", outcome.end));
    }
    output::write(&arguments.output.with_added_extension("ll"), &module.to_string())?;
    output::write(&arguments.output.with_added_extension("toml"), &launch.to_string())?;
    Ok(if outcome.finished() { Status::Clean } else { Status::Inconclusive })
}

fn interpret(module: &Module, launch: &Launch, compiler: &Compiler, settings: &Settings) -> anyhow::Result<Outcome> {
    Ok(Reference::new(module, launch, compiler, &settings.for_launch(launch))?.outcome().clone())
}

fn variant(
    arguments: &Arguments,
    path: &Path,
    config: &Config,
    compiler: &Compiler,
    settings: &Settings,
) -> anyhow::Result<(Module, Launch)> {
    let stem = fs::canonicalize(arguments.output.with_added_extension("ll")).ok();
    anyhow::ensure!(
        stem.is_none() || stem != fs::canonicalize(path).ok(),
        "the variant would overwrite {}",
        path.display()
    );
    let case = running::read_case(path, &arguments.ir_limits, &arguments.libraries, settings)?;
    let given = arguments.launch.read(path)?;
    let mut launch = given.map_or_else(|| warpsmith_diff::derive_launch(&case, settings), Ok)?;
    launch.flags.extend_from_slice(&config.flags);
    let run = |module: &Module, launch: &Launch, steps: Option<u64>| {
        let mut settings = settings.clone();
        settings.run.limits.steps = steps.unwrap_or(settings.run.limits.steps);
        interpret(module, launch, compiler, &settings).ok()
    };
    let variant = Mutator::new(case.module(), &launch, &run)?.variant(config, arguments.seed)?;
    Ok((variant.module, variant.launch))
}
