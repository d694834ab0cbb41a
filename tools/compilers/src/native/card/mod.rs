//! Runs PTX or a cubin on a real card.

mod driver;
mod helper;
mod images;
mod tensor_maps;

use std::fs;

use warpsmith_launch::{Arg, BufferKey, BufferOutcome, End, Fault, FaultKind, Launch, Outcome, Place};
use warpsmith_process::{Deadline, Exit, IoContext, Scratch};

pub(super) use self::helper::serve;
use self::helper::{Answer, Request, Task};
use super::{CARD, check_helper, helper_job};
use crate::{Error, Header};

pub(crate) const DRIVER: &str = "libcuda.so.1";
pub(crate) const ADVICE: &str = "install NVIDIA's driver, on a machine with one of its GPUs";
const TOOL: &str = "the CUDA driver";

pub(crate) fn has_driver() -> bool {
    driver::load().is_ok()
}

/// The first card of this machine.
#[derive(Clone, Copy, Debug)]
pub struct Card(());

/// What a card runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code<'a> {
    bytes: &'a [u8],
    /// Of the driver's own ptxas.
    level: usize,
    /// ptxas works out the stack of a kernel with no calls and no `alloca`.
    needs_stack: bool,
}

impl<'a> Code<'a> {
    /// The driver assembles it, at `level`.
    pub fn ptx(text: &'a str, level: usize) -> Self {
        let needs_stack = text.contains("call") || text.contains("alloca");
        Self { bytes: text.trim_start_matches('\u{feff}').as_bytes(), level, needs_stack }
    }

    /// `source` is the PTX that it was made from, if that is known.
    pub fn cubin(bytes: &'a [u8], source: Option<&str>) -> Self {
        Self { bytes, level: 0, needs_stack: source.is_none_or(|text| Code::ptx(text, 0).needs_stack) }
    }

    fn may_print(&self) -> bool {
        memchr::memmem::find(self.bytes, b"vprintf").is_some()
    }
}

impl Card {
    pub fn find() -> Result<Self, Error> {
        let missing = || Error::MissingTool { tool: format!("{TOOL} ({DRIVER})"), advice: ADVICE };
        has_driver().then_some(Self(())).ok_or_else(missing)
    }

    /// The levels of ptxas that are worth trying on `ptx`. It refuses to optimise PTX for a debugger.
    pub fn levels(ptx: &str) -> &'static [usize] {
        if Header::of(ptx).is_debug { &[0] } else { &[0, 3] }
    }

    /// Runs `launch`, which must name its kernel and be within the limits. The outcome knows no threads or lines.
    pub fn run(self, code: Code<'_>, launch: &Launch, deadline: &Deadline) -> Result<Outcome, Error> {
        Ok(self.run_all(&[(code, launch)], deadline)?.remove(0))
    }

    /// As [`run`](Self::run) for each, in order. The driver is slow to start, so runs share a process until one of them
    /// fails, which spoils its context.
    pub fn run_all(self, runs: &[(Code<'_>, &Launch)], deadline: &Deadline) -> Result<Vec<Outcome>, Error> {
        let mut outcomes = Vec::new();
        while let rest @ [(code, launch), ..] = &runs[outcomes.len()..] {
            if let Some(what) = beyond_the_driver(launch) {
                outcomes.push(Outcome::new(End::NotModelled { what: format!("{what}, in {TOOL}"), line: 0 }));
                continue;
            }
            // What a process prints cannot be told apart by run.
            let shares =
                |(code, launch): &&(Code<'_>, &Launch)| !code.may_print() && beyond_the_driver(launch).is_none();
            let batch = &rest[..if code.may_print() { 1 } else { rest.iter().take_while(shares).count() }];
            let (answers, printed) = ask(batch, deadline)?;
            for (answer, (_, launch)) in answers.into_iter().zip(batch) {
                outcomes.push(outcome(answer, launch, &printed));
            }
        }
        Ok(outcomes)
    }
}

/// The answers of one process, for at least the first of `runs`, and what it printed.
fn ask(runs: &[(Code<'_>, &Launch)], deadline: &Deadline) -> Result<(Vec<Answer>, Vec<u8>), Error> {
    let scratch = Scratch::new()?;
    let mut tasks = Vec::new();
    for (number, alike) in runs.chunk_by(|a, b| a.0 == b.0).enumerate() {
        let name = format!("code{number}");
        let Code { bytes, level, needs_stack } = alike[0].0;
        scratch.write(&name, bytes)?;
        let code = scratch.folder().join(name);
        let task =
            |(_, launch): &(_, &Launch)| Task { code: code.clone(), level, needs_stack, launch: launch.to_string() };
        tasks.extend(alike.iter().map(task));
    }
    scratch.write("answers", "")?;
    let answers = scratch.folder().join("answers");
    let request = serde_json::to_vec(&Request { tasks, answers: answers.clone() })
        .map_err(|error| Error::Tool { tool: TOOL.into(), message: error.to_string() })?;
    let process = helper_job(CARD, deadline)?.input(request).run()?;
    check_helper(TOOL, &process)?;
    let text = fs::read(&answers).doing(|| format!("read {}", answers.display()))?;
    // A process that was ended may leave half an answer.
    let mut answers: Vec<Answer> =
        serde_json::Deserializer::from_slice(&text).into_iter().map_while(Result::ok).collect();
    if answers.is_empty() {
        answers.push(Answer::NotRun(match process.exit {
            Exit::Code(0) => "the driver gave no answer".into(),
            exit => format!("the driver gave {exit}"),
        }));
    }
    Ok((answers, process.stdout))
}

fn outcome(answer: Answer, launch: &Launch, printed: &[u8]) -> Outcome {
    let fault = |kind, message: String| End::Fault(Box::new(Fault::new(kind, Place::default(), message)));
    let mut outcome = Outcome::new(End::Finished);
    outcome.printed = printed.into();
    match answer {
        Answer::Finished(contents) => outcome.buffers = keyed(launch, contents.into_iter().map(|it| it.0).collect()),
        Answer::Trapped(error) => outcome.end = fault(FaultKind::Trap, error),
        Answer::Faulted(error) => outcome.end = fault(FaultKind::BadAccess, error),
        Answer::NotRun(message) => outcome.end = End::BeyondLimit { at: Place::default(), message },
    }
    outcome
}

/// What a launch file can say, and the driver cannot be told.
fn beyond_the_driver(launch: &Launch) -> Option<&'static str> {
    if has_shared_argument(launch) {
        Some("a `shared` argument")
    } else if !launch.samplers.is_empty() {
        Some("a sampler")
    } else if launch.images.values().any(|image| image.geometry.is_multisampled) {
        Some("a multi-sample texture")
    } else {
        None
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
