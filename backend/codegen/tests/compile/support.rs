//! Compiling, assembling and running, for all the suites.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use warpsmith_codegen::Options;
use warpsmith_emu::Program;
use warpsmith_launch::{Launch, Outcome, RunOptions};
use warpsmith_testkit::{Failed, tool, toolkit_file};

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

/// Has ptxas turn `ptx` into the relocatable `object`.
pub(crate) fn assemble_to(ptx: &str, object: &Path) -> Result<(), Failed> {
    ptxas(ptx, object, &[])
}

/// Has ptxas check a large module, without spending time on its machine code.
pub(crate) fn assemble_quickly(ptx: &str) -> Result<(), Failed> {
    ptxas(ptx, &tempfile::tempdir()?.path().join("case.o"), &[&"-O0"])
}

/// No ptxas takes the oldest targets as its `-arch`, though it holds the code to its own `.target`. Release 11 is the last for 32 bits.
fn ptxas(ptx: &str, object: &Path, flags: &[&dyn AsRef<OsStr>]) -> Result<(), Failed> {
    let module = warpsmith_ptx::parse(ptx)?;
    let (ptxas, width, oldest) = match module.address_size {
        _ if module.version > warpsmith_ptx::Version::new(8, 8) => (warpsmith_testkit::ptxas_13(), "-m64", 75),
        Some(64) => (tool("ptxas"), "-m64", 50),
        _ => (toolkit_file("../ptxas-11"), "-m32", 50),
    };
    let Some(ptxas) = ptxas else { return Ok(()) };
    let cpu = module.target[0].parse::<warpsmith_ptx::Target>()?.max(warpsmith_ptx::Target::portable(oldest));
    let source = object.with_extension("ptx");
    std::fs::write(&source, ptx)?;
    let arch = format!("-arch={cpu}");
    let arguments: [&dyn AsRef<OsStr>; 6] = [&"-c", &width, &arch, &source, &"-o", &object];
    execute(&ptxas, &[flags, &arguments].concat()).map(drop)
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
