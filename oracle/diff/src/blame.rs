//! Names the pass of a compiler that is to blame for a finding.

use std::fmt;

use warpsmith_launch::Launch;

use crate::{Build, Case, Compiler, Error, Family, Reference, Report, Settings, Verdict};

/// To `-opt-bisect-limit`, no limit.
const ALL_PASSES: i64 = -1;
/// A stack dump of opt names this adaptor, and not the pass in it. Under `-opt-bisect-limit` each pass names itself.
const UNNAMED_IN_DUMP: &str = "cgscc";

/// A pass that is to blame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pass {
    pub name: String,
    /// For a wrong result, how many optional passes run before it.
    pub predecessors: Option<usize>,
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.predecessors
            .map_or(Ok(()), |count| write!(f, " (right with -opt-bisect-limit={count}, wrong with {})", count + 1))
    }
}

/// The pass in which `compiler` dies, or after which the program is wrong, where `report` is what
/// [`check`](crate::check) gave for the same arguments. `None` if it is wrong with every optional pass left out too, as
/// for a fault of instruction selection.
pub fn blame_pass(
    case: &Case,
    launch: Option<&Launch>,
    compiler: &Compiler,
    settings: &Settings,
    report: &Report,
) -> Result<Option<Pass>, Error> {
    match (compiler.family(), report.verdict, report.launch.as_ref().or(launch)) {
        (_, Verdict::Crash, _) => {
            let mut name = report.failure.as_ref().and_then(|failure| failure.pass.clone());
            if name.as_deref() == Some(UNNAMED_IN_DUMP) {
                let settings = launch.map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
                let failure = compiler.compile(case, &stopping_after(ALL_PASSES, &settings))?.err();
                name = failure.and_then(|failure| failure.pass).or(name);
            }
            Ok(name.map(|name| Pass { name, predecessors: None }))
        }
        (Family::Opt | Family::Llc | Family::Own, Verdict::Miscompile, Some(launch)) => {
            let settings = settings.for_launch(launch).for_case(case)?;
            match case.wrapped_for(launch) {
                Some((case, launch)) => bisect(&case, &launch, compiler, &settings),
                None => bisect(case, launch, compiler, &settings),
            }
        }
        _ => Ok(None),
    }
}

/// `settings`, under which only so many of the optional passes run.
pub(crate) fn stopping_after(limit: i64, settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    settings.flags.push(format!("-opt-bisect-limit={limit}"));
    settings
}

/// A pass is named only if the program is right when the optional passes stop before it, and wrong when they stop after.
fn bisect(case: &Case, launch: &Launch, compiler: &Compiler, settings: &Settings) -> Result<Option<Pass>, Error> {
    let reference = Reference::new(case.module(), launch, compiler, settings)?;
    let trial = |limit: i64| {
        Ok::<_, Error>(match Build::unassembled(case, compiler, &stopping_after(limit, settings))? {
            Ok(build) => (build.judge(&reference).verdict, build.passes().to_vec()),
            Err(report) => (report.verdict, Vec::new()),
        })
    };
    let (mut before, _) = trial(0)?;
    if before == Verdict::Miscompile {
        return Ok(None);
    }
    let (Verdict::Miscompile, passes) = trial(ALL_PASSES)? else { return Ok(None) };
    let (mut right, mut wrong) = (0, passes.len());
    while wrong - right > 1 {
        let middle = right.midpoint(wrong);
        match trial(middle as i64)?.0 {
            Verdict::Miscompile => wrong = middle,
            verdict => (right, before) = (middle, verdict),
        }
    }
    Ok(passes
        .get(right)
        .filter(|_| before == Verdict::Agree)
        .map(|name| Pass { name: name.clone(), predecessors: Some(right) }))
}
