//! ptxas on trial as the predicate: its machine code must go wrong in the same way, and stay right at another level.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use warpsmith_diff::{Assembly, Compiler, Evidence, Report, Settings, Verdict, check_ptx};
use warpsmith_launch::{End, Launch};
use warpsmith_process::{Workers, lock};

use super::PtxCandidate;
use crate::launch::limit_steps;
use crate::{Clues, Error, Options, Predicate, Reducible};

/// ptxas takes about as long over so many small candidates as nvdisasm takes to start.
const BATCH_SIZE: usize = 12;
/// Machine code that is not optimised takes many steps for one of PTX.
const MACHINE_STEPS_PER_STEP: u64 = 100;

/// What one text of PTX gave, at the level on trial and at the one that is right.
type Builds = Vec<Result<Assembly, Box<Report>>>;

/// A wrong result or a crash of ptxas, which a reduction is to keep.
pub struct AssemblerFault {
    compiler: Compiler,
    settings: Settings,
    /// With a level at which the input is right.
    right: Option<Settings>,
    input: PtxCandidate,
    report: Report,
    required_text: String,
    workers: Workers,
    /// The last texts that failed. A candidate that changes only the launch needs no new machine code.
    recent: Mutex<VecDeque<(String, Arc<Builds>)>>,
}

impl AssemblerFault {
    /// Checks `ptx` under `compiler`, which is a ptxas. With no launch, one is derived. `options` gives the number of jobs.
    pub fn find(
        ptx: &str,
        launch: Option<&Launch>,
        compiler: &Compiler,
        settings: &Settings,
        options: &Options,
    ) -> Result<Self, Error> {
        let report = check_ptx(ptx, launch, compiler, settings)?;
        if !report.verdict.is_compiler_fault() {
            let gives = format!("{} gives {}", compiler.name(), report.verdict);
            return Err(Error::DoesNotFail(match &*report.message {
                "" => gives,
                message => format!("{gives}: {message}"),
            }));
        }
        let settings = launch.map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
        let mut launch = report.launch.as_ref().or(launch).cloned();
        launch.iter_mut().for_each(|launch| launch.flags = settings.distinct_flags());
        let mut fault = AssemblerFault {
            compiler: compiler.clone(),
            settings,
            right: None,
            input: PtxCandidate::new(warpsmith_ptx::parse(ptx)?, launch),
            report,
            required_text: String::new(),
            workers: Workers::new(options.jobs)?,
            recent: Mutex::default(),
        };
        fault.limit_steps();
        Ok(fault)
    }

    pub fn input(&self) -> &PtxCandidate {
        &self.input
    }

