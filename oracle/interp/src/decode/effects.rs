//! What each block does that can be seen from outside its function.

use warpsmith_ir::{self as ir, Block, CastOp, InstData, Value};

use super::Decoder;
use crate::code::{Item, Memory, Op};
use crate::texture::Texture;

/// How many casts, offsets and choices are looked through to find a stack slot.
const MOST_ORIGINS: usize = 16;

impl Decoder<'_> {
    /// Looks at the operations from `first` on, which `data` has become.
    pub(super) fn note_effects(&mut self, block: Block, data: &InstData, first: usize) {
        let mut writes = false;
        let mut others = false;
        for op in &self.emit.ops[first..] {
            match op {
                Op::Store(_) | Op::Memory(Memory::Copy { .. } | Memory::Fill { .. } | Memory::Forget { .. }) => {
                    writes = true
                }
                Op::Memory(Memory::Lifetime { .. }) => writes |= !matches!(data.op, ir::Op::Alloca { .. }),
                Op::Memory(
                    Memory::Alloca { .. } | Memory::SaveStack(_) | Memory::RestoreStack(_) | Memory::Fence(_),
                ) => {}
                Op::Memory(_) | Op::Collective(_) | Op::Barrier(_) | Op::Exit | Op::Trap | Op::NotModelled(_) => {
                    others = true
                }
                Op::Async(_) | Op::TensorCore(_) => others = true,
                Op::Texture(texture) => others |= matches!(**texture, Texture::StoreFormatted { .. }),
                Op::Assembly(assembly) => others |= !assembly.effects.flow.is_pure(),
                _ => {}
            }
        }
        let is_pointer =
            |value: &&Value| self.emit.cx.pointer_space(self.body.type_of(self.emit.cx, **value)).is_some();
        let target = match data.op {
            _ if !writes => None,
            ir::Op::Store { .. } => data.operands.get(1),
            _ => data.arguments(self.emit.cx).iter().find(is_pointer).filter(|_| data.ty == ir::Type::VOID),
        };
        let slot = target.and_then(|&pointer| self.slot_behind(pointer));
        self.blocks[block].slots.extend(slot);
        self.blocks[block].has_effects |= others || writes && slot.is_none();
    }

    /// The one stack slot that `pointer` is derived from, on every way.
    fn slot_behind(&self, pointer: Value) -> Option<Item> {
        let mut origins = vec![pointer];
        let mut next = 0;
        let mut slot = None;
        while let Some(&value) = origins.get(next).filter(|_| origins.len() <= MOST_ORIGINS) {
            let (inst, data) = value.as_inst().zip(self.body.definition(value))?;
            let sources = match data.op {
                ir::Op::Alloca { .. } if slot.replace(inst).is_none() => &[][..],
                ir::Op::GetElementPtr { .. } | ir::Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {
                    &data.operands[..1]
                }
                ir::Op::Select => &data.operands[1..],
                ir::Op::Phi if data.operands.len() <= MOST_ORIGINS => &data.operands,
                _ => return None,
            };
            for source in sources {
                origins.extend(Some(source).filter(|source| !origins.contains(source)));
            }
            next += 1;
        }
        self.values[slot.filter(|_| next == origins.len())?].as_ref()?.first().copied()
    }
}
