//! What the attributes of a function's parameters say of the pointers that are derived from them.

use warpsmith_ir::{CastOp, Op, Value};

use crate::pass::Function;

/// The parameter that `pointer` is an offset from, if that is plain to see.
pub(super) fn parameter_behind(function: &Function, mut pointer: Value) -> Option<usize> {
    const MOST_STEPS: usize = 6;
    for _ in 0..MOST_STEPS {
        match function.body.definition(pointer) {
            Some(data) if matches!(data.op, Op::GetElementPtr { .. } | Op::Cast(CastOp::AddrSpaceCast)) => {
                pointer = data.operands[0]
            }
            _ => break,
        }
    }
    if let Value::Param(index) = pointer { Some(index as usize) } else { None }
}

pub(super) fn parameter_has(function: &Function, index: usize, attribute: &str) -> bool {
    let module = &function.unit.module;
    let signature = module.globals[function.global].signature();
    signature.is_some_and(|signature| module.cx.has_attribute(module.cx.signature(signature).param(index), attribute))
}

/// Whether nothing changes what a kernel reads through `pointer`.
pub(super) fn is_read_only(function: &Function, pointer: Value) -> bool {
    let is_fixed = |index| parameter_has(function, index, "noalias") && parameter_has(function, index, "readonly");
    function.is_kernel && parameter_behind(function, pointer).is_some_and(is_fixed)
}
