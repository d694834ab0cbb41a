//! Threads, files and signals, as this crate, the reducer, the campaign and the programs all use them.

mod files;
mod scratch;
pub(crate) mod signals;
mod workers;

pub use files::{draft_of, replace_file};
pub use scratch::Scratch;
pub use signals::{ending_signals, without_interruption};
pub use workers::{Workers, cores};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose value stays sound even if a thread panics while it holds it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
