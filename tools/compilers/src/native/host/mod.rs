//! Runs the IR on this CPU through LLVM's JIT, one thread after another, so that the interpreter is held against
//! something that this project did not write. That is sound only where threads do not communicate.

mod adapt;
mod harness;

use warpsmith_ir::{DataLayout, Global, Layouts, Module};
use warpsmith_launch::{End, Fault, FaultKind, Launch, Outcome, Place, RunOptions};
use warpsmith_machine::{Addressing, LaunchImage};
use warpsmith_process::Exit;

use self::adapt::{REGISTER, adapt};
use self::harness::Region;
use super::card::{has_shared_argument, keyed};
use crate::{Error, Failure, FailureKind, Invocation, LlvmTool};

/// This CPU, by the JIT that runs IR on it.
#[derive(Clone, Debug)]
pub struct Host {
    pub jit: LlvmTool,
}

impl Host {
    pub fn find() -> Result<Self, Error> {
        Ok(Self { jit: LlvmTool::newest("lli")? })
    }

    /// The sizes and alignments of x86-64 and AArch64.
    pub fn layout() -> DataLayout {
        "e-i64:64-i128:128-n32:64".parse().expect("the built-in layouts are valid")
    }

    /// Runs `launch`, whose threads must finish and not communicate. The outcome knows no threads, lines or printed
    /// text.
    pub fn run(
        &self,
        module: &Module,
        launch: &Launch,
        options: &RunOptions,
        invocation: &Invocation,
    ) -> Result<Result<Outcome, Failure>, Error> {
        let refuse = |why: String| Ok(Err(Failure::new(FailureKind::Rejected, why)));
        if !invocation.target(module)?.is_64_bit {
            return refuse("the host runs only 64-bit kernels".into());
        }
        if has_shared_argument(launch) {
            return refuse("the host has no shared memory to give as an argument".into());
        }
        let kernels = module.kernels();
        let names: Vec<&str> = kernels.iter().map(|&kernel| module.name(kernel)).collect();
        let kernel = match launch.pick_kernel(&names) {
            Ok(position) => kernels[position],
            Err(error) => launch.kernel.as_deref().and_then(|alias| module.find_kernel(alias)).ok_or(error)?,
        };
        let image = LaunchImage::new(launch, options, Addressing::Wide)?;
        let (text, sizes) = match program(module, kernel, launch, &image) {
            Ok(program) => program,
            Err(what) => return refuse(format!("the host has no {what}")),
        };
        let run = invocation.deadline.job(&self.jit.path).args(["-O0", "-"]).input(text).run()?;
        let mut outcome = Outcome::new(End::Finished);
        if run.succeeded() && run.stdout.len() == sizes.iter().sum::<usize>() {
            let mut rest = &run.stdout[..];
            outcome.buffers =
                keyed(launch, sizes.iter().filter_map(|&size| Some(rest.split_off(..size)?.to_vec())).collect());
        } else if matches!(run.exit, Exit::Signal(_))
            && !run.stderr.contains("Running pass")
            && !run.stderr.contains("LLVM ERROR")
        {
            let fault = Fault::new(FaultKind::BadAccess, Place::default(), run.exit.to_string());
            outcome.end = End::Fault(Box::new(fault));
        } else {
            return refuse(format!("LLVM cannot run it on this CPU: {}", Failure::of(&run).message));
        }
        Ok(Ok(outcome))
    }
}

/// The text to run and the sizes of what it writes, or what the host lacks.
fn program(
    source: &Module,
    kernel: Global,
    launch: &Launch,
    image: &LaunchImage,
) -> Result<(String, Vec<usize>), String> {
    let mut module = source.clone();
    module.make_pointers_opaque();
    let kept: Vec<Global> = launch.globals.iter().filter_map(|global| module.find_global(&global.name)).collect();
    module.strip_debug_info();
    module.named_metadata.clear();
    module.keep_only(kept.iter().copied().chain([kernel]));
    (module.triple, module.data_layout, module.assembly) = (None, None, Vec::new());
    let mut added = String::new();
    for (number, global) in module.order.clone().into_iter().enumerate() {
        added += &adapt(&mut module, global, number, launch)?;
    }
    let mut regions: Vec<Region> =
        image.buffers.iter().map(|(address, buffer)| Region::at(*address, buffer.bytes.len())).collect();
    let layouts = Layouts::new(Host::layout());
    regions.extend(kept.iter().filter_map(|&global| Region::of_variable(&module, &layouts, global)));
    added += &harness::main(&module, kernel, launch, image, &regions);

    let reads_register = format!("@{REGISTER}");
    let is_now_defined = |line: &str| line.starts_with("declare") && line.contains(&reads_register);
    let text: String = module.to_string().split_inclusive('\n').filter(|line| !is_now_defined(line)).collect();
    Ok((text + &added, regions.iter().map(|region| region.size).collect()))
}
