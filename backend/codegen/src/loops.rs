//! What the branch that closes a loop says about unrolling it.

use warpsmith_ir::{Attachments, Flags, InstData, MetaData, Module};

/// Marks the branch that closes a loop of the back end's own making, which ptxas is not to unroll.
pub(crate) const ROLLED: Flags = Flags::from_bits_retain(1 << 25);

/// Whether the loop that `branch` closes must stay rolled.
pub(crate) fn forbids_unrolling(module: &Module, branch: &InstData) -> bool {
    if branch.attachments == Attachments::EMPTY {
        return branch.flags.contains(ROLLED);
    }
    let (cx, metadata) = (&module.cx, &module.metadata);
    let properties = cx.attachment(branch.attachments, "llvm.loop").map_or(&[][..], |node| metadata[node].items());
    properties.iter().flatten().any(|&property| {
        let mut items = metadata[property].items().iter().flatten().map(|&item| &metadata[item]);
        match (items.next(), items.next()) {
            (Some(&MetaData::Text(key)), None) => cx.text(key) == "llvm.loop.unroll.disable",
            (Some(&MetaData::Text(key)), Some(&MetaData::Const(count))) => {
                cx.text(key) == "llvm.loop.unroll.count" && cx.as_uint(count) == Some(1)
            }
            _ => false,
        }
    })
}
