//! Chooses which of the own back end's cases ptxas sees. It costs more than the whole rest of the loop, so it gets each
//! form of instruction that it has not yet taken on so old a target, and a sample of the others.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use warpsmith_diff::{Program, Verdict};

use super::batch::{Harvest, bisect};
use super::source::{Seeded, joined};
use super::{Search, Source, Track};
use crate::{Assemble, Error, parallel};

/// One case in so many is sampled. It is prime, so that the sample moves through the batch.
const SAMPLE: u64 = 251;

/// A processor's number, and ten times a version of PTX.
type Level = [u32; 2];

/// For each form that ptxas has seen, the lowest processor and the lowest version that it came with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Forms(BTreeMap<String, Level>);

/// A case, and its forms that were new when its round began.
pub(super) struct Candidate {
    seed: u64,
    level: Level,
    forms: Vec<String>,
    is_sampled: bool,
}

/// The forms at the start of a round, and those of one batch on top.
pub(super) struct Overlay<'a> {
    earlier: &'a Forms,
    here: Forms,
}

impl Forms {
    pub(super) fn overlay(&self) -> Overlay<'_> {
        Overlay { earlier: self, here: Forms::default() }
    }

    fn covers(&self, form: &str, level: Level) -> bool {
        self.0.get(form).is_some_and(|lowest| lowest[0] <= level[0] && lowest[1] <= level[1])
    }

    /// Returns whether that was news.
    fn add(&mut self, form: &str, level: Level) -> bool {
        let is_new = !self.covers(form, level);
        if is_new {
            let lowest = self.0.entry(form.to_owned()).or_insert(level);
            *lowest = [lowest[0].min(level[0]), lowest[1].min(level[1])];
        }
        is_new
    }
}

impl Overlay<'_> {
    pub(super) fn candidate(&mut self, seed: u64, program: &Program, assemble: Assemble) -> Option<Candidate> {
        let module = program.module();
        let processor = module.target.first().and_then(|name| name.parse::<warpsmith_ptx::Target>().ok());
        let version = 10 * u32::from(module.version.major) + u32::from(module.version.minor);
        let level = [processor.map_or(0, |target| target.sm.into()), version];
        let mut forms = Vec::new();
        module.for_each_form(|form| {
            if !self.earlier.covers(form, level) && self.here.add(form, level) {
                forms.push(form.to_owned());
            }
        });
        let is_sampled = assemble == Assemble::All || seed.is_multiple_of(SAMPLE);
        (is_sampled || !forms.is_empty()).then_some(Candidate { seed, level, forms, is_sampled })
    }
}

impl Search<'_> {
    /// `harvests` has, for each batch, one harvest for each compiler.
    pub(super) fn assemble_new_forms(&self, tracks: &mut [Track], harvests: &mut [Vec<Harvest>]) -> Result<(), Error> {
        for (index, (source, track)) in self.sources.iter().zip(tracks).enumerate() {
            let mut forms = track.forms.clone();
            let mut is_wanted = |Candidate { level, forms: own, is_sampled, .. }: &Candidate| {
                own.iter().fold(*is_sampled, |wanted, form| forms.add(form, *level) | wanted)
            };
            let mut choose =
                |harvest: &Harvest| harvest.candidates.iter().filter(|it| is_wanted(it)).map(|it| it.seed).collect();
            let chosen: Vec<Vec<u64>> = harvests.iter().map(|per_compiler| choose(&per_compiler[index])).collect();
            let refused =
                parallel::map(&chosen, self.budget.jobs, &|| false, &|seeds| self.refused(source, track, seeds));
            for ((per_compiler, chosen), refused) in harvests.iter_mut().zip(&chosen).zip(refused) {
                let (harvest, refused) = (&mut per_compiler[index], refused?);
                harvest.totals.assembled += chosen.len() as u64;
                harvest.totals.agreed -= refused.len() as u64;
                harvest.totals.failed += refused.len() as u64;
                harvest.failures.extend(refused.into_iter().map(|seed| (seed, Verdict::InvalidPtx)));
            }
            track.forms = forms;
        }
        Ok(())
    }

    /// Those of `seeds`, all of one batch, whose PTX is not valid.
    fn refused(&self, source: &Source, track: &Track, seeds: &[u64]) -> Result<Vec<u64>, Error> {
        let (Some(ptxas), Some(&first)) = (&source.ptxas, seeds.first()) else { return Ok(Vec::new()) };
        let config = source.config(first, &track.rules);
        let cases = seeds.iter().map(|&seed| source.case(&config, seed));
        let cases = cases.collect::<Result<Vec<_>, _>>()?;
        let mut attempt = |cases: &[Seeded]| {
            let settings = self.settings(&cases[0].launch().flags);
            let failure = match source.compiler.compile(&joined(cases), &settings)? {
                Ok(ptx) => ptxas.refusal(&ptx, &settings)?,
                Err(failure) => Some(failure),
            };
            Ok(failure.map(|failure| (failure.verdict, failure.message)))
        };
        let mut refused = Vec::new();
        for part in cases.chunks(if source.can_batch() { cases.len() } else { 1 }) {
            refused.extend(bisect(part, &mut attempt)?.into_iter().map(|(case, _)| case.seed));
        }
        Ok(refused)
    }
}
