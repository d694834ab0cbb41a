//! `docs/support.md` comes from giving a call of each intrinsic to the back end, the interpreter and the emulator.
//! `BLESS=1` rewrites it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use warpsmith_codegen::{NvvmIntrinsic, Options, llvm_intrinsics, nvvm_intrinsics};
use warpsmith_emu::{INSTRUCTIONS, InlineAssembly, Program};
use warpsmith_interp::Interpreter;
use warpsmith_launch::Launch;
use warpsmith_ptx::Target;
use warpsmith_testkit::{Failed, Trial, expect_file};

const HEAD: &str = "\
# What is compiled, interpreted and emulated

`diff` can judge a kernel whose IR is interpreted and whose PTX is emulated. Anything else that the kernel runs makes the
verdict `inconclusive`, and the report names it.

Every IR instruction is compiled, except those for exceptions, `indirectbr` and `callbr`. So is every intrinsic below;
[targets.md](targets.md) says more of them. A name stands for all of its kind that begin with it, and \"some\" means that
only some of those are modelled. Some of LLVM's own names have `experimental.` after `llvm.`.

A test makes this table. It calls each intrinsic with its true signature, asks the interpreter to decode the call, and
asks the emulator to decode the PTX that it compiles to. A descriptor or a tensor map is only read when the kernel runs,
and may then ask for something that [the interpreter](interpreter.md#limits) or [the emulator](emulator.md) lacks.
`debugtrap` waits for a debugger and `compiler.error` stops the compilation, so neither has a result to interpret.

Of what came with LLVM 24, these are compiled and cannot be run:

- `tcgen05.mma` with `decompress_b` or of the kind `ti16`, since [the ISA does not give their bits](emulator.md#what-the-isa-does-not-say)
- `st.async` to `multimem`, since a launch has one GPU
- the counter `pm4`, which the ISA leaves undefined, as it does the other four

| Kind | Names | Interpreted | Emulated |
| --- | --- | --- | --- |
";

/// A call of each of LLVM's own intrinsics.
const LLVM_CALLS: &str = include_str!("llvm-intrinsics.txt");

const CALLS_AT_ONCE: usize = 64;

pub(crate) fn tests() -> Vec<Trial> {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/support.md");
    vec![Trial::test("docs/support.md is current", move || expect_file(&page, &table()?))]
}

fn table() -> Result<String, Failed> {
    let mut page = HEAD.to_owned();
    let mut row = |kind: &str, names: &[&str], [interpreted, emulated]: Support| {
        let names = names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" ");
        _ = writeln!(page, "| {kind} | {names} | {interpreted} | {emulated} |");
    };
    let llvm = llvm_intrinsics();
    let answers = llvm.iter().map(|name| Ok((&name["llvm.".len()..], ask_llvm(name)?)));
    for (support, names) in by_support(answers.collect::<Result<_, Failed>>()?) {
        row("`llvm.`", &names, support);
    }
    let nvvm: Vec<NvvmIntrinsic> = nvvm_intrinsics().collect();
    for family in nvvm.chunk_by(|a, b| a.family == b.family) {
        for (support, names) in by_support(ask_family(family)?) {
            row(&format!("`llvm.nvvm.`: {}", family[0].family), &names, support);
        }
    }
    row("PTX", INSTRUCTIONS, ["", "yes"]);
    Ok(page)
}

/// Whether something is interpreted, and whether it is emulated: yes, some or no.
type Support = [&'static str; 2];

/// Whether one call is interpreted, and whether it is emulated.
type Answer = [bool; 2];

/// Groups the stems of names by the answers for all that have them.
fn by_support(all: Vec<(&str, Answer)>) -> Vec<(Support, Vec<&str>)> {
    let mut answers: BTreeMap<&str, Vec<Answer>> = BTreeMap::new();
    for (stem, answer) in all {
        answers.entry(stem).or_default().push(answer);
    }
    let mut groups: BTreeMap<Support, Vec<&str>> = BTreeMap::new();
    for (stem, answers) in answers {
        let share = |column: usize| match answers.iter().filter(|answer| answer[column]).count() {
            0 => "no",
            count if count == answers.len() => "yes",
            _ => "some",
        };
        groups.entry([share(0), share(1)]).or_default().push(stem);
    }
    groups.into_iter().rev().collect()
}

/// The first word of a name that tells it from the rest of its family.
fn stem(name: &str) -> &str {
    let name = &name["llvm.nvvm.".len()..];
    let common = ["read.ptx.sreg.", "cp.async.bulk.", "cp."].into_iter().find(|start| name.starts_with(start));
    let start = common.map_or(0, str::len);
    let word = &name[..name[start..].find('.').map_or(name.len(), |end| start + end)];
    if word.contains("envreg") { word.trim_end_matches(|c: char| c.is_ascii_digit()) } else { word }
}

fn ask_llvm(name: &str) -> Result<Answer, Failed> {
    let lines = LLVM_CALLS.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    let mut calls = lines.flat_map(|(names, call)| names.split(' ').map(move |listed| (listed, call)));
    let found = calls.find(|(listed, _)| listed.trim_start_matches("experimental.") == &name["llvm.".len()..]);
    let (listed, call) = found.ok_or_else(|| format!("llvm-intrinsics.txt has no call of {name}"))?;
    let (result, rest) = call.split_once(" @").ok_or("a call has a callee")?;
    let (suffix, args) = rest.trim_end_matches(')').split_once('(').ok_or("a call has arguments")?;
    let args = args.split(", ").filter(|arg| !arg.is_empty()).map(str::to_owned).collect();
    let call = [Call { name: format!("llvm.{listed}{suffix}"), result, args }];
    Ok([is_interpreted(&call)?, is_emulated(&compile(&call, Target::portable(90))?)?])
}

/// Those of one stem and one target go together, since a module costs much more than a call.
fn ask_family(family: &[NvvmIntrinsic]) -> Result<Vec<(&str, Answer)>, Failed> {
    let mut groups: BTreeMap<(&str, Target), Vec<&NvvmIntrinsic>> = BTreeMap::new();
    for intrinsic in family {
        let target = Target::all().find(|&target| target.sm >= 60 && intrinsic.needs.runs_on(target));
        groups.entry((stem(&intrinsic.name), target.ok_or("no target has it")?)).or_default().push(intrinsic);
    }
    let mut answers = Vec::new();
    for ((stem, target), group) in groups {
        for some in group.chunks(CALLS_AT_ONCE) {
            answers.extend(ask_nvvm(some, target)?.into_iter().map(|answer| (stem, answer)));
        }
    }
    Ok(answers)
}

/// One answer if all is modelled, and else those of each half.
fn ask_nvvm(intrinsics: &[&NvvmIntrinsic], target: Target) -> Result<Vec<Answer>, Failed> {
    let with = |constant| intrinsics.iter().map(|intrinsic| Call::of(intrinsic, constant)).collect::<Vec<_>>();
    let compiled = [0, 1, 4, 128].into_iter().map(with).find_map(|calls| Some((compile(&calls, target).ok()?, calls)));
    let answer = match compiled {
        Some((ptx, calls)) => [is_interpreted(&calls)?, is_emulated(&ptx)?],
        // The rest take a string, and leave no code, or the name of a texture.
        None if intrinsics.len() == 1 => [is_interpreted(&with(0))?, true],
        None => [false; 2],
    };
    if intrinsics.len() == 1 || answer == [true; 2] {
        return Ok(vec![answer]);
    }
    let (first, second) = intrinsics.split_at(intrinsics.len() / 2);
    Ok([ask_nvvm(first, target)?, ask_nvvm(second, target)?].concat())
}

struct Call<'a> {
    name: String,
    result: &'a str,
    /// One that ends in `%` may have any value.
    args: Vec<String>,
}

impl<'a> Call<'a> {
    fn of(intrinsic: &'a NvvmIntrinsic, constant: u32) -> Self {
        let arg = |(ty, is_constant): &(String, bool)| match is_constant {
            true => format!("{ty} {constant}"),
            false => format!("{ty} %"),
        };
        Self {
            name: intrinsic.name.clone(),
            result: &intrinsic.result,
            args: intrinsic.params.iter().map(arg).collect(),
        }
    }

    /// With `value` of its position and type for each free argument. A result is called `%r` and the `number`.
    fn line(&self, number: usize, mut value: impl FnMut(usize, &str) -> String) -> String {
        let arg = |(position, arg): (usize, &String)| {
            arg.strip_suffix('%').map_or(arg.clone(), |ty| ty.to_owned() + &value(position, ty))
        };
        let args: Vec<String> = self.args.iter().enumerate().map(arg).collect();
        let named = if self.result == "void" { String::new() } else { format!("%r{number} = ") };
        format!("{named}call {} @{}({})\n", self.result, self.name, args.join(", "))
    }
}

/// Free arguments are parameters and results are stored, so that nothing is folded or dropped.
fn compile(calls: &[Call<'_>], target: Target) -> Result<String, Failed> {
    let options = Options::from_flags([format!("-mcpu={target}"), "-O0".to_owned()])?;
    let (mut params, mut body) = (BTreeMap::new(), String::new());
    for (number, call) in calls.iter().enumerate() {
        body += &call.line(number, |position, ty| {
            let name = format!("%a{}", params.len());
            params.entry((position, ty.to_owned())).or_insert(name).clone()
        });
        if call.result != "void" {
            _ = writeln!(body, "store volatile {} %r{number}, ptr %out", call.result);
        }
    }
    let params: String = params.iter().map(|((_, ty), name)| format!(", {ty}{name}")).collect();
    let more = if calls[0].name.starts_with("llvm.va_start") { ", ..." } else { "" };
    let function = format!("define void @f(ptr %out{params}{more}) {{\n{body}ret void\n}}");
    warpsmith_codegen::compile(&function, &options).map_err(|error| format!("{}: {error}", calls[0].name).into())
}

fn is_interpreted(calls: &[Call<'_>]) -> Result<bool, Failed> {
    let line = |(number, call): (usize, &Call<'_>)| call.line(number, |_, _| "zeroinitializer".into());
    let body: String = calls.iter().enumerate().map(line).collect();
    let module = warpsmith_ir::parse(&format!("define ptx_kernel void @k() {{\n{body}ret void\n}}"))?;
    let options = warpsmith_interp::Options::default();
    let mut runner = InlineAssembly::default();
    let missing = Interpreter::new(&module, &options).with_inline_ptx(&mut runner).not_modelled(&Launch::default())?;
    // Anything else is about an argument, such as the string of `reflect`.
    Ok(!missing.iter().any(|what| what.contains("`llvm.")))
}

fn is_emulated(ptx: &str) -> Result<bool, Failed> {
    Ok(Program::parse(ptx)?.not_modelled().next().is_none())
}
