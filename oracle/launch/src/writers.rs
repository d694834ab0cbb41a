//! Which thread and instruction last stored to each byte of a buffer, kept as compactly as warps store.

use std::ops::Range;

use crate::{Launch, Place, Site, ThreadId};

/// The last store to some bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    pub bytes: Range<usize>,
    pub by: Place,
    /// Grows with each store instruction of the run.
    pub order: u32,
}

/// For each byte of an object, the number in the grid of the thread that accessed it: one thread for all, or the next
/// thread after each so many bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Threads {
    /// The thread of byte 0, wrapping.
    base: u32,
    shift: u8,
}

impl Threads {
    const WIDEST_SHIFT: u8 = usize::BITS as u8 - 1;

    #[inline(always)]
    pub fn one(thread: u32) -> Self {
        Self { base: thread, shift: Self::WIDEST_SHIFT }
    }

    /// `thread` has the byte at `offset`, and `stride` is a power of two.
    #[inline(always)]
    pub fn strided(thread: u32, offset: usize, stride: usize) -> Self {
        let shift = stride.trailing_zeros() as u8;
        Self { base: thread.wrapping_sub((offset >> shift) as u32), shift }
    }

    #[inline(always)]
    pub fn at(self, offset: usize) -> u32 {
        self.base.wrapping_add((offset >> self.shift) as u32)
    }

    #[inline(always)]
    pub fn stride(self) -> usize {
        1 << self.shift
    }
}

/// What one store instruction of one warp left in one page of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PageStore {
    pub page: usize,
    /// A bit for each byte of the page.
    pub bytes: u128,
    pub threads: Threads,
    pub site: Site,
    pub line: u32,
    pub order: u32,
}

/// The last store to each byte of a buffer that the kernel wrote.
#[derive(Clone, Debug, Default)]
pub struct Writers {
    grid: [u32; 3],
    block: [u32; 3],
    /// By rising page, with no byte in common.
    stores: Vec<PageStore>,
}

impl PageStore {
    /// In bytes.
    pub const PAGE: usize = u128::BITS as usize;

    /// Its stretches of neighbouring bytes, as offsets in the buffer.
    fn stretches(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let first = self.page * Self::PAGE;
        let mut rest = self.bytes;
        std::iter::from_fn(move || {
            let start = (rest != 0).then(|| rest.trailing_zeros())?;
            let end = start + (rest >> start).trailing_ones();
            rest &= u128::MAX.checked_shl(end).unwrap_or(0);
            Some(first + start as usize..first + end as usize)
        })
    }
}

impl Writers {
    /// `stores` are by rising page, and have no byte in common.
    pub fn new(launch: &Launch, stores: Vec<PageStore>) -> Self {
        Self { grid: launch.grid, block: launch.block, stores }
    }

    pub fn is_empty(&self) -> bool {
        self.stores.is_empty()
    }

    /// The last store to the byte at `offset`.
    pub fn at(&self, offset: usize) -> Option<Written> {
        let bit = offset % PageStore::PAGE;
        let store = self.in_pages(offset..offset + 1).iter().find(|store| store.bytes >> bit & 1 == 1)?;
        let stretch = store.stretches().find(|stretch| stretch.contains(&offset))?;
        let stride = store.threads.stride();
        let start = offset & !(stride - 1);
        let bytes = stretch.start.max(start)..stretch.end.min(start.saturating_add(stride));
        let thread = ThreadId::numbered(store.threads.at(offset), self.grid, self.block);
        Some(Written { bytes, by: Place { thread, site: store.site, line: store.line }, order: store.order })
    }

    /// Sorted and disjoint.
    pub fn iter(&self) -> impl Iterator<Item = Written> {
        self.stretches().flat_map(move |stretch| {
            std::iter::successors(self.at(stretch.start), move |last| {
                self.at(last.bytes.end).filter(|_| last.bytes.end < stretch.end)
            })
        })
    }

    /// The bytes that were written, sorted and disjoint. Quicker than [`iter`](Self::iter).
    pub fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        self.stores
            .chunk_by(|one, next| one.page == next.page)
            .flat_map(|page| PageStore { bytes: page.iter().map(|store| store.bytes).sum(), ..page[0] }.stretches())
    }

    /// Whether any of `bytes` was written.
    pub fn touches(&self, bytes: Range<usize>) -> bool {
        let mut stretches = self.in_pages(bytes.clone()).iter().flat_map(PageStore::stretches);
        !bytes.is_empty() && stretches.any(|stretch| stretch.start < bytes.end && bytes.start < stretch.end)
    }

    /// The [`order`](Written::order) of the latest store.
    pub fn last_order(&self) -> u32 {
        self.stores.iter().map(|store| store.order).max().unwrap_or(0)
    }

    /// Adds the stores of `later`, which are to other bytes and come after `earlier_stores` instructions.
    pub fn append(&mut self, later: Self, earlier_stores: u32) {
        let renumbered = |store: PageStore| PageStore { order: store.order.saturating_add(earlier_stores), ..store };
        self.stores.extend(later.stores.into_iter().map(renumbered));
        self.stores.sort_by_key(|store| store.page);
    }

    fn in_pages(&self, bytes: Range<usize>) -> &[PageStore] {
        let rest = &self.stores[self.stores.partition_point(|store| store.page < bytes.start / PageStore::PAGE)..];
        &rest[..rest.partition_point(|store| store.page * PageStore::PAGE < bytes.end)]
    }
}

impl PartialEq for Writers {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}
