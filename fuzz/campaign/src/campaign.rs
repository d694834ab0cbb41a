//! A campaign's folder: its state in `campaign.json`, and a folder for each finding.
//!
//! A finding is written the moment that it is made, and the state after each round. A killed run so repeats at most
//! one round, whose findings it then already has.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::reach::Reach;
use crate::search::{Search, Track};
use crate::timeline::{Sample, Timeline};
use crate::{Budget, Coverage, Error, Finding, Plan, Progress, Shard, Totals, finding, store};

pub(crate) const STATE: &str = "campaign.json";

/// What `campaign.json` holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    version: u32,
    pub(crate) plan: Plan,
    /// The shards that this campaign was merged from; empty for one that ran.
    pub(crate) merged: Vec<Shard>,
    /// Every seed of the shard below this has been run.
    pub(crate) next_seed: u64,
    /// How many batches the next round has.
    pub(crate) round: usize,
    /// One for each compiler of the plan.
    pub(crate) tracks: Vec<Track>,
    pub(crate) totals: Totals,
    pub(crate) reach: Reach,
    pub(crate) timeline: Timeline,
}

impl State {
    pub(crate) fn new(plan: Plan) -> Self {
        State { version: store::VERSION, plan, ..State::default() }
    }
}

/// What a campaign has done so far.
#[derive(Clone, Debug)]
pub struct Campaign {
    pub(crate) folder: PathBuf,
    pub(crate) state: State,
    pub(crate) findings: Vec<Finding>,
}

impl Campaign {
    /// Runs `plan` in `folder` until `budget` is spent, going on from what the folder holds. Writes `report.html`
    /// there.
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

    /// The time of all its runs.
    pub fn seconds(&self) -> f64 {
        self.state.timeline.seconds()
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
            return Campaign::with_findings(folder, State { tracks, ..State::new(plan.clone()) });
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

    /// The campaign of `state`, with the findings that `folder` holds.
    pub(crate) fn with_findings(folder: &Path, state: State) -> Result<Self, Error> {
        let folders = store::folders_in(folder)?.into_iter().filter(|folder| folder.join(finding::RECORD).exists());
        let mut findings = folders.map(|folder| Finding::open(&folder)).collect::<Result<Vec<_>, _>>()?;
        findings.sort_by_key(|finding| finding.seed);
        Ok(Campaign { folder: folder.to_owned(), state, findings })
    }

    pub(crate) fn sample(&mut self, seconds: f64) {
        let State { timeline, reach, .. } = &mut self.state;
        let findings = self.findings.len();
        timeline.push(Sample { seconds, findings, traits: reach.traits.len(), opcodes: reach.opcodes.len() });
    }

    pub(crate) fn save(&self) -> Result<(), Error> {
        store::write(&self.folder, STATE, &store::json(&self.state))
    }
}

fn first_difference(stored: &Plan, given: &Plan) -> Option<String> {
    let (stored, given) = (serde_json::to_value(stored).ok()?, serde_json::to_value(given).ok()?);
    let (name, value) = stored.as_object()?.iter().find(|(name, value)| given[name] != **value)?;
    Some(format!("{name} = {value}"))
}
