//! Integer sums and products, and their carries.
//!
//! A minus on a source is "not, plus one", and the sum is not reduced before its carry is taken. With `.X` the carries
//! of an earlier sum are added, and a source has `~` in place of the minus.

use warpsmith_machine::{Lanes, Mask};

use super::operands::Kind;
use super::{Decoded, Decoder, Integer, ensure, on_lanes, on_rows, on_words};
use crate::code::Action;
use crate::registers::{Flag, Predicate, Registers, Source};

/// What is added to each lane for `carry`.
#[inline(always)]
fn carried(registers: &Registers, carry: Predicate) -> Lanes<u64> {
    let lanes = registers.test(carry);
    Lanes::from_fn(|lane| lanes.has(lane).into())
}

/// A source of 64 bits whose negation is not reduced.
fn unreduced(registers: &Registers, source: &Source) -> Lanes<u128> {
    let bits = registers.get_wide(&Source { increment: 0, ..*source });
    Lanes::from_fn(|lane| u128::from(bits[lane]) + u128::from(source.increment))
}

impl Decoder<'_> {
    fn carry_in(&mut self, is_extended: bool) -> Decoded<Predicate> {
        if is_extended { self.predicate_or(Predicate::FALSE) } else { Ok(Predicate::FALSE) }
    }

    /// `IADD3 d, [p, q,] a, b, c [, r, s]`, and `IADD` with one source less. `p` says that the sum reached one unit of
    /// the next word, and `q` that it reached two.
    pub(super) fn integer_sum(&mut self, count: usize) -> Decoded {
        let bits = if self.has("64") { 64 } else { 32 };
        let is_extended = self.has("X");
        let result = self.target(bits)?;
        let flags = [self.flag(), self.flag()];
        let [a, b, c] = self.sources(count, Kind::integer(bits))?;
        let carries = [self.carry_in(is_extended)?, self.carry_in(is_extended)?];
        let has_flags = flags != [Flag::SINK; 2];
        if bits == 32 && !has_flags && !is_extended {
            return on_words(result[0], [a, b, c], |a, b, c| a.wrapping_add(b).wrapping_add(c));
        }
        // The low word and the high word of an address.
        if bits == 32 && c == Source::ZERO && a.increment + b.increment == 0 && carries[1] == Predicate::FALSE {
            return on_rows(
                #[inline(always)]
                move |registers, mask| {
                    let (a, b, r) = (registers.get(&a), registers.get(&b), registers.test(carries[0]));
                    let mut sums = Lanes::from_fn(|lane| a[lane].wrapping_add(b[lane]));
                    let overflows = Mask::from_fn(|lane| sums[lane] < a[lane]);
                    let is_full = Mask::from_fn(|lane| sums[lane] == u32::MAX);
                    let next = Lanes::from_fn(|lane| sums[lane].wrapping_add(1));
                    sums.blend(r, &next);
                    registers.set(result[0], mask, &sums);
                    registers.set_flag(flags[0], mask, overflows | (is_full & r));
                    registers.set_flag(flags[1], mask, Mask::NONE);
                },
            );
        }
        if bits == 64 && has_flags {
            return Ok(Action::Compute(Box::new(move |registers, mask| {
                let terms = [a, b, c].map(|source| unreduced(registers, &source));
                let [r, s] = carries.map(|carry| carried(registers, carry));
                let sum =
                    |lane: usize| terms.iter().map(|term| term[lane]).sum::<u128>() + u128::from(r[lane] + s[lane]);
                registers.set_wide(result, mask, &Lanes::from_fn(|lane| sum(lane) as u64));
                registers.set_flag(flags[0], mask, Mask::from_fn(|lane| sum(lane) >> 64 >= 1));
                registers.set_flag(flags[1], mask, Mask::from_fn(|lane| sum(lane) >> 64 >= 2));
            })));
        }
        on_rows(
            #[inline(always)]
            move |registers, mask| {
                let (a, b, c) = (registers.get_wide(&a), registers.get_wide(&b), registers.get_wide(&c));
                let (r, s) = (carried(registers, carries[0]), carried(registers, carries[1]));
                let sums = Lanes::from_fn(|lane| {
                    a[lane].wrapping_add(b[lane]).wrapping_add(c[lane]).wrapping_add(r[lane] + s[lane])
                });
                registers.set_wide(result, mask, &sums);
                for (flag, least) in [(flags[0], 1 << 32), (flags[1], 2 << 32)] {
                    if flag != Flag::SINK {
                        registers.set_flag(flag, mask, Mask::from_fn(|lane| sums[lane] >= least));
                    }
                }
            },
        )
    }

    /// `IMAD d, [p,] a, b, c [, r]`. With `.WIDE` and `.HI`, `c` and the sum have 64 bits.
    pub(super) fn integer_product(&mut self) -> Decoded {
        // These only say what the operands make of it.
        self.ignore(&["MOV", "SHL", "IADD"]);
        let is_signed = !self.has("U32");
        let is_extended = self.has("X");
        let is_high = self.has("HI");
        let is_wide = self.has("WIDE");
        let result = self.target(if is_wide { 64 } else { 32 })?;
        let flag = self.flag();
        let [a, b, _] = self.sources(2, Kind::Word)?;
        let c = self.source(if is_wide || is_high { Kind::Long } else { Kind::Word })?;
        let carry = self.carry_in(is_extended)?;
        ensure(is_wide || is_high || flag == Flag::SINK)?;
        if !is_wide && !is_high && !is_extended {
            return on_words(result[0], [a, b, c], |a, b, c| a.wrapping_mul(b).wrapping_add(c));
        }
        let shift = if is_high { 32 } else { 0 };
        let has_carries = is_extended || flag != Flag::SINK;
        on_rows(
            #[inline(always)]
            move |registers, mask| {
                let (a, b) = (registers.get(&a), registers.get(&b));
                let products = if is_signed {
                    Lanes::from_fn(|lane| (i64::from(a[lane] as i32) * i64::from(b[lane] as i32)) as u64)
                } else {
                    Lanes::from_fn(|lane| u64::from(a[lane]) * u64::from(b[lane]))
                };
                let addends = registers.get_wide(&c);
                if !has_carries {
                    let sums = Lanes::from_fn(|lane| products[lane].wrapping_add(addends[lane]) >> shift);
                    return registers.set_wide(result, mask, &sums);
                }
                let r = carried(registers, carry);
                if flag != Flag::SINK {
                    let c = unreduced(registers, &c);
                    let sum = |lane: usize| u128::from(products[lane]) + c[lane] + u128::from(r[lane]);
                    registers.set_flag(flag, mask, Mask::from_fn(|lane| sum(lane) >> 64 != 0));
                }
                let sums =
                    Lanes::from_fn(|lane| products[lane].wrapping_add(addends[lane]).wrapping_add(r[lane]) >> shift);
                registers.set_wide(result, mask, &sums);
            },
        )
    }

    /// `LEA d, [p,] a, b, [c,] count [, r]` is `(a << count) + b`. `.HI` takes the high word of `c:a` shifted, where
    /// `.SX32` has the sign of `a` for `c`. A minus on `a` applies after the shift.
    pub(super) fn shifted_sum(&mut self) -> Decoded {
        let is_high = self.has("HI");
        let is_extended = self.has("X");
        let extends_sign = self.has("SX32");
        let result = self.target(32)?;
        let flag = self.flag();
        let [a, b, c] = self.sources(if is_high && !extends_sign { 3 } else { 2 }, Kind::Word)?;
        let count = self.number()?;
        let carry = self.carry_in(is_extended)?;
        ensure((0..32).contains(&count) && c == c.bare())?;
        let word = if is_high { 32 } else { 0 };
        on_rows(
            #[inline(always)]
            move |registers, mask| {
                let (low, high) = (registers.row(a.rows[0]), registers.row(c.rows[0]));
                let (b, r) = (registers.get_wide(&b), carried(registers, carry));
                let sums = Lanes::from_fn(|lane| {
                    let high = if extends_sign { (low[lane] as i32 >> 31) as u32 } else { high[lane] };
                    let shifted = ((u64::from(high) << 32 | u64::from(low[lane])) << count >> word) as u32;
                    (u64::from(shifted) ^ a.flip) + a.increment + b[lane] + r[lane]
                });
                registers.set_wide(result, mask, &sums);
                if flag != Flag::SINK {
                    registers.set_flag(flag, mask, Mask::from_fn(|lane| sums[lane] >> 32 != 0));
                }
            },
        )
    }

    pub(super) fn integer_magnitude(&mut self) -> Decoded {
        on_words(self.result()?, self.sources(1, Kind::Word)?, |a, _, _| (a as i32).unsigned_abs())
    }

    /// `IDP.4A` on four bytes each, and `IDP.2A` on two halves and the low or the high two bytes.
    pub(super) fn dot_product(&mut self) -> Decoded {
        let count = self.require(&[("4A", 4), ("2A", 2)])?;
        let first_byte = self.pick(&[("LO", 0), ("HI", 2)]).unwrap_or(0);
        let left = self.require(&Integer::NAMES)?;
        let right = self.require(&Integer::NAMES)?;
        ensure(left.bits * count == 32 && right.bits == 8)?;
        on_lanes(self.target(32)?, self.sources(3, Kind::Word)?, move |[a, b, c]| {
            let term = |index: u32| left.value(a >> (index * left.bits)) * right.value(b >> (8 * (first_byte + index)));
            c.wrapping_add((0..count).map(term).sum::<i128>() as u64)
        })
    }
}
