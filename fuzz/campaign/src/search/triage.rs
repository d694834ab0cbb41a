//! Turns a failing case into a finding, or into one more rule for a bug that is already known.

use warpsmith_diff::{Case, Compiler, Evidence, Settings, Verdict, check, run_ir};
use warpsmith_launch::Launch;
use warpsmith_reducer::{Candidate, CompilerFault, Error as ReduceError, reduce};

use super::expose::expose;
use super::seeded::Seeded;
use super::track::Suspect;
use super::{Progress, Search, Source, Track};
use crate::finding::Specimen;
use crate::{Campaign, Error, Finding};

impl Search<'_> {
    /// Deals with the first suspect of the compiler at `index`. It stays pending if that is cut short.
    pub(super) fn examine_next(&self, campaign: &mut Campaign, index: usize) -> Result<(), Error> {
        let (source, track) = (&self.sources[index], &mut campaign.state.tracks[index]);
        let Some((suspect, original)) = next_unexplained(source, track)? else { return Ok(()) };
        (self.watch)(Progress::Reducing { compiler: source.compiler.name(), seed: suspect.seed });
        let specimen = match self.reduce(source, &original)? {
            Ok(specimen) => specimen,
            Err(doubt) => {
                track.pending.pop_front();
                campaign.state.totals.withdraw_failure(&doubt);
                return Ok(());
            }
        };

        let rule = warpsmith_smith::culprit(original.module(), specimen.case.module());
        let mut finding = Finding::new(&specimen, suspect.seed, rule.clone());
        let bug = if let Some(name) = source.knows(&finding) {
            *campaign.state.totals.known.entry(name.clone()).or_default() += 1;
            name
        } else if let Some(earlier) = campaign.findings.iter().find(|earlier| earlier.covers(&finding)) {
            earlier.signature.clone()
        } else {
            finding.write(&specimen, &campaign.folder)?;
            (self.watch)(Progress::Found(&finding));
            campaign.findings.push(finding.clone());
            finding.signature
        };
        if self.plan.steer {
            track.settle(bug, rule);
        } else {
            track.pending.pop_front();
        }
        Ok(())
    }

    /// The smallest case that fails as `original` does, or why that failure is no finding.
    fn reduce<'s>(&self, source: &'s Source, original: &Seeded) -> Result<Result<Specimen<'s>, String>, Error> {
        let (compiler, settings) = (&source.compiler, self.settings(&[]));
        let (case, mut launch) = (Case::parse(original.module().to_string())?, original.launch().clone());
        launch.clear_expects();
        let mut options = warpsmith_reducer::Options::default();
        options.jobs = self.budget.jobs;
        let reduced = CompilerFault::find(&case, Some(&launch), compiler, &settings).and_then(|mut fault| {
            match fault.require_reference() {
                // The own back end is the usual second opinion, and no other compiler need take the case at all.
                Err(ReduceError::NoReference(_)) if source.is_own() => {}
                found => _ = found?,
            }
            reduce(fault.input().clone(), &fault, &fault.options(&options)?)
        });
        match reduced {
            Ok(reduced) => {
                let best = &reduced.best;
                let specimen = examine(Case::parse(best.text())?, launch_of(best), compiler, &settings)?;
                if specimen.report.verdict.is_compiler_fault() {
                    return Ok(Ok(specimen));
                }
            }
            Err(ReduceError::Check(error)) => return Err(error.into()),
            Err(ReduceError::Io(source)) => return Err(Error::io("write to", &std::env::temp_dir())(source)),
            // With no second opinion, the oracle itself may be at fault.
            Err(doubt @ ReduceError::NoReference(_)) => return Ok(Err(doubt.to_string())),
            // What cannot be reduced may still be a finding as it is.
            Err(_) => {}
        }
        let specimen = examine(case, launch, compiler, &settings)?;
        Ok(match specimen.report.verdict {
            verdict if verdict.is_compiler_fault() => Ok(specimen),
            Verdict::Agree => Err("it failed once, and not again by itself".into()),
            _ => Err(specimen.report.message),
        })
    }
}

/// Gives a case the whole check, which every finding must pass, whatever its batch and the reducer made of it.
fn examine<'a>(
    case: Case,
    mut launch: Launch,
    compiler: &'a Compiler,
    settings: &Settings,
) -> Result<Specimen<'a>, Error> {
    let settings = settings.for_launch(&launch);
    // A crash that needs no flags has an empty launch, which fits no kernel.
    let given = Some(&launch).filter(|&launch| *launch != Launch::default());
    let mut report = check(&case, given, compiler, &settings)?;
    if let Evidence::Value(mismatch) = &report.evidence
        && report.launch.is_none()
    {
        let outcome = run_ir(&case, &launch, &settings)?;
        if expose(&mut launch, mismatch, &outcome).is_some() {
            report = check(&case, Some(&launch), compiler, &settings)?;
        }
    }
    Ok(Specimen { case, launch, report, compiler })
}

/// Drops the suspects that a newer rule would have kept from being made, up to the first other one.
fn next_unexplained(source: &Source, track: &mut Track) -> Result<Option<(Suspect, Seeded)>, Error> {
    while let Some(&suspect) = track.pending.front() {
        let (older, newer) = track.rules.split_at(suspect.rules);
        let case = source.maker(suspect.seed, older).case(suspect.seed)?;
        let traits = warpsmith_smith::traits(case.module());
        if !newer.iter().any(|rule| rule.is_subset(&traits)) {
            return Ok(Some((suspect, case)));
        }
        track.pending.pop_front();
    }
    Ok(None)
}

/// A crash needs no more of a launch than its flags.
fn launch_of(reduced: &Candidate) -> Launch {
    let mut launch = reduced.launch().cloned().unwrap_or_default();
    launch.flags = reduced.flags().to_vec();
    launch
}
