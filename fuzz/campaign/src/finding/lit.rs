//! A finding as a test for LLVM's lit, which fails while the bug is there.
//!
//! A check on the text of the output is written only where it has been tried: it fails on the wrong output, and passes on
//! that of a right release. Any other wrong result is left to `warpsmith diff`, which runs the code.

use warpsmith_diff::{Compiler, Family, Settings, Sign, Verdict};
use warpsmith_process::{quote, quote_all};
use warpsmith_targets::Flags;

use super::{IR, LAUNCH, Reproducer};
use crate::Error;

/// lit replaces what follows a `%`, and a line break would end the `RUN` line.
fn escaped(words: &str) -> String {
    words.replace('%', "%%").replace('\n', " ")
}

/// `compiler` is that of the finding, perhaps with fewer passes.
pub(super) fn test(reproducer: &Reproducer<'_>, compiler: &Compiler, settings: &Settings) -> Result<String, Error> {
    let Reproducer { case, launch, report, diagnosis, .. } = reproducer;
    // lit puts the path of the build under test in place of these names.
    let (program, options) = match compiler.family() {
        Family::Llc => ("llc", ""),
        Family::Opt => ("opt", " -S"),
        _ => return Ok(run_by_diff(reproducer, compiler.name())),
    };
    let run = format!("{program}{options} < %s {}", escaped(&quote_all(&compiler.flags(case, settings)?)));
    let head = match (report.verdict, &diagnosis.sign) {
        (Verdict::Crash, _) => format!("; RUN: {run}"),
        (Verdict::InvalidPtx, _) => {
            let cpu = Flags::parse(&launch.flags).ok().and_then(|flags| flags.options().cpu);
            let arch = cpu.map(|cpu| format!(" -arch={cpu}")).unwrap_or_default();
            format!("; RUN: %if ptxas %{{ {run} | %ptxas-verify{arch} %}}")
        }
        (_, Some(Sign::OnlyInRight(opcode))) => format!("; RUN: {run} | FileCheck %s\n\n; CHECK: {opcode}"),
        (_, Some(Sign::OnlyInWrong(opcode))) => format!("; RUN: {run} | FileCheck %s\n\n; CHECK-NOT: {opcode}"),
        (_, None) => return Ok(run_by_diff(reproducer, &[&[program.into()], compiler.own_flags()].concat().join(" "))),
    };
    Ok(format!("{head}\n\n{}", case.text()))
}

fn run_by_diff(Reproducer { case, launch, .. }: &Reproducer<'_>, compiler: &str) -> String {
    // lit does not find the name of a tool right after a quote, so flags stand on their own.
    let compiler = match compiler.split_once(' ') {
        Some((program @ ("llc" | "opt"), flags)) => {
            format!("{program} {}", quote_all(&flags.split(' ').map(String::from).collect::<Vec<_>>()))
        }
        _ => quote(compiler).to_string(),
    };
    let run = format!("warpsmith diff %t/{IR} --min-compared 0 --compiler {}", escaped(&compiler));
    format!("; RUN: split-file %s %t\n; RUN: {run}\n\n;--- {IR}\n{}\n;--- {LAUNCH}\n{launch}", case.text())
}
