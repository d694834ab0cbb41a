//! Outside programs: finding them, and running them so that none can do harm.

mod bitcode;
mod job;
mod llvm;
mod survey;
mod toolkit;

pub use bitcode::{is_bitcode, library_text, read_bitcode};
pub(crate) use job::{DEFAULT_TIME_LIMIT, file_name};
pub use job::{Exit, Finished, Job};
pub(crate) use llvm::ADVICE as LLVM_ADVICE;
pub use llvm::LlvmTool;
pub use survey::{Installed, survey};
pub use toolkit::Toolkit;
