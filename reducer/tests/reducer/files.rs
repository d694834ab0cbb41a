//! Cases as files. Beside each, the `.out` is what it reduces to; any number of jobs gives that, and a second run
//! gains nothing.

use std::fs;
use std::path::Path;

use warpsmith_compilers::{Depth, Ptxas, Validity};
use warpsmith_diff::{Case, Compiler, Program, Reference, Settings, Verdict};
use warpsmith_launch::Launch;
use warpsmith_reducer::{Candidate, Predicate, PtxCandidate, Reducible, reduce};
use warpsmith_testkit::{expect_file, tool};

use crate::{Checked, candidate, with_jobs};

fn directives<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix(key))
}

fn shown(candidate: &impl Reducible) -> String {
    candidate.text().to_owned() + &candidate.launch().map(|launch| format!("\n{launch}")).unwrap_or_default()
}

fn settles<C: Reducible + Clone>(path: &Path, start: C, predicate: &dyn Predicate<C>) -> Checked {
    let reduced = reduce(start.clone(), predicate, &with_jobs(1))?;
    assert!(reduced.is_minimal);
    expect_file(&path.with_extension("out"), &shown(&reduced.best))?;
    assert_eq!(shown(&reduce(start, predicate, &with_jobs(3))?.best), shown(&reduced.best), "with three jobs");
    assert_eq!(
        shown(&reduce(reduced.best.clone(), predicate, &with_jobs(1))?.best),
        shown(&reduced.best),
        "a second run"
    );
    Ok(())
}

/// `cases/text`: the failure is that the module holds the text of each `; keep: ` line.
pub(crate) fn keeps_text(path: &Path) -> Checked {
    let text = fs::read_to_string(path)?;
    let holds_all = |candidate: &Candidate| {
        Case::parse(candidate.text()).expect("every candidate reads as valid IR");
        directives(&text, "; keep: ").all(|wanted| candidate.text().contains(wanted))
    };
    settles(path, candidate(&text)?, &holds_all)
}

/// `cases/ptx`: as `cases/text`, with `// keep: ` lines, and with the launch beside the case if there is one.
pub(crate) fn keeps_text_of_ptx(path: &Path) -> Checked {
    let text = fs::read_to_string(path)?;
    let launch = fs::read_to_string(path.with_extension("toml")).ok().map(|text| Launch::parse(&text)).transpose()?;
    let start = PtxCandidate::new(warpsmith_ptx::parse(&text)?, launch);
    let holds_all =
        |candidate: &PtxCandidate| directives(&text, "// keep: ").all(|wanted| candidate.text().contains(wanted));
    settles(path, start.clone(), &holds_all)?;

    let Some(ptxas) = tool("ptxas").and_then(|_| Ptxas::find()) else { return Ok(()) };
    let is_valid_too = |candidate: &PtxCandidate| {
        let validity =
            ptxas.assemble(candidate.text(), Depth::Check, &Settings::default().deadline()).expect("it runs");
        assert_eq!(validity, Validity::Valid, "every candidate is valid:\n{}", candidate.text());
        holds_all(candidate)
    };
    Ok(reduce(start, &is_valid_too, &with_jobs(1)).map(drop)?)
}

/// `cases/wrong`: a kernel and its launch, under the own back end with a fault put into its PTX by `; plant: A => B`.
/// Each candidate that shows the fault must hold the text of each `; stays: ` line.
pub(crate) fn keeps_wrong_result(path: &Path) -> Checked {
    let text = fs::read_to_string(path)?;
    let (right, wrong) =
        directives(&text, "; plant: ").find_map(|line| line.split_once(" => ")).ok_or("no fault is planted")?;
    let launch = Launch::parse(&fs::read_to_string(path.with_extension("toml"))?)?;
    let (own, settings) = (Compiler::own(), Settings::with_flags(["-mcpu=sm_90"]));
    let is_miscompiled = |candidate: &Candidate| {
        let launch = candidate.launch().expect("a launch is kept");
        let reference =
            Reference::new(candidate.module(), launch, &own, &settings).expect("every launch fits its kernel");
        assert!(reference.objection().is_none(), "every candidate is defined:\n{}", shown(candidate));
        let ptx = own.compile(&Case::from_module(candidate.module().clone()), &settings).ok().and_then(Result::ok);
        let program = ptx.and_then(|ptx| Program::parse(&ptx.replace(right, wrong)).ok());
        let is_wrong = program.is_some_and(|program| reference.judge(&program).verdict == Verdict::Miscompile);
        let lost = directives(&text, "; stays: ").find(|wanted| is_wrong && !candidate.text().contains(wanted));
        assert_eq!(lost, None, "{}", shown(candidate));
        is_wrong
    };
    settles(path, Candidate::with_launch(warpsmith_ir::parse(&text)?, launch), &is_miscompiled)
}
