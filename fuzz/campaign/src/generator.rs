//! What the generator needs to know of the compilers that its cases are for.

use warpsmith_diff::{Case, Compiler, Deviation, Family, Reference, Settings};
use warpsmith_ir::Module;
use warpsmith_launch::{Launch, Outcome};
use warpsmith_ptx::Target;
use warpsmith_smith::Config;
use warpsmith_targets::Flags;

use crate::Error;

/// For ptxas, in turn. The counts have no common factor, so each target meets each level.
const PTXAS_TARGETS: [&str; 5] = ["sm_80", "sm_90", "sm_100", "sm_120", "sm_89"];
const PTXAS_LEVELS: [&str; 4] = ["-O3", "-O3", "-O3", "-O1"];
/// The oldest whose machine code can be run.
const OLDEST_FOR_PTXAS: u16 = 80;

/// The target of a case for ptxas, and its flags: those `given`, after the `-mcpu` and the `-O` that they leave open.
pub fn ptxas_target(given: &[String], turn: u64) -> Result<(Target, Vec<String>), Error> {
    let drawn = |options: &[&'static str]| options[(turn % options.len() as u64) as usize];
    let drawn = [format!("-mcpu={}", drawn(&PTXAS_TARGETS)), drawn(&PTXAS_LEVELS).to_owned()];
    let flags = Flags::parse(drawn.iter().chain(given)).map_err(warpsmith_diff::Error::from)?;
    let target = flags.options().cpu.filter(|target| target.sm >= OLDEST_FOR_PTXAS);
    let refusal = || Error::Usage(format!("ptxas can be tried only for sm_{OLDEST_FOR_PTXAS} and later"));
    Ok((target.ok_or_else(refusal)?, flags.words().to_vec()))
}

/// A config for cases that each of `compilers` can read, and that keep clear of its known deviations.
pub fn config_for(compilers: &[Compiler]) -> Config {
    let mut config = Config::default();
    config.llvm = compilers.iter().filter_map(Compiler::release).min();
    config.is_for_nvvm = compilers.iter().any(|compiler| matches!(compiler.family(), Family::Nvvm | Family::Nvcc));
    let known = compilers.iter().flat_map(Deviation::expected_of).flat_map(|known| &known.avoid);
    config.avoid = known.map(|traits| traits.iter().cloned().collect()).collect();
    config
}

/// The flags that `seed` draws under `config`, drawn again while one of `compilers` cannot be tried under them.
pub fn draw_flags(config: &Config, compilers: &[Compiler], seed: u64) -> Vec<String> {
    const MOST_DRAWS: u64 = 32;
    let suits = |flags: &Vec<String>, compiler: &Compiler| match compiler.family() {
        // The generator knows the targets of LLVM's releases, and not those of libNVVM's.
        Family::Nvvm => {
            let compiled = compiler.compile(&Case::from_module(Module::default()), &Settings::with_flags(flags));
            !matches!(compiled, Ok(Err(_)))
        }
        // Its layout has no short pointers, whatever the flags say.
        Family::Opt => !flags.iter().any(|flag| flag == "-nvptx-short-ptr"),
        _ => true,
    };
    let mut draws = (0..MOST_DRAWS).map(|turn| config.draw_flags(seed ^ turn.reverse_bits()));
    let suitable = draws.find(|flags| compilers.iter().all(|compiler| suits(flags, compiler)));
    suitable.unwrap_or_else(|| config.draw_flags(seed))
}

/// The interpreter under the layout and the float rules of `compiler`, as a [`Mutator`](warpsmith_smith::Mutator) takes
/// it.
pub fn interpreter_for(
    compiler: Compiler,
    settings: Settings,
) -> impl Fn(&Module, &Launch, Option<u64>) -> Option<Outcome> + Sync {
    move |module: &Module, launch: &Launch, steps: Option<u64>| {
        let mut settings = settings.for_launch(launch);
        settings.run.limits.steps = steps.unwrap_or(settings.run.limits.steps);
        Reference::new(module, launch, &compiler, &settings).ok().map(Reference::into_outcome)
    }
}
