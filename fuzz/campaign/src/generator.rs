//! What the generator needs to know of the compilers that its cases are for.

use warpsmith_diff::{Compiler, Deviation, Reference, Settings};
use warpsmith_ir::Module;
use warpsmith_launch::{Launch, Outcome};
use warpsmith_smith::Config;

/// A config for cases that each of `compilers` can read, and that keep clear of its known deviations.
pub fn config_for(compilers: &[Compiler]) -> Config {
    let mut config = Config::default();
    config.llvm = compilers.iter().filter_map(Compiler::release).min();
    let known = compilers.iter().flat_map(Deviation::expected_of).flat_map(|known| &known.avoid);
    config.avoid = known.map(|traits| traits.iter().cloned().collect()).collect();
    config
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
