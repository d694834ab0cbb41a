//! Work on several threads, with results that do not depend on how many.

use std::sync::Mutex;
use std::thread;

/// The passes that walk types and constants recurse.
const STACK_BYTES: usize = 16 << 20;

/// `work` on each item, in order. No item is started once `stop` holds, so the results are those of a prefix.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    stop: &(dyn Fn() -> bool + Sync),
    work: &(dyn Fn(&T) -> R + Sync),
) -> Vec<R> {
    let (queue, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || queue.lock().ok()?.next();
    let worker = || {
        while let Some((index, item)) = (!stop()).then(next).flatten() {
            let result = work(item);
            if let Ok(mut results) = results.lock() {
                results.push((index, result));
            }
        }
    };
    thread::scope(|scope| {
        for _ in 1..jobs.min(items.len()) {
            // A thread that cannot be had leaves more for the others.
            let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        }
        worker();
    });
    let mut results = results.into_inner().unwrap_or_default();
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
