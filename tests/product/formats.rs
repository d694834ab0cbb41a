//! Every later release must read what format version 1 holds. `tests/fixtures/version-1` was written by release 0.1.0,
//! so it is never rewritten: a campaign that ran out of time with one finding, a corpus of that finding, and a replay.

use serde_json::{Value, json};
use warpsmith_testkit::{Failed, Trial};

use crate::campaigns::FAULTY;
use crate::shell::Shell;

const RESUME: &str =
    r#"warpsmith fuzz --compiler "$FAULTY" --compiler own --features bits -mcpu=sm_80 -O2 --seed 2 -o campaign"#;
const FINDING: &str = "miscompile-wrong-value-llvm-ctpop";

pub(crate) fn tests() -> Vec<Trial> {
    tests![
        a_campaign_resumes_with_all_that_it_held,
        a_campaign_that_left_features_out_resumes,
        a_campaign_is_merged_and_reported,
        a_corpus_is_replayed_and_added_to
    ]
}

fn shell() -> Result<Shell, Failed> {
    let shell = Shell::new()?.with("FAULTY", FAULTY).with("FINDING", FINDING);
    shell.expect(0, r#"cp -R "$ROOT"/tests/fixtures/version-1/* ."#)?;
    Ok(shell)
}

fn read_json(shell: &Shell, file: &str) -> Result<Value, Failed> {
    Ok(serde_json::from_str(&std::fs::read_to_string(shell.path(file))?)?)
}

/// Asserts that `new` has all that `old` has. It may have more keys, and longer lists.
fn assert_keeps(old: &Value, new: &Value, place: &str) {
    match old {
        Value::Object(fields) => fields.iter().for_each(|(key, old)| assert_keeps(old, &new[key], key)),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, old)| assert_keeps(old, &new[index], place)),
        _ => assert_eq!(old, new, "in `{place}`"),
    }
}

fn a_campaign_resumes_with_all_that_it_held() -> Result<(), Failed> {
    let shell = shell()?;
    let stored = read_json(&shell, "campaign/campaign.json")?;
    // With no time, a run only reads the state and writes it again.
    assert_eq!(shell.json(1, &format!("{RESUME} --time 0"))?["pending"], 1);
    let mut migrated = read_json(&shell, "campaign/campaign.json")?;
    assert_eq!([&migrated["version"], &migrated["releases"][0]], [&json!(2), &json!("0.1.0")]);
    migrated["version"] = json!(1);
    assert_keeps(&stored, &migrated, "the state");
    // The pending seed has become the program that failed.
    shell.expect(1, r#"warpsmith diff campaign/pending/seed-3-compiler-0.ll --compiler "$FAULTY""#)?;

    let resumed = shell.json(1, &format!("{RESUME} --cases 5"))?;
    assert_eq!([&resumed["cases"], &resumed["pending"]], [10, 0]);
    assert_eq!(resumed["findings"][0]["path"], format!("campaign/{FINDING}"));
    Ok(())
}

fn a_campaign_that_left_features_out_resumes() -> Result<(), Failed> {
    let shell = shell()?;
    let stored = "-loops".parse::<warpsmith_smith::Features>()?.in_first_release();
    shell.expect(0, &format!(r#"sed -i 's/"bits"/"{stored}"/' campaign/campaign.json"#))?;
    shell.expect(2, &format!("{} --time 0", RESUME.replace("bits", "-calls")))?;
    shell.expect(1, &format!("{} --time 0", RESUME.replace("bits", "-loops"))).map(drop)
}

fn a_campaign_is_merged_and_reported() -> Result<(), Failed> {
    let shell = shell()?;
    let merged = shell.json(1, "warpsmith merge campaign -o merged")?;
    assert_keeps(&read_json(&shell, "campaign/campaign.json")?["totals"], &merged, "the totals");
    shell.expect(0, r#"diff -r "campaign/$FINDING" "merged/$FINDING""#)?;

    let finding = serde_json::to_value(warpsmith_campaign::Finding::open(&shell.path("merged").join(FINDING))?)?;
    assert_keeps(&read_json(&shell, &format!("campaign/{FINDING}/finding.json"))?, &finding, "the finding");

    let page = shell.expect(0, "warpsmith report campaign --corpus replay.json && cat campaign/report.html")?;
    for text in ["1 finding in 8 cases", "1 new", "<mark>\tclz.b32"] {
        assert!(page.contains(text), "no `{text}` in {page}");
    }
    Ok(())
}

fn a_corpus_is_replayed_and_added_to() -> Result<(), Failed> {
    let shell = shell()?;
    let counts = &shell.json(0, r#"warpsmith corpus --compiler "$FAULTY" --compiler own"#)?["counts"];
    assert_eq!([&counts["known"], &counts["passed"]], [1, 1]);
    assert!(shell.run(r#"warpsmith corpus add "campaign/$FINDING""#)?.all.contains("already has this"));

    shell.expect(0, r#"warpsmith corpus add "campaign/$FINDING" --corpus fresh"#)?;
    let read = |corpus| -> Result<Value, Failed> {
        let mut entries = serde_json::to_value(warpsmith_campaign::corpus::read(&shell.path(corpus))?)?;
        // The other verdicts are those of the compilers that happen to be installed.
        entries[0]["verdicts"] = entries[0]["verdicts"][FAULTY].take();
        entries[0]["summary"].take();
        Ok(entries)
    };
    assert_eq!(read("corpus")?, read("fresh")?);
    assert_eq!(read("corpus")?[0]["avoid"][0], "llvm.ctpop");
    Ok(())
}
