//! `cargo bench`: warpsmith's speed, memory and code quality, each as a ratio to a peer in the same run, on one core.
//!
//! It builds its inputs from the CUDA sources of the corpus and of `kernels`, and from `throughput.c`. Arguments name
//! the parts to run: `compile`, `code`, `generated`, `run`, `product`.

mod compile;
mod generated;
mod generator;
mod machine_code;
mod measure;
mod product;
mod run;

use std::ffi::OsStr;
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
        let kernels = build_kernels(scratch.path())?;
        if wants("compile") {
            compile::report(&kernels, scratch.path())?;
        }
        if wants("code") {
            machine_code::report(&kernels, scratch.path())?;
        }
    }
    if wants("generated") {
        generated::report(scratch.path())?;
    }
    if wants("run") {
        run::report(scratch.path())?;
    }
    if wants("product") {
        product::report(scratch.path())?;
    }
    Ok(())
}

/// A CUDA kernel as clang's optimised IR.
struct Kernel {
    name: String,
    module: PathBuf,
    launch: PathBuf,
}

fn build_kernels(scratch: &Path) -> anyhow::Result<Vec<Kernel>> {
    let sources = |folder| warpsmith_testkit::files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), "cu");
    let build = |source: &Path, name: Option<&OsStr>| {
        let name = name.context("a kernel has a name")?.to_string_lossy().into_owned();
        let module = scratch.join(&name).with_extension("ll");
        let mut ir = Case::read(source, &Settings::with_flags(TARGET))?.module().clone();
        ir.strip_debug_info();
        std::fs::write(&module, ir.to_string())?;
        Ok(Kernel { name, module, launch: source.with_extension("toml") })
    };
    let of_corpus = sources("corpus/kernels").into_iter().map(|it| build(&it, it.parent().and_then(Path::file_name)));
    of_corpus.chain(sources("benches/ratios/kernels").into_iter().map(|it| build(&it, it.file_stem()))).collect()
}
