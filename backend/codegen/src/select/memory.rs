//! Plain loads and stores, and the stack.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::address_space::{CONSTANT, CONSTANT_NOT_GENERIC, GENERIC, GLOBAL, LOCAL, PARAM};
use warpsmith_ir::{Align, Attachments, Flags, Inst, InstData, Op, Type, Value};
use warpsmith_ptx::{Needs, Operand, Space, Text, Variable};

use super::address::Address;
use super::{Selector, type_name, type_name_of};
use crate::error::Result;
use crate::leaves::{class_of_width, scalar_width};

const DYNAMIC_STACK: Needs = Needs::new(52, 73);

/// The most bytes that one machine instruction loads from the stack, or stores there.
const WIDEST_LOCAL_ACCESS: u64 = 16;

/// The greatest alignment that ptxas takes for a stack slot.
const GREATEST_ALIGN: u64 = 1 << 23;

/// The stack slots whose size is known, in one array.
#[derive(Default)]
pub(super) struct Frame {
    name: Option<Text>,
    offsets: FxHashMap<Inst, u64>,
    size: u64,
    align: Option<Align>,
}

/// `v2`, `v4` or `v8`; empty for one element.
pub(super) fn vector_name(len: usize) -> &'static str {
    match len {
        2 => "v2",
        4 => "v4",
        8 => "v8",
        _ => "",
    }
}

impl Selector<'_> {
    /// `{a, b}`, or the only element.
    pub(super) fn group(&mut self, elements: &[Operand]) -> Operand {
        if let &[only] = elements { only } else { Operand::Vector(self.out.list(elements)) }
    }

    /// The elements of an access to `ty`, and the bits of each.
    fn access_shape(&mut self, data: &InstData, ty: Type) -> Result<(usize, u32)> {
        let (element, len) = match scalar_width(self.cx, self.layouts, ty) {
            Some(_) => (ty, 1),
            None => self.cx.as_vector(ty).ok_or_else(|| self.not_legal(data))?,
        };
        match (len, self.bits(element)) {
            (4, 64) | (8, 32) => self.require(Needs::new(100, 88), "an access of 32 bytes")?,
            (1 | 2 | 4, 8 | 16 | 32 | 64) => {}
            _ => return Err(self.not_legal(data)),
        }
        Ok((len as usize, self.bits(element)))
    }

    /// Only memory that other threads can write has `.volatile`.
    fn volatility(data: &InstData, address: Address) -> &'static str {
        let is_private = matches!(address.space, LOCAL | PARAM | CONSTANT | CONSTANT_NOT_GENERIC);
        if data.flags.contains(Flags::VOLATILE) && !is_private { "volatile" } else { "" }
    }

    pub(super) fn load(&mut self, inst: Inst, data: &InstData) -> Result {
        let (len, bits) = self.access_shape(data, data.ty)?;
        let address = self.access(data.operands[0])?;
        let volatility = Self::volatility(data, address);
        let is_invariant = data.attachments != Attachments::EMPTY
            && (address.space, volatility) == (GLOBAL, "")
            && self.target.offers(Needs::new(32, 31))
            && self.cx.attachment(data.attachments, "invariant.load").is_some();
        let letter = match bits {
            _ if self.insts[inst].loads_signed => 's',
            8 | 16 => 'u',
            _ => 'b',
        };
        let results: SmallVec<[Operand; 4]> = self.results(inst).into_iter().map(Operand::from).collect();
        let (results, cache) = (self.group(&results), if is_invariant { "nc" } else { "" });
        let opcode = ["ld", volatility, address.suffix(), cache, vector_name(len), type_name(letter, bits)];
        self.emit(&opcode, &[results, address.operand()]);
        Ok(())
    }

    pub(super) fn store(&mut self, data: &InstData) -> Result {
        let (len, bits) = self.access_shape(data, self.type_of(data.operands[0]))?;
        let address = self.access(data.operands[1])?;
        if matches!(address.space, CONSTANT | CONSTANT_NOT_GENERIC | PARAM) {
            // PTX has no such store, and the IR is only wrong if it runs.
            self.emit(&["trap"], &[]);
            return Ok(());
        }
        let value = if len == 1 {
            let source = self.source(self.before_truncation(data.operands[0]));
            let value = self.untyped(source, bits);
            self.stored(value, bits)
        } else {
            let sources = self.sources(data.operands[0]);
            let elements: SmallVec<[_; 4]> = sources.into_iter().map(|source| self.element(source, bits)).collect();
            self.group(&elements)
        };
        let opcode = ["st", Self::volatility(data, address), address.suffix(), vector_name(len), type_name('b', bits)];
        self.emit(&opcode, &[address.operand(), value]);
        Ok(())
    }

    /// One element of a vector to store. ptxas wants all in registers of one width.
    pub(super) fn element(&mut self, source: super::values::Source, bits: u32) -> Operand {
        let reg = self.in_register(source, class_of_width(bits));
        self.stored(reg.into(), bits)
    }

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
        let offset = align.round_up(self.frame.size);
        let end = u64::try_from(count).ok().and_then(|count| size.checked_mul(count)?.max(1).checked_add(offset));
        let end =
            end.filter(|&end| end < 1 << 31).ok_or_else(|| self.unsupported("the stack frame is 2 GiB or more"))?;
        self.frame.offsets.insert(inst, offset);
        self.frame.size = end;
        self.frame.align = self.frame.align.max(Some(align));
        Ok(())
    }

    /// Where the `alloca` starts in the frame, if it is there.
    pub(crate) fn slot_offset(&self, inst: Inst) -> Option<u64> {
        self.frame.offsets.get(&inst).copied()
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
        if self.slot_offset(inst).is_some() {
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
            self.copy(to, super::values::Source::Bits(0));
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
