//! Rewrites each atomic operation into those that the target has.
//!
//! Afterwards every one is [`native`], aligned to its size, on global or shared memory, and of the pair
//! that a `cmpxchg` gives only the old value is read.
//! A thread's own memory gets plain loads and stores, as PTX has no atomics there. What has no instruction becomes a
//! compare-and-swap loop, over the word around it where it is too narrow.

mod retry;
mod update;

use cranelift_entity::SecondaryMap;
use warpsmith_ir::{
    Align, Atomicity, BinaryOp, Block, BlockData, Builder, CastOp, ConstKind, Flags, Inst, InstData, IntPredicate, Op,
    Ordering, Replacements, RmwOp, Type, Value, address_space,
};

use super::{Access, acquires, merged, native, releases};
use crate::builtin::Builtin;
use crate::error::{Error, Result};
use crate::optimize::rename_predecessors;
use crate::pass::Function;

/// The bits of 2^-101. `atom.add.f32` flushes subnormal numbers in global memory, but with an addend of this size or
/// more a subnormal cell is lost in rounding anyway, and no sum is subnormal.
const LEAST_SAFE_ADDEND: i128 = 26 << 23;

/// One atomic operation, whatever its instruction.
#[derive(Clone, Copy)]
struct Operation {
    access: Access,
    pointer: Value,
    /// What is stored, combined, or swapped in; for a load, only its type counts.
    value: Value,
    /// What a `cmpxchg` expects.
    expected: Option<Value>,
    atomic: Atomicity,
    align: Align,
    flags: Flags,
}

pub(crate) fn expand(function: &mut Function<'_, '_>) -> Result {
    if !function.body.insts.values().any(|data| access(data.op).is_some()) {
        return Ok(());
    }
    let may_have_stack = !function.is_kernel || has_stack(function);
    let mut replacements = Replacements::default();
    let mut tails = SecondaryMap::<Block, Option<Block>>::new();
    let blocks = std::mem::take(&mut function.body.order);
    for &head in &blocks {
        function.body.order.push(head);
        let mut block = head;
        for inst in std::mem::take(&mut function.body[head].insts) {
            let mut expander = Expander { function, block, inst, may_have_stack };
            match expander.instruction()? {
                Some(result) => replacements.insert(inst, result),
                None => expander.function.body[block].insts.push(inst),
            }
            block = expander.block;
        }
        tails[head] = Some(block);
    }
    rename_predecessors(&mut function.body, &blocks, &tails);
    replacements.apply(&mut function.body);
    Ok(())
}

fn access(op: Op) -> Option<(Access, Atomicity, Option<Align>)> {
    match op {
        Op::Load { align, atomic } => Some((Access::Load, atomic?, align)),
        Op::Store { align, atomic } => Some((Access::Store, atomic?, align)),
        Op::AtomicRmw { op, align, atomic } => Some((Access::Modify(op), atomic, align)),
        Op::CmpXchg { align, success, failure } => {
            let ordering = merged(success.ordering, failure);
            Some((Access::CompareExchange, Atomicity { ordering, ..success }, align))
        }
        _ => None,
    }
}

/// Whether a kernel has any memory of its own. If not, none of its pointers is local.
fn has_stack(function: &Function<'_, '_>) -> bool {
    let (module, body) = (&function.unit.module, &function.body);
    let signature = module.globals[function.global].signature().map(|signature| module.cx.signature(signature));
    signature.is_some_and(|signature| signature.params.iter().any(|&each| module.cx.has_attribute(each, "byval")))
        || body.all_insts().any(|inst| matches!(body[inst].op, Op::Alloca { .. }))
}

/// Appends what stands for `inst` to `block`, and moves on to new blocks as it branches.
struct Expander<'f, 'u, 'a> {
    function: &'f mut Function<'u, 'a>,
    block: Block,
    inst: Inst,
    may_have_stack: bool,
}

