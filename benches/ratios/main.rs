//! `cargo bench`: warpsmith's speed, memory and code quality, each as a ratio to a peer in the same run, on one core.
//!
//! It builds its inputs from the CUDA sources of the corpus and from `throughput.c`. Arguments name the parts to run:
//! `compile`, `code`, `run`.

mod compile;
mod machine_code;
mod measure;
mod run;

use std::path::{Path, PathBuf};

use anyhow::Context;
use warpsmith_diff::{Case, Settings};

const WARPSMITH: &str = env!("CARGO_BIN_EXE_warpsmith");
const TARGET: [&str; 3] = ["-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_80", "-mattr=+ptx87"];

fn main() -> anyhow::Result<()> {
    warpsmith_diff::serve_if_helper();
    let named: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let wants = |part: &str| named.is_empty() || named.iter().any(|name| name == part);
    let scratch = tempfile::tempdir()?;
    measure::keep_to_one_core()?;
    if wants("compile") || wants("code") {
        let modules = build_modules(scratch.path())?;
        if wants("compile") {
            compile::report(&modules, scratch.path())?;
        }
        if wants("code") {
            machine_code::report(&modules, scratch.path())?;
        }
    }
    if wants("run") {
        run::report(scratch.path())?;
    }
    Ok(())
}

/// clang's optimised IR for each reference kernel.
fn build_modules(scratch: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let sources = warpsmith_testkit::files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/kernels"), "cu");
    let build = |source: &PathBuf| {
        let name = source.parent().and_then(Path::file_name).context("a kernel has a folder")?;
        let module = scratch.join(name).with_extension("ll");
        std::fs::write(&module, Case::read(source, &Settings::with_flags(TARGET))?.text())?;
        Ok(module)
    };
    sources.iter().map(build).collect()
}
