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

fn main() {
    let mut tests = transcripts::tests();
    tests.extend(campaigns::tests());
    tests.extend(ptxas_faults::tests());
    tests.extend(losses::tests());
    tests.extend(formats::tests());
    tests.extend(support_table::tests());
    tests.push(Trial::test("page::shows_hostile_text_as_text", page::shows_hostile_text_as_text));
    let corpus = warpsmith_campaign::corpus::read(&Path::new(ROOT).join("corpus")).expect("the corpus can be read");
    tests.extend(deviations::tests(&corpus));
    tests.extend(findings_page::tests(&corpus));
    // Deriving launches for whole programs takes minutes in a debug build. The nightly script replays those.
    for case in corpus.into_iter().filter(|case| !case.name.starts_with("programs/")) {
        tests.push(Trial::test(format!("corpus/{}", case.name), move || replays_as_recorded(&case)));
    }
    warpsmith_testkit::run(tests)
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
