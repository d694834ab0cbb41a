//! Moving bits between registers of different widths, and between a value's leaves and its bytes.

use warpsmith_ptx::{Operand, Reg, RegClass};

use super::values::Source;
use super::{Selector, type_name, type_name_of};
use crate::leaves::{Leaf, width_of_class};

impl Selector<'_> {
    /// Copies the low bits of `from`. Any further bits of `to` are zero.
    pub(super) fn resize_into(&mut self, to: Reg, from: Reg) {
        let operands = [to.into(), from.into()];
        if to.class == from.class {
            self.emit(&["mov", type_name_of('b', to)], &operands);
        } else if to.class == RegClass::Pred {
            let ty = type_name_of('b', from);
            let bit = self.compute(from.class, &["and", ty], &[from.into(), Operand::Int(1)]);
            self.emit(&["setp.ne", ty], &[to.into(), bit.into(), Operand::Int(0)]);
        } else if from.class == RegClass::Pred {
            self.extend_into(to, from, 1, false);
        } else {
            self.emit(&["cvt", type_name_of('u', to), type_name_of('u', from)], &operands);
        }
    }

    /// As [`Selector::resize_into`], or `from` itself where it is of `class`.
    pub(crate) fn resized(&mut self, from: Reg, class: RegClass) -> Reg {
        if from.class == class {
            return from;
        }
        let to = self.fresh(class);
        self.resize_into(to, from);
        to
    }

    /// Extends the low `bits` bits of `from` to fill `to`.
    pub(super) fn extend_into(&mut self, to: Reg, from: Reg, bits: u32, signed: bool) {
        let (letter, width) = (if signed { 's' } else { 'u' }, width_of_class(to.class));
        if from.class == RegClass::Pred {
            let one = Operand::Int(if signed { -1 } else { 1 });
            self.emit(&["selp", type_name('b', width)], &[to.into(), one, Operand::Int(0), from.into()]);
        } else if bits >= width {
            self.resize_into(to, from);
        } else if signed && (bits, width) == (8, 16) {
            // Where the byte is a function's parameter, ptxas 12.9 extends it to 32 bits and takes the high half to be zero.
            let word = self.compute(RegClass::B32, &["cvt.s32.s8"], &[from.into()]);
            self.resize_into(to, word);
        } else if matches!(bits, 8 | 16 | 32) && (signed || from.class != to.class) {
            self.emit(&["cvt", type_name(letter, width), type_name(letter, bits)], &[to.into(), from.into()]);
        } else if signed {
            let (from, unused) = (self.resized(from, to.class), Operand::Int((width - bits).into()));
            let high = self.compute(to.class, &["shl", type_name('b', width)], &[from.into(), unused]);
            self.emit(&["shr", type_name('s', width)], &[to.into(), high.into(), unused]);
        } else {
            let (from, mask) = (self.resized(from, to.class), (u64::MAX >> (64 - bits)).cast_signed());
            self.mask_into(to, from, mask);
        }
    }

    /// The low `bits` bits of `source`, extended to a register or an immediate of `class`.
    pub(super) fn extended(&mut self, source: Source, bits: u32, class: RegClass, signed: bool) -> Source {
        match source {
            Source::Undef => Source::Bits(0),
            Source::Bits(number) if signed => {
                Source::Bits(((number << (64 - bits)).cast_signed() >> (64 - bits)).cast_unsigned())
            }
            Source::Bits(number) => Source::Bits(number & (u64::MAX >> (64 - bits))),
            _ => {
                let from = self.in_register(source, crate::leaves::class_of_width(bits));
                if from.class == class && bits >= width_of_class(class) {
                    return Source::Reg(from);
                }
                let to = self.fresh(class);
                self.extend_into(to, from, bits, signed);
                Source::Reg(to)
            }
        }
    }

    /// `reg` shifted left by `amount`, or right where that is negative.
    fn shifted(&mut self, reg: Reg, amount: i64) -> Reg {
        let opcode = match amount {
            0 => return reg,
            1.. => ["shl", type_name_of('b', reg)],
            _ => ["shr", type_name_of('u', reg)],
        };
        self.compute(reg.class, &opcode, &[reg.into(), Operand::Int(amount.abs())])
    }

    fn or(&mut self, so_far: Option<Reg>, part: Reg) -> Reg {
        so_far.map_or(part, |so_far| {
            self.compute(part.class, &["or", type_name_of('b', part)], &[so_far.into(), part.into()])
        })
    }

    /// A register of `class` that starts with bit `start` of the value that has these leaves. Its gaps are zero.
    pub(super) fn pack(&mut self, leaves: &[Leaf], sources: &[Source], start: u64, class: RegClass) -> Reg {
        let mut word = None;
        for (leaf, &source) in leaves.iter().zip(sources) {
            let wide = class.max(leaf.class());
            let part = self.extended(source, leaf.bits, wide, false);
            let part = self.in_register(part, wide);
            let part = self.shifted(part, leaf.offset.cast_signed() - start.cast_signed());
            let part = self.resized(part, class);
            word = Some(self.or(word, part));
        }
        word.unwrap_or_else(|| self.in_register(Source::Bits(0), class))
    }

    /// Fills `to` with `leaf`, from words that each hold the value's bits from some position on and are zero above them.
    pub(super) fn unpack(&mut self, to: Reg, leaf: &Leaf, words: &[(u64, Reg)]) {
        let mut whole = None;
        for &(start, word) in words {
            let part = self.resized(word, word.class.max(to.class));
            let part = self.shifted(part, start.cast_signed() - leaf.offset.cast_signed());
            whole = Some(self.or(whole, part));
        }
        match whole {
            Some(whole) => self.resize_into(to, whole),
            None => self.copy(to, Source::Undef),
        }
    }
}
