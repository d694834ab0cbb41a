//! One walk down the dominator tree that folds constants and branches, applies local rules, and merges equal values.
//!
//! Each instruction is seen once, after its operands. A rule makes its instructions through [`Simplifier::make`], so
//! they are simplified and merged in turn. What is left unused is for the removal of dead code.

mod address;
mod bits;
mod division;
mod memory;
mod merge;
mod neighbours;
mod polynomial;
mod rules;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashTable;
use warpsmith_ir::{BinaryOp, Block, CastOp, Context, Dominators, Flags, Inst, InstData, Op, Type, Value};

pub(crate) use self::division::high_product;
use super::branches::{merge_blocks, remove_unreachable_blocks, retain_edges};
use super::effects::Effect;
use super::fold::{self, fold};
use crate::edges::Graph;
use crate::error::Result;
use crate::pass::Function;

/// How deep rules may nest before an instruction is left as it is.
const MOST_NESTED_RULES: u32 = 12;

/// Folds constants and the branches on them, and removes the blocks that are then unreachable. Takes any valid IR.
pub(crate) fn fold_constants(function: &mut Function) -> Result {
    let cfg = remove_unreachable_blocks(function);
    Simplifier::run(function, &cfg, false);
    Ok(())
}

/// All of the simplifications. Takes and gives legal IR.
pub(crate) fn simplify(function: &mut Function) -> Result {
    let cfg = merge_blocks(function);
    Simplifier::run(function, &cfg, true);
    Ok(())
}

/// What is known of an instruction that has been seen.
#[derive(Clone, Copy, Default)]
struct Facts {
    /// Where it stands.
    home: PackedOption<Block>,
    replacement: Option<Value>,
    /// The bits of an integer that are always clear. Flags are not believed for this: a value that breaks them is
    /// poison, but may share its register with lanes that are not.
    zeros: u64,
    /// How many bits below the sign of an integer always equal it.
    sign_copies: u8,
}

struct Simplifier<'f, 'u, 'a> {
    function: &'f mut Function<'u, 'a>,
    dominators: &'f Dominators,
    is_legal: bool,
    facts: SecondaryMap<Inst, Facts>,
    /// The latest instruction of each kind with no effect, with its hash.
    available: HashTable<(u32, Inst)>,
    /// The blocks that still list instructions which have moved up.
    deserted: EntitySet<Block>,
    memory: memory::Memory,
    neighbours: neighbours::Neighbours,
    /// The blocks whose branch was found to have one target.
    decided: SecondaryMap<Block, Option<Block>>,
    unreachable: EntitySet<Block>,
    block: Block,
    /// The instruction being simplified, which new ones stand in for.
    current: Inst,
    depth: u32,
}

impl<'f, 'u, 'a> Simplifier<'f, 'u, 'a> {
    fn run(function: &'f mut Function<'u, 'a>, cfg: &'f Graph, is_legal: bool) {
        let body = &function.body;
        let entry = body.entry();
        // Rules add instructions.
        let mut facts = SecondaryMap::new();
        facts.resize(body.insts.len() * 3 / 2);
        let mut simplifier = Simplifier {
            dominators: cfg.dominators(body),
            is_legal,
            facts,
            available: HashTable::with_capacity(if is_legal { body.insts.len() } else { 0 }),
            memory: memory::Memory::new(&function.unit.module.cx, body),
            neighbours: neighbours::Neighbours::default(),
            deserted: EntitySet::new(),
            decided: SecondaryMap::new(),
            unreachable: EntitySet::new(),
            block: entry,
            current: body[entry].insts[0],
            depth: 0,
            function,
        };
        let (mut pending, mut insts) = (vec![entry], Vec::new());
        while let Some(block) = pending.pop() {
            pending.extend(simplifier.dominators.children(block).iter().rev());
            simplifier.visit_block(block, cfg.predecessors(block), &mut insts);
        }
        simplifier.finish();
    }

    fn cx(&self) -> &Context {
        &self.function.unit.module.cx
    }

