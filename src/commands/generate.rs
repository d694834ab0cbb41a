//! `warpsmith gen`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use warpsmith_campaign::generator;
use warpsmith_diff::{Compiler, Family, Program, Reference, Settings};
use warpsmith_ir::Module;
use warpsmith_launch::Launch;
use warpsmith_smith::{Config, Feature, Features, Mutator};

use crate::running::{self, CaseOptions};
use crate::status::Status;
use crate::{output, overwrite};

const EXAMPLES: &str = "\
Examples:
  warpsmith gen --seed 7 -o case                          write case.ll and case.toml
  warpsmith gen --seed 7 --compiler llc-19 -o case        keep to what llc 19 gets right
  warpsmith gen --seed 7 --compiler ptxas -o case         write case.ptx and case.toml
  warpsmith gen --features atomics,half -o case           only these features
  warpsmith gen --mutate saxpy.ll --seed 7 -o variant     change a kernel of your own
  warpsmith gen --bytes fuzz/artifacts/differential/crash-1f3a -o case";

/// Write a random kernel that has no undefined behaviour, with its launch and results
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// Write STEM.ll, or for ptxas STEM.ptx, and STEM.toml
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
    case: CaseOptions,
}

impl Arguments {
    /// The IR and the launch.
    fn outputs(&self) -> [PathBuf; 2] {
        ["ll", "toml"].map(|extension| self.output.with_added_extension(extension))
    }
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    if arguments.list_features {
        let line = |feature: &Feature| format!("{:<15}{}\n", feature.name(), feature.description().replace('`', ""));
        output::print(Feature::ALL.iter().map(line).collect::<String>())?;
        return Ok(Status::Clean);
    }
    let compilers = running::find_compilers(&arguments.compilers)?;
    let compiler = compilers.first().cloned().unwrap_or_else(Compiler::own);
    // The seed is the generator's; the expected results come from the first schedule.
    let settings = arguments.case.settings(arguments.mutate.as_ref().unwrap_or(&arguments.output), 0)?;
    if compilers.iter().any(|compiler| compiler.family() == Family::Ptxas) {
        return ptx(arguments, &settings);
    }
    let mut config = generator::config_for(&compilers);
    (config.features, config.flags) = (arguments.features.unwrap_or_default(), settings.flags.clone());
    if arguments.mutate.is_none() && arguments.bytes.is_none() {
        // A seed draws the same flags by itself, unless a compiler lacks that target.
        let flags = generator::draw_flags(&config, &compilers, arguments.seed);
        if flags != config.draw_flags(arguments.seed) {
            config.flags = flags;
        }
    }

    let (module, mut launch) = match (&arguments.mutate, &arguments.bytes) {
        (Some(path), _) => variant(arguments, path, &config, &compiler, &settings)?,
        (None, Some(path)) => {
            overwrite::refuse(arguments.outputs(), [path])?;
            let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            warpsmith_smith::from_bytes(&config, &bytes).map(|case| (case.module, case.launch))?
        }
        (None, None) => warpsmith_smith::generate(&config, arguments.seed).map(|case| (case.module, case.launch))?,
    };
    let outcome = Reference::new(&module, &launch, &compiler, &settings.for_launch(&launch))?.into_outcome();
    launch.clear_expects();
    if outcome.finished() {
        launch.expect_outcome(&outcome);
    } else {
        output::note(format_args!("the launch file has no `expect`: {}", outcome.end));
    }
    let [ir_path, launch_path] = arguments.outputs();
    output::write_case((&ir_path, &module.to_string()), (&launch_path, &launch))?;
    Ok(if outcome.finished() { Status::Clean } else { Status::Inconclusive })
}

fn ptx(arguments: &Arguments, settings: &Settings) -> anyhow::Result<Status> {
    let is_for_ir = arguments.compilers.len() > 1 || arguments.features.is_some() || arguments.mutate.is_some();
    ensure!(!is_for_ir, "a kernel for ptxas is PTX, and takes no other compiler, --features or --mutate");
    let (target, flags) = generator::ptxas_target(&settings.flags, 0)?;
    let config = warpsmith_ptxsmith::Config::new(target);
    let [ptx_path, launch_path] = ["ptx", "toml"].map(|extension| arguments.output.with_added_extension(extension));
    let case = match &arguments.bytes {
        Some(path) => {
            overwrite::refuse([&ptx_path, &launch_path], [path])?;
            let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            warpsmith_ptxsmith::from_bytes(&config, &bytes)
        }
        None => warpsmith_ptxsmith::generate(&config, arguments.seed),
    };
    let ptx = case.ptx();
    let mut launch = case.launch();
    launch.flags = flags;
    let outcome = Program::parse(&ptx)?.run(&launch, &settings.run)?;
    ensure!(outcome.finished(), "the kernel did not end: {}", outcome.end);
    launch.expect_outcome(&outcome);
    output::write_case((&ptx_path, &ptx), (&launch_path, &launch))?;
    Ok(Status::Clean)
}

fn variant(
    arguments: &Arguments,
    path: &Path,
    config: &Config,
    compiler: &Compiler,
    settings: &Settings,
) -> anyhow::Result<(Module, Launch)> {
    let case = arguments.case.read_case(path, settings)?;
    let given = arguments.case.read_launch(path, settings)?;
    overwrite::refuse(arguments.outputs(), arguments.case.files(path, Some(&case), given.as_ref()))?;
    let mut launch = warpsmith_diff::derive_launch(&case, given.as_ref(), settings)?;
    launch.flags.extend_from_slice(&config.flags);
    let interpreter = generator::interpreter_for(compiler.clone(), settings.clone());
    let variant = Mutator::new(case.module(), &launch, &interpreter)?.variant(config, arguments.seed)?;
    Ok((variant.module, variant.launch))
}
