//! ptxas on trial, and the executor of its machine code.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use warpsmith_compilers::Recipe;
use warpsmith_diff::{
    Assembly, Case, Compiler, Ptxas, Settings, Verdict, check, derive_cubin_launch, read_cubin, run_cubin,
};
use warpsmith_launch::{End, FaultKind, Launch};
use warpsmith_process::{Job, Workers};
use warpsmith_sass::{Estimate, Run};
use warpsmith_testkit::{Failed, tool};

const TARGETS: [[&str; 2]; 5] = [
    ["-mcpu=sm_80", "-O0"],
    ["-mcpu=sm_80", "-O3"],
    ["-mcpu=sm_90", "-O3"],
    ["-mcpu=sm_100", "-O3"],
    ["-mcpu=sm_120", "-O3"],
];
/// The release that has the faults of `tests/ptxas/wrong`, and that `ci/install-tools` installs.
const FAULTY_RELEASE: &str = "12.9.";

pub(crate) fn ptxas() -> Option<Compiler> {
    tool("nvdisasm").and(tool("ptxas")).map(|_| Compiler::find("ptxas").unwrap())
}

pub(crate) fn is_faulty_release(compiler: &Compiler) -> bool {
    compiler.version().is_some_and(|version| version.starts_with(FAULTY_RELEASE))
}

/// The verdict and the message on the PTX at `path` under each of `settings`. Its launch is beside it.
fn verdicts(path: &Path, compiler: &Compiler, settings: &[Settings]) -> Result<Vec<(Verdict, String)>, Failed> {
    let ptx = fs::read_to_string(path)?;
    let launch = Launch::parse(&fs::read_to_string(path.with_extension("toml"))?)?;
    let modules: Vec<_> = settings.iter().map(|settings| (ptx.as_str(), settings)).collect();
    let mut verdicts = Vec::new();
    for (assembled, settings) in Assembly::batch(&modules, compiler, &Workers::new(1)?)?.into_iter().zip(settings) {
        let report = assembled.map_or_else(|report| Ok(*report), |assembly| assembly.judge(&launch, settings))?;
        verdicts.push((report.verdict, format!("{:?}: {}", settings.flags, report.message)));
    }
    Ok(verdicts)
}

pub(crate) fn agrees_on_each_target(path: &Path) -> Result<(), Failed> {
    let Some(compiler) = ptxas() else { return Ok(()) };
    for (verdict, message) in verdicts(path, &compiler, &TARGETS.map(Settings::with_flags))? {
        assert_eq!(verdict, Verdict::Agree, "{message}");
    }
    Ok(())
}

/// The last line names the verdict and the target, as `// miscompile -mcpu=sm_80`.
pub(crate) fn is_wrong_only_when_optimised(path: &Path) -> Result<(), Failed> {
    let Some(compiler) = ptxas() else { return Ok(()) };
    if !is_faulty_release(&compiler) {
        warpsmith_testkit::skip("ptxas 12.9");
        return Ok(());
    }
    let text = fs::read_to_string(path)?;
    let last = text.lines().last().and_then(|line| line.strip_prefix("// ")?.split_once(' '));
    let (wanted, target) = last.ok_or("the last line names no verdict")?;
    let got = verdicts(path, &compiler, &["-O0", "-O3"].map(|level| Settings::with_flags([target, level])))?;
    assert_eq!([got[0].0.name(), got[1].0.name()], ["agree", wanted], "{got:?}");
    Ok(())
}

/// ptxas is wrong on the plain PTX for the IR at `path`, and must be right on that of the own back end. The launch names
/// a target if only that one goes wrong.
pub(crate) fn is_written_another_way(path: &Path) -> Result<(), Failed> {
    let Some(ptxas) = ptxas() else { return Ok(()) };
    let case = Case::parse(fs::read_to_string(path)?)?;
    let launch = Launch::parse(&fs::read_to_string(path.with_extension("toml"))?)?;
    let named = launch.flags.first().map(|target| vec![target.as_str()]);
    for target in named.unwrap_or_else(|| vec!["-mcpu=sm_80", "-mcpu=sm_100"]) {
        let report = check(&case, Some(&launch), &ptxas, &Settings::with_flags([target]))?;
        assert_eq!(report.verdict, Verdict::Agree, "{target}: {}", report.message);
    }
    Ok(())
}

