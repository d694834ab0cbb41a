//! The choices for one check.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use warpsmith_codegen::{Options, Target};
use warpsmith_ir::Module;
use warpsmith_launch::{Launch, RunOptions};

use crate::tools::DEFAULT_TIME_LIMIT;
use crate::{Error, Job};

/// Start from `Settings::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// As llc spells them: `-mcpu=sm_80`, `-O0`. Of two with the same name, the later counts.
    pub flags: Vec<String>,
    /// The limits, the first schedule, and the thread to trace.
    pub run: RunOptions,
    /// How many schedules the PTX runs under. Every second one also fuses what ptxas may fuse. Default: 3.
    pub schedules: u32,
    /// For each outside program. Default: 60 seconds.
    pub time_limit: Duration,
    /// Whether [`check`](crate::check) gives the PTX to ptxas, where that is installed. Default: yes.
    pub ptxas: bool,
    /// Whether [`check`](crate::check) also runs the PTX on a card.
    pub gpu: bool,
    /// Raise it to end the outside program that is running, with [`Error::Interrupted`].
    pub cancel: Option<Arc<AtomicBool>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            flags: Vec::new(),
            run: RunOptions::default(),
            schedules: 3,
            time_limit: DEFAULT_TIME_LIMIT,
            ptxas: true,
            gpu: false,
            cancel: None,
        }
    }
}

/// `mcpu` for `--mcpu=sm_80`, and `O` for `-O2`.
pub(crate) fn flag_name(flag: &str) -> &str {
    match flag.trim_start_matches('-').split('=').next().unwrap_or_default() {
        "O0" | "O1" | "O2" | "O3" => "O",
        name => name,
    }
}

impl Settings {
    /// The defaults, with these flags.
    pub fn with_flags(flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { flags: flags.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// These settings with the `flags` of `launch` before their own, which so override them.
    pub fn for_launch(&self, launch: &Launch) -> Self {
        Self { flags: [&launch.flags[..], &self.flags].concat(), ..self.clone() }
    }

    /// The flags that count.
    pub fn distinct_flags(&self) -> Vec<String> {
        let mut distinct: Vec<String> = Vec::new();
        for flag in &self.flags {
            distinct.retain(|earlier| flag_name(earlier) != flag_name(flag));
            distinct.push(flag.clone());
        }
        distinct
    }

    /// What the flags say of `module`. A flag that only another compiler knows is passed over.
    pub(crate) fn target(&self, module: &Module) -> Result<(Options, Target), Error> {
        let known = self.flags.iter().filter(|flag| Options::FLAGS.iter().any(|known| known.name == flag_name(flag)));
        let resolved = Options::from_flags(known).and_then(|options| Ok((Target::resolve(&options, module)?, options)));
        resolved.map(|(target, options)| (options, target)).map_err(|error| Error::Usage(error.message))
    }

    pub(crate) fn job(&self, program: impl Into<std::path::PathBuf>) -> Job {
        Job::new(program).time_limit(self.time_limit).cancel_on(self.cancel.clone())
    }
}
