//! The two programs, driven as a user drives them.

/// A trial for each function of this module that is named.
macro_rules! tests {
    ($($test:ident),*) => {
        vec![$(warpsmith_testkit::Trial::test(concat!(module_path!(), "::", stringify!($test)), $test)),*]
    };
}

mod campaigns;
mod deviations;
mod findings_page;
mod formats;
mod losses;
mod page;
mod ptxas_faults;
mod shell;
mod support_table;
mod transcripts;

use std::path::Path;

use warpsmith_testkit::{Failed, Trial};

use crate::shell::Shell;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The whole CUDA programs whose launches a debug build derives in a few seconds. The nightly script replays all.
const QUICK_PROGRAMS: [&str; 6] =
    ["blur_constant", "cluster_exchange", "count_managed", "extension_torch", "heads_attention", "rotary_half2"];

fn main() {
    let mut tests = transcripts::tests();
    tests.extend(campaigns::tests());
    tests.extend(ptxas_faults::tests());
    tests.extend(losses::tests());
    tests.extend(formats::tests());
    tests.extend(support_table::tests());
    tests.push(Trial::test("page::shows_hostile_text_as_text", page::shows_hostile_text_as_text));
    if cfg!(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64")) {
        tests.push(Trial::test("starts_with_no_library_but_libc", starts_with_no_library_but_libc));
    }
    let corpus = warpsmith_campaign::corpus::read(&Path::new(ROOT).join("corpus")).expect("the corpus can be read");
    tests.extend(deviations::tests(&corpus));
    tests.extend(findings_page::tests(&corpus));
    for case in corpus {
        let name = format!("corpus/{}", case.name);
        match case.name.strip_prefix("programs/").map(|program| QUICK_PROGRAMS.contains(&program)) {
            None => tests.push(Trial::test(name, move || replays_as_recorded(&case))),
            Some(true) => tests.push(Trial::test(name, move || agrees_under_nvcc(&case))),
            Some(false) => {}
        }
    }
    warpsmith_testkit::run(tests)
}

/// One call of `f64::sin`, in any crate, would undo what `build.rs` does.
fn starts_with_no_library_but_libc() -> Result<(), Failed> {
    let loaded = duct::cmd!("ldd", env!("CARGO_BIN_EXE_warpsmith")).read()?;
    let libraries: Vec<_> = loaded.lines().filter_map(|line| Some(line.split_once(" =>")?.0.trim())).collect();
    assert_eq!(libraries, ["libc.so.6"]);
    Ok(())
}

fn agrees_under_nvcc(case: &warpsmith_campaign::corpus::Entry) -> Result<(), Failed> {
    if ["clang-22", "nvcc"].iter().any(|tool| warpsmith_testkit::tool(tool).is_none()) {
        return Ok(());
    }
    let shell = Shell::new()?.with("CASE", case.folder.join(&case.program));
    shell.expect(0, r#"warpsmith diff "$CASE" -mcpu=sm_90 --compiler nvcc --max-steps 12000 --schedules 1"#).map(drop)
}

/// Under the own back end. Other compilers' verdicts change with their releases, which is the nightly script's concern.
fn replays_as_recorded(case: &warpsmith_campaign::corpus::Entry) -> Result<(), Failed> {
    if case.is_ptx() {
        // The own back end has no part in it, and the PTX must be defined.
        return Shell::new()?
            .with("CASE", case.folder.join(&case.program))
            .expect(0, r#"warpsmith run "$CASE""#)
            .map(drop);
    }
    let is_cuda = case.program.extension().is_some_and(|extension| extension == "cu");
    if is_cuda && ["clang-22", "ptxas"].iter().any(|tool| warpsmith_testkit::tool(tool).is_none()) {
        return Ok(());
    }
    Shell::new()?.with("CASE", &case.folder).expect(0, r#"warpsmith corpus "$CASE" --compiler own"#).map(drop)
}
