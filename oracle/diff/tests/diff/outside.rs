//! Outside programs: shell commands that misbehave, and the real compilers where they are installed.

use std::path::Path;
use std::time::Duration;

use warpsmith_compilers::Validity;
use warpsmith_diff::{Case, Compiler, Depth, Error, Ptxas, Report, Settings, Verdict, check};
use warpsmith_launch::Launch;
use warpsmith_process::{Exit, Job};
use warpsmith_testkit::{skip, tool};

use crate::report;
use crate::verdicts::{KERNELS, PTX, launch};

fn command(script: &str, settings: &Settings) -> Result<Report, Error> {
    check(
        &Case::parse(KERNELS)?,
        Some(&launch("widen")),
        &Compiler::find(&format!("{script} # {{in}} {{out}}"))?,
        settings,
    )
}

pub(crate) fn installed(name: &str) -> Option<Compiler> {
    Compiler::find(name).inspect_err(|_| skip(name)).ok()
}

/// Whether the process whose number `output` holds is gone, or soon is. A zombie is gone.
fn is_gone(output: &[u8]) -> bool {
    let number = String::from_utf8_lossy(output);
    (0..100).any(|_| {
        let state = Job::new("ps").args(["-o", "stat=", "-p", number.trim()]).run().unwrap().stdout;
        std::thread::sleep(Duration::from_millis(20));
        state.trim_ascii().first().is_none_or(|&state| state == b'Z')
    })
}

pub(crate) fn a_command_that_fails_is_classified() {
    let cases = [
        ("cp tests/ptx/kernels.ptx {out}", Verdict::Agree, ""),
        ("kill -SEGV $$", Verdict::Crash, "killed by SIGSEGV"),
        ("echo 'LLVM ERROR: out of ideas' >&2; exit 1", Verdict::Crash, "out of ideas"),
        ("true", Verdict::Crash, "it succeeded, and wrote no PTX"),
        ("echo {in}:1:5: error: expected type >&2; exit 1", Verdict::Rejected, "expected type"),
    ];
    for (script, verdict, signature) in cases {
        let report = command(script, &Settings::default()).unwrap();
        assert_eq!((report.verdict, report.signature()), (verdict, signature.into()), "{script}");
    }
}

pub(crate) fn a_hang_is_cut_off_with_its_children() {
    let limit = Duration::from_secs(1);
    let run = Job::new("sh").args(["-c", "sleep 600 & echo $!; wait"]).time_limit(limit).run().unwrap();
    assert_eq!(run.exit, Exit::TimedOut(limit));
    assert!(!run.stdout.is_empty() && is_gone(&run.stdout));
}

pub(crate) fn a_child_that_is_left_behind_is_ended() {
    let run = Job::new("sh").args(["-c", "sleep 600 & echo $!"]).run().unwrap();
    assert!(run.succeeded() && !run.stdout.is_empty() && is_gone(&run.stdout));
}

pub(crate) fn a_flood_of_output_is_cut_off() {
    // A sparse file is as long as a flood, and spares the disk.
    for script in ["yes >&2", "dd if=/dev/zero of={out} bs=1 count=1 seek=300000000; sleep 600"] {
        assert_eq!(command(script, &Settings::default()).unwrap().signature(), "endless output");
    }
}

pub(crate) fn a_full_disk_or_a_missing_program_is_no_finding() {
    assert!(matches!(
        command("echo 'error: No space left on device' >&2; exit 1", &Settings::default()),
        Err(Error::Io { .. })
    ));
    assert!(matches!(command("no-such-compiler", &Settings::default()), Err(Error::Tool { .. })));
    assert!(matches!(Compiler::find("llc-6"), Err(Error::MissingTool { .. })));
}

pub(crate) fn a_flag_reaches_a_command_as_text() {
    let flag = "-x='; exit 0 $(true) {out}";
    let report =
        command("for last in {flags}; do :; done; echo \"$last\" >&2; exit 1", &Settings::with_flags([flag])).unwrap();
    assert_eq!(report.message, format!("exit code 1: {flag}"));
}

pub(crate) fn ptxas_names_the_line_that_it_refuses() {
    let Some(_) = tool("ptxas") else { return };
    let judge =
        |ptx: String| report(&Case::parse(KERNELS).unwrap(), Some(&launch("widen")), &Compiler::from_ptx("given", ptx));
    let refused = judge(PTX.replace("bar.sync 0", "bar.sync.ftz 0"));
    assert_eq!(refused.verdict, Verdict::InvalidPtx);
    assert_eq!(refused.failure.unwrap().ptx_line, Some(24));
    assert_eq!(judge(PTX.into()).notes, [""; 0]);
    let too_new = judge(PTX.replace(".version 7.0", ".version 99.0"));
    assert_eq!(too_new.verdict, Verdict::Agree);
    assert!(too_new.notes[0].starts_with("ptxas did not judge the PTX"));
    assert_eq!(judge(PTX.replace(".version 7.0", ".version 6.9")).verdict, Verdict::InvalidPtx);
}

