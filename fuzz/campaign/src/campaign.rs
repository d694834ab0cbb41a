//! A campaign's folder: its state in `campaign.json`, and a folder for each finding.
//!
//! A finding is written the moment that it is made, and the state after each round. A killed run so repeats at most
//! one round, whose findings it then already has.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::reach::Reach;
use crate::search::{Search, Track};
use crate::{Budget, Coverage, Error, Finding, Plan, Progress, Shard, finding, store};

const STATE: &str = "campaign.json";
/// The plot needs no more points than this.
const MAX_SAMPLES: usize = 512;

/// How the cases ended. A case counts once for each compiler.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Totals {
    pub cases: u64,
    pub agreed: u64,
    /// The compiler was at fault, in a new way or not.
    pub failed: u64,
    /// The compiler does not take the case.
    pub rejected: u64,
    pub inconclusive: u64,
    /// How many cases went to ptxas.
    pub assembled: u64,
    /// Why cases were rejected or inconclusive, and how many.
    pub reasons: BTreeMap<String, u64>,
    /// The known deviations and corpus cases that were met again, and how often.
    pub known: BTreeMap<String, u64>,
}

impl Totals {
    pub(crate) fn add(&mut self, other: &Totals) {
        self.cases += other.cases;
        self.agreed += other.agreed;
        self.failed += other.failed;
        self.rejected += other.rejected;
        self.inconclusive += other.inconclusive;
        self.assembled += other.assembled;
        for (sum, more) in [(&mut self.reasons, &other.reasons), (&mut self.known, &other.known)] {
            more.iter().for_each(|(name, count)| *sum.entry(name.clone()).or_default() += count);
        }
    }
}

/// The campaign at one moment.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(crate) seconds: f64,
    pub(crate) findings: usize,
    pub(crate) traits: usize,
    pub(crate) opcodes: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    version: u32,
    pub(crate) plan: Plan,
    /// The shards that this campaign was merged from; empty for one that ran.
    merged: Vec<Shard>,
    /// Every seed of the shard below this has been run.
    pub(crate) next_seed: u64,
    /// How many batches the next round has.
    pub(crate) round: usize,
    /// One for each compiler of the plan.
    pub(crate) tracks: Vec<Track>,
    pub(crate) totals: Totals,
    pub(crate) reach: Reach,
    pub(crate) timeline: Vec<Sample>,
}

/// What a campaign has done so far.
#[derive(Clone, Debug)]
pub struct Campaign {
    pub(crate) folder: PathBuf,
    pub(crate) state: State,
    pub(crate) findings: Vec<Finding>,
}

impl Campaign {
    /// Runs `plan` in `folder` until `budget` is spent, going on from what the folder holds. Writes `report.html` there.
    pub fn run(
        folder: &Path,
        plan: &Plan,
        budget: &Budget,
        watch: &(dyn Fn(Progress<'_>) + Sync),
    ) -> Result<Self, Error> {
        let search = Search::new(plan, budget, watch)?;
        let _lock = store::lock(folder)?;
        let mut campaign = Campaign::resume(folder, plan)?;
        campaign.save()?;
        search.run(&mut campaign)?;
        campaign.write_page(None)?;
        Ok(campaign)
    }

    /// Reads the campaign in `folder`.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        Campaign::with_findings(folder, store::read_json(&folder.join(STATE))?)
    }

    /// Gathers campaigns, as a rule the shards of one, in the new `folder`. Of each bug it keeps the earliest finding.
    pub fn merge(folder: &Path, parts: &[Campaign]) -> Result<Self, Error> {
        let first = parts.first().ok_or_else(|| Error::Usage("there is nothing to merge".into()))?;
        let _lock = store::lock(folder)?;
        if folder.join(STATE).exists() {
            return Err(Error::Usage(format!("{} already holds a campaign", folder.display())));
        }
        let plan = Plan { shard: Shard::default(), ..first.state.plan.clone() };
        let mut merged = Campaign::with_findings(folder, State { version: store::VERSION, plan, ..State::default() })?;
        let mut findings: Vec<&Finding> = parts.iter().flat_map(|part| &part.findings).collect();
        findings.sort_by_key(|finding| finding.seed);
        for finding in findings {
            if !merged.findings.iter().any(|kept| kept.covers(finding)) {
                merged.findings.push(finding.copy_to(folder)?);
            }
        }
        parts.iter().for_each(|part| merged.state.absorb(&part.state));
        merged.state.timeline = merged_timeline(parts);
        merged.sample(merged.seconds());
        merged.save()?;
        merged.write_page(None)?;
        Ok(merged)
    }

    /// One for each bug, by the seed that first showed it.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn totals(&self) -> &Totals {
        &self.state.totals
    }

