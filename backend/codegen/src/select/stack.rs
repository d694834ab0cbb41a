//! The stack: a frame for the slots whose size is known, and instructions for the others.

use rustc_hash::FxHashMap;
use warpsmith_ir::address_space::{GENERIC, LOCAL};
use warpsmith_ir::{Align, Inst, InstData, Op, Value};
use warpsmith_ptx::{Needs, Operand, Reg, RegClass, Space, Text, Variable};

use super::params::LARGEST_COPY;
use super::recursion::has_open_calls;
use super::values::Source;
use super::{Selector, type_name_of};
use crate::builtin::Builtin;
use crate::error::Result;

const DYNAMIC_STACK: Needs = Needs::new(52, 73);

const FIRST_WITH_UNIFORM_REGISTERS: u16 = 75;

/// The most bytes that one machine instruction loads from the stack, or stores there.
const WIDEST_LOCAL_ACCESS: u64 = 16;

/// The greatest alignment that ptxas takes for a stack slot.
const GREATEST_ALIGN: u64 = 1 << 23;

/// The stack slots whose size is known, in one array.
#[derive(Default)]
pub(super) struct Frame {
    name: Option<Text>,
    /// Of each `alloca` that it holds, and of each copy of a parameter.
    offsets: FxHashMap<Value, u64>,
    size: u64,
    align: Option<Align>,
    copies_params: bool,
}

