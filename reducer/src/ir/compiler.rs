//! A compiler's fault as the predicate: the same crash, the same refusal by ptxas, or the same kind of wrong result.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use warpsmith_compilers::Dialect;
use warpsmith_diff::{Build, Case, Compiler, Evidence, Family, Mismatch, Reference, Report, Settings, Verdict, check};
use warpsmith_ir::Module;
use warpsmith_launch::{BufferKey, End, Global, Launch};
use warpsmith_process::lock;
use warpsmith_ptx::{Reg, RegClass};

use super::unset::Symptom;
use crate::command::test_time_limit;
use crate::{Candidate, Clues, Error, Options, Predicate, Reduced, reduce};

/// The newest release whose spelling is the printer's own.
const CURRENT_RELEASE: u32 = 22;

/// Shrinks a case that `compiler` fails on, and keeps that failure.
///
/// A miscompile must also stay one that a second compiler gets right: the own back end, or for a fault of that, the
/// first installed compiler that agrees on the input. The result has a launch only for a miscompile.
pub fn reduce_finding(
    case: &Case,
    launch: Option<&Launch>,
    compiler: &Compiler,
    settings: &Settings,
    options: &Options,
) -> Result<Reduced, Error> {
    let mut fault = CompilerFault::find(case, launch, compiler, settings)?;
    fault.require_reference()?;
    let mut reduced = fault.reduce(options, &mut |input, fault, options| reduce(input, fault, options))?;
    fault.strengthen(&mut reduced)?;
    Ok(reduced)
}

/// What a compiler does wrong on one case, as a [`Predicate`].
#[derive(Debug)]
pub struct CompilerFault {
    compiler: Compiler,
    settings: Settings,
    input: Candidate,
    report: Report,
    signature: String,
    refused_form: Option<(String, BTreeSet<RegClass>)>,
    required_text: String,
    /// Of several wrong elements, the one that must stay as it is.
    pinned: Option<Mismatch>,
    /// A wrong element must show at least as plainly as that of the input.
    least_symptom: Symptom,
    /// The compilers that must get every candidate right.
    witnesses: Vec<Compiler>,
    /// The text and flags that were last compiled to PTX, which is all that changes while a launch shrinks.
    last: Mutex<Option<Compiled>>,
}

#[derive(Debug)]
struct Compiled {
    text: String,
    flags: Vec<String>,
    build: Arc<Build>,
}

/// `module` as `compiler` reads it, so that the reduced case can be given to that as it is.
fn readable(module: &Module, compiler: &Compiler) -> Module {
    let is_foreign =
        |&release: &u32| release < CURRENT_RELEASE || module.spelling.implicit_types || module.spelling.float_bits;
    let release =
        compiler.release().filter(|_| matches!(compiler.family(), Family::Llc | Family::Opt)).filter(is_foreign);
    release.and_then(|release| Dialect::llvm(release).rewrite(module).ok()).unwrap_or_else(|| module.clone())
}

/// Of the instruction that ptxas refuses, its opcode and the kinds of its registers. One message of ptxas, such as
/// "Arguments mismatch", stands for many faults, and this tells them apart.
fn refused_form(report: &Report) -> Option<(String, BTreeSet<RegClass>)> {
    let number = report.failure.as_ref()?.ptx_line?.checked_sub(1)?;
    let line = warpsmith_ir::lines(report.ptx.as_deref()?).nth(number as usize)?;
    let opcode = line.split_whitespace().find(|word| !word.starts_with('@')).filter(|word| !word.starts_with('.'))?;
    let words = line.split(|it: char| it != '%' && !it.is_ascii_alphanumeric());
    Some((opcode.to_owned(), words.filter_map(Reg::from_name).map(|register| register.class).collect()))
}

pub(super) fn case_of(candidate: &Candidate) -> Case {
    Case::new(candidate.text().to_owned(), candidate.module().clone())
}

