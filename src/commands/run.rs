//! `warpsmith run`

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Context;
use serde_json::{Value, json};
use warpsmith_diff::{
    Case, Compiler, Listing, Program, Settings, derive_cubin_launch, derive_launch, derive_ptx_launch, read_cubin,
    run_cubin, run_cubin_on_gpu, run_ir, run_on_gpu, run_ptx,
};
use warpsmith_launch::{BufferOutcome, End, FaultKind, Launch, Outcome, ThreadId, Unmet};

use crate::input::{Source, has_extension, read_bytes};
use crate::running::{self, CaseOptions};
use crate::status::Status;
use crate::{buffers, output, overwrite};

const SHOWN_ELEMENTS: usize = 64;
const SHOWN_UNMET: usize = 10;

const EXAMPLES: &str = "\
Examples:
  warpsmith run saxpy.ll                          interpret it, with saxpy.toml
  warpsmith run saxpy.ptx --launch big.toml       emulate it
  warpsmith run saxpy.cubin                       run the machine code that ptxas made
  warpsmith run saxpy.ll --trace 3                show each step of thread 3";

/// Run IR, PTX or machine code on the CPU, and check what the launch file expects
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// A .ll, .bc, .cu, .ptx or .cubin file
    file: PathBuf,
    /// Picks the schedule, and the inputs of a derived launch
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Show each step of one thread: X,Y,Z, and for another block than the first, X,Y,Z@X,Y,Z
    #[arg(long, value_name = "THREAD", value_parser = running::thread_id, conflicts_with = "gpu")]
    trace: Option<ThreadId>,
    /// Run on a real card; IR goes through the own back end first
    #[arg(long)]
    gpu: bool,
    /// Write each buffer as a .npy file in this folder; --json then names the files in place of the hex
    #[arg(long, value_name = "FOLDER")]
    save_buffers: Option<PathBuf>,
    /// Write the report that a person reads, even with --json
    #[arg(long, value_name = "FILE")]
    save_report: Option<PathBuf>,
    /// Print one JSON object, with every buffer in hex
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    case: CaseOptions,
}

/// A finished run, and the code that its lines refer to.
struct Run {
    launch: Launch,
    outcome: Outcome,
    code: Code,
}

enum Code {
    Ir(Box<Case>),
    /// PTX or machine code.
    Text(String),
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    let is_cubin = has_extension(&arguments.file, &["cubin"]);
    if arguments.gpu || is_cubin {
        running::guard_children()?;
    }
    let mut settings = arguments.case.settings(&arguments.file, arguments.seed)?;
    settings.run.trace = arguments.trace;
    let launch = arguments.case.apply_launch(&arguments.file, &mut settings)?;
    let is_ptx = has_extension(&arguments.file, &["ptx", "s"]);
    let Run { launch, outcome, code } = if is_cubin {
        run_machine_code(arguments, launch, &settings)?
    } else if is_ptx {
        emulate(arguments, launch, &settings)?
    } else {
        interpret(arguments, launch, &settings)?
    };
    let unmet = if outcome.finished() { launch.check(&outcome) } else { Vec::new() };
    let file = arguments.file.display().to_string();
    let listing = match &code {
        Code::Ir(case) => Listing::of_case(case, &file),
        Code::Text(text) => Listing::of_text(text, &file),
    };
    let report = || describe(&launch, &outcome, &unmet, &listing.explain(&outcome));
    let inputs = arguments.case.files(&arguments.file, None, Some(&launch));
    overwrite::refuse(&arguments.save_report, &inputs)?;
    let files = arguments.save_buffers.as_ref().map(|folder| buffers::save(&outcome, folder, &inputs)).transpose()?;
    if let Some(path) = &arguments.save_report {
        output::write(path, &output::harmless(report()))?;
    }
    if arguments.json {
        output::print_json(&to_json(&outcome, &unmet, &listing, files))?;
    } else {
        output::print(report())?;
    }
    Ok(match outcome.end {
        End::Finished if unmet.is_empty() => Status::Clean,
        End::Fault(fault) if launch.traps && fault.kind == FaultKind::Trap => Status::Clean,
        End::Finished | End::Fault(_) => Status::Finding,
        _ => Status::Inconclusive,
    })
}

fn note_if_derived(launch: Launch, given: Option<Launch>) -> Launch {
    match given {
        None => output::note("no launch was given, so this one is derived from the signature"),
        Some(given) if given.args != launch.args => {
            output::note("the launch file has no arguments, so they are derived")
        }
        Some(_) => {}
    }
    launch
}

