//! Bytes with their tags.

use super::Tag;

#[derive(Clone, Debug, Default)]
pub(crate) struct Cells {
    pub(crate) bytes: Vec<u8>,
    /// Empty until one is not 0.
    pub(super) tags: Vec<Tag>,
    /// How many are not 0. Once a kernel has filled its shared memory, loads need not look at them.
    tagged: usize,
    /// Which of the first pages are known to have none, for memory that a kernel fills only in part.
    clean: Vec<bool>,
}

/// In bytes.
const PAGE: usize = 128;

fn count_tagged(tags: &[Tag]) -> usize {
    tags.iter().filter(|&&tag| tag != 0).count()
}

impl Cells {
    pub(super) fn untagged(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn is_tagged(&self) -> bool {
        self.tagged != 0
    }

    /// Gives every byte this tag, which is not 0.
    pub(super) fn tag_all(&mut self, tag: Tag) {
        self.tags = vec![tag; self.bytes.len()];
        self.tagged = self.tags.len();
        self.clean.clear();
    }

    /// Adds bytes up to `size`. A vector that doubled could take twice the limit on memory.
    pub(super) fn grow(&mut self, size: usize, byte: u8, tag: Tag) {
        let old = self.bytes.len();
        let room = if size > self.bytes.capacity() { (size - old).max(old / 4) } else { size - old };
        if tag != 0 || !self.tags.is_empty() {
            self.tags.reserve_exact(old + room - self.tags.len());
            self.tags.resize(old, 0);
            self.tags.resize(size, tag);
            self.tagged += if tag == 0 { 0 } else { size - old };
        }
        self.bytes.reserve_exact(room);
        self.bytes.resize(size, byte);
    }

    /// Drops the bytes from `size` on, and gives most of their room back if it is large.
    pub(super) fn truncate(&mut self, size: usize) {
        const KEPT: usize = 4096;
        self.bytes.truncate(size);
        self.tagged -= count_tagged(self.tags.get(size..).unwrap_or_default());
        self.tags.truncate(size);
        self.clean.truncate(size / PAGE);
        if self.bytes.capacity() > KEPT.max(2 * size) {
            self.bytes.shrink_to_fit();
            self.tags.shrink_to_fit();
        }
    }

    /// Empty `tags` stand for zeros.
    #[inline]
    pub(super) fn set_tags(&mut self, offset: usize, size: usize, tags: &[Tag]) {
        let old = count_tagged(self.tags(offset, size));
        let new = count_tagged(tags);
        self.tagged = self.tagged - old + new;
        if new != 0 {
            self.tags.resize(self.bytes.len(), 0);
            self.tags[offset..offset + size].copy_from_slice(tags);
            self.clean.iter_mut().take((offset + size).div_ceil(PAGE)).skip(offset / PAGE).for_each(|it| *it = false);
        } else if old != 0 {
            self.tags[offset..offset + size].fill(0);
            self.find_clean_pages(offset, size);
        }
    }

    fn find_clean_pages(&mut self, offset: usize, size: usize) {
        let pages = self.tags.as_chunks::<PAGE>().0.iter().enumerate();
        for (page, tags) in pages.take((offset + size).div_ceil(PAGE)).skip(offset / PAGE) {
            // Pages mostly fill from one end, so a look at both ends settles it.
            if tags[PAGE - 1] == 0 && tags.iter().all(|&tag| tag == 0) {
                self.clean.resize(self.clean.len().max(page + 1), false);
                self.clean[page] = true;
            }
        }
    }

    /// May be empty where all are 0.
    #[inline]
    pub(super) fn tags(&self, offset: usize, size: usize) -> &[Tag] {
        let pages = || self.clean.get(offset / PAGE..(offset + size).div_ceil(PAGE));
        let is_clean = !self.is_tagged() || pages().is_some_and(|pages| !pages.contains(&false));
        if is_clean { &[] } else { &self.tags[offset..offset + size] }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn tags_are_left_out_only_where_all_are_zero() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        let mut cells = Cells::default();
        let mut model: Vec<Tag> = Vec::new();
        let mut left_out = 0;
        for _ in 0..3000 {
            let offset = random.random_range(0..=model.len());
            let size = random.random_range(0..=model.len() - offset);
            let tags = cells.tags(offset, size);
            left_out += usize::from(cells.is_tagged() && tags.len() < size);
            assert!(tags == &model[offset..][..size] || tags.is_empty() && count_tagged(&model[offset..][..size]) == 0);
            let tag = Tag::from(random.random_ratio(1, 4));
            match random.random_range(0..20) {
                0 => {
                    cells.truncate(offset);
                    model.truncate(offset);
                }
                1 | 2 => {
                    cells.grow(model.len() + 300, 0, tag);
                    model.resize(model.len() + 300, tag);
                }
                _ => {
                    cells.set_tags(offset, size, &vec![tag; size]);
                    model[offset..][..size].fill(tag);
                }
            }
        }
        assert!(left_out > 20, "{left_out}");
    }
}
