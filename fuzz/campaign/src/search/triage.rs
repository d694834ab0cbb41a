//! Turns a failing case into a finding, or into one more rule for a bug that is already known.

use warpsmith_diff::{Case, Evidence, Family, Mismatch, check, run_ir, signature_of};
use warpsmith_launch::{Buffer, Contents, Element, ElementType, Launch, Outcome};
use warpsmith_reducer::{Candidate, Error as ReduceError, reduce_finding};
use warpsmith_smith::Traits;

use super::source::Seeded;
use super::{Progress, Search, Source, Suspect, Track};
use crate::finding::Specimen;
use crate::{Campaign, Error, Finding};

/// Once a bug has so many rules, what they share is taken to be its cause.
const RULES_BEFORE_GENERALISING: usize = 3;
/// A bug that gives no rule would have every one of its cases reduced. So many more of its round are dropped each time.
const DROPPED_WHERE_UNSTEERABLE: usize = 32;

impl Track {
    /// Returns whether the rule says anything new.
    fn learn(&mut self, bug: String, rule: Traits) -> bool {
        if rule.is_empty() || self.rules.iter().any(|known| known.is_subset(&rule)) {
            return false;
        }
        let positions = self.rules_of.entry(bug).or_default();
        let shared = positions.iter().fold(rule.clone(), |shared, &position| &shared & &self.rules[position]);
        let generalises = positions.len() >= RULES_BEFORE_GENERALISING && !shared.is_empty();
        positions.push(self.rules.len());
        self.rules.push(if generalises { shared } else { rule });
        true
    }
}

impl Search<'_> {
    /// Deals with the first suspect of the compiler at `index`. It stays pending if that is cut short.
    pub(super) fn examine_next(&self, campaign: &mut Campaign, index: usize) -> Result<(), Error> {
        let (source, track) = (&self.sources[index], &mut campaign.state.tracks[index]);
        let Some((suspect, original)) = next_unexplained(source, track)? else { return Ok(()) };
        (self.watch)(Progress::Reducing { compiler: source.compiler.name(), seed: suspect.seed });
        let specimen = match self.reduce(source, &original)? {
            Ok(specimen) => specimen,
            Err(doubt) => {
                track.pending.pop_front();
                let totals = &mut campaign.state.totals;
                (totals.failed, totals.inconclusive) = (totals.failed.saturating_sub(1), totals.inconclusive + 1);
                *totals.reasons.entry(format!("inconclusive: {}", signature_of(&doubt))).or_default() += 1;
                return Ok(());
            }
        };

        let rule = warpsmith_smith::culprit(original.module(), specimen.case.module());
        let mut finding = Finding::new(&specimen, suspect.seed, rule.clone());
        let bug = if let Some(name) = source.knows(&finding) {
            *campaign.state.totals.known.entry(name.clone()).or_default() += 1;
            name
        } else if let Some(earlier) = campaign.findings.iter().find(|earlier| earlier.covers(&finding)) {
            earlier.signature.clone()
        } else {
            finding.write(&specimen, &campaign.folder)?;
            (self.watch)(Progress::Found(&finding));
            campaign.findings.push(finding.clone());
            finding.signature
        };
        track.pending.pop_front();
        if !track.learn(bug, rule) {
            let mut alike = 0..DROPPED_WHERE_UNSTEERABLE;
            track.pending.retain(|other| other.verdict != suspect.verdict || alike.next().is_none());
        }
        Ok(())
    }

    /// The smallest case that fails as `original` does, or why that failure is no finding.
    fn reduce<'s>(&self, source: &'s Source, original: &Seeded) -> Result<Result<Specimen<'s>, String>, Error> {
        let (compiler, settings) = (&source.compiler, self.settings(&[]));
        let (case, mut launch) = (Case::parse(original.module().to_string())?, original.launch().clone());
        launch.clear_expects();
        let mut options = warpsmith_reducer::Options::default();
        options.jobs = self.budget.jobs;
        let reduced = match reduce_finding(&case, Some(&launch), compiler, &settings, &options) {
            Ok(reduced) => Some(reduced.best),
            Err(ReduceError::Check(error)) => return Err(error.into()),
            Err(ReduceError::Io(source)) => return Err(Error::io("write to", &std::env::temp_dir())(source)),
            // With no second opinion, the oracle itself may be at fault.
            Err(doubt @ ReduceError::NoReference(_)) if compiler.family() != Family::Own => {
                return Ok(Err(doubt.to_string()));
            }
            Err(_) => None,
        };
        let smaller = reduced.map(|best| Ok::<_, Error>((Case::parse(best.text())?, launch_of(&best)))).transpose()?;
        for (case, mut launch) in smaller.into_iter().chain([(case, launch)]) {
            let settings = settings.for_launch(&launch);
            let mut report = check(&case, launch.kernel.is_some().then_some(&launch), compiler, &settings)?;
            if let Evidence::Value(mismatch) = &report.evidence {
                let outcome = run_ir(&case, &launch, &settings)?;
                if expose(&mut launch, mismatch, &outcome).is_some() {
                    report = check(&case, Some(&launch), compiler, &settings)?;
                }
            }
            if report.verdict.is_compiler_fault() {
                return Ok(Ok(Specimen { case, launch, report, compiler }));
            }
        }
        Ok(Err("it failed once, and not again by itself".into()))
    }
}