    fn is_taken(&self, from: Block, to: Block) -> bool {
        !self.unreachable.contains(from) && self.decided[from].is_none_or(|target| target == to)
    }

    fn visit_block(&mut self, block: Block, predecessors: &[Block], insts: &mut Vec<Inst>) {
        let is_entered = |&from: &Block| self.is_taken(from, block) && !self.dominators.dominates(block, from);
        let parent = self.dominators.parent(block);
        if parent.is_some_and(|parent| self.unreachable.contains(parent) || !predecessors.iter().any(is_entered)) {
            self.unreachable.insert(block);
            return;
        }
        self.block = block;
        self.memory.enter(predecessors);
        insts.clear();
        insts.append(&mut self.function.body[block].insts);
        for &inst in &*insts {
            self.current = inst;
            let replacement = if self.function.body[inst].op.is_phi() { self.phi(inst) } else { self.visit(inst) };
            self.facts[inst] = Facts { home: block.into(), replacement, ..self.facts[inst] };
        }
        self.memory.leave(block);
    }

    fn resolve(&self, value: Value) -> Value {
        value.as_inst().and_then(|inst| self.facts[inst].replacement).unwrap_or(value)
    }

    /// The one value that a phi brings, if it has only one. Otherwise it stays.
    fn phi(&mut self, phi: Inst) -> Option<Value> {
        let incoming = self.function.body[phi].incoming().filter(|&(from, _)| self.is_taken(from, self.block));
        let (mut only, mut is_single, mut zeros) = (None, true, u64::MAX);
        for (_, value) in incoming {
            let value = self.resolve(value);
            if value != phi.into() {
                is_single &= *only.get_or_insert(value) == value;
                zeros &= self.zeros(value);
            }
        }
        // A value that comes round a loop has not been seen yet, and may still be replaced.
        if is_single && only.is_some_and(|only| only.as_inst().is_none_or(|inst| self.facts[inst].home.is_some())) {
            return only;
        }
        self.facts[phi].zeros = zeros;
        self.function.body[self.block].insts.push(phi);
        None
    }

    /// Simplifies an instruction of the function, and gives what replaces it, or else appends it.
    fn visit(&mut self, inst: Inst) -> Option<Value> {
        for operand in &mut self.function.body[inst].operands {
            if let Some(replacement) = self.facts[operand.inst_or(inst)].replacement {
                *operand = replacement;
            }
        }
        let Function { unit, body, .. } = &mut *self.function;
        let data = &body[inst];
        if let folded @ Some(_) = fold(&mut unit.module.cx, body, data.op, data.ty, &data.operands) {
            return folded;
        }
        let effect = Effect::of(&unit.module.cx, &unit.callees, data);
        match data.op {
            Op::CondBr | Op::Switch => self.decide(inst),
            _ if !self.is_legal => {}
            _ if effect == Effect::None => {
                if let replacement @ Some(_) = self.rewrite(inst).or_else(|| self.equal_value(inst)) {
                    return replacement;
                }
            }
            _ => match self.access_memory(inst, effect) {
                memory::Outcome::Stays => {}
                memory::Outcome::Goes(replacement) => return replacement,
            },
        }
        self.function.body[self.block].insts.push(inst);
        None
    }

    fn rewrite(&mut self, inst: Inst) -> Option<Value> {
        if self.depth >= MOST_NESTED_RULES {
            return None;
        }
        self.depth += 1;
        let replacement = self.apply_rules(inst);
        self.depth -= 1;
        replacement
    }

    /// Notes where a branch goes, if it can only go one way.
    fn decide(&mut self, branch: Inst) {
        let (cx, data) = (self.cx(), &self.function.body[branch]);
        let target = match cx.as_uint(data.operands[0]) {
            Some(known) if data.op == Op::CondBr => data.blocks[usize::from(known == 0)],
            Some(_) => {
                data.blocks
                    [data.operands[1..].iter().position(|&case| case == data.operands[0]).map_or(0, |case| case + 1)]
            }
            None if data.blocks.iter().all(|&target| target == data.blocks[0]) => data.blocks[0],
            None => return,
        };
        self.decided[self.block] = Some(target);
    }