/// One warp runs `body`, which reads the floats `a` and `b` and its `lane`, and sets `x`.
fn kernel(body: &str) -> String {
    format!(
        ".version 8.0 .target sm_80 .address_size 64
         .shared .align 4 .b32 cell[64];
         .entry k(.param .u64 data) {{
           .reg .b64 at, wide; .reg .b32 lane, a, b, t, x; .reg .pred p;
           ld.param.u64 at, [data]; mov.u32 lane, %tid.x; mad.wide.u32 at, lane, 4, at;
           cvt.rn.f32.u32 a, lane; add.rn.f32 a, a, 0.1; add.rn.f32 b, a, 7.3;
           {body}
           st.global.b32 [at], x;
         }}"
    )
}

fn launch(threads: u32) -> Launch {
    Launch::parse(&format!("block = {threads}\n[[arg]]\ntype = 'u32'\nzeros = {threads}")).unwrap()
}

/// A ptxas that assembles other PTX than it is given plays the part of one that is right or wrong in a chosen way.
pub(crate) fn other_machine_code_is_blamed_only_for_what_ptx_fixes() {
    use Verdict::{Agree, Inconclusive, Miscompile};
    let (Some(real), Some(_)) = (tool("ptxas"), tool("nvdisasm")) else { return };
    let cases = [
        // Each body has the text that is given, and after a bar the one that is assembled.
        ("mul.f32 t, a, b; add.f32 x, t, a; | fma.rn.f32 x, a, b, a;", Agree),
        ("mul.rn.f32 t, a, b; add.f32 x, t, a; | fma.rn.f32 x, a, b, a;", Miscompile),
        ("mul.f32 x, a, b; | mul.rz.f32 x, a, b;", Miscompile),
        ("sqrt.approx.f32 x, a; | sqrt.rz.f32 x, a;", Agree),
        ("sqrt.rn.f32 x, a; | sqrt.rz.f32 x, a;", Miscompile),
        ("add.rn.f32 x, a, 0f7fc00000; | mov.b32 x, 0xffc12345;", Agree),
        ("add.rn.f32 x, a, 0f7fc00000; | mov.b32 x, 0x7f800000;", Miscompile),
        ("mov.b32 x, 0x7fc00000; | mov.b32 x, 0x7fffffff;", Miscompile),
        ("sub.u32 t, lane, 3; div.u32 x, 9, t; | sub.u32 t, lane, 3; setp.eq.u32 p, t, 0; @!p div.u32 x, 9, t;", Agree),
        ("and.b32 t, t, 1; or.b32 x, t, 8; | mov.b32 x, 8;", Agree),
        ("and.b32 t, t, 1; or.b32 x, t, 8; | mov.b32 x, 0;", Miscompile),
        ("mov.u32 x, cell; | mov.u32 x, 64;", Inconclusive),
        ("mov.u32 t, cell; mov.u32 x, cell+8; sub.u32 x, x, t; | mov.u32 x, 64;", Miscompile),
        ("lg2.approx.f32 t, a; setp.lt.f32 p, t, 2.0; mov.b32 x, 1; @p mov.b32 x, 2; | mov.b32 x, 1;", Inconclusive),
        ("mov.b32 x, 1; | mov.b32 x, 1; add.u64 at, at, 2;", Miscompile),
        ("mov.b32 x, 1; | mov.u32 x, %clock;", Inconclusive),
    ];
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("ptxas-other");
    let swap = r"sed -i 's|/\*given\*/.*/\*assembled\(.*\)\*/|\1|' in.ptx";
    fs::write(&script, format!("#!/bin/sh\n{swap}\nexec '{}' \"$@\"\n", real.display())).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let texts = cases.map(|(body, _)| kernel(&format!("/*given*/ {} */", body.replace('|', "/*assembled"))));
    let settings = Settings::default();
    let modules = texts.each_ref().map(|text| (text.as_str(), &settings));
    let assemblies =
        Assembly::batch(&modules, &Compiler::find(script.to_str().unwrap()).unwrap(), &Workers::new(2).unwrap())
            .unwrap();
    for (assembly, (body, wanted)) in assemblies.into_iter().zip(cases) {
        let report = assembly.unwrap().judge(&launch(32), &settings).unwrap();
        assert_eq!(report.verdict, wanted, "{body}: {}", report.message);
    }
}

