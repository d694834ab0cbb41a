//! Outside programs, scratch folders, workers, signals and the replacing of files. Nothing here knows a compiler.
//!
//! ```
//! use warpsmith_process::Job;
//!
//! let output = Job::new("tr").args(["a-z", "A-Z"]).input("ptx").output()?;
//! assert_eq!(output, b"PTX");
//! # Ok::<(), warpsmith_process::Error>(())
//! ```

mod error;
mod files;
mod job;
mod lockstep;
mod scratch;
mod shell;
mod signals;
mod workers;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{Error, IoContext};
pub use files::{Draft, file_name, replace_file, sync_folder};
pub use job::{Deadline, Exit, Finished, Job};
pub use lockstep::Asker;
pub use scratch::Scratch;
pub use shell::{quote, quote_all};
pub use signals::{ending_signals, without_interruption};
pub use workers::{Workers, cores};

/// Locks a mutex whose value stays sound even if a thread panics while it holds it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
