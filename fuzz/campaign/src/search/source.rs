//! Where one compiler's cases come from, and which of its bugs are known before the campaign starts.

use std::path::Path;

use warpsmith_diff::{Case, Compiler, Deviation, Family, Ptxas, Reference, Settings};
use warpsmith_ir::Module;
use warpsmith_launch::{Launch, Outcome};
use warpsmith_smith::{Config, Mutator, Traits, Variant};

use crate::corpus::{self, Entry};
use crate::plan::BATCH;
use crate::{Assemble, Error, Finding, Plan};

/// A case and its seed.
pub(super) struct Seeded {
    pub(super) seed: u64,
    kernel: Kernel,
}

enum Kernel {
    Generated(warpsmith_smith::Case),
    Variant(Variant),
}

impl Seeded {
    pub(super) fn module(&self) -> &Module {
        match &self.kernel {
            Kernel::Generated(case) => &case.module,
            Kernel::Variant(variant) => &variant.module,
        }
    }

    pub(super) fn launch(&self) -> &Launch {
        match &self.kernel {
            Kernel::Generated(case) => &case.launch,
            Kernel::Variant(variant) => &variant.launch,
        }
    }
}

/// One case, or several generated ones, as one module.
pub(super) fn joined(cases: &[Seeded]) -> Case {
    let generated =
        cases.iter().filter_map(|case| if let Kernel::Generated(it) = &case.kernel { Some(it) } else { None });
    Case::from_module(match cases {
        [only] => only.module().clone(),
        _ => warpsmith_smith::batch(&generated.collect::<Vec<_>>()),
    })
}

pub(super) struct Source {
    pub(super) compiler: Compiler,
    pub(super) ptxas: Option<Ptxas>,
    config: Config,
    rediscover: bool,
    /// The cases of the baseline that this compiler is known to fail.
    baseline: Vec<Entry>,
    /// The user's kernels, if the cases are their variants.
    originals: Vec<(Case, Launch)>,
}

impl Source {
    pub(super) fn new(plan: &Plan, name: &str) -> Result<Self, Error> {
        let compiler = Compiler::find(name)?;
        if matches!(compiler.family(), Family::Nvcc | Family::Host) {
            return Err(Error::Usage(format!("`{name}` does not turn IR into PTX, so it cannot be fuzzed")));
        }
        let mut baseline = plan.baseline.as_deref().map_or(Ok(Vec::new()), corpus::read)?;
        baseline.retain(|entry| entry.expected(&compiler).is_some_and(|verdict| verdict.is_compiler_fault()));

        let mut config = Config::default();
        config.features = plan.features.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        config.flags = plan.flags.clone();
        config.llvm = compiler.release();
        if !plan.rediscover {
            let known = Deviation::of(&compiler).flat_map(|known| &known.avoid);
            config.avoid.extend(known.map(|traits| traits.iter().cloned().collect()));
        }
        config.avoid.extend(baseline.iter().map(|entry| entry.avoid.clone()));

        let ptxas = Ptxas::find().filter(|_| plan.assemble != Assemble::None);
        let originals = plan.mutate.iter().map(|path| read_original(path, plan)).collect::<Result<_, _>>()?;
        let source = Source { compiler, ptxas, config, rediscover: plan.rediscover, baseline, originals };
        for ((original, launch), path) in source.originals.iter().zip(&plan.mutate) {
            let interpret = |module: &Module, launch: &Launch, steps| source.interpret(module, launch, steps);
            Mutator::new(original.module(), launch, &interpret).map_err(|error| Error::format(path, error))?;
        }
        Ok(source)
    }

    /// The config of the batch that holds `seed`, under these rules.
    pub(super) fn config(&self, seed: u64, rules: &[Traits]) -> Config {
        let mut config = self.config.clone();
        if self.can_batch() {
            config.flags = config.draw_flags(seed / BATCH);
        }
        config.avoid.extend_from_slice(rules);
        config
    }

    pub(super) fn case(&self, config: &Config, seed: u64) -> Result<Seeded, warpsmith_smith::Error> {
        let kernel = match seed.checked_rem(self.originals.len() as u64).map(|index| &self.originals[index as usize]) {
            Some((original, launch)) => {
                let interpret = |module: &Module, launch: &Launch, steps| self.interpret(module, launch, steps);
                Kernel::Variant(Mutator::new(original.module(), launch, &interpret)?.variant(config, seed)?)
            }
            None => Kernel::Generated(warpsmith_smith::generate(config, seed)?),
        };
        Ok(Seeded { seed, kernel })
    }

    fn interpret(&self, module: &Module, launch: &Launch, steps: Option<u64>) -> Option<Outcome> {
        let mut settings = Settings::default().for_launch(launch);
        settings.run.limits.steps = steps.unwrap_or(settings.run.limits.steps);
        Some(Reference::new(module, launch, &self.compiler, &settings).ok()?.outcome().clone())
    }

    /// Variants of one kernel share their symbols, so they cannot share a module.
    pub(super) fn can_batch(&self) -> bool {
        self.originals.is_empty()
    }

    /// The known deviation or baseline case that `finding` shows again.
    pub(super) fn knows(&self, finding: &Finding) -> Option<String> {
        let in_baseline = self.baseline.iter().find(|entry| entry.signature.as_ref() == Some(&finding.signature));
        in_baseline.map(|entry| entry.name.clone()).or(finding.known.clone().filter(|_| !self.rediscover))
    }
}

fn read_original(path: &Path, plan: &Plan) -> Result<(Case, Launch), Error> {
    let mut launch = corpus::read_launch(&path.with_extension("toml"))?;
    launch.flags.extend_from_slice(&plan.flags);
    let settings = Settings::with_flags(&launch.flags);
    Ok((corpus::read_case(path, &[], &settings)?, launch))
}
