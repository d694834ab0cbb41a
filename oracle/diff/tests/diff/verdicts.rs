//! Verdicts that need no outside tool.

use std::path::Path;

use warpsmith_diff::{Case, Compiler, Report, Settings, Verdict, check, signature_of};
use warpsmith_launch::{Arg, Buffer, ElementType, Launch};
use warpsmith_testkit::{Failed, expect_file};

use crate::report;

pub(crate) const KERNELS: &str = include_str!("../ptx/kernels.ll");
pub(crate) const PTX: &str = include_str!("../ptx/kernels.ptx");

pub(crate) fn launch(kernel: &str) -> Launch {
    let mut launch = Launch::default();
    launch.kernel = Some(kernel.into());
    launch.block[0] = if matches!(kernel, "widen" | "open") { 1 } else { 64 };
    launch.args.push(Arg::Buffer(Buffer::from_bits(ElementType::U32, [0x8000_0000; 64])));
    launch
        .args
        .push(Arg::Buffer(Buffer::zeros(if kernel == "widen" { ElementType::U64 } else { ElementType::U32 }, 64)));
    launch
}

fn without_ptxas() -> Settings {
    let mut settings = Settings::default();
    settings.ptxas = false;
    settings
}

/// The report on `kernel`, with one piece of the right PTX replaced.
fn spoilt(kernel: &str, from: &str, to: &str) -> Report {
    assert!(PTX.contains(from));
    let compiler = Compiler::from_ptx("spoilt", PTX.replace(from, to));
    check(&Case::parse(KERNELS).unwrap(), Some(&launch(kernel)), &compiler, &without_ptxas()).unwrap()
}

/// The file has a kernel `faulty`, whose report is in the `.out` file, and a kernel `twin`.
pub(crate) fn blames_the_input_and_not_its_twin(path: &Path) -> Result<(), Failed> {
    let case = Case::read(path, &Settings::default())?;
    let run = |kernel: &str| {
        let launch =
            Launch::parse(&format!("kernel = \"{kernel}\"\nblock = 64\n[[arg]]\ntype = \"u32\"\nzeros = 64")).unwrap();
        check(&case, Some(&launch), &Compiler::own(), &without_ptxas())
    };
    let (faulty, twin) = (run("faulty")?, run("twin")?);
    assert_eq!(
        (faulty.verdict, twin.verdict),
        (Verdict::UndefinedBehaviour, Verdict::Agree),
        "{}{}",
        faulty.message,
        twin.message
    );
    expect_file(&path.with_extension("out"), &(faulty.explain(&case, "ir").join("\n") + "\n"))
}

pub(crate) fn runs_every_function(path: &Path) -> Result<(), Failed> {
    let case = Case::read(path, &Settings::default())?;
    let report = report(&case, None, &Compiler::own());
    assert_eq!(report.functions.len(), case.module().definitions().count(), "{}", report.message);
    match report.functions.iter().find(|function| function.verdict != Verdict::Agree || function.launches < 3) {
        Some(function) => Err(format!("{function:?}").into()),
        None => Ok(()),
    }
}

pub(crate) fn a_wrong_value_is_traced_to_its_store_and_origin() {
    let report = spoilt("widen", "cvt.s64.s32", "cvt.u64.u32");
    let expected = [
        "thread (0,0,0) of block (0,0,0) wrote argument 1[0]",
        "  IR   k.ll:6    store i64 %wide, ptr %out    0xffffffff80000000",
        "  PTX  line 12   st.global.b64 [%rd1], %rd2   0x0000000080000000",
        "the value came from  %wide = sext i32 %word to i64   and   cvt.u64.u32 %rd2, %r0",
    ];
    assert_eq!(report.explain(&Case::parse(KERNELS).unwrap(), "k.ll"), expected);
}

pub(crate) fn each_way_for_ptx_to_go_wrong_is_a_miscompile() {
    let store = "st.global.b64 [%rd1], %rd2;";
    let cases = [
        ("widen", store, "", "wrong value"),
        ("widen", store, "st.global.b64 [%rd1], %rd2; st.global.b64 [%rd1+8], %rd2;", "wrong value"),
        ("widen", store, "st.global.b64 [%rd1+4], %rd2;", "PTX fault: misaligned"),
        ("widen", store, "st.global.b64 [%rd1+512], %rd2;", "PTX fault: out-of-bounds"),
        ("widen", store, "trap;", "PTX fault: trap"),
        ("widen", store, "spin: bra spin;", "PTX hangs"),
        ("reverse", "bar.sync 0;", "", "PTX fault: race"),
        ("tickets", "@%p bra again;", "", "wrong value"),
        ("tickets", "st.global.b32 [%rd2], %r1;", "", "wrong value"),
        // Every ticket varies with the order of the threads, but here they come in the order that they have in the IR.
        (
            "tickets",
            "again:",
            "atom.global.add.u32 %r1, [%rd0], 1; add.u32 %r1, %r1, 64; bra done; again:",
            "wrong value",
        ),
    ];
    for (kernel, from, to, signature) in cases {
        let report = spoilt(kernel, from, to);
        assert_eq!((report.verdict, report.signature()), (Verdict::Miscompile, signature.into()), "{from} to {to}");
    }
}

pub(crate) fn what_the_ir_leaves_open_raises_no_alarm() {
    for kernel in ["widen", "reverse", "tickets", "open"] {
        let report = spoilt(kernel, "", "");
        assert_eq!(report.verdict, Verdict::Agree, "{kernel}: {}", report.message);
    }
    assert_eq!(spoilt("open", "", "").not_compared(), [("poison or undef", 0.5)]);
    let other_order =
        spoilt("tickets", "mov.u32 %r0, %tid.x;\nagain", "mov.u32 %r0, %tid.x; xor.b32 %r0, %r0, 21;\nagain");
    assert_eq!((other_order.verdict, other_order.not_compared()[0].0), (Verdict::Inconclusive, "the order of threads"));
}

