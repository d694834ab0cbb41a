//! Steers round two crashes of ptxas, which come when it removes the last call of a function. ptxas 12.9 dies if that
//! function is recursive and not `.visible`, and 12.9 and 13.5 do if it has an alias. ptxas keeps a function whose address
//! is taken, even by an instruction that it then removes.

use cranelift_entity::EntitySet;
use warpsmith_ir::{Global, GlobalKind, Layouts, Linkage, Module};
use warpsmith_ptx::{Needs, RegClass};

use super::recursion::recursive_calls;
use super::{Selector, type_name_of};
use crate::link_time::evaluate;

/// The functions that must take their own address.
pub(crate) fn pinned_functions(module: &Module, layouts: &Layouts) -> EntitySet<Global> {
    let is_exported = |global: Global| module.globals[global].linkage == Linkage::External;
    let aliased = |&global: &Global| match module.globals[global].kind {
        GlobalKind::Alias { target, .. } if is_exported(global) => evaluate(module, layouts, target)?.base,
        _ => None,
    };
    let mut functions = EntitySet::new();
    functions.extend(recursive_calls(module, |function| !is_exported(function)).into_iter().map(|(callee, _)| callee));
    functions.extend(module.order.iter().filter_map(aliased));
    functions
}

impl Selector<'_> {
    pub(super) fn pin_if_needed(&mut self) {
        if self.shared.pinned.contains(self.global) && !self.is_kernel && self.target.offers(Needs::new(20, 21)) {
            let to = self.fresh(if self.target.is_64_bit { RegClass::B64 } else { RegClass::B32 });
            let own_name = self.symbol(self.global);
            self.emit(&["mov", type_name_of('u', to)], &[to.into(), own_name.into()]);
        }
    }
}
