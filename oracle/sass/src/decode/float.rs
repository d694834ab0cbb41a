//! Arithmetic on floats of 32 and 64 bits. The host does what is rounded to nearest, and [`Number`] the rest.

use warpsmith_machine::{Lanes, Mask};

use super::bits::selection;
use super::operands::Kind;
use super::{Decoded, Decoder, Refusal, ensure, map_lanes, on_lanes, on_lanes_with, on_rows};
use crate::code::Action;
use crate::number::{Format, Mode, Number, Rounding};
use crate::registers::{Predicate, Source};
use crate::{Estimate, elementary};

/// What `f64` arithmetic gives for an invalid operation.
const INVALID_DOUBLE: u64 = 0xfff8 << 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Add,
    Multiply,
    Fused,
}

impl Operation {
    /// Of an opcode such as `FADD` or `HFMA2`.
    pub(super) fn of(name: &str) -> Self {
        match name {
            _ if name.contains("ADD") => Self::Add,
            _ if name.contains("MUL") => Self::Multiply,
            _ => Self::Fused,
        }
    }

    pub(super) fn sources(self) -> usize {
        if self == Self::Fused { 3 } else { 2 }
    }

    pub(super) fn exact(self, [a, b, c]: [Number; 3], rounding: Rounding) -> Number {
        match self {
            Self::Add => a.plus(b, rounding),
            Self::Multiply => a.times(b),
            Self::Fused => a.times(b).plus(c, rounding),
        }
    }

    pub(super) fn rounded(self, format: Format, values: [u64; 3], mode: Mode) -> u64 {
        format.write(self.exact(values.map(|bits| format.read(bits, mode.flushes)), mode.rounding), mode)
    }
}

/// The NaN that `f64` arithmetic gives: that of the second source, the third or the first, made quiet.
fn double_nan([a, b, c]: [u64; 3]) -> u64 {
    let source = [b, c, a].into_iter().find(|&bits| Format::F64.is_nan(bits));
    source.map_or(INVALID_DOUBLE, |bits| Format::F64.quiet_nan(Format::F64, bits))
}

/// How a minimum or a maximum treats NaNs, signs and subnormal numbers.
#[derive(Clone, Copy)]
pub(super) struct Extreme {
    format: Format,
    count: usize,
    flushes: bool,
    keeps_nan: bool,
    /// `.XORSIGN`: it compares magnitudes, and the result has the sign of the sources' product.
    multiplies_signs: bool,
}

impl Extreme {
    pub(super) fn of(self, values: [u64; 3], is_minimum: bool) -> u64 {
        let format = self.format;
        let kept = if self.multiplies_signs { format.nan() } else { format.mask() };
        let [first, rest @ ..] = values.map(|bits| format.flushed(bits, self.flushes) & kept);
        let better = |best: u64, &next: &u64| format.extreme(best, next, is_minimum, self.keeps_nan);
        let best = rest[..self.count - 1].iter().fold(first, better);
        if self.multiplies_signs && !format.is_nan(best) {
            best | (values[0] ^ values[1]) & format.sign()
        } else {
            best
        }
    }

    /// `.XORSIGN` sees the signs that `|…|` hides.
    pub(super) fn source(self, source: Source) -> Decoded<Source> {
        ensure(!self.multiplies_signs || source.keep != u64::MAX)?;
        Ok(if self.multiplies_signs { Source { keep: u64::MAX, ..source } } else { source })
    }
}

