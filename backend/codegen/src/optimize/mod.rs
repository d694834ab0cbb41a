//! Optimisation, of only what ptxas does not do itself. Each pass is one sweep, or a few, and linear in its input.
//!
//! No pass moves, copies or merges a convergent operation: see [`effects::Effect`].

mod aliases;
mod branches;
mod dead;
mod effects;
mod fold;
mod index;
mod inline;
mod latches;
mod simplify;
mod slots;
mod spaces;
mod strides;
mod widen;

pub(crate) use branches::{remove_unreachable_blocks, rename_predecessors};
pub(crate) use dead::{remove_dead_code, remove_hints};
pub(crate) use fold::{compare, fold, is_signed};
pub(crate) use inline::inline_calls;
pub(crate) use latches::branch_to_returns;
pub(crate) use simplify::{fold_constants, high_product, simplify};
pub(crate) use slots::promote_slots;
pub(crate) use spaces::{infer_spaces, infer_spaces_of_atomics};
pub(crate) use strides::step_pointers;
pub(crate) use widen::widen_accesses;