/// Drops the suspects that a newer rule would have kept from being made, up to the first other one.
fn next_unexplained(source: &Source, track: &mut Track) -> Result<Option<(Suspect, Seeded)>, Error> {
    while let Some(suspect) = track.pending.front() {
        let (older, newer) = track.rules.split_at(suspect.rules);
        let case = source.case(&source.config(suspect.seed, older), suspect.seed)?;
        let traits = warpsmith_smith::traits(case.module());
        if !newer.iter().any(|rule| rule.is_subset(&traits)) {
            return Ok(Some((suspect.clone(), case)));
        }
        track.pending.pop_front();
    }
    Ok(None)
}

/// Gives a buffer another element type where its own would hide the wrong bits from `expect`, which takes all NaNs to
/// be alike and passes over an element that is undefined in part. `None` if it does not change the launch.
fn expose(launch: &mut Launch, mismatch: &Mismatch, outcome: &Outcome) -> Option<()> {
    let (old, start) = (mismatch.ty, mismatch.index * mismatch.ty.size());
    let new = if outcome.buffer(&mismatch.key)?.is_undefined(start..start + old.size()) {
        ElementType::U8
    } else {
        ElementType::unsigned(old.size()).filter(|_| old.is_nan(mismatch.expected) && old.is_nan(mismatch.got))?
    };
    let buffer = launch.buffer_mut(&mismatch.key)?;
    *buffer = match &buffer.contents {
        Contents::Zeros(_) => Buffer::zeros(new, buffer.size() / new.size() as u64),
        Contents::Elements(elements) => {
            let mut bytes = Vec::new();
            for element in elements {
                let Element::Bits(bits) = element else { return None };
                bytes.extend_from_slice(&bits.to_le_bytes()[..old.size()]);
            }
            Buffer::from_bytes(new, &bytes)
        }
    };
    Some(())
}

/// A crash needs no more of a launch than its flags.
fn launch_of(reduced: &Candidate) -> Launch {
    let mut launch = reduced.launch().cloned().unwrap_or_default();
    launch.flags = reduced.flags().to_vec();
    launch
}

#[cfg(test)]
mod tests {
    use warpsmith_diff::{Compiler, Settings};
    use warpsmith_launch::Arg;

    use super::*;

    /// The buffer after `expose`, where the IR stores `right` and the PTX `wrong`.
    fn exposed(right: &str, wrong: &str, ty: &str) -> Buffer {
        let kernel =
            |value| Case::parse(format!("define ptx_kernel void @k(ptr %p) {{ store {value}, ptr %p ret void }}"));
        let (case, settings) = (kernel(right).unwrap(), Settings::default());
        let ptx = Compiler::own().compile(&kernel(wrong).unwrap(), &settings).unwrap().unwrap();
        let mut launch = Launch::parse(&format!("[[arg]]\ntype = \"{ty}\"\nzeros = 1")).unwrap();
        let report = check(&case, Some(&launch), &Compiler::from_ptx("wrong", ptx), &settings).unwrap();
        let Evidence::Value(mismatch) = &report.evidence else { panic!("{}", report.message) };
        let outcome = run_ir(&case, &launch, &settings).unwrap();
        expose(&mut launch, mismatch, &outcome);
        let Some(Arg::Buffer(buffer)) = launch.args.pop() else { panic!("the buffer is gone") };
        buffer
    }

    #[test]
    fn a_buffer_changes_its_type_only_where_that_hides_the_difference() {
        assert_eq!(exposed("i32 2143289345", "i32 2143289346", "f32"), Buffer::zeros(ElementType::U32, 1));
        assert_eq!(exposed("<2 x i16> <i16 1, i16 undef>", "i32 2", "u32"), Buffer::zeros(ElementType::U8, 4));
        assert_eq!(exposed("i32 2143289345", "i32 2", "f32"), Buffer::zeros(ElementType::F32, 1));
    }
}
