//! Minimum, maximum and distance of integers, and arithmetic on integers that are packed into a word.

use warpsmith_machine::{Lanes, Mask};

use super::operands::Kind;
use super::{Decoded, Decoder, Integer, Refusal, ensure, on_lanes, on_lanes_with, on_rows, on_words};
use crate::code::Action;
use crate::registers::{Flag, Predicate, Source};

const ELEMENTS: [(&str, Integer); 9] = [
    ("S32", Integer::S32),
    ("U32", Integer::unsigned(32)),
    ("S64", Integer::signed(64)),
    ("U64", Integer::unsigned(64)),
    ("16x2", Integer::unsigned(16)),
    ("S16x2", Integer::signed(16)),
    ("U16x2", Integer::unsigned(16)),
    ("S8x4", Integer::signed(8)),
    ("U8x4", Integer::unsigned(8)),
];

/// Applies `each` to the elements at each place in a word, or to the one element of 64 bits.
fn each_element(element: Integer, values: [u64; 3], each: impl Fn([i128; 3]) -> i128) -> u64 {
    let at = |shift: u32| (each(values.map(|bits| element.value(bits >> shift))) as u64 & element.mask()) << shift;
    (0..32).step_by(element.bits as usize).map(at).sum()
}

/// What the minus on a source does to each of its elements.
fn sign_of(source: &Source) -> Decoded<i128> {
    match (source.flip, source.increment) {
        (0, _) => Ok(1),
        (_, 1) => Ok(-1),
        _ => Err(Refusal::Form),
    }
}

fn extreme(a: i128, b: i128, is_minimum: bool) -> i128 {
    if is_minimum { a.min(b) } else { a.max(b) }
}

/// The two predicates of a minimum or a maximum, from its sources, its result, and whether it is a minimum.
type Telling = fn([u64; 3], bool) -> [bool; 2];

/// For `VIMNMX.16x2 d, p, q, …`, by what ptxas makes of it: whether each half of the result is that of `a`.
fn halves_kept([a, _, result]: [u64; 3], _: bool) -> [bool; 2] {
    [0, 16].map(|shift| (a ^ result) >> shift & 0xffff == 0)
}

/// For `VIMNMX d, p, p, …` on words, by what ptxas makes of it: whether the result is `a`.
fn word_kept([a, _, result]: [u64; 3], _: bool) -> [bool; 2] {
    [a == result; 2]
}

/// For `IMNMX p, q, d, …`, as reported of a card: whether `a` was taken, which in a tie only a minimum does, and whether
/// the sources differ.
fn first_taken([a, b, result]: [u64; 3], is_minimum: bool) -> [bool; 2] {
    [if a == b { is_minimum } else { result == a }, a != b]
}

