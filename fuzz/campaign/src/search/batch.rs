//! Runs the cases of one batch under one compiler.

use std::collections::BTreeMap;
use std::ops::Range;

use warpsmith_diff::{Family, Program, Reference, Settings, Verdict, signature_of};

use super::assemble::{Candidate, opcode};
use super::source::{Seeded, joined};
use super::{Progress, Search, Source, Track};
use crate::reach::Reach;
use crate::{Error, Totals};

/// Whether a second run of PTX with this opcode can end otherwise: its threads meet, or ptxas may fuse a product.
fn may_vary(opcode: &str) -> bool {
    let starts = ["bar", "atom", "red", "shfl", "vote", "match", "mul.f"];
    starts.iter().any(|start| opcode.starts_with(start)) || opcode.contains(".shared")
}

/// What a batch gave.
#[derive(Default)]
pub(super) struct Harvest {
    pub(super) totals: Totals,
    pub(super) reach: Reach,
    /// By seed.
    pub(super) failures: BTreeMap<u64, Verdict>,
    /// The own back end's cases that agreed, and that ptxas may have to see.
    pub(super) candidates: Vec<Candidate>,
}

impl Harvest {
    fn record(&mut self, seed: u64, verdict: Verdict, message: &str) {
        let totals = &mut self.totals;
        totals.cases += 1;
        *match verdict {
            Verdict::Agree => &mut totals.agreed,
            Verdict::Rejected => &mut totals.rejected,
            _ if verdict.is_compiler_fault() => &mut totals.failed,
            _ => &mut totals.inconclusive,
        } += 1;
        if verdict.is_compiler_fault() {
            self.failures.insert(seed, verdict);
        } else if verdict != Verdict::Agree {
            *totals.reasons.entry(format!("{verdict}: {}", signature_of(message))).or_default() += 1;
        }
    }
}

/// Tries `cases` together, and if that fails, each half. Gives the single cases that fail.
pub(super) fn bisect<'c>(
    cases: &'c [Seeded],
    attempt: &mut impl FnMut(&[Seeded]) -> Result<Option<Refusal>, Error>,
) -> Result<Vec<(&'c Seeded, Refusal)>, Error> {
    let mut failures = Vec::new();
    let mut parts: Vec<&[Seeded]> = (!cases.is_empty()).then_some(cases).into_iter().collect();
    while let Some(part) = parts.pop() {
        match (attempt(part)?, part) {
            (None, _) => {}
            (Some(refusal), [only]) => failures.push((only, refusal)),
            (Some(_), _) => parts.extend([&part[part.len() / 2..], &part[..part.len() / 2]]),
        }
    }
    Ok(failures)
}

/// Why a module could not be run.
pub(super) type Refusal = (Verdict, String);

impl Search<'_> {
    pub(super) fn harvest(&self, source: &Source, track: &Track, seeds: Range<u64>) -> Result<Harvest, Error> {
        let mut harvest = Harvest::default();
        let config = source.config(seeds.start, &track.rules);
        let mut cases = Vec::new();
        for seed in seeds {
            match source.case(&config, seed) {
                Ok(case) => cases.push(case),
                Err(error) => harvest.record(seed, Verdict::Inconclusive, &error.to_string()),
            }
        }
        let is_own = source.compiler.family() == Family::Own;
        let together = if is_own || !source.can_batch() { 1 } else { cases.len().max(1) };
        for part in cases.chunks(together) {
            let mut attempt = |cases: &[Seeded]| {
                let mut settings = self.settings(&cases[0].launch().flags);
                let program = match self.build(source, cases, &settings)? {
                    Ok(program) => program,
                    Err(refusal) => return Ok(Some(refusal)),
                };
                let forms: Vec<String> = program.module().forms().into_iter().collect();
                forms.iter().for_each(|form| harvest.reach.note_opcode(opcode(form)));
                // More schedules find less than new cases do.
                settings.schedules = if forms.iter().any(|form| may_vary(opcode(form))) { 2 } else { 1 };
                for case in cases {
                    let report =
                        Reference::new(case.module(), case.launch(), &source.compiler, &settings)?.judge(&program);
                    harvest.record(case.seed, report.verdict, &report.message);
                    if matches!(report.verdict, Verdict::Agree | Verdict::Miscompile) {
                        harvest.reach.traits.extend(warpsmith_smith::traits(case.module()));
                    }
                    if is_own && source.ptxas.is_some() && report.verdict == Verdict::Agree {
                        harvest.candidates.extend(track.forms.candidate(
                            case.seed,
                            &program,
                            &forms,
                            self.plan.assemble,
                        ));
                    }
                }
                if !is_own && source.ptxas.is_some() {
                    harvest.totals.assembled += cases.len() as u64;
                }
                Ok(None)
            };
            for (failed, (verdict, message)) in bisect(part, &mut attempt)? {
                harvest.record(failed.seed, verdict, &message);
            }
        }
        (self.watch)(Progress::Batch(&harvest.totals));
        Ok(harvest)
    }

    fn build(&self, source: &Source, cases: &[Seeded], settings: &Settings) -> Result<Result<Program, Refusal>, Error> {
        if self.is_cancelled() {
            return Err(warpsmith_diff::Error::Interrupted.into());
        }
        let ptx = match source.compiler.compile(&joined(cases), settings)? {
            Ok(ptx) => ptx,
            Err(failure) => return Ok(Err((failure.verdict, failure.message))),
        };
        let program = Program::parse(&ptx);
        let ptxas = source.ptxas.as_ref().filter(|_| source.compiler.family() != Family::Own || program.is_err());
        Ok(match ptxas.map(|ptxas| ptxas.refusal(&ptx, settings)).transpose()?.flatten() {
            Some(failure) => Err((failure.verdict, failure.message)),
            None => {
                program.map_err(|error| (Verdict::Inconclusive, format!("the emulator cannot read the PTX: {error}")))
            }
        })
    }
}
