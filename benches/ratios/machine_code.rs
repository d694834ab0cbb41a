//! The machine code that ptxas makes of the own back end's PTX, beside that of llc's and libNVVM's: its size, and how
//! much of it runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use warpsmith_compilers::Toolkit;
use warpsmith_diff::{Case, Compiler, Settings, read_cubin, run_cubin};
use warpsmith_launch::{End, Launch};

use crate::measure::{Command, geometric_mean};
use crate::{Kernel, TARGET};

const MEASURES: [&str; 3] = ["instructions", "registers", "executed"];
const PEERS: [&str; 2] = ["llc", "nvvm"];

pub(crate) fn report(kernels: &[Kernel], scratch: &Path) -> anyhow::Result<()> {
    let settings = Settings::with_flags(TARGET.into_iter().chain(["-O2"]));
    let mut ratios = PEERS.map(|_| Vec::new());
    for kernel in kernels {
        // llc leaves out the fences of a sequentially consistent atomic, so no compiler is asked for them.
        let relax =
            |line: &str| if line.contains("fence") { line.to_owned() } else { line.replace("seq_cst", "monotonic") };
        let case =
            Case::parse(fs::read_to_string(&kernel.module)?.split_inclusive('\n').map(relax).collect::<String>())?;
        let launch = Launch::parse(&fs::read_to_string(&kernel.launch)?)?;
        let measure = |compiler| {
            measure(compiler, &case, &launch, &settings, scratch)
                .with_context(|| format!("{compiler}, {}", kernel.name))
        };
        let own = measure("own")?;
        for (peer, ratios) in PEERS.into_iter().zip(&mut ratios) {
            let theirs = measure(peer)?;
            ratios.push((&kernel.name, [0, 1, 2].map(|column| own[column] / theirs[column])));
        }
    }
    for (peer, ratios) in PEERS.into_iter().zip(ratios) {
        println!("machine code for sm_80, {} kernels, beside {peer}", kernels.len());
        for (column, title) in MEASURES.into_iter().enumerate() {
            let column = || ratios.iter().map(|(name, row)| (row[column], name));
            let (worst, name) = column().max_by(|one, other| one.0.total_cmp(&other.0)).context("no kernel")?;
            println!("  {title:<13}{:.3}x; at worst {worst:.2}x, {name}", geometric_mean(column().map(|it| it.0)));
        }
    }
    Ok(())
}

/// How many instructions there are, the most registers of any function, and how many instructions the warps run.
fn measure(
    compiler: &str,
    case: &Case,
    launch: &Launch,
    settings: &Settings,
    scratch: &Path,
) -> anyhow::Result<[f64; 3]> {
    let cubin = assemble(compiler, case, settings, scratch)?;
    let sizes = sizes(&cubin)?;
    let instructions = sizes.values().map(|size| size.instructions).sum();
    let registers = sizes.values().map(|size| size.registers).reduce(f64::max).context("no function")?;
    let outcome = run_cubin(&read_cubin(&fs::read(&cubin)?, settings)?, launch, settings)?;
    ensure!(outcome.end == End::Finished, "the run did not finish: {:?}", outcome.end);
    Ok([instructions, registers, outcome.steps as f64])
}

/// Compiles and assembles `case`, and gives the path of its cubin.
pub(crate) fn assemble(compiler: &str, case: &Case, settings: &Settings, scratch: &Path) -> anyhow::Result<PathBuf> {
    let [ptx, cubin] = ["code.ptx", "code.cubin"].map(|name| scratch.join(name));
    fs::write(&ptx, Compiler::find(compiler)?.compile(case, settings)?.map_err(|failure| anyhow!(failure.message))?)?;
    program("ptxas")?.with(["-arch=sm_80", "-o"]).with([&cubin, &ptx]).read()?;
    Ok(cubin)
}

#[derive(Default)]
pub(crate) struct Size {
    pub instructions: f64,
    pub registers: f64,
}

/// The size of each function that has a section in `cubin`. Those that only a kernel calls lie in that kernel's.
pub(crate) fn sizes(cubin: &Path) -> anyhow::Result<BTreeMap<String, Size>> {
    let mut sizes = BTreeMap::<String, Size>::new();
    for section in program("nvdisasm")?.with(["-c"]).with([cubin]).read()?.split("\n.text.").skip(1) {
        let (name, code) = section.split_once(':').context("nvdisasm names no function")?;
        let instructions = code.lines().filter(|line| line.trim_start().starts_with("/*") && line.ends_with(';'));
        sizes.entry(name.into()).or_default().instructions =
            instructions.filter(|it| !it.contains("NOP")).count() as f64;
    }
    for function in program("cuobjdump")?.with(["-res-usage"]).with([cubin]).read()?.split("Function ").skip(1) {
        let (name, usage) = function.split_once(':').context("cuobjdump names no function")?;
        let registers = usage.split_whitespace().find_map(|word| word.strip_prefix("REG:")?.parse().ok());
        sizes.entry(name.into()).or_default().registers = registers.context("cuobjdump names no registers")?;
    }
    Ok(sizes)
}

fn program(name: &str) -> anyhow::Result<Command> {
    Ok(Command::new(Toolkit::require(name, |toolkit| toolkit.program(name))?))
}
