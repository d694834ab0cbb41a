//! `warpsmith reduce`, and the `reduce` program.

mod progress;
mod ptx;

use std::borrow::Cow;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use warpsmith_diff::{Case, Compiler, Settings};
use warpsmith_launch::Launch;
use warpsmith_process::{cores, quote_all};
use warpsmith_reducer::{
    BeforePass, Candidate, Command, CompilerFault, Error, InputFault, Options, Reduced, Reducible,
};

use self::progress::Reduction;
use crate::input::has_extension;
use crate::output;
use crate::running::{self, CaseOptions};
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  reduce crash.ll                                  the first installed compiler that fails
  reduce kernel.ll --compiler llc-22 -mcpu=sm_80   a miscompile, with kernel.toml as its launch
  reduce big.ll -- opt-22 -O2 {} -o /dev/null      any command that fails
  reduce big.ll --match 'Cannot select' -- llc {} -o /dev/null
  reduce kernel.ptx -O3                            a crash or a wrong result of ptxas
  reduce big.ll --test ./interesting.sh            a script written for llvm-reduce";

/// How often the input must fail under a user's command or script, which may not always do the same.
const COMMAND_CONFIRMATIONS: u32 = 4;
/// An input that fails sooner than this is run once more to see that it always does.
const QUICK: Duration = Duration::from_millis(250);

/// Shrink a case that crashes a compiler or is miscompiled, keeping the same failure
#[derive(clap::Parser)]
#[command(name = "reduce", version, after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// A .ll, .bc, .cu or .ptx file
    file: PathBuf,
    /// Where the best case so far is kept; a miscompile's launch goes beside it [default: reduced.ll or reduced.ptx]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// own, llc, llc-22, opt, opt-22, a path to one, nvvm, or a command with {in} and {out}; ptxas or a path to it [default: all installed]
    #[arg(long = "compiler", value_name = "COMPILER", conflicts_with_all = ["test", "command"])]
    compilers: Vec<String>,
    #[command(flatten)]
    pipeline: running::Pipeline,
    /// Text that the compiler or the command must print; or one of several wrong buffers, such as 'argument 2'
    #[arg(long = "match", value_name = "TEXT", conflicts_with = "test", allow_hyphen_values = true)]
    text: Option<String>,
    /// A script that gets a candidate and exits with 0 where it is interesting
    #[arg(long, value_name = "SCRIPT", conflicts_with = "command")]
    test: Option<PathBuf>,
    /// An argument for the script, before the candidate
    #[arg(long = "test-arg", value_name = "ARGUMENT", requires = "test", allow_hyphen_values = true)]
    test_arguments: Vec<OsString>,
    /// How many candidates are tested at once; the result is the same for any number [default: all cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Stop after so long, with the best case so far
    #[arg(long, value_name = "SECONDS")]
    time: Option<u64>,
    /// Picks the first schedule, and the inputs of a derived launch
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// A command that fails, with {} for the candidate
    #[arg(last = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    case: CaseOptions,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    running::guard_children()?;
    let is_stream = arguments.output.as_deref() == Some(Path::new("-"));
    ensure!(!is_stream, "the output must be a file, since it is written again and again");
    let settings = arguments.case.settings(&arguments.file, arguments.seed)?;
    if has_extension(&arguments.file, &["ptx", "s"]) {
        ptx::reduce(arguments, &settings)?;
    } else if arguments.has_command() {
        ir_under_command(arguments, &settings)?;
    } else if let [name] = &arguments.compilers[..]
        && ptx::is_ptxas(name)
    {
        ptx::reduce_compiled(arguments, &Compiler::find(name)?, &settings)?;
    } else {
        ir_under_compiler(arguments, &settings)?;
    }
    Ok(Status::Clean)
}

impl Arguments {
    fn has_command(&self) -> bool {
        self.test.is_some() || !self.command.is_empty()
    }

    /// A command gets a launch only where one is named.
    fn named_launch(&self, settings: &Settings) -> anyhow::Result<Option<Launch>> {
        if self.case.launch.is_some() { self.case.read_launch(&self.file, settings) } else { Ok(None) }
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        options.jobs = self.jobs.map_or_else(cores, NonZeroUsize::get);
        options.time_limit = self.time.map(Duration::from_secs);
        options
    }
}

