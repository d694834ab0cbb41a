//! Compiling, assembling and running, for all the suites.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use warpsmith_codegen::Options;
use warpsmith_emu::Program;
use warpsmith_launch::{Launch, Outcome, RunOptions};
use warpsmith_testkit::{Failed, tool};

pub(crate) fn test_folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// `flags`, with the IR verified after every pass.
pub(crate) fn options(flags: &[&str]) -> Result<Options, Failed> {
    Ok(Options::from_flags(["-verify-each"].iter().chain(flags))?)
}

pub(crate) fn compile(ir: &str, flags: &[&str]) -> Result<String, Failed> {
    Ok(warpsmith_codegen::compile(ir, &options(flags)?)?)
}

/// Runs an outside program, and returns its standard output.
pub(crate) fn execute(program: &Path, arguments: &[&dyn AsRef<OsStr>]) -> Result<String, Failed> {
    let arguments = arguments.iter().map(|argument| argument.as_ref());
    let output = duct::cmd(program, arguments).stdout_capture().stderr_capture().unchecked().run()?;
    if !output.status.success() {
        return Err(format!("{} failed: {}", program.display(), String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// Has ptxas turn `ptx` into the relocatable `object`. Today's ptxas takes neither 32-bit code nor an `-arch` below 50.
pub(crate) fn assemble_to(ptx: &str, object: &Path) -> Result<(), Failed> {
    let module = warpsmith_ptx::parse(ptx)?;
    let Some(ptxas) = tool("ptxas").filter(|_| module.address_size == Some(64)) else { return Ok(()) };
    let cpu = module.target[0].parse::<warpsmith_ptx::Target>()?.max(warpsmith_ptx::Target::portable(50));
    let source = object.with_extension("ptx");
    std::fs::write(&source, ptx)?;
    execute(&ptxas, &[&"-c", &format!("-arch={cpu}"), &source, &"-o", &object]).map(drop)
}

pub(crate) fn assemble(ptx: &str) -> Result<(), Failed> {
    assemble_to(ptx, &tempfile::tempdir()?.path().join("case.o"))
}

/// Runs `ptx` in the emulator to its end, and holds it to what `launch` expects.
pub(crate) fn run(ptx: &str, launch: &Launch) -> Result<Outcome, Failed> {
    let outcome = Program::parse(ptx)?.run(launch, &RunOptions::default())?;
    match launch.check(&outcome).first() {
        _ if !outcome.finished() => Err(format!("{:?}", outcome.end).into()),
        Some(unmet) => Err(format!("{unmet:?}").into()),
        None => Ok(outcome),
    }
}

/// Adds `text` to a failure, as what it was about.
pub(crate) fn showing<T>(text: &str, result: Result<T, Failed>) -> Result<T, Failed> {
    result.map_err(|failure| format!("{}\n{text}", failure.message().unwrap_or_default()).into())
}
