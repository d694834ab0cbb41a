//! Terminators, the copies that stand for phis, and what each block does that can be seen from outside.

use rustc_hash::FxHashMap;
use warpsmith_ir::{self as ir, Block, CastOp, InstData, IntPredicate, Value};

use super::{Decoder, Lowered, unsupported};
use crate::code::{Edge, Item, Kind, Memory, Op, Reg, Switch};
use crate::scalar::int::IntOp;
use crate::snippet::is_pure;

/// How many casts, offsets and choices are looked through to find a stack slot.
const MOST_ORIGINS: usize = 16;

impl Decoder<'_> {
    pub(super) fn terminator(&mut self, block: Block, data: &InstData) -> Lowered<()> {
        if !matches!(data.op, ir::Op::Ret | ir::Op::Br | ir::Op::CondBr | ir::Op::Switch | ir::Op::Unreachable) {
            return unsupported(format!("`{}`", data.op.name()));
        }
        let mut operands = self.operands(&data.operands)?;
        let mut known = FxHashMap::default();
        let mut edges = smallvec::SmallVec::<[u32; 2]>::new();
        for &to in &data.blocks {
            let edge = if let Some(&edge) = known.get(&to) { edge } else { self.edge(block, to)? };
            if data.blocks.len() > 1 {
                known.insert(to, edge);
            }
            edges.push(edge);
        }
        let op = match (data.op, &mut operands[..], &edges[..]) {
            (ir::Op::Ret, ..) if self.emit.cx.has_attribute(self.signature.function, "noreturn") => {
                Op::Undefined("a `noreturn` function returns")
            }
            (ir::Op::Ret, [], _) => Op::Return(Box::default()),
            (ir::Op::Ret, [value], _) => {
                let promises = self.emit.promised_by(self.signature.result);
                self.emit.hold_to(&promises, &mut value.items, "a `noundef` result is poison");
                Op::Return(value.items.iter().flat_map(|item| item.words()).collect())
            }
            (ir::Op::Br, _, &[edge]) => Op::Jump(edge),
            (ir::Op::CondBr, [condition], &[taken, other]) => {
                Op::Branch { block, condition: condition.items[0].reg, edges: [taken, other] }
            }
            (ir::Op::Switch, [value, cases @ ..], &[default, ref edges @ ..]) => {
                let cases: Vec<Item> = cases.iter().map(|case| case.items[0]).collect();
                let (value, keys) = self.switch_keys(value.items[0], &cases);
                let mut cases: Box<[(u64, u32)]> = keys.into_iter().zip(edges.iter().copied()).collect();
                cases.sort_unstable();
                Op::Switch(Box::new(Switch { block, value, cases, default }))
            }
            _ => Op::Undefined("`unreachable` was reached"),
        };
        self.emit.push(op);
        Ok(())
    }

    /// A value of one register to switch on, and what it is for each case.
    fn switch_keys(&mut self, value: Item, cases: &[Item]) -> (Item, Vec<u64>) {
        if !value.is_wide() {
            return (value, cases.iter().map(|&case| self.emit.known(case).unwrap_or(0)).collect());
        }
        let mut number = self.emit.literal(32, 0);
        for (&case, key) in cases.iter().zip(1..) {
            let (equal, key) =
                (self.emit.int(IntOp::Compare(IntPredicate::Eq), &[value, case]), self.emit.literal(32, key));
            number = self.emit.select(equal, key, number);
        }
        (number, (1..=cases.len() as u64).collect())
    }

    /// All phis take their values at once, so one that another reads is saved first.
    fn edge(&mut self, from: Block, to: Block) -> Lowered<u32> {
        let (phis, mut saves, mut copies) = (self.blocks[to].phis.clone(), Vec::<(Reg, Reg)>::new(), Vec::new());
        for (phi, value) in self.incoming.remove(&(from, to)).unwrap_or_default() {
            let (sources, targets) = (self.operand(value)?.items, self.phis[phi].clone().unwrap_or_default());
            let pairs = targets.iter().zip(&sources).flat_map(|(dst, src)| dst.words().zip(src.words()));
            for (dst, src) in pairs.filter(|(dst, src)| dst.reg != src.reg) {
                let overwritten = phis.contains(&src.reg.0) && src.reg < dst.reg;
                let saved = if overwritten { self.emit.fresh(Kind::Int, src.width).reg } else { src.reg };
                saves.extend(overwritten.then_some((saved, src.reg)));
                copies.push((dst.reg, saved));
            }
        }
        saves.append(&mut copies);
        self.edges.push((to, Edge { target: 0, copies: saves.into() }));
        Ok(self.edges.len() as u32 - 1)
    }

    /// Looks at the operations from `first` on, which `data` has become.
    pub(super) fn note_effects(&mut self, block: Block, data: &InstData, first: usize) {
        let (mut writes, mut others) = (false, false);
        for op in &self.emit.ops[first..] {
            match op {
                Op::Store(_) | Op::Memory(Memory::Copy { .. } | Memory::Fill { .. } | Memory::Forget { .. }) => {
                    writes = true
                }
                Op::Memory(Memory::Lifetime { .. }) => writes |= !matches!(data.op, ir::Op::Alloca { .. }),
                Op::Memory(Memory::Alloca { .. } | Memory::SaveStack(_) | Memory::RestoreStack(_) | Memory::Fence) => {}
                Op::Memory(_) | Op::Collective(_) | Op::Barrier(_) | Op::Exit | Op::Trap | Op::NotModelled(_) => {
                    others = true
                }
                Op::Assembly(snippet) => others |= !is_pure(&snippet.template),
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
        let (mut origins, mut next, mut slot) = (vec![pointer], 0, None);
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
