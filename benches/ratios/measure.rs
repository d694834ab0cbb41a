//! Time and memory of a command.

use std::ffi::OsString;
use std::path::Path;
use std::time::Instant;

use anyhow::Context;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

const RUNS: usize = 5;

/// A program and its arguments.
#[derive(Clone)]
pub(crate) struct Command(Vec<OsString>);

impl Command {
    pub(crate) fn new(program: impl Into<OsString>) -> Self {
        Command(vec![program.into()])
    }

    pub(crate) fn with(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.0.extend(arguments.into_iter().map(Into::into));
        self
    }

    pub(crate) fn read(&self) -> anyhow::Result<String> {
        duct::cmd(&self.0[0], &self.0[1..]).read().with_context(|| format!("{:?}", self.0))
    }

    pub(crate) fn seconds(&self) -> anyhow::Result<f64> {
        // Cargo sets this variable, and the loader would search each of its folders at every start.
        let command = duct::cmd(&self.0[0], &self.0[1..]).env_remove("LD_LIBRARY_PATH").stdout_null();
        least_seconds(|| Ok(command.run().map(drop)?))
    }

    pub(crate) fn peak_kib(&self, scratch: &Path) -> anyhow::Result<f64> {
        let report = scratch.join("peak");
        Command::new("time")
            .with(["-f", "%M", "-o"])
            .with([&report])
            .with(&self.0)
            .read()
            .context("GNU time is needed")?;
        Ok(std::fs::read_to_string(report)?.trim().parse()?)
    }
}

/// The least of several runs is the one that the rest of the machine disturbed least.
pub(crate) fn least_seconds(mut work: impl FnMut() -> anyhow::Result<()>) -> anyhow::Result<f64> {
    (0..RUNS).try_fold(f64::INFINITY, |least, _| {
        let start = Instant::now();
        work()?;
        Ok(least.min(start.elapsed().as_secs_f64()))
    })
}

/// Holds for this process and all that it starts.
pub(crate) fn keep_to_one_core() -> anyhow::Result<()> {
    let allowed = sched_getaffinity(None)?;
    let mut one = CpuSet::new();
    one.set((0..CpuSet::MAX_CPU).find(|&core| allowed.is_set(core)).context("no core is allowed")?);
    Ok(sched_setaffinity(None, &one)?)
}

pub(crate) fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}
