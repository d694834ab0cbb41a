//! What a decoded snippet reads, writes and does, for the interpreter to follow its own taints through it.

use warpsmith_machine::{Effects, FloatFormat, Flow, Monotonic, Transfer};
use warpsmith_ptx::isa::Mnemonic;
use warpsmith_ptx::{Body, Statement};

use super::{Decoded, Slot};
use crate::alu::{Alu, BitOp, FloatOp, Format, Function, Ty};
use crate::asynchronous::Async;
use crate::code::{Access, Action, Op, Reg};
use crate::matrix::Element;
use crate::operands::Role;
use crate::taint::Origin;
use crate::tensor::Tensor;

impl Decoded {
    /// `body` is what was decoded.
    pub(super) fn effects(&self, body: &Body) -> Effects {
        let facts = &self.code.facts;
        let has = |wanted: fn(&Action) -> bool| self.code.ops.iter().any(|op| wanted(&op.action));
        Effects {
            flow: self.flow(body),
            is_data: self.data_operands(),
            fusible_product: facts.fusible_product.and_then(float_format),
            fusible_sum: facts.fusible_sum,
            approximates: has(|action| match action {
                Action::Arithmetic(arithmetic) => matches!(arithmetic.alu, Alu::Float(float) if float.approximate),
                Action::Tensor(action) => match &**action {
                    Tensor::InRegisters(mma) => matches!(mma.fragments[0].packing.element, Element::Float(_)),
                    other => other.multiplies(),
                },
                _ => false,
            }),
            synchronises: has(|action| match action {
                Action::Load(access) | Action::Store(access) => !access.ordering.is_weak(),
                Action::Async(action) if let Async::Bulk(copy) = &**action => {
                    copy.reduction.is_some() || !copy.ordering.is_weak()
                }
                Action::Async(action) => {
                    matches!(**action, Async::Store { update: Some(_), .. } | Async::Cancel { .. })
                }
                _ => matches!(action, Action::Atomic(_)),
            }) || self.outputs().next().is_some() && has(reads_mbarrier),
            reads_clock: facts.reads_clock,
            copies: has(|action| match action {
                Action::Async(action) => match &**action {
                    Async::Bulk(copy) => copy.reduction.is_none(),
                    other => matches!(other, Async::PublishMap { .. }),
                },
                Action::Tensor(action) => matches!(**action, Tensor::Copy(_) | Tensor::Shift { .. }),
                _ => matches!(action, Action::CopyAsync(_) | Action::CommitCopies | Action::WaitForCopies { .. }),
            }),
            reads_carry: self.code.unset.iter().any(|(_, origin)| *origin == Origin::Carry),
            sets_carry: self.sets_carry(),
        }
    }

    pub(super) fn sets_carry(&self) -> bool {
        self.code.ops.iter().any(|op| matches!(op.action, Action::Arithmetic(it) if it.flag == Some(Reg::CARRY)))
    }

    /// The number of the operand that `reg` starts in.
    fn operand(&self, reg: Reg) -> Option<usize> {
        self.slots.iter().position(|slot| slot.is_some_and(|slot| slot.reg.rows().contains(&reg.row())))
    }

    /// As [`Self::operand`], where `Some(None)` is a literal. A register of the snippet's own is not followed.
    fn operand_or_literal(&self, reg: Reg) -> Option<Option<usize>> {
        let is_literal = self.code.constants.iter().any(|(constant, _)| constant.row() == reg.row());
        if is_literal { Some(None) } else { self.operand(reg).map(Some) }
    }

    /// An output counts, since its register may keep what a tied input has put there.
    fn data_operands(&self) -> Vec<bool> {
        let mut is_data: Vec<bool> = self.slots.iter().map(|slot| slot.is_some_and(Slot::is_output)).collect();
        let mut mark = |reg: Reg| reg.halves().filter_map(|half| self.operand(half)).for_each(|it| is_data[it] = true);
        for op in &self.code.ops {
            op.guard.iter().for_each(|guard| mark(guard.predicate));
            self.code.operands(&op.action, |role, reg| {
                if role != Role::Address {
                    mark(reg);
                }
            });
        }
        is_data
    }

