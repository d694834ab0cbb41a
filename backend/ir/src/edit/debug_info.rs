//! Taking out debug information.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::{Attachments, Context, InstData, Meta, MetaData, Module, Op};

impl Module {
    /// Whether the instruction only tells a debugger of its operands: a debug record, or a call of `llvm.dbg.*`.
    pub fn is_debug_inst(&self, data: &InstData) -> bool {
        let callee = data.op.signature().and_then(|_| self.cx.as_global(*data.operands.first()?));
        matches!(data.op, Op::DebugRecord { .. })
            || callee.is_some_and(|callee| self.name(callee).starts_with("llvm.dbg."))
    }

    /// Takes out locations, variables and compile units, as `opt -strip-debug` does.
    pub fn strip_debug_info(&mut self) {
        let is_record = |module: &Module, node: Meta| matches!(module.metadata[node], MetaData::Record { .. });
        for node in self.metadata.keys() {
            // A loop names itself first, and then its place among its hints.
            let items = self.metadata[node].items();
            if items.first() == Some(&Some(node)) {
                let items =
                    items.iter().copied().filter(|item| !item.is_some_and(|item| is_record(self, item))).collect();
                self.metadata[node] = MetaData::Tuple { distinct: !self.spelling.typed_metadata, items };
            }
        }
        let mut stripped = SecondaryMap::<Attachments, Option<Attachments>>::new();
        let mut strip = |cx: &mut Context, set: &mut Attachments| {
            *set = *stripped[*set].get_or_insert_with(|| {
                let mut list = cx.attachments(*set).to_vec();
                list.retain(|&(kind, _)| !matches!(cx.text(kind), "dbg" | "DIAssignID" | "heapallocsite"));
                cx.intern_attachments(&list)
            });
        };
        for global in self.order.clone() {
            strip(&mut self.cx, &mut self.globals[global].attachments);
            let Some(mut body) = self.bodies[global].take() else { continue };
            for &block in &body.order {
                body.blocks[block].insts.retain(|&inst| !self.is_debug_inst(&body.insts[inst]));
            }
            for data in body.insts.values_mut() {
                data.debug_location = None;
                strip(&mut self.cx, &mut data.attachments);
            }
            self.bodies[global] = Some(body);
        }
        self.named_metadata.retain(|list| !self.cx.text(list.name).starts_with("llvm.dbg."));
        let intrinsics: FxHashSet<_> =
            self.order.iter().copied().filter(|&it| self.name(it).starts_with("llvm.dbg.")).collect();
        self.retain_globals(|global| !intrinsics.contains(&global));
    }
}
