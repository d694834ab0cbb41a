//! Runs PTX on a real card, where the driver's own ptxas is on trial too.

use std::fs;

use warpsmith_launch::{Arg, BufferKey, BufferOutcome, End, Fault, FaultKind, Launch, Outcome, Place};
use warpsmith_process::{Deadline, Exit, IoContext, Scratch};

use super::driver::{self, Answer, Request};
use super::{GPU, check_helper, helper_job};
use crate::{Error, Header};

pub(crate) const DRIVER: &str = "libcuda.so.1";
pub(crate) const ADVICE: &str = "install NVIDIA's driver, on a machine with one of its GPUs";

pub(crate) fn has_driver() -> bool {
    driver::load().is_ok()
}

/// The first card of this machine.
#[derive(Clone, Copy, Debug)]
pub struct Card(());

impl Card {
    pub fn find() -> Result<Self, Error> {
        let missing = || Error::MissingTool { tool: format!("the CUDA driver ({DRIVER})"), advice: ADVICE };
        has_driver().then_some(Self(())).ok_or_else(missing)
    }

    /// The levels of ptxas that are worth trying on `ptx`. It refuses to optimise PTX for a debugger.
    pub fn levels(ptx: &str) -> &'static [usize] {
        if Header::of(ptx).is_debug { &[0] } else { &[0, 3] }
    }

    /// Runs `launch`, which must name its kernel and be within the limits. `level` is that of ptxas. The outcome knows
    /// no threads or lines.
    pub fn run(self, ptx: &str, launch: &Launch, level: usize, deadline: &Deadline) -> Result<Outcome, Error> {
        if has_shared_argument(launch) || launch.has_tensor_map() {
            return Ok(Outcome::new(End::NotModelled {
                what: "a `shared` or `tensor_map` argument, in the CUDA driver".into(),
                line: 0,
            }));
        }
        if launch.has_images() {
            let what = "a texture, a surface or a sampler, in the CUDA driver".into();
            return Ok(Outcome::new(End::NotModelled { what, line: 0 }));
        }
        let broken = |message: String| Error::Tool { tool: "the CUDA driver".into(), message };
        let scratch = Scratch::new()?;
        let answer_file = scratch.folder().join("answer.json");
        let request = Request { ptx: ptx.into(), launch: launch.to_string(), level, answer_file: answer_file.clone() };
        let request = serde_json::to_vec(&request).map_err(|error| broken(error.to_string()))?;
        let run = helper_job(GPU, deadline)?.input(request).run()?;
        check_helper("the CUDA driver", &run)?;
        let answer = match run.exit {
            Exit::Code(0) => {
                let text = fs::read(&answer_file).doing(|| format!("read {}", answer_file.display()))?;
                serde_json::from_slice(&text).map_err(|error| broken(error.to_string()))?
            }
            exit => Answer::NotRun(format!("the driver gave {exit}")),
        };
        let fault = |kind, message: String| End::Fault(Box::new(Fault::new(kind, Place::default(), message)));
        let mut outcome = Outcome::new(End::Finished);
        outcome.printed = run.stdout;
        match answer {
            Answer::Finished(contents) => outcome.buffers = keyed(launch, contents),
            Answer::Trapped(error) => outcome.end = fault(FaultKind::Trap, error),
            Answer::Faulted(error) => outcome.end = fault(FaultKind::BadAccess, error),
            Answer::NotRun(message) => outcome.end = End::BeyondLimit { at: Place::default(), message },
        }
        Ok(outcome)
    }
}

pub(super) fn has_shared_argument(launch: &Launch) -> bool {
    launch.args.iter().any(|arg| matches!(arg, Arg::Shared(_)))
}

/// Names the bytes of each buffer and then of each global.
pub(super) fn keyed(launch: &Launch, contents: Vec<Vec<u8>>) -> Vec<BufferOutcome> {
    let buffers = launch.buffers().map(|(key, buffer)| (key, buffer.ty));
    let globals = launch.globals.iter().map(|global| (BufferKey::Global(global.name.clone()), global.ty));
    buffers.chain(globals).zip(contents).map(|((key, ty), bytes)| BufferOutcome::new(key, ty, bytes)).collect()
}