    fn flow(&self, body: &Body) -> Flow {
        let ops: Vec<&Op> = self.code.ops.iter().filter(|op| op.is_written).collect();
        let is_move = |op: &Op| match &body.statements[op.site.index as usize] {
            Statement::Instruction(instruction) => body.opcode(instruction).mnemonic() == Some(Mnemonic::Mov),
            _ => false,
        };
        let keeps_to_its_lane = |op: &&Op| matches!(op.action, Action::Arithmetic(_) | Action::Clock(_));
        let others: Vec<&Op> = ops.iter().copied().filter(|op| !is_move(op) || !keeps_to_its_lane(op)).collect();
        let is_unguarded = ops.iter().all(|op| op.guard.is_none());
        if let Some(flow) = self.tensor_flow(&ops) {
            return flow;
        }
        // One instruction may take several operations, of which the last is the one that it is named for.
        let special = match others.last() {
            None => is_unguarded.then_some(Flow::Moves),
            Some(last) if last.site != others[0].site => None,
            Some(last) => match &last.action {
                Action::Load(access) | Action::Store(access) => self.transfer(&ops, access).map(Flow::Transfer),
                Action::Arithmetic(arithmetic) if is_unguarded => monotonic(arithmetic.alu).map(Flow::Monotonic),
                _ => None,
            },
        };
        special.unwrap_or(if ops.iter().all(keeps_to_its_lane) { Flow::OwnLane } else { Flow::Any })
    }

    /// For one operation of a tensor core, after arithmetic that only prepares its operands.
    fn tensor_flow(&self, ops: &[&Op]) -> Option<Flow> {
        let (last, earlier) = ops.split_last()?;
        let Action::Tensor(action) = &last.action else { return None };
        let guard = last.guard.map_or(Some(None), |guard| self.operand_or_literal(guard.predicate));
        match &**action {
            _ if action.multiplies() => self.steering_of_product(last, earlier).map(Flow::Gathered),
            _ if !earlier.is_empty() => None,
            // A compiler passes accumulators through such a snippet, to keep their uses behind it.
            Tensor::WaitForProducts { .. }
            | Tensor::FenceProducts
            | Tensor::CommitProducts
            | Tensor::WaitForLoads
            | Tensor::WaitForStores => {
                Some(Flow::Transfer(Transfer { guard: guard?, address: None, values: Vec::new(), moves: Vec::new() }))
            }
            Tensor::Move(transfer) if !transfer.is_packed => Some(Flow::Transfer(Transfer {
                guard: guard?,
                address: self.operand_or_literal(transfer.start.base)?,
                values: transfer.values.iter().map(|&reg| self.operand_or_literal(reg)).collect::<Option<_>>()?,
                moves: Vec::new(),
            })),
            _ => None,
        }
    }

    /// `None` unless the elements come straight from operands, and the outputs are the results and no more.
    fn steering_of_product(&self, product: &Op, earlier: &[&Op]) -> Option<Vec<usize>> {
        let mut steering: Vec<usize> = product.guard.iter().filter_map(|guard| self.operand(guard.predicate)).collect();
        let mut is_direct = earlier.iter().all(|op| op.guard.is_none() && matches!(op.action, Action::Arithmetic(_)));
        for op in earlier {
            self.code.operands(&op.action, |role, reg| match role {
                Role::Result => is_direct &= self.operand(reg).is_none(),
                _ => steering.extend(self.operand(reg)),
            });
        }
        let mut results = 0;
        let mut elements = Vec::new();
        self.code.operands(&product.action, |role, reg| match role {
            Role::Address | Role::Control => steering.extend(self.operand(reg)),
            Role::Data => {
                is_direct &= self.operand_or_literal(reg).is_some();
                elements.extend(self.operand(reg));
            }
            Role::Result => results += usize::from(self.operand(reg).is_some()),
        });
        is_direct &= !steering.iter().any(|operand| elements.contains(operand));
        let is_always_written = results == 0 || product.guard.is_none();
        (is_direct && is_always_written && results == self.outputs().count()).then_some(steering)
    }

