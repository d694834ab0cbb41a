//! Looks back from a store in the IR to where its value came from.

use std::collections::{BTreeSet, HashSet};

use warpsmith_ir::{Body, Global, Inst, Module, Op, Value};

fn instruction_at(module: &Module, line: u32) -> Option<(Global, &Body, Inst)> {
    let in_body = |(function, body): (Global, &'_ Body)| {
        Some((function, body.all_insts().find(|&inst| body[inst].place.line == line)?))
    };
    let (function, inst) = module.definitions().filter(|_| line != 0).find_map(in_body)?;
    Some((function, module.bodies[function].as_ref()?, inst))
}

/// The line that computes what the store on `line` stores.
pub(super) fn ir_origin(module: &Module, line: u32) -> Option<u32> {
    let (_, body, store) = instruction_at(module, line)?;
    let stored = match body[store].op {
        Op::Store { .. } => body[store].operands.first(),
        _ => body[store].operands.last(),
    };
    Some(body.definition(*stored?)?.place.line)
}

/// The lines that may bear on the instruction on `line`, or `None` if that could be any. They are what it uses, what
/// the branches of its function use, and the variables.
pub(crate) fn ir_slice(module: &Module, line: u32) -> Option<BTreeSet<u32>> {
    let (function, body, start) =
        instruction_at(module, line).filter(|(function, ..)| module.kernels().contains(function))?;
    let mut pending: Vec<Inst> = body.order.iter().filter_map(|&block| body.terminator(block)).chain([start]).collect();
    let (mut seen, mut lines) = (HashSet::new(), BTreeSet::from([module.globals[function].place.line]));
    let stored_to: HashSet<Value> =
        body.all_insts().filter_map(|inst| Some(root(body, written_pointer(body, inst)?))).collect();
    while let Some(inst) = pending.pop() {
        let data = &body[inst];
        let calls_code = data.op.signature().is_some()
            && module.cx.as_global(data.operands[0]).is_none_or(|callee| module.is_defined(callee));
        let reloads = matches!(data.op, Op::Load { .. }) && {
            let base = root(body, data.operands[0]);
            stored_to.contains(&base) || base.as_inst().is_some()
        };
        if calls_code || reloads {
            return None;
        }
        lines.insert(data.place.line);
        pending.extend(data.operands.iter().filter_map(|operand| operand.as_inst()).filter(|&used| seen.insert(used)));
    }
    Some(lines)
}

fn written_pointer(body: &Body, inst: Inst) -> Option<Value> {
    match body[inst].op {
        Op::Store { .. } => body[inst].operands.get(1).copied(),
        Op::AtomicRmw { .. } | Op::CmpXchg { .. } => body[inst].operands.first().copied(),
        _ => None,
    }
}

/// The pointer that `pointer` is an offset or a cast of.
pub(crate) fn root(body: &Body, mut pointer: Value) -> Value {
    /// Unreachable code may use its own result, so a chain need not end.
    const LONGEST_CHAIN: usize = 64;
    for _ in 0..LONGEST_CHAIN {
        match body.definition(pointer) {
            Some(data) if matches!(data.op, Op::GetElementPtr { .. } | Op::Cast(_)) => pointer = data.operands[0],
            _ => break,
        }
    }
    pointer
}
