//! From the runs of two programs to a verdict. One is the [`Reference`], which gives all that is allowed; the other is
//! the subject, which is held to that. Each is an [`Executor`], and the judge knows no more of them: no language, file,
//! process or compiler.
//!
//! ```
//! use std::borrow::Cow;
//! use std::convert::Infallible;
//!
//! use warpsmith_judge::{Executor, Reference, Verdict};
//! use warpsmith_launch::{BufferKey, BufferOutcome, ElementType, End, Launch, Outcome, RunOptions};
//!
//! struct Leaves(u8);
//!
//! impl Executor for Leaves {
//!     type Error = Infallible;
//!
//!     fn name(&self) -> &str {
//!         "program"
//!     }
//!
//!     fn run(&self, _: &Launch, _: &RunOptions) -> Result<Outcome, Infallible> {
//!         let mut outcome = Outcome::new(End::Finished);
//!         outcome.buffers.push(BufferOutcome::new(BufferKey::Arg(0), ElementType::U8, vec![self.0]));
//!         Ok(outcome)
//!     }
//! }
//!
//! let reference = Reference::new(Leaves(1), Cow::Owned(Launch::default()), RunOptions::default())?;
//! assert_eq!(reference.judge(&Leaves(2), 1)?.verdict, Verdict::Miscompile);
//! # Ok::<(), Infallible>(())
//! ```

mod atomics;
mod compare;
mod coverage;
mod executor;
mod floats;
mod print;
mod reference;
mod verdict;

pub use compare::{Mismatch, Unset};
pub use coverage::Coverage;
pub use executor::{Executor, Insight};
pub use reference::Reference;
pub use verdict::{Evidence, Judgement, Verdict};
