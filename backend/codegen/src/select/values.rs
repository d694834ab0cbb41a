//! Where each value is: in a register, in a list of them, or nowhere because it is a constant or a view of another.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};
use warpsmith_ir::address_space::PARAM;
use warpsmith_ir::{CastOp, Const, ConstKind, Flags, Inst, InstData, Op, Type, Value};
use warpsmith_ptx::{Operand, Reg, RegClass};

use super::webs::Web;
use super::{Selector, type_name_of};
use crate::builtin::Callee;
use crate::error::Result;
use crate::intrinsics::Effects;
use crate::leaves::{class_of_width, is_pair, leaves, scalar_width, width_of_class};

/// The most registers that one value may take.
const MOST_LEAVES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Home {
    /// It has no result, or its leaves are found through its operands.
    #[default]
    View,
    /// Where its registers start.
    Regs(u32),
    /// It has the same bits as this value, which is not `Same` itself.
    Same(Value),
}

#[derive(Clone, Copy, Default)]
pub(super) struct InstInfo {
    pub home: Home,
    /// The operands that name it in the IR.
    pub uses: u32,
    /// Its registers have been asked for.
    pub is_read: bool,
    /// The position of its block.
    pub rank: u32,
    /// A load that sign-extends into its register.
    pub loads_signed: bool,
    /// It is a phi, or an operand of one.
    pub web: Option<Web>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ParamInfo {
    pub first_reg: u32,
    pub is_read: bool,
}

/// One leaf of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Reg(Reg),
    Bits(u64),
    Undef,
    /// The address of a global.
    Address(Const),
}

pub(super) type Sources = SmallVec<[Source; 4]>;

