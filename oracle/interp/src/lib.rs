//! An interpreter for GPU kernels in LLVM IR. It gives all that the IR allows: one legal result, and beside it which
//! other bytes are legal too. It reports undefined behaviour and data races, and names what it has no model of.
//!
//! ```
//! use warpsmith_interp::{Interpreter, Options};
//! use warpsmith_launch::Launch;
//!
//! let module = warpsmith_ir::parse(
//!     "define ptx_kernel void @double(ptr %out) {
//!        %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
//!        %byte = trunc i32 %thread to i8
//!        %twice = shl nuw i8 %byte, 7
//!        %slot = getelementptr i8, ptr %out, i32 %thread
//!        store i8 %twice, ptr %slot
//!        ret void
//!      }",
//! )?;
//! let launch = Launch::parse("block = 3\n[[arg]]\ntype = \"u8\"\nzeros = 3\n")?;
//! let outcome = Interpreter::new(&module, &Options::default()).run(&launch)?;
//! // The third thread shifted a bit out, so it stored poison.
//! assert_eq!(outcome.buffers[0].hex(), "0080??");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assembly;
mod asynchronous;
mod audit;
mod bank;
mod block_limits;
mod code;
mod decode;
mod evaluate;
mod exec;
mod matrix;
mod observe;
mod options;
mod pointers;
mod provenance;
mod scalar;
mod setup;
mod shadow;
mod taint;
mod tensor_core;
mod texture;

use warpsmith_ir::{Global, Module};
use warpsmith_launch::{End, Launch, LaunchError, Outcome};
use warpsmith_machine::InlinePtx;

pub use block_limits::BlockLimits;
pub use observe::{History, Observer, Recording, Sample, Scalar, State};
pub use options::Options;
pub use texture::opaque_variables;

/// Runs the kernels of one verified module. A run decodes only the functions that it calls.
pub struct Interpreter<'a> {
    module: &'a Module,
    options: &'a Options,
    kernels: Vec<Global>,
    inline_ptx: Option<&'a mut dyn InlinePtx>,
}

impl<'a> Interpreter<'a> {
    /// An interpreter to which inline PTX is not modelled.
    pub fn new(module: &'a Module, options: &'a Options) -> Self {
        Self { module, options, kernels: module.kernels(), inline_ptx: None }
    }

    /// Has `runner` run the module's inline PTX.
    pub fn with_inline_ptx(self, runner: &'a mut dyn InlinePtx) -> Self {
        Self { inline_ptx: Some(runner), ..self }
    }

    /// Runs `launch`. Undefined behaviour and what is not modelled are ends of the outcome, not errors.
    pub fn run(&mut self, launch: &Launch) -> Result<Outcome, LaunchError> {
        self.prepare(launch, None, false)?.execute(launch)
    }

    /// As [`run`](Self::run), and tells `observer` of every block and value.
    pub fn observe(&mut self, launch: &Launch, observer: &mut dyn Observer) -> Result<Outcome, LaunchError> {
        self.prepare(launch, Some(observer), false)?.execute(launch)
    }

    /// Runs `launch` several times more slowly, and ends at the first promise about memory that it breaks: `noalias`,
    /// `readonly`, `memory(…)`, `dereferenceable`, `align`, `!invariant.load`, an alias scope or a TBAA tag. The other
    /// runs trust those. Only an audit that comes to the end of the run shows that all are kept.
    pub fn audit(&mut self, launch: &Launch) -> Result<End, LaunchError> {
        Ok(self.prepare(launch, None, true)?.execute(launch)?.end)
    }

    /// Runs `launch`, and names all that is not modelled in the functions that it enters, whether it is reached or not.
    pub fn not_modelled(&mut self, launch: &Launch) -> Result<Vec<String>, LaunchError> {
        self.prepare(launch, None, false)?.not_modelled(launch)
    }

    fn prepare<'r>(
        &'r mut self,
        launch: &Launch,
        observer: Option<&'r mut dyn Observer>,
        audits: bool,
    ) -> Result<exec::Run<'r>, LaunchError> {
        let names: Vec<&str> = self.kernels.iter().map(|&kernel| self.module.name(kernel)).collect();
        let kernel = match launch.pick_kernel(&names) {
            Ok(position) => self.kernels[position],
            Err(error) => launch.kernel.as_deref().and_then(|alias| self.module.find_kernel(alias)).ok_or(error)?,
        };
        if let Some(refusal) = BlockLimits::of(self.module, kernel).refusal(launch.block, launch.threads_per_block()) {
            return Err(LaunchError::Mismatch(refusal));
        }
        // The cast shortens the lifetime of the trait object to that of the run.
        let inline_ptx = self.inline_ptx.as_deref_mut().map(|runner| runner as _);
        Ok(exec::Run::new(self.module, self.options, kernel, inline_ptx, observer, audits))
    }
}
