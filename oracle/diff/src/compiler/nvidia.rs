//! NVIDIA's compilers: libNVVM on the IR, and nvcc on the CUDA source. Neither fuses operations unless the flags ask.

use std::path::Path;

use warpsmith_codegen::{OptLevel, Options};
use warpsmith_ir::Dialect;

use super::failure::{outcome, outcome_in_file};
use super::{Compiled, Failure, Translation, approximates_division, fuses_all};
use crate::system::Scratch;
use crate::{Case, Error, Settings, Verdict, native};

/// The releases of LLVM whose spelling libNVVM reads. It picks one by the target.
const OLD_PARSER: u32 = 7;
const NEW_PARSER: u32 = 20;
const FIRST_SM_OF_NEW_PARSER: u16 = 100;

/// The one layout that every release of libNVVM accepts.
pub(super) fn layout(is_64_bit: bool) -> String {
    let pointer = if is_64_bit { "64:64:64" } else { "32:32:32" };
    let scalars = "i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64";
    format!("e-p:{pointer}-{scalars}-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64")
}

/// Whether to fuse, flush, divide exactly and take exact roots, under these names.
fn float_options(flags: &Options, names: [&str; 4], spell: fn(bool) -> &'static str) -> [String; 4] {
    let choices =
        [fuses_all(flags), flags.flush_to_zero, !approximates_division(flags), flags.precise_sqrt != Some(false)];
    std::array::from_fn(|index| format!("-{}={}", names[index], spell(choices[index])))
}

pub(super) fn compile_nvvm(library: &Path, case: &Case, settings: &Settings) -> Result<Compiled, Error> {
    let (flags, target) = settings.target(case.module())?;
    let mut module = case.module().clone();
    module.triple = Some(module.cx.symbol(if target.is_64_bit { "nvptx64-nvidia-cuda" } else { "nvptx-nvidia-cuda" }));
    let parser = if target.cpu.sm < FIRST_SM_OF_NEW_PARSER { OLD_PARSER } else { NEW_PARSER };
    let rewritten = match module.to_dialect(Dialect::nvvm(parser)) {
        Ok(module) => module.to_string(),
        Err(error) => return Ok(Err(Failure::new(Verdict::Rejected, error.to_string()))),
    };
    let run = native::helper_job(native::NVVM, settings)?
        .arg(library)
        .arg(format!("-arch={}", target.cpu).replace("sm_", "compute_"))
        .arg(if flags.opt_level == OptLevel::O0 { "-opt=0" } else { "-opt=3" })
        .args(float_options(&flags, ["fma", "ftz", "prec-div", "prec-sqrt"], |on| if on { "1" } else { "0" }))
        .input(rewritten.as_str())
        .run()?;
    native::check_helper("libNVVM", &run)?;
    Ok(outcome(&run, &run.stdout)?.map(|ptx| Translation { ptx, rewritten: Some(rewritten) }))
}

pub(super) fn compile_nvcc(nvcc: &Path, case: &Case, settings: &Settings) -> Result<Compiled, Error> {
    let source =
        case.cuda_source().ok_or_else(|| Error::Usage("nvcc compiles CUDA source, so it needs a .cu file".into()))?;
    let (flags, target) = settings.target(case.module())?;
    let scratch = Scratch::new()?;
    let output = scratch.folder().join("out.ptx");
    let run = settings
        .job(nvcc)
        .args(["-ptx", "-std=c++17", "-w", &format!("-arch={}", target.cpu)])
        .args(float_options(&flags, ["fmad", "ftz", "prec-div", "prec-sqrt"], |on| if on { "true" } else { "false" }))
        .args([source, Path::new("-o"), &output])
        // Its own temporary files then go with ours, even if it is cut off.
        .env("TMPDIR", scratch.folder())
        .watch(&output)
        .run()?;
    outcome_in_file(&run, &scratch, &output)
}
