//! The PTX name of each global. A name that PTX allows is kept; any other is respelt, and clashes with none.

use std::borrow::Cow;
use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use warpsmith_ir::{Global, Module};

/// Identifiers that ptxas keeps for itself.
const RESERVED: [&str; 6] = ["_", "$", "A7", "WARP_SZ", "function_name", "inlined_at"];

pub(crate) struct Names<'a> {
    module: &'a Module,
    respelt: SecondaryMap<Global, Option<Box<str>>>,
    /// What goes before each parameter, stack frame and label, so that it hides no global. It is nearly always empty.
    pub local_prefix: String,
}

fn is_allowed(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn is_identifier(name: &str) -> bool {
    name.bytes().all(is_allowed) && name.starts_with(|c: char| !c.is_ascii_digit()) && !RESERVED.contains(&name)
}

/// Whether selection might give `name` to something inside a function.
fn looks_local(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.len() < name.len()
        && (matches!(stem, "param" | "retval" | "func_retval" | "__local_depot")
            || stem.ends_with("_param_")
            || stem.starts_with("$L__"))
}

/// As llc does it, `a.b` becomes `a_$_b`.
fn respell(name: &str) -> String {
    let name = name.strip_prefix('\u{1}').unwrap_or(name);
    let mut spelt = String::with_capacity(name.len() + 8);
    for byte in name.bytes() {
        if is_allowed(byte) { spelt.push(byte.into()) } else { spelt.push_str("_$_") }
    }
    match spelt.as_str() {
        "" => "__unnamed".to_owned(),
        _ if is_identifier(&spelt) => spelt,
        _ => format!("_$_{spelt}"),
    }
}

/// A number that tells this module from others that it may be linked with.
pub(crate) fn fingerprint(module: &Module) -> u64 {
    let names =
        module.source_filename.into_iter().chain(module.order.iter().map(|&global| module.globals[global].name));
    names.fold(0, |hash, name| FxBuildHasher.hash_one((hash, module.cx.text(name))))
}

impl<'a> Names<'a> {
    /// Names the globals. Those in `exposed` are private, yet must be visible in PTX: they get this module's mark.
    pub(crate) fn new(module: &'a Module, exposed: &[Global]) -> Self {
        let mut names = Names { module, respelt: SecondaryMap::new(), local_prefix: String::new() };
        let mut taken = FxHashSet::default();
        let mark = if exposed.is_empty() { 0 } else { fingerprint(module) };
        for &global in exposed {
            names.rename(global, format!("{}_$_{mark:x}", respell(module.name(global))), &mut taken);
        }
        for &global in &module.order {
            let name = module.name(global);
            if !is_identifier(name) && !name.starts_with("llvm.") && names.respelt[global].is_none() {
                names.rename(global, respell(name), &mut taken);
            }
        }
        if module.order.iter().any(|&global| looks_local(names.of(global))) {
            let dollars =
                module.order.iter().map(|&global| names.of(global).bytes().take_while(|&b| b == b'$').count());
            names.local_prefix = "$".repeat(dollars.max().unwrap_or(0) + 1);
        }
        names
    }

    fn rename(&mut self, global: Global, stem: String, taken: &mut FxHashSet<Box<str>>) {
        let mut name = Cow::Borrowed(stem.as_str());
        let mut number = global.as_u32();
        while taken.contains(&*name) || self.module.find_global(&name).is_some() {
            name = format!("{stem}_{number}").into();
            number += 1;
        }
        taken.insert((*name).into());
        self.respelt[global] = Some(name.into());
    }

    pub(crate) fn of(&self, global: Global) -> &str {
        self.respelt[global].as_deref().unwrap_or_else(|| self.module.name(global))
    }

    /// The parts of the name of that parameter of `function` whose index has these `digits`.
    pub(crate) fn param<'n>(&'n self, function: Global, digits: &'n str) -> [&'n str; 4] {
        [&self.local_prefix, self.of(function), "_param_", digits]
    }

    /// The name of the parameter that any function returns its result in.
    pub(crate) fn result(&self) -> String {
        [&self.local_prefix, "func_retval0"].concat()
    }
}
