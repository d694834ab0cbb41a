//! Which bits of an arithmetic result depend on the tainted bits of its sources.
//!
//! Compilers leave undefined bits beside defined ones all the time: in packed registers, in widened loads, on the side
//! of a `selp` that is not taken. So the rules for what they do to such values are exact, as are the "expensive" rules
//! of Valgrind's Memcheck (Seward and Nethercote, USENIX 2005). Most of them run the instruction on the least and the
//! greatest value that each source may have. For the other instructions, one tainted bit taints the whole result.

use super::Taint;
use crate::alu::{Alu, BitOp, Combine, Compare, Convert, FloatOp, Int, IntOp, Part, Ty, low_bits};

/// The four sources of one lane, and which of their bits are tainted.
#[derive(Clone, Copy)]
pub(crate) struct Sources {
    pub(crate) values: [u64; 4],
    pub(crate) taints: [u64; 4],
}

/// The tainted bits of the result, and whether the second result is tainted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Spread {
    pub(crate) result: u64,
    pub(crate) flag: bool,
}

impl Spread {
    const ALL: Self = Self { result: u64::MAX, flag: true };

    fn bits(result: u64) -> Self {
        Self { result, flag: false }
    }

    fn or(self, other: Self) -> Self {
        Self { result: self.result | other.result, flag: self.flag | other.flag }
    }
}

/// `bits`, and every bit below the highest of them.
fn smear_down(bits: u64) -> u64 {
    u64::MAX.unbounded_shr(bits.leading_zeros())
}

/// Whether `alu` only moves, masks or joins bits, as code that copies a struct with its padding does.
pub(crate) fn only_copies(alu: Alu) -> bool {
    use BitOp::{And, Extend, Extract, Funnel, Insert, Move, Or, Permute, Select, Shl, Shr};
    match alu {
        Alu::Bits(op, _) => {
            matches!(
                op,
                Move | Select | And | Or | Shl | Shr | Funnel { .. } | Extract | Insert | Extend { .. } | Permute(_)
            )
        }
        Alu::Convert(convert) => convert.only_resizes(),
        _ => false,
    }
}

/// The taints of the result and of the second result of `alu`.
pub(crate) fn spread_through(alu: Alu, values: [u64; 4], mut taints: [Taint; 4]) -> [Taint; 2] {
    let is_select = matches!(alu, Alu::Bits(BitOp::Select, _));
    if is_select && taints[2].is_clean() {
        // The side that is not taken must not lend its cause to the other.
        taints[(values[2] & 1) as usize] = Taint::CLEAN;
    }
    let spread = Sources { values, taints: taints.map(|taint| taint.bits) }.through(alu);
    let cause = taints.into_iter().fold(Taint::CLEAN, Taint::or).cause;
    let is_copy = only_copies(alu) && (!is_select || taints[2].is_clean());
    let cause = if is_copy { cause } else { cause.computed() };
    [Taint::new(spread.result, cause), Taint::new(spread.flag.into(), cause)]
}

impl Sources {
    fn through(self, alu: Alu) -> Spread {
        match alu {
            _ if self.taints == [0; 4] => Spread::default(),
            Alu::Int(op, ty) => self.integer(op, ty),
            Alu::IntPair(op, ty) => self.in_halves(ty.bits.into(), |half| half.through(Alu::Int(op, ty)).result),
            Alu::Bits(op, _) => self.bitwise(op, alu),
            Alu::Float(float) if float.op == FloatOp::CopySign => self.corners(alu, 0),
            Alu::Float(float) if float.pair => self.in_halves(float.format.bits(), Self::anything),
            Alu::Scaled(_) | Alu::FixedPoint(_) | Alu::BestTwo(_) => Spread::ALL,
            Alu::Compare(compare) => self.compare(compare),
            Alu::Convert(convert) => self.convert(convert),
            Alu::Float(_) | Alu::Stochastic(_) | Alu::Pack(_) | Alu::Video(_) => Spread::ALL,
        }
    }

    /// All ones if anything is tainted.
    fn anything(self) -> u64 {
        if self.taints == [0; 4] { 0 } else { u64::MAX }
    }

    /// Applies `each` to the low halves of packed sources, and to the high ones.
    fn in_halves(self, bits: u32, each: impl Fn(Self) -> u64) -> Spread {
        let half = |shift: u32| {
            let cut = |source: u64| source >> shift & low_bits(bits);
            (each(Self { values: self.values.map(cut), taints: self.taints.map(cut) }) & low_bits(bits)) << shift
        };
        Spread::bits(half(0) | half(bits))
    }

