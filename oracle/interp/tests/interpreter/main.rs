//! Runs each file under `tests/cases`.
//!
//! With a launch file beside it, that launch is run and its `expect` is checked. Without one, every kernel is run with
//! a buffer of 256 zero bytes for each parameter, by one thread or as a comment `; block = N` on its `define` line
//! says. Comments on the lines of instructions say what else must hold:
//!
//! - `; = VALUE`: what the first thread last got there, as a trace shows it;
//! - `; allows BITS… forbids BITS…`: of the bytes that this store left; `?` allows all;
//! - `; ends: TEXT`: the run ends there, with such a message. Any other run must finish;
//! - `; breaks: TEXT`: an audit finds a broken promise there. It must find none in any other kernel.
//!
//! A `define` line may also say `; control taint`, `; order shows`, `; on hardware` or `; 32-bit`. Each run is repeated
//! with each kind of vector instructions, and must give the same outcome.

mod interface;

use std::fs;
use std::path::Path;

use warpsmith_emu::InlineAssembly;
use warpsmith_interp::{Interpreter, Options};
use warpsmith_ir::{DataLayout, Module};
use warpsmith_launch::{Allowed, Arg, Buffer, ElementType, End, Launch, Outcome, Simd, ThreadId};
use warpsmith_testkit::{Failed, file_tests};

