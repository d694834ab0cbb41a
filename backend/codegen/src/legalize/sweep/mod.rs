//! The walk over one function: which instructions stay, and what the uses of the others become.

mod calls;
mod limits;
mod phis;

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use warpsmith_ir::{
    Align, BinaryOp, Block, CastOp, ConstKind, Context, Flags, FloatPredicate, Global, GlobalData, Inst, InstData,
    Meta, MetaData, Op, Type, Value,
};

use self::limits::refusal;
use super::control::Phis;
use super::lowering::{Home, Lowering, Shape};
use super::memory::{Access, access_attachments};
use super::term::{Term, Terms};
use super::transfer::Source;
use crate::builtin::{Builtin, Callee, Callees};
use crate::error::{Error, Result};

/// An aggregate of more bytes than this is copied or cleared in memory, where that is all that is done with it.
const LARGE_AGGREGATE: u64 = 256;

pub(super) struct Sweep<'l> {
    lowering: &'l Lowering<'l>,
    callees: &'l Callees,
    globals: &'l PrimaryMap<Global, GlobalData>,
    metadata: &'l PrimaryMap<Meta, MetaData>,
    /// Where the results of rewritten instructions are.
    homes: SecondaryMap<Inst, Option<Home>>,
    params: Vec<Home>,
    phis: Vec<Inst>,
    /// Each phi that was rewritten, with those that carry its registers.
    split_phis: Vec<(Inst, Phis)>,
    /// For each block that an expansion split, the range of its other pieces among the new blocks.
    pieces: FxHashMap<Block, std::ops::Range<usize>>,
    part_counts: FxHashMap<Type, u64>,
    /// The uses of each value, less the extractions that have been seen. Counted only where there are large values.
    use_counts: SecondaryMap<Inst, u32>,
    /// The instructions with a use that could tell one NaN from another. Found only where the function needs it.
    bits_matter: EntitySet<Inst>,
}

fn is_word(ty: Type) -> bool {
    matches!(ty, Type::I16 | Type::I32 | Type::I64)
}

fn is_expression(cx: &Context, value: Value) -> bool {
    matches!(cx.const_kind(value), Some(ConstKind::Expr { .. }))
}

impl<'l> Sweep<'l> {
    pub(super) fn new(
        lowering: &'l Lowering<'l>,
        callees: &'l Callees,
        globals: &'l PrimaryMap<Global, GlobalData>,
        metadata: &'l PrimaryMap<Meta, MetaData>,
    ) -> Self {
        Sweep {
            lowering,
            callees,
            globals,
            metadata,
            homes: lowering.body().per_inst(),
            params: Vec::new(),
            phis: Vec::new(),
            split_phis: Vec::new(),
            pieces: FxHashMap::default(),
            part_counts: FxHashMap::default(),
            use_counts: SecondaryMap::new(),
            bits_matter: EntitySet::new(),
        }
    }

    /// Legalises the blocks of `order`, in which each comes after those that dominate it.
    pub(super) fn run(mut self, order: &[Block]) -> Result {
        self.survey()?;
        let mut insts = Vec::new();
        for &block in order {
            insts.clear();
            insts.append(&mut self.lowering.body_mut()[block].insts);
            self.lowering.block.set(block);
            let first_piece = self.lowering.new_blocks.borrow().len();
            self.rewrite_block(&insts, block == order[0]);
            if self.lowering.block.get() != block {
                self.pieces.insert(block, first_piece..self.lowering.new_blocks.borrow().len());
            }
        }
        self.connect_phis();
        if !self.pieces.is_empty() {
            let (mut body, new_blocks) = (self.lowering.body_mut(), self.lowering.new_blocks.borrow());
            let pieces = |block| self.pieces.get(&block).map_or(&[][..], |range| &new_blocks[range.clone()]);
            body.order =
                body.order.iter().flat_map(|&block| [block].into_iter().chain(pieces(block).iter().copied())).collect();
        }
        self.lowering.error.take().map_or(Ok(()), Err)
    }

