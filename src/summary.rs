//! A campaign, as the commands that end with one print it.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;
use warpsmith_campaign::{Campaign, Finding};

use crate::output;
use crate::status::Status;

/// Prints the findings and totals of the campaign in `folder`.
pub(crate) fn print(campaign: &Campaign, folder: &Path, as_json: bool) -> anyhow::Result<Status> {
    if as_json { output::print_json(&to_json(campaign)) } else { output::print(to_text(campaign, folder)?) }?;
    let totals = campaign.totals();
    Ok(match campaign.findings() {
        [] if campaign.pending() > 0 || totals.agreed + totals.failed == 0 => Status::Inconclusive,
        [] => Status::Clean,
        _ => Status::Finding,
    })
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
            "path": finding.path.to_string_lossy(),
            "seed": finding.seed,
            "instructions": finding.instructions,
        });
        if let Some(known) = &finding.known {
            object["known"] = json!(known);
        }
        object
    };
    let mut object = json!(campaign.totals());
    object["findings"] = campaign.findings().iter().map(finding).collect();
    object["pending"] = json!(campaign.pending());
    object["seconds"] = json!(campaign.seconds());
    object["reach"] = json!({ "ir": campaign.ir_coverage(), "ptx": campaign.ptx_coverage() });
    object
}

fn to_text(campaign: &Campaign, folder: &Path) -> Result<String, std::fmt::Error> {
    let (mut text, totals) = (String::new(), campaign.totals());
    for finding in campaign.findings() {
        let known = finding.known.as_ref().map_or_else(String::new, |name| format!(" (known: {name})"));
        writeln!(text, "{}{known}\n  {}", headline(finding), finding.path.display())?;
    }
    let (ir, ptx) = (campaign.ir_coverage(), campaign.ptx_coverage());
    writeln!(
        text,
        "findings: {}, in {} cases and {:.0} s",
        campaign.findings().len(),
        totals.cases,
        campaign.seconds()
    )?;
    let (agreed, failed, rejected, inconclusive) = (totals.agreed, totals.failed, totals.rejected, totals.inconclusive);
    writeln!(text, "cases:    {agreed} agreed, {failed} failed, {rejected} rejected, {inconclusive} inconclusive")?;
    if !totals.known.is_empty() {
        writeln!(text, "known:    {}", totals.known.keys().cloned().collect::<Vec<_>>().join(", "))?;
    }
    if campaign.pending() > 0 {
        writeln!(text, "pending:  {} failing cases, which the same command goes on to reduce", campaign.pending())?;
    }
    let (reached, all) = (ir.reached.len(), ir.reached.len() + ir.missed.len());
    writeln!(text, "reach:    {reached} of {all} IR operations and types, {} PTX opcodes", ptx.reached.len())?;
    writeln!(text, "report:   {}", folder.join("report.html").display())?;
    Ok(text)
}
