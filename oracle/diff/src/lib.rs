//! Checks an NVPTX compiler by running the IR in the interpreter and its PTX in the emulator.
//!
//! [`check`] does it all for one [`Case`] and one [`Compiler`]:
//!
//! ```
//! use warpsmith_diff::{Case, Compiler, Settings, Verdict, check};
//!
//! let case = Case::parse("define i32 @triple(i32 %x) {\n  %y = mul i32 %x, 3\n  ret i32 %y\n}\n")?;
//! let report = check(&case, None, &Compiler::own(), &Settings::default())?;
//! assert_eq!(report.verdict, Verdict::Agree);
//! # Ok::<(), warpsmith_diff::Error>(())
//! ```
//!
//! Its steps are public too, for a caller that compiles many kernels at once or must spare the compiler:
//! [`Reference::new`] interprets, [`Compiler::compile`] gives PTX or a [`Failure`], [`Ptxas::refusal`] judges validity,
//! [`Reference::judge`] emulates and compares, and [`Deviation::recognise`] says whether a finding is already known.
//!
//! A false alarm costs more than a miss, so doubt gives [`Verdict::Inconclusive`], with its reason.

mod built;
mod case;
mod check;
mod compiler;
mod derive;
mod error;
mod judge;
mod known;
mod native;
mod report;
mod run;
mod settings;
#[doc(hidden)]
pub mod system;
mod tools;
mod trial;

pub use case::{Case, link_libraries};
pub use check::check;
pub use compiler::{Compiler, Failure, Family, Ptxas, Translation, quote_all, signature_of};
pub use derive::{derive_launch, derive_ptx_launch};
pub use error::Error;
pub use judge::{Mismatch, Reference};
pub use known::Deviation;
pub use native::gpu::run_on_gpu;
pub use native::serve_if_helper;
pub use report::{Evidence, FunctionReport, Report, Verdict, explain_run};
pub use run::{run_ir, run_ptx};
pub use settings::Settings;
pub use tools::{Exit, Finished, Installed, Job, LlvmTool, Toolkit, is_bitcode, library_text, read_bitcode, survey};
pub use trial::{Trial, TrialResult};
pub use warpsmith_emu::Program;
