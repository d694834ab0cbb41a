//! The rules that join instructions: blocks, edges, phis, dominance and unwinding.

use cranelift_entity::SecondaryMap;

use super::{Checked, Verifier, at, fault, require};
use crate::{Block, Body, Cfg, Dominators, Global, GlobalKind, Inst, InstData, Op, TailCall, Type, Value};

/// A block, and how many of its instructions come first.
type Position = (Block, u32);

/// Where each instruction stands, if it does.
type Positions = SecondaryMap<Inst, Option<Position>>;

struct Flow<'a> {
    body: &'a Body,
    positions: Positions,
    cfg: Cfg,
    dominators: Dominators,
}

fn is_pad(op: Op) -> bool {
    matches!(op, Op::LandingPad | Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad)
}

impl Verifier<'_> {
    pub(super) fn body(&mut self, function: Global, body: &Body) -> Checked {
        let cx = self.cx;
        let GlobalKind::Function(header) = &self.module.globals[function].kind else {
            return fault("only a function has a body");
        };
        let Some(ty) = cx.as_function(cx.signature(header.signature).ty) else {
            return fault("a function must have a function's type");
        };
        require(ty.params.len() == body.params.len(), "the body must have the parameters of its signature")?;
        ty.params
            .iter()
            .zip(&body.params)
            .try_for_each(|(&wanted, param)| self.expect_type("a parameter", param.ty, wanted))?;
        let positions = positions(body)?;
        let cfg = Cfg::new(body);
        let flow = Flow { body, positions, dominators: Dominators::new(body, &cfg), cfg };
        let has_personality = header.data.iter().any(|&(keyword, _)| cx.text(keyword) == "personality");
        let mut exception = None;
        let mut types = Vec::with_capacity(8);
        let mut has_convergence_control = false;
        for &block in &body.order {
            for (position, &inst) in (0..).zip(&body[block].insts) {
                let data = &body[inst];
                at(inst, self.operands(&flow, data, (block, position), &mut types))?;
                at(inst, self.instruction(body, data, &types, ty.result))?;
                has_convergence_control |= self.has_convergence_control(data);
                if is_pad(data.op) || matches!(data.op, Op::Resume) {
                    at(inst, require(has_personality, "a function that handles exceptions needs a personality"))?;
                    at(inst, self.exception_type(body, data, &mut exception))?;
                }
                if let Op::Call { signature, tail: TailCall::MustTail } = data.op {
                    let rest = &body[block].insts[position as usize..];
                    at(inst, self.forced_tail_call(signature, header.signature, body, rest))?;
                }
            }
            flow.phis(block)?;
            flow.edges(block)?;
        }
        if has_convergence_control {
            self.convergence(header.signature, body, &flow.cfg)?;
        }
        self.debug_locations(function, body)
    }

    /// Checks each operand of `data`, which stands at `position`, and lists their `types`.
    fn operands(&mut self, flow: &Flow, data: &InstData, position: Position, types: &mut Vec<Type>) -> Checked {
        types.clear();
        for (index, &operand) in data.operands.iter().enumerate() {
            let is_callee = index == 0 && data.op.signature().is_some();
            match operand {
                Value::Inst(used) => flow.definition(self, used, data, index, position)?,
                Value::Const(callee) if is_callee && self.is_asm_or_intrinsic(callee)? => {}
                Value::Const(constant) => self.constant(constant)?,
                _ => {}
            }
            types.push(flow.body.type_of(self.cx, operand));
        }
        Ok(())
    }

    /// `first` is the type of the function's first exception, once there is one.
    fn exception_type(&self, body: &Body, data: &InstData, first: &mut Option<Type>) -> Checked {
        let ty = match data.op {
            Op::LandingPad => data.ty,
            Op::Resume => body.type_of(self.cx, data.operands[0]),
            _ => return Ok(()),
        };
        self.expect_type("each exception of a function", ty, *first.get_or_insert(ty))
    }
}

