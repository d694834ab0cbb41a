//! Turns what older IR says of parameters in metadata into today's attributes, so that a signature alone gives a layout.

use warpsmith_ir::{Align, AttributeValue, Context, GlobalKind, Op, Signature};

use crate::error::Result;
use crate::nvvm::{Annotations, call_align};
use crate::pass::Unit;

pub(crate) fn parameters(unit: &mut Unit) -> Result {
    let module = &mut unit.module;
    if module.annotations().any(|(_, key, _)| matches!(key, "align" | "grid_constant")) {
        let annotations = Annotations::new(module);
        for global in module.order.clone() {
            let Some(old) = module.globals[global].signature() else { continue };
            let facts = |position: usize| {
                let is_grid_constant = position > 0 && annotations.is_grid_constant(module, global, position - 1);
                (annotations.align(global, position), is_grid_constant)
            };
            let facts: Vec<_> = (0..=param_count(&module.cx, old)).map(facts).collect();
            if let GlobalKind::Function(function) = &mut module.globals[global].kind {
                function.signature = with_facts(&mut module.cx, old, &facts);
            }
        }
    }
    if module.cx.find_symbol("callalign").is_none() {
        return Ok(());
    }
    unit.for_each_function(|function| {
        let module = &mut function.unit.module;
        for data in function.body.insts.values_mut() {
            let Op::Call { signature, tail } = data.op else { continue };
            let positions = 0..=param_count(&module.cx, signature);
            let facts: Vec<_> = positions.map(|position| (call_align(module, data, position), false)).collect();
            data.op = Op::Call { signature: with_facts(&mut module.cx, signature, &facts), tail };
        }
        Ok(())
    })
}

fn param_count(cx: &Context, signature: Signature) -> usize {
    cx.as_function(cx.signature(signature).ty).map_or(0, |ty| ty.params.len())
}

/// `facts` has the alignment of the result and then of each parameter, and whether it is a grid constant.
fn with_facts(cx: &mut Context, signature: Signature, facts: &[(Option<Align>, bool)]) -> Signature {
    let mut data = cx.signature(signature).clone();
    data.params.resize(data.params.len().max(facts.len() - 1), Default::default());
    for (attributes, &(align, is_grid_constant)) in [&mut data.result].into_iter().chain(&mut data.params).zip(facts) {
        if let Some(align) = align {
            *attributes = cx.with_attribute(*attributes, "alignstack", AttributeValue::Int(align.bytes()));
        }
        if is_grid_constant {
            *attributes =
                cx.with_attribute(*attributes, "nvvm.grid_constant", AttributeValue::Text(Default::default()));
        }
    }
    cx.intern_signature(data)
}
