//! The options of the commands that run kernels.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use warpsmith_compilers::{CudaSource, Define, Standard, names_llc, names_opt};
use warpsmith_diff::{Case, Compiler, Settings};
use warpsmith_launch::{Launch, Limits, ThreadId};
use warpsmith_process::Job;

use crate::flags::{self, TargetFlags};
use crate::input::{IrLimits, Libraries, Source};
use crate::output;

/// The limits on a run, and on an outside program.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Limits")]
struct RunLimits {
    /// Instructions in one run, each counted once for a warp
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_steps: u64,
    /// Buffers, variables, stacks and heap of one run together
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().memory, hide_short_help = true)]
    max_memory: u64,
    /// Threads in the grid
    #[arg(long, value_name = "N", default_value_t = Limits::default().threads, hide_short_help = true)]
    #[arg(value_parser = clap::value_parser!(u64).range(..=u64::from(u32::MAX)))]
    max_threads: u64,
    /// Threads in one block
    #[arg(long, value_name = "N", default_value_t = Limits::default().block_threads, hide_short_help = true)]
    max_block_threads: u32,
    /// Calls that one thread may have open
    #[arg(long, value_name = "N", default_value_t = Limits::default().call_depth, hide_short_help = true)]
    max_call_depth: u32,
    /// How long one outside program may run
    #[arg(long, value_name = "SECONDS", default_value_t = Settings::default().time_limit.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

/// The target that kernels are compiled for, and the limits that they run under.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct RunOptions {
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    limits: RunLimits,
}

impl RunOptions {
    /// Settings with these options, and with `seed` for the first schedule.
    pub(crate) fn settings(&self, seed: u64) -> Settings {
        let (mut settings, given) = (Settings::with_flags(self.target.words()), &self.limits);
        let limits = &mut settings.run.limits;
        (limits.steps, limits.memory, limits.threads) = (given.max_steps, given.max_memory, given.max_threads);
        (limits.block_threads, limits.call_depth) = (given.max_block_threads, given.max_call_depth);
        settings.run.seed = seed;
        settings.time_limit = Duration::from_secs(given.timeout);
        settings
    }
}

/// How one input is read and run. It opens headings in the help, so it comes after a command's own options.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct CaseOptions {
    /// The launch file [default: the .toml beside the input, else one derived from the signature]
    #[arg(long, value_name = "FILE")]
    pub(crate) launch: Option<PathBuf>,
    /// The one kernel to run: its symbol, or its name in the source, such as 'softmax<float, 4>'
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    pub(crate) libraries: Libraries,
    #[command(flatten)]
    cuda: CudaFlags,
    #[command(flatten)]
    pub(crate) run: RunOptions,
    #[command(flatten)]
    ir_limits: IrLimits,
}

/// How a `.cu` file is compiled.
#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "CUDA source, as nvcc spells them")]
struct CudaFlags {
    /// A folder of headers
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,
    /// A macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<Define>,
    /// c++11, c++14, c++17 or c++20 [default: c++17]
    #[arg(long = "std", value_name = "STANDARD")]
    standard: Option<Standard>,
}

impl CaseOptions {
    /// As [`RunOptions::settings`], for reading `input`.
    pub(crate) fn settings(&self, input: &Path, seed: u64) -> anyhow::Result<Settings> {
        let fits = CudaSource::is_named_by(input) || self.cuda == CudaFlags::default();
        ensure!(fits, "-I, -D and -std go with CUDA source, and {} is no .cu file", input.display());
        let mut settings = self.run.settings(seed);
        settings.cuda.includes.clone_from(&self.cuda.includes);
        settings.cuda.defines.clone_from(&self.cuda.defines);
        settings.cuda.standard = self.cuda.standard.unwrap_or_default();
        Ok(settings)
    }

    /// The options that pick the kernel and compile CUDA source, as they would be given again.
    pub(crate) fn source_words(&self) -> Vec<String> {
        let includes = self.cuda.includes.iter().map(|folder| format!("-I{}", output::as_argument(folder)));
        let defines = self.cuda.defines.iter().map(|define| format!("-D{define}"));
        let standard = self.cuda.standard.map(|standard| format!("-std={standard}"));
        includes.chain(defines).chain(standard).chain(self.kernel.iter().map(|it| format!("--kernel={it}"))).collect()
    }

    /// Reads and links IR text, bitcode or CUDA source.
    pub(crate) fn read_case(&self, path: &Path, settings: &Settings) -> anyhow::Result<Case> {
        let mut case = if CudaSource::is_named_by(path) {
            Case::read(path, settings)?
        } else {
            let source = Source::read_within(path, self.ir_limits.limits())?;
            let module = self.ir_limits.module(&source)?;
            Case::new(source.text, module)
        };
        self.libraries.link_case(&mut case)?;
        Ok(case)
    }

    /// Every file that is read for `case` and `launch`, which came from `input`.
    pub(crate) fn files(&self, input: &Path, case: Option<&Case>, launch: Option<&Launch>) -> Vec<PathBuf> {
        let data = launch.into_iter().flat_map(|launch| launch.files.clone());
        let named = [input.to_owned()].into_iter().chain(self.launch_file(input)).chain(data);
        named.chain(self.libraries.paths.iter().chain(case.map(Case::headers).unwrap_or_default()).cloned()).collect()
    }

