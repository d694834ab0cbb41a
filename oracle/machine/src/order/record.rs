//! What is remembered of an access, and how the access of a warp is cut into few such records.

use std::ops::Range;

use warpsmith_launch::Threads;

use super::graph::Event;
use super::plane::{Bytes, PAGE, bytes_in, pages_of};
use crate::{Lanes, Mask, Ordering, Proxy, Site, Unit};

/// An access by one instruction of one warp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    pub(crate) threads: Threads,
    pub(crate) site: Site,
    /// The first event that was made after the access.
    pub(crate) time: Event,
    /// How many store instructions had run.
    pub(crate) order: u32,
    pub(crate) ordering: Ordering,
    pub(crate) agent: Agent,
    /// What one lane accessed, in bytes, up to 255.
    pub(crate) size: u8,
    /// A strong load has read this store, which orders it before what the reader does next (ISA 8.9.2, 8.9.5).
    pub(crate) observed: bool,
}

/// Who makes an access for a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Agent {
    Thread(Proxy),
    /// An asynchronous operation that nobody has waited for. Nothing is ordered after it (ISA 8.9.1.1).
    Pending,
    /// An asynchronous operation whose end is the event at the record's `time`.
    Operation(Unit),
    /// `mbarrier.init`, whose bytes no load can make sense of. It races with no store.
    Mbarrier,
    /// Only in a report: such an operation, which loads what no proxy fence has shown to it.
    Unfenced(Unit),
}

/// The part of an access that lies in one page.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub(crate) page: usize,
    pub(crate) bytes: Bytes,
    pub(crate) record: Record,
}

impl Record {
    /// The access of only the thread that has the first of `bytes`.
    #[inline]
    pub(crate) fn narrowed(&self, page: usize, bytes: Bytes) -> Self {
        Self { threads: Threads::one(self.threads.at(first_offset(page, bytes))), ..*self }
    }

    /// For a record of one thread.
    #[inline]
    pub(crate) fn thread(&self) -> u32 {
        self.threads.at(0)
    }

    /// Whether nothing that ordering depends on tells the two apart.
    #[inline]
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        *self == Self { order: self.order, ..*other }
    }

    /// The pieces of one thread's access to `range` of an object.
    #[inline]
    pub(crate) fn pieces(self, range: Range<usize>) -> impl Iterator<Item = Piece> {
        pages_of(range).map(move |(page, within)| Piece { page, bytes: bytes_in(within), record: self })
    }
}

/// The offset in its object of the first of `bytes`.
#[inline]
pub(crate) fn first_offset(page: usize, bytes: Bytes) -> usize {
    page * PAGE + bytes.trailing_zeros() as usize
}

/// Cuts `bytes` into sets in each of which both records have one thread.
#[inline]
pub(crate) fn by_thread(mut bytes: Bytes, one: &Record, other: &Record) -> impl Iterator<Item = Bytes> + use<> {
    let width = one.threads.stride().min(other.threads.stride()).min(PAGE);
    std::iter::from_fn(move || {
        let start = (bytes != 0).then(|| bytes.trailing_zeros() as usize & !(width - 1))?;
        let set = bytes & bytes_in(start..start + width);
        bytes &= !set;
        Some(set)
    })
}

/// Joins the lanes of one instruction into pieces. Lanes that lie a power of two apart share one for each page.
pub(crate) struct Cutter {
    /// With the thread of lane 0.
    record: Record,
    /// The distance between neighbouring lanes, if the first two suggest one.
    stride: Option<usize>,
    open: Piece,
    /// The bytes of the open piece that a store changes.
    changed: Bytes,
}

impl Cutter {
    #[inline]
    pub(crate) fn new(record: Record, mask: Mask, offsets: &Lanes<u32>) -> Self {
        let mut lanes = mask.lanes();
        let distance = lanes
            .next()
            .zip(lanes.next())
            .map(|(first, second)| offsets[second].wrapping_sub(offsets[first]) as usize / (second - first));
        let stride = distance.filter(|stride| stride.is_power_of_two());
        Self { record, stride, open: Piece { page: 0, bytes: 0, record }, changed: 0 }
    }

    /// `changed` has a bit for each byte of the lane that a store changes. `emit` gets each piece that is complete.
    #[inline(always)]
    pub(crate) fn add(&mut self, lane: usize, offset: usize, changed: u8, emit: &mut impl FnMut(&Piece, Bytes)) {
        let thread = self.record.thread() + lane as u32;
        let size = usize::from(self.record.size);
        let threads = match self.stride {
            Some(stride) if (offset & (stride - 1)) + size <= stride => Threads::strided(thread, offset, stride),
            _ => Threads::one(thread),
        };
        let (page, start) = (offset / PAGE, offset % PAGE);
        if page != self.open.page || threads != self.open.record.threads {
            self.finish(emit);
            self.open.page = page;
            self.open.record.threads = threads;
        }
        self.open.bytes |= Bytes::from((1u16 << size) - 1) << start;
        self.changed |= Bytes::from(changed) << start;
        if start + size > PAGE {
            self.finish(emit);
            self.open.page = page + 1;
            self.open.bytes = bytes_in(0..start + size - PAGE);
            self.changed = Bytes::from(changed) >> (PAGE - start);
        }
    }

    #[inline]
    pub(crate) fn finish(&mut self, emit: &mut impl FnMut(&Piece, Bytes)) {
        if self.open.bytes != 0 {
            emit(&self.open, self.changed);
            self.open.bytes = 0;
            self.changed = 0;
        }
    }
}

/// Gives `emit` the pieces of a load by `lanes`. `record` has the thread of lane 0.
#[inline]
pub(crate) fn cut_load(record: Record, lanes: Mask, offsets: &Lanes<u32>, emit: &mut impl FnMut(&Piece)) {
    let mut cutter = Cutter::new(record, lanes, offsets);
    let mut emit = |piece: &Piece, _| emit(piece);
    lanes.lanes().for_each(|lane| cutter.add(lane, offsets[lane] as usize, 0, &mut emit));
    cutter.finish(&mut emit);
}
