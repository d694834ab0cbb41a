//! Removes what nothing needs: instructions, cycles of phis among them, and hints.

use cranelift_entity::EntityRef;
use warpsmith_ir::{Inst, Op};

use super::effects::Effect;
use crate::error::Result;
use crate::pass::Function;

/// Removes every instruction that no effect depends on.
pub(crate) fn remove_dead_code(function: &mut Function) -> Result {
    let (cx, callees, body) = (&function.unit.module.cx, &function.unit.callees, &mut function.body);
    let mut is_live = vec![false; body.insts.len()];
    let mut pending: Vec<Inst> =
        body.all_insts().filter(|&inst| !Effect::of(cx, callees, &body[inst]).is_removable()).collect();
    pending.iter().for_each(|inst| is_live[inst.index()] = true);
    while let Some(inst) = pending.pop() {
        let operands = body[inst].operands.iter().filter_map(|operand| operand.as_inst());
        pending.extend(operands.filter(|operand| !std::mem::replace(&mut is_live[operand.index()], true)));
    }
    for &block in &body.order {
        body.blocks[block].insts.retain(|inst| is_live[inst.index()]);
    }
    Ok(())
}

/// Removes the calls that need no code, and debug records, so that neither keeps a value alive or in memory.
pub(crate) fn remove_hints(function: &mut Function) -> Result {
    let (cx, callees, body) = (&function.unit.module.cx, &function.unit.callees, &mut function.body);
    for &block in &body.order {
        body.blocks[block].insts.retain(|&inst| match body.insts[inst].op {
            Op::DebugRecord { .. } => false,
            _ => callees
                .builtin(cx, &body.insts[inst])
                .is_none_or(|builtin| !builtin.does_nothing() && !builtin.is_debug_record()),
        });
    }
    Ok(())
}
