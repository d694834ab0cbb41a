//! An NVPTX back end: LLVM IR to PTX, with no LLVM inside.
//!
//! ```
//! use warpsmith_codegen::{Options, compile};
//!
//! let ir = "
//!     define ptx_kernel void @answer(ptr addrspace(1) %out) {
//!       store i32 42, ptr addrspace(1) %out
//!       ret void
//!     }";
//! let ptx = compile(ir, &Options::from_flags(["-mcpu=sm_80"])?)?;
//! assert!(ptx.contains(".visible .entry answer("));
//! # Ok::<(), warpsmith_codegen::Error>(())
//! ```
//!
//! The same input gives the same output. A call keeps no state, so any number may run at once, and reads no file
//! unless [`Options::emit_source`] asks for the sources.

mod abi;
mod atomics;
mod builtin;
mod debug;
mod edges;
mod emit;
mod error;
mod inline_ptx;
mod intrinsics;
mod least_target;
mod leaves;
mod legalize;
mod link_time;
mod loops;
mod lower;
mod names;
mod nvvm;
mod optimize;
mod pass;
mod pipeline;
mod select;
mod target;

pub use builtin::llvm_intrinsics;
pub use error::{Error, ErrorKind, Note};
pub use intrinsics::{NvvmIntrinsic, nvvm_intrinsics};
pub use least_target::{least_target, target_lacks};
pub use legalize::call_libdevice;
use warpsmith_ir::Module;
pub use warpsmith_targets::{DivPrecision, Driver, FpContract, OptLevel, Options, Target};

/// Compiles the text of an IR module, in the spelling of any LLVM release, and returns the text of its PTX.
///
/// Nothing is linked in: a call of libdevice stays a call of an `.extern` function. To link, parse the module with
/// [`warpsmith_ir`], link it there, and pass it to [`compile_module`].
pub fn compile(ir: &str, options: &Options) -> Result<String, Error> {
    let module = warpsmith_ir::parse(ir).map_err(|error| Error::invalid(error.place, error.message))?;
    warpsmith_ir::verify(&module).map_err(|error| Error::invalid(error.place, error.message))?;
    compile_module(module, options)
}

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
    pipeline::run(module, options, notes).map(|emitted| emitted.text)
}
