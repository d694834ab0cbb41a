//! The variables that the host can read after a launch. They are compared whether the launch lists them or not.

use std::borrow::Cow;
use std::collections::HashSet;

use warpsmith_interp::{Options, opaque_variables};
use warpsmith_ir::{Const, ConstKind, Global, Layouts, Linkage, Module, Usage, address_space};
use warpsmith_launch::{self as launch, Launch};

use crate::elements::shown_as;

/// A variable that the kernel does not reach can differ only in its initialiser, and costs time in each run of each
/// kernel. So only so many of them are listed, of so many bytes together.
const MOST_UNREACHED: usize = 64;
const MOST_UNREACHED_BYTES: u64 = 1 << 20;
/// Nor may they take more than this part of the limit on memory.
const PART_OF_MEMORY: u64 = 256;

/// A launch with variables added.
pub(crate) struct Listing<'a> {
    pub(crate) launch: Cow<'a, Launch>,
    /// Whether it has every variable that the host can read.
    pub(crate) is_whole: bool,
}

/// Adds to `launch` the variables that `kernel` reaches, and a few of the others.
pub(crate) fn list<'a>(module: &Module, launch: &'a Launch, kernel: Option<Global>, options: &Options) -> Listing<'a> {
    let mut listing = Listing { launch: Cow::Borrowed(launch), is_whole: true };
    let unlisted = unlisted(module, launch, module.order.iter().copied());
    if unlisted.is_empty() {
        return listing;
    }
    let layouts = Layouts::new(options.layout.clone());
    let usage = Usage::new(module, kernel);
    let mut room = MOST_UNREACHED_BYTES.min(options.run.limits.memory / PART_OF_MEMORY);
    let mut unreached = 0;
    for global in unlisted {
        let Some(variable) = module.globals[global].as_variable() else { continue };
        let size = layouts.size(&module.cx, variable.value_type);
        if !usage.contains(global) {
            // An address in it would bring in more, which need not be modelled.
            let is_data = || variable.initializer.is_some_and(|constant| is_plain_data(module, constant));
            if unreached == MOST_UNREACHED || size > room || !is_data() {
                listing.is_whole = false;
                continue;
            }
            unreached += 1;
            room -= size;
        }
        listing.launch.to_mut().globals.extend(entry(module, global).filter(|_| size > 0));
    }
    listing
}

/// `launch` with those of `names` that the host can read and that it lacks. `None` if there is none.
pub(crate) fn list_also(module: &Module, launch: &Launch, names: &[&str]) -> Option<Launch> {
    let unlisted = unlisted(module, launch, names.iter().filter_map(|name| module.find_global(name)));
    let mut launch = (!unlisted.is_empty()).then(|| launch.clone())?;
    launch.globals.extend(unlisted.into_iter().filter_map(|global| entry(module, global)));
    Some(launch)
}

/// Those of `globals` that the host can read, and that `launch` does not list.
pub(crate) fn unlisted(module: &Module, launch: &Launch, globals: impl Iterator<Item = Global>) -> Vec<Global> {
    let listed: HashSet<&str> = launch.globals.iter().map(|global| global.name.as_str()).collect();
    let kept = listed_as_used(module);
    let opaque = opaque_variables(module);
    let globals = globals.filter(|global| !opaque.contains_key(global));
    globals.filter(|&global| is_readable(module, global, &kept) && !listed.contains(module.name(global))).collect()
}

/// A compiler may drop a private variable, or keep it in another form, unless it is listed as used.
fn is_readable(module: &Module, global: Global, kept: &HashSet<Global>) -> bool {
    let data = &module.globals[global];
    if data.as_variable().is_none_or(|variable| variable.initializer.is_none()) {
        return false;
    }
    let is_exported = match data.linkage {
        Linkage::Private | Linkage::Internal => kept.contains(&global),
        Linkage::AvailableExternally | Linkage::Appending | Linkage::ExternWeak => false,
        _ => true,
    };
    let outlives_the_launch = matches!(
        module.cx.pointer_space(data.pointer_type),
        Some(address_space::GENERIC | address_space::GLOBAL | address_space::CONSTANT)
    );
    let name = module.name(global);
    is_exported && outlives_the_launch && !name.starts_with("llvm.") && !name.bytes().all(|byte| byte.is_ascii_digit())
}

fn listed_as_used(module: &Module) -> HashSet<Global> {
    let lists = ["llvm.used", "llvm.compiler.used"].into_iter().filter_map(|name| module.find_global(name));
    let mut pending: Vec<Const> = lists.filter_map(|list| module.globals[list].as_variable()?.initializer).collect();
    let mut used = HashSet::new();
    while let Some(constant) = pending.pop() {
        match &module.cx.constant(constant).kind {
            ConstKind::Global(global) => _ = used.insert(*global),
            kind => pending.extend(kind.operands()),
        }
    }
    used
}

fn is_plain_data(module: &Module, constant: Const) -> bool {
    match &module.cx.constant(constant).kind {
        ConstKind::Aggregate(members) => members.iter().all(|&member| is_plain_data(module, member)),
        kind => matches!(kind, ConstKind::Zero | ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Bytes(_)),
    }
}

fn entry(module: &Module, global: Global) -> Option<launch::Global> {
    let ty = shown_as(&module.cx, module.globals[global].as_variable()?.value_type);
    Some(launch::Global { name: module.name(global).into(), ty, contents: None, expect: None })
}