    /// What differs from the result at hand, were the sources `others`.
    fn change(self, alu: Alu, others: [u64; 4]) -> Spread {
        let (result, flag) = alu.eval(self.values);
        let (other_result, other_flag) = alu.eval(others);
        Spread { result: result ^ other_result, flag: flag != other_flag }
    }

    /// What changes as each source goes to its least and its greatest value. `sign` is the bit that counts as negative.
    /// This is exact where each bit of the result depends on one bit of each source, or only rises or falls with each.
    fn corners(self, alu: Alu, sign: u64) -> Spread {
        let tainted: u32 = (0..4).map(|index| u32::from(self.taints[index] != 0) << index).sum();
        let corner = |greatest: u32| {
            std::array::from_fn(|index| {
                let wanted = if greatest >> index & 1 == 1 { !sign } else { sign };
                self.values[index] & !self.taints[index] | wanted & self.taints[index]
            })
        };
        let choices = (0..16).filter(|greatest| greatest & !tainted == 0);
        choices.map(|greatest| self.change(alu, corner(greatest))).fold(Spread::default(), Spread::or)
    }

    /// For a result that only rises or falls with each source: the bits in which its bounds agree are known.
    fn between_corners(self, alu: Alu, sign: u64) -> Spread {
        Spread::bits(smear_down(self.corners(alu, sign).result))
    }

    fn bitwise(self, op: BitOp, alu: Alu) -> Spread {
        // The sources from this one on say where the bits go.
        let controls = match op {
            BitOp::Move | BitOp::Select | BitOp::And | BitOp::Or | BitOp::Xor => 4,
            BitOp::Not | BitOp::LogicalNot | BitOp::Reverse => 4,
            BitOp::Shl | BitOp::Shr | BitOp::Extract | BitOp::Extend { .. } => 1,
            BitOp::Funnel { .. } | BitOp::Insert | BitOp::Permute(_) => 2,
            BitOp::Table { .. } => return Spread { flag: true, ..self.corners(alu, 0) },
            BitOp::Count | BitOp::LeadingZeros => return self.between_corners(alu, 0),
            BitOp::Find { .. } | BitOp::FindNth | BitOp::Mask { .. } => return Spread::ALL,
        };
        let is_controlled = self.taints[controls..].iter().all(|&taint| taint == 0);
        if is_controlled { self.corners(alu, 0) } else { Spread::ALL }
    }

    fn integer(self, op: IntOp, ty: Int) -> Spread {
        let alu = Alu::Int(op, ty);
        match op {
            // A carry is known where it is the same for the least and the greatest sources.
            IntOp::Add | IntOp::Sub | IntOp::SubWithCarry | IntOp::Neg => {
                self.corners(alu, 0).or(Spread::bits(self.taints[0] | self.taints[1]))
            }
            IntOp::Min { .. } | IntOp::Max { .. } => self.between_corners(alu, ty.sign_bit()),
            IntOp::Mad(Part::Low) => self.multiply_add(ty, ty.bits),
            IntOp::Mad(Part::Wide) => self.multiply_add(ty, 2 * ty.bits),
            _ => Spread::ALL,
        }
    }

    /// The factors are of `ty`, and the product and the addend are `bits` wide.
    fn multiply_add(self, ty: Int, bits: u8) -> Spread {
        let [a, b] = [0, 1].map(|index| ty.value(self.values[index]) as u64);
        let [a_taint, b_taint] = [0, 1].map(|index| ty.value(self.taints[index]) as u64);
        let (a_most, b_most) = (a | a_taint, b | b_taint);
        // A tainted bit reaches up from its place, moved by the zeros that the other factor ends in.
        let from_a = a_taint.trailing_zeros() + b_most.trailing_zeros();
        let from_b = b_taint.trailing_zeros() + a_most.trailing_zeros();
        let product_taint = u64::MAX.unbounded_shl(from_a.min(from_b)) & smear_down(a_most.saturating_mul(b_most));
        let sum = Self {
            values: [a.wrapping_mul(b), self.values[2], self.values[3], 0],
            taints: [product_taint, self.taints[2], self.taints[3], 0],
        };
        sum.integer(IntOp::Add, Int::unsigned(bits))
    }

