//! A compiler given as a shell command. The command is the user's; all that is put into it is quoted.

use std::time::Duration;

use warpsmith_ir::Module;
use warpsmith_process::{Exit, Job, Scratch, quote, quote_all};
use warpsmith_targets::{Flags, LlvmRelease};

use crate::failure::{outcome_in_file, pattern};
use crate::llc::llc_flags;
use crate::{Compiled, Error, Family, Input, Invocation, Translator};

/// The shell's exit codes for a program that it could not start.
const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;

const TIME_FOR_VERSION: Duration = Duration::from_secs(5);

/// Replaces the placeholders in one pass, so that none is found in what another became.
fn fill(command: &str, input: &str, output: &str, flags: &str) -> String {
    let outputs = |piece: &str| {
        piece.split("{out}").map(|piece| piece.replace("{flags}", flags)).collect::<Vec<_>>().join(output)
    };
    command.split("{in}").map(outputs).collect::<Vec<_>>().join(input)
}

#[derive(Debug)]
pub(crate) struct Command(pub(crate) String);

impl Command {
    /// What `{flags}` stands for.
    fn quoted_flags(&self, module: &Module, flags: &Flags) -> Result<String, Error> {
        Ok(quote_all(&llc_flags(module, flags, LlvmRelease::NEWEST)?))
    }
}

impl Translator for Command {
    fn name(&self) -> &str {
        &self.0
    }

    fn family(&self) -> Family {
        Family::Command
    }

    /// What the first program of the command says to `--version`.
    fn version(&self) -> Option<String> {
        let program = which::which(self.0.split_whitespace().find(|word| !word.contains('='))?).ok()?;
        let scratch = Scratch::new().ok()?;
        let job = Job::new(program).arg("--version").folder(scratch.folder()).time_limit(TIME_FOR_VERSION);
        let said = job.output().ok()?;
        let number = pattern(r"\d\.\d");
        String::from_utf8_lossy(&said).lines().find(|line| number.is_match(line)).map(|line| line.trim().to_owned())
    }

    fn translate(&self, input: &Input<'_>, invocation: &Invocation) -> Result<Compiled, Error> {
        let scratch = Scratch::new()?;
        let source = scratch.write("in.ll", &*input.text())?;
        let output = scratch.folder().join("out.ptx");
        let [source_word, output_word] = [&source, &output].map(|path| quote(&path.to_string_lossy()));
        let line = fill(&self.0, &source_word, &output_word, &self.quoted_flags(input.module, &invocation.flags)?);
        let run = invocation.deadline.job("sh").args(["-c", &line]).watch(&output).run()?;
        if matches!(run.exit, Exit::Code(NOT_EXECUTABLE | NOT_FOUND)) {
            return Err(Error::Tool { tool: format!("`{}`", self.0), message: run.stderr.trim().to_owned() });
        }
        outcome_in_file(&run, &scratch, &output)
    }

    fn command_line(&self, module: &Module, flags: &Flags, file: &str) -> Result<String, Error> {
        Ok(fill(&self.0, &quote(file), "out.ptx", &self.quoted_flags(module, flags)?))
    }
}

/// Whether `name` is a command for the shell, and not the name of a compiler.
pub fn names_command(name: &str) -> bool {
    name.contains("{in}")
}
