//! Edits that several passes make.

use cranelift_entity::SecondaryMap;
use warpsmith_ir::{
    Attributes, Body, ConstKind, Context, Flags, Global, GlobalKind, Inst, InstData, Module, Op, Parameter, Signature,
    SignatureData, Symbol, Type, Usage, Value,
};

use crate::candidate::Draft;

/// An instruction of a function.
pub(crate) type Site = (Global, Inst);

/// The sites of each function in turn. Those of one function stand together.
pub(crate) fn by_function<T>(sites: &[(Global, T)]) -> impl Iterator<Item = (Global, &[(Global, T)])> {
    sites.chunk_by(|one, other| one.0 == other.0).map(|group| (group[0].0, group))
}

/// The instructions that `wanted` takes.
pub(crate) fn sites(draft: &Draft, wanted: impl Fn(&Body, &InstData) -> bool) -> Vec<Site> {
    draft
        .insts()
        .filter(|&(_, body, inst)| wanted(body, &body[inst]))
        .map(|(function, _, inst)| (function, inst))
        .collect()
}

pub(crate) fn drop_unused_intrinsics(module: &mut Module) {
    let roots =
        module.order.iter().copied().filter(|&global| !module.is_intrinsic(global) && module.is_defined(global));
    let usage = Usage::new(module, roots);
    let unused: Vec<bool> =
        module.globals.keys().map(|global| module.is_intrinsic(global) && !usage.contains(global)).collect();
    if module.order.iter().any(|global| unused[global.as_u32() as usize]) {
        module.remove_globals(|global| unused[global.as_u32() as usize]);
    }
}

/// Whether the instruction may go without a change to the edges or to what a token joins.
pub(crate) fn is_removable(data: &InstData) -> bool {
    !data.op.is_terminator() && data.op != Op::LandingPad && data.ty != Type::TOKEN
}

/// Whether the instruction is there only for its result.
pub(crate) fn is_pure(module: &Module, data: &InstData) -> bool {
    match data.op {
        Op::Load { atomic, .. } => atomic.is_none() && !data.flags.contains(Flags::VOLATILE),
        Op::Call { .. } if data.ty != Type::VOID => match module.cx.const_kind(data.operands[0]) {
            Some(ConstKind::InlineAsm(asm)) => !asm.side_effects,
            Some(&ConstKind::Global(callee)) => {
                let joins_threads = ["shfl", "vote", "match", "redux", "bar", "mma", "matrix", "atomic"];
                module.is_intrinsic(callee) && !joins_threads.iter().any(|word| module.name(callee).contains(word))
            }
            _ => false,
        },
        Op::AtomicRmw { .. } | Op::CmpXchg { .. } | Op::VaArg => false,
        _ => data.ty != Type::VOID && is_removable(data),
    }
}

/// The instructions of `function` that nothing with an effect depends on.
pub(crate) fn dead_code(module: &Module, body: &Body) -> Vec<Inst> {
    let mut live = SecondaryMap::<Inst, bool>::new();
    let mut pending: Vec<Inst> =
        body.all_insts().filter(|&inst| !is_pure(module, &body[inst]) && !module.is_debug_inst(&body[inst])).collect();
    while let Some(inst) = pending.pop() {
        if !std::mem::replace(&mut live[inst], true) {
            pending.extend(body[inst].operands.iter().filter_map(|operand| operand.as_inst()));
        }
    }
    body.all_insts().filter(|&inst| !live[inst] && body[inst].ty != Type::VOID).collect()
}

/// Takes out the instructions that are `doomed`. Where one is still used, `substitute` gives what takes its place.
pub(crate) fn remove(
    body: &mut Body,
    doomed: impl IntoIterator<Item = Inst>,
    mut substitute: impl FnMut(&mut Body, Inst) -> Value,
) {
    let mut is_doomed = SecondaryMap::<Inst, bool>::new();
    doomed.into_iter().for_each(|inst| is_doomed[inst] = true);
    for &block in &body.order {
        body.blocks[block].insts.retain(|&inst| !is_doomed[inst]);
    }
    let mut substitutes = SecondaryMap::<Inst, Option<Value>>::new();
    for inst in body.all_insts().collect::<Vec<_>>() {
        for index in 0..body[inst].operands.len() {
            if let Some(used) = body[inst].operands[index].as_inst().filter(|&used| is_doomed[used]) {
                body[inst].operands[index] = *substitutes[used].get_or_insert_with(|| substitute(body, used));
            }
        }
    }
}

/// As [`remove`], with zero for what is still used.
pub(crate) fn remove_to_zero(cx: &mut Context, body: &mut Body, doomed: impl IntoIterator<Item = Inst>) {
    remove(body, doomed, |body, inst| cx.zero(body[inst].ty).into());
}

/// Where the case is run, dead code cannot be what fails, so it goes with every edit.
pub(crate) fn sweep(draft: &mut Draft) {
    if draft.launch.is_none() {
        return;
    }
    for function in draft.module.order.clone() {
        let dead = draft.module.bodies[function].as_ref().map(|body| dead_code(&draft.module, body));
        if let Some(((cx, body), dead)) = draft.body(function).zip(dead) {
            remove_to_zero(cx, body, dead);
        }
    }
}

/// A change to the parameters or the result of a function.
#[derive(Default)]
pub(crate) struct Reshape {
    /// In rising order.
    pub(crate) removed: Vec<u32>,
    pub(crate) added: Vec<Type>,
    pub(crate) result: Option<Type>,
}

impl Reshape {
    fn keeps(&self, index: usize) -> bool {
        self.removed.binary_search(&(index as u32)).is_err()
    }

