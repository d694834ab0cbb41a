//! The order of the passes.

use warpsmith_ir::Module;

use crate::error::Result;
use crate::pass::Unit;
use crate::{Note, Options, Target, atomics, legalize, nvvm, optimize};

pub(crate) fn run(module: Module, options: &Options, notes: &mut dyn FnMut(Note)) -> Result<String> {
    let target = Target::resolve(options, &module)?;
    let mut unit = Unit::new(module, options, &target, notes);

    unit.run("upgrade", nvvm::upgrade)?;
    unit.run("reflect", nvvm::reflect)?;
    // Module passes that come first: constructors, varargs.

    // Then, where the options optimise: early function passes, and inlining.

    unit.for_each_function(|function| {
        // Then for each function: function.run("byval", …), optimisation, atomics, legalisation, late optimisation.
        function.run("messages", nvvm::report)?;
        function.run("atomics", atomics::expand)?;
        function.run("legalize", legalize::run)?;
        if options.optimizes() {
            function.run("simplify", optimize::simplify)?;
        }
        function.run("dead-code", optimize::remove_dead_code)?;
        Ok(())
    })?;

    Err(crate::Error::internal(Default::default(), "selection is not there yet"))
}
