//! Finds recursion, and calls through pointers.

use cranelift_entity::EntitySet;
use warpsmith_ir::{Global, InstData, Module, Place};

/// Whether a call may be recursive or go through a pointer. ptxas cannot then lay out all the frames beforehand.
pub(super) fn has_open_calls(module: &Module) -> bool {
    let is_indirect = |data: &InstData| data.op.signature().is_some() && data.operands[0].as_const().is_none();
    module.definitions().any(|(_, body)| body.all_insts().any(|inst| is_indirect(&body[inst])))
        || !recursive_calls(module, |_| true).is_empty()
}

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