impl Expander<'_, '_, '_> {
    fn build(&mut self) -> Builder<'_> {
        let mut builder = self.function.builder(self.block);
        builder.stand_in_for(self.inst);
        builder
    }

    fn bits(&self, ty: Type) -> u64 {
        self.function.unit.layouts.bits(&self.function.unit.module.cx, ty)
    }

    fn space(&self, pointer: Value) -> u32 {
        let ty = self.function.type_of(pointer);
        self.function.unit.module.cx.pointer_space(ty).unwrap_or(address_space::GENERIC)
    }

    fn refuse(&self, why: impl std::fmt::Display) -> Error {
        let data = &self.function.body[self.inst];
        let atomic = if matches!(data.op, Op::Load { .. } | Op::Store { .. }) { " atomic" } else { "" };
        Error::unsupported(data.place, format!("`{}{atomic}` {why}", data.op.name()))
    }

    /// The value that takes the place of the instruction, unless that is not atomic.
    fn instruction(&mut self) -> Result<Option<Value>> {
        let data = &self.function.body[self.inst];
        let Some((access, atomic, align)) = access(data.op) else { return Ok(None) };
        let (result, flags) = (data.ty, data.flags);
        let (pointer, value, expected) = match (access, &data.operands[..]) {
            (Access::Load, &[pointer]) => (pointer, self.build().cx.poison(result).into(), None),
            (Access::Store, &[value, pointer]) | (_, &[pointer, value]) => (pointer, value, None),
            (_, &[pointer, expected, value]) => (pointer, value, Some(expected)),
            _ => return Ok(None),
        };
        let ty = self.function.type_of(value);
        let align = align.unwrap_or(Align::at_least(self.bits(ty).div_ceil(8)));
        let old = self.anywhere(Operation { access, pointer, value, expected, atomic, align, flags })?;
        // Before LLVM 3.5, `cmpxchg` gave only the old value.
        let Some(expected) = expected.filter(|_| result != ty) else { return Ok(Some(old)) };
        let mut b = self.build();
        let swapped = b.icmp(IntPredicate::Eq, old, expected);
        let empty = b.cx.poison(result).into();
        let half = b.insert(empty, old, 0);
        Ok(Some(b.insert(half, swapped, 1)))
    }

    /// Each of these returns what the memory held; for a store, any value of that type.
    fn anywhere(&mut self, operation: Operation) -> Result<Value> {
        use address_space::*;
        match (self.origin(operation.pointer), operation.access) {
            (LOCAL, _) | (CONSTANT | CONSTANT_NOT_GENERIC | PARAM, Access::Load) => Ok(self.private(operation)),
            (GENERIC, _) if self.may_have_stack && self.function.unit.target.has(20, 20) => {
                let (signature, callee) = self.function.unit.declare("nvvm.isspacep.local", Type::I1, &[Type::PTR]);
                let pointer = self.build().cast(CastOp::BitCast, operation.pointer, Type::PTR);
                let is_local = self.build().call(signature, callee, &[pointer]);
                self.either(is_local, |this| Ok(this.private(operation)), |this| this.shared(operation))
            }
            (GENERIC | GLOBAL | SHARED | SHARED_CLUSTER, _) => self.shared(operation),
            (space, _) => Err(self.refuse(format_args!("cannot write to address space {space}"))),
        }
    }

    /// The space that `pointer` is known to point into, looking through a few offsets and casts.
    fn origin(&self, mut pointer: Value) -> u32 {
        const MOST_STEPS: usize = 8;
        let (cx, body) = (&self.function.unit.module.cx, &self.function.body);
        for _ in 0..MOST_STEPS {
            let (op, first) = match (cx.const_kind(pointer), body.definition(pointer)) {
                _ if self.space(pointer) != address_space::GENERIC => break,
                (Some(ConstKind::Expr { op, operands, .. }), _) => (*op, operands.first().map(|&first| first.into())),
                (_, Some(data)) => (data.op, data.operands.first().copied()),
                _ => break,
            };
            pointer = match (op, first) {
                (Op::Alloca { .. }, _) => return address_space::LOCAL,
                (Op::GetElementPtr { .. } | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast), Some(base)) => base,
                _ => break,
            };
        }
        self.space(pointer)
    }

    /// In memory that no other thread writes.
    fn private(&mut self, operation: Operation) -> Value {
        let Operation { access, pointer, value, align, .. } = operation;
        let (align, flags) = (Some(align), operation.flags & Flags::VOLATILE);
        let mut old = value;
        if access != Access::Store {
            let load = InstData::new(Op::Load { align, atomic: None }, self.function.type_of(value), &[pointer]);
            old = self.build().push(load.with_flags(flags)).into();
        }
        if access != Access::Load {
            let new = self.updated(operation, old);
            let store = InstData::new(Op::Store { align, atomic: None }, Type::VOID, &[new, pointer]);
            self.build().push(store.with_flags(flags));
        }
        old
    }

    fn has(&self, access: Access, ty: Type, pointer: Value) -> bool {
        let unit = &self.function.unit;
        let found = native(&unit.module.cx, access, ty, self.bits(ty), self.space(pointer));
        found.is_some_and(|native| unit.target.meets(native.needs))
    }

    /// In memory that other threads may use.
    fn shared(&mut self, operation: Operation) -> Result<Value> {
        let Operation { access, pointer, value, align, .. } = operation;
        let ty = self.function.type_of(value);
        let bits = self.bits(ty);
        if align.bytes().saturating_mul(8) < bits {
            return Err(
                self.refuse(format_args!("of {bits} bits must be aligned to its size, not to {}", align.bytes()))
            );
        }
        let integer = self.build().cx.int_type(u32::try_from(bits).unwrap_or(u32::MAX));
        match access {
            Access::Modify(RmwOp::Sub) if self.has(Access::Modify(RmwOp::Add), ty, pointer) => {
                let zero = self.build().int(ty, 0);
                let value = self.build().binary(BinaryOp::Sub, zero, value);
                self.shared(Operation { access: Access::Modify(RmwOp::Add), value, ..operation })
            }
            Access::Modify(RmwOp::FSub) if self.has(Access::Modify(RmwOp::FAdd), ty, pointer) => {
                let value = self.build().op(Op::FNeg, ty, &[value]);
                self.shared(Operation { access: Access::Modify(RmwOp::FAdd), value, ..operation })
            }
            Access::Modify(RmwOp::FAdd) if ty == Type::FLOAT && self.has(access, ty, pointer) => {
                self.add_float(operation)
            }
            _ if self.has(access, ty, pointer) => Ok(self.single(operation)),
            Access::Load | Access::Store | Access::Modify(RmwOp::Xchg) if self.has(access, integer, pointer) => {
                let value = self.reinterpret(value, integer);
                let old = self.single(Operation { value, ..operation });
                Ok(self.reinterpret(old, ty))
            }
            Access::Load | Access::Store => Err(self.lacks(access, integer, pointer)),
            _ => self.retry(operation, integer),
        }
    }

    fn lacks(&self, access: Access, ty: Type, pointer: Value) -> Error {
        let (unit, bits) = (&self.function.unit, self.bits(ty));
        match native(&unit.module.cx, access, ty, bits, self.space(pointer)) {
            Some(native) => self
                .refuse(format_args!("of {bits} bits needs {}, and the target is {}", native.needs, unit.target.cpu)),
            None => self.refuse(format_args!("of {bits} bits has no instruction on any target")),
        }
    }

    fn add_float(&mut self, operation: Operation) -> Result<Value> {
        let keeps_subnormals = self.origin(operation.pointer) == address_space::SHARED;
        let is_safe = |bits: &u128| (bits & 0x7fff_ffff).cast_signed() >= LEAST_SAFE_ADDEND;
        let addend = self.function.unit.module.cx.const_kind(operation.value);
        if self.function.math.flush
            || keeps_subnormals
            || matches!(addend, Some(ConstKind::Float(bits)) if is_safe(bits))
        {
            return Ok(self.single(operation));
        }
        let mut b = self.build();
        // A poison addend poisons the cell, and must not decide a branch.
        let value = b.op(Op::Freeze, Type::FLOAT, &[operation.value]);
        let least = b.cx.float(Type::FLOAT, LEAST_SAFE_ADDEND.cast_unsigned()).into();
        let size = self.builtin(Builtin::Fabs, &[value]);
        let is_safe = self.build().fcmp(warpsmith_ir::FloatPredicate::Uge, size, least);
        self.fenced(Operation { value, ..operation }, |this, operation| {
            this.either(is_safe, |this| Ok(this.single(operation)), |this| this.retry(operation, Type::I32))
        })
    }

    /// Runs `relaxed` on the operation without its ordering, between the fences that give it that ordering.
    fn fenced(
        &mut self,
        operation: Operation,
        relaxed: impl FnOnce(&mut Self, Operation) -> Result<Value>,
    ) -> Result<Value> {
        let atomic = operation.atomic;
        if releases(atomic.ordering) {
            self.build().op(Op::Fence(atomic), Type::VOID, &[]);
        }
        let old =
            relaxed(self, Operation { atomic: Atomicity { ordering: Ordering::Monotonic, ..atomic }, ..operation })?;
        if acquires(atomic.ordering) {
            self.build().op(Op::Fence(Atomicity { ordering: Ordering::Acquire, ..atomic }), Type::VOID, &[]);
        }
        Ok(old)
    }

    /// As one instruction.
    fn single(&mut self, operation: Operation) -> Value {
        let Operation { access, pointer, value, expected, atomic, align, flags } = operation;
        let (ty, align) = (self.function.type_of(value), Some(align));
        let mut b = self.build();
        let data = match access {
            Access::Load => InstData::new(Op::Load { align, atomic: Some(atomic) }, ty, &[pointer]),
            Access::Store => InstData::new(Op::Store { align, atomic: Some(atomic) }, Type::VOID, &[value, pointer]),
            Access::Modify(op) => InstData::new(Op::AtomicRmw { op, align, atomic }, ty, &[pointer, value]),
            Access::CompareExchange => {
                let op = Op::CmpXchg { align, success: atomic, failure: Some(Ordering::Monotonic) };
                let pair = b.cx.struct_type(&[ty, Type::I1], false);
                InstData::new(op, pair, &[pointer, expected.unwrap_or(value), value])
            }
        };
        let result = b.push(data.with_flags(flags)).into();
        match access {
            Access::Store => value,
            Access::CompareExchange => b.extract(result, 0),
            Access::Load | Access::Modify(_) => result,
        }
    }

    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        let mut b = self.build();
        let op = match (b.cx.pointer_space(b.type_of(value)), b.cx.pointer_space(ty)) {
            (Some(_), _) => CastOp::PtrToInt,
            (_, Some(_)) => CastOp::IntToPtr,
            _ => CastOp::BitCast,
        };
        b.cast(op, value, ty)
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[Value]) -> Value {
        let (signature, callee) = self.function.declare(builtin, self.function.type_of(arguments[0]), arguments);
        self.build().call(signature, callee, arguments)
    }

    fn new_block(&mut self) -> Block {
        self.function.body.blocks.push(BlockData::default())
    }

    fn enter(&mut self, block: Block) {
        self.function.body.order.push(block);
        self.block = block;
    }

    /// The value of `yes` where `condition` holds, and else of `no`.
    fn either(
        &mut self,
        condition: Value,
        yes: impl FnOnce(&mut Self) -> Result<Value>,
        no: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let [if_yes, if_no, after] = [(); 3].map(|()| self.new_block());
        self.build().cond_br(condition, if_yes, if_no);
        self.enter(if_no);
        let from_no = (no(self)?, self.block);
        self.build().br(after);
        self.enter(if_yes);
        let from_yes = (yes(self)?, self.block);
        self.build().br(after);
        self.enter(after);
        let ty = self.function.type_of(from_yes.0);
        Ok(self.build().phi(ty, &[from_yes, from_no].map(|(value, block)| (block, value))).into())
    }
}