fn emulate(arguments: &Arguments, launch: Option<Launch>, settings: &Settings) -> anyhow::Result<Run> {
    let source = Source::read(&arguments.file)?;
    let program =
        Program::parse(&source.text).map_err(|error| source.error_at(error.line, error.column, &error.message))?;
    let launch = note_if_derived(derive_ptx_launch(&program, launch.as_ref(), settings)?, launch);
    let outcome = if arguments.gpu {
        run_on_gpu(&source.text, &launch.naming_kernel(program.kernels())?, settings)?
    } else {
        run_ptx(&program, &launch, settings)?
    };
    Ok(Run { launch, outcome, code: Code::Text(source.text) })
}

fn run_machine_code(arguments: &Arguments, launch: Option<Launch>, settings: &Settings) -> anyhow::Result<Run> {
    let unreadable = || format!("cannot read {}", arguments.file.display());
    let bytes = read_bytes(&arguments.file).with_context(unreadable)?;
    let program = read_cubin(&bytes, settings).with_context(unreadable)?;
    let launch = note_if_derived(derive_cubin_launch(&program, launch.as_ref(), settings)?, launch);
    let outcome = if arguments.gpu {
        run_cubin_on_gpu(&bytes, &launch.naming_kernel(program.kernels())?, settings)?
    } else {
        run_cubin(&program, &launch, settings)?
    };
    Ok(Run { outcome, launch, code: Code::Text(program.text()) })
}

fn interpret(arguments: &Arguments, launch: Option<Launch>, settings: &Settings) -> anyhow::Result<Run> {
    let case = arguments.case.read_case(&arguments.file, settings)?;
    let launch = note_if_derived(derive_launch(&case, launch.as_ref(), settings)?, launch);
    let outcome = if arguments.gpu {
        let ptx = Compiler::own()
            .compile(&case, &settings.for_case(&case)?)?
            .map_err(|failure| anyhow::anyhow!(failure.message))?;
        let kernels = case.module().kernels().into_iter().map(|kernel| case.module().exported_name(kernel));
        run_on_gpu(&ptx, &launch.naming_kernel(kernels)?, settings)?
    } else {
        run_ir(&case, &launch, settings)?
    };
    Ok(Run { launch, outcome, code: Code::Ir(case.into()) })
}

fn to_json(outcome: &Outcome, unmet: &[Unmet], listing: &Listing<'_>, files: Option<Value>) -> Value {
    let end = match &outcome.end {
        End::Finished => "finished",
        End::Fault(fault) => fault.kind.name(),
        End::NotModelled { .. } => "not-modelled",
        _ => "beyond-limit",
    };
    let mut object = json!({
        "end": end,
        "message": listing.message(&outcome.end),
        "printed": String::from_utf8_lossy(&outcome.printed),
        "steps": outcome.steps,
        "unmet": unmet.iter().take(SHOWN_UNMET).map(Unmet::to_string).collect::<Value>(),
        "trace": outcome.trace.iter().map(|step| json!({ "line": step.line, "result": step.result })).collect::<Value>(),
    });
    if let End::Fault(fault) = &outcome.end {
        object["fault"] = listing.fault_to_json(fault);
    }
    // `json!` would copy them, and they can be large.
    match files {
        Some(files) => object["files"] = files,
        None => object["buffers"] = outcome.buffers.iter().map(|buffer| (buffer.key.short(), buffer.hex())).collect(),
    }
    object
}

fn describe(launch: &Launch, outcome: &Outcome, unmet: &[Unmet], explanation: &[String]) -> String {
    let mut text = String::from_utf8_lossy(&outcome.printed).into_owned();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.extend(explanation.iter().map(|line| format!("{line}\n")));
    if !outcome.finished() {
        return text;
    }
    // A card does not say what was written.
    for buffer in outcome.buffers.iter().filter(|buffer| !buffer.written.is_empty() || outcome.steps == 0) {
        let _ = writeln!(text, "{} = {}", buffer.key, elements(buffer));
    }
    text.extend(unmet.iter().take(SHOWN_UNMET).map(|unmet| format!("{unmet}\n")));
    match unmet.len() {
        0 if launch.expects().next().is_some() => text + "as expected\n",
        count if count > SHOWN_UNMET => text + &format!("and {} more are not as expected\n", count - SHOWN_UNMET),
        _ => text,
    }
}

fn elements(buffer: &BufferOutcome) -> String {
    let size = buffer.ty.size();
    let show = |(index, bits)| {
        if buffer.is_undefined(index * size..(index + 1) * size) { "?".into() } else { buffer.ty.spell(bits) }
    };
    let shown: Vec<String> = buffer.elements().take(SHOWN_ELEMENTS).enumerate().map(show).collect();
    match buffer.bytes.len().div_ceil(size) - shown.len() {
        0 => format!("[{}]", shown.join(", ")),
        more => format!("[{}, and {more} more]", shown.join(", ")),
    }
}
