//! Inlines the calls that hide something from the other passes: pointers into stack slots, address spaces, constants.
//!
//! ptxas inlines for speed by itself, so this takes only what asks for it, what is small, and what has one caller.
//! Callees come first, so no copied call is looked at again, and a budget keeps the whole linear in the module.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use warpsmith_ir::{
    Align, Block, Body, CastOp, Global, Inst, InstData, Linkage, Meta, MetaData, MetaField, Module, Op, Replacements,
    Signature, Type, Usage, Value, address_space,
};

use super::rename_predecessors;
use crate::builtin::{Builtin, Callee};
use crate::error::Result;
use crate::pass::{Function, Unit};
use crate::target::Math;

/// A function of at most so many instructions costs about as much as a call of it.
const SMALL: usize = 40;
/// How many instructions may be copied in all, for each one in the module and then some.
const GROWTH: (usize, usize) = (4, 50_000);

pub(crate) fn inline_calls(unit: &mut Unit) -> Result {
    let (mut callees, mut call_counts) =
        (SecondaryMap::<Global, Vec<Global>>::new(), SecondaryMap::<Global, u32>::new());
    if unit.module.definitions().nth(1).is_none() {
        return Ok(());
    }
    let mut budget = GROWTH.1;
    for (global, body) in unit.module.definitions() {
        budget += GROWTH.0 * body.insts.len();
        for callee in body.all_insts().filter_map(|inst| defined_callee(unit, &body[inst])) {
            callees[global].push(callee);
            call_counts[callee] += 1;
        }
    }
    let (mut ready, mut inlined) = (EntitySet::new(), EntitySet::new());
    let mut kernels = EntitySet::new();
    kernels.extend(unit.module.kernels());
    for global in callees_first(&unit.module, &callees) {
        if callees[global].iter().any(|&callee| ready.contains(callee)) {
            let (body, math) = (unit.module.bodies[global].take().unwrap_or_default(), math_of(unit, global));
            let mut caller =
                Function { unit, global, body, is_kernel: kernels.contains(global), math, edges: Default::default() };
            Inliner::run(&mut caller, &ready, &mut inlined, &mut budget);
            unit.module.bodies[global] = Some(caller.body);
        }
        if call_counts[global] > 0 && !kernels.contains(global) && is_worth_inlining(unit, global, call_counts[global])
        {
            ready.insert(global);
        }
    }
    let module = &mut unit.module;
    let may_go = |global: Global| inlined.contains(global) && module.globals[global].linkage.is_local();
    if inlined.iter().any(may_go) {
        let usage = Usage::new(module, module.order.iter().copied().filter(|&global| !may_go(global)));
        module.remove_globals(|global| inlined.contains(global) && !usage.contains(global));
    }
    Ok(())
}

fn defined_callee(unit: &Unit, data: &InstData) -> Option<Global> {
    let Callee::Direct(callee) = unit.callees.of(&unit.module.cx, data)? else { return None };
    unit.module.bodies[callee].is_some().then_some(callee)
}

fn math_of(unit: &Unit, global: Global) -> Math {
    let attributes =
        unit.module.globals[global].signature().map(|signature| unit.module.cx.signature(signature).function);
    Math::new(unit.options, &unit.module.cx, attributes.unwrap_or_default())
}

/// The defined functions, each after those that it calls, except round a cycle.
fn callees_first(module: &Module, callees: &SecondaryMap<Global, Vec<Global>>) -> Vec<Global> {
    let (mut seen, mut order, mut stack) = (EntitySet::new(), Vec::new(), Vec::new());
    for (root, _) in module.definitions() {
        stack.extend(seen.insert(root).then(|| (root, callees[root].iter())));
        while let Some((global, rest)) = stack.last_mut() {
            match rest.find(|&&callee| seen.insert(callee)) {
                Some(&callee) => stack.push((callee, callees[callee].iter())),
                None => {
                    order.push(*global);
                    stack.pop();
                }
            }
        }
    }
    order
}

