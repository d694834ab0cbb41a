//! Finds the address space that each generic pointer points into, and has loads, stores and atomics use that.
//!
//! A pointer that is also used as a generic one keeps that form beside the new one, since a cast there and back need
//! not keep a pointer that is out of bounds. Loads from what a kernel only reads are marked invariant on the way.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use warpsmith_ir::address_space::{GENERIC, GLOBAL, LOCAL, PARAM, SHARED, SHARED_CLUSTER};
use warpsmith_ir::{
    Block, CastOp, ConstKind, Flags, Inst, InstData, IntPredicate, Op, Parameter, Replacements, Type, Value,
};

use super::aliases::{is_read_only, parameter_has};
use super::remove_unreachable_blocks;
use crate::Driver;
use crate::error::Result;
use crate::legalize::invariant_load;
use crate::pass::Function;

/// Each round carries what is known along one more backward edge. Real code needs two or three.
const MOST_ROUNDS: usize = 24;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Origin {
    /// Nothing has been seen to reach it yet.
    Unseen,
    Known {
        space: u32,
        is_read_only: bool,
    },
    #[default]
    Mixed,
}

impl Origin {
    fn of(space: u32) -> Origin {
        if space == GENERIC { Origin::Mixed } else { Origin::Known { space, is_read_only: false } }
    }

    fn space(self) -> Option<u32> {
        if let Origin::Known { space, .. } = self { Some(space) } else { None }
    }

    fn meet(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::Unseen, any) | (any, Origin::Unseen) => any,
            _ if self == other => self,
            _ => self.space().filter(|_| self.space() == other.space()).map_or(Origin::Mixed, Origin::of),
        }
    }
}

/// The operands that the pointer which `data` gives is derived from, if it is derived.
fn sources(data: &InstData) -> Option<std::ops::Range<usize>> {
    match data.op {
        Op::GetElementPtr { .. } | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => Some(0..1),
        Op::Select => Some(1..3),
        Op::Phi => Some(0..data.operands.len()),
        _ => None,
    }
}

/// Infers spaces for the sake of the expansion of atomics, which comes before legalisation and takes them on any space.
pub(crate) fn infer_spaces_of_atomics(function: &mut Function) -> Result {
    if function.body.insts.values().any(is_atomic) {
        Inference::run(function, true);
    }
    Ok(())
}

pub(crate) fn infer_spaces(function: &mut Function) -> Result {
    Inference::run(function, false);
    Ok(())
}

fn is_space_cast(data: &InstData) -> bool {
    matches!(data.op, Op::Cast(CastOp::AddrSpaceCast))
}

fn is_atomic(data: &InstData) -> bool {
    matches!(
        data.op,
        Op::AtomicRmw { .. }
            | Op::CmpXchg { .. }
            | Op::Load { atomic: Some(_), .. }
            | Op::Store { atomic: Some(_), .. }
    )
}

struct Inference<'f, 'u, 'a> {
    function: &'f mut Function<'u, 'a>,
    expands_atomics: bool,
    params: Vec<Origin>,
    origins: SecondaryMap<Inst, Origin>,
    /// The form of each generic pointer in its own space.
    twins: SecondaryMap<Inst, Option<Value>>,
    other_twins: FxHashMap<(Value, u32), Value>,
    /// The derived pointers that are needed as they are.
    kept: EntitySet<Inst>,
    /// The phis and selects among those that are global, which are cast from their twins so that no loop carries both.
    cast_back: EntitySet<Inst>,
    /// The derived pointers whose twins still have generic operands.
    unfinished: Vec<(Inst, u32)>,
    prologue: Vec<Inst>,
}

impl<'f, 'u, 'a> Inference<'f, 'u, 'a> {
    fn run(function: &'f mut Function<'u, 'a>, expands_atomics: bool) {
        let cfg = remove_unreachable_blocks(function);
        let order = cfg.reverse_postorder();
        let mut inference = Inference {
            params: origins_of_params(function),
            origins: function.body.per_inst(),
            expands_atomics,
            twins: function.body.per_inst(),
            other_twins: FxHashMap::default(),
            kept: EntitySet::new(),
            cast_back: EntitySet::new(),
            unfinished: Vec::new(),
            prologue: Vec::new(),
            function,
        };
        let (derived, users) = inference.survey(order);
        if (0..MOST_ROUNDS).any(|round| !inference.propagate(&derived, round == 0)) {
            inference.rewrite(&users, order);
        }
    }

