//! Promotes stack slots to registers.
//!
//! A slot qualifies if it is only loaded, stored, copied and cleared, all at constant offsets. It is cut into *pieces*
//! wherever an access starts or ends, so that each access covers whole pieces, and each piece becomes an SSA variable.

mod accesses;
mod phis;
mod rename;

use warpsmith_ir::Op;

use super::{fold_constants, remove_dead_code, remove_unreachable_blocks};
use crate::error::Result;
use crate::pass::Function;

/// A slot whose address is kept in another is promoted one round after that one.
const MOST_ROUNDS: usize = 4;

pub(crate) fn promote_slots(function: &mut Function) -> Result {
    for _ in 0..MOST_ROUNDS {
        let body = &function.body;
        if !body[body.entry()].insts.iter().any(|&inst| matches!(body[inst].op, Op::Alloca { .. })) {
            break;
        }
        let cfg = remove_unreachable_blocks(function);
        let Some(slots) = accesses::Slots::find(function, cfg.reverse_postorder()) else { break };
        let dominators = cfg.dominators(&function.body);
        let Some(phis) = phis::place(&mut function.body, &cfg, dominators, &slots.pieces) else { break };
        rename::promote(function, &slots, dominators, &phis);
        if !slots.address_was_stored {
            break;
        }
        fold_constants(function)?;
        remove_dead_code(function)?;
    }
    Ok(())
}