impl CompilerFault {
    /// Checks `case`, as [`check`] does. Where the compiler is not at fault, the error says what it does.
    pub fn find(case: &Case, launch: Option<&Launch>, compiler: &Compiler, settings: &Settings) -> Result<Self, Error> {
        let mut settings = launch.map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
        settings = settings.for_case(case)?;
        settings.flags = settings.distinct_flags();
        settings.min_compared = 0.0;
        let start = Instant::now();
        // With no launch, `check` adds kernels of its own, which must not be what crashes.
        let crash = if launch.is_none() { compiler.compile(case, &settings)?.err() } else { None };
        let report = crash.map_or_else(
            || check(case, launch, compiler, &settings),
            |failure| compiler.unless_rejected(failure.into(), case, &settings),
        )?;
        if !report.verdict.is_compiler_fault() {
            let colon = if report.message.is_empty() { "" } else { ": " };
            return Err(Error::DoesNotFail(format!(
                "{} gives {}{colon}{}",
                compiler.name(),
                report.verdict,
                report.message
            )));
        }
        settings.time_limit = test_time_limit(start.elapsed(), settings.time_limit);
        let input = match report.launch.as_ref().or(launch).filter(|_| report.verdict == Verdict::Miscompile) {
            Some(launch) => {
                let wrapped = case.wrapped_for(launch);
                let (case, launch) = wrapped.as_ref().map_or((case, launch), |(case, launch)| (case, launch));
                Candidate::with_launch(readable(case.module(), compiler), launch.clone())
            }
            None => Candidate::new(readable(case.module(), compiler)),
        };
        let mut fault = CompilerFault {
            compiler: compiler.clone(),
            input: input.with_flags(settings.flags.clone()),
            settings,
            signature: report.signature(),
            refused_form: refused_form(&report),
            least_symptom: Symptom::HiddenByZeros,
            report,
            required_text: String::new(),
            pinned: None,
            witnesses: Vec::new(),
            last: Mutex::default(),
        };
        fault.least_symptom = fault.symptom_to_keep(fault.kept(&fault.report));
        Ok(fault)
    }

    /// The case to start from.
    pub fn input(&self) -> &Candidate {
        &self.input
    }

    /// What the compiler does to it.
    pub fn report(&self) -> &Report {
        &self.report
    }

    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    /// Also asks that the compiler's message holds `text`, and says whether it does for the input.
    ///
    /// For wrong values, `text` picks a buffer. Where more is wrong than its first wrong element, that one is
    /// [pinned](Self::pinned), since the rest may show another bug.
    pub fn require_text(&mut self, text: &str) -> bool {
        let buffers = self.report.wrong_buffers();
        let Some(&(first, _)) = buffers.first() else {
            text.clone_into(&mut self.required_text);
            return self.is_same(&self.report);
        };
        let Some(&(picked, _)) = buffers.iter().find(|(wrong, _)| wrong.to_string().contains(text)) else {
            return false;
        };
        self.least_symptom = self.symptom_to_keep(Some(picked));
        self.pinned = (buffers.len() > 1 || first.wrong_bytes > first.ty.size()).then(|| picked.clone());
        true
    }

    /// The element whose fault is kept, where the input has several wrong ones.
    pub fn pinned(&self) -> Option<&Mismatch> {
        self.pinned.as_ref()
    }

    /// Poison in IR is as plain a fault as any value.
    fn symptom_to_keep(&self, wrong: Option<&Mismatch>) -> Symptom {
        wrong.filter(|_| !self.report.output_is_ir).map_or(Symptom::HiddenByZeros, Symptom::of)
    }

