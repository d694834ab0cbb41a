//! Moves values between registers and parameters, for both ends of a call.

use smallvec::{SmallVec, smallvec};
use warpsmith_ir::address_space::{LOCAL, PARAM};
use warpsmith_ir::{Align, Value};
use warpsmith_ptx::{Operand, Reg, RegClass, Text};

use super::address::Address;
use super::memory::vector_name;
use super::values::Source;
use super::{Selector, type_name};
use crate::abi::Slot;
use crate::error::Result;
use crate::leaves::{Leaf, Leaves, class_of_width, leaves};

/// The most bytes that one instruction moves.
const WIDEST: u64 = 16;

/// The most bytes of a `byval` argument, which is copied with no loop.
pub(super) const LARGEST_COPY: u64 = 1 << 20;

/// How many leaves from the first on one instruction can move; 0 if the first must go byte by byte.
fn run_length(leaves: &[Leaf], align: Align) -> usize {
    let first = leaves[0];
    let fits = |&len: &usize| {
        let bytes = len as u64 * u64::from(first.room) / 8;
        let follows = |(index, leaf): (u64, &Leaf)| {
            (leaf.room, leaf.class(), leaf.offset)
                == (first.room, first.class(), first.offset + index * u64::from(first.room))
        };
        bytes <= WIDEST.min(align.at_offset(first.offset / 8).bytes())
            && leaves.get(..len).is_some_and(|run| (0..).zip(run).all(follows))
    };
    let is_whole = matches!(first.room, 8 | 16 | 32 | 64) && first.offset.is_multiple_of(8);
    let lengths = if first.room == 8 && first.class() == RegClass::B64 { &[1][..] } else { &[4, 2, 1] };
    lengths.iter().copied().filter(|_| is_whole).find(fits).unwrap_or(0)
}

fn at(name: Text, bit: u64) -> Operand {
    Operand::address(name, (bit / 8).cast_signed())
}

