//! Trying candidates. They stand in a fixed order, and the first that fails wins, however many are tested at once.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use warpsmith_launch::ThreadId;

use crate::candidate::Draft;
use crate::judge::{Attempt, Best, Judge};
use crate::run::Trace;
use crate::{Error, Progress};

/// Makes candidate number so-and-so from a copy of the best.
type Edit<'a> = &'a (dyn Fn(usize, &mut Draft) + Sync);

pub(crate) struct Search<'a> {
    pub(crate) judge: Judge<'a>,
    pub(crate) best: Best,
    report: &'a mut dyn FnMut(&Progress) -> bool,
    pub(crate) pass: &'static str,
    /// How many misses in a row end a pass early.
    pub(crate) patience: usize,
    pub(crate) misses: usize,
    /// The candidates that one job would have tested.
    pub(crate) effort: u64,
}

impl<'a> Search<'a> {
    pub(crate) fn new(judge: Judge<'a>, best: Best, report: &'a mut dyn FnMut(&Progress) -> bool) -> Self {
        let mut search = Search { judge, best, report, pass: "", patience: usize::MAX, misses: 0, effort: 0 };
        search.report(true);
        search
    }

    /// The best so far.
    pub(crate) fn draft(&self) -> &Draft {
        &self.best.candidate.draft
    }

    /// The thread that went wrong, or else a few from all over the launch.
    pub(crate) fn suspects(&self) -> Vec<ThreadId> {
        const FEW: u64 = 6;
        let (None, Some(launch)) = (self.best.clues.thread, &self.draft().launch) else {
            return vec![self.best.clues.thread.unwrap_or_default()];
        };
        let spread = |sizes: [u32; 3], step: u64| {
            sizes.map(|size| (u64::from(size.saturating_sub(1)) * step / (FEW - 1)) as u32)
        };
        let mut threads: Vec<ThreadId> = (0..FEW)
            .map(|step| ThreadId { block: spread(launch.grid, step), thread: spread(launch.block, step) })
            .collect();
        threads.dedup();
        threads
    }

    /// What `thread` does in the best so far.
    pub(crate) fn trace_of(&self, thread: ThreadId) -> Trace {
        Trace::record(&self.draft().module, self.draft().launch.as_ref(), thread, &self.judge.options.interpreter)
    }

    /// What the first suspect does in the best so far.
    pub(crate) fn trace(&self) -> Trace {
        self.trace_of(self.best.clues.thread.unwrap_or_default())
    }

    pub(crate) fn has_given_up(&self) -> bool {
        self.misses >= self.patience || self.judge.is_late()
    }

    fn report(&mut self, is_new: bool) {
        let progress = Progress { best: &self.best.candidate, is_new, pass: self.pass, tests: self.judge.tests() };
        if !(self.report)(&progress) {
            self.judge.stop();
        }
    }

    /// Tries one edit.
    pub(crate) fn attempt(&mut self, edit: impl Fn(&mut Draft) + Sync) -> Result<bool, Error> {
        Ok(self.first(1, &|_, draft| edit(draft))?.is_some())
    }

    /// Takes the first of some rival edits that keeps the failure.
    pub(crate) fn choose<S: Sync>(
        &mut self,
        rivals: &[S],
        edit: impl Fn(&mut Draft, &S) + Sync,
    ) -> Result<bool, Error> {
        Ok(self.first(rivals.len(), &|index, draft| edit(draft, &rivals[index]))?.is_some())
    }

    /// Makes the edit at as many of `sites` as it can: at all of them, then at each half, and so on down to each one.
    ///
    /// The sites were found in an earlier best, so `edit` must bear with one that has since gone.
    pub(crate) fn shrink<S: Sync>(
        &mut self,
        sites: Vec<S>,
        edit: impl Fn(&mut Draft, &[S]) + Sync,
    ) -> Result<(), Error> {
        self.in_chunks(sites, usize::MAX, edit)
    }

    /// As [`Search::shrink`], for edits that seldom work together.
    pub(crate) fn each<S: Sync>(&mut self, sites: Vec<S>, edit: impl Fn(&mut Draft, &S) + Sync) -> Result<(), Error> {
        self.in_chunks(sites, 1, |draft, sites| edit(draft, &sites[0]))
    }

    fn in_chunks<S: Sync>(
        &mut self,
        mut sites: Vec<S>,
        mut size: usize,
        edit: impl Fn(&mut Draft, &[S]) + Sync,
    ) -> Result<(), Error> {
        size = size.min(sites.len());
        while size > 0 && !self.has_given_up() {
            let mut start = 0;
            while start < sites.len() {
                let chunks: Vec<&[S]> = sites[start..].chunks(size).collect();
                let Some(index) = self.first(chunks.len(), &|index, draft| edit(draft, chunks[index]))? else { break };
                start += index * size;
                sites.drain(start..sites.len().min(start + size));
            }
            size = if size == 1 { 0 } else { size.min(sites.len()).div_ceil(2) };
        }
        Ok(())
    }

    /// Of `count` candidates, the first that fails becomes the best. Gives its number.
    fn first(&mut self, count: usize, edit: Edit) -> Result<Option<usize>, Error> {
        /// The progress is reported between batches.
        const BATCH_PER_JOB: usize = 16;
        let batch = BATCH_PER_JOB.saturating_mul(self.judge.options.jobs.max(1));
        for start in (0..count).step_by(batch) {
            for (index, attempt) in self.attempts(start..count.min(start.saturating_add(batch)), edit) {
                if self.misses >= self.patience {
                    return Ok(None);
                }
                // A test that was cut off when the time ran out is no error.
                match attempt.or_else(|error| if self.judge.is_late() { Ok(Attempt::Unfit) } else { Err(error) })? {
                    Attempt::Unfit => {}
                    Attempt::Passes => (self.misses, self.effort) = (self.misses + 1, self.effort + 1),
                    Attempt::Fails(best) => {
                        (self.best, self.misses, self.effort) = (*best, 0, self.effort + 1);
                        self.report(true);
                        return Ok(Some(index));
                    }
                }
            }
            self.report(false);
        }
        Ok(None)
    }

    /// The first outcomes of `numbers`, in order and with no gap, at least up to where one job would have stopped.
    fn attempts(&self, numbers: Range<usize>, edit: Edit) -> Vec<(usize, Result<Attempt, Error>)> {
        let (judge, best, patience) = (&self.judge, &self.best, self.patience);
        let (misses, is_settled) = (AtomicUsize::new(self.misses), AtomicBool::new(false));
        let is_open = |_: &usize| !is_settled.load(Relaxed) && misses.load(Relaxed) < patience && !judge.is_late();
        judge.workers.map(numbers.take_while(is_open), |index| {
            let mut draft = best.candidate.draft.clone();
            edit(index, &mut draft);
            let outcome = judge.attempt(draft, best.cost);
            match outcome {
                Ok(Attempt::Unfit) => {}
                Ok(Attempt::Passes) => _ = misses.fetch_add(1, Relaxed),
                Ok(Attempt::Fails(_)) | Err(_) => is_settled.store(true, Relaxed),
            }
            (index, outcome)
        })
    }
}
