//! Whole functions and variables.

use cranelift_entity::EntitySet;
use warpsmith_ir::{Const, ConstKind, Context, Global, GlobalKind, Module, Type, TypeKind};

use super::Outcome;
use crate::candidate::Draft;
use crate::search::Search;

/// Whether `log` holds `name` as LLVM quotes a function, or as a word after `function`.
fn names_function(log: &str, name: &str) -> bool {
    let is_part = |character: char| character.is_alphanumeric() || "_$.".contains(character);
    !name.is_empty()
        && log.match_indices(name).any(|(at, _)| {
            let before = log[..at].trim_end_matches(['@', '\'', '"', ' ', ':']);
            before.len() < at
                && before.to_lowercase().ends_with("function")
                && !log[at + name.len()..].starts_with(is_part)
        })
}

/// Keeps only the function that the compiler failed on.
pub(super) fn named_function(search: &mut Search) -> Outcome {
    let (module, log) = (&search.draft().module, &search.best.clues.log);
    let named: Vec<Global> = module
        .definitions()
        .map(|(function, _)| function)
        .filter(|&function| names_function(log, module.name(function)))
        .collect();
    let keep = |draft: &mut Draft, &kept: &Global| {
        let module = &mut draft.module;
        let others: Vec<Global> =
            module.definitions().map(|(function, _)| function).filter(|&function| function != kept).collect();
        others.into_iter().for_each(|function| module.make_declaration(function));
        module.keep_only([kept]);
    };
    search.choose(&named, keep).map(drop)
}

pub(super) fn unused_by_kernel(search: &mut Search) -> Outcome {
    search.attempt(keep_kernel).map(drop)
}

/// Keeps the kernel and the variables of the launch, with what they use.
pub(super) fn keep_kernel(draft: &mut Draft) {
    let variables = draft
        .launch
        .iter()
        .flat_map(|launch| &launch.globals)
        .filter_map(|global| draft.module.find_global(&global.name));
    let roots: Vec<Global> = variables.chain(draft.kernel()).collect();
    draft.module.keep_only(roots);
}

/// Turns definitions into declarations.
pub(super) fn bodies(search: &mut Search) -> Outcome {
    let functions = search.draft().module.definitions().map(|(function, _)| function).collect();
    search.shrink(functions, |draft, functions| {
        functions.iter().for_each(|&function| draft.module.make_declaration(function))
    })
}

/// Takes out globals, and leaves null for their addresses. What is called stays until its calls have gone.
pub(super) fn globals(search: &mut Search) -> Outcome {
    let draft = search.draft();
    let mut needed = EntitySet::new();
    let calls = draft.insts().map(|(_, body, inst)| &body[inst]).filter(|data| data.op.signature().is_some());
    calls
        .filter_map(|call| draft.module.cx.as_global(call.operands[0]))
        .chain(draft.kernel())
        .for_each(|global| _ = needed.insert(global));
    let sites = draft.module.order.iter().copied().filter(|&global| !needed.contains(global)).collect();
    search.shrink(sites, |draft, sites| {
        let mut gone = EntitySet::new();
        sites.iter().for_each(|&global| _ = gone.insert(global));
        if let Some(launch) = &mut draft.launch {
            launch
                .globals
                .retain(|global| draft.module.find_global(&global.name).is_none_or(|global| !gone.contains(global)));
        }
        remove_with_uses(&mut draft.module, &gone);
    })
}

fn remove_with_uses(module: &mut Module, gone: &EntitySet<Global>) {
    module.remove_globals(|global| gone.contains(global));
    module.replace_constants(|cx, constant| match cx.constant(constant).kind {
        ConstKind::Global(global) | ConstKind::BlockAddress { function: global, .. } if gone.contains(global) => {
            Some(cx.zero(cx.constant(constant).ty))
        }
        _ => None,
    });
}

fn initializer(module: &Module, variable: Global) -> Option<Const> {
    module.globals[variable].as_variable()?.initializer
}

