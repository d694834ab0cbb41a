//! The loop of a campaign. It goes in rounds: some batches are run side by side, and then what failed is reduced, in
//! the order of its seeds. What is learnt steers only later rounds, so the number of jobs changes nothing.

mod assemble;
mod batch;
mod deadline;
mod expose;
mod forms;
mod headers;
mod ptxas;
mod seeded;
mod shrink;
mod source;
mod track;
mod triage;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use warpsmith_diff::Settings;
use warpsmith_process::Workers;

use self::batch::BatchResult;
use self::deadline::Deadline;
pub(crate) use self::ptxas::PtxCase;
use self::source::Source;
pub(crate) use self::track::Track;
use crate::pending::{CaseId, PendingPrograms};
use crate::{Assemble, Budget, Campaign, Error, Finding, Plan, Totals};

/// A round is short while cases fail, so that steering starts soon, and grows to keep many cores busy.
const FEWEST_BATCHES: usize = 2;
const MOST_BATCHES: usize = 128;
const ROUND_FACTOR: usize = 4;

/// What a running campaign has to tell.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// One more batch is done, with these totals of its own.
    Batch(&'a Totals),
    /// A failing case is being reduced.
    Reducing { compiler: &'a str, seed: u64 },
    /// A new finding has been written.
    Found(&'a Finding),
}

/// One run of a campaign.
pub(crate) struct Search<'a> {
    plan: &'a Plan,
    budget: &'a Budget,
    watch: &'a (dyn Fn(Progress<'_>) + Sync),
    sources: Vec<Source>,
    workers: Workers,
    deadline: Deadline,
    /// Whether a compiler has failed in a round that is not yet counted.
    has_uncounted_failure: AtomicBool,
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        plan: &'a Plan,
        budget: &'a Budget,
        watch: &'a (dyn Fn(Progress<'_>) + Sync),
    ) -> Result<Self, Error> {
        if plan.compilers.is_empty() {
            return Err(Error::Usage("a campaign needs a compiler".into()));
        }
        let sources = plan.compilers.iter().map(|name| Source::new(plan, name)).collect::<Result<_, _>>()?;
        let workers = Workers::new(budget.jobs.min(MOST_BATCHES))?;
        let deadline = Deadline::new(budget);
        Ok(Search { plan, budget, watch, sources, workers, deadline, has_uncounted_failure: false.into() })
    }

    pub(crate) fn run(&self, campaign: &mut Campaign) -> Result<(), Error> {
        if campaign.state.keeps_seeds() {
            self.store_seeds_as_programs(campaign)?;
        }
        campaign.state.cases = self.budget.cases;
        campaign.state.finished = false;
        campaign.save()?;
        self.deadline.enforce(|| self.take_steps(campaign))?;
        campaign.state.finished = self.has_finished(campaign);
        campaign.save()
    }

    fn take_steps(&self, campaign: &mut Campaign) -> Result<(), Error> {
        let earlier = campaign.seconds();
        loop {
            let step = self.step(campaign);
            campaign.sample(earlier + self.deadline.elapsed().as_secs_f64());
            campaign.save()?;
            match step {
                Ok(true) => {}
                Err(error) if !error.is_interruption() => return Err(error),
                _ => return Ok(()),
            }
        }
    }

    /// A run that was asked for a number of cases must have done them all. One that was asked only for a time must have
    /// lasted that long, and not have had to give up a batch in which something failed.
    fn has_finished(&self, campaign: &Campaign) -> bool {
        match self.budget.cases {
            Some(cases) => !campaign.state.has_seeds_left(cases) && campaign.pending() == 0,
            None => self.deadline.has_passed() && !self.has_uncounted_failure.load(Ordering::Relaxed),
        }
    }

    /// Migrates the first format. Its generator is this one, held to the features that it had.
    fn store_seeds_as_programs(&self, campaign: &mut Campaign) -> Result<(), Error> {
        let programs = PendingPrograms::of(&campaign.folder);
        for (compiler, (source, track)) in self.sources.iter().zip(&campaign.state.tracks).enumerate() {
            for failure in &track.pending {
                let maker = source.maker(failure.seed, &track.rules[..failure.rules]).of_first_release();
                let case = maker.case(failure.seed)?;
                programs.write(CaseId { seed: failure.seed, compiler }, case.module(), case.launch())?;
            }
        }
        campaign.state.upgrade();
        Ok(())
    }

    /// `results` has, for each batch, one result for each compiler.
    fn store_failures(
        &self,
        programs: &PendingPrograms,
        tracks: &[Track],
        results: &[Vec<BatchResult>],
    ) -> Result<(), Error> {
        for per_compiler in results {
            for (compiler, result) in per_compiler.iter().enumerate() {
                for (&seed, case) in &result.failing_ptx {
                    programs.write_ptx(CaseId { seed, compiler }, case)?;
                }
                let is_ir = !self.sources[compiler].is_ptxas();
                let Some(&first) = result.failures.keys().next().filter(|_| is_ir) else { continue };
                let maker = self.sources[compiler].maker(first, &tracks[compiler].rules);
                for &seed in result.failures.keys() {
                    let case = maker.case(seed)?;
                    programs.write(CaseId { seed, compiler }, case.module(), case.launch())?;
                }
            }
        }
        Ok(())
    }

    /// Examines one pending case, or else runs one round. Returns whether there was anything to do.
    fn step(&self, campaign: &mut Campaign) -> Result<bool, Error> {
        for (index, source) in self.sources.iter().enumerate() {
            // A run must not end clean while it has a failing case in hand.
            let has_finding = campaign.findings.iter().any(|finding| finding.compiler == source.compiler.name());
            let must_stop = self.deadline.must_stop() || (self.deadline.has_passed() && has_finding);
            if !must_stop && !campaign.state.tracks[index].pending.is_empty() {
                return self.examine_next(campaign, index).map(|()| true);
            }
        }
        self.round(campaign)
    }

    fn round(&self, campaign: &mut Campaign) -> Result<bool, Error> {
        let state = &mut campaign.state;
        let size = state.round.clamp(FEWEST_BATCHES, MOST_BATCHES);
        let batches: Vec<Range<u64>> = self.plan.batches(state.next_seed, self.budget.cases).take(size).collect();
        let for_each_compiler = |seeds: &Range<u64>| -> Result<Vec<BatchResult>, Error> {
            self.sources
                .iter()
                .zip(&state.tracks)
                .map(|(source, track)| self.run_batch(source, track, seeds.clone()))
                .collect()
        };
        let in_time = batches.iter().take_while(|_| !self.deadline.has_passed() && !self.deadline.must_stop());
        let results = self.workers.map(in_time, for_each_compiler);
        let started = results.len();
        // An interruption spoils its batch, and leaves a gap before the later ones.
        let whole = results.into_iter().take_while(|result| !result.as_ref().is_err_and(Error::is_interruption));
        let mut results = whole.collect::<Result<Vec<_>, _>>()?;
        let Some(last) = batches[..results.len()].last() else { return Ok(false) };
        self.assemble_new_forms(&mut state.tracks, &mut results)?;

        self.store_failures(&PendingPrograms::of(&campaign.folder), &state.tracks, &results)?;
        let is_whole = results.len() == started;
        self.has_uncounted_failure.fetch_and(!is_whole, Ordering::Relaxed);

        state.next_seed = last.end;
        for per_compiler in results {
            for (track, result) in state.tracks.iter_mut().zip(per_compiler) {
                state.totals.add(&result.totals);
                state.reach.add(result.reach);
                result.failures.into_iter().for_each(|(seed, verdict)| track.queue(seed, verdict));
            }
        }
        let next_size = |(source, track): (&Source, &Track)| match track.pending.len() {
            0 => size * ROUND_FACTOR,
            failures if source.is_ptxas() => (size * ptxas::REDUCED_TOGETHER / failures).min(size * ROUND_FACTOR),
            _ => size / ROUND_FACTOR,
        };
        state.round = self.sources.iter().zip(&state.tracks).map(next_size).min().unwrap_or(size);
        Ok(true)
    }

    fn settings(&self, flags: &[String]) -> Settings {
        let mut settings = Settings::with_flags(flags);
        settings.time_limit = self.budget.compiler_time;
        settings.cancel = Some(self.deadline.stop_flag());
        // Generated kernels store poison on purpose, so any bit that is compared counts.
        settings.min_compared = f64::MIN_POSITIVE;
        settings.ptxas = self.plan.assemble != Assemble::None;
        settings
    }

    fn note_failure(&self) {
        self.has_uncounted_failure.store(true, Ordering::Relaxed);
    }
}
