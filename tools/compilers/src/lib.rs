//! Finds and drives the compilers that can be put on trial, and the tools round them: ptxas, clang, the CUDA driver and
//! LLVM's JIT. It says what a tool did, and gives no verdict.
//!
//! ```
//! use warpsmith_compilers::{Input, Invocation, find};
//!
//! let module = warpsmith_ir::parse("define ptx_kernel void @idle() {\n  ret void\n}\n")?;
//! let compiled = find("own")?.translate(&Input::new(&module), &Invocation::default())?;
//! assert!(compiled.is_ok_and(|translation| translation.output.contains(".entry idle")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod command;
mod cuda;
mod dialect;
mod error;
mod failure;
mod header;
mod installed;
mod libraries;
mod llc;
mod llvm_program;
mod native;
mod needs;
mod nvdisasm;
mod nvidia;
mod opt;
mod own;
mod pipeline;
mod ptxas;
mod signature;
mod stages;
mod translator;

pub use command::names_command;
pub use cuda::{CudaOptions, CudaSource, Define, Standard};
pub use dialect::{Dialect, DialectError, UnknownDialect};
pub use error::Error;
pub use failure::{Failure, FailureKind};
pub use header::Header;
pub use installed::{Installed, LlvmTool, Toolkit, survey};
pub use libraries::{bitcode_text, link_libraries, read_ir};
pub use llc::names_llc;
pub use native::card::{Card, Code};
pub use native::host::Host;
pub use native::serve_if_helper;
pub use needs::needed_cpu;
pub use nvdisasm::Nvdisasm;
pub use opt::names_opt;
pub use pipeline::Pipeline;
pub use ptxas::{Depth, Ptxas, Recipe, Validity};
pub use signature::signature_of;
pub use stages::Stage;
pub use translator::{
    Assumptions, Compiled, Family, Input, Invocation, Translation, Translator, find, given_ir, given_ptx, installed,
    own,
};