    fn compare(self, compare: Compare) -> Spread {
        let alu = Alu::Compare(compare);
        let [a, b, other, _] = self.values;
        let [a_taint, b_taint, other_taint, _] = self.taints;
        if let Ty::Int(ty) = compare.ty {
            // The corners show whether it may be less or greater. These sources are equal, if any are.
            let a = a & !a_taint | b & a_taint;
            let b = b & !b_taint | a & b_taint;
            let if_equal = self.change(alu, [a, b, other, 0]).or(self.change(alu, [a, b, other ^ other_taint, 0]));
            return self.corners(alu, ty.sign_bit()).or(if_equal);
        }
        let is_decided = matches!((compare.combine, other & 1), (Combine::And, 0) | (Combine::Or, 1));
        match compare.ty {
            _ if other_taint != 0 => Spread::ALL,
            _ if is_decided => Spread::default(),
            Ty::FloatPair(format) => {
                let halves = self.in_halves(format.bits(), Self::anything);
                let is_high_tainted = halves.result >> format.bits() != 0;
                Spread { flag: is_high_tainted, ..halves }
            }
            _ => Spread::ALL,
        }
    }

    fn convert(self, convert: Convert) -> Spread {
        if convert.only_resizes() {
            return self.corners(Alu::Convert(convert), 0);
        }
        let whole = |taint: u64, from: u32, to: u32| if taint & low_bits(from) == 0 { 0 } else { low_bits(to) };
        let [a, b, ..] = self.taints;
        Spread::bits(match (convert.to, convert.from) {
            (Ty::FloatPair(to), Ty::FloatPair(from)) => {
                whole(a >> from.bits(), from.bits(), to.bits()) << to.bits() | whole(a, from.bits(), to.bits())
            }
            (Ty::FloatPair(to), from) => {
                whole(a, from.bits(), to.bits()) << to.bits() | whole(b, from.bits(), to.bits())
            }
            (to, from) if to.is_signed() => whole(a, from.bits(), u64::BITS),
            (to, from) => whole(a, from.bits(), to.bits()),
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use warpsmith_ptx::isa::Comparison;

    use super::*;
    use crate::alu::{Permute, Relations};

    const BYTE: Int = Int::unsigned(8);

    /// What every value of the tainted bits of the first two sources changes, in the low `bits` bits.
    fn by_trying(sources: Sources, alu: Alu, bits: u32) -> Spread {
        let subsets = |mask: u64| std::iter::successors(Some(mask), move |&last| Some(last.checked_sub(1)? & mask));
        let [a, b, c, d] = sources.values;
        let flips = subsets(sources.taints[0]).flat_map(|x| subsets(sources.taints[1]).map(move |y| (x, y)));
        let all = flips.map(|(x, y)| sources.change(alu, [a ^ x, b ^ y, c, d])).fold(Spread::default(), Spread::or);
        Spread { result: all.result & low_bits(bits), ..all }
    }

    /// Sources of 8 bits, in whose first two a few bits are tainted.
    fn samples() -> impl Iterator<Item = Sources> {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        (0..400).map(move |_| {
            let [a, b, c, x, y, z, w, _] = random.next_u64().to_le_bytes().map(u64::from);
            Sources { values: [a, if c < 64 { a } else { b }, c, 0], taints: [x & y, z & w & y, 0, 0] }
        })
    }

    fn comparison(comparison: Comparison, ty: Int) -> Alu {
        let relations = Relations::of(comparison);
        Alu::Compare(Compare { relations, ty: Ty::Int(ty), flush: false, combine: Combine::Alone, result: Ty::PRED })
    }

    #[test]
    fn rules_for_masks_sums_and_comparisons_are_exact() {
        let logic = [BitOp::And, BitOp::Or, BitOp::Xor, BitOp::Select, BitOp::Permute(Permute::Nibbles)];
        let sums = [IntOp::Add, IntOp::Sub, IntOp::SubWithCarry].map(|op| Alu::Int(op, BYTE));
        let comparisons = [
            comparison(Comparison::Eq, BYTE),
            comparison(Comparison::Le, BYTE),
            comparison(Comparison::Gt, Int::signed(8)),
        ];
        for alu in logic.map(|op| Alu::Bits(op, BYTE)).into_iter().chain(sums).chain(comparisons) {
            for sources in samples() {
                let spread = sources.through(alu);
                assert_eq!(Spread { result: spread.result & 0xff, ..spread }, by_trying(sources, alu, 8), "{alu:?}");
            }
        }
    }

    #[test]
    fn no_rule_misses_a_bit() {
        let ops =
            [IntOp::Mad(Part::Low), IntOp::Mad(Part::Wide), IntOp::Min { relu: false }, IntOp::Max { relu: true }];
        for (op, ty) in ops.into_iter().flat_map(|op| [(op, BYTE), (op, Int::signed(8))]) {
            let bits = if op == IntOp::Mad(Part::Wide) { 16 } else { 8 };
            for sources in samples() {
                let alu = Alu::Int(op, ty);
                assert_eq!(by_trying(sources, alu, bits).result & !sources.through(alu).result, 0, "{alu:?}");
            }
        }
    }
}
