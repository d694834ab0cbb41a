//! The rules of calls and inline assembly.

use super::{Checked, Verifier, fault, require};
use crate::{
    AttributeValue, Body, CallingConvention, Const, ConstKind, InlineAsm, Inst, InstData, Op, Signature, SignatureData,
    Type, TypeKind, Value,
};

/// The parts of a list of constraints, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Outputs,
    Inputs,
    Clobbers,
}

impl Verifier<'_> {
    /// Whether `callee` is one of the constants that can only be called.
    pub(super) fn is_asm_or_intrinsic(&mut self, callee: Const) -> Checked<bool> {
        match self.cx.constant(callee).kind {
            ConstKind::InlineAsm(_) => Ok(true),
            ConstKind::Global(global) if self.module.is_intrinsic(global) => {
                self.expect_in_module(global).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    pub(super) fn call(&mut self, body: &Body, data: &InstData, id: Signature, types: &[Type]) -> Checked {
        let (cx, signature) = (self.cx, self.cx.signature(id));
        let Some(ty) = cx.as_function(signature.ty) else { return fault("a call must have a function's type") };
        let arguments = data.arguments(cx);
        let types = &types[..=arguments.len()];
        require(cx.pointer_space(types[0]).is_some(), "the callee must be a pointer")?;
        let count_fits = arguments.len() == ty.params.len() || (ty.variadic && arguments.len() > ty.params.len());
        require(count_fits, "the call has the wrong number of arguments")?;
        for (&found, &wanted) in types[1..].iter().zip(&ty.params).filter(|&(_, &wanted)| wanted != Type::METADATA) {
            self.expect_type("an argument", found, wanted)?;
        }
        self.expect_type("the result", data.ty, ty.result)?;
        if ty.variadic || !self.signatures[id] {
            self.signature_attributes(signature, ty.result, &types[1..])?;
            self.signatures[id] = true;
        }
        match cx.const_kind(data.operands[0]) {
            Some(ConstKind::InlineAsm(asm)) => self.inline_asm(asm, data, signature),
            Some(&ConstKind::Global(callee)) if self.module.is_intrinsic(callee) => {
                let declared =
                    self.module.globals[callee].signature().map_or(signature, |declared| cx.signature(declared));
                if !cx.same_type(declared.ty, signature.ty) && !self.module.spelling.undeclared.contains(&callee) {
                    self.expect_type("the type of a call to this intrinsic", signature.ty, declared.ty)?;
                }
                self.immediates(declared, arguments)?;
                self.intrinsic(callee, body, data, &types[1..])
            }
            _ => {
                let plain =
                    ty.result != Type::TOKEN && !ty.params.contains(&Type::METADATA) && !types.contains(&Type::TOKEN);
                require(plain, "only an intrinsic takes metadata or tokens")
            }
        }
    }

    fn immediates(&self, declared: &SignatureData, arguments: &[Value]) -> Checked {
        for (&attributes, &argument) in declared.params.iter().zip(arguments) {
            let is_immediate = matches!(
                self.cx.const_kind(argument),
                Some(ConstKind::Int(_) | ConstKind::WideInt(_) | ConstKind::Float(_))
            );
            require(
                is_immediate || !self.cx.has_attribute(attributes, "immarg"),
                "an `immarg` argument must be a number",
            )?;
        }
        Ok(())
    }

    fn inline_asm(&self, asm: &InlineAsm, data: &InstData, signature: &SignatureData) -> Checked {
        let cx = self.cx;
        let (mut outputs, mut inputs, mut labels, mut stage) = (0, 0, 0, Stage::Outputs);
        for constraint in cx.text(asm.constraints).split_terminator(',') {
            let is_indirect = constraint.trim_start_matches(['=', '&']).starts_with('*');
            let own_stage = match constraint.bytes().next() {
                None => return fault("a constraint must not be empty"),
                Some(b'=') => Stage::Outputs,
                Some(b'~') => Stage::Clobbers,
                Some(_) => Stage::Inputs,
            };
            require(std::mem::replace(&mut stage, own_stage) <= own_stage, "constraints go outputs, inputs, clobbers")?;
            if is_indirect && !self.module.spelling.typed_pointers {
                let has_type =
                    matches!(cx.attribute(signature.param(inputs), "elementtype"), Some(AttributeValue::Type(_)));
                require(has_type, "an indirect operand needs `elementtype`")?;
            }
            match own_stage {
                Stage::Outputs if !is_indirect => outputs += 1,
                Stage::Inputs if constraint.starts_with('!') => labels += 1,
                Stage::Outputs | Stage::Inputs => inputs += 1,
                Stage::Clobbers => {}
            }
        }
        let results = match cx.kind(data.ty) {
            TypeKind::Void => 0,
            TypeKind::Struct(result) if result.fields.len() > 1 => result.fields.len(),
            TypeKind::Struct(_) => usize::MAX,
            _ => 1,
        };
        require(results == outputs, "the result must have one value for each output constraint")?;
        require(inputs == data.arguments(cx).len(), "there must be one argument for each input constraint")?;
        let targets = if matches!(data.op, Op::CallBr { .. }) { data.blocks.len() - 1 } else { 0 };
        require(
            labels == targets || self.module.spelling.typed_pointers,
            "there must be one target for each label constraint",
        )
    }

    /// `rest` is the `musttail` call and what follows it.
    pub(super) fn forced_tail_call(&self, call: Signature, caller: Signature, body: &Body, rest: &[Inst]) -> Checked {
        let (call, caller) = (self.cx.signature(call), self.cx.signature(caller));
        require(call.convention == caller.convention, "a `musttail` call must have its caller's convention")?;
        let is_free =
            matches!(call.convention, CallingConvention::Other(name) if self.cx.text(name).ends_with("tailcc"));
        require(is_free || self.cx.same_type(call.ty, caller.ty), "a `musttail` call must have its caller's type")?;
        let mut value = Value::Inst(rest[0]);
        for &inst in &rest[1..] {
            let data = &body[inst];
            let passes_on = data.operands.first().is_none_or(|&operand| {
                operand == value || matches!(self.cx.const_kind(operand), Some(ConstKind::Undef | ConstKind::Poison))
            });
            match data.op {
                Op::DebugRecord { .. } => {}
                Op::Ret | Op::Cast(crate::CastOp::BitCast) if passes_on => value = inst.into(),
                _ => return fault("the result of a `musttail` call must be returned at once"),
            }
        }
        Ok(())
    }
}
