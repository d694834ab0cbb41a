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
//! [`Reference::new`] interprets, [`Build::new`] compiles and assembles, [`Build::judge`] emulates and compares, and
//! [`Deviation::recognise`] says whether a finding is already known.
//!
//! For ptxas on trial, [`check_ptx`] takes PTX, and [`Assembly::batch`] is its first step for many modules at once.
//!
//! A false alarm costs more than a miss, so what cannot be decided gives [`Verdict::Inconclusive`], with its reason.

mod assembly;
mod binding;
mod blame;
mod built;
mod case;
mod check;
mod compiler;
mod derive;
mod diagnosis;
mod elements;
mod executors;
mod known;
mod pipeline;
mod reference;
mod refinement;
mod report;
mod run;
mod settings;
mod trial;
mod variables;

pub use assembly::{Assembly, check_ptx, check_results, read_cubin};
pub use blame::{Pass, blame_pass};
pub use case::Case;
pub use check::check;
pub use compiler::Compiler;
pub use derive::{derive_cubin_launch, derive_launch, derive_ptx_launch};
pub use diagnosis::{Basis, Cause, Diagnosis, History, Sign};
pub use elements::element_type;
pub use known::Deviation;
pub use pipeline::Build;
pub use reference::Reference;
pub use report::{FunctionReport, Listing, Report};
pub use run::{run_cubin, run_cubin_on_gpu, run_ir, run_on_gpu, run_ptx};
pub use settings::Settings;
pub use trial::{Trial, TrialResult};
pub use warpsmith_compilers::{Depth, Error, Failure, Family, Ptxas, serve_if_helper, signature_of};
pub use warpsmith_emu::Program;
pub use warpsmith_judge::{Evidence, Mismatch, Unset, Verdict};
