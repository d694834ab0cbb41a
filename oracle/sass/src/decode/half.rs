//! Arithmetic on floats of 16 bits, two to a register.

use super::bits::selection;
use super::float::Operation;
use super::operands::Kind;
use super::{Decoded, Decoder, Refusal, on_lanes, on_lanes_with};
use crate::code::Content;
use crate::number::Format;
use crate::registers::{Predicate, Source};

/// Sources of two halves each.
#[derive(Clone, Copy)]
pub(super) struct Pairs {
    pub(super) sources: [Source; 3],
    /// For each source, the bits at which its low and its high number start.
    shifts: [[u32; 2]; 3],
}

impl Pairs {
    /// The low numbers of the sources for `half` 0, and the high ones for 1.
    pub(super) fn half(&self, values: [u64; 3], half: usize) -> [u64; 3] {
        std::array::from_fn(|index| values[index] >> self.shifts[index][half] & 0xffff)
    }

    pub(super) fn each_half(&self, values: [u64; 3], each: impl Fn([u64; 3]) -> u64) -> u64 {
        each(self.half(values, 1)) << 16 | each(self.half(values, 0))
    }
}

impl Decoder<'_> {
    pub(super) fn half_format(&mut self) -> Format {
        if self.has("BF16_V2") { Format::Bf16 } else { Format::F16 }
    }

    pub(super) fn pairs(&mut self, count: usize) -> Decoded<Pairs> {
        let mut pairs = Pairs { sources: [Source::ZERO; 3], shifts: [[0, 16]; 3] };
        for index in 0..count {
            let (source, suffix) = self.suffixed_source(Kind::Halves)?;
            // A suffix names the high number first. `N` negates.
            let negated = if suffix == "H0_NH1" { 1 << 31 } else { 0 };
            pairs.sources[index] = Source { flip: source.flip ^ negated, ..source };
            pairs.shifts[index] = match suffix {
                "" | "H1_H0" => [0, 16],
                "H0_H0" => [0, 0],
                "H1_H1" => [16, 16],
                "H0_NH1" => [16, 0],
                _ => return Err(Refusal::Form),
            };
        }
        Ok(pairs)
    }

    /// The values of `sources`, if they are all immediates.
    fn known(&self, sources: &[Source; 3]) -> Option<[u64; 3]> {
        let value = |source: &Source| match self.rows[source.rows[0].0 as usize] {
            Content::Immediate(bits) => Some(u64::from(bits) & source.keep ^ source.flip),
            _ => None,
        };
        Some([value(&sources[0])?, value(&sources[1])?, value(&sources[2])?])
    }

    /// `HADD2`, `HMUL2` and `HFMA2`. With `.F32` the low numbers give one float of 32 bits.
    pub(super) fn half_arithmetic(&mut self, name: &str) -> Decoded {
        // It names the unit that does the work.
        self.ignore(&["MMA"]);
        let operation = Operation::of(name);
        let format = self.half_format();
        let widens = self.has("F32");
        let mode = self.mode();
        let result = self.target(32)?;
        let pairs = self.pairs(operation.sources())?;
        let compute = move |values: [u64; 3]| {
            if widens {
                let numbers = pairs.half(values, 0).map(|bits| format.read(bits, mode.flushes));
                return Format::F32.write(operation.exact(numbers, mode.rounding), mode);
            }
            pairs.each_half(values, |halves| operation.rounded(format, halves, mode))
        };
        match self.known(&pairs.sources) {
            // ptxas often loads an integer in this way.
            Some(values) => selection(result, [self.constant(compute(values)), Source::ZERO], Predicate::TRUE),
            None => on_lanes(result, pairs.sources, compute),
        }
    }

    /// `FHADD` and `FHFMA`, in which only the last source and the result have 32 bits.
    pub(super) fn mixed_arithmetic(&mut self, name: &str) -> Decoded {
        let operation = Operation::of(name);
        let narrow = if self.has("BF16") { Format::Bf16 } else { Format::F16 };
        let mode = self.mode();
        let result = self.target(32)?;
        let last = operation.sources() - 1;
        let mut parts = [(Source::ZERO, 0); 3];
        for (index, part) in parts[..=last].iter_mut().enumerate() {
            *part = if index == last { (self.source(Kind::Single)?, 0) } else { self.part(Kind::Halves)? };
        }
        on_lanes(result, parts.map(|(source, _)| source), move |values| {
            let format = |index| if index == last { Format::F32 } else { narrow };
            let numbers =
                std::array::from_fn(|index| format(index).read(values[index] >> parts[index].1, mode.flushes));
            Format::F32.write(operation.exact(numbers, mode.rounding), mode)
        })
    }

    /// `HMNMX2`, and `VHMNMX` of three sources.
    pub(super) fn half_extreme(&mut self, count: usize) -> Decoded {
        let format = self.half_format();
        let extreme = self.extreme(format, count);
        let result = self.target(32)?;
        let pairs = self.pairs(count)?;
        let [a, b, c] = pairs.sources;
        on_lanes_with(
            result,
            [extreme.source(a)?, extreme.source(b)?, c],
            self.predicate()?,
            move |values, is_minimum| pairs.each_half(values, |halves| extreme.of(halves, is_minimum)),
        )
    }
}