    /// The verdict on the input.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Looks for a level such as `-O0` at which ptxas gets a miscompiled input right. It must then get every candidate
    /// right there too, which keeps the reduction from slipping to another fault, and doubles its time.
    pub fn keep_right_level(&mut self) -> Result<Option<&'static str>, Error> {
        let Some(launch) = self.input.launch().filter(|_| self.report.verdict == Verdict::Miscompile) else {
            return Ok(None);
        };
        let flag = if self.settings.distinct_flags().iter().any(|flag| flag.ends_with("-O0")) { "-O3" } else { "-O0" };
        let mut settings = self.settings.clone();
        settings.flags.push(flag.into());
        let is_right = agrees(&Assembly::new(self.input.text(), &self.compiler, &settings)?, launch, &settings)?;
        self.right = is_right.then_some(settings);
        lock(&self.recent).clear();
        Ok(is_right.then_some(flag))
    }

    /// Also keeps `text` in the reason for the verdict, such as the name of a buffer. Says whether the input has it.
    pub fn require_text(&mut self, text: &str) -> bool {
        text.clone_into(&mut self.required_text);
        self.is_same(&self.report)
    }

    fn is_same(&self, report: &Report) -> bool {
        report.verdict == self.report.verdict
            && report.signature() == self.report.signature()
            && report.message.contains(&self.required_text)
    }

    /// So that machine code which hangs is soon given up.
    fn limit_steps(&mut self) {
        let program = warpsmith_emu::Program::parse(self.input.text()).ok();
        let run = program.zip(self.input.launch()).and_then(|(it, launch)| it.run(launch, &self.settings.run).ok());
        if let Some(run) = run {
            limit_steps(&mut self.settings.run.limits, run.steps.saturating_mul(MACHINE_STEPS_PER_STEP));
        }
    }

    fn build(&self, candidates: &[&PtxCandidate]) -> Result<Vec<Arc<Builds>>, Error> {
        let recent = lock(&self.recent).clone();
        let known = |candidate: &PtxCandidate| recent.iter().find(|(text, _)| text == candidate.text());
        let levels: Vec<&Settings> = std::iter::once(&self.settings).chain(&self.right).collect();
        let new = candidates.iter().filter(|candidate| known(candidate).is_none());
        let modules: Vec<_> = new.flat_map(|candidate| levels.iter().map(|&level| (candidate.text(), level))).collect();
        let mut built = Assembly::batch(&modules, &self.compiler, &self.workers)?.into_iter();
        let builds = |candidate: &&PtxCandidate| match known(candidate) {
            Some((_, builds)) => builds.clone(),
            None => Arc::new(built.by_ref().take(levels.len()).collect()),
        };
        Ok(candidates.iter().map(builds).collect())
    }

    fn examine(&self, candidate: &PtxCandidate, builds: &Builds) -> Result<Option<Clues>, Error> {
        let (report, launch) = match (&builds[0], candidate.launch()) {
            (Err(report), _) => return Ok(self.is_same(report).then(Clues::default)),
            (Ok(assembly), Some(launch)) => (assembly.judge(launch, &self.settings)?, launch),
            (Ok(_), None) => return Ok(None),
        };
        let is_right = |settings| agrees(&builds[1], launch, settings);
        if !self.is_same(&report) || !self.right.as_ref().map_or(Ok(true), is_right)? {
            return Ok(None);
        }
        let thread = match &report.evidence {
            Evidence::Value(mismatch) => mismatch.reference_store.or(mismatch.subject_store).map(|store| store.thread),
            Evidence::Subject(End::Fault(fault)) => Some(fault.at.thread),
            _ => None,
        };
        Ok(Some(Clues { thread, is_assembled: true, ..Clues::default() }))
    }

    fn remember(&self, candidate: &PtxCandidate, builds: Arc<Builds>) {
        let mut recent = lock(&self.recent);
        recent.retain(|(text, _)| text != candidate.text());
        recent.push_front((candidate.text().to_owned(), builds));
        recent.truncate(2 * BATCH_SIZE);
    }
}

fn agrees(build: &Result<Assembly, Box<Report>>, launch: &Launch, settings: &Settings) -> Result<bool, Error> {
    let Ok(assembly) = build else { return Ok(false) };
    Ok(assembly.judge(launch, settings)?.verdict == Verdict::Agree)
}

impl Predicate<PtxCandidate> for AssemblerFault {
    fn test(&self, candidate: &PtxCandidate) -> Result<Option<Clues>, Error> {
        Ok(self.test_all(&[candidate])?.pop().flatten())
    }

    fn batch_size(&self) -> usize {
        // The more reductions share a start of nvdisasm, the less it pays to test candidates that may not be needed.
        BATCH_SIZE.div_ceil(self.compiler.sharers().isqrt())
    }

    fn test_all(&self, candidates: &[&PtxCandidate]) -> Result<Vec<Option<Clues>>, Error> {
        let test = |(candidate, builds): (&&PtxCandidate, Arc<Builds>)| {
            let answer = self.examine(candidate, &builds)?;
            if answer.is_some() {
                self.remember(candidate, builds);
            }
            Ok(answer)
        };
        self.workers.map(candidates.iter().zip(self.build(candidates)?), test).into_iter().collect()
    }
}
