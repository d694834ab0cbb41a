//! NVVM's loads, atomics, fences, copies and pointer conversions.

use warpsmith_ir::{IntPredicate, RmwOp};
use warpsmith_machine::{Fence, Ordering, Scope, Semantics, Space};

use super::{Emitter, Invocation, Lowered, NVVM, Row, effect, look_up, malformed, need, nothing, one};
use crate::code::{Item, Items, Kind, Memory, Op};
use crate::scalar::int::IntOp;

pub(super) const ROWS: &[Row] = &[
    (NVVM, "ldg.global ldu.global", load),
    (NVVM, "atomic", atomic),
    (NVVM, "membar", membar),
    (NVVM, "fence.sc.cluster", |emit, _| effect(emit, Op::Memory(Memory::Fence(Fence::Membar(Scope::Cluster))))),
    (NVVM, "ptr internal.addrspace.wrap", convert_pointer),
    (NVVM, "isspacep.global isspacep.shared isspacep.local isspacep.const", is_in_space),
    (NVVM, "cp.async.ca.shared.global cp.async.cg.shared.global", copy_async),
    (NVVM, "cp.async.commit.group cp.async.wait.group cp.async.wait.all", wait_for_copies),
    (NVVM, "prefetch prefetchu applypriority nanosleep compiler.warn griddepcontrol pm.event setmaxnreg", nothing),
    (NVVM, "discard", discard),
    (NVVM, "exit", |emit, _| effect(emit, Op::Exit)),
];

const ATOMICS: [(&str, RmwOp); 9] = [
    ("add", RmwOp::Add),
    ("and", RmwOp::And),
    ("or", RmwOp::Or),
    ("xor", RmwOp::Xor),
    ("max", RmwOp::Max),
    ("min", RmwOp::Min),
    ("inc", RmwOp::UIncWrap),
    ("dec", RmwOp::UDecWrap),
    ("exch", RmwOp::Xchg),
];

const SCOPES: [(&str, Scope); 3] = [("cta", Scope::Block), ("gl", Scope::Gpu), ("sys", Scope::System)];

/// LLVM has the level in the name, and NVVM IR in an argument.
fn membar(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let scope = match call.args {
        [] => look_up(&SCOPES, call.suffix)?,
        _ => match emit.known(call.scalar(0)?) {
            Some(0) => Scope::Gpu,
            Some(1) => Scope::Block,
            Some(2) => Scope::System,
            Some(4) => Scope::Cluster,
            _ => return malformed(),
        },
    };
    effect(emit, Op::Memory(Memory::Fence(Fence::Membar(scope))))
}

fn load(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let stated = call.scalar(1).ok().and_then(|align| emit.known(align)).filter(|align| align.is_power_of_two());
    let place = emit.plain_place(call.pointer(0)?, stated.unwrap_or_else(|| emit.alignment(None, call.ty)))?;
    emit.load(call.ty, place.read_only())
}

/// `atomic.load.add.f32`, `atomic.load.inc.32` and the scoped `atomic.add.gen.i.cta`.
fn atomic(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let word = call.suffix.split('.').find(|&word| word != "load").unwrap_or_default();
    let value = call.scalar(1)?;
    let scope = look_up(&SCOPES, call.suffix.split('.').nth(3).unwrap_or_default()).unwrap_or(Scope::Gpu);
    let align = value.width.div_ceil(8).next_power_of_two();
    let place = emit.place(call.pointer(0)?, align.into(), Ordering::relaxed(scope))?;
    if word == "cas" {
        call.sized(2, value.width)?;
        return one(emit.compare_exchange(place, call.arg(1)?, call.arg(2)?, Semantics::Relaxed, false)?[0]);
    }
    let op = look_up(&ATOMICS, word)?;
    if op != RmwOp::Add || value.kind == Kind::Int {
        return emit.read_modify_write(op, place, call.arg(1)?, call.used);
    }
    // Unlike `atomicrmw fadd`, this is PTX's `atom.add`, which flushes a `float` in global memory.
    let environment = emit.environment;
    emit.environment = environment.or_flushing_single();
    let old = emit.read_modify_write(RmwOp::FAdd, place, call.arg(1)?, call.used);
    emit.environment = environment;
    old
}

fn convert_pointer(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let leaf = need(call.leaves.first().filter(|leaf| matches!(leaf.kind, Kind::Pointer(_))))?;
    let pointer = emit.convert_space(call.pointer(0)?, leaf.kind, leaf.width);
    one(emit.converted_to(call.ty, pointer))
}

impl Emitter<'_> {
    /// Whether `pointer` leads to shared memory.
    pub(super) fn is_shared(&mut self, pointer: Item) -> Item {
        match pointer.kind {
            Kind::Pointer(Space::Generic) => self.is_in_window(pointer, Space::Shared),
            kind => self.literal(1, (kind == Kind::Pointer(Space::Shared)).into()),
        }
    }
}

/// It stores undef.
fn discard(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    const LINE_SIZE: u64 = 128;
    let to = emit.plain_place(call.pointer(0)?, LINE_SIZE)?;
    let byte = emit.unknown(Kind::Int, 8, false).reg;
    effect(emit, Op::Memory(Memory::Fill { to, byte, size: call.scalar(1)? }))
}

fn is_in_space(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let pointer = call.pointer(0)?;
    let addressing = emit.machine.addressing();
    one(match call.word() {
        "shared" if call.suffix.starts_with("cluster") => emit.is_in_window(pointer, Space::Shared),
        "shared" => {
            let own = emit.machine.map().own_shared_size();
            let within = emit.int_with(IntOp::Sub, pointer, addressing.window(Space::Shared));
            emit.compare(IntPredicate::Ult, within, own)
        }
        "local" => emit.is_in_window(pointer, Space::Local),
        "const" => emit.is_in_window(pointer, Space::Const),
        _ => {
            let first = addressing.window(Space::Shared);
            let within = emit.int_with(IntOp::Sub, pointer, first);
            emit.compare(IntPredicate::Uge, within, addressing.window(Space::Param) - first)
        }
    })
}

fn copy_async(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let Ok(size @ (4 | 8 | 16)) = call.suffix.trim_end_matches(".s").parse::<u64>() else { return malformed() };
    let length = if call.has("s") { call.sized(2, 32)? } else { emit.literal(32, size) };
    let to = emit.plain_place(call.pointer(0)?, size)?.part(0, size as u32);
    let from = emit.plain_place(call.pointer(1)?, size)?;
    effect(emit, Op::Memory(Memory::CopyAsync { to: to.into(), from: from.into(), length }))
}

fn wait_for_copies(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    if call.args.is_empty() {
        emit.push(Op::Memory(Memory::Commit));
    }
    match call.word() {
        "all" => effect(emit, Op::Memory(Memory::Await(0))),
        _ if call.args.is_empty() => Ok(Items::new()),
        _ => effect(emit, Op::Memory(Memory::Await(need(emit.known(call.scalar(0)?))?))),
    }
}