/// Checks the shape of each block, and that all indices are in range.
fn positions(body: &Body) -> Checked<Positions> {
    require(!body.order.is_empty(), "a body must have a block")?;
    let mut standing = body.per_block::<bool>();
    for &block in &body.order {
        require(
            body.blocks.is_valid(block) && !std::mem::replace(&mut standing[block], true),
            "a block must stand once",
        )?;
    }
    let mut positions: Positions = body.per_inst();
    for &block in &body.order {
        let insts = &body[block].insts;
        require(!insts.is_empty(), "a block must end in a terminator")?;
        let mut leading = true;
        for (position, &inst) in (0..).zip(insts) {
            let Some(data) = body.insts.get(inst) else { return fault("an instruction belongs to another function") };
            let in_range = |&operand: &Value| {
                body.insts.is_valid(operand.inst_or(inst))
                    && !matches!(operand, Value::Param(index) if index as usize >= body.params.len())
            };
            require(data.operands.iter().all(in_range), "an operand belongs to another function")?;
            let is_last = position as usize + 1 == insts.len();
            let rule = |holds, rule| at(inst, require(holds, rule));
            rule(positions[inst].replace((block, position)).is_none(), "an instruction must stand once")?;
            rule(data.op.is_terminator() == is_last, "a block must have one terminator, at its end")?;
            rule(leading || !(data.op.is_phi() || is_pad(data.op)), "only phis may come before a phi or a pad")?;
            rule(data.blocks.iter().all(|&target| standing[target]), "a block that it names is gone")?;
            leading &= data.op.is_phi();
        }
    }
    Ok(positions)
}

impl Flow<'_> {
    /// Checks that `used` has given its value wherever `data` reads it as operand `index`.
    fn definition(
        &self,
        verifier: &Verifier,
        used: Inst,
        data: &InstData,
        index: usize,
        position: Position,
    ) -> Checked {
        let (block, position) = position;
        let Some((home, defined_at)) = self.positions[used] else {
            return fault("an operand is no longer in the function");
        };
        require(self.body[used].ty != Type::VOID, "an operand has no value")?;
        // Most uses are in their own block, but too many are not for a branch on that to be predicted.
        let follows = (home != block) | (defined_at < position);
        let edge = data.blocks.get(index).filter(|_| data.op.is_phi());
        let dominates = match (edge, self.body[used].op) {
            (Some(&from), Op::Invoke { .. }) if from == home => self.body[used].blocks.first() == Some(&block),
            (_, Op::Invoke { .. }) => self.returns_before(used, home, *edge.unwrap_or(&block)),
            (Some(&from), _) => self.dominators.dominates(home, from),
            (None, _) if follows => self.dominators.dominates(home, block),
            (None, _) => !self.cfg.is_reachable(block),
        };
        require(dominates || verifier.module.is_debug_inst(data), "a definition must come before its use on every path")
    }

    /// Whether every path to `block` takes the normal edge of `invoke`, which ends `home`.
    fn returns_before(&self, invoke: Inst, home: Block, block: Block) -> bool {
        let Some(&normal) = self.body[invoke].blocks.first() else { return false };
        let mut others = self.cfg.predecessors(normal).iter().filter(|&&other| other != home);
        !self.cfg.is_reachable(block)
            || (self.dominators.dominates(normal, block)
                && others.all(|&other| self.dominators.dominates(normal, other)))
    }

    fn phis(&self, block: Block) -> Checked {
        let phis = self.body.phis(block);
        if phis.is_empty() {
            return Ok(());
        }
        let mut predecessors = self.cfg.predecessors(block).to_vec();
        predecessors.sort_unstable();
        let mut incoming = Vec::new();
        for &phi in phis {
            incoming.clear();
            incoming.extend(self.body[phi].incoming());
            incoming.sort_unstable();
            let matches = incoming.iter().map(|entry| entry.0).eq(predecessors.iter().copied());
            at(phi, require(matches, "a phi must have one entry for each edge into its block"))?;
            let agree = incoming.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1);
            at(phi, require(agree, "the entries of a phi for one block must be equal"))?;
        }
        Ok(())
    }

    fn edges(&self, block: Block) -> Checked {
        let body = self.body;
        let Some(terminator) = body.terminator(block) else { return Ok(()) };
        let data = &body[terminator];
        for (index, &target) in data.blocks.iter().enumerate() {
            at(terminator, require(target != body.entry(), "no branch may lead to the entry block"))?;
            let first = body[target].insts.iter().map(|&inst| body[inst].op).find(|&op| !op.is_phi());
            let fits = match (data.op, first.filter(|&op| is_pad(op))) {
                (Op::Invoke { .. }, pad) if index == 1 => pad.is_some_and(|pad| pad != Op::CatchPad),
                (Op::CatchSwitch { unwinds }, pad) if !unwinds || index + 1 < data.blocks.len() => {
                    pad == Some(Op::CatchPad)
                }
                (Op::CatchSwitch { .. } | Op::CleanupRet, pad) => {
                    matches!(pad, Some(Op::CleanupPad | Op::CatchSwitch { .. }))
                }
                (_, pad) => pad.is_none(),
            };
            at(terminator, require(fits, "an unwind edge, and no other, must lead to a pad of its kind"))?;
        }
        Ok(())
    }
}