impl Selector<'_> {
    /// Gives every parameter and result its registers, in the order of the text.
    pub(super) fn assign_homes(&mut self) -> Result {
        let (body, order) = (self.body, self.order);
        for param in &body.params {
            let first_reg = self.allocate(param.ty)?;
            self.params.push(ParamInfo { first_reg, is_read: false });
        }
        for &block in &order.blocks {
            for &inst in body[block].insts.iter().filter(|&&inst| !matches!(body[inst].op, Op::DebugRecord { .. })) {
                for operand in &body[inst].operands {
                    self.insts[operand.inst_or(inst)].uses += u32::from(operand.as_inst().is_some());
                }
            }
        }
        let mut moves_stack = false;
        for (rank, &block) in (0..).zip(&order.blocks) {
            for &inst in &body[block].insts {
                let data = &body[inst];
                self.place = data.place;
                self.insts[inst].rank = rank;
                self.insts[inst].home = self.home(inst, data)?;
                self.note_for_scaling(inst, data);
                moves_stack |= self.moves_stack(inst, data);
            }
        }
        self.plan_frame(moves_stack);
        Ok(())
    }

    fn home(&mut self, inst: Inst, data: &InstData) -> Result<Home> {
        let operand = data.operands.first().copied();
        let same = match data.op {
            _ if data.ty == Type::VOID => return Ok(Home::View),
            Op::ExtractValue | Op::InsertValue => return self.leaf_count(data.ty).map(|_| Home::View),
            Op::ExtractElement | Op::InsertElement if !is_pair(self.cx, self.type_of(data.operands[0])) => {
                let is_constant = data.operands.last().is_some_and(|index| index.as_const().is_some());
                return if is_constant {
                    self.leaf_count(data.ty).map(|_| Home::View)
                } else {
                    Err(self.not_legal(data))
                };
            }
            Op::Alloca { .. } => return self.place_slot(inst).and_then(|()| self.allocate(data.ty)).map(Home::Regs),
            Op::Freeze => {
                self.defines_undef = true;
                operand
            }
            Op::Cast(CastOp::ZExt | CastOp::SExt) => operand.filter(|_| self.extend_in_load(data)),
            Op::Cast(CastOp::Trunc | CastOp::BitCast | CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr) => {
                operand.filter(|&from| self.has_same_registers(self.type_of(from), data.ty))
            }
            _ => None,
        };
        match same {
            Some(value) => Ok(Home::Same(self.resolve(value))),
            None => self.allocate(data.ty).map(Home::Regs),
        }
    }

    fn has_same_registers(&self, from: Type, to: Type) -> bool {
        let class = |ty| scalar_width(self.cx, self.layouts, ty).map(class_of_width);
        if let (Some(from), Some(to)) = (class(from), class(to)) {
            return from == to;
        }
        let classes = |ty| leaves(self.cx, self.layouts, ty).into_iter().map(|leaf| leaf.class());
        classes(from).eq(classes(to))
    }

    /// Lets a small load whose only use is `extension` fill the wider register itself.
    fn extend_in_load(&mut self, extension: &InstData) -> bool {
        let Some(load) = extension.operands[0].as_inst() else { return false };
        let (data, info) = (&self.body[load], self.insts[load]);
        let is_small = matches!(data.ty, Type::I8 | Type::I16) && matches!(extension.ty, Type::I16 | Type::I32);
        let (Op::Load { atomic: None, .. }, Home::Regs(first), 1, true) = (data.op, info.home, info.uses, is_small)
        else {
            return false;
        };
        let is_signed = extension.op == Op::Cast(CastOp::SExt);
        if extension.ty == Type::I32 {
            self.regs[first as usize] = self.fresh(RegClass::B32);
        } else if is_signed && self.cx.pointer_space(self.type_of(data.operands[0])) == Some(PARAM) {
            // `extend_into` steers round a bug of ptxas here.
            return false;
        }
        self.insts[load].loads_signed = is_signed;
        true
    }

    #[inline]
    fn allocate(&mut self, ty: Type) -> Result<u32> {
        let first = self.regs.len() as u32;
        let Some(bits) = scalar_width(self.cx, self.layouts, ty) else { return self.allocate_leaves(ty) };
        let reg = self.fresh(class_of_width(bits));
        self.regs.push(reg);
        Ok(first)
    }

    #[inline(never)]
    fn allocate_leaves(&mut self, ty: Type) -> Result<u32> {
        let first = self.regs.len() as u32;
        self.leaf_count(ty)?;
        for leaf in leaves(self.cx, self.layouts, ty) {
            let reg = self.fresh(leaf.class());
            self.regs.push(reg);
        }
        Ok(first)
    }

    /// How many registers a value of `ty` takes, if that is within the limit.
    pub(super) fn leaf_count(&mut self, ty: Type) -> Result<usize> {
        match self.leaf_counts.of(self.cx, ty) {
            count @ ..=MOST_LEAVES => Ok(count as usize),
            count => Err(self.unsupported(format!("a value of {count} parts is over the limit of {MOST_LEAVES}"))),
        }
    }

    /// The value whose registers `value` shares, or `value` itself.
    pub(super) fn resolve(&self, value: Value) -> Value {
        match value.as_inst().map(|inst| self.insts[inst].home) {
            Some(Home::Same(other)) => other,
            _ => value,
        }
    }

    /// Whether any instruction reads the result of `inst`.
    pub(crate) fn is_used(&self, inst: Inst) -> bool {
        self.insts[inst].is_read
    }

    /// The register that `inst` must write.
    pub(crate) fn result(&self, inst: Inst) -> Reg {
        match self.insts[inst].home {
            Home::Regs(first) => self.regs.get(first as usize).copied(),
            _ => None,
        }
        .unwrap_or(Reg::new(RegClass::B32, 0))
    }

    /// The registers that `inst` must write, one for each leaf.
    pub(crate) fn results(&mut self, inst: Inst) -> SmallVec<[Reg; 4]> {
        let Home::Regs(first) = self.insts[inst].home else { return SmallVec::new() };
        let count = self.leaf_counts.of(self.cx, self.body[inst].ty);
        SmallVec::from_slice(&self.regs[first as usize..][..count as usize])
    }

    /// A scalar or a pair, as a register or an immediate that suits an instruction of its type.
    pub(crate) fn operand(&mut self, value: Value) -> Operand {
        match self.source(value) {
            Source::Reg(reg) => reg.into(),
            source => self.typed(source, self.type_of(value)),
        }
    }

    /// A scalar or a pair, in a register.
    pub(crate) fn register(&mut self, value: Value) -> Reg {
        match self.source(value) {
            Source::Reg(reg) => reg,
            source => self.in_register(source, class_of_width(self.bits(self.type_of(value)))),
        }
    }

    /// As [`Selector::register`], for each leaf.
    pub(crate) fn registers(&mut self, value: Value) -> SmallVec<[Reg; 4]> {
        let leaves = leaves(self.cx, self.layouts, self.type_of(value));
        self.sources(value)
            .into_iter()
            .zip(leaves)
            .map(|(source, leaf)| self.in_register(source, leaf.class()))
            .collect()
    }

    pub(super) fn typed(&mut self, source: Source, ty: Type) -> Operand {
        let bits = self.bits(ty);
        match (source, ty) {
            (Source::Undef, _) => self.typed(Source::Bits(0), ty),
            (Source::Bits(number), Type::FLOAT) => Operand::F32(number as u32),
            (Source::Bits(number), Type::DOUBLE) => Operand::F64(number),
            // Instructions on predicates and on 16-bit floats take no immediates.
            (_, Type::I1 | Type::HALF | Type::BFLOAT) => self.in_register(source, class_of_width(bits)).into(),
            _ if is_pair(self.cx, ty) => self.in_register(source, RegClass::B32).into(),
            _ => self.untyped(source, bits),
        }
    }

    /// `source` for an instruction on `bits` untyped bits.
    pub(super) fn untyped(&mut self, source: Source, bits: u32) -> Operand {
        match source {
            Source::Reg(reg) => reg.into(),
            Source::Bits(number) => Operand::Int((number << (64 - bits)).cast_signed() >> (64 - bits)),
            Source::Undef => Operand::Int(0),
            Source::Address(_) => self.in_register(source, class_of_width(bits)).into(),
        }
    }

    pub(super) fn in_register(&mut self, source: Source, class: RegClass) -> Reg {
        if let Source::Reg(reg) = source {
            return reg;
        }
        let reg = self.fresh(class);
        self.copy(reg, source);
        reg
    }

    pub(super) fn copy(&mut self, to: Reg, source: Source) {
        if let Source::Address(constant) = source {
            let class = class_of_width(self.bits(self.cx.constant(constant).ty));
            if class == to.class {
                return self.take_address(to, constant.into());
            }
            let whole = self.in_register(source, class);
            return self.resize_into(to, whole);
        }
        let from = self.untyped(source, width_of_class(to.class));
        self.emit(&["mov", type_name_of('b', to)], &[to.into(), from]);
    }

    /// The only leaf of `value`.
    pub(super) fn source(&mut self, value: Value) -> Source {
        let value = self.resolve(value);
        if let Some(first) = self.read(value) {
            return Source::Reg(self.regs[first]);
        }
        if let Some(ConstKind::Int(bits) | ConstKind::Float(bits)) = self.cx.const_kind(value) {
            return Source::Bits(*bits as u64);
        }
        self.sources(value).first().copied().unwrap_or(Source::Undef)
    }

    /// Where the registers of `value` start, if it has its own. It then counts as read.
    fn read(&mut self, value: Value) -> Option<usize> {
        match value {
            Value::Inst(inst) => {
                let info = &mut self.insts[inst];
                let Home::Regs(first) = info.home else { return None };
                info.is_read = true;
                if let Some(web) = info.web {
                    self.webs.note_read(web, self.now);
                }
                Some(first as usize)
            }
            Value::Param(index) => {
                let info = &mut self.params[index as usize];
                info.is_read = true;
                Some(info.first_reg as usize)
            }
            Value::Const(_) | Value::Meta(_) => None,
        }
    }

    /// All leaves of `value`. Glue is followed from its newest part back, and each leaf is taken from the first that has it.
    pub(super) fn sources(&mut self, value: Value) -> Sources {
        if self.type_of(value).word_bits().is_some()
            && let Some(first) = self.read(self.resolve(value))
        {
            return smallvec![Source::Reg(self.regs[first])];
        }
        let count = self.leaf_counts.of(self.cx, self.type_of(value)).min(MOST_LEAVES) as usize;
        let mut found: SmallVec<[Option<Source>; 4]> = smallvec![None; count];
        // Each entry asks for the leaves of a value from some position on, to fill a range of `found`.
        let mut wanted: SmallVec<[(Value, usize, Range<usize>); 4]> = smallvec![(value, 0, 0..count)];
        while let Some((value, skip, range)) = wanted.pop() {
            let value = self.resolve(value);
            if let Some(first) = self.read(value) {
                for (slot, &reg) in found[range].iter_mut().zip(&self.regs[first + skip..]) {
                    slot.get_or_insert(Source::Reg(reg));
                }
            } else if let Some(constant) = value.as_const() {
                for (index, slot) in (skip..).zip(&mut found[range]) {
                    slot.get_or_insert_with(|| self.constant_leaf(constant, index as u64));
                }
            } else if let Some(data) = self.body.definition(value) {
                self.follow_glue(data, skip, range, &mut wanted);
            }
        }
        found.into_iter().map(|source| source.unwrap_or(Source::Undef)).collect()
    }

    fn follow_glue(
        &mut self,
        data: &InstData,
        skip: usize,
        range: Range<usize>,
        wanted: &mut SmallVec<[(Value, usize, Range<usize>); 4]>,
    ) {
        let is_insert = matches!(data.op, Op::InsertValue | Op::InsertElement);
        let whole = data.operands[0];
        let (mut ty, mut start) = (self.type_of(whole), 0);
        for &index in &data.operands[1 + usize::from(is_insert)..] {
            // An index that is out of range gives poison.
            let Some(index) = self.cx.as_uint(index).filter(|&index| index < self.cx.member_count(ty).into()) else {
                return;
            };
            start += self.leaf_counts.before(self.cx, ty, index as u64) as usize;
            ty = self.cx.member_type(ty, index as u64).unwrap_or(ty);
        }
        if !is_insert {
            return wanted.push((whole, skip + start, range));
        }
        let end = start + self.leaf_counts.of(self.cx, ty) as usize;
        let overlap = start.max(skip)..end.min(skip + range.len());
        if overlap.len() < range.len() {
            wanted.push((whole, skip, range.clone()));
        }
        if !overlap.is_empty() {
            let first = range.start + overlap.start - skip;
            wanted.push((data.operands[1], overlap.start - start, first..first + overlap.len()));
        }
    }

    fn constant_leaf(&mut self, constant: Const, index: u64) -> Source {
        let data = self.cx.constant(constant);
        match &data.kind {
            ConstKind::Int(bits) | ConstKind::Float(bits) => Source::Bits(bits.unbounded_shr(64 * index as u32) as u64),
            ConstKind::WideInt(number) => Source::Bits(number.iter_u64_digits().nth(index as usize).unwrap_or(0)),
            ConstKind::Zero => Source::Bits(0),
            ConstKind::Undef | ConstKind::Poison => Source::Undef,
            ConstKind::Bytes(bytes) => Source::Bits(bytes[index as usize].into()),
            ConstKind::Splat(_) | ConstKind::Aggregate(_) if is_pair(self.cx, data.ty) => {
                let lanes = data.kind.operands();
                let mut lane = |lane| if let Source::Bits(bits) = self.constant_leaf(lane, 0) { bits } else { 0 };
                Source::Bits(lane(lanes[0]) | lane(lanes[lanes.len() - 1]) << 16)
            }
            ConstKind::Splat(element) => {
                let each = self.leaf_counts.before(self.cx, data.ty, 1);
                self.constant_leaf(*element, index % each)
            }
            ConstKind::Aggregate(members) => {
                let (mut low, mut high) = (0, members.len() as u64);
                while high - low > 1 {
                    let middle = low.midpoint(high);
                    *(if self.leaf_counts.before(self.cx, data.ty, middle) <= index { &mut low } else { &mut high }) =
                        middle;
                }
                let before = self.leaf_counts.before(self.cx, data.ty, low);
                self.constant_leaf(members[low as usize], index - before)
            }
            _ => Source::Address(constant),
        }
    }

    /// Whether `data` must run even if nothing reads its result.
    pub(super) fn has_effect(&self, data: &InstData) -> bool {
        match data.op {
            Op::Load { atomic, .. } => atomic.is_some() || data.flags.contains(Flags::VOLATILE),
            Op::Call { .. } => match self.shared.callees.of(self.cx, data) {
                Some(Callee::Builtin(_)) => data.ty == Type::VOID,
                Some(Callee::Nvvm(callee)) => {
                    self.shared.callees.nvvm(callee).is_none_or(|it| it.effects != Effects::Pure)
                }
                _ => true,
            },
            Op::CmpXchg { .. } | Op::AtomicRmw { .. } | Op::VaArg => true,
            _ => data.ty == Type::VOID,
        }
    }
}
