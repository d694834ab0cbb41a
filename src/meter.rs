//! The progress of a running campaign.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use warpsmith_campaign::Progress;

use crate::{output, summary};

/// The live line on a terminal. Findings are also noted where there is none.
pub(crate) struct Meter {
    bar: ProgressBar,
    inconclusive: AtomicU64,
    findings: AtomicU64,
}

impl Meter {
    pub(crate) fn new() -> anyhow::Result<Self> {
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise}  {human_pos} cases  {wide_msg}")?;
        let bar = ProgressBar::new_spinner().with_style(style);
        bar.enable_steady_tick(Duration::from_millis(250));
        Ok(Meter { bar, inconclusive: 0.into(), findings: 0.into() })
    }

    pub(crate) fn finish(self) {
        self.bar.finish_and_clear();
    }

    pub(crate) fn show(&self, progress: Progress<'_>) {
        let mut doing = String::new();
        match progress {
            Progress::Batch(totals) => {
                self.bar.inc(totals.cases);
                self.inconclusive.fetch_add(totals.inconclusive, Relaxed);
            }
            Progress::Reducing { compiler, seed } => doing = format!("  reducing seed {seed} under {compiler}"),
            Progress::Found(finding) => {
                self.findings.fetch_add(1, Relaxed);
                self.bar.suspend(|| output::note(format_args!("found {}", summary::headline(finding))));
            }
            _ => {}
        }
        let cases = self.bar.position() as f64;
        let rate = cases / self.bar.elapsed().as_secs_f64();
        let unsure = 100.0 * self.inconclusive.load(Relaxed) as f64 / cases.max(1.0);
        let findings = self.findings.load(Relaxed);
        self.bar.set_message(format!("{rate:.0} a second  {findings} new findings  {unsure:.1}% inconclusive{doing}"));
    }
}
