//! A campaign, as the commands that end with one print it.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;
use warpsmith_campaign::{Campaign, Damage, Finding, Shard, Totals};

use crate::output;
use crate::status::Status;

/// Prints the findings and totals of the campaign in `folder`.
pub(crate) fn print(campaign: &Campaign, folder: &Path, as_json: bool) -> anyhow::Result<Status> {
    if as_json { output::print_json(&to_json(campaign)) } else { output::print(to_text(campaign, folder)?) }?;
    note_damage(campaign);
    if !campaign.is_finished() {
        note_unfinished(campaign);
    }
    Ok(status_of(campaign))
}

fn status_of(campaign: &Campaign) -> Status {
    let totals = campaign.totals();
    let has_compared = totals.agreed + totals.failed > 0;
    // A lost state is made good by running the seeds again. A lost finding or failing case is not.
    let has_lost_a_failure = campaign.damage().iter().any(|damage| !matches!(damage, Damage::State(_)));
    if !campaign.findings().is_empty() {
        Status::Finding
    } else if campaign.is_finished() && has_compared && campaign.pending() == 0 && !has_lost_a_failure {
        Status::Clean
    } else {
        Status::Inconclusive
    }
}

pub(crate) fn note_damage(campaign: &Campaign) {
    campaign.damage().iter().for_each(|damage| output::note(format_args!("warning: {damage}")));
}

fn note_unfinished(campaign: &Campaign) {
    let list = |shards: &[Shard]| shards.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let missing = campaign.missing_shards();
    let unfinished = campaign.unfinished_shards();
    if !missing.is_empty() {
        output::note(format_args!("warning: these shards are missing, as they were not given: {}", list(&missing)));
    }
    if !unfinished.is_empty() {
        output::note(format_args!("warning: these shards are unfinished: {}", list(unfinished)));
    }
    if missing.is_empty() && unfinished.is_empty() {
        output::note(
            "warning: the campaign was cut short, and is unfinished; the same `warpsmith fuzz` goes on with it",
        );
    }
}

pub(crate) fn headline(finding: &Finding) -> String {
    format!("{:<12} {}  {}", finding.verdict, finding.compiler, finding.signature)
}

fn to_json(campaign: &Campaign) -> serde_json::Value {
    let finding = |finding: &Finding| {
        let mut object = json!({
            "compiler": finding.compiler,
            "verdict": finding.verdict,
            "signature": finding.signature,
            "title": finding.title(),
            "path": finding.path.to_string_lossy(),
            "seed": finding.seed,
            "instructions": finding.instructions,
        });
        if let Some(known) = &finding.known {
            object["known"] = json!(known);
        }
        if let Some(pass) = &finding.pass {
            object["pass"] = json!(pass);
        }
        object
    };
    let mut object = json!(campaign.totals());
    object["findings"] = campaign.findings().iter().map(finding).collect();
    object["pending"] = json!(campaign.pending());
    object["finished"] = json!(campaign.is_finished());
    object["unfinished_shards"] = json!(campaign.unfinished_shards());
    object["missing_shards"] = json!(campaign.missing_shards());
    object["releases"] = json!(campaign.releases());
    object["seconds"] = json!(campaign.seconds());
    object["reach"] = json!({ "ir": campaign.ir_coverage(), "ptx": campaign.ptx_coverage() });
    object
}

fn to_text(campaign: &Campaign, folder: &Path) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    let totals = campaign.totals();
    for finding in campaign.findings() {
        let known = finding.known.as_ref().map_or_else(String::new, |name| format!(" (known: {name})"));
        writeln!(text, "{}{known}\n  {}\n  {}", headline(finding), finding.title(), finding.path.display())?;
    }
    let ir = campaign.ir_coverage();
    let ptx = campaign.ptx_coverage();
    writeln!(
        text,
        "findings: {}, in {} cases and {:.0} s",
        campaign.findings().len(),
        totals.cases,
        campaign.seconds()
    )?;
    let Totals { agreed, failed, rejected, inconclusive, .. } = totals;
    writeln!(text, "cases:    {agreed} agreed, {failed} failed, {rejected} rejected, {inconclusive} inconclusive")?;
    if totals.beyond_ptxas > 0 {
        let why = "it was missing or switched off, or does not read their target";
        writeln!(text, "ptxas:    did not judge the PTX of {} cases: {why}", totals.beyond_ptxas)?;
    }
    if !totals.known.is_empty() {
        writeln!(text, "known:    {}", totals.known.keys().cloned().collect::<Vec<_>>().join(", "))?;
    }
    if campaign.pending() > 0 {
        writeln!(text, "pending:  {} failing cases, which the same command goes on to reduce", campaign.pending())?;
    }
    // Most cases for ptxas are not made from IR.
    let of_ir = match ir.reached.len() {
        0 if !ptx.reached.is_empty() => String::new(),
        reached => format!("{reached} of {} IR operations and types, ", reached + ir.missed.len()),
    };
    writeln!(text, "reach:    {of_ir}{} PTX opcodes", ptx.reached.len())?;
    writeln!(text, "report:   {}", folder.join("report.html").display())?;
    Ok(text)
}
