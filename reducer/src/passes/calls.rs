//! Parameters, results and calls.

use cranelift_entity::{EntitySet, SecondaryMap};
use warpsmith_ir::{Block, Body, CallingConvention, Global, Inst, InstData, Module, Op, Replacements, Type, Value};

use super::Outcome;
use crate::candidate::Draft;
use crate::edit::{self, Reshape, Site, by_function};
use crate::ports::constant_of;
use crate::search::Search;

/// Each parameter of the functions that are not intrinsics, with whether it is used.
fn parameters(module: &Module) -> Vec<(Global, u32, bool)> {
    let mut found = Vec::new();
    for &function in module.order.iter().filter(|&&global| !module.is_intrinsic(global)) {
        let ty = module.globals[function].signature().and_then(|it| module.cx.as_function(module.cx.signature(it).ty));
        let mut used = vec![false; ty.map_or(0, |ty| ty.params.len())];
        for operand in
            module.bodies[function].iter().flat_map(|body| body.all_insts().flat_map(|inst| &body[inst].operands))
        {
            if let Value::Param(index) = *operand {
                used[index as usize] = true;
            }
        }
        found.extend((0..).zip(used).map(|(index, is_used)| (function, index, is_used)));
    }
    found
}

fn remove_parameters(draft: &mut Draft, sites: &[(Global, u32)]) {
    for (function, sites) in by_function(sites) {
        let mut removed: Vec<u32> = sites.iter().map(|site| site.1).collect();
        removed.sort_unstable();
        if let (true, Some(launch)) = (draft.kernel() == Some(function), &mut draft.launch) {
            let mut positions = 0..;
            launch.args.retain(|_| positions.next().is_some_and(|position| !removed.contains(&position)));
        }
        Reshape { removed, ..Reshape::default() }.apply(&mut draft.module, function);
    }
    edit::sweep(draft);
}

pub(super) fn unused_parameters(search: &mut Search) -> Outcome {
    let unused = |draft: &Draft| {
        parameters(&draft.module).into_iter().filter(|site| !site.2).map(|site| (site.0, site.1)).collect::<Vec<_>>()
    };
    if search.attempt(|draft| remove_parameters(draft, &unused(draft)))? {
        return Ok(());
    }
    // The later ones go first, so that the positions of the others hold.
    search.each(unused(search.draft()).into_iter().rev().collect(), |draft, &site| remove_parameters(draft, &[site]))
}

/// Replaces parameters by what they were seen to hold, or else by zero, and results by nothing.
pub(super) fn parameters_and_results(search: &mut Search) -> Outcome {
    let trace = search.trace();
    let used = parameters(&search.draft().module).into_iter().rev().filter(|site| site.2).collect();
    search.each(used, |draft, &(function, index, _)| {
        let Some((cx, body)) = draft.body(function) else { return };
        let seen = trace.seen(function, Value::Param(index)).unwrap_or_default();
        let constant = constant_of(cx, body.params[index as usize].ty, &mut seen.iter()).into();
        body.for_each_operand_mut(|operand| {
            *operand = if *operand == Value::Param(index) { constant } else { *operand }
        });
        remove_parameters(draft, &[(function, index)]);
    })?;
    let module = &search.draft().module;
    let functions = module
        .order
        .iter()
        .copied()
        .filter(|&global| module.globals[global].signature().is_some() && !module.is_intrinsic(global))
        .collect();
    search.shrink(functions, |draft, functions| {
        functions.iter().for_each(|&function| {
            Reshape { result: Some(Type::VOID), ..Reshape::default() }.apply(&mut draft.module, function)
        });
        edit::sweep(draft);
    })
}

