//! Calls: of the module's functions, of intrinsics, of the few functions that the driver provides, and of inline PTX.

use warpsmith_ir::{ConstKind, Global, GlobalKind, Inst, InstData, Signature, SignatureData, Type, Value};

use super::intrinsics::{self, Invocation};
use super::values::{Operand, Operands};
use super::{Decoder, Lowered, unsupported};
use crate::audit::Check;
use crate::code::{Call, Callee, Items, Kind, Memory, Op, Reg};

/// How long a chain of aliases is followed.
const MOST_ALIASES: usize = 32;

impl Decoder<'_> {
    pub(super) fn call(&mut self, inst: Inst, data: &InstData, signature: &SignatureData) -> Lowered<Items> {
        let module = self.emit.scope.module;
        let cx = self.emit.cx;
        let callee = data.operands[0];
        let values = data.arguments(cx);
        let direct = self.direct_callee(callee);
        let declared = direct.filter(|&global| module.bodies[global].is_none()).map(|global| module.name(global));
        match declared {
            Some(name) if name.starts_with("llvm.dbg.") => return Ok(Items::new()),
            Some("__nvvm_reflect" | "__nvvm_reflect_ocl" | "llvm.nvvm.reflect") => {
                return self.reflect(values, data.ty);
            }
            _ => {}
        }
        let mut args = self.arguments(values, signature, declared.is_some())?;
        let mut items = match (cx.const_kind(callee), declared) {
            (Some(ConstKind::InlineAsm(assembly)), _) => self.emit.assembly(assembly, values, &args, data.ty)?,
            (_, Some(name)) => {
                let flags = self.emit.flags_of(data);
                let used = name.contains("atomic") && self.is_used(inst);
                let leaves = self.emit.leaves(data.ty)?;
                let call = Invocation {
                    name,
                    suffix: "",
                    args: &args,
                    values,
                    ty: data.ty,
                    leaves: &leaves,
                    flags,
                    signature,
                    used,
                };
                intrinsics::lower(&mut self.emit, call)?
            }
            _ => {
                let is_named = direct.is_some() && cx.as_global(callee) == direct;
                let assumed = data.op.signature().filter(|_| !is_named);
                let callee = match direct {
                    Some(global) => Callee::Direct(global),
                    None => Callee::Indirect(self.operand(callee)?.items[0]),
                };
                let has_entered =
                    self.emit.enter("a call", signature, args.iter_mut().map(|arg| &mut arg.items[..]), false);
                let results = self.function_call(callee, assumed, signature, &args, data.ty)?;
                if has_entered {
                    self.emit.check(Check::Leave);
                }
                results.into_iter().map(|item| self.emit.under_flags(item, data.flags)).collect::<Lowered<_>>()?
            }
        };
        if cx.has_attribute(signature.function, "noreturn") {
            self.emit.push(Op::Undefined("a `noreturn` call returns"));
        }
        let mut promises = self.emit.promised_by(signature.result);
        // Front ends say this of the result of every shuffle, also in lanes that have no use for it.
        promises.defined &= declared.is_none() && direct.is_some();
        self.emit.hold_to(&promises, &mut items, "a `noundef` result");
        Ok(items)
    }

    /// The arguments, held to what the call promises of them. An intrinsic may be given poison all the same.
    fn arguments(&mut self, values: &[Value], signature: &SignatureData, is_intrinsic: bool) -> Lowered<Operands> {
        let mut args = self.operands(values)?;
        for (position, arg) in args.iter_mut().enumerate() {
            let mut promises = self.emit.promised_by(signature.param(position));
            if promises.defined && self.emit.cx.const_kind(values[position]) == Some(&ConstKind::Undef) {
                self.emit.push(Op::Undefined("a `noundef` argument is undef"));
            }
            promises.defined &= !is_intrinsic;
            self.emit.hold_to(&promises, &mut arg.items, "a `noundef` argument");
        }
        Ok(args)
    }

    pub(super) fn direct_callee(&self, callee: Value) -> Option<Global> {
        let module = self.emit.scope.module;
        let target = |&global: &Global| match module.globals[global].kind {
            GlobalKind::Alias { target, .. } => module.global_behind_casts(target),
            _ => None,
        };
        let last =
            std::iter::successors(module.global_behind_casts(callee.as_const()?), target).take(MOST_ALIASES).last();
        last.filter(|&global| module.globals[global].signature().is_some())
    }

    fn function_call(
        &mut self,
        callee: Callee,
        assumed: Option<Signature>,
        signature: &SignatureData,
        args: &[Operand],
        ty: Type,
    ) -> Lowered<Items> {
        let cx = self.emit.cx;
        let Some(function) = cx.as_function(signature.ty) else { return unsupported("a call of no function type") };
        let (fixed, extra) = args.split_at(function.params.len().min(args.len()));
        let mut variadic = Reg::ZERO;
        let mut mark = None;
        if function.variadic {
            let pointees = (fixed.len()..)
                .zip(extra)
                .map(|(position, arg)| (arg, cx.byval_type(signature.param(position), arg.ty)));
            let saved = *mark.insert(self.emit.fresh(Kind::Int, 32));
            self.emit.push(Op::Memory(Memory::SaveStack(saved)));
            variadic = self.emit.pass_variadic(&pointees.collect::<Vec<_>>())?.reg;
        }
        let items = self.emit.fresh_value(ty)?;
        let args = fixed.iter().flat_map(|arg| &arg.items).flat_map(|item| item.words()).collect();
        let results = items.iter().flat_map(|item| item.words()).collect();
        self.emit.carry = None;
        self.emit.push(Op::Call(Box::new(Call { callee, assumed, args, variadic, results })));
        self.emit.push(Op::Enter { steps: 1 });
        if let Some(mark) = mark {
            self.emit.push(Op::Memory(Memory::RestoreStack(mark.reg)));
        }
        Ok(items)
    }
}
