//! LLVM's llc. It gets the user's own text if it reads that, and else the same module in its dialect.

use warpsmith_ir::Module;
use warpsmith_ptx::Version;
use warpsmith_targets::{Flags, LlvmRelease, Options};

use crate::failure::outcome;
use crate::llvm_program::{LlvmProgram, passes_in};
use crate::stages::PROBE;
use crate::translator::{command_line, target_of};
use crate::{
    Assumptions, Compiled, Dialect, Error, Failure, FailureKind, Family, Input, Invocation, Stage, Translation,
    Translator, needs,
};

/// The newest PTX that the ptxas of CUDA 12.8 reads.
const WIDELY_READ: Version = Version::new(8, 7);

#[derive(Debug)]
pub(crate) struct Llc(pub(crate) LlvmProgram);

/// Whether `name` is that of an llc, with or without a path and flags. Any path is, unless it names another program.
pub fn names_llc(name: &str) -> bool {
    (name.starts_with("llc") && !crate::names_command(name)) || (name.contains('/') && !name.contains('{'))
}

/// The user's flags, with this project's defaults where llc has others.
pub(crate) fn llc_flags(module: &Module, flags: &Flags, release: LlvmRelease) -> Result<Vec<String>, Error> {
    let target = target_of(flags, module)?;
    let has_triple = module.triple.is_some_and(|triple| module.cx.text(triple).starts_with("nvptx"));
    let mut words = Vec::new();
    if !has_triple && !flags.has("mtriple") {
        words.push(format!("-mtriple=nvptx{}-nvidia-cuda", if target.is_64_bit { "64" } else { "" }));
    }
    if !flags.has("mcpu") {
        words.push(format!("-mcpu={}", target.cpu));
    }
    // llc does not raise the PTX version to what the code needs, nor read the one that clang names.
    if flags.options().ptx_version.is_none()
        && let Some(needed) = needs::needed_version(module, flags.options(), &target)
        && release.newest_ptx() > target.cpu.least_version()
    {
        words.push(version_flag(needed.min(release.newest_ptx())));
    }
    words.extend_from_slice(flags.words());
    Ok(words)
}

fn version_flag(version: Version) -> String {
    format!("-mattr=+ptx{}", version.number())
}

impl Translator for Llc {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn family(&self) -> Family {
        Family::Llc
    }

    fn release(&self) -> Option<u32> {
        Some(self.0.tool.release)
    }

    fn version(&self) -> Option<String> {
        self.0.tool.version().ok()
    }

    fn own_flags(&self) -> &[String] {
        &self.0.flags
    }

    fn flags(&self, module: &Module, flags: &Flags) -> Result<Vec<String>, Error> {
        llc_flags(module, &flags.followed_by(&self.0.flags)?, LlvmRelease(self.0.tool.release))
    }

    fn translate(&self, input: &Input<'_>, invocation: &Invocation) -> Result<Compiled, Error> {
        let mut flags = self.flags(input.module, &invocation.flags)?;
        let run = |text: &str, flags: &[String]| -> Result<Result<_, Failure>, Error> {
            let run =
                invocation.deadline.job(&self.0.tool.path).args(flags).args(["-", "-o", "-"]).input(text).run()?;
            Ok(outcome(&run, &run.stdout)?.map(|ptx| (ptx, passes_in(&run.stderr))))
        };
        let original = input.text();
        let mut rewritten = None;
        let mut compiled = run(&original, &flags)?;
        if compiled.as_ref().is_err_and(|failure| failure.kind == FailureKind::Rejected)
            && let Ok(module) = Dialect::llvm(self.0.tool.release).rewrite(input.module)
        {
            compiled = run(rewritten.insert(module.to_string()).as_str(), &flags)?;
        }
        // It may have an intrinsic that we do not know, or need a version for a choice of its own.
        let wants_newer =
            |failure: &Failure| ["Cannot select: intrinsic", "PTX"].iter().any(|sign| failure.message.contains(sign));
        if compiled.as_ref().is_err_and(wants_newer) && !invocation.flags.followed_by(&self.0.flags)?.has("mattr") {
            flags.push(version_flag(LlvmRelease(self.0.tool.release).newest_ptx().min(WIDELY_READ)));
            compiled = run(rewritten.as_deref().unwrap_or(&original), &flags)?.or(compiled);
        }
        Ok(compiled.map(|(output, passes)| Translation { output, rewritten, passes }))
    }

    fn stages(&self, module: &Module, invocation: &Invocation) -> Result<Vec<Stage>, Error> {
        let flags = self.flags(module, &invocation.flags)?;
        if flags.iter().any(|flag| ["start-", "stop-"].iter().any(|it| flag.trim_start_matches('-').starts_with(it))) {
            return Ok(Vec::new());
        }
        let triple = module.triple.map(|triple| format!("target triple = {:?}\n", module.cx.text(triple)));
        let probe = triple.unwrap_or_default() + PROBE;
        let job = invocation.deadline.job(&self.0.tool.path).args(&flags);
        let run = job.args(["-print-before-all", "-", "-o", "-"]).input(probe.as_str()).run()?;
        Ok(Stage::all_in(&run.stderr))
    }

    /// The version that this release can write may be too old.
    fn lack(&self, module: &Module, flags: &Flags) -> Result<Option<Failure>, Error> {
        Ok(needs::lack(module, Flags::default().followed_by(&self.flags(module, flags)?)?.options()))
    }

    fn assume(&self, assumptions: &mut Assumptions, _: &Module, options: &Options) {
        assumptions.answer("__CUDA_PREC_SQRT", false);
        assumptions.layout = LlvmRelease(self.0.tool.release).layout(&assumptions.target, options);
    }

    fn command_line(&self, module: &Module, flags: &Flags, file: &str) -> Result<String, Error> {
        Ok(command_line(&[self.0.program()], &self.flags(module, flags)?, &[file, "-o", "-"]))
    }
}
