//! What lies behind a finding: which other compilers get the case right, and where this one parts from them.

mod history;
mod listing;
mod parting;

use serde::{Deserialize, Serialize};
use warpsmith_launch::Launch;

pub use self::history::History;
use self::listing::Listing;
use crate::blame::stopping_after;
use crate::{Case, Compiler, Error, Evidence, Family, Report, Settings, Verdict, check};

/// The instruction that is to blame for a wrong output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    pub basis: Basis,
    /// Equal for two cases that go wrong alike, whatever their types and numbers.
    pub key: String,
    /// The opcode in the wrong output. `None` if the instruction is missing there.
    pub wrong: Option<String>,
    /// The opcode that the right program has in its place, where that can be told.
    pub right: Option<String>,
    /// In the wrong output.
    pub line: Option<u32>,
}

/// How a [`Cause`] was found, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// The output differs from that of a right compiler in this alone.
    OnlyChange,
    /// The pass that is to blame rewrote it.
    Rewritten,
    /// On the way to the wrong store, it is the first to give a value that no right run has.
    FirstStrayValue,
}

/// An opcode that tells the output of a right release of the compiler from the wrong output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sign {
    OnlyInRight(String),
    OnlyInWrong(String),
}

/// What other compilers tell of a finding.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The names of those that get the case right.
    pub right: Vec<String>,
    pub history: Option<History>,
    pub cause: Option<Cause>,
    pub sign: Option<Sign>,
}

/// A finding, with what it takes to run its case again.
struct Patient<'a> {
    case: &'a Case,
    launch: Option<&'a Launch>,
    compiler: &'a Compiler,
    settings: Settings,
    report: &'a Report,
}

impl Diagnosis {
    /// `report` is what [`check`] gave for the same arguments, with its [`pass`](Report::pass). The smaller the case, the
    /// likelier a cause is found.
    pub fn of(
        case: &Case,
        launch: Option<&Launch>,
        compiler: &Compiler,
        settings: &Settings,
        report: &Report,
    ) -> Result<Self, Error> {
        let launch = report.launch.as_ref().or(launch);
        let patient = Patient { case, launch, compiler, settings: for_second_opinion(report, settings), report };
        let mut peers = Vec::new();
        for peer in patient.peers() {
            match check(case, launch, &peer, &patient.settings) {
                Ok(report) => peers.push((peer, report)),
                Err(Error::Usage(_) | Error::Launch(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let history = History::of(compiler, peers.iter().map(|(peer, report)| (peer, report.verdict)));
        peers.retain(|(_, report)| report.verdict == Verdict::Agree);
        let right = peers.iter().map(|(peer, _)| peer.name().to_owned()).collect();
        let (cause, sign) = match patient.only_change(&peers) {
            Some((cause, sign)) => (Some(cause), sign),
            None if report.output_is_ir => (patient.rewritten()?, None),
            None => (patient.first_stray_value(&peers)?, None),
        };
        Ok(Self { right, history, cause, sign })
    }
}

/// A compiler that neither dies nor gives invalid PTX is right about such a case, even if the case writes nothing.
pub(crate) fn for_second_opinion(report: &Report, settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    if report.verdict != Verdict::Miscompile {
        settings.min_compared = 0.0;
    }
    settings
}

impl Patient<'_> {
    /// The compilers whose output may be most like this one's, the likeliest first.
    fn peers(&self) -> Vec<Compiler> {
        let mut peers = match self.compiler.family() {
            Family::Llc | Family::Opt => self.compiler.other_releases(),
            _ if self.report.output_is_ir => self.compiler.releases_of("opt"),
            _ => self.compiler.releases_of("llc"),
        };
        peers.sort_by_key(|peer| self.compiler.release().zip(peer.release()).map(|(ours, its)| ours.abs_diff(its)));
        peers.extend((self.compiler.family() != Family::Own).then(Compiler::own));
        peers
    }

    fn listing<'t>(&self, text: &'t str) -> Listing<'t> {
        if self.report.output_is_ir { Listing::of_ir(text) } else { Listing::of_ptx(text) }
    }

    fn only_change(&self, right: &[(Compiler, Report)]) -> Option<(Cause, Option<Sign>)> {
        let output = self.report.ptx.as_deref()?;
        let wrong = self.listing(output);
        let against_peer = |(peer, report): &(Compiler, Report)| {
            let theirs = report.ptx.as_deref().filter(|_| report.output_is_ir == self.report.output_is_ir)?;
            let cause = wrong.only_change_from(&self.listing(theirs))?;
            // An older release may have got the case in another spelling, and would not read the test.
            let reads_the_test = peer.family() == self.compiler.family() && peer.release() >= self.compiler.release();
            let sign = sign_of(&cause, output, theirs).filter(|_| reads_the_test);
            Some((cause, sign))
        };
        let against_input = || {
            let input = self.report.output_is_ir.then(|| Listing::of_ir(self.case.text()))?;
            Some((wrong.only_change_from(&input).filter(|_| self.report.pass.is_none())?, None))
        };
        right.iter().find_map(against_peer).or_else(against_input)
    }

    fn rewritten(&self) -> Result<Option<Cause>, Error> {
        let Some(count) = self.report.pass.as_ref().and_then(|pass| pass.predecessors) else { return Ok(None) };
        let settings = self.launch.map_or_else(|| self.settings.clone(), |launch| self.settings.for_launch(launch));
        let after = |count: usize| self.compiler.compile(self.case, &stopping_after(count as i64, &settings));
        let (Ok(before), Ok(after)) = (after(count)?, after(count + 1)?) else { return Ok(None) };
        Ok(Listing::of_ir(&before).rewritten_in(&Listing::of_ir(&after)))
    }

    fn first_stray_value(&self, right: &[(Compiler, Report)]) -> Result<Option<Cause>, Error> {
        let (Evidence::Value(mismatch), Some(ptx)) = (&self.report.evidence, &self.report.ptx) else { return Ok(None) };
        // The first instruction to compute with unset bits is not the one that failed to set them.
        let is_traceable = !right.is_empty() && mismatch.unset.is_none();
        let Some(store) = mismatch.subject_store.filter(|_| is_traceable) else { return Ok(None) };
        let mut settings = self.settings.clone();
        settings.run.trace = Some(store.thread);
        settings.ptxas = false;
        let trace = |compiler| check(self.case, self.launch, compiler, &settings).map(|report| report.ptx_trace);
        let right_runs = right.iter().map(|(peer, _)| trace(peer)).collect::<Result<Vec<_>, _>>()?;
        Ok(parting::first_stray_value(&Listing::of_ptx(ptx), &trace(self.compiler)?, store.line, &right_runs.concat()))
    }
}

fn sign_of(cause: &Cause, wrong: &str, right: &str) -> Option<Sign> {
    let is_plain = |opcode: &&String| opcode.chars().all(|it| it.is_ascii_alphanumeric() || "._:".contains(it));
    let absent = |opcode: &Option<String>, text: &str| {
        opcode.as_ref().filter(is_plain).filter(|opcode| !text.contains(opcode.as_str())).cloned()
    };
    absent(&cause.right, wrong).map(Sign::OnlyInRight).or_else(|| absent(&cause.wrong, right).map(Sign::OnlyInWrong))
}