/// ptxas does all this in one instruction.
pub(crate) fn a_packed_extreme_says_which_halves_it_kept() {
    let Some(compiler) = ptxas() else { return };
    let settings = Settings::default();
    let text = |name| {
        let body = format!(
            ".reg .b16 h<4>; .reg .pred q; mul.lo.u32 a, lane, 0x9e3779b1; shl.b32 b, a, lane;
             {name}.s16x2 x, a, b; mov.b32 {{h0, h1}}, x; mov.b32 {{h2, h3}}, a;
             setp.eq.s16 p, h0, h2; setp.eq.s16 q, h1, h3;
             selp.b32 t, 1, 0, p; selp.b32 b, 2, 0, q; add.u32 x, x, t; add.u32 x, x, b;"
        );
        kernel(&body).replace("sm_80", "sm_90")
    };
    for name in ["min", "max"] {
        let assembly = Assembly::new(&text(name), &compiler, &settings).unwrap().unwrap();
        assert!(!is_faulty_release(&compiler) || !assembly.listing().contains("ISETP"), "{}", assembly.listing());
        assert_eq!(assembly.judge(&launch(32), &settings).unwrap().verdict, Verdict::Agree);
    }
}

/// Each body is one instruction of machine code, with the text that stands before it.
pub(crate) fn what_ptxas_folds_into_an_operand_is_modelled() {
    let Some(compiler) = ptxas() else { return };
    let pair = |low, high| {
        format!(
            "neg.f32 t, b; mov.b64 wide, {{{low}, {high}}}; mov.b64 other, {{a, a}}; add.rn.f32x2 wide, wide, other;
             mov.b64 {{x, t}}, wide; mad.lo.u32 x, t, 3, x;"
        )
    };
    let words = "mul.lo.u32 a, lane, 0x9e3779b1; shr.s32 b, a, lane; xor.b32 b, b, lane;";
    let kept = |name| format!("{words} {name}.s32 x, a, b; setp.eq.s32 p, x, a; @p add.u32 x, x, 77;");
    let halves = "mov.b32 {low, high}, a; mov.b32 t, {high, low}; cvt.pack.sat.u8.s32.b32 x, lane, b, t;";
    let negated = |half| {
        format!(
            "cvt.rn.f16x2.f32 t, a, b; mov.b32 {{low, high}}, t; neg.f16 {half}, {half}; mov.b32 x, {{low, high}};
             fma.rn.f16x2 x, t, x, t;"
        )
    };
    let cases = [
        (".H0_NH1", negated("low")),
        (".H0_NH1", negated("high")),
        (".NP", pair("a", "t")),
        (".NP", pair("t", "a")),
        (".H1", format!("{words} {halves}")),
        (", P0, P0,", kept("max.relu")),
        (", P0, P0,", kept("min.relu")),
    ];
    let texts = cases.each_ref().map(|(_, body)| {
        let text = kernel(&format!(".reg .b64 other; .reg .b16 low, high; {body}"));
        text.replace("8.0 .target sm_80", "8.6 .target sm_100")
    });
    let settings = Settings::default();
    let modules = texts.each_ref().map(|text| (text.as_str(), &settings));
    let assemblies = Assembly::batch(&modules, &compiler, &Workers::new(1).unwrap()).unwrap();
    for (assembly, (folded, body)) in assemblies.into_iter().zip(cases) {
        let assembly = assembly.unwrap();
        assert!(!is_faulty_release(&compiler) || assembly.listing().contains(folded), "{}", assembly.listing());
        let report = assembly.judge(&launch(32), &settings).unwrap();
        assert_eq!(report.verdict, Verdict::Agree, "{body}: {}", report.message);
    }
}

pub(crate) fn the_own_back_end_keeps_a_clamped_nan_from_ptxas() {
    let Some(ptxas) = ptxas() else { return };
    let clamps =
        [("ugt", "%x, float 2.5"), ("ole", "2.5, float %x"), ("olt", "2.5, float %x"), ("ule", "%x, float 2.5")];
    let clamp = |(index, (relation, arms)): (usize, (&str, &str))| {
        format!(
            "%c{index} = fcmp {relation} float %x, 2.5
             %y{index} = select i1 %c{index}, float {arms}
             %p{index} = getelementptr [5 x float], ptr %data, i32 %lane, i32 {}
             store float %y{index}, ptr %p{index}\n",
            index + 1
        )
    };
    let case = Case::parse(format!(
        "define ptx_kernel void @k(ptr %data) {{
           %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %p = getelementptr [5 x float], ptr %data, i32 %lane
           %x = load float, ptr %p
           {}
           ret void
         }}
         declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()",
        clamps.into_iter().enumerate().map(clamp).collect::<String>()
    ))
    .unwrap();
    let rows =
        [0xffc1_2345, 1f32.to_bits(), 2.5f32.to_bits(), 4f32.to_bits()].map(|first| [first, 0, 0, 0, 0]).concat();
    let launch = Launch::parse(&format!("block = 4\n[[arg]]\ntype = 'u32'\nbuffer = {rows:?}")).unwrap();
    for compiler in [Compiler::own(), ptxas] {
        let report = check(&case, Some(&launch), &compiler, &Settings::with_flags(["-mcpu=sm_90"])).unwrap();
        assert_eq!(report.verdict, Verdict::Agree, "{}: {}", compiler.name(), report.message);
    }
}

