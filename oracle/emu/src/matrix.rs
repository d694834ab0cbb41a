//! `mma.sync`: which lane holds which element of each matrix, and the product.

use warpsmith_machine::LANES;

use crate::alu::{Alu, Clamp, Float, FloatOp, Format, Int, Rounding, Ty};

/// Every shape that is modelled has so many columns.
const COLUMNS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    Int(Int),
    Float(Format),
}

impl Element {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        match (name, Ty::from_name(name)) {
            ("b1", _) => Some(Self::Int(Int::unsigned(1))),
            ("u4", _) => Some(Self::Int(Int::unsigned(4))),
            ("s4", _) => Some(Self::Int(Int::signed(4))),
            (_, Some(Ty::Int(int @ Int { bits: 8 | 32, .. }))) => Some(Self::Int(int)),
            (_, Some(Ty::Float(format))) => Some(Self::Float(format)),
            _ => None,
        }
    }

    pub(crate) fn bits(self) -> usize {
        match self {
            Self::Int(int) => int.bits.into(),
            Self::Float(format) => format.bits() as usize,
        }
    }

    fn per_register(self) -> usize {
        (32 / self.bits()).max(1)
    }

    /// Every integer that `mma` reads or gives is exact in `f64`.
    fn read(self, bits: u64) -> f64 {
        match self {
            Self::Int(int) => int.value(bits) as f64,
            Self::Float(format) => format.read(bits, false),
        }
    }
}

/// What is summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Product,
    Xor,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mma {
    /// M
    pub(crate) rows: u8,
    /// K
    pub(crate) depth: u16,
    /// Of D, A, B and C.
    pub(crate) elements: [Element; 4],
    pub(crate) term: Term,
    pub(crate) saturate: bool,
    pub(crate) rounding: Rounding,
}

impl Mma {
    /// How many registers each lane gives to D, A, B and C; `None` if no such instruction is modelled.
    pub(crate) fn registers(self) -> Option<[usize; 4]> {
        let (rows, depth, [d, a, b, c]) = (usize::from(self.rows), usize::from(self.depth), self.elements);
        let steps = depth / (4 * a.per_register());
        let is_known = matches!(rows, 8 | 16) && matches!(steps, 1 | 2 | 4) && depth == steps * 4 * a.per_register();
        let sums = |element: Element| rows / 4 / element.per_register();
        (is_known && a.bits() == b.bits() && d.bits() >= 16 && c.bits() >= 16)
            .then(|| [sums(d), steps * rows / 8, steps, sums(c)])
    }

    /// `register(which, index, lane)` reads a fragment, numbered as in `elements`. Returns D by register and lane.
    ///
    /// PTX leaves the order and the precision of a float sum open. This one is in `f64`, and is rounded once.
    pub(crate) fn multiply(self, register: impl Fn(usize, usize, usize) -> u64) -> [[u64; LANES]; 4] {
        let (rows, depth, [d, _, _, c]) = (usize::from(self.rows), usize::from(self.depth), self.elements);
        let left = self.lines(1, rows, &register);
        let right = self.lines(2, COLUMNS, &register);
        let mut result = [[0; LANES]; 4];
        for (index, lane) in (0..rows / 4).flat_map(|index| (0..LANES).map(move |lane| (index, lane))) {
            let (row, column) = (lane / 4 + 8 * (index / 2), lane % 4 * 2 + index % 2);
            let start = c.read(register(3, index / c.per_register(), lane) >> (index % c.per_register() * c.bits()));
            let sum = self.sum(start, &left[row * depth..][..depth], &right[column * depth..][..depth]);
            result[index / d.per_register()][lane] |= sum << (index % d.per_register() * d.bits());
        }
        result
    }

    /// The `count` rows of A, or columns of B, one after the other.
    fn lines(self, which: usize, count: usize, register: &impl Fn(usize, usize, usize) -> u64) -> Vec<f64> {
        let (element, halves, depth) = (self.elements[which], count / 8, usize::from(self.depth));
        let packed = element.per_register();
        let at = |line: usize, k: usize| {
            let bits = register(which, k / (4 * packed) * halves + line / 8, line % 8 * 4 + k / packed % 4);
            element.read(bits >> (k % packed * element.bits()))
        };
        (0..count * depth).map(|position| at(position / depth, position % depth)).collect()
    }

    fn sum(self, start: f64, left: &[f64], right: &[f64]) -> u64 {
        let pairs = left.iter().zip(right);
        let term = |(a, b): (&f64, &f64)| if self.term == Term::Xor { (a - b).abs() } else { a * b };
        match self.elements[0] {
            Element::Float(format @ Format::F64) => {
                let fma = Alu::Float(Float {
                    op: FloatOp::Fma,
                    format,
                    pair: false,
                    rounding: self.rounding,
                    clamp: Clamp::default(),
                });
                pairs.fold(start.to_bits(), |sum, (a, b)| fma.eval([a.to_bits(), b.to_bits(), sum, 0]).0)
            }
            Element::Float(format) => {
                format.round(pairs.map(term).fold(start, |sum, term| sum + term), Rounding::Nearest)
            }
            Element::Int(int) => {
                let sum = (start + pairs.map(term).sum::<f64>()) as i128;
                int.cut(if self.saturate { int.saturate(sum) } else { sum } as u64)
            }
        }
    }
}
