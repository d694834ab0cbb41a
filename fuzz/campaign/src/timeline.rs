//! A campaign's findings and reach over time, for the plots of its report.

use serde::{Deserialize, Serialize};

/// A plot needs no more points than this.
const MAX_SAMPLES: usize = 512;

/// The campaign at one moment.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(crate) seconds: f64,
    pub(crate) findings: usize,
    pub(crate) traits: usize,
    pub(crate) opcodes: usize,
}

/// Samples in the order of time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Timeline(Vec<Sample>);

impl Timeline {
    /// Shards run side by side and find much the same, so at each moment the best of them is a lower bound for all.
    pub(crate) fn of_shards<'a>(shards: impl Iterator<Item = &'a Timeline>) -> Self {
        let mut samples: Vec<Sample> = shards.flat_map(Timeline::samples).copied().collect();
        samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let mut best = Sample::default();
        for sample in &mut samples {
            sample.findings = sample.findings.max(best.findings);
            sample.traits = sample.traits.max(best.traits);
            sample.opcodes = sample.opcodes.max(best.opcodes);
            best = *sample;
        }
        let mut timeline = Timeline(samples);
        timeline.thin();
        timeline
    }

    pub(crate) fn samples(&self) -> &[Sample] {
        &self.0
    }

    /// The time of the last sample.
    pub(crate) fn seconds(&self) -> f64 {
        self.0.last().map_or(0.0, |sample| sample.seconds)
    }

    pub(crate) fn push(&mut self, sample: Sample) {
        self.0.push(sample);
        self.thin();
    }

    /// Keeps samples at even steps back from the last.
    fn thin(&mut self) {
        let step = self.0.len().div_ceil(MAX_SAMPLES).max(1);
        self.0 = self.0.iter().copied().rev().step_by(step).rev().collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_give_the_best_at_each_moment_in_few_samples() {
        let shard = |start: f64, findings: usize| {
            let mut timeline = Timeline::default();
            (0..2000).for_each(|second| {
                timeline.push(Sample { seconds: start + f64::from(second), findings, ..Sample::default() })
            });
            timeline
        };
        let merged = Timeline::of_shards([shard(0.0, 3), shard(0.5, 1)].iter());
        assert!(merged.samples().len() <= MAX_SAMPLES);
        assert_eq!(merged.samples().last().map(|last| (last.seconds, last.findings)), Some((1999.5, 3)));
    }
}
