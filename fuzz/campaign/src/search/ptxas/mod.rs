//! ptxas on trial. Its cases are PTX: most from the generator of PTX, and the rest from the own back end, given generated IR.

mod batch;
mod triage;

use warpsmith_diff::Settings;
use warpsmith_launch::Launch;

use super::Search;

/// Far more than a generated kernel takes, and soon reached by machine code that hangs.
const MOST_STEPS: u64 = 5_000_000;

/// So many failing cases are reduced at a time, and share each start of nvdisasm. A round aims to find as many.
pub(super) const REDUCED_TOGETHER: usize = 24;

/// PTX, and its launch with the flags for ptxas.
#[derive(Clone)]
pub(crate) struct PtxCase {
    pub(crate) ptx: String,
    pub(crate) launch: Launch,
}

impl Search<'_> {
    fn settings_for(&self, case: &PtxCase) -> Settings {
        let mut settings = self.settings(&case.launch.flags);
        if self.plan.mutate.is_empty() {
            settings.run.limits.steps = MOST_STEPS;
        }
        settings
    }
}
