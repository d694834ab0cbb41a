//! LLVM's llc. It gets the user's own text if it reads that, and else the same module in its dialect.

use warpsmith_ir::{Dialect, Module};

use super::failure::outcome;
use super::{Compiled, Failure, Translation};
use crate::settings::flag_name;
use crate::{Case, Error, LlvmTool, Settings, Verdict};

/// The layout of a release, where it differs from the newest.
pub(super) fn layout(release: u32, is_64_bit: bool, short_pointers: bool) -> Option<String> {
    let pointers = match (is_64_bit, short_pointers) {
        (false, _) => "-p:32:32",
        (true, true) => "-p3:32:32-p4:32:32-p5:32:32",
        (true, false) => "",
    };
    (release < 22).then(|| format!("e{pointers}-i64:64-i128:128-v16:16-v32:32-n16:32:64"))
}

/// The user's flags, with this project's defaults where llc has others.
pub(super) fn flags(module: &Module, settings: &Settings) -> Result<Vec<String>, Error> {
    let (_, target) = settings.target(module)?;
    let given = settings.distinct_flags();
    let has_triple = module.triple.is_some_and(|triple| module.cx.text(triple).starts_with("nvptx"));
    let triple = format!("-mtriple=nvptx{}-nvidia-cuda", if target.is_64_bit { "64" } else { "" });
    let defaults = [(!has_triple).then_some(triple), Some(format!("-mcpu={}", target.cpu))].into_iter().flatten();
    let missing: Vec<String> =
        defaults.filter(|default| given.iter().all(|flag| flag_name(flag) != flag_name(default))).collect();
    Ok([missing, given].concat())
}

/// The newest PTX that a release writes and that the ptxas of CUDA 12.8 reads.
fn newest_ptx(release: u32) -> u32 {
    match release {
        ..=13 => 63,
        14 | 15 => 75,
        16 => 78,
        17 => 81,
        18 => 83,
        19 => 85,
        _ => 87,
    }
}

pub(super) fn compile(llc: &LlvmTool, case: &Case, settings: &Settings) -> Result<Compiled, Error> {
    let mut flags = flags(case.module(), settings)?;
    let run = |text: &str, flags: &[String]| {
        let run = settings.job(&llc.path).args(flags).args(["-", "-o", "-"]).input(text).run()?;
        outcome(&run, &run.stdout)
    };
    let (original, mut rewritten) = (case.whole_text(), None);
    let mut compiled = run(&original, &flags)?;
    if compiled.as_ref().is_err_and(|failure| failure.verdict == Verdict::Rejected)
        && let Ok(module) = case.module().to_dialect(Dialect::llvm(llc.release))
    {
        compiled = run(rewritten.insert(module.to_string()).as_str(), &flags)?;
    }
    // llc does not raise the PTX version to what the code needs.
    let wants_newer =
        |failure: &Failure| ["Cannot select: intrinsic", "PTX"].iter().any(|sign| failure.message.contains(sign));
    if compiled.as_ref().is_err_and(wants_newer) && flags.iter().all(|flag| flag_name(flag) != "mattr") {
        flags.push(format!("-mattr=+ptx{}", newest_ptx(llc.release)));
        compiled = run(rewritten.as_ref().unwrap_or(&original), &flags)?.or(compiled);
    }
    Ok(compiled.map(|ptx| Translation { ptx, rewritten }))
}
