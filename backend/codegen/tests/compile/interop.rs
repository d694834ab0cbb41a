//! Our functions call llc's and nvcc's, and theirs call ours: nvlink must join the two, and the emulator runs them.

use std::fmt::Write;

use warpsmith_launch::Launch;
use warpsmith_ptx::{Item, Linkage, parse};
use warpsmith_testkit::{Failed, Trial, tool};

use crate::support::{assemble_to, compile, execute, run, showing, test_folder};

const FLAGS: [&str; 3] = ["-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_80", "-mattr=+ptx87"];

/// Each has no padding, so all its bytes must arrive. The number is its size.
#[rustfmt::skip]
const TYPES: &[(&str, usize)] = &[
    ("i8", 1), ("i16", 2), ("i24", 3), ("i32", 4), ("i48", 6), ("i64", 8), ("i128", 16), ("i256", 32),
    ("half", 2), ("bfloat", 2), ("float", 4), ("double", 8), ("ptr", 8),
    ("<2 x i8>", 2), ("<3 x i8>", 3), ("<4 x i8>", 4), ("<16 x i8>", 16), ("<2 x i16>", 4), ("<2 x half>", 4),
    ("<5 x half>", 10), ("<8 x bfloat>", 16), ("<1 x i32>", 4), ("<3 x float>", 12), ("<8 x i32>", 32), ("<2 x double>", 16),
    ("[3 x i16]", 6), ("{i8, i8, i16, float, i64}", 16), ("<{i8, i32, i16, double}>", 15), ("{[2 x <2 x half>], {i32, i32}}", 16),
];

/// The room that each value has in a buffer.
const STRIDE: usize = 32;

fn with_llc(ir: &str) -> Result<Option<String>, Failed> {
    let Some(llc) = tool("llc-22") else { return Ok(None) };
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("module.ll");
    std::fs::write(&source, ir)?;
    execute(&llc, &[&FLAGS[0], &FLAGS[1], &FLAGS[2], &source, &"-o", &"-"]).map(Some)
}

fn with_nvcc(side: &str) -> Result<Option<String>, Failed> {
    let Some(nvcc) = tool("nvcc") else { return Ok(None) };
    let folder = tempfile::tempdir()?;
    let (source, output) = (test_folder("interop").join(side).with_extension("cu"), folder.path().join("module.ptx"));
    execute(&nvcc, &[&"-arch=sm_80", &"-rdc=true", &"-ptx", &source, &"-o", &output])?;
    Ok(Some(std::fs::read_to_string(output)?))
}

fn link_and_run(caller: &str, callee: &str, launch: &Launch) -> Result<(), Failed> {
    if let Some(nvlink) = tool("nvlink") {
        let folder = tempfile::tempdir()?;
        let [first, second, linked] =
            ["caller.cubin", "callee.cubin", "linked.cubin"].map(|name| folder.path().join(name));
        assemble_to(caller, &first)?;
        assemble_to(callee, &second)?;
        execute(&nvlink, &[&"-arch=sm_80", &first, &second, &"-o", &linked])?;
    }
    let mut joined = parse(callee)?;
    let is_import = |item: &Item| matches!(item, Item::Function(function) if function.linkage == Some(Linkage::Extern));
    joined.items.extend(parse(caller)?.items.into_iter().filter(|item| !is_import(item)));
    let text = joined.print();
    showing(&text, run(&text, launch)).map(drop)
}

/// `sides` are the IR of the caller and of the callee, and `theirs` is the other compiler's PTX for each.
fn both_ways(sides: &[String; 2], theirs: [Option<String>; 2], launch: &str) -> Result<(), Failed> {
    let ([Some(their_caller), Some(their_callee)], launch) = (theirs, Launch::parse(launch)?) else { return Ok(()) };
    link_and_run(&compile(&sides[0], &FLAGS)?, &their_callee, &launch)?;
    link_and_run(&their_caller, &compile(&sides[1], &FLAGS)?, &launch)
}

/// For each type, the callee stores its argument and returns what it finds at a third place.
fn every_type_with_llc() -> Result<(), Failed> {
    let (mut imports, mut calls, mut callee) = (String::new(), String::new(), String::new());
    let (mut input, mut seen, mut returned) = (Vec::new(), Vec::new(), Vec::new());
    for (n, &(ty, size)) in TYPES.iter().enumerate() {
        let head = format!("{ty} @pass{n}(i8 %before, {ty} %value, ptr %seen, ptr %reply)");
        let (at, reply_at) = (n * STRIDE, (TYPES.len() - 1 - n) * STRIDE);
        _ = writeln!(imports, "declare {head}");
        _ = writeln!(
            callee,
            "define {head} {{\n store {ty} %value, ptr %seen\n %r = load {ty}, ptr %reply\n ret {ty} %r\n}}"
        );
        for (buffer, name, offset) in
            [("input", "from", at), ("input", "reply", reply_at), ("seen", "seen", at), ("out", "to", at)]
        {
            _ = writeln!(calls, " %{name}{n} = getelementptr i8, ptr %{buffer}, i32 {offset}");
        }
        _ = writeln!(calls, " %v{n} = load {ty}, ptr %from{n}");
        _ = writeln!(calls, " %r{n} = call {ty} @pass{n}(i8 1, {ty} %v{n}, ptr %seen{n}, ptr %reply{n})");
        _ = writeln!(calls, " store {ty} %r{n}, ptr %to{n}");
        let byte = |position: usize| (position * 37 % 251 + 1) as u8;
        input.extend((at..at + STRIDE).map(byte));
        seen.extend((0..STRIDE).map(|index| if index < size { byte(at + index) } else { 0 }));
        returned.extend((0..STRIDE).map(|index| if index < size { byte(reply_at + index) } else { 0 }));
    }
    let caller =
        format!("{imports}define ptx_kernel void @k(ptr %input, ptr %seen, ptr %out) {{\n{calls} ret void\n}}");
    let output = |bytes: &[u8]| format!("[[arg]]\ntype = \"u8\"\nzeros = {}\nexpect = {bytes:?}\n", bytes.len());
    let launch = format!("[[arg]]\ntype = \"u8\"\nbuffer = {input:?}\n{}{}", output(&seen), output(&returned));
    let theirs = [with_llc(&caller)?, with_llc(&callee)?];
    both_ways(&[caller, callee], theirs, &launch)
}

fn read(name: &str) -> Result<String, Failed> {
    Ok(std::fs::read_to_string(test_folder("interop").join(name))?)
}

pub(crate) fn tests() -> Vec<Trial> {
    let sides = || Ok::<_, Failed>([read("caller.ll")?, read("callee.ll")?]);
    vec![
        Trial::test("interop/every-type-with-llc", every_type_with_llc),
        Trial::test("interop/cuda-signatures-with-llc", move || {
            let sides = sides()?;
            both_ways(&sides, [with_llc(&sides[0])?, with_llc(&sides[1])?], &read("launch.toml")?)
        }),
        Trial::test("interop/cuda-signatures-with-nvcc", move || {
            both_ways(&sides()?, [with_nvcc("caller")?, with_nvcc("callee")?], &read("launch.toml")?)
        }),
    ]
}
