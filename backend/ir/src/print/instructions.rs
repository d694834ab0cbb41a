//! Instructions as text. One with the wrong number of operands still prints, so that the verifier can show it.

use super::constants::first_index;
use super::types::write_ellipsis;
use super::{Scope, Writer};
use crate::spelling::ARGUMENT_LIST;
use crate::{
    Align, Atomicity, Block, Flags, FunctionType, GlobalKind, Inst, InstData, Meta, MetaData, Op, Signature,
    SignatureData, Symbol, TailCall, Type, TypeKind, Value,
};

impl Writer<'_> {
    pub(super) fn value(&mut self, scope: &Scope, value: Value) {
        match value {
            Value::Inst(inst) => self.local(scope.names.insts[inst]),
            Value::Param(index) => self.local(scope.names.params.get(index as usize).copied().unwrap_or_default()),
            Value::Const(constant) => self.constant(constant),
            Value::Meta(meta) => self.metadata(meta),
        }
    }

    fn typed_value(&mut self, scope: &Scope, value: Value) {
        self.ty(scope.body.type_of(self.cx, value)).put(" ").value(scope, value);
    }

    fn typed_values(&mut self, scope: &Scope, values: &[Value]) -> &mut Self {
        self.list(values, |this, &value| this.typed_value(scope, value))
    }

    fn values(&mut self, scope: &Scope, values: &[Value]) -> &mut Self {
        self.list(values, |this, &value| this.value(scope, value))
    }

    fn labels(&mut self, scope: &Scope, blocks: &[Block]) -> &mut Self {
        self.list(blocks, |this, &block| this.put("label ").local(scope.names.blocks[block]))
    }

    pub(super) fn instruction(&mut self, scope: &Scope, inst: Inst) {
        let data = &scope.body[inst];
        if data.ty != Type::VOID {
            self.local(scope.names.insts[inst]);
            self.put(" = ");
        }
        match data.op {
            Op::Call { signature, .. } | Op::Invoke { signature } | Op::CallBr { signature } => {
                self.call(scope, data, signature)
            }
            Op::DebugRecord { kind, list } => self.debug_record(scope, data, kind, list),
            Op::Alloca { .. }
            | Op::Load { .. }
            | Op::Store { .. }
            | Op::Fence(_)
            | Op::CmpXchg { .. }
            | Op::AtomicRmw { .. } => {
                self.memory(scope, data);
            }
            Op::LandingPad => self.landing_pad(scope, data),
            Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad | Op::CatchRet | Op::CleanupRet => {
                self.funclet(scope, data)
            }
            op if op.is_terminator() => self.terminator(scope, data),
            _ => self.computation(scope, data),
        }
    }

    fn computation(&mut self, scope: &Scope, data: &InstData) {
        self.operation(data.op, data.flags).put(" ");
        let typed = match data.op {
            Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) => 1,
            Op::Phi => {
                self.ty(data.ty).put(" ").list(data.incoming(), |this, (block, value)| {
                    this.put("[ ").value(scope, value);
                    this.put(", ").local(scope.names.blocks[block]);
                    this.put(" ]");
                });
                return;
            }
            Op::GetElementPtr { source } => {
                self.accessed_type(source);
                usize::MAX
            }
            op => first_index(op),
        };
        let (typed, bare) = split(&data.operands, typed);
        self.typed_values(scope, typed).put_if(!bare.is_empty(), ", ").values(scope, bare);
        match data.op {
            Op::Cast(_) => _ = self.put(" to ").ty(data.ty),
            Op::VaArg => _ = self.put(", ").ty(data.ty),
            _ => {}
        }
    }

    fn terminator(&mut self, scope: &Scope, data: &InstData) {
        let (first, cases) = split(&data.operands, 1);
        self.put(data.op.name()).put_if(!first.is_empty(), " ").typed_values(scope, first);
        match data.op {
            Op::Ret => self.put_if(first.is_empty(), " void"),
            Op::Br => self.put(" ").labels(scope, &data.blocks),
            Op::CondBr => self.put(", ").labels(scope, &data.blocks),
            Op::IndirectBr => self.put(", [").labels(scope, &data.blocks).put("]"),
            Op::Switch => {
                let (default, targets) = split(&data.blocks, 1);
                let (line, last_line) = if self.is_excerpt { (" ", " ]") } else { ("\n    ", "\n  ]") };
                self.put(", ").labels(scope, default).put(" [");
                for (&case, &target) in cases.iter().zip(targets) {
                    self.put(line).typed_values(scope, &[case]).put(", ").labels(scope, &[target]);
                }
                self.put(last_line)
            }
            _ => self,
        };
    }

    fn memory(&mut self, scope: &Scope, data: &InstData) {
        let (align, atomic): (Option<Align>, Option<Atomicity>) = match data.op {
            Op::Load { align, atomic } | Op::Store { align, atomic } => (align, atomic),
            Op::CmpXchg { align, success: atomic, .. } | Op::AtomicRmw { align, atomic, .. } => (align, Some(atomic)),
            Op::Alloca { align, .. } => (align, None),
            Op::Fence(atomic) => (None, Some(atomic)),
            _ => (None, None),
        };
        let says_atomic = atomic.is_some() && matches!(data.op, Op::Load { .. } | Op::Store { .. });
        self.put(data.op.name()).put_if(says_atomic, " atomic").flags(data.flags);
        self.put_if(!matches!(data.op, Op::Fence(_)), " ");
        match data.op {
            Op::Load { .. } => self.accessed_type(data.ty),
            Op::AtomicRmw { op, .. } => _ = self.put(op.name()).put(" "),
            Op::Alloca { allocated, .. } => _ = self.ty(allocated).put_if(!data.operands.is_empty(), ", "),
            _ => {}
        }
        self.typed_values(scope, &data.operands);
        if let Some(atomic) = atomic {
            self.atomicity(atomic);
        }
        if let Op::CmpXchg { failure: Some(failure), .. } = data.op {
            self.put(" ").put(failure.name());
        }
        if let Some(align) = align {
            self.put(", align ").number(align.bytes());
        }
        if matches!(data.op, Op::Alloca { .. }) && self.cx.pointer_space(data.ty) != Some(0) {
            self.put(",").address_space(data.ty);
        }
    }

    fn atomicity(&mut self, atomic: Atomicity) {
        if self.module.spelling.bare_singlethread && self.cx.text(atomic.scope) == "singlethread" {
            self.put(" singlethread");
        } else if atomic.scope != Symbol::EMPTY {
            self.put(" syncscope(").string(atomic.scope).put(")");
        }
        self.put(" ").put(atomic.ordering.name());
    }

    fn call(&mut self, scope: &Scope, data: &InstData, signature: Signature) {
        let signature = self.cx.signature(signature);
        let (Some(ty), Some(&callee)) = (self.cx.as_function(signature.ty), data.operands.first()) else { return };
        let tail = if let Op::Call { tail, .. } = data.op { tail } else { TailCall::None };
        self.put(match tail {
            TailCall::None => "",
            TailCall::Tail => "tail ",
            TailCall::MustTail => "musttail ",
            TailCall::NoTail => "notail ",
        });
        self.put(data.op.name()).flags(data.flags).convention_and_result(signature);
        self.address_space(scope.body.type_of(self.cx, callee)).put(" ");
        let returns_function = self.cx.pointee(ty.result).is_some_and(|pointee| self.cx.as_function(pointee).is_some());
        if ty.variadic || returns_function {
            self.ty(signature.ty);
            self.put_if(self.module.spelling.implicit_types, "*");
        } else {
            self.ty(ty.result);
        }
        self.put(" ").value(scope, callee);
        self.arguments_and_bundles(scope, data, signature, ty, tail);
        let (normal, others) = split(&data.blocks, 1);
        match data.op {
            Op::Invoke { .. } => _ = self.put(" to ").labels(scope, normal).put(" unwind ").labels(scope, others),
            Op::CallBr { .. } => _ = self.put(" to ").labels(scope, normal).put(" [").labels(scope, others).put("]"),
            _ => {}
        }
    }

    /// What follows the callee, up to the targets.
    fn arguments_and_bundles(
        &mut self,
        scope: &Scope,
        data: &InstData,
        signature: &SignatureData,
        ty: &FunctionType,
        tail: TailCall,
    ) {
        let arguments = data.arguments(self.cx);
        let mut rest = &data.operands[1 + arguments.len()..];
        let bundles = signature.bundles.iter().map(|&(tag, count)| {
            let own;
            (own, rest) = split(rest, count as usize);
            (tag, own)
        });
        let (listed, bundles): (Vec<_>, Vec<_>) = bundles.partition(|&(tag, _)| self.cx.text(tag) == ARGUMENT_LIST);
        self.put("(").list(arguments.iter().enumerate(), |this, (index, &argument)| {
            if ty.params.get(index) == Some(&Type::METADATA) {
                this.put("metadata ").metadata_argument(scope, argument, listed.first().map(|bundle| bundle.1));
            } else {
                this.ty(scope.body.type_of(this.cx, argument)).attributes(signature.param(index));
                this.put(" ").value(scope, argument);
            }
        });
        write_ellipsis(&mut self.out, tail == TailCall::MustTail && ty.variadic);
        self.put(")").function_attributes(signature.function);
        if !bundles.is_empty() {
            let write = |this: &mut Self, (tag, own)| _ = this.string(tag).put("(").typed_values(scope, own).put(")");
            self.put(" [ ").list(bundles, write).put(" ]");
        }
    }

    fn is_argument_list(&self, meta: Meta) -> bool {
        let MetaData::Record { kind, .. } = self.module.metadata[meta] else { return false };
        ARGUMENT_LIST.strip_prefix('!') == Some(self.cx.text(kind))
    }

    fn metadata_argument(&mut self, scope: &Scope, argument: Value, listed: Option<&[Value]>) {
        match (argument, listed) {
            (Value::Meta(meta), Some(values)) if self.is_argument_list(meta) => {
                self.put(ARGUMENT_LIST).put("(").typed_values(scope, values).put(")");
            }
            (Value::Meta(meta), _) => self.metadata(meta),
            _ if self.module.spelling.typed_metadata => _ = self.put("!{").typed_values(scope, &[argument]).put("}"),
            _ => self.typed_value(scope, argument),
        }
    }

    fn debug_record(&mut self, scope: &Scope, data: &InstData, kind: Symbol, list: Option<u16>) {
        let (listed, rest) = split(&data.operands, list.unwrap_or(0).into());
        self.put("  #dbg_").symbol(kind).put("(");
        if list.is_some() {
            self.put(ARGUMENT_LIST).put("(").typed_values(scope, listed).put("), ");
        }
        self.list(rest, |this, &operand| this.metadata_argument(scope, operand, None)).put(")");
    }

    fn landing_pad(&mut self, scope: &Scope, data: &InstData) {
        self.put("landingpad ").ty(data.ty);
        if self.module.spelling.implicit_types
            && let Some(GlobalKind::Function(function)) = self.function.map(|global| &self.module.globals[global].kind)
            && let Some(&(_, personality)) = function.data.iter().find(|entry| self.cx.text(entry.0) == "personality")
        {
            self.put(" personality ").typed_constant(personality);
        }
        self.put_if(data.flags.contains(Flags::CLEANUP), " cleanup");
        for &clause in &data.operands {
            let is_filter = matches!(self.cx.kind(scope.body.type_of(self.cx, clause)), TypeKind::Array { .. });
            self.put(if is_filter { " filter " } else { " catch " }).typed_value(scope, clause);
        }
    }

    fn funclet(&mut self, scope: &Scope, data: &InstData) {
        let (parent, arguments) = split(&data.operands, 1);
        let leaves = matches!(data.op, Op::CatchRet | Op::CleanupRet);
        self.put(data.op.name()).put(if leaves { " from " } else { " within " }).values(scope, parent);
        let unwind = match data.op {
            Op::CatchSwitch { unwinds } => {
                let (handlers, unwind) = split(&data.blocks, data.blocks.len().saturating_sub(unwinds.into()));
                self.put(" [").labels(scope, handlers).put("]");
                unwind
            }
            Op::CleanupRet => &data.blocks,
            Op::CatchRet => {
                self.put(" to ").labels(scope, &data.blocks);
                return;
            }
            _ => {
                self.put(" [").typed_values(scope, arguments).put("]");
                return;
            }
        };
        self.put(" unwind ").put_if(unwind.is_empty(), "to caller").labels(scope, unwind);
    }
}

/// As `split_at`, but `at` may be past the end.
fn split<T>(items: &[T], at: usize) -> (&[T], &[T]) {
    items.split_at(at.min(items.len()))
}