    /// Rewrites what comes round loops, and takes out the edges and blocks that are never taken.
    fn finish(self) {
        let body = &mut self.function.body;
        for block in self.deserted.iter() {
            body[block].insts.retain(|&inst| self.facts[inst].home == block.into());
        }
        for &block in &body.order {
            let is_unreachable = self.unreachable.contains(block);
            for &inst in &body.blocks[block].insts {
                let data = &mut body.insts[inst];
                if !data.op.is_phi() || is_unreachable {
                    break;
                }
                for operand in &mut data.operands {
                    *operand = operand.as_inst().and_then(|used| self.facts[used].replacement).unwrap_or(*operand);
                }
            }
        }
        if self.decided.is_empty() {
            return;
        }
        let mut touched = EntitySet::new();
        for (block, target) in self.decided.iter().filter_map(|(block, &target)| Some((block, target?))) {
            let Some(branch) = body.terminator(block) else { continue };
            touched.extend(body[branch].blocks.iter().copied());
            body[branch].op = Op::Br;
            body[branch].operands.clear();
            body[branch].blocks = [target].into_iter().collect();
        }
        // A decided branch has one edge left, however many it had to its target.
        let mut kept_for = SecondaryMap::<Block, Option<Inst>>::new();
        for block in touched.iter() {
            retain_edges(body, block, |phi, from| {
                self.decided[from].is_none_or(|target| target == block && kept_for[from].replace(phi) != Some(phi))
            });
        }
        merge_blocks(self.function);
    }

    /// A new instruction with no effect, or whatever it simplifies to.
    fn make(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let Function { unit, body, .. } = &mut *self.function;
        if let Some(folded) = fold(&mut unit.module.cx, body, op, ty, operands) {
            return folded;
        }
        let InstData { place, debug_location, .. } = body[self.current];
        let inst = body.insts.push(InstData { place, debug_location, ..InstData::new(op, ty, operands) });
        self.rewrite(inst).or_else(|| self.equal_value(inst)).unwrap_or_else(|| {
            self.function.body[self.block].insts.push(inst);
            self.facts[inst].home = self.block.into();
            inst.into()
        })
    }

    fn type_of(&self, value: Value) -> Type {
        self.function.type_of(value)
    }

    fn int(&mut self, ty: Type, number: u64) -> Value {
        self.function.unit.module.cx.int(ty, number.into()).into()
    }

    fn number(&self, value: Value) -> Option<u64> {
        fold::number(self.cx(), value)
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.make(Op::Binary(op), self.type_of(left), &[left, right])
    }

    fn binary_int(&mut self, op: BinaryOp, left: Value, right: u64) -> Value {
        let right = self.int(self.type_of(left), right);
        self.binary(op, left, right)
    }

    /// `value` extended by `extension`, or cut, to the integer `ty`.
    fn resize(&mut self, extension: CastOp, value: Value, ty: Type) -> Value {
        match self.cx().int_bits(self.type_of(value)).cmp(&self.cx().int_bits(ty)) {
            std::cmp::Ordering::Less => self.make(Op::Cast(extension), ty, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.make(Op::Cast(CastOp::Trunc), ty, &[value]),
        }
    }

    /// The operation, first operand and flags of the instruction that makes `value`, if its second is a constant.
    fn with_constant(&self, value: Value) -> Option<(BinaryOp, Value, u64, Flags)> {
        let data = self.function.body.definition(value)?;
        let Op::Binary(op) = data.op else { return None };
        Some((op, data.operands[0], self.number(data.operands[1])?, data.flags))
    }

    /// The conversion that makes `value`, and its operand.
    fn as_cast(&self, value: Value) -> Option<(CastOp, Value)> {
        let data = self.function.body.definition(value)?;
        if let Op::Cast(op) = data.op { Some((op, data.operands[0])) } else { None }
    }
}