impl Decoder<'_> {
    fn element(&mut self) -> Integer {
        self.pick(&ELEMENTS).unwrap_or(Integer::S32)
    }

    /// The least result: 0 for `.RELU`.
    fn floor(&mut self) -> i128 {
        if self.has("RELU") { 0 } else { i128::MIN }
    }

    /// `VIADD d, a, b`
    pub(super) fn packed_sum(&mut self) -> Decoded {
        let element = self.element();
        let saturates = self.has("ISAT");
        let result = self.target(32)?;
        let sources = self.sources(2, Kind::Word)?;
        if element.bits == 32 && !saturates {
            return on_words(result[0], sources, |a, b, _| a.wrapping_add(b));
        }
        let signs = [sign_of(&sources[0])?, sign_of(&sources[1])?];
        on_lanes(result, sources.map(Source::bare), move |values| {
            each_element(element, values, |[a, b, _]| {
                let sum = signs[0] * a + signs[1] * b;
                if saturates { element.saturate(sum) } else { sum }
            })
        })
    }

    /// `IMNMX`, `VIMNMX` and `VIMNMX3`. The last predicate is true for the minimum.
    pub(super) fn integer_extreme(&mut self, count: usize) -> Decoded {
        let element = self.element();
        let floor = self.floor();
        let leading = [self.flag(), self.flag()];
        let result = self.target(element.bits)?;
        let trailing = [self.flag(), self.flag()];
        let sources = self.sources(count, Kind::integer(element.bits))?;
        let minimum = self.predicate()?;
        ensure(self.predicate_or(Predicate::FALSE)? == Predicate::FALSE)?;
        if [leading, trailing] != [[Flag::SINK; 2]; 2] {
            ensure(count == 2 && sources == sources.map(Source::bare))?;
            let (flags, tells): (_, Telling) = match (element.bits, leading, trailing) {
                (16, [Flag::SINK, Flag::SINK], flags @ [p, q]) if p != q => (flags, halves_kept),
                (32, [Flag::SINK, Flag::SINK], flags @ [p, q]) if p == q => (flags, word_kept),
                (32 | 64, flags @ [p, q], [Flag::SINK, Flag::SINK]) if p != q && floor != 0 => (flags, first_taken),
                _ => return Err(Refusal::Form),
            };
            return Ok(Action::Compute(Box::new(move |registers, mask| {
                let [a, b, _] = sources.map(|source| registers.get_wide(&source));
                let minimum = registers.test(minimum);
                let best = |lane: usize| {
                    let each = |[a, b, _]: [i128; 3]| extreme(a, b, minimum.has(lane)).max(floor);
                    each_element(element, [a[lane], b[lane], 0], each)
                };
                let results = Lanes::from_fn(best);
                registers.set_wide(result, mask, &results);
                for (index, flag) in flags.into_iter().enumerate() {
                    let holds = |lane: usize| tells([a[lane], b[lane], results[lane]], minimum.has(lane))[index];
                    registers.set_flag(flag, mask, Mask::from_fn(holds));
                }
            })));
        }
        if element.bits == 32 && count == 2 && floor != 0 {
            let bias = u32::from(element.is_signed) << 31;
            return on_rows(
                #[inline(always)]
                move |registers, mask| {
                    let (a, b) = (registers.get(&sources[0]), registers.get(&sources[1]));
                    let minimum = registers.test(minimum);
                    let takes_a = |lane: usize| (a[lane] ^ bias < b[lane] ^ bias) == minimum.has(lane);
                    registers.set(
                        result[0],
                        mask,
                        &Lanes::from_fn(|lane| if takes_a(lane) { a[lane] } else { b[lane] }),
                    );
                },
            );
        }
        ensure(element.bits >= 32 || sources == sources.map(Source::bare))?;
        on_lanes_with(result, sources, minimum, move |values, is_minimum| {
            each_element(element, values, |elements| {
                elements[1..count].iter().fold(elements[0], |best, &next| extreme(best, next, is_minimum)).max(floor)
            })
        })
    }

    /// `VIADDMNMX d, a, b, c, p` compares the wrapped `a + b` with `c`.
    pub(super) fn extreme_of_sum(&mut self) -> Decoded {
        let element = self.element();
        let floor = self.floor();
        let result = self.target(32)?;
        let sources = self.sources(3, Kind::Word)?;
        let signs = [sign_of(&sources[0])?, sign_of(&sources[1])?];
        ensure(sources[2] == sources[2].bare())?;
        on_lanes_with(result, sources.map(Source::bare), self.predicate()?, move |values, is_minimum| {
            each_element(element, values, |[a, b, c]| {
                extreme(element.value((signs[0] * a + signs[1] * b) as u64), c, is_minimum).max(floor)
            })
        })
    }

    /// `VABSDIFF d, a, b, c` is `|a - b| + c`.
    pub(super) fn distance(&mut self) -> Decoded {
        let element = self.element();
        ensure(element.bits == 32)?;
        on_lanes(self.target(32)?, self.sources(3, Kind::Word)?, move |values| {
            each_element(element, values, |[a, b, c]| (a - b).abs() + c)
        })
    }

    /// `VABSDIFF4 d, a, b, c` gives the distance of each pair of bytes, or with `.ACC` adds them all to `c`.
    pub(super) fn byte_distances(&mut self) -> Decoded {
        let element = if self.has("U8") { Integer::unsigned(8) } else { Integer::signed(8) };
        let accumulates = self.has("ACC");
        on_lanes(self.target(32)?, self.sources(3, Kind::Word)?, move |values| {
            let distances = each_element(element, values, |[a, b, _]| (a - b).abs());
            if accumulates { distances.to_le_bytes().map(u64::from).iter().sum::<u64>() + values[2] } else { distances }
        })
    }
}