/// Returns a value where it is made, in place of all that follows and keeps it alive.
pub(super) fn return_early(search: &mut Search) -> Outcome {
    /// Each value costs a test, so this waits until a function is small.
    const MAX_INSTRUCTIONS: usize = 24;
    let is_small = |body: &Body| body.all_insts().nth(MAX_INSTRUCTIONS).is_none();
    let values = edit::sites(search.draft(), |body, data| {
        data.ty != Type::VOID && data.op != Op::Phi && edit::is_removable(data) && is_small(body)
    });
    search
        .choose(&values, |draft, &(function, inst)| {
            let Some(ty) = draft.body(function).map(|(_, body)| body[inst].ty) else { return };
            Reshape { result: Some(ty), ..Reshape::default() }.apply(&mut draft.module, function);
            edit::change_signature(&mut draft.module, function, |_, signature| {
                if signature.convention == CallingConvention::PtxKernel {
                    signature.convention = CallingConvention::C;
                }
            });
            draft.module.named_metadata.retain(|list| draft.module.cx.text(list.name) != "nvvm.annotations");
            let Some((cx, body)) = draft.body(function) else { return };
            let Some((block, position)) = position_of(body, inst) else { return };
            body.split_block(block, position + 1);
            body.append(block, InstData::new(Op::Ret, Type::VOID, &[inst.into()]));
            body.remove_unreachable_blocks(cx);
        })
        .map(drop)
}

fn position_of(body: &Body, inst: Inst) -> Option<(Block, usize)> {
    body.order.iter().find_map(|&block| Some((block, body[block].insts.iter().position(|&other| other == inst)?)))
}

/// Moves a function that is called once into its caller.
pub(super) fn inline(search: &mut Search) -> Outcome {
    let draft = search.draft();
    let mut calls = SecondaryMap::<Global, Vec<Site>>::new();
    for (function, body, inst) in draft.insts().filter(|&(_, body, inst)| matches!(body[inst].op, Op::Call { .. })) {
        draft
            .module
            .cx
            .as_global(body[inst].operands[0])
            .into_iter()
            .for_each(|callee| calls[callee].push((function, inst)));
    }
    let once = draft.module.definitions().filter_map(|(callee, _)| match calls[callee][..] {
        [site] if site.0 != callee => Some((site, callee)),
        _ => None,
    });
    search.shrink(once.collect(), |draft, sites| {
        let mut gone = EntitySet::new();
        for &(site, callee) in sites {
            if inline_call(&mut draft.module, site, callee).is_some() {
                gone.insert(callee);
            }
        }
        draft.module.remove_globals(|global| gone.contains(global));
        edit::sweep(draft);
    })
}

fn inline_call(module: &mut Module, (caller, call): Site, callee: Global) -> Option<()> {
    let host = module.bodies[caller].as_ref()?;
    let ((block, position), site) = (position_of(host, call)?, host[call].clone());
    let guest = module.bodies[callee].clone().filter(|guest| guest.params.len() + 1 == site.operands.len())?;
    let kept: Vec<Inst> = guest.all_insts().filter(|&inst| !module.is_debug_inst(&guest[inst])).collect();
    module.bodies[callee] = None;
    let body = module.bodies[caller].as_mut()?;
    let after = body.split_block(block, position + 1);
    body[block].insts.pop();
    let (mut blocks, mut insts) =
        (SecondaryMap::<Block, Option<Block>>::new(), SecondaryMap::<Inst, Option<Inst>>::new());
    guest.order.iter().for_each(|&original| blocks[original] = Some(body.append_block()));
    kept.iter().for_each(|&original| insts[original] = Some(body.insts.push(guest[original].clone())));
    let jump = |target| InstData::new(Op::Br, Type::VOID, &[]).with_blocks(&[target]);
    body.append(block, jump(blocks[guest.entry()]?));
    let mut result = InstData::new(Op::Phi, site.ty, &[]);
    for &original in &guest.order {
        let copy = blocks[original]?;
        for inst in guest[original].insts.iter().filter_map(|&inst| insts[inst]) {
            let data = &mut body[inst];
            data.debug_location = site.debug_location;
            data.blocks = data.blocks.iter().filter_map(|&target| blocks[target]).collect();
            for operand in &mut data.operands {
                *operand = match *operand {
                    Value::Inst(used) => insts[used]?.into(),
                    Value::Param(index) => site.operands[1 + index as usize],
                    other => other,
                };
            }
            if data.op == Op::Ret {
                result.operands.extend(data.operands.first().copied());
                result.blocks.push(copy);
                *data = jump(after);
            }
            body[copy].insts.push(inst);
        }
    }
    if site.ty != Type::VOID {
        let phi = body.insts.push(result);
        body[after].insts.insert(0, phi);
        let mut replacements = Replacements::default();
        replacements.insert(call, phi.into());
        replacements.apply(body);
    }
    super::blocks::join(body, |block| block >= after);
    Some(())
}
