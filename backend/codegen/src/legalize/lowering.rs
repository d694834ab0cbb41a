//! The state of one function's legalisation, and the only code that appends instructions to it.
//!
//! Everything takes `&self`, so that an expansion can be written as one nested expression of [`Term`]s.

use std::cell::{Cell, Ref, RefCell, RefMut};

use smallvec::SmallVec;
use warpsmith_ir::{
    Block, Body, ConstKind, Context, Flags, FloatKind, Inst, InstData, Layouts, Meta, Op, Place, Type, TypeKind, Value,
};

use super::term::{Term, Terms};
use crate::builtin::Builtin;
use crate::error::Error;
use crate::optimize::fold;
use crate::{Options, Target};

/// How many instructions the expansions of one module may add, beyond [`ADDED_PER_INSTRUCTION`]. One line of IR can ask
/// for any number.
const MOST_ADDED_INSTRUCTIONS: usize = 1 << 21;
const ADDED_PER_INSTRUCTION: usize = 32;

/// An instruction takes about as much memory as so many parts of a vector.
const PARTS_PER_INSTRUCTION: usize = 8;

/// The budget of a module, and what each of its instructions adds to that.
pub(crate) const MODULE_BUDGET: usize = MOST_ADDED_INSTRUCTIONS * PARTS_PER_INSTRUCTION;
pub(super) const INSTRUCTION_BUDGET: usize = ADDED_PER_INSTRUCTION * PARTS_PER_INSTRUCTION;

/// How a type is held in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// As it is.
    Register,
    /// An integer in the low bits of a wider register, whose other bits are unspecified.
    Narrow(u32),
    /// An integer or float in `i64` limbs, lowest first. The spare bits of the last are unspecified.
    Wide(u32),
    /// One part for each lane.
    Vector(Type, u32),
    /// One part for each member.
    Aggregate,
}

impl Shape {
    #[inline]
    pub(super) fn of(cx: &Context, ty: Type) -> Shape {
        let is_common = matches!(ty, Type::I1 | Type::I32 | Type::I64 | Type::FLOAT | Type::DOUBLE | Type::PTR);
        if is_common { Shape::Register } else { Shape::by_kind(cx, ty) }
    }

    fn by_kind(cx: &Context, ty: Type) -> Shape {
        match *cx.kind(ty) {
            TypeKind::Int(1 | 16 | 32 | 64) => Shape::Register,
            TypeKind::Int(bits @ ..64) => Shape::Narrow(bits),
            TypeKind::Int(bits) => Shape::Wide(bits),
            TypeKind::Float(kind) if kind.bits() > 64 => Shape::Wide(kind.bits()),
            TypeKind::Vector { element, len, .. } => Shape::Vector(element, len),
            TypeKind::Array { .. } | TypeKind::Struct(_) => Shape::Aggregate,
            _ => Shape::Register,
        }
    }
}

/// The register that holds a narrow integer. Machine code has no 8-bit or 16-bit arithmetic to gain from.
pub(super) fn register_for(bits: u32) -> Type {
    if bits <= 32 { Type::I32 } else { Type::I64 }
}

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Register(Value),
    /// A run of [`Lowering::parts`].
    Parts {
        start: u32,
        len: u32,
    },
}

pub(super) struct Lowering<'l> {
    cx: RefCell<&'l mut Context>,
    body: RefCell<&'l mut Body>,
    pub layouts: &'l Layouts,
    pub target: &'l Target,
    pub options: &'l Options,
    /// Whether the function takes subnormal `float` operands as zero.
    pub flushes: bool,
    /// Where instructions go.
    pub block: Cell<Block>,
    /// The place and debug location of the instruction that is being rewritten.
    pub origin: Cell<(Place, Option<Meta>)>,
    pub parts: RefCell<Vec<(Type, Home)>>,
    /// The blocks that expansions have added, in the order of the text.
    pub new_blocks: RefCell<Vec<Block>>,
    /// Calls that still lack their callee, with its name. Declaring one needs the whole module.
    pub undeclared: RefCell<Vec<(Inst, &'static str)>>,
    pub error: RefCell<Option<Error>>,
    /// How many more parts, or instructions at [`PARTS_PER_INSTRUCTION`] each, the expansions may make.
    pub budget: Cell<usize>,
}

impl<'l> Lowering<'l> {
    pub(super) fn new(
        cx: &'l mut Context,
        body: &'l mut Body,
        layouts: &'l Layouts,
        target: &'l Target,
        options: &'l Options,
        flushes: bool,
        budget: usize,
    ) -> Self {
        Lowering {
            block: Cell::new(body.entry()),
            cx: RefCell::new(cx),
            body: RefCell::new(body),
            layouts,
            target,
            options,
            flushes,
            origin: Cell::default(),
            parts: RefCell::default(),
            new_blocks: RefCell::default(),
            undeclared: RefCell::default(),
            error: RefCell::default(),
            budget: Cell::new(budget),
        }
    }