    /// Looks at what must be known before the first instruction changes.
    fn survey(&mut self) -> Result {
        let (cx, body) = (self.lowering.cx(), self.lowering.body());
        let (mut has_sign_operation, mut has_large_value) = (false, false);
        for data in body.insts.values() {
            has_sign_operation |= matches!(data.op, Op::FNeg) || self.callees.builtin(&cx, data) == Some(Builtin::Fabs);
            has_large_value |= data.ty > Type::PTR && cx.pointer_space(data.ty).is_none();
        }
        if has_large_value {
            self.use_counts = body.use_counts();
        }
        if has_sign_operation {
            for data in
                body.all_insts().map(|inst| &body[inst]).filter(|data| !ignores_nan_bits(&cx, self.callees, data))
            {
                self.bits_matter.extend(data.operands.iter().filter_map(|operand| operand.as_inst()));
            }
        }
        let oversized = body.params.iter().find_map(|param| refusal(&cx, &mut self.part_counts, param.ty));
        oversized.map_or(Ok(()), |message| Err(Error::unsupported(body[body[body.entry()].insts[0]].place, message)))
    }

    fn rewrite_block(&mut self, insts: &[Inst], is_entry: bool) {
        let lowering = self.lowering;
        let phi_count = insts.iter().take_while(|&&inst| lowering.body()[inst].op.is_phi()).count();
        self.open_phis(&insts[..phi_count]);
        // A fixed stack slot must stay in the entry block, whatever splits that.
        let is_slot = |inst: Inst| {
            let data = &lowering.body()[inst];
            is_entry
                && matches!(data.op, Op::Alloca { .. })
                && data.operands.iter().all(|&count| lowering.cx().as_uint(count).is_some())
        };
        if is_entry {
            insts.iter().filter(|&&inst| is_slot(inst)).for_each(|&inst| _ = self.visit(inst, None));
            let params = lowering.body().params.clone();
            self.params =
                (0..).zip(params).map(|(index, param)| lowering.unglued(param.ty, Value::Param(index)).home).collect();
        }
        let mut rest = insts[phi_count..].iter().copied().filter(|&inst| !is_slot(inst)).peekable();
        while let Some(inst) = rest.next() {
            if lowering.error.borrow().is_some() {
                return;
            }
            if self.visit(inst, rest.peek().copied()) {
                rest.next();
            }
        }
    }

    /// Legalises `inst`, and says whether that did the work of `next` too.
    fn visit(&mut self, inst: Inst, next: Option<Inst>) -> bool {
        let lowering = self.lowering;
        if self.is_legal(inst) {
            let mut body = lowering.body_mut();
            self.rename_operands(inst, &mut body[inst]);
            body[lowering.block.get()].insts.push(inst);
            return false;
        }
        let data = lowering.body()[inst].clone();
        lowering.origin.set((data.place, data.debug_location));
        if self.move_in_memory(inst, &data, next) {
            return matches!(data.op, Op::Load { .. });
        }
        if let (Op::ExtractValue | Op::ExtractElement, Some(&Value::Inst(whole))) = (data.op, data.operands.first()) {
            self.use_counts[whole] = self.use_counts[whole].saturating_sub(1);
        }
        if self.fits(&data) {
            self.homes[inst] = self.rewrite(inst, &data).map(|result| result.home);
        }
        false
    }

    /// Whether the values of `data` can be held in registers. If not, records the error.
    fn fits(&mut self, data: &InstData) -> bool {
        let lowering = self.lowering;
        let constants = data.operands.iter().filter(|operand| operand.as_const().is_some());
        let mut types = constants.map(|&operand| lowering.type_of(operand)).chain([data.ty]);
        let message = types.find_map(|ty| refusal(&lowering.cx(), &mut self.part_counts, ty));
        message.map(|message| lowering.refuse(Type::VOID, message)).is_none()
    }

    /// Puts in what the operands of `inst`, which stays as it is, have become.
    fn rename_operands(&self, inst: Inst, data: &mut InstData) {
        for operand in &mut data.operands {
            if let Some(Home::Register(register)) = self.homes[operand.inst_or(inst)] {
                *operand = register;
            }
        }
    }

