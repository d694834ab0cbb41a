//! One campaign from the shards of many machines.

use std::path::Path;

use crate::campaign::{STATE, State};
use crate::search::Track;
use crate::timeline::Timeline;
use crate::{Campaign, Error, Finding, Plan, Shard, store};

impl Campaign {
    /// Gathers campaigns, as a rule the shards of one, in the new `folder`. Of each bug it keeps the earliest finding.
    pub fn merge(folder: &Path, parts: &[Campaign]) -> Result<Self, Error> {
        let first = parts.first().ok_or_else(|| Error::Usage("there is nothing to merge".into()))?;
        let _lock = store::lock(folder)?;
        if folder.join(STATE).exists() {
            return Err(Error::Usage(format!("{} already holds a campaign", folder.display())));
        }
        let mut state = State::new(Plan { shard: Shard::default(), ..first.state.plan.clone() });
        parts.iter().for_each(|part| state.absorb(&part.state));
        state.timeline = Timeline::of_shards(parts.iter().map(|part| &part.state.timeline));

        let mut merged = Campaign::with_findings(folder, state)?;
        let mut findings: Vec<&Finding> = parts.iter().flat_map(|part| &part.findings).collect();
        findings.sort_by_key(|finding| finding.seed);
        for finding in findings {
            if !merged.findings.iter().any(|kept| kept.covers(finding)) {
                merged.findings.push(finding.copy_to(folder)?);
            }
        }
        merged.sample(merged.seconds());
        merged.write_page(None)?;
        // The state comes last, so that a merge which was cut short can be run again.
        merged.save()?;
        Ok(merged)
    }

    /// The shards that a merged campaign lacks.
    pub fn missing_shards(&self) -> Vec<Shard> {
        let count = self.state.merged.first().map_or(0, |shard| shard.count);
        (0..count).map(|index| Shard { index, count }).filter(|shard| !self.state.merged.contains(shard)).collect()
    }
}

impl State {
    fn absorb(&mut self, part: &State) {
        self.totals.add(&part.totals);
        self.reach.add(part.reach.clone());
        self.tracks.extend(part.tracks.iter().map(Track::only_pending));
        self.merged.extend(if part.merged.is_empty() { std::slice::from_ref(&part.plan.shard) } else { &part.merged });
        for compiler in &part.plan.compilers {
            if !self.plan.compilers.contains(compiler) {
                self.plan.compilers.push(compiler.clone());
            }
        }
    }
}
