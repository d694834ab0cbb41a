//! The flags that a test for LLVM's lit gives to llc and opt. Its `RUN` lines are read, and never run.

use std::collections::HashSet;

use warpsmith_compilers::names_opt;
use warpsmith_targets::Flag;

use super::{CaseResult, Entry, Standing, Unreadable};

/// The starts of the names of flags that change what llc prints or checks, or where it stops, and not its code.
const NOT_OF_THE_CODE: [&str; 9] =
    ["debug", "print", "stop-", "start-", "run-pass", "filetype", "verify-", "stats", "asm-verbose"];

/// The compilers that a set of flags is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Audience {
    /// The test runs no opt.
    All,
    Opt,
    AllButOpt,
}

impl Audience {
    pub(super) fn includes(self, compiler: &str) -> bool {
        self == Self::All || (self == Self::Opt) == names_opt(compiler)
    }
}

/// Each set of flags under which the test `text` expects llc or opt to succeed; for llc, one empty set if it runs none.
/// `None` if `text` is no such test.
pub(super) fn runs(text: &str) -> Option<Vec<(Audience, Vec<String>)>> {
    let lines = text.lines().filter_map(|line| line.trim_start().strip_prefix(';')?.split_once("RUN:"));
    let script: String = lines.flat_map(|(_, command)| [command.trim(), "\n"]).collect();
    if script.is_empty() {
        return None;
    }
    let script = script.replace("\\\n", " ");
    let of_llc = flag_sets(&script, "llc").unwrap_or_else(|| vec![Vec::new()]);
    let of_opt = flag_sets(&script, "opt");
    let audience = if of_opt.is_some() { Audience::AllButOpt } else { Audience::All };
    let of_opt = of_opt.into_iter().flatten().map(|flags| (Audience::Opt, flags));
    Some(of_llc.into_iter().map(|flags| (audience, flags)).chain(of_opt).collect())
}

/// `None` if `script` does not run `program`.
fn flag_sets(script: &str, program: &str) -> Option<Vec<Vec<String>>> {
    let commands = script.split(['\n', '|', '&', '{', '}']).map(|it| it.split_whitespace().collect::<Vec<_>>());
    let runs: Vec<_> = commands.filter(|words| words.contains(&program)).collect();
    // One that starts with `not` is meant to fail.
    let mut sets: Vec<_> = runs.iter().filter(|words| words[0] == program).map(|words| flags(&words[1..])).collect();
    sets.sort();
    sets.dedup();
    (!runs.is_empty()).then_some(sets)
}

fn flags(words: &[&str]) -> Vec<String> {
    let mut flags = Vec::new();
    let mut words = words.iter().map(|word| word.replace(['"', '\''], ""));
    while let Some(word) = words.next() {
        let bare = word.trim_start_matches('-');
        let name = bare.split('=').next().unwrap_or_default();
        let has_value = name == "passes" || Flag::spelt(&word).is_some_and(|it| it.value.is_some() && it.name == name);
        let takes_the_next = name == bare && has_value;
        let flag =
            if takes_the_next { format!("-{name}={}", words.next().unwrap_or_default()) } else { format!("-{bare}") };
        let is_flag = word.starts_with('-')
            && !matches!(name, "" | "o" | "o-" | "x" | "S" | "disable-output")
            && !flag.contains('%');
        if is_flag && !NOT_OF_THE_CODE.iter().any(|start| name.starts_with(start)) {
            flags.push(flag);
        }
    }
    flags.sort();
    flags
}

/// A test that fails alike under several sets of flags is new under the first, and known under the others. `results`
/// has those of each of `cases`.
pub(super) fn count_failures_once(cases: &[Result<Entry, Unreadable>], results: &mut [Vec<CaseResult>]) {
    let mut seen = HashSet::new();
    for (case, results) in cases.iter().zip(results) {
        let Some(test) = case.as_ref().ok().filter(|entry| entry.lit.is_some()) else { continue };
        for result in results.iter_mut().filter(|result| result.standing == Standing::New) {
            let file = (&test.folder, &test.program);
            if !seen.insert((file, result.compiler.clone(), result.verdict, result.failing.clone())) {
                result.standing = Standing::Known;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_that_succeeds_counts_once() {
        let test = "; RUN: llc < %s -mcpu sm_80 \\\r\n; RUN:   --nvptx-short-ptr -o - | FileCheck %s -check-prefix=A
            ; RUN: %if ptxas && !old %{ llc -nvptx-short-ptr -mcpu=sm_80 < %s | %ptxas-verify -arch=sm_80 %}
            ; RUN: not --crash llc -mcpu=sm_20 %s
            ; RUN: opt -S -passes 'sroa,dce' %s | llc -x mir -O0 -verify-machineinstrs 2>&1";
        let found = runs(test).unwrap();
        let sets: Vec<String> = found.iter().map(|(_, flags)| flags.join(" ")).collect();
        assert_eq!(sets, ["-O0", "-mcpu=sm_80 -nvptx-short-ptr", "-passes=sroa,dce"]);
        assert_eq!(found.iter().map(|(whom, _)| whom.includes("opt-22")).collect::<Vec<_>>(), [false, false, true]);
        assert_eq!(runs("; RUN: not llc %s"), Some(Vec::new()));
        assert_eq!(runs("; a kernel"), None);
    }
}
