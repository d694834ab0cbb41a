//! What NVVM adds to LLVM IR, apart from instructions: annotations, reflection, and intrinsics that are plain IR.

mod annotations;
mod handle;
mod launch_bounds;
mod reflect;
mod upgrade;

pub(crate) use annotations::{Annotations, call_align};
pub(crate) use reflect::{reflect, report};
pub(crate) use upgrade::upgrade;
