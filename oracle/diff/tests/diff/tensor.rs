//! IR with the intrinsics of tensor cores, bulk copies and clusters, and in `tests/trunk` with the maths of LLVM 24.

use std::fs;
use std::path::Path;

use warpsmith_diff::{Case, Compiler, Settings, Verdict, check};
use warpsmith_emu::InlineAssembly;
use warpsmith_interp::{Interpreter, Options};
use warpsmith_launch::Launch;
use warpsmith_testkit::Failed;

use crate::outside::installed;

/// The line as its comment spoils it, and what the report then says.
fn spoil(line: &str) -> Option<(String, &str)> {
    let (code, comment) = line.split_once("  ; with")?;
    if let Some(message) = comment.strip_prefix("out this: ") {
        return Some((String::new(), message));
    }
    let (new, rest) = comment.strip_prefix(" `")?.split_once("` for `")?;
    let (old, message) = rest.split_once("`: ")?;
    Some((code.replace(old, new), message))
}

/// It must leave what the launch beside it expects, and its PTX from the own back end and from llc 22 must agree. llc
/// is left out if a line says `; Needs LLVM 24.`
///
/// A line that ends in `; without this: TEXT` is also taken out, and one that ends in ``; with `NEW` for `OLD`: TEXT`` is
/// changed. The IR is then to blame. And if only the PTX is spoilt so, the compiler is, unless a path depends on the clock.
pub(crate) fn gives_what_is_expected(path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let launch = Launch::parse(&fs::read_to_string(path.with_extension("toml"))?)?;
    let mut settings = Settings::default();
    settings.ptxas = false;
    settings.flags.clone_from(&launch.flags);
    let case = Case::parse(&text)?;
    let (options, mut runner) = (Options::default(), InlineAssembly::default());
    let outcome = Interpreter::new(case.module(), &options).with_inline_ptx(&mut runner).run(&launch)?;
    assert!(outcome.finished() && launch.check(&outcome).is_empty(), "{} {:?}", outcome.end, launch.check(&outcome));
    let llc = installed("llc-22").filter(|_| !text.contains("; Needs LLVM 24."));
    for compiler in [Some(Compiler::own()), llc].into_iter().flatten() {
        let report = check(&case, Some(&launch), &compiler, &settings)?;
        assert_eq!(report.verdict, Verdict::Agree, "{}: {}", compiler.name(), report.message);
    }
    let of_spoilt_ptx = if outcome.control_tainted.is_empty() { Verdict::Miscompile } else { Verdict::Inconclusive };
    let mut missed = Vec::new();
    for (line, (new, message)) in text.lines().filter_map(|line| Some((line, spoil(line)?))) {
        let spoilt = Case::parse(text.replace(line, &new))?;
        let of_ir = check(&spoilt, Some(&launch), &Compiler::own(), &settings)?;
        if of_ir.verdict != Verdict::UndefinedBehaviour || !of_ir.message.contains(message) {
            missed.push(format!("{line}\nin the IR gives {}: {}", of_ir.verdict, of_ir.message));
        }
        let ptx = Compiler::own().compile(&spoilt, &settings)?.map_err(|failure| failure.message)?;
        let of_ptx = check(&case, Some(&launch), &Compiler::from_ptx("spoilt", ptx), &settings)?;
        if of_ptx.verdict != of_spoilt_ptx {
            missed.push(format!("{line}\nin the PTX gives {}: {}", of_ptx.verdict, of_ptx.message));
        }
    }
    if missed.is_empty() { Ok(()) } else { Err(missed.join("\n").into()) }
}
