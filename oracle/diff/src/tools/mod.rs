//! Outside programs: finding them, and running them so that none can do harm.

mod bitcode;
mod job;
mod llvm;
mod toolkit;

pub use bitcode::{is_bitcode, library_text, read_bitcode};
pub use job::{Exit, Finished, Job};
pub use llvm::LlvmTool;
pub use toolkit::Toolkit;
