//! Turns a failing case into a finding, or into one more rule for a bug that is already known.

use super::seeded::Seeded;
use super::track::Suspect;
use super::{Progress, Search, Source, Track};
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
