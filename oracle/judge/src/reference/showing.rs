//! What one run of the subject shows. Before a difference counts, the reference is run under more schedules, to see
//! whether the order of its threads explains it.

use std::fmt;

use warpsmith_launch::{End, FaultKind, Outcome, Synchroniser, SynchroniserKind};

use super::{Reference, is_race, traps};
use crate::compare::{Bytes, first_mismatch, wrong_bytes};
use crate::print::{self, Misprint};
use crate::{Evidence, Executor, Insight, Judgement, Verdict};

/// How many instructions a report names as the ordering that a race has lost.
const MOST_SYNCHRONISERS: usize = 6;

/// One run of the subject.
pub(super) struct Run<'a> {
    pub(super) name: &'a str,
    pub(super) insight: Insight,
    pub(super) outcome: &'a Outcome,
    /// Whether it had so many steps that running out of them proves a hang.
    pub(super) had_time: bool,
}

/// What one run of the subject shows.
pub(super) enum Showing {
    Agrees,
    /// But for so many bits that differ between schedules of the reference too.
    AgreesWhereSettled(u64),
    Other(Box<Judgement>),
}

impl Showing {
    pub(super) fn is_finding(&self) -> bool {
        matches!(self, Self::Other(judgement) if judgement.verdict != Verdict::Inconclusive)
    }
}

fn other(verdict: Verdict, message: impl Into<String>, evidence: Evidence) -> Showing {
    Showing::Other(Box::new(Judgement::new(verdict, message, evidence)))
}

fn inconclusive(message: impl Into<String>) -> Showing {
    other(Verdict::Inconclusive, message, Evidence::None)
}

