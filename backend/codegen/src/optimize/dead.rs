//! Removes what nothing needs: instructions, cycles of phis among them, and hints.

use cranelift_entity::EntityRef;
use warpsmith_ir::{InstData, Op};

use super::effects::Effect;
use crate::error::Result;
use crate::pass::Function;

/// Removes every instruction that no effect depends on.
pub(crate) fn remove_dead_code(function: &mut Function) -> Result {
    let (cx, callees, body) = (&function.unit.module.cx, &function.unit.callees, &mut function.body);
    let mut is_live = vec![false; body.insts.len()];
    // One root at a time, so that its operands are still in the cache when they are followed.
    let mut pending = Vec::new();
    for root in body.all_insts().filter(|&inst| !Effect::of(cx, callees, &body[inst]).is_removable()) {
        is_live[root.index()] = true;
        pending.push(root);
        while let Some(inst) = pending.pop() {
            for used in body[inst].operands.iter().filter_map(|operand| operand.as_inst()) {
                if !std::mem::replace(&mut is_live[used.index()], true) {
                    pending.push(used);
                }
            }
        }
    }
    for &block in &body.order {
        body.blocks[block].insts.retain(|inst| is_live[inst.index()]);
    }
    Ok(())
}

/// Removes the calls that need no code, and debug records, so that neither keeps a value alive or in memory.
pub(crate) fn remove_hints(function: &mut Function) -> Result {
    let (cx, callees, body) = (&function.unit.module.cx, &function.unit.callees, &mut function.body);
    let is_hint = |data: &InstData| match data.op {
        Op::DebugRecord { .. } => true,
        _ => callees.builtin(cx, data).is_some_and(|builtin| builtin.does_nothing() || builtin.is_debug_record()),
    };
    if body.insts.values().any(is_hint) {
        for &block in &body.order {
            body.blocks[block].insts.retain(|&inst| !is_hint(&body.insts[inst]));
        }
    }
    Ok(())
}
