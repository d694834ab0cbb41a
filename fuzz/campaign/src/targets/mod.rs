//! The properties that the `cargo fuzz` targets check. Each returns what is wrong, in words.

pub mod mutate;

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use warpsmith_compilers::FailureKind;
use warpsmith_diff::{Case, Compiler, Program, Settings, Verdict, check, check_ptx, derive_ptx_launch};
use warpsmith_launch::Launch;

use crate::{corpus, generator};

/// Keeps one input of a parser target quick, whatever program it spells.
const MAX_STEPS: u64 = 10_000;
const MAX_MEMORY: u64 = 1 << 20;

fn said(error: impl ToString) -> String {
    error.to_string()
}

/// Starts this fuzz target again with `-entropic=0`, unless its options choose a schedule.
///
/// libFuzzer's default schedule keeps the rare features of every input, and goes through all inputs for each feature
/// that becomes rare or common. A kernel shows tens of thousands, so that would take nearly all the time.
pub fn schedule_evenly() {
    let options: Vec<_> = std::env::args_os().skip(1).collect();
    let is_chosen = options.iter().any(|option| option.as_encoded_bytes().starts_with(b"-entropic="));
    if !is_chosen && let Ok(program) = std::env::current_exe() {
        // This returns only if it fails, and then the slow schedule will do.
        let _ = Command::new(program).arg("-entropic=0").args(options).exec();
    }
}

/// The own back end compiles a generated kernel, and its PTX does what the IR allows.
pub fn differential(generated: &warpsmith_smith::Case) -> Result<(), String> {
    let mut settings = Settings::with_flags(["-verify-each"]);
    settings.ptxas = false;
    let verdict_on = |case: &Case| check(case, Some(&generated.launch), &Compiler::own(), &settings).map_err(said);
    if matches!(
        verdict_on(&Case::from_module(generated.module.clone()))?.verdict,
        Verdict::Agree | Verdict::Inconclusive
    ) {
        return Ok(());
    }
    // Only a parsed module has lines to blame.
    let case = Case::parse(generated.module.to_string()).map_err(said)?;
    let report = verdict_on(&case)?;
    Err(format!("{}\n{}", report.verdict, report.explain(&case, "case.ll").join("\n")))
}

/// ptxas's machine code for a generated kernel of PTX does what that means. The kernels keep clear of the faults that the
/// corpus at `baseline` has on record.
pub fn ptxas(bytes: &[u8], baseline: &Path) -> Result<(), String> {
    let compiler = Compiler::find("ptxas").map_err(said)?;
    let (target, flags) = generator::ptxas_target(&[], 0).map_err(said)?;
    let mut config = warpsmith_ptxsmith::Config::new(target);
    let mut known = corpus::read(baseline).map_err(said)?;
    known.retain(|entry| entry.is_ptx() && entry.expected(&compiler).is_some_and(|it| it.is_compiler_fault()));
    config.avoid = known.into_iter().map(|entry| entry.avoid).collect();
    let case = warpsmith_ptxsmith::from_bytes(&config, bytes);
    let ptx = case.ptx();
    let mut launch = case.launch();
    launch.flags = flags;
    let report = check_ptx(&ptx, Some(&launch), &compiler, &Settings::default()).map_err(said)?;
    if matches!(report.verdict, Verdict::Agree | Verdict::Inconclusive) {
        return Ok(());
    }
    let explanation = report.explain_ptx(Some("case.ptx")).join("\n");
    Err(format!("{}\n{explanation}\n// case.ptx\n{ptx}\n# case.toml\n{launch}", report.verdict))
}

/// A generated module is valid, and printing and parsing it changes nothing.
pub fn print_and_parse(generated: &warpsmith_smith::Case) -> Result<(), String> {
    warpsmith_ir::verify(&generated.module).map_err(said)?;
    prints_stably(&generated.module)
}

fn prints_stably(module: &warpsmith_ir::Module) -> Result<(), String> {
    let once = module.to_string();
    let twice = Case::parse(&once).map_err(|error| format!("{error} in\n{once}"))?.module().to_string();
    if once == twice { Ok(()) } else { Err(format!("this module:\n{once}\nprints as:\n{twice}")) }
}

/// Any text is refused as IR, or else prints stably and is compiled or refused in an orderly way.
pub fn ir_parser(text: &str) -> Result<(), String> {
    let module = warpsmith_ir::parse_with_limits(text, small_limits())
        .ok()
        .filter(|module| warpsmith_ir::verify(module).is_ok());
    let Some(module) = module else { return Ok(()) };
    prints_stably(&module)?;
    match Compiler::own().compile(&Case::from_module(module), &Settings::default()) {
        Ok(Err(failure)) if failure.kind == FailureKind::Crash => Err(failure.message),
        _ => Ok(()),
    }
}

/// Any bytes are refused as bitcode, or else print as text of which [`ir_parser`] holds.
pub fn bitcode_reader(bytes: &[u8]) -> Result<(), String> {
    warpsmith_compilers::bitcode_text(bytes, small_limits()).map_or(Ok(()), |text| ir_parser(&text))
}

fn small_limits() -> warpsmith_ir::Limits {
    let mut limits = warpsmith_ir::Limits::default();
    limits.members = 256;
    limits.integer_bits = 512;
    limits
}

/// Any text is refused as PTX, or else prints stably and runs to some end.
pub fn ptx_parser(text: &str) -> Result<(), String> {
    let Ok(program) = Program::parse(text) else { return Ok(()) };
    let once = program.module().to_string();
    let twice = Program::parse(&once).map_err(|error| format!("{error} in\n{once}"))?.module().to_string();
    if once != twice {
        return Err(format!("this module:\n{once}\nprints as:\n{twice}"));
    }
    let mut settings = Settings::default();
    settings.run.limits.steps = MAX_STEPS;
    settings.run.limits.memory = MAX_MEMORY;
    // Any outcome will do: what is looked for is a panic. Deriving a launch runs the kernel, if there is only one.
    program.not_modelled().for_each(drop);
    if derive_ptx_launch(&program, None, &settings).is_err() {
        for kernel in program.kernels() {
            let mut launch = Launch::default();
            launch.kernel = Some(kernel.into());
            drop(program.run(&launch, &settings.run));
        }
    }
    Ok(())
}

/// Any text is refused as a launch file, or else is written and read back as the same launch.
pub fn launch_file(text: &str) -> Result<(), String> {
    let Ok(launch) = Launch::parse(text) else { return Ok(()) };
    // Many random elements would be read back as a list.
    if !launch.saved_as("case").files.is_empty() {
        return Ok(());
    }
    let written = launch.to_string();
    let again = Launch::parse(&written).map_err(|error| format!("{error} in\n{written}"))?;
    if launch == again { Ok(()) } else { Err(format!("this launch:\n{launch:?}\nis read back as:\n{again:?}")) }
}
