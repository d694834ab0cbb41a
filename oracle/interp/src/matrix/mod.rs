//! Matrix products, whatever instruction asks for them and wherever their elements lie: D = A × B + C.
//!
//! A *line* is a row of A, C or D, or a column of B. A matrix is kept line after line.

mod element;
mod sparse;
mod sum;

use warpsmith_machine::LANES;

pub(crate) use self::element::Element;
pub(crate) use self::sparse::Sparsity;
pub(crate) use self::sum::{Summation, Term};
use crate::code::{Item, Items};

/// A product whose matrices are spread over the registers of a warp: `mma` or `wmma`.
#[derive(Clone, Debug)]
pub(crate) struct WarpProduct {
    /// M, N and K. Where the fragments have more elements than that, they hold several products, one after the other.
    pub shape: [usize; 3],
    pub summation: Summation,
    pub left: Fragment,
    pub right: Fragment,
    pub addends: Fragment,
    /// Each of its items is one element.
    pub results: Fragment,
    pub metadata: Option<Metadata>,
    /// Of A and of B.
    pub scales: Option<[Scales; 2]>,
}

/// One matrix, in the same registers of each lane.
#[derive(Clone, Debug)]
pub(crate) struct Fragment {
    pub element: Element,
    /// The bits that each element takes, with its padding.
    pub slot: u32,
    pub items: Items,
    /// By element.
    pub holders: Box<[Holder]>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Holder {
    pub lane: u8,
    /// Among the elements that the lane has.
    pub index: u8,
}

/// The holders of `count` elements, from the `position` of the element at each lane and index.
pub(crate) fn holders(count: usize, position: impl Fn(usize, usize) -> usize) -> Box<[Holder]> {
    let mut holders = vec![Holder::default(); count];
    for lane in 0..LANES {
        for index in 0..count / LANES {
            holders[position(lane, index)] = Holder { lane: lane as u8, index: index as u8 };
        }
    }
    holders.into()
}

/// Where the elements of a sparse A belong.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Metadata {
    pub sparsity: Sparsity,
    pub bits: Item,
    /// Which lanes of each quad give it.
    pub selector: usize,
}

/// The factors by which the blocks of each line are multiplied (PTX ISA 9.7.14.3).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scales {
    pub element: Element,
    pub per_line: usize,
    pub bytes: Item,
    /// The first of those that is used.
    pub byte: Item,
    /// Which lanes of each quad give them.
    pub thread: Item,
}
