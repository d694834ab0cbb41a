//! The size of the machine code for generated kernels, beside llc's. They show the worst cases that a fixed set hides.
//!
//! `SEED` and `COUNT` in the environment choose the kernels, and `KEEP` names a folder for the sources of the worst.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, anyhow};
use warpsmith_diff::{Case, Settings};

use crate::TARGET;
use crate::generator::{self, Kernel};
use crate::machine_code::{Size, assemble, sizes};
use crate::measure::geometric_mean;

/// The ratio that no kernel should pass.
const BAR: f64 = 1.15;
const WORST_SHOWN: usize = 8;

/// clang and nvdisasm are slow to start, so kernels share a file.
const KERNELS_IN_A_FILE: usize = 100;

pub(crate) fn report(scratch: &Path) -> anyhow::Result<()> {
    let (seed, count) = (setting("SEED", 1)?, setting("COUNT", 400)?);
    let kernels: Vec<Kernel> = (0..count).map(|number| generator::kernel(seed, number)).collect();
    let mut ratios = Vec::new();
    for batch in kernels.chunks(KERNELS_IN_A_FILE) {
        let [own, llc] = measure(batch, scratch)?;
        for kernel in batch {
            let [own, llc] = [&own, &llc].map(|sizes| sizes.get(&kernel.name));
            let (own, llc) = own.zip(llc).with_context(|| format!("no machine code for {}", kernel.name))?;
            ratios.push((kernel, [own.instructions / llc.instructions, own.registers / llc.registers]));
        }
    }
    println!("machine code for sm_80, {count} generated kernels of seed {seed}, beside llc");
    for (column, title) in ["instructions", "registers"].into_iter().enumerate() {
        ratios.sort_by(|(_, one), (_, other)| other[column].total_cmp(&one[column]));
        let mean = geometric_mean(ratios.iter().map(|(_, row)| row[column]));
        let over = ratios.iter().filter(|(_, row)| row[column] > BAR).count();
        println!("  {title:<13}{mean:.3}x; {over} over {BAR}x");
        for (kernel, row) in ratios.iter().take(WORST_SHOWN) {
            println!("    {:.2}x  {}", row[column], kernel.name);
            if let Some(folder) = std::env::var_os("KEEP") {
                fs::create_dir_all(&folder)?;
                fs::write(Path::new(&folder).join(&kernel.name).with_extension("cu"), &kernel.source)?;
            }
        }
    }
    Ok(())
}

fn setting<T: FromStr>(name: &str, default: T) -> anyhow::Result<T> {
    let Ok(text) = std::env::var(name) else { return Ok(default) };
    text.parse().map_err(|_| anyhow!("{name} must be a whole number, not `{text}`"))
}

/// The sizes of `kernels` by the own back end, and by llc.
fn measure(kernels: &[Kernel], scratch: &Path) -> anyhow::Result<[BTreeMap<String, Size>; 2]> {
    let settings = Settings::with_flags(TARGET.into_iter().chain(["-O2"]));
    let source = scratch.join("generated.cu");
    fs::write(&source, kernels.iter().map(|kernel| kernel.source.as_str()).collect::<String>())?;
    let mut module = Case::read(&source, &settings)?.module().clone();
    module.strip_debug_info();
    let case = Case::parse(module.to_string())?;
    let measure = |compiler| sizes(&assemble(compiler, &case, &settings, scratch)?);
    Ok([measure("own")?, measure("llc")?])
}
