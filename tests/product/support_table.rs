//! `docs/support.md` says what the tables of the back end, the interpreter and the emulator say. `BLESS=1` rewrites it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use warpsmith_codegen::{NvvmIntrinsic, Options, llvm_intrinsics, nvvm_intrinsics};
use warpsmith_emu::{INSTRUCTIONS, Program};
use warpsmith_interp::models_intrinsic;
use warpsmith_ptx::Target;
use warpsmith_testkit::{Failed, Trial, expect_file};

const HEAD: &str = "\
# What is compiled, interpreted and emulated

This page is generated from the code's own tables, and a test keeps it current. `diff` can judge a kernel whose IR is
interpreted and whose PTX is emulated; anything else that the kernel runs makes the verdict `inconclusive`.

Every IR instruction is compiled, except those for exceptions, `indirectbr` and `callbr`. In the table, a name stands for
all of its kind that begin with it, and \"some\" means that only some of those are modelled. The interpreter lists its
models by family, so a rare form may lack one even where the table says yes. An NVVM intrinsic counts as emulated if the
emulator runs the PTX that it compiles to; [targets.md](targets.md) says more of them. LLVM's own intrinsics compile to
ordinary PTX, and some of their names have `experimental.` after `llvm.`.

| Kind | Names | Compiled | Interpreted | Emulated |
| --- | --- | --- | --- | --- |
";

pub(crate) fn tests() -> Vec<Trial> {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/support.md");
    vec![Trial::test("docs/support.md is current", move || expect_file(&page, &table()?))]
}

fn table() -> Result<String, Failed> {
    let mut page = HEAD.to_owned();
    let mut row = |kind: &str, names: &[&str], [compiled, interpreted, emulated]: [&str; 3]| {
        let names = names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" ");
        _ = writeln!(page, "| {kind} | {names} | {compiled} | {interpreted} | {emulated} |");
    };
    let llvm = llvm_intrinsics();
    let is_interpreted =
        |name: &str| models_intrinsic(name) || models_intrinsic(&name.replacen('.', ".experimental.", 1));
    for (is_modelled, interpreted) in [(true, "yes"), (false, "no")] {
        let names = llvm.iter().filter(|name| is_interpreted(name) == is_modelled);
        let names: Vec<&str> = names.map(|name| &name["llvm.".len()..]).collect();
        if !names.is_empty() {
            row("`llvm.`", &names, ["yes", interpreted, ""]);
        }
    }
    let nvvm: Vec<NvvmIntrinsic> = nvvm_intrinsics().collect();
    for family in nvvm.chunk_by(|a, b| a.family == b.family) {
        for ([interpreted, emulated], names) in by_support(family)? {
            row(&format!("`llvm.nvvm.`: {}", family[0].family), &names, ["yes", interpreted, emulated]);
        }
    }
    row("PTX", INSTRUCTIONS, ["", "", "yes"]);
    Ok(page)
}

/// Whether something is interpreted, and whether it is emulated: yes, some or no.
type Support = [&'static str; 2];

/// The stems of a family's names, by whether they are interpreted and emulated.
fn by_support(family: &[NvvmIntrinsic]) -> Result<Vec<(Support, Vec<&str>)>, Failed> {
    let mut answers: BTreeMap<&str, Vec<[bool; 2]>> = BTreeMap::new();
    for intrinsic in family {
        answers
            .entry(stem(&intrinsic.name))
            .or_default()
            .push([models_intrinsic(&intrinsic.name), is_emulated(intrinsic)?]);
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

fn is_emulated(intrinsic: &NvvmIntrinsic) -> Result<bool, Failed> {
    let NvvmIntrinsic { name, result, params, needs, .. } = intrinsic;
    let target = Target::all().find(|&target| target.sm >= 60 && needs.runs_on(target)).ok_or("no target has it")?;
    let options = Options::from_flags([format!("-mcpu={target}"), "-O0".to_owned()])?;
    let variable = params.iter().enumerate().filter(|(_, (_, is_constant))| !is_constant);
    let declared = variable.map(|(position, (ty, _))| format!("{ty} %a{position}")).collect::<Vec<_>>().join(", ");
    let mut compiled = [0, 1, 128].into_iter().filter_map(|constant| {
        let argument = |(position, (ty, is_constant)): (usize, &(String, bool))| match is_constant {
            true => format!("{ty} {constant}"),
            false => format!("{ty} %a{position}"),
        };
        let call = format!(
            "call {result} @{name}({})",
            params.iter().enumerate().map(argument).collect::<Vec<_>>().join(", ")
        );
        let body = if result == "void" { format!("{call}\nret void") } else { format!("%r = {call}\nret {result} %r") };
        warpsmith_codegen::compile(&format!("define {result} @f({declared}) {{\n{body}\n}}"), &options).ok()
    });
    match compiled.next() {
        Some(ptx) => Ok(Program::parse(&ptx)?.not_modelled().next().is_none()),
        // The rest take a string, and leave no code, or the name of a texture.
        None => Ok(intrinsic.family != "textures"),
    }
}
