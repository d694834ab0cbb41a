//! Chooses which of the own back end's cases ptxas sees. It costs more than the whole rest of the loop, so it gets few
//! cases that between them hold each new form of instruction, and each opcode that is new to so old a target.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use serde::{Deserialize, Serialize};
use warpsmith_diff::{Program, Verdict};

use super::batch::{Harvest, bisect};
use super::source::{Seeded, joined};
use super::{Search, Source, Track};
use crate::{Assemble, Error, parallel};

/// One case in so many goes to ptxas whatever it holds. It is prime, so that the sample moves through the batch.
const SAMPLE: u64 = 1021;

/// A processor's number, and ten times a version of PTX.
type Level = [u32; 2];

/// The forms and opcodes that ptxas has seen, each with the lowest processor and the lowest version that it came with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Forms(#[serde(serialize_with = "sorted")] HashMap<String, Level>);

fn sorted<S: serde::Serializer>(forms: &HashMap<String, Level>, serializer: S) -> Result<S::Ok, S::Error> {
    forms.iter().collect::<std::collections::BTreeMap<_, _>>().serialize(serializer)
}

/// A case, and what in it was new when its round began.
pub(super) struct Candidate {
    seed: u64,
    news: Vec<(String, Level)>,
    is_sampled: bool,
}

impl Forms {
    fn covers(&self, name: &str, level: Level) -> bool {
        self.0.get(name).is_some_and(|lowest| lowest[0] <= level[0] && lowest[1] <= level[1])
    }

    fn gain(&self, candidate: &Candidate) -> usize {
        let is_new = |(name, level): &&(String, Level)| !self.covers(name, *level);
        candidate.news.iter().filter(is_new).count() + usize::from(candidate.is_sampled)
    }

    fn add(&mut self, candidate: &Candidate) {
        for (name, level) in &candidate.news {
            let lowest = self.0.entry(name.clone()).or_insert(*level);
            *lowest = [lowest[0].min(level[0]), lowest[1].min(level[1])];
        }
    }

    /// The case of `seed`, whose PTX has these forms, unless ptxas can do without it.
    pub(super) fn candidate(
        &self,
        seed: u64,
        program: &Program,
        forms: &[String],
        assemble: Assemble,
    ) -> Option<Candidate> {
        let module = program.module();
        let processor = module.target.first().and_then(|name| name.parse::<warpsmith_ptx::Target>().ok());
        let version = 10 * u32::from(module.version.major) + u32::from(module.version.minor);
        let level = [processor.map_or(0, |target| target.sm.into()), version];
        // What a target lacks is an opcode. The kinds of operand that it takes are the same on all.
        let names = forms.iter().flat_map(|form| [(form.as_str(), [u32::MAX; 2]), (opcode(form), level)]);
        let news = names.filter(|&(name, level)| !self.covers(name, level));
        let mut news: Vec<_> = news.map(|(name, level)| (name.to_owned(), level)).collect();
        news.sort_unstable();
        news.dedup();
        let is_sampled = assemble == Assemble::All || seed.is_multiple_of(SAMPLE);
        (is_sampled || !news.is_empty()).then_some(Candidate { seed, news, is_sampled })
    }

    /// A greedy cover of all that is new in `batches`: the chosen seeds of each.
    fn choose(&mut self, batches: &[&[Candidate]]) -> Vec<Vec<u64>> {
        let places =
            batches.iter().enumerate().flat_map(|(batch, cases)| (0..cases.len()).map(move |case| (batch, case)));
        let mut queue: BinaryHeap<_> = places.map(|place| (usize::MAX, Reverse(place))).collect();
        let mut chosen = vec![Vec::new(); batches.len()];
        while let Some((earlier_gain, Reverse((batch, case)))) = queue.pop() {
            let candidate = &batches[batch][case];
            match self.gain(candidate) {
                0 => {}
                gain if gain < earlier_gain => queue.push((gain, Reverse((batch, case)))),
                _ => {
                    self.add(candidate);
                    chosen[batch].push(candidate.seed);
                }
            }
        }
        chosen
    }
}

/// A form without its operands.
pub(super) fn opcode(form: &str) -> &str {
    form.split_once(' ').map_or(form, |(opcode, _)| opcode)
}

impl Search<'_> {
    /// `harvests` has, for each batch, one harvest for each compiler.
    pub(super) fn assemble_new_forms(&self, tracks: &mut [Track], harvests: &mut [Vec<Harvest>]) -> Result<(), Error> {
        for (index, (source, track)) in self.sources.iter().zip(tracks).enumerate() {
            let mut forms = track.forms.clone();
            let chosen = forms.choose(&harvests.iter().map(|each| &each[index].candidates[..]).collect::<Vec<_>>());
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