fn is_worth_inlining(unit: &Unit, global: Global, call_count: u32) -> bool {
    let (cx, data) = (&unit.module.cx, &unit.module.globals[global]);
    let (Some(signature), Some(body)) = (data.signature(), &unit.module.bodies[global]) else { return false };
    let signature = cx.signature(signature);
    let can_be_replaced = matches!(data.linkage, Linkage::Weak | Linkage::LinkOnce);
    if can_be_replaced
        || cx.has_attribute(signature.function, "noinline")
        || cx.as_function(signature.ty).is_none_or(|ty| ty.variadic)
    {
        return false;
    }
    let needs_own_frame = |block: Block, data: &InstData| match data.op {
        Op::Alloca { .. } => block != body.entry() || data.operands.iter().any(|&count| cx.as_uint(count).is_none()),
        Op::Cast(CastOp::AddrSpaceCast) => cx.pointer_space(data.ty) == Some(address_space::PARAM),
        _ => {
            matches!(unit.callees.of(cx, data), Some(Callee::Builtin(Builtin::StackRestore)))
                || defined_callee(unit, data) == Some(global)
        }
    };
    let is_wanted = cx.has_attribute(signature.function, "alwaysinline")
        || (call_count == 1 && data.linkage.is_local())
        || body.all_insts().filter(|&inst| !unit.module.is_debug_inst(&body[inst])).nth(SMALL).is_none();
    is_wanted
        && !body.order.iter().any(|&block| body[block].insts.iter().any(|&inst| needs_own_frame(block, &body[inst])))
}

fn points_to_slot(body: &Body, pointer: Value) -> bool {
    let steps = std::iter::successors(body.definition(pointer), |step| match step.op {
        Op::GetElementPtr { .. } | Op::Cast(CastOp::AddrSpaceCast) => body.definition(step.operands[0]),
        _ => None,
    });
    steps.take(4).any(|step| matches!(step.op, Op::Alloca { .. }))
}

struct Inliner<'f, 'u, 'a> {
    caller: &'f mut Function<'u, 'a>,
    /// Where the caller's instructions go.
    block: Block,
    /// The copies of stack slots, which belong in the entry block.
    slots: Vec<Inst>,
    results: Replacements,
}

impl<'f, 'u, 'a> Inliner<'f, 'u, 'a> {
    fn run(
        caller: &'f mut Function<'u, 'a>,
        ready: &EntitySet<Global>,
        inlined: &mut EntitySet<Global>,
        budget: &mut usize,
    ) {
        let (entry, order) = (caller.body.entry(), std::mem::take(&mut caller.body.order));
        let mut inliner = Inliner { caller, block: entry, slots: Vec::new(), results: Replacements::default() };
        let mut ends = SecondaryMap::<Block, Option<Block>>::new();
        for &block in &order {
            inliner.block = block;
            inliner.caller.body.order.push(block);
            for inst in std::mem::take(&mut inliner.caller.body[block].insts) {
                let data = &inliner.caller.body[inst];
                let is_slot = block == entry
                    && matches!(data.op, Op::Alloca { .. })
                    && data.operands.iter().all(|count| count.as_const().is_some());
                match inliner.callee(inst, ready, budget) {
                    Some(callee) => {
                        inlined.insert(callee);
                        inliner.splice(inst, callee);
                    }
                    None if is_slot => inliner.slots.push(inst),
                    None => inliner.caller.body[inliner.block].insts.push(inst),
                }
            }
            ends[block] = Some(inliner.block);
        }
        let body = &mut inliner.caller.body;
        rename_predecessors(body, &order, &ends);
        body[entry].insts.splice(0..0, inliner.slots);
        inliner.results.apply(body);
    }

    /// The function to put in the place of `inst`, if any, which is then paid for.
    fn callee(&self, inst: Inst, ready: &EntitySet<Global>, budget: &mut usize) -> Option<Global> {
        let (unit, data) = (&*self.caller.unit, &self.caller.body[inst]);
        let callee = defined_callee(unit, data).filter(|&callee| ready.contains(callee))?;
        let [asked, offered] =
            [data.op.signature()?, unit.module.globals[callee].signature()?].map(|each| unit.module.cx.signature(each));
        let fits = asked.ty == offered.ty && !unit.module.cx.has_attribute(asked.function, "noinline");
        // A function that is written out anyway is only copied on request, or if it is `inline` and holds up a stack slot.
        let linkage = unit.module.globals[callee].linkage;
        let pays = linkage.is_local()
            || unit.module.cx.has_attribute(offered.function, "alwaysinline")
            || (linkage == Linkage::LinkOnceOdr
                && data.operands.iter().any(|&argument| points_to_slot(&self.caller.body, argument)));
        let left = budget.checked_sub(unit.module.bodies[callee].as_ref()?.insts.len());
        *budget = left.filter(|_| fits && pays && math_of(unit, callee) == self.caller.math)?;
        Some(callee)
    }

    fn new_block(&mut self) -> Block {
        self.caller.body.append_block()
    }

