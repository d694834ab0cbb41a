//! Calls: of the module's functions, of intrinsics, of the few functions that the driver provides, and of inline PTX.

use warpsmith_ir::{ConstKind, Global, GlobalKind, Inst, InstData, MetaData, SignatureData, Type, Value};

use super::intrinsics::{self, Invocation};
use super::values::Operand;
use super::{Decoder, Lowered, unsupported};
use crate::code::{Call, Callee, Items, Kind, Memory, Op, Reg};

/// How many aliases, casts and offsets are looked through.
const MOST_STEPS: usize = 32;

impl Decoder<'_> {
    pub(super) fn call(&mut self, inst: Inst, data: &InstData, signature: &SignatureData) -> Lowered<Items> {
        let (module, cx) = (self.emit.scope.module, self.emit.cx);
        let (callee, values) = (data.operands[0], data.arguments(cx));
        let direct = self.direct_callee(callee);
        let declared = direct.filter(|&global| module.bodies[global].is_none()).map(|global| module.name(global));
        match declared {
            Some(name) if name.starts_with("llvm.dbg.") => return Ok(Items::new()),
            Some("__nvvm_reflect" | "__nvvm_reflect_ocl" | "llvm.nvvm.reflect") => {
                return self.reflect(values, data.ty);
            }
            _ => {}
        }
        let mut args = self.operands(values)?;
        for (position, arg) in args.iter_mut().enumerate() {
            let mut promises = self.emit.promised_by(signature.param(position));
            if promises.defined && cx.const_kind(values[position]) == Some(&ConstKind::Undef) {
                self.emit.push(Op::Undefined("a `noundef` argument is undef"));
            }
            promises.defined &= declared.is_none();
            self.emit.hold_to(&promises, &mut arg.items, "a `noundef` argument is poison");
        }
        let mut items = match (cx.const_kind(callee), declared) {
            (Some(ConstKind::InlineAsm(assembly)), _) => self.emit.assembly(assembly, &args, data.ty)?,
            (_, Some(name)) => {
                let (flags, used) = (self.emit.flags_of(data), name.contains("atomic") && self.is_used(inst));
                let leaves = self.emit.leaves(data.ty)?;
                let call =
                    Invocation { name, suffix: "", args: &args, ty: data.ty, leaves: &leaves, flags, signature, used };
                intrinsics::lower(&mut self.emit, call)?
            }
            _ => {
                let callee = direct.map_or_else(
                    || Ok(Callee::Indirect(self.operand(callee)?.items[0])),
                    |it| Ok(Callee::Direct(it)),
                )?;
                let results = self.function_call(callee, signature, &args, data.ty)?;
                results.into_iter().map(|item| self.emit.under_flags(item, data.flags)).collect::<Lowered<_>>()?
            }
        };
        if cx.has_attribute(signature.function, "noreturn") {
            self.emit.push(Op::Undefined("a `noreturn` call returns"));
        }
        let mut promises = self.emit.promised_by(signature.result);
        // Front ends say this of the result of every shuffle, also in lanes that have no use for it.
        promises.defined &= declared.is_none() && direct.is_some();
        self.emit.hold_to(&promises, &mut items, "a `noundef` result is poison");
        Ok(items)
    }

    fn direct_callee(&self, callee: Value) -> Option<Global> {
        let module = self.emit.scope.module;
        let target = |&global: &Global| match module.globals[global].kind {
            GlobalKind::Alias { target, .. } => module.global_behind_casts(target),
            _ => None,
        };
        let last =
            std::iter::successors(module.global_behind_casts(callee.as_const()?), target).take(MOST_STEPS).last();
        last.filter(|&global| module.globals[global].signature().is_some())
    }

    fn function_call(
        &mut self,
        callee: Callee,
        signature: &SignatureData,
        args: &[Operand],
        ty: Type,
    ) -> Lowered<Items> {
        let cx = self.emit.cx;
        let Some(function) = cx.as_function(signature.ty) else { return unsupported("a call of no function type") };
        let (fixed, extra) = args.split_at(function.params.len().min(args.len()));
        let (mut variadic, mut mark) = (Reg::ZERO, None);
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
        self.emit.push(Op::Call(Box::new(Call { callee, args, variadic, results })));
        self.emit.push(Op::Enter { steps: 1 });
        if let Some(mark) = mark {
            self.emit.push(Op::Memory(Memory::RestoreStack(mark.reg)));
        }
        Ok(items)
    }

    /// The constant string that `pointer` starts at.
    fn string_at(&self, pointer: Value) -> Option<&[u8]> {
        let (module, cx) = (self.emit.scope.module, self.emit.cx);
        let origin = |&value: &Value| match self.body.definition(value) {
            Some(data) => data.arguments(cx).first().or(data.operands.first()).copied(),
            None => cx.const_kind(value)?.operands().first().map(|&operand| operand.into()),
        };
        let global = cx.as_global(std::iter::successors(Some(pointer), origin).take(MOST_STEPS).last()?)?;
        let ConstKind::Bytes(bytes) = cx.const_kind(module.globals[global].as_variable()?.initializer?)? else {
            return None;
        };
        bytes.split(|&byte| byte == 0).next()
    }

    fn reflect(&mut self, args: &[Value], ty: Type) -> Lowered<Items> {
        let (module, options) = (self.emit.scope.module, self.emit.scope.options);
        let flag = |wanted: &str| {
            module.named_nodes("llvm.module.flags").find_map(|node| {
                let &[_, Some(key), Some(value)] = module.metadata[node].items() else { return None };
                let (&MetaData::Text(key), &MetaData::Const(value)) = (&module.metadata[key], &module.metadata[value])
                else {
                    return None;
                };
                module.cx.as_uint(value).filter(|_| module.cx.text(key) == wanted)
            })
        };
        let answer = match args.first().and_then(|&name| self.string_at(name)) {
            Some(b"__CUDA_ARCH") => u128::from(options.sm) * 10,
            Some(b"__CUDA_FTZ") => flag("nvvm-reflect-ftz").unwrap_or(0).max(options.flush_to_zero.into()),
            Some(b"__CUDA_PREC_SQRT") => flag("nvvm-reflect-prec-sqrt").unwrap_or(0),
            Some(_) => 0,
            None => return unsupported("`__nvvm_reflect` of no constant string"),
        };
        Ok(self.emit.leaves(ty)?.iter().map(|leaf| self.emit.literal(leaf.width, answer as u64)).collect())
    }
}
