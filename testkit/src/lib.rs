//! What the tests of every crate share.
//!
//! A test that needs an outside tool asks [`tool`] for it and returns early on `None`. A test that is a file is made
//! by [`file_tests`] and run by [`run`], in a test target with `harness = false`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

pub use libtest_mimic::{Failed, Trial};

/// Finds `name` in the `bin` folder of `CUDA_PATH`, or on `PATH`. Where it is missing, see [`skip`].
pub fn tool(name: &str) -> Option<PathBuf> {
    let in_toolkit = env::var_os("CUDA_PATH").map(|root| Path::new(&root).join("bin").join(name));
    let found = in_toolkit.filter(|path| path.is_file()).or_else(|| which::which(name).ok());
    if found.is_none() {
        skip(name);
    }
    found
}

/// Finds a file of the CUDA toolkit, such as `nvvm/libdevice/libdevice.10.bc`. Where it is missing, see [`skip`].
pub fn toolkit_file(relative: &str) -> Option<PathBuf> {
    let found = env::var_os("CUDA_PATH").map(|root| Path::new(&root).join(relative)).filter(|path| path.exists());
    if found.is_none() {
        skip(relative);
    }
    found
}

/// The ptxas that reads PTX 9. It is not on `PATH`, so that only the tests which ask for it get it.
pub fn ptxas_13() -> Option<PathBuf> {
    toolkit_file("../cu13/nvidia/cu13/bin/ptxas")
}

/// Says that the running test is skipped for want of `missing`.
///
/// # Panics
/// Where `CI` is set: there, every tool is installed, and a skipped test would hide a fault.
pub fn skip(missing: &str) {
    assert!(env::var_os("CI").is_none(), "{missing} is missing; ci/install-tools installs it");
    let thread = std::thread::current();
    // Written to the stream itself, since the harness hides what `eprintln!` prints in a test that passes.
    let _ = writeln!(io::stderr(), "skipped: {} needs {missing}", thread.name().unwrap_or("a test"));
}

/// One test for each file under `folder`, at any depth, whose name ends in `.extension`.
///
/// # Panics
/// Where there is no such file, since a suite with no cases cannot fail.
pub fn file_tests(
    folder: impl AsRef<Path>,
    extension: &str,
    check: impl Fn(&Path) -> Result<(), Failed> + Clone + Send + 'static,
) -> Vec<Trial> {
    let folder = folder.as_ref();
    let files = files_under(folder, extension);
    assert!(!files.is_empty(), "no .{extension} file under {}", folder.display());
    let root = folder.parent().unwrap_or(folder);
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(root).unwrap_or(&path).display().to_string();
        let check = check.clone();
        Trial::test(name, move || check(&path))
    };
    files.into_iter().map(trial).collect()
}

/// The files under `folder`, at any depth, whose names end in `.extension`, sorted.
pub fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display())) {
        let path = entry.expect("the folder can be listed").path();
        if path.is_dir() {
            files.extend(files_under(&path, extension));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// Compares `actual` with the file at `expected`. With `BLESS=1`, rewrites the file instead.
pub fn expect_file(expected: &Path, actual: &str) -> Result<(), Failed> {
    if env::var_os("BLESS").is_some() {
        return Ok(fs::write(expected, actual)?);
    }
    let stored = fs::read_to_string(expected).map_err(|error| format!("{}: {error}", expected.display()))?;
    if stored.lines().eq(actual.lines()) {
        return Ok(());
    }
    let line = stored.lines().zip(actual.lines()).take_while(|(want, got)| want == got).count() + 1;
    Err(format!("{} differs from line {line} on (BLESS=1 rewrites it). Got:\n{actual}", expected.display()).into())
}

/// Runs `tests` as the standard harness would, and exits.
pub fn run(tests: Vec<Trial>) -> ! {
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests).exit()
}
