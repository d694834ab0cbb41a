//! IR to IR passes that spell out what the calling convention and the loader leave implicit.

mod byval;
mod constructors;
mod parameters;
mod varargs;

use warpsmith_ir::{InstData, Module, Op};

pub(crate) use self::byval::byval;
pub(crate) use self::constructors::constructors;
pub(crate) use self::parameters::parameters;
pub(crate) use self::varargs::varargs;
use crate::error::{Error, Result};

/// The error for an instruction that PTX has nothing like.
fn inexpressible(data: &InstData) -> Option<Error> {
    let reason = match data.op {
        Op::IndirectBr => "it cannot take the address of a block",
        Op::CallBr { .. } => "its inline assembly cannot branch to a block",
        Op::Invoke { .. } | Op::Resume | Op::LandingPad => "it has no exceptions",
        Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad | Op::CatchRet | Op::CleanupRet => {
            "it has no exceptions"
        }
        _ => return None,
    };
    Some(Error::unsupported(data.place, format!("PTX cannot express `{}`: {reason}", data.op.name())))
}

/// Refuses what no later pass needs to know of.
pub(crate) fn refuse_inexpressible(module: &Module) -> Result {
    let cx = &module.cx;
    let is_scalable = |ty| matches!(cx.kind(ty), warpsmith_ir::TypeKind::Vector { scalable: true, .. });
    let any_scalable = cx.all_types().any(is_scalable);
    for (global, body) in module.definitions() {
        for data in body.all_insts().map(|inst| &body[inst]) {
            inexpressible(data).map_or(Ok(()), Err)?;
            let mut types = data.operands.iter().map(|&operand| body.type_of(cx, operand)).chain([data.ty]);
            if any_scalable && types.any(is_scalable) {
                return Err(Error::unsupported(data.place, "PTX has no scalable vectors"));
            }
        }
        if body.params.iter().any(|param| is_scalable(param.ty)) {
            return Err(Error::unsupported(module.globals[global].place, "PTX has no scalable vectors"));
        }
    }
    Ok(())
}
