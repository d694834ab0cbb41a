//! The passes. Each proposes edits; [`Search`] drops what is invalid or no simpler, and tests the rest.

mod assembly;
mod attributes;
mod blocks;
mod globals;
mod initializers;
mod inline;
mod instructions;
mod isolate;
mod names;
mod one_thread;
mod operands;
mod signatures;
mod types;
mod window;

use super::{Ir, Search};
use crate::engine::{Ladder, Outcome, Pass};
use crate::launch::{buffers, numbers, threads};

pub(super) const LADDER: Ladder<Ir> = Ladder { shrink: SHRINK, polish: POLISH, finish: FINISH };

/// Passes that only take away what a wrong value does not need. They neither move nor change that value.
pub(super) const ISOLATING: Ladder<Ir> = Ladder { shrink: ISOLATE, polish: &[], finish: &[] };

const fn any(name: &'static str, run: fn(&mut Search) -> Outcome) -> Pass<Ir> {
    Pass::new(name, run)
}

/// A pass for cases that are only compiled.
const fn compiled(name: &'static str, run: fn(&mut Search) -> Outcome) -> Pass<Ir> {
    any(name, run).when(|draft| draft.launch.is_none())
}

/// A pass for cases that are run.
const fn launched(name: &'static str, run: fn(&mut Search) -> Outcome) -> Pass<Ir> {
    any(name, run).when(|draft| draft.launch.is_some())
}

/// The shortcuts come first: where one works, it takes out nearly all in a few tests.
const SHRINK: &[Pass<Ir>] = &[
    compiled("single instructions", isolate::single_instructions),
    compiled("the function in the message", globals::named_function),
    launched("the wrong thread's steps", window::windows),
    launched("what the kernel does not use", globals::unused_by_kernel),
    any("debug information", attributes::debug_information),
    compiled("bodies", globals::bodies),
    any("globals", globals::globals),
    launched("one thread", one_thread::one_thread),
    launched("threads", threads),
    launched("what never ran", blocks::never_ran),
    any("dead code", instructions::dead_code),
    launched("effects", instructions::effects),
    any("instructions", instructions::cut),
    any("branches", blocks::branches),
    any("blocks", blocks::blocks),
    any("straight paths", blocks::merge),
    any("inlining", inline::inline),
    compiled("early returns", signatures::return_early),
    any("forwarding", instructions::forward),
    any("constant results", instructions::to_constants),
];

const ISOLATE: &[Pass<Ir>] = &[
    any("effects", instructions::effects),
    any("dead code", instructions::dead_code),
    any("what the kernel does not use", globals::unused_by_kernel),
];

const POLISH: &[Pass<Ir>] = &[
    any("unused parameters", signatures::unused_parameters),
    any("inline PTX", assembly::inline_ptx),
    any("attributes", attributes::attributes),
    any("initializers", initializers::initializers),
    any("types", types::types),
    any("parameters and results", signatures::parameters_and_results),
    any("operands", operands::operands),
    launched("buffers", buffers),
    launched("numbers", numbers),
];

const FINISH: &[Pass<Ir>] = &[any("names", names::names), any("flags", attributes::flags)];
