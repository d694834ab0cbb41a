//! The order of the passes.

use warpsmith_ir::Module;

use crate::error::Result;
use crate::pass::Unit;
use crate::{Note, Options, Target};

pub(crate) fn run(module: Module, options: &Options, notes: &mut dyn FnMut(Note)) -> Result<String> {
    let target = Target::resolve(options, &module)?;
    let mut unit = Unit::new(module, options, &target, notes);

    // Module passes that come first: unit.run("upgrade", …), reflect, constructors, varargs.

    // Then, where the options optimise: early function passes, and inlining.

    unit.for_each_function(|_function| {
        // Then for each function: function.run("byval", …), optimisation, atomics, legalisation, late optimisation.
        Ok(())
    })?;

    Err(crate::Error::internal(Default::default(), "selection is not there yet"))
}
