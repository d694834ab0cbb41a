//! The order of the passes.

use warpsmith_ir::Module;

use crate::error::Result;
use crate::pass::Unit;
use crate::{Note, Options, Target, atomics, emit, legalize, lower, nvvm, optimize};

pub(crate) fn run(mut module: Module, options: &Options, notes: &mut dyn FnMut(Note)) -> Result<String> {
    let target = Target::resolve(options, &module)?;
    module.make_pointers_opaque();
    let mut unit = Unit::new(module, options, &target, notes);

    lower::refuse_inexpressible(&unit.module)?;
    unit.run("upgrade", nvvm::upgrade)?;
    unit.run("reflect", nvvm::reflect)?;
    unit.run("parameters", lower::parameters)?;
    unit.run("constructors", lower::constructors)?;
    unit.run("varargs", lower::varargs)?;

    // Then, where the options optimise: early function passes, and inlining.

    unit.for_each_function(|function| {
        function.run("byval", lower::byval)?;
        function.run("messages", nvvm::report)?;
        function.run("atomics", atomics::expand)?;
        function.run("legalize", legalize::run)?;
        if options.optimizes() {
            function.run("simplify", optimize::simplify)?;
        }
        function.run("dead-code", optimize::remove_dead_code)?;
        Ok(())
    })?;

    unit.check_printed_passes()?;
    emit::module(&mut unit)
}