    fn space_of(&self, value: Value) -> Option<u32> {
        self.function.unit.module.cx.pointer_space(self.function.type_of(value))
    }

    /// Gives each pointer that is not derived its origin. Returns those that are, and all that may use one.
    fn survey(&mut self, order: &[Block]) -> (Vec<Inst>, Vec<Inst>) {
        let (cx, body) = (&self.function.unit.module.cx, &self.function.body);
        let room = body.insts.len() / 2;
        let (mut derived, mut users) = (Vec::with_capacity(room), Vec::with_capacity(room));
        for &inst in order.iter().flat_map(|&block| &body[block].insts) {
            let data = &body[inst];
            let is_pointer = |used: Inst| cx.pointer_space(body[used].ty).is_some();
            let is_user = match data.op {
                Op::Binary(_) | Op::FCmp(_) | Op::Br | Op::CondBr => continue,
                Op::ICmp(_) => cx.pointer_space(body.type_of(cx, data.operands[0])).is_some(),
                Op::Load { .. } | Op::Store { .. } | Op::Cast(CastOp::AddrSpaceCast) => true,
                // Any other keeps its operands, which matters only where an instruction makes them.
                _ => is_atomic(data) || data.operands.iter().any(|operand| is_pointer(operand.inst_or(inst))),
            };
            if is_user {
                users.push(inst);
            }
            let Some(space) = cx.pointer_space(data.ty) else { continue };
            self.origins[inst] = match data.op {
                _ if sources(data).is_some() => {
                    derived.push(inst);
                    Origin::Unseen
                }
                Op::Alloca { .. } if space == GENERIC => Origin::of(LOCAL),
                Op::Load { .. }
                    if space == GENERIC
                        && takes_global_pointers(self.function)
                        && self.space_of(data.operands[0]) == Some(PARAM) =>
                {
                    Origin::of(GLOBAL)
                }
                _ => Origin::of(space),
            };
        }
        (derived, users)
    }