fn set_initializer(module: &mut Module, variable: Global, value: Const) {
    if let GlobalKind::Variable(data) = &mut module.globals[variable].kind {
        (data.value_type, data.initializer) = (module.cx.constant(value).ty, Some(value));
    }
}

/// `whole`, an array or struct, with only `members`.
fn with_members(cx: &mut Context, whole: Type, members: Vec<Const>) -> Const {
    let types: Vec<Type> = members.iter().map(|&member| cx.constant(member).ty).collect();
    let ty = match cx.kind(whole) {
        TypeKind::Array { element, .. } => cx.array_type(*element, members.len() as u64),
        kind => cx.struct_type(&types, matches!(kind, TypeKind::Struct(data) if data.packed)),
    };
    cx.intern_const(ty, ConstKind::Aggregate(members.into()))
}

/// What may stand in for `value`: its members and operands, and its halves.
fn smaller_values(cx: &mut Context, value: Const) -> Vec<Const> {
    /// A longer array is halved before its members are tried one by one.
    const FEW: u64 = 8;
    const MAX_LISTED: u64 = 1 << 16;
    let (ty, is_zero) = (cx.constant(value).ty, cx.is_zero(value));
    let count = cx.member_count(ty);
    if !cx.is_aggregate(ty) {
        return cx.constant(value).kind.operands().iter().copied().take(FEW as usize).collect();
    }
    if let (true, TypeKind::Array { element, .. }) = (is_zero || count > MAX_LISTED, cx.kind(ty).clone()) {
        let half = cx.array_type(element, count / 2);
        return vec![cx.zero(element), cx.zero(half)];
    }
    let members: Vec<Const> = (0..count).filter_map(|index| cx.const_member(value, index)).collect();
    let (low, high) = members.split_at(members.len() / 2);
    let mut lists = vec![low.to_vec(), high.to_vec()];
    let mut values = Vec::new();
    if count <= FEW {
        values.clone_from(&members);
        lists.extend((0..members.len()).map(|index| [&members[..index], &members[index + 1..]].concat()));
        lists.push(members.clone());
    }
    values
        .into_iter()
        .chain(lists.into_iter().filter(|list| !list.is_empty()).map(|list| with_members(cx, ty, list)))
        .collect()
}

/// Makes initializers zero, then smaller, then zero in part.
pub(super) fn initializers(search: &mut Search) -> Outcome {
    let module = &search.draft().module;
    let variables: Vec<Global> =
        module.order.iter().copied().filter(|&global| initializer(module, global).is_some()).collect();
    search.shrink(variables.clone(), |draft, variables| {
        for &variable in variables {
            if let Some(value) = initializer(&draft.module, variable) {
                let zero = draft.module.cx.zero(draft.module.cx.constant(value).ty);
                set_initializer(&mut draft.module, variable, zero);
            }
        }
    })?;
    for variable in variables {
        while shrink_value(search, variable)? {}
        let Some(value) = initializer(&search.draft().module, variable) else { continue };
        let members = (0..search.draft().module.cx.constant(value).kind.operands().len()).collect();
        search.shrink(members, |draft, members| zero_members(&mut draft.module, variable, members))?;
    }
    Ok(())
}

fn shrink_value(search: &mut Search, variable: Global) -> Result<bool, crate::Error> {
    let Some(value) = initializer(&search.draft().module, variable) else { return Ok(false) };
    let rivals: Vec<usize> = (0..smaller_values(&mut search.draft().module.cx.clone(), value).len()).collect();
    search.choose(&rivals, |draft, &index| {
        let smaller = smaller_values(&mut draft.module.cx, value)[index];
        set_initializer(&mut draft.module, variable, smaller);
    })
}

fn zero_members(module: &mut Module, variable: Global, members: &[usize]) {
    let Some(mut data) = initializer(module, variable).map(|value| module.cx.constant(value).clone()) else { return };
    for &index in members {
        if let Some(member) = data.kind.operands_mut().get_mut(index) {
            *member = module.cx.zero(module.cx.constant(*member).ty);
        }
    }
    let value = module.cx.intern_const(data.ty, data.kind);
    set_initializer(module, variable, value);
}
