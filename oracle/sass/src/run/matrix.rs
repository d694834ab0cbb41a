//! The instructions on matrices whose elements are spread over a warp. They lie in the registers as they do in PTX (ISA
//! 9.7.14.5): four lanes share a row of 8 rows, and each has one word of it.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Access, LANES, Lanes, Mask, Space, Stop};

use super::Turn;
use crate::code::{Address, Element, Fragment, Matrix, Product};
use crate::number::{Format, Mode, Number};

const ROWS: usize = 8;
const LANES_PER_ROW: usize = LANES / ROWS;
const ROW_BYTES: u32 = 16;

/// Of 8 by 8 halves.
fn transposed(words: &Lanes<u32>) -> Lanes<u32> {
    let half = |row: usize, column: usize| words[row * LANES_PER_ROW + column / 2] >> (16 * (column % 2)) & 0xffff;
    Lanes::from_fn(|lane| {
        let (row, column) = (lane / LANES_PER_ROW, 2 * (lane % LANES_PER_ROW));
        half(column + 1, row) << 16 | half(column, row)
    })
}

/// The sum, if every order of adding gives it exactly in `format`. A card's order and rounding are not known.
fn exact_sum(terms: &[f64], format: Format) -> Option<f64> {
    let last_digit = |term: &f64| {
        let bits = term.abs().to_bits();
        let zeros = (bits | 1 << 52).trailing_zeros();
        (bits >> 52) as i32 - 1075 + zeros as i32
    };
    let unit = terms.iter().filter(|term| **term != 0.0).map(last_digit).min().unwrap_or(0);
    let reach: f64 = terms.iter().map(|term| term.abs()).sum();
    let sum = terms.iter().fold(0.0, |sum, term| sum + term);
    let is_held = format.read(format.write(Number::from_host(sum), Mode::NEAREST), false).to_host() == sum;
    let fits = reach < 2f64.powi(unit + f32::MANTISSA_DIGITS as i32);
    (!reach.is_finite() || fits && is_held).then_some(sum)
}

impl Turn<'_, '_, '_> {
    pub(super) fn matrix(&mut self, matrix: &Matrix, mask: Mask) -> Result<(), Stop> {
        if !mask.is_full() {
            let message = "a matrix instruction by only a part of a warp";
            return Err(self.machine.fault(FaultKind::Undefined, mask, self.site, message));
        }
        let arranged = |words: &Lanes<u32>, transposes: bool| if transposes { transposed(words) } else { *words };
        let access = Access::new(Space::Shared, 4, self.site);
        match matrix {
            Matrix::Load { address, words, transposes } => {
                for (addresses, &row) in self.word_addresses(address, words.len())?.iter().zip(words) {
                    let mut values = Lanes::splat(0);
                    let loaded = self.machine.load(&access, mask, addresses, &mut values)?;
                    self.registers.set(row, mask, &arranged(&values, *transposes));
                    self.check_race(loaded)?;
                }
            }
            Matrix::Store { address, words, transposes } => {
                for (addresses, &row) in self.word_addresses(address, words.len())?.iter().zip(words) {
                    self.machine.store(&access, mask, addresses, &arranged(self.registers.row(row), *transposes))?;
                }
            }
            Matrix::Transpose { result, source } => {
                self.registers.set(*result, mask, &transposed(self.registers.row(*source)));
            }
            Matrix::Multiply(product) => self.multiply(product)?,
        }
        Ok(())
    }

    /// For each of `count` matrices, where each lane's word is. Each 8 lanes give the rows of one matrix.
    fn word_addresses(&self, address: &Address, count: usize) -> Result<Vec<Lanes<u64>>, Stop> {
        let rows = self.addresses(address);
        let row_access = Access::new(Space::Shared, ROW_BYTES, self.site);
        for lane in 0..ROWS * count {
            self.machine.map().check_range(&row_access, lane, rows[lane], ROW_BYTES.into())?;
        }
        let word =
            |matrix: usize, lane: usize| rows[ROWS * matrix + lane / LANES_PER_ROW] + 4 * (lane % LANES_PER_ROW) as u64;
        Ok((0..count).map(|matrix| Lanes::from_fn(|lane| word(matrix, lane))).collect())
    }

    /// Element number `index` of `lane`. Every integer of 32 bits is an `f64` too.
    fn element(&self, fragment: &Fragment, lane: usize, index: usize) -> f64 {
        let start = index * fragment.element.bits() as usize;
        let bits = self.registers.row(fragment.words[start / 32])[lane] >> (start % 32);
        match fragment.element {
            Element::Float(format) => format.read(bits.into(), false).to_host(),
            Element::Tf32 => Format::Tf32.read((bits >> (32 - Format::Tf32.bits())).into(), false).to_host(),
            Element::Integer { bits: width, is_signed: true } => ((bits << (32 - width)) as i32 >> (32 - width)).into(),
            Element::Integer { bits: width, is_signed: false } => (bits << (32 - width) >> (32 - width)).into(),
        }
    }

    /// The rows of A, or the columns of B, one after another.
    fn factor(&self, fragment: &Fragment, lines: usize, depth: usize) -> Vec<f64> {
        let per_word = 32 / fragment.element.bits() as usize;
        let element = |(line, k): (usize, usize)| {
            let word = k / (per_word * LANES_PER_ROW) * (lines / ROWS) + line / ROWS;
            let lane = line % ROWS * LANES_PER_ROW + k / per_word % LANES_PER_ROW;
            self.element(fragment, lane, word * per_word + k % per_word)
        };
        (0..lines).flat_map(|line| (0..depth).map(move |k| (line, k))).map(element).collect()
    }

    fn multiply(&mut self, product: &Product) -> Result<(), Stop> {
        let Product { rows, depth, c, .. } = product;
        let a = self.factor(&product.a, *rows, *depth);
        let b = self.factor(&product.b, ROWS, *depth);
        let mut results = vec![Lanes::splat(0); product.d.len()];
        let mut terms = Vec::new();
        for (lane, index) in (0..LANES).flat_map(|lane| (0..rows / 4).map(move |index| (lane, index))) {
            let row = lane / LANES_PER_ROW + ROWS * (index / 2);
            let column = 2 * (lane % LANES_PER_ROW) + index % 2;
            terms.clear();
            terms.extend((0..*depth).map(|k| a[row * depth + k] * b[column * depth + k]));
            terms.push(self.element(c, lane, index));
            let bits = match c.element {
                Element::Float(format) => {
                    let inexact = || Stop::not_modelled("the rounding of a sum in `HMMA`", self.site);
                    format.write(Number::from_host(exact_sum(&terms, format).ok_or_else(inexact)?), Mode::NEAREST)
                        as u32
                }
                _ => terms.iter().sum::<f64>() as i64 as u32,
            };
            let start = index * c.element.bits() as usize;
            results[start / 32][lane] |= bits << (start % 32);
        }
        product.d.iter().zip(&results).for_each(|(&row, values)| self.registers.set(row, Mask::ALL, values));
        Ok(())
    }
}
