//! A compiler given as a shell command. The command is the user's; all that is put into it is quoted.

use super::Compiled;
use super::failure::outcome_in_file;
use crate::system::Scratch;
use crate::{Case, Error, Exit, Settings};

/// The shell's exit codes for a program that it could not start.
const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;

/// `word` as one word of a shell command.
pub(crate) fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|it| it.is_ascii_alphanumeric() || "-_=+.,/:@%".contains(it));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// `words` as one shell command.
pub fn quote_all(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// Replaces the placeholders in one pass, so that none is found in what another became.
pub(super) fn fill(command: &str, input: &str, output: &str, flags: &str) -> String {
    let outputs = |piece: &str| {
        piece.split("{out}").map(|piece| piece.replace("{flags}", flags)).collect::<Vec<_>>().join(output)
    };
    command.split("{in}").map(outputs).collect::<Vec<_>>().join(input)
}

pub(super) fn compile(command: &str, case: &Case, settings: &Settings) -> Result<Compiled, Error> {
    let scratch = Scratch::new()?;
    let (input, output) = (scratch.write("in.ll", &case.whole_text())?, scratch.folder().join("out.ptx"));
    let [input_word, output_word] = [&input, &output].map(|path| quote(&path.to_string_lossy()));
    let line = fill(command, &input_word, &output_word, &quote_all(&super::llc::flags(case.module(), settings)?));
    let run = settings.job("sh").args(["-c", &line]).watch(&output).run()?;
    if matches!(run.exit, Exit::Code(NOT_EXECUTABLE | NOT_FOUND)) {
        return Err(Error::Tool { tool: format!("`{command}`"), message: run.stderr.trim().to_owned() });
    }
    outcome_in_file(&run, &scratch, &output)
}