    /// The wrong element of `report` that counts.
    fn kept<'r>(&self, report: &'r Report) -> Option<&'r Mismatch> {
        let is_kept = |wrong: &&Mismatch| {
            let is_alike = |it: &Mismatch| (&it.key, it.expected, it.got) == (&wrong.key, wrong.expected, wrong.got);
            self.pinned.as_ref().is_none_or(is_alike) && Symptom::of(wrong) >= self.least_symptom
        };
        report.wrong_buffers().into_iter().map(|(wrong, _)| wrong).find(is_kept)
    }

    /// For a miscompile, finds a compiler that gets the input right, which must then get every candidate right.
    pub fn require_reference(&mut self) -> Result<Option<&Compiler>, Error> {
        if self.report.verdict != Verdict::Miscompile {
            return Ok(None);
        }
        // Looking for the others takes time, and the own back end nearly always agrees.
        let outside = std::iter::once_with(Compiler::installed).flatten().filter(|other| other.family() != Family::Own);
        let others = std::iter::once(Compiler::own()).chain(outside);
        let mut verdicts = Vec::new();
        for other in others.filter(|other| other.name() != self.compiler.name()) {
            match self.report_of(&other, &self.input) {
                Ok(report) if report.verdict == Verdict::Agree => {
                    // So that `diff` says `agree` of the result if it does of the input, and else compares no less.
                    self.settings.min_compared = Settings::default().min_compared.min(report.compared());
                    self.witnesses = std::iter::once(other).chain(self.unpatched()).collect();
                    return Ok(self.witnesses.first());
                }
                Ok(report) => verdicts.push(format!("{} gives {}", other.name(), report.verdict)),
                Err(Error::Check(warpsmith_diff::Error::Usage(reason))) => {
                    verdicts.push(format!("{}: {reason}", other.name()))
                }
                Err(error) => return Err(error),
            }
        }
        Err(Error::NoReference(if verdicts.is_empty() { "none is installed".to_owned() } else { verdicts.join("; ") }))
    }

    /// The installed build of this compiler's release, if that gets the input right. A fault of a patch then cannot
    /// slide to a bug that the release has too.
    fn unpatched(&self) -> Option<Compiler> {
        let mut releases = self.compiler.other_releases().into_iter();
        let installed = releases.find(|other| other.release() == self.compiler.release())?;
        self.report_of(&installed, &self.input).is_ok_and(|it| it.verdict == Verdict::Agree).then_some(installed)
    }

    /// Reduces the input, in one or two stages. `stage` does each, as [`reduce`] does.
    ///
    /// A [pinned](Self::pinned) element is first isolated: the stores that it does not need go, and with them the other
    /// bugs of the case. From there any wrong value will do.
    pub fn reduce<E: From<Error>>(
        &mut self,
        options: &Options,
        stage: &mut dyn FnMut(Candidate, &Self, &Options) -> Result<Reduced, E>,
    ) -> Result<Reduced, E> {
        let mut options = self.options(options)?;
        let mut input = self.input.clone();
        let mut earlier_tests = 0;
        if self.pinned.is_some() {
            let start = Instant::now();
            let isolated = stage(input, self, &Options { only_isolates: true, ..options.clone() })?;
            if !isolated.is_minimal {
                return Ok(isolated);
            }
            self.pinned = None;
            options.time_limit = options.time_limit.map(|limit| limit.saturating_sub(start.elapsed()));
            earlier_tests = isolated.tests;
            input = isolated.best;
        }
        let mut reduced = stage(input, self, &options)?;
        reduced.tests += earlier_tests;
        if reduced.is_minimal {
            self.list_wrong_variables(&mut reduced.best)?;
        }
        Ok(reduced)
    }

    /// `diff` compares every variable that the host can read, and `run` shows only those that the launch lists.
    fn list_wrong_variables(&self, best: &mut Candidate) -> Result<(), Error> {
        let has_variables = best.module().order.iter().any(|&it| best.module().globals[it].as_variable().is_some());
        if !has_variables || best.launch().is_none() {
            return Ok(());
        }
        let report = self.fault(best, &self.settings_for(best))?;
        for (wrong, _) in report.iter().flat_map(Report::wrong_buffers) {
            if let (BufferKey::Global(name), Some(launch)) = (&wrong.key, &mut best.draft.launch)
                && launch.globals.iter().all(|listed| listed.name != *name)
            {
                launch.globals.push(Global { name: name.clone(), ty: wrong.ty, contents: None, expect: None });
            }
        }
        Ok(())
    }

    /// The wrong element that counts, if `candidate` has this fault in its PTX.
    pub(super) fn wrong_element(&self, candidate: &Candidate) -> Result<Option<Mismatch>, Error> {
        if self.report.output_is_ir || !matches!(self.report.evidence, Evidence::Value(_)) {
            return Ok(None);
        }
        Ok(self.shown_by(candidate)?.and_then(|report| self.kept(&report).cloned()))
    }

    /// The fault of `compiler` on `case`, under the launch and the flags of `like`, if it is of this fault's kind.
    pub(super) fn like_fault(&self, case: &Case, like: &Candidate, compiler: &Compiler) -> Result<Option<Self>, Error> {
        match Self::find(case, like.launch(), compiler, &self.settings_for(like)) {
            Ok(other) => Ok(self.is_same(&other.report).then_some(other)),
            Err(Error::DoesNotFail(_) | Error::Check(warpsmith_diff::Error::Usage(_))) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// `options`, set to interpret as this compiler's layout and flags ask.
    fn options(&self, options: &Options) -> Result<Options, Error> {
        let mut interpreter = self.compiler.interpreter_options(self.input.module(), &self.settings)?;
        // Bounds on floats matter only for the comparison, which makes its own run.
        interpreter.bounds = false;
        Ok(Options { interpreter, ..options.clone() })
    }

    pub(super) fn settings_for(&self, candidate: &Candidate) -> Settings {
        let mut settings = self.settings.clone();
        settings.flags = candidate.flags().to_vec();
        settings
    }

    fn report_of(&self, compiler: &Compiler, candidate: &Candidate) -> Result<Report, Error> {
        let mut settings = self.settings_for(candidate);
        settings.ptxas = false;
        Ok(check(&case_of(candidate), candidate.launch(), compiler, &settings)?)
    }

    /// The PTX, or the report on the compiler's failure.
    fn compile(&self, candidate: &Candidate, settings: &Settings) -> Result<Result<Arc<Build>, Report>, Error> {
        let is_same_input = |last: &&Compiled| last.text == candidate.text() && last.flags == candidate.flags();
        if let Some(last) = lock(&self.last).as_ref().filter(is_same_input) {
            return Ok(Ok(last.build.clone()));
        }
        let compiled = Build::unassembled(&case_of(candidate), &self.compiler, settings)?.map(Arc::new);
        if let Ok(build) = &compiled {
            let text = candidate.text().to_owned();
            let flags = candidate.flags().to_vec();
            *lock(&self.last) = Some(Compiled { text, flags, build: build.clone() });
        }
        Ok(compiled.map_err(|report| *report))
    }

    /// The cheapest questions come first, and only a candidate that passes them all costs a run of ptxas.
    fn wrong_result(
        &self,
        candidate: &Candidate,
        launch: &Launch,
        build: &Build,
        settings: &Settings,
    ) -> Result<Option<Report>, Error> {
        let reference = Reference::new(candidate.module(), launch, &self.compiler, settings)?;
        let report = build.judge(&reference);
        let holds = self.is_same(&report) && self.witnesses_agree(candidate)? && build.refusal(settings)?.is_none();
        Ok(holds.then_some(report))
    }

    fn witnesses_agree(&self, candidate: &Candidate) -> Result<bool, Error> {
        for witness in &self.witnesses {
            if self.report_of(witness, candidate)?.verdict != Verdict::Agree {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_same(&self, report: &Report) -> bool {
        let said = report.failure.as_ref().map_or(&report.message, |failure| &failure.log);
        report.verdict == self.report.verdict
            && report.signature() == self.signature
            && refused_form(report) == self.refused_form
            && said.contains(&self.required_text)
            && (!matches!(report.evidence, Evidence::Value(_)) || self.kept(report).is_some())
    }

    fn examine(&self, candidate: &Candidate) -> Result<Option<Report>, Error> {
        let settings = self.settings_for(candidate);
        let alike = self.fault(candidate, &settings)?.filter(|report| self.is_same(report));
        // It must not shrink into what the compiler does not take.
        Ok(alike.map(|report| self.compiler.unless_rejected(report, &case_of(candidate), &settings)).transpose()?)
    }

    /// The report on `candidate`, if it has this fault.
    fn shown_by(&self, candidate: &Candidate) -> Result<Option<Report>, Error> {
        match self.examine(candidate) {
            // The candidate has lost what its flags or its launch rely on.
            Err(Error::Check(warpsmith_diff::Error::Usage(_) | warpsmith_diff::Error::Launch(_))) => Ok(None),
            report => Ok(report?.filter(|report| self.is_same(report))),
        }
    }

    fn fault(&self, candidate: &Candidate, settings: &Settings) -> Result<Option<Report>, Error> {
        match (self.compile(candidate, settings)?, self.report.verdict, candidate.launch()) {
            (Err(report), ..) => Ok(Some(report)),
            (Ok(build), Verdict::InvalidPtx, _) => Ok(build.refusal(settings)?),
            (Ok(build), Verdict::Miscompile, Some(launch)) => self.wrong_result(candidate, launch, &build, settings),
            _ => Ok(None),
        }
    }
}

impl Predicate for CompilerFault {
    fn test(&self, candidate: &Candidate) -> Result<Option<Clues>, Error> {
        Ok(self.shown_by(candidate)?.map(|report| match &report.evidence {
            Evidence::Value(_) => Clues {
                thread: self.kept(&report).and_then(|it| it.reference_store.or(it.subject_store)).map(|it| it.thread),
                ..Clues::default()
            },
            Evidence::Subject(End::Fault(fault)) => Clues { thread: Some(fault.at.thread), ..Clues::default() },
            _ => Clues { log: report.failure.map(|failure| failure.log).unwrap_or_default(), ..Clues::default() },
        }))
    }
}
