//! The HTML report: one page with no script, that loads nothing.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use crate::corpus::{Replay, Standing};
use crate::timeline::Sample;
use crate::{Campaign, Error, Finding, finding, store, templates};

const PAGE: &str = "report.html";
/// The size of a plot, in the units of its SVG.
const PLOT_WIDTH: f64 = 300.0;
const PLOT_HEIGHT: f64 = 100.0;

#[derive(Serialize)]
struct Line<'a> {
    text: &'a str,
    blamed: bool,
}

#[derive(Serialize)]
struct Plot {
    title: &'static str,
    highest: usize,
    points: String,
    /// Each mark of a scale: its place, and its number.
    counts: Vec<(f64, u64)>,
    seconds: Vec<(f64, u64)>,
}

impl Campaign {
    /// Writes `report.html` in the campaign's folder, with the results of a corpus if they are given.
    pub fn write_page(&self, corpus: Option<&Replay>) -> Result<PathBuf, Error> {
        let mut findings: Vec<&Finding> = self.findings.iter().collect();
        findings.sort_by_key(|finding| (finding.known.is_some(), &finding.compiler, finding.verdict));
        let changed = |replay: &Replay| {
            let results =
                replay.results.iter().filter(|result| matches!(result.standing, Standing::New | Standing::Fixed));
            json!({ "counts": replay.counts(), "changed": results.collect::<Vec<_>>() })
        };
        let timeline = self.state.timeline.samples();
        let page = templates::PAGE.render(&json!({
            "plan": self.state.plan,
            "totals": self.state.totals,
            "pending": self.pending(),
            "finished": self.is_finished(),
            "releases": self.releases(),
            "damage": self.damage.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "seconds": self.seconds().round() as u64,
            "findings": findings.into_iter().map(listing).collect::<Result<Vec<_>, _>>()?,
            "plots": [
                plot("Findings", timeline, |sample| sample.findings),
                plot("IR traits reached", timeline, |sample| sample.traits),
                plot("PTX opcodes reached", timeline, |sample| sample.opcodes),
            ],
            "coverage": [("IR operations and types", self.ir_coverage()), ("PTX instructions", self.ptx_coverage())],
            "corpus": corpus.map(changed),
        }))?;
        store::write(&self.folder, PAGE, &page)?;
        Ok(self.folder.join(PAGE))
    }
}

fn listing(finding: &Finding) -> Result<serde_json::Value, Error> {
    let text = |name| {
        let path = finding.path.join(name);
        if path.exists() { store::read(&path) } else { Ok(String::new()) }
    };
    let ir = text(finding::IR)?;
    let ptx = text(finding::PTX)?;
    Ok(json!({
        "record": finding,
        "title": finding.title().split('`').collect::<Vec<_>>(),
        "folder": finding.path.file_name().map(|name| name.to_string_lossy()),
        "listings": [("IR", lines(&ir, &finding.ir_lines)), ("PTX", lines(&ptx, &finding.ptx_lines))],
    }))
}

fn lines<'a>(text: &'a str, blamed: &[u32]) -> Vec<Line<'a>> {
    text.lines().zip(1..).map(|(text, number)| Line { text, blamed: blamed.contains(&number) }).collect()
}

/// The marks of a scale from 0 that takes in `highest`: a few round numbers, of which the last is at `length`.
fn scale(highest: u64, length: f64) -> Vec<(f64, u64)> {
    const MOST_STEPS: u64 = 5;
    let mut round = (0..u64::MAX.ilog10()).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step = round.find(|&step| highest.div_ceil(step) <= MOST_STEPS).unwrap_or(highest);
    let steps = highest.div_ceil(step).max(1);
    (0..=steps).map(|mark| (length * mark as f64 / steps as f64, mark.saturating_mul(step))).collect()
}

/// A staircase from the origin, since a count holds until the next sample.
fn plot(title: &'static str, timeline: &[Sample], count: fn(&Sample) -> usize) -> Plot {
    let highest = timeline.iter().map(count).max().unwrap_or(0);
    let counts = scale(highest as u64, PLOT_HEIGHT);
    let seconds = scale(timeline.last().map_or(0, |sample| sample.seconds.ceil() as u64), PLOT_WIDTH);
    let [top, end] = [&counts, &seconds].map(|scale| scale.last().map_or(1, |&(_, number)| number) as f64);
    let mut points = format!("0,{PLOT_HEIGHT}");
    let mut level = PLOT_HEIGHT;
    for sample in timeline {
        let x = sample.seconds / end * PLOT_WIDTH;
        let y = PLOT_HEIGHT * (1.0 - count(sample) as f64 / top);
        points += &format!(" {x:.1},{level:.1} {x:.1},{y:.1}");
        level = y;
    }
    Plot { title, highest, points, counts, seconds }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_scale_has_a_few_round_numbers() {
        let numbers = |highest| super::scale(highest, 1.0).into_iter().map(|mark| mark.1).collect::<Vec<_>>();
        assert_eq!(numbers(0), [0, 1]);
        assert_eq!(numbers(38), [0, 10, 20, 30, 40]);
        assert_eq!(numbers(612), [0, 200, 400, 600, 800]);
    }
}
