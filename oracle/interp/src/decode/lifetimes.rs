//! The stack slots whose lifetime starts only at a call of `llvm.lifetime.start`.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Body, CastOp, Inst, Module, Op, Value};

/// How many casts are looked through to find the slot.
const MOST_CASTS: usize = 4;

/// Each such `alloca` of `body`, with the size that the call states, if it states one.
pub(super) fn late_slots(module: &Module, body: &Body) -> FxHashMap<Inst, Option<u64>> {
    let cx = &module.cx;
    let started = |inst: Inst| {
        let call = &body[inst];
        let callee = call.op.signature().and_then(|_| cx.as_global(call.operands[0]))?;
        if !module.name(callee).starts_with("llvm.lifetime.start") {
            return None;
        }
        let (&pointer, before) = call.arguments(cx).split_last()?;
        let size = before.first().and_then(|&size| cx.as_uint(size));
        Some((slot_behind_casts(body, pointer)?, size.map(|size| size as u64)))
    };
    body.all_insts().filter_map(started).collect()
}

fn slot_behind_casts(body: &Body, mut pointer: Value) -> Option<Inst> {
    for _ in 0..=MOST_CASTS {
        let data = body.definition(pointer)?;
        match data.op {
            Op::Alloca { .. } => return pointer.as_inst(),
            Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => pointer = data.operands[0],
            _ => return None,
        }
    }
    None
}
