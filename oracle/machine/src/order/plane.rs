//! A value for each byte of an object, paid for only where the kernel goes.
//!
//! An object is cut into pages of 128 bytes, so that a set of bytes in a page is one `u128`. A page lists its values,
//! each with the bytes that have it. What a warp does to a row of words is then one entry.

use std::ops::Range;

use crate::Mask;

pub(crate) const PAGE: usize = warpsmith_launch::PageStore::PAGE;

/// What an allocator takes for itself from each allocation, roughly.
const ALLOCATION_OVERHEAD: usize = 16;

/// A bit for each byte of a page.
pub(crate) type Bytes = u128;

/// The bytes `start..end` of a page, which are at least one.
#[inline(always)]
pub(crate) fn bytes_in(Range { start, end }: Range<usize>) -> Bytes {
    Bytes::MAX >> (PAGE - (end - start)) << start
}

/// The places at which two stretches of a page differ.
#[inline]
pub(crate) fn differences(old: &[u8], new: &[u8]) -> Bytes {
    const CHUNK: usize = 16;
    let (old, old_rest) = old.as_chunks::<CHUNK>();
    let (new, new_rest) = new.as_chunks::<CHUNK>();
    let rest = old_rest.iter().zip(new_rest).rfold(0u16, |bits, (old, new)| bits << 1 | u16::from(old != new));
    old.iter().zip(new).rfold(rest.into(), |bits, (old, new)| {
        bits << CHUNK | Bytes::from(Mask::from_fn(|byte| old[byte % CHUNK] != new[byte % CHUNK]).0 as u16)
    })
}

/// The pages that `range` of an object touches, each with the part of the range that it holds.
#[inline]
pub(crate) fn pages_of(range: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
    let pages = if range.is_empty() { 0..0 } else { range.start / PAGE..range.end.div_ceil(PAGE) };
    pages.map(move |page| (page, range.start.saturating_sub(page * PAGE)..(range.end - page * PAGE).min(PAGE)))
}

#[derive(Clone, Debug)]
pub(crate) struct Plane<T> {
    pages: Vec<Page<T>>,
    allocated: usize,
}

#[derive(Clone, Debug)]
struct Page<T> {
    /// They have no byte in common.
    entries: Vec<(Bytes, T)>,
    /// The bytes of them all. Threads that each fill a row of their own make many entries, and never meet one again.
    held: Bytes,
}

impl<T> Default for Plane<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), allocated: 0 }
    }
}

impl<T: Copy> Plane<T> {
    /// Whether nothing was ever set.
    #[inline]
    pub(crate) fn is_unused(&self) -> bool {
        self.pages.is_empty()
    }

    /// The bytes of the host's memory that this takes.
    pub(crate) fn footprint(&self) -> usize {
        self.allocated + self.pages.capacity() * size_of::<Page<T>>()
    }

    /// The values that some of `bytes` have, each with those bytes.
    #[inline]
    pub(crate) fn get(&self, page: usize, bytes: Bytes) -> impl Iterator<Item = (Bytes, &T)> {
        let page = self.pages.get(page).filter(|page| page.held & bytes != 0);
        let entries = page.map_or(&[][..], |page| &page.entries).iter();
        entries.filter(move |(held, _)| held & bytes != 0).map(move |(held, value)| (held & bytes, value))
    }

    pub(crate) fn values_mut(&mut self, page: usize, bytes: Bytes) -> impl Iterator<Item = &mut T> {
        let entries = self.pages.get_mut(page).map_or(&mut [][..], |page| &mut page.entries).iter_mut();
        entries.filter(move |(held, _)| held & bytes != 0).map(|(_, value)| value)
    }

    #[inline]
    pub(crate) fn clear(&mut self, page: usize, bytes: Bytes) {
        if let Some(page) = self.pages.get_mut(page).filter(|page| page.held & bytes != 0) {
            page.held &= !bytes;
            page.entries.retain_mut(|(held, _)| {
                *held &= !bytes;
                *held != 0
            });
        }
    }

    /// Gives `bytes` this value, and also the bytes of one entry that is `alike`, so that the two become one.
    #[inline]
    pub(crate) fn set(&mut self, page: usize, bytes: Bytes, value: T, alike: impl Fn(&T) -> bool) {
        if bytes == 0 {
            return;
        }
        if self.pages.len() <= page {
            self.pages.resize_with(page + 1, || Page { entries: Vec::new(), held: 0 });
        }
        // A loop mostly replaces what its last round left.
        let Page { entries, held } = &mut self.pages[page];
        if *held & bytes == bytes
            && let Some(same) = entries.iter().position(|&(held, _)| held == bytes)
            && !entries.iter().any(|(held, other)| *held != bytes && alike(other))
        {
            entries[same].1 = value;
            return;
        }
        self.clear(page, bytes);
        let Page { entries, held } = &mut self.pages[page];
        *held |= bytes;
        if let Some(entry) = entries.iter_mut().find(|(_, other)| alike(other)) {
            *entry = (entry.0 | bytes, value);
            return;
        }
        if entries.len() == entries.capacity() {
            // Most pages have one entry, and `push` would make room for four.
            let more = entries.len().max(1);
            self.allocated += more * size_of::<(Bytes, T)>() + if entries.is_empty() { ALLOCATION_OVERHEAD } else { 0 };
            entries.reserve_exact(more);
        }
        entries.push((bytes, value));
    }

    /// The page, the bytes and the value of each entry, by rising page.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, Bytes, &T)> {
        let pages = self.pages.iter().enumerate();
        pages.flat_map(|(number, page)| page.entries.iter().map(move |(bytes, value)| (number, *bytes, value)))
    }

    /// As [`iter`](Self::iter), and frees each page once it is passed.
    pub(crate) fn into_entries(self) -> impl Iterator<Item = (usize, Bytes, T)> {
        let pages = self.pages.into_iter().enumerate();
        pages.flat_map(|(number, page)| page.entries.into_iter().map(move |(bytes, value)| (number, bytes, value)))
    }
}
