//! The passes. Each proposes edits; [`Search`] drops what is invalid or no simpler, and tests the rest.

mod blocks;
mod globals;
mod initializers;
mod inline;
mod instructions;
mod isolate;
mod launch;
mod names;
mod operands;
mod signatures;
mod trimmings;
mod types;
mod window;

use crate::Error;
use crate::candidate::Draft;
use crate::search::Search;

pub(crate) type Outcome = Result<(), Error>;

pub(crate) struct Pass {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&mut Search) -> Outcome,
    /// Whether it is only for cases with a launch, or only for those without.
    with_launch: Option<bool>,
}

impl Pass {
    pub(crate) fn applies(&self, draft: &Draft) -> bool {
        self.with_launch.is_none_or(|wanted| wanted == draft.launch.is_some())
    }
}

const fn any(name: &'static str, run: fn(&mut Search) -> Outcome) -> Pass {
    Pass { name, run, with_launch: None }
}

const fn compiled(name: &'static str, run: fn(&mut Search) -> Outcome) -> Pass {
    Pass { name, run, with_launch: Some(false) }
}

const fn launched(name: &'static str, run: fn(&mut Search) -> Outcome) -> Pass {
    Pass { name, run, with_launch: Some(true) }
}

/// The order of the first round, with the long shots that gain most at the top.
pub(crate) const LADDER: &[Pass] = &[
    compiled("single instructions", isolate::single_instructions),
    compiled("the function in the message", globals::named_function),
    launched("the wrong thread's steps", window::windows),
    launched("what the kernel does not use", globals::unused_by_kernel),
    any("debug information", trimmings::debug_information),
    compiled("bodies", globals::bodies),
    any("globals", globals::globals),
    launched("one thread", launch::one_thread),
    launched("threads", launch::threads),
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

/// What takes out no instructions. It waits while the ladder still does, since there is less to try after that.
pub(crate) const POLISH: &[Pass] = &[
    any("unused parameters", signatures::unused_parameters),
    any("trimmings", trimmings::trimmings),
    any("initializers", initializers::initializers),
    any("types", types::types),
    any("parameters and results", signatures::parameters_and_results),
    any("operands", operands::operands),
    launched("buffers", launch::buffers),
    launched("numbers", launch::numbers),
];

/// Run once at the fixed point, in this order.
pub(crate) const FINISH: &[Pass] = &[any("names", names::names), any("flags", trimmings::flags)];
