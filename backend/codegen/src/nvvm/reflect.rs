//! Calls that speak to the compiler with a string: `__nvvm_reflect` asks for an option, and `compiler.warn` and
//! `compiler.error` give a message.
//!
//! Code behind a reflected test may use what the target lacks, so it is removed at every level of optimisation.

use warpsmith_ir::{Body, CastOp, ConstKind, Global, InstData, MetaData, Module, Op, Replacements, Value};

use crate::builtin::Callee;
use crate::error::{Error, Result};
use crate::intrinsics::Rewrite;
use crate::pass::{Function, Unit};

pub(crate) fn reflect(unit: &mut Unit<'_>) -> Result {
    let by_name = ["__nvvm_reflect", "__nvvm_reflect_ocl"].map(|name| unit.module.find_global(name));
    let by_name: Vec<Global> = by_name.into_iter().flatten().collect();
    if by_name.is_empty() && !unit.callees.rewrites().any(|rewrite| rewrite == Rewrite::Reflect) {
        return Ok(());
    }
    let answers = answers(unit);
    unit.for_each_function(|function| {
        let Function { unit, body, .. } = function;
        let mut replacements = None;
        for inst in body.all_insts() {
            let (data, cx) = (&body[inst], &unit.module.cx);
            let asks = match unit.callees.of(cx, data) {
                Some(Callee::Direct(callee)) => by_name.contains(&callee) && cx.int_bits(data.ty).is_some(),
                Some(Callee::Nvvm(_)) => unit.callees.rewrite(cx, data) == Some(Rewrite::Reflect),
                _ => false,
            };
            if asks {
                let question = string_argument(&unit.module, body, data)
                    .ok_or_else(|| Error::unsupported(data.place, "`__nvvm_reflect` takes a constant string"))?;
                let answer = answers.iter().rfind(|(name, _)| *name == question).map_or(0, |&(_, answer)| answer);
                let answer = unit.module.cx.int(data.ty, answer);
                replacements.get_or_insert_with(Replacements::default).insert(inst, answer.into());
            }
        }
        let Some(replacements) = replacements else { return Ok(()) };
        replacements.apply(body);
        crate::optimize::fold_constants(function)
    })
}

/// The options that have a value, the strongest last. Any other is 0.
fn answers(unit: &Unit<'_>) -> Vec<(String, i128)> {
    let flag = |key| module_flag(&unit.module, key).unwrap_or(0);
    let precise_sqrt = unit.options.precise_sqrt.map_or_else(|| flag("nvvm-reflect-prec-sqrt"), i128::from);
    let known = [
        ("__CUDA_ARCH", i128::from(unit.target.cpu.sm) * 10),
        ("__CUDA_FTZ", flag("nvvm-reflect-ftz")),
        ("__CUDA_PREC_SQRT", precise_sqrt),
    ];
    let asked = unit.options.reflect.iter().map(|(name, value)| (name.as_str(), i128::from(*value)));
    known.into_iter().chain(asked).map(|(name, value)| (name.to_owned(), value)).collect()
}

fn module_flag(module: &Module, key: &str) -> Option<i128> {
    module.named_nodes("llvm.module.flags").find_map(|node| {
        let &[_, Some(name), Some(value)] = module.metadata[node].items() else { return None };
        match (&module.metadata[name], &module.metadata[value]) {
            (&MetaData::Text(name), &MetaData::Const(value)) if module.cx.text(name) == key => module.cx.as_sint(value),
            _ => None,
        }
    })
}

/// The text that the first argument of `call` points to, through casts and indices of zero.
fn string_argument(module: &Module, body: &Body, call: &InstData) -> Option<String> {
    /// Unreachable code may define a value by itself.
    const MOST_CASTS: usize = 16;
    let cx = &module.cx;
    let mut pointer = *call.arguments(cx).first()?;
    for _ in 0..MOST_CASTS {
        let (op, operands): (Op, Vec<Value>) = match cx.const_kind(pointer) {
            Some(&ConstKind::Global(global)) => return string_of(module, global),
            Some(ConstKind::Expr { op, operands, .. }) => (*op, operands.iter().map(|&each| each.into()).collect()),
            _ => body.definition(pointer).map(|data| (data.op, data.operands.to_vec()))?,
        };
        let stays = matches!(op, Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) | Op::GetElementPtr { .. });
        pointer = *operands.first().filter(|_| stays && operands[1..].iter().all(|&i| cx.as_uint(i) == Some(0)))?;
    }
    None
}

fn string_of(module: &Module, global: Global) -> Option<String> {
    let cx = &module.cx;
    let bytes = match cx.const_kind(module.globals[global].as_variable()?.initializer?)? {
        ConstKind::Bytes(bytes) => bytes.to_vec(),
        ConstKind::Aggregate(members) => {
            members.iter().map(|&member| cx.as_uint(member)?.try_into().ok()).collect::<Option<_>>()?
        }
        ConstKind::Zero => Vec::new(),
        _ => return None,
    };
    Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned())
}

/// Gives the messages of the calls that optimisation has left.
pub(crate) fn report(function: &mut Function<'_, '_>) -> Result {
    let is_message = |rewrite| matches!(rewrite, Rewrite::Warning | Rewrite::Error);
    let Function { unit, body, .. } = function;
    if !unit.callees.rewrites().any(is_message) {
        return Ok(());
    }
    for block in body.order.clone() {
        for inst in std::mem::take(&mut body[block].insts) {
            let data = &body[inst];
            let Some(kind) = unit.callees.rewrite(&unit.module.cx, data).filter(|&kind| is_message(kind)) else {
                body[block].insts.push(inst);
                continue;
            };
            let message = string_argument(&unit.module, body, data);
            let message = message.unwrap_or_else(|| "the code has a message for the compiler here".to_owned());
            if kind == Rewrite::Error {
                return Err(Error::unsupported(data.place, message));
            }
            unit.warn(data.place, message);
        }
    }
    Ok(())
}
