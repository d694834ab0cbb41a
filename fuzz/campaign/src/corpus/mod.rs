//! The regression corpus: a folder of cases, each with its origin and the verdict that each compiler is known to get.
//!
//! A case is a folder, at any depth, that holds an `entry.toml`. A plain `.ll` or `.cu` file elsewhere is a case too,
//! with which every compiler is expected to agree.

mod add;
mod entry;
mod replay;

pub use add::add;
pub use entry::{Entry, read};
pub(crate) use entry::{read_case, read_launch};
pub use replay::{CaseResult, Options, Replay, Standing, replay};