    /// `items` without the removed ones, and with `added` after the first `count`.
    fn list<T: Copy>(&self, items: &[T], count: usize, added: impl Iterator<Item = T>) -> Vec<T> {
        let (fixed, rest) = items.split_at(count.min(items.len()));
        let kept = fixed.iter().enumerate().filter(|&(index, _)| self.keeps(index)).map(|(_, &item)| item);
        kept.chain(added).chain(rest.iter().copied()).collect()
    }

    fn signature(&self, cx: &mut Context, signature: Signature) -> Signature {
        let mut data = cx.signature(signature).clone();
        let Some(ty) = cx.as_function(data.ty).cloned() else { return signature };
        let params = self.list(&ty.params, ty.params.len(), self.added.iter().copied());
        data.ty = cx.function_type(self.result.unwrap_or(ty.result), &params, ty.variadic);
        data.params.resize(data.params.len().max(ty.params.len()), Attributes::EMPTY);
        data.params = self.list(&data.params, ty.params.len(), self.added.iter().map(|_| Attributes::EMPTY));
        data.function = cx.filter_attributes(data.function, |key| key != "allocsize");
        if self.result.is_some() {
            data.result = Attributes::EMPTY;
            data.params.iter_mut().for_each(|set| *set = cx.filter_attributes(*set, |key| key != "returned"));
        }
        cx.intern_signature(data)
    }

    /// Changes `function` and the calls of it. A removed parameter, a new argument and a lost result are all zero.
    pub(crate) fn apply(&self, module: &mut Module, function: Global) {
        let Some((old, count)) = self.apply_alone(module, function) else { return };
        for &caller in &module.order {
            let Some(body) = &mut module.bodies[caller] else { continue };
            let cx = &mut module.cx;
            let calls_it = |data: &InstData| {
                data.op.signature().is_some_and(|it| cx.same_type(cx.signature(it).ty, old))
                    && cx.as_global(data.operands[0]) == Some(function)
            };
            let calls: Vec<Inst> = body.all_insts().filter(|&inst| calls_it(&body[inst])).collect();
            self.calls(cx, body, &calls, count);
        }
    }

    /// Changes only `function`, and gives the type and the number of parameters that it had.
    pub(crate) fn apply_alone(&self, module: &mut Module, function: Global) -> Option<(Type, usize)> {
        let GlobalKind::Function(header) = &mut module.globals[function].kind else { return None };
        let old = module.cx.signature(header.signature).ty;
        let count = module.cx.as_function(old)?.params.len();
        header.signature = self.signature(&mut module.cx, header.signature);
        if let Some(body) = &mut module.bodies[function] {
            self.definition(&mut module.cx, body, count);
        }
        Some((old, count))
    }

    fn definition(&self, cx: &mut Context, body: &mut Body, count: usize) {
        let types: Vec<Type> = body.params.iter().map(|param| param.ty).collect();
        body.for_each_operand_mut(|operand| {
            if let Value::Param(index) = *operand {
                *operand = match self.removed.binary_search(&index) {
                    Ok(_) => cx.zero(types[index as usize]).into(),
                    Err(before) => Value::Param(index - before as u32),
                };
            }
        });
        body.params =
            self.list(&body.params[..count], count, self.added.iter().map(|&ty| Parameter { ty, name: Symbol::EMPTY }));
        let Some(result) = self.result else { return };
        for inst in body.all_insts().filter(|&inst| body[inst].op == Op::Ret).collect::<Vec<_>>() {
            body[inst].operands = (result != Type::VOID).then(|| cx.zero(result).into()).into_iter().collect();
        }
    }

    fn calls(&self, cx: &mut Context, body: &mut Body, calls: &[Inst], count: usize) {
        let mut lost = SecondaryMap::<Inst, Option<Value>>::new();
        for &call in calls {
            let data = &mut body[call];
            let arguments = self.list(&data.operands[1..], count, self.added.iter().map(|&ty| cx.zero(ty).into()));
            data.operands.truncate(1);
            data.operands.extend(arguments);
            data.op.signature_mut().into_iter().for_each(|signature| *signature = self.signature(cx, *signature));
            if let Some(result) = self.result {
                lost[call] = (data.ty != Type::VOID).then(|| cx.zero(data.ty).into());
                (data.ty, data.flags, data.name, data.attachments) =
                    (result, Flags::empty(), Symbol::EMPTY, Default::default());
            }
        }
        if self.result.is_some() && !calls.is_empty() {
            body.for_each_operand_mut(|operand| {
                *operand = operand.as_inst().and_then(|inst| lost[inst]).unwrap_or(*operand)
            });
        }
    }
}

/// Changes the signature of a function, but not of the calls of it.
pub(crate) fn change_signature(
    module: &mut Module,
    function: Global,
    change: impl FnOnce(&mut Context, &mut SignatureData),
) {
    if let GlobalKind::Function(header) = &mut module.globals[function].kind {
        header.signature = changed(&mut module.cx, header.signature, change);
    }
}

pub(crate) fn changed(
    cx: &mut Context,
    signature: Signature,
    change: impl FnOnce(&mut Context, &mut SignatureData),
) -> Signature {
    let mut data = cx.signature(signature).clone();
    change(cx, &mut data);
    cx.intern_signature(data)
}

/// Adds a function whose body only returns.
pub(crate) fn add_function(module: &mut Module, stem: &str) -> Global {
    let name = module.unused_name(stem);
    let name = module.cx.text(name).to_owned();
    let function = module.declare_function(&name, Type::VOID, &[]);
    let mut body = Body::new(&[]);
    let entry = body.append_block();
    body.append(entry, InstData::new(Op::Ret, Type::VOID, &[]));
    module.bodies[function] = Some(body);
    function
}
