//! The time and memory of compiling, beside llc and libNVVM.

use std::path::Path;

use warpsmith_compilers::LlvmTool;
use warpsmith_diff::{Case, Compiler, Settings};

use crate::measure::{Command, geometric_mean, least_seconds};
use crate::{Kernel, TARGET, WARPSMITH};

/// The own back end's command, and llc's.
pub(crate) fn commands(module: &Path, output: &Path) -> anyhow::Result<[Command; 2]> {
    let programs = [Command::new(WARPSMITH).with(["compile"]), Command::new(LlvmTool::newest("llc")?.path)];
    Ok(programs.map(|program| program.with(TARGET).with(["-O2", "-o"]).with([output, module])))
}

/// A kernel that takes llc this many times as long as the median kernel would decide the linked figure alone.
/// A share of the sum would not do: it shrinks as kernels are added, and most of the sum is llc's start-up.
const OUTLIER_RATIO: f64 = 5.0;

/// The seconds of the own back end, llc and libNVVM.
fn seconds(module: &Path, output: &Path) -> anyhow::Result<[f64; 3]> {
    let nvvm = Compiler::find("nvvm")?;
    let settings = Settings::with_flags(TARGET);
    let case = Case::read(module, &settings)?;
    let nvidia = least_seconds(|| match nvvm.compile(&case, &settings)? {
        Ok(_) => Ok(()),
        Err(failure) => anyhow::bail!("libNVVM on {}: {}", module.display(), failure.message),
    })?;
    let [own, llc] = commands(module, output)?;
    Ok([own.seconds()?, llc.seconds()?, nvidia])
}

fn print_row(title: &str, [own, llc, nvidia]: [f64; 3]) {
    println!("  {title:<13}{:6.1} ms; {:.1}x as fast as llc, {:.1}x as libNVVM", 1e3 * own, llc / own, nvidia / own);
}

pub(crate) fn report(kernels: &[Kernel], scratch: &Path) -> anyhow::Result<()> {
    let linked = scratch.join("linked.ll");
    let output = scratch.join("out.ptx");
    println!("compile -O2, {} kernels, beside llc {}", kernels.len(), LlvmTool::newest("llc")?.version()?);
    let times = kernels.iter().map(|kernel| seconds(&kernel.module, &output)).collect::<anyhow::Result<Vec<_>>>()?;
    print_row("typical file", [0, 1, 2].map(|compiler| geometric_mean(times.iter().map(|it| it[compiler]))));

    let mut of_llc: Vec<f64> = times.iter().map(|&[_, llc, _]| llc).collect();
    of_llc.sort_by(f64::total_cmp);
    let median = of_llc[of_llc.len() / 2];
    let mut kept = Vec::new();
    for (kernel, [_, llc, _]) in kernels.iter().zip(&times) {
        if llc / median > OUTLIER_RATIO {
            println!("  not linked: {}, which takes llc {:.0}x as long as the median", kernel.name, llc / median);
        } else {
            kept.push(&kernel.module);
        }
    }
    Command::new(LlvmTool::newest("llvm-link")?.path).with(["-S", "-o"]).with([&linked]).with(kept).read()?;
    print_row("linked", seconds(&linked, &output)?);
    let [own, llc] = commands(&linked, &output)?;
    let own = own.peak_kib(scratch)?;
    println!("  {:<13}{:6.1} MiB; {:.2}x llc's", "memory", own / 1024.0, own / llc.peak_kib(scratch)?);
    Ok(())
}
