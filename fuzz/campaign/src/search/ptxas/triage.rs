//! Reduces PTX that ptxas gets wrong, and asks for a second opinion.

use std::path::Path;

use warpsmith_diff::{Compiler, Trial, Verdict};
use warpsmith_reducer::{AssemblerFault, Error as ReduceError, Options, Reducible, reduce};

use super::{PtxCase, REDUCED_TOGETHER};
use crate::finding::PtxReproducer;
use crate::pending::PendingPrograms;
use crate::search::Search;
use crate::{Campaign, Error, Finding, store};

/// The folder, in that of a campaign, of the cases that no level or release of ptxas gets right.
const UNCONFIRMED: &str = "unconfirmed";

/// Such a case is no finding, but it shows a fault of ptxas or of an executor to whoever reads it.
fn keep_unconfirmed(case: &mut Finding, reproducer: &PtxReproducer, campaign: &Path) -> Result<(), Error> {
    let folder = campaign.join(UNCONFIRMED);
    store::create_folder(&folder)?;
    let mut earlier = store::folders_in(&folder)?.into_iter().filter_map(|inner| Finding::open(&inner).ok());
    if earlier.any(|earlier| earlier.covers(case)) { Ok(()) } else { case.write_ptx(reproducer, &folder) }
}

impl Search<'_> {
    /// Deals with the first pending cases of the ptxas at `index`. Those whose reduction is cut short stay pending.
    pub(in crate::search) fn examine_ptx(&self, campaign: &mut Campaign, index: usize) -> Result<(), Error> {
        let (seeds, cases): (Vec<u64>, Vec<PtxCase>) = self.first_pending(campaign, index).into_iter().unzip();
        let reduce = |case, compiler: &Compiler| self.reproducer(compiler, &case);
        let compiler = &self.sources[index].compiler;
        let outcomes = compiler.sharing_nvdisasm(cases, &self.workers, &self.settings(&[]), reduce)?;
        let mut ending = Ok(());
        for (seed, outcome) in seeds.into_iter().zip(outcomes) {
            let pending = &mut campaign.state.tracks[index].pending;
            let position = pending.iter().position(|failure| failure.seed == seed);
            match (outcome, position) {
                (Ok(outcome), Some(position)) => {
                    pending.make_contiguous()[..=position].rotate_right(1);
                    self.conclude(campaign, index, seed, outcome)?;
                }
                (Ok(_), None) => {}
                (Err(error), _) => ending = ending.and(Err(error)),
            }
        }
        ending
    }

    /// The cases to reduce next, with their seeds. They stay pending.
    fn first_pending(&self, campaign: &mut Campaign, index: usize) -> Vec<(u64, PtxCase)> {
        let programs = PendingPrograms::of(&campaign.folder);
        let mut cases = Vec::new();
        let mut taken = Vec::new();
        while cases.len() < REDUCED_TOGETHER
            && let Some(case) = self.next_pending(campaign, index, |id| programs.read_ptx(id))
        {
            cases.push(case);
            taken.extend(campaign.state.tracks[index].pending.pop_front());
        }
        taken.into_iter().rev().for_each(|failure| campaign.state.tracks[index].pending.push_front(failure));
        cases
    }

    /// Ends the first pending case.
    fn conclude(
        &self,
        campaign: &mut Campaign,
        index: usize,
        seed: u64,
        outcome: Result<PtxReproducer, String>,
    ) -> Result<(), Error> {
        let why = match outcome {
            Ok(reproducer) => {
                let mut finding = Finding::of_ptx(&reproducer, seed);
                if reproducer.is_confirmed() {
                    return self.settle(campaign, index, finding, |it, parent| it.write_ptx(&reproducer, parent));
                }
                keep_unconfirmed(&mut finding, &reproducer, &campaign.folder)?;
                let why = format!("no other level or release of ptxas is right: {}", finding.signature);
                self.steer(&mut campaign.state.tracks[index], finding.signature, finding.avoid);
                why
            }
            Err(why) => {
                campaign.state.tracks[index].pending.pop_front();
                why
            }
        };
        campaign.state.totals.withdraw_failure(Verdict::Inconclusive, &why);
        Ok(())
    }

    /// The smallest case that fails as `original` does, or why that failure is no finding.
    fn reproducer(&self, compiler: &Compiler, original: &PtxCase) -> Result<Result<PtxReproducer, String>, Error> {
        match self.try_reproducer(compiler, original) {
            Ok(reproducer) => Ok(Ok(reproducer)),
            Err(ReduceError::Check(error)) => Err(error.into()),
            Err(ReduceError::Io(source)) => Err(Error::io("write to", &std::env::temp_dir())(source)),
            Err(error) => Ok(Err(error.to_string())),
        }
    }

    fn try_reproducer(&self, compiler: &Compiler, original: &PtxCase) -> Result<PtxReproducer, ReduceError> {
        let settings = self.settings_for(original);
        let options = Options::default();
        let mut fault = AssemblerFault::find(&original.ptx, Some(&original.launch), compiler, &settings, &options)?;
        let reproducer = self.reduced(&fault, compiler, original)?;
        // Few reductions slip to a fault that every level has, so only those are made again with the slower test.
        if !reproducer.is_confirmed() && fault.keep_right_level()?.is_some() {
            return self.reduced(&fault, compiler, original);
        }
        Ok(reproducer)
    }

    fn reduced(
        &self,
        fault: &AssemblerFault,
        compiler: &Compiler,
        original: &PtxCase,
    ) -> Result<PtxReproducer, ReduceError> {
        let mut options = Options::default();
        options.time_limit = self.deadline.time_to_stop();
        let reduced = reduce(fault.input().clone(), fault, &options)?;
        // Half a reduction would give the bug a wrong signature, so the case stays pending.
        if !reduced.is_minimal {
            return Err(warpsmith_diff::Error::Interrupted.into());
        }
        let launch = reduced.best.launch().unwrap_or(&original.launch).clone();
        let case = PtxCase { ptx: reduced.best.text().to_owned(), launch };
        let compilers = std::slice::from_ref(compiler);
        let trial = Trial::of_ptx(&case.ptx, Some(&case.launch), compilers, &self.settings_for(&case))?;
        let result = trial.results.into_iter().find(|result| result.report.verdict.is_compiler_fault());
        let result =
            result.ok_or_else(|| ReduceError::DoesNotFail("it failed once, and not again by itself".into()))?;
        Ok(PtxReproducer { module: warpsmith_ptx::parse(&case.ptx)?, case, result })
    }
}

