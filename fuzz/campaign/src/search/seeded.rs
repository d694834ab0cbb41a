//! The cases of a campaign, and how several share one run of a compiler.

use std::borrow::Cow;

use warpsmith_diff::{Case, Verdict};
use warpsmith_ir::Module;
use warpsmith_launch::Launch;

use crate::Error;

/// A case and its seed.
pub(super) struct Seeded {
    pub(super) seed: u64,
    kernel: Kernel,
}

enum Kernel {
    /// It can share a module with others of its batch.
    Joinable(warpsmith_smith::Case),
    Alone(Case, Launch),
}

/// Why a module could not be run.
pub(super) type Refusal = (Verdict, String);

impl Seeded {
    pub(super) fn joinable(seed: u64, case: warpsmith_smith::Case) -> Self {
        Seeded { seed, kernel: Kernel::Joinable(case) }
    }

    pub(super) fn alone(seed: u64, module: Module, launch: Launch) -> Self {
        Seeded { seed, kernel: Kernel::Alone(Case::from_module(module), launch) }
    }

    /// For a case that will be compiled by itself, which then takes no copy of its module.
    pub(super) fn into_alone(self) -> Self {
        match self.kernel {
            Kernel::Joinable(case) => Seeded::alone(self.seed, case.module, case.launch),
            Kernel::Alone(..) => self,
        }
    }

    pub(super) fn module(&self) -> &Module {
        match &self.kernel {
            Kernel::Joinable(case) => &case.module,
            Kernel::Alone(case, _) => case.module(),
        }
    }

    pub(super) fn launch(&self) -> &Launch {
        match &self.kernel {
            Kernel::Joinable(case) => &case.launch,
            Kernel::Alone(_, launch) => launch,
        }
    }

    fn as_joinable(&self) -> Option<&warpsmith_smith::Case> {
        if let Kernel::Joinable(case) = &self.kernel { Some(case) } else { None }
    }
}

/// One case, or several joinable ones, as one module.
pub(super) fn joined(cases: &[Seeded]) -> Cow<'_, Case> {
    match cases {
        [Seeded { kernel: Kernel::Alone(case, _), .. }] => Cow::Borrowed(case),
        [only] => Cow::Owned(Case::from_module(only.module().clone())),
        _ => {
            let members: Vec<_> = cases.iter().filter_map(Seeded::as_joinable).collect();
            Cow::Owned(Case::from_module(warpsmith_smith::batch(&members)))
        }
    }
}

/// Tries the cases of one batch together if they can be, and where that fails, each half. Gives the seeds of the single
/// cases that fail.
pub(super) fn bisect<'a>(
    cases: &'a [Seeded],
    mut attempt: impl FnMut(&'a [Seeded]) -> Result<Option<Refusal>, Error>,
) -> Result<Vec<(u64, Refusal)>, Error> {
    let together = if cases.iter().all(|case| case.as_joinable().is_some()) { cases.len().max(1) } else { 1 };
    let mut parts: Vec<&[Seeded]> = cases.chunks(together).rev().collect();
    let mut failures = Vec::new();
    while let Some(part) = parts.pop() {
        match (attempt(part)?, part) {
            (None, _) => {}
            (Some(refusal), [only]) => failures.push((only.seed, refusal)),
            (Some(_), _) => {
                let (front, back) = part.split_at(part.len() / 2);
                parts.extend([back, front]);
            }
        }
    }
    Ok(failures)
}
