//! Looks back from a store in the IR to all that may bear on it.

use std::collections::{BTreeSet, HashSet};

use warpsmith_ir::{Body, Global, Inst, InstData, Module, Op, Value};

pub(super) fn instruction_at(module: &Module, line: u32) -> Option<(Global, &Body, Inst)> {
    let in_body = |(function, body): (Global, &'_ Body)| {
        Some((function, body.all_insts().find(|&inst| body[inst].place.line == line)?))
    };
    let (function, inst) = module.definitions().filter(|_| line != 0).find_map(in_body)?;
    Some((function, module.bodies[function].as_ref()?, inst))
}

/// The lines that may bear on the instruction on `line`, or `None` if that could be any. They are what it uses, what
/// the branches of its function use, and the variables.
pub(crate) fn ir_slice(module: &Module, line: u32) -> Option<BTreeSet<u32>> {
    let (function, body, start) =
        instruction_at(module, line).filter(|(function, ..)| module.kernels().contains(function))?;
    let mut pending: Vec<Inst> = body.order.iter().filter_map(|&block| body.terminator(block)).chain([start]).collect();
    let (mut seen, mut lines) = (HashSet::new(), BTreeSet::from([module.globals[function].place.line]));
    let written = body.all_insts().flat_map(|inst| written_pointers(&body[inst]));
    let stored_to: HashSet<Value> = written.map(|&pointer| root(body, pointer)).collect();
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

/// The operands that `data` may write through. For a call, such as `memcpy`, that is any argument.
fn written_pointers(data: &InstData) -> &[Value] {
    let positions = match data.op {
        Op::Store { .. } => 1..2,
        Op::AtomicRmw { .. } | Op::CmpXchg { .. } => 0..1,
        Op::Call { .. } => 1..data.operands.len(),
        _ => 0..0,
    };
    data.operands.get(positions).unwrap_or_default()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anything_may_bear_on_a_load_of_what_a_call_wrote() {
        let slice_after = |first: &str| {
            let text = format!(
                "define ptx_kernel void @k(ptr %out) {{
                   {first}
                   %value = load i32, ptr @g
                   store i32 %value, ptr %out
                   ret void
                 }}
                 @g = global i32 0"
            );
            ir_slice(&warpsmith_ir::parse(&text).unwrap(), 4)
        };
        assert_eq!(slice_after("%unused = add i32 1, 2"), Some([1, 3, 4, 5].into()));
        assert_eq!(slice_after("call void @llvm.memmove.p0.p0.i32(ptr @g, ptr %out, i32 4, i1 false)"), None);
    }
}
