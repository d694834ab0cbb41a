//! Holds the executors to what a card did, with no card. On one of sm_90, `RECORD=1` runs each suite of probes and writes
//! its recording to `tests/recorded`. `PROBES='FOLDER/*.ptx:FOLDER/*.ll'` takes other suites.
//!
//! Beside a recording, `.allowed` lists the runs that the emulator or the interpreter does not allow, and `.machine-code`
//! those whose bits the executor of machine code does not give.

mod recording;
mod suites;

use std::fmt::Write;
use std::time::Duration;

use warpsmith_compilers::{Card, Code};
use warpsmith_diff::{Compiler, Program, Reference, Settings, Verdict, check_results, read_cubin, run_ptx};
use warpsmith_launch::{BufferOutcome, End, Outcome, RunOptions};
use warpsmith_process::{Job, Workers, cores};
use warpsmith_sass::Estimate;
use warpsmith_testkit::{Failed, Trial, expect_file, skip, tool};

use self::recording::{Recording, Run, path};
use self::suites::{Probe, Suite, settings_for, suites};

/// Of a process on the card. A probe that hangs takes twice as long.
const TIME_LIMIT: Duration = Duration::from_secs(15);

pub(crate) fn trials() -> Vec<Trial> {
    let each = |name: &str, applies: fn(&Suite) -> bool, test: fn(&Suite) -> Result<(), Failed>| -> Vec<Trial> {
        let trial = |suite: Suite| Trial::test(format!("recorded::{name}::{}", suite.name), move || test(&suite));
        suites().into_iter().filter(applies).map(trial).collect()
    };
    if std::env::var_os("RECORD").is_some() {
        return each("record", |_| true, record);
    }
    let all = [
        each("allowed", Suite::is_recorded, |suite| {
            let list =
                || expect_file(&path(&suite.name, "allowed"), &not_allowed(suite, Recording::read(&suite.name)?)?);
            if suite.can_be_read() { list() } else { Ok(()) }
        }),
        each(
            "machine_code",
            |suite| suite.is_recorded() && !suite.is_of_ir(),
            |suite| {
                let list = unlike_machine_code(suite, &Recording::read(&suite.name)?)?;
                list.map_or(Ok(()), |list| expect_file(&path(&suite.name, "machine-code"), &list))
            },
        ),
        each("stand_in", Suite::is_of_probes, tells_right_from_wrong),
    ];
    all.into_iter().flatten().collect()
}

/// With the emulator in the place of a card, each probe is allowed. It is not once its results are spoilt, unless it is
/// there to show a rounding.
fn tells_right_from_wrong(suite: &Suite) -> Result<(), Failed> {
    let [mut right, mut wrong] = [(); 2].map(|()| Recording { card: "stand-in".into(), runs: Default::default() });
    for module in suite.modules()? {
        let program = Program::parse(&module.ptx)?;
        for Probe { name, launch } in &module.probes {
            let mut outcome = run_ptx(&program, launch, &Settings::default())?;
            assert!(outcome.finished(), "{name}: {}", outcome.end);
            right.add(name, "", Run::new(launch, &outcome)?);
            let stores_nothing = outcome.buffers.iter().all(|buffer| buffer.written.is_empty());
            for BufferOutcome { bytes, written, .. } in &mut outcome.buffers {
                for stored in written.stretches().chain(stores_nothing.then_some(0..1)) {
                    bytes[stored].iter_mut().for_each(|byte| *byte ^= 0x21);
                }
            }
            wrong.add(name, "", Run::new(launch, &outcome)?);
        }
    }
    let names: Vec<String> = right.runs.keys().cloned().collect();
    assert_eq!(not_allowed(suite, right)?, format!("stand-in: {} runs are allowed\n", names.len()));
    let list = not_allowed(suite, wrong)?;
    let is_missed = |name: &&String| !name.starts_with("rounding-") && !list.contains(&format!("{name} ("));
    assert_eq!(names.iter().filter(is_missed).collect::<Vec<_>>(), [""; 0]);
    Ok(())
}

fn record(suite: &Suite) -> Result<(), Failed> {
    let (card, settings, workers) = (Card::find()?, Settings::default(), Workers::new(cores())?);
    let mut deadline = settings.deadline();
    deadline.time_limit = TIME_LIMIT;
    let query = ["--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader", "--id=0"];
    let description = String::from_utf8(Job::new("nvidia-smi").args(query).output()?)?;
    let mut recording = Recording { card: description.trim().into(), runs: Default::default() };
    let (modules, assemblers) = (suite.modules()?, suite.assemblers()?);
    let pairs: Vec<_> = modules.iter().flat_map(|module| assemblers.iter().map(move |it| (module, it))).collect();
    let cubins =
        workers.map(pairs.iter(), |(module, (_, ptxas, recipe))| ptxas.compile(&module.ptx, recipe, &deadline));
    let cubins = cubins.into_iter().collect::<Result<Vec<_>, _>>()?;
    let (mut names, mut runs) = (Vec::new(), Vec::new());
    for ((module, (assembler, ..)), cubin) in pairs.iter().zip(&cubins) {
        let Ok(cubin) = cubin else { continue };
        names.extend(module.probes.iter().map(|probe| (&probe.name, assembler)));
        runs.extend(module.probes.iter().map(|probe| (Code::cubin(cubin, Some(&module.ptx)), &probe.launch)));
    }
    for (((probe, assembler), (_, launch)), outcome) in names.iter().zip(&runs).zip(card.run_all(&runs, &deadline)?) {
        recording.add(probe, assembler, Run::new(launch, &outcome)?);
    }
    recording.write(&suite.name)
}

