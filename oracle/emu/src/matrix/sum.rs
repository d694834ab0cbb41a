//! D = A × B + C. PTX leaves the order and the precision of a float sum open. This one is made in `f64`, in which each
//! term is exact, along the row of A, and is rounded once. So it is the same with any vector instructions.

use std::cell::RefCell;

use warpsmith_launch::Simd;
use warpsmith_machine::vectorised;

use super::{Element, Operand};
use crate::alu::{Alu, Float, FloatOp, Format, Rounding};

/// Of a dense product, so many are made together.
const ROWS: usize = 4;
/// The columns of every product are a multiple of this.
const FEW: usize = 8;
const HALF_DIGITS: u32 = 11;
/// What sm_90 keeps of a sum of products of fp8, though its result is an `f32`.
const DIGITS_OF_BYTE_SUMS: u32 = 13;

thread_local! {
    /// Room for the numbers of C, A and B. To allocate it takes as long as a small product.
    static NUMBERS: RefCell<[Vec<f64>; 3]> = const { RefCell::new([const { Vec::new() }; 3]) };
}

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
    fn accumulate(&self, sums: &mut [f64], add: impl Fn(f64, f64, f64) -> f64) {
        for (row, sums) in sums.chunks_exact_mut(self.columns).enumerate() {
            let first = row * self.length;
            for (part, sums) in sums.as_chunks_mut::<FEW>().0.iter_mut().enumerate() {
                let mut running = *sums;
                for (index, &a) in self.left[first..][..self.length].iter().enumerate() {
                    let k = self.places.map_or(index, |places| places[first + index]);
                    add_row(&mut running, a, &self.right[k * self.columns + part * FEW..][..FEW], &add);
                }
                *sums = running;
            }
        }
    }

    /// The same for the products of a dense A, four rows at a time, which keeps the vector units busy.
    #[inline(always)]
    fn accumulate_dense(&self, sums: &mut [f64]) {
        let (length, parts) = (self.length, self.columns / FEW);
        let right = self.right.as_chunks::<FEW>().0;
        let bands = sums.as_chunks_mut::<FEW>().0.chunks_exact_mut(ROWS * parts);
        for (sums, left) in bands.zip(self.left.chunks_exact(ROWS * length)) {
            let row = |number: usize| &left[number * length..][..length];
            let (a, b, c, d) = (row(0), row(1), row(2), row(3));
            for part in 0..parts {
                let mut running = [sums[part], sums[parts + part], sums[2 * parts + part], sums[3 * parts + part]];
                for k in 0..length {
                    // Written as a loop over the rows, this is left as scalar code.
                    let (right, add) = (&right[k * parts + part], |sum, a, b| sum + a * b);
                    add_row(&mut running[0], a[k], right, add);
                    add_row(&mut running[1], b[k], right, add);
                    add_row(&mut running[2], c[k], right, add);
                    add_row(&mut running[3], d[k], right, add);
                }
                [sums[part], sums[parts + part], sums[2 * parts + part], sums[3 * parts + part]] = running;
            }
        }
    }
}

#[inline(always)]
fn add_row(sums: &mut [f64; FEW], a: f64, right: &[f64], add: impl Fn(f64, f64, f64) -> f64) {
    for (sum, &b) in sums.iter_mut().zip(right) {
        *sum = add(*sum, a, b);
    }
}

/// The greatest power of two of which `number` is a multiple.
fn last_digit(number: f64) -> f64 {
    let bits = number.abs().to_bits();
    match bits.trailing_zeros() {
        u64::BITS => f64::INFINITY,
        52.. => number.abs(),
        _ => number.abs() - f64::from_bits(bits & (bits - 1)),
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
        NUMBERS.with_borrow_mut(|[sums, of_left, of_right]| {
            vectorised(
                simd,
                #[inline(always)]
                || {
                    if let Some(addend) = addend {
                        addend.values(sums);
                    } else {
                        sums.clear();
                        sums.resize(left.lines * right.lines, 0.0);
                    }
                    left.values(of_left);
                    right.values_across_lines(of_right);
                    let factors =
                        Factors { left: of_left, length: left.length, places, right: of_right, columns: right.lines };
                    self.add_terms(result.packing.element, &factors, sums);
                    self.round(result, sums);
                },
            );
        });
    }

    /// For each position of a `result` of floats, whether a tensor core may give other bits than these: where the order or
    /// the precision of the sum can matter, and where it is not finite. Doubles are summed as the ISA says.
    pub(crate) fn open_sums(
        result: Element,
        [left, right]: [&Operand<'_>; 2],
        places: Option<&[usize]>,
        addend: Option<&Operand<'_>>,
    ) -> Vec<bool> {
        let count = left.lines * right.lines;
        let digits = match result {
            Element::Int(_) | Element::Float(Format::F64) => return Vec::new(),
            Element::Float(Format::F16) => HALF_DIGITS,
            Element::Float(_) if left.packing.element.bits() <= 8 => DIGITS_OF_BYTE_SUMS,
            Element::Float(_) => f32::MANTISSA_DIGITS,
        };
        let (mut addends, mut of_left, mut of_right) = (vec![0.0; count], Vec::new(), Vec::new());
        addend.inspect(|addend| addend.values(&mut addends));
        left.values(&mut of_left);
        right.values_across_lines(&mut of_right);
        let factors = Factors { left: &of_left, length: left.length, places, right: &of_right, columns: right.lines };
        let mut reach: Vec<f64> = addends.iter().map(|addend| addend.abs()).collect();
        factors.accumulate(&mut reach, |reach, a, b| reach + (a * b).abs());
        let mut unit: Vec<f64> = addends.into_iter().map(last_digit).collect();
        factors.accumulate(&mut unit, |unit, a, b| unit.min(last_digit(a * b)));
        let (least, most) = match result {
            Element::Float(Format::F16) => (2f64.powi(-24), 65504.0),
            _ => (f32::MIN_POSITIVE.into(), f32::MAX.into()),
        };
        let is_exact = |reach: f64, unit: f64| unit >= least && reach <= most && reach < unit * f64::from(1 << digits);
        reach.into_iter().zip(unit).map(|(reach, unit)| !is_exact(reach, unit)).collect()
    }

    #[inline(always)]
    fn add_terms(self, result: Element, factors: &Factors<'_>, sums: &mut [f64]) {
        match (result, self.term) {
            (Element::Float(format @ Format::F64), _) => {
                let fma = Alu::Float(Float { rounding: self.rounding, ..Float::plain(FloatOp::Fma, format) });
                factors.accumulate(sums, |sum, a, b| f64::from_bits(fma.eval([a, b, sum, 0.0].map(f64::to_bits)).0));
            }
            (_, Term::Xor) => factors.accumulate(sums, |sum, a, b| sum + (a - b).abs()),
            (_, Term::Product) if factors.places.is_none() && sums.len().is_multiple_of(ROWS * factors.columns) => {
                factors.accumulate_dense(sums);
            }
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
