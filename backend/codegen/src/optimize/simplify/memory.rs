//! Loads whose value is known, from an earlier load or store with no write between that could reach them.
//!
//! Each kind of memory has an epoch, which a write or a join of paths ends.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use warpsmith_ir::{Block, Body, CastOp, Context, Inst, Op, Symbol, Value, address_space};

use super::Simplifier;
use crate::optimize::effects::Effect;
use crate::optimize::fold::is_undefined;

/// One epoch each for global, shared, local and any memory.
type Epochs = [u32; 4];

pub(super) struct Memory {
    now: Epochs,
    last: u32,
    at_end: SecondaryMap<Block, Epochs>,
    /// What an address held, in which epoch, as seen in which block.
    contents: FxHashMap<Value, (Value, u32, Block)>,
    invariant: Option<Symbol>,
}

pub(super) enum Outcome {
    Stays,
    Goes(Option<Value>),
}

const ANY: usize = 3;

fn kind_of(space: Option<u32>) -> usize {
    match space {
        Some(address_space::GLOBAL) => 0,
        Some(address_space::SHARED) => 1,
        Some(address_space::LOCAL) => 2,
        _ => ANY,
    }
}

impl Memory {
    pub(super) fn new(cx: &Context, body: &Body) -> Self {
        let invariant = cx.find_symbol("invariant.load");
        let contents = FxHashMap::with_capacity_and_hasher(body.insts.len() / 8, Default::default());
        Memory { now: [0; 4], last: 0, at_end: body.per_block(), contents, invariant }
    }

    pub(super) fn enter(&mut self, predecessors: &[Block]) {
        match *predecessors {
            [only] => self.now = self.at_end[only],
            _ => self.write(ANY),
        }
    }

    pub(super) fn leave(&mut self, block: Block) {
        self.at_end[block] = self.now;
    }

    fn write(&mut self, kind: usize) {
        self.last += 1;
        if kind == ANY {
            self.now = [self.last; 4];
        }
        (self.now[kind], self.now[ANY]) = (self.last, self.last);
    }
}

impl Simplifier<'_, '_, '_> {
    pub(super) fn access_memory(&mut self, inst: Inst, effect: Effect) -> Outcome {
        let data = &self.function.body[inst];
        if let (Op::Load { .. }, &[pointer]) | (Op::Store { .. }, &[_, pointer]) = (data.op, &data.operands[..])
            && let Some(stepped) = self.step_from_neighbour(pointer)
            && let Some(operand) = self.function.body[inst].operands.last_mut()
        {
            *operand = stepped;
        }
        let (cx, data) = (&self.function.unit.module.cx, &self.function.body[inst]);
        match (effect, data.op) {
            (Effect::Reads, Op::Load { .. }) => return self.load(inst),
            (Effect::Stores, _) if is_undefined(cx, data.operands[0]) => return Outcome::Goes(None),
            (Effect::Stores, _) => {
                let kind = kind_of(cx.pointer_space(self.type_of(data.operands[1])));
                self.memory.write(kind);
                self.memory.contents.insert(data.operands[1], (data.operands[0], self.memory.now[kind], self.block));
            }
            (Effect::Any, _) => self.memory.write(ANY),
            _ => {}
        }
        Outcome::Stays
    }

    fn load(&mut self, inst: Inst) -> Outcome {
        let (cx, data) = (self.cx(), &self.function.body[inst]);
        let (pointer, ty) = (data.operands[0], data.ty);
        let space = cx.pointer_space(self.type_of(pointer));
        let epoch = self.memory.now[kind_of(space)];
        let never_changes = matches!(space, Some(address_space::CONSTANT | address_space::PARAM))
            || cx.attachments(data.attachments).iter().any(|&(kind, _)| Some(kind) == self.memory.invariant);
        if let Some(&(value, then, block)) = self.memory.contents.get(&pointer)
            && (then == epoch || never_changes)
            && self.dominators.dominates(block, self.block)
        {
            let known = self.type_of(value);
            let number_bits = |ty| cx.int_bits(ty).or(cx.float_kind(ty).map(|kind| kind.bits()));
            if known == ty {
                return Outcome::Goes(Some(value));
            }
            if number_bits(ty).is_some() && number_bits(ty) == number_bits(known) {
                return Outcome::Goes(Some(self.make(Op::Cast(CastOp::BitCast), ty, &[value])));
            }
        }
        self.memory.contents.insert(pointer, (inst.into(), epoch, self.block));
        Outcome::Stays
    }
}
