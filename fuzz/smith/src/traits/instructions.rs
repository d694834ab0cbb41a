//! The traits of instructions.

use rustc_hash::FxHashSet;
use warpsmith_ir::{Atomicity, Body, CastOp, Flags, Global, InstData, Op, Ordering, Type, Value, address_space};

use super::Walk;
use super::names::{is_plain, operation};

/// How many values the search for a pointer's memory looks at.
const MOST_POINTERS: usize = 64;

pub(super) fn space_name(space: u32) -> &'static str {
    match space {
        address_space::SHARED => "shared",
        address_space::CONSTANT => "constant",
        address_space::LOCAL => "stack",
        _ => "global",
    }
}

impl Walk<'_> {
    pub(super) fn body(&mut self, function: Global) {
        let Some(body) = &self.module.bodies[function] else { return };
        for inst in body.all_insts().map(|inst| &body[inst]) {
            self.line = inst.place.line;
            let name = operation(self.module, inst);
            self.instruction(name, body, inst);
            self.access(name, function, body, inst);
        }
    }

    fn instruction(&mut self, name: &str, body: &Body, inst: &InstData) {
        let (module, cx) = (self.module, &self.module.cx);
        let is_key = !is_plumbing(name, inst.op);
        self.emit(is_key, format_args!("{name}"));
        let operands = if inst.op.signature().is_some() { inst.arguments(cx) } else { &inst.operands };
        let first = operands.first().map_or(Type::VOID, |&operand| body.type_of(cx, operand));
        match inst.op {
            Op::Cast(_) => self.conversion(name, first, inst.ty),
            Op::Call { .. } if name == "call" => self.call(body, inst),
            Op::Call { .. } if first != inst.ty && first != Type::VOID && cx.pointer_space(first).is_none() => {
                self.conversion(name, first, inst.ty);
            }
            Op::ICmp(_) | Op::FCmp(_) | Op::Store { .. } | Op::Switch => self.typed(name, "", first, 0),
            Op::ExtractElement | Op::ExtractValue => self.typed(name, "", first, 0),
            Op::CmpXchg { .. } => self.typed(name, "", body.type_of(cx, operands[1]), 0),
            _ => self.typed(name, "", inst.ty, 0),
        }
        match inst.op {
            Op::ICmp(predicate) => self.emit(false, format_args!("icmp+{}", predicate.name())),
            Op::FCmp(predicate) => self.emit(false, format_args!("fcmp+{}", predicate.name())),
            Op::Alloca { .. } if !operands.is_empty() => self.emit(true, format_args!("alloca+dynamic")),
            Op::ExtractElement | Op::InsertElement if operands.last().is_some_and(|it| it.as_const().is_none()) => {
                self.emit(true, format_args!("{name}+dynamic"));
            }
            Op::Call { .. }
                if name.starts_with("llvm.mem") && operands.get(2).is_some_and(|it| it.as_const().is_none()) =>
            {
                self.emit(true, format_args!("{name}+dynamic"));
            }
            _ => {}
        }
        for (flag, bit) in inst.flags.iter_names() {
            self.emit(is_key || bit == Flags::VOLATILE, format_args!("{name}+{}", flag.to_ascii_lowercase()));
        }
        for &(kind, _) in cx.attachments(inst.attachments) {
            self.emit(true, format_args!("{name}+{}", cx.text(kind)));
        }
        for &operand in operands {
            match operand {
                Value::Inst(source) => self.emit(false, format_args!("{name}<{}", operation(module, &body[source]))),
                Value::Const(constant) => self.constant("constant", constant, 0),
                Value::Param(_) | Value::Meta(_) => {}
            }
        }
    }

    fn conversion(&mut self, name: &str, from: Type, to: Type) {
        self.typed(name, "from.", from, 0);
        self.typed(name, "to.", to, 0);
    }

    fn call(&mut self, body: &Body, inst: &InstData) {
        let cx = &self.module.cx;
        if cx.as_global(inst.operands[0]).is_none() {
            self.emit(true, format_args!("call+indirect"));
        }
        let fixed =
            inst.op.signature().and_then(|it| cx.as_function(cx.signature(it).ty)).map_or(0, |it| it.params.len());
        for &extra in inst.arguments(cx).iter().skip(fixed) {
            self.typed("variadic", "", body.type_of(cx, extra), 0);
        }
    }

    /// The ordering and the memory of an instruction that reads or writes.
    fn access(&mut self, name: &str, function: Global, body: &Body, inst: &InstData) {
        let cx = &self.module.cx;
        let (pointer, atomic, align) = match inst.op {
            Op::Load { atomic, align } => (inst.operands[0], atomic, align),
            Op::Store { atomic, align } => (inst.operands[1], atomic, align),
            Op::CmpXchg { success, align, .. } => (inst.operands[0], Some(success), align),
            Op::AtomicRmw { op, atomic, align } => {
                let name = format!("atomicrmw.{}", op.name());
                self.emit(op.name().starts_with('f'), format_args!("{name}"));
                self.typed(&name, "", inst.ty, 0);
                (inst.operands[0], Some(atomic), align)
            }
            Op::Fence(atomic) => return self.ordering(name, atomic),
            _ => return,
        };
        if let Some(atomic) = atomic {
            self.emit(matches!(name, "load" | "store"), format_args!("{name}+atomic"));
            self.ordering(name, atomic);
        }
        let ty = if name == "store" { body.type_of(cx, inst.operands[0]) } else { inst.ty };
        if align.is_some_and(|align| align.bytes() == 1) && ty != Type::I8 && ty != Type::I1 {
            self.emit(!is_plain(cx, ty), format_args!("{name}+unaligned"));
        }
        for memory in self.memories(function, pointer) {
            self.emit(memory != "global", format_args!("{name}@{memory}"));
        }
    }

    fn ordering(&mut self, name: &str, atomic: Atomicity) {
        // Only on a load or a store does an ordering pick another instruction; elsewhere it is seldom the cause.
        let is_key = matches!(name, "load" | "store") && atomic.ordering != Ordering::Monotonic;
        self.emit(is_key, format_args!("{name}+{}", atomic.ordering.name()));
        let scope = self.module.cx.text(atomic.scope);
        if !scope.is_empty() {
            self.emit(true, format_args!("scope:{scope}"));
        }
    }

    /// The kinds of memory that `pointer` may lead to, followed through casts, choices, stack slots and calls.
    fn memories(&self, function: Global, pointer: Value) -> Vec<&'static str> {
        let (module, cx) = (self.module, &self.module.cx);
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![(function, pointer)]);
        while let Some((function, value)) = pending.pop() {
            let Some(body) = &module.bodies[function] else { continue };
            if seen.len() == MOST_POINTERS || !seen.insert((function, value)) {
                continue;
            }
            let space = cx.pointer_space(body.type_of(cx, value)).unwrap_or(0);
            let mut follow = |values: &[Value]| pending.extend(values.iter().map(|&value| (function, value)));
            match value {
                _ if space != 0 => found.push(space_name(space)),
                Value::Inst(inst) => match body[inst].op {
                    Op::Alloca { .. } => found.push("stack"),
                    Op::Select => follow(&body[inst].operands[1..]),
                    Op::Phi => follow(&body[inst].operands),
                    Op::Call { .. } => follow(body[inst].arguments(cx).get(..1).unwrap_or(&[])),
                    Op::Load { .. } => follow(&stored_at(body, body[inst].operands[0])),
                    _ => follow(body[inst].operands.get(..1).unwrap_or(&[])),
                },
                Value::Const(constant) => match cx.constant(constant).kind.operands().first() {
                    Some(&inner) => follow(&[inner.into()]),
                    None => found.push("global"),
                },
                Value::Param(index) if self.is_byval(function, index) => found.push("byval"),
                Value::Param(index) => pending.extend(self.arguments_for(function, index)),
                Value::Meta(_) => {}
            }
        }
        found.sort_unstable();
        found.dedup();
        if found.is_empty() { vec!["global"] } else { found }
    }

    fn is_byval(&self, function: Global, index: u32) -> bool {
        let (signature, cx) = (self.module.globals[function].signature(), &self.module.cx);
        signature.is_some_and(|signature| cx.has_attribute(cx.signature(signature).param(index as usize), "byval"))
    }

    /// What calls that may reach `callee` pass as parameter `index`.
    fn arguments_for(&self, callee: Global, index: u32) -> Vec<(Global, Value)> {
        let (module, cx) = (self.module, &self.module.cx);
        let type_of = |signature: Option<_>| signature.map(|signature| cx.signature(signature).ty);
        let wanted = type_of(module.globals[callee].signature());
        let may_reach = |inst: &&InstData| {
            type_of(inst.op.signature()) == wanted && cx.as_global(inst.operands[0]).is_none_or(|it| it == callee)
        };
        let in_caller = module.definitions().flat_map(|(caller, body)| {
            let calls = body.all_insts().map(|inst| &body[inst]).filter(may_reach);
            calls.filter_map(move |call| Some((caller, *call.arguments(cx).get(index as usize)?)))
        });
        in_caller.collect()
    }
}

fn stored_at(body: &Body, slot: Value) -> Vec<Value> {
    let stores = body.all_insts().map(|inst| &body[inst]).filter(|inst| matches!(inst.op, Op::Store { .. }));
    stores.filter(|store| store.operands[1] == slot).map(|store| store.operands[0]).collect()
}

/// Whether nearly every kernel has the operation, only to reach its inputs and outputs.
fn is_plumbing(name: &str, op: Op) -> bool {
    matches!(op, Op::Load { .. } | Op::Store { .. } | Op::GetElementPtr { .. } | Op::Ret | Op::Br)
        || op == Op::Cast(CastOp::ZExt)
        || name.starts_with("llvm.nvvm.read.ptx.sreg.")
}
