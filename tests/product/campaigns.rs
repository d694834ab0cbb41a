//! Campaigns against a compiler with a planted fault: the own back end, with its PTX edited.

use std::time::Duration;

use serde_json::Value;
use warpsmith_testkit::{Failed, Trial, tool};

use crate::shell::Shell;

/// It counts the leading zeros where it should count the ones.
pub(crate) const FAULTY: &str = r"warpsmith compile {flags} {in} -o - | sed 's/popc\.b32/clz.b32/' > {out}";
const OPTIONS: &str = "--features bits --ptxas none -mcpu=sm_80 -O2";

pub(crate) fn tests() -> Vec<Trial> {
    tests![
        a_planted_fault_goes_from_one_finding_to_the_corpus,
        the_shapes_of_one_fault_are_one_finding,
        a_lit_test_fails_while_its_bug_is_there,
        a_variant_is_judged_under_its_own_launch_though_that_names_no_kernel,
        a_lost_ordering_is_named_by_its_operation,
        a_failure_that_wavers_is_still_reduced,
        a_failure_that_never_settles_says_so,
        ptx_that_ptxas_cannot_read_does_not_count_as_assembled,
        jobs_and_interruptions_change_nothing,
        shards_merge_to_the_findings_of_one_run,
        only_steering_lets_a_finding_change_later_cases,
        a_night_fails_only_on_what_is_new
    ]
}

pub(crate) fn shell() -> Result<Shell, Failed> {
    Ok(Shell::new()?.with("FAULTY", FAULTY).with("OPTIONS", OPTIONS))
}

fn signatures(campaign: &Value) -> Vec<&Value> {
    campaign["findings"].as_array().into_iter().flatten().map(|finding| &finding["signature"]).collect()
}

