//! `cvt`.

use super::{Clamp, Format, Int, Rounding, Ty, low_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Convert {
    pub(crate) to: Ty,
    pub(crate) from: Ty,
    pub(crate) rounding: Rounding,
    /// Whether the rounding is to a whole number: `.rni` and the like.
    pub(crate) integral: bool,
    /// `flush` touches only `f32`, and `unit` is `.sat` for integers too.
    pub(crate) clamp: Clamp,
}

impl Convert {
    /// With no modifiers.
    pub(crate) fn exact(to: Ty, from: Ty) -> Self {
        Self { to, from, rounding: Rounding::Nearest, integral: false, clamp: Clamp::default() }
    }

    /// Whether it only cuts or extends an integer.
    pub(crate) fn only_resizes(self) -> bool {
        matches!((self.to, self.from), (Ty::Int(_), Ty::Int(_))) && !self.clamp.unit
    }

    /// A signed result is extended to 64 bits, since its register may be wider than its type.
    pub(super) fn eval(self, [a, b, ..]: [u64; 4]) -> u64 {
        match (self.to, self.from) {
            (Ty::FloatPair(to), Ty::FloatPair(from)) => self.scalar(a >> from.bits()) << to.bits() | self.scalar(a),
            (Ty::FloatPair(to), _) => self.scalar(a) << to.bits() | self.scalar(b),
            _ => self.scalar(a),
        }
    }

    /// On the way up, each number is multiplied by a factor of its own. On the way down, both are flushed and then
    /// divided by one.
    pub(super) fn eval_scaled(self, [a, b, c, _]: [u64; 4]) -> u64 {
        let (to, from, [high, low, factors]) = match (self.to, self.from) {
            (Ty::FloatPair(to), Ty::FloatPair(from)) => (to, from, [a >> from.bits(), a, b]),
            (Ty::FloatPair(to), Ty::Float(from)) => (to, from, [a, b, c]),
            _ => return 0,
        };
        let number = |source: u64, factor: u64| match to {
            Format::Bf16 => from.read(source, false) * Format::Ue8m0.read(factor, false),
            _ => from.read(source, true) / Format::Ue8m0.read(factors, false),
        };
        self.between_floats(to, number(high, factors >> 8)) << to.bits() | self.between_floats(to, number(low, factors))
    }

    fn scalar(self, source: u64) -> u64 {
        match (self.to, self.from) {
            (Ty::Int(to) | Ty::IntPair(to), Ty::Int(from) | Ty::IntPair(from)) => {
                let value = from.value(source);
                (if self.clamp.unit { to.saturate(value) } else { to.value(value as u64) }) as u64
            }
            (Ty::Float(to) | Ty::FloatPair(to), Ty::Int(from) | Ty::IntPair(from)) => {
                let value = from.value(source);
                to.clamp(to.round_scaled(value < 0, value.unsigned_abs() as u64, 0, self.rounding), self.clamp_of(to))
            }
            (Ty::Int(to) | Ty::IntPair(to), Ty::Float(from) | Ty::FloatPair(from)) => match self.read(from, source) {
                value if !value.is_nan() => to.saturate(value as i128) as u64,
                _ if from == Format::F64 || to.bits == 64 => to.value(1 << (to.bits - 1)) as u64,
                _ => 0,
            },
            (Ty::Float(to) | Ty::FloatPair(to), Ty::Float(from) | Ty::FloatPair(from)) => {
                self.between_floats(to, self.read(from, source))
            }
        }
    }

    fn clamp_of(self, format: Format) -> Clamp {
        Clamp { flush: self.clamp.flush && format == Format::F32, ..self.clamp }
    }

    fn read(self, format: Format, source: u64) -> f64 {
        let value = format.read(source, self.clamp_of(format).flush);
        match () {
            // What the host does to a NaN depends on the host.
            _ if value.is_nan() && format == Format::F32 => {
                f64::from_bits((source >> 31 & 1) << 63 | 0x7ff << 52 | (source & low_bits(23)) << 29)
            }
            _ if value.is_nan() || !self.integral => value,
            _ => self.rounding.to_integer(value),
        }
    }

    fn between_floats(self, to: Format, value: f64) -> u64 {
        let bits = to.round(value, self.rounding);
        if to == Format::Ue8m0 && self.clamp.finite && !value.is_nan() {
            return bits.min(to.nan() - 1);
        }
        to.clamp(bits, self.clamp_of(to))
    }
}

/// `cvt` between a pair of floats and `s2f6x2`, whose bytes count 64ths. The last source has a scale factor for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FixedPoint {
    /// From two `f32`, or from a `bf16x2`.
    Down { from: Format, rounding: Rounding, relu: bool },
    /// To `bf16x2`.
    Up(Clamp),
}

