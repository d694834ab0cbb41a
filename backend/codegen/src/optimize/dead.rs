//! Removes what nothing needs: instructions, cycles of phis among them, and hints.

use cranelift_entity::EntityRef;
use warpsmith_ir::{InstData, Op};

use super::effects::Effect;
use crate::error::Result;
use crate::pass::Function;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Liveness {
    Unseen,
    /// Nothing had used it when the sweep came by.
    Passed,
    Live,
}

/// Removes every instruction that no effect depends on.
///
/// One sweep from the end meets most uses before their definitions. A definition that it has passed already, as one that
/// comes round a loop, is followed when it turns out to be live.
pub(crate) fn remove_dead_code(function: &mut Function) -> Result {
    let (cx, callees, body) = (&function.unit.module.cx, &function.unit.callees, &mut function.body);
    let mut liveness = vec![Liveness::Unseen; body.insts.len()];
    let mut late = Vec::new();
    for &block in body.order.iter().rev() {
        for &root in body[block].insts.iter().rev() {
            if liveness[root.index()] != Liveness::Live && Effect::of(cx, callees, &body[root]).is_removable() {
                liveness[root.index()] = Liveness::Passed;
                continue;
            }
            liveness[root.index()] = Liveness::Live;
            let mut next = Some(root);
            while let Some(inst) = next {
                for used in body[inst].operands.iter().map(|operand| operand.inst_or(inst)) {
                    if std::mem::replace(&mut liveness[used.index()], Liveness::Live) == Liveness::Passed {
                        late.push(used);
                    }
                }
                next = late.pop();
            }
        }
    }
    for &block in &body.order {
        body.blocks[block].insts.retain(|inst| liveness[inst.index()] == Liveness::Live);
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