    /// How many failing cases are still to be reduced. The next run starts with them.
    pub fn pending(&self) -> usize {
        self.state.tracks.iter().map(|track| track.pending.len()).sum()
    }

    /// The shards that a merged campaign lacks.
    pub fn missing_shards(&self) -> Vec<Shard> {
        let count = self.state.merged.first().map_or(0, |shard| shard.count);
        (0..count).map(|index| Shard { index, count }).filter(|shard| !self.state.merged.contains(shard)).collect()
    }

    /// The time of all its runs.
    pub fn seconds(&self) -> f64 {
        self.state.timeline.last().map_or(0.0, |sample| sample.seconds)
    }

    /// The operations and types of the compared cases, against all that the generator makes.
    pub fn ir_coverage(&self) -> Coverage {
        self.state.reach.of_ir()
    }

    /// The opcodes of the compared PTX, against the instructions that the emulator runs.
    pub fn ptx_coverage(&self) -> Coverage {
        self.state.reach.of_ptx()
    }

    fn resume(folder: &Path, plan: &Plan) -> Result<Self, Error> {
        if !folder.join(STATE).exists() {
            let tracks = vec![Track::default(); plan.compilers.len()];
            let state = State { version: store::VERSION, plan: plan.clone(), tracks, ..State::default() };
            return Campaign::with_findings(folder, state);
        }
        let campaign = Campaign::open(folder)?;
        if !campaign.state.merged.is_empty() {
            return Err(Error::Usage(format!("{} was merged from shards; resume those", folder.display())));
        } else if let Some(difference) = first_difference(&campaign.state.plan, plan) {
            let advice = "give the same options to resume it, or another folder";
            return Err(Error::Usage(format!("{} holds a campaign with {difference}; {advice}", folder.display())));
        } else if !campaign.state.tracks.iter().all(Track::is_whole)
            || campaign.state.tracks.len() != plan.compilers.len()
        {
            return Err(Error::format(&folder.join(STATE), "its tracks are damaged"));
        }
        Ok(campaign)
    }

    fn with_findings(folder: &Path, state: State) -> Result<Self, Error> {
        let folders = store::folders_in(folder)?.into_iter().filter(|folder| folder.join(finding::RECORD).exists());
        let mut findings = folders.map(|folder| Finding::open(&folder)).collect::<Result<Vec<_>, _>>()?;
        findings.sort_by_key(|finding| finding.seed);
        Ok(Campaign { folder: folder.to_owned(), state, findings })
    }

    pub(crate) fn sample(&mut self, seconds: f64) {
        let State { timeline, reach, .. } = &mut self.state;
        if timeline.len() >= MAX_SAMPLES {
            *timeline = timeline.iter().copied().step_by(2).collect();
        }
        let findings = self.findings.len();
        timeline.push(Sample { seconds, findings, traits: reach.traits.len(), opcodes: reach.opcodes.len() });
    }

    pub(crate) fn save(&self) -> Result<(), Error> {
        store::write(&self.folder, STATE, &store::json(&self.state))
    }
}

impl State {
    fn absorb(&mut self, part: &State) {
        self.totals.add(&part.totals);
        self.reach.add(part.reach.clone());
        self.tracks
            .extend(part.tracks.iter().map(|track| Track { pending: track.pending.clone(), ..Track::default() }));
        self.merged.extend(if part.merged.is_empty() { std::slice::from_ref(&part.plan.shard) } else { &part.merged });
        for compiler in &part.plan.compilers {
            if !self.plan.compilers.contains(compiler) {
                self.plan.compilers.push(compiler.clone());
            }
        }
    }
}

/// Shards run side by side and find much the same, so at each moment the best of them is a lower bound for all.
fn merged_timeline(parts: &[Campaign]) -> Vec<Sample> {
    let mut samples: Vec<Sample> = parts.iter().flat_map(|part| &part.state.timeline).copied().collect();
    samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let best = samples.iter().scan(Sample::default(), |best, sample| {
        *best = Sample {
            seconds: sample.seconds,
            findings: best.findings.max(sample.findings),
            traits: best.traits.max(sample.traits),
            opcodes: best.opcodes.max(sample.opcodes),
        };
        Some(*best)
    });
    let mut timeline: Vec<Sample> =
        best.collect::<Vec<_>>().into_iter().rev().step_by(samples.len() / MAX_SAMPLES + 1).collect();
    timeline.reverse();
    timeline
}

fn first_difference(stored: &Plan, given: &Plan) -> Option<String> {
    let (stored, given) = (serde_json::to_value(stored).ok()?, serde_json::to_value(given).ok()?);
    let (name, value) = stored.as_object()?.iter().find(|(name, value)| given[name] != **value)?;
    Some(format!("{name} = {value}"))
}