pub(crate) fn a_narrow_address_is_refused_once_ptxas_generates_code() {
    let Some(ptxas) = tool("ptxas").and_then(|_| Ptxas::find()) else { return };
    let refused = |ptx: &str| {
        let answers = [Depth::Check, Depth::Code].map(|depth| ptxas.assemble(ptx, depth, &Default::default()));
        answers.map(|answer| matches!(answer.unwrap(), Validity::Invalid(_)))
    };
    assert_eq!(refused(PTX), [false, false]);
    assert_eq!(refused(&PTX.replace("bar.sync 0", "bar.sync.ftz 0")), [true, true]);
    assert_eq!(refused(&PTX.replace("st.global.b64 [%rd1]", "st.global.b64 [%r0]")), [false, true]);
    assert_eq!(refused(&PTX.replace(".version 7.0", ".version 99.0")), [false, false]);
}

pub(crate) fn each_compiler_gets_the_dialect_that_it_reads() {
    let text = "define i32 @f(ptr captures(none) %p, i32 %x) {
          %y = load i32, ptr %p
          %less = call i32 @llvm.smin.i32(i32 %x, i32 %y)
          %sign = call i32 @llvm.scmp.i32.i32(i32 %less, i32 3)
          ret i32 %sign
        }";
    for compiler in ["llc-16", "llc-19", "llc-22", "nvvm"].into_iter().filter_map(installed) {
        let report = report(&Case::parse(text).unwrap(), None, &compiler);
        assert_eq!(report.verdict, Verdict::Agree, "{}: {}", compiler.name(), report.message);
    }
}

pub(crate) fn libdevice_gives_the_maths_that_ptx_lacks() {
    let Some(_) = installed("nvvm") else { return };
    let mut case = Case::read(Path::new("tests/maths/calls.ll"), &Settings::default()).unwrap();
    case.link(&[]).unwrap();
    let verdicts: Vec<_> = report(&case, None, &Compiler::own()).functions.iter().map(|it| it.verdict).collect();
    assert_eq!(verdicts, [Verdict::Agree; 2]);
}

pub(crate) fn nvcc_is_held_to_the_ir_of_clang() {
    let Some((nvcc, _)) = installed("nvcc").zip(tool("clang-22")) else { return };
    let case = Case::read(Path::new("tests/derived/padded.cu"), &Settings::default()).unwrap();
    let padded = report(&case, None, &nvcc);
    assert_eq!(padded.verdict, Verdict::Agree, "{}", padded.message);
    let case = Case::read(Path::new("tests/ptx/bytes-as-words.cu"), &Settings::default()).unwrap();
    let misaligned = report(&case, None, &nvcc);
    assert_eq!(misaligned.verdict, Verdict::Inconclusive, "{}", misaligned.message);
    assert!(misaligned.message.contains("less than its type's alignment"), "{}", misaligned.message);
}

pub(crate) fn an_atomic_of_cuda_orders_nothing() {
    let Some((nvcc, _)) = installed("nvcc").zip(tool("clang-22")) else { return };
    let case = Case::read(Path::new("tests/cuda/last-block.cu"), &Settings::default()).unwrap();
    let buffers = "[[arg]]\ntype = 'u32'\nzeros = 128\n".repeat(3);
    for (kernel, verdict) in [("faulty", Verdict::UndefinedBehaviour), ("twin", Verdict::Agree)] {
        let launch = Launch::parse(&format!("kernel = '{kernel}'\ngrid = 2\nblock = 64\n{buffers}")).unwrap();
        let report = report(&case, Some(&launch), &nvcc);
        assert_eq!(report.verdict, verdict, "{}", report.message);
    }
}

pub(crate) fn the_host_agrees_with_the_interpreter() {
    let Some(host) = installed("host") else { return };
    let case = Case::read(Path::new("tests/derived/signatures.ll"), &Settings::default()).unwrap();
    let derived = report(&case, None, &host);
    assert!(!derived.functions.is_empty());
    assert!(derived.functions.iter().all(|function| function.verdict == Verdict::Agree), "{:?}", derived.functions);
    assert_eq!(report(&Case::parse(KERNELS).unwrap(), Some(&launch("reverse")), &host).verdict, Verdict::Rejected);
}

pub(crate) fn cuda_source_is_held_to_the_rules_of_cuda() {
    let Some((nvcc, _)) = installed("nvcc").zip(tool("clang-22")) else { return };
    let case = Case::read(Path::new("tests/derived/atomic-sum.cu"), &Settings::default()).unwrap();
    let launch = Launch::parse("arg = [{ type = 'f32', buffer = [1e-40] }, { type = 'f32', zeros = 1 }]").unwrap();
    assert_eq!(report(&case, Some(&launch), &nvcc).verdict, Verdict::Agree);
    // The same PTX is wrong for the IR by itself.
    let ptx = nvcc.compile(&case, &Settings::default()).unwrap().unwrap();
    let ir = Case::parse(case.text()).unwrap();
    assert_eq!(report(&ir, Some(&launch), &Compiler::from_ptx("nvcc's", ptx)).verdict, Verdict::Miscompile);
}
