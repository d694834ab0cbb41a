//! The table of instructions, held to ptxas and to examples.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use warpsmith_ptx::isa::{Comparison, DataType, Mnemonic, Modifier, Opcode, Role, Scope, Shape, SpecialRegister};
use warpsmith_ptx::{Needs, Target, Version, parse_statements};
use warpsmith_testkit::{ptxas_13, tool};

/// The oldest that ptxas still reads with addresses of 64 bits.
const OLDEST: Needs = Needs::new(20, 23);

/// Marks a form that ptxas takes earlier than the ISA says.
const EARLY: &str = "// early";

/// Only ptxas has this version, and gives it most of what 6.0 has.
const UNDOCUMENTED: Version = Version::new(5, 1);

const DECLARATIONS: &str = "\
.global .texref image;
.global .surfref surface;
.func nothing() { ret; }
.entry k(.param .b32 argument) {
.reg .pred %p<2>; .reg .b8 %byte; .reg .b16 %rs<4>; .reg .b32 %r<8>; .reg .b64 %rd<4>;
start:
labels: .branchtargets start;
";

const FORMS: &str = include_str!("forms.txt");
const LATER_FORMS: &str = include_str!("forms-13.txt");

fn forms(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.lines().filter(|line| line.contains(';'))
}

/// Whether the table says that `target` has `form` in `version`.
fn table_has(form: &str, target: Target, version: Version) -> bool {
    let body = parse_statements(form).unwrap();
    let removed = body.instructions().filter_map(|instruction| body.opcode(instruction).removed(target)).next();
    body.needs(&body.statements[0], target).met_by(target, version) && removed.is_none_or(|from| version < from)
}

/// What ptxas has to say of `text`.
fn messages(ptxas: &Path, architecture: Target, text: &str) -> String {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let file = format!("{}.ptx", std::thread::current().name().unwrap_or("forms"));
    fs::write(folder.join(&file), text).unwrap();
    let output =
        Command::new(ptxas).arg(format!("-arch={architecture}")).arg(file).current_dir(folder).output().unwrap();
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// The positions of the `forms` that ptxas refuses, each with a message.
fn refusals(
    ptxas: &Path,
    oldest: Target,
    (target, version): (Target, Version),
    forms: &[&str],
) -> BTreeMap<usize, String> {
    let header = format!(".version {version}\n.target {target}\n.address_size 64\n{DECLARATIONS}");
    let mut text = header.clone();
    for form in forms {
        let declaration = if form.contains("%rq") { ".reg .b128 %rq<2>;" } else { "" };
        text += &format!("{{ {declaration} {} }}\n", form.trim_end_matches(EARLY));
    }
    // This last error shows that ptxas read every line, and spares it the making of code.
    text += "add.u32 %r0, %r0, undeclared;\n}\n";
    let messages = messages(ptxas, target.max(oldest), &text);
    let error = |message: &str| {
        let (line, cause) = message
            .split_once(", line ")?
            .1
            .split_once("; ")
            .filter(|(_, cause)| !cause.starts_with("warning") && !cause.starts_with("info"))?;
        Some((line.parse::<usize>().ok()?.checked_sub(header.lines().count() + 1)?, cause.to_owned()))
    };
    let mut refused: BTreeMap<_, _> = messages.lines().filter_map(error).collect();
    // After a fatal error ptxas reads no further, so it gets the rest by itself.
    let read = refused.keys().max().unwrap_or_else(|| panic!("{target} with PTX {version}: {messages}")) + 1;
    if read < forms.len() {
        let rest = refusals(ptxas, oldest, (target, version), &forms[read..]);
        refused.extend(rest.into_iter().map(|(position, cause)| (read + position, cause)));
    }
    refused
}

#[test]
fn ptxas_takes_each_form_from_its_target_and_version_on() {
    tool("ptxas").into_iter().for_each(|ptxas| hold_to(&ptxas, FORMS));
}

#[test]
fn ptxas_13_takes_each_later_form_from_its_target_and_version_on() {
    ptxas_13().into_iter().for_each(|ptxas| hold_to(&ptxas, LATER_FORMS));
}

/// Each form is tried on each target in the newest version, and on the oldest that has it in the versions on either
/// side of the table's.
fn hold_to(ptxas: &Path, list: &'static str) {
    let knows = |version: &Version| {
        !messages(ptxas, Target::portable(80), &format!(".version {version} .target sm_80"))
            .contains("Unsupported .version")
    };
    let newest = Version::all().rev().find(knows).unwrap();
    let help = String::from_utf8(Command::new(ptxas).arg("--help").output().unwrap().stdout).unwrap();
    let is_native = |target: &Target| help.contains(&format!("'{target}'"));
    let oldest = Target::all().find(is_native).unwrap();
    let targets: Vec<_> =
        Target::all().filter(|target| is_native(target) || (OLDEST.sm..oldest.sm).contains(&target.sm)).collect();

    let mut trials: BTreeMap<(Target, Version), Vec<&str>> = BTreeMap::new();
    for form in forms(list) {
        targets.iter().for_each(|&target| trials.entry((target, newest)).or_default().push(form));
        let Some(&target) = targets.iter().find(|&&target| table_has(form, target, newest)) else { continue };
        let possible: Vec<_> = Version::all()
            .filter(|&version| version >= OLDEST.version.max(target.least_version()) && version != UNDOCUMENTED)
            .collect();
        let first = possible.iter().position(|&version| table_has(form, target, version)).unwrap();
        for &version in possible[first.saturating_sub(1)..=first].iter().filter(|&&version| version < newest) {
            trials.entry((target, version)).or_default().push(form);
        }
    }

    let mut disagreements: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (&(target, version), forms) in &trials {
        let refused = refusals(ptxas, oldest, (target, version), forms);
        for (position, form) in forms.iter().enumerate() {
            let answer = refused.get(&position);
            let is_excused = answer.is_none() && form.ends_with(EARLY);
            if answer.is_none() != table_has(form, target, version) && !is_excused {
                let answer = answer.map_or("taken", String::as_str);
                disagreements.entry(form).or_default().push(format!("{target} {version} {answer}"));
            }
        }
    }
    let report: Vec<_> = disagreements
        .iter()
        .map(|(form, answers)| format!("{form} {}", answers[..answers.len().min(3)].join(", ")))
        .collect();
    assert!(report.is_empty(), "ptxas differs from the table:\n{}", report.join("\n"));
}

#[test]
fn each_mnemonic_has_a_form() {
    let named: BTreeSet<_> =
        forms(FORMS).chain(forms(LATER_FORMS)).filter_map(|form| form.split(['.', ' ', ';']).next()).collect();
    assert_eq!(named, Mnemonic::ALL.iter().map(|mnemonic| mnemonic.name()).collect());
}

#[test]
fn an_older_target_may_need_a_later_version() {
    let needs = |sm| Opcode::new("cvt.rn.f16x2.e4m3x2").needs(&[], Target::portable(sm));
    assert_eq!([needs(89), needs(90)], [Needs::new(89, 81), Needs::new(89, 78)]);
}

#[test]
fn a_word_takes_its_sense_from_the_mnemonic() {
    let first = |text| Opcode::new(text).modifiers().next().unwrap();
    assert_eq!(first("setp.lo.u32"), Modifier::Comparison(Comparison::Lo));
    assert_eq!(first("mul.lo.u32"), Modifier::Word("lo"));
    assert_eq!(first("fence.cluster"), Modifier::Scope(Scope::Cluster));
    assert_eq!(first("barrier.cluster.wait"), Modifier::Word("cluster"));
    assert_eq!(first("membar.gl"), Modifier::Scope(Scope::Gpu));
    assert_eq!(first("mma.m16n8k16"), Modifier::Shape(Shape { m: 16, n: 8, k: Some(16) }));
    assert_eq!(first("ld.L1::evict_last"), Modifier::Cache("L1::evict_last"));
}

#[test]
fn an_unknown_instruction_keeps_its_text_and_needs_nothing() {
    let opcode = Opcode::new("frob.twice.u32");
    assert_eq!((opcode.mnemonic(), opcode.name()), (None, "frob"));
    assert!(opcode.modifiers().eq([Modifier::Word("twice"), Modifier::Type(DataType::U32)]));
    assert_eq!(opcode.needs(&[], Target::portable(80)), Needs::NOTHING);
    assert!(opcode.roles(&[]).is_none());
}

#[test]
fn operands_have_roles() {
    use Role::{Accumulator, Address, Destination, Result, Source};
    let cases: &[(&str, &[Role])] = &[
        ("setp.lt.s32 %p0|%p1, %r1, 4;", &[Result, Source, Source]),
        ("atom.add.u32 %r0, [%rd0], 1;", &[Result, Address, Source]),
        ("st.b32 [%rd0], %r0;", &[Address, Source]),
        ("bar.sync %r0;", &[Source]),
        ("bar.red.popc.u32 %r0, 0, %p0;", &[Result, Source, Source]),
        ("mbarrier.init.b64 [%rd0], 1;", &[Address, Source]),
        ("brx.idx %r0, labels;", &[Source, Destination]),
        ("call (result), f, (a, b);", &[Result, Destination, Source]),
        ("call f, (a);", &[Destination, Source]),
        ("wgmma.mma_async {%r0}, %rd0, %rd1, %p0;", &[Accumulator, Source, Source, Source]),
        ("wgmma.wait_group.sync.aligned 0;", &[Source]),
        ("tcgen05.ld.red.min.u32 {%r0}, %r1, [%r2], 2;", &[Result, Result, Address, Source]),
        ("tcgen05.dealloc.b32 %r0, 32;", &[Source, Source]),
    ];
    for (text, expected) in cases {
        let body = parse_statements(text).unwrap();
        let instruction = body.instructions().next().unwrap();
        let roles: Vec<_> = body.opcode(instruction).roles(body.operands(instruction.operands)).unwrap().collect();
        assert_eq!(roles, *expected, "{text}");
    }
}

#[test]
fn only_whole_names_are_special_registers() {
    assert_eq!(SpecialRegister::from_name("%tid.z"), Some((SpecialRegister::Tid, Some(2))));
    assert_eq!(SpecialRegister::from_name("%pm3_64"), Some((SpecialRegister::Pm64(3), None)));
    for name in ["my_warpid", "warpid", "%warpid2", "%envreg32", "%tid.q"] {
        assert_eq!(SpecialRegister::from_name(name), None, "{name}");
    }
}