fn a_planted_fault_goes_from_one_finding_to_the_corpus() -> Result<(), Failed> {
    let shell = shell()?;
    let campaign = shell.json(1, r#"warpsmith fuzz --compiler "$FAULTY" $OPTIONS --cases 128"#)?;
    let [finding] = &campaign["findings"].as_array().ok_or("no list of findings")?[..] else {
        return Err(format!("not one finding: {:?}", signatures(&campaign)).into());
    };
    assert_eq!(finding["verdict"], "miscompile");
    assert!(finding["instructions"].as_u64() <= Some(8), "{finding}");
    let shell = shell.with("FINDING", finding["path"].as_str().ok_or("no path")?);
    shell.expect(0, r#"grep -q clz.b32 "$FINDING/report.md" && warpsmith diff "$FINDING/case.ll" --compiler own"#)?;
    shell.expect(1, r#"warpsmith diff "$FINDING/case.ll" --compiler "$FAULTY""#)?;

    shell.expect(0, r#"warpsmith corpus add "$FINDING""#)?;
    assert!(shell.run(r#"warpsmith corpus add "$FINDING""#)?.all.contains("already has this"));
    assert_eq!(shell.json(0, r#"warpsmith corpus --compiler "$FAULTY""#)?["counts"]["known"], 1);
    assert_eq!(shell.json(1, r#"warpsmith corpus --compiler "$FAULTY; true""#)?["counts"]["new"], 1);
    let again =
        shell.json(0, r#"warpsmith fuzz --compiler "$FAULTY" $OPTIONS --cases 32 --baseline corpus -o again"#)?;
    assert_eq!(again["cases"], 32);
    Ok(())
}

/// Writes a kernel for each of two operations, both of which need an arithmetic shift. The variants of seeds 1 and 2 keep them.
const SHIFTS: &str = r#"for operation in ashr sdiv; do
    printf 'define ptx_kernel void @k(ptr %%p) {
      %%x = load i32, ptr %%p
      %%negative = or i32 %%x, -2147483647
      %%y = %s i32 %%negative, 4
      store i32 %%y, ptr %%p
      ret void\n}' $operation > $operation.ll
    echo 'arg = [{type = "i32", buffer = [-99]}]' > $operation.toml
done"#;

fn the_shapes_of_one_fault_are_one_finding() -> Result<(), Failed> {
    let shell = shell()?.with("COMPILER", r"warpsmith compile {flags} {in} -o - | sed 's/shr\.s32/shr.u32/' > {out}");
    shell.expect(0, SHIFTS)?;
    let options = "--mutate ashr.ll --mutate sdiv.ll --no-steering --ptxas none --seed 1 --cases 2";
    let campaign = shell.json(1, &format!(r#"warpsmith fuzz --compiler "$COMPILER" {options}"#))?;
    assert_eq!((campaign["failed"].as_u64(), signatures(&campaign).len()), (Some(2), 1));
    assert_eq!(campaign["findings"][0]["title"], "`shr.u32` is emitted in place of `shr.s32` for `sdiv`");
    let report = shell.expect(0, "cat findings/*/report.md")?;
    assert!(
        report.contains("; RUN: warpsmith diff %t/case.ll") && report.contains("> {out}: warpsmith 0."),
        "{report}"
    );
    Ok(())
}

fn a_lit_test_fails_while_its_bug_is_there() -> Result<(), Failed> {
    if tool("llc-22").is_none() || tool("FileCheck-22").is_none() {
        return Ok(());
    }
    let shell = shell()?.with("LLC", "#!/bin/sh\nllc-22 \"$@\" | sed s/shr.s32/shr.u32/\n");
    shell.expect(0, &format!(r#"{SHIFTS}; printf '%s' "$LLC" > llc && chmod +x llc"#))?;
    shell.expect(1, "warpsmith fuzz --compiler ./llc --mutate ashr.ll --ptxas none --seed 2 --cases 1")?;
    shell.expect(0, "sed -n '/^; RUN/,/^```/p' findings/*/report.md | grep -v '^```' > test.ll")?;
    let run =
        |llc: &str| format!(r#"sh -c "$(sed -n 's|^; RUN: llc|{llc}|; s/%s/test.ll/g; s/FileCheck/&-22/p' test.ll)""#);
    shell.expect(1, &run("./llc"))?;
    shell.expect(0, &run("llc-22")).map(drop)
}

fn a_variant_is_judged_under_its_own_launch_though_that_names_no_kernel() -> Result<(), Failed> {
    let compiler = "warpsmith compile {flags} {in} -o - | sed s/54321/54320/ > {out}";
    let command =
        format!(r#"warpsmith fuzz --mutate "$ROOT/tests/fixtures/key.ll" --compiler '{compiler}' --ptxas none"#);
    let campaign = shell()?.json(1, &format!("{command} --cases 8"))?;
    assert_eq!(campaign["findings"][0]["verdict"], "miscompile");
    Ok(())
}

fn a_lost_ordering_is_named_by_its_operation() -> Result<(), Failed> {
    let compiler = r"warpsmith compile {flags} {in} -o - | sed 's/acq_rel/relaxed/' > {out}";
    let options = r#"--mutate "$ROOT/corpus/findings/atomic-update-loses-its-ordering/case.ll" --ptxas none --cases 4"#;
    let campaign =
        shell()?.with("COMPILER", compiler).json(1, &format!(r#"warpsmith fuzz --compiler "$COMPILER" {options}"#))?;
    let signature = campaign["findings"][0]["signature"].as_str().ok_or("no finding")?;
    assert_eq!(signature, "PTX fault: race: atomicrmw+ordered");
    assert_eq!(campaign["findings"][0].get("known"), None);
    Ok(())
}

/// The finding and its report, where `llvm.ctpop` is a crash with the message that `script` picks by `$runs`.
fn finding_of_a_crash_that(script: &str) -> Result<(Value, String), Failed> {
    let compiler = format!(
        r#"grep -q 'call.*llvm.ctpop' "$1" || exec warpsmith compile "$1" -mcpu=sm_80 -o "$2"
        echo >> "$RUNS"; runs=$(wc -l < "$RUNS"); message=$({script}); echo "LLVM ERROR: $message" >&2; kill -ABRT $$"#
    );
    let command = r#"RUNS="$PWD/runs" warpsmith fuzz --compiler "sh $PWD/crash.sh {in} {out}" $OPTIONS --cases 1 -j1"#;
    let shell = shell()?.with("SCRIPT", compiler);
    shell.expect(0, r#"printf '%s' "$SCRIPT" > crash.sh"#)?;
    let mut campaign = shell.json(1, command)?;
    assert_eq!(signatures(&campaign).len(), 1);
    Ok((campaign["findings"][0].take(), shell.expect(0, "cat findings/*/report.md")?))
}

fn a_failure_that_wavers_is_still_reduced() -> Result<(), Failed> {
    let (finding, report) =
        finding_of_a_crash_that("[ $runs -lt 9 ] && [ $((runs % 2)) = 0 ] && echo even || echo odd")?;
    assert!(finding["instructions"].as_u64() <= Some(3), "{finding}");
    assert!(!report.contains("now and then"), "{report}");
    Ok(())
}

fn a_failure_that_never_settles_says_so() -> Result<(), Failed> {
    let (_, report) = finding_of_a_crash_that("[ $((runs % 2)) = 0 ] && echo even || echo odd")?;
    assert!(report.contains("now and then"), "{report}");
    Ok(())
}

fn ptx_that_ptxas_cannot_read_does_not_count_as_assembled() -> Result<(), Failed> {
    let ptxas = "#!/bin/sh\n! grep -qs '^.target sm_90' in.ptx || { echo 'Unsupported .target' >&2; exit 255; }\n";
    let shell = shell()?.with("PTXAS", ptxas);
    shell.expect(0, r#"mkdir -p cuda/bin && printf '%s' "$PTXAS" > cuda/bin/ptxas && chmod +x cuda/bin/ptxas"#)?;
    let fuzz = r#"CUDA_PATH="$PWD/cuda" warpsmith fuzz --features bits --cases 4 --ptxas all -march=nvptx64"#;
    for (name, compiler) in [("own", "own"), ("command", "warpsmith compile {flags} {in} -o {out}")] {
        for (target, assembled) in [("sm_80", 4), ("sm_90", 0)] {
            let campaign =
                shell.json(0, &format!("{fuzz} --compiler '{compiler}' -mcpu={target} -o {name}{target}"))?;
            assert_eq!([&campaign["agreed"], &campaign["assembled"]], [4, assembled], "{name} on {target}");
        }
    }
    Ok(())
}

fn jobs_and_interruptions_change_nothing() -> Result<(), Failed> {
    let shell = shell()?;
    let command = r#"exec warpsmith fuzz --compiler "$FAULTY" $OPTIONS --seed 96 --cases 64"#;
    let whole = shell.json(1, &format!("{command} -j1 -o whole"))?;
    let killed = shell.command(&format!("{command} -j3 -o resumed")).stdout_null().stderr_null().start()?;
    let has_finding = || shell.expect(0, "ls resumed/*/finding.json").is_ok();
    while !has_finding() && killed.wait_timeout(Duration::from_millis(20))?.is_none() {}
    killed.kill()?;
    killed.wait()?;
    assert!(has_finding());
    let resumed = shell.json(1, &format!("{command} -j3 -o resumed"))?;
    assert_eq!(signatures(&resumed), signatures(&whole));
    assert_eq!([&resumed["cases"], &resumed["reach"]], [&whole["cases"], &whole["reach"]]);
    shell.expect(0, "cmp whole/*/case.ll resumed/*/case.ll").map(drop)
}

fn shards_merge_to_the_findings_of_one_run() -> Result<(), Failed> {
    let shell = shell()?;
    let command = r#"warpsmith fuzz --compiler "$FAULTY" $OPTIONS --seed 64 --cases 128"#;
    let whole = shell.json(1, &format!("{command} -o whole"))?;
    for shard in 0..2 {
        assert_eq!(shell.json(1, &format!("{command} --shard {shard}/2 -o shard-{shard}"))?["cases"], 64);
    }
    let merged = shell.json(1, "warpsmith merge shard-* -o merged")?;
    assert_eq!(signatures(&merged), signatures(&whole));
    assert_eq!(merged["cases"], whole["cases"]);
    assert!(shell.run("warpsmith merge shard-0 -o half")?.all.contains("were not given: 1/2"));
    Ok(())
}

fn only_steering_lets_a_finding_change_later_cases() -> Result<(), Failed> {
    let shell = shell()?;
    let command = r#"warpsmith fuzz --compiler "$FAULTY" $OPTIONS"#;
    let failures = |options: &str| Ok::<_, Failed>(shell.json(1, &format!("{command} {options}"))?["failed"].as_u64());
    // The second run of a campaign is a new round, so what the first found can steer it.
    let in_two_runs =
        |options| failures(&format!("--cases 8 {options}")).and(failures(&format!("--cases 16 {options}")));
    let in_one_round = failures("--cases 16 -o whole")?;
    assert!(in_two_runs("-o steered")? < in_one_round);
    assert_eq!(in_two_runs("-o unsteered --no-steering")?, in_one_round);
    Ok(())
}

fn a_night_fails_only_on_what_is_new() -> Result<(), Failed> {
    let shell = shell()?.with("WARPSMITH", "warpsmith");
    shell.expect(0, "mkdir kernels && cp saxpy.ll saxpy.toml kernels")?;
    let night = |options| {
        format!(r#""$ROOT/ci/nightly" --corpus kernels --target-time 0 --seed 0 {options} -- $OPTIONS --cases 64"#)
    };
    assert!(shell.expect(0, &night("--out clean --compiler own"))?.contains("nothing is new"));
    assert!(shell.expect(1, &night(r#"--out faulty --compiler "$FAULTY""#))?.contains("something is new in: campaign"));
    assert_eq!(shell.expect(0, "ls faulty/campaign/*/case.ll")?.lines().count(), 1);
    shell
        .expect(0, "grep -q 'failures=\"0\"' faulty/corpus.xml && grep -q '<mark>' faulty/campaign/report.html")
        .map(drop)
}
