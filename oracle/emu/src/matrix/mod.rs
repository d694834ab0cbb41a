//! Matrix products, whichever instruction asks for them. Each of A, B, C and D is an [`Operand`]: the words that it
//! takes up in registers or in memory, and the way from those to its elements.

mod element;
mod grouping;
mod operand;
mod sparse;
mod sum;

pub(crate) use self::element::{CHUNK, Element, Packing, ScaleFormat};
pub(crate) use self::grouping::Grouping;
pub(crate) use self::operand::{Operand, Order, Source};
pub(crate) use self::sparse::Sparsity;
pub(crate) use self::sum::{Summation, Term};