    fn term(&self, value: Value) -> Term<'l> {
        let lowering = self.lowering;
        let home = match value {
            Value::Const(constant) => return lowering.constant(constant),
            Value::Inst(inst) => self.homes[inst],
            Value::Param(index) => self.params.get(index as usize).copied(),
            Value::Meta(_) => None,
        };
        Term { lowering, ty: lowering.type_of(value), home: home.unwrap_or(Home::Register(value)) }
    }

    /// A quick test for the commonest legal instructions. The rules would leave them as they are, but for their names.
    fn is_legal(&self, inst: Inst) -> bool {
        use BinaryOp::*;
        let lowering = self.lowering;
        let (cx, body) = (lowering.cx(), lowering.body());
        let data = &body[inst];
        let first = || body.type_of(&cx, data.operands[0]);
        let is_register = |ty| Shape::of(&cx, ty) == Shape::Register;
        let is_aligned =
            |ty, align: Align| ty != Type::I1 && is_register(ty) && lowering.layouts.bits(&cx, ty) <= 8 * align.bytes();
        let is_legal = match data.op {
            Op::Binary(FAdd | FSub | FMul | FDiv) => matches!(data.ty, Type::FLOAT | Type::DOUBLE),
            Op::Binary(op) => is_word(data.ty) || (data.ty == Type::I1 && matches!(op, And | Or | Xor)),
            Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) => is_register(data.ty) && is_register(first()),
            Op::ICmp(_) => is_word(first()),
            Op::FCmp(FloatPredicate::True | FloatPredicate::False) => false,
            Op::FCmp(_) => matches!(first(), Type::FLOAT | Type::DOUBLE),
            Op::Select | Op::Freeze => is_register(data.ty),
            Op::Load { align: Some(align), .. } => is_aligned(data.ty, align),
            Op::Store { align: Some(align), .. } => is_aligned(first(), align),
            Op::GetElementPtr { source: Type::I8 } if data.operands.len() == 2 => {
                let index = body.type_of(&cx, data.operands[1]);
                is_register(data.ty) && is_word(index) && lowering.bits(index) == lowering.bits(data.ty)
            }
            Op::Br | Op::CondBr | Op::Unreachable => true,
            Op::Call { .. } => match self.callees.builtin(&cx, data) {
                Some(builtin) => lowering.has_builtin(builtin, data.ty),
                None => {
                    is_register(data.ty) && data.operands.iter().all(|&operand| is_register(body.type_of(&cx, operand)))
                }
            },
            _ => false,
        };
        is_legal && !data.operands.iter().any(|&operand| is_expression(&cx, operand))
    }

    fn access(&self, data: &InstData) -> Option<Access<'l>> {
        let (pointer, ty, align) = match data.op {
            Op::Load { align, atomic: None } => (data.operands[0], data.ty, align),
            Op::Store { align, atomic: None } => (data.operands[1], self.lowering.type_of(data.operands[0]), align),
            _ => return None,
        };
        let align = align.unwrap_or_else(|| self.lowering.layouts.align(&self.lowering.cx(), ty));
        let attachments = access_attachments(&mut self.lowering.cx_mut(), data.attachments);
        Some(Access { flags: data.flags, attachments, ..Access::new(self.term(pointer), align) })
    }

    fn is_used_once(&self, inst: Inst) -> bool {
        self.use_counts[inst] == 1
    }

    /// Does a store of a large zero, or a load of a large aggregate with the store that follows it, as a loop.
    fn move_in_memory(&self, inst: Inst, data: &InstData, next: Option<Inst>) -> bool {
        let lowering = self.lowering;
        let is_store = matches!(data.op, Op::Store { atomic: None, .. });
        let ty = if is_store { lowering.type_of(data.operands[0]) } else { data.ty };
        if lowering.shape(ty) != Shape::Aggregate || !(is_store || matches!(data.op, Op::Load { atomic: None, .. })) {
            return false;
        }
        let size = lowering.layouts.size(&lowering.cx(), ty);
        let attempt = || {
            let (target, source) = if is_store {
                let is_blank = matches!(
                    lowering.cx().const_kind(data.operands[0])?,
                    ConstKind::Zero | ConstKind::Undef | ConstKind::Poison
                );
                (is_blank.then(|| self.access(data))??, Source::Byte(lowering.int(Type::I8, 0)))
            } else {
                let store = lowering.body()[next?].clone();
                let copies =
                    matches!(store.op, Op::Store { .. }) && store.operands[0] == inst.into() && self.is_used_once(inst);
                (copies.then(|| self.access(&store))??, Source::Memory(self.access(data)?, true))
            };
            target.fill(source, lowering.int(Type::I64, size.into()));
            Some(())
        };
        size > LARGE_AGGREGATE && attempt().is_some()
    }

    /// Appends the code for an instruction that is not plainly legal, and gives its result.
    fn rewrite(&self, inst: Inst, data: &InstData) -> Option<Term<'l>> {
        let lowering = self.lowering;
        if let Some(access) = self.access(data) {
            if let Op::Load { .. } = data.op {
                return Some(access.load(data.ty));
            }
            access.store(self.term(data.operands[0]));
            return None;
        }
        // Where no use can tell one NaN from another, PTX's `neg` and `abs` will do, and those fold into their uses.
        let sign_flags = if self.bits_matter.contains(inst) { data.flags } else { data.flags | Flags::NNAN };
        let builtin = self.callees.builtin(&lowering.cx(), data);
        let operands = || data.operands.iter().map(|&operand| self.term(operand)).collect::<Terms<'l>>();
        match data.op {
            Op::FNeg => Some(lowering.apply(data.op, sign_flags, data.ty, &operands())),
            Op::InsertElement | Op::InsertValue => Some(self.insert(data, &operands())),
            Op::Binary(_)
            | Op::Cast(_)
            | Op::ICmp(_)
            | Op::FCmp(_)
            | Op::Select
            | Op::Freeze
            | Op::GetElementPtr { .. }
            | Op::ExtractElement
            | Op::ShuffleVector
            | Op::ExtractValue => Some(lowering.apply(data.op, data.flags, data.ty, &operands())),
            Op::Switch => self.keep(inst, self.switch_operands(&operands())),
            Op::Alloca { .. } => {
                let index = if lowering.target.is_64_bit { Type::I64 } else { Type::I32 };
                self.keep(inst, operands().iter().map(|count| count.zext(index).value()).collect())
            }
            Op::DebugRecord { .. } => {
                self.keep(inst, data.operands.iter().map(|&operand| self.described(operand)).collect())
            }
            _ => match builtin {
                Some(Builtin::Fabs) => self.call_builtin(inst, Builtin::Fabs, sign_flags, data),
                Some(builtin) => self.call_builtin(inst, builtin, data.flags, data),
                None => self.cross_boundary(inst, data),
            },
        }
    }

    /// Fills a vector or aggregate in place where nothing else sees it, so that a long chain of insertions is linear.
    fn insert(&self, data: &InstData, operands: &[Term<'l>]) -> Term<'l> {
        let is_own = data.operands[0]
            .as_inst()
            .is_some_and(|whole| self.is_used_once(whole) && self.lowering.body()[whole].op == data.op);
        let (whole, index) = (operands[0], operands[2].as_constant().map(|index| index as usize));
        let Some(index) = index.filter(|&index| is_own && index < whole.len()) else {
            return self.lowering.apply(data.op, data.flags, data.ty, operands);
        };
        whole.overwrite(index, whole.part(index).with_member(&operands[3..], operands[1]));
        whole
    }

    /// Leaves `inst` standing, with these operands.
    fn keep(&self, inst: Inst, operands: smallvec::SmallVec<[Value; 3]>) -> Option<Term<'l>> {
        let ty = {
            let mut body = self.lowering.body_mut();
            body[inst].operands = operands;
            body[self.lowering.block.get()].insts.push(inst);
            body[inst].ty
        };
        (self.lowering.shape(ty) != Shape::Register).then(|| self.lowering.unglued(ty, inst.into()))
    }

    fn switch_operands(&self, operands: &[Term<'l>]) -> smallvec::SmallVec<[Value; 3]> {
        let (subject, number) = (operands[0], |index: usize| self.lowering.int(Type::I32, index as i128));
        if let Shape::Wide(_) = subject.shape() {
            let cases = operands.iter().enumerate().skip(1);
            let chosen = cases.fold(number(0), |chosen, (index, &case)| subject.eq(case).select(number(index), chosen));
            return [chosen].into_iter().chain((1..operands.len()).map(number)).map(Term::value).collect();
        }
        let word = if is_word(subject.ty) { subject.ty } else { super::lowering::register_for(subject.bits()) };
        operands.iter().map(|operand| operand.zext(word).value()).collect()
    }
}

/// Whether `data` gives the same result, or another NaN, whichever NaN an operand is.
fn ignores_nan_bits(cx: &Context, callees: &Callees, data: &InstData) -> bool {
    use Builtin::*;
    match data.op {
        Op::Binary(op) => op.is_float(),
        Op::FCmp(_)
        | Op::Cast(CastOp::FpExt | CastOp::FpTrunc | CastOp::FpToSi | CastOp::FpToUi)
        | Op::DebugRecord { .. } => true,
        _ => matches!(
            callees.of(cx, data),
            Some(Callee::Builtin(
                Fma | FMulAdd | Sqrt | Minimum | Maximum | MinNum | MaxNum | Floor | Ceil | Trunc | RoundEven
            ))
        ),
    }
}
