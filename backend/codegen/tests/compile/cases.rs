//! Each `.ll` file under `tests/cases` is a test. Its comments say what must hold:
//!
//! | Comment | |
//! | --- | --- |
//! | `; flags: -mcpu=sm_70 -O0` | llc's flags, over `-mcpu=sm_80 -O2` |
//! | `; check: TEXT` | the output has `TEXT`, after that of the last check. Any run of blanks is one blank |
//! | `; not: TEXT` | the output has no `TEXT` anywhere |
//! | `; count: N TEXT` | the output has `TEXT` just `N` times |
//! | `; error: TEXT` | compilation fails with `TEXT`, at the line that holds this comment |
//! | `; launch: LINE` | a line of a launch file; or put that beside the case, as `NAME.toml` |
//!
//! The output is the warnings, then the IR that `-print-after` asks for, then the PTX. At the case's level and at `-O0`,
//! ptxas must take the PTX, and if there is a launch, the emulator must give what that expects.

use std::path::Path;

use warpsmith_codegen::{ErrorKind, Note, compile_module_with_notes};
use warpsmith_launch::Launch;
use warpsmith_testkit::{Failed, Trial, file_tests};

use crate::support::{assemble, compile, options, run, showing, test_folder};

const DIRECTIVES: [&str; 6] = ["flags", "check", "not", "count", "error", "launch"];

pub(crate) fn tests() -> Vec<Trial> {
    file_tests(test_folder("cases"), "ll", check)
}

/// The line and text of each comment `; NAME: TEXT`.
fn directives<'a>(ir: &'a str, name: &str) -> Vec<(u32, &'a str)> {
    let marker = format!("; {name}:");
    (1..).zip(ir.lines()).filter_map(|(number, line)| Some((number, line.split_once(&marker)?.1.trim()))).collect()
}

/// A misspelt comment would check nothing.
fn refuse_unknown_directives(ir: &str) -> Result<(), Failed> {
    let mut names = ir.lines().filter_map(|line| Some(line.strip_prefix("; ")?.split_once(':')?.0));
    match names.find(|name| !name.contains(' ') && !DIRECTIVES.contains(name)) {
        Some(name) => Err(format!("`; {name}:` is none of {DIRECTIVES:?}").into()),
        None => Ok(()),
    }
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn check(path: &Path) -> Result<(), Failed> {
    let ir = std::fs::read_to_string(path)?;
    refuse_unknown_directives(&ir)?;
    let mut flags = vec!["-mcpu=sm_80"];
    flags.extend(directives(&ir, "flags").into_iter().flat_map(|(_, line)| line.split_whitespace()));
    let module = warpsmith_ir::parse(&ir)?;
    warpsmith_ir::verify(&module)?;

    let (mut warnings, mut passes) = (String::new(), String::new());
    let compiled = compile_module_with_notes(module, &options(&flags)?, &mut |note| match note {
        Note::Warning { message, .. } => warnings += &format!("warning: {message}\n"),
        Note::AfterPass { ir, .. } => passes += &ir,
        _ => {}
    });
    if let Some(&(line, wanted)) = directives(&ir, "error").first() {
        let error = compiled.err().ok_or("the case compiled")?;
        let is_right = error.kind != ErrorKind::Internal
            && error.message.contains(wanted)
            && error.place.map(|place| place.line) == Some(line);
        return if is_right { Ok(()) } else { Err(format!("wanted {line}: {wanted}\ngot {error:?}").into()) };
    }
    let ptx = compiled?;
    let output = warnings + &passes + &ptx;
    showing(&output, check_text(&ir, &squeezed(&output)))?;

    let launch = launch_of(path, &ir)?;
    flags.push("-O0");
    let mut levels = vec![ptx, compile(&ir, &flags)?];
    levels.dedup();
    levels.iter().try_for_each(|ptx| {
        showing(ptx, assemble(ptx).and_then(|()| launch.iter().try_for_each(|launch| run(ptx, launch).map(drop))))
    })
}

fn check_text(ir: &str, output: &str) -> Result<(), Failed> {
    let mut rest = output;
    for (line, wanted) in directives(ir, "check") {
        rest = rest.split_once(&squeezed(wanted)).ok_or_else(|| format!("line {line}: no `{wanted}`"))?.1;
    }
    for (line, wanted) in directives(ir, "count") {
        let (count, text) = wanted.split_once(' ').ok_or_else(|| format!("line {line}: no text to count"))?;
        let found = output.matches(&squeezed(text)).count();
        if found != count.parse::<usize>()? {
            return Err(format!("line {line}: found `{text}` {found} times").into());
        }
    }
    match directives(ir, "not").into_iter().find(|(_, unwanted)| output.contains(&squeezed(unwanted))) {
        Some((line, unwanted)) => Err(format!("line {line}: found `{unwanted}`").into()),
        None => Ok(()),
    }
}

fn launch_of(path: &Path, ir: &str) -> Result<Option<Launch>, Failed> {
    let inline: Vec<&str> = directives(ir, "launch").into_iter().map(|(_, line)| line).collect();
    let text = std::fs::read_to_string(path.with_extension("toml")).unwrap_or_else(|_| inline.join("\n"));
    Ok(Some(text).filter(|text| !text.is_empty()).map(|text| Launch::parse(&text)).transpose()?)
}
