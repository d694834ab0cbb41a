//! Puts the [`Check`]s of an audit into the code. In any other run, nothing here emits an operation.

use std::rc::Rc;

use warpsmith_ir::{self as ir, CastOp, InstData, SignatureData, Value};

use super::emit::Emitter;
use super::{Decoder, Lowered};
use crate::audit::{AccessPromises, CallPromises, Check, Effects, ParameterPromises};
use crate::code::{Item, Kind, Memory, Op, Place, Reg, Transfer};

fn is_pointer(item: &Item) -> bool {
    matches!(item.kind, Kind::Pointer(_))
}

impl Emitter<'_> {
    pub(super) fn check(&mut self, check: Check) {
        if self.scope.audits && self.folding == 0 {
            self.push(Op::Check(Box::new(check)));
        }
    }

    /// The checks that stand before `op`.
    pub(super) fn check_before(&mut self, op: &Op) {
        let Some(promises) = self.audited else { return };
        let mut access = |place, length, writes| self.check(Check::Access { place, length, writes, promises });
        match *op {
            Op::Load(Transfer { address, access: how, .. }) => access(Place { address, access: how }, None, false),
            Op::Store(Transfer { address, access: how, .. }) => access(Place { address, access: how }, None, true),
            Op::Memory(Memory::Atomic(ref atomic)) => access(atomic.place, None, true),
            Op::Memory(Memory::Fill { to, size, .. }) => access(to, Some(size.reg), true),
            Op::Memory(Memory::Copy { ref to, ref from, size, .. }) => {
                access(**from, Some(size.reg), false);
                access(**to, Some(size.reg), true);
            }
            Op::Memory(Memory::CopyAsync { ref to, ref from, length }) => {
                access(**from, Some(length.reg), false);
                access(**to, Some(length.reg), true);
            }
            Op::Memory(Memory::Lifetime { place, starts: true, .. }) => {
                self.check(Check::NewSlot { place, is_allocated: false });
            }
            Op::Barrier(_) | Op::Collective(_) | Op::Async(_) | Op::Assembly(_) | Op::Memory(Memory::Fence(_)) => {
                self.check(Check::Synchronise)
            }
            _ => {}
        }
    }

    /// The alignment that an ordinary run holds an access of `size` bytes to. No instruction needs more than its own
    /// size, so a greater claim is only a promise.
    pub(super) fn needed_alignment(&mut self, pointer: Item, claimed: u64, size: u64) -> u64 {
        let needed = claimed.min(size.checked_next_power_of_two().unwrap_or(claimed));
        if needed < claimed {
            self.check(Check::Aligned { pointer, offset: Reg::ZERO, align: claimed });
        }
        needed
    }

    /// Starts the promises that `signature` makes of a function or a call, called `name`. Each pointer among `values`
    /// is replaced by one that is based on it. Returns whether there are any, so that a [`Check::Leave`] must follow.
    pub(super) fn enter<'v>(
        &mut self,
        name: &str,
        signature: &SignatureData,
        values: impl Iterator<Item = &'v mut [Item]>,
        is_definition: bool,
    ) -> bool {
        if !self.scope.audits {
            return false;
        }
        let cx = self.cx;
        let values: Vec<_> = values.collect();
        let parameter = |position| {
            let attributes = signature.param(position);
            // The attributes of a `byval` parameter are about the callee's own copy.
            let is_copied = cx.has_attribute(attributes, "byval");
            ParameterPromises {
                name: format!("parameter {position} of {name}"),
                noalias: cx.has_attribute(attributes, "noalias") && !is_copied,
                effects: if is_copied { Effects::ALL } else { Effects::of_parameter(cx, attributes) },
            }
        };
        // Variadic arguments are read from the caller's stack.
        let is_variadic = cx.as_function(signature.ty).is_some_and(|ty| ty.variadic);
        let effects = if is_variadic { [Effects::ALL; 2] } else { Effects::of_function(cx, signature.function) };
        let promises =
            CallPromises { name: name.into(), parameters: (0..values.len()).map(parameter).collect(), effects };
        if promises.is_empty() {
            return false;
        }
        let mut pointers = Vec::new();
        for (position, items) in values.into_iter().enumerate() {
            for item in items.iter_mut().filter(|item| is_pointer(item)) {
                let based = self.fresh(item.kind, item.width);
                pointers.push((position, based.reg, item.reg));
                *item = based;
            }
        }
        self.check(Check::Enter { promises: Rc::new(promises), pointers, is_definition });
        true
    }
}