    pub(super) fn cx(&self) -> Ref<'_, Context> {
        Ref::map(self.cx.borrow(), |cx| &**cx)
    }

    pub(super) fn cx_mut(&self) -> RefMut<'_, Context> {
        RefMut::map(self.cx.borrow_mut(), |cx| &mut **cx)
    }

    pub(super) fn body(&self) -> Ref<'_, Body> {
        Ref::map(self.body.borrow(), |body| &**body)
    }

    pub(super) fn body_mut(&self) -> RefMut<'_, Body> {
        RefMut::map(self.body.borrow_mut(), |body| &mut **body)
    }

    pub(super) fn shape(&self, ty: Type) -> Shape {
        Shape::of(&self.cx(), ty)
    }

    pub(super) fn bits(&self, ty: Type) -> u32 {
        u32::try_from(self.layouts.bits(&self.cx(), ty)).unwrap_or(u32::MAX)
    }

    pub(super) fn int_type(&self, bits: u32) -> Type {
        self.cx_mut().int_type(bits)
    }

    pub(super) fn vector_type(&self, element: Type, len: usize) -> Type {
        self.cx_mut().vector_type(element, len as u32)
    }

    pub(super) fn float_kind(&self, ty: Type) -> Option<FloatKind> {
        self.cx().float_kind(ty)
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.body().type_of(&self.cx(), value)
    }

    /// The types of the members or lanes of `ty`.
    pub(super) fn member_types(&self, ty: Type) -> SmallVec<[Type; 8]> {
        let cx = self.cx();
        (0..cx.member_count(ty)).filter_map(|index| cx.member_type(ty, index)).collect()
    }

    /// Records that the instruction cannot be compiled, and gives a stand-in so that its expansion can run to the end.
    #[cold]
    pub(super) fn refuse(&'l self, ty: Type, message: String) -> Term<'l> {
        self.error.borrow_mut().get_or_insert_with(|| Error::unsupported(self.origin.get().0, message));
        self.undefined(ty)
    }

    /// Whether the expansions have grown too large. What they make from then on is thrown away.
    pub(super) fn is_spent(&self) -> bool {
        self.budget.get() == 0
    }

    fn spend(&self, parts: usize) {
        self.budget.set(self.budget.get().saturating_sub(parts));
        if self.is_spent() {
            self.error.borrow_mut().get_or_insert_with(|| {
                let message = format!(
                    "long vectors and wide numbers take over {MOST_ADDED_INSTRUCTIONS} instructions in this module, \
                     which is the limit; keep them in memory, and use loops"
                );
                Error::unsupported(self.origin.get().0, message)
            });
        }
    }

    /// Appends a legal instruction.
    pub(super) fn push(&self, mut data: InstData) -> Inst {
        self.spend(PARTS_PER_INSTRUCTION);
        (data.place, data.debug_location) = self.origin.get();
        self.body_mut().append(self.block.get(), data)
    }

    /// Appends a legal instruction, unless its result is at hand already.
    pub(super) fn emit(&'l self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Term<'l> {
        if self.is_spent() {
            let nothing = self.cx_mut().undef(ty);
            return self.held(ty, nothing.into());
        }
        let folded = fold(&mut self.cx_mut(), &self.body(), op, ty, operands);
        let value = folded.unwrap_or_else(|| self.push(InstData::new(op, ty, operands).with_flags(flags)).into());
        self.held(ty, value)
    }

    /// Appends a legal call of `llvm.NAME`.
    pub(super) fn emit_call(&'l self, name: &'static str, flags: Flags, ty: Type, arguments: &[Term<'l>]) -> Term<'l> {
        let mut data = InstData::new(Op::Freeze, ty, &[]).with_flags(flags);
        data.operands.extend(arguments.iter().map(|argument| argument.value()));
        let inst = self.push(data);
        self.undeclared.borrow_mut().push((inst, name));
        self.held(ty, inst.into())
    }

    /// Appends a legal call of a builtin whose result has the type of its first argument.
    pub(super) fn emit_builtin(&'l self, builtin: Builtin, flags: Flags, arguments: &[Term<'l>]) -> Term<'l> {
        self.emit_call(builtin.name(), flags, arguments[0].ty, arguments)
    }

    /// The value of type `ty` that the register `value` holds.
    pub(super) fn held(&'l self, ty: Type, value: Value) -> Term<'l> {
        Term { lowering: self, ty, home: Home::Register(value) }
    }

    /// The value of type `ty` that is made of `parts`.
    pub(super) fn join(&'l self, ty: Type, parts: impl IntoIterator<Item = Term<'l>>) -> Term<'l> {
        // The iterator may itself join parts, so it runs first.
        let parts: Terms<'l> = parts.into_iter().collect();
        self.spend(parts.len());
        let mut pool = self.parts.borrow_mut();
        let start = pool.len() as u32;
        pool.extend(parts.iter().map(|part| (part.ty, part.home)));
        Term { lowering: self, ty, home: Home::Parts { start, len: parts.len() as u32 } }
    }

    /// The integer `value`, sign-extended or cut to `ty`.
    pub(super) fn int(&'l self, ty: Type, value: i128) -> Term<'l> {
        let register = match self.shape(ty) {
            Shape::Wide(bits) => {
                let limb = |index: u32| self.int(Type::I64, value >> (64 * index).min(127));
                return self.join(ty, (0..bits.div_ceil(64)).map(limb));
            }
            Shape::Narrow(bits) => register_for(bits),
            _ => ty,
        };
        let constant = self.cx_mut().int(register, value);
        self.held(ty, constant.into())
    }

    pub(super) fn truth(&'l self, value: bool) -> Term<'l> {
        self.int(Type::I1, value.into())
    }

    /// Any value of `ty`.
    pub(super) fn undefined(&'l self, ty: Type) -> Term<'l> {
        self.build(ty, &mut |register| {
            let constant = self.cx_mut().undef(register);
            constant.into()
        })
    }

    /// The value of `ty` with no bit set.
    pub(super) fn zero(&'l self, ty: Type) -> Term<'l> {
        self.build(ty, &mut |register| {
            let constant = self.cx_mut().zero(register);
            constant.into()
        })
    }

    /// A value of `ty`, with each scalar register in turn from `next`.
    fn build(&'l self, ty: Type, next: &mut dyn FnMut(Type) -> Value) -> Term<'l> {
        match self.shape(ty) {
            Shape::Register => self.held(ty, next(ty)),
            Shape::Narrow(bits) => self.held(ty, next(register_for(bits))),
            Shape::Wide(bits) => self.join(ty, (0..bits.div_ceil(64)).map(|_| self.build(Type::I64, next))),
            _ => self.join(ty, self.member_types(ty).into_iter().map(|member| self.build(member, next))),
        }
    }

    /// A constant in registers, with the code for any expression in it.
    pub(super) fn constant(&'l self, constant: warpsmith_ir::Const) -> Term<'l> {
        let (ty, kind) = {
            let cx = self.cx();
            let data = cx.constant(constant);
            let is_plain = !matches!(data.kind, ConstKind::Expr { .. });
            if is_plain && Shape::of(&cx, data.ty) == Shape::Register {
                return self.held(data.ty, constant.into());
            }
            (data.ty, data.kind.clone())
        };
        match kind {
            ConstKind::Int(bits) | ConstKind::Float(bits) => self.int(ty, bits.cast_signed()),
            ConstKind::WideInt(number) => {
                let limbs =
                    number.iter_u64_digits().chain(std::iter::repeat(0)).take(self.bits(ty).div_ceil(64) as usize);
                self.join(ty, limbs.map(|limb| self.int(Type::I64, limb.into())))
            }
            ConstKind::Zero => self.zero(ty),
            ConstKind::Aggregate(members) => self.join(ty, members.iter().map(|&member| self.constant(member))),
            ConstKind::Bytes(bytes) => self.join(ty, bytes.iter().map(|&byte| self.int(Type::I8, byte.into()))),
            ConstKind::Splat(element) => self.constant(element).splat(ty),
            ConstKind::Expr { op, operands, .. } => {
                let operands: Terms<'l> = operands.iter().map(|&operand| self.constant(operand)).collect();
                self.apply(op, Flags::empty(), ty, &operands)
            }
            _ => self.undefined(ty),
        }
    }

    /// Any instruction that only computes a value, on any types.
    pub(super) fn apply(&'l self, op: Op, flags: Flags, ty: Type, operands: &[Term<'l>]) -> Term<'l> {
        let first = operands[0];
        match op {
            Op::Cast(warpsmith_ir::CastOp::BitCast) => first.bitcast(ty),
            Op::Select if first.ty == Type::I1 => first.select(operands[1], operands[2]),
            Op::Freeze => self.map_registers([first], |[value]| self.emit(op, flags, value.ty, &[value.value()])),
            Op::ExtractElement => first.lane_at(operands[1]),
            Op::InsertElement => first.with_lane_at(operands[2], operands[1]),
            Op::ShuffleVector => self.shuffle(ty, first, operands[1], operands[2]),
            Op::ExtractValue => operands[1..].iter().fold(first, |whole, index| whole.part(index.as_index())),
            Op::InsertValue => first.with_member(&operands[2..], operands[1]),
            _ if matches!(self.shape(ty), Shape::Vector(..)) => self.apply_to_lanes(op, flags, ty, operands),
            Op::Binary(op) if op.is_float() => self.float_binary(op, flags, first, operands[1]),
            Op::Binary(op) => self.int_binary(op, flags, first, operands[1]),
            Op::FNeg => self.float_negate(flags, first),
            Op::Cast(op) => self.cast(op, flags, first, ty),
            Op::ICmp(predicate) => first.icmp(predicate, operands[1]),
            Op::FCmp(predicate) => self.float_compare(predicate, flags, first, operands[1]),
            Op::GetElementPtr { source } => self.element_address(source, first, &operands[1..]),
            _ => self.refuse(ty, format!("`{}` cannot be part of a constant expression", op.name())),
        }
    }
}
