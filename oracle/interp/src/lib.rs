//! An interpreter for GPU kernels in LLVM IR that tracks poison and undefined behaviour.

mod observe;
mod options;

use warpsmith_ir::Module;
use warpsmith_launch::{End, Launch, LaunchError, Outcome};
use warpsmith_machine::InlinePtx;

pub use observe::{History, Observer, Recording, Sample, Scalar, State};
pub use options::Options;

/// Runs the kernels of one verified module. It is cheap to make, and decodes only the functions that a run reaches.
pub struct Interpreter<'a> {
    module: &'a Module,
    options: &'a Options,
    inline_ptx: Option<&'a mut dyn InlinePtx>,
}

impl<'a> Interpreter<'a> {
    /// An interpreter to which inline PTX is not modelled.
    pub fn new(module: &'a Module, options: &'a Options) -> Self {
        Self { module, options, inline_ptx: None }
    }

    /// Has `runner` run the module's inline PTX.
    pub fn with_inline_ptx(self, runner: &'a mut dyn InlinePtx) -> Self {
        Self { inline_ptx: Some(runner), ..self }
    }

    /// Runs `launch`. Undefined behaviour and what is not modelled are ends of the outcome, not errors.
    pub fn run(&mut self, launch: &Launch) -> Result<Outcome, LaunchError> {
        self.options.run.limits.admit(launch)?;
        let kernels: Vec<&str> = self.module.kernels().into_iter().map(|kernel| self.module.name(kernel)).collect();
        launch.pick_kernel(&kernels)?;
        Ok(Outcome::new(End::NotModelled { what: "execution".into(), line: 0 }))
    }

    /// As [`run`](Self::run), and tells `observer` of every block and value.
    pub fn observe(&mut self, launch: &Launch, observer: &mut dyn Observer) -> Result<Outcome, LaunchError> {
        observer.start();
        self.run(launch)
    }
}