impl<'a> Decoder<'a> {
    /// The checks that stand before the operations of an instruction.
    pub(super) fn check_operands(&mut self, data: &InstData) -> Lowered<()> {
        let cx = self.emit.cx;
        let declared = self.declared_callee(data).unwrap_or_default();
        self.emit.audited = Some(AccessPromises::of(cx, data.attachments));
        let exposed = match data.op {
            _ if declared.starts_with("llvm.experimental.noalias.scope.decl") => {
                if let [Value::Meta(list)] = *data.arguments(cx) {
                    self.emit.check(Check::DeclareScopes(list));
                }
                &[][..]
            }
            _ if declared == "llvm.assume" => return self.check_assumptions(data),
            _ if ["llvm.mem", "llvm.lifetime.", "llvm.dbg."].iter().any(|name| declared.starts_with(name)) => &[][..],
            ir::Op::Call { .. } if !self.calls_code(data) => data.arguments(cx),
            ir::Op::Store { .. } | ir::Op::Cast(CastOp::PtrToInt) => &data.operands[..1],
            ir::Op::AtomicRmw { .. } | ir::Op::CmpXchg { .. } => &data.operands[1..],
            _ => &[][..],
        };
        for operand in self.operands(exposed)? {
            operand.items.into_iter().filter(is_pointer).for_each(|item| self.emit.check(Check::Expose(item.reg)));
        }
        Ok(())
    }

    /// The checks that follow them.
    pub(super) fn check_results(&mut self, data: &InstData, results: &[Item]) {
        let may_lose_provenance = match data.op {
            ir::Op::Call { .. } => !self.calls_code(data),
            ir::Op::Load { .. } | ir::Op::AtomicRmw { .. } | ir::Op::CmpXchg { .. } | ir::Op::VaArg => true,
            op => op == ir::Op::Cast(CastOp::IntToPtr),
        };
        let pointers = results.iter().filter(|item| may_lose_provenance && is_pointer(item) && !item.reg.is_constant());
        pointers.for_each(|pointer| self.emit.check(Check::Recover(pointer.reg)));
    }

    /// The name of the function that `data` calls, if the module only declares it.
    pub(super) fn declared_callee(&self, data: &InstData) -> Option<&'a str> {
        let module = self.emit.scope.module;
        let callee = data.op.signature().and_then(|_| self.direct_callee(data.operands[0]))?;
        module.bodies[callee].is_none().then(|| module.name(callee))
    }

    /// Whether the call `data` is of IR, and not of an intrinsic or of inline PTX.
    fn calls_code(&self, data: &InstData) -> bool {
        let is_assembly = matches!(self.emit.cx.const_kind(data.operands[0]), Some(ir::ConstKind::InlineAsm(_)));
        !is_assembly && self.declared_callee(data).is_none()
    }

    /// LangRef, "Assume Operand Bundles".
    fn check_assumptions(&mut self, data: &InstData) -> Lowered<()> {
        let cx = self.emit.cx;
        let Some(signature) = data.op.signature() else { return Ok(()) };
        let mut rest = &data.operands[1 + data.arguments(cx).len()..];
        for &(tag, count) in &cx.signature(signature).bundles {
            let operands = self.operands(rest.split_off(..count as usize).unwrap_or_default())?;
            let items: Vec<Item> = operands.iter().filter_map(|operand| operand.items.first().copied()).collect();
            let [pointer, amount, ref offset @ ..] = items[..] else { continue };
            match (cx.text(tag), self.emit.known(amount)) {
                ("align", Some(align)) if align.is_power_of_two() => {
                    let offset = offset.first().map_or(Reg::ZERO, |offset| offset.reg);
                    self.emit.check(Check::Aligned { pointer, offset, align });
                }
                ("dereferenceable", Some(size)) => {
                    self.emit.check(Check::Dereferenceable { pointer, size, or_null: false })
                }
                _ => {}
            }
        }
        Ok(())
    }
}