fn ir_under_command(arguments: &Arguments, settings: &Settings) -> anyhow::Result<()> {
    let case = arguments.case.read_case(&arguments.file, settings)?;
    let launch = arguments.named_launch(settings)?;
    let inputs = arguments.case.files(&arguments.file, Some(&case), launch.as_ref());
    let reduction = Reduction::new::<Candidate>(arguments, inputs)?;
    let input = match launch {
        Some(launch) => Candidate::with_launch(case.module().clone(), case.with_symbols(&launch)?.into_owned()),
        None => Candidate::new(case.module().clone()),
    };
    under_command(&reduction, input, arguments.command.clone(), settings)
}

/// Keeps what `--test` finds interesting, or else what the command `words` does.
fn under_command(
    reduction: &Reduction,
    input: impl Reducible,
    words: Vec<OsString>,
    settings: &Settings,
) -> anyhow::Result<()> {
    let arguments = reduction.arguments;
    let limit = settings.time_limit;
    let command = match (&arguments.test, &arguments.text) {
        (Some(script), _) => Command::script([&[as_program(script)], &arguments.test_arguments[..]].concat(), limit),
        (None, Some(text)) => Command::printing(words, text, limit),
        (None, None) => Command::failing(words, &input, limit)?,
    };
    output::note(format_args!("keeping: {}", command.describe()));
    let mut options = arguments.options();
    options.confirmations = COMMAND_CONFIRMATIONS;
    options.interpreter.run = settings.run;
    let reduced = reduction.run(input, &command, &options)?;
    let words = command.words(reduction.output_as_argument().as_ref());
    let words: Vec<String> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    reduction.show(&reduced, &quote_all(&words))
}

/// A script in the working folder gets `./`, or it would be looked for on `PATH`.
fn as_program(script: &Path) -> OsString {
    let program = if script.is_file() { Path::new(".").join(script) } else { script.to_owned() };
    program.components().collect::<PathBuf>().into()
}

fn ir_under_compiler(arguments: &Arguments, settings: &Settings) -> anyhow::Result<()> {
    let launch = arguments.case.read_launch(&arguments.file, settings)?;
    let for_launch = launch.as_ref().map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
    let case = arguments.case.read_case(&arguments.file, &for_launch)?;
    let launch = launch.map(|launch| case.with_symbols(&launch).map(Cow::into_owned)).transpose()?;
    let inputs = arguments.case.files(&arguments.file, Some(&case), launch.as_ref());
    let reduction = Reduction::new::<Candidate>(arguments, inputs)?;
    let started = Instant::now();
    let Some(mut fault) = first_fault(arguments, &case, launch.as_ref(), settings)? else {
        return fault_of_input(&reduction, &case, launch.as_ref(), settings);
    };
    let mut options = arguments.options();
    options.confirmations = if started.elapsed() < QUICK { 2 } else { 1 };
    let mut reduced = keep(&reduction, &mut fault, &options)?;
    let mut compiler = fault.compiler().clone();
    let narrowed = if reduced.is_minimal { fault.narrow(&reduced.best)? } else { None };
    if let Some(narrowed) = narrowed {
        compiler = narrowed.compiler()?;
        output::note(format_args!("the passes that matter: {}", compiler.name()));
        if let Some(mut fault) = narrowed.hand_over()? {
            compiler = fault.compiler().clone();
            output::note(format_args!("going on with the IR from just before {}", compiler.name()));
            options.time_limit = options.time_limit.map(|limit| limit.saturating_sub(started.elapsed()));
            let tests = reduced.tests;
            reduced = keep(&reduction, &mut fault, &options)?;
            reduced.tests += tests;
        }
    }
    let before = if reduced.is_minimal { fault.before_pass(&reduced.best)? } else { None };
    if let Some(before) = before {
        hand_over(&reduction, &before, &reduced.best, settings)?;
    }
    let file = reduction.output_as_argument();
    let command = match reduced.best.launch() {
        Some(_) => quote_all(&["warpsmith", "diff", &file, "--compiler", compiler.name()].map(String::from)),
        None => {
            let case = Case::from_module(reduced.best.module().clone());
            compiler.command_line(&case, &with_flags_of(&reduced.best, settings), &file)?
        }
    };
    reduction.show(&reduced, &command)
}

