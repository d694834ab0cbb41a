//! What an instruction does besides giving its result, which says whether it may be removed, merged or passed.

use warpsmith_ir::{ConstKind, Context, Flags, InstData, Op};

use crate::builtin::{Builtin, Callee, Callees};
use crate::intrinsics::Effects;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// Equal operands give an equal result, so two may be merged.
    None,
    /// It may be removed if it is not used, and does not touch memory. Convergent operations are at least this.
    Unique,
    /// It may be removed if it is not used.
    Reads,
    /// It stays, but neither uses nor orders the program's memory.
    Hidden,
    /// A store that is neither volatile nor atomic.
    Stores,
    /// It may read, write or order any memory.
    Any,
}

impl Effect {
    #[inline]
    pub(super) fn of(cx: &Context, callees: &Callees, data: &InstData) -> Effect {
        use Op::*;
        match data.op {
            Binary(_)
            | FNeg
            | Cast(_)
            | ICmp(_)
            | FCmp(_)
            | Select
            | Freeze
            | GetElementPtr { .. }
            | ExtractElement
            | InsertElement
            | ShuffleVector
            | ExtractValue
            | InsertValue => Effect::None,
            Phi | Alloca { .. } => Effect::Unique,
            Load { atomic: None, .. } if !data.flags.contains(Flags::VOLATILE) => Effect::Reads,
            Store { atomic: None, .. } if !data.flags.contains(Flags::VOLATILE) => Effect::Stores,
            Br | CondBr | Switch | DebugRecord { .. } => Effect::Hidden,
            Call { .. } => of_call(cx, callees, data),
            _ => Effect::Any,
        }
    }

    pub(super) fn is_removable(self) -> bool {
        self <= Effect::Reads
    }
}

#[inline(never)]
fn of_call(cx: &Context, callees: &Callees, data: &InstData) -> Effect {
    match callees.of(cx, data) {
        Some(Callee::Builtin(builtin)) => of_builtin(builtin),
        Some(Callee::Nvvm(global)) => {
            match callees.nvvm(global).map(|intrinsic| (intrinsic.effects, intrinsic.convergent)) {
                Some((Effects::Pure, false)) => Effect::None,
                Some((Effects::Reads, false)) => Effect::Reads,
                Some((Effects::Pure | Effects::Hidden, _)) => Effect::Hidden,
                _ => Effect::Any,
            }
        }
        Some(Callee::InlineAsm) => of_assembly(cx, data).unwrap_or(Effect::Any),
        _ => Effect::Any,
    }
}

/// The effect of inline assembly that is declared to have none.
fn of_assembly(cx: &Context, data: &InstData) -> Option<Effect> {
    let ConstKind::InlineAsm(assembly) = cx.const_kind(data.operands[0])? else { return None };
    let attributes = cx.signature(data.op.signature()?).function;
    let is_pure = cx.attribute_text(attributes, "memory") == Some("none") || cx.has_attribute(attributes, "readnone");
    let effect = if reads_fixed_register(cx.text(assembly.text)) { Effect::None } else { Effect::Unique };
    (is_pure && !assembly.side_effects).then_some(effect)
}

/// Whether `text` only reads a special register that is fixed for a thread. CUDA's headers get the lane that way, and
/// clang marks all assembly as convergent.
fn reads_fixed_register(text: &str) -> bool {
    const FIXED: [&str; 6] = ["laneid", "lanemask_eq", "lanemask_le", "lanemask_lt", "lanemask_ge", "lanemask_gt"];
    let mut words = text.split([' ', '\t', '\n', ',', ';']).filter(|word| !word.is_empty());
    matches!(words.next(), Some("mov.u32" | "mov.b32" | "mov.s32"))
        && words.next() == Some("$0")
        && words.next().and_then(|word| word.strip_prefix('%')).is_some_and(|name| FIXED.contains(&name))
        && words.next().is_none()
}

fn of_builtin(builtin: Builtin) -> Effect {
    use Builtin::*;
    match builtin {
        Memcpy | Memmove | Memset | MemsetPattern | MaskedStore | MaskedScatter | MaskedCompressStore | Trap
        | DebugTrap | UbsanTrap | StackSave | StackRestore | VaStart | VaEnd | VaCopy | ReadCycleCounter
        | ReadSteadyCounter => Effect::Any,
        MaskedLoad | MaskedGather | MaskedExpandLoad => Effect::Reads,
        _ if builtin.is_debug_record() => Effect::Hidden,
        _ => Effect::None,
    }
}