fn main() {
    let mut tests = file_tests(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases"), "ll", check_file);
    tests.extend(interface::tests());
    warpsmith_testkit::run(tests)
}

fn run(module: &Module, launch: &Launch, options: &Options) -> Result<Outcome, Failed> {
    Ok(Interpreter::new(module, options).with_inline_ptx(&mut InlineAssembly::default()).run(launch)?)
}

fn check_file(path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let module = warpsmith_ir::parse(&text)?;
    warpsmith_ir::verify(&module)?;
    let comments: Vec<&str> =
        text.lines().map(|line| line.rsplit_once("  ; ").map_or("", |(_, comment)| comment)).collect();
    let launch_file = fs::read_to_string(path.with_extension("toml")).ok();
    let kernels = module.kernels();
    let mut problems = Vec::new();
    // A kernel answers for the comments from the end of the one before it to its own end.
    let mut first = 1;
    for &kernel in &kernels {
        let body = module.bodies[kernel].as_ref().ok_or("a kernel has a body")?;
        let last = body.all_insts().map(|inst| body[inst].place.line).max().unwrap_or(0);
        let header = comments[module.globals[kernel].place.line as usize - 1];
        let mut launch = Launch::parse(launch_file.as_deref().unwrap_or(""))?;
        if launch_file.is_none() {
            launch.kernel = Some(module.name(kernel).into());
            launch.args = vec![Arg::Buffer(Buffer::zeros(ElementType::U8, 256)); body.params.len()];
            launch.block[0] =
                header.split(", ").find_map(|it| it.strip_prefix("block = ")).map_or(Ok(1), str::parse)?;
        }
        let outcome = run_each_way(&module, &launch, header)?;
        let mut own =
            check_outcome(&launch, &outcome, header, (first..=last).map(|line| (line, comments[line as usize - 1])));
        own.extend(check_audit(
            &module,
            &launch,
            header,
            (first..=last).map(|line| (line, comments[line as usize - 1])),
        )?);
        problems.extend(own.drain(..).map(|problem| format!("{}: {problem}", module.name(kernel))));
        first = last + 1;
    }
    if problems.is_empty() && !kernels.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
}

fn options_of(header: &str) -> Options {
    let mut options = Options::default();
    options.layout = DataLayout::nvptx(!header.contains("32-bit"), false);
    options.run.limits.steps = 100_000;
    options.on_hardware = header.contains("on hardware");
    options
}

fn run_each_way(module: &Module, launch: &Launch, header: &str) -> Result<Outcome, Failed> {
    let mut options = options_of(header);
    options.run.trace = Some(ThreadId::default());
    let outcome = run(module, launch, &options)?;
    options.run.trace = None;
    for simd in [Simd::Best, Simd::Avx2, Simd::Portable] {
        options.run.simd = simd;
        let other = run(module, launch, &options)?;
        if (&other.end, &other.buffers) != (&outcome.end, &outcome.buffers) {
            return Err(format!("{simd:?} gives another outcome").into());
        }
    }
    Ok(outcome)
}

fn check_outcome<'a>(
    launch: &Launch,
    outcome: &Outcome,
    header: &str,
    comments: impl Iterator<Item = (u32, &'a str)>,
) -> Vec<String> {
    let mut problems: Vec<String> = launch.check(outcome).iter().map(ToString::to_string).collect();
    let mut must_finish = true;
    for (line, comment) in comments {
        let (holds, found) = if let Some(value) = comment.strip_prefix("= ") {
            let step = outcome.trace.iter().rfind(|step| step.line == line);
            let found = step.and_then(|step| step.result.split_once(" = ")).map_or("nothing", |(_, found)| found);
            (found == value, found.to_owned())
        } else if let Some(text) = comment.strip_prefix("ends: ") {
            must_finish = false;
            (outcome.end.to_string().contains(text) && end_lines(&outcome.end).contains(&line), outcome.end.to_string())
        } else if let Some(values) = comment.strip_prefix("allows ") {
            check_store(outcome, line, values)
        } else {
            continue;
        };
        problems.extend((!holds).then(|| format!("line {line} says `{comment}`, but found {found}")));
    }
    problems.extend((must_finish && !outcome.finished()).then(|| outcome.end.to_string()));
    for (mark, holds) in
        [("control taint", !outcome.control_tainted.is_empty()), ("order shows", outcome.order_dependent)]
    {
        problems.extend((outcome.finished() && header.contains(mark) != holds).then(|| format!("`{mark}` is {holds}")));
    }
    problems
}

fn check_audit<'a>(
    module: &Module,
    launch: &Launch,
    header: &str,
    mut comments: impl Iterator<Item = (u32, &'a str)>,
) -> Result<Option<String>, Failed> {
    let options = options_of(header);
    let found =
        match Interpreter::new(module, &options).with_inline_ptx(&mut InlineAssembly::default()).audit(launch)? {
            End::Fault(fault) if fault.kind == warpsmith_launch::FaultKind::BrokenPromise => Some(fault),
            _ => None,
        };
    let wanted = comments.find_map(|(line, comment)| Some((line, comment.strip_prefix("breaks: ")?)));
    let holds = match (&found, wanted) {
        (Some(fault), Some((line, text))) => fault.at.line == line && fault.message.contains(text),
        (found, wanted) => found.is_none() && wanted.is_none(),
    };
    Ok((!holds).then(|| format!("the audit should find {wanted:?}, but found {found:?}")))
}

fn end_lines(end: &End) -> Vec<u32> {
    match end {
        End::Fault(fault) => [fault.at].into_iter().chain(fault.other).map(|place| place.line).collect(),
        End::OutOfSteps { at, .. } | End::BeyondLimit { at, .. } => vec![at.line],
        End::NotModelled { line, .. } => vec![*line],
        _ => Vec::new(),
    }
}

fn check_store(outcome: &Outcome, line: u32, values: &str) -> (bool, String) {
    let stored = outcome.buffers.iter().find_map(|buffer| {
        let written =
            buffer.written.iter().filter(|written| written.by.line == line).map(|written| written.bytes.clone());
        Some((buffer, written.reduce(|all, next| all.start..next.end)?))
    });
    let Some((buffer, bytes)) = stored else { return (false, "no store".into()) };
    let shown = &buffer.bytes[bytes.clone()];
    let allowances = buffer.allowances_in(bytes.clone());
    let admits = |word: &str| {
        let Ok(bits) = u128::from_str_radix(word.trim_start_matches("0x"), 16) else {
            let is_free =
                |it: &&warpsmith_launch::Allowance| matches!(it.allowed, Allowed::Anything | Allowed::NotCompared(_));
            return allowances.iter().filter(is_free).map(|it| it.bytes.len()).sum::<usize>() >= shown.len();
        };
        let mut got = buffer.bytes.clone();
        got[bytes.clone()].copy_from_slice(&bits.to_le_bytes()[..shown.len()]);
        bytes.clone().all(|at| match buffer.allowances_in(at..at + 1) {
            [it] => it.allowed.admits(&buffer.bytes[it.bytes.clone()], &got[it.bytes.clone()]),
            _ => got[at] == buffer.bytes[at],
        })
    };
    let (allowed, forbidden) = values.split_once(" forbids ").unwrap_or((values, ""));
    let holds = allowed.split_whitespace().all(admits) && !forbidden.split_whitespace().any(admits);
    (holds, format!("{shown:02x?} with {allowances:?}"))
}
