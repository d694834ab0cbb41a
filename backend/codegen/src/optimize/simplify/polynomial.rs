//! An index with its products multiplied out, so that two can be compared however the source groups their terms.

use warpsmith_ir::Value;

use super::Simplifier;
use crate::optimize::index::{Extension, Form, Term};

/// How many values of an index are read.
const MOST_VALUES: u32 = 64;

/// The most terms in a product.
const HIGHEST_DEGREE: usize = 4;

/// A product of terms.
#[derive(Clone, Copy)]
pub(super) struct Monomial {
    terms: [Term; HIGHEST_DEGREE],
    degree: usize,
}

/// Factors and the constant wrap at 64 bits.
pub(super) struct Polynomial {
    /// Each once, with its terms in order and a factor that is not zero.
    monomials: Vec<(Monomial, u64)>,
    pub constant: u64,
    /// How many more values may be read.
    budget: u32,
}

/// What lies between two polynomials, besides a constant.
#[derive(Clone, Copy)]
pub(super) enum Stride {
    Nothing,
    Multiple(Monomial, u64),
}

impl Monomial {
    pub(super) fn terms(&self) -> &[Term] {
        &self.terms[..self.degree]
    }

    fn with(mut self, position: usize, term: Term) -> Self {
        self.terms[position] = term;
        self
    }

    /// The last term takes the place of the one that goes.
    fn without(mut self, position: usize) -> Self {
        self.degree -= 1;
        self.with(position, self.terms[self.degree])
    }
}

impl Polynomial {
    pub(super) fn has_several_monomials(&self) -> bool {
        self.monomials.len() > 1
    }

    pub(super) fn contains(&self, monomial: &Monomial) -> bool {
        self.position(monomial).is_some()
    }

    /// `None` if more than one monomial differs.
    pub(super) fn stride_from(&self, other: &Polynomial) -> Option<Stride> {
        let mut stride = Stride::Nothing;
        let mut shared = 0;
        for (monomial, factor) in &self.monomials {
            let others = other.position(monomial).map_or(0, |position| other.monomials[position].1);
            shared += usize::from(others != 0);
            match (factor.wrapping_sub(others), stride) {
                (0, _) => {}
                (difference, Stride::Nothing) => stride = Stride::Multiple(*monomial, difference),
                _ => return None,
            }
        }
        match (other.monomials.len() - shared, stride) {
            (0, _) => Some(stride),
            (1, Stride::Nothing) => {
                let (monomial, factor) = other.monomials.iter().find(|(it, _)| self.position(it).is_none())?;
                Some(Stride::Multiple(*monomial, factor.wrapping_neg()))
            }
            _ => None,
        }
    }

    fn position(&self, monomial: &Monomial) -> Option<usize> {
        self.monomials.iter().position(|(other, _)| other.terms() == monomial.terms())
    }

    fn push(&mut self, mut monomial: Monomial, factor: u64) {
        if monomial.degree == 0 {
            self.constant = self.constant.wrapping_add(factor);
            return;
        }
        monomial.terms[..monomial.degree].sort_unstable();
        let Some(position) = self.position(&monomial) else { return self.monomials.push((monomial, factor)) };
        match self.monomials[position].1.wrapping_add(factor) {
            0 => _ = self.monomials.swap_remove(position),
            total => self.monomials[position].1 = total,
        }
    }
}

impl Simplifier<'_, '_, '_> {
    /// The sum of `indices`, unless it is too large to read.
    pub(super) fn polynomial(&self, indices: impl IntoIterator<Item = Value>) -> Option<Polynomial> {
        let mut sum = Polynomial { monomials: Vec::with_capacity(8), constant: 0, budget: MOST_VALUES };
        for index in indices {
            self.multiply_out(&mut sum, Monomial { terms: [Term::whole(index); HIGHEST_DEGREE], degree: 1 }, 0, 1)?;
        }
        Some(sum)
    }

    /// Adds `product * factor` to `sum`. The terms before the one at `next` have been found to be opaque.
    fn multiply_out(
        &self,
        sum: &mut Polynomial,
        mut product: Monomial,
        mut next: usize,
        mut factor: u64,
    ) -> Option<()> {
        while factor != 0 {
            let Some(&term) = product.terms().get(next) else {
                sum.push(product, factor);
                break;
            };
            sum.budget = sum.budget.checked_sub(1)?;
            match self.form(term) {
                Form::Constant(number) => {
                    product = product.without(next);
                    factor = factor.wrapping_mul(number);
                }
                Form::Affine(inner, times, constant) => {
                    if constant != 0 {
                        self.multiply_out(sum, product.without(next), next, factor.wrapping_mul(constant))?;
                    }
                    product.terms[next] = inner;
                    factor = factor.wrapping_mul(times);
                }
                Form::Sum(left, right) => {
                    self.multiply_out(sum, product.with(next, right), next, factor)?;
                    product.terms[next] = left;
                }
                Form::Difference(left, right) => {
                    self.multiply_out(sum, product.with(next, right), next, factor.wrapping_neg())?;
                    product.terms[next] = left;
                }
                Form::Product(left, right) if product.degree < HIGHEST_DEGREE && !is_narrow_stride(left, right) => {
                    product = product.with(next, left).with(product.degree, right);
                    product.degree += 1;
                }
                Form::Product(..) | Form::Opaque => {
                    if term.extension == Extension::Either {
                        product.terms[next].extension = Extension::Signed;
                    }
                    next += 1;
                }
            }
        }
        Some(())
    }
}

/// Whether this is a product such as `nx * ny`, beneath an extension. A step by it is cheap only while it is one word.
fn is_narrow_stride(left: Term, right: Term) -> bool {
    left.extension != Extension::None && matches!((left.value, right.value), (Value::Param(_), Value::Param(_)))
}