impl<R: Executor<Error: fmt::Display>> Reference<'_, R> {
    pub(super) fn showing(&self, run: &Run<'_>) -> Showing {
        let reference = self.executor.name();
        match (&run.outcome.end, self.outcome.control_tainted.first()) {
            (End::Finished, _) if self.outcome.finished() => match self.compare(run) {
                showing @ Showing::Other(_) => showing,
                agrees => self.escaped_taint(run).unwrap_or(agrees),
            },
            (end, _) if traps(end) && traps(&self.outcome.end) => Showing::Agrees,
            (end @ End::OutOfSteps { .. }, _) if !run.had_time => inconclusive(format!("{}: {end}", run.name)),
            (End::Finished | End::Fault(_) | End::OutOfSteps { .. }, Some(place)) => inconclusive(format!(
                "the runs end differently, and a path hangs on a value that the {reference} leaves open: {place}"
            )),
            (End::Finished | End::Fault(_) | End::OutOfSteps { .. }, None) => self.different_end(run),
            (end, _) => inconclusive(format!("{}: {end}", run.name)),
        }
    }

    /// A result that the subject leaves undefined is wrong, even where this run happened to give the right bytes.
    fn escaped_taint(&self, run: &Run<'_>) -> Option<Showing> {
        run.outcome.taint_beyond(&[&self.outcome]).filter(|_| self.outcome.control_tainted.is_empty())?;
        if let Some(judgement) = self.objection_under_other_schedules() {
            return Some(Showing::Other(Box::new(judgement)));
        }
        let references: Vec<&Outcome> = self.others().iter().chain([&self.outcome]).collect();
        let end = End::Fault(Box::new(run.outcome.taint_beyond(&references)?));
        let message = format!("the {} leaves a result undefined: {end}", run.name);
        Some(other(Verdict::Miscompile, message, Evidence::Subject(end)))
    }

    fn different_end(&self, run: &Run<'_>) -> Showing {
        if let Some(judgement) = self.objection_under_other_schedules() {
            return Showing::Other(Box::new(judgement));
        }
        if let Some(judgement) = is_race(&run.outcome.end).then(|| self.race_of_lanes_apart()).flatten() {
            return Showing::Other(Box::new(judgement));
        }
        if self.others().iter().any(|other| other.finished() != self.outcome.finished()) {
            return inconclusive("whether the kernel traps depends on the order of its threads");
        }
        let (reference, subject) = (self.executor.name(), run.name);
        let message = match &run.outcome.end {
            End::Finished => format!("the {subject} finished, and the {reference} does not: {}", self.outcome.end),
            End::OutOfSteps { at, limit } => format!(
                "the {subject} hangs: it still ran after {limit} steps, where the {reference} took {}: {at}",
                self.outcome.steps
            ),
            end => format!("the {subject} faults: {end}"),
        };
        Showing::Other(Box::new(self.wrong_end(message, &run.outcome.end)))
    }

    /// The miscompile of a subject that comes to `end`.
    pub(super) fn wrong_end(&self, message: String, end: &End) -> Judgement {
        let mut judgement = Judgement::new(Verdict::Miscompile, message, Evidence::Subject(end.clone()));
        judgement.lost_ordering = self.lost_ordering(end);
        if !judgement.lost_ordering.is_empty() {
            let named = judgement.lost_ordering.iter().map(|it| match it.line {
                0 => format!("the {}", it.kind.name()),
                line => format!("the {} at line {line}", it.kind.name()),
            });
            judgement.message +=
                &format!("; the {} has {}", self.executor.name(), named.collect::<Vec<_>>().join(", "));
        }
        judgement
    }

    /// If `end` is a race, the instructions of the reference that can order its two threads.
    fn lost_ordering(&self, end: &End) -> Vec<Synchroniser> {
        let End::Fault(fault) = end else { return Vec::new() };
        let Some(other) = fault.other.filter(|_| fault.kind == FaultKind::Race) else { return Vec::new() };
        let mut found = self.outcome.synchronisers.clone();
        found.retain(|it| it.kind.reaches(fault.at.thread, other.thread, self.launch.block));
        if found.iter().any(|it| it.kind != SynchroniserKind::Relaxed) {
            found.retain(|it| it.kind != SynchroniserKind::Relaxed);
        }
        found.truncate(MOST_SYNCHRONISERS);
        found
    }

    fn compare(&self, run: &Run<'_>) -> Showing {
        let buffers = self.compare_buffers(run);
        if buffers.is_finding() || run.insight == Insight::Results {
            return buffers;
        }
        match (buffers, self.compare_prints(run)) {
            (Showing::AgreesWhereSettled(bits), Showing::AgreesWhereSettled(more)) => {
                Showing::AgreesWhereSettled(bits + more)
            }
            (Showing::Agrees, prints) | (_, prints @ Showing::Other(_)) => prints,
            (buffers, _) => buffers,
        }
    }

    fn compare_prints(&self, run: &Run<'_>) -> Showing {
        let Some(mut misprint) = print::by_thread(&self.outcome, run.outcome) else { return Showing::Agrees };
        if let Some(judgement) = self.objection_under_other_schedules() {
            return Showing::Other(Box::new(judgement));
        }
        let finished = || self.others().iter().filter(|other| other.finished());
        if finished().any(|other| print::by_thread(other, run.outcome).is_none()) {
            return Showing::Agrees;
        }
        let (bits, open_bits) = print::bits(&self.outcome);
        let varies = |differ: fn(&Outcome, &Outcome) -> Option<Misprint>| {
            finished().any(|it| differ(&self.outcome, it).is_some())
        };
        if varies(print::by_thread) {
            if open_bits > 0 || varies(print::by_any_thread) {
                return Showing::AgreesWhereSettled(bits - open_bits);
            }
            match print::by_any_thread(&self.outcome, run.outcome) {
                Some(unmatched) => misprint = unmatched,
                None => return Showing::Agrees,
            }
        }
        let Misprint { expected, got } = misprint;
        other(Verdict::Miscompile, format!("the {} prints other text", run.name), Evidence::Printed { expected, got })
    }

    fn compare_buffers(&self, run: &Run<'_>) -> Showing {
        let got = run.outcome;
        let wrong = wrong_bytes(&self.outcome, got, run.insight);
        if wrong.is_empty() {
            return Showing::Agrees;
        }
        // With no writers named, nothing tells which bytes are those of the threads with a control taint.
        if let Some(place) = self.outcome.control_tainted.first().filter(|_| run.insight == Insight::Results) {
            return inconclusive(format!(
                "a path hangs on a value that the {} leaves open: {place}",
                self.executor.name()
            ));
        }
        if let Some(judgement) = self.objection_under_other_schedules() {
            return Showing::Other(Box::new(judgement));
        }
        let finished: Vec<&Outcome> = self.others().iter().filter(|other| other.finished()).collect();
        if finished.iter().any(|other| wrong_bytes(other, got, run.insight).is_empty()) {
            return Showing::Agrees;
        }
        // A thread with a control taint might have met the others elsewhere.
        let met_alike = got.interleaving.is_some()
            && got.interleaving == self.outcome.interleaving
            && self.outcome.control_tainted.is_empty();
        let varying: Vec<Bytes> = finished
            .iter()
            .filter(|_| !met_alike)
            .flat_map(|other| wrong_bytes(&self.outcome, other, self.executor.insight()))
            .collect();
        let (unsettled, mut settled): (Vec<Bytes>, Vec<Bytes>) =
            wrong.into_iter().partition(|(buffer, _)| varying.iter().any(|(it, _)| it == buffer));
        // Where schedules differ, a buffer can look settled by chance. That the subject never stored to it is no chance.
        let is_lost = |buffer: usize| {
            run.insight == Insight::Stores
                && got.buffers[buffer].written.is_empty()
                && finished.iter().all(|other| !other.buffers[buffer].written.is_empty())
        };
        settled.extend(unsettled.iter().filter(|(buffer, _)| is_lost(*buffer)).cloned());
        match first_mismatch(&self.outcome, got, &settled) {
            Some(mismatch) => other(Verdict::Miscompile, mismatch.to_string(), Evidence::Value(mismatch)),
            None => self.unsettled(&unsettled, &varying),
        }
    }

    /// `wrong` lies in buffers of which `varying` differs between schedules of the reference.
    fn unsettled(&self, wrong: &[Bytes], varying: &[Bytes]) -> Showing {
        let mut varies: Vec<Vec<bool>> = self.outcome.buffers.iter().map(|_| Vec::new()).collect();
        for (buffer, bytes) in varying {
            let (of, flags) = (&self.outcome.buffers[*buffer], &mut varies[*buffer]);
            flags.resize(of.bytes.len().next_multiple_of(of.ty.size()), false);
            flags[bytes.start - bytes.start % of.ty.size()..bytes.end.next_multiple_of(of.ty.size())].fill(true);
        }
        match wrong.iter().find(|(buffer, bytes)| varies[*buffer][bytes.clone()].contains(&false)) {
            Some((buffer, _)) => inconclusive(format!(
                "{} differs, and depends on the order of the threads",
                self.outcome.buffers[*buffer].key
            )),
            None => Showing::AgreesWhereSettled(8 * varies.iter().flatten().filter(|&&varies| varies).count() as u64),
        }
    }
}
