//! A campaign against a ptxas with a planted fault, which any release of the real one can stand behind.

use std::fs;
use std::path::Path;

use warpsmith_testkit::{Failed, Trial, tool, toolkit_file};

use crate::shell::Shell;

/// It never optimises. Where it is asked to, it takes the minimum for the maximum.
const FAULTY: &str = r#"#!/bin/sh
[ "$1" = --version ] && echo "release 1.2, V1.2.3" && exit
for output; do case $output in *.ptx) input=$output ;; esac; done
[ "$2" = -O0 ] || sed -i 's/\tmax\.\([su]32\)/\tmin.\1/' "$input"
exec "$PTXAS" "$1" -O0 "$input" -o "$output"
"#;
const OPTIONS: &str = "--compiler ./ptxas-faulty -mcpu=sm_80 -O3";

pub(crate) fn tests() -> Vec<Trial> {
    tests![
        a_planted_fault_goes_from_one_finding_to_the_corpus,
        the_fuzz_target_takes_any_bytes,
        a_night_finishes_the_cases_in_hand
    ]
}

fn shell() -> Result<Option<Shell>, Failed> {
    let Some((ptxas, _)) = tool("ptxas").zip(tool("nvdisasm")) else { return Ok(None) };
    let shell = Shell::new()?.with("PTXAS", ptxas).with("OPTIONS", OPTIONS);
    fs::write(shell.path("script"), FAULTY)?;
    shell.expect(0, "install script ptxas-faulty")?;
    Ok(Some(shell))
}

fn a_planted_fault_goes_from_one_finding_to_the_corpus() -> Result<(), Failed> {
    let Some(shell) = shell()? else { return Ok(()) };
    let campaign = shell.json(1, "warpsmith fuzz $OPTIONS --seed 1 --cases 1")?;
    let [finding] = &campaign["findings"].as_array().ok_or("no list of findings")?[..] else {
        return Err(format!("not one finding: {}", campaign["findings"]).into());
    };
    assert_eq!(finding["signature"], "wrong value: max");
    assert!(finding["instructions"].as_u64() <= Some(8), "{finding}");
    let shell = shell.with("FINDING", finding["path"].as_str().ok_or("no path")?);
    shell.expect(1, r#"warpsmith diff "$FINDING/case.ptx" $OPTIONS"#)?;
    shell.expect(0, r#"grep -q '<mark>' findings/report.html && grep -q '^right: .* -O0' "$FINDING/report.md""#)?;
    if tool("cc").is_some() && toolkit_file("include/cuda.h").is_some() {
        shell.expect(0, r#"sed -n '/^#include <cuda.h>/,/^}/p' "$FINDING/report.md" > confirm.c"#)?;
        shell
            .expect(0, r#"grep -q cuLaunchKernel confirm.c && cc -Wall -Werror -c -I"$CUDA_PATH/include" confirm.c"#)?;
    }

    shell.expect(
        0,
        r#"warpsmith corpus add "$FINDING" && grep -q '"ptxas-1.2" = "miscompile"' corpus/*/*/entry.toml"#,
    )?;
    shell.expect(0, r#"grep -q '^origin = "warpsmith fuzz, on ptxas-faulty 1.2' corpus/*/*/entry.toml"#)?;
    assert!(shell.run(r#"warpsmith corpus add "$FINDING""#)?.all.contains("already has this"));
    assert_eq!(shell.json(0, "warpsmith corpus --compiler ./ptxas-faulty")?["counts"]["known"], 1);
    assert_eq!(shell.json(0, "warpsmith corpus")?["counts"]["passed"], 1);
    let steered = shell.json(0, "warpsmith fuzz $OPTIONS --seed 1 --cases 1 --baseline corpus -o again")?;
    assert_eq!(steered["agreed"], 1);
    Ok(())
}

fn the_fuzz_target_takes_any_bytes() -> Result<(), Failed> {
    let Some(_) = tool("ptxas").zip(tool("nvdisasm")) else { return Ok(()) };
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/ptxas");
    for bytes in [&[][..], b"the inputs, and then a part of the kernel for each eight of these bytes"] {
        warpsmith_campaign::targets::ptxas(bytes, &corpus)?;
    }
    assert!(warpsmith_campaign::targets::ptxas(&[], &corpus.join("missing")).is_err());
    Ok(())
}

/// A stand-in for the program, whose timed campaign of ptxas ends with cases in hand.
fn a_night_finishes_the_cases_in_hand() -> Result<(), Failed> {
    const UNFINISHED: &str = r#"#!/bin/sh
case "$*" in
  "fuzz --compiler ptxas "*--time*) echo "findings: 0, in 70000 cases and 620 s" && exit 3 ;;
  "fuzz --compiler ptxas "*) for cases; do :; done; [ "$cases" -gt 70000 ] && exit "$RESUMED" ;;
esac
"#;
    let shell = Shell::new()?.with("WARPSMITH", "./unfinished");
    fs::write(shell.path("script"), UNFINISHED)?;
    shell.expect(0, "install script unfinished")?;
    let night = |resumed| format!(r#"RESUMED={resumed} "$ROOT/ci/nightly" --target-time 0 --out night"#);
    assert!(shell.expect(0, &night(0))?.contains("nothing is new"));
    assert!(shell.expect(1, &night(1))?.contains("something is new in: ptxas"));
    assert!(shell.expect(2, &night(3))?.contains("could not finish: ptxas"));
    Ok(())
}
