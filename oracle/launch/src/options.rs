//! What a run takes besides the program and the launch, and why one may be refused before it starts.

use crate::{Arg, Atomics, Launch, ThreadId, source_names, symbols_named};

/// How to run. Start from `RunOptions::default()`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunOptions {
    /// Picks the schedule. 0 runs blocks, warps and lanes in order, and 1 in reverse. The others are random, and
    /// the even ones among them switch warps and blocks between any two accesses.
    pub seed: u64,
    pub limits: Limits,
    /// The thread whose steps go into [`Outcome::trace`](crate::Outcome::trace).
    pub trace: Option<ThreadId>,
    pub simd: Simd,
    /// Moves each buffer of the launch up by so many bytes, a multiple of 256. That shows what depends on its address.
    pub buffer_shift: u64,
    pub fences: FenceRules,
    pub atomics: Atomics,
    pub convergence: Convergence,
    pub rival_lanes: RivalLanes,
    /// Runs only the blocks from the first of these numbers to just before the second, as one core's share of a launch.
    /// Such a run ends as not modelled if it shares anything with other blocks but plain accesses to buffers.
    pub blocks: Option<[u32; 2]>,
}

/// Whether the lanes of a warp run together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convergence {
    /// Wherever they can.
    #[default]
    Together,
    /// Each runs alone until it waits or polls, as it may from sm_70 on. This is slow, and serves to find races.
    Apart,
}

/// What happens where lanes of one plain store bring different values to one address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RivalLanes {
    #[default]
    Race,
    /// Only the highest of them stores. It is for the output of IR that has
    /// [`inexact_rivals`](crate::Outcome::inexact_rivals).
    LastWins,
}

/// What a sequentially consistent fence does beyond being part of release and acquire patterns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FenceRules {
    /// It synchronises with each such fence that ran before it, as the PTX ISA says. And what follows a `membar` is
    /// acquired by any atomic or volatile load, as CUDA code that uses `__threadfence` assumes.
    #[default]
    Isa,
    /// Each counts as such a `membar`. The order of the fences counts for nothing, since the schedule picks it.
    Cuda,
    /// Nothing. Code that was compiled from LLVM's atomics needs no more.
    Patterns,
}

/// The widest vector instructions of the host that a run may use. The result is the same for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// The best that this CPU has.
    #[default]
    Best,
    /// AVX2 with FMA, where the CPU has it.
    Avx2,
    /// What the program was built for.
    Portable,
}

/// The most that a run may take. Each is above what real kernels need in a test, and each can be raised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Threads in one block.
    pub block_threads: u32,
    /// Threads in the grid.
    pub threads: u64,
    /// Bytes of buffers, variables, stacks and heap together.
    pub memory: u64,
    /// Instructions, each counted once for a warp.
    pub steps: u64,
    /// Calls that one thread may have open.
    pub call_depth: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { block_threads: 1024, threads: 1 << 24, memory: 256 << 20, steps: 100_000_000, call_depth: 1024 }
    }
}

impl Limits {
    /// Refuses a launch whose shape or buffers are beyond these limits.
    pub fn admit(&self, launch: &Launch) -> Result<(), LaunchError> {
        let block = launch.threads_per_block();
        let threads = block.saturating_mul(launch.blocks());
        if threads == 0 {
            return Err(LaunchError::Mismatch("the launch has no threads".into()));
        }
        within("the block", block, "threads", self.block_threads.into(), "--max-block-threads")?;
        within("the grid", threads, "threads", self.threads.min(u32::MAX.into()), "--max-threads")?;
        let shared = launch.args.iter().map(|arg| if let Arg::Shared(bytes) = *arg { bytes.into() } else { 0 });
        let sizes = launch.buffers().map(|(_, buffer)| buffer.size()).chain(shared);
        self.admit_memory("the launch", sizes.fold(launch.shared_bytes.into(), u64::saturating_add))
    }

    /// Refuses `what` if its `bytes` are beyond the limit on memory.
    pub fn admit_memory(&self, what: &str, bytes: u64) -> Result<(), LaunchError> {
        within(what, bytes, "bytes of memory", self.memory, "--max-memory")
    }
}

fn within(what: &str, needed: u64, unit: &'static str, limit: u64, option: &'static str) -> Result<(), LaunchError> {
    if needed <= limit {
        return Ok(());
    }
    Err(LaunchError::BeyondLimit { what: what.into(), needed, unit, limit, option })
}

/// Why a run could not start. Nothing was executed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    #[error("{what} needs {needed} {unit}, and the limit is {limit}; {option} raises it")]
    BeyondLimit { what: String, needed: u64, unit: &'static str, limit: u64, option: &'static str },
    /// The launch names no kernel of the module, or names none where the module has not exactly one.
    #[error("{}", no_such_kernel(wanted.as_deref(), kernels))]
    NoSuchKernel { wanted: Option<String>, kernels: Vec<String> },
    /// The launch names its kernel as in the source, where several have that name.
    #[error("`{wanted}` may mean any of {}", listed(kernels))]
    AmbiguousKernel { wanted: String, kernels: Vec<String> },
    /// The launch does not fit the kernel: the number or size of its arguments, say.
    #[error("{0}")]
    Mismatch(String),
}

fn listed(kernels: &[String]) -> String {
    const SHOWN: usize = 8;
    let more = if kernels.len() > SHOWN { ", …" } else { "" };
    format!("{}{more}", source_names(&kernels[..kernels.len().min(SHOWN)]).join(", "))
}

fn no_such_kernel(wanted: Option<&str>, kernels: &[String]) -> String {
    let list = listed(kernels);
    match (wanted, kernels) {
        (Some(name), []) => format!("the module has no kernel `{name}`, nor any other"),
        (Some(name), _) => format!("the module has no kernel `{name}`; it has {list}"),
        (None, []) => "the module has no kernel".into(),
        (None, _) => format!("the launch must say `kernel = \"…\"`, since the module has several: {list}"),
    }
}

impl Launch {
    /// The position of this launch's kernel among the symbols of a module's `kernels`.
    pub fn pick_kernel<S: AsRef<str>>(&self, kernels: &[S]) -> Result<usize, LaunchError> {
        let found = match &self.kernel {
            Some(wanted) => symbols_named(wanted, kernels),
            None => (0..kernels.len()).collect(),
        };
        let symbol = |position: usize| kernels[position].as_ref().to_owned();
        match (&found[..], self.kernel.clone()) {
            (&[only], _) => Ok(only),
            ([_, ..], Some(wanted)) => {
                Err(LaunchError::AmbiguousKernel { wanted, kernels: found.into_iter().map(symbol).collect() })
            }
            (_, wanted) => Err(LaunchError::NoSuchKernel { wanted, kernels: (0..kernels.len()).map(symbol).collect() }),
        }
    }

    /// This launch, with the symbol of the one of `kernels` that it runs.
    pub fn naming_kernel<'k>(&self, kernels: impl IntoIterator<Item = &'k str>) -> Result<Self, LaunchError> {
        let kernels: Vec<&str> = kernels.into_iter().collect();
        Ok(Self { kernel: Some(kernels[self.pick_kernel(&kernels)?].into()), ..self.clone() })
    }
}
