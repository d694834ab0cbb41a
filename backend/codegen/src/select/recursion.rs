//! Finds recursion, and steers round a bug of ptxas 12.9: it crashes when it removes the last call of a recursive function
//! that is not `.visible`. It keeps a function whose address is taken, even by an instruction that it then removes.

use cranelift_entity::EntitySet;
use warpsmith_ir::{Global, Linkage, Module, Place};
use warpsmith_ptx::{Needs, RegClass};

use super::{Selector, type_name_of};

/// The callee and the place of a call on each cycle of the functions that `counts` accepts: the back edges of a
/// depth-first search.
pub(super) fn recursive_calls(module: &Module, counts: impl Fn(Global) -> bool) -> Vec<(Global, Place)> {
    let calls = |caller: Global| -> Vec<(Global, Place)> {
        let insts = module.bodies[caller].iter().flat_map(|body| body.all_insts().map(move |inst| &body[inst]));
        let calls = insts.filter(|data| data.op.signature().is_some());
        let named = calls.filter_map(|call| Some((module.cx.as_global(call.operands[0])?, call.place)));
        named.filter(|&(callee, _)| counts(callee)).collect()
    };
    let mut found = Vec::new();
    let mut entered = EntitySet::new();
    let mut finished = EntitySet::new();
    for (root, _) in module.definitions().filter(|&(root, _)| counts(root)) {
        let mut path = Vec::from_iter(entered.insert(root).then(|| (root, calls(root))));
        while let Some((caller, waiting)) = path.last_mut() {
            match waiting.pop() {
                Some((callee, _)) if entered.insert(callee) => path.push((callee, calls(callee))),
                Some((callee, place)) if !finished.contains(callee) => found.push((callee, place)),
                Some(_) => {}
                None => {
                    finished.insert(*caller);
                    path.pop();
                }
            }
        }
    }
    found
}

/// The functions that must take their own address.
pub(crate) fn removable_recursion(module: &Module) -> EntitySet<Global> {
    let is_removable = |function: Global| module.globals[function].linkage != Linkage::External;
    let mut functions = EntitySet::new();
    functions.extend(recursive_calls(module, is_removable).into_iter().map(|(callee, _)| callee));
    functions
}

impl Selector<'_> {
    pub(super) fn pin_if_recursive(&mut self) {
        if self.shared.removable_recursion.contains(self.global) && self.target.offers(Needs::new(20, 21)) {
            let to = self.fresh(if self.target.is_64_bit { RegClass::B64 } else { RegClass::B32 });
            let own_name = self.symbol(self.global);
            self.emit(&["mov", type_name_of('u', to)], &[to.into(), own_name.into()]);
        }
    }
}
