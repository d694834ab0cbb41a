//! The numbers that a guessed launch holds.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg32;
use warpsmith_launch::ElementType;

/// What sort of numbers a launch gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    /// Counts and indices from 1 to 8.
    Small,
    /// Small counts as a kernel's own parameters, and anything in memory.
    Mixed,
    Boundary,
    Random,
    Zeros,
}

/// A stream of numbers in one style.
pub(super) struct Numbers {
    style: Style,
    random: Pcg32,
}

impl Numbers {
    /// Each `stream` of a seed has numbers of its own.
    pub(super) fn new(style: Style, seed: u64, stream: usize) -> Self {
        Self { style, random: Pcg32::new(seed, stream as u64) }
    }

    fn style(&mut self) -> Style {
        match self.style {
            Style::Mixed => [Style::Small, Style::Boundary, Style::Random][self.random.random_range(0..3)],
            style => style,
        }
    }

    fn pick<T: Copy + Default>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.random).copied().unwrap_or_default()
    }

    /// Bits above `width` may be set.
    pub(super) fn integer(&mut self, width: u32) -> u128 {
        let (sign, width) = (1u128 << (width - 1), u128::from(width));
        match self.style() {
            Style::Zeros => 0,
            Style::Boundary => self.pick(&[
                0,
                1,
                2,
                u128::MAX,
                u128::MAX - 1,
                sign,
                sign - 1,
                sign + 1,
                width - 1,
                width,
                255,
                1 << 16,
            ]),
            Style::Random => self.random.random(),
            _ => self.random.random_range(1..=8),
        }
    }

    pub(super) fn float(&mut self, ty: ElementType) -> u64 {
        let of = |number: f64| ty.float_bits(number).unwrap_or(0);
        let (infinity, sign) = (of(f64::INFINITY), of(-0.0));
        match self.style() {
            Style::Zeros => 0,
            Style::Boundary => {
                let sizes = [
                    0,
                    1,
                    infinity,
                    infinity - 1,
                    of(f64::NAN),
                    of(1.0),
                    of(1.0) + 1,
                    of(0.5),
                    of(2.5),
                    of(255.0),
                    of(2f64.powi(31)),
                ];
                self.pick(&sizes) | self.pick(&[0, sign])
            }
            Style::Random => of(self.random.random_range(-100.0..100.0)),
            _ => of(f64::from(self.random.random_range(1..=16)) / 4.0),
        }
    }
}
