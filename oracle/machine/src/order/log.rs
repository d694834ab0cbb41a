//! The loads of one object that no store has come near yet. Most never meet one, so noting a load must be cheap.

use std::ops::{Range, RangeInclusive};

use super::plane::{Bytes, PAGE};
use super::record::{Piece, Record, cut_load};
use crate::{LANES, Lanes, Mask};

#[derive(Clone, Copy, Debug)]
enum Shape {
    Piece {
        page: usize,
        bytes: Bytes,
    },
    /// The load of a warp that is not cut into pieces yet. `row` is the index of its offsets.
    Warp {
        mask: Mask,
        row: usize,
    },
}

#[derive(Clone, Debug, Default)]
pub(super) struct Log {
    /// By rising time.
    loads: Vec<(Record, Shape)>,
    rows: Vec<[u32; LANES]>,
    /// The first and the last page of any of them.
    pages: Option<(usize, usize)>,
}

impl Log {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.loads.len()
    }

    #[inline]
    pub(super) fn footprint(&self) -> usize {
        self.loads.capacity() * size_of::<(Record, Shape)>() + self.rows.capacity() * size_of::<[u32; LANES]>()
    }

    #[inline]
    pub(super) fn may_touch(&self, page: usize) -> bool {
        self.pages.is_some_and(|(first, last)| (first..=last).contains(&page))
    }

    #[inline]
    fn push(&mut self, record: Record, shape: Shape, pages: RangeInclusive<usize>) {
        let (first, last) = self.pages.unwrap_or((usize::MAX, 0));
        self.pages = Some((first.min(*pages.start()), last.max(*pages.end())));
        self.loads.push((record, shape));
    }

    #[inline]
    pub(super) fn push_piece(&mut self, &Piece { page, bytes, record }: &Piece) {
        self.push(record, Shape::Piece { page, bytes }, page..=page);
    }

    /// `record` has the thread of lane 0, and `extent` holds all the bytes.
    #[inline]
    pub(super) fn push_warp(&mut self, record: Record, mask: Mask, offsets: &Lanes<u32>, extent: &Range<usize>) {
        let shape = Shape::Warp { mask, row: self.rows.len() };
        self.rows.push(offsets.0);
        self.push(record, shape, extent.start / PAGE..=(extent.end - 1) / PAGE);
    }

    /// Empties it. `keep` gets the pieces of the loads, from the first that is not `done`, and whether other lanes may
    /// have loaded the same bytes and been left out. None are if it `keeps_all`.
    pub(super) fn drain(
        &mut self,
        keeps_all: bool,
        done: impl Fn(&Record) -> bool,
        mut keep: impl FnMut(&Piece, bool),
    ) {
        let first = self.loads.partition_point(|(record, _)| done(record));
        for &(record, shape) in &self.loads[first..] {
            match shape {
                Shape::Piece { page, bytes } => keep(&Piece { page, bytes, record }, false),
                Shape::Warp { mask, row } => {
                    let offsets = &Lanes(self.rows[row]);
                    let lanes = if keeps_all { mask } else { worth_keeping(mask, offsets) };
                    cut_load(record, lanes, offsets, &mut |piece| keep(piece, lanes != mask));
                }
            }
        }
        self.loads.clear();
        self.rows.clear();
        self.pages = None;
    }
}

/// Of neighbouring lanes that load the same bytes only the first and the last, since a history holds two loads.
fn worth_keeping(mask: Mask, offsets: &Lanes<u32>) -> Mask {
    let repeats = mask & Mask(mask.0 << 1) & Mask::from_fn(|lane| offsets[lane] == offsets[lane.saturating_sub(1)]);
    mask - (repeats & Mask(repeats.0 >> 1))
}
