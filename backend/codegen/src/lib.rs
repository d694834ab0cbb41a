//! An NVPTX back end: LLVM IR to PTX, with no LLVM inside.

mod atomics;
mod builtin;
mod error;
mod intrinsics;
mod legalize;
mod nvvm;
mod optimize;
mod options;
mod pass;
mod pipeline;
mod select;
mod target;

pub use error::{Error, ErrorKind, Note};
pub use intrinsics::{NvvmIntrinsic, nvvm_intrinsics};
pub use options::{DivPrecision, Flag, FpContract, OptLevel, Options};
pub use target::{Driver, Target};
use warpsmith_ir::Module;

/// Compiles a module that has passed the verifier, and returns the text of its PTX.
pub fn compile_module(module: Module, options: &Options) -> Result<String, Error> {
    compile_module_with_notes(module, options, &mut |_| {})
}

/// As [`compile_module`], and hands each warning and each printed pass to `notes` as it arises.
pub fn compile_module_with_notes(
    module: Module,
    options: &Options,
    notes: &mut dyn FnMut(Note),
) -> Result<String, Error> {
    pipeline::run(module, options, notes)
}
