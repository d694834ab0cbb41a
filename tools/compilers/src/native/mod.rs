//! Runs real machine code: NVIDIA's libraries, and kernels on a card or on this CPU. Any of it can hang or kill its
//! process, so all of it runs in a child.

pub(crate) mod card;
pub(crate) mod host;
mod nvvm;

use std::env;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use warpsmith_process::{Deadline, Exit, Finished, IoContext, Job};

use self::nvvm::Task;
use crate::Error;

/// The first argument of a helper process. The second is its job.
const HELPER: &str = "--serve-as-helper-2";
pub(crate) const NVVM_COMPILE: &str = "nvvm";
pub(crate) const NVVM_VERIFY: &str = "nvvm-verify";
const CARD: &str = "card";
/// The exit code of a helper that could not do its job, for no fault of what is on trial.
const UNABLE: i32 = 2;

static SERVES: AtomicBool = AtomicBool::new(false);

/// How a helper falls short.
enum Shortfall {
    /// What is on trial failed.
    Failed(String),
    Unable(String),
}

fn unable(error: impl ToString) -> Shortfall {
    Shortfall::Unable(error.to_string())
}

impl From<libloading::Error> for Shortfall {
    fn from(error: libloading::Error) -> Self {
        let cause = std::error::Error::source(&error).map_or_else(String::new, |cause| format!(": {cause}"));
        Self::Unable(format!("{error}{cause}"))
    }
}

/// Call this first in `main`. libNVVM and the CUDA driver are loaded in a child process, and this lets the program be
/// that child: if it was started as one, this does the job and exits. A program that does not call it needs `warpsmith`
/// on `PATH` to use them.
pub fn serve_if_helper() {
    SERVES.store(true, Ordering::Relaxed);
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let [marker, job, arguments @ ..] = &arguments[..] else { return };
    if marker != HELPER {
        return;
    }
    let mut input = Vec::new();
    let output = io::stdin().read_to_end(&mut input).map_err(unable).and_then(|_| match job.to_str() {
        Some(NVVM_COMPILE) => nvvm::serve(Task::Compile, arguments, &input),
        Some(NVVM_VERIFY) => nvvm::serve(Task::Verify, arguments, &input),
        Some(CARD) => card::serve(&input).map(|()| Vec::new()),
        _ => Err(unable("no such job")),
    });
    let written =
        output.and_then(|output| io::stdout().write_all(&output).and_then(|()| io::stdout().flush()).map_err(unable));
    let (code, message) = match written {
        Ok(()) => (0, String::new()),
        Err(Shortfall::Failed(message)) => (1, message),
        Err(Shortfall::Unable(message)) => (UNABLE, message),
    };
    // With standard error gone, the exit code still says it.
    let _ = io::stderr().write_all(message.as_bytes());
    std::process::exit(code);
}

pub(crate) fn helper_job(job: &str, deadline: &Deadline) -> Result<Job, Error> {
    let program = match SERVES.load(Ordering::Relaxed) {
        true => env::current_exe().doing(|| "find this program's own file".into())?,
        false => which::which("warpsmith").map_err(|_| Error::MissingTool {
            tool: "a helper process".into(),
            advice: "put `warpsmith` on PATH, or call `warpsmith_diff::serve_if_helper` first in `main`",
        })?,
    };
    Ok(deadline.job(program).args([HELPER, job]))
}

/// The error, if the helper could not do its job with `tool`.
pub(crate) fn check_helper(tool: &str, run: &Finished) -> Result<(), Error> {
    if run.exit == Exit::Code(UNABLE) {
        Err(Error::Tool { tool: tool.into(), message: run.stderr.trim().into() })
    } else {
        Ok(())
    }
}
