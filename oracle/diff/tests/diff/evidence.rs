//! `tests/evidence`: an `agree` has checked something, and no compiler is blamed for its input. `tests/litmus`: a lost
//! ordering between atomics shows. Each file is a module, with its launch in the lines that start with `; launch:`, and
//! with any number of these:
//!
//! - `; VERDICT: COMPILER FLAG…` is what that compiler gets.
//! - `; VERDICT if A => B` is what the own back end's PTX gets with each `A` replaced.
//! - `; says: TEXT` is in the message or a note of the check before it.

use std::path::Path;

use warpsmith_diff::{Case, Compiler, Report, Settings, check};
use warpsmith_launch::Launch;
use warpsmith_testkit::{Failed, skip, tool};

pub(crate) fn gives_each_verdict(path: &Path) -> Result<(), Failed> {
    let text = std::fs::read_to_string(path)?;
    let case = Case::parse(&text)?;
    let directives = || text.lines().filter_map(|line| line.strip_prefix("; "));
    let launch: Vec<&str> = directives().filter_map(|line| line.strip_prefix("launch: ")).collect();
    let launch = Launch::parse(&launch.join("\n"))?;
    let mut last: Option<Report> = None;
    for line in directives().filter(|line| !line.starts_with("launch: ")) {
        let (verdict, rest) = line.split_once(' ').ok_or(line)?;
        let (compiler, settings) = if verdict == "says:" {
            let said = last.as_ref().map(|report| format!("{} {}", report.message, report.notes.join(" ")));
            assert!(said.as_ref().is_none_or(|said| said.contains(rest)), "{said:?} lacks `{rest}`");
            continue;
        } else if let Some((from, to)) = rest.strip_prefix("if ").and_then(|plant| plant.split_once(" => ")) {
            let ptx = Compiler::own().compile(&case, &Settings::default())?.map_err(|failure| failure.message)?;
            assert!(ptx.contains(from), "no `{from}` in\n{ptx}");
            (Compiler::from_ptx("planted", ptx.replace(from, to)).into(), Settings::default())
        } else {
            let mut words = rest.split(' ');
            let name = words.next().unwrap_or_default();
            (Compiler::find(name).inspect_err(|_| skip(name)).ok(), Settings::with_flags(words))
        };
        let compiler = compiler.filter(|_| tool("ptxas").is_some());
        last = compiler.map(|compiler| check(&case, Some(&launch), &compiler, &settings)).transpose()?;
        if let Some(report) = last.as_ref().filter(|it| it.verdict.name() != verdict.trim_end_matches(':')) {
            return Err(format!("`{line}` got {}: {}", report.verdict, report.message).into());
        }
    }
    Ok(())
}
