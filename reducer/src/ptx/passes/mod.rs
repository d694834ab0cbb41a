//! The passes on PTX.

mod declarations;
mod instructions;
mod items;
mod rename;
mod results;

use super::Ptx;
use super::candidate::Draft;
use crate::engine::{Ladder, Pass};
use crate::launch::{buffers, numbers, threads};

fn is_launched(draft: &Draft) -> bool {
    draft.launch.is_some()
}

pub(super) const LADDER: Ladder<Ptx> = Ladder {
    shrink: &[
        Pass::new("debug information", items::debug_information),
        Pass::new("kernels", items::kernels),
        Pass::new("functions and variables", items::items),
        Pass::new("stores", instructions::stores).when(is_launched),
        Pass::new("threads", threads),
        Pass::new("instructions and what feeds them", instructions::cut_and_sweep),
        Pass::new("instructions", instructions::cut),
        Pass::new("forwarding", instructions::forward),
        Pass::new("earlier results", results::store_earlier).when(is_launched),
        Pass::new("constant results", results::to_constants).when(is_launched),
    ],
    polish: &[
        Pass::new("results from parameters", results::to_parameters).when(is_launched),
        Pass::new("equal results", results::to_equal_ones).when(is_launched),
        Pass::new("overwritten results", instructions::overwritten).when(is_launched),
        Pass::new("offsets", instructions::offsets).when(is_launched),
        Pass::new("declarations", declarations::unused),
        Pass::new("scopes", declarations::scopes),
        Pass::new("guards", instructions::guards),
        Pass::new("instructions behind a load", instructions::cut_to_loads).when(|draft| !is_launched(draft)),
        Pass::new("constants", instructions::constants),
        Pass::new("parameters", declarations::parameters),
        Pass::new("initializers and directives", items::details),
        Pass::new("buffers", buffers),
        Pass::new("numbers", numbers),
    ],
    finish: &[Pass::new("register counts", declarations::register_counts), Pass::new("names", rename::long_names)],
};