fn cubin(body: &str) -> Option<Vec<u8>> {
    ptxas()?;
    let recipe = Recipe { target: "sm_80".into(), level: 3, has_lines: true };
    Some(Ptxas::find()?.compile(&kernel(body), &recipe, &Settings::default().deadline()).unwrap().unwrap())
}

pub(crate) fn a_race_shows_in_a_cubin_only_if_it_matters() {
    for (between, is_race) in [("bar.sync 0;", false), ("", true)] {
        let body = format!(
            "mov.u32 a, cell; mad.lo.u32 t, lane, 4, a; st.shared.u32 [t], lane; {between}
             xor.b32 t, lane, 32; mad.lo.u32 t, t, 4, a; ld.shared.u32 x, [t];"
        );
        let Some(bytes) = cubin(&body) else { return };
        let settings = Settings::default();
        let outcome = run_cubin(&read_cubin(&bytes, &settings).unwrap(), &launch(64), &settings).unwrap();
        assert_eq!(
            matches!(&outcome.end, End::Fault(fault) if fault.kind == FaultKind::Race),
            is_race,
            "{}",
            outcome.end
        );
        assert!(is_race || outcome.buffers[0].elements().eq((0..64).map(|lane| lane ^ 32)));
    }
}

pub(crate) fn a_cubin_gets_a_launch_and_says_what_ran() {
    let body = "mov.b32 x, 7; setp.lt.u32 p, lane, 64; @p bra DONE; sqrt.rn.f32 x, a; DONE: add.u64 at, at, 4000;";
    let Some(bytes) = cubin(body) else { return };
    let settings = Settings::default();
    let program = read_cubin(&bytes, &settings).unwrap();
    let derived = derive_cubin_launch(&program, None, &settings).unwrap();
    let run = |launch: &Launch| program.run(launch, &settings.run, Estimate::Nearest).unwrap();
    let Run { outcome, covered, .. } = run(&derived);
    assert!(outcome.finished() && outcome.buffers[0].elements().skip(1000).take(64).all(|word| word == 7));
    assert!(covered.share().is_some_and(|share| share > 0.0 && share < 0.5), "{covered:?}");

    let mut wider = derived.clone();
    wider.block[0] = 96;
    let more = run(&wider);
    assert!(more.covered.share() > covered.share() && 2 * more.outcome.steps > 3 * outcome.steps);
}

pub(crate) fn debug_code_is_linked() {
    let (Some(ptxas), Some(_)) = (tool("ptxas"), tool("nvdisasm")) else { return };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.ptx"), kernel("shfl.sync.bfly.b32 t, lane, 1, 31, -1; rem.u32 x, t, 5;")).unwrap();
    for target in ["-arch=sm_80", "-arch=sm_90", "-arch=sm_120"] {
        Job::new(&ptxas).folder(folder.path()).args(["-g", target, "in.ptx", "-o", "out"]).output().unwrap();
        let settings = Settings::default();
        let program = read_cubin(&fs::read(folder.path().join("out")).unwrap(), &settings).unwrap();
        let outcome = run_cubin(&program, &launch(32), &settings).unwrap();
        assert!(outcome.buffers[0].elements().eq((0..32).map(|lane| (lane ^ 1) % 5)), "{target}: {}", outcome.end);
    }
}

pub(crate) fn a_damaged_cubin_is_refused() {
    let Some(bytes) = cubin("mov.b32 x, 1;") else { return };
    assert!(warpsmith_sass::Cubin::parse(&bytes).is_ok());
    assert!(read_cubin(&bytes[..bytes.len() / 2], &Settings::default()).is_err());
    let refusals = (0..bytes.len()).filter(|&offset| {
        let mut damaged = bytes.clone();
        damaged[offset] ^= 0xff;
        warpsmith_sass::Cubin::parse(&damaged).is_err()
    });
    assert!(refusals.count() > 0);
}
