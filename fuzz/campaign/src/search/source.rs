//! Where one compiler's cases come from, and which of its bugs are known before the campaign starts.

use std::cell::OnceCell;
use std::path::Path;

use warpsmith_diff::{Case, Compiler, Deviation, Family, Program, Ptxas, Settings};
use warpsmith_ir::Module;
use warpsmith_launch::{Launch, Outcome};
use warpsmith_smith::{Config, Error as NoCase, Feature, Mutator, Traits};

use super::headers::Headers;
use super::seeded::Seeded;
use crate::corpus::{self, Entry};
use crate::plan::BATCH;
use crate::{Assemble, Error, Finding, Plan, generator};

type Interpreter = dyn Fn(&Module, &Launch, Option<u64>) -> Option<Outcome> + Sync;

pub(super) struct Source {
    pub(super) compiler: Compiler,
    ptxas: Option<Ptxas>,
    headers: Headers,
    config: Config,
    rediscover: bool,
    /// The cases of the baseline that this compiler is known to fail.
    baseline: Vec<Entry>,
    /// The user's kernels, if the cases are their variants.
    originals: Vec<(Case, Launch)>,
    interpreter: Box<Interpreter>,
}

impl Source {
    pub(super) fn new(plan: &Plan, name: &str) -> Result<Self, Error> {
        let compiler = Compiler::find(name)?;
        if matches!(compiler.family(), Family::Nvcc | Family::Host) {
            return Err(Error::Usage(format!("`{name}` does not turn IR into PTX, so it cannot be fuzzed")));
        }
        let mut baseline = plan.baseline.as_deref().map_or(Ok(Vec::new()), corpus::read)?;
        baseline.retain(|entry| entry.expected(&compiler).is_some_and(|verdict| verdict.is_compiler_fault()));
        if compiler.family() == Family::Ptxas {
            baseline.retain(Entry::is_ptx);
            generator::ptxas_target(&plan.flags, 0)?;
        }

        let mut config = generator::config_for(std::slice::from_ref(&compiler));
        config.features = plan.features.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        config.flags = plan.flags.clone();
        if plan.rediscover {
            config.avoid.clear();
        }
        config.avoid.extend(baseline.iter().map(|entry| entry.avoid.clone()));

        let interpreter = Box::new(generator::interpreter_for(compiler.clone(), Settings::default()));
        let originals = plan.mutate.iter().map(|path| read_original(path, plan, &*interpreter));
        let originals = originals.collect::<Result<_, _>>()?;
        let ptxas = Ptxas::find().filter(|_| plan.assemble != Assemble::None);
        let headers = Headers::default();
        let rediscover = plan.rediscover;
        Ok(Source { compiler, ptxas, headers, config, rediscover, baseline, originals, interpreter })
    }

    pub(super) fn is_own(&self) -> bool {
        self.compiler.family() == Family::Own
    }

    pub(super) fn is_ptxas(&self) -> bool {
        self.compiler.family() == Family::Ptxas
    }

    /// The traits of the bugs that are known before the campaign starts.
    pub(super) fn avoided(&self) -> &[Traits] {
        &self.config.avoid
    }

    /// The rules of ptxas are in the traits of PTX, so they do not steer this maker.
    pub(super) fn maker_of_ir_for_ptxas(&self, flags: &[String]) -> Maker<'_> {
        let mut config = self.config.clone();
        config.flags = flags.to_vec();
        config.avoid.clear();
        // PTX that stores an unset register cannot be reduced.
        // Machine code is not modelled for the cooperative features.
        config.features = config.features.iter().filter(|&it| it != Feature::Poison && !it.is_cooperative()).collect();
        self.maker_with(config)
    }

    /// Whether there is a ptxas, and one that reads PTX for this target.
    pub(super) fn can_assemble(&self, program: &Program, settings: &Settings) -> Result<bool, Error> {
        self.ptxas.as_ref().map_or(Ok(false), |ptxas| self.headers.is_read(ptxas, program.module(), settings))
    }

    /// The maker of the batch that holds `seed`, under these rules.
    pub(super) fn maker(&self, seed: u64, rules: &[Traits]) -> Maker<'_> {
        let mut config = self.config.clone();
        if self.originals.is_empty() {
            config.flags = generator::draw_flags(&config, std::slice::from_ref(&self.compiler), seed / BATCH);
        }
        config.avoid.extend_from_slice(rules);
        self.maker_with(config)
    }

    fn maker_with(&self, config: Config) -> Maker<'_> {
        Maker { source: self, config, mutators: self.originals.iter().map(|_| OnceCell::new()).collect() }
    }

    /// The known deviation or baseline case that `finding` shows again.
    pub(super) fn knows(&self, finding: &Finding) -> Option<String> {
        let is_within =
            |entry: &Entry| entry.is_ptx() && !entry.avoid.is_empty() && entry.avoid.is_subset(&finding.traits);
        let is_same = |entry: &&Entry| entry.is_made_from(finding) || is_within(entry);
        let in_baseline = self.baseline.iter().find(is_same);
        let is_expected = |name: &String| Deviation::expected_of(&self.compiler).any(|known| known.name == *name);
        let known = finding.known.clone().filter(|name| !self.rediscover && is_expected(name));
        in_baseline.map(|entry| entry.name.clone()).or(known)
    }
}

/// Makes the cases of one batch.
pub(super) struct Maker<'a> {
    source: &'a Source,
    config: Config,
    /// One for each original, made when it is first needed, since that runs the original.
    mutators: Vec<OnceCell<Result<Mutator<'a>, NoCase>>>,
}

impl Maker<'_> {
    /// The maker of the cases that the first release made of the same seeds.
    pub(super) fn of_first_release(mut self) -> Self {
        self.config.features = self.config.features.in_first_release();
        self
    }

    pub(super) fn case(&self, seed: u64) -> Result<Seeded, NoCase> {
        if self.mutators.is_empty() {
            return Ok(Seeded::joinable(seed, warpsmith_smith::generate(&self.config, seed)?));
        }
        let source = self.source;
        let index = (seed % self.mutators.len() as u64) as usize;
        let (original, launch) = &source.originals[index];
        let mutator =
            self.mutators[index].get_or_init(|| Mutator::new(original.module(), launch, &*source.interpreter));
        let variant = mutator.as_ref().map_err(NoCase::clone)?.variant(&self.config, seed)?;
        // Variants of one kernel share their symbols, so they cannot share a module.
        Ok(Seeded::alone(seed, variant.module, variant.launch))
    }
}

/// A kernel of the user's and its launch, on which it must be defined.
fn read_original(path: &Path, plan: &Plan, interpreter: &Interpreter) -> Result<(Case, Launch), Error> {
    let mut launch = corpus::read_launch(&path.with_extension("toml"))?;
    launch.flags.extend_from_slice(&plan.flags);
    let settings = Settings::with_flags(&launch.flags);
    let case = corpus::read_case(path, &[], &settings)?;
    let launch = warpsmith_diff::derive_launch(&case, Some(&launch), &settings)?;
    Mutator::new(case.module(), &launch, interpreter).map_err(|error| Error::format(path, error))?;
    Ok((case, launch))
}