    fn splice(&mut self, call: Inst, callee: Global) {
        let module = &mut self.caller.unit.module;
        let (Some(signature), Some(body)) = (module.globals[callee].signature(), module.bodies[callee].take()) else {
            return;
        };
        let arguments: Vec<Value> = (0..body.params.len()).map(|index| self.argument(call, signature, index)).collect();
        let (before, mut blocks) = (self.block, SecondaryMap::with_default(self.block));
        body.order.iter().for_each(|&block| blocks[block] = self.new_block());
        self.block = self.new_block();
        let returned = self.copy_body(call, &body, &arguments, &blocks);
        let (after, ty) = (self.block, self.caller.body[call].ty);
        let mut builder = self.caller.builder(before);
        builder.stand_in_for(call);
        builder.br(blocks[body.entry()]);
        builder.block = after;
        match returned[..] {
            _ if ty == Type::VOID => {}
            [] => self.results.insert(call, builder.cx.poison(ty).into()),
            [(_, only)] => self.results.insert(call, only),
            _ => self.results.insert(call, builder.phi(ty, &returned).into()),
        }
        self.caller.unit.module.bodies[callee] = Some(body);
    }

    /// What parameter `index` of the callee stands for: the argument, or for `byval` a copy of what it points to.
    fn argument(&mut self, call: Inst, signature: Signature, index: usize) -> Value {
        let (argument, place) = (self.caller.body[call].operands[index + 1], self.caller.body[call].place);
        let (cx, layouts, pointer) =
            (&self.caller.unit.module.cx, &self.caller.unit.layouts, self.caller.type_of(argument));
        let attributes = cx.signature(signature).param(index);
        let Some(ty) = cx.byval_type(attributes, pointer) else { return argument };
        let stated = cx.attribute_align(attributes, "align").unwrap_or(Align::ONE);
        let (size, align) = (layouts.size(cx, ty), Some(stated.max(layouts.align(cx, ty))));
        let slot = self
            .caller
            .body
            .insts
            .push(InstData { place, ..InstData::new(Op::Alloca { allocated: ty, align }, Type::PTR, &[]) });
        self.slots.push(slot);
        crate::lower::copy(self.caller, self.block, [slot.into(), argument], size, stated, place);
        self.caller.builder(self.block).cast(CastOp::AddrSpaceCast, slot.into(), pointer)
    }

    /// Copies `body` into `blocks`, with each `ret` as a branch to the current block. Gives what those returned.
    fn copy_body(
        &mut self,
        call: Inst,
        body: &Body,
        arguments: &[Value],
        blocks: &SecondaryMap<Block, Block>,
    ) -> Vec<(Block, Value)> {
        let mut copies = SecondaryMap::<Inst, Inst>::with_default(call);
        body.all_insts().for_each(|inst| copies[inst] = self.caller.body.insts.push(body[inst].clone()));
        let (call_location, mut locations, mut returned) =
            (self.caller.body[call].debug_location, FxHashMap::default(), Vec::new());
        for (block, copy) in
            body.order.iter().flat_map(|&block| body[block].insts.iter().map(move |&inst| (block, inst)))
        {
            let (block, copy) = (blocks[block], copies[copy]);
            let data = &mut self.caller.body[copy];
            for operand in &mut data.operands {
                *operand = match *operand {
                    Value::Inst(inst) => copies[inst].into(),
                    Value::Param(index) => arguments[index as usize],
                    other => other,
                };
            }
            data.blocks.iter_mut().for_each(|target| *target = blocks[*target]);
            data.debug_location = call_location.map(|at| {
                data.debug_location.map_or(at, |own| inlined_at(&mut self.caller.unit.module, own, at, &mut locations))
            });
            if data.op == Op::Ret {
                returned.extend(data.operands.pop().map(|value| (block, value)));
                data.op = Op::Br;
                data.blocks.push(self.block);
            }
            let list =
                if let Op::Alloca { .. } = data.op { &mut self.slots } else { &mut self.caller.body[block].insts };
            list.push(copy);
        }
        returned
    }
}

/// `location`, with `call` at the end of its chain of `inlinedAt`.
fn inlined_at(module: &mut Module, location: Meta, call: Meta, known: &mut FxHashMap<Meta, Meta>) -> Meta {
    const DEEPEST: usize = 64;
    let outer = |inner: &Meta| match module.metadata[*inner].field(&module.cx, "inlinedAt")? {
        MetaField::Node(outer) => Some(outer),
        _ => None,
    };
    let chain: Vec<Meta> = std::iter::successors(Some(location), outer).take(DEEPEST).collect();
    let key = module.cx.symbol("inlinedAt");
    chain.into_iter().rev().fold(call, |outer, inner| {
        *known.entry(inner).or_insert_with(|| {
            let mut copy = module.metadata[inner].clone();
            if let MetaData::Record { fields, .. } = &mut copy {
                fields.retain(|&(name, _)| name != key);
                fields.push((key, MetaField::Node(outer)));
            }
            module.metadata.push(copy)
        })
    })
}
