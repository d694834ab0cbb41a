//! `docs/findings.md` says what the corpus says. `BLESS=1` rewrites its tables, and keeps its prose.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use warpsmith_campaign::corpus::Entry;
use warpsmith_diff::Verdict;
use warpsmith_testkit::{Failed, Trial, expect_file};

/// What the page shows of an `entry.toml`.
#[derive(Deserialize)]
struct Record {
    summary: String,
    origin: String,
    report: Option<String>,
    verdicts: BTreeMap<String, Verdict>,
}

pub(crate) fn tests(corpus: &[Entry]) -> Vec<Trial> {
    let page = Path::new(crate::ROOT).join("docs/findings.md");
    let corpus = corpus.to_vec();
    let test = move || expect_file(&page, &refreshed(&std::fs::read_to_string(&page)?, &corpus)?);
    vec![Trial::test("docs/findings.md is current", test)]
}

/// `page` with the rows of each table made afresh.
fn refreshed(page: &str, corpus: &[Entry]) -> Result<String, Failed> {
    let mut rows: BTreeMap<&str, String> = BTreeMap::new();
    for entry in corpus {
        let Some(("findings" | "ptxas", name)) = entry.name.split_once('/') else { continue };
        let record: Record = serde_json::from_value(serde_json::to_value(entry)?)?;
        let link = format!("[{name}](../corpus/{})", entry.name);
        let cells = [link, record.sentence(), record.failing(), record.last_cell(entry)];
        *rows.entry(record.heading(entry)).or_default() += &format!("| {} |\n", cells.join(" | "));
    }
    let mut text = String::new();
    let mut heading = "";
    for line in page.lines().filter(|line| !line.starts_with("| [")) {
        heading = line.strip_prefix("## ").unwrap_or(heading);
        text.extend([line, "\n"]);
        if line.starts_with("| ---") {
            text.extend(rows.remove(heading));
        }
    }
    rows.keys().next().map_or(Ok(text), |heading| Err(format!("the page has no table under `{heading}`").into()))
}

impl Record {
    fn heading(&self, entry: &Entry) -> &'static str {
        if entry.is_ptx() {
            "ptxas"
        } else if self.summary.contains("NVVM IR does not support") {
            "Outside NVVM IR"
        } else if self.verdicts.keys().any(|compiler| compiler.starts_with("opt-")) {
            "The middle end"
        } else if self.summary.contains("whatever its ordering") {
            "Lost orderings"
        } else if self.verdicts.values().any(|&verdict| verdict == Verdict::Miscompile) {
            "Wrong results"
        } else {
            "Crashes and invalid PTX"
        }
    }

    fn sentence(&self) -> String {
        self.summary.replace('<', "\\<").replace('|', "\\|").replace('*', "\\*")
    }

    /// Such as `llc 19, 22; libNVVM 12`.
    fn failing(&self) -> String {
        let mut releases: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (compiler, _) in self.verdicts.iter().filter(|(_, verdict)| verdict.is_compiler_fault()) {
            let (program, release) = compiler.split_once('-').unwrap_or((compiler, "12"));
            releases.entry(if program == "nvvm" { "libNVVM" } else { program }).or_default().push(release);
        }
        if releases.is_empty() && self.verdicts.get("nvvm") == Some(&Verdict::Rejected) {
            return "libNVVM, whose verifier refuses it".into();
        }
        // With no record of its own, the newer release takes after the older.
        if !self.verdicts.contains_key("nvvm-13") {
            releases.entry("libNVVM").and_modify(Vec::clear);
        }
        let list = |(program, releases): (&&str, &Vec<&str>)| format!("{program} {}", releases.join(", "));
        releases.iter().map(|item| list(item).trim_end().to_owned()).collect::<Vec<_>>().join("; ")
    }

    fn last_cell(&self, entry: &Entry) -> String {
        match &self.report {
            _ if entry.is_ptx() => if self.origin.contains("by hand") { "hand" } else { "fuzzing" }.into(),
            Some(report) => report.clone(),
            None => "none found".into(),
        }
    }
}