fn not_allowed(suite: &Suite, mut recording: Recording) -> Result<String, Failed> {
    let (mut text, mut allowed) = (String::new(), 0);
    for module in suite.modules()? {
        let program = Program::parse(&module.ptx)?;
        for probe in &module.probes {
            let runs: Vec<_> = recording.runs.remove(&probe.name).into_iter().flatten().collect();
            for alike in runs.chunk_by(|a, b| a.1 == b.1) {
                let results = alike[0].1.outcome(&probe.launch)?;
                let settings = settings_for(&probe.launch);
                let report = match &module.ir {
                    Some(ir) => {
                        Reference::new(ir.module(), &probe.launch, &Compiler::own(), &settings)?.judge_results(&results)
                    }
                    None => check_results(&program, &probe.launch, &results, &settings)?,
                };
                if report.verdict == Verdict::Agree {
                    allowed += alike.len();
                    continue;
                }
                let assemblers: Vec<&str> = alike.iter().map(|(assembler, _)| assembler.as_str()).collect();
                writeln!(text, "{} ({}): {}: {}", probe.name, assemblers.join(", "), report.verdict, report.message)?;
            }
        }
    }
    assert!(recording.runs.is_empty(), "recorded probes are gone: {:?}", recording.runs.keys());
    Ok(format!("{}: {allowed} runs are allowed\n{text}", recording.card))
}

/// `None` if a tool is missing.
fn unlike_machine_code(suite: &Suite, recording: &Recording) -> Result<Option<String>, Failed> {
    let settings = Settings::default();
    let assemblers = suite.assemblers()?;
    let is_there = |name: &String| assemblers.iter().any(|(installed, ..)| installed == name);
    if let Some(missing) = recording.runs.values().flat_map(|runs| runs.keys()).find(|name| !is_there(name)) {
        skip(missing);
        return Ok(None);
    }
    let Some(_) = tool("nvdisasm") else { return Ok(None) };
    let (mut text, mut same, mut estimated, mut unknown) = (String::new(), 0, 0, 0);
    for module in suite.modules()? {
        for (assembler, ptxas, recipe) in &assemblers {
            let recorded =
                module.probes.iter().filter_map(|it| Some((it, recording.runs.get(&it.name)?.get(assembler)?)));
            let recorded: Vec<_> = recorded.collect();
            if recorded.is_empty() {
                continue;
            }
            let cubin = ptxas.compile(&module.ptx, recipe, &settings.deadline())?.map_err(|failure| failure.message)?;
            let Ok(program) = read_cubin(&cubin, &settings) else { continue };
            for (probe, recorded) in recorded {
                let Ok(run) = program.run(&probe.launch, &RunOptions::default(), Estimate::Nearest) else { continue };
                match difference(&run.outcome, &recorded.outcome(&probe.launch)?) {
                    None => same += 1,
                    Some(_) if matches!(run.outcome.end, End::NotModelled { .. }) => unknown += 1,
                    Some(_) if run.has_estimated => estimated += 1,
                    Some(difference) => writeln!(text, "{} ({assembler}): {difference}", probe.name)?,
                }
            }
        }
    }
    let counts =
        format!("{same} runs give the card's bits, {estimated} differ after an estimate, {unknown} are not modelled");
    Ok(Some(format!("{counts}\n{text}")))
}

/// The first place where `own` is not what the card left.
fn difference(own: &Outcome, card: &Outcome) -> Option<String> {
    match (&own.end, &card.end) {
        (End::Finished, End::Finished) => {}
        (End::Fault(_), End::Fault(_)) => return None,
        (own, card) => return Some(format!("{own}; on the card: {card}")),
    }
    own.buffers.iter().zip(&card.buffers).find_map(|(own, card)| {
        let mut differing = own.elements().zip(card.elements()).enumerate().filter(|(_, (own, card))| own != card);
        let (index, (got, wanted)) = differing.next()?;
        Some(format!(
            "{}[{index}] is {got:#x}, and on the card {wanted:#x}; {} more differ",
            own.key,
            differing.count()
        ))
    })
}
