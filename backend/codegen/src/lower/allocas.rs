//! Moves an `alloca` to the entry block, where one piece of memory serves each time that it runs.
//!
//! An `alloca` gives fresh memory whenever it runs (LangRef, "'alloca' Instruction"). That takes a dynamic stack, which
//! old targets lack and which a long loop overflows. But the memory of an earlier run can be used again if nothing can
//! still reach it: if it has been freed, or if its address is kept only in values that the next run defines anew.

use cranelift_entity::{EntitySet, SecondaryMap};
use warpsmith_ir::{Block, CastOp, Cfg, Inst, InstData, Op, Value};

use crate::builtin::{Builtin, Callee};
use crate::error::Result;
use crate::pass::Function;

/// How many blocks the searches for a `stackrestore` may visit in all, for each block of the function.
const VISITS_PER_BLOCK: usize = 32;

pub(crate) fn hoist_allocas(function: &mut Function) -> Result {
    let (cx, body) = (&function.unit.module.cx, &function.body);
    let has_fixed_size = |data: &InstData| {
        matches!(data.op, Op::Alloca { .. }) && data.operands.iter().all(|&count| cx.as_uint(count).is_some())
    };
    let mut later_insts = body.order[1..].iter().flat_map(|&block| &body[block].insts);
    if !later_insts.any(|&inst| has_fixed_size(&body[inst])) {
        return Ok(());
    }
    let cfg = function.edges.of(body);
    let captured = captured_allocas(function, &cfg);
    let mut budget = VISITS_PER_BLOCK * body.order.len();
    let mut hoisted = Vec::new();
    for &block in &cfg.reverse_postorder()[1..] {
        let mut is_freed = false;
        for (position, &inst) in body[block].insts.iter().enumerate() {
            if function.unit.callees.builtin(cx, &body[inst]) == Some(Builtin::StackSave) {
                is_freed = is_restored_on_every_cycle(function, &cfg, (block, position), &mut budget);
            } else if restored_mark(function, inst).is_some() {
                is_freed = false;
            } else if has_fixed_size(&body[inst]) && (is_freed || !captured.contains(inst)) {
                hoisted.push(inst);
            }
        }
    }
    let mut is_hoisted = EntitySet::new();
    is_hoisted.extend(hoisted.iter().copied());
    let body = &mut function.body;
    for &block in cfg.reverse_postorder() {
        body[block].insts.retain(|&inst| !is_hoisted.contains(inst));
    }
    let entry = body.entry();
    body[entry].insts.splice(..0, hoisted);
    Ok(())
}

/// The `alloca`s whose address may outlast their next run: it is stored, given away, or passes through a phi.
fn captured_allocas(function: &Function, cfg: &Cfg) -> EntitySet<Inst> {
    let body = &function.body;
    let insts = || cfg.reverse_postorder().iter().flat_map(|&block| body[block].insts.iter().copied());
    let mut roots = SecondaryMap::<Inst, Option<Inst>>::new();
    for inst in insts() {
        roots[inst] = match body[inst].op {
            Op::Alloca { .. } => Some(inst),
            op if derives_address(op) => body[inst].operands[0].as_inst().and_then(|base| roots[base]),
            _ => None,
        };
    }
    let mut captured = EntitySet::new();
    for data in insts().map(|inst| &body[inst]) {
        for (position, operand) in data.operands.iter().enumerate() {
            let root = operand.as_inst().and_then(|pointer| roots[pointer]);
            captured.extend(root.filter(|_| captures(function, data, position)));
        }
    }
    captured
}

fn derives_address(op: Op) -> bool {
    matches!(op, Op::GetElementPtr { .. } | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast))
}

/// Whether `data` may keep the pointer that is its operand at `position`.
fn captures(function: &Function, data: &InstData, position: usize) -> bool {
    match data.op {
        Op::Load { .. } | Op::ICmp(_) | Op::DebugRecord { .. } => false,
        Op::Store { .. } => position == 0,
        Op::AtomicRmw { .. } | Op::CmpXchg { .. } => position != 0,
        Op::Call { signature, .. } if position > 0 => {
            let module = &function.unit.module;
            let declared = match function.unit.callees.of(&module.cx, data) {
                Some(Callee::Builtin(Builtin::Memcpy | Builtin::Memmove | Builtin::Memset)) => return false,
                Some(Callee::Builtin(builtin)) => return !builtin.does_nothing(),
                Some(Callee::Direct(callee)) if module.name(callee) == "vprintf" => return false,
                Some(Callee::Direct(callee)) => module.globals[callee].signature(),
                _ => None,
            };
            let mut sets =
                declared.into_iter().chain([signature]).map(|it| module.cx.signature(it).param(position - 1));
            !sets.any(|set| {
                module.cx.has_attribute(set, "nocapture")
                    || module.cx.has_attribute(set, "byval")
                    || module.cx.attribute_text(set, "captures") == Some("none")
            })
        }
        op => !derives_address(op),
    }
}

/// What `inst` restores the stack to, if it is a `stackrestore`.
fn restored_mark(function: &Function, inst: Inst) -> Option<Value> {
    let data = &function.body[inst];
    let builtin = function.unit.callees.builtin(&function.unit.module.cx, data)?;
    (builtin == Builtin::StackRestore).then(|| data.operands[1])
}

/// Whether every path from the `stacksave` at `position` of `start` back to it restores what it saved.
fn is_restored_on_every_cycle(
    function: &Function,
    cfg: &Cfg,
    (start, position): (Block, usize),
    budget: &mut usize,
) -> bool {
    let body = &function.body;
    let mark = Some(body[start].insts[position].into());
    let restores = |insts: &[Inst]| insts.iter().any(|&inst| restored_mark(function, inst) == mark);
    if restores(&body[start].insts[position..]) {
        return true;
    }
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending = cfg.successors(start).to_vec();
    while let Some(block) = pending.pop() {
        if block == start || *budget == 0 {
            return false;
        }
        *budget -= 1;
        if seen.insert(block) && !restores(&body[block].insts) {
            pending.extend(cfg.successors(block));
        }
    }
    true
}
