//! Counting, reversing and funnelling bits, at every width.

use warpsmith_ir::{BinaryOp, Flags, Type};

use super::lowering::Shape;
use super::term::Term;
use crate::builtin::Builtin;

/// The low half of every group of 2, 4, 8, 16 and 32 bits.
const LOW_HALVES: [u32; 5] = [0x5555_5555, 0x3333_3333, 0x0f0f_0f0f, 0x00ff_00ff, 0x0000_ffff];

impl<'l> Term<'l> {
    /// Whether PTX has `popc`, `clz` and `brev` for this type.
    fn has_bit_instructions(self) -> bool {
        matches!(self.ty, Type::I32 | Type::I64) && self.lowering.target.has(20, 20)
    }

    /// The zero-extended registers that bits are counted in, lowest first.
    fn words(self) -> impl DoubleEndedIterator<Item = Term<'l>> + Clone {
        let word = if self.bits() > 32 && self.lowering.target.has(20, 20) { Type::I64 } else { Type::I32 };
        let word_bits = self.lowering.bits(word);
        let count = self.bits().div_ceil(word_bits);
        self.with_bits(count * word_bits, false).bitcast(self.lowering.vector_type(word, count as usize)).parts()
    }

    fn count_with(self, builtin: Builtin) -> Term<'l> {
        let arguments = [self, self.lowering.truth(false)];
        let arguments = if builtin == Builtin::Ctpop { &arguments[..1] } else { &arguments };
        self.lowering.emit_builtin(builtin, Flags::empty(), arguments).zext(Type::I32)
    }

    /// How many bits are set, as an `i32`.
    pub(super) fn count_ones(self) -> Term<'l> {
        let count = |word: Term<'l>| {
            if word.has_bit_instructions() {
                return word.count_with(Builtin::Ctpop);
            }
            (0..).zip(LOW_HALVES).fold(word, |sums, (step, low)| (sums & low) + ((sums >> (1 << step)) & low))
        };
        self.words().fold(self.lowering.int(Type::I32, 0), |sum, word| sum + count(word))
    }

    /// How many bits stand above the highest one that is set, as an `i32`.
    pub(super) fn leading_zeros(self) -> Term<'l> {
        let count = |word: Term<'l>| match word.as_constant() {
            Some(number) => word.lowering.int(Type::I32, (number.leading_zeros() + word.bits() - 64).into()),
            None if word.has_bit_instructions() => word.count_with(Builtin::Ctlz),
            None => (!(0..5).fold(word, |smeared, step| smeared | (smeared >> (1 << step)))).count_ones(),
        };
        let words = self.words();
        let padding = words.clone().map(Term::bits).sum::<u32>() - self.bits();
        self.run_of_zeros(words, count) - padding
    }

    /// How many bits stand below the lowest one that is set, as an `i32`.
    pub(super) fn trailing_zeros(self) -> Term<'l> {
        let count = |word: Term<'l>| {
            if word.has_bit_instructions() { word.count_with(Builtin::Cttz) } else { (!word & (word - 1)).count_ones() }
        };
        let zeros = self.run_of_zeros(self.words().rev(), count);
        if self.ty == Type::I32 || self.bits().is_multiple_of(64) { zeros } else { zeros.umin(self.bits()) }
    }

    /// The length of the run of zeros that starts in the last of `words` and goes on towards the first.
    fn run_of_zeros(self, words: impl Iterator<Item = Term<'l>>, count: impl Fn(Term<'l>) -> Term<'l>) -> Term<'l> {
        let extend = |run: Option<Term<'l>>, word: Term<'l>| {
            Some(run.map_or_else(|| count(word), |run| word.eq(0).select(run + word.bits(), count(word))))
        };
        words.fold(None, extend).unwrap_or(self)
    }

    /// `bitreverse`, or with `bytes`, `bswap`.
    pub(super) fn reversed(self, bytes: bool) -> Term<'l> {
        let lowering = self.lowering;
        if !bytes && self.has_bit_instructions() {
            return lowering.emit_builtin(Builtin::BitReverse, Flags::empty(), &[self]);
        }
        if self.ty != Type::I32 {
            let count = self.bits().div_ceil(32);
            let padded = self.with_bits(32 * count, false);
            let words = padded.bitcast(lowering.vector_type(Type::I32, count as usize));
            let reversed = lowering.join(words.ty, words.parts().rev().map(|word| word.reversed(bytes)));
            return (reversed.bitcast(padded.ty) >> (32 * count - self.bits())).zext(self.ty);
        }
        if lowering.target.has(20, 20) {
            return lowering.emit_call(
                "nvvm.prmt",
                Flags::empty(),
                self.ty,
                &[self, self.number(0), self.number(0x0123)],
            );
        }
        let steps = (0..).zip(LOW_HALVES).skip(if bytes { 3 } else { 0 });
        steps.fold(self, |word, (step, low)| ((word & low) << (1 << step)) | ((word >> (1 << step)) & low))
    }

    /// `fshl` or `fshr`, with this as the high half.
    pub(super) fn funnel(self, builtin: Builtin, low: Term<'l>, amount: Term<'l>) -> Term<'l> {
        let (lowering, bits) = (self.lowering, self.bits());
        let has_funnel = lowering.target.has(32, 31);
        if self.ty == Type::I32 && has_funnel {
            return lowering.emit_builtin(builtin, Flags::empty(), &[self, low, amount]);
        }
        let is_left = builtin == Builtin::Fshl;
        let amount = if bits.is_power_of_two() { amount & (bits - 1) } else { amount.binary(BinaryOp::URem, bits) };
        let amount = amount.zext(Type::I32);
        if self.ty == Type::I64 && has_funnel {
            let words = [low, low >> 32, self, self >> 32].map(|word| word.zext(Type::I32));
            let is_upper = if is_left { amount.ult(32) } else { amount.uge(32) };
            let [first, second, third] = [0, 1, 2].map(|index| is_upper.select(words[index + 1], words[index]));
            let halves = [second.funnel(builtin, first, amount), third.funnel(builtin, second, amount)];
            return halves[0].zext(Type::I64) | (halves[1].zext(Type::I64) << 32);
        }
        let rest = amount.number(bits.into()) - amount;
        let joined = if is_left { (self << amount) | (low >> rest) } else { (self << rest) | (low >> amount) };
        // A register clamps a shift by its whole width; limbs do not.
        let clamps = self.ty != Type::I1 && !matches!(self.shape(), Shape::Wide(_));
        if clamps { joined } else { amount.eq(0).select(if is_left { self } else { low }, joined) }
    }

    /// The product with no carries.
    pub(super) fn carryless_product(self, other: Term<'l>) -> Term<'l> {
        let [product, ..] = self.lowering.repeat([self.number(0), self, other], |[product, left, right]| {
            let rest = (right.with_bits(self.bits() + 1, false) >> 1).zext(self.ty);
            ([product ^ right.zext(Type::I1).select(left, 0), left + left, rest], rest.ne(0))
        });
        product
    }
}
