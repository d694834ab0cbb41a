//! LLVM's opt, which turns IR into IR.

use warpsmith_ir::{DataLayout, Module};
use warpsmith_process::{Exit, Finished, file_name};
use warpsmith_targets::{Flags, LlvmRelease, Options};

use crate::failure::check_disk;
use crate::llc::llc_flags;
use crate::llvm_program::{LlvmProgram, passes_in};
use crate::translator::command_line;
use crate::{
    Assumptions, Compiled, Dialect, Error, Failure, FailureKind, Family, Input, Invocation, Pipeline, Translation,
    Translator,
};

#[derive(Debug)]
pub(crate) struct Opt(LlvmProgram);

/// Whether `name` is that of an opt, with or without a path and flags.
pub fn names_opt(name: &str) -> bool {
    let program = file_name(LlvmProgram::split(name).0.as_ref());
    (program == "opt" || program.starts_with("opt-")) && !crate::names_command(name)
}

impl Opt {
    pub(crate) fn find(name: &str) -> Result<Self, Error> {
        LlvmProgram::find("opt", name).map(Self)
    }

    fn run(&self, text: &str, flags: &[String], invocation: &Invocation) -> Result<Finished, Error> {
        let run =
            invocation.deadline.job(&self.0.tool.path).args(flags).args(["-S", "-", "-o", "-"]).input(text).run()?;
        check_disk(&run)?;
        Ok(run)
    }
}

impl Translator for Opt {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn family(&self) -> Family {
        Family::Opt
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

    /// Those of llc, with a pipeline in place of the level.
    fn flags(&self, module: &Module, flags: &Flags) -> Result<Vec<String>, Error> {
        let flags = flags.followed_by(&self.0.flags)?;
        let mut words = llc_flags(module, &flags, LlvmRelease(self.0.tool.release))?;
        words.retain(|word| !word.trim_start_matches('-').starts_with('O'));
        if !flags.has("passes") {
            words.push(format!("-passes=default<{:?}>", flags.options().opt_level));
        }
        Ok(words)
    }

    fn pipeline(&self, module: &Module, invocation: &Invocation) -> Result<Option<Pipeline>, Error> {
        let mut flags = self.flags(module, &invocation.flags)?;
        flags.extend(["-print-pipeline-passes", "-disable-verify"].map(String::from));
        let run = self.run("", &flags, invocation)?;
        let text = String::from_utf8_lossy(&run.stdout);
        // With `-S`, printing is the last of them.
        Ok(run.succeeded().then(|| Pipeline::parse(text.trim().trim_end_matches(",print"))))
    }

    fn translate(&self, input: &Input<'_>, invocation: &Invocation) -> Result<Compiled, Error> {
        let flags = self.flags(input.module, &invocation.flags)?;
        let mut rewritten = None;
        let mut run = self.run(&input.text(), &flags, invocation)?;
        if !run.succeeded()
            && Failure::of(&run).kind == FailureKind::Rejected
            && let Ok(module) = Dialect::llvm(self.0.tool.release).rewrite(input.module)
        {
            run = self.run(rewritten.insert(module.to_string()), &flags, invocation)?;
        }
        if run.succeeded() {
            let output = String::from_utf8_lossy(&run.stdout).into_owned();
            return Ok(Ok(Translation { output, rewritten, passes: passes_in(&run.stderr) }));
        }
        let failure = Failure::of(&run);
        // It words its refusals of a pipeline in many ways, and gives each of them with no input too.
        let is_refusal = |run: &Finished| matches!(run.exit, Exit::Code(1));
        if failure.kind == FailureKind::Crash && is_refusal(&run) && is_refusal(&self.run("", &flags, invocation)?) {
            return Err(Error::Usage(run.stderr.trim().to_owned()));
        }
        Ok(Err(failure))
    }

    /// It selects no instructions, so it needs nothing of the target.
    fn lack(&self, _: &Module, _: &Flags) -> Result<Option<Failure>, Error> {
        Ok(None)
    }

    fn assume(&self, assumptions: &mut Assumptions, module: &Module, options: &Options) {
        assumptions.answer("__CUDA_PREC_SQRT", false);
        // It takes a missing layout from the triple alone, and so ignores `-nvptx-short-ptr`.
        let mut options = options.clone();
        options.short_pointers = false;
        assumptions.target.data_layout = DataLayout::nvptx(assumptions.target.is_64_bit, false);
        assumptions.layout = LlvmRelease(self.0.tool.release).layout(&assumptions.target, &options);
        assumptions.take_layout_of(module);
    }

    fn command_line(&self, module: &Module, flags: &Flags, file: &str) -> Result<String, Error> {
        Ok(command_line(&[self.0.program()], &self.flags(module, flags)?, &["-S", file, "-o", "-"]))
    }
}
