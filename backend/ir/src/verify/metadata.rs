//! The rules of the metadata that changes what code means, or that LLVM refuses a module for.

use rustc_hash::FxHashSet;

use super::{Checked, Verifier, at, fault, require};
use crate::{Body, ConstKind, Global, InstData, Meta, MetaData, MetaField, Op, Type};

impl Verifier<'_> {
    pub(super) fn instruction_metadata(&self, data: &InstData) -> Checked {
        let is_load = matches!(data.op, Op::Load { .. });
        let is_call = data.op.signature().is_some();
        for &(kind, node) in self.cx.attachments(data.attachments) {
            let items = self.module.metadata[node].items();
            let fits = match self.cx.text(kind) {
                "range" => (is_load || is_call) && self.is_range(items, self.cx.scalar_type(data.ty)),
                "nonnull" | "align" | "dereferenceable" | "dereferenceable_or_null" => {
                    (is_load || matches!(data.op, Op::Cast(crate::CastOp::IntToPtr)))
                        && self.cx.pointer_space(data.ty).is_some()
                }
                "fpmath" => self.is_floats(data.ty),
                "tbaa" => {
                    is_load
                        || is_call
                        || matches!(data.op, Op::Store { .. } | Op::CmpXchg { .. } | Op::AtomicRmw { .. } | Op::VaArg)
                }
                "prof" => self.weights_fit(items, data),
                _ => true,
            };
            if !fits {
                return fault(format!("this `!{}` does not fit the instruction", self.cx.text(kind)));
            }
        }
        Ok(())
    }

    fn is_range(&self, items: &[Option<Meta>], ty: Type) -> bool {
        let bound = |item: &Option<Meta>| match self.module.metadata[(*item)?] {
            MetaData::Const(bound) if self.cx.constant(bound).ty == ty && self.cx.int_bits(ty).is_some() => Some(bound),
            _ => None,
        };
        let is_pair = |pair: &[Option<Meta>]| match pair {
            [low, high] => bound(low).zip(bound(high)).is_some_and(|(low, high)| low != high),
            _ => false,
        };
        !items.is_empty() && items.chunks(2).all(is_pair)
    }

    fn weights_fit(&self, items: &[Option<Meta>], data: &InstData) -> bool {
        let text = |item: &Option<Meta>| {
            if let MetaData::Text(text) = self.module.metadata[(*item)?] { Some(self.cx.text(text)) } else { None }
        };
        if items.first().and_then(text) != Some("branch_weights") {
            return true;
        }
        let weights = items.iter().filter(|item| text(item).is_none()).count();
        match data.op {
            Op::Select => weights == 2,
            Op::Call { .. } => weights == 1,
            Op::Invoke { .. } => weights == 1 || weights == 2,
            op => op.is_terminator() && weights == data.blocks.len(),
        }
    }

    fn record_kind(&self, node: Meta) -> Option<&str> {
        if let MetaData::Record { kind, .. } = self.module.metadata[node] { Some(self.cx.text(kind)) } else { None }
    }

    pub(super) fn function_attachments(&self, function: Global, is_defined: bool) -> Checked {
        let Some(subprogram) = self.cx.attachment(self.module.globals[function].attachments, "dbg") else {
            return Ok(());
        };
        let is_distinct = matches!(self.module.metadata[subprogram], MetaData::Record { distinct: true, .. });
        require(
            is_distinct || !is_defined || self.module.spelling.typed_pointers,
            "a definition's `!dbg` must be distinct",
        )?;
        require(is_defined || !is_distinct, "a declaration's `!dbg` must not be distinct")
    }

    /// In a function with debug information, each `!dbg` of an instruction must be a location.
    pub(super) fn debug_locations(&self, function: Global, body: &Body) -> Checked {
        if self.cx.attachment(self.module.globals[function].attachments, "dbg").is_none() {
            return Ok(());
        }
        for inst in body.all_insts() {
            let fits = body[inst].debug_location.is_none_or(|node| self.record_kind(node) == Some("DILocation"));
            at(inst, require(fits, "`!dbg` must be a location"))?;
        }
        Ok(())
    }

    /// Checks the constants in the named metadata, and in all that it reaches.
    pub(super) fn module_metadata(&mut self) -> Checked {
        let module = self.module;
        let is_debug = |name| self.cx.text(name).starts_with("llvm.dbg.");
        let lists = module.named_metadata.iter().filter(|list| !is_debug(list.name));
        let mut pending: Vec<Meta> = lists.flat_map(|list| list.nodes.iter().copied()).collect();
        let mut seen = FxHashSet::default();
        while let Some(node) = pending.pop() {
            match &module.metadata[node] {
                _ if !seen.insert(node) => {}
                MetaData::Const(constant) => match self.cx.constant(*constant).kind {
                    ConstKind::Global(global) => self.expect_in_module(global)?,
                    _ => self.constant(*constant)?,
                },
                MetaData::Tuple { items, .. } => pending.extend(items.iter().flatten()),
                MetaData::Record { fields, .. } => pending.extend(
                    fields
                        .iter()
                        .filter_map(|field| if let MetaField::Node(node) = field.1 { Some(node) } else { None }),
                ),
                MetaData::Text(_) => {}
            }
        }
        Ok(())
    }
}