fn with_flags_of(candidate: &Candidate, settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    settings.flags = candidate.flags().to_vec();
    settings
}

/// Writes the input of llc's faulty pass beside the result, which stays a case for the whole of llc.
fn hand_over(reduction: &Reduction, before: &BeforePass, best: &Candidate, settings: &Settings) -> anyhow::Result<()> {
    let Some(file) = reduction.save_before(&before.pass, &before.case.module().to_string())? else { return Ok(()) };
    let command = match best.launch() {
        Some(_) => {
            let launch = reduction.launch_as_argument();
            let words = ["warpsmith", "diff", &file, "--launch", &launch, "--compiler", before.compiler.name()];
            quote_all(&words.map(String::from))
        }
        None => before.compiler.command_line(&before.case, &with_flags_of(best, settings), &file)?,
    };
    output::note(format_args!(
        "the fault comes with the pass {}, and {file} is the IR from just before it:\n  {command}",
        before.pass
    ));
    Ok(())
}

/// Says what it keeps of `fault`, and reduces its input.
fn keep(reduction: &Reduction, fault: &mut CompilerFault, options: &Options) -> anyhow::Result<Reduced> {
    let name = fault.compiler().name().to_owned();
    match fault.require_reference() {
        Ok(None) => output::note(format_args!("keeping the failure of {name}")),
        Ok(Some(other)) => output::note(format_args!("keeping {name} wrong and {} right", other.name())),
        Err(error @ Error::NoReference(_)) => {
            output::note(format_args!("{error}\nkeeping {name} wrong by the interpreter alone"))
        }
        Err(error) => return Err(error.into()),
    }
    if let Some(wrong) = fault.pinned() {
        output::note(format_args!("keeping that {wrong}"));
    }
    let mut reduced = fault.reduce(options, &mut |input, fault, options| reduction.run(input, fault, options))?;
    fault.strengthen(&mut reduced)?;
    reduction.save(&reduced.best)?;
    Ok(reduced)
}

/// Says what each compiler does, and gives the first that is at fault.
fn first_fault(
    arguments: &Arguments,
    case: &Case,
    launch: Option<&Launch>,
    settings: &Settings,
) -> anyhow::Result<Option<CompilerFault>> {
    let named = running::find_compilers(&arguments.pipeline.given_to(&arguments.compilers)?)?;
    let mut first = None;
    for compiler in if named.is_empty() { Compiler::installed() } else { named } {
        match CompilerFault::find(case, launch, &compiler, settings) {
            Ok(mut fault) => {
                let report = fault.report();
                output::note(format_args!("{} gives {}: {}", compiler.name(), report.verdict, report.message));
                if fault.require_text(arguments.text.as_deref().unwrap_or_default()) {
                    first.get_or_insert(fault);
                }
            }
            Err(Error::DoesNotFail(verdict)) => output::note(verdict),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(first)
}

/// Where no compiler fails, keeps a race or other undefined behaviour of the input.
fn fault_of_input(
    reduction: &Reduction,
    case: &Case,
    launch: Option<&Launch>,
    settings: &Settings,
) -> anyhow::Result<()> {
    let arguments = reduction.arguments;
    let is_wanted = |found: &InputFault| arguments.text.iter().all(|text| found.fault().message.contains(text));
    let found =
        match (launch.and_then(|launch| InputFault::find(case, launch, settings)).filter(is_wanted), &arguments.text) {
            (Some(found), _) => found,
            (None, Some(text)) => bail!("no compiler fails on {} with `{text}`", arguments.file.display()),
            (None, None) => bail!("no compiler fails on {}, so there is nothing to keep", arguments.file.display()),
        };
    output::note(format_args!("keeping the fault of the input: {}", found.fault().message));
    let reduced = reduction.run(found.input().clone(), &found, &found.options(&arguments.options())?)?;
    reduction.show(&reduced, &quote_all(&["warpsmith".into(), "run".into(), reduction.output_as_argument()]))
}
