//! Checks an NVPTX compiler by running the IR and its PTX.

mod error;
mod tools;

pub use error::Error;
pub use tools::{Exit, Finished, Job, LlvmTool, Toolkit, is_bitcode, library_text, read_bitcode};
