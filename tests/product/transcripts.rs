//! Runs the `console` blocks of the manual and of `tests/transcripts`, each file in one scratch folder.
//!
//! A line that starts with `$ ` is a command. The lines under it must appear in its output, in order, whatever their
//! spacing; `…` stands for any text. `[exit N]` gives its exit code, which must otherwise be 0.

use std::path::Path;

use warpsmith_testkit::{Failed, Trial, file_tests, tool};

use crate::ROOT;
use crate::shell::Shell;

/// A word in a command, and the tool that it needs.
const NEEDS: [(&str, &str); 15] = [
    ("needs-ptxas", "ptxas"),
    ("opt-22", "opt-22"),
    ("llc-16", "llc-16"),
    ("llc-19", "llc-19"),
    ("llc-22", "llc-22"),
    ("widen", "llc-22"),
    ("round.ll", "llc-22"),
    ("host", "lli-22"),
    ("nvvm", "ptxas"),
    ("slot.ptx", "ptxas"),
    ("saturate", "nvdisasm"),
    ("--compiler ptxas", "nvdisasm"),
    ("scale.cl", "clang-22"),
    (".cu", "nvcc"),
    (".cu", "clang-22"),
];

const LIBCLC: &str = "/usr/lib/clc";

#[derive(Default)]
struct Step<'a> {
    command: &'a str,
    shown: Vec<&'a str>,
    code: i32,
}

pub(crate) fn tests() -> Vec<Trial> {
    let root = Path::new(ROOT);
    let mut tests = file_tests(root.join("tests/transcripts"), "md", check);
    let pages = warpsmith_testkit::files_under(&root.join("docs"), "md").into_iter().chain([root.join("README.md")]);
    for page in pages.filter(|page| std::fs::read_to_string(page).is_ok_and(|text| text.contains("```console"))) {
        let name = page.strip_prefix(root).unwrap_or(&page).display().to_string();
        tests.push(Trial::test(name, move || check(&page)));
    }
    tests
}

fn steps(text: &str) -> Result<Vec<Step<'_>>, Failed> {
    let mut steps: Vec<Step<'_>> = Vec::new();
    let blocks = text.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next());
    for line in blocks.flat_map(str::lines) {
        match (line.strip_prefix("$ "), line.strip_prefix("[exit "), steps.last_mut()) {
            (Some(command), ..) => steps.push(Step { command, ..Step::default() }),
            (None, Some(code), Some(step)) => step.code = code.trim_end_matches(']').parse()?,
            (None, None, Some(step)) => step.shown.push(line),
            (None, _, None) => return Err(format!("no command comes before `{line}`").into()),
        }
    }
    Ok(steps)
}

fn check(path: &Path) -> Result<(), Failed> {
    let (text, shell) = (std::fs::read_to_string(path)?, Shell::new()?);
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for Step { command, shown, code } in steps(&text)? {
        if NEEDS.iter().any(|(word, needed)| command.contains(word) && tool(needed).is_none()) {
            return Ok(());
        }
        if command.contains(LIBCLC) && !Path::new(LIBCLC).is_dir() {
            warpsmith_testkit::skip("libclc");
            return Ok(());
        }
        let ran = shell.run(command)?;
        if ran.code != Some(code) {
            return Err(format!("$ {command}\n{}\nexit {:?}", ran.all, ran.code).into());
        }
        let output = squeezed(&ran.all);
        let mut rest = output.as_str();
        for piece in shown.iter().flat_map(|line| line.split('…')).map(squeezed) {
            rest = rest.split_once(&piece).ok_or_else(|| format!("$ {command}\n{}\nlacks `{piece}`", ran.all))?.1;
        }
    }
    Ok(())
}
