//! The known deviations, held against the bugs of the corpus: each bug gets a label, and the generator keeps clear of it.

use warpsmith_campaign::corpus::Entry;
use warpsmith_diff::{Deviation, Verdict};
use warpsmith_testkit::{Failed, Trial, tool, toolkit_file};

use crate::shell::Shell;

const FOLDERS: [&str; 2] = ["findings/", "known-bugs/"];
/// Those whose deviations are kept.
const COMPILERS: [&str; 5] = ["llc-16", "llc-19", "llc-22", "opt-22", "nvvm"];

/// One test for each failure that is on record.
pub(crate) fn tests(corpus: &[Entry]) -> Vec<Trial> {
    let mut tests = Vec::new();
    for case in corpus.iter().filter(|case| FOLDERS.iter().any(|folder| case.name.starts_with(folder))) {
        for compiler in COMPILERS {
            if case.verdicts.get(compiler).is_some_and(|verdict| verdict.is_compiler_fault()) {
                let (name, case) = (format!("deviations/{}/{compiler}", case.name), case.clone());
                tests.push(Trial::test(name, move || is_labelled_and_avoided(&case, compiler)));
            }
        }
    }
    tests
}

fn is_labelled_and_avoided(case: &Entry, compiler: &str) -> Result<(), Failed> {
    let program = if compiler == "nvvm" { toolkit_file("nvvm/lib64/libnvvm.so") } else { tool(compiler) };
    if program.is_none() || (case.verdicts[compiler] == Verdict::InvalidPtx && tool("ptxas").is_none()) {
        return Ok(());
    }
    let deviation = label(case, compiler)?;
    let module = warpsmith_ir::parse(&std::fs::read_to_string(case.folder.join(&case.program))?)?;
    let traits = warpsmith_smith::traits(&module);
    // A trait with `~` is a value, which the text does not show.
    let is_held = |set: &Vec<String>| set.iter().all(|name| name.contains('~') || traits.contains(name));
    if deviation.avoid.is_empty() || deviation.avoid.iter().any(is_held) {
        return Ok(());
    }
    Err(format!("{} avoids no set among the case's traits: {traits:?}", deviation.name).into())
}

fn label(case: &Entry, compiler: &str) -> Result<&'static Deviation, Failed> {
    let shell = Shell::new()?.with("CASE", &case.folder);
    let replay = shell.json(0, &format!(r#"warpsmith corpus "$CASE" --compiler {compiler}"#))?;
    let lines: Vec<String> = serde_json::from_value(replay["results"][0]["explanation"].clone())?;
    let name = lines.iter().find_map(|line| Some(line.strip_prefix("known: ")?.split_once(',')?.0));
    let deviation = Deviation::all().iter().find(|known| Some(known.name.as_str()) == name);
    deviation.ok_or_else(|| format!("no known deviation fits:\n{}", lines.join("\n")).into())
}