impl FixedPoint {
    const UNITS: f64 = 64.0;

    pub(super) fn eval(self, [a, b, c, _]: [u64; 4]) -> u64 {
        let (high, low, factors, bits) = match self {
            Self::Down { from: Format::F32, .. } => (a, b, c, 8),
            Self::Down { .. } => (a >> 16, a, b, 8),
            Self::Up(_) => (a >> 8, a, b, 16),
        };
        self.scalar(high, Format::Ue8m0.read(factors >> 8, false)) << bits
            | self.scalar(low, Format::Ue8m0.read(factors, false))
    }

    fn scalar(self, source: u64, factor: f64) -> u64 {
        match self {
            Self::Down { from, rounding, relu } => {
                let units = rounding.to_integer(from.read(source, false) * Self::UNITS / factor);
                // The cast saturates.
                let byte = if units.is_nan() { i8::MAX } else { units as i8 };
                if relu && byte < 0 { 0 } else { byte.cast_unsigned().into() }
            }
            Self::Up(clamp) => {
                let value = f64::from(source as i8) / Self::UNITS * factor;
                Format::Bf16.clamp(Format::Bf16.round(value, Rounding::Nearest), clamp)
            }
        }
    }
}

/// One number of `cvt.rs`. The sources are an `f32`, the random bits, and the parts of the result that are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stochastic {
    pub(crate) to: Format,
    pub(crate) clamp: Clamp,
    /// In the result, from its low end.
    pub(crate) position: u32,
}

impl Stochastic {
    /// What the random bits add to the number, in units of its last place (ISA 9.7.9.21). Two narrow numbers share 16
    /// bits, and the upper one takes them in reverse. The ISA has that in figures only.
    fn dither(self, random: u32) -> f64 {
        let Self { to, position, .. } = self;
        let shared = match to {
            Format::F16 => (random >> (16 * position) << 3) as u16,
            Format::Bf16 => (random >> (16 * position)) as u16,
            Format::E2m1 => u16::from_le_bytes([0, 2].map(|byte| random.to_le_bytes()[byte + position as usize / 2])),
            _ => (random >> (16 * (position / 2))) as u16,
        };
        let own = if to.bits() < 16 && position % 2 == 1 { shared.reverse_bits() } else { shared };
        f64::from(own) / 65536.0
    }

    pub(super) fn eval(self, [source, random, done, _]: [u64; 4]) -> u64 {
        let convert = Convert { clamp: self.clamp, ..Convert::exact(Ty::Float(self.to), Ty::Float(Format::F32)) };
        let mut value = Format::F32.read(source, false);
        if value.is_finite() {
            let unit = self.to.spacing(value.abs());
            value = ((value.abs() / unit + self.dither(random as u32)).floor() * unit).copysign(value);
        }
        done | convert.between_floats(self.to, value) << (self.position * self.to.bits())
    }
}

/// `cvt.pack`: two `s32` saturated to this type, below the low bits of the third source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pack(pub(crate) Int);

impl Pack {
    pub(super) fn eval(self, [a, b, c, _]: [u64; 4]) -> u64 {
        let Self(to) = self;
        let narrow = |source| to.cut(to.saturate(Int::S32.value(source)) as u64);
        Int::U32.cut((c << to.bits | narrow(a)) << to.bits | narrow(b))
    }
}