    /// `access` is that of the one instruction among `ops` that is no move.
    fn transfer(&self, ops: &[&Op], access: &Access) -> Option<Transfer> {
        let (last, moves) = ops.split_last()?;
        let whole_move = |op: &&Op| match op.action {
            Action::Arithmetic(arithmetic) if op.guard.is_none() => {
                let [to, from] = [arithmetic.result, arithmetic.sources[0]];
                let is_whole = |reg: Reg| self.slots.iter().flatten().any(|slot| slot.reg == reg);
                let from = self.operand_or_literal(from).filter(|number| number.is_none() || is_whole(from))?;
                let is_move = matches!(arithmetic.alu, Alu::Bits(BitOp::Move, _));
                (is_move && is_whole(to)).then_some((self.operand(to)?, from))
            }
            _ => None,
        };
        let parts = |&reg: &Reg| reg.with_bits(access.element.bits).halves();
        let values = self.code.list(access.values).iter().flat_map(parts);
        Some(Transfer {
            guard: last.guard.map_or(Some(None), |guard| self.operand_or_literal(guard.predicate))?,
            address: self.operand_or_literal(access.address.base)?,
            values: values.map(|reg| self.operand_or_literal(reg)).collect::<Option<_>>()?,
            moves: moves.iter().map(whole_move).collect::<Option<_>>()?,
        })
    }
}

fn reads_mbarrier(action: &Action) -> bool {
    matches!(action, Action::Async(action) if matches!(**action, Async::Mbarrier { result: Some(_), .. }))
}

impl Element {
    /// `None` for integers, and for floats that the interpreter has no name for.
    pub(crate) fn float_format(self) -> Option<FloatFormat> {
        match self {
            Self::Float(format) => float_format(format),
            Self::Int(_) => None,
        }
    }
}

fn monotonic(alu: Alu) -> Option<Monotonic> {
    let plain = |format: Format| {
        Some(Monotonic { format: float_format(format)?, breaks_at_zero: false, approximate: false, negates: false })
    };
    let float = match alu {
        Alu::Convert(convert) if let Ty::Float(format) | Ty::FloatPair(format) = convert.to => return plain(format),
        Alu::Float(float) => float,
        _ => return None,
    };
    let breaks_at_zero = match float.op {
        FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::Fma | FloatOp::Neg => false,
        FloatOp::Function(Function::Ex2) => false,
        FloatOp::Extreme { abs, .. } => abs,
        FloatOp::Div | FloatOp::FastDiv | FloatOp::Rcp | FloatOp::Sqrt | FloatOp::Abs => true,
        FloatOp::Function(Function::Rsqrt) | FloatOp::Coarse { .. } => true,
        _ => return None,
    };
    let negates = float.op == FloatOp::Neg;
    Some(Monotonic { breaks_at_zero, approximate: float.approximate, negates, ..plain(float.format)? })
}

fn float_format(format: Format) -> Option<FloatFormat> {
    Some(match format {
        Format::F64 => FloatFormat::F64,
        Format::F32 => FloatFormat::F32,
        Format::Tf32 => FloatFormat::Tf32,
        Format::F16 => FloatFormat::F16,
        Format::Bf16 => FloatFormat::Bf16,
        Format::E5m2 => FloatFormat::E5m2,
        Format::E4m3 => FloatFormat::E4m3,
        Format::E3m2 | Format::E2m3 | Format::E2m1 | Format::Ue8m0 | Format::Ue5m3 => return None,
    })
}
