//! Turns a failing case into a finding, or into one more rule for a bug that is already known.

use std::path::Path;

use warpsmith_diff::Verdict;
use warpsmith_smith::Traits;

use super::{Progress, Search, Track};
use crate::pending::{CaseId, PendingPrograms};
use crate::{Campaign, Damage, Error, Finding};

impl Search<'_> {
    /// Deals with the first pending case of the compiler at `index`. It stays pending if that is cut short.
    pub(super) fn examine_next(&self, campaign: &mut Campaign, index: usize) -> Result<(), Error> {
        let source = &self.sources[index];
        if source.is_ptxas() {
            return self.examine_ptx(campaign, index);
        }
        let programs = PendingPrograms::of(&campaign.folder);
        let read = |id| {
            let (case, launch) = programs.read(id)?;
            let traits = warpsmith_smith::traits(case.module());
            Ok(((case, launch), traits))
        };
        let Some((seed, (original, launch))) = self.next_pending(campaign, index, read) else { return Ok(()) };
        let (verdict, why) = match self.reduce(source, &original, &launch)? {
            Ok(reproducer) => {
                let finding = Finding::new(&reproducer, seed, reproducer.traits_to_avoid(&original));
                return self.settle(campaign, index, finding, |it, parent| it.write(&reproducer, parent));
            }
            Err(why) => why,
        };
        campaign.state.tracks[index].pending.pop_front();
        campaign.state.totals.withdraw_failure(verdict, &why);
        Ok(())
    }

    /// The seed and the program of the first pending case that needs a reduction. One that a newer rule would have kept from
    /// being made needs none.
    pub(super) fn next_pending<T>(
        &self,
        campaign: &mut Campaign,
        index: usize,
        read: impl Fn(CaseId) -> Result<(T, Traits), Error>,
    ) -> Option<(u64, T)> {
        let track = &mut campaign.state.tracks[index];
        loop {
            let failure = *track.pending.front()?;
            match read(CaseId { seed: failure.seed, compiler: index }) {
                Ok((_, traits)) if track.explains(failure, &traits) => {}
                Ok((program, _)) => {
                    let compiler = self.sources[index].compiler.name();
                    (self.watch)(Progress::Reducing { compiler, seed: failure.seed });
                    return Some((failure.seed, program));
                }
                Err(error) => {
                    campaign
                        .state
                        .totals
                        .withdraw_failure(Verdict::Inconclusive, "the program of a pending case cannot be read");
                    campaign.damage.push(Damage::Pending(error.with_causes()));
                }
            }
            track.pending.pop_front();
        }
    }

    /// Ends the first pending case, which was reduced to `finding`. That is written if its bug is new.
    pub(super) fn settle(
        &self,
        campaign: &mut Campaign,
        index: usize,
        mut finding: Finding,
        write: impl FnOnce(&mut Finding, &Path) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let bug = if let Some(name) = self.sources[index].knows(&finding) {
            *campaign.state.totals.known.entry(name.clone()).or_default() += 1;
            name
        } else if let Some(earlier) = campaign.findings.iter().find(|earlier| earlier.covers(&finding)) {
            earlier.signature.clone()
        } else {
            write(&mut finding, &campaign.folder)?;
            (self.watch)(Progress::Found(&finding));
            campaign.findings.push(finding.clone());
            finding.signature
        };
        self.steer(&mut campaign.state.tracks[index], bug, finding.avoid);
        Ok(())
    }

    /// Ends the first pending case, which showed `bug`, and which `rule` would have kept from being made.
    pub(super) fn steer(&self, track: &mut Track, bug: String, rule: Traits) {
        if self.plan.steer {
            track.settle(bug, rule);
        } else {
            track.pending.pop_front();
        }
    }
}
