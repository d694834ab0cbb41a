//! The order of the passes.

use warpsmith_ir::Module;

use crate::error::Result;
use crate::pass::Unit;
use crate::{Note, Options, Target, atomics, emit, legalize, lower, nvvm, optimize};

pub(crate) fn run(mut module: Module, options: &Options, notes: &mut dyn FnMut(Note)) -> Result<emit::Emitted> {
    let target = Target::resolve(options, &module)?;
    module.make_pointers_opaque();
    let mut unit = Unit::new(module, options, &target, notes);

    lower::refuse_inexpressible(&unit.module)?;
    lower::remove_entry_phis(&mut unit.module);
    unit.run("convergence", lower::remove_convergence_tokens)?;
    unit.run("exports", lower::exports)?;
    unit.run("libdevice", |unit| {
        legalize::call_libdevice(&mut unit.module, options);
        Ok(())
    })?;
    unit.run("upgrade", nvvm::upgrade)?;
    unit.run("reflect", nvvm::reflect)?;
    unit.run("parameters", lower::parameters)?;
    unit.run("constructors", lower::constructors)?;
    unit.run("varargs", lower::varargs)?;

    let optimizes = options.optimizes();
    if optimizes {
        unit.optimize("inline", optimize::inline_calls)?;
    }

    unit.for_each_function(|function| {
        function.run("allocas", lower::hoist_allocas)?;
        if optimizes {
            function.optimize("hints", optimize::remove_hints)?;
            function.optimize("slots", optimize::promote_slots)?;
        }
        let size = function.body.insts.len();
        function.run("byval", lower::byval)?;
        if optimizes && function.body.insts.len() > size {
            function.optimize("slots", optimize::promote_slots)?;
        }
        function.run("messages", nvvm::report)?;
        function.run("atomic-spaces", optimize::infer_spaces_of_atomics)?;
        function.run("atomics", atomics::expand)?;
        function.run("legalize", legalize::run)?;
        // The first targets have no generic addresses.
        if !function.unit.target.has(20, 20) {
            function.run("spaces", optimize::infer_spaces)?;
        } else if optimizes {
            function.optimize("spaces", optimize::infer_spaces)?;
        }
        if optimizes {
            function.optimize("simplify", optimize::simplify)?;
            function.optimize("widen", optimize::widen_accesses)?;
            function.optimize("strides", optimize::step_pointers)?;
            function.optimize("latches", optimize::branch_to_returns)?;
        }
        function.run("dead-code", optimize::remove_dead_code)?;
        Ok(())
    })?;

    unit.check_printed_passes()?;
    unit.announce("emit");
    emit::module(&mut unit)
}
