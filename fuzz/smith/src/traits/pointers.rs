//! Which kinds of memory a pointer may lead to.

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_ir::{Global, InstData, Module, Op, Type, Value, address_space};

/// How many values the search for one pointer's memory looks at.
const MOST_POINTERS: usize = 64;

pub(super) fn space_name(space: u32) -> &'static str {
    match space {
        address_space::SHARED => "shared",
        address_space::CONSTANT => "constant",
        address_space::LOCAL => "stack",
        _ => "global",
    }
}

/// A value, and the function that it belongs to.
type Local = (Global, Value);

/// The type of a call, and its callee unless it is indirect.
type CallKind = (Type, Option<Global>);

/// The calls and the stores of a module, through which pointers are followed.
pub(super) struct Pointers<'a> {
    module: &'a Module,
    calls: FxHashMap<CallKind, Vec<(Global, &'a InstData)>>,
    /// The pointers that are stored at each address.
    stored: FxHashMap<Local, Vec<Value>>,
}

impl<'a> Pointers<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        let cx = &module.cx;
        let mut pointers = Pointers { module, calls: FxHashMap::default(), stored: FxHashMap::default() };
        for (function, body) in module.definitions() {
            for data in body.all_insts().map(|inst| &body[inst]) {
                if let Some(signature) = data.op.signature() {
                    let kind = (cx.signature(signature).ty, cx.as_global(data.operands[0]));
                    pointers.calls.entry(kind).or_default().push((function, data));
                } else if let (Op::Store { .. }, &[value, address]) = (data.op, &data.operands[..])
                    && cx.pointer_space(body.type_of(cx, value)).is_some()
                {
                    pointers.stored.entry((function, address)).or_default().push(value);
                }
            }
        }
        pointers
    }

    /// The kinds of memory that `pointer` may lead to, followed through casts, choices, stack slots and calls.
    pub(super) fn memories(&self, function: Global, pointer: Value) -> Vec<&'static str> {
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![(function, pointer)]);
        while let Some(local) = pending.pop().filter(|_| seen.len() < MOST_POINTERS) {
            if seen.insert(local) {
                found.extend(self.follow(local, &mut pending));
            }
        }
        found.sort_unstable();
        found.dedup();
        if found.is_empty() { vec!["global"] } else { found }
    }

    /// The memory of a pointer that shows it. The sources of any other are added to `pending`.
    fn follow(&self, (function, value): Local, pending: &mut Vec<Local>) -> Option<&'static str> {
        let (cx, body) = (&self.module.cx, self.module.bodies[function].as_ref()?);
        if let Some(space) = cx.pointer_space(body.type_of(cx, value)).filter(|&it| it != address_space::GENERIC) {
            return Some(space_name(space));
        }
        let mut follow = |values: &[Value]| pending.extend(values.iter().take(MOST_POINTERS).map(|&it| (function, it)));
        match value {
            Value::Inst(inst) => match body[inst].op {
                Op::Alloca { .. } => return Some("stack"),
                Op::Select => follow(&body[inst].operands[1..]),
                Op::Phi => follow(&body[inst].operands),
                Op::Call { .. } => follow(body[inst].arguments(cx).get(..1)?),
                Op::Load { .. } => follow(self.stored.get(&(function, body[inst].operands[0]))?),
                _ => follow(body[inst].operands.get(..1)?),
            },
            Value::Const(constant) => match cx.constant(constant).kind.operands().first() {
                Some(&inner) => follow(&[inner.into()]),
                None => return Some("global"),
            },
            Value::Param(index) => return self.follow_parameter(function, index as usize, pending),
            Value::Meta(_) => {}
        }
        None
    }

    fn follow_parameter(&self, callee: Global, index: usize, pending: &mut Vec<Local>) -> Option<&'static str> {
        let cx = &self.module.cx;
        let signature = cx.signature(self.module.globals[callee].signature()?);
        if cx.has_attribute(signature.param(index), "byval") {
            return Some("byval");
        }
        let kinds = [(signature.ty, Some(callee)), (signature.ty, None)];
        let calls = kinds.iter().filter_map(|kind| self.calls.get(kind)).flatten().take(MOST_POINTERS);
        pending.extend(calls.filter_map(|&(caller, call)| Some((caller, *call.arguments(cx).get(index)?))));
        None
    }
}