impl Decoder<'_> {
    /// The rounding and the clamps that the modifiers name.
    pub(super) fn mode(&mut self) -> Mode {
        use Rounding::*;
        let roundings =
            [("RN", Nearest), ("RZ", Zero), ("RM", Down), ("RP", Up), ("TRUNC", Zero), ("FLOOR", Down), ("CEIL", Up)];
        Mode {
            rounding: self.pick(&roundings).unwrap_or(Nearest),
            flushes: self.has("FTZ"),
            saturates: self.has("SAT"),
            rectifies: self.has("RELU"),
            stays_finite: self.has("SATFINITE"),
        }
    }

    /// `FADD`, `FMUL` and `FFMA`. A product may be scaled by a power of two before it is rounded.
    pub(super) fn float_arithmetic(&mut self, name: &str) -> Decoded {
        let operation = Operation::of(name);
        let mode = self.mode();
        let scale = self.pick(&[("D8", -3), ("D4", -2), ("D2", -1), ("M2", 1), ("M4", 2), ("M8", 3)]).unwrap_or(0);
        let result = self.target(32)?;
        let sources = self.sources(operation.sources(), Kind::Single)?;
        let exactly = move |values: [u64; 3]| {
            let exact = operation.exact(values.map(|bits| Format::F32.read(bits, mode.flushes)), mode.rounding);
            Format::F32.write(exact.scaled(scale), mode)
        };
        if scale != 0 || (Mode { flushes: false, ..mode }) != Mode::NEAREST {
            return on_lanes(result, sources, exactly);
        }
        on_rows(
            #[inline(always)]
            move |registers, mask| {
                let (a, b, c) = (registers.get(&sources[0]), registers.get(&sources[1]), registers.get(&sources[2]));
                let number = f32::from_bits;
                let numbers = match operation {
                    Operation::Add => Lanes::from_fn(|lane| number(a[lane]) + number(b[lane])),
                    Operation::Multiply => Lanes::from_fn(|lane| number(a[lane]) * number(b[lane])),
                    Operation::Fused => {
                        Lanes::from_fn(|lane| number(a[lane]).mul_add(number(b[lane]), number(c[lane])))
                    }
                };
                let bits = |number: f32| if number.is_nan() { Format::F32.nan() as u32 } else { number.to_bits() };
                let values = Lanes::from_fn(|lane| bits(numbers[lane]));
                // The host does not flush, so a lane with a number that is nearly zero is done exactly.
                let is_tiny = |bits: u32| (bits << 1).wrapping_sub(1) < f32::MIN_POSITIVE.to_bits() << 1;
                let has_tiny =
                    |lane: usize| is_tiny(a[lane]) | is_tiny(b[lane]) | is_tiny(c[lane]) | is_tiny(values[lane]);
                let slow = if mode.flushes { mask & Mask::from_fn(has_tiny) } else { Mask::NONE };
                registers.set(result[0], mask - slow, &values);
                if !slow.is_empty() {
                    map_lanes(registers, slow, result, &sources, Predicate::TRUE, &|values, _| exactly(values));
                }
            },
        )
    }

    /// `FADD2`, `FMUL2` and `FFMA2`, on two floats in a pair of registers.
    pub(super) fn paired_arithmetic(&mut self, name: &str) -> Decoded {
        let operation = Operation::of(name);
        let mode = self.mode();
        let result = self.target(64)?;
        let mut sources = [Source::ZERO; 3];
        for slot in &mut sources[..operation.sources()] {
            let (mut source, suffix) = self.suffixed_source(Kind::Singles)?;
            // `.NP` negates the high float, after any swap.
            let order = suffix.strip_suffix(".NP").inspect(|_| source.flip ^= 1 << 63).unwrap_or(suffix);
            match order {
                "" | "F32" | "F32x2.HI_LO" => {}
                "F32x2.LO_HI" => source.rows.reverse(),
                _ => return Err(Refusal::Form),
            }
            *slot = source;
        }
        on_lanes(result, sources, move |values| {
            let at = |shift: u32| operation.rounded(Format::F32, values.map(|bits| bits >> shift), mode) << shift;
            at(0) | at(32)
        })
    }

    /// `DADD`, `DMUL` and `DFMA`
    pub(super) fn double_arithmetic(&mut self, name: &str) -> Decoded {
        let operation = Operation::of(name);
        let mode = self.mode();
        let result = self.target(64)?;
        let sources = self.sources(operation.sources(), Kind::Double)?;
        if mode != Mode::NEAREST {
            return on_lanes(result, sources, move |values| match operation.rounded(Format::F64, values, mode) {
                bits if Format::F64.is_nan(bits) => double_nan(values),
                bits => bits,
            });
        }
        on_rows(
            #[inline(always)]
            move |registers, mask| {
                let [a, b, c] = &sources;
                let (a, b, c) = (registers.get_wide(a), registers.get_wide(b), registers.get_wide(c));
                let number = f64::from_bits;
                let numbers = match operation {
                    Operation::Add => Lanes::from_fn(|lane| number(a[lane]) + number(b[lane])),
                    Operation::Multiply => Lanes::from_fn(|lane| number(a[lane]) * number(b[lane])),
                    Operation::Fused => {
                        Lanes::from_fn(|lane| number(a[lane]).mul_add(number(b[lane]), number(c[lane])))
                    }
                };
                let mut values = Lanes::from_fn(|lane| numbers[lane].to_bits());
                for lane in (mask & Mask::from_fn(|lane| numbers[lane].is_nan())).lanes() {
                    values[lane] = double_nan([a[lane], b[lane], c[lane]]);
                }
                registers.set_wide(result, mask, &values);
            },
        )
    }

    pub(super) fn extreme(&mut self, format: Format, count: usize) -> Extreme {
        Extreme {
            format,
            count,
            flushes: self.has("FTZ"),
            keeps_nan: self.has("NAN"),
            multiplies_signs: self.has("XORSIGN"),
        }
    }

    /// `FMNMX d, a, b, p` and `FMNMX3`. The predicate is true for the minimum.
    pub(super) fn float_extreme(&mut self, count: usize) -> Decoded {
        let extreme = self.extreme(Format::F32, count);
        let result = self.target(32)?;
        let [a, b, c] = self.sources(count, Kind::Single)?;
        let sources = [extreme.source(a)?, extreme.source(b)?, c];
        on_lanes_with(result, sources, self.predicate()?, move |values, is_minimum| extreme.of(values, is_minimum))
    }

    /// `FSEL` copies bits, NaNs too: ptxas uses it on the halves of doubles.
    pub(super) fn float_select(&mut self) -> Decoded {
        let flushes = self.has("FTZ");
        let result = self.target(32)?;
        let sources @ [a, b, _] = self.sources(2, Kind::Single)?;
        let predicate = self.predicate()?;
        if flushes {
            return on_lanes_with(result, sources, predicate, |[a, b, _], holds| {
                Format::F32.flushed(if holds { a } else { b }, true)
            });
        }
        selection(result, [a, b], predicate)
    }

    /// `FCHK p, a, b` sends `a / b` to the slow path, which is right for all numbers. The bounds on the exponents are
    /// those reported of one card, so one estimate does without them.
    pub(super) fn check_division(&mut self) -> Decoded {
        let flag = self.flag();
        let [a, b, _] = self.sources(2, Kind::Single)?;
        Ok(Action::Compute(Box::new(move |registers, mask| {
            let (a, b) = (registers.get(&a), registers.get(&b));
            let has_fast_path = registers.estimate() != Estimate::AwayFromZero;
            let is_fast = Mask::from_fn(|lane| {
                let [a, b] = [a[lane], b[lane]].map(|bits| (bits >> 23 & 0xff) as i32);
                has_fast_path && (25..=254).contains(&a) && (2..=251).contains(&b) && (-124..=126).contains(&(a - b))
            });
            registers.set_flag(flag, mask, !is_fast);
        })))
    }

    /// `MUFU`. Only a card knows its last bits, so the true value is rounded as the run's [`Estimate`] says.
    pub(super) fn approximate(&mut self) -> Decoded {
        type Function = fn(f64) -> f64;
        let reciprocal_root: Function = |x| x.sqrt().recip();
        let functions: [(&str, (Function, Format)); 10] = [
            ("RCP", (f64::recip, Format::F32)),
            ("RSQ", (reciprocal_root, Format::F32)),
            ("SQRT", (f64::sqrt, Format::F32)),
            ("EX2", (elementary::exp2, Format::F32)),
            ("LG2", (elementary::log2, Format::F32)),
            ("SIN", (elementary::sin_of_turns, Format::F32)),
            ("COS", (elementary::cos_of_turns, Format::F32)),
            ("TANH", (elementary::tanh, Format::F32)),
            ("RCP64H", (f64::recip, Format::F64High)),
            ("RSQ64H", (reciprocal_root, Format::F64High)),
        ];
        let keeps_subnormals = self.current.modifiers.iter().any(|word| matches!(*word, "TANH" | "F16"));
        let (function, wide) = self.require(&functions)?;
        let format = self.pick(&[("F16", Format::F16), ("BF16", Format::Bf16)]).unwrap_or(wide);
        let result = self.target(32)?;
        let (source, shift) = self.part(if format.bits() == 16 { Kind::Halves } else { Kind::Single })?;
        Ok(Action::Compute(Box::new(move |registers, mask| {
            let estimate = registers.estimate();
            map_lanes(
                registers,
                mask,
                result,
                &[source, Source::ZERO, Source::ZERO],
                Predicate::TRUE,
                &|[a, ..], _| {
                    let value = Number::from_host(function(format.read(a >> shift, !keeps_subnormals).to_host()));
                    let rounding = match estimate {
                        Estimate::Nearest => Rounding::Nearest,
                        Estimate::TowardZero => Rounding::Zero,
                        Estimate::AwayFromZero if value.is_negative => Rounding::Down,
                        Estimate::AwayFromZero => Rounding::Up,
                    };
                    format.write(value, Mode { rounding, flushes: !keeps_subnormals, ..Mode::NEAREST })
                },
            );
        })))
    }
}
