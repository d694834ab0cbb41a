//! Common subexpressions. Cheap arithmetic that two nearby paths both do moves up to where they part.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use warpsmith_ir::{BinaryOp, Block, Body, Context, Flags, Inst, InstData, Op, Type, Value};

use super::Simplifier;
use super::address::STEP;
use crate::legalize::STRICT;
use crate::optimize::index::{Extension, Form, Term};

/// How many levels of the dominator tree an instruction may rise at a time.
const HIGHEST_RISE: usize = 3;

/// What makes two instructions with no effect equal.
#[derive(PartialEq, Eq)]
struct Key<'a> {
    op: Op,
    ty: Type,
    is_strict: bool,
    operands: &'a [Value],
}

impl<'a> Key<'a> {
    fn of(data: &'a InstData) -> Self {
        Key { op: data.op, ty: data.ty, is_strict: data.flags.contains(STRICT), operands: &data.operands }
    }

    /// It leaves out the operation, which is slow to read and seldom all that differs.
    fn hash(&self) -> u32 {
        let mut hasher = FxHasher::default();
        self.ty.hash(&mut hasher);
        self.operands.iter().for_each(|operand| operand.hash(&mut hasher));
        hasher.finish() as u32
    }
}

/// Whether `op` costs one instruction at most, and is safe where it was not asked for.
fn is_cheap(op: Op) -> bool {
    use BinaryOp::*;
    matches!(op, Op::Binary(Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor))
}

/// Whether a step of an address by `bytes` is best left where it is. An access takes in a constant, and ptxas widens,
/// scales and adds a 32-bit index in one instruction, whose result would hold two registers.
fn is_fused_step(cx: &Context, body: &Body, bytes: Value) -> bool {
    let unscaled = |term: Term| match term.form(cx, body, Flags::empty()) {
        Form::Affine(inner, _, 0) => inner,
        _ => term,
    };
    bytes.as_const().is_some() || unscaled(unscaled(Term::whole(bytes))).extension != Extension::None
}

impl Simplifier<'_, '_, '_> {
    /// An earlier instruction that computes the same. If there is none, `inst` becomes the one.
    pub(super) fn equal_value(&mut self, inst: Inst) -> Option<Value> {
        let body = &self.function.body;
        let key = Key::of(&body[inst]);
        let hash = key.hash();
        let is_equal = |&(other_hash, other): &(u32, Inst)| other_hash == hash && Key::of(&body[other]) == key;
        let entry = self.available.entry(spread(hash), is_equal, |entry| spread(entry.0));
        let slot = &mut entry.or_insert((hash, inst)).into_mut().1;
        let earlier = *slot;
        let home = self.facts[earlier].home.expand().filter(|_| earlier != inst)?;

        let reaches = |value: &Value, block| {
            value.as_inst().is_none_or(|used| {
                self.facts[used].home.expand().is_some_and(|home| self.dominators.dominates(home, block))
            })
        };
        let ancestors = std::iter::successors(Some(home), |&below| self.dominators.parent(below));
        // A step that a rule makes is the start of a row, from which each cell is an offset.
        let may_rise = match key.op {
            STEP => self.depth > 0 || !is_fused_step(&self.function.unit.module.cx, body, key.operands[1]),
            op => is_cheap(op),
        };
        let common = (ancestors.take(if may_rise { 1 + HIGHEST_RISE } else { 1 }))
            .find(|&above| self.dominators.dominates(above, self.block))
            .filter(|&common| common == home || key.operands.iter().all(|operand| reaches(operand, common)));
        let Some(common) = common else {
            *slot = inst;
            return None;
        };
        let flags = body[inst].flags;
        self.function.body[earlier].flags &= flags;
        if common != home {
            self.raise(earlier, home, common);
        }
        Some(earlier.into())
    }

    /// Moves `inst` to the end of `above`. Its old block is tidied at the end of the walk.
    fn raise(&mut self, inst: Inst, home: Block, above: Block) {
        let insts = &mut self.function.body[above].insts;
        insts.insert(insts.len() - 1, inst);
        self.facts[inst].home = above.into();
        self.deserted.insert(home);
    }

    /// The result of this operation, if it has been computed already.
    pub(super) fn existing(&self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let key = Key { op, ty, is_strict: false, operands };
        let is_equal = |&(_, other): &(u32, Inst)| Key::of(&self.function.body[other]) == key;
        let &(_, inst) = self.available.find(spread(key.hash()), is_equal)?;
        self.dominators.dominates(self.facts[inst].home.expand()?, self.block).then_some(inst.into())
    }
}

/// The table reads both ends of a hash, and half of one is enough to keep.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
