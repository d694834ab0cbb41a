//! The code of one function. What an instruction or block is, and where it stands, are kept apart: one that is in no
//! list is gone, though its index is not used again.

use std::ops::{Index, IndexMut};

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use crate::{Block, Context, Inst, InstData, Symbol, Type, Value};

/// A parameter of a defined function. Its attributes are in the function's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub ty: Type,
    /// Empty for a numbered value.
    pub name: Symbol,
}

/// A basic block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockData {
    /// Empty for a numbered block.
    pub name: Symbol,
    /// Phis first, a terminator last.
    pub insts: Vec<Inst>,
}

/// The parameters, blocks and instructions of a defined function.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub params: Vec<Parameter>,
    pub insts: PrimaryMap<Inst, InstData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The blocks in the order of the text; the first is the entry.
    pub order: Vec<Block>,
}

impl Body {
    /// A body with no blocks and unnamed parameters of these types.
    pub fn new(params: &[Type]) -> Self {
        Body { params: params.iter().map(|&ty| Parameter { ty, name: Symbol::EMPTY }).collect(), ..Body::default() }
    }

    /// The block where the function starts. A valid body has one.
    pub fn entry(&self) -> Block {
        self.order[0]
    }

    /// Adds an empty block after the others.
    pub fn append_block(&mut self) -> Block {
        let block = self.blocks.push(BlockData::default());
        self.order.push(block);
        block
    }

    /// Adds an instruction at the end of `block`.
    pub fn append(&mut self, block: Block, data: InstData) -> Inst {
        let inst = self.insts.push(data);
        self.blocks[block].insts.push(inst);
        inst
    }

    /// Every instruction that stands in the function, in order.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.order.iter().flat_map(|&block| self.blocks[block].insts.iter().copied())
    }

    /// The instruction that ends `block`, if it is finished.
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        self.blocks[block].insts.last().copied().filter(|&inst| self.insts[inst].op.is_terminator())
    }

    /// Where `block` may go next, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.terminator(block).map_or(&[], |inst| &self.insts[inst].blocks)
    }

    /// The phis at the start of `block`.
    pub fn phis(&self, block: Block) -> &[Inst] {
        let insts = &self.blocks[block].insts;
        &insts[..insts.iter().take_while(|&&inst| self.insts[inst].op.is_phi()).count()]
    }

    /// The type of `value`.
    pub fn type_of(&self, cx: &Context, value: Value) -> Type {
        match value {
            Value::Inst(inst) => self.insts[inst].ty,
            Value::Param(index) => self.params[index as usize].ty,
            Value::Const(constant) => cx.constant(constant).ty,
            Value::Meta(_) => Type::METADATA,
        }
    }

    /// The instruction that defines `value`, if one does.
    pub fn definition(&self, value: Value) -> Option<&InstData> {
        Some(&self.insts[value.as_inst()?])
    }

    /// Calls `visit` on every operand of every instruction that stands in the function.
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        for &block in &self.order {
            for &inst in &self.blocks[block].insts {
                self.insts[inst].operands.iter_mut().for_each(&mut visit);
            }
        }
    }

    /// A table with room for every instruction, so that it need not grow an entry at a time.
    pub fn per_inst<T: Clone + Default>(&self) -> SecondaryMap<Inst, T> {
        table_of(self.insts.len(), T::default())
    }

    /// As [`Body::per_inst`], for blocks.
    pub fn per_block<T: Clone + Default>(&self) -> SecondaryMap<Block, T> {
        table_of(self.blocks.len(), T::default())
    }

    /// How often each instruction's result is used.
    pub fn use_counts(&self) -> SecondaryMap<Inst, u32> {
        let mut counts = self.per_inst();
        for inst in self.all_insts() {
            self.insts[inst].operands.iter().filter_map(|value| value.as_inst()).for_each(|used| counts[used] += 1);
        }
        counts
    }
}

/// A table of `len` entries that are `default`, as any further ones will be.
pub(crate) fn table_of<K: EntityRef, T: Clone>(len: usize, default: T) -> SecondaryMap<K, T> {
    let mut table = SecondaryMap::with_default(default);
    table.resize(len);
    table
}

impl Index<Inst> for Body {
    type Output = InstData;

    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl IndexMut<Inst> for Body {
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }
}

impl Index<Block> for Body {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Body {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}

/// Instructions that give way to other values. Recording is constant time, and one sweep applies them all.
#[derive(Clone, Debug, Default)]
pub struct Replacements {
    values: SecondaryMap<Inst, Option<Value>>,
    any: bool,
}

impl Replacements {
    /// Records that `value` takes the place of `inst`, unless it already stands for `inst`.
    pub fn insert(&mut self, inst: Inst, value: Value) {
        let value = self.resolve(value);
        if value != Value::Inst(inst) {
            self.values[inst] = Some(value);
            self.any = true;
        }
    }

    /// What `value` has become.
    pub fn resolve(&mut self, value: Value) -> Value {
        let mut last = value;
        while let Some(next) = last.as_inst().and_then(|inst| self.values[inst]) {
            last = next;
        }
        // Shortening the chain keeps a long run of replacements linear.
        let mut step = value;
        while let Some(inst) = step.as_inst().filter(|_| step != last) {
            step = self.values[inst].replace(last).unwrap_or(last);
        }
        last
    }

    /// Rewrites every use in `body`, and takes the replaced instructions out of their blocks.
    pub fn apply(mut self, body: &mut Body) {
        if !self.any {
            return;
        }
        self.values.resize(body.insts.len());
        for &block in &body.order {
            body.blocks[block].insts.retain(|&inst| {
                let stays = self.values[inst].is_none();
                for operand in body.insts[inst].operands.iter_mut().filter(|_| stays) {
                    if self.values[operand.inst_or(inst)].is_some() {
                        *operand = self.resolve(*operand);
                    }
                }
                stays
            });
        }
    }
}