impl Selector<'_> {
    /// The size of one element of a stack slot, its alignment, and the count.
    fn slot_shape(&self, inst: Inst) -> Result<(u64, Align, Option<Value>)> {
        let data = &self.body[inst];
        let Op::Alloca { allocated, align } = data.op else { return Err(self.not_legal(data)) };
        let align = align.unwrap_or_else(|| self.layouts.preferred_align(self.cx, allocated));
        if align.bytes() > GREATEST_ALIGN {
            return Err(self.unsupported(format!("PTX cannot align a stack slot to more than {GREATEST_ALIGN} bytes")));
        }
        Ok((self.layouts.size(self.cx, allocated), align, data.operands.first().copied()))
    }

    /// Puts the `alloca` in the frame, unless its size varies or it may run twice and so need fresh memory.
    pub(super) fn place_slot(&mut self, inst: Inst) -> Result {
        let (size, align, count) = self.slot_shape(inst)?;
        let Some(count) = count.map_or(Some(1), |count| self.cx.as_uint(count)) else { return Ok(()) };
        let repeats = self.order.innermost_loop[self.insts[inst].rank as usize].is_some();
        if self.insts[inst].uses == 0 || repeats {
            return Ok(());
        }
        self.add_to_frame(inst.into(), u64::try_from(count).ok().and_then(|count| size.checked_mul(count)), align)
    }

    /// Steers round two bugs of ptxas, once every `alloca` has its place.
    ///
    /// - Where a function moves the stack pointer, ptxas 12.9 and 13.5 join the stores of a call's arguments as if the
    ///   frame were aligned for the widest. So it is.
    /// - If it also takes the address of a parameter, they store that through a frame pointer which is not yet set.
    pub(super) fn plan_frame(&mut self, moves_stack: bool) {
        let moves_stack = moves_stack && self.target.meets(DYNAMIC_STACK);
        if moves_stack {
            self.frame_name();
            self.frame.size = self.frame.size.max(1);
            self.frame.align = self.frame.align.max(Align::new(WIDEST_LOCAL_ACCESS));
        }
        self.frame.copies_params = !self.is_kernel && moves_stack;
    }

    /// Where the frame has a copy of this `byval` parameter, if its own address must not be taken.
    pub(super) fn copy_of_param(&mut self, index: u32) -> Result<Option<u64>> {
        let (param, slot) = (Value::Param(index), &self.abi.params[index as usize]);
        // No call of this back end passes a larger one.
        if self.frame.copies_params && slot.size <= LARGEST_COPY && self.slot_offset(param).is_none() {
            self.add_to_frame(param, Some(slot.size), slot.align)?;
        }
        Ok(self.slot_offset(param))
    }

    /// A zero to add to the address of the frame, which ptxas takes to differ between lanes. In a function that is
    /// recursive or has its address taken, 12.9 and 13.5 may otherwise look for that address in a uniform register, and
    /// never set it.
    pub(super) fn frame_disguise(&mut self, class: RegClass) -> Option<Reg> {
        let has_open_calls = || *self.shared.has_open_calls.get_or_init(|| has_open_calls(self.module));
        let is_at_risk = self.target.cpu.sm >= FIRST_WITH_UNIFORM_REGISTERS
            && !self.is_kernel
            && (self.shared.pinned.contains(self.global) || has_open_calls());
        is_at_risk.then(|| {
            let lanes = ["%lanemask_eq", "%lanemask_lt"].map(|name| {
                let register = self.out.text(name).into();
                self.compute(RegClass::B32, &["mov.u32"], &[register]).into()
            });
            let zero = self.compute(RegClass::B32, &["and.b32"], &lanes);
            self.resized(zero, class)
        })
    }

    pub(super) fn moves_stack(&self, inst: Inst, data: &InstData) -> bool {
        match data.op {
            Op::Alloca { .. } => self.insts[inst].uses > 0 && self.slot_offset(inst.into()).is_none(),
            _ => matches!(self.shared.callees.builtin(self.cx, data), Some(Builtin::StackSave | Builtin::StackRestore)),
        }
    }

    /// `size` is `None` if it is too large to count.
    fn add_to_frame(&mut self, slot: Value, size: Option<u64>, align: Align) -> Result {
        let offset = align.round_up(self.frame.size);
        let end = size.and_then(|size| size.max(1).checked_add(offset));
        let end =
            end.filter(|&end| end < 1 << 31).ok_or_else(|| self.unsupported("the stack frame is 2 GiB or more"))?;
        self.frame.offsets.insert(slot, offset);
        self.frame.size = end;
        self.frame.align = self.frame.align.max(Some(align));
        Ok(())
    }

    /// Where an `alloca` or a parameter starts in the frame, if it is there.
    pub(crate) fn slot_offset(&self, slot: Value) -> Option<u64> {
        self.frame.offsets.get(&slot).copied()
    }

    pub(crate) fn frame_name(&mut self) -> Text {
        let (prefix, function) = (&self.shared.names.local_prefix, self.global.as_u32());
        *self.frame.name.get_or_insert_with(|| self.out.format(format_args!("{prefix}__local_depot{function}")))
    }

    /// The declaration of the frame, if anything named it.
    pub(super) fn frame_declaration(&self) -> Option<Variable> {
        let (name, align) = (self.out.str(self.frame.name?), self.frame.align?);
        Some(Variable::bytes(Space::Local, align.bytes() as u32, name, Some(align.round_up(self.frame.size))))
    }

    pub(super) fn alloca(&mut self, inst: Inst) -> Result {
        let to = self.result(inst);
        if self.slot_offset(inst.into()).is_some() {
            self.take_address(to, inst.into());
            return Ok(());
        }
        let (size, align, count) = self.slot_shape(inst)?;
        let what = match count.is_some_and(|count| self.cx.as_uint(count).is_none()) {
            true => "an `alloca` of a size that varies",
            false => "an `alloca` in a loop, whose address may outlast the iteration,",
        };
        self.require(DYNAMIC_STACK, what)?;
        let class = self.pointer_class(GENERIC);
        let (local, mut bytes) = (self.fresh(class), Operand::Int(size.cast_signed()));
        if let Some(count) = count {
            let (source, bits) = (self.source(count), self.bits(self.type_of(count)).min(64));
            let count = self.extended(source, bits, class, false);
            let count = self.in_register(count, class);
            bytes = self.compute(class, &["mul.lo", type_name_of('s', count)], &[count.into(), bytes]).into();
        }
        // ptxas 12.9 and 13.5 take the block for a part of the fixed frame. They assume that it is aligned as that is,
        // when they join accesses. And they keep a small frame in registers, unless something needs it to be in memory.
        let align = align.bytes().max(WIDEST_LOCAL_ACCESS);
        self.emit(&["alloca", type_name_of('u', local)], &[local.into(), bytes, Operand::Int(align.cast_signed())]);
        self.emit(&["prefetch.local.L1"], &[Operand::address(local, 0)]);
        self.convert_address(to, local, LOCAL, self.cx.pointer_space(self.body[inst].ty).unwrap_or(GENERIC))
    }

    pub(super) fn stack_save(&mut self, inst: Inst, data: &InstData) -> Result {
        let to = self.result(inst);
        // With no `alloca` instruction the stack never moves.
        if !self.target.meets(DYNAMIC_STACK) {
            self.copy(to, Source::Bits(0));
            return Ok(());
        }
        self.require(DYNAMIC_STACK, "`llvm.stacksave`")?;
        let local = self.fresh(self.pointer_class(GENERIC));
        self.emit(&["stacksave", type_name_of('u', local)], &[local.into()]);
        self.convert_address(to, local, LOCAL, self.cx.pointer_space(data.ty).unwrap_or(GENERIC))
    }

    pub(super) fn stack_restore(&mut self, saved: Value) -> Result {
        if self.target.meets(DYNAMIC_STACK) {
            self.require(DYNAMIC_STACK, "`llvm.stackrestore`")?;
            let (from, local) = (self.register(saved), self.fresh(self.pointer_class(GENERIC)));
            self.convert_address(local, from, self.cx.pointer_space(self.type_of(saved)).unwrap_or(GENERIC), LOCAL)?;
            self.emit(&["stackrestore", type_name_of('u', local)], &[local.into()]);
        }
        Ok(())
    }
}
