//! Gives ptxas the own back end's cases that hold something new.

use warpsmith_diff::{Build, Verdict};

use super::batch::BatchResult;
use super::seeded::{bisect, joined};
use super::{Search, Source, Track};
use crate::Error;

impl Search<'_> {
    /// `results` has, for each batch, one result for each compiler.
    pub(super) fn assemble_new_forms(
        &self,
        tracks: &mut [Track],
        results: &mut [Vec<BatchResult>],
    ) -> Result<(), Error> {
        for (index, (source, track)) in self.sources.iter().zip(tracks).enumerate() {
            // A round that is cut short is run again, so its forms count as seen only at the end.
            let mut forms = track.forms.clone();
            let chosen = forms.choose(&results.iter().map(|each| &each[index].candidates[..]).collect::<Vec<_>>());
            let refused = self.workers.map(chosen.iter(), |seeds| self.refused(source, track, seeds));
            for ((per_compiler, chosen), refused) in results.iter_mut().zip(&chosen).zip(refused) {
                let result = &mut per_compiler[index];
                let refused = refused?;
                result.totals.assembled += chosen.len() as u64;
                result.totals.agreed -= refused.len() as u64;
                result.totals.failed += refused.len() as u64;
                result.failures.extend(refused.into_iter().map(|seed| (seed, Verdict::InvalidPtx)));
            }
            track.forms = forms;
        }
        Ok(())
    }

    /// Those of `seeds`, all of one batch, whose PTX is not valid.
    fn refused(&self, source: &Source, track: &Track, seeds: &[u64]) -> Result<Vec<u64>, Error> {
        let Some(&first) = seeds.first() else { return Ok(Vec::new()) };
        let maker = source.maker(first, &track.rules);
        let cases = seeds.iter().map(|&seed| maker.case(seed)).collect::<Result<Vec<_>, _>>()?;
        let refused = bisect(&cases, |part| {
            let settings = self.settings(&part[0].launch().flags);
            let refusal = match Build::unassembled(&joined(part), &source.compiler, &settings)? {
                Ok(build) => build.refusal(&settings)?,
                Err(report) => Some(*report),
            };
            Ok(refusal.map(|report| (report.verdict, report.message)))
        })?;
        Ok(refused.into_iter().map(|(seed, _)| seed).collect())
    }
}
