//! D = A × B + C. PTX leaves the order and the precision of a float sum open. This one is made in `f64`, in which each
//! term is exact, along the row of A, and is rounded once. So it is the same with any vector instructions.

use warpsmith_launch::Simd;
use warpsmith_machine::vectorised;

use super::{Element, Operand};
use crate::alu::{Alu, Float, FloatOp, Format, Rounding};

/// So many sums of a row are made together, which keeps the vector units busy.
const MANY: usize = 32;
/// The columns of every product are a multiple of this.
const FEW: usize = 8;

/// What is summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Product,
    Xor,
}

/// How the terms of one element of D are made and added.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Summation {
    pub(crate) term: Term,
    pub(crate) saturate: bool,
    pub(crate) rounding: Rounding,
}

/// The numbers of A and B.
struct Factors<'a> {
    /// Row by row.
    left: &'a [f64],
    /// Of a row of `left`.
    length: usize,
    /// For a sparse A, the place of each number in its row.
    places: Option<&'a [usize]>,
    /// Row by row too.
    right: &'a [f64],
    columns: usize,
}

impl Factors<'_> {
    /// `add(sum, a, b)` adds one term.
    #[inline(always)]
    fn accumulate(&self, sums: &mut [f64], add: impl Fn(f64, f64, f64) -> f64 + Copy) {
        for (row, sums) in sums.chunks_exact_mut(self.columns).enumerate() {
            let (many, rest) = sums.as_chunks_mut::<MANY>();
            for (index, sums) in many.iter_mut().enumerate() {
                self.accumulate_part(row, index * MANY, sums, add);
            }
            for (index, sums) in rest.as_chunks_mut::<FEW>().0.iter_mut().enumerate() {
                self.accumulate_part(row, many.len() * MANY + index * FEW, sums, add);
            }
        }
    }

    #[inline(always)]
    fn accumulate_part<const COUNT: usize>(
        &self,
        row: usize,
        column: usize,
        sums: &mut [f64; COUNT],
        add: impl Fn(f64, f64, f64) -> f64,
    ) {
        let first = row * self.length;
        let mut running = *sums;
        for (index, &a) in self.left[first..][..self.length].iter().enumerate() {
            let k = self.places.map_or(index, |places| places[first + index]);
            for (sum, &b) in running.iter_mut().zip(&self.right[k * self.columns + column..][..COUNT]) {
                *sum = add(*sum, a, b);
            }
        }
        *sums = running;
    }
}

impl Summation {
    pub(crate) const PLAIN: Self = Self { term: Term::Product, saturate: false, rounding: Rounding::Nearest };

    /// Fills the words of `result`. `places` are those of a sparse `left`.
    pub(crate) fn multiply(
        self,
        simd: Simd,
        result: &mut Operand<'_>,
        [left, right]: [&Operand<'_>; 2],
        places: Option<&[usize]>,
        addend: Option<&Operand<'_>>,
    ) {
        vectorised(
            simd,
            #[inline(always)]
            || {
                let mut sums = match addend {
                    Some(addend) => addend.values(),
                    None => vec![0.0; left.lines * right.lines],
                };
                let factors = Factors {
                    left: &left.values(),
                    length: left.length,
                    places,
                    right: &right.values_across_lines(),
                    columns: right.lines,
                };
                self.add_terms(result.packing.element, &factors, &mut sums);
                self.round(result, &sums);
            },
        );
    }

    #[inline(always)]
    fn add_terms(self, result: Element, factors: &Factors<'_>, sums: &mut [f64]) {
        match (result, self.term) {
            (Element::Float(format @ Format::F64), _) => {
                let fma = Alu::Float(Float { rounding: self.rounding, ..Float::plain(FloatOp::Fma, format) });
                factors.accumulate(sums, |sum, a, b| f64::from_bits(fma.eval([a, b, sum, 0.0].map(f64::to_bits)).0));
            }
            (_, Term::Xor) => factors.accumulate(sums, |sum, a, b| sum + (a - b).abs()),
            (_, Term::Product) => factors.accumulate(sums, |sum, a, b| sum + a * b),
        }
    }

    #[inline(always)]
    fn round(self, result: &mut Operand<'_>, sums: &[f64]) {
        match result.packing.element {
            Element::Float(Format::F64) => result.fill(sums, f64::to_bits),
            Element::Float(Format::F32) => {
                let nan = Format::F32.nan() as u32;
                result.fill(sums, |sum| if sum.is_nan() { nan } else { (sum as f32).to_bits() }.into());
            }
            Element::Float(format) => result.fill(sums, |sum| format.round(sum, Rounding::Nearest)),
            Element::Int(_) if self.saturate => result.fill(sums, |sum| (sum as i32).cast_unsigned().into()),
            Element::Int(_) => result.fill(sums, |sum| (sum as i64 as u32).into()),
        }
    }
}
