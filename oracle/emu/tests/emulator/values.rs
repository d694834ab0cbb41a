//! Each line of a file under `values` is `statements => result`, worked out by hand from the PTX ISA.
//!
//! The registers are those of the harness. The result is a number, then `p` or `q` for each predicate that is true.
//! A line `.target T` sets the target for those after it.

use std::fs;
use std::path::Path;

use warpsmith_emu::INSTRUCTIONS;
use warpsmith_launch::RunOptions;
use warpsmith_testkit::{Failed, Trial, file_tests, files_under};

use crate::harness::{TESTS, apply_with};

pub(crate) fn tests() -> Vec<Trial> {
    let mut tests = file_tests(Path::new(TESTS).join("values"), "txt", gives_each_value);
    tests.extend(crate::trials![every_instruction_is_in_some_file]);
    tests
}

fn gives_each_value(path: &Path) -> Result<(), Failed> {
    let (text, mut target, mut wrong) = (fs::read_to_string(path)?, "sm_100a", Vec::new());
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
        if let Some(name) = line.strip_prefix(".target ") {
            target = name;
            continue;
        }
        let (statements, wanted) = line.split_once("=>").ok_or(line)?;
        let (value, flags) = apply_with(statements, target, &[[0; 3]], &RunOptions::default())[0];
        let got = format!("{value:#x}{}", ["", " p", " q", " p q"][flags as usize]);
        if got != wanted.trim() {
            wrong.push(format!("{line}, but got {got}"));
        }
    }
    if wrong.is_empty() { Ok(()) } else { Err(wrong.join("\n").into()) }
}

fn every_instruction_is_in_some_file() {
    let files = ["txt", "ptx"].into_iter().flat_map(|extension| files_under(Path::new(TESTS), extension));
    let text: String = files.map(|path| fs::read_to_string(path).expect("the file can be read")).collect();
    let used: Vec<&str> = text.split_whitespace().filter_map(|word| word.split(['.', ';']).next()).collect();
    let unused: Vec<_> = INSTRUCTIONS.iter().filter(|name| !used.contains(name)).collect();
    assert!(unused.is_empty(), "{unused:?}");
}
