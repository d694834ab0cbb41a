//! Work on several threads, with results that do not depend on how many.

use std::num::NonZero;
use std::{io, thread};

use rayon::iter::{ParallelBridge, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, IoContext};

/// The passes that walk types and constants recurse.
pub(crate) const STACK_BYTES: usize = 16 << 20;
/// Every thread starts at once, whether there is work for it or not.
const MAX_THREADS: usize = 1024;

/// How many threads this process can run at once.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Threads that take items in order. One job runs on the caller's own thread.
#[derive(Debug)]
pub struct Workers(Option<ThreadPool>);

impl Workers {
    pub fn new(jobs: usize) -> Result<Self, Error> {
        if jobs <= 1 {
            return Ok(Self(None));
        }
        let pool = ThreadPoolBuilder::new().num_threads(jobs.min(MAX_THREADS)).stack_size(STACK_BYTES).build();
        Ok(Self(Some(pool.map_err(io::Error::other).doing(|| format!("start {jobs} threads"))?)))
    }

    /// `work` on each item, in the order of the items. An item is drawn only when a thread is free for it, so
    /// `take_while` can end the work early and leave no gap.
    pub fn map<T: Send, R: Send>(&self, items: impl Iterator<Item = T> + Send, work: impl Fn(T) -> R + Sync) -> Vec<R> {
        let Some(pool) = &self.0 else { return items.map(work).collect() };
        let mut results: Vec<(usize, R)> =
            pool.install(|| items.enumerate().par_bridge().map(|(index, item)| (index, work(item))).collect());
        results.sort_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use super::*;

    #[test]
    fn work_that_is_stopped_gives_a_prefix_in_order() {
        for jobs in [1, 4] {
            let stop = AtomicBool::new(false);
            let work = |item: u64| {
                stop.fetch_or(item == 100, Relaxed);
                item
            };
            let results = Workers::new(jobs).unwrap().map((0..).take_while(|_| !stop.load(Relaxed)), work);
            assert!(results.len() > 100 && results.iter().copied().eq(0..results.len() as u64));
        }
    }
}
