//! Trying candidates. They stand in a fixed order, and the first that fails wins, however many are tested at once.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

use rustc_hash::FxHashMap;
use warpsmith_launch::ThreadId;

use crate::candidate::Draft;
use crate::cost::{Cost, cost};
use crate::run::{self, Trace};
use crate::{Candidate, Clues, Error, Options, Predicate, Progress, edit};

/// Makes candidate number so-and-so from a copy of the best.
type Edit<'a> = &'a (dyn Fn(usize, &mut Draft) + Sync);

enum Attempt {
    /// Not simpler, not valid or not defined: the predicate never saw it.
    Unfit,
    Passes,
    Fails(Box<Best>),
}

pub(crate) struct Best {
    pub(crate) candidate: Candidate,
    pub(crate) cost: Cost,
    pub(crate) clues: Clues,
}

/// What every worker needs.
pub(crate) struct Judge<'a> {
    predicate: &'a dyn Predicate,
    pub(crate) options: Options,
    deadline: Option<Instant>,
    answers: Mutex<FxHashMap<u64, Option<Clues>>>,
    pub(crate) tests: AtomicU64,
}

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

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on this thread and on `jobs - 1` others.
pub(crate) fn on_all_jobs(jobs: usize, work: impl Fn() + Sync) {
    /// Passes walk types and constants by recursion.
    const STACK_BYTES: usize = 16 << 20;
    thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        (1..jobs).for_each(|_| drop(thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &work)));
        work();
    });
}

impl<'a> Judge<'a> {
    pub(crate) fn new(predicate: &'a dyn Predicate, options: &Options) -> Self {
        let deadline = options.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        Judge { predicate, options: options.clone(), deadline, answers: Mutex::default(), tests: AtomicU64::new(0) }
    }

    pub(crate) fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub(crate) fn test(&self, candidate: &Candidate) -> Result<Option<Clues>, Error> {
        self.tests.fetch_add(1, Relaxed);
        self.predicate.test(candidate)
    }

    fn attempt(&self, mut draft: Draft, to_beat: Cost) -> Result<Attempt, Error> {
        edit::drop_unused_intrinsics(&mut draft.module);
        let is_typed = draft.module.spelling.typed_pointers;
        if (!is_typed && cost(&draft) >= to_beat) || warpsmith_ir::verify(&draft.module).is_err() {
            return Ok(Attempt::Unfit);
        }
        let candidate = Candidate::from(draft);
        // The printer adds the casts that typed pointers need, and those count.
        let Some(candidate) = (if is_typed { reread(&candidate) } else { Some(candidate) }) else {
            return Ok(Attempt::Unfit);
        };
        let cost = cost(&candidate.draft);
        let is_undefined = |launch| run::steps(candidate.module(), launch, &self.options.interpreter).is_err();
        if cost >= to_beat || candidate.launch().is_some_and(is_undefined) {
            return Ok(Attempt::Unfit);
        }
        let key = candidate.fingerprint();
        let known = lock(&self.answers).get(&key).cloned();
        let answer = known.map_or_else(|| self.test(&candidate), Ok)?;
        lock(&self.answers).insert(key, answer.clone());
        Ok(answer.map_or(Attempt::Passes, |clues| Attempt::Fails(Box::new(Best { candidate, cost, clues }))))
    }
}

/// The candidate as its text reads, with nothing in its tables that has gone from the text.
pub(crate) fn reread(candidate: &Candidate) -> Option<Candidate> {
    let mut limits = warpsmith_ir::Limits::default();
    (limits.nesting, limits.members, limits.integer_bits) = (u32::MAX, u64::MAX, u32::MAX);
    let module = warpsmith_ir::parse_with_limits(candidate.text(), limits).ok()?;
    Some(Draft { module, launch: candidate.launch().cloned(), flags: candidate.flags().to_vec() }.into())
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
        if !(self.report)(&Progress {
            best: &self.best.candidate,
            is_new,
            pass: self.pass,
            tests: self.judge.tests.load(Relaxed),
        }) {
            self.judge.deadline = Some(Instant::now());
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

    /// Makes the first of `count` candidates that fails the best, and gives its number.
    fn first(&mut self, count: usize, edit: Edit) -> Result<Option<usize>, Error> {
        /// The progress is reported between batches.
        const BATCH_PER_JOB: usize = 16;
        let batch = BATCH_PER_JOB.saturating_mul(self.judge.options.jobs.max(1));
        for start in (0..count).step_by(batch) {
            for (index, attempt) in self.attempts(start, count.min(start.saturating_add(batch)), edit) {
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

    /// The outcomes from `start` on, in order and with no gap, at least up to where one job would have stopped.
    fn attempts(&self, start: usize, end: usize, edit: Edit) -> Vec<(usize, Result<Attempt, Error>)> {
        let (judge, best, patience) = (&self.judge, &self.best, self.patience);
        let (next, misses, is_settled) =
            (AtomicUsize::new(start), AtomicUsize::new(self.misses), AtomicBool::new(false));
        let outcomes = Mutex::new(Vec::new());
        on_all_jobs(judge.options.jobs.min(end - start), || {
            while !is_settled.load(Relaxed) && misses.load(Relaxed) < patience && !judge.is_late() {
                let index = next.fetch_add(1, Relaxed);
                if index >= end {
                    break;
                }
                let mut draft = best.candidate.draft.clone();
                edit(index, &mut draft);
                let outcome = judge.attempt(draft, best.cost);
                match outcome {
                    Ok(Attempt::Unfit) => {}
                    Ok(Attempt::Passes) => _ = misses.fetch_add(1, Relaxed),
                    Ok(Attempt::Fails(_)) | Err(_) => is_settled.store(true, Relaxed),
                }
                lock(&outcomes).push((index, outcome));
            }
        });
        let mut outcomes = outcomes.into_inner().unwrap_or_else(PoisonError::into_inner);
        outcomes.sort_by_key(|outcome| outcome.0);
        outcomes
    }
}