pub(crate) fn a_sum_that_ptxas_may_fuse_needs_the_ir_to_allow_it() {
    let compiler = Compiler::find("sed s/.rn.f32/.f32/ tests/ptx/kernels.ptx > {out} # {in}").unwrap();
    let verdict = |text: &str| {
        let report = report(&Case::parse(text).unwrap(), Some(&launch("open")), &compiler);
        (report.verdict, report.needs_fusing)
    };
    assert_eq!(verdict(KERNELS), (Verdict::Miscompile, true));
    assert_eq!(
        verdict(&KERNELS.replace("fmul", "fmul contract").replace("fadd", "fadd contract")),
        (Verdict::Agree, false)
    );
}

pub(crate) fn what_is_not_modelled_is_inconclusive() {
    let report = spoilt("widen", "cvt.s64.s32 %rd2, %r0;", "mov.u32 %r0, %pm0;");
    assert_eq!(report.verdict, Verdict::Inconclusive);
    assert!(report.message.contains("not modelled"), "{}", report.message);
}

pub(crate) fn a_derived_launch_finds_a_fault_and_shows_it_again() {
    let (case, compiler) =
        (Case::parse(KERNELS).unwrap(), Compiler::from_ptx("spoilt", PTX.replace("cvt.s64.s32", "cvt.u64.u32")));
    let found = report(&case, None, &compiler);
    let at_fault: Vec<&str> =
        found.functions.iter().filter(|it| it.verdict != Verdict::Agree).map(|it| it.name.as_str()).collect();
    assert_eq!((found.verdict, at_fault), (Verdict::Miscompile, vec!["widen"]));
    let saved = Launch::parse(&found.launch.unwrap().to_string()).unwrap();
    assert_eq!(report(&case, Some(&saved), &compiler).message, found.message);
}

pub(crate) fn a_known_deviation_labels_only_what_it_can_have_caused() {
    let known = |operand: &str| {
        let rest = format!(
            "%rest = frem float 5.0, 3.0\n%bits = fptoui float %rest to i32\n%wide = sext i32 {operand} to i64"
        );
        let case = Case::parse(KERNELS.replace("%wide = sext i32 %word to i64", &rest)).unwrap();
        let spoilt = Compiler::from_ptx("spoilt", PTX.replace("cvt.s64.s32", "cvt.u64.u32"));
        let report = report(&case, Some(&launch("widen")), &spoilt);
        assert_eq!(report.verdict, Verdict::Miscompile);
        // An llc has the deviation, and gets this remainder right.
        assert!(report.known.is_none() || warpsmith_testkit::tool("llc-22").is_none());
        warpsmith_diff::Deviation::recognise(&spoilt, &case, &report).map(|known| known.name.as_str())
    };
    assert_eq!((known("%bits"), known("%word")), (Some("frem-is-inexact"), None));
}

pub(crate) fn a_signature_outlasts_names_types_and_addresses() {
    let cases = [
        (
            "LLVM ERROR: Cannot select: 0x55c0e37cce20: v2f32 = fpow 0x55c0e37a52b0, 0x55c0e37a52b0",
            "Cannot select: fpow",
        ),
        ("LLVM ERROR: Cannot select: t7: i1 = setcc t3, t5, setge:ch", "Cannot select: setcc"),
        (
            "LLVM ERROR: Cannot select: intrinsic %llvm.nvvm.redux.sync.add",
            "Cannot select: intrinsic llvm.nvvm.redux.sync.add",
        ),
        ("error: no libcall available for lround", "no libcall available for lround"),
        ("llc: error: /tmp/a/in.ll:3:7: error: value '%x' is i24, not i8", "value '_' is T, not T"),
        ("Unknown symbol 'table_3'", "Unknown symbol _"),
        ("Illegal modifier '.ftz' for instruction 'setp'", "Illegal modifier '.ftz' for instruction 'setp'"),
    ];
    for (message, signature) in cases {
        assert_eq!(signature_of(message), signature);
    }
}

pub(crate) fn a_lost_store_shows_where_its_value_has_no_bound() {
    let case = Case::parse(
        "define ptx_kernel void @unbounded(ptr %in, ptr %out) {
           %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %float = uitofp i32 %thread to float
           %about = call float @llvm.nvvm.lg2.approx.f(float %float)
           %bits = bitcast float %about to i32
           %mixed = mul i32 %bits, %bits
           %slot = getelementptr i32, ptr %out, i32 %thread
           store i32 %mixed, ptr %slot
           ret void
         }",
    )
    .unwrap();
    let idle = ".version 7.0\n.target sm_70\n.address_size 64\n.entry unbounded(.param .u64 a, .param .u64 b) { ret; }";
    let verdict = |compiler| check(&case, Some(&launch("unbounded")), &compiler, &without_ptxas()).unwrap().verdict;
    assert_eq!(
        [Compiler::own(), Compiler::from_ptx("idle", idle.to_owned())].map(verdict),
        [Verdict::Agree, Verdict::Miscompile]
    );
}

pub(crate) fn a_library_of_the_users_gives_the_maths_that_ptx_lacks() {
    let mut case = Case::read(Path::new("tests/maths/calls.ll"), &Settings::default()).unwrap();
    case.link(&["tests/maths/wrong-library.ll".into()]).unwrap();
    let report = report(&case, None, &Compiler::own());
    assert_eq!((&*report.functions[0].name, report.functions[0].verdict), ("sine", Verdict::Miscompile));
}
