//! Cases are valid, repeatable and varied.

use warpsmith_ir::{parse, verify};
use warpsmith_smith::{Config, Traits, batch, from_bytes, generate, repertoire, traits};

use crate::cases;

#[test]
fn cases_verify_and_read_back_the_same() {
    for case in cases(&Config::default(), 0..150) {
        let text = case.module.to_string();
        verify(&case.module).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}")).to_string(), text);
    }
}

#[test]
fn any_bytes_give_a_valid_case() {
    for length in [0, 1, 95, 97, 200, 5000] {
        for byte in [0, 1, 0x55, 0x80, 0xfe, 0xff] {
            let case = from_bytes(&Config::default(), &vec![byte; length]).unwrap();
            verify(&case.module).unwrap_or_else(|error| panic!("{error}\n{case:?}"));
        }
    }
}

#[test]
fn a_seed_always_gives_the_same_case() {
    let config = Config::default();
    for (first, second) in cases(&config, 0..20).zip(cases(&config, 0..20)) {
        assert_eq!((first.module.to_string(), first.launch), (second.module.to_string(), second.launch));
    }
}

#[test]
fn a_change_in_the_last_record_leaves_the_start_of_the_kernel_alone() {
    let mut config = Config::default();
    config.features = "integers".parse().unwrap();
    let mut bytes: Vec<u8> = (0..416u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let operations = |bytes: &[u8]| {
        let case = from_bytes(&config, bytes).unwrap();
        let body = case.module.definitions().next().unwrap().1;
        body.insts.values().map(|inst| inst.op.name()).collect::<Vec<_>>()
    };
    let before = operations(&bytes);
    bytes[400] ^= 0x80;
    let after = operations(&bytes);
    let same = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    assert!(before != after && same > before.len() / 2, "{same} of {}", before.len());
}

#[test]
fn a_batch_holds_each_kernel_as_it_is_alone() {
    let mut config = Config::default();
    config.flags = config.draw_flags(3);
    let all: Vec<_> = cases(&config, 0..40).collect();
    let module = batch(&all.iter().collect::<Vec<_>>());
    verify(&module).unwrap();
    let text = module.to_string();
    for case in &all {
        assert_eq!(case.launch.flags, config.flags);
        let alone = case.module.to_string();
        let is_code = |line: &&str| line.starts_with(['@', ' ']);
        // Metadata is numbered through the module.
        let mut code = alone.lines().filter(is_code).filter_map(|line| line.split('!').next());
        assert_eq!(code.find(|line| !text.contains(line)), None);
    }
}

#[test]
fn fixed_flags_are_kept_and_the_rest_are_drawn() {
    let mut config = Config::default();
    let drawn: Traits = (0..200).flat_map(|seed| config.draw_flags(seed)).collect();
    for flag in ["-O0", "-O2", "-mcpu=sm_35", "-mcpu=sm_120", "-mtriple=nvptx-nvidia-cuda", "-nvptx-short-ptr"] {
        assert!(drawn.contains(flag), "{flag}");
    }
    config.flags = vec!["-mcpu=sm_90a".into(), "-O1".into()];
    let flags = generate(&config, 1).unwrap().launch.flags;
    assert_eq!(flags, ["-mcpu=sm_90a", "-O1", "-mtriple=nvptx64-nvidia-cuda", "-mattr=+ptx88"]);
}

#[test]
fn the_repertoire_is_what_cases_reach() {
    let mut config = Config::default();
    config.flags = vec!["-mcpu=sm_90".into()];
    let mut reached: Traits = cases(&config, 0..600).flat_map(|case| traits(&case.module)).collect();
    config.llvm = Some(22);
    let families =
        ["atomics", "warps,barriers", "vectors", "floats,conversions", "variadics,copies,poison", "memory,debug-info"];
    let counted =
        [("nvvm", 200), ("messages,dynamic-stack", 20), ("matrices", 20), ("mbarriers,async-copies,clusters", 30)];
    for (features, count) in families.map(|features| (features, 80)).into_iter().chain(counted) {
        config.features = features.parse().unwrap();
        reached.extend(cases(&config, 0..count).flat_map(|case| traits(&case.module)));
    }
    assert_eq!(&repertoire() - &reached, Traits::new());
}

#[test]
fn a_case_has_no_matrices_where_its_target_or_its_compiler_has_none() {
    let has_matrices = |cpu: &str, is_for_nvvm: bool| {
        let mut config = Config::default();
        config.features = "matrices".parse().unwrap();
        config.flags = vec![format!("-mcpu={cpu}")];
        config.is_for_nvvm = is_for_nvvm;
        generate(&config, 0).unwrap().module.to_string().contains("mma.")
    };
    assert!(has_matrices("sm_80", false) && !has_matrices("sm_61", false) && !has_matrices("sm_80", true));
}

/// Each set is one family meeting another, which a few hundred cases must bring about.
#[test]
fn families_meet_often() {
    let meetings: [&[&str]; 6] = [
        &["variadic:i32", "variadic:i64"],
        &["attr:denormal-fp-math-f32", "fcmp:half"],
        &["attr:denormal-fp-math-f32", "fcmp:bfloat"],
        &["fpext<load", "fpext:from.half", "kernel-param+readonly"],
        &["load@constant", "sext<load"],
        &["fcmp:v2half"],
    ];
    let all: Vec<Traits> = cases(&Config::default(), 0..600).map(|case| traits(&case.module)).collect();
    for names in meetings {
        let count = all.iter().filter(|held| names.iter().all(|&name| held.contains(name))).count();
        assert!(count >= 3, "{names:?} in {count} cases");
    }
}

#[test]
fn each_release_of_llvm_reads_its_cases() {
    for release in [16, 19, 22] {
        let Some(assembler) = warpsmith_testkit::tool(&format!("llvm-as-{release}")) else { continue };
        let mut config = Config::default();
        config.llvm = Some(release);
        config.flags = config.draw_flags(0);
        let all: Vec<_> = cases(&config, 0..100).collect();
        let text = batch(&all.iter().collect::<Vec<_>>()).to_string();
        let read =
            duct::cmd!(assembler, "-o", "/dev/null").stdin_bytes(text).stderr_to_stdout().stdout_capture().unchecked();
        let read = read.run().unwrap();
        assert!(read.status.success(), "LLVM {release}: {}", String::from_utf8_lossy(&read.stdout));
    }
}

#[test]
fn the_manual_lists_each_feature() {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/generator.md");
    let manual = std::fs::read_to_string(path).unwrap();
    for feature in warpsmith_smith::Feature::ALL {
        let row = format!("| `{}` | {} |", feature.name(), feature.description());
        assert!(manual.contains(&row), "{row}");
    }
}
