//! Decodes `spcompress` and `spdecompress` (ISA 9.4, 9.7.10.30 and 31) into moves of bit fields, so that the taints of
//! the elements stay apart. Elements and indices fill their registers from the lowest bit of the first.

use warpsmith_launch::FaultKind;
use warpsmith_ptx::Operand;

use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{Alu, BestTwo, BitOp, Combine, Compare, Int, IntOp, Part, Permute, Relations, Ty};
use crate::code::{Action, Guard, Reg};

const WORD: usize = 32;

/// With how many elements of a group are kept, and how many it has.
const FACTORS: [(&str, (usize, usize)); 9] = [
    ("sp::1:2", (1, 2)),
    ("sp::1:4", (1, 4)),
    ("sp::1:8", (1, 8)),
    ("sp::1:16", (1, 16)),
    ("sp::2:4", (2, 4)),
    ("sp::2:8", (2, 8)),
    ("sp::2:16", (2, 16)),
    ("sp::4:8", (4, 8)),
    ("sp::4:16", (4, 16)),
];

const REPEATS: [(&str, usize); 7] = [("x1", 1), ("x2", 2), ("x4", 4), ("x8", 8), ("x16", 16), ("x32", 32), ("x64", 64)];

/// The widths are in bits.
struct Shape {
    element_width: usize,
    index_width: usize,
    kept: usize,
    group: usize,
    repeats: usize,
}

impl Inst<'_> {
    fn sparse_shape(&mut self) -> Decoded<Shape> {
        let element_width = Some(self.int()?.bits).filter(|bits| matches!(bits, 8 | 16)).ok_or(Refusal::Form)?.into();
        let index_width = self.require(&[("b2", 2), ("b4", 4)])?;
        let (kept, group) = self.require(&FACTORS)?;
        Ok(Shape { element_width, index_width, kept, group, repeats: self.require(&REPEATS)? })
    }
}

impl Decoder<'_> {
    fn number(&mut self, value: usize) -> Reg {
        self.constant(value as u64, 32)
    }

    /// Words of zeros, which hold so many `bits`.
    fn zeros(&mut self, bits: usize) -> Vec<Reg> {
        (0..bits.div_ceil(WORD)).map(|_| self.copy_of(Reg::ZERO.with_bits(32))).collect()
    }

    /// Sets `result` to field `number` of those of `width` bits in `words`.
    fn get_field(&mut self, result: Reg, words: &[Reg], number: usize, width: usize) {
        let sources = [words[number * width / WORD], self.number(number * width % WORD), self.number(width)];
        self.alu(Alu::Bits(BitOp::Extract, Int::U32), result, &sources);
    }

    fn set_field(&mut self, words: &[Reg], number: usize, width: usize, value: Reg) {
        let word = words[number * width / WORD];
        let sources = [value, word, self.number(number * width % WORD), self.number(width)];
        self.alu(Alu::Bits(BitOp::Insert, Int::U32), word, &sources);
    }

    /// `result = value * factor + addend`
    fn scale_and_add(&mut self, result: Reg, value: Reg, factor: usize, addend: usize) {
        let sources = [value, self.number(factor), self.number(addend)];
        self.alu(Alu::Int(IntOp::Mad(Part::Low), Int::U32), result, &sources);
    }

    fn put_words(&mut self, operand: Operand, words: &[Reg]) -> Decoded<()> {
        for (result, &word) in self.dest_list(operand, Ty::U32, words.len())?.into_iter().zip(words) {
            self.copy(result, word, 32);
        }
        Ok(())
    }

    fn check_descriptor(&mut self, descriptor: Reg, choice: BestTwo) {
        let guard = self.guard.take();
        let is_invalid = self.copy_of(Reg::ZERO.with_bits(1));
        self.guard = guard;
        let at_least = Compare {
            relations: Relations::AT_LEAST,
            ty: Ty::U32,
            flush: false,
            combine: Combine::Alone,
            result: Ty::PRED,
        };
        let limit = self.constant(choice.descriptor_limit(), 32);
        self.alu(Alu::Compare(at_least), is_invalid, &[descriptor, limit]);
        self.guard = Some(Guard { predicate: is_invalid, negated: false });
        self.push(Action::Fault(
            FaultKind::Undefined,
            "the descriptor of `spcompress` names no type of its size".into(),
        ));
        self.guard = guard;
    }

    pub(super) fn compress(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let Shape { element_width, index_width, kept: 2, group: 4, repeats } = inst.sparse_shape()? else {
            return Err(Refusal::Form);
        };
        let [metadata, sparse, dense, descriptor] = inst.exactly()?;
        let dense = self.source_list(dense, Ty::U32, 2 * repeats)?;
        let descriptor = self.source(descriptor, Ty::U32)?;
        let choice = BestTwo(element_width as u8);
        self.check_descriptor(descriptor, choice);
        let count = repeats * WORD / element_width;
        let indices = self.zeros(count * index_width);
        let kept = self.zeros(count * element_width);
        let [both, index, value] = [(); 3].map(|()| self.temporary(32));
        for (group, words) in dense.chunks(4 * element_width / WORD).enumerate() {
            let [low, high] = [words[0], words.get(1).copied().unwrap_or(Reg::ZERO)];
            self.alu(Alu::BestTwo(choice), both, &[low, high, descriptor]);
            for number in 2 * group..2 * group + 2 {
                self.get_field(index, &[both], number % 2, 8);
                self.set_field(&indices, number, index_width, index);
                // The selector of `prmt` for the element's first byte, and for the one after that.
                self.scale_and_add(index, index, 0x11 * element_width / 8, 0x10);
                self.alu(Alu::Bits(BitOp::Permute(Permute::Nibbles), Int::U32), value, &[low, high, index]);
                self.set_field(&kept, number, element_width, value);
            }
        }
        self.put_words(metadata, &indices)?;
        self.put_words(sparse, &kept)
    }

    pub(super) fn decompress(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let Shape { element_width, index_width, kept, group, repeats } = inst.sparse_shape()?;
        let [result, metadata, sparse] = inst.exactly()?;
        let count = kept * repeats;
        let indices = self.source_list(metadata, Ty::U32, (count * index_width).div_ceil(WORD))?;
        let sparse = self.source_list(sparse, Ty::U32, (count * element_width).div_ceil(WORD))?;
        let group_width = group * element_width;
        let dense = self.zeros(repeats * group_width);
        let [index, value, position] = [(); 3].map(|()| self.temporary(32));
        let width = self.number(element_width);
        for number in 0..count {
            self.get_field(index, &indices, number, index_width);
            self.get_field(value, &sparse, number, element_width);
            let start = number / kept * group_width;
            // Each word of the group is offered the element. `bfi` does nothing at a position that is outside the word.
            for (place, &word) in dense.iter().enumerate().take((start + group_width).div_ceil(WORD)).skip(start / WORD)
            {
                self.scale_and_add(position, index, element_width, start.wrapping_sub(place * WORD));
                self.alu(Alu::Bits(BitOp::Insert, Int::U32), word, &[value, word, position, width]);
            }
        }
        self.put_words(result, &dense)
    }
}