    /// The launch file that was given, or the one beside `input`.
    fn launch_file(&self, input: &Path) -> Option<PathBuf> {
        let mut beside = ["toml", "TOML"].into_iter().map(|extension| input.with_extension(extension));
        self.launch.clone().or_else(|| beside.find(|path| path.is_file()))
    }

    /// The launch that was given, or the one beside `input`, with the kernel of `--kernel`.
    pub(crate) fn read_launch(&self, input: &Path, settings: &Settings) -> anyhow::Result<Option<Launch>> {
        let read = |path: PathBuf| {
            let source = Source::read(&path)?;
            let launch = Launch::parse_file(&source.text, &path, &settings.run);
            launch.map_err(|error| source.error_at(error.line as u32, error.column as u32, &error.message))
        };
        let mut launch = self.launch_file(input).map(read).transpose()?;
        if self.kernel.is_some() {
            launch.get_or_insert_with(Launch::unspecified).kernel.clone_from(&self.kernel);
        }
        Ok(launch)
    }

    /// As [`CaseOptions::read_launch`], and puts its flags before those of `settings`. One that has only flags is no
    /// launch.
    pub(crate) fn apply_launch(&self, input: &Path, settings: &mut Settings) -> anyhow::Result<Option<Launch>> {
        let Some(launch) = self.read_launch(input, settings)? else { return Ok(None) };
        *settings = settings.for_launch(&launch);
        let within = |at: [u32; 3], sizes: [u32; 3]| at.iter().zip(sizes).all(|(&at, size)| at < size);
        match settings.run.trace {
            _ if launch.has_only_flags() => Ok(None),
            Some(_) if launch.omitted.block => Ok(Some(launch)),
            Some(id) if !(within(id.thread, launch.block) && within(id.block, launch.grid)) => {
                anyhow::bail!("the launch has no {id} to trace")
            }
            _ => Ok(Some(launch)),
        }
    }
}

/// The pipeline of the middle end.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct Pipeline {
    /// The passes of opt, as it spells them [default: default<O2>, or the level given]
    #[arg(long, value_name = "PIPELINE")]
    passes: Option<String>,
    /// What `flags::for_parser` makes of a flag with one dash that this program does not know.
    #[arg(long = flags::FOREIGN, hide = true, allow_hyphen_values = true)]
    foreign_flags: Vec<String>,
}

impl Pipeline {
    /// `names` with the passes as a flag of each opt, and the flags that only LLVM knows after each llc and opt. A name
    /// then says all that it takes to run that compiler again.
    pub(crate) fn given_to(&self, names: &[String]) -> anyhow::Result<Vec<String>> {
        let mut names = self.with_passes(names)?;
        let is_llvm = |name: &String| names_opt(name) || (names_llc(name) && !name.contains("ptxas"));
        for flag in &self.foreign_flags {
            anyhow::ensure!(names.iter().any(is_llvm), "unknown flag `{flag}`; to pass it on, name an llc or an opt");
            names.iter_mut().filter(|name| is_llvm(name)).for_each(|name| *name += &format!(" {flag}"));
        }
        Ok(names)
    }

    /// Passes with no name mean the newest opt.
    fn with_passes(&self, names: &[String]) -> anyhow::Result<Vec<String>> {
        let Some(passes) = &self.passes else { return Ok(names.to_vec()) };
        let passes: String = passes.split_whitespace().collect();
        let names = if names.is_empty() { vec!["opt".to_owned()] } else { names.to_vec() };
        anyhow::ensure!(names.iter().any(|name| names_opt(name)), "--passes goes with `--compiler opt`");
        Ok(names
            .into_iter()
            .map(|name| if names_opt(&name) { format!("{name} -passes={passes}") } else { name })
            .collect())
    }
}

/// The compilers that `--compiler` names.
pub(crate) fn find_compilers(names: &[String]) -> Result<Vec<Compiler>, warpsmith_diff::Error> {
    names.iter().map(|name| Compiler::find(name)).collect()
}

/// Makes sure that no outside program outlives this one.
pub(crate) fn guard_children() -> anyhow::Result<()> {
    Job::end_all_on_signal().context("cannot watch for signals")
}

/// Reads `THREAD` or `THREAD@BLOCK`, where each is `X`, `X,Y` or `X,Y,Z`.
pub(crate) fn thread_id(text: &str) -> Result<ThreadId, String> {
    let triple = |text: &str| {
        let mut numbers = text.split(',').map(|number| number.trim().parse().ok());
        let [x, y, z] = [(); 3].map(|()| numbers.next().unwrap_or(Some(0)));
        Some([x?, y?, z?]).filter(|_| numbers.next().is_none())
    };
    let (thread, block) = text.split_once('@').unwrap_or((text, "0"));
    let id = triple(thread).zip(triple(block)).map(|(thread, block)| ThreadId { thread, block });
    id.ok_or_else(|| "expected a thread such as 5 or 1,2,0, and perhaps its block: 5@1".into())
}