impl Selector<'_> {
    pub(super) fn param_name(&mut self, index: usize) -> Text {
        let names = self.shared.names;
        self.out.joined(&names.param(self.global, itoa::Buffer::new().format(index)))
    }

    /// Loads the parameters that are read.
    pub(super) fn load_params(&mut self) {
        for (index, slot) in self.abi.params.iter().enumerate() {
            let info = self.params[index];
            let first = info.first_reg as usize;
            if info.is_read && slot.by_value {
                self.take_address(self.regs[first], Value::Param(index as u32));
            } else if let Some(name) = self.opaque_param(Value::Param(index as u32)).filter(|_| info.is_read) {
                self.emit(&["mov.u64"], &[self.regs[first].into(), name.into()]);
            } else if info.is_read && self.target.is_tesla() && !self.is_kernel {
                let name = self.param_name(index);
                self.read_register_param(name, slot, self.regs[first]);
            } else if info.is_read {
                let count = self.leaf_counts.of(self.cx, slot.ty) as usize;
                let (name, regs) =
                    (self.param_name(index), SmallVec::<[Reg; 4]>::from_slice(&self.regs[first..][..count]));
                self.read_slot(name, slot, &regs);
            }
            if let Some(offset) = self.slot_offset(Value::Param(index as u32)) {
                let from = Address { space: PARAM, base: Some(self.param_name(index).into()), offset: 0 };
                let to = Address { space: LOCAL, base: Some(self.frame_name().into()), offset: offset.cast_signed() };
                self.copy_memory(to, from, slot.size, slot.align);
            }
        }
    }

    pub(super) fn read_slot(&mut self, name: Text, slot: &Slot, regs: &[Reg]) {
        let mut leaves = leaves(self.cx, self.layouts, slot.ty);
        if let (Some(_), [only]) = (slot.scalar, &mut leaves[..]) {
            only.room = only.room.next_power_of_two();
        }
        let mut index = 0;
        while index < leaves.len() {
            let (leaf, to) = (&leaves[index], regs[index]);
            let len = if to.class == RegClass::Pred { 0 } else { run_length(&leaves[index..], slot.align) };
            if len == 0 {
                let starts = (leaf.offset / 8 * 8..leaf.offset + u64::from(leaf.bits)).step_by(8);
                let load =
                    |start| (start, self.compute(to.class.max(RegClass::B16), &["ld.param.u8"], &[at(name, start)]));
                let bytes: SmallVec<[_; 9]> = starts.map(load).collect();
                self.unpack(to, leaf, &bytes);
            } else {
                let run: SmallVec<[Operand; 4]> = regs[index..][..len].iter().map(|&reg| reg.into()).collect();
                let run = self.group(&run);
                self.emit(&["ld.param", vector_name(len), type_name('b', leaf.room)], &[run, at(name, leaf.offset)]);
            }
            index += len.max(1);
        }
    }

    /// Stores `value`, or for `byval` what it points to.
    pub(super) fn write_slot(&mut self, name: Text, slot: &Slot, value: Value) -> Result {
        if slot.by_value {
            return self.copy_by_value(name, slot, value);
        }
        self.leaf_count(slot.ty)?;
        let (mut leaves, sources) = (leaves(self.cx, self.layouts, slot.ty), self.sources(value));
        if let (Some(_), [only]) = (slot.scalar, &mut leaves[..]) {
            let (bits, signed) = (slot.size as u32 * 8, self.cx.has_attribute(slot.attributes, "signext"));
            let source = self.extended(sources[0], only.bits, class_of_width(bits), signed);
            let operand = self.untyped(source, bits);
            let (opcode, to) = if self.target.is_tesla() { ("mov", name.into()) } else { ("st.param", at(name, 0)) };
            self.emit(&[opcode, type_name('b', bits)], &[to, operand]);
        } else {
            self.write_leaves(name, slot.align, &leaves, &sources);
        }
        Ok(())
    }

    fn write_leaves(&mut self, name: Text, align: Align, leaves: &Leaves, sources: &[Source]) {
        // `position` is the first bit that has not been stored, and `index` the first leaf that reaches past it.
        let (mut index, mut position) = (0, 0);
        while let Some(leaf) = leaves.get(index) {
            position = position.max(leaf.offset / 8 * 8);
            let len = if position == leaf.offset { run_length(&leaves[index..], align) } else { 0 };
            let (values, bits): (SmallVec<[Operand; 4]>, _) = if len == 0 {
                let count = leaves[index..].iter().take_while(|leaf| leaf.offset < position + 8).count();
                let byte = self.pack(&leaves[index..][..count], &sources[index..], position, RegClass::B16);
                (smallvec![byte.into()], 8)
            } else {
                let run = leaves[index..][..len].iter().zip(&sources[index..]);
                (run.map(|(leaf, &source)| self.filling(leaf, source).into()).collect(), leaf.room)
            };
            self.emit_store(&["st.param", vector_name(len), type_name('b', bits)], at(name, position), &values, bits);
            position += u64::from(bits) * len.max(1) as u64;
            index += leaves[index..].iter().take_while(|leaf| leaf.offset + u64::from(leaf.room) <= position).count();
        }
    }

    /// A register whose low bits fill the room of `leaf`.
    fn filling(&mut self, leaf: &Leaf, source: Source) -> Reg {
        let class = leaf.class().max(RegClass::B16);
        let source = if leaf.bits < leaf.room { self.extended(source, leaf.bits, class, false) } else { source };
        self.in_register(source, class)
    }

    fn copy_by_value(&mut self, name: Text, slot: &Slot, pointer: Value) -> Result {
        if slot.size > LARGEST_COPY {
            return Err(self.unsupported(format!("a `byval` argument is over the limit of {LARGEST_COPY} bytes")));
        }
        let stated = self.cx.attribute_align(slot.attributes, "align");
        let align = slot.align.min(stated.unwrap_or_else(|| self.layouts.align(self.cx, slot.ty)));
        let from = self.access(pointer)?;
        self.copy_memory(Address { space: PARAM, base: Some(name.into()), offset: 0 }, from, slot.size, align);
        Ok(())
    }

    /// Parameters can only be reached at constant offsets, so this has no loop.
    fn copy_memory(&mut self, to: Address, from: Address, size: u64, align: Align) {
        let mut offset = 0;
        while offset < size {
            let bytes = align.at_offset(offset).bytes().min(WIDEST).min(1 << (size - offset).ilog2());
            let (len, bits) = if bytes == WIDEST { (2, 64) } else { (1, bytes as u32 * 8) };
            let regs: SmallVec<[Operand; 2]> = (0..len).map(|_| self.fresh(class_of_width(bits)).into()).collect();
            let (regs, ty) = (self.group(&regs), type_name('b', bits));
            self.emit(&["ld", from.suffix(), vector_name(len), ty], &[regs, from.plus(offset).operand()]);
            self.emit(&["st", to.suffix(), vector_name(len), ty], &[to.plus(offset).operand(), regs]);
            offset += bytes;
        }
    }
}