    fn origin(&self, mut value: Value) -> Origin {
        let module = &self.function.unit.module;
        loop {
            let constant = match value {
                Value::Inst(inst) => return self.origins[inst],
                Value::Param(index) => return self.params[index as usize],
                Value::Const(constant) => module.cx.constant(constant),
                Value::Meta(_) => return Origin::Mixed,
            };
            let Some(space) = module.cx.pointer_space(constant.ty) else { return Origin::Mixed };
            match &constant.kind {
                ConstKind::Undef | ConstKind::Poison => return Origin::Unseen,
                ConstKind::Global(global) if let Some(variable) = module.globals[*global].as_variable() => {
                    return Origin::Known { space: space.max(GLOBAL), is_read_only: variable.is_constant };
                }
                ConstKind::Expr {
                    op: Op::GetElementPtr { .. } | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast),
                    operands,
                    ..
                } if space == GENERIC => {
                    value = operands[0].into();
                }
                _ => return Origin::of(space),
            }
        }
    }

    /// One round over the derived pointers. Says whether another is needed.
    fn propagate(&mut self, derived: &[Inst], is_first: bool) -> bool {
        let mut changed = false;
        for &inst in derived {
            let data = &self.function.body[inst];
            let operands = &data.operands[sources(data).unwrap_or_default()];
            let mut origin = operands.iter().fold(Origin::Unseen, |origin, &operand| origin.meet(self.origin(operand)));
            let own = self.space_of(inst.into()).filter(|&own| own != GENERIC);
            if let Some(own) = own.filter(|_| origin != Origin::Unseen && origin.space() != own) {
                origin = Origin::of(own);
            }
            // Only a phi can be ahead of its sources, and in the first round it has seen none that come after it.
            changed |= (std::mem::replace(&mut self.origins[inst], origin) != origin || is_first) && data.op.is_phi();
        }
        changed
    }

    /// The space of `value`, if it is a generic pointer into a known one.
    fn inferred(&self, value: Value) -> Option<u32> {
        if self.space_of(value) == Some(GENERIC) { self.origin(value).space() } else { None }
    }

    /// Whether operand `position` of `data` may be the pointer into `space` itself.
    fn accepts(&self, data: &InstData, position: usize, space: u32) -> bool {
        let is_writable = matches!(space, GLOBAL | SHARED | SHARED_CLUSTER)
            || (space == LOCAL && (self.expands_atomics || !is_atomic(data)));
        match (data.op, position) {
            (Op::Load { atomic: None, .. }, _) => true,
            (Op::Load { .. } | Op::AtomicRmw { .. } | Op::CmpXchg { .. }, 0) | (Op::Store { .. }, 1) => is_writable,
            (Op::Cast(CastOp::AddrSpaceCast), _) => self.function.unit.module.cx.pointer_space(data.ty) == Some(space),
            // Other spaces start at 0, so a pointer just below an object would wrap.
            (Op::ICmp(predicate), _) => {
                (space == GLOBAL || matches!(predicate, IntPredicate::Eq | IntPredicate::Ne))
                    && self.inferred(data.operands[1 - position]) == Some(space)
            }
            _ => false,
        }
    }

    fn rewrite(&mut self, users: &[Inst], order: &[Block]) {
        let (mut changes, mut needed, mut invariant_loads) = (Vec::new(), Vec::new(), Vec::new());
        for &user in users {
            let data = &self.function.body[user];
            // A derived pointer only needs its sources in the form that it is needed in itself.
            let passed_on = sources(data).filter(|_| self.inferred(user.into()).is_some()).unwrap_or_default();
            for (position, &operand) in
                data.operands.iter().enumerate().filter(|(position, _)| !passed_on.contains(position))
            {
                match self.inferred(operand) {
                    Some(space) if self.accepts(data, position, space) => {
                        changes.push((user, position, operand, space))
                    }
                    Some(_) => needed.extend(operand.as_inst()),
                    None => {}
                }
            }
            if self.is_invariant_load(data) {
                invariant_loads.push(user);
            }
        }
        self.mark_as_invariant(&invariant_loads);
        if changes.is_empty() {
            return;
        }
        while let Some(inst) = needed.pop() {
            let data = &self.function.body[inst];
            if matches!(data.op, Op::Phi | Op::Select)
                && self.origins[inst].space() == Some(GLOBAL)
                && self.inferred(inst.into()).is_some()
            {
                self.kept.insert(inst);
                self.cast_back.insert(inst);
            } else if self.kept.insert(inst) {
                needed.extend(
                    data.operands[sources(data).unwrap_or_default()].iter().filter_map(|source| source.as_inst()),
                );
            }
        }
        self.cast_back.clone().iter().for_each(|phi| _ = self.twin(phi.into(), GLOBAL));
        let mut replacements = Replacements::default();
        for (user, position, operand, space) in changes {
            let twin = self.twin(operand, space);
            self.function.body[user].operands[position] = twin;
            if is_space_cast(&self.function.body[user]) {
                replacements.insert(user, twin);
            }
        }
        self.finish_twins();
        self.place_twins(order);
        replacements.apply(&mut self.function.body);
    }

    fn is_invariant_load(&self, data: &InstData) -> bool {
        matches!(data.op, Op::Load { atomic: None, .. })
            && !data.flags.contains(Flags::VOLATILE)
            && self.origin(data.operands[0]) == (Origin::Known { space: GLOBAL, is_read_only: true })
    }

    fn mark_as_invariant(&mut self, loads: &[Inst]) {
        if loads.is_empty() {
            return;
        }
        let mark = invariant_load(&mut self.function.unit.module);
        for &load in loads {
            self.function.body[load].attachments = mark;
        }
    }

    /// The generic pointer `value` as one into `space`. A derived one is finished later, so that cycles end.
    fn twin(&mut self, value: Value, space: u32) -> Value {
        let ty = self.function.unit.module.cx.pointer_type(space);
        let cast = InstData::new(Op::Cast(CastOp::AddrSpaceCast), ty, &[value]);
        if self.origin(value) == Origin::Unseen {
            return self.function.unit.module.cx.undef(ty).into();
        }
        let body = &mut self.function.body;
        let Value::Inst(inst) = value else {
            return *self.other_twins.entry((value, space)).or_insert_with(|| {
                self.prologue.push(body.insts.push(cast));
                self.prologue[self.prologue.len() - 1].into()
            });
        };
        *self.twins[inst].get_or_insert_with(|| {
            let data = &body[inst];
            if is_space_cast(data) {
                return data.operands[0];
            }
            if sources(data).is_none() {
                return body
                    .insts
                    .push(InstData { place: data.place, debug_location: data.debug_location, ..cast })
                    .into();
            }
            let twin = if self.kept.contains(inst) { body.insts.push(data.clone()) } else { inst };
            body[twin].ty = ty;
            self.unfinished.push((twin, space));
            twin.into()
        })
    }

    fn finish_twins(&mut self) {
        while let Some((twin, space)) = self.unfinished.pop() {
            for position in sources(&self.function.body[twin]).unwrap_or_default() {
                self.function.body[twin].operands[position] =
                    self.twin(self.function.body[twin].operands[position], space);
            }
        }
    }

    /// Puts each new instruction after the one that it is the twin of, and drops what no longer has a use.
    fn place_twins(&mut self, order: &[Block]) {
        let (mut insts, mut casts) = (Vec::new(), Vec::new());
        for &block in order {
            insts.append(&mut self.function.body[block].insts);
            self.function.body[block].insts.append(&mut self.prologue);
            for inst in insts.drain(..) {
                if !casts.is_empty() && !self.function.body[inst].op.is_phi() {
                    self.function.body[block].insts.append(&mut casts);
                }
                if self.origins[inst] == Origin::Mixed {
                    self.function.body[block].insts.push(inst);
                    continue;
                }
                let data = &self.function.body[inst];
                let is_derived = sources(data).is_some() && self.inferred(inst.into()).is_some();
                let twin = self.twins[inst].and_then(Value::as_inst).filter(|_| !is_space_cast(data));
                if let Some(twin) = twin.filter(|_| self.cast_back.contains(inst)) {
                    self.function.body[inst] =
                        InstData::new(Op::Cast(CastOp::AddrSpaceCast), Type::PTR, &[twin.into()]);
                    casts.push(inst);
                } else if twin != Some(inst) && (!is_derived || self.kept.contains(inst)) {
                    self.function.body[block].insts.push(inst);
                }
                if let Some(twin) = twin {
                    self.fit_index(block, twin);
                    self.function.body[block].insts.push(twin);
                }
            }
        }
    }

    /// Cuts the index of a `getelementptr` to the width of a short pointer.
    fn fit_index(&mut self, block: Block, inst: Inst) {
        let (unit, data) = (&*self.function.unit, &self.function.body[inst]);
        let (Op::GetElementPtr { .. }, &[_, index]) = (data.op, &data.operands[..]) else { return };
        if self.function.type_of(index) == Type::I64 && unit.layouts.bits(&unit.module.cx, data.ty) == 32 {
            let mut builder = self.function.builder(block);
            builder.stand_in_for(inst);
            self.function.body[inst].operands[1] = builder.cast(CastOp::Trunc, index, Type::I32);
        }
    }
}

/// Whether the generic pointers among the function's parameters come from the host, which only has global memory.
fn takes_global_pointers(function: &Function) -> bool {
    function.is_kernel && function.unit.target.driver == Driver::Cuda
}

fn origins_of_params(function: &Function) -> Vec<Origin> {
    let module = &function.unit.module;
    let origin = |(index, param): (u32, &Parameter)| match module.cx.pointer_space(param.ty) {
        Some(GENERIC) if !takes_global_pointers(function) || parameter_has(function, index as usize, "byval") => {
            Origin::Mixed
        }
        Some(GENERIC | GLOBAL) => {
            Origin::Known { space: GLOBAL, is_read_only: is_read_only(function, Value::Param(index)) }
        }
        space => space.map_or(Origin::Mixed, Origin::of),
    };
    (0..).zip(&function.body.params).map(origin).collect()
}
