//! A program as a report quotes it: its own lines, under those of the source that they came from.

use serde_json::{Value, json};
use warpsmith_compilers::CudaSource;
use warpsmith_launch::{End, Fault, Outcome, Place, TraceStep};

use super::places::with_places;
use super::source::{Code, SourceLine};
use crate::Case;

const MAX_QUOTE: usize = 100;
/// What to call the IR of a `.cu` file, whose lines are not that file's.
const CLANGS_IR: &str = "clang's IR";

/// The side, the place, the code and the value.
pub(super) type Row = [String; 4];

/// The text of a program, which explains how a run of it ended.
pub struct Listing<'a> {
    pub(super) side: &'static str,
    /// What stands before a line's number.
    pub(super) prefix: String,
    pub(super) text: &'a str,
    pub(super) code: Code<'a>,
    pub(super) cuda: Option<&'a CudaSource>,
}

impl<'a> Listing<'a> {
    /// The IR of `case`, which was read from `file`.
    pub fn of_case(case: &'a Case, file: &str) -> Self {
        let cuda = case.cuda_source();
        let prefix = format!("{}:", if cuda.is_some() { CLANGS_IR } else { file });
        Self { side: "", prefix, text: case.text(), code: Code::Ir(case.module()), cuda }
    }

    /// PTX or machine code.
    pub fn of_text(text: &'a str, file: &str) -> Self {
        Self { side: "", prefix: format!("{file}:"), text, code: Code::Ptx(text), cuda: None }
    }

    /// The trace of one run and how it ended, unless it finished.
    pub fn explain(&self, outcome: &Outcome) -> Vec<String> {
        let headline = match &outcome.end {
            End::Finished => None,
            End::Fault(fault) => Some(fault.message.clone()),
            end => Some(self.message(end)),
        };
        self.trace(&outcome.trace).into_iter().chain(headline).chain(self.ending(&outcome.end)).collect()
    }

    /// How a run ended, in one line.
    pub fn message(&self, end: &End) -> String {
        with_places(&end.to_string(), self, self)
    }

    /// For a program: `{"kind", "at", "other"}`.
    pub fn fault_to_json(&self, fault: &Fault) -> Value {
        let [at, other] = [Some(fault.at), fault.other].map(|place| self.place_to_json(place));
        json!({ "kind": fault.kind.name(), "at": at, "other": other })
    }

    pub(crate) fn place_to_json(&self, place: Option<Place>) -> Value {
        let Some(Place { thread, line, .. }) = place else { return Value::Null };
        json!({ "block": thread.block, "thread": thread.thread, "line": line, "source": self.source(line) })
    }

    pub(crate) fn source(&self, line: u32) -> Vec<SourceLine> {
        self.code.source(line, self.cuda)
    }

    /// With no metadata, alignment or comment, and single spaces.
    pub(super) fn quote(&self, line: u32) -> String {
        let text = (line as usize).checked_sub(1).and_then(|index| warpsmith_ir::lines(self.text).nth(index));
        tidy(text.unwrap_or_default())
    }

    pub(super) fn row(&self, line: u32, value: String) -> Row {
        let place = if line == 0 { String::new() } else { format!("{}{line}", self.prefix) };
        let code = if line == 0 { "(in a wrapper or a library)".into() } else { self.quote(line) };
        [self.side.into(), place, code, value]
    }

    pub(super) fn store_row(&self, store: Option<Place>, value: String) -> Row {
        match store {
            Some(store) => self.row(store.line, value),
            None => [self.side.into(), String::new(), "(no store)".into(), value],
        }
    }

    /// The source of each of `lines`, once.
    pub(super) fn source_table(&self, lines: impl IntoIterator<Item = u32>) -> Vec<String> {
        let mut sources: Vec<Vec<Row>> = lines.into_iter().map(|line| self.source_rows(line)).collect();
        sources.dedup();
        table(&sources.concat())
    }

    fn source_rows(&self, line: u32) -> Vec<Row> {
        let row = |(depth, source): (usize, SourceLine)| {
            let place = format!("{}{}", if depth == 0 { "" } else { "called at " }, source.place());
            [String::new(), place, clip(&source.text.unwrap_or_default()), String::new()]
        };
        self.source(line).into_iter().enumerate().map(row).collect()
    }

    /// A row for each of `lines` with its value, under their source.
    pub(super) fn quoted(&self, lines: &[(u32, String)]) -> Vec<String> {
        let rows: Vec<Row> = lines.iter().map(|(line, value)| self.row(*line, value.clone())).collect();
        [self.source_table(lines.iter().map(|(line, _)| *line)), table(&rows)].concat()
    }

    pub(super) fn ending(&self, end: &End) -> Vec<String> {
        let places = match end {
            End::Fault(fault) => [Some(fault.at), fault.other],
            End::OutOfSteps { at, .. } | End::BeyondLimit { at, .. } => [Some(*at), None],
            End::NotModelled { line, .. } if *line != 0 => return self.quoted(&[(*line, String::new())]),
            _ => [None; 2],
        };
        self.quoted(&places.iter().flatten().map(|place| (place.line, place.thread.to_string())).collect::<Vec<_>>())
    }

    pub(super) fn trace(&self, steps: &[TraceStep]) -> Vec<String> {
        let lines: Vec<&str> = warpsmith_ir::lines(self.text).collect();
        let row = |step: &TraceStep| {
            let code = (step.line as usize).checked_sub(1).and_then(|index| lines.get(index));
            let code = code.map_or_else(String::new, |line| tidy(line));
            [self.side.into(), format!("{}{}", self.prefix, step.line), code, step.result.clone()]
        };
        table(&steps.iter().map(row).collect::<Vec<_>>())
    }
}

fn tidy(line: &str) -> String {
    // Machine code starts with its offset, and has `, !P0` for an operand.
    let tails: &[&str] = if line.starts_with("/*") { &[] } else { &[", !", ", align", "//", " ;"] };
    let code = tails.iter().fold(line, |code, tail| code.split(tail).next().unwrap_or(code));
    clip(code.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches(';'))
}

fn clip(text: &str) -> String {
    if text.len() > MAX_QUOTE {
        format!("{}…", &text[..text.floor_char_boundary(MAX_QUOTE)])
    } else {
        text.to_owned()
    }
}

pub(super) fn table(rows: &[Row]) -> Vec<String> {
    let [side, place, code] =
        [0, 1, 2].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    rows.iter().map(|[a, b, c, d]| format!("  {a:side$}{b:place$}   {c:code$}   {d}").trim_end().to_owned()).collect()
}
