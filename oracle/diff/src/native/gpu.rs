//! Runs PTX on a real card, where the driver's own ptxas is on trial too.

use warpsmith_ir::Module;
use warpsmith_launch::{BufferKey, BufferOutcome, End, Fault, FaultKind, Launch, Outcome, Place};

use super::driver::{self, Request};
use super::{GPU, check_helper, helper_job};
use crate::{Error, Exit, Reference, Report, Settings, Verdict};

pub(crate) const DRIVER: &str = "libcuda.so.1";
pub(crate) const ADVICE: &str = "install NVIDIA's driver, on a machine with one of its GPUs";
/// The levels of ptxas that are tried.
const LEVELS: [usize; 2] = [0, 3];

pub(crate) fn has_driver() -> bool {
    driver::load().is_ok()
}

pub(crate) fn require_driver() -> Result<(), Error> {
    if has_driver() {
        Ok(())
    } else {
        Err(Error::MissingTool { tool: format!("the CUDA driver ({DRIVER})"), advice: ADVICE })
    }
}

/// Runs `launch`, which must name its kernel, on the first card. `level` is that of ptxas, from 0 to 3. The outcome
/// knows no threads, lines or printed text. A kernel that outlasts the time limit is out of steps.
pub fn run_on_gpu(ptx: &str, launch: &Launch, level: usize, settings: &Settings) -> Result<Outcome, Error> {
    require_driver()?;
    settings.run.limits.admit(launch)?;
    let request = Request { ptx: ptx.into(), launch: launch.to_string(), level };
    let broken = |error: serde_json::Error| Error::Tool { tool: "the CUDA driver".into(), message: error.to_string() };
    let run = helper_job(GPU, settings)?.input(serde_json::to_vec(&request).map_err(broken)?).run()?;
    check_helper("the CUDA driver", &run)?;
    let fault = |kind, message: &str| End::Fault(Box::new(Fault::new(kind, Place::default(), message)));
    let mut outcome = Outcome::new(match run.exit {
        Exit::Code(0) => End::Finished,
        Exit::Code(_) if run.stderr.contains("ASSERT") || run.stderr.contains("LAUNCH_FAILED") => {
            fault(FaultKind::Trap, &run.stderr)
        }
        Exit::Code(_) => fault(FaultKind::BadAccess, &run.stderr),
        Exit::TimedOut(_) => End::BeyondLimit { at: Place::default(), message: format!("the card gave {}", run.exit) },
        exit => return Err(Error::Tool { tool: "the CUDA driver".into(), message: exit.to_string() }),
    });
    outcome.printed_varies = true;
    if outcome.finished() {
        // What the kernel printed comes first.
        let answer = run.stdout.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        outcome.buffers = keyed(launch, serde_json::from_slice(answer).map_err(broken)?);
    }
    Ok(outcome)
}

/// Names the bytes of each buffer and then of each global.
pub(super) fn keyed(launch: &Launch, contents: Vec<Vec<u8>>) -> Vec<BufferOutcome> {
    let buffers = launch.buffers().map(|(key, buffer)| (key, buffer.ty));
    let globals = launch.globals.iter().map(|global| (BufferKey::Global(global.name.clone()), global.ty));
    buffers.chain(globals).zip(contents).map(|((key, ty), bytes)| BufferOutcome::new(key, ty, bytes)).collect()
}

/// Holds the card to the IR, after the emulator found nothing wrong with the PTX.
pub(crate) fn judge(
    ptx: &str,
    module: &Module,
    reference: &Reference<'_>,
    launch: &Launch,
    settings: &Settings,
) -> Result<Report, Error> {
    let mut launch = launch.clone();
    launch.kernel = launch.kernel.or_else(|| Some(module.name(*module.kernels().first()?).to_owned()));
    let at_level = |level| reference.judge_runs(1, &|_| run_on_gpu(ptx, &launch, level, settings));
    let reports = [at_level(LEVELS[0])?, at_level(LEVELS[1])?];
    let verdicts: Vec<String> =
        LEVELS.iter().zip(&reports).map(|(level, report)| format!("{} at ptxas -O{level}", report.verdict)).collect();
    let [plain, optimised] = reports;
    let worse =
        if plain.verdict == Verdict::Agree || optimised.verdict == Verdict::Miscompile { optimised } else { plain };
    Ok(match worse.verdict {
        Verdict::Agree => worse,
        _ => worse.elsewhere(&format!("on the card ({})", verdicts.join(", "))),
    })
}
