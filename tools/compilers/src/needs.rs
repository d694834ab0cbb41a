//! The target and the PTX version that a module needs. The own back end knows what each has, so it is asked.

use std::panic::{self, AssertUnwindSafe};

use warpsmith_ir::{Global, Module, Type};
use warpsmith_ptx::{Target as Cpu, Version};
use warpsmith_targets::{Options, Target};

use crate::{Failure, FailureKind};

/// The first version that llc can be asked for, and so one that it needs no asking for.
const OLDEST: Version = Version::new(3, 2);

/// `None` also where the back end panics, which is no concern of the compiler on trial.
fn ask<T>(module: &Module, options: &Options, question: impl FnOnce(Module) -> Option<T>) -> Option<T> {
    let mut module = module.clone();
    // How debug information is written, and so the version that it needs, is each compiler's own choice.
    module.strip_debug_info();
    warpsmith_codegen::call_libdevice(&mut module, options);
    panic::catch_unwind(AssertUnwindSafe(|| question(module))).ok()?
}

fn least(module: &Module, options: &Options) -> Option<(Cpu, Version)> {
    ask(module, options, |module| warpsmith_codegen::least_target(&module, options).ok())
}

/// The oldest target that has all that `module` uses, where `options` name none and the default lacks something.
pub fn needed_cpu(module: &Module, options: &Options) -> Option<Cpu> {
    let default = Target::resolve(options, module).ok().filter(|_| options.cpu.is_none())?;
    let (cpu, _) = least(module, options)?;
    let is_in_version = options.ptx_version.is_none_or(|version| cpu.least_version() <= version);
    (cpu != default.cpu && is_in_version).then_some(cpu)
}

/// The PTX version that the code needs or its functions name, where that is above the first that has `target`.
pub(crate) fn needed_version(module: &Module, options: &Options, target: &Target) -> Option<Version> {
    let mut options = options.clone();
    options.cpu = Some(target.cpu);
    least(module, &options)
        .map(|(_, version)| version)
        .filter(|&version| version > target.cpu.least_version().max(OLDEST))
}

pub(crate) fn lack(module: &Module, options: &Options) -> Option<Failure> {
    let gives_a_value = |&kernel: &Global| {
        let signature = module.globals[kernel].signature().map(|signature| module.cx.signature(signature).ty);
        signature.and_then(|ty| module.cx.as_function(ty)).is_some_and(|function| function.result != Type::VOID)
    };
    if let Some(kernel) = module.kernels().into_iter().find(gives_a_value) {
        let why = format!("the kernel `{}` returns a value, which no target allows", module.name(kernel));
        return Some(Failure::new(FailureKind::Rejected, why));
    }
    let lack = ask(module, options, |module| warpsmith_codegen::target_lacks(module, options))?;
    Some(Failure::new(FailureKind::Rejected, lack.to_string()))
}
