//! Optimisation, of only what ptxas does not do itself. Each pass is one sweep, or a few, and linear in its input.
//!
//! No pass moves, copies or merges a convergent operation: see [`effects::Effect`].

mod branches;
mod dead;
mod effects;
mod fold;
mod simplify;

pub(crate) use branches::remove_unreachable_blocks;
pub(crate) use dead::remove_dead_code;
pub(crate) use fold::{fold, is_signed};
pub(crate) use simplify::{fold_constants, high_product, simplify};
