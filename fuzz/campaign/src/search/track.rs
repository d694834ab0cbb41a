//! What a campaign has learnt of one compiler: what to steer away from, and what is still to be reduced.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use warpsmith_diff::Verdict;
use warpsmith_smith::Traits;

use super::forms::Forms;

/// Once a bug has so many rules, what they share is taken to be its cause.
const RULES_BEFORE_GENERALISING: usize = 3;
/// A bug that gives no rule would have every one of its cases reduced. So many more of its round are dropped each time.
const DROPPED_WHERE_UNSTEERABLE: usize = 32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Track {
    /// What the generator avoids. The list only grows.
    pub(super) rules: Vec<Traits>,
    /// For each bug, by its signature, the positions of its rules.
    rules_of: BTreeMap<String, Vec<usize>>,
    pub(crate) pending: VecDeque<PendingCase>,
    pub(super) forms: Forms,
}

/// A case that failed and is not yet reduced.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct PendingCase {
    pub(crate) seed: u64,
    /// How many rules there were when it was made.
    pub(super) rules: usize,
    verdict: Verdict,
}

impl Track {
    /// What a merged campaign keeps of it, which is only counted.
    pub(crate) fn only_pending(&self) -> Track {
        Track { pending: self.pending.clone(), ..Track::default() }
    }

    /// Whether every rule that it refers to is there, as a damaged file may not have it.
    pub(crate) fn is_whole(&self) -> bool {
        self.pending.iter().all(|failure| failure.rules <= self.rules.len())
            && self.rules_of.values().flatten().all(|&position| position < self.rules.len())
    }

    /// Whether a rule that is newer than `failure` would have kept a case with its `traits` from being made.
    pub(super) fn explains(&self, failure: PendingCase, traits: &Traits) -> bool {
        self.rules[failure.rules..].iter().any(|rule| rule.is_subset(traits))
    }

    /// Queues a case that was made under the rules as they stand.
    pub(super) fn queue(&mut self, seed: u64, verdict: Verdict) {
        self.pending.push_back(PendingCase { seed, rules: self.rules.len(), verdict });
    }

    /// Ends the first pending case, which showed `bug`, and which `rule` would have kept from being made.
    pub(super) fn settle(&mut self, bug: String, rule: Traits) {
        let Some(failure) = self.pending.pop_front() else { return };
        let known = self.rules.iter().position(|known| known.is_subset(&rule));
        if rule.is_empty() || known.is_some_and(|position| position < failure.rules) {
            let mut alike = 0..DROPPED_WHERE_UNSTEERABLE;
            self.pending.retain(|other| other.verdict != failure.verdict || alike.next().is_none());
        } else if known.is_none() {
            self.learn(bug, rule);
        }
    }

    fn learn(&mut self, bug: String, rule: Traits) {
        let positions = self.rules_of.entry(bug).or_default();
        let shared = positions.iter().fold(rule.clone(), |shared, &position| &shared & &self.rules[position]);
        let generalises = positions.len() >= RULES_BEFORE_GENERALISING && !shared.is_empty();
        positions.push(self.rules.len());
        self.rules.push(if generalises { shared } else { rule });
    }
}
