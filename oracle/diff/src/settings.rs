//! The choices for one check.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use warpsmith_compilers::{CudaOptions, Invocation, needed_cpu};
use warpsmith_launch::{Launch, RunOptions};
use warpsmith_process::Deadline;
use warpsmith_targets::Flags;

use crate::{Case, Error};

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
    /// Whether the schedules of a long launch each get a thread. The report is the same either way. Default: no.
    pub side_by_side: bool,
    /// An agreement on less than this share of the bits is `inconclusive`. Default: a half.
    pub min_compared: f64,
    /// For each outside program. Default: 60 seconds.
    pub time_limit: Duration,
    /// Whether [`check`](crate::check) gives the PTX to ptxas, where that is installed. Default: yes.
    pub ptxas: bool,
    /// Whether [`check`](crate::check) also runs the PTX on a card.
    pub gpu: bool,
    /// Raise it to end the outside program that is running, with [`Error::Interrupted`].
    pub cancel: Option<Arc<AtomicBool>>,
    /// How [`Case::read`] compiles a `.cu` file.
    pub cuda: CudaOptions,
    pub(crate) language: Language,
}

/// Whose rules the input follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Ir,
    /// The IR is clang's reading of it, which promises more than CUDA does.
    Cuda,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            flags: Vec::new(),
            run: RunOptions::default(),
            schedules: 3,
            side_by_side: false,
            min_compared: 0.5,
            time_limit: Deadline::default().time_limit,
            ptxas: true,
            gpu: false,
            cancel: None,
            cuda: CudaOptions::default(),
            language: Language::Ir,
        }
    }
}

impl Settings {
    /// The defaults, with these flags.
    pub fn with_flags(flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { flags: flags.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// These settings with the `flags` of `launch` before their own, which so override them, and with its kernel.
    pub fn for_launch(&self, launch: &Launch) -> Self {
        let mut settings = Self { flags: [&launch.flags[..], &self.flags].concat(), ..self.clone() };
        settings.cuda.kernel.clone_from(&launch.kernel);
        settings
    }

    /// These settings for compiling `case`: with the rules of its language, and with no `-mcpu`, the least target that it
    /// needs.
    pub fn for_case(&self, case: &Case) -> Result<Self, Error> {
        let mut settings = self.in_language_of(case);
        settings
            .flags
            .extend(needed_cpu(case.module(), self.parsed_flags()?.options()).map(|cpu| format!("-mcpu={cpu}")));
        Ok(settings)
    }

    pub(crate) fn in_language_of(&self, case: &Case) -> Self {
        Self { language: if case.cuda_source().is_some() { Language::Cuda } else { Language::Ir }, ..self.clone() }
    }

    /// The flags that count.
    pub fn distinct_flags(&self) -> Vec<String> {
        Flags::distinct(&self.flags)
    }

    pub(crate) fn parsed_flags(&self) -> Result<Flags, Error> {
        Ok(Flags::parse(&self.flags)?)
    }

    /// When an outside program is ended.
    pub fn deadline(&self) -> Deadline {
        Deadline { time_limit: self.time_limit, cancel: self.cancel.clone() }
    }

    pub(crate) fn invocation(&self) -> Result<Invocation, Error> {
        Ok(Invocation { flags: self.parsed_flags()?, deadline: self.deadline() })
    }
}
