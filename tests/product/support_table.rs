//! `docs/support.md` comes from giving a call of each intrinsic to the back end, the interpreter and the emulator.
//! `BLESS=1` rewrites it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use warpsmith_codegen::{NvvmIntrinsic, Options, llvm_intrinsics, nvvm_intrinsics};
use warpsmith_emu::{INSTRUCTIONS, InlineAssembly, Program};
use warpsmith_interp::Interpreter;
use warpsmith_launch::{End, Launch};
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

| Kind | Names | Interpreted | Emulated |
| --- | --- | --- | --- |
";

/// A call of each of LLVM's own intrinsics.
const LLVM_CALLS: &str = include_str!("llvm-intrinsics.txt");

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
    for (support, names) in by_support(answers)? {
        row("`llvm.`", &names, support);
    }
    let nvvm: Vec<NvvmIntrinsic> = nvvm_intrinsics().collect();
    for family in nvvm.chunk_by(|a, b| a.family == b.family) {
        let answers = family.iter().map(|intrinsic| Ok((stem(&intrinsic.name), ask_nvvm(intrinsic)?)));
        for (support, names) in by_support(answers)? {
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
fn by_support<'a>(
    all: impl Iterator<Item = Result<(&'a str, Answer), Failed>>,
) -> Result<Vec<(Support, Vec<&'a str>)>, Failed> {
    let mut answers: BTreeMap<&str, Vec<Answer>> = BTreeMap::new();
    for found in all {
        let (stem, answer) = found?;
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
    Ok(groups.into_iter().rev().collect())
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
    let call = Call { name: format!("llvm.{listed}{suffix}"), result, args };
    let ptx = call.compile(Target::portable(90))?;
    Ok([call.is_interpreted()?, is_emulated(&ptx)?])
}

fn ask_nvvm(intrinsic: &NvvmIntrinsic) -> Result<Answer, Failed> {
    let NvvmIntrinsic { name, result, params, needs, .. } = intrinsic;
    let target = Target::all().find(|&target| target.sm >= 60 && needs.runs_on(target)).ok_or("no target has it")?;
    let with = |constant: u32| {
        let arg = |(ty, is_constant): &(String, bool)| match is_constant {
            true => format!("{ty} {constant}"),
            false => format!("{ty} %"),
        };
        Call { name: name.clone(), result, args: params.iter().map(arg).collect() }
    };
    match [0, 1, 128].map(with).into_iter().find_map(|call| Some((call.compile(target).ok()?, call))) {
        Some((ptx, call)) => Ok([call.is_interpreted()?, is_emulated(&ptx)?]),
        // The rest take a string, and leave no code, or the name of a texture.
        None => Ok([with(0).is_interpreted()?, true]),
    }
}

struct Call<'a> {
    name: String,
    result: &'a str,
    /// One that ends in `%` may have any value.
    args: Vec<String>,
}

impl Call<'_> {
    /// With `value` of its position for each free argument, which is called `%r` if it has a result.
    fn text(&self, value: impl Fn(usize) -> String) -> String {
        let arg = |(position, arg): (usize, &String)| {
            arg.strip_suffix('%').map_or(arg.clone(), |ty| ty.to_owned() + &value(position))
        };
        let args: Vec<String> = self.args.iter().enumerate().map(arg).collect();
        let named = if self.result == "void" { "" } else { "%r = " };
        format!("{named}call {} @{}({})", self.result, self.name, args.join(", "))
    }

    /// Free arguments are parameters, so that nothing is folded.
    fn compile(&self, target: Target) -> Result<String, Failed> {
        let options = Options::from_flags([format!("-mcpu={target}"), "-O0".to_owned()])?;
        let free = self.args.iter().enumerate().filter(|(_, arg)| arg.ends_with('%'));
        let more = self.name.starts_with("llvm.va_start").then(|| "...".to_owned());
        let params: Vec<String> = free.map(|(position, arg)| format!("{arg}a{position}")).chain(more).collect();
        let (result, call) = (self.result, self.text(|position| format!("%a{position}")));
        let returned = if result == "void" { "" } else { "%r" };
        let function = format!("define {result} @f({}) {{\n{call}\nret {result} {returned}\n}}", params.join(", "));
        warpsmith_codegen::compile(&function, &options).map_err(|error| format!("{}: {error}", self.name).into())
    }

    /// A call that cannot be decoded ends the run before it does anything. One that can may well fault on its zeros.
    fn is_interpreted(&self) -> Result<bool, Failed> {
        let call = self.text(|_| "zeroinitializer".into());
        let module = warpsmith_ir::parse(&format!("define ptx_kernel void @k() {{\n{call}\nret void\n}}"))?;
        let options = warpsmith_interp::Options::default();
        let mut runner = InlineAssembly::default();
        let outcome = Interpreter::new(&module, &options).with_inline_ptx(&mut runner).run(&Launch::default())?;
        Ok(!matches!(outcome.end, End::NotModelled { what, .. } if what.contains("`llvm.")))
    }
}

fn is_emulated(ptx: &str) -> Result<bool, Failed> {
    Ok(Program::parse(ptx)?.not_modelled().next().is_none())
}