#[cfg(test)]
mod tests {
    use warpsmith_diff::Settings;
    use warpsmith_launch::Launch;
    use warpsmith_testkit::tool;

    use super::*;
    use crate::state::State;

    #[test]
    fn an_unconfirmed_case_is_kept_once_and_is_no_finding() {
        let Some(_) = tool("ptxas").zip(tool("nvdisasm")) else { return };
        let ptx = ".version 8.0 .target sm_80 .address_size 64 .entry k() { ret; }".to_owned();
        let case = PtxCase { ptx, launch: Launch::default() };
        let compilers = [Compiler::find("ptxas").unwrap()];
        let mut trial = Trial::of_ptx(&case.ptx, Some(&case.launch), &compilers, &Settings::default()).unwrap();
        let module = warpsmith_ptx::parse(&case.ptx).unwrap();
        let reproducer = PtxReproducer { case, module, result: trial.results.remove(0) };

        let campaign = tempfile::tempdir().unwrap();
        for seed in [1, 2] {
            keep_unconfirmed(&mut Finding::of_ptx(&reproducer, seed), &reproducer, campaign.path()).unwrap();
        }
        let count = |folder: &Path| Campaign::with_findings(folder, State::default()).unwrap().findings.len();
        assert_eq!([count(campaign.path()), count(&campaign.path().join(UNCONFIRMED))], [0, 1]);
    }
}
