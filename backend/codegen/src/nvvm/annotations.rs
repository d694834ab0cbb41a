//! What `!nvvm.annotations` says of functions and variables, or the attributes that have since taken its place.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Align, Global, InstData, Meta, MetaData, Module};

use super::handle::Handle;

/// The annotations of one module, by the global that they speak of.
#[derive(Debug, Default)]
pub(crate) struct Annotations(FxHashMap<Global, Vec<(String, u64)>>);

/// The number in `node`, or the numbers of its list.
fn numbers(module: &Module, node: Meta) -> impl Iterator<Item = u64> {
    let items = module.metadata[node].items().iter().flatten().copied();
    std::iter::once(node).chain(items).filter_map(|item| match module.metadata[item] {
        MetaData::Const(number) => module.cx.as_uint(number)?.try_into().ok(),
        _ => None,
    })
}

/// Finds the alignment of `position` among numbers that hold a position in their high half and an alignment in the low.
fn packed_align(mut packed: impl Iterator<Item = u64>, position: usize) -> Option<Align> {
    const HALF: u64 = 1 << 16;
    Align::new(packed.find(|number| number / HALF == position as u64)? % HALF)
}

/// The alignment that `!callalign` gives the result of a call (position 0) or an argument (from 1).
pub(crate) fn call_align(module: &Module, call: &InstData, position: usize) -> Option<Align> {
    packed_align(numbers(module, module.cx.attachment(call.attachments, "callalign")?), position)
}

impl Annotations {
    pub(crate) fn new(module: &Module) -> Self {
        let mut annotations = Annotations::default();
        for (global, key, value) in module.annotations().filter(|&(_, key, _)| key != "kernel") {
            annotations.0.entry(global).or_default().extend(numbers(module, value).map(|n| (key.to_owned(), n)));
        }
        annotations
    }

    pub(super) fn values(&self, global: Global, key: &str) -> impl Iterator<Item = u64> {
        self.0.get(&global).into_iter().flatten().filter(move |(other, _)| other == key).map(|&(_, value)| value)
    }

    fn says(&self, global: Global, key: &str, value: u64) -> bool {
        self.values(global, key).any(|other| other == value)
    }

    /// The alignment of a function's result (position 0) or parameter (from 1).
    pub(crate) fn align(&self, function: Global, position: usize) -> Option<Align> {
        packed_align(self.values(function, "align"), position)
    }

    /// Whether parameter `index`, from 0, is one object that all threads of the grid read in place.
    pub(crate) fn is_grid_constant(&self, module: &Module, kernel: Global, index: usize) -> bool {
        let attributes =
            module.globals[kernel].signature().map(|signature| module.cx.signature(signature).param(index));
        self.says(kernel, "grid_constant", index as u64 + 1)
            || attributes.is_some_and(|attributes| module.cx.has_attribute(attributes, "nvvm.grid_constant"))
    }

    /// Whether the host and the device share a variable.
    pub(crate) fn is_managed(&self, variable: Global) -> bool {
        self.says(variable, "managed", 1)
    }

    /// What a variable stands for, if it is opaque.
    pub(crate) fn variable_handle(&self, variable: Global) -> Option<Handle> {
        let kinds = [("texture", Handle::Texture), ("surface", Handle::Surface), ("sampler", Handle::Sampler)];
        kinds.into_iter().find(|(key, _)| self.says(variable, key, 1)).map(|(_, handle)| handle)
    }

    /// What parameter `index`, from 0, stands for, if it is opaque.
    pub(crate) fn parameter_handle(&self, kernel: Global, index: usize) -> Option<Handle> {
        use Handle::*;
        let kinds = [("wroimage", Surface), ("rdwrimage", Surface), ("rdoimage", Texture), ("sampler", Sampler)];
        kinds.into_iter().find(|(key, _)| self.says(kernel, key, index as u64)).map(|(_, handle)| handle)
    }
}
